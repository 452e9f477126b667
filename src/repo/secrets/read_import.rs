//! Reads secrets that were kept some other way: Kubernetes Secrets, .env files, and any sops YAML
//! or JSON.

use std::collections::HashMap;
use std::mem;

use super::open::{secret_values, template_values, templates};
use super::{Values, as_typed, dotenv};
use crate::kube::Kind;
use crate::kube::kinds::{SECRET, SOPS_SECRET};
use crate::repo::keyring;
use crate::sops::{self, Decrypted, Identities, Metadata};
use crate::text::yaml::{self, Node};
use crate::text::{Finding, Result, Severity, Source, error, quoted};
use crate::zone::model::SECRET_TYPE;

/// One secret found in a file. A bare map of values has no name and no namespace.
#[derive(Default)]
pub struct Imported {
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// The label that tells Argo CD what the Secret is for. Empty if it has none.
    pub argocd_type: String,
    pub values: Values,
    /// Where the values are not as they were typed. An error among these refuses the secret.
    pub doubts: Vec<Finding>,
}

/// Every secret in a file. An encrypted file is opened with the `known` identities if one of them
/// fits, and otherwise with the user's own.
pub fn read_import(source: Source, known: Option<&Identities>) -> Result<Vec<Imported>> {
    if dotenv::is_dotenv(source.text()) {
        return Ok(vec![dotenv::read(source, &[])?]);
    }

    let documents = yaml::parse(source.private())?;
    let mut found = Vec::new();
    for (plain, document) in in_clear(&documents, known)?.iter().zip(&documents) {
        collect_secrets(plain, document, &mut found)
            .map_err(|fault| fault.blamed_on(&document.span))?;
    }

    // sops has rewritten an encrypted file, so there is nothing left to put in quotes.
    if is_encrypted(&documents) {
        for doubt in found.iter_mut().flat_map(|secret| &mut secret.doubts) {
            doubt.severity = Severity::Warning;
        }
    }
    Ok(found)
}

/// Refuses two Secrets of one name, since only one of them can be meant.
pub fn check_distinct(secrets: &[Imported]) -> Result<(), Finding> {
    let mut namespaces = HashMap::new();
    for secret in secrets {
        let Some(name) = &secret.name else {
            continue;
        };
        let namespace = secret.namespace.as_deref();
        let Some(earlier) = namespaces.insert(name, namespace) else {
            continue;
        };

        let mut message = format!("two Secrets are named `{}`", name.escape_debug());
        if let (Some(earlier), Some(later)) = (earlier, namespace)
            && earlier != later
        {
            message += &format!(", in the namespaces {}", quoted([earlier, later]));
        }
        return Err(error(message).hint("give only the one that is meant"));
    }
    Ok(())
}

fn is_encrypted(documents: &[Node]) -> bool {
    documents
        .iter()
        .any(|document| document.get("sops").is_some())
}

/// The documents of a file, decrypted if they are encrypted.
fn in_clear(documents: &[Node], known: Option<&Identities>) -> Result<Vec<Decrypted>> {
    let Some(first) = documents.first() else {
        return Err(error("the file is empty").hint("check its name").into());
    };
    if !is_encrypted(documents) {
        return Ok(documents.iter().map(Decrypted::from_node).collect());
    }

    let metadata = Metadata::read(first)?;
    match known {
        Some(known) if known.has_any(metadata.recipients()) => sops::decrypt(documents, known),
        _ => sops::decrypt(documents, &keyring::find(metadata.recipients())?),
    }
}

/// `typed` is the same document as the file has it.
fn collect_secrets(document: &Decrypted, typed: &Node, found: &mut Vec<Imported>) -> Result<()> {
    let kind = text(document.get("kind"));
    let api_version = text(document.get("apiVersion"));
    let metadata = document.get("metadata");

    if kind == SECRET.name {
        check_group(SECRET, &api_version)?;
        let mut secret = Imported::named(metadata, metadata, secret_values(document)?);
        secret.doubts = doubts_of(typed);
        found.push(secret);
    } else if kind == SOPS_SECRET.name {
        check_group(SOPS_SECRET, &api_version)?;
        for (position, template) in templates(document).iter().enumerate() {
            let mut secret = Imported::named(template, metadata, template_values(template)?);
            secret.doubts = doubts_of(typed.nearest(&format!("/spec/secretTemplates/{position}")));
            found.push(secret);
        }
    } else if kind == "List" || kind == "SecretList" {
        for (position, item) in document.get("items").items().iter().enumerate() {
            collect_secrets(item, typed.nearest(&format!("/items/{position}")), found)?;
        }
    } else if api_version.is_empty() {
        let values = map_values(document)?;
        let mut doubts = Vec::new();
        for (key, value) in typed.entries() {
            // sops's own block holds no values, and has lists that are null.
            if key.value != "sops" {
                doubts.extend(as_typed::check_entry(key, value));
            }
        }
        found.push(Imported::unnamed(values, doubts));
    } else if kind.eq_ignore_ascii_case(SECRET.name) {
        let misspelt = error(format!("Kubernetes has no kind `{kind}`"));
        return Err(misspelt.hint("write `kind: Secret`").into());
    }
    Ok(())
}

/// Refuses another API's kind of the same name, whose fields may mean anything. A file written by
/// hand may have no `apiVersion`.
fn check_group(expected: Kind, api_version: &str) -> Result<(), Finding> {
    let is_expected = match api_version.split_once('/') {
        Some((group, _)) => !group.is_empty() && group == expected.group,
        None => api_version.is_empty() || api_version == expected.api_version(),
    };
    if is_expected {
        return Ok(());
    }
    let (kind, expected_version) = (expected.name, expected.api_version());
    Err(error(format!(
        "this is another API's {kind}: only `apiVersion: {expected_version}` can be imported"
    ))
    .hint("import the Kubernetes Secret that its operator makes, or take it out of the file"))
}

/// `secret` is a Secret, or a SopsSecret's template.
fn doubts_of(secret: &Node) -> Vec<Finding> {
    ["data", "stringData"]
        .into_iter()
        .filter_map(|field| secret.get(field))
        .flat_map(as_typed::check_yaml)
        .collect()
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
    /// `own` has the secret's name and labels. `metadata` is that of the manifest that holds it.
    fn named(own: &Decrypted, metadata: &Decrypted, values: Values) -> Self {
        let namespace = text(metadata.get("namespace"));
        Self {
            name: Some(text(own.get("name"))),
            namespace: Some(namespace).filter(|namespace| !namespace.is_empty()),
            argocd_type: text(own.get("labels").get(SECRET_TYPE)),
            values,
            doubts: Vec::new(),
        }
    }

    /// Fails if a value was lost, and else gives the warnings.
    pub fn take_warnings(&mut self) -> Result<Vec<Finding>> {
        let doubts = mem::take(&mut self.doubts);
        if doubts.iter().any(|doubt| doubt.severity == Severity::Error) {
            return Err(doubts.into());
        }
        Ok(doubts)
    }

    pub(super) fn unnamed(values: Values, doubts: Vec<Finding>) -> Self {
        Self {
            values,
            doubts,
            ..Self::default()
        }
    }
}
