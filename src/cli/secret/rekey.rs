//! `zonegen secret rekey`.

use crate::cli::output;
use crate::repo::secrets::{RekeyJournal, Selection, Store};
use crate::text::{Result, count};

/// Encrypt again, with new data keys, the sealed files that no longer match the spec; if it is
/// killed, run it again to finish
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen secret rekey                 After changing admins, recipients or a namespace
  zonegen secret rekey shop/prod/db    This one, stale or not")]
pub struct Args {
    /// Only these secrets, stale or not
    #[arg(value_name = "REF")]
    references: Vec<String>,
    /// Every secret, stale or not
    #[arg(long, conflicts_with = "references")]
    all: bool,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    let selection = if args.all {
        Selection::All
    } else if args.references.is_empty() {
        Selection::Stale
    } else {
        Selection::Named(&args.references)
    };

    store.rekey(selection, output::warn, |rekeyed| {
        if rekeyed.secret_count() == 0 {
            return output::print("Every sealed file matches the spec.\n");
        }
        let how_many = count(rekeyed.secret_count(), "secret");
        output::print(format!("Rekeyed {how_many}; commit {}.\n", store.folder()))?;
        print_exposed(rekeyed)
    })
}

/// Names the values that the holder of a removed key can still read.
fn print_exposed(rekeyed: &RekeyJournal) -> Result<()> {
    let mut lines = String::new();
    for (reference, keys) in rekeyed.exposed() {
        lines += &format!("  {reference}: {}\n", keys.join(" "));
    }

    if lines.is_empty() {
        return Ok(());
    }
    output::print(format!(
        "A removed key can still decrypt the old files in git history. If someone else may have \
         it, change these values:\n{lines}"
    ))
}
