//! `zonegen check`.

use std::cell::RefCell;

use super::Answer;
use super::format::{FindingFormat, Reporter};
use super::pushing::{self, Verifier};
use crate::kube::{NEWEST_MINOR, OLDEST_MINOR, Version};
use crate::repo::publish::{Build, Destination, Options, Permissions};
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::review::plan::Plan;
use crate::text::{Findings, Result, count};

/// Run every check of a build, and write nothing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen check                                   Every zone
  zonegen check acme --remote                     Would a push go through?
  zonegen check --kubernetes 1.35                 Before a cluster upgrade
  zonegen check --format github --deny-warnings   In GitHub Actions")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// Also fail where a build would have to seal a secret or add to addons.lock
    #[arg(long)]
    locked: bool,
    /// Run the guards against the branch that Argo CD watches, as a push does; implies --locked
    #[arg(long, conflicts_with = "kubernetes")]
    remote: bool,
    /// Judge a push of this part alone, as for build
    #[arg(long, value_name = "WHAT", requires = "remote")]
    only: Vec<String>,
    /// Allow a deletion, as for build
    #[arg(long, value_name = "WHAT")]
    allow_delete: Vec<String>,
    /// Allow an older spec than the target's, as for build
    #[arg(long, requires = "remote")]
    allow_rollback: bool,
    /// Judge the zone as if its clusters ran this version of Kubernetes
    #[arg(long, value_name = "MINOR", value_parser = supported_version)]
    kubernetes: Option<Version>,
    /// Also print the findings to standard output, for a program to read
    #[arg(long, value_enum, default_value = "text")]
    format: FindingFormat,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

fn supported_version(text: &str) -> std::result::Result<Version, String> {
    Version::parse(text)
        .filter(|version| (OLDEST_MINOR..=NEWEST_MINOR).contains(&version.minor))
        .ok_or_else(|| format!("this zonegen knows 1.{OLDEST_MINOR} to 1.{NEWEST_MINOR}"))
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let mut reporter = Reporter::new(args.format);
    let outcome = check(workspace, args, &mut reporter);
    reporter.conclude(outcome, args.deny_warnings, workspace.root())
}

/// Compiles every one of the zones and reports their warnings, or stops with the errors of all.
pub fn compile<'a>(
    workspace: &'a Workspace,
    zones: &[String],
    options: Options,
    reporter: &mut Reporter,
) -> Result<Vec<Build<'a>>> {
    let mut findings = Findings::default();
    let builds = Build::compile_all(workspace, zones, options, &mut findings)?;
    reporter.found.not_checked = findings.not_checked().clone();
    reporter.report(findings.take());
    Ok(builds)
}

/// Compiles the zones and runs the guards of a build on each. Prints a line for each zone that
/// passes.
fn check(workspace: &Workspace, args: &Args, reporter: &mut Reporter) -> Result<()> {
    let sealing = if args.locked || args.remote {
        Sealing::Locked
    } else {
        Sealing::Allowed
    };
    let permissions = Permissions {
        allow_delete: &args.allow_delete,
        allow_rollback: args.allow_rollback,
    };

    let options = Options {
        sealing,
        kubernetes: args.kubernetes.as_ref(),
    };
    let zones = workspace.zones(args.zone.as_deref())?;
    pushing::require_one_zone(&zones, &args.only)?;
    let _locks = args
        .remote
        .then(|| workspace.lock_all(&zones))
        .transpose()?;
    let builds = compile(workspace, &zones, options, reporter)?;
    reporter.found.note_not_checked();

    let destination = if args.remote {
        Destination::Remote {
            review: None,
            only: &args.only,
        }
    } else {
        Destination::Preview
    };
    let verifier = Verifier::default();
    let of_charts = RefCell::new(Vec::new());
    let gate = |build: &Build, plan: &Plan| {
        of_charts.replace(verifier.verify_changes(build, plan)?);
        Ok(None)
    };
    for build in builds {
        reporter.report(build.rehearse(destination, &permissions, &gate)?);
        reporter.report(of_charts.take());
        reporter.print_summary(&verdict(&build))?;
    }
    Ok(())
}

/// `acme: ok, 1 cluster, 2 environments, 2 apps, 2 secrets`.
fn verdict(build: &Build) -> String {
    let zone = &build.compiler.zone;
    let apps = zone
        .environments
        .iter()
        .map(|environment| environment.apps.len())
        .sum();
    let mut line = format!(
        "{}: ok, {}, {}, {}, {}",
        zone.name,
        count(zone.clusters.len(), "cluster"),
        count(zone.environments.len(), "environment"),
        count(apps, "app"),
        count(build.secrets.files.len(), "secret"),
    );

    let unsealed = build.secrets.fresh.len();
    if unsealed > 0 {
        line += &format!(" ({unsealed} to be sealed by the next build)");
    }
    line
}
