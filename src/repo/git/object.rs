//! A git object that is in memory, and perhaps in no repository yet.

use git2::{ObjectType, Oid};
use sha1::{Digest, Sha1};

/// The mode of a plain file in a tree. zonegen writes no other sort of file.
pub const FILE_MODE: i32 = 0o100_644;
pub const FOLDER_MODE: i32 = 0o040_000;
pub const LINK_MODE: i32 = 0o120_000;
pub const SUBMODULE_MODE: i32 = 0o160_000;

pub struct Object<'a> {
    pub id: Oid,
    /// A blob or a tree.
    pub kind: ObjectType,
    pub content: &'a [u8],
}

/// The id that git gives to an object with this content.
pub fn hash(kind: ObjectType, content: &[u8]) -> Oid {
    let digest = Sha1::new()
        .chain_update(format!("{kind} {}\0", content.len()))
        .chain_update(content)
        .finalize();
    // Only a digest of the wrong length is refused, and SHA-1 has one length.
    Oid::from_bytes(&digest).unwrap_or(Oid::ZERO_SHA1)
}
