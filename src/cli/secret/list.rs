//! `zonegen secret list`.

use serde_json::{Value, json};

use super::Store;
use crate::cli::output::{self, Format};
use crate::kube::Manifest;
use crate::repo::secrets::{self};
use crate::text::Result;
use crate::zone::model::Secret;
use crate::zone::sealed::State;

const JSON_VERSION: u32 = 1;

/// Show each secret's keys and state; needs no key
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen secret list\n  zonegen secret list --format json")]
pub struct Args {
    /// The form of the output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    let describe = |(secret, state): (&Secret, State)| {
        let why = match &state {
            State::Sealed(_) | State::Missing => Vec::new(),
            State::Stale(_, faults) => faults.iter().map(|fault| fault.why.clone()).collect(),
            State::Broken(fault) => fault.messages(),
        };
        json!({"ref": secret.reference, "state": state.word(), "keys": secret.sealed_keys(), "why": why})
    };
    let mut listed: Vec<Value> = secrets::states(store.workspace, store.zone)
        .into_iter()
        .map(describe)
        .collect();
    for reference in secrets::orphans(store.workspace, store.zone)? {
        let file = secrets::read(store.workspace, &store.zone.name, &reference)
            .ok()
            .flatten();
        let keys = file.as_ref().map(|file| file.keys()).unwrap_or_default();
        listed.push(json!({"ref": reference, "state": "undeclared", "keys": keys, "why": ["no longer declared"]}));
    }
    listed.sort_by(|a, b| a["ref"].text().cmp(b["ref"].text()));
    let join = |list: &Value, separator| {
        list.items()
            .iter()
            .map(Manifest::text)
            .collect::<Vec<_>>()
            .join(separator)
    };
    let row = |it: &Value| {
        [
            it["ref"].text().to_owned(),
            it["state"].text().to_owned(),
            join(&it["keys"], ","),
            join(&it["why"], "; "),
        ]
    };
    let heading = ["SECRET", "STATE", "KEYS", ""].map(str::to_owned);
    output::print(match args.format {
        Format::Text => output::table(
            &[heading]
                .into_iter()
                .chain(listed.iter().map(row))
                .collect::<Vec<_>>(),
        ),
        Format::Json => format!(
            "{:#}\n",
            json!({"version": JSON_VERSION, "secrets": listed})
        ),
    })
}
