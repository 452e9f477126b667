//! `zonegen secret`, with one file for each of its subcommands.

mod edit;
mod get;
mod import;
mod list;
mod mv;
mod rekey;
mod set;

use super::{ZoneChoice, output};
use crate::repo::secrets::{Store, Update};
use crate::repo::workspace::Workspace;
use crate::text::Result;

/// Set, read, import, move and rotate sealed secrets
#[derive(clap::Args)]
#[command(after_help = "\
A REF is PROJECT/ENV/NAME, all/NAME, argocd/NAME or platform/CLUSTER/ADDON/NAME.
Private keys (age identities) are found as sops finds them:
SOPS_AGE_KEY, SOPS_AGE_KEY_FILE, SOPS_AGE_KEY_CMD, the default keys.txt.

Examples:
  zonegen secret list
  zonegen secret set shop/prod/db password")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    zone: ZoneChoice,
}

#[derive(clap::Subcommand)]
enum Command {
    Set(set::Args),
    Get(get::Args),
    Edit(edit::Args),
    List(list::Args),
    Import(import::Args),
    Mv(mv::Args),
    Rekey(rekey::Args),
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    // The commands that only read need not wait for the lock.
    let _lock = match args.command {
        Command::Get(_) | Command::List(_) => None,
        _ => Some(args.zone.lock(workspace)?),
    };
    let zone = args.zone.load(workspace)?.zone;

    let store = Store::new(workspace, &zone);
    match &args.command {
        Command::Set(args) => set::run(workspace, &store, args),
        Command::Get(args) => get::run(&store, args),
        Command::Edit(args) => edit::run(&store, args),
        Command::List(args) => list::run(&store, args),
        Command::Import(args) => import::run(workspace, &store, args),
        Command::Mv(args) => mv::run(&store, args),
        Command::Rekey(args) => rekey::run(&store, args),
    }
}

pub fn print_update(update: &Update) -> Result<()> {
    for warning in &update.warnings {
        output::warn(warning.clone());
    }
    let reference = &update.reference;
    match &update.written {
        Some(path) => output::print(format!("{reference}: sealed; commit {path}\n")),
        None => output::print(format!("{reference}: no change\n")),
    }
}
