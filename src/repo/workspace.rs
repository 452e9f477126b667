//! The spec repository on disk: where its files are, and safe ways to read and write them.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::repo::disk;
use crate::text::{Context, Result, Source, error};

pub struct Workspace {
    root: PathBuf,
}

impl Workspace {
    pub fn open(root: &Path) -> Result<Self> {
        Ok(Self {
            root: root
                .canonicalize()
                .context(|| format!("cannot open {}", root.display()))?,
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn exists(&self, relative: &str) -> bool {
        self.path(relative).symlink_metadata().is_ok()
    }

    /// The named zone, or every zone.
    pub fn zones(&self, wanted: Option<&str>) -> Result<Vec<String>> {
        let mut zones = self.list("zones")?;
        zones.retain(|zone| self.path(&format!("zones/{zone}")).is_dir());
        match wanted {
            _ if zones.is_empty() => {
                let hint = "run zonegen in the spec repository or with -C DIR, or start one with `zonegen init ZONE`";
                Err(
                    error(format!("no zone in {}", self.path("zones").display()))
                        .hint(hint)
                        .into(),
                )
            }
            None => Ok(zones),
            Some(name) if zones.iter().any(|zone| zone == name) => Ok(vec![name.to_owned()]),
            Some(name) => Err(error(format!("no zone named `{name}`"))
                .suggest(name, &zones)
                .into()),
        }
    }

    /// The named zone, or the only one.
    pub fn zone(&self, wanted: Option<&str>) -> Result<String> {
        <[String; 1]>::try_from(self.zones(wanted)?)
            .map(|[zone]| zone)
            .map_err(|zones| {
                error("there are several zones")
                    .hint(format!("choose one with --zone: {}", zones.join(", ")))
                    .into()
            })
    }

    /// The names in a folder, sorted, without hidden ones. A missing folder is empty.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self
            .entries(folder)?
            .into_iter()
            .map(|(name, _)| name)
            .collect())
    }

    /// Each name with whether it is a folder. A link to one is not.
    fn entries(&self, folder: &str) -> Result<Vec<(String, bool)>> {
        let entry = |entry: std::io::Result<fs::DirEntry>| {
            entry.and_then(|it| {
                Ok((
                    it.file_name().to_string_lossy().into_owned(),
                    it.file_type()?.is_dir(),
                ))
            })
        };
        let entries = match fs::read_dir(self.path(folder)) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => {
                listing.and_then(|listing| listing.map(entry).collect::<Result<Vec<_>, _>>())
            }
        };
        let mut entries = entries.context(|| format!("cannot list {folder}"))?;
        entries.retain(|(name, _)| !name.starts_with('.'));
        entries.sort();
        Ok(entries)
    }

    /// Every file below a folder, relative to it.
    pub fn files(&self, folder: &str) -> Result<Vec<String>> {
        let below = |(name, is_folder): (String, bool)| match is_folder {
            true => Ok(self
                .files(&format!("{folder}/{name}"))?
                .iter()
                .map(|file| format!("{name}/{file}"))
                .collect()),
            false => Ok(vec![name]),
        };
        Ok(self
            .entries(folder)?
            .into_par_iter()
            .map(below)
            .collect::<Result<Vec<_>>>()?
            .concat())
    }

    /// `<stem>.yaml` or `<stem>.yml`, whichever exists.
    pub fn yaml_file(&self, stem: &str) -> Result<String> {
        let [yaml, yml] = ["yaml", "yml"].map(|extension| format!("{stem}.{extension}"));
        match (self.exists(&yaml), self.exists(&yml)) {
            (true, false) => Ok(yaml),
            (false, true) => Ok(yml),
            (true, true) => Err(error(format!("both {yaml} and {yml} exist"))
                .hint("keep one")
                .into()),
            (false, false) => Err(error(format!("{yaml} does not exist"))
                .hint("create it, or remove its folder")
                .into()),
        }
    }

    pub fn read(&self, relative: &str) -> Result<Source> {
        disk::read_source(&self.confine(relative)?, relative)
    }

    /// A file's real path, which neither `..` nor a link may take out of the repository.
    pub fn confine(&self, relative: &str) -> Result<PathBuf> {
        let real = self
            .path(relative)
            .canonicalize()
            .context(|| format!("cannot read {relative}"))?;
        let hidden = |inside: &Path| inside.components().any(|part| part.as_os_str() == ".git");
        if real.strip_prefix(&self.root).map_or(true, hidden) {
            return Err(
                error(format!("{relative} leads out of the spec repository"))
                    .hint("copy the file in")
                    .into(),
            );
        }
        Ok(real)
    }

    /// Keeps other zonegen processes off a zone until the result is dropped. The system frees it after a crash.
    pub fn lock(&self, zone: &str) -> Result<File> {
        let folder = File::open(self.path(&format!("zones/{zone}")));
        folder
            .and_then(|folder| folder.lock().map(|()| folder))
            .context(|| format!("cannot lock zones/{zone}"))
    }

    /// Replaces all of the files or none: every one is written beside its place before any is moved in.
    /// A content of `None` removes the file.
    pub fn write<'a>(
        &self,
        files: impl IntoIterator<Item = (String, Option<&'a [u8]>)>,
    ) -> Result<Undo<'_>> {
        let stage_one = |(relative, content): (String, Option<&[u8]>)| {
            let path = self.path(&relative);
            let new = content.map(|content| stage(&path, content)).transpose();
            Ok((new.context(|| format!("cannot write {relative}"))?, path))
        };
        let staged = Vec::from_iter(files)
            .into_par_iter()
            .map(stage_one)
            .collect::<Result<Vec<_>>>()?;
        let mut undo = Undo {
            workspace: self,
            previous: Vec::new(),
        };
        for (new, path) in staged {
            let previous = fs::read(&path).ok();
            let moved = new.map_or_else(
                || fs::remove_file(&path),
                |new| new.persist(&path).map_err(|it| it.error),
            );
            moved.context(|| format!("cannot write {}", path.display()))?;
            undo.previous.push((path, previous));
        }
        Ok(undo)
    }
}

/// Always under the same hidden name, so that the next run clears away what a killed one left.
fn stage(path: &Path, content: &[u8]) -> std::io::Result<tempfile::TempPath> {
    let folder = path.parent().unwrap_or(path);
    let name = format!(".{}.new", path.file_name().unwrap_or_default().display());
    fs::create_dir_all(folder)?;
    let create = || {
        let readable = fs::Permissions::from_mode(0o666);
        tempfile::Builder::new()
            .prefix(&name)
            .rand_bytes(0)
            .permissions(readable)
            .tempfile_in(folder)
    };
    let mut file = create()
        .or_else(|cause| fs::remove_file(folder.join(&name)).map_or(Err(cause), |()| create()))?;
    file.write_all(content)?;
    Ok(file.into_temp_path())
}

/// Puts written files back as they were when it is dropped, unless they are kept.
#[must_use]
pub struct Undo<'a> {
    workspace: &'a Workspace,
    previous: Vec<(PathBuf, Option<Vec<u8>>)>,
}

impl Undo<'_> {
    pub fn keep(mut self) {
        self.previous.clear();
    }
}

impl Drop for Undo<'_> {
    /// The error that led here is the one to report, so failures to undo are not.
    fn drop(&mut self) {
        for (path, previous) in self.previous.drain(..) {
            match previous {
                Some(content) => drop(stage(&path, &content).map(|old| old.persist(&path))),
                None => {
                    let _ = fs::remove_file(&path);
                    remove_empty_parents(&path, &self.workspace.root);
                }
            }
        }
    }
}

/// Removes the folders above `path`, below `root`, for as long as they are empty.
pub fn remove_empty_parents(path: &Path, root: &Path) {
    let _ = path
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != root)
        .try_for_each(fs::remove_dir);
}
