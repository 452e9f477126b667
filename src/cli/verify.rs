//! `zonegen verify`.

use super::format::{FindingFormat, Found};
use super::rendering::{self, SourceArgs};
use super::{Answer, check, output};
use crate::repo::publish::{Destination, Options, Permissions};
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::review::rendered::Selection;
use crate::review::verify::Verdict;
use crate::text::{Findings, Result, Severity, count};

/// Check, then render every app and add-on, and judge each environment as a whole
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen verify
  zonegen verify --only shop/prod --only platform/main
  zonegen verify --only shop --source https://git.example.com/shop/api.git=../api
  zonegen verify --offline --format github")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// Only PROJECT[/ENV[/APP]] or platform[/CLUSTER[/ADDON]]; repeatable
    #[arg(long, value_name = "WHAT")]
    only: Vec<String>,
    #[command(flatten)]
    sources: SourceArgs,
    /// Fail if a build would seal a secret or add to addons.lock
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
    let mut found = Found::default();
    let outcome = verify(workspace, args, &mut found);
    args.format
        .conclude(found, outcome, args.deny_warnings, workspace.root())
}

/// The findings are printed zone by zone, and also left in `found`.
fn verify(workspace: &Workspace, args: &Args, found: &mut Found) -> Result<()> {
    let options = Options {
        sealing: if args.locked {
            Sealing::Locked
        } else {
            Sealing::Allowed
        },
        kubernetes: None,
    };
    let permissions = Permissions {
        allow_delete: &args.allow_delete,
        allow_rollback: false,
    };
    let builds = check::compile(workspace, args.zone.as_deref(), options, args.format, found)?;
    // A deletion that needs consent is no reason to leave the charts unjudged.
    let mut refusals = Findings::default();
    for build in &builds {
        refusals.ok_or_report(build.rehearse(Destination::Preview, &permissions));
    }

    let zones = Vec::from_iter(builds.iter().map(|build| &build.compiler.zone));
    let selection = Selection::parse(&args.only, &zones)?;
    let sources = args.sources.open(&zones)?;
    let mut summaries = Vec::new();
    for build in &builds {
        let verdict = rendering::verify(&build.compiler, &sources, &selection)?;
        if verdict.environments + verdict.addons > 0 || args.only.is_empty() {
            summaries.push(summary(build.name(), &verdict));
        }
        args.format.show(&verdict.findings.clone().into());
        if !verdict.not_rendered.is_empty() {
            let parts = output::first_few(&verdict.not_rendered);
            output::note(&format!("Not rendered, and so not judged:{parts}"));
        }
        found.findings.extend(verdict.findings);
        found.not_checked.extend(verdict.not_checked);
    }
    refusals.ok_or_report(sources.require_local_sources_used());
    refusals.checkpoint()?;

    found.note_not_checked();
    summaries
        .iter()
        .try_for_each(|line| args.format.print_summary(line))
}

/// `acme: verified (2 environments, 3 apps, 1 add-on)`, or how many errors there are.
fn summary(zone: &str, verdict: &Verdict) -> String {
    let (errors, warnings) = (
        verdict.count(Severity::Error),
        verdict.count(Severity::Warning),
    );
    let outcome = match (errors, warnings) {
        (0, 0) => "verified".to_owned(),
        (0, _) => format!("verified with {}", count(warnings, "warning")),
        (_, 0) => count(errors, "error"),
        _ => format!(
            "{} and {}",
            count(errors, "error"),
            count(warnings, "warning")
        ),
    };
    format!(
        "{zone}: {outcome} ({}, {}, {})",
        count(verdict.environments, "environment"),
        count(verdict.apps, "app"),
        count(verdict.addons, "add-on"),
    )
}
