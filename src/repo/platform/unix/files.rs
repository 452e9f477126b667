//! Files, folders and links on Unix.

use std::ffi::OsStr;
use std::fs::{File, Metadata, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub use std::os::unix::fs::symlink;

use git2::{IndexEntry, IndexTime};
use tempfile::{Builder, NamedTempFile};

/// The file whose lock stands for that of a folder. Here it is the folder itself.
pub fn open_to_lock(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

/// Waits until a file or a folder is on the disk.
pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}

/// A temporary file that is to become an ordinary one, so the umask decides who may read it.
pub fn create_ordinary(builder: &mut Builder, folder: &Path) -> io::Result<NamedTempFile> {
    builder
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)
}

/// A path as git keeps it.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// Whether the system would take this name for something other than a file of that name.
pub fn is_special_name(_name: &OsStr) -> bool {
    false
}

/// Notes what git compares to tell that a file is unchanged. The casts cut figures short on purpose:
/// the index keeps the low 32 bits of each.
pub fn stamp(entry: &mut IndexEntry, on_disk: &Metadata) {
    entry.ctime = IndexTime::new(on_disk.ctime() as i32, on_disk.ctime_nsec() as u32);
    entry.mtime = IndexTime::new(on_disk.mtime() as i32, on_disk.mtime_nsec() as u32);
    entry.dev = on_disk.dev() as u32;
    entry.ino = on_disk.ino() as u32;
    entry.uid = on_disk.uid();
    entry.gid = on_disk.gid();
}
