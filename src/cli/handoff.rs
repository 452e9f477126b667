//! `zonegen handoff`.

use super::{ZoneChoice, output};
use crate::repo::workspace::Workspace;
use crate::review::handoff;
use crate::text::Result;
use crate::zone::model::Secret;
use crate::zone::sealed;

/// Print a Markdown checklist of what to exchange with Cloud Pi Native's ServiceTeam
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen handoff > handoff.md")]
pub struct Args {
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let zone = args.zone.load(workspace)?.zone;
    let missing: Vec<&Secret> = zone
        .secrets()
        .filter(|secret| !workspace.exists(&sealed::path(&zone.name, &secret.reference)))
        .collect();

    output::print(handoff::render(&zone, &missing, args.zone.zone.as_deref())?)
}
