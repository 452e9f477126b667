//! The target's folder as git objects. Everything is hashed first, so that only what changed is read or written.

use std::collections::HashMap;

use git2::{ObjectType, Oid};
use rayon::prelude::*;
use sha1::{Digest, Sha1};

use crate::compile::Files;
use crate::review::plan::FileChange;
use crate::text::Result;

pub const FILE_MODE: i32 = 0o100_644;
pub const FOLDER_MODE: i32 = 0o040_000;

pub struct Snapshot<'a> {
    /// In git's order, which is that of the whole paths.
    pub(super) files: Vec<Blob<'a>>,
    root: Tree<'a>,
}

#[derive(Clone, Copy)]
pub struct Blob<'a> {
    pub path: &'a str,
    pub text: &'a str,
    pub id: Oid,
}

struct Tree<'a> {
    id: Oid,
    bytes: Vec<u8>,
    entries: Vec<(&'a str, Entry<'a>)>,
}

enum Entry<'a> {
    File(Blob<'a>),
    Folder(Tree<'a>),
}

#[derive(Default)]
pub struct Comparison<'a> {
    pub changes: Vec<FileChange>,
    /// The objects that the old tree does not have in the same place.
    pub(super) objects: Vec<(Oid, ObjectType, &'a [u8])>,
}

fn hash(kind: ObjectType, bytes: &[u8]) -> Oid {
    let digest = Sha1::new()
        .chain_update(format!("{kind} {}\0", bytes.len()))
        .chain_update(bytes)
        .finalize();
    Oid::from_bytes(&digest).unwrap_or(Oid::ZERO_SHA1)
}

impl<'a> Snapshot<'a> {
    pub fn new(files: &'a Files) -> Self {
        let blob = |(path, text): (&'a String, &'a String)| Blob {
            path,
            text,
            id: hash(ObjectType::Blob, text.as_bytes()),
        };
        let files: Vec<Blob> = files.par_iter().map(blob).collect();
        Self {
            root: Tree::new(&files, 0),
            files,
        }
    }

    pub fn id(&self) -> Oid {
        self.root.id
    }

    /// How the folder differs from the tree `old`.
    pub fn compare(
        &self,
        repository: Option<&git2::Repository>,
        old: Option<Oid>,
    ) -> Result<Comparison<'_>> {
        let mut comparison = Comparison::default();
        comparison.folder(repository.zip(old), Some(&self.root), "")?;
        comparison.changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(comparison)
    }
}

impl<'a> Tree<'a> {
    /// `files` all start with the same `skip` bytes, which name this tree.
    fn new(files: &[Blob<'a>], skip: usize) -> Self {
        let name = |blob: &Blob<'a>| blob.path[skip..].split('/').next().unwrap_or_default();
        let (mut bytes, mut entries) = (Vec::new(), Vec::new());
        for group in files.chunk_by(|a, b| name(a) == name(b)) {
            let name = name(&group[0]);
            let entry = match group {
                [file] if file.path.len() == skip + name.len() => Entry::File(*file),
                _ => Entry::Folder(Self::new(group, skip + name.len() + 1)),
            };
            let (mode, id) = match &entry {
                Entry::File(blob) => (FILE_MODE, blob.id),
                Entry::Folder(tree) => (FOLDER_MODE, tree.id),
            };
            bytes.extend(
                format!("{mode:o} {name}\0")
                    .bytes()
                    .chain(id.as_bytes().iter().copied()),
            );
            entries.push((name, entry));
        }
        Self {
            id: hash(ObjectType::Tree, &bytes),
            bytes,
            entries,
        }
    }
}

impl<'a> Comparison<'a> {
    fn folder(
        &mut self,
        old: Option<(&git2::Repository, Oid)>,
        new: Option<&'a Tree>,
        prefix: &str,
    ) -> Result<()> {
        if old.map(|(_, id)| id) == new.map(|tree| tree.id) {
            return Ok(());
        }
        self.objects
            .extend(new.map(|tree| (tree.id, ObjectType::Tree, tree.bytes.as_slice())));
        let mut before = HashMap::new();
        if let Some((repository, id)) = old {
            let name =
                |entry: &git2::TreeEntry| String::from_utf8_lossy(entry.name_bytes()).into_owned();
            before.extend(
                repository
                    .find_tree(id)?
                    .iter()
                    .map(|it| (name(&it), (repository, it.id(), it.filemode()))),
            );
        }
        let mut pairs: Vec<_> = new
            .iter()
            .flat_map(|tree| &tree.entries)
            .map(|(name, it)| (format!("{prefix}{name}"), before.remove(*name), Some(it)))
            .collect();
        pairs.extend(
            before
                .into_iter()
                .map(|(name, old)| (format!("{prefix}{name}"), Some(old), None)),
        );
        for (path, old, new) in pairs {
            let (old_folder, old_file) = if old.is_some_and(|(_, _, mode)| mode == FOLDER_MODE) {
                (old, None)
            } else {
                (None, old)
            };
            let (new_folder, new_file) = match new {
                Some(Entry::Folder(tree)) => (Some(tree), None),
                Some(Entry::File(blob)) => (None, Some(blob)),
                None => (None, None),
            };
            self.folder(
                old_folder.map(|(repository, id, _)| (repository, id)),
                new_folder,
                &format!("{path}/"),
            )?;
            if old_file.map(|(_, id, mode)| (id, mode)) != new_file.map(|blob| (blob.id, FILE_MODE))
            {
                self.objects
                    .extend(new_file.map(|blob| (blob.id, ObjectType::Blob, blob.text.as_bytes())));
                self.changes.push(FileChange {
                    path,
                    old: old_file.map(read).transpose()?,
                });
            }
        }
        Ok(())
    }
}

/// A submodule has no text.
fn read((repository, id, mode): (&git2::Repository, Oid, i32)) -> Result<String> {
    if mode == i32::from(git2::FileMode::Commit) {
        return Ok(String::new());
    }
    Ok(String::from_utf8_lossy(repository.find_blob(id)?.content()).into_owned())
}
