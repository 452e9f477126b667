//! Files and folders that only the user can open, by an access list that names no one else.
//!
//! The list is in place before anything is written. A drive that keeps no such lists is refused.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Seek, SeekFrom};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use tempfile::{Builder, TempDir};
use winapi::um::winbase::FILE_FLAG_BACKUP_SEMANTICS;
use winapi::um::winnt::{GENERIC_READ, GENERIC_WRITE, WRITE_DAC};
use windows_permissions::constants::SeObjectType::SE_FILE_OBJECT;
use windows_permissions::constants::SecurityInformation;
use windows_permissions::utilities::current_process_sid;
use windows_permissions::wrappers::{
    ConvertSecurityDescriptorToStringSecurityDescriptor, GetSecurityInfo, SetSecurityInfo,
};
use windows_permissions::{Acl, LocalBox, SecurityDescriptor, Sid};

const LOCAL_SYSTEM: &str = "S-1-5-18";

/// Makes a folder and those above it. One that exists is left as it is.
pub fn create_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    fs::create_dir_all(path)?;
    let restricted = restrict_folder(path);
    if restricted.is_err() {
        // The next run would take it for private.
        let _ = fs::remove_dir(path);
    }
    restricted
}

pub fn create_temporary_folder(builder: &mut Builder, parent: &Path) -> io::Result<TempDir> {
    let folder = builder.tempdir_in(parent)?;
    restrict_folder(folder.path())?;
    Ok(folder)
}

/// Opens a file for writing at its end, and makes it if need be.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    let mut file = OpenOptions::new()
        .append(true)
        .create(true)
        .access_mode(GENERIC_READ | GENERIC_WRITE | WRITE_DAC)
        // Whoever opened it before it is restricted could go on reading.
        .share_mode(0)
        .open(path)?;
    restrict(&mut file)?;
    file.seek(SeekFrom::End(0))?;
    Ok(file)
}

fn restrict_folder(path: &Path) -> io::Result<()> {
    let mut folder = OpenOptions::new()
        .access_mode(GENERIC_READ | WRITE_DAC)
        // Without this flag, only files can be opened.
        .custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
        .open(path)?;
    restrict(&mut folder)
}

fn restrict(file: &mut File) -> io::Result<()> {
    let user = current_process_sid()?;
    // Inherit nothing (P). Allow (A) the user all access (FA), also to what is made inside (OICI).
    let wanted: LocalBox<SecurityDescriptor> = format!("D:P(A;OICI;FA;;;{user})").parse()?;
    let parts = SecurityInformation::Dacl | SecurityInformation::ProtectedDacl;
    SetSecurityInfo(file, SE_FILE_OBJECT, parts, None, None, wanted.dacl(), None)?;

    let kept = GetSecurityInfo(file, SE_FILE_OBJECT, SecurityInformation::Dacl)?;
    // A drive such as FAT gives a null list, which `dacl` would panic at. As text, that has no `(`.
    let text =
        ConvertSecurityDescriptorToStringSecurityDescriptor(&kept, SecurityInformation::Dacl)?;
    let has_entries = text.to_string_lossy().contains('(');
    if !has_entries || !kept.dacl().is_some_and(|list| is_private(list, &user)) {
        return Err(io::Error::other("its drive cannot keep it private"));
    }
    Ok(())
}

/// Whether the list names only the user and the system itself, which like root can read anything.
fn is_private(list: &Acl, user: &Sid) -> bool {
    (0..list.len()).all(|index| {
        let named = list.get_ace(index).and_then(|entry| entry.sid());
        named.is_some_and(|named| named == user || named.to_string() == LOCAL_SYSTEM)
    })
}
