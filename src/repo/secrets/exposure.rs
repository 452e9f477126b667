//! The values that someone can still read after their key was removed, since git's history keeps
//! the old file. Whichever command seals the file again must name them: the new file does not tell.

use crate::sops::Recipient;
use crate::text::{Finding, quoted, warning};
use crate::zone::model::Secret;
use crate::zone::sealed::SealedFile;

/// Whether a key that the spec no longer lists opens the file.
pub fn has_removed_recipient(secret: &Secret, file: &SealedFile) -> bool {
    let declared = secret.recipients.iter().map(Recipient::as_str);
    file.has_lost_recipient() || !file.recipients().is_subset(&declared.collect())
}

/// The warning, if a removed key can read the values of `kept_keys` in `old_file`.
pub fn exposure_warning(
    secret: &Secret,
    old_file: &SealedFile,
    kept_keys: &[&str],
) -> Option<Finding> {
    if kept_keys.is_empty() || !has_removed_recipient(secret, old_file) {
        return None;
    }
    let (keys, reference) = (quoted(kept_keys), &secret.reference);
    let exposed = warning(format!(
        "a removed key can still read {keys} of {reference} in git history"
    ));
    Some(exposed.hint("if someone else may have that key, change these values"))
}
