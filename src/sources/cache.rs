//! What is kept between runs: packed sources, and renderings with their secrets hidden.
//!
//! An entry is named by all that decides its content. It is made under `tmp/` and renamed into place,
//! so a reader sees all of it or nothing, whenever a run is killed. Each run holds a shared lock.
//! Only one that can get the lock for itself, as it ends, removes anything.

use std::fs::{self, File};
use std::path::{MAIN_SEPARATOR, Path, PathBuf, is_separator};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::{env, io};

use bytesize::ByteSize;
use etcetera::base_strategy::{BaseStrategy, choose_native_strategy};
use filetime::FileTime;
use path_slash::PathExt;
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::repo::platform::private;
use crate::repo::wait;
use crate::text::{Context, Result, digest, error};

const FOLDER_VARIABLE: &str = "ZONEGEN_CACHE";
const SIZE_VARIABLE: &str = "ZONEGEN_CACHE_SIZE";
const DEFAULT_SIZE: ByteSize = ByteSize::gib(2);

/// zonegen removes nothing outside this folder of the cache, whatever else the user keeps there.
const LAYOUT: &str = "zonegen-v1";
const SCRATCH: &str = "tmp";

#[derive(Clone, Copy)]
pub enum Shelf {
    /// A bare repository for each commit.
    Commits,
    /// An archive for each version of a chart.
    Charts,
    /// What each branch and each range last stood for.
    Revisions,
    Renderings,
    /// An empty file for each chart that was seen to render alike twice.
    Stable,
}

impl Shelf {
    const ALL: [Self; 5] = [
        Self::Commits,
        Self::Charts,
        Self::Revisions,
        Self::Renderings,
        Self::Stable,
    ];

    fn folder(self) -> &'static str {
        match self {
            Self::Commits => "commits",
            Self::Charts => "charts",
            Self::Revisions => "revisions",
            Self::Renderings => "renderings",
            Self::Stable => "stable",
        }
    }
}

pub struct Cache {
    root: PathBuf,
    /// This run's own part of `tmp/`.
    scratch: TempDir,
    scratch_names: AtomicUsize,
    lock: File,
    most_bytes: u64,
    has_grown: AtomicBool,
}

impl Cache {
    pub fn open() -> Result<Self> {
        let most_bytes = size_limit()?.as_u64();
        let folder = folder()?;
        let cannot_use = |cause: io::Error| {
            error(format!(
                "cannot use the cache in {}: {cause}",
                folder.display()
            ))
            .hint(format!(
                "set {FOLDER_VARIABLE} to a folder that you can write to"
            ))
        };

        let root = folder.join(LAYOUT);
        let shelves = Shelf::ALL.into_iter().map(Shelf::folder);
        for name in shelves.chain([SCRATCH]) {
            // Private repositories are kept there.
            private::create_folder(&root.join(name)).map_err(cannot_use)?;
        }
        let root = dunce::canonicalize(root).map_err(cannot_use)?;
        let lock = wait::lock_shared(&root, "the cache")?;
        Ok(Self {
            scratch: tempfile::tempdir_in(root.join(SCRATCH)).map_err(cannot_use)?,
            scratch_names: AtomicUsize::default(),
            root,
            lock,
            most_bytes,
            has_grown: AtomicBool::default(),
        })
    }

    /// The name of an entry that these decide.
    pub fn key(inputs: &[&str]) -> String {
        digest::whole(inputs.join("\0"))
    }

    /// Like [`Self::key`], for what another version of zonegen may make otherwise.
    pub fn key_of_rendering(inputs: &Value) -> String {
        Self::key(&[env!("ZONEGEN_CODE_DIGEST"), &inputs.to_string()])
    }

    /// The path of an entry, if there is one. It then counts as used.
    pub fn find(&self, shelf: Shelf, key: &str) -> Option<PathBuf> {
        let path = self.path(shelf, key);
        // If the time cannot be set, the entry is only removed sooner.
        let _ = filetime::set_file_mtime(&path, FileTime::now());
        path.exists().then_some(path)
    }

    pub fn read(&self, shelf: Shelf, key: &str) -> Option<Vec<u8>> {
        fs::read(self.find(shelf, key)?).ok()
    }

    /// A failure is passed over, since it only makes the next run slower.
    pub fn write(&self, shelf: Shelf, key: &str, bytes: &[u8]) {
        if let Ok(draft) = self.scratch_file(bytes) {
            let _ = self.keep(&draft, shelf, key);
        }
    }

    /// Moves a file or a folder from this run's scratch space into the cache.
    pub fn keep(&self, draft: &Path, shelf: Shelf, key: &str) -> Result<PathBuf> {
        self.has_grown.store(true, Ordering::Relaxed);
        let path = self.path(shelf, key);
        match fs::rename(draft, &path) {
            // Another run was first with the same folder.
            Err(_) if path.is_dir() => Ok(path),
            renamed => renamed
                .map(|()| path)
                .context(|| "cannot write to the cache".to_owned()),
        }
    }

    /// Takes out an entry that has proved to be damaged.
    pub fn discard(&self, shelf: Shelf, key: &str) {
        let _ = fs::rename(self.path(shelf, key), self.scratch_path());
    }

    /// A path that nothing is at yet. What is put there is removed when the run ends.
    pub fn scratch_path(&self) -> PathBuf {
        let number = self.scratch_names.fetch_add(1, Ordering::Relaxed);
        self.scratch.path().join(number.to_string())
    }

    pub fn scratch_file(&self, content: &[u8]) -> Result<PathBuf> {
        let path = self.scratch_path();
        fs::write(&path, content).context(|| "cannot write to the cache".to_owned())?;
        Ok(path)
    }

    pub fn scratch_folder(&self) -> Result<PathBuf> {
        let path = self.scratch_path();
        fs::create_dir(&path).context(|| "cannot write to the cache".to_owned())?;
        Ok(path)
    }

    /// The text, with each path in the scratch space given from the folder that it was unpacked to.
    pub fn without_scratch_paths(&self, text: &str) -> String {
        let scratch = format!("{}/", self.scratch.path().to_slash_lossy());
        // On Windows, programs print paths with either separator.
        let native = format!("{}{MAIN_SEPARATOR}", self.scratch.path().display());
        let text = text.replace(&native, &scratch);
        let mut parts = text.split(&scratch);
        let mut plain = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let below = part.trim_start_matches(|letter: char| letter.is_ascii_digit());
            plain += below.strip_prefix(is_separator).unwrap_or(below);
        }
        plain
    }

    fn path(&self, shelf: Shelf, key: &str) -> PathBuf {
        self.root.join(shelf.folder()).join(key)
    }

    /// Moves the entries that were used longest ago to the scratch space, until the rest fit.
    fn shrink(&self) {
        let mut entries = Vec::new();
        for shelf in Shelf::ALL {
            for entry in children(&self.root.join(shelf.folder())) {
                let used = entry.metadata().and_then(|about| about.modified()).ok();
                entries.push((used, size_on_disk(&entry), entry));
            }
        }
        entries.sort();

        let mut total: u64 = entries.iter().map(|(_, size, _)| size).sum();
        for (_, size, entry) in entries {
            if total > self.most_bytes && fs::rename(entry, self.scratch_path()).is_ok() {
                total -= size;
            }
        }
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if self.lock.unlock().is_err() || self.lock.try_lock().is_err() {
            return;
        }
        // With no other run going on, any other scratch space is that of one that was killed.
        let scratch_spaces = children(&self.root.join(SCRATCH));
        if *self.has_grown.get_mut() || scratch_spaces.len() > 1 {
            self.shrink();
        }
        for space in scratch_spaces {
            let _ = fs::remove_dir_all(space);
        }
    }
}

fn folder() -> Result<PathBuf> {
    if let Some(given) = env::var_os(FOLDER_VARIABLE).filter(|given| !given.is_empty()) {
        return Ok(given.into());
    }
    let strategy = choose_native_strategy().map_err(|cause| {
        error(format!("cannot find your cache folder: {cause}"))
            .hint(format!("set {FOLDER_VARIABLE}"))
    })?;
    Ok(strategy.cache_dir().join("zonegen"))
}

fn size_limit() -> Result<ByteSize> {
    match env::var(SIZE_VARIABLE).unwrap_or_default().as_str() {
        "" => Ok(DEFAULT_SIZE),
        given => given.parse().map_err(|_| {
            let invalid = error(format!("{SIZE_VARIABLE} is not a size"));
            invalid.hint("set it to one such as 500MiB or 10GiB").into()
        }),
    }
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).into_iter().flatten().flatten();
    listing.map(|child| child.path()).collect()
}

fn size_on_disk(entry: &Path) -> u64 {
    const BLOCK_BYTES: u64 = 4096;
    let files = WalkDir::new(entry).into_iter().flatten();
    files
        .filter_map(|file| file.metadata().ok())
        .map(|about| about.len().max(1).next_multiple_of(BLOCK_BYTES))
        .sum()
}
