//! `zonegen secret set`.

use std::path::{Path, PathBuf};

use secrecy::ExposeSecret;

use super::Store;
use crate::cli::{input, output};
use crate::repo::secrets::{self, Bytes, Values};
use crate::text::{Result, error, quoted, warning};
use crate::zone::model::{Origin, Secret};

const GENERATED_LENGTH: u32 = 32;

/// Seal values from a hidden prompt, standard input, a file or a .env file; never from an argument
#[derive(clap::Args)]
#[command(after_help = "\
Setting every key needs only public keys. Changing some of them needs an identity, to keep the others.

Examples:
  zonegen secret set shop/prod/smtp password
  printf %s \"$TOKEN\" | zonegen secret set argocd/gitlab password
  zonegen secret set shop/prod/tls --from-file tls.crt=cert.pem --from-file tls.key=key.pem
  zonegen secret set shop/prod/app --from-env-file prod.env
  zonegen secret set shop/prod/db password --generate")]
pub struct Args {
    /// The secret
    #[arg(value_name = "REF")]
    reference: String,
    /// The keys to set [default: all of them]
    #[arg(value_name = "KEY")]
    keys: Vec<String>,
    /// Take a value from a file, byte for byte; repeatable
    #[arg(long, value_name = "[KEY=]FILE", group = "origin")]
    from_file: Vec<String>,
    /// Take values from KEY=value lines; - is standard input
    #[arg(long, value_name = "FILE", group = "origin")]
    from_env_file: Option<PathBuf>,
    /// Draw new random values [default keys: those that the spec generates]
    #[arg(long, group = "origin")]
    generate: bool,
}

pub fn run(store: &Store, args: &Args) -> Result<()> {
    let secret = store.declared(&args.reference)?;
    let settable = secret.settable_keys();
    // What stands where a key should may be the value itself, so it is not repeated.
    if let Some(position) = args
        .keys
        .iter()
        .position(|key| !settable.contains(&key.as_str()))
    {
        let hint = format!(
            "its keys are {}; values are never taken from arguments",
            quoted(&settable)
        );
        return Err(error(format!(
            "KEY number {} is not a key of {} that can be set",
            position + 1,
            secret.reference
        ))
        .hint(hint)
        .into());
    }
    let keys: Vec<&str> = if args.keys.is_empty() {
        settable
    } else {
        args.keys.iter().map(String::as_str).collect()
    };
    let values = if args.generate {
        generate(secret, &keys, args.keys.is_empty())?
    } else if let Some(path) = &args.from_env_file {
        from_env_file(secret, path, &args.keys)?
    } else if !args.from_file.is_empty() {
        from_files(secret, &args.from_file, &keys, !args.keys.is_empty())?
    } else if input::is_terminal() {
        keys.iter()
            .map(|key| Ok(((*key).to_owned(), input::ask_hidden(key)?)))
            .collect::<Result<_>>()?
    } else {
        from_stdin(&keys)?
    };
    store.update(secret, values)
}

fn generate(secret: &Secret, keys: &[&str], only_generated: bool) -> Result<Values> {
    let length = |key: &str| match secret.keys.get(key).map(|origin| &origin.value) {
        Some(Origin::Generate(length)) => Some(*length),
        _ => (!only_generated).then_some(GENERATED_LENGTH),
    };
    let drawn = keys.iter().filter_map(|key| {
        length(key).map(|length| Ok(((*key).to_owned(), secrets::generate(length)?)))
    });
    let values: Values = drawn.collect::<Result<_>>()?;
    if values.is_empty() {
        return Err(
            error(format!("the spec generates no key of {}", secret.reference))
                .hint("name the keys to generate")
                .into(),
        );
    }
    Ok(values)
}

fn from_env_file(secret: &Secret, path: &Path, only: &[String]) -> Result<Values> {
    let mut values = secrets::read_dotenv(input::source(path)?)?;
    if let Some(missing) = only.iter().find(|key| !values.contains_key(*key)) {
        return Err(error(format!("{} has no `{missing}`", path.display()))
            .hint("add it, or leave the key out")
            .into());
    }
    values.retain(|key, _| only.is_empty() || only.contains(key));
    super::import::declared_only(secret, values)
}

fn from_files(secret: &Secret, files: &[String], keys: &[&str], are_named: bool) -> Result<Values> {
    let mut values = Values::new();
    for (position, file) in files.iter().enumerate() {
        let named = file
            .split_once('=')
            .filter(|(key, _)| secret.settable_keys().contains(key));
        let by_position = keys
            .get(position)
            .filter(|_| keys.len() == files.len() && (are_named || keys.len() == 1));
        let unclear = || {
            error("it is not clear which key this file is for").hint("write --from-file KEY=FILE")
        };
        let (key, path) = named
            .or(by_position.map(|key| (*key, file.as_str())))
            .ok_or_else(unclear)?;
        if values
            .insert(key.to_owned(), input::bytes(Path::new(path))?.into())
            .is_some()
        {
            return Err(error(format!("`{key}` is given twice"))
                .hint("keep one --from-file for it")
                .into());
        }
    }
    match keys
        .iter()
        .find(|key| are_named && !values.contains_key(**key))
    {
        Some(key) => Err(error(format!("no file is given for `{key}`"))
            .hint(format!("add --from-file {key}=FILE"))
            .into()),
        None => Ok(values),
    }
}

fn from_stdin(keys: &[&str]) -> Result<Values> {
    let [key] = keys else {
        let hint = "name one KEY, or give KEY=value lines with --from-env-file -";
        return Err(error(format!(
            "standard input holds one value, and {} are wanted",
            quoted(keys)
        ))
        .hint(hint)
        .into());
    };
    let value = Bytes::from(input::bytes(Path::new("-"))?);
    match value.expose_secret() {
        [] => output::warn(
            warning("the value is empty")
                .hint("if that is not meant, the command before the pipe may have failed"),
        ),
        [line @ .., b'\n'] if !line.contains(&b'\n') => {
            output::warn(
                warning("the value ends with a line break, which is kept")
                    .hint("`printf %s` adds none; `echo` does"),
            );
        }
        _ => {}
    }
    Ok(Values::from([((*key).to_owned(), value)]))
}
