//! The spec repository on disk: where its files are, and safe ways to read and write them.
//!
//! Paths are given from the repository's root, and messages show them so.

mod sync;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io, mem};

use path_slash::PathBufExt;
use rayon::prelude::*;

pub use sync::sync;
pub use write::{FileEdit, Undo, remove_empty_parents};

use super::disk;
use crate::text::{Context, Result, Source, code, error};

code! {
    MISSING_FILE {
        name: "missing-file",
        severity: Error,
        waivable: false,
        finds: "A zone's folder has no `zone.yaml`, an overlay's has no `overlay.yaml`, or a file \
                that one of them names does not exist.",
        why: "The build would lack whatever that file declares.",
        example: "
            $ mkdir zones/staging
            $ zonegen check
        ",
        fix: "Create the file or correct its path. Remove a folder that is no longer wanted.",
    }
}

code! {
    AMBIGUOUS_FILE {
        name: "ambiguous-file",
        severity: Error,
        waivable: false,
        finds: "`zone.yaml` or `overlay.yaml` has a `.yml` file of the same name beside it.",
        why: "zonegen reads only one of the two, so an edit to the other would have no effect.",
        example: "
            $ cp zones/acme/zone.yaml zones/acme/zone.yml
            $ zonegen check
        ",
        fix: "Keep one of the two files.",
    }
}

code! {
    PATH_OUTSIDE_REPOSITORY {
        name: "path-outside-repository",
        severity: Error,
        waivable: false,
        finds: "A path or a link leads out of the spec repository, or into its `.git` folder.",
        why: "The build would differ from one machine to the next, and a change to the spec could \
              copy any file of that machine into the target.",
        example: "
            # zone.yaml
            catalog: ../catalog.yaml
            $ touch ../catalog.yaml
            $ zonegen check
        ",
        fix: "Copy the file into the spec repository, and name the copy.",
    }
}

pub struct Workspace {
    /// With every link resolved, so that [`Self::confine`] can compare real paths with it.
    root: PathBuf,
    /// See [`Self::take_paths_read`].
    paths_read: Mutex<BTreeSet<String>>,
    /// See [`Self::with_drafts`].
    drafts: BTreeMap<String, String>,
}

/// Something in a folder.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Child {
    name: String,
    /// False for a link to a folder.
    is_folder: bool,
}

impl Workspace {
    pub fn open(root: &Path) -> Result<Self> {
        let root =
            dunce::canonicalize(root).context(|| format!("cannot open {}", root.display()))?;
        Ok(Self {
            root,
            drafts: BTreeMap::new(),
            paths_read: Mutex::default(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// Whether anything is at the path. A broken link counts, so that it is reported when it is
    /// read, and not passed over.
    pub fn exists(&self, relative: &str) -> bool {
        self.path(relative).symlink_metadata().is_ok()
    }

    /// The named zone, or every zone.
    pub fn zones(&self, wanted: Option<&str>) -> Result<Vec<String>> {
        let mut zones = self.list("zones")?;
        zones.retain(|zone| self.path(&format!("zones/{zone}")).is_dir());
        if zones.is_empty() {
            let message = format!("no zone in {}", self.path("zones").display());
            let hint = "run zonegen in the spec repository or with -C DIR, \
                        or start one with `zonegen init ZONE`";
            return Err(error(message).hint(hint).into());
        }

        let Some(wanted) = wanted else {
            return Ok(zones);
        };
        if !zones.iter().any(|zone| zone == wanted) {
            let unknown = error(format!("no zone named `{wanted}`"));
            return Err(unknown.suggest(wanted, &zones).into());
        }
        Ok(vec![wanted.to_owned()])
    }

    /// The named zone, or the only one.
    pub fn zone(&self, wanted: Option<&str>) -> Result<String> {
        let zones = self.zones(wanted)?;
        if let [only] = zones.as_slice() {
            return Ok(only.clone());
        }
        let hint = format!("choose one with --zone: {}", zones.join(", "));
        Err(error("there are several zones").hint(hint).into())
    }

    /// `<stem>.yaml` or `<stem>.yml`, whichever exists.
    pub fn yaml_file(&self, stem: &str) -> Result<String> {
        let yaml = format!("{stem}.yaml");
        let yml = format!("{stem}.yml");

        if self.exists(&yml) {
            if self.exists(&yaml) {
                let both = AMBIGUOUS_FILE.finding(format!("both {yaml} and {yml} exist"));
                return Err(both.hint("keep one").into());
            }
            return Ok(yml);
        }
        if !self.exists(&yaml) {
            let neither = MISSING_FILE.finding(format!("{yaml} does not exist"));
            let hint = match self.misnamed(stem) {
                Some(path) => format!("rename {path} to that"),
                None => "create it, or remove its folder".to_owned(),
            };
            return Err(neither.hint(hint).into());
        }
        Ok(yaml)
    }

    /// A file that was likely meant as `<stem>.yaml`, such as `zone.YAML` or `zone.yaml.txt`.
    fn misnamed(&self, stem: &str) -> Option<String> {
        let (folder, wanted) = stem.rsplit_once('/')?;
        let is_meant = |file: &&String| {
            let file = file.to_lowercase();
            let (name, _) = file.split_once(".y").unwrap_or_default();
            name == wanted || (name, wanted) == ("kustomization", "overlay")
        };
        let files = self.list(folder).ok()?;
        Some(format!("{folder}/{}", files.iter().find(is_meant)?))
    }

    /// The same repository, in which these files read as if they had these texts.
    pub fn with_drafts(&self, drafts: BTreeMap<String, String>) -> Self {
        Self {
            root: self.root.clone(),
            drafts,
            paths_read: Mutex::default(),
        }
    }

    pub fn read(&self, relative: &str) -> Result<Source> {
        if let Some(draft) = self.drafts.get(relative) {
            return Ok(Source::new(relative, draft));
        }
        let real = self.confine(relative)?;
        self.note_as_read(&self.path(relative));
        self.note_as_read(&real);
        disk::read_source(&real, relative)
    }

    /// The files that were [read](Self::read), and the folders whose [files](Self::files) were
    /// listed, since the last call. A link is there with the file that it leads to.
    pub fn take_paths_read(&self) -> BTreeSet<String> {
        mem::take(&mut self.paths_read())
    }

    /// A file's real path, which neither `..` nor a link may take out of the repository.
    pub fn confine(&self, relative: &str) -> Result<PathBuf> {
        let real = dunce::canonicalize(self.path(relative)).map_err(|cause| {
            let message = format!("cannot read {relative}: {cause}");
            match cause.kind() {
                io::ErrorKind::NotFound => MISSING_FILE.finding(message),
                _ => error(message),
            }
        })?;

        if !self.contains(&real) {
            let message = format!("{relative} leads out of the spec repository");
            let outside = PATH_OUTSIDE_REPOSITORY.finding(message);
            return Err(outside.hint("copy the file in").into());
        }
        Ok(real)
    }

    /// The names in a folder, sorted, without hidden ones. A missing folder is empty.
    pub fn list(&self, folder: &str) -> Result<Vec<String>> {
        let children = self.children(folder)?;
        Ok(children.into_iter().map(|child| child.name).collect())
    }

    /// Every file below a folder, by its path from that folder, without hidden ones.
    pub fn files(&self, folder: &str) -> Result<Vec<String>> {
        self.note_as_read(&self.path(folder));
        let below_each: Vec<Vec<String>> = self
            .children(folder)?
            .into_par_iter()
            .map(|child| self.files_of_child(folder, child))
            .collect::<Result<_>>()?;
        Ok(below_each.into_iter().flatten().collect())
    }

    fn note_as_read(&self, path: &Path) {
        let Ok(inside) = path.strip_prefix(&self.root) else {
            return;
        };
        // A path with `..` in it is noted only by the real path that it leads to.
        let plain: PathBuf = inside.components().collect();
        if plain.file_name().is_some()
            && !plain.components().any(|step| step == Component::ParentDir)
        {
            self.paths_read()
                .insert(plain.to_slash_lossy().into_owned());
        }
    }

    fn paths_read(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.paths_read
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a real path is inside the spec repository. `.git` counts as outside: it is not part
    /// of the spec, and CI keeps credentials there.
    fn contains(&self, real: &Path) -> bool {
        let Ok(inside) = real.strip_prefix(&self.root) else {
            return false;
        };
        !inside.iter().any(|step| step == ".git")
    }

    fn files_of_child(&self, folder: &str, child: Child) -> Result<Vec<String>> {
        let Child { name, is_folder } = child;
        if !is_folder {
            return Ok(vec![name]);
        }
        let files = self.files(&format!("{folder}/{name}"))?;
        Ok(files.iter().map(|file| format!("{name}/{file}")).collect())
    }

    fn children(&self, folder: &str) -> Result<Vec<Child>> {
        let mut children = read_children(&self.path(folder)).map_err(|cause| {
            disk::UNREADABLE_FILE.finding(format!("cannot list {folder}: {cause}"))
        })?;
        children.retain(|child| !child.name.starts_with('.'));
        children.sort();
        Ok(children)
    }
}

fn read_children(folder: &Path) -> io::Result<Vec<Child>> {
    let listing = match fs::read_dir(folder) {
        Ok(listing) => listing,
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        Err(cause) => return Err(cause),
    };

    let mut children = Vec::new();
    for child in listing {
        let child = child?;
        children.push(Child {
            name: child.file_name().to_string_lossy().into_owned(),
            is_folder: child.file_type()?.is_dir(),
        });
    }
    Ok(children)
}
