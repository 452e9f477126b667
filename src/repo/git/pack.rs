//! Writes new objects: a few as loose files, many as one pack.
//!
//! The pack has no deltas. libgit2's search for them costs more than the rest of a build, and a push finds them anyway.

use std::collections::HashSet;
use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use git2::{ObjectType, Oid};
use rayon::prelude::*;
use sha1::{Digest, Sha1};

use crate::text::{Context, Result};

/// Below this many, git itself unpacks what it receives.
const PACKED_FROM: usize = 100;

pub fn write(repository: &git2::Repository, objects: &[(Oid, ObjectType, &[u8])]) -> Result<()> {
    let database = repository.odb()?;
    if objects.len() < PACKED_FROM {
        return Ok(objects
            .iter()
            .try_for_each(|(_, kind, bytes)| database.write(*kind, bytes).map(drop))?);
    }
    let mut seen = HashSet::new();
    let objects: Vec<_> = objects.iter().filter(|(id, ..)| seen.insert(*id)).collect();
    let cannot = || "cannot write to the target repository".to_owned();
    let count = u32::try_from(objects.len()).context(cannot)?;
    let chunks: std::io::Result<Vec<Vec<u8>>> = objects.par_chunks(512).map(entries).collect();
    let header = [*b"PACK", 2_u32.to_be_bytes(), count.to_be_bytes()].concat();
    let (mut writer, mut digest) = (database.packwriter()?, Sha1::new());
    for chunk in [header].into_iter().chain(chunks.context(cannot)?) {
        digest.update(&chunk);
        writer.write_all(&chunk).context(cannot)?;
    }
    writer.write_all(&digest.finalize()).context(cannot)?;
    writer.commit()?;
    Ok(database.refresh()?)
}

/// Each object as its type and size, seven bits to a byte, then its deflated content.
fn entries(objects: &[&(Oid, ObjectType, &[u8])]) -> std::io::Result<Vec<u8>> {
    let (mut pack, mut encoder) = (
        Vec::new(),
        ZlibEncoder::new(Vec::new(), Compression::fast()),
    );
    for (_, kind, bytes) in objects {
        let code = if *kind == ObjectType::Tree { 2 } else { 3 };
        let (mut byte, mut rest) = (code << 4 | (bytes.len() & 0x0F) as u8, bytes.len() >> 4);
        while rest > 0 {
            pack.push(byte | 0x80);
            (byte, rest) = ((rest & 0x7F) as u8, rest >> 7);
        }
        pack.push(byte);
        encoder.write_all(bytes)?;
        pack.extend(encoder.reset(Vec::new())?);
    }
    Ok(pack)
}
