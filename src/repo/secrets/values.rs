//! Plaintext values, and where they come from. They wipe themselves, and have no `Debug` or `Display`.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::ffi::OsStringExt;
use std::sync::Arc;

use secrecy::zeroize::Zeroizing;
use secrecy::{ExposeSecret, SecretSlice};

use crate::repo::disk::read_bytes;
use crate::repo::workspace::Workspace;
use crate::text::{Context, Findings, Result, Source, Span, error, quoted};
use crate::zone::model::{Origin, Secret};

pub type Bytes = SecretSlice<u8>;
pub type Values = BTreeMap<String, Bytes>;

/// Some editors and some readers of .env files take these for quotes, and others for part of the value.
const FALSE_QUOTES: [(char, char); 4] = [('“', '”'), ('‘', '’'), ('«', '»'), ('`', '`')];

/// Letters and digits only, so that it needs no escaping in a URL or a shell.
pub fn generate(length: u32) -> Result<Bytes> {
    let mut value = Vec::with_capacity(length as usize);
    let mut pool = Zeroizing::new([0; 256]);
    while value.len() < length as usize {
        getrandom::fill(&mut *pool).context(|| "the system has no randomness".to_owned())?;
        let wanted = length as usize - value.len();
        value.extend(
            pool.iter()
                .filter(|byte| byte.is_ascii_alphanumeric())
                .take(wanted),
        );
    }
    Ok(value.into())
}

/// Fills the keys that `values` lacks from their origins.
pub fn draw(workspace: &Workspace, secret: &Secret, values: &mut Values) -> Result<()> {
    let mut findings = Findings::default();
    let mut manual = Vec::new();
    for (key, origin) in secret
        .keys
        .iter()
        .filter(|(key, _)| !values.contains_key(*key))
        .collect::<Vec<_>>()
    {
        let value = match &origin.value {
            Origin::Manual => {
                manual.push((key.as_str(), &origin.span));
                continue;
            }
            Origin::Generate(length) => generate(*length),
            Origin::Value(text) => Ok(text.as_bytes().to_vec().into()),
            Origin::Env(name) => match std::env::var_os(name).filter(|value| !value.is_empty()) {
                Some(value) => Ok(value.into_vec().into()),
                None => {
                    let hint = format!(
                        "export it, or run `zonegen secret set {} {key}`",
                        secret.reference
                    );
                    Err(error(format!(
                        "the environment variable {name} is not set, or empty"
                    ))
                    .hint(hint)
                    .into())
                }
            },
            Origin::File(path) => {
                read_origin(workspace, path, origin.span.file().contains("/projects/"))
            }
        };
        let value = value.and_then(|value| {
            match String::from_utf8_lossy(value.expose_secret()).contains("AGE-SECRET-KEY-") {
                true => Err(error("this origin holds an age private key")
                    .hint("if that is meant, use `zonegen secret set`")
                    .into()),
                false => Ok(value),
            }
        });
        values.extend(
            findings
                .keep(value.map_err(|fault| fault.moved_to(&origin.span)))
                .map(|it| (key.clone(), it)),
        );
    }
    if let Some((_, span)) = manual.first() {
        let keys: Vec<&str> = manual.iter().map(|(key, _)| *key).collect();
        let unset = error(format!(
            "secret {} has no value for {}",
            secret.reference,
            quoted(&keys)
        ))
        .at(span);
        findings.push(unset.hint(format!(
            "run `zonegen secret set {} {}`",
            secret.reference,
            keys.join(" ")
        )));
    }
    findings.checkpoint()
}

/// A project's own file, whose owner is a tenant, is `confined` to the spec repository.
fn read_origin(workspace: &Workspace, path: &str, confined: bool) -> Result<Bytes> {
    let real = if confined {
        workspace.confine(path)?
    } else {
        workspace.path(path)
    };
    read_bytes(
        File::open(real).context(|| format!("cannot read {path}"))?,
        path,
    )
    .map(Bytes::from)
}

/// Reads `KEY=value` lines. Single quotes keep text as it is, double quotes know `\n` and the like, and both may
/// span lines. Nothing is ever expanded: a `$` in a password is a `$`.
pub fn read_dotenv(source: Source) -> Result<Values> {
    let source = Arc::new(source.private());
    let (mut values, mut rest) = (Values::new(), source.text());
    loop {
        rest = rest.trim_start();
        let start = source.text().len() - rest.len();
        let refuse = |message: &str, hint: &str| {
            error(message)
                .at(&Span::new(&source, start..start))
                .hint(hint)
        };
        let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
        if rest.is_empty() {
            return Ok(values);
        } else if line.starts_with('#') {
            rest = after;
            continue;
        }
        let (skip, key) = assignment(line)
            .ok_or_else(|| refuse("expected KEY=value", "quote a value that spans lines"))?;
        if key == "sops_mac" {
            return Err(refuse(
                "encrypted .env files are not supported",
                "pipe `sops -d FILE` in, as `-`",
            )
            .into());
        }
        let typed = line[skip..].trim();
        if FALSE_QUOTES.iter().any(|(open, close)| {
            typed
                .strip_prefix(*open)
                .is_some_and(|it| it.contains(*close))
        }) {
            let hint = "use straight quotes in their place, or around them if they are part of it";
            return Err(refuse("this value is in typographic quotes or backticks", hint).into());
        }
        let value;
        (value, rest) = dotenv_value(&rest[skip..])
            .ok_or_else(|| refuse("the quotes of this value do not pair up", "close them"))?;
        if values
            .insert(key.to_owned(), value.into_bytes().into())
            .is_some()
        {
            return Err(refuse(&format!("`{key}` is given twice"), "keep one").into());
        }
    }
}

/// Where the value of a `KEY=value` line starts, and its key.
pub(super) fn assignment(line: &str) -> Option<(usize, &str)> {
    let (name, _) = line.split_once('=')?;
    let key = name
        .strip_prefix("export")
        .filter(|it| it.starts_with([' ', '\t']) && !it.trim().is_empty());
    Some((name.len() + 1, key.unwrap_or(name).trim()))
        .filter(|(_, key)| crate::kube::names::is_data_key(key))
}

/// Whether what was read as a key and its value may be a padded line of base64, and so a secret itself.
pub fn is_base64_line(key: &str, value: &[u8]) -> bool {
    let is_padding = matches!(value, b"" | b"=") && (key.len() + 1 + value.len()).is_multiple_of(4);
    is_padding && key.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// The value at the start of `text`, and the lines after it.
fn dotenv_value(text: &str) -> Option<(String, &str)> {
    let is_comment = |rest: &str| rest.trim().is_empty() || rest.trim_start().starts_with('#');
    let trimmed = text.trim_start_matches([' ', '\t']);
    let Some(quote) = trimmed.chars().next().filter(|c| matches!(c, '"' | '\'')) else {
        let (line, after) = text.split_once('\n').unwrap_or((text, ""));
        let end = [" #", "\t#"]
            .iter()
            .filter_map(|mark| line.find(mark))
            .min()
            .unwrap_or(line.len());
        return Some((line[..end].trim().to_owned(), after));
    };
    let (mut value, mut characters) = (String::with_capacity(trimmed.len()), trimmed[1..].chars());
    loop {
        match characters.next()? {
            c if c == quote => break,
            '\\' if quote == '"' => match characters.next()? {
                'n' => value.push('\n'),
                'r' => value.push('\r'),
                't' => value.push('\t'),
                c @ ('"' | '\\' | '$') => value.push(c),
                c => value.extend(['\\', c]),
            },
            c => value.push(c),
        }
    }
    let (tail, after) = characters
        .as_str()
        .split_once('\n')
        .unwrap_or((characters.as_str(), ""));
    is_comment(tail).then_some((value, after))
}
