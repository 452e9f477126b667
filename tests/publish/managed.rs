//! What Argo CD would run from the preview: a second, plainer reading than zonegen's own, which
//! knows only the fields that the random edits touch.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::repositories::PREVIEW;
use crate::support::{Sandbox, documents};

/// An object that Argo CD applies, or a chart that it installs.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Running {
    /// `Kind/name`. A chart has that of its Application.
    pub title: String,
    pub is_chart: bool,
    /// Whatever else must stay the same for it to stay in place.
    pub place: String,
}

pub fn running(sandbox: &Sandbox) -> BTreeSet<Running> {
    let mut reading = Reading {
        repository: sandbox.path(PREVIEW),
        target: sandbox.remote(),
        running: BTreeSet::new(),
    };
    let root = sandbox.built("bootstrap/root.yaml").pop().unwrap();
    reading.sync(&root);
    reading.running
}

struct Reading {
    repository: PathBuf,
    target: String,
    running: BTreeSet<Running>,
}

impl Reading {
    fn apply(&mut self, object: &Value, manager: &str) {
        let metadata = &object["metadata"];
        if !metadata["annotations"]["argocd.argoproj.io/hook"].is_null() {
            return;
        }
        let group = text(&object["apiVersion"]).rsplit('/').nth(1);
        self.running.insert(Running {
            title: title(object),
            is_chart: false,
            place: json!([group, metadata["namespace"], manager]).to_string(),
        });

        match text(&object["kind"]) {
            "Application" => self.sync(object),
            "ApplicationSet" => self.generate(object),
            _ => {}
        }
    }

    fn sync(&mut self, application: &Value) {
        let spec = &application["spec"];
        let manager = json!([title(application), spec["destination"]]).to_string();
        let sources = spec["sources"].as_array().cloned();

        for source in sources.unwrap_or(vec![spec["source"].clone()]) {
            if source["repoURL"] != self.target || source["targetRevision"] != "main" {
                let is_chart = source["chart"].is_string();
                let repository = if is_chart {
                    ""
                } else {
                    text(&source["repoURL"])
                };
                let what = [
                    &source["chart"],
                    &source["path"],
                    &source["helm"]["releaseName"],
                ];
                self.running.insert(Running {
                    title: title(application),
                    is_chart: true,
                    place: json!([manager, repository, what]).to_string(),
                });
                continue;
            }

            for file in entries(&self.repository.join(text(&source["path"]))) {
                if file.is_file() && !is_excluded(&file, &source) {
                    for object in read(&file) {
                        self.apply(&object, &manager);
                    }
                }
            }
        }
    }

    fn generate(&mut self, set: &Value) {
        let pattern = text(&set["spec"]["generators"][0]["git"]["files"][0]["path"]);
        let mut files = vec![self.repository.clone()];
        for step in pattern.split('/') {
            files = files.iter().flat_map(|folder| entries(folder)).collect();
            files.retain(|path| step == "*" || path.ends_with(step));
        }

        for file in files {
            let parameters = read(&file).pop().unwrap();
            let folder = file
                .parent()
                .unwrap()
                .strip_prefix(&self.repository)
                .unwrap();
            let template = set["spec"]["template"].to_string();
            let filled = template
                .replace("{{ .name }}", text(&parameters["name"]))
                .replace("{{ .path.path }}", folder.to_str().unwrap());

            let mut application: Value = serde_json::from_str(&filled).unwrap();
            application["apiVersion"] = set["apiVersion"].clone();
            application["kind"] = "Application".into();
            if parameters["sources"].is_array() {
                application["spec"]["sources"] = parameters["sources"].clone();
                application["spec"]["destination"] = parameters["destination"].clone();
            }
            self.apply(&application, &title(set));
        }
    }
}

fn is_excluded(file: &Path, source: &Value) -> bool {
    let excluded = source["directory"]["exclude"].as_str();
    excluded.is_some_and(|name| file.ends_with(name))
}

/// Nothing, unless `folder` is one.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).into_iter().flatten();
    listing.map(|entry| entry.unwrap().path()).collect()
}

fn read(file: &Path) -> Vec<Value> {
    documents(&fs::read_to_string(file).unwrap())
}

fn title(object: &Value) -> String {
    format!(
        "{}/{}",
        text(&object["kind"]),
        text(&object["metadata"]["name"])
    )
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
