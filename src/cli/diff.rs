//! `zonegen diff`.

use std::path::PathBuf;

use super::rendering::{self, BothSides, SourceArgs};
use super::{Answer, compile_all, output};
use crate::repo::publish::Destination;
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::review::plan::Diff;
use crate::text::{Result, Severity};

/// GitHub takes 65,536 characters, which leaves room for a job to add a few lines.
const LONGEST_COMMENT: usize = 60_000;

/// Show what a build would change, risks first
#[derive(clap::Args)]
#[command(mut_arg("offline", |flag| flag.requires("rendered")))]
#[command(mut_arg("source", |flag| flag.requires("rendered")))]
#[command(after_help = "\
Examples:
  zonegen diff                              Against out/<zone>
  zonegen diff --remote --rendered          What the workloads would see
  zonegen diff --remote --format markdown   For a merge request
  zonegen diff --remote --exit-code         Is anything unpublished, or edited by hand?")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// Compare with the branch that Argo CD watches
    #[arg(long)]
    remote: bool,
    /// Compare with the checked-out branch of this clone
    #[arg(long, value_name = "DIR", conflicts_with = "remote")]
    repo: Option<PathBuf>,
    /// Also render the apps and add-ons that change, and compare their objects
    #[arg(long)]
    rendered: bool,
    #[command(flatten)]
    sources: SourceArgs,
    /// The form of the output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Exit with 3 if there are changes
    #[arg(long)]
    exit_code: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let destination = match &args.repo {
        Some(clone) => Destination::Clone(clone),
        None if args.remote => Destination::Remote {
            review: None,
            only: &[],
        },
        None => Destination::Preview,
    };

    let zones = workspace.zones(args.zone.as_deref())?;
    let _locks = workspace.lock_all(&zones)?;

    let builds = compile_all(workspace, &zones, Sealing::Allowed)?;
    let zones = Vec::from_iter(builds.iter().map(|build| &build.compiler.zone));
    let sides = args
        .rendered
        .then(|| BothSides::open(&args.sources, &zones))
        .transpose()?;

    let mut zone_diffs = Vec::new();
    for build in &builds {
        let describe = rendering::describer(&build.compiler, sides.as_ref())?;
        let forecast = build.forecast(destination, &describe)?;
        for objection in forecast.objections {
            output::warn(objection.with_severity(Severity::Warning));
        }
        zone_diffs.push(forecast.diff);
    }

    if let Some(sides) = &sides {
        sides.new.require_local_sources_used()?;
    }

    let diff = Diff::new(zone_diffs);
    match args.format {
        Format::Text => output::print_coloured(&diff.to_text())?,
        Format::Markdown if args.rendered => {
            output::print(diff.to_markdown_within(LONGEST_COMMENT))?
        }
        Format::Markdown => output::print(diff.to_markdown())?,
        Format::Json => output::print_json(&diff)?,
    }

    if args.exit_code && diff.has_changes() {
        return Ok(Answer::No);
    }
    Ok(Answer::Yes)
}
