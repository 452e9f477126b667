//! The comment on the first line of a sealed file, and the generation ID that it may hold.
//!
//! If two checkouts each generate the same secret, they get different passwords. So a build marks
//! each file whose values it generated with an ID, and a push refuses to put a file with another ID
//! over the target's. A file that someone sealed on purpose, with `zonegen secret`, has no ID.
//!
//! The ID is in a comment because sops keeps comments, and no MAC covers them.

use crate::text::digest;

const START: &str = "# Sealed by zonegen";

/// Comes between [`START`] and the ID. Files that are already committed have these very words.
const ID_LABEL: &str = " build, draw ";

/// The first line of a file that has no generation ID.
pub fn header() -> String {
    format!("{START}. Change it with `zonegen secret` or sops, never by hand.\n")
}

/// A sealed file with an ID added to its header. The ID is a digest of the encrypted file, and so
/// tells nothing of the values.
pub fn with_generation_id(file: &str) -> String {
    let id = digest::short(file);
    file.replacen(START, &format!("{START}{ID_LABEL}{id}"), 1)
}

/// The ID in a sealed file's header, if a build generated its values.
pub fn generation_id(file: &str) -> Option<&str> {
    let rest = file.strip_prefix(START)?.strip_prefix(ID_LABEL)?;
    rest.split('.').next()
}
