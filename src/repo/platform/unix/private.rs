//! Files and folders that only the user can open, by their modes.

use std::fs::{DirBuilder, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::{Builder, TempDir};

/// Makes a folder and those above it. One that exists is left as it is.
pub fn create_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

pub fn create_temporary_folder(builder: &mut Builder, parent: &Path) -> io::Result<TempDir> {
    builder
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in(parent)
}

/// Opens a file for writing at its end, and makes it if need be. One that exists is closed to others.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new()
        .append(true)
        .create(true)
        .mode(0o600)
        .open(path)?;

    let on_disk = file.metadata()?;
    if on_disk.is_file() && on_disk.permissions().mode() & 0o077 != 0 {
        file.set_permissions(Permissions::from_mode(0o600))?;
    }
    Ok(file)
}
