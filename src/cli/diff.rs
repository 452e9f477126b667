//! `zonegen diff`.

use std::path::PathBuf;

use super::{Answer, output};
use crate::repo::git::Snapshot;
use crate::repo::publish::{Base, Destination};
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::review::plan::Format;
use crate::text::Result;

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

pub fn run(workspace: &Workspace, args: &Args) -> Result<Answer> {
    let destination = match &args.repo {
        Some(clone) => Destination::Clone(clone),
        None if args.remote => Destination::Remote { review: None },
        None => Destination::Preview,
    };
    let zones = workspace.zones(args.zone.as_deref())?;
    let _locks = zones
        .iter()
        .map(|zone| workspace.lock(zone))
        .collect::<Result<Vec<_>>>()?;
    let (mut plans, mut has_changes) = (Vec::new(), false);
    for build in super::compile_all(workspace, &zones, Sealing::Allowed)? {
        let (snapshot, repository) = (
            Snapshot::new(&build.files),
            build.repository(destination, args.remote)?,
        );
        let base = Base::of(&build, &snapshot, repository.as_ref(), destination)?;
        let plan = base.plan(&build);
        base.objections(&build, &plan, destination, false)
            .into_iter()
            .for_each(|it| output::warn(it.with_severity(crate::text::Severity::Warning)));
        has_changes |= !plan.is_empty();
        plans.push(plan.to_json(build.name()));
    }
    let text = args.format.render(plans);
    if args.format == Format::Text {
        output::show(&text)?
    } else {
        output::print(text)?
    }
    Ok(if has_changes && args.exit_code {
        Answer::No
    } else {
        Answer::Yes
    })
}
