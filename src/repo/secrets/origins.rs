//! Takes values from their *origins*, which the spec names for each key: `generate`, `env`,
//! `file`, `value` or `manual`.

use std::env;

use secrecy::ExposeSecret;
use secrecy::zeroize::Zeroizing;

use super::values::from_text;
use super::{Bytes, Values, clean_credential};
use crate::repo::disk;
use crate::repo::workspace::Workspace;
use crate::sops::Identity;
use crate::text::{Context, Finding, Findings, Result, Span, code, error, quoted};
use crate::zone::model::{Origin, Secret};

code! {
    MISSING_SECRET_VALUE {
        name: "missing-secret-value",
        severity: Error,
        waivable: false,
        finds: "A secret has to be sealed, and one of its keys is `manual`, or names an \
                environment variable that is not set.",
        why: "zonegen has no value to seal for that key.",
        example: "
            # zone.yaml
            projects:
              shop:
                secrets:
                  smtp: { keys: { password: manual } }
        ",
        fix: "Run `zonegen secret set` for the secret, or export the variable.",
    }
}

code! {
    PRIVATE_KEY_AS_VALUE {
        name: "private-key-as-value",
        severity: Error,
        waivable: false,
        finds: "The variable or the file that a secret's key comes from holds a private age key.",
        why: "A line in the spec could otherwise copy the key that decrypts every secret into one \
              team's namespace.",
        example: "
            # zone.yaml
            projects:
              shop:
                secrets:
                  backup: { keys: { key: { file: keys.txt } } }
            # keys.txt
            AGE-SECRET-KEY-...
        ",
        fix: "Take the value from another variable or file. If the secret is meant to hold an age \
              key, make it `manual` and run `zonegen secret set`.",
    }
}

/// The length of a generated value, for a key whose origin gives none.
const DEFAULT_LENGTH: u32 = 32;

/// Gives each key of `secret` that `values` lacks a value from its origin.
pub fn fill_missing(workspace: &Workspace, secret: &Secret, values: &mut Values) -> Result<()> {
    let mut findings = Findings::default();
    let mut manual_keys = Vec::new();
    let mut first_manual_span = None;

    for (key, origin) in &secret.keys {
        if values.contains_key(key) {
            continue;
        }
        let value = match &origin.value {
            Origin::Generate(length) => generate(*length),
            Origin::Value(text) => Ok(from_text(text)),
            Origin::Env(name) => read_variable(name, secret, key),
            Origin::File(path) => read_file(workspace, path, &origin.span),
            Origin::Manual => {
                manual_keys.push(key.as_str());
                first_manual_span.get_or_insert(&origin.span);
                continue;
            }
        };
        let value = value.and_then(refuse_private_key);
        match value.and_then(|value| Ok(clean_credential(secret, key, value)?)) {
            Ok(value) => {
                values.insert(key.clone(), value);
            }
            Err(fault) => findings.push_error(fault.blamed_on(&origin.span)),
        }
    }

    if let Some(span) = first_manual_span {
        findings.push(missing_values_error(secret, &manual_keys).at(span));
    }
    findings.checkpoint()
}

/// New random values for the `named` keys, or if there are none, for those that the spec generates.
pub fn generate_values(secret: &Secret, named: &[String]) -> Result<Values> {
    let mut values = Values::new();
    for (key, origin) in &secret.keys {
        let is_named = named.contains(key);
        let length = match origin.value {
            Origin::Generate(length) if is_named || named.is_empty() => length,
            _ if is_named => DEFAULT_LENGTH,
            _ => continue,
        };
        values.insert(key.clone(), generate(length)?);
    }

    if values.is_empty() {
        let none = error(format!("the spec generates no key of {}", secret.reference));
        return Err(none.hint("name the keys to generate").into());
    }
    Ok(values)
}

/// A random value of letters and digits only, so that it needs no escaping in a URL or a shell.
fn generate(length: u32) -> Result<Bytes> {
    let length = length as usize;
    let mut value = Vec::with_capacity(length);
    let mut random = Zeroizing::new([0; 256]);
    while value.len() < length {
        getrandom::fill(&mut *random).context(|| "the system has no randomness".to_owned())?;
        // Dropping the other bytes, rather than mapping them, keeps all characters equally likely.
        let characters = random.iter().filter(|byte| byte.is_ascii_alphanumeric());
        value.extend(characters.take(length - value.len()));
    }
    Ok(value.into())
}

fn read_variable(name: &str, secret: &Secret, key: &str) -> Result<Bytes> {
    let value = env::var_os(name).unwrap_or_default();
    if value.is_empty() {
        let message = format!("the environment variable {name} is not set, or empty");
        let reference = &secret.reference;
        let hint = format!("export it, or run `zonegen secret set {reference} {key}`");
        return Err(MISSING_SECRET_VALUE.finding(message).hint(hint).into());
    }
    Ok(value.into_encoded_bytes().into())
}

/// `origin` is the place in the spec that names the file.
fn read_file(workspace: &Workspace, path: &str, origin: &Span) -> Result<Bytes> {
    // A path in a project's file must stay inside the spec repository. That file belongs to a team,
    // who must not be able to seal, and so get to read, any file of the machine that builds.
    let on_disk = if is_in_project_file(origin) {
        workspace.confine(path)
    } else {
        Ok(workspace.path(path))
    };
    let bytes = on_disk.and_then(|on_disk| disk::read_file(&on_disk, path));
    let hint = "give the file's path from the top of the spec repository";
    Ok(bytes.map_err(|fault| fault.or_hint(hint))?.into())
}

/// Whether `span` is anywhere but in `zones/<zone>/zone.yaml`, which errs on the safe side.
fn is_in_project_file(span: &Span) -> bool {
    let steps: Vec<&str> = span.asked_at().file().split('/').collect();
    !matches!(steps[..], ["zones", _, "zone.yaml" | "zone.yml"])
}

fn refuse_private_key(value: Bytes) -> Result<Bytes> {
    if String::from_utf8_lossy(value.expose_secret()).contains(Identity::PREFIX) {
        return Err(PRIVATE_KEY_AS_VALUE
            .finding("this variable or file holds an age private key")
            .hint("if that is meant, use `zonegen secret set`")
            .into());
    }
    Ok(value)
}

fn missing_values_error(secret: &Secret, keys: &[&str]) -> Finding {
    let reference = &secret.reference;
    let message = format!("secret {reference} has no value for {}", quoted(keys));
    let hint = format!("run `zonegen secret set {reference} {}`", keys.join(" "));
    MISSING_SECRET_VALUE.finding(message).hint(hint)
}
