//! `zonegen secret get`.

use secrecy::ExposeSecret;

use super::Store;
use crate::cli::output;
use crate::text::{Result, error};

/// Print a value's exact bytes; with several keys and none named, all of them as YAML
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  zonegen secret get shop/prod/db password\n  zonegen secret get shop/prod/tls tls.key > key.pem"
)]
pub struct Args {
    /// The secret
    #[arg(value_name = "REF")]
    reference: String,
    /// The key
    key: Option<String>,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    let mut values = store.open(&args.reference)?;
    let key = match &args.key {
        Some(key) => key.clone(),
        None if values.len() == 1 => values.keys().cloned().collect(),
        None => return output::print(super::edit::to_yaml(&values)),
    };
    if let Some(secret) = store
        .declared(&args.reference)
        .ok()
        .filter(|_| !values.contains_key(&key))
    {
        values = secret.inputs(values);
    }
    let missing =
        || error(format!("{} has no key `{key}`", args.reference)).suggest(&key, values.keys());
    output::print(values.get(&key).ok_or_else(missing)?.expose_secret())
}
