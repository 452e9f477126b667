//! The catalogue: add-ons, Argo CD's chart and distributions, as data. `catalog/` is built into the binary,
//! and a zone may lay a catalogue of its own over it.

mod entry;
mod lock;
mod options;

use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use serde_json::{Value, json};

pub use entry::{Allowances, Chart, Distribution, Entry, Rendered};
pub use lock::Lock;
pub use options::{Declaration, resolve_options};

use crate::text::template::Template;
use crate::text::yaml::{self, Decode, Map, record};
use crate::text::{Result, Source, error};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalog");

const FORMAT: u32 = 1;

record! {
    /// `catalog.yaml`.
    struct Settings {
        /// The Kubernetes version that `init` writes.
        default_kubernetes: String,
    }

    /// `data.json`.
    struct Export {
        /// The version of this format.
        format: u32,
        /// Each file of the catalogue, by its path.
        files: Map<String>,
    }
}

pub struct Catalog {
    /// By path in the catalogue: the name that errors give the file, and its text.
    files: BTreeMap<String, (String, String)>,
}

impl Catalog {
    pub fn built_in() -> Self {
        let mut files = BTreeMap::new();
        let mut folders = vec![&BUILT_IN];
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files() {
                let path = file.path().to_string_lossy().into_owned();
                let text = String::from_utf8_lossy(file.contents()).into_owned();
                files.insert(path.clone(), (format!("catalog/{path}"), text));
            }
        }
        Self { files }
    }

    /// Puts a file at `path` in the catalogue, in place of any that is there.
    pub fn add_file(&mut self, path: String, file: &Source) {
        self.files
            .insert(path, (file.name().to_owned(), file.text().to_owned()));
    }

    /// Adds every file of what `zonegen catalog export` printed.
    pub fn add_export(&mut self, export: Source) -> Result<()> {
        let own = export.name().to_owned();
        let document = yaml::parse_one(export)?;
        if document.is_null() {
            let hint = "a shell's `>` empties it before zonegen reads it: restore it, and export to another file";
            return Err(error(format!("{own} is empty")).hint(hint).into());
        }
        let export = Export::from_node(&document)?;
        if export.format != FORMAT {
            return Err(error(format!("{own} is in format {}", export.format))
                .hint("upgrade zonegen")
                .into());
        }
        let files = export
            .files
            .iter()
            .map(|(path, text)| (path.to_string(), (format!("{own}#{path}"), text.clone())));
        self.files.extend(files);
        Ok(())
    }

    /// The whole catalogue as one `data.json`.
    pub fn export(&self) -> Value {
        let files: Value = self
            .files
            .iter()
            .map(|(path, (_, text))| (path.as_str(), text.as_str()))
            .collect();
        json!({"format": FORMAT, "files": files})
    }

    pub fn default_kubernetes(&self) -> Result<String> {
        Ok(self.decode::<Settings>("catalog.yaml")?.default_kubernetes)
    }

    pub fn addon_names(&self) -> impl Iterator<Item = &str> {
        self.files
            .keys()
            .filter_map(|path| path.strip_prefix("addons/")?.strip_suffix("/addon.yaml"))
    }

    /// The entry in `addons/<name>` or `argocd`.
    pub fn entry(&self, folder: &str) -> Result<Entry> {
        self.decode(&format!("{folder}/addon.yaml"))
    }

    /// Shell lines that remove what an add-on leaves behind when it is taken out of the spec.
    pub fn uninstall_steps(&self, addon: &str, namespace: &str) -> Vec<String> {
        let known = self
            .entry(&format!("addons/{addon}"))
            .map(|entry| entry.uninstall);
        let steps = known.unwrap_or_else(|_| {
            vec!["# Delete its CRDs, webhooks, cluster roles and volumes, then:".to_owned()]
        });
        let last = "kubectl delete namespace NAMESPACE".to_owned();
        steps
            .iter()
            .chain([&last])
            .map(|step| step.replace("NAMESPACE", namespace))
            .collect()
    }

    pub fn distribution(&self, name: crate::zone::spec::Distribution) -> Result<Distribution> {
        self.decode(&format!("distributions/{name}.yaml"))
    }

    pub fn render(&self, template: &str, context: &Value) -> Result<Rendered> {
        match Template::new(self.source(template)?)?
            .render(context)?
            .as_slice()
        {
            [document] => Rendered::from_node(document),
            _ => Err(error(format!("{template} must render one YAML document")).into()),
        }
    }

    fn decode<T: Decode>(&self, path: &str) -> Result<T> {
        T::from_node(&yaml::parse_one(self.source(path)?)?)
    }

    fn source(&self, path: &str) -> Result<Source> {
        let (name, text) = self
            .files
            .get(path)
            .ok_or_else(|| error(format!("the catalogue has no file {path}")))?;
        Ok(Source::new(name, text))
    }
}
