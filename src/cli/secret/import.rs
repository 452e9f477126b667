//! `zonegen secret import`.

use std::path::PathBuf;

use super::Store;
use crate::cli::input;
use crate::repo::secrets::{self, Bytes, Values};
use crate::text::{Result, error, quoted};
use crate::zone::model::{DOCKER_CONFIG, Secret};

/// Seal a Kubernetes Secret, a .env file, or any age-encrypted sops YAML or JSON
#[derive(clap::Args)]
#[command(after_help = "\
Nested values get keys such as db.password.

Examples:
  kubectl get secret db -o yaml | zonegen secret import shop/prod/db -
  zonegen secret import shop/prod/db old/secrets.enc.yaml --name postgres")]
pub struct Args {
    /// The declared secret to fill
    #[arg(value_name = "REF")]
    reference: String,
    /// The file, or - for standard input
    file: PathBuf,
    /// Which Secret, where the file has several [default: the one named as REF is]
    #[arg(long)]
    name: Option<String>,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    let secret = store.declared(&args.reference)?;
    let mut found = secrets::read_import(input::source(&args.file)?, None)?;
    let wanted = args.name.as_ref().unwrap_or(&secret.name);
    let names: Vec<String> = found.iter().filter_map(|it| it.name.clone()).collect();
    if names.len() > 1 || args.name.is_some() {
        found.retain(|it| it.name.as_ref() == Some(wanted));
    }
    if found.is_empty() {
        let hint = format!("choose one with --name; it has [{}]", quoted(names));
        return Err(error(format!(
            "{} has no Secret named `{wanted}`",
            args.file.display()
        ))
        .hint(hint)
        .into());
    }
    let mut values = Values::new();
    for (key, value) in found.into_iter().flat_map(|it| it.values) {
        if values.insert(key.clone(), value).is_some() {
            return Err(error(format!("several documents have the key `{key}`"))
                .hint("import one at a time")
                .into());
        }
    }
    if values.contains_key(DOCKER_CONFIG) {
        values = secret.inputs(values);
    }
    store.update(secret, declared_only(secret, values)?)
}

/// Refuses to drop a value silently.
pub fn declared_only(secret: &Secret, values: Values) -> Result<Values> {
    use secrecy::ExposeSecret;
    let shown =
        |(key, value): (&String, &Bytes)| match secrets::is_base64_line(key, value.expose_secret())
        {
            true => "(a key with no value)".to_owned(),
            false => key.clone(),
        };
    let undeclared: Vec<String> = values
        .iter()
        .filter(|(key, _)| !secret.keys.contains_key(*key))
        .map(shown)
        .collect();
    if !undeclared.is_empty() {
        let refused = error(format!(
            "the spec does not declare {} in {}",
            quoted(undeclared),
            secret.reference
        ));
        return Err(refused
            .at(&secret.name.span)
            .hint("add each under `keys`, with the origin `manual`")
            .into());
    }
    let differs = |(key, text): &(&str, &str)| {
        values
            .get(*key)
            .is_some_and(|it| it.expose_secret() != text.as_bytes())
    };
    if let Some((key, _)) = secret.clear_values().find(differs) {
        let refused = error(format!(
            "the spec gives `{key}` another value than this file does"
        ))
        .at(&secret.name.span);
        return Err(refused.hint("make the two agree").into());
    }
    if values.is_empty() {
        return Err(error("there are no values in this file")
            .hint("check that it is the right one")
            .into());
    }
    Ok(values)
}
