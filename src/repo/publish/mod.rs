//! Files to commit: compiles a zone, holds the result against the target, and commits or pushes it.

mod base;
mod commit;

use std::path::{Path, PathBuf};

pub use base::Base;
pub use commit::{Outcome, Permissions};

use crate::compile::{Compiler, Files};
use crate::repo::git::{Repository, SpecRepository};
use crate::repo::inputs;
use crate::repo::progress::Progress;
use crate::repo::secrets::{self, Sealing};
use crate::repo::workspace::{Undo, Workspace};
use crate::text::{Findings, Result, error, quoted};
use crate::zone::catalog::Lock;
use crate::zone::sealed;
use crate::zone::sealed::Gathered;

/// A compiled zone. Nothing has been written yet.
pub struct Build<'a> {
    workspace: &'a Workspace,
    pub compiler: Compiler,
    pub files: Files,
    pub secrets: Gathered,
    /// `addons.lock`, if it must change.
    pub lock: Option<Lock>,
}

/// Where a build goes.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// `out/<zone>`.
    Preview,
    /// The user's own clone.
    Clone(&'a Path),
    /// The remote's watched branch, or a branch for review. `out/<zone>` holds the objects.
    Remote { review: Option<&'a str> },
}

impl<'a> Build<'a> {
    /// Compiles every one of the zones, or stops with the errors of all. Warnings are left in `findings`.
    pub fn compile_all(
        workspace: &'a Workspace,
        zones: &[String],
        sealing: Sealing,
        findings: &mut Findings,
    ) -> Result<Vec<Self>> {
        let mut builds = Vec::new();
        for zone in zones {
            let mut of_zone = Findings::default();
            if let Some(build) =
                findings.keep(Self::compile(workspace, zone, sealing, &mut of_zone))
            {
                builds.push(build);
            }
            findings.absorb(of_zone);
        }
        findings.checkpoint()?;
        Ok(builds)
    }

    /// Warnings are left in `findings`.
    pub fn compile(
        workspace: &'a Workspace,
        name: &str,
        sealing: Sealing,
        findings: &mut Findings,
    ) -> Result<Self> {
        let compiler = inputs::load(workspace, name, findings)?;
        let zone = &compiler.zone;
        let secrets = secrets::gather(workspace, zone, sealing, findings);
        if !secrets.fresh.is_empty() {
            let committed = SpecRepository(workspace.root()).sealed_files(name);
            let lost: Vec<_> = secrets
                .fresh
                .iter()
                .filter(|it| committed.contains(&secrets::path(name, it)))
                .collect();
            zone.secrets()
                .filter(|it| lost.contains(&&it.reference))
                .for_each(|it| findings.push(sealed::lost(it, "git")));
        }
        let lock = Some(Lock::of(zone)).filter(|lock| *lock != compiler.lock);
        let unlocked = lock.iter().flat_map(|lock| lock.versions.keys());
        let unlocked: Vec<&String> = unlocked
            .filter(|key| *key != Lock::ARGOCD && compiler.lock.get(key).is_none())
            .collect();
        if sealing == Sealing::Locked && !unlocked.is_empty() {
            let hint = format!("run `zonegen build`, and commit {}", Lock::path(name));
            findings.push(
                error(format!(
                    "addons.lock has no version for {}",
                    quoted(unlocked)
                ))
                .hint(hint),
            );
        }
        let progress = Progress::new("Compiling", zone.environments.len());
        let files = compiler.files(&secrets.files, || progress.step(), findings);
        findings.checkpoint()?;
        Ok(Self {
            workspace,
            files,
            secrets,
            lock: lock.filter(|_| sealing == Sealing::Allowed),
            compiler,
        })
    }

    pub fn name(&self) -> &str {
        &self.compiler.zone.name
    }

    fn location(&self, destination: Destination) -> PathBuf {
        match destination {
            Destination::Clone(path) => path.to_owned(),
            _ => self.workspace.path(&format!("out/{}", self.name())),
        }
    }

    /// The destination's repository, locked. A preview that does not exist yet is made only if `create` says so.
    pub fn repository(&self, destination: Destination, create: bool) -> Result<Option<Repository>> {
        let (path, target) = (self.location(destination), &self.compiler.zone.target);
        let is_missing = path
            .read_dir()
            .map_or(!path.exists(), |mut entries| entries.next().is_none());
        if is_missing && !matches!(destination, Destination::Clone(_)) {
            if !create {
                return Ok(None);
            }
            Repository::create(&path, &target.branch, &target.repo)?;
        }
        Repository::lock(&path).map(Some)
    }

    /// Writes the new sealed files and `addons.lock` to the spec repository.
    fn write_spec(&self) -> Result<Undo<'a>> {
        let lock = self.lock.as_ref().map(Lock::text);
        let sealed = self
            .secrets
            .fresh
            .iter()
            .map(|it| (secrets::path(self.name(), it), self.secrets.files.get(it)));
        let files = sealed.chain(
            lock.iter()
                .map(|text| (Lock::path(self.name()), Some(text))),
        );
        self.workspace
            .write(files.map(|(path, text)| (path, text.map(String::as_bytes))))
    }
}
