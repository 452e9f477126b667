//! Moves sealed files after a rename in the spec, for `secret mv`.

use super::exposure::exposure_warning;
use super::store::open_with_keyring;
use super::{Store, settable_keys};
use crate::repo::workspace::{FileEdit, remove_empty_parents};
use crate::text::{Finding, Result, error, is_within};
use crate::zone::model::{Secret, SecretRef};

pub struct Move<'a> {
    /// The reference that the spec no longer declares.
    pub from: String,
    pub to: &'a SecretRef,
    /// The text that the file has at its new place.
    text: String,
}

impl<'a> Store<'a> {
    /// Moves each orphan whose reference is `old`, or is below it, to the same place below `new`.
    /// All are moved, or none.
    pub fn move_orphans(&self, old: &str, new: &str, warn: fn(Finding)) -> Result<Vec<Move<'a>>> {
        let old = old.trim_end_matches('/');
        let new = new.trim_end_matches('/');

        let mut moves = Vec::new();
        for from in self.orphans_within(old)? {
            let secret = self.declared(&from.replacen(old, new, 1))?;
            moves.push(Move {
                text: self.moved_text(&from, secret, warn)?,
                from,
                to: &secret.reference,
            });
        }

        self.write_moves(&moves)?;
        Ok(moves)
    }

    /// The orphans whose reference is `old` or is below it. It is an error if there are none.
    fn orphans_within(&self, old: &str) -> Result<Vec<String>> {
        let (within, others): (Vec<String>, Vec<String>) = self
            .orphans()?
            .into_iter()
            .partition(|orphan| is_within(orphan, old));
        if !within.is_empty() {
            return Ok(within);
        }

        let none = error(format!("there is no undeclared sealed file under `{old}`"));
        if others.is_empty() {
            return Err(none.hint("rename it in the spec first").into());
        }
        Err(none.suggest(old, others).into())
    }

    /// The text of the orphan's file, resealed for `secret`. A file that matches `secret` already
    /// is kept as it is, which needs no private key.
    fn moved_text(&self, orphan: &str, secret: &Secret, warn: fn(Finding)) -> Result<String> {
        let path = self.path(&secret.reference);
        if self.workspace.exists(&path) {
            let taken = error(format!("{path} exists already"));
            return Err(taken.hint("delete it if its values are not wanted").into());
        }

        let file = self.file(orphan)?;
        if file.mismatches(secret).is_empty() {
            return Ok(file.text().to_owned());
        }
        let text = self.reseal_opened(secret, open_with_keyring(&file)?, warn)?;
        if let Some(exposed) = exposure_warning(secret, &file, &settable_keys(secret)) {
            warn(exposed);
        }
        Ok(text)
    }

    fn write_moves(&self, moves: &[Move]) -> Result<()> {
        let written = moves
            .iter()
            .map(|moved| FileEdit::write(self.path(moved.to), moved.text.as_str()));
        let removed = moves.iter().map(|moved| FileEdit::Remove {
            path: self.path(&moved.from),
        });
        let edits: Vec<FileEdit> = written.chain(removed).collect();
        self.workspace.write(&edits)?.keep();

        for moved in moves {
            let old_file = self.workspace.path(&self.path(&moved.from));
            remove_empty_parents(&old_file, self.workspace.root());
        }
        Ok(())
    }
}
