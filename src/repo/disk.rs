//! Reads input within a limit on its size, so that a wrong file is refused before it fills memory.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::text::{Context, Result, Source, error};

const MAX_FILE_MIB: u64 = 32;

/// Reads the text file at `path`, which messages call `name`.
pub fn read_source(path: &Path, name: &str) -> Result<Source> {
    Source::decode(name, read_file(path, name)?)
}

/// Reads the file at `path`, which messages call `name`.
pub fn read_file(path: &Path, name: &str) -> Result<Vec<u8>> {
    let file = File::open(path).context(|| format!("cannot read {name}"))?;
    read_bytes(file, name)
}

/// Reads a whole stream, which messages call `name`.
pub fn read_bytes(input: impl Read, name: &str) -> Result<Vec<u8>> {
    let limit = MAX_FILE_MIB << 20;
    let mut bytes = Vec::with_capacity(4096);
    let length = input
        .take(limit + 1)
        .read_to_end(&mut bytes)
        .context(|| format!("cannot read {name}"))?;

    if length as u64 > limit {
        let too_large = error(format!(
            "{name} is larger than the limit of {MAX_FILE_MIB} MiB"
        ));
        return Err(too_large
            .hint("check that it is the right file, or split it")
            .into());
    }
    Ok(bytes)
}
