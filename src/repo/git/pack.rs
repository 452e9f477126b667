//! Writes new objects: a few as loose files, many as one pack.
//!
//! The pack has no deltas. libgit2's search for them costs more than the rest of a build, and a
//! push finds them anyway. Its index is written here too, since libgit2 would unpack and hash every
//! object again, on one thread. `git help gitformat-pack` describes both formats.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use flate2::write::ZlibEncoder;
use flate2::{Compression, Crc};
use foldhash::{HashSet, HashSetExt};
use git2::{ObjectType, Oid};
use rayon::prelude::*;
use sha1::{Digest, Sha1};
use tempfile::Builder;

use super::object::Object;
use crate::repo::platform::files;
use crate::text::{Context, Result};

/// Fewer objects than this are written loose. git draws the same line when it receives a pack.
const FEWEST_OBJECTS_IN_PACK: usize = 100;

/// How many objects a thread compresses at a time.
const OBJECTS_IN_BATCH: usize = 512;

/// How many are compressed before they are written. A large pack is never held whole.
const OBJECTS_IN_MEMORY: usize = 16 * OBJECTS_IN_BATCH;

/// Of the pack, and of its index.
const FORMAT_VERSION: u32 = 2;
const TREE_TYPE: u8 = 2;
const BLOB_TYPE: u8 = 3;

type Checksum = [u8; 20];

/// Some objects, as a pack holds them.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    /// With offsets from the start of the batch.
    entries: Vec<Entry>,
}

/// What the index says of an object.
struct Entry {
    id: Oid,
    offset: u64,
    /// Of the object's bytes in the pack.
    crc: u32,
}

pub fn write(repository: &git2::Repository, objects: &[Object]) -> Result<()> {
    let database = repository.odb()?;
    if objects.len() >= FEWEST_OBJECTS_IN_PACK {
        let folder = repository.commondir().join("objects/pack");
        write_pack(&folder, objects).context(|| format!("cannot write to {}", folder.display()))?;
        return Ok(database.refresh()?);
    }

    for object in objects {
        database.write(object.kind, object.content)?;
    }
    Ok(())
}

/// Both files have a temporary name until they are whole, and git sees a pack only once it has an index.
fn write_pack(folder: &Path, objects: &[Object]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    // `git gc` removes what a killed run leaves under such a name.
    let temporary = || files::create_ordinary(Builder::new().prefix("tmp_pack_"), folder);

    let mut pack = temporary()?;
    let (entries, checksum) = encode_pack(objects, &mut pack)?;
    let mut index = temporary()?;
    index.write_all(&encode_index(entries, &checksum))?;

    let name = folder.join(format!("pack-{}", hex::encode(checksum)));
    // A push that lost a race has written the same pack, and Windows replaces no file that is in use.
    if name.with_extension("idx").exists() && name.with_extension("pack").exists() {
        return Ok(());
    }
    pack.persist(name.with_extension("pack"))?;
    index.persist(name.with_extension("idx"))?;
    Ok(())
}

/// A pack is a header, the objects, and a checksum of both.
fn encode_pack(objects: &[Object], out: &mut impl Write) -> io::Result<(Vec<Entry>, Checksum)> {
    // Files with the same text are one object, which a pack may hold only once.
    let mut seen = HashSet::with_capacity(objects.len());
    let distinct: Vec<&Object> = objects
        .iter()
        .filter(|object| seen.insert(&object.id))
        .collect();

    let count = u32::try_from(distinct.len()).map_err(io::Error::other)?;
    let header = [*b"PACK", FORMAT_VERSION.to_be_bytes(), count.to_be_bytes()].concat();
    out.write_all(&header)?;
    let mut checksum = Sha1::new_with_prefix(&header);
    let mut length = header.len() as u64;

    let mut entries = Vec::with_capacity(distinct.len());
    for window in distinct.chunks(OBJECTS_IN_MEMORY) {
        let batches = window.par_chunks(OBJECTS_IN_BATCH).map(Batch::encode);
        for batch in batches.collect::<io::Result<Vec<_>>>()? {
            for mut entry in batch.entries {
                entry.offset += length;
                entries.push(entry);
            }
            out.write_all(&batch.bytes)?;
            checksum.update(&batch.bytes);
            length += batch.bytes.len() as u64;
        }
    }

    let checksum = Checksum::from(checksum.finalize());
    out.write_all(&checksum)?;
    Ok((entries, checksum))
}

impl Batch {
    /// Each object as its header, then its compressed content.
    fn encode(objects: &[&Object]) -> io::Result<Self> {
        let mut batch = Self::default();
        let mut compressor = ZlibEncoder::new(Vec::new(), Compression::fast());
        for object in objects {
            let start = batch.bytes.len();
            push_header(&mut batch.bytes, object);
            compressor.write_all(object.content)?;
            batch.bytes.extend(compressor.reset(Vec::new())?);

            let mut crc = Crc::new();
            crc.update(&batch.bytes[start..]);
            batch.entries.push(Entry {
                id: object.id,
                offset: start as u64,
                crc: crc.sum(),
            });
        }
        Ok(batch)
    }
}

/// An index is a header, five tables in the order of the ids, the pack's checksum and its own.
fn encode_index(mut entries: Vec<Entry>, pack_checksum: &Checksum) -> Vec<u8> {
    /// Marks a position in the table of large offsets. Only smaller offsets stand in the first table.
    const LARGE: u32 = 1 << 31;

    entries.sort_unstable_by(|a, b| a.id.as_bytes().cmp(b.id.as_bytes()));
    let mut index = [*b"\xfftOc", FORMAT_VERSION.to_be_bytes()].concat();

    for first_byte in 0..=u8::MAX {
        let up_to_it = entries.partition_point(|entry| entry.id.as_bytes()[0] <= first_byte);
        index.extend((up_to_it as u32).to_be_bytes());
    }
    for entry in &entries {
        index.extend(entry.id.as_bytes());
    }
    for entry in &entries {
        index.extend(entry.crc.to_be_bytes());
    }

    let mut large_offsets = Vec::new();
    for entry in &entries {
        if entry.offset < u64::from(LARGE) {
            index.extend((entry.offset as u32).to_be_bytes());
        } else {
            index.extend((LARGE | large_offsets.len() as u32).to_be_bytes());
            large_offsets.push(entry.offset.to_be_bytes());
        }
    }
    index.extend(large_offsets.as_flattened());

    index.extend(pack_checksum);
    let own_checksum = Sha1::digest(&index);
    index.extend(own_checksum);
    index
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

#[cfg(test)]
mod tests {
    use std::io::Seek;
    use std::process::Command;

    use super::super::object::hash;
    use super::*;

    #[test]
    fn git_reads_the_offsets_of_a_pack_of_any_size() {
        let offsets = [12, (1 << 31) - 1, 1 << 31, 5 << 32];
        let id = |offset: u64| hash(ObjectType::Blob, &offset.to_be_bytes());
        let entries = offsets.map(|offset| Entry {
            id: id(offset),
            offset,
            crc: 0,
        });

        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&encode_index(entries.into(), &[0; 20]))
            .unwrap();
        file.rewind().unwrap();
        let shown = Command::new("git")
            .arg("show-index")
            .stdin(file)
            .output()
            .unwrap();

        let shown = String::from_utf8(shown.stdout).unwrap();
        for offset in offsets {
            let line = format!("{offset} {} (00000000)", id(offset));
            assert!(shown.lines().any(|shown| shown == line), "{shown}");
        }
    }
}
