//! Opens any age-encrypted sops YAML or JSON, and always verifies its MAC.

use regex::Regex;
use secrecy::zeroize::Zeroizing;
use sha2::{Digest, Sha256, Sha512};

use super::cipher::DataKey;
use super::{Ciphertext, Identities, mac_text};
use crate::text::yaml::{Kind, Node, Scalar};
use crate::text::{Finding, Result, Span, error};

/// A document in clear. Every scalar is the bytes that a Secret would hold for it.
pub enum Plain {
    Null,
    Bytes(Zeroizing<Vec<u8>>),
    List(Vec<Plain>),
    Map(Vec<(String, Plain)>),
}

impl Plain {
    /// A document that was never encrypted, its scalars as typed.
    pub fn of(node: &Node) -> Self {
        match &node.kind {
            Kind::List(items) => Self::List(items.iter().map(Self::of).collect()),
            Kind::Map(entries) => Self::Map(
                entries
                    .iter()
                    .map(|(key, it)| (key.value.clone(), Self::of(it)))
                    .collect(),
            ),
            Kind::Scalar { .. } => node.text().map_or(Self::Null, Self::text),
        }
    }

    fn text(text: &str) -> Self {
        Self::Bytes(Zeroizing::new(text.into()))
    }

    pub fn get(&self, key: &str) -> &Self {
        self.entries()
            .iter()
            .find(|(name, _)| name == key)
            .map_or(&Self::Null, |(_, value)| value)
    }

    pub fn entries(&self) -> &[(String, Self)] {
        if let Self::Map(entries) = self {
            entries
        } else {
            &[]
        }
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self {
            items
        } else {
            &[]
        }
    }

    pub fn bytes(&self) -> &[u8] {
        if let Self::Bytes(bytes) = self {
            bytes
        } else {
            &[]
        }
    }
}

/// A file's `sops` block, which can be read without a key.
pub struct Metadata<'a> {
    pub node: &'a Node,
    /// Each recipient, with the data key as wrapped for it.
    pub age: Vec<(&'a str, &'a str)>,
}

impl<'a> Metadata<'a> {
    pub fn read(document: &'a Node) -> Result<Self, Finding> {
        let absent = || error("this file is not encrypted with sops").at(&document.span);
        let node = document
            .get("sops")
            .filter(|node| !node.entries().is_empty())
            .ok_or_else(absent)?;
        let group = match node.get("key_groups").map_or(&[][..], Node::items) {
            [] => node,
            [only] => only,
            _ => {
                return Err(error("several key groups are not supported")
                    .at(&node.span)
                    .hint("open it with sops"));
            }
        };
        let entries = group.get("age").map_or(&[][..], Node::items).iter();
        let age: Vec<_> = entries
            .filter_map(|entry| entry.text_at("recipient").zip(entry.text_at("enc")))
            .collect();
        if age.is_empty() {
            return Err(error("this file has no age recipient")
                .at(&node.span)
                .hint("open it with sops"));
        }
        Ok(Self { node, age })
    }

    pub fn recipients(&self) -> impl Iterator<Item = &'a str> {
        self.age.iter().map(|(recipient, _)| *recipient)
    }

    pub fn mac_only_encrypted(&self) -> bool {
        self.node.text_at("mac_only_encrypted") == Some("true")
    }

    fn selector(&self) -> Result<Selector, Finding> {
        let field = |name| self.node.text_at(name).filter(|text| !text.is_empty());
        let suffix = |text| format!("{}$", regex::escape(text));
        let (pattern, encrypts) = if let Some(text) = field("encrypted_regex") {
            (text.to_owned(), true)
        } else if let Some(text) = field("unencrypted_regex") {
            (text.to_owned(), false)
        } else if let Some(text) = field("encrypted_suffix") {
            (suffix(text), true)
        } else if field("encrypted_comment_regex")
            .or(field("unencrypted_comment_regex"))
            .is_some()
        {
            return Ok(Selector::Comments);
        } else {
            (
                suffix(field("unencrypted_suffix").unwrap_or("_unencrypted")),
                false,
            )
        };
        let invalid = |_| error("the selector is not a regular expression").at(&self.node.span);
        Ok(Selector::Keys {
            pattern: Regex::new(&pattern).map_err(invalid)?,
            encrypts,
        })
    }
}

enum Selector {
    Keys {
        pattern: Regex,
        encrypts: bool,
    },
    /// Comments choose the values. The ciphertext shows which, and the MAC vouches for that.
    Comments,
}

/// Every document of a file in clear, without its `sops` block.
pub fn decrypt(documents: &[Node], identities: &Identities) -> Result<Vec<Plain>> {
    let first = documents
        .first()
        .ok_or_else(|| error("the file is empty"))?;
    let metadata = Metadata::read(first)?;
    let at = &metadata.node.span;
    if !metadata
        .recipients()
        .any(|recipient| identities.get(recipient).is_some())
    {
        return Err(error("none of your age identities opens this file")
            .at(at)
            .hint(Identities::HINT)
            .into());
    }
    let key = metadata
        .age
        .iter()
        .find_map(|(recipient, wrapped)| identities.unwrap(recipient, wrapped));
    let mut opener = Opener {
        key: key.ok_or_else(|| tampered("its data key does not open", at))?,
        selector: metadata.selector()?,
        hashes_clear: !metadata.mac_only_encrypted(),
        digest: Sha512::new(),
    };
    if !opener.hashes_clear {
        opener.digest.update(Sha256::digest("sops"));
    }
    let open = |document: &Node| match &document.kind {
        Kind::Map(_) => opener.map(
            document
                .entries()
                .iter()
                .filter(|(key, _)| key.value != "sops"),
            "",
            false,
        ),
        _ => Err(tampered("a document is not a map", &document.span)),
    };
    let plain = documents.iter().map(open).collect::<Result<Vec<_>, _>>()?;
    let (mac, modified) = (
        metadata.node.text_at("mac"),
        metadata.node.text_at("lastmodified"),
    );
    let mac = mac
        .and_then(Ciphertext::parse)
        .zip(modified)
        .and_then(|(mac, time)| opener.key.decrypt(&mac, time));
    if mac.is_none_or(|mac| *mac != mac_text(opener.digest).as_bytes()) {
        return Err(tampered("its MAC does not match", at).into());
    }
    Ok(plain)
}

fn tampered(sign: &str, span: &Span) -> Finding {
    error(format!("this file was changed without its key: {sign}"))
        .at(span)
        .hint("restore it from git history")
}

struct Opener {
    key: DataKey,
    selector: Selector,
    hashes_clear: bool,
    digest: Sha512,
}

impl Opener {
    fn map<'a>(
        &mut self,
        entries: impl Iterator<Item = &'a (crate::text::Text, Node)>,
        path: &str,
        matched: bool,
    ) -> Result<Plain, Finding> {
        let mut plain = Vec::new();
        for (key, value) in entries {
            let matched = matched
                || matches!(&self.selector, Selector::Keys { pattern, .. } if pattern.is_match(key));
            plain.push((
                key.value.clone(),
                self.node(value, &format!("{path}{key}:"), matched)?,
            ));
        }
        Ok(Plain::Map(plain))
    }

    fn node(&mut self, node: &Node, path: &str, matched: bool) -> Result<Plain, Finding> {
        match &node.kind {
            Kind::Map(entries) => self.map(entries.iter(), path, matched),
            Kind::List(items) => {
                let is_comment = |item: &Node| {
                    item.text()
                        .and_then(Ciphertext::parse)
                        .is_some_and(|it| it.r#type == "comment")
                };
                let items = items.iter().filter(|item| !is_comment(item));
                items
                    .map(|item| self.node(item, path, matched))
                    .collect::<Result<_, _>>()
                    .map(Plain::List)
            }
            Kind::Scalar { .. } if node.is_null() => Ok(Plain::Null),
            Kind::Scalar { text, plain } => {
                let ciphertext = Ciphertext::parse(text);
                let encrypted = match self.selector {
                    Selector::Keys { encrypts, .. } => matched == encrypts,
                    Selector::Comments => ciphertext.is_some(),
                };
                if !encrypted || text.is_empty() {
                    if self.hashes_clear {
                        self.digest.update(if *plain {
                            canonical(text)
                        } else {
                            text.clone()
                        });
                    }
                    return Ok(Plain::text(text));
                }
                let ciphertext =
                    ciphertext.ok_or_else(|| tampered("a value is not encrypted", &node.span))?;
                let bytes = self.key.decrypt(&ciphertext, path);
                let mut bytes =
                    bytes.ok_or_else(|| tampered("a value does not decrypt", &node.span))?;
                self.digest.update(&*bytes);
                if ciphertext.r#type == "bool" {
                    bytes.make_ascii_lowercase();
                }
                Ok(Plain::Bytes(bytes))
            }
        }
    }
}

/// An unquoted scalar as sops hashes it.
fn canonical(text: &str) -> String {
    match Scalar::of(text) {
        Scalar::Bool(value) => if value { "True" } else { "False" }.to_owned(),
        Scalar::Int(number) => number.to_string(),
        Scalar::Float(number) => number.to_string(),
        _ => match text {
            ".inf" => "+Inf",
            "-.inf" => "-Inf",
            ".nan" => "NaN",
            _ => text,
        }
        .to_owned(),
    }
}
