//! Reads a group's files as they were and as they will be.
//!
//! The old text may have been edited by hand. Whatever can still be read of it counts, and nothing
//! in it is an error.

use serde_json::{Value, json};

use super::Group;
use super::objects::{ComparedDocument, ObjectComparison, ObjectSet};
use crate::compile::layout::{File, Folder, Part};
use crate::compile::parameters::{AddonParameters, EnvironmentParameters, Marker};
use crate::kube::app_project;
use crate::text::yaml::{self, Node};
use crate::text::{Source, is_within};

/// The files of an environment that may hold network policies for its running pods.
pub const POLICY_FILES: [File; 2] = [File::Policies, File::Resources];

/// One group, before and after the build.
pub struct Change {
    pub objects: ObjectComparison,
    pub before: Parameters,
    pub after: Parameters,
}

/// What zonegen's own file in a group says: `zonegen.yaml`, `environment.yaml` or `addon.yaml`. A
/// group has at most one. Every field is `None` if the file is absent, unchanged or unreadable.
#[derive(Default)]
pub struct Parameters {
    pub marker: Option<Marker>,
    pub environment: Option<EnvironmentParameters>,
    pub addon: Option<AddonParameters>,
}

/// A setting that changes.
#[derive(Clone, Copy)]
pub struct Transition<'a> {
    pub from: &'a str,
    pub to: &'a str,
}

impl Group<'_> {
    pub(super) fn change(&self) -> Change {
        let folder = self.part.folder();
        let mut objects = ObjectComparison::default();
        for file in self.changed_files {
            if let Some(old) = &file.old {
                read_file(&folder, &file.path, old, &mut objects.before);
            }
            if let Some(new) = self.files.get(&file.path) {
                read_file(&folder, &file.path, new, &mut objects.after);
            }
        }

        for path in self.unchanged_policy_files(&folder) {
            if let Some(text) = self.files.get(&path) {
                read_file(&folder, &path, text, &mut objects.before);
                read_file(&folder, &path, text, &mut objects.after);
            }
        }

        Change {
            before: Parameters::read(self.part, &objects.before),
            after: Parameters::read(self.part, &objects.after),
            objects,
        }
    }

    /// The files of network policies that stay the same while another one changes. Policies add up,
    /// so what a change to one file opens depends on the other files too.
    fn unchanged_policy_files(&self, folder: &str) -> Vec<String> {
        let (changed, unchanged): (Vec<String>, Vec<String>) = POLICY_FILES
            .iter()
            .map(|file| format!("{folder}{}", file.path()))
            .partition(|path| self.changed_files.iter().any(|file| file.path == *path));

        let hooks = format!("{folder}{}", Folder::AllHooks.path());
        let has_changed_hook = self
            .changed_files
            .iter()
            .any(|file| is_within(&file.path, &hooks));
        if changed.is_empty() && !has_changed_hook {
            return Vec::new();
        }
        unchanged
    }
}

/// Adds a file's documents to `objects`. A file that is not valid YAML counts as a data file with
/// nothing in it.
fn read_file(folder: &str, path: &str, text: &str, objects: &mut ObjectSet) {
    let bodies = match yaml::parse(Source::new(path, text)) {
        Ok(documents) => documents
            .iter()
            .flat_map(Node::manifests)
            .map(Node::to_value)
            .collect(),
        Err(_) => vec![Value::Null],
    };

    let file = path.strip_prefix(folder).unwrap_or(path);
    for body in bodies {
        let file = file.to_owned();
        objects.insert(ComparedDocument { file, body });
    }
}

impl Change {
    /// The versions of Argo CD's chart, if both are known and they differ.
    pub fn argocd_upgrade(&self) -> Option<Transition<'_>> {
        let from = &self.before.marker.as_ref()?.chart;
        let to = &self.after.marker.as_ref()?.chart;
        if from.is_empty() {
            return None;
        }
        Transition::between(from, to)
    }
}

impl<'a> Transition<'a> {
    fn between(from: &'a str, to: &'a str) -> Option<Self> {
        if from == to {
            return None;
        }
        Some(Self { from, to })
    }
}

impl Parameters {
    pub fn is_protected(&self) -> bool {
        self.environment
            .as_ref()
            .is_some_and(|environment| environment.protected)
    }

    pub fn is_observed(&self) -> bool {
        self.environment
            .as_ref()
            .is_some_and(|environment| environment.is_observed)
    }

    pub fn paused(&self) -> Option<&str> {
        self.environment.as_ref()?.paused.as_deref()
    }

    /// The sources of the add-on's Application.
    pub fn addon_sources(&self) -> &[Value] {
        self.addon.as_ref().map_or(&[], |addon| &addon.sources)
    }

    fn read(part: Part, objects: &ObjectSet) -> Self {
        let file = part
            .parameters()
            .and_then(|path| objects.data_file(path.strip_prefix(&part.folder())?))
            .filter(|file| file.is_object());

        match (part, file) {
            (Part::Marker, Some(file)) => Self::of_zone(file),
            (Part::Environment { .. }, Some(file)) => Self::of_environment(file),
            (Part::Addon { .. }, Some(file)) => Self::of_addon(file),
            _ => Self::default(),
        }
    }

    /// Reads the marker. If a hand edit has spoilt its `console` or its `argocd`, that field is
    /// given an empty name. This differs from any real one, so the deletion guard asks for consent.
    fn of_zone(file: &Value) -> Self {
        let mut marker = Marker::read(file);
        if !file["console"].is_null() {
            marker.console.get_or_insert_default();
        }
        if json!(marker.argocd) != file["argocd"] {
            marker.argocd.namespace.clear();
        }

        Self {
            marker: Some(marker),
            ..Self::default()
        }
    }

    fn of_environment(file: &Value) -> Self {
        Self {
            environment: Some(EnvironmentParameters::read(file)),
            ..Self::default()
        }
    }

    /// Reads an add-on's file. The sources are read as an Application's are, since a chart that was
    /// added by hand may stand under `source`.
    fn of_addon(file: &Value) -> Self {
        let addon = AddonParameters {
            sources: app_project::sources(file).cloned().collect(),
            ..AddonParameters::read(file)
        };
        Self {
            addon: Some(addon),
            ..Self::default()
        }
    }
}
