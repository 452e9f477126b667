//! `zonegen check`.

use super::output;
use crate::repo::publish::{Destination, Permissions};
use crate::repo::secrets::Sealing;
use crate::repo::workspace::Workspace;
use crate::text::{Result, count};

/// Run every check of a build, and write nothing
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen check                 Every zone
  zonegen check acme --locked   As a push would see it")]
pub struct Args {
    /// The zone [default: every zone]
    zone: Option<String>,
    /// Also fail where a build would have to seal a secret or add to addons.lock
    #[arg(long)]
    locked: bool,
    /// Consent to a deletion from out/<zone>, as for build
    #[arg(long, value_name = "WHAT")]
    allow_delete: Vec<String>,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let sealing = if args.locked {
        Sealing::Locked
    } else {
        Sealing::Allowed
    };
    let permissions = Permissions {
        allow_delete: &args.allow_delete,
        allow_rollback: false,
    };
    for build in super::compile_all(workspace, &workspace.zones(args.zone.as_deref())?, sealing)? {
        build.rehearse(Destination::Preview, &permissions)?;
        let zone = &build.compiler.zone;
        let apps = zone
            .environments
            .iter()
            .map(|environment| environment.apps.len())
            .sum();
        let counts = [
            (zone.clusters.len(), "cluster"),
            (zone.environments.len(), "environment"),
            (apps, "app"),
            (build.secrets.files.len(), "secret"),
        ];
        let unsealed = Some(build.secrets.fresh.len())
            .filter(|n| *n > 0)
            .map(|n| format!(" ({n} to be sealed by the next build)"));
        let counts = counts.map(|(n, noun)| count(n, noun)).join(", ");
        output::print(format!(
            "{}: ok, {counts}{}\n",
            zone.name,
            unsealed.unwrap_or_default()
        ))?;
    }
    Ok(())
}
