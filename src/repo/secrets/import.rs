//! Secrets that were kept some other way: Kubernetes Secrets, .env files, and any sops YAML or JSON.

use super::open::secret_values;
use super::values::assignment;
use super::{Values, read_dotenv};
use crate::repo::keyring;
use crate::sops::{self, Identities, Metadata, Plain};
use crate::text::yaml;
use crate::text::{Result, Source, error};

/// One secret found in a file. A bare map of values has no name.
#[derive(Default)]
pub struct Imported {
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub values: Values,
}

/// Every secret in a file. `known` are identities to try beside those that sops would find.
pub fn read_import(source: Source, known: Option<&Identities>) -> Result<Vec<Imported>> {
    if is_dotenv(source.text()) {
        return Ok(vec![Imported {
            values: read_dotenv(source)?,
            ..Imported::default()
        }]);
    }
    let documents = yaml::parse(source.private())?;
    let first = documents
        .first()
        .ok_or_else(|| error("the file is empty").hint("check its name"))?;
    let plain = if documents
        .iter()
        .any(|document| document.get("sops").is_some())
    {
        let metadata = Metadata::read(first)?;
        match known.filter(|known| {
            metadata
                .recipients()
                .any(|recipient| known.get(recipient).is_some())
        }) {
            Some(known) => sops::decrypt(&documents, known)?,
            None => sops::decrypt(&documents, &keyring::find(metadata.recipients())?)?,
        }
    } else {
        documents.iter().map(Plain::of).collect()
    };
    let mut found = Vec::new();
    for (document, node) in plain.iter().zip(&documents) {
        collect(document, &mut found).map_err(|fault| fault.moved_to(&node.span))?;
    }
    Ok(found)
}

/// Its first line of substance is `KEY=...`.
fn is_dotenv(text: &str) -> bool {
    let line = text
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with('#'));
    line.and_then(assignment).is_some()
}

fn collect(document: &Plain, found: &mut Vec<Imported>) -> Result<()> {
    let text = |value: &Plain| String::from_utf8_lossy(value.bytes()).into_owned();
    let namespace =
        Some(text(document.get("metadata").get("namespace"))).filter(|it| !it.is_empty());
    let named = |metadata: &Plain, values| Imported {
        name: Some(text(metadata.get("name"))),
        namespace: namespace.clone(),
        values,
    };
    let is_manifest = !document.get("apiVersion").bytes().is_empty();
    match document.get("kind").bytes() {
        b"Secret" => found.push(named(
            document.get("metadata"),
            secret_values(document, ["data", "stringData"])?,
        )),
        b"SopsSecret" => {
            for template in document.get("spec").get("secretTemplates").items() {
                found.push(named(
                    template,
                    secret_values(template, ["stringData", "data"])?,
                ));
            }
        }
        b"List" | b"SecretList" => document
            .get("items")
            .items()
            .iter()
            .try_for_each(|item| collect(item, found))?,
        _ if is_manifest => {}
        _ if document.entries().is_empty() => {
            return Err(
                error("expected a Secret, a map of values or KEY=value lines")
                    .hint("check the file")
                    .into(),
            );
        }
        _ => {
            let mut values = Values::new();
            flatten(document, "", &mut values)?;
            found.push(Imported {
                values,
                ..Imported::default()
            });
        }
    }
    Ok(())
}

/// Nested values get keys such as `db.hosts.0`.
fn flatten(value: &Plain, key: &str, values: &mut Values) -> Result<()> {
    let below = |part: &str| {
        if key.is_empty() {
            part.to_owned()
        } else {
            format!("{key}.{part}")
        }
    };
    match value {
        Plain::Map(entries) => entries
            .iter()
            .try_for_each(|(part, value)| flatten(value, &below(part), values)),
        Plain::List(items) => items
            .iter()
            .enumerate()
            .try_for_each(|(at, it)| flatten(it, &below(&at.to_string()), values)),
        Plain::Null | Plain::Bytes(_) => {
            match values.insert(key.to_owned(), value.bytes().to_vec().into()) {
                Some(_) => Err(error(format!("two values would have the key `{key}`"))
                    .hint("rename one")
                    .into()),
                None => Ok(()),
            }
        }
    }
}
