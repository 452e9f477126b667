//! `zonegen secret mv`.

use crate::cli::output;
use crate::repo::secrets::Store;
use crate::text::Result;

/// Move sealed files after a rename in the spec, keeping their values
#[derive(clap::Args)]
#[command(after_help = "\
Rename it in the spec first. A new name or namespace needs an identity.

Examples:
  zonegen secret mv shop/prod/db shop/prod/database
  zonegen secret mv shop/test shop/staging     Every secret of an environment")]
pub struct Args {
    /// The old reference, or the start of several
    old: String,
    /// The new one
    new: String,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    for moved in store.move_orphans(&args.old, &args.new, output::warn)? {
        output::print(format!("{} -> {}\n", moved.from, moved.to))?;
    }
    Ok(())
}
