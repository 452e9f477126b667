//! `zonegen build`.

use std::path::PathBuf;

use super::pushing::{self, Verifier};
use super::rendering::{self, BothSides, SourceArgs};
use super::{compile_all, output};
use crate::repo::publish::{
    Build, Description, Destination, Forge, LONGEST_DESCRIPTION, Outcome, Permissions, Proposal,
};
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::review::plan::{Diff, Plan};
use crate::text::{RepositoryId, Result, count, error, is_branch_name, warning};

/// Compile and commit to out/<zone>, to your own clone, or to the remote
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen build                                  Preview every zone in out/
  zonegen build --push                           Publish
  zonegen build acme --push --branch review      Publish to another branch
  zonegen build --push --branch review --merge-request --rendered
  zonegen build --push --only shop/prod          Publish one part while another is blocked
  zonegen build --repo ../acme                   Commit to your clone, and push it yourself
  zonegen build --push --allow-delete shop/dev   Remove an environment")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// Build on the remote's tip and push; implies --locked
    #[arg(long)]
    push: bool,
    /// Publish only PROJECT[/ENV] or platform[/CLUSTER[/ADDON]], and what that needs; repeatable
    #[arg(long, value_name = "WHAT", requires = "push")]
    only: Vec<String>,
    /// Push to this branch instead of the one that Argo CD watches
    #[arg(long, value_name = "NAME", requires = "push")]
    branch: Option<String>,
    /// Open a request to merge that branch, or update the open one [default: the host's forge]
    #[arg(long, value_name = "FORGE", requires = "branch", require_equals = true, num_args = 0..=1)]
    merge_request: Option<Option<Forge>>,
    /// Describe the request as `diff --rendered` does
    #[arg(long, requires = "merge_request")]
    rendered: bool,
    /// Commit to the checked-out branch of this clone
    #[arg(long, value_name = "DIR", conflicts_with = "push")]
    repo: Option<PathBuf>,
    /// Refuse to seal a secret or to add to addons.lock
    #[arg(long)]
    locked: bool,
    /// Allow a deletion: a name such as shop/dev, or all; repeatable
    #[arg(long, value_name = "WHAT")]
    allow_delete: Vec<String>,
    /// Allow building from an older spec than the target's
    #[arg(long)]
    allow_rollback: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let destination = args.destination()?;
    let permissions = Permissions {
        allow_delete: &args.allow_delete,
        allow_rollback: args.allow_rollback,
    };
    let sealing = if args.locked || args.push {
        Sealing::Locked
    } else {
        Sealing::Allowed
    };

    let zones = workspace.zones(args.zone.as_deref())?;
    pushing::require_one_zone(&zones, &args.only)?;
    let _locks = workspace.lock_all(&zones)?;

    let builds = compile_all(workspace, &zones, sealing)?;
    args.check_merge_request(&builds)?;
    let verifier = Verifier::default();
    let gate = |build: &Build, plan: &Plan| {
        output::report(&verifier.verify_changes(build, plan)?.into());
        args.proposal(build, plan)
    };
    Build::publish_all(
        &builds,
        destination,
        &permissions,
        &gate,
        |build, outcome| {
            note_files_to_commit(build);
            print_warnings(build, destination, outcome);
            note_abandoned_addons(build, outcome);
            note_share(outcome);
            output::print(verdict(build, destination, outcome))?;
            print_merge_request(build, outcome)
        },
    )
}

impl Args {
    fn check_merge_request(&self, builds: &[Build]) -> Result<()> {
        if self.merge_request.is_none() {
            return Ok(());
        }
        let mut repositories = Vec::new();
        for target in builds.iter().map(|build| &build.compiler.zone.target) {
            if self.branch.as_ref() == Some(&target.branch) {
                let own = error(format!(
                    "Argo CD watches {}, so there would be nothing to review",
                    target.branch
                ));
                return Err(own.hint("give --branch another name").into());
            }
            let repository = RepositoryId::of(&target.repo);
            if repositories.contains(&repository) {
                let shared = error(format!(
                    "several zones publish to {}, and a request describes one",
                    target.repo
                ));
                return Err(shared
                    .hint("build each zone by its name, with a --branch of its own")
                    .into());
            }
            repositories.push(repository);
        }
        Ok(())
    }

    fn proposal(&self, build: &Build, plan: &Plan) -> Result<Option<Proposal>> {
        let Some(forge) = self.merge_request else {
            return Ok(None);
        };
        let zones = [&build.compiler.zone];
        let sides = self
            .rendered
            .then(|| BothSides::open(&SourceArgs::default(), &zones))
            .transpose()?;
        let diff = Diff::new(vec![
            rendering::describer(&build.compiler, sides.as_ref())?(plan),
        ]);
        let description = diff.to_markdown_within(LONGEST_DESCRIPTION);
        Ok(Some(Proposal { forge, description }))
    }

    fn destination(&self) -> Result<Destination<'_>> {
        let review = self.branch.as_deref();
        if review.is_some_and(|branch| !is_branch_name(branch)) {
            let invalid = error("invalid branch name").hint("use letters, digits and `-_./`");
            return Err(invalid.into());
        }

        Ok(match &self.repo {
            Some(clone) => Destination::Clone(clone),
            None if self.push => Destination::Remote {
                review,
                only: &self.only,
            },
            None => Destination::Preview,
        })
    }
}

fn print_merge_request(build: &Build, outcome: &Outcome) -> Result<()> {
    let opened = match &outcome.merge_request {
        None => return Ok(()),
        Some(Ok(opened)) => opened,
        Some(Err(fault)) => {
            let branch = &outcome.branch;
            let note = format!(
                "the branch {branch} is pushed, but its merge request was not opened or updated"
            );
            return Err(fault.clone().noting(&note));
        }
    };
    match opened.description {
        Description::Written => {}
        Description::Outdated => output::warn(
            warning("the request has the new commit, but Gitea keeps its first description")
                .hint("add the output of `zonegen diff --remote --format markdown` as a comment"),
        ),
        Description::Untouched => {
            output::note("This request has that commit already, and was left as it is.")
        }
    }
    output::print(format!(
        "{}: merge request {}\n",
        build.name(),
        opened.address
    ))
}

fn note_files_to_commit(build: &Build) {
    let paths = build.new_spec_paths();
    if paths.is_empty() {
        return;
    }

    let sealed = match build.secrets.fresh.len() {
        0 => String::new(),
        secrets => format!("Sealed {}. ", count(secrets, "secret")),
    };
    let listed = output::first_few(&paths);
    output::note(&format!("{sealed}Commit to the spec repository:{listed}"));
}

fn print_warnings(build: &Build, destination: Destination, outcome: &Outcome) {
    for warning in &outcome.warnings {
        output::warn(warning.clone());
    }

    if !outcome.drift.is_empty() {
        let folder = &build.compiler.zone.target.path;
        let listed = output::first_few(&outcome.drift);
        output::warn(
            warning(format!("overwrote hand edits in {folder}:{listed}"))
                .hint("to keep a change, make it in the spec or in an overlay"),
        );
    }

    if !outcome.left_behind.is_empty() {
        let listed = output::first_few(&outcome.left_behind);
        output::warn(
            warning(format!(
                "what leaves git here stays in the cluster:{listed}"
            ))
            .hint("Argo CD may not prune it, so check with kubectl, and delete it by hand"),
        );
    }

    if outcome.needs_bootstrap {
        output::warn(
            warning("bootstrap/ changed, and Argo CD does not sync it")
                .hint("run `zonegen bootstrap` again"),
        );
    }

    if outcome.is_spec_dirty && matches!(destination, Destination::Remote { .. }) {
        output::warn(
            warning("this was published from uncommitted changes")
                .hint("commit them, or a colleague's build may undo them"),
        );
    }
}

fn note_share(outcome: &Outcome) {
    let Some(share) = &outcome.share else {
        return;
    };
    if !share.along.is_empty() {
        output::note(&format!(
            "Published with it:{}",
            output::first_few(&share.along)
        ));
    }
    if !share.held_back.is_empty() {
        let listed = output::first_few(&share.held_back);
        output::note(&format!("Held back until the next full build:{listed}"));
    }
}

fn note_abandoned_addons(build: &Build, outcome: &Outcome) {
    let catalog = &build.compiler.catalog;
    for deletion in &outcome.deletions {
        let Some(addon) = &deletion.abandoned_addon else {
            continue;
        };
        if !addon.has_moved
            && !build
                .compiler
                .zone
                .argocd_cluster()
                .has_admission_policies()
        {
            output::note(&format!(
                "If the chart of {} has a delete hook, its Application stays in deletion until you \
                 run `zonegen bootstrap --apply --skip-helm`.",
                addon.name
            ));
        }
        if addon.has_moved {
            let (name, namespace) = (&addon.name, &addon.namespace);
            output::note(&format!(
                "The old {name} is still in the cluster. The new one shares its CRDs, webhooks \
                 and roles, so delete only:\n  kubectl delete namespace {namespace}"
            ));
            continue;
        }
        let steps = catalog.uninstall_steps(&addon.name, &addon.namespace);
        output::note(&format!(
            "{} is still in the cluster. To uninstall it, or before installing it again:\n  {}",
            addon.name,
            steps.join("\n  ")
        ));
    }
}

/// `acme: committed 1a2b3c4 to out/acme: update shop/dev`.
fn verdict(build: &Build, destination: Destination, outcome: &Outcome) -> String {
    let zone = &build.compiler.zone;
    let (name, branch) = (build.name(), &outcome.branch);
    let (verb, place) = match destination {
        Destination::Preview => ("committed", format!("out/{name}")),
        Destination::Clone(path) => ("committed", format!("{branch} of {}", path.display())),
        Destination::Remote { .. } => ("pushed", format!("{branch} of {}", zone.target.repo)),
    };

    let Some(commit) = outcome.commit else {
        if outcome
            .share
            .as_ref()
            .is_some_and(|share| !share.held_back.is_empty())
        {
            return format!("{name}: no change in what --only names\n");
        }
        return format!("{name}: no change, {place} is up to date\n");
    };
    let (commit, summary) = (commit.to_string(), &outcome.summary);
    format!("{name}: {verb} {commit:.7} to {place}: {summary}\n")
}
