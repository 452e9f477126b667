//! What can be known of a sealed file without a key. No message here ever holds a value.

use std::collections::BTreeSet;

use crate::kube::Labels;
use crate::kube::SOPS_SECRET_API;
use crate::sops::{Ciphertext, ENCRYPTED_KEYS, ENCRYPTED_REGEX, Metadata};
use crate::text::Error;
use crate::text::digest;
use crate::text::yaml::{self, Node};
use crate::text::{Finding, Result, Source, Span, error, quoted};
use crate::zone::model::Secret;
use crate::zone::model::SecretRef;
use serde_json::{Value, json};
use std::collections::HashMap;

pub struct SealedFile {
    pub document: Node,
}

/// A way in which a sealed file has fallen behind the spec.
pub struct Fault {
    pub why: String,
    pub span: Span,
}

impl SealedFile {
    /// Reads a file, and makes sure that it is one SopsSecret with nothing in clear that should not be.
    pub fn read(source: Source) -> Result<Self> {
        let file = Self {
            document: yaml::parse_one(source.private())?,
        };
        file.check_shape().map_err(|fault| {
            fault.hint("restore it from git, or move it away and `zonegen secret import` it")
        })?;
        Ok(file)
    }

    pub fn text(&self) -> &str {
        self.document.span.source().text()
    }

    fn template(&self) -> &Node {
        self.document.nearest("/spec/secretTemplates/0")
    }

    fn entries(&self) -> impl Iterator<Item = (&str, &Node)> {
        let maps = ENCRYPTED_KEYS
            .iter()
            .filter_map(|field| self.template().get(field));
        maps.flat_map(Node::entries)
            .map(|(key, value)| (key.as_str(), value))
    }

    pub fn keys(&self) -> BTreeSet<&str> {
        self.entries().map(|(key, _)| key).collect()
    }

    pub fn recipients(&self) -> BTreeSet<&str> {
        Metadata::read(&self.document)
            .map(|metadata| metadata.recipients().collect())
            .unwrap_or_default()
    }

    /// Ciphertexts that only files with the same data key can have in common.
    pub fn fingerprints(&self) -> impl Iterator<Item = &str> {
        let wrapped = Metadata::read(&self.document)
            .into_iter()
            .flat_map(|it| it.age)
            .map(|(_, wrapped)| wrapped);
        wrapped
            .chain(self.entries().filter_map(|(_, value)| value.text()))
            .filter(|text| !text.is_empty())
    }

    pub fn name(&self) -> (&str, &str) {
        let field = |key| {
            self.document
                .get("metadata")
                .and_then(|it| it.text_at(key))
                .unwrap_or_default()
        };
        (field("namespace"), field("name"))
    }

    fn annotation(&self, key: &str) -> &str {
        self.document
            .get("metadata")
            .and_then(|it| it.get("annotations")?.text_at(key))
            .unwrap_or_default()
    }

    fn check_shape(&self) -> Result<(), Finding> {
        let document = &self.document;
        let refuse = |node: &Node, message: &str| Err(error(message).at(&node.span));
        let metadata = Metadata::read(document)?;
        let templates = document
            .get("spec")
            .and_then(|it| it.get("secretTemplates"))
            .map_or(&[][..], Node::items);
        if document.text_at("kind") != Some("SopsSecret")
            || document.text_at("apiVersion") != Some(SOPS_SECRET_API)
            || templates.len() != 1
        {
            return refuse(document, "this is not a SopsSecret with one template");
        }
        for (key, value) in self.entries().filter(|(_, value)| value.text() != Some("")) {
            match value
                .text()
                .and_then(Ciphertext::parse)
                .map(|ciphertext| ciphertext.r#type)
            {
                Some("str") => {}
                Some(_) => {
                    return refuse(
                        value,
                        &format!("the value of `{key}` is not text: quote it in `sops edit`"),
                    );
                }
                None => return refuse(value, &format!("the value of `{key}` is not encrypted")),
            }
        }
        let shape: [(&str, &[&str]); 5] = [
            ("", &["apiVersion", "kind", "metadata", "spec", "sops"]),
            ("/metadata", &["name", "namespace", "annotations"]),
            (
                "/metadata/annotations",
                &["name", "namespace", SEALED_FOR, CLEAR_INPUTS],
            ),
            ("/spec", &["secretTemplates"]),
            (
                "/spec/secretTemplates/0",
                &[
                    "name",
                    "type",
                    "labels",
                    "annotations",
                    "data",
                    "stringData",
                ],
            ),
        ];
        for (pointer, known) in shape {
            if let Some((key, _)) = document
                .nearest(pointer)
                .entries()
                .iter()
                .find(|(key, _)| !known.contains(&key.as_str()))
            {
                return Err(error(
                    "zonegen does not know this field, which may hold a value in clear",
                )
                .at(&key.span));
            }
        }
        if let Some(field) = ENCRYPTED_KEYS
            .iter()
            .filter_map(|it| self.template().get(it))
            .find(|it| it.text().is_some() || !it.items().is_empty())
        {
            return refuse(field, "this is not a map of encrypted values");
        }
        let annotations = document
            .get("metadata")
            .and_then(|it| it.get("annotations"));
        let mut clear_maps = ["labels", "annotations"]
            .iter()
            .filter_map(|it| self.template().get(it))
            .chain(annotations);
        if let Some(field) = clear_maps.find(|it| it.text().is_some() || !it.items().is_empty()) {
            return refuse(field, "this is not a map, and may be a value in clear");
        }
        let sops = metadata.node;
        if sops
            .entries()
            .iter()
            .any(|(key, value)| key.value != "age" && !value.items().is_empty())
        {
            return refuse(
                sops,
                "this file can also be opened by keys other than age's",
            );
        }
        let has_mac = sops.text_at("mac").and_then(Ciphertext::parse).is_some()
            && !metadata.mac_only_encrypted();
        if !has_mac
            || sops.text_at("encrypted_regex") != Some(ENCRYPTED_REGEX)
            || self.text().contains(yaml::SKIP_MARKER)
        {
            return refuse(
                sops,
                &format!("this file needs a full MAC and `encrypted_regex: {ENCRYPTED_REGEX}`"),
            );
        }
        Ok(())
    }

    /// Everything in which the file differs from the spec.
    pub fn faults(&self, secret: &Secret) -> Vec<Fault> {
        let mut faults = Vec::new();
        let mut expect = |holds: bool, pointer: &str, why: &dyn Fn() -> String| {
            faults.extend((!holds).then(|| Fault {
                why: why(),
                span: self.document.nearest(pointer).span.clone(),
            }));
        };
        let (template, (namespace, name)) = (self.template(), self.name());
        let named = name == secret.name.value && template.text_at("name") == Some(name);
        expect(named, "/metadata/name", &|| {
            format!("it is sealed under the name `{name}`")
        });
        expect(
            namespace == secret.namespace,
            "/metadata/namespace",
            &|| format!("it is sealed for the namespace `{namespace}`"),
        );

        let (have, want) = (
            self.recipients(),
            secret
                .recipients
                .iter()
                .map(|it| it.as_str())
                .collect::<BTreeSet<_>>(),
        );
        let short = |keys: Vec<&&str>| quoted(keys.iter().map(|key| crate::sops::abbreviate(key)));
        expect(have.is_subset(&want), "/sops/age", &|| {
            format!(
                "it still opens for {}",
                short(have.difference(&want).collect())
            )
        });
        expect(want.is_subset(&have), "/sops/age", &|| {
            format!(
                "it does not open for {}",
                short(want.difference(&have).collect())
            )
        });
        expect(!self.has_lost_recipient(), "/sops/age", &|| {
            "it lost a recipient, who still knows its data key".to_owned()
        });

        let (have, want) = (
            self.keys(),
            secret.sealed_keys().into_iter().collect::<BTreeSet<_>>(),
        );
        let at = "/spec/secretTemplates/0";
        expect(want.is_subset(&have), at, &|| {
            format!("it lacks the key {}", quoted(want.difference(&have)))
        });
        expect(have.is_subset(&want), at, &|| {
            format!(
                "it has the undeclared key {}",
                quoted(have.difference(&want))
            )
        });
        expect(
            template.text_at("type").unwrap_or("Opaque") == secret.r#type,
            at,
            &|| "its type has changed".to_owned(),
        );
        for (field, wanted) in [
            ("labels", &secret.labels),
            ("annotations", &secret.annotations),
        ] {
            let entries = template.get(field).map_or(&[][..], Node::entries).iter();
            let found: Labels = entries
                .map(|(key, it)| (key.value.clone(), it.text().unwrap_or_default().to_owned()))
                .collect();
            expect(found == *wanted, at, &|| {
                format!("its {field} have changed")
            });
        }
        expect(
            self.annotation(CLEAR_INPUTS) == clear_inputs(secret),
            "/metadata",
            &|| "a value given in the spec has changed".to_owned(),
        );
        faults
    }

    pub fn has_lost_recipient(&self) -> bool {
        let present: Vec<String> = self.recipients().into_iter().map(digest::short).collect();
        self.annotation(SEALED_FOR)
            .split_whitespace()
            .any(|sealed_for| !present.iter().any(|it| it == sealed_for))
    }
}

/// Short digests of the recipients that the data key was first wrapped for. `sops updatekeys` leaves them behind.
pub const SEALED_FOR: &str = "zonegen/sealed-for";

/// The sealed inputs that are no secret, so that a build with no key can tell when the spec has changed them.
pub const CLEAR_INPUTS: &str = "zonegen/inputs";

pub const SEALED: &str = "# Sealed by zonegen";

const DRAW: &str = " build, draw ";

/// Marks a file whose values a build drew unasked, so that it can be told from a change that someone meant.
/// The mark comes from the ciphertext, and is a comment: sops keeps it, and no MAC covers it.
pub fn mark_draw(text: &str) -> String {
    text.replacen(SEALED, &format!("{SEALED}{DRAW}{}", digest::short(text)), 1)
}

pub fn draw_of(text: &str) -> Option<&str> {
    text.strip_prefix(SEALED)?
        .strip_prefix(DRAW)?
        .split('.')
        .next()
}

pub fn clear_inputs(secret: &Secret) -> String {
    let inputs: Value = secret
        .clear_values()
        .chain(secret.registry.iter().map(|it| ("/registry", it.as_str())))
        .collect();
    if inputs == json!({}) {
        String::new()
    } else {
        inputs.to_string()
    }
}

pub enum State {
    Missing,
    Sealed(SealedFile),
    Stale(SealedFile, Vec<Fault>),
    Broken(Error),
}

impl State {
    pub fn file(&self) -> Option<&SealedFile> {
        match self {
            Self::Sealed(file) | Self::Stale(file, _) => Some(file),
            Self::Missing | Self::Broken(_) => None,
        }
    }

    /// As `secret list` and the report say it.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Missing => "missing",
            Self::Sealed(_) => "sealed",
            Self::Stale(..) => "stale",
            Self::Broken(_) => "invalid",
        }
    }
}

#[derive(Default)]
pub struct Gathered {
    pub files: HashMap<SecretRef, String>,
    /// The references of those that were sealed just now, and exist only in memory.
    pub fresh: Vec<SecretRef>,
}

/// The error for a secret that has no file, although `holder` shows that it once had.
pub fn lost(secret: &Secret, holder: &str) -> Finding {
    let reference = &secret.reference;
    let hint = format!(
        "restore the file, or follow a rename with `zonegen secret mv`; for new values, run `zonegen secret set {reference}`"
    );
    error(format!(
        "secret {reference} has no sealed file, but {holder} has it: it must not get a new value by accident"
    ))
    .at(&secret.name.span)
    .hint(hint)
}
