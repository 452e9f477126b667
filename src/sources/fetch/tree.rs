//! Writes other people's files into a folder, so that none lands outside it or leads out of it.

use std::fs;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use bytesize::ByteSize;
use flate2::read::GzDecoder;

use crate::repo::platform::files::{is_special_name, symlink};
use crate::text::{Context, Error, Result, error};

const MOST_FILES: usize = 200_000;
const MOST_BYTES: ByteSize = ByteSize::gib(1);

/// Helm's own limit on an unpacked chart.
const MOST_ARCHIVED: ByteSize = ByteSize::mib(100);

pub struct Tree {
    root: PathBuf,
    files: usize,
    bytes: u64,
    /// Each link and its target. They are made last, so that nothing is written through one.
    links: Vec<(PathBuf, PathBuf)>,
}

impl Tree {
    /// `root` is an empty folder, by its real path.
    pub fn new(root: PathBuf) -> Self {
        Self {
            root,
            files: 0,
            bytes: 0,
            links: Vec::new(),
        }
    }

    /// Counts a file or a folder against the limits. Call it before reading one.
    pub fn reserve(&mut self, bytes: u64) -> Result<()> {
        self.files += 1;
        self.bytes = self.bytes.saturating_add(bytes);
        if self.files > MOST_FILES || self.bytes > MOST_BYTES.as_u64() {
            let message = format!("the source has over {MOST_FILES} files, or over {MOST_BYTES}");
            return Err(error(message)
                .hint("keep the manifests in a smaller repository")
                .into());
        }
        Ok(())
    }

    pub fn add_file(&mut self, path: &Path, content: &[u8]) -> Result<()> {
        fs::write(self.prepare(path)?, content).context(|| cannot_unpack(path))
    }

    /// Argo CD refuses a whole repository for one link that leads out of it.
    pub fn add_link(&mut self, path: &Path, target: &Path) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        if inside(&folder.join(target)).is_none() {
            return Err(leads_out(path));
        }
        self.prepare(path)?;
        self.links.push((path.to_owned(), target.to_owned()));
        Ok(())
    }

    pub fn finish(self) -> Result<PathBuf> {
        for (path, target) in &self.links {
            symlink(target, self.root.join(path)).context(|| cannot_unpack(path))?;
        }
        // Links that each stay inside can together lead out.
        for (path, _) in &self.links {
            let real = dunce::canonicalize(self.root.join(path));
            if real.is_ok_and(|real| !real.starts_with(&self.root)) {
                return Err(leads_out(path));
            }
        }
        Ok(self.root)
    }

    /// Makes the folders above `path`, and returns its place on disk.
    fn prepare(&self, path: &Path) -> Result<PathBuf> {
        if !path.components().all(is_plain) {
            return Err(error(format!(
                "the source has a file at {path:?}, which is no safe path"
            ))
            .into());
        }
        let on_disk = self.root.join(path);
        let folder = on_disk.parent().unwrap_or(&self.root);
        fs::create_dir_all(folder).context(|| cannot_unpack(path))?;
        Ok(on_disk)
    }
}

fn is_plain(step: Component) -> bool {
    let Component::Normal(name) = step else {
        return false;
    };
    // git would obey a `.git` folder, should kustomize run it there.
    !name.eq_ignore_ascii_case(".git") && !is_special_name(name)
}

fn cannot_unpack(path: &Path) -> String {
    format!("cannot unpack {}", path.display())
}

fn leads_out(link: &Path) -> Error {
    let message = format!(
        "the link {} leads out of its repository, which Argo CD refuses",
        link.display()
    );
    error(message).hint("remove the link").into()
}

/// The path with each `.` and `..` worked out. `None` if it is absolute, or climbs above its start.
pub fn inside(path: &Path) -> Option<PathBuf> {
    let mut plain = PathBuf::new();
    for step in path.components() {
        match step {
            Component::Normal(name) => plain.push(name),
            Component::CurDir => {}
            Component::ParentDir if plain.pop() => {}
            _ => return None,
        }
    }
    Some(plain)
}

/// The files of a chart's archive, by their paths below its one folder. Helm too skips its links.
pub fn archived_files(archive: impl Read) -> io::Result<Vec<(PathBuf, Vec<u8>)>> {
    let mut archive = tar::Archive::new(GzDecoder::new(archive).take(MOST_ARCHIVED.as_u64()));
    let read_all = |archive: &mut tar::Archive<_>| {
        let mut files = Vec::new();
        for entry in archive.entries()? {
            let mut entry = entry?;
            if entry.header().entry_type().is_file() {
                let path = entry.path()?.components().skip(1).collect();
                let mut content = Vec::new();
                entry.read_to_end(&mut content)?;
                files.push((path, content));
            }
        }
        Ok(files)
    };
    let files = read_all(&mut archive);
    if archive.into_inner().limit() == 0 {
        return Err(io::Error::other(format!(
            "it unpacks to over {MOST_ARCHIVED}"
        )));
    }
    files
}
