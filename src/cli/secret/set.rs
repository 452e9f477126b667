//! `zonegen secret set`.

use std::path::{Path, PathBuf};

use secrecy::ExposeSecret;

use super::print_update;
use crate::cli::{input, output};
use crate::repo::secrets::{self, Bytes, Store, Values};
use crate::repo::workspace::Workspace;
use crate::text::{Result, error, quoted, warning};
use crate::zone::model::Secret;

/// Seal values from a hidden prompt, standard input, a file or a .env file; never from an argument
#[derive(clap::Args)]
#[command(after_help = "\
Setting every key needs only public keys. Changing some of them needs an identity, \
to keep the others.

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
    /// Generate new random values [default keys: those that the spec generates]
    #[arg(long, group = "origin")]
    generate: bool,
}

pub fn run(workspace: &Workspace, store: &Store, args: &Args) -> Result<()> {
    let secret = store.declared(&args.reference)?;
    let keys = keys_to_set(secret, &args.keys)?;

    if let Some(path) = &args.from_env_file {
        let source = input::source(path)?;
        input::warn_if_in_git(workspace, [path]);
        return print_update(&store.import_dotenv(secret, source, &args.keys, output::warn)?);
    }

    let values = if args.generate {
        secrets::generate_values(secret, &args.keys)?
    } else if !args.from_file.is_empty() {
        from_files(workspace, secret, &keys, args)?
    } else if input::is_terminal() {
        from_prompts(&keys)?
    } else {
        input::warn_if_in_git(workspace, ["-"]);
        from_stdin(secret, &keys)?
    };
    print_update(&store.update(secret, values)?)
}

/// The `named` keys, or if there are none, all that can be set.
fn keys_to_set<'a>(secret: &'a Secret, named: &'a [String]) -> Result<Vec<&'a str>> {
    let settable = secrets::settable_keys(secret);
    if named.is_empty() {
        return Ok(settable);
    }

    let named: Vec<&str> = named.iter().map(String::as_str).collect();
    if let Some(index) = named.iter().position(|key| !settable.contains(key)) {
        // The message gives the argument's position and not its text, which may be the secret value
        // itself.
        let message = format!(
            "KEY number {} is not a key of {} that can be set",
            index + 1,
            secret.reference
        );
        let hint = format!(
            "its keys are {}; values are never taken from arguments",
            quoted(&settable)
        );
        return Err(error(message).hint(hint).into());
    }
    Ok(named)
}

/// Reads the value of each `--from-file`, which is `KEY=FILE`, or a bare `FILE` for the key in the
/// same position.
fn from_files(
    workspace: &Workspace,
    secret: &Secret,
    keys: &[&str],
    args: &Args,
) -> Result<Values> {
    let settable = secrets::settable_keys(secret);
    // A position means something only if the user put the keys in order, or there is just one.
    let are_keys_ordered = !args.keys.is_empty() || keys.len() == 1;
    let can_pair_up = are_keys_ordered && keys.len() == args.from_file.len();

    let mut values = Values::new();
    for (position, argument) in args.from_file.iter().enumerate() {
        let (key, path) = match argument.split_once('=') {
            Some((key, path)) if settable.contains(&key) => (key, path),
            _ if can_pair_up => (keys[position], argument.as_str()),
            _ => {
                let unclear = error("it is not clear which key this file is for");
                return Err(unclear.hint("write --from-file KEY=FILE").into());
            }
        };

        // The file is not named, since people type the value itself in its place.
        let name = format!("the file for `{key}`");
        let value = input::bytes_named(Path::new(path), &name).map_err(|fault| {
            fault.noting("--from-file takes a path; values are never taken from arguments")
        })?;
        input::warn_if_in_git(workspace, [path]);
        let value = secrets::clean_credential(secret, key, value.into())?;
        if value.expose_secret().is_empty() {
            let hint = "if that is not meant, the command that wrote it may have failed";
            output::warn(warning(format!("{name} is empty")).hint(hint));
        }
        if values.insert(key.to_owned(), value).is_some() {
            let twice = error(format!("`{key}` is given twice"));
            return Err(twice.hint("keep one --from-file for it").into());
        }
    }

    if let Some(key) = args.keys.iter().find(|key| !values.contains_key(*key)) {
        let missing = error(format!("no file is given for `{key}`"));
        return Err(missing.hint(format!("add --from-file {key}=FILE")).into());
    }
    Ok(values)
}

fn from_prompts(keys: &[&str]) -> Result<Values> {
    let mut values = Values::new();
    for &key in keys {
        values.insert(key.to_owned(), input::ask_hidden(key)?);
    }
    Ok(values)
}

fn from_stdin(secret: &Secret, keys: &[&str]) -> Result<Values> {
    let &[key] = keys else {
        let wanted = quoted(keys);
        let message = format!("standard input holds one value, but {wanted} are needed");
        let hint = "name one KEY, or give KEY=value lines with --from-env-file -";
        return Err(error(message).hint(hint).into());
    };

    let value = Bytes::from(input::bytes(Path::new("-"))?);
    let value = secrets::clean_credential(secret, key, value)?;
    warn_of_likely_mistakes(value.expose_secret());
    Ok(Values::from([(key.to_owned(), value)]))
}

fn warn_of_likely_mistakes(value: &[u8]) {
    if value.is_empty() {
        let hint = "if that is not meant, the command before the pipe may have failed";
        output::warn(warning("the value is empty").hint(hint));
    }
    // Only a value of one line is warned of. One of several, such as a certificate, is meant to end
    // with a line break.
    if let Some(line) = value.strip_suffix(b"\n")
        && !line.contains(&b'\n')
    {
        let line_break = warning("the value ends with a line break, which is kept");
        output::warn(line_break.hint("`printf %s` adds none; `echo` does"));
    }
}
