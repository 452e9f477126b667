//! `zonegen secret list`.

use serde::Serialize;

use crate::cli::output::{self, Format};
use crate::repo::secrets::{Listed, Store};
use crate::text::{Result, table};

const JSON_VERSION: u32 = 1;

/// Show each secret's keys and state; needs no key
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen secret list\n  zonegen secret list --format json")]
pub struct Args {
    /// The form of the output
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Serialize)]
struct Json {
    version: u32,
    secrets: Vec<Listed>,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    let secrets = store.list()?;
    match args.format {
        Format::Text => output::print(as_table(secrets)),
        Format::Json => output::print_json(&Json {
            version: JSON_VERSION,
            secrets,
        }),
    }
}

fn as_table(secrets: Vec<Listed>) -> String {
    let mut rows = vec![["SECRET", "STATE", "KEYS", ""].map(str::to_owned)];
    for secret in secrets {
        rows.push([
            secret.reference,
            secret.state.to_owned(),
            secret.keys.join(","),
            secret.why.join("; "),
        ]);
    }
    table(&rows)
}
