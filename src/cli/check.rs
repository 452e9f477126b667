//! `zonegen check`.

use super::format::FindingFormat;
use super::{Answer, output};
use crate::repo::publish::{Build, Destination, Permissions};
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::text::{Finding, Findings, Result, count};

/// Run every check of a build, and write nothing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen check                                   Every zone
  zonegen check acme --locked                     As a push would see it
  zonegen check --format github --deny-warnings   In GitHub Actions")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// Also fail where a build would have to seal a secret or add to addons.lock
    #[arg(long)]
    locked: bool,
    /// Allow a deletion from out/<zone>, as for build
    #[arg(long, value_name = "WHAT")]
    allow_delete: Vec<String>,
    /// Also print the findings to standard output, for a program to read
    #[arg(long, value_enum, default_value = "text")]
    format: FindingFormat,
    /// Fail on a warning too
    #[arg(long)]
    deny_warnings: bool,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let mut findings = Vec::new();
    let mut answer = Answer::Yes;
    if let Err(fault) = check(workspace, args, &mut findings) {
        args.format.show(&fault);
        findings.extend(fault.findings);
        answer = Answer::Findings;
    } else if args.deny_warnings && !findings.is_empty() {
        let warnings = count(findings.len(), "warning");
        output::note(&format!("Failed: {warnings}, with --deny-warnings."));
        answer = Answer::Findings;
    }

    args.format.export(&findings, workspace.root())?;
    Ok(answer)
}

/// Compiles the zones and runs the guards of a build on each. Prints a line for each zone that
/// passes. The warnings are printed, and also left in `warnings`.
fn check(workspace: &Workspace, args: &Args, warnings: &mut Vec<Finding>) -> Result<()> {
    let sealing = if args.locked {
        Sealing::Locked
    } else {
        Sealing::Allowed
    };
    let permissions = Permissions {
        allow_delete: &args.allow_delete,
        allow_rollback: false,
    };

    let zones = workspace.zones(args.zone.as_deref())?;
    let mut findings = Findings::default();
    let builds = Build::compile_all(workspace, &zones, sealing, &mut findings)?;
    let found = findings.take();
    args.format.show(&found);
    *warnings = found.findings;

    for build in builds {
        build.rehearse(Destination::Preview, &permissions)?;
        // In any other format, standard output is kept for the findings alone.
        if args.format == FindingFormat::Text {
            output::print(verdict(&build) + "\n")?;
        } else {
            output::note(&verdict(&build));
        }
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
