//! `zonegen cluster`.

mod add;
mod crds;

use super::ZoneChoice;
use crate::repo::workspace::Workspace;
use crate::text::Result;

/// Add a cluster for Argo CD to deploy to, or save a cluster's CRDs
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen cluster add edge -k edge.kubeconfig
  zonegen cluster crds --context edge")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    zone: ZoneChoice,
}

#[derive(clap::Subcommand)]
enum Command {
    Add(add::Args),
    Crds(crds::Args),
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    match &args.command {
        Command::Add(add) => add::run(workspace, &args.zone, add),
        Command::Crds(crds) => crds::run(workspace, &args.zone, crds),
    }
}
