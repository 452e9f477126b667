//! What a build would change in the target, by object and not by line. No I/O: the changed files are all it needs.

mod deletions;
mod render;
mod risks;
mod secrets;

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde_json::Value;

pub use deletions::Deletion;
pub use render::Format;

use crate::compile::Files;
use crate::compile::layout::Part;
use crate::kube::Manifest;
use crate::text::Source;
use crate::text::yaml;

pub struct Plan<'a> {
    pub groups: Vec<Group<'a>>,
    /// Files that were edited by hand, and that a build overwrites.
    pub drift: Vec<String>,
}

/// The changes to one environment, one add-on or one part of the zone itself.
pub struct Group<'a> {
    pub part: Part<'a>,
    folder: String,
    changes: &'a [FileChange],
    files: &'a Files,
}

/// Objects by namespace, kind and name. A file that is no manifest has the kind `File` and its path for a name.
type Objects = BTreeMap<(String, String, String), Entry>;

struct Entry {
    /// Its file in the group's folder.
    file: String,
    body: Value,
}

/// A group's objects before and after.
struct Sides {
    old: Objects,
    new: Objects,
}

impl<'a> Plan<'a> {
    /// `changes` are sorted by path.
    pub fn new(files: &'a Files, changes: &'a [FileChange], drift: Vec<String>) -> Self {
        let group = |changes: &'a [FileChange]| {
            let part = Part::of(&changes[0].path);
            Group {
                part,
                folder: part.folder(),
                changes,
                files,
            }
        };
        Self {
            groups: changes
                .chunk_by(|a, b| Part::of(&a.path) == Part::of(&b.path))
                .map(group)
                .collect(),
            drift,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty() && self.drift.is_empty()
    }

    /// Whether a zone that is already running must be bootstrapped again.
    pub fn needs_bootstrap(&self) -> bool {
        self.groups.iter().any(Group::needs_bootstrap)
    }

    /// What `read` finds in the groups that the target already has. The others cannot lose anything.
    fn scan<T: Send>(&self, read: impl Fn(&Group, &Sides) -> Vec<T> + Sync) -> Vec<T> {
        let existing = self
            .groups
            .par_iter()
            .filter(|group| group.changes.iter().any(|it| it.old.is_some()));
        existing
            .flat_map_iter(|group| read(group, &group.sides()))
            .collect()
    }
}

impl Group<'_> {
    fn remaining(&self) -> impl Iterator<Item = (&String, &String)> {
        let start = self.part.prefix();
        let near = self
            .files
            .range(start.clone()..)
            .take_while(move |(path, _)| path.starts_with(&start));
        near.filter(|(path, _)| Part::of(path) == self.part)
    }

    pub fn action(&self) -> &'static str {
        match self.remaining().count() {
            0 => "delete",
            count
                if count == self.changes.len()
                    && self.changes.iter().all(|it| it.old.is_none()) =>
            {
                "create"
            }
            _ => "update",
        }
    }

    fn needs_bootstrap(&self) -> bool {
        let old_chart = || self.sides().field(MARKER_FILE, "/chart").is_some();
        self.action() != "create"
            && (self.part == Part::Bootstrap || (self.part == Part::Marker && old_chart()))
    }

    /// The objects of the changed files. Policies add up, so those of an unchanged file come too.
    fn sides(&self) -> Sides {
        let mut sides = Sides {
            old: Objects::new(),
            new: Objects::new(),
        };
        for change in self.changes {
            self.read(&change.path, change.old.as_deref(), &mut sides.old);
            self.read(
                &change.path,
                self.files.get(&change.path).map(String::as_str),
                &mut sides.new,
            );
        }
        let policies = ["namespace/network.yaml", "namespace/resources.yaml"]
            .map(|file| format!("{}{file}", self.folder));
        let (changed, unchanged): (Vec<_>, Vec<_>) = policies
            .iter()
            .partition(|path| self.changes.iter().any(|it| it.path == **path));
        for path in unchanged.into_iter().filter(|_| !changed.is_empty()) {
            for side in [&mut sides.old, &mut sides.new] {
                self.read(path, self.files.get(path).map(String::as_str), side);
            }
        }
        sides
    }

    /// A file that was edited into nonsense counts as a `File` with nothing in it.
    fn read(&self, path: &str, text: Option<&str>, objects: &mut Objects) {
        let Some(text) = text else { return };
        let file = path.strip_prefix(&self.folder).unwrap_or(path);
        let documents = yaml::parse(Source::new(path, text))
            .map(|it| it.iter().map(yaml::Node::to_value).collect());
        for body in documents.unwrap_or_else(|_| vec![Value::Null]) {
            let identity = match (body.kind(), body.name()) {
                ("", _) | (_, "") => ("", "File", file),
                (kind, name) => (body.namespace(), kind, name),
            };
            let identity = (
                identity.0.to_owned(),
                identity.1.to_owned(),
                identity.2.to_owned(),
            );
            objects.insert(
                identity,
                Entry {
                    file: file.to_owned(),
                    body,
                },
            );
        }
    }
}

impl Sides {
    /// A data file as it was and as it will be; null where there is none.
    fn file(&self, name: &str) -> [&Value; 2] {
        let identity = (String::new(), "File".to_owned(), name.to_owned());
        [&self.old, &self.new].map(|side| {
            side.get(&identity)
                .map_or(&Value::Null, |entry| &entry.body)
        })
    }

    /// A data file's field, before and after, if it is in both and has changed.
    fn field(&self, file: &str, pointer: &str) -> Option<(&str, &str)> {
        let [old, new] = self
            .file(file)
            .map(|body| body.pointer(pointer).and_then(Value::as_str));
        old.zip(new).filter(|(old, new)| old != new)
    }

    fn removed(&self) -> impl Iterator<Item = &Entry> {
        self.old
            .iter()
            .filter(|(identity, _)| !self.new.contains_key(*identity))
            .map(|(_, entry)| entry)
    }

    /// Each new object that differs from the old, with the old if there was one.
    fn written(&self) -> impl Iterator<Item = (Option<&Entry>, &Entry)> {
        let pairs = self
            .new
            .iter()
            .map(|(identity, new)| (self.old.get(identity), new));
        pairs.filter(|(old, new)| old.is_none_or(|old| old.body != new.body))
    }
}

impl Entry {
    fn is_manifest(&self) -> bool {
        !self.body.kind().is_empty() && !self.body.name().is_empty()
    }

    fn title(&self) -> String {
        if self.is_manifest() {
            self.body.title()
        } else {
            self.file.clone()
        }
    }
}

/// A file that differs. Its new text, if it still exists, is in the build's files.
pub struct FileChange {
    pub path: String,
    pub old: Option<String>,
}

const ADDON_FILE: &str = "addon.yaml";
const ENVIRONMENT_FILE: &str = "environment.yaml";
const MARKER_FILE: &str = "zonegen.yaml";
