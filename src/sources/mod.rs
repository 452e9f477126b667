//! Fetches what Applications point at, and renders it as Argo CD would, with the user's own `git`,
//! `helm` and `kustomize`.
//!
//! | Part        | Job |
//! |-------------|-----|
//! | `fetch`     | From a source's URL and revision to a folder of files |
//! | `render`    | From that folder to objects |
//! | `cache`     | Keeps both between runs |
//! | `programs`  | Starts Helm and kustomize, within limits |
//! | `memo`      | Has one thread do what several need |
//!
//! A source is other people's input. It is unpacked into a folder of its own within limits, no path
//! of it may leave that folder, and no plug-in runs for it.

mod cache;
mod fetch;
mod memo;
mod programs;
mod render;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use fetch::LocalSource;

use self::cache::{Cache, Shelf};
use self::fetch::{Fetcher, Snapshot};
use self::memo::Memo;
use self::programs::{Programs, Tool};
use self::render::{Charts, Intake, Job};
use crate::kube::{Lenient, Manifest, app_project};
use crate::review::rendered::{RENDER_FAILED, Renderer, Rendering, Request, SOURCE_UNAVAILABLE};
use crate::text::{Error, Finding, RepositoryId, Result, error};
use crate::zone::model::Zone;

pub struct Sources {
    fetcher: Fetcher,
    charts: Charts,
    /// A lock for each rendering that is under way, by its key.
    under_way: Memo<String, Arc<Mutex<()>>>,
}

pub struct Options {
    /// Whether the cache must do, with no network.
    pub is_offline: bool,
    pub local: Vec<LocalSource>,
}

/// A rendering as the cache keeps it.
#[derive(Serialize, Deserialize)]
struct Entry {
    /// The programs that made it, with their versions.
    tools: Vec<(Tool, String)>,
    pinning: Pinning,
    rendering: Rendering,
}

/// How much of what a rendering took in its key decides, from all to least.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Pinning {
    #[default]
    Pinned,
    /// It has a remote base or value file, or a dependency with no lock. It will do only offline.
    Floating,
    /// It has a dependency from a folder of this machine, and is not kept.
    Local,
}

impl Sources {
    pub fn open(options: Options) -> Result<Self> {
        let cache = Cache::open()?;
        let programs = Programs::new(cache.scratch_folder()?);
        Ok(Self {
            fetcher: Fetcher::new(cache, programs, options),
            charts: Charts::default(),
            under_way: Memo::default(),
        })
    }

    /// What is wrong with the programs that were used for the zone.
    pub fn doubts(&self, zone: &Zone) -> Vec<Finding> {
        self.fetcher.programs.doubts(&zone.argocd)
    }

    /// The whole commit id, or the chart's version, that an Application's source stands for now.
    pub fn exact_revision(&self, source: &Value) -> Result<String> {
        let revision = self.fetcher.exact_revision(source);
        revision.map_err(|fault| fault.or_code(&SOURCE_UNAVAILABLE))
    }

    /// Refuses a `--source` that nothing was read from: what it was meant for was fetched instead.
    pub fn require_local_sources_used(&self) -> Result<()> {
        self.fetcher.require_local_sources_used()
    }

    /// The repositories that the source takes files from as `$name/path`, by that name.
    fn references(&self, request: &Request, own: &Snapshot) -> Result<BTreeMap<String, Snapshot>> {
        let helm = &request.source["helm"];
        let set_files = helm["fileParameters"]
            .items()
            .iter()
            .map(|parameter| &parameter["path"]);
        let files = helm["valueFiles"].items().iter().chain(set_files);

        let mut references = BTreeMap::new();
        for file in files.map(Lenient::text) {
            let first_step = file.split('/').next().unwrap_or_default();
            let Some(name) = first_step.strip_prefix('$') else {
                continue;
            };
            let mut sources = app_project::sources(&request.application["spec"]);
            let Some(lender) = sources.find(|source| source["ref"] == name) else {
                continue;
            };
            if request.built_files.contains_key(file) {
                continue;
            }

            let snapshot = self.fetcher.snapshot(lender)?;
            let repository = |source: &Value| RepositoryId::of(source["repoURL"].text());
            if repository(lender) == repository(request.source) && snapshot.id != own.id {
                let refused = RENDER_FAILED.finding(format!(
                    "`${name}` is another revision of the chart's own repository, which Argo CD refuses"
                ));
                return Err(refused.hint("give both sources the same revision").into());
            }
            references.insert(first_step.to_owned(), snapshot);
        }
        Ok(references)
    }

    fn is_current(&self, entry: &Entry) -> bool {
        let programs = &self.fetcher.programs;
        let is_same = |(tool, version): &(Tool, String)| {
            programs.version(*tool).is_ok_and(|now| now == *version)
        };
        (self.fetcher.is_offline || entry.pinning == Pinning::Pinned)
            && entry.tools.iter().all(is_same)
    }
}

impl Renderer for Sources {
    fn has_checkouts(&self) -> bool {
        !self.fetcher.local_urls().is_empty()
    }

    fn is_local(&self, source: &Value) -> bool {
        self.fetcher.is_local(source)
    }

    fn render(&self, request: &Request) -> Result<Rendering> {
        let unavailable = |fault: Error| fault.or_code(&SOURCE_UNAVAILABLE);
        let snapshot = self.fetcher.snapshot(request.source).map_err(unavailable)?;
        let references = self.references(request, &snapshot).map_err(unavailable)?;

        let spec = &request.application["spec"];
        let inputs = json!([
            snapshot.id,
            Vec::from_iter(references.values().map(|lender| &lender.id)),
            request.source,
            request.application.name(),
            spec["project"],
            spec["destination"]["namespace"],
            spec["sources"].is_array(),
            request.built_files,
            request.capabilities,
            // Any of them may stand for a dependency.
            self.fetcher.local_urls(),
        ]);
        let cache = &self.fetcher.cache;
        let key = Cache::key_of_rendering(&inputs);

        let lock = self.under_way.get(key.clone(), Arc::default);
        let _only_one = lock.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = cache.read(Shelf::Renderings, &key);
        if let Some(entry) = cached.and_then(|json| serde_json::from_slice::<Entry>(&json).ok())
            && self.is_current(&entry)
        {
            return Ok(entry.rendering);
        }

        let job = Job {
            request,
            snapshot: &snapshot,
            references: &references,
            fetcher: &self.fetcher,
            charts: &self.charts,
            intake: Intake::default(),
        };
        let entry = job.run().map_err(|fault| fault.or_code(&RENDER_FAILED))?;
        if entry.pinning != Pinning::Local {
            let json = serde_json::to_vec(&entry).map_err(|cause| error(cause.to_string()))?;
            cache.write(Shelf::Renderings, &key, &json);
        }
        Ok(entry.rendering)
    }
}
