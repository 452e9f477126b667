//! From a source's URL and revision to a folder of files.
//!
//! A source is first pinned to a [`Snapshot`], which is enough to find its rendering in the cache.
//! Only if that is not there are its files fetched and unpacked.

mod charts;
mod git;
mod local;
mod tree;
pub mod versions;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

pub use charts::ChartName;
pub use local::LocalSource;
pub use tree::{Tree, archived_files, inside};

use super::Options;
use super::cache::{Cache, Shelf};
use super::memo::Memo;
use super::programs::Programs;
use crate::kube::Lenient;
use crate::review::rendered::SOURCE_UNAVAILABLE;
use crate::text::{Error, Result, error};

/// One state of a repository, or one version of a chart.
#[derive(Clone)]
pub struct Snapshot {
    /// The same only for the same files.
    pub id: String,
    /// The commit, or the chart's version.
    pub revision: String,
    content: Content,
}

#[derive(Clone)]
enum Content {
    Commit { url: String },
    Chart(ChartName),
    Local(Arc<local::Listing>),
}

impl Snapshot {
    pub fn is_local(&self) -> bool {
        matches!(self.content, Content::Local(_))
    }
}

pub struct Fetcher {
    pub cache: Cache,
    pub programs: Programs,
    pub is_offline: bool,
    local: Vec<LocalSource>,
    references: Memo<String, Result<Arc<git::References>>>,
    helm_repositories: charts::Repositories,
    /// By the URL, the chart and the revision.
    snapshots: Memo<[String; 3], Result<Snapshot>>,
    /// Each snapshot's entry in the cache, by its id.
    packed: Memo<String, Result<PathBuf>>,
    /// Each snapshot's files, by its id.
    unpacked: Memo<String, Result<PathBuf>>,
}

impl Fetcher {
    pub fn new(cache: Cache, programs: Programs, options: Options) -> Self {
        Self {
            cache,
            programs,
            is_offline: options.is_offline,
            local: options.local,
            references: Memo::default(),
            helm_repositories: charts::Repositories::default(),
            snapshots: Memo::default(),
            packed: Memo::default(),
            unpacked: Memo::default(),
        }
    }

    /// What an Application's source stands for now.
    pub fn snapshot(&self, source: &Value) -> Result<Snapshot> {
        let (url, revision) = (source["repoURL"].text(), source["targetRevision"].text());
        match ChartName::of_source(source) {
            Some(chart) => self.chart(&chart, revision),
            None => self
                .snapshots
                .get([url, "", revision].map(str::to_owned), || {
                    let local = self.local.iter().find(|local| local.stands_for(url));
                    match local {
                        Some(local) => local.snapshot(&local.folder),
                        None => self.commit(url, revision),
                    }
                }),
        }
    }

    pub fn chart(&self, chart: &ChartName, version: &str) -> Result<Snapshot> {
        let key = [&chart.repository, &chart.name, version].map(str::to_owned);
        self.snapshots.get(key, || {
            for local in &self.local {
                if let Some(folder) = local.folder_of(chart) {
                    return local.snapshot(&folder);
                }
            }
            self.chart_version(chart, version)
        })
    }

    /// Whether a `--source` stands for this source of an Application.
    pub fn is_local(&self, source: &Value) -> bool {
        let chart = ChartName::of_source(source);
        self.local.iter().any(|local| match &chart {
            Some(chart) => local.folder_of(chart).is_some(),
            None => local.stands_for(source["repoURL"].text()),
        })
    }

    /// A checkout that stands for the repository is asked for the commit, and not for its files.
    pub fn exact_revision(&self, source: &Value) -> Result<String> {
        let (url, revision) = (source["repoURL"].text(), source["targetRevision"].text());
        if let Some(chart) = ChartName::of_source(source) {
            return self.exact_chart_version(&chart, revision);
        }
        match self.local.iter().find(|local| local.stands_for(url)) {
            Some(local) => local.commit(revision),
            None => self.whole_commit_id(url, revision),
        }
    }

    /// The snapshot's files. Other threads read them too, so they must not be changed.
    pub fn files(&self, snapshot: &Snapshot) -> Result<PathBuf> {
        self.unpacked
            .get(snapshot.id.clone(), || self.private_copy(snapshot))
    }

    /// The snapshot's files, in a folder of the caller's own.
    pub fn private_copy(&self, snapshot: &Snapshot) -> Result<PathBuf> {
        let mut tree = Tree::new(self.cache.scratch_folder()?);
        self.unpack(snapshot, Path::new(""), &mut tree)?;
        tree.finish()
    }

    /// Adds the snapshot's files to `tree`, below the folder `at`.
    pub fn unpack(&self, snapshot: &Snapshot, at: &Path, tree: &mut Tree) -> Result<()> {
        match &snapshot.content {
            Content::Commit { url } => {
                self.unpack_commit(git::Commit::top(url, &snapshot.revision), at, tree)
            }
            Content::Chart(chart) => self.unpack_chart(chart, &snapshot.revision, at, tree),
            Content::Local(listing) => listing.unpack(at, tree),
        }
    }

    /// The URLs that `--source` was given for.
    pub fn local_urls(&self) -> Vec<&str> {
        self.local.iter().map(|local| local.url.as_str()).collect()
    }

    pub fn require_local_sources_used(&self) -> Result<()> {
        self.local.iter().try_for_each(LocalSource::require_used)
    }

    /// An entry of the cache, which `download` makes if it is not there. Messages call it `what`.
    fn packed(
        &self,
        shelf: Shelf,
        key: &str,
        what: &str,
        download: impl FnOnce() -> Result<PathBuf>,
    ) -> Result<PathBuf> {
        self.packed.get(key.to_owned(), || {
            if let Some(path) = self.cache.find(shelf, key) {
                return Ok(path);
            }
            self.require_network(what)?;
            let draft = download().map_err(|fault| fault.or_code(&SOURCE_UNAVAILABLE))?;
            self.cache.keep(&draft, shelf, key)
        })
    }

    /// What a branch or a range stands for: what `ask` says or, offline, what it said last.
    fn resolve(
        &self,
        url: &str,
        name: &str,
        ask: impl FnOnce() -> Result<String>,
    ) -> Result<String> {
        let key = Cache::key(&[url, name]);
        let last = self.cache.read(Shelf::Revisions, &key);
        let last = last.and_then(|bytes| String::from_utf8(bytes).ok());
        if self.is_offline {
            return last.ok_or_else(|| not_cached(&format!("`{name}` of {url}")));
        }

        let now = ask().map_err(|fault| fault.or_code(&SOURCE_UNAVAILABLE))?;
        if last.as_ref() != Some(&now) {
            self.cache.write(Shelf::Revisions, &key, now.as_bytes());
        }
        Ok(now)
    }

    /// Messages call what is needed `what`.
    pub fn require_network(&self, what: &str) -> Result<()> {
        if self.is_offline {
            return Err(not_cached(what));
        }
        Ok(())
    }

    /// Takes out an entry that cannot be read.
    fn damaged(&self, shelf: Shelf, key: &str, what: &str, cause: &str) -> Error {
        self.cache.discard(shelf, key);
        let damaged = error(format!("cannot read {what}: {cause}"));
        damaged.hint("run this again, to fetch it anew").into()
    }
}

fn not_cached(what: &str) -> Error {
    let missing = SOURCE_UNAVAILABLE.finding(format!("{what} is not in the cache"));
    missing.hint("run this once without --offline").into()
}
