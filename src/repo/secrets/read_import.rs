//! Reads secrets that were kept some other way: Kubernetes Secrets, .env files, and any sops YAML
//! or JSON.

use super::open::{secret_values, template_values, templates};
use super::{Values, dotenv};
use crate::kube::kinds::{SECRET, SOPS_SECRET};
use crate::repo::keyring;
use crate::sops::{self, Decrypted, Identities, Metadata};
use crate::text::yaml::{self, Node};
use crate::text::{Result, Source, error};

/// One secret found in a file. A bare map of values has no name and no namespace.
#[derive(Default)]
pub struct Imported {
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub values: Values,
}

/// Every secret in a file. An encrypted file is opened with the `known` identities if one of them
/// fits, and otherwise with the user's own.
pub fn read_import(source: Source, known: Option<&Identities>) -> Result<Vec<Imported>> {
    if dotenv::is_dotenv(source.text()) {
        return Ok(vec![Imported::unnamed(dotenv::read(source)?)]);
    }

    let documents = yaml::parse(source.private())?;
    let mut found = Vec::new();
    for (plain, document) in in_clear(&documents, known)?.iter().zip(&documents) {
        collect_secrets(plain, &mut found).map_err(|fault| fault.blamed_on(&document.span))?;
    }
    Ok(found)
}

/// The documents of a file, decrypted if they are encrypted.
fn in_clear(documents: &[Node], known: Option<&Identities>) -> Result<Vec<Decrypted>> {
    let Some(first) = documents.first() else {
        return Err(error("the file is empty").hint("check its name").into());
    };
    if documents
        .iter()
        .all(|document| document.get("sops").is_none())
    {
        return Ok(documents.iter().map(Decrypted::from_node).collect());
    }

    let metadata = Metadata::read(first)?;
    match known {
        Some(known) if known.has_any(metadata.recipients()) => sops::decrypt(documents, known),
        _ => sops::decrypt(documents, &keyring::find(metadata.recipients())?),
    }
}

fn collect_secrets(document: &Decrypted, found: &mut Vec<Imported>) -> Result<()> {
    // The kind's name alone decides, since a file written by hand may have no `apiVersion`.
    let kind = text(document.get("kind"));
    let is_manifest = !document.get("apiVersion").bytes().is_empty();
    let metadata = document.get("metadata");

    if kind == SECRET.name {
        let values = secret_values(document)?;
        found.push(Imported::named(metadata.get("name"), metadata, values));
    } else if kind == SOPS_SECRET.name {
        for template in templates(document) {
            let values = template_values(template)?;
            found.push(Imported::named(template.get("name"), metadata, values));
        }
    } else if kind == "List" || kind == "SecretList" {
        for item in document.get("items").items() {
            collect_secrets(item, found)?;
        }
    } else if !is_manifest {
        found.push(Imported::unnamed(map_values(document)?));
    }
    Ok(())
}

/// The values of a document that is no manifest. Nested ones get keys such as `db.hosts.0`.
fn map_values(document: &Decrypted) -> Result<Values> {
    if document.entries().is_empty() {
        let unknown = error("expected a Secret, a map of values or KEY=value lines");
        return Err(unknown.hint("check the file").into());
    }
    let mut values = Values::new();
    flatten(document, "", &mut values)?;
    Ok(values)
}

fn flatten(value: &Decrypted, key: &str, values: &mut Values) -> Result<()> {
    match value {
        Decrypted::Map(entries) => {
            for (name, child) in entries {
                flatten(child, &nested_key(key, name), values)?;
            }
        }
        Decrypted::List(items) => {
            for (index, child) in items.iter().enumerate() {
                flatten(child, &nested_key(key, &index.to_string()), values)?;
            }
        }
        Decrypted::Null | Decrypted::Bytes(_) => {
            if values.contains_key(key) {
                let clash = error(format!("two values would have the key `{key}`"));
                return Err(clash.hint("rename one").into());
            }
            values.insert(key.to_owned(), value.bytes().to_vec().into());
        }
    }
    Ok(())
}

fn nested_key(parent: &str, name: &str) -> String {
    if parent.is_empty() {
        name.to_owned()
    } else {
        format!("{parent}.{name}")
    }
}

fn text(value: &Decrypted) -> String {
    String::from_utf8_lossy(value.bytes()).into_owned()
}

impl Imported {
    /// `metadata` is that of the manifest in which the secret was found.
    fn named(name: &Decrypted, metadata: &Decrypted, values: Values) -> Self {
        let namespace = text(metadata.get("namespace"));
        Self {
            name: Some(text(name)),
            namespace: Some(namespace).filter(|namespace| !namespace.is_empty()),
            values,
        }
    }

    fn unnamed(values: Values) -> Self {
        Self {
            values,
            ..Self::default()
        }
    }
}
