//! `zonegen secret edit`.

use super::print_update;
use crate::cli::{input, output};
use crate::repo::secrets::{EditSession, Store, Values};
use crate::text::Result;

/// Edit the values in $EDITOR, in a file that only you can read and that is removed whatever
/// happens
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen secret edit shop/prod/smtp")]
pub struct Args {
    /// The secret
    #[arg(value_name = "REF")]
    reference: String,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    let secret = store.declared(&args.reference)?;
    let values = edit_until_valid(EditSession::start(store, secret)?)?;
    print_update(&store.update(secret, values)?)
}

/// Runs the editor and reads the values. At a terminal, an invalid file leads back into the editor,
/// so that what was typed is not lost.
fn edit_until_valid(session: EditSession) -> Result<Values> {
    loop {
        session.run_editor()?;
        let fault = match session.values() {
            Ok(values) => return Ok(values),
            Err(fault) => fault,
        };
        if !input::is_terminal() {
            return Err(fault);
        }

        output::report(&fault);
        if input::ask("Enter to edit it again, Ctrl-C to give up")?.is_none() {
            return Err(fault);
        }
    }
}
