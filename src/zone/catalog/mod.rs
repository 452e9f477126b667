//! The catalogue: add-ons, Argo CD's chart and Kubernetes distributions, as data.
//!
//! `catalog/` is built into the binary, and a zone may lay a catalogue of its own over it, file by
//! file. A file is parsed only when something asks for it.

mod bounds;
mod choice;
mod entry;
mod installed;
mod lock;
mod options;

use std::collections::BTreeMap;

use include_dir::{Dir, include_dir};
use serde::Serialize;
use serde_json::Value;

pub use entry::{Allowances, Chart, Distribution, Entry, GuardCheck, Guards, Rendered, Sidecar};
pub use installed::installed;
pub use lock::Lock;
pub use options::{Declaration, resolve_options};

use crate::text::template::Template;
use crate::text::yaml::{self, Decode, Map, record};
use crate::text::{Findings, Result, Severity, Source, code};
use crate::zone::spec;

code! {
    INVALID_CATALOG {
        name: "invalid-catalog",
        severity: Error,
        waivable: false,
        finds: "The zone's own catalogue is empty, is in a format that this zonegen does not \
                know, or has an entry that is incomplete. A file with a name such as `addon.yml` \
                gets a warning.",
        why: "zonegen takes each add-on's charts, versions and values from the catalogue.",
        example: r#"
            # zone.yaml
            catalog: data.json
            # data.json
            { "format": 2, "files": {} }
        "#,
        fix: "Correct the file that the message names, or make it again with \
              `zonegen catalog export`.",
    }
}

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/catalog");

/// The version of the format in which catalogues are exported.
const EXPORT_FORMAT: u32 = 1;

pub struct Catalog {
    /// By their paths in the catalogue.
    files: BTreeMap<String, File>,
}

struct File {
    /// What findings call the file. It says which catalogue the file came from.
    name: String,
    text: String,
}

/// A whole catalogue as one file, to be written as JSON. [`ExportFile`] reads it back.
#[derive(Serialize)]
pub struct Export<'a> {
    format: u32,
    files: BTreeMap<&'a str, &'a str>,
}

record! {
    /// `data.json`.
    struct ExportFile {
        /// The version of this format.
        format: u32,
        /// Each file of the catalogue, by its path.
        files: Map<String>,
    }

    /// `catalog.yaml`.
    struct Settings {
        /// The Kubernetes version that `init` writes.
        default_kubernetes: String,
    }
}

impl Catalog {
    pub fn built_in() -> Self {
        let mut files = BTreeMap::new();
        let mut folders = vec![&BUILT_IN];
        while let Some(folder) = folders.pop() {
            folders.extend(folder.dirs());
            for file in folder.files() {
                let path = file.path().to_string_lossy().into_owned();
                let name = format!("catalog/{path}");
                let text = String::from_utf8_lossy(file.contents()).into_owned();
                files.insert(path, File { name, text });
            }
        }
        Self { files }
    }

    /// Whether zonegen's own catalogue has an add-on of this name.
    pub fn has_built_in(addon: &str) -> bool {
        BUILT_IN.contains(format!("addons/{addon}"))
    }

    /// Puts a file at `path` in the catalogue, in place of any that is there.
    pub fn add_file(&mut self, path: String, file: &Source) {
        let name = file.name().to_owned();
        let text = file.text().to_owned();
        self.files.insert(path, File { name, text });
    }

    /// Adds every file of what `zonegen catalog export` printed.
    pub fn add_export(&mut self, export: Source) -> Result<()> {
        let export_name = export.name().to_owned();
        for (path, text) in ExportFile::parse(export)?.files.iter() {
            let file = File {
                name: format!("{export_name}#{path}"),
                text: text.clone(),
            };
            self.files.insert(path.value.clone(), file);
        }
        Ok(())
    }

    /// Warns of each file that is passed over for its name, such as `addon.yml`.
    pub fn warn_of_misnamed(&self, findings: &mut Findings) {
        for (path, file) in &self.files {
            let name = path.rsplit('/').next().unwrap_or(path);
            let meant = name.to_lowercase().replace(".yml", ".yaml");
            let folder = path.strip_suffix(name).unwrap_or_default();
            let is_known = meant == "addon.yaml" || BUILT_IN.contains(format!("{folder}{meant}"));
            if name != meant && is_known {
                let unread = INVALID_CATALOG
                    .finding(format!("{} is not read", file.name))
                    .with_severity(Severity::Warning)
                    .in_file(&file.name, 1);
                findings.push(unread.hint(format!("rename it to {meant}")));
            }
        }
    }

    pub fn export(&self) -> Export<'_> {
        let files = self
            .files
            .iter()
            .map(|(path, file)| (path.as_str(), file.text.as_str()))
            .collect();
        Export {
            format: EXPORT_FORMAT,
            files,
        }
    }

    /// The Kubernetes version that a new cluster is assumed to run.
    pub fn default_kubernetes(&self) -> Result<String> {
        let settings: Settings = self.decode("catalog.yaml")?;
        Ok(settings.default_kubernetes)
    }

    pub fn distribution(&self, name: spec::Distribution) -> Result<Distribution> {
        self.decode(&format!("distributions/{name}.yaml"))
    }

    pub fn addon_names(&self) -> impl Iterator<Item = &str> {
        self.files
            .keys()
            .filter_map(|path| path.strip_prefix("addons/")?.strip_suffix("/addon.yaml"))
    }

    pub fn addon(&self, name: &str) -> Result<Entry> {
        self.entry(&format!("addons/{name}"))
    }

    /// The entry in the folder `addons/<name>` or `argocd`.
    pub fn entry(&self, folder: &str) -> Result<Entry> {
        self.decode(&format!("{folder}/addon.yaml"))
    }

    /// Renders the entry's template that is at the path `template`.
    pub fn render(&self, template: &str, context: &Value) -> Result<Rendered> {
        let documents = Template::new(self.source(template)?)?.render(context)?;
        let [document] = documents.as_slice() else {
            let message = format!("{template} must render one YAML document");
            return Err(INVALID_CATALOG.finding(message).into());
        };
        Rendered::from_node(document)
    }

    /// Shell lines that remove what an add-on leaves behind when it is taken out of the spec.
    pub fn uninstall_steps(&self, addon: &str, namespace: &str) -> Vec<String> {
        let mut steps = match self.addon(addon) {
            Ok(entry) => entry.uninstall,
            // A chart that the spec declared itself has no entry.
            Err(_) => {
                vec!["# Delete its CRDs, webhooks, cluster roles and volumes, then:".to_owned()]
            }
        };
        steps.push("kubectl delete namespace NAMESPACE".to_owned());

        steps
            .iter()
            .map(|step| step.replace("NAMESPACE", namespace))
            .collect()
    }

    fn decode<T: Decode>(&self, path: &str) -> Result<T> {
        T::from_node(&yaml::parse_one(self.source(path)?)?)
    }

    fn source(&self, path: &str) -> Result<Source> {
        let Some(file) = self.files.get(path) else {
            let message = format!("the catalogue has no file {path}");
            return Err(INVALID_CATALOG.finding(message).into());
        };
        Ok(Source::new(&file.name, &file.text))
    }
}

impl ExportFile {
    fn parse(source: Source) -> Result<Self> {
        let name = source.name().to_owned();
        let document = yaml::parse_one(source)?;
        if document.is_null() {
            let empty = INVALID_CATALOG.finding(format!("{name} is empty")).hint(
                "a shell's `>` empties it before zonegen reads it: restore it, and export to \
                 another file",
            );
            return Err(empty.into());
        }

        let export = Self::from_node(&document)?;
        if export.format != EXPORT_FORMAT {
            let unknown_format = INVALID_CATALOG
                .finding(format!("{name} is in format {}", export.format))
                .hint("upgrade zonegen");
            return Err(unknown_format.into());
        }
        Ok(export)
    }
}
