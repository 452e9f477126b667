//! `zonegen secret mv`.

use super::Store;
use crate::cli::output;
use crate::repo::secrets;
use crate::text::is_within;
use crate::text::{Result, error};

/// Follow a rename in the spec, keeping the values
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
    let (old, new) = (
        args.old.trim_end_matches('/'),
        args.new.trim_end_matches('/'),
    );
    let orphans = secrets::orphans(store.workspace, store.zone)?;
    let moving: Vec<&String> = orphans
        .iter()
        .filter(|reference| is_within(reference, old))
        .collect();
    if moving.is_empty() {
        let nothing = error(format!(
            "no sealed file under `{old}` has been left behind by the spec"
        ));
        return Err(if orphans.is_empty() {
            nothing.hint("rename it in the spec first")
        } else {
            nothing.suggest(old, &orphans)
        }
        .into());
    }
    let mut moves = Vec::new();
    for from in moving {
        let secret = store.declared(&format!("{new}{}", &from[old.len()..]))?;
        let path = store.path(&secret.reference);
        if store.workspace.exists(&path) {
            return Err(error(format!("{path} exists already"))
                .hint("delete it if its values are not wanted")
                .into());
        }
        let file = store.sealed(from)?;
        let text = match file.faults(secret).is_empty() {
            true => file.text().to_owned(),
            false => super::rekey::reseal(store, secret, store.open(from)?)?,
        };
        moves.push((from, &secret.reference, text));
    }
    let written = moves
        .iter()
        .map(|(_, to, text)| (store.path(to), Some(text.as_bytes())));
    store
        .workspace
        .write(written.chain(moves.iter().map(|(from, ..)| (store.path(from), None))))?
        .keep();
    for (from, ..) in &moves {
        crate::repo::workspace::remove_empty_parents(
            &store.workspace.path(&store.path(from)),
            store.workspace.root(),
        );
    }
    output::print(
        moves
            .iter()
            .map(|(from, to, _)| format!("{from} -> {to}\n"))
            .collect::<String>(),
    )
}
