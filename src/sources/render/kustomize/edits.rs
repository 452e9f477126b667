//! The changes that Argo CD makes to a kustomization before it builds it.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::kube::{Lenient, slot};
use crate::sources::fetch::inside;
use crate::sources::programs::{Tool, render_with};
use crate::sources::render::{Job, Place};
use crate::text::{Context, Result, yaml};

pub(super) struct Editor<'a> {
    pub job: &'a Job<'a>,
    /// A copy that no one else reads.
    pub place: &'a Place,
    /// The kustomization, from the repository's root.
    pub file: &'a Path,
    /// The source's `kustomize` block.
    pub settings: &'a Value,
}

impl Editor<'_> {
    /// The order is Argo CD's.
    pub fn edit(&self) -> Result<()> {
        self.set("nameprefix", "namePrefix")?;
        self.set("namesuffix", "nameSuffix")?;

        let images = self.settings["images"].items().iter();
        self.run(
            &["set", "image"],
            images.map(|image| self.job.expand(image.text())),
        )?;
        let replicas = self.settings["replicas"].items().iter();
        self.run(&["set", "replicas"], replicas.map(replica_count))?;

        self.add_labels()?;
        self.add_annotations()?;
        self.set("namespace", "namespace")?;
        self.add_patches()?;
        self.add_components()
    }

    /// Runs `kustomize edit`, unless there are no items.
    fn run(&self, words: &[&str], items: impl IntoIterator<Item = String>) -> Result<()> {
        let items = Vec::from_iter(items);
        if items.is_empty() {
            return Ok(());
        }
        let mut command = self.job.fetcher.programs.for_rendering(Tool::Kustomize);
        command.current_dir(self.place.on_disk());
        command.arg("edit").args(words).arg("--").args(items);
        render_with(Tool::Kustomize, command, "", &self.file.to_string_lossy()).map(drop)
    }

    fn set(&self, word: &str, field: &str) -> Result<()> {
        match self.settings[field].text() {
            "" => Ok(()),
            text => self.run(&["set", word], [text.to_owned()]),
        }
    }

    fn add_labels(&self) -> Result<()> {
        let mut words = vec!["add", "label"];
        for (field, flag) in [
            ("forceCommonLabels", "--force"),
            ("labelWithoutSelector", "--without-selector"),
            ("labelIncludeTemplates", "--include-templates"),
        ] {
            if self.settings[field] == true {
                words.push(flag);
            }
        }
        let labels = self.settings["commonLabels"].entries();
        self.run(
            &words,
            labels.map(|(key, value)| format!("{key}:{}", self.job.expand(value.text()))),
        )
    }

    fn add_annotations(&self) -> Result<()> {
        let mut words = vec!["add", "annotation"];
        if self.settings["forceCommonAnnotations"] == true {
            words.push("--force");
        }
        let mut annotations = Vec::new();
        for (key, value) in self.settings["commonAnnotations"].entries() {
            if self.settings["commonAnnotationsEnvsubst"] == true {
                annotations.push(format!("{key}:{}", self.job.expand(value.text())));
            } else {
                annotations.push(format!("{key}:{}", value.text()));
            }
        }
        self.run(&words, annotations)
    }

    fn add_patches(&self) -> Result<()> {
        let patches = self.settings["patches"].items();
        if patches.is_empty() {
            return Ok(());
        }
        let mut kustomization = self.place.read_yaml(self.file)?.unwrap_or_default();
        let all = [kustomization["patches"].items(), patches].concat();
        *slot(&mut kustomization, &["patches"]) = all.into();

        let mut text = String::new();
        yaml::emit(&mut text, &kustomization);
        fs::write(self.place.root.join(self.file), text)
            .context(|| format!("cannot edit {}", self.file.display()))
    }

    fn add_components(&self) -> Result<()> {
        let mut components = Vec::new();
        for component in self.settings["components"].items().iter().map(Value::text) {
            let path = inside(&self.place.folder.join(component));
            let is_there = path.is_some_and(|path| self.place.root.join(path).exists());
            if is_there || self.settings["ignoreMissingComponents"] != true {
                components.push(component.to_owned());
            }
        }
        self.run(&["add", "component"], components)
    }
}

fn replica_count(replica: &Value) -> String {
    let count = replica["count"].to_string();
    format!("{}={}", replica["name"].text(), count.trim_matches('"'))
}
