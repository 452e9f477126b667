//! Charts in Helm repositories and in OCI registries, which the user's Helm downloads.
//!
//! One version of a chart is taken never to change, as Argo CD takes it. Anything else, such as a
//! range or a tag, is looked up again in each run.

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::Value;

use super::{Content, Fetcher, Snapshot, Tree, archived_files, versions};
use crate::kube::Lenient;
use crate::repo::wait::Program;
use crate::sources::cache::{Cache, Shelf};
use crate::sources::memo::Memo;
use crate::sources::programs::{Tool, output_of};
use crate::text::{Context, Result, digest, error};

const OCI: &str = "oci://";
const DIGEST: &str = "sha256:";

#[derive(Clone)]
pub struct ChartName {
    /// An `http` or `oci` URL, with no `/` at its end.
    pub repository: String,
    pub name: String,
}

/// The Helm repositories whose index was fetched in this run.
#[derive(Default)]
pub struct Repositories {
    /// What `helm repo list` gives.
    users_own: OnceLock<Value>,
    /// By their URLs.
    updated: Memo<String, Result<Repository>>,
}

#[derive(Clone)]
struct Repository {
    /// What Helm calls it.
    alias: String,
    /// The flags with which Helm finds it.
    flags: Vec<OsString>,
}

impl ChartName {
    /// A repository with no scheme is a registry.
    pub fn new(repository: &str, name: &str) -> Self {
        let scheme = if repository.contains("://") { "" } else { OCI };
        Self {
            repository: format!("{scheme}{}", repository.trim_end_matches('/')),
            name: name.to_owned(),
        }
    }

    /// `None` for a source in git. Under `oci://` the URL is the chart's own, whatever `chart` says.
    pub(super) fn of_source(source: &Value) -> Option<Self> {
        let url = source["repoURL"].text();
        if url.starts_with(OCI) {
            let (registry, name) = url.trim_end_matches('/').rsplit_once('/')?;
            return Some(Self::new(registry, name));
        }
        let name = source["chart"].as_str().filter(|name| !name.is_empty())?;
        Some(Self::new(url, name))
    }

    pub(super) fn url(&self) -> String {
        format!("{}/{}", self.repository, self.name)
    }

    /// What the cache keeps one version of it under.
    fn key(&self, version: &str) -> String {
        Cache::key(&[&self.url(), version])
    }
}

impl Fetcher {
    pub(super) fn chart_version(&self, chart: &ChartName, wanted: &str) -> Result<Snapshot> {
        let version = if versions::is_exact(wanted) {
            wanted.to_owned()
        } else {
            self.resolve(&chart.url(), wanted, || self.look_up(chart, wanted))?
        };
        Ok(Snapshot {
            id: chart.key(&version),
            revision: version,
            content: Content::Chart(chart.clone()),
        })
    }

    /// What stands for `wanted` now, and that Argo CD can fetch for ever: a version or a digest.
    pub(super) fn exact_chart_version(&self, chart: &ChartName, wanted: &str) -> Result<String> {
        if wanted.starts_with(DIGEST) {
            return Ok(wanted.to_owned());
        }
        let version = self.chart_version(chart, wanted)?.revision;
        if !versions::is_exact(&version) {
            let message = format!("`{wanted}` of {} names no exact version", chart.url());
            let hint = "give it a version such as 1.2.3, a range such as 1.x, or a digest";
            return Err(error(message).hint(hint).into());
        }
        Ok(version)
    }

    /// Downloads what a range or a tag stands for, and returns the version that it is kept under.
    /// Where Helm names none, as for `latest`, that is the archive's digest, which no registry knows.
    fn look_up(&self, chart: &ChartName, wanted: &str) -> Result<String> {
        let archive = self.pull(chart, wanted)?;
        let file = archive.file_name().unwrap_or_default().to_string_lossy();
        let base = chart.name.rsplit('/').next().unwrap_or_default();
        let named = file
            .strip_prefix(base)
            .and_then(|rest| rest.strip_prefix('-')?.strip_suffix(".tgz"));
        let version = match named {
            Some(version) if versions::is_exact(version) => version.to_owned(),
            _ => digest::whole(fs::read(&archive).context(|| format!("cannot read {file}"))?),
        };
        self.cache
            .keep(&archive, Shelf::Charts, &chart.key(&version))?;
        Ok(version)
    }

    pub(super) fn unpack_chart(
        &self,
        chart: &ChartName,
        version: &str,
        at: &Path,
        tree: &mut Tree,
    ) -> Result<()> {
        let key = chart.key(version);
        let what = format!("version {version} of {}", chart.url());
        let path = self.packed(Shelf::Charts, &key, &what, || self.pull(chart, version))?;

        let files = File::open(path).and_then(archived_files);
        for (path, content) in
            files.map_err(|cause| self.damaged(Shelf::Charts, &key, &what, &cause.to_string()))?
        {
            tree.reserve(content.len() as u64)?;
            tree.add_file(&at.join(path), &content)?;
        }
        Ok(())
    }

    /// The chart's archive, in the scratch space.
    fn pull(&self, chart: &ChartName, version: &str) -> Result<PathBuf> {
        let folder = self.cache.scratch_folder()?;
        let mut arguments = vec!["pull".into(), "--destination".into(), folder.clone().into()];
        let mut reference = chart.url();
        if !reference.starts_with(OCI) {
            let repository = self.helm_repository(&chart.repository)?;
            reference = format!("{}/{}", repository.alias, chart.name);
            arguments.extend(repository.flags);
        }

        if version.starts_with(DIGEST) {
            reference += &format!("@{version}");
        } else if reference.starts_with(OCI) && versions::is_only_a_tag(version) {
            reference += &format!(":{version}");
        } else {
            arguments.push(format!("--version={version}").into());
        }
        arguments.extend(["--".into(), reference.into()]);
        self.ask_helm(&arguments, &chart.url())?;

        let mut downloaded = fs::read_dir(&folder).into_iter().flatten().flatten();
        let archive = downloaded.next().map(|file| file.path());
        archive.ok_or_else(|| error(format!("helm gave nothing for {}", chart.url())).into())
    }

    /// Fetches a repository's index. Helm uses a login only for a repository that the user has added,
    /// so that one is taken if there is one. The user's own files are not changed.
    fn helm_repository(&self, url: &str) -> Result<Repository> {
        self.helm_repositories.updated.get(url.to_owned(), || {
            let folder = self.cache.scratch_folder()?;
            let mut flags = vec!["--repository-cache".into(), folder.clone().into_os_string()];

            let mut added = self.users_repositories().items().iter();
            let own = added.find(|added| added["url"].text().trim_end_matches('/') == url);
            let (alias, command) = match own {
                Some(own) => (own["name"].text(), vec!["update", "--", own["name"].text()]),
                None => {
                    flags.extend([
                        "--repository-config".into(),
                        folder.join("repositories.yaml").into(),
                    ]);
                    ("source", vec!["add", "--", "source", url])
                }
            };
            let command = ["repo"].into_iter().chain(command).map(OsString::from);
            self.ask_helm(&Vec::from_iter(flags.iter().cloned().chain(command)), url)?;
            Ok(Repository {
                alias: alias.to_owned(),
                flags,
            })
        })
    }

    fn users_repositories(&self) -> &Value {
        // With none added, Helm fails.
        self.helm_repositories.users_own.get_or_init(|| {
            let listing = self.ask_helm(
                &["repo", "list", "--output=json"].map(OsString::from),
                "your settings",
            );
            serde_json::from_str(&listing.unwrap_or_default()).unwrap_or_default()
        })
    }

    fn ask_helm(&self, arguments: &[OsString], url: &str) -> Result<String> {
        let mut command = self.programs.helm_for_fetching()?;
        command.args(arguments);
        let helm = Program::new(command, format!("helm to fetch from {url}"));
        output_of(helm, Tool::Helm).map_err(|fault| {
            let cause = fault.messages().concat();
            let hint = "check the URL and the version; for a private one, sign in with `helm repo add` or \
                        `helm registry login`";
            error(format!("cannot fetch {url}: {cause}")).hint(hint).into()
        })
    }
}
