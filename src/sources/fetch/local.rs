//! `--source URL=DIR`: a checkout on this machine, read in place of a repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::{ChartName, Content, Snapshot, Tree};
use crate::repo::git::Git;
use crate::sources::memo::Memo;
use crate::text::{Context, RepositoryId, Result, Source, error, yaml};
use crate::zone::model::Zone;

pub struct LocalSource {
    pub(super) url: String,
    /// The URL, and those of its mirrors.
    known_as: Vec<RepositoryId>,
    pub(super) folder: PathBuf,
    is_used: AtomicBool,
    /// By the folder.
    snapshots: Memo<PathBuf, Result<Snapshot>>,
}

/// The files and links of a folder that a commit would hold.
pub(super) struct Listing {
    folder: PathBuf,
    /// From the folder, and sorted.
    paths: Vec<PathBuf>,
}

impl LocalSource {
    /// Reads `URL=DIR`. The URL may be the one that the spec gives, or its mirror's.
    pub fn parse(argument: &str, zones: &[&Zone]) -> Result<Self> {
        let Some((url, folder)) = argument.split_once('=') else {
            let hint = "write it as --source https://git.example.com/shop/api.git=../api";
            return Err(error("--source needs a URL and a folder").hint(hint).into());
        };
        if !Path::new(folder).is_dir() {
            let hint = "give --source the root of the checkout";
            return Err(error(format!("{folder} is not a folder")).hint(hint).into());
        }

        let mut known_as = vec![identity(url)];
        for (upstream, mirror) in zones.iter().flat_map(|zone| zone.mirrored_repositories()) {
            if identity(upstream) == known_as[0] {
                known_as.push(identity(mirror));
            }
        }
        Ok(Self {
            url: url.to_owned(),
            known_as,
            folder: folder.into(),
            is_used: AtomicBool::default(),
            snapshots: Memo::default(),
        })
    }

    pub(super) fn stands_for(&self, url: &str) -> bool {
        self.known_as.contains(&identity(url))
    }

    /// Where the checkout has the chart, if it stands for its repository: at its root, in a folder of
    /// the chart's name, or in such a folder under `charts/`.
    pub(super) fn folder_of(&self, chart: &ChartName) -> Option<PathBuf> {
        if !self.stands_for(&chart.repository) && !self.stands_for(&chart.url()) {
            return None;
        }
        let places = [
            String::new(),
            chart.name.clone(),
            format!("charts/{}", chart.name),
        ];
        let mut folders = places.into_iter().map(|place| self.folder.join(place));
        folders.find(|folder| chart_in(folder).as_ref() == Some(&chart.name))
    }

    pub(super) fn snapshot(&self, folder: &Path) -> Result<Snapshot> {
        self.is_used.store(true, Ordering::Relaxed);
        self.snapshots.get(folder.to_owned(), || {
            let listing = Listing::of(folder)?;
            let id = listing.digest()?;
            Ok(Snapshot {
                // It stands in for a commit's id, and so has as many digits.
                revision: format!("{id:.40}"),
                id,
                content: Content::Local(Arc::new(listing)),
            })
        })
    }

    /// The commit that a branch, a tag or a short id stands for in the checkout. A branch counts as it
    /// was last fetched, since Argo CD cannot see what is not pushed.
    pub(super) fn commit(&self, revision: &str) -> Result<String> {
        self.is_used.store(true, Ordering::Relaxed);
        let find = |name: String| {
            let wanted = format!("{name}^{{commit}}");
            Git::within(&self.folder).ask(&["rev-parse", "--verify", "--end-of-options", &wanted])
        };
        let found =
            find(format!("refs/remotes/origin/{revision}")).or_else(|| find(revision.to_owned()));
        found.ok_or_else(|| {
            let missing = error(format!(
                "{} has no commit `{revision}`",
                self.folder.display()
            ));
            missing.hint("fetch it there, or leave out --source").into()
        })
    }

    pub(super) fn require_used(&self) -> Result<()> {
        if self.is_used.load(Ordering::Relaxed) {
            return Ok(());
        }
        let unused = error(format!("nothing that was read comes from {}", self.url));
        let hint =
            "give --source the `repo` of the app and, for a Helm repository, the chart's folder";
        Err(unused.hint(hint).into())
    }
}

/// A registry is the same with `oci://` and without.
fn identity(url: &str) -> RepositoryId {
    RepositoryId::of(url.trim_start_matches("oci://"))
}

fn chart_in(folder: &Path) -> Option<String> {
    let bytes = fs::read(folder.join("Chart.yaml")).ok()?;
    let metadata = yaml::parse_one(Source::decode("Chart.yaml", bytes).ok()?).ok()?;
    metadata.text_at("name").map(str::to_owned)
}

impl Listing {
    /// What git ignores is left out, since Argo CD will not see it.
    fn of(folder: &Path) -> Result<Self> {
        let arguments = [
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ];
        let listed = Git::within(folder).ask(&arguments).unwrap_or_default();
        let mut starts: Vec<PathBuf> = listed
            .split_terminator('\0')
            .map(|path| folder.join(path))
            .collect();
        if starts.is_empty() {
            starts.push(folder.join("."));
        }

        let mut paths = Vec::new();
        // A file that was deleted is still listed, and a submodule is listed as its folder.
        for start in starts
            .iter()
            .filter(|start| start.symlink_metadata().is_ok())
        {
            let walk = WalkDir::new(start).follow_root_links(false).into_iter();
            for entry in walk.filter_entry(|entry| entry.file_name() != ".git") {
                let entry = entry.context(|| format!("cannot read {}", folder.display()))?;
                let is_content = entry.file_type().is_file() || entry.file_type().is_symlink();
                if is_content && let Ok(path) = entry.path().strip_prefix(folder) {
                    paths.push(path.to_owned());
                }
            }
        }
        paths.sort();
        paths.dedup();
        Ok(Self {
            folder: folder.to_owned(),
            paths,
        })
    }

    fn digest(&self) -> Result<String> {
        // It writes nothing, and only holds the files to the limits.
        let mut limits = Tree::new(PathBuf::new());
        let mut hasher = Sha256::new();
        for path in &self.paths {
            let (mark, content) = match self.read(path, &mut limits)? {
                Item::File(content) => ("file", content),
                Item::Link(target) => ("link", target.into_os_string().into_encoded_bytes()),
            };
            hasher.update(format!("{mark} {path:?} {}\n", content.len()));
            hasher.update(content);
        }
        Ok(hex::encode(hasher.finalize()))
    }

    pub(super) fn unpack(&self, at: &Path, tree: &mut Tree) -> Result<()> {
        for path in &self.paths {
            match self.read(path, tree)? {
                Item::File(content) => tree.add_file(&at.join(path), &content)?,
                Item::Link(target) => tree.add_link(&at.join(path), &target)?,
            }
        }
        Ok(())
    }

    fn read(&self, path: &Path, tree: &mut Tree) -> Result<Item> {
        let on_disk = self.folder.join(path);
        let cannot_read = || format!("cannot read {}", on_disk.display());
        let about = on_disk.symlink_metadata().context(cannot_read)?;
        tree.reserve(about.len())?;
        if about.is_symlink() {
            return fs::read_link(&on_disk).map(Item::Link).context(cannot_read);
        }
        fs::read(&on_disk).map(Item::File).context(cannot_read)
    }
}

enum Item {
    File(Vec<u8>),
    Link(PathBuf),
}
