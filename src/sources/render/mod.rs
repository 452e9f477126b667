//! From a source's folder to objects, by the steps of Argo CD's repository server.

mod directory;
mod helm;
mod kustomize;
mod manifests;
mod variables;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use path_slash::PathExt;
use serde_json::Value;

pub use helm::Charts;

use super::fetch::{Fetcher, Snapshot, inside};
use super::programs::Tool;
use super::{Entry, Pinning};
use crate::kube::application::TOOLS;
use crate::kube::{Lenient, Manifest};
use crate::repo::disk;
use crate::review::rendered::{Rendering, Request, hide_secrets};
use crate::text::{Error, Result, error, yaml};

/// What a source's own files may not change.
const FIXED_FIELDS: [&str; 4] = ["repoURL", "path", "chart", "targetRevision"];

/// One source, about to be rendered.
pub struct Job<'a> {
    pub request: &'a Request<'a>,
    pub snapshot: &'a Snapshot,
    /// By `$name`.
    pub references: &'a BTreeMap<String, Snapshot>,
    pub fetcher: &'a Fetcher,
    pub charts: &'a Charts,
    pub intake: Intake,
}

/// What a rendering turns out to depend on, beyond its request.
#[derive(Default)]
pub struct Intake {
    tools: RefCell<Vec<(Tool, String)>>,
    pinning: Cell<Pinning>,
}

/// A source's folder in its unpacked repository.
struct Place {
    root: PathBuf,
    /// From the root. Empty for the root itself.
    folder: PathBuf,
}

impl Job<'_> {
    pub(super) fn run(self) -> Result<Entry> {
        let mut rendering = self
            .render()
            .map_err(|fault| self.without_scratch_paths(fault))?;
        hide_secrets(&mut rendering.objects);
        Ok(Entry {
            tools: self.intake.tools.take(),
            pinning: self.intake.pinning.get(),
            rendering,
        })
    }

    fn render(&self) -> Result<Rendering> {
        let place = self.place()?;
        let source = self.with_overrides(&place)?;

        let blocks: Vec<&str> = TOOLS
            .into_iter()
            .filter(|tool| !source[tool].is_null())
            .collect();
        let tool = match blocks[..] {
            [only] => only,
            [] if kustomize::file_in(&place.on_disk()).is_some() => "kustomize",
            [] if place.on_disk().join("Chart.yaml").exists() => "helm",
            [] => "directory",
            _ => {
                let both = error(format!(
                    "the source is of two types: {}",
                    blocks.join(" and ")
                ));
                return Err(both.hint("see whether .argocd-source.yaml adds one").into());
            }
        };
        match tool {
            "helm" => helm::render(self, &place, &source["helm"]),
            "kustomize" => kustomize::render(self, &place, &source["kustomize"]),
            "directory" => directory::render(&place, &source["directory"]),
            _ => Err(only_argo_cd_renders("a plug-in")),
        }
    }

    fn place(&self) -> Result<Place> {
        let source = self.request.source;
        let path = if source["chart"].text().is_empty() {
            source["path"].text()
        } else {
            ""
        };
        let Some(folder) = inside(Path::new(path)) else {
            let outside = error(format!("Argo CD refuses the path `{path}`"));
            return Err(outside
                .hint("write it from the repository's root, with no `/` in front")
                .into());
        };
        let place = Place {
            root: self.fetcher.files(self.snapshot)?,
            folder,
        };
        if !place.on_disk().is_dir() {
            let missing = error(format!("the repository has no folder `{path}`"));
            return Err(missing.hint("correct the source's `path`").into());
        }
        Ok(place)
    }

    /// The source, after the two files by which a repository may change it.
    fn with_overrides(&self, place: &Place) -> Result<Value> {
        let application = self.request.application;
        let mut source = self.request.source.clone();
        // Argo CD drops an empty block from `source`, and not from an item of `sources`.
        if !application["spec"]["sources"].is_array()
            && let Some(fields) = source.as_object_mut()
        {
            fields.retain(|_, block| !block.as_object().is_some_and(|block| block.is_empty()));
        }

        for suffix in [String::new(), format!("-{}", application.name())] {
            let file = place.folder.join(format!(".argocd-source{suffix}.yaml"));
            if let Some(Value::Object(mut patch)) = place.read_yaml(&file)? {
                patch.retain(|field, _| !FIXED_FIELDS.contains(&field.as_str()));
                json_patch::merge(&mut source, &patch.into());
            }
        }
        Ok(source)
    }

    /// The version that charts see: the cluster's, unless the source's settings give one.
    fn kube_version<'a>(&'a self, settings: &'a Value) -> &'a str {
        match settings["kubeVersion"].text() {
            "" => &self.request.capabilities.kubernetes,
            given => given,
        }
    }

    /// The APIs that charts see, likewise.
    fn api_versions<'a>(&'a self, settings: &'a Value) -> Vec<&'a str> {
        let of_cluster = self.request.capabilities.api_versions.iter();
        match settings["apiVersions"].items() {
            [] => of_cluster.map(String::as_str).collect(),
            given => given.iter().map(Value::text).collect(),
        }
    }

    /// Notes that the rendering depends on the program's version. It is an error if there is none.
    fn using(&self, tool: Tool) -> Result<()> {
        let version = self.fetcher.programs.version(tool)?;
        self.intake.tools.borrow_mut().push((tool, version));
        Ok(())
    }

    /// Notes that the rendering takes in something that a program downloads, which messages call
    /// `what`.
    fn downloading(&self, what: &str) -> Result<()> {
        self.depends_on(Pinning::Floating);
        self.fetcher.require_network(what)
    }

    fn depends_on(&self, pinning: Pinning) {
        let so_far = &self.intake.pinning;
        so_far.set(so_far.get().max(pinning));
    }

    /// Programs name files by where they were unpacked, which means nothing to the user.
    fn without_scratch_paths(&self, mut fault: Error) -> Error {
        for finding in &mut fault.findings {
            finding.message = self.fetcher.cache.without_scratch_paths(&finding.message);
        }
        fault.or_hint("correct the source, or the values that it is given")
    }
}

impl Place {
    fn on_disk(&self) -> PathBuf {
        self.root.join(&self.folder)
    }

    /// The first document of a file, by its path from the root. `None` if there is no such file.
    fn read_yaml(&self, path: &Path) -> Result<Option<Value>> {
        let on_disk = self.root.join(path);
        if !on_disk.is_file() {
            return Ok(None);
        }
        let source = disk::read_source(&on_disk, &path.to_slash_lossy());
        let documents = source.and_then(|source| yaml::parse_as_kubernetes(source.private()));
        let documents = documents.map_err(manifests::in_words)?;
        Ok(Some(
            documents
                .first()
                .map(yaml::Node::to_value)
                .unwrap_or_default(),
        ))
    }
}

fn only_argo_cd_renders(what: &str) -> Error {
    let message = format!("the source needs {what}, which zonegen does not run");
    error(message)
        .hint("waive `render-failed` for this project, in zone.yaml")
        .into()
}

fn outside_repository(what: &str) -> Error {
    let outside = error(format!("{what} is outside the repository"));
    outside.hint("move it into the repository").into()
}
