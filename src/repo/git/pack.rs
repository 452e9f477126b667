//! Writes new objects: a few as loose files, many as one pack.
//!
//! The pack has no deltas. libgit2's search for them costs more than the rest of a build, and a
//! push finds them anyway. `git help gitformat-pack` describes the format.

use std::collections::HashSet;
use std::io::{self, Write};

use flate2::Compression;
use flate2::write::ZlibEncoder;
use git2::{ObjectType, Odb};
use rayon::prelude::*;
use sha1::{Digest, Sha1};

use super::object::Object;
use crate::text::{Context, Result};

/// Fewer objects than this are written loose. git draws the same line when it receives a pack.
const FEWEST_OBJECTS_IN_PACK: usize = 100;

/// How many objects a thread compresses at a time.
const OBJECTS_IN_BATCH: usize = 512;

/// How many are compressed before they are written. A large pack is never held whole.
const OBJECTS_IN_MEMORY: usize = 16 * OBJECTS_IN_BATCH;

const FORMAT_VERSION: u32 = 2;
const TREE_TYPE: u8 = 2;
const BLOB_TYPE: u8 = 3;

pub fn write(repository: &git2::Repository, objects: &[Object]) -> Result<()> {
    let database = repository.odb()?;
    if objects.len() >= FEWEST_OBJECTS_IN_PACK {
        return write_pack(&database, objects);
    }

    for object in objects {
        database.write(object.kind, object.content)?;
    }
    Ok(())
}

/// A pack is a header, the objects, and a checksum of both.
fn write_pack(database: &Odb, objects: &[Object]) -> Result<()> {
    let cannot_write = || "cannot write to the target repository".to_owned();

    // Files with the same text are one object, which a pack may hold only once.
    let mut seen = HashSet::new();
    let distinct: Vec<&Object> = objects
        .iter()
        .filter(|object| seen.insert(object.id))
        .collect();

    let count = u32::try_from(distinct.len()).context(cannot_write)?;
    let header = [*b"PACK", FORMAT_VERSION.to_be_bytes(), count.to_be_bytes()].concat();

    let mut writer = database.packwriter()?;
    let mut checksum = Sha1::new();
    let mut append = |bytes: &[u8]| {
        checksum.update(bytes);
        writer.write_all(bytes)
    };
    append(&header).context(cannot_write)?;
    for window in distinct.chunks(OBJECTS_IN_MEMORY) {
        let batches: Vec<_> = window.par_chunks(OBJECTS_IN_BATCH).map(encode).collect();
        for batch in batches {
            batch
                .and_then(|bytes| append(&bytes))
                .context(cannot_write)?;
        }
    }
    writer
        .write_all(&checksum.finalize())
        .context(cannot_write)?;

    // Until this step the pack has a temporary name, so no reader ever finds half of one.
    writer.commit()?;
    Ok(database.refresh()?)
}

/// Each object as its header, then its compressed content.
fn encode(objects: &[&Object]) -> io::Result<Vec<u8>> {
    let mut encoded = Vec::new();
    let mut compressor = ZlibEncoder::new(Vec::new(), Compression::fast());
    for object in objects {
        push_header(&mut encoded, object);
        compressor.write_all(object.content)?;
        encoded.extend(compressor.reset(Vec::new())?);
    }
    Ok(encoded)
}

/// The first byte has the object's type and the low four bits of its size. Each further byte has
/// seven more bits of the size. The top bit of a byte says that another follows.
fn push_header(encoded: &mut Vec<u8>, object: &Object) {
    const ANOTHER_FOLLOWS: u8 = 0x80;

    let type_number = match object.kind {
        ObjectType::Tree => TREE_TYPE,
        _ => BLOB_TYPE,
    };
    let size = object.content.len();

    let mut byte = (type_number << 4) | (size & 0x0F) as u8;
    let mut rest = size >> 4;
    while rest > 0 {
        encoded.push(byte | ANOTHER_FOLLOWS);
        byte = (rest & 0x7F) as u8;
        rest >>= 7;
    }
    encoded.push(byte);
}
