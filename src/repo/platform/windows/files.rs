//! Files, folders and links on Windows.

use std::ffi::OsStr;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io;
use std::os::windows::fs::{symlink_dir, symlink_file};
use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use filetime::FileTime;
use git2::{IndexEntry, IndexTime};
use tempfile::{Builder, NamedTempFile};
use winapi::shared::winerror::ERROR_PRIVILEGE_NOT_HELD;

use crate::text::digest;

/// The file whose lock stands for that of a folder. Windows cannot lock a folder, and a file in it
/// would be committed, so this is one among the user's own.
pub fn open_to_lock(folder: &Path) -> io::Result<File> {
    let name = digest::whole(folder.canonicalize()?.display().to_string());
    let folders = choose_native_strategy().map_err(io::Error::other)?;
    let locks = folders.cache_dir().join("zonegen").join("locks");
    fs::create_dir_all(&locks)?;
    File::create(locks.join(name))
}

/// Waits until a file is on the disk. Windows has no such call for a folder.
pub fn sync(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    OpenOptions::new().write(true).open(path)?.sync_all()
}

/// A temporary file that is to become an ordinary one, so its folder decides who may read it.
pub fn create_ordinary(builder: &mut Builder, folder: &Path) -> io::Result<NamedTempFile> {
    builder.tempfile_in(folder)
}

/// A path as git keeps it.
pub fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}

/// Whether the system would take this name for something other than a file of that name: a device,
/// a stream of another file, or a second name of one such as `.git`.
pub fn is_special_name(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let stem = name.split('.').next().unwrap_or_default().trim_end();
    let is_port = matches!(
        stem.as_bytes(),
        [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
    );
    is_port
        || ["aux", "con", "conin$", "conout$", "nul", "prn"].contains(&stem)
        || name.contains(':')
        || name.ends_with(['.', ' '])
        || name.starts_with("git~")
}

/// Makes a link, which here must say whether it leads to a folder, and cannot have `/` in its target.
pub fn symlink(target: &Path, link: PathBuf) -> io::Result<()> {
    let target: PathBuf = target.components().collect();
    let made = if link.with_file_name(&target).is_dir() {
        symlink_dir(target, link)
    } else {
        symlink_file(target, link)
    };
    match made {
        Err(cause) if cause.raw_os_error() == Some(ERROR_PRIVILEGE_NOT_HELD.cast_signed()) => Err(
            io::Error::other("it is a link, which Windows allows only in Developer Mode"),
        ),
        made => made,
    }
}

/// Notes what git compares to tell that a file is unchanged.
pub fn stamp(entry: &mut IndexEntry, on_disk: &Metadata) {
    entry.mtime = in_index(FileTime::from_last_modification_time(on_disk));
    entry.ctime = FileTime::from_creation_time(on_disk).map_or(entry.mtime, in_index);
}

/// The index keeps the low 32 bits of the seconds.
fn in_index(time: FileTime) -> IndexTime {
    IndexTime::new(time.unix_seconds() as i32, time.nanoseconds())
}

#[cfg(test)]
mod tests {
    use super::is_special_name;

    #[test]
    fn devices_streams_and_second_names_are_special() {
        for name in [
            "NUL", "aux.yaml", "com1.txt", "a:b", ".git.", ".git ", "GIT~1",
        ] {
            assert!(is_special_name(name.as_ref()), "{name}");
        }
        for name in ["config.yaml", "common", ".gitignore", "null.yaml"] {
            assert!(!is_special_name(name.as_ref()), "{name}");
        }
    }
}
