//! Compares a snapshot with a committed folder. Folders with the same id are the same throughout,
//! and are not opened, so the work follows the size of the change and not that of the zone.

use std::collections::HashMap;

use git2::Oid;

use super::Snapshot;
use super::object::{FILE_MODE, FOLDER_MODE, LINK_MODE, Object, SUBMODULE_MODE};
use super::snapshot::{Blob, Entry, Tree};
use crate::repo::disk::MAX_FILE_BYTES;
use crate::review::plan::FileChange;
use crate::text::Result;

/// How a snapshot differs from a committed folder.
#[derive(Default)]
pub struct Comparison<'a> {
    /// Sorted by path.
    pub changes: Vec<FileChange>,
    /// What a commit must write: the objects that the old folder does not have in the same place.
    pub(super) objects: Vec<Object<'a>>,
}

/// A file or a folder in the repository.
#[derive(Clone, Copy)]
struct Committed<'a> {
    repository: &'a git2::Repository,
    id: Oid,
    mode: i32,
}

impl Snapshot<'_> {
    /// How the snapshot differs from the tree `old`. With no tree, all is new.
    pub(super) fn compare(
        &self,
        repository: &git2::Repository,
        old: Option<Oid>,
    ) -> Result<Comparison<'_>> {
        self.compare_with(old.map(|id| Committed {
            repository,
            id,
            mode: FOLDER_MODE,
        }))
    }

    /// For a target that has no repository yet.
    pub fn compare_with_nothing(&self) -> Result<Comparison<'_>> {
        self.compare_with(None)
    }

    fn compare_with(&self, old: Option<Committed>) -> Result<Comparison<'_>> {
        let mut comparison = Comparison::default();
        comparison.compare_folders(old, Some(&self.root), "")?;
        comparison.changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(comparison)
    }
}

impl<'a> Comparison<'a> {
    /// `prefix` is the folder's path: empty, or with a final `/`.
    fn compare_folders(
        &mut self,
        old: Option<Committed>,
        new: Option<&'a Tree>,
        prefix: &str,
    ) -> Result<()> {
        if old.map(|folder| folder.id) == new.map(|folder| folder.id) {
            return Ok(());
        }

        let mut unmatched = match old {
            Some(folder) => folder.entries()?,
            None => HashMap::new(),
        };
        if let Some(folder) = new {
            self.objects.push(folder.object());
            for (name, new_entry) in &folder.entries {
                let old_entry = unmatched.remove(name.as_bytes());
                self.compare_entries(old_entry, Some(new_entry), format!("{prefix}{name}"))?;
            }
        }
        for (name, removed) in unmatched {
            let name = String::from_utf8_lossy(&name);
            self.compare_entries(Some(removed), None, format!("{prefix}{name}"))?;
        }
        Ok(())
    }

    /// Compares what one name holds on each side. It may be a file on one side and a folder on the
    /// other, so it is compared as both.
    fn compare_entries(
        &mut self,
        old: Option<Committed>,
        new: Option<&'a Entry>,
        path: String,
    ) -> Result<()> {
        let old_folder = old.filter(|old| old.mode == FOLDER_MODE);
        let old_file = old.filter(|old| old.mode != FOLDER_MODE);
        let (new_folder, new_file) = match new {
            Some(Entry::Folder(tree)) => (Some(tree), None),
            Some(Entry::File(blob)) => (None, Some(blob)),
            None => (None, None),
        };

        self.compare_folders(old_folder, new_folder, &format!("{path}/"))?;
        self.compare_files(old_file, new_file, path)
    }

    fn compare_files(
        &mut self,
        old: Option<Committed>,
        new: Option<&Blob<'a>>,
        path: String,
    ) -> Result<()> {
        let is_unchanged = match (old, new) {
            (Some(old), Some(new)) => old.id == new.id && old.mode == FILE_MODE,
            (None, None) => true,
            _ => false,
        };
        if is_unchanged {
            return Ok(());
        }

        if let Some(file) = new {
            self.objects.push(file.object());
        }
        let old = old.map(Committed::text).transpose()?;
        self.changes.push(FileChange { path, old });
        Ok(())
    }
}

impl Committed<'_> {
    /// What a folder holds, by name.
    fn entries(self) -> Result<HashMap<Vec<u8>, Self>> {
        let tree = self.repository.find_tree(self.id)?;
        let mut entries = HashMap::with_capacity(tree.len());
        for child in &tree {
            let committed = Self {
                repository: self.repository,
                id: child.id(),
                mode: child.filemode(),
            };
            entries.insert(child.name_bytes().to_vec(), committed);
        }
        Ok(entries)
    }

    /// What a file holds.
    fn text(self) -> Result<String> {
        committed_text(self.repository, self.id, self.mode)
    }
}

/// The text of a committed file. What has none may still hold objects for Argo CD, so it must not
/// pass for empty: it reads as a line that is not YAML.
pub(super) fn committed_text(repository: &git2::Repository, id: Oid, mode: i32) -> Result<String> {
    let unreadable = |what: &str| Ok(format!("{} {what}\n", FileChange::NO_TEXT));
    match mode {
        SUBMODULE_MODE => return unreadable("a submodule"),
        LINK_MODE => return unreadable("a link"),
        _ => {}
    }

    let (size, _) = repository.odb()?.read_header(id)?;
    if size as u64 > MAX_FILE_BYTES {
        return unreadable("a file that is too large");
    }
    match str::from_utf8(repository.find_blob(id)?.content()) {
        Ok(text) if !text.contains('\0') => Ok(text.to_owned()),
        _ => unreadable("a file that is not UTF-8"),
    }
}
