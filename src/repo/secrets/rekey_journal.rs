//! The file by which a rekey tells the next one that it did not finish.
//!
//! Files are replaced one by one, and a replaced file no longer shows that a removed key opened it.
//! So a rekey writes down all that it will do before it starts, and removes the journal only once
//! the user has been told which values to change. The journal holds names, and never a value.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::exposure::has_removed_recipient;
use super::{Store, settable_keys};
use crate::repo::workspace::FileEdit;
use crate::text::{Context, Result, digest};
use crate::zone::model::Secret;
use crate::zone::sealed::SealedFile;

/// Hidden, so that it is not taken for a sealed file.
const FILE_NAME: &str = ".unfinished-rekey";

/// The secrets of a rekey, by their references.
#[derive(Default, Serialize, Deserialize)]
pub struct RekeyJournal(BTreeMap<String, Entry>);

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    /// A digest of the file that is to be replaced.
    old_file: String,
    /// The keys whose values a removed recipient can read in git's history.
    exposed: BTreeSet<String>,
}

impl RekeyJournal {
    /// What an unfinished rekey left, if anything.
    pub(super) fn read(store: &Store) -> Result<Self> {
        let path = Self::path(store);
        if !store.workspace.exists(&path) {
            return Ok(Self::default());
        }
        serde_json::from_str(store.workspace.read(&path)?.text())
            .context(|| format!("cannot read {path}"))
            .map_err(|fault| fault.or_hint("delete it, and run `zonegen secret rekey --all`"))
    }

    pub(super) fn path(store: &Store) -> String {
        format!("{}/{FILE_NAME}", store.folder())
    }

    pub(super) fn to_edit(&self, store: &Store) -> Result<FileEdit> {
        let path = Self::path(store);
        let json = serde_json::to_vec_pretty(self).context(|| format!("cannot write {path}"))?;
        Ok(FileEdit::write(path, json))
    }

    pub(super) fn add(&mut self, secret: &Secret, old_file: &SealedFile) {
        let entry = self.0.entry(secret.reference.to_string()).or_default();
        entry.old_file = digest::short(old_file.text());
        if !has_removed_recipient(secret, old_file) {
            return;
        }

        // The old file may also hold keys that the spec has dropped.
        let declared = secret.sealed_keys();
        let mut dropped = old_file.keys();
        dropped.retain(|key| !declared.contains(key));
        let keys = settable_keys(secret).into_iter().chain(dropped);
        entry.exposed.extend(keys.map(str::to_owned));
    }

    /// Whether this is a file that the rekey has yet to replace.
    pub(super) fn awaits(&self, secret: &Secret, file: &SealedFile) -> bool {
        let entry = self.0.get(secret.reference.as_str());
        entry.is_some_and(|entry| entry.old_file == digest::short(file.text()))
    }

    pub fn secret_count(&self) -> usize {
        self.0.len()
    }

    /// Each secret that a removed key can still read in git's history, with its keys.
    pub fn exposed(&self) -> impl Iterator<Item = (&str, Vec<&str>)> {
        self.0
            .iter()
            .filter(|(_, entry)| !entry.exposed.is_empty())
            .map(|(reference, entry)| {
                let keys = entry.exposed.iter().map(String::as_str);
                (reference.as_str(), keys.collect())
            })
    }
}
