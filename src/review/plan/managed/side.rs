//! The target's files on one side of a build.

use std::collections::HashMap;

use serde_json::Value;

use crate::compile::Files;
use crate::compile::layout::{File, Part};
use crate::kube::application::Destination;
use crate::kube::{Lenient, Manifest, kinds};
use crate::review::plan::{FileChange, paths_starting_with};
use crate::text::yaml::{self, Node};
use crate::text::{Source, is_within};
use crate::zone::model::Zone;
use crate::zone::names::ENVIRONMENT_SET;

/// A build, and the commit that it goes on top of.
#[derive(Clone, Copy)]
pub struct Revisions<'a> {
    pub zone: &'a Zone,
    /// Every file of the build.
    pub files: &'a Files,
    /// Sorted by path.
    pub changed_files: &'a [FileChange],
    /// What zonegen last wrote in each file that was edited by hand since.
    pub as_built: &'a HashMap<String, String>,
}

#[derive(Clone)]
pub struct Side<'a> {
    revisions: Revisions<'a>,
    /// The files in which this side differs from the build.
    old_files: &'a [FileChange],
    /// The repository, the branch and the folder by which this side's Applications name the target.
    repo: String,
    branch: String,
    folder: String,
    /// The root Application.
    root: Value,
}

impl<'a> Side<'a> {
    pub fn after(revisions: Revisions<'a>) -> Self {
        let target = &revisions.zone.target;
        let mut side = Self {
            revisions,
            old_files: &[],
            repo: target.repo.to_string(),
            branch: target.branch.clone(),
            folder: target.path.clone(),
            root: Value::Null,
        };
        side.root = find_root(side.documents(&File::Root.path())).unwrap_or_default();
        side
    }

    pub fn before(revisions: Revisions<'a>) -> Self {
        let mut side = Self {
            old_files: revisions.changed_files,
            ..Self::after(revisions)
        };

        // Argo CD does not sync the root, so a hand edit of its file has not reached the cluster.
        if let Some(root) = find_root(side.documents_as_built(&File::Root.path())) {
            side.root = root;
        }

        // No overlay may change this set's generator, so it names the target as the spec did.
        let set_file = File::ApplicationSet {
            name: ENVIRONMENT_SET,
        };
        if let Some(set) = side.documents_as_built(&set_file.path()).first()
            && let generator = &set["spec"]["generators"][0]["git"]
            && let Some((folder, _)) = generator["files"][0]["path"]
                .text()
                .rsplit_once("/environments/")
        {
            side.repo = generator["repoURL"].text().to_owned();
            side.branch = generator["revision"].text().to_owned();
            side.folder = folder.to_owned();
        }
        side
    }

    /// Whether both sides' Applications read the same folder of the same branch.
    pub fn has_address_of(&self, other: &Self) -> bool {
        self.repo == other.repo && self.branch == other.branch && self.folder == other.folder
    }

    pub fn root(&self) -> &Value {
        &self.root
    }

    /// Where Argo CD keeps its Applications.
    pub fn home(&self) -> Destination {
        Destination::of(&self.root)
    }

    pub fn is_target(&self, repo: &Value) -> bool {
        *repo == self.repo
    }

    pub fn is_watched_branch(&self, revision: &Value) -> bool {
        *revision == self.branch
    }

    /// Whether a source of an Application reads the target, at the branch that zonegen writes.
    pub fn is_watched_by(&self, source: &Value) -> bool {
        self.is_target(&source["repoURL"]) && self.is_watched_branch(&source["targetRevision"])
    }

    /// A path in the target repository, as a path in zonegen's folder. `None` if it is outside.
    pub fn in_folder<'p>(&self, path: &'p str) -> Option<&'p str> {
        let folder = &self.folder;
        if !is_within(path, folder) {
            return None;
        }
        Some(path.strip_prefix(folder)?.trim_matches('/'))
    }

    pub fn in_repository(&self, path: &str) -> String {
        format!("{}/{path}", self.folder)
    }

    pub fn paths_starting_with(&self, prefix: &str) -> Vec<&'a str> {
        let unchanged = paths_starting_with(self.revisions.files, prefix)
            .filter(|path| self.old_file(path).is_none());

        let first = self.old_files.partition_point(|file| *file.path < *prefix);
        let changed = self.old_files[first..]
            .iter()
            .take_while(|file| file.path.starts_with(prefix))
            .filter(|file| file.old.is_some())
            .map(|file| file.path.as_str());

        let mut paths: Vec<&str> = unchanged.chain(changed).collect();
        paths.sort_unstable();
        paths
    }

    pub fn text(&self, path: &str) -> Option<&'a str> {
        match self.old_file(path) {
            Some(file) => file.old.as_deref(),
            None => self.revisions.files.get(path).map(String::as_str),
        }
    }

    /// A file's documents. Where a hand edit has broken it, Argo CD still runs what it held before,
    /// which is taken to be what zonegen last wrote. `unreadable` asks whether it was more.
    pub fn documents(&self, path: &str) -> Vec<Value> {
        let Some(text) = self.text(path) else {
            return Vec::new();
        };
        read_documents(path, text)
            .or_else(|| read_documents(path, self.as_built(path)?))
            .unwrap_or_default()
    }

    /// What zonegen's own file in the part says. Null if it has none.
    pub fn parameters(&self, part: Part) -> Value {
        let documents = self.documents(&part.parameters().unwrap_or_default());
        documents.into_iter().next().unwrap_or_default()
    }

    /// A file's documents, less any hand edit.
    pub fn documents_as_built(&self, path: &str) -> Vec<Value> {
        self.as_built(path)
            .and_then(|text| read_documents(path, text))
            .unwrap_or_else(|| self.documents(path))
    }

    pub fn as_built(&self, path: &str) -> Option<&'a str> {
        self.revisions.as_built.get(path).map(String::as_str)
    }

    fn old_file(&self, path: &str) -> Option<&'a FileChange> {
        let position = self
            .old_files
            .binary_search_by(|file| (*file.path).cmp(path));
        self.old_files.get(position.ok()?)
    }
}

/// The documents of a file, with lists of manifests unpacked. `None` unless each is a map.
pub fn read_documents(path: &str, text: &str) -> Option<Vec<Value>> {
    let documents = yaml::parse(Source::new(path, text)).ok()?;
    let bodies: Vec<Value> = documents
        .iter()
        .flat_map(Node::manifests)
        .map(Node::to_value)
        .collect();
    bodies.iter().all(Value::is_object).then_some(bodies)
}

fn find_root(documents: Vec<Value>) -> Option<Value> {
    documents
        .into_iter()
        .find(|document| document.is(kinds::APPLICATION))
}
