//! A build's files as git objects, in memory. Everything is hashed first, so that only what has
//! changed is read from the repository or written to it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use git2::{ObjectType, Oid};
use rayon::prelude::*;

use super::object::{FILE_MODE, FOLDER_MODE, Object, hash};
use crate::compile::Files;

/// Fewer entries of one folder are not worth handing to another thread.
const ENTRIES_FOR_A_THREAD: usize = 16;

/// By path, the text that a file has in place of the build's. With none, it is left out.
pub type Amendments = BTreeMap<String, Option<String>>;

/// The target's folder as a build wants it.
#[derive(Clone)]
pub struct Snapshot<'a> {
    /// Sorted by path, which is also the order that git wants in a tree.
    pub(super) files: Vec<Blob<'a>>,
    pub(super) root: Tree<'a>,
}

/// A file.
#[derive(Clone, Copy)]
pub struct Blob<'a> {
    pub id: Oid,
    /// From the target's folder.
    pub path: &'a str,
    pub text: &'a str,
}

/// A folder.
#[derive(Clone)]
pub struct Tree<'a> {
    pub id: Oid,
    /// By name.
    pub entries: Vec<(&'a str, Entry<'a>)>,
    /// The entries as git stores them.
    encoded: Vec<u8>,
}

#[derive(Clone)]
pub enum Entry<'a> {
    File(Blob<'a>),
    Folder(Tree<'a>),
}

impl<'a> Snapshot<'a> {
    pub fn new(files: &'a Files) -> Self {
        let files: Vec<Blob> = files
            .par_iter()
            .map(|(path, text)| Blob::new(path, text))
            .collect();
        Self {
            root: Tree::new(&files, 0),
            files,
        }
    }

    /// This snapshot with the amendments made.
    pub fn with<'b>(&'b self, amendments: &'b Amendments) -> Cow<'b, Snapshot<'b>> {
        if amendments.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut files = self.files.clone();
        files.retain(|file| !amendments.contains_key(file.path));
        for (path, text) in amendments {
            files.extend(text.iter().map(|text| Blob::new(path, text)));
        }
        files.sort_by_key(|file| file.path);
        Cow::Owned(Snapshot {
            root: Tree::new(&files, 0),
            files,
        })
    }

    /// The id of the folder's tree.
    pub fn id(&self) -> Oid {
        self.root.id
    }

    pub(super) fn has_file(&self, path: &str) -> bool {
        self.files
            .binary_search_by(|file| file.path.cmp(path))
            .is_ok()
    }
}

impl<'a> Blob<'a> {
    fn new(path: &'a str, text: &'a str) -> Self {
        let id = hash(ObjectType::Blob, text.as_bytes());
        Self { id, path, text }
    }

    pub fn object(&self) -> Object<'a> {
        Object {
            id: self.id,
            kind: ObjectType::Blob,
            content: self.text.as_bytes(),
        }
    }
}

impl<'a> Tree<'a> {
    /// The tree of all the files below one folder. The first `prefix_length` bytes of each path are
    /// that folder's path, with a final `/`.
    fn new(files: &[Blob<'a>], prefix_length: usize) -> Self {
        let entry_name = |file: &Blob<'a>| {
            let below = &file.path[prefix_length..];
            below.split_once('/').map_or(below, |(name, _)| name)
        };

        let entry = |group: &[Blob<'a>]| {
            let name = entry_name(&group[0]);
            let name_end = prefix_length + name.len();
            let entry = match group {
                [file] if file.path.len() == name_end => Entry::File(*file),
                _ => Entry::Folder(Self::new(group, name_end + 1)),
            };
            (name, entry)
        };

        let groups = Vec::from_iter(files.chunk_by(|a, b| entry_name(a) == entry_name(b)));
        let entries: Vec<_> = groups
            .into_par_iter()
            .with_min_len(ENTRIES_FOR_A_THREAD)
            .map(entry)
            .collect();

        let encoded = encode(&entries);
        Self {
            id: hash(ObjectType::Tree, &encoded),
            entries,
            encoded,
        }
    }

    pub fn object(&self) -> Object<'_> {
        Object {
            id: self.id,
            kind: ObjectType::Tree,
            content: &self.encoded,
        }
    }
}

/// Each entry as its mode in octal, a space, its name, a zero byte and its id.
fn encode(entries: &[(&str, Entry)]) -> Vec<u8> {
    let mut encoded = Vec::new();
    for (name, entry) in entries {
        let (mode, id) = match entry {
            Entry::File(blob) => (FILE_MODE, blob.id),
            Entry::Folder(tree) => (FOLDER_MODE, tree.id),
        };
        encoded.extend_from_slice(format!("{mode:o} {name}\0").as_bytes());
        encoded.extend_from_slice(id.as_bytes());
    }
    encoded
}

/// A snapshot, and where in the repository it belongs.
pub struct TargetFolder<'a> {
    pub path: &'a str,
    pub snapshot: &'a Snapshot<'a>,
}
