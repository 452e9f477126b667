//! Reads input within a limit on its size, so that a wrong file is refused before it fills memory.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::text::credentials::looks_generated;
use crate::text::{Finding, Result, Source, code};

code! {
    pub UNREADABLE_FILE {
        name: "unreadable-file",
        severity: Error,
        waivable: false,
        finds: "A file cannot be read: it is a folder, it is larger than 32 MiB, or the system \
                refuses.",
        why: "zonegen does not build from a part of its input.",
        example: "
            # zone.yaml
            overlays: [extra]
            # overlays/extra/overlay.yaml
            resources: [.]
        ",
        fix: "Name a file, and check its size and permissions.",
    }
}

const MAX_FILE_MIB: u64 = 32;
pub const MAX_FILE_BYTES: u64 = MAX_FILE_MIB << 20;

/// Reads the text file at `path`, which messages call `name`.
pub fn read_source(path: &Path, name: &str) -> Result<Source> {
    Source::decode(name, read_file(path, name)?)
}

/// Reads the file at `path`, which messages call `name`.
pub fn read_file(path: &Path, name: &str) -> Result<Vec<u8>> {
    let file = File::open(path).map_err(|cause| unreadable(name, &cause))?;
    read_bytes(file, name)
}

/// Reads a whole stream, which messages call `name`.
pub fn read_bytes(input: impl Read, name: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(4096);
    // One byte more than the limit is read, to tell a file that is too large from one that just
    // fits.
    let length = input
        .take(MAX_FILE_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| unreadable(name, &cause))?;

    if length as u64 > MAX_FILE_BYTES {
        let too_large = UNREADABLE_FILE.finding(format!(
            "{name} is larger than the limit of {MAX_FILE_MIB} MiB"
        ));
        return Err(too_large
            .in_file(name, 1)
            .hint("check that it is the right file, or split it")
            .into());
    }
    Ok(bytes)
}

/// No one types a longer one.
const LONGEST_PATH: usize = 200;

fn unreadable(name: &str, cause: &io::Error) -> Finding {
    // A variable may hold the password, or the base64 of the file, in place of its path.
    let is_like_path = name.contains('.') || (name.contains('/') && name.len() < LONGEST_PATH);
    if !is_like_path && looks_generated(name) {
        let message = format!("cannot read a file whose name looks like a secret: {cause}");
        return UNREADABLE_FILE
            .finding(message)
            .hint("give the file's path, and not what it holds");
    }
    UNREADABLE_FILE
        .finding(format!("cannot read {name}: {cause}"))
        .in_file(name, 1)
}
