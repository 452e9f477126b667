//! One build, from the spec to a commit in the target.
//!
//! [`Build::compile_all`] reads the inputs, resolves them, gathers the secrets and compiles the files.
//! [`Build::publish`] then guards and commits. They are two calls because every zone of a command
//! is compiled before any is published.

mod address;
mod amend;
mod base;
mod clone_base;
mod commit;
mod guard;
mod kept_hooks;
mod live;
mod merge_request;
mod message;
mod ownership;
mod push;
mod remote_base;
mod returning;
mod rollback;
mod spec_files;
mod target;

use std::collections::BTreeSet;

pub use commit::Outcome;
pub use guard::Permissions;
pub use merge_request::{Description, Forge, LONGEST_DESCRIPTION, Proposal};
pub use spec_files::check_clear_input;
pub use target::Destination;

use crate::compile::{Compiler, Files};
use crate::kube::Version;
use crate::repo::git::Snapshot;
use crate::repo::inputs;
use crate::repo::progress::Progress;
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::review::plan::{Plan, ZoneDiff};
use crate::text::{Finding, Findings, Result};
use crate::zone::catalog::Lock;
use crate::zone::sealed::Gathered;
use base::Base;
use push::{Attempt, Review};
use target::TargetRepository;

/// A compiled zone. Nothing has been written yet.
pub struct Build<'a> {
    workspace: &'a Workspace,
    pub compiler: Compiler,
    pub secrets: Gathered,
    /// How many warnings compiling it gave.
    pub warning_count: usize,
    /// `addons.lock`, if it must change.
    new_lock: Option<Lock>,
    files: Files,
    /// The files and folders of the spec repository that the build depends on.
    inputs: BTreeSet<String>,
}

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub sealing: Sealing,
    /// The version that every cluster is taken to run, in place of its own.
    pub kubernetes: Option<&'a Version>,
}

/// The last word on a push, once the guards have passed it, and the merge request to open for it. It
/// is asked again if the push must start over.
pub type Gate<'a> = &'a dyn Fn(&Build, &Plan) -> Result<Option<Proposal>>;

/// What publishing a build would do.
pub struct Forecast {
    pub diff: ZoneDiff,
    /// What would stop it, beside the deletions that the diff lists, and what it would warn of.
    pub objections: Vec<Finding>,
}

impl<'a> Build<'a> {
    /// Compiles one zone. Warnings are left in `findings`.
    fn compile(
        workspace: &'a Workspace,
        zone: &str,
        options: Options,
        findings: &mut Findings,
    ) -> Result<Self> {
        // What was read for another zone is no input of this one.
        workspace.take_paths_read();
        let mut inputs = inputs::read(workspace, zone, findings)?;
        if let Some(version) = options.kubernetes {
            for cluster in inputs.spec.clusters.value.values_mut() {
                cluster.kubernetes.value = version.to_string();
            }
        }
        let compiler = Compiler::new(inputs, findings)?;

        let sealing = options.sealing;
        let secrets = spec_files::gather_secrets(workspace, &compiler.zone, sealing, findings);
        let new_lock = spec_files::lock_to_write(&compiler, sealing, findings);

        let progress = Progress::new("Compiling", compiler.zone.environments.len());
        let files = compiler.files(&secrets.files, || progress.step(), findings);

        let inputs = spec_files::inputs(workspace, zone, &secrets);
        spec_files::warn_of_ignored(workspace, &inputs, findings);
        spec_files::warn_of_clear_sources(workspace, &compiler.zone, findings);

        // The zone's waivers are applied to what is left: findings about overlays' files and sealed
        // files, which belong to no cluster or environment.
        findings.waive(&compiler.zone.waivers);
        findings.checkpoint()?;

        Ok(Self {
            workspace,
            compiler,
            secrets,
            warning_count: findings.count(),
            new_lock,
            files,
            inputs,
        })
    }

    /// Runs the guards, then commits or pushes. A push that loses a race starts again from the
    /// guards, on top of the winner's commit.
    fn publish(
        &self,
        destination: Destination,
        permissions: &Permissions,
        gate: Gate,
    ) -> Result<Outcome> {
        let target = TargetRepository::open(self, destination)?;
        let mut races_lost = 0;
        loop {
            let base = target.base()?;
            let guarded = base.guard(permissions)?;

            let Destination::Remote { review, .. } = destination else {
                return target.commit_locally(guarded);
            };
            let proposal = gate(self, &guarded.plan)?;
            let review = review.map(|branch| Review { branch, proposal });
            match target.push(guarded, review, permissions)? {
                Attempt::Landed(outcome) => return Ok(*outcome),
                Attempt::Raced(refusal) => {
                    races_lost += 1;
                    push::wait_or_give_up(races_lost, refusal)?;
                }
            }
        }
    }

    /// Compiles every zone, or stops with the errors of all. Warnings are left in `findings`.
    pub fn compile_all(
        workspace: &'a Workspace,
        zones: &[String],
        options: Options,
        findings: &mut Findings,
    ) -> Result<Vec<Self>> {
        let mut builds = Vec::new();
        for zone in zones {
            let mut of_zone = Findings::default();
            let compiled = Self::compile(workspace, zone, options, &mut of_zone);
            if let Some(build) = findings.ok_or_report(compiled) {
                builds.push(build);
            }
            findings.absorb(of_zone);
        }
        findings.checkpoint()?;
        Ok(builds)
    }

    /// Publishes the builds in turn, once the guards have passed them all. Each outcome goes to
    /// `report` at once, since a later zone may still fail.
    pub fn publish_all(
        builds: &[Self],
        destination: Destination,
        permissions: &Permissions,
        gate: Gate,
        report: impl Fn(&Self, &Outcome) -> Result<()>,
    ) -> Result<()> {
        // A single build needs no rehearsal, since publishing runs the same guards.
        if let [only] = builds {
            return report(only, &only.publish(destination, permissions, gate)?);
        }

        let mut refusals = Findings::default();
        for build in builds {
            if let Err(fault) = build.rehearse(destination, permissions, gate) {
                let note = format!("zone {} stops the build", build.name());
                refusals.push_error(fault.noting(&note));
            }
        }
        refusals.checkpoint()?;

        for (done, build) in builds.iter().enumerate() {
            let outcome = build
                .publish(destination, permissions, gate)
                .map_err(|fault| fault.noting(&how_far(builds, done)))?;
            report(build, &outcome)?;
        }
        Ok(())
    }

    /// Runs every guard of [`Self::publish`], and commits nothing. Returns the guards' warnings.
    pub fn rehearse(
        &self,
        destination: Destination,
        permissions: &Permissions,
        gate: Gate,
    ) -> Result<Vec<Finding>> {
        let Destination::Remote { review, .. } = destination else {
            return self.with_base(destination, |base| Ok(base.guard(permissions)?.warnings))?;
        };
        let target = TargetRepository::open(self, destination)?;
        let base = target.base()?;
        let guarded = base.guard(permissions)?;
        gate(self, &guarded.plan)?;
        if review.is_none() {
            target.check_preview_is_disposable()?;
        }
        Ok(guarded.warnings)
    }

    pub fn forecast(
        &self,
        destination: Destination,
        describe: &dyn Fn(&Plan) -> ZoneDiff,
    ) -> Result<Forecast> {
        self.with_base(destination, |base| base.forecast(describe))
    }

    pub fn name(&self) -> &str {
        &self.compiler.zone.name
    }

    /// Lets `read` look at the commit that the build would go on top of. If `out/<zone>` does not
    /// exist yet, a preview is compared with nothing, and the folder is not created.
    fn with_base<T>(&self, destination: Destination, read: impl FnOnce(&Base) -> T) -> Result<T> {
        if matches!(destination, Destination::Preview) && !target::has_preview(self) {
            let snapshot = Snapshot::new(&self.files);
            return Ok(read(&Base::without_preview(self, &snapshot)?));
        }
        let target = TargetRepository::open(self, destination)?;
        Ok(read(&target.base()?))
    }
}

/// `done: [acme]; not done: [beta, gamma]`.
fn how_far(builds: &[Build], done: usize) -> String {
    let names: Vec<&str> = builds.iter().map(Build::name).collect();
    let (done, left) = names.split_at(done);
    format!(
        "done: [{}]; not done: [{}]",
        done.join(", "),
        left.join(", ")
    )
}
