//! Seals files again so that they match the spec, for `secret rekey`.

use std::collections::HashSet;

use rayon::prelude::*;

use super::store::not_sealed;
use super::{RekeyJournal, Store, Values, open, registry, reseal, states};
use crate::repo::keyring;
use crate::repo::progress::Progress;
use crate::repo::workspace::FileEdit;
use crate::text::{Finding, Findings, Result, quoted, warning};
use crate::zone::model::{Secret, SecretRef};
use crate::zone::sealed::{SealedFile, State};

/// Which secrets to rekey.
#[derive(Clone, Copy, PartialEq)]
pub enum Selection<'a> {
    Stale,
    All,
    /// References as the user typed them.
    Named(&'a [String]),
}

/// A secret to rekey, with the file that it has now.
struct Selected<'a> {
    secret: &'a Secret,
    old_file: SealedFile,
}

impl<'a> Store<'a> {
    /// Gives each selected file a new data key, and keeps its values. If that fails, no file
    /// changes. If it is killed, the next call finishes the job.
    ///
    /// `report` is told of all that was rekeyed, by this call and by any that it finishes.
    pub fn rekey(
        &self,
        selection: Selection,
        warn: fn(Finding),
        report: impl FnOnce(&RekeyJournal) -> Result<()>,
    ) -> Result<()> {
        let mut journal = RekeyJournal::read(self)?;
        let mut findings = Findings::default();
        let selected = self.select(selection, &journal, &mut findings)?;
        for orphan in self.orphans()? {
            let path = self.path(&orphan);
            let message = format!("{path} is no longer declared, and keeps its old keys");
            warn(warning(message).hint("delete or move it"));
        }
        findings.checkpoint()?;

        if !selected.is_empty() {
            let texts = self.reseal_all(&selected, warn)?;
            let mut edits = Vec::new();
            for (Selected { secret, old_file }, text) in selected.iter().zip(texts) {
                journal.add(secret, old_file);
                edits.push(FileEdit::write(self.path(&secret.reference), text));
            }

            // The journal is on the disk before any sealed file is replaced.
            let written_journal = self.workspace.write(&[journal.to_edit(self)?])?;
            self.workspace.write(&edits)?.keep();
            written_journal.keep();
        }

        report(&journal)?;
        let path = RekeyJournal::path(self);
        if self.workspace.exists(&path) {
            self.workspace.write(&[FileEdit::Remove { path }])?.keep();
        }
        Ok(())
    }

    /// The secrets to rekey. Those that are selected but cannot be rekeyed are reported in
    /// `findings`.
    fn select(
        &self,
        selection: Selection,
        unfinished: &RekeyJournal,
        findings: &mut Findings,
    ) -> Result<Vec<Selected<'a>>> {
        let mut named: HashSet<&SecretRef> = HashSet::new();
        if let Selection::Named(references) = selection {
            for reference in references {
                named.insert(&self.declared(reference)?.reference);
            }
        }

        let mut selected = Vec::new();
        for (secret, state) in states(self.workspace, self.zone) {
            let is_named = named.contains(&secret.reference);
            let is_left_over = state
                .file()
                .is_some_and(|file| unfinished.awaits(secret, file));
            if !named.is_empty() && !is_named && !is_left_over {
                continue;
            }
            match state {
                State::Sealed(_) if selection == Selection::Stale && !is_left_over => {}
                State::Sealed(old_file) | State::Stale(old_file, _) => {
                    if !is_named {
                        findings.ok_or_report(self.refuse_copy(secret, &old_file));
                    }
                    selected.push(Selected { secret, old_file });
                }
                State::Missing if is_named => findings.push(not_sealed(&secret.reference)),
                State::Missing => {}
                State::Broken(fault) => findings.push_error(fault),
            }
        }
        Ok(selected)
    }

    /// The new text of each file, in the order of `selected`.
    fn reseal_all(&self, selected: &[Selected], warn: fn(Finding)) -> Result<Vec<String>> {
        let recipients = selected
            .iter()
            .flat_map(|selected| selected.old_file.recipients());
        let identities = keyring::find(recipients)?;

        let progress = Progress::new("Rekeying", selected.len());
        let results: Vec<Result<String>> = selected
            .par_iter()
            .map(|Selected { secret, old_file }| {
                let text = self.reseal_opened(secret, open(old_file, &identities)?, warn)?;
                if let Some(doubt) = may_be_copy(secret, old_file) {
                    warn(doubt);
                }
                progress.step();
                Ok(text)
            })
            .collect();

        let mut findings = Findings::default();
        let texts = results
            .into_iter()
            .filter_map(|result| findings.ok_or_report(result))
            .collect();
        findings
            .checkpoint()
            .map_err(|fault| fault.noting("no file was changed"))?;
        Ok(texts)
    }

    /// Seals the values of an old file to match `secret`, and warns of any key that is dropped
    /// because the spec does not declare it.
    pub(super) fn reseal_opened(
        &self,
        secret: &Secret,
        values: Values,
        warn: fn(Finding),
    ) -> Result<String> {
        let values = registry::unpack(secret, values);
        let dropped: Vec<&String> = values
            .keys()
            .filter(|key| !secret.keys.contains_key(*key))
            .collect();
        if !dropped.is_empty() {
            let message = format!(
                "{} loses {}, which the spec no longer declares",
                secret.reference,
                quoted(dropped)
            );
            warn(warning(message).hint("git history has the old file"));
        }
        reseal(self.workspace, secret, values)
    }
}

/// A file of another namespace was renamed with it, or else copied, perhaps over the secret's own.
fn may_be_copy(secret: &Secret, file: &SealedFile) -> Option<Finding> {
    let (namespace, _) = file.name();
    if namespace == secret.namespace {
        return None;
    }
    let reference = &secret.reference;
    let origin = file.sealed_as();
    let message = format!("{reference} gets the values that were sealed for {origin}");
    Some(warning(message).hint("if the file was copied over its own, restore that from git"))
}
