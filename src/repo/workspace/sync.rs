//! Waits until files and folders are on the disk itself, so that they outlast a loss of power.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::{panic, thread};

use crate::repo::platform::files;
use crate::text::{Context, Result};

/// Each sync mostly waits for the disk, which serves many at once in the time of one.
const MOST_THREADS: usize = 32;

pub fn sync_all(paths: &[&Path]) -> Result<()> {
    let per_thread = paths.len().div_ceil(MOST_THREADS).max(1);
    thread::scope(|scope| {
        let threads: Vec<_> = paths
            .chunks(per_thread)
            .map(|share| scope.spawn(move || sync_each(share)))
            .collect();
        threads.into_iter().try_for_each(|thread| {
            thread
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    })
}

fn sync_each(paths: &[&Path]) -> Result<()> {
    for path in paths {
        sync(path).context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}

pub fn sync(path: &Path) -> io::Result<()> {
    match files::sync(path) {
        // Some file systems, such as shared folders of virtual machines, cannot sync a folder.
        Err(cause)
            if matches!(
                cause.kind(),
                ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        synced => synced,
    }
}
