//! What can be known of a sealed file without a key.
//!
//! To *seal* a secret is to encrypt its values into a SopsSecret, which is committed to the spec
//! repository and copied to the target as it is. Only the values are encrypted, so a build can
//! check the file's shape and compare it with the spec. No message here ever holds a value.

mod annotations;
mod file;
mod header;
mod mismatch;
mod paths;
mod shape;

use std::collections::HashMap;

pub use annotations::annotations_for;
pub use file::SealedFile;
pub use header::{generation_id, header, with_generation_id};
pub use mismatch::Mismatch;
pub use paths::{folder, path, reference_of};

use crate::text::{Error, Finding, code};
use crate::zone::model::{Secret, SecretRef};

code! {
    LOST_SEALED_FILE {
        name: "lost-sealed-file",
        severity: Error,
        waivable: false,
        finds: "A secret has no file in `secrets/`, although the last commit or the target shows \
                that it had one.",
        why: "A build would generate new values, while a database or another service still \
              expects the old ones.",
        example: "
            $ rm secrets/acme/shop/prod/db.sops.yaml
            $ zonegen check
        ",
        fix: "Restore the file from git, or after a rename run `zonegen secret mv`. If you want \
              new values, run `zonegen secret set`.",
    }
}

/// How a declared secret's file stands to the spec.
pub enum State {
    Missing,
    /// The file agrees with the spec.
    Sealed(SealedFile),
    /// The file must be sealed again, for these reasons.
    Stale(SealedFile, Vec<Mismatch>),
    /// The file cannot be read as a sealed file.
    Broken(Error),
}

impl State {
    pub fn file(&self) -> Option<&SealedFile> {
        match self {
            Self::Sealed(file) | Self::Stale(file, _) => Some(file),
            Self::Missing | Self::Broken(_) => None,
        }
    }

    /// As `secret list` and the report say it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Sealed(_) => "sealed",
            Self::Stale(..) => "stale",
            Self::Broken(_) => "invalid",
        }
    }
}

/// The sealed files that go into one build.
#[derive(Default)]
pub struct Gathered {
    /// The text of each file.
    pub files: HashMap<SecretRef, String>,
    /// The secrets that this build sealed, whose files so far exist only in memory.
    pub fresh: Vec<SecretRef>,
}

/// The error for a secret that has no file, although `holder` (git, or the target) has one.
pub fn lost_file_error(secret: &Secret, holder: &str) -> Finding {
    let reference = &secret.reference;
    let message = format!(
        "secret {reference} has no sealed file, but {holder} has it: \
         it must not get a new value by accident"
    );
    let hint = format!(
        "restore the file, or follow a rename with `zonegen secret mv`; \
         for new values, run `zonegen secret set {reference}`"
    );
    LOST_SEALED_FILE
        .finding(message)
        .at(&secret.name.span)
        .hint(hint)
}
