//! `zonegen diff`.

use std::path::PathBuf;

use super::{Answer, compile_all, output};
use crate::repo::publish::Destination;
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::review::plan::Diff;
use crate::text::{Result, Severity};

/// Show what a build would change, risks first
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen diff                              Against out/<zone>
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
        None if args.remote => Destination::Remote { review: None },
        None => Destination::Preview,
    };

    let zones = workspace.zones(args.zone.as_deref())?;
    let _locks = workspace.lock_all(&zones)?;

    let mut zone_diffs = Vec::new();
    for build in compile_all(workspace, &zones, Sealing::Allowed)? {
        let forecast = build.forecast(destination)?;
        for objection in forecast.objections {
            output::warn(objection.with_severity(Severity::Warning));
        }
        zone_diffs.push(forecast.diff);
    }

    let diff = Diff::new(zone_diffs);
    match args.format {
        Format::Text => output::print_coloured(&diff.to_text())?,
        Format::Markdown => output::print(diff.to_markdown())?,
        Format::Json => output::print_json(&diff)?,
    }

    if args.exit_code && diff.has_changes() {
        return Ok(Answer::No);
    }
    Ok(Answer::Yes)
}
