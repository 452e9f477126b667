//! `zonegen secret get`.

use secrecy::ExposeSecret;

use crate::cli::output;
use crate::repo::secrets::{self, Store};
use crate::text::Result;

/// Print a value's exact bytes; with several keys and none named, all of them as YAML
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen secret get shop/prod/db password
  zonegen secret get shop/prod/tls tls.key > key.pem")]
pub struct Args {
    /// The secret
    #[arg(value_name = "REF")]
    reference: String,
    /// The key
    key: Option<String>,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    if let Some(key) = &args.key {
        return output::print(store.value(&args.reference, key)?.expose_secret());
    }

    let values = store.values(&args.reference)?;
    match values.first_key_value() {
        Some((_, only)) if values.len() == 1 => output::print(only.expose_secret()),
        _ => output::print(secrets::to_yaml(&values)),
    }
}
