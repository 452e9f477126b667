//! `zonegen secret rekey`.

use rayon::prelude::*;

use super::Store;
use crate::cli::output;
use crate::repo::keyring;
use crate::repo::progress::Progress;
use crate::repo::secrets::{self, Values};
use crate::text::{Findings, Result, count, quoted, warning};
use crate::zone::model::Secret;
use crate::zone::sealed::{SealedFile, State};

/// Bring every stale file in line with the spec, each with a fresh data key: all files or none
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
    let chosen = select(store, args)?;
    if chosen.is_empty() {
        return output::print("Every sealed file is in line with the spec.\n");
    }
    let identities = keyring::find(chosen.iter().flat_map(|(_, file)| file.recipients()))?;
    let progress = Progress::new("Rekeying", chosen.len());
    let one = |(secret, file): &(&Secret, SealedFile)| {
        reseal(store, secret, secrets::open(file, &identities)?).inspect(|_| progress.step())
    };
    let results: Vec<Result<String>> = chosen.par_iter().map(one).collect();
    drop(progress);
    let mut findings = Findings::default();
    let texts: Vec<String> = results
        .into_iter()
        .filter_map(|result| findings.keep(result))
        .collect();
    findings
        .checkpoint()
        .map_err(|fault| fault.noting("no file was changed"))?;
    let files = chosen
        .iter()
        .zip(&texts)
        .map(|((secret, _), text)| (store.path(&secret.reference), Some(text.as_bytes())));
    store.workspace.write(files)?.keep();

    let mut report = format!(
        "Rekeyed {}; commit secrets/{}.\n",
        count(chosen.len(), "secret"),
        store.zone.name
    );
    let is_exposed = |(secret, file): &&(&Secret, SealedFile)| {
        file.has_lost_recipient()
            || file
                .recipients()
                .iter()
                .any(|old| !secret.recipients.iter().any(|it| it.as_str() == *old))
    };
    let exposed = chosen
        .iter()
        .filter(is_exposed)
        .map(|(it, _)| format!("  {}: {}\n", it.reference, it.settable_keys().join(" ")));
    let exposed: String = exposed.collect();
    if !exposed.is_empty() {
        report += "A removed key still opens the old files in git history. If it may be in other hands, change these values:\n";
    }
    output::print(report + &exposed)
}

fn select<'a>(store: &'a Store, args: &Args) -> Result<Vec<(&'a Secret, SealedFile)>> {
    args.references
        .iter()
        .try_for_each(|reference| store.declared(reference).map(drop))?;
    let is_named = !args.references.is_empty();
    let mut candidates = secrets::states(store.workspace, store.zone);
    candidates
        .retain(|(secret, _)| !is_named || args.references.contains(&secret.reference.to_string()));
    let (mut chosen, mut findings) = (Vec::new(), Findings::default());
    for (secret, state) in candidates {
        match state {
            State::Stale(file, _) => chosen.push((secret, file)),
            State::Sealed(file) if args.all || is_named => chosen.push((secret, file)),
            State::Broken(fault) => drop(findings.keep(Err::<(), _>(fault))),
            State::Missing if is_named => findings.push(super::not_sealed(&secret.reference)),
            State::Sealed(_) | State::Missing => {}
        }
    }
    for orphan in secrets::orphans(store.workspace, store.zone)? {
        output::warn(
            warning(format!(
                "{} is no longer declared, and keeps its old keys",
                store.path(&orphan)
            ))
            .hint("delete or move it"),
        );
    }
    findings.checkpoint().map(|()| chosen)
}

/// Seals opened values as the spec now has the secret, and says which of them that leaves out.
pub fn reseal(store: &Store, secret: &Secret, values: Values) -> Result<String> {
    let values = secret.inputs(values);
    let dropped: Vec<&String> = values
        .keys()
        .filter(|key| !secret.keys.contains_key(*key))
        .collect();
    if !dropped.is_empty() {
        let undeclared = warning(format!(
            "{} loses {}, which the spec no longer declares",
            secret.reference,
            quoted(dropped)
        ));
        output::warn(undeclared.hint("git history has the old file"));
    }
    secrets::reseal(store.workspace, secret, values)
}
