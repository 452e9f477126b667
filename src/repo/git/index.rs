//! Updates git's index after a checkout, so that `git status` shows no change in the target's
//! folder. Whatever the user has staged outside that folder stays staged.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt, HashSet};
use git2::{Index, IndexEntry, IndexTime, Oid};
use rayon::prelude::*;

use super::checkout::Checkout;
use super::object::FILE_MODE;
use super::snapshot::Blob;
use crate::repo::platform::files;
use crate::text::{Context, Result};

/// The index keeps modes unsigned.
const INDEX_FILE_MODE: u32 = FILE_MODE.unsigned_abs();

/// How many entries are made before libgit2 is given them.
const ENTRIES_IN_MEMORY: usize = 8192;

/// What the index has for a file.
struct Staged {
    id: Oid,
    mode: u32,
}

/// Where the index differs from a snapshot.
struct Differences<'a> {
    to_add: Vec<&'a Blob<'a>>,
    /// From the top of the work tree.
    to_remove: Vec<PathBuf>,
}

pub fn update(repository: &git2::Repository, checkout: &Checkout) -> Result<()> {
    // The index is read again, since libgit2 keeps it in memory and git may have written it since
    // the survey.
    let mut index = repository.index()?;
    let even_if_unchanged = false;
    index.read(even_if_unchanged)?;

    let Differences { to_add, to_remove } = differences(&index, checkout);
    if to_add.is_empty() && to_remove.is_empty() {
        return Ok(());
    }

    // Removals go first, since a file may be giving way to a folder of the same name.
    for path in to_remove {
        index.remove_path(&path)?;
    }
    for files in to_add.chunks(ENTRIES_IN_MEMORY) {
        let new_entries: Vec<IndexEntry> = files
            .par_iter()
            .map(|file| index_entry(checkout, file))
            .collect::<io::Result<_>>()
            .context(|| format!("cannot read {}", checkout.folder.display()))?;
        for new_entry in new_entries {
            index.add(&new_entry)?;
        }
    }

    // Nothing reaches the disk until here, where the whole index is replaced in one step.
    Ok(index.write()?)
}

fn differences<'a>(index: &Index, checkout: &Checkout<'a>) -> Differences<'a> {
    let prefix = format!("{}/", checkout.path);
    let mut unmatched = staged_below(index, &prefix);
    // A file that was just written is staged again even if the index has its text, to record its
    // new times.
    let rewritten: HashSet<usize> = checkout.survey.outdated.iter().copied().collect();

    let mut to_add = Vec::new();
    for (position, file) in checkout.snapshot.files.iter().enumerate() {
        let is_staged = unmatched
            .remove(file.path.as_bytes())
            .is_some_and(|staged| staged.id == file.id && staged.mode == INDEX_FILE_MODE);
        if !is_staged || rewritten.contains(&position) {
            to_add.push(file);
        }
    }

    let to_remove = unmatched
        .keys()
        .map(|path| Path::new(&prefix).join(files::path_from_bytes(path)))
        .collect();
    Differences { to_add, to_remove }
}

/// The files in the index whose paths start with `prefix`, by the rest of their paths.
fn staged_below(index: &Index, prefix: &str) -> HashMap<Vec<u8>, Staged> {
    let mut staged = HashMap::with_capacity(index.len());
    for IndexEntry { path, id, mode, .. } in index.iter() {
        if let Some(rest) = path.strip_prefix(prefix.as_bytes()) {
            staged.insert(rest.to_vec(), Staged { id, mode });
        }
    }
    staged
}

/// The index's entry for a file that is on disk.
fn index_entry(checkout: &Checkout, file: &Blob) -> io::Result<IndexEntry> {
    let on_disk = checkout.folder.join(file.path).symlink_metadata()?;
    let mut entry = IndexEntry {
        ctime: IndexTime::new(0, 0),
        mtime: IndexTime::new(0, 0),
        dev: 0,
        ino: 0,
        mode: INDEX_FILE_MODE,
        uid: 0,
        gid: 0,
        // The index keeps the low 32 bits.
        file_size: on_disk.len() as u32,
        id: file.id,
        flags: 0,
        flags_extended: 0,
        path: format!("{}/{}", checkout.path, file.path).into_bytes(),
    };
    files::stamp(&mut entry, &on_disk);
    Ok(entry)
}
