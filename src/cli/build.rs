//! `zonegen build`.

use std::path::PathBuf;

use super::output;
use crate::repo::publish::{Build, Destination, Outcome, Permissions};
use crate::repo::secrets::{self, Sealing};
use crate::repo::workspace::Workspace;
use crate::text::{Findings, Result, count, error, warning};
use crate::zone::catalog::Lock;

/// Compile and commit to out/<zone>, to your own clone, or to the remote
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen build                                  Preview every zone in out/
  zonegen build --push                           Publish
  zonegen build acme --push --branch review      Publish for a merge request
  zonegen build --repo ../acme                   Commit to your clone, and push it yourself
  zonegen build --push --allow-delete shop/dev   Remove an environment")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// Build on the remote's tip and push; implies --locked
    #[arg(long)]
    push: bool,
    /// Push to this branch instead of the one that Argo CD watches
    #[arg(long, value_name = "NAME", requires = "push")]
    branch: Option<String>,
    /// Commit to the checked-out branch of this clone
    #[arg(long, value_name = "DIR", conflicts_with = "push")]
    repo: Option<PathBuf>,
    /// Refuse to seal a secret or to add to addons.lock
    #[arg(long)]
    locked: bool,
    /// Consent to a deletion: a name such as shop/dev, or all; repeatable
    #[arg(long, value_name = "WHAT")]
    allow_delete: Vec<String>,
    /// Consent to building from an older spec than the target's
    #[arg(long)]
    allow_rollback: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    if args
        .branch
        .as_deref()
        .is_some_and(|branch| !crate::text::is_branch_name(branch))
    {
        return Err(error("invalid branch name")
            .hint("use letters, digits and `-_./`")
            .into());
    }
    let destination = match &args.repo {
        Some(clone) => Destination::Clone(clone),
        None if args.push => Destination::Remote {
            review: args.branch.as_deref(),
        },
        None => Destination::Preview,
    };
    let permissions = Permissions {
        allow_delete: &args.allow_delete,
        allow_rollback: args.allow_rollback,
    };
    let zones = workspace.zones(args.zone.as_deref())?;
    let _locks = zones
        .iter()
        .map(|zone| workspace.lock(zone))
        .collect::<Result<Vec<_>>>()?;
    let sealing = if args.locked || args.push {
        Sealing::Locked
    } else {
        Sealing::Allowed
    };
    let builds = super::compile_all(workspace, &zones, sealing)?;
    if builds.len() > 1 {
        let mut findings = Findings::default();
        for build in &builds {
            findings.keep(
                build
                    .rehearse(destination, &permissions)
                    .map_err(|it| it.noting(&format!("zone {} stops the build", build.name()))),
            );
        }
        findings.checkpoint()?;
    }
    for (index, build) in builds.iter().enumerate() {
        let outcome = build.publish(destination, &permissions).map_err(|fault| {
            match zones.split_at(index) {
                (_, [_]) if index == 0 => fault,
                (done, left) => fault.noting(&format!(
                    "done: [{}]; not done: [{}]",
                    done.join(", "),
                    left.join(", ")
                )),
            }
        })?;
        summarise(build, destination, &outcome)?;
    }
    Ok(())
}

fn summarise(build: &Build, destination: Destination, outcome: &Outcome) -> Result<()> {
    let (name, zone) = (build.name(), &build.compiler.zone);
    let mut written: Vec<String> = build
        .secrets
        .fresh
        .iter()
        .map(|it| secrets::path(name, it))
        .collect();
    written.extend(build.lock.as_ref().map(|_| Lock::path(name)));
    if !written.is_empty() {
        let sealed = Some(build.secrets.fresh.len())
            .filter(|n| *n > 0)
            .map(|n| format!("Sealed {}. ", count(n, "secret")));
        output::note(&format!(
            "{}Commit to the spec repository:{}",
            sealed.unwrap_or_default(),
            output::some_of(&written)
        ));
    }
    if !outcome.drift.is_empty() {
        let overwritten = format!(
            "overwrote hand edits in {}:{}",
            zone.target.path,
            output::some_of(&outcome.drift)
        );
        output::warn(
            warning(overwritten).hint("make lasting changes in the spec or in an overlay"),
        );
    }
    if outcome.needs_bootstrap {
        output::warn(
            warning("bootstrap/ changed, and Argo CD does not sync it")
                .hint("run `zonegen bootstrap` again"),
        );
    }
    if outcome.spec.as_ref().is_some_and(|spec| spec.is_dirty)
        && matches!(destination, Destination::Remote { .. })
    {
        output::warn(
            warning("this was published from uncommitted changes")
                .hint("commit them, or a colleague's build may undo them"),
        );
    }
    for (addon, namespace) in outcome
        .deletions
        .iter()
        .filter_map(|deletion| deletion.addon.as_ref())
    {
        let steps = build
            .compiler
            .catalog
            .uninstall_steps(addon, namespace)
            .join("\n  ");
        output::note(&format!(
            "{addon} is still in the cluster. To uninstall it, or before installing it again:\n  {steps}"
        ));
    }
    let (verb, place) = match destination {
        Destination::Preview => ("committed", format!("out/{name}")),
        Destination::Clone(path) => (
            "committed",
            format!("{} of {}", outcome.branch, path.display()),
        ),
        Destination::Remote { .. } => (
            "pushed",
            format!("{} of {}", outcome.branch, zone.target.repo),
        ),
    };
    output::print(match outcome.commit {
        Some(commit) => format!(
            "{name}: {verb} {:.7} to {place}: {}\n",
            commit.to_string(),
            outcome.summary
        ),
        None => format!("{name}: no change, {place} is up to date\n"),
    })
}
