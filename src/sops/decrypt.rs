//! Decrypts any sops YAML or JSON that has age recipients, and always verifies its MAC.

use super::cipher::DataKey;
use super::mac::Mac;
use super::metadata::ValueSelector;
use super::{Ciphertext, Decrypted, Identities, Metadata};
use crate::text::yaml::{Kind, Node, Scalar};
use crate::text::{Finding, Result, Span, Text, error};

/// Every document of a file in clear, without its `sops` block.
pub fn decrypt(documents: &[Node], identities: &Identities) -> Result<Vec<Decrypted>> {
    let Some(first) = documents.first() else {
        return Err(error("the file is empty").into());
    };
    let metadata = Metadata::read(first)?;

    let mut decryptor = Decryptor::new(&metadata, identities)?;
    let mut decrypted = Vec::new();
    for document in documents {
        decrypted.push(decryptor.document(document)?);
    }

    if !decryptor.matches_mac(&metadata) {
        return Err(tampered("its MAC does not match", &metadata.node.span).into());
    }
    Ok(decrypted)
}

/// Walks a file's documents in order, and works out their MAC as it goes.
struct Decryptor {
    data_key: DataKey,
    selector: ValueSelector,
    mac: Mac,
}

/// Where a value is in its document.
#[derive(Default)]
struct Position {
    /// The keys that lead to it, each followed by a colon. Lists add nothing.
    path: String,
    /// Whether the selector matches any of those keys.
    is_matched: bool,
}

impl Decryptor {
    fn new(metadata: &Metadata, identities: &Identities) -> Result<Self, Finding> {
        let mac = if metadata.mac_only_encrypted() {
            Mac::of_encrypted_values()
        } else {
            Mac::of_all_values()
        };
        Ok(Self {
            data_key: find_data_key(metadata, identities)?,
            selector: metadata.selector()?,
            mac,
        })
    }

    fn document(&mut self, document: &Node) -> Result<Decrypted, Finding> {
        let Kind::Map(entries) = &document.kind else {
            return Err(tampered("a document is not a map", &document.span));
        };
        let content = entries.iter().filter(|(key, _)| key.value != "sops");
        self.map(content, &Position::default())
    }

    fn node(&mut self, node: &Node, position: &Position) -> Result<Decrypted, Finding> {
        match &node.kind {
            Kind::Map(entries) => self.map(entries.iter(), position),
            Kind::List(items) => self.list(items, position),
            Kind::Scalar { .. } if node.is_null() => Ok(Decrypted::Null),
            Kind::Scalar { text, .. } if self.must_be_encrypted(text, position) => {
                self.encrypted_value(text, &node.span, position)
            }
            Kind::Scalar { text, plain } => {
                if *plain {
                    self.mac.add_clear(&as_sops_hashes_it(text));
                } else {
                    self.mac.add_clear(text);
                }
                Ok(Decrypted::from_text(text))
            }
        }
    }

    fn map<'a>(
        &mut self,
        entries: impl Iterator<Item = &'a (Text, Node)>,
        position: &Position,
    ) -> Result<Decrypted, Finding> {
        let mut decrypted = Vec::new();
        for (key, value) in entries {
            let below = Position {
                path: format!("{}{key}:", position.path),
                is_matched: position.is_matched || self.selector.matches(key),
            };
            decrypted.push((key.value.clone(), self.node(value, &below)?));
        }
        Ok(Decrypted::Map(decrypted))
    }

    fn list(&mut self, items: &[Node], position: &Position) -> Result<Decrypted, Finding> {
        let mut decrypted = Vec::new();
        for item in items {
            if !is_encrypted_comment(item) {
                decrypted.push(self.node(item, position)?);
            }
        }
        Ok(Decrypted::List(decrypted))
    }

    fn must_be_encrypted(&self, text: &str, position: &Position) -> bool {
        // sops never encrypts an empty string.
        if text.is_empty() {
            return false;
        }
        match self.selector {
            ValueSelector::EncryptedKeys(_) => position.is_matched,
            ValueSelector::UnencryptedKeys(_) => !position.is_matched,
            // The YAML tree has no comments, so the value's own form must tell. The MAC vouches
            // for the result.
            ValueSelector::Comments => Ciphertext::parse(text).is_some(),
        }
    }

    fn encrypted_value(
        &mut self,
        text: &str,
        span: &Span,
        position: &Position,
    ) -> Result<Decrypted, Finding> {
        let Some(ciphertext) = Ciphertext::parse(text) else {
            return Err(tampered("a value is not encrypted", span));
        };
        let Some(mut plaintext) = self.data_key.decrypt(&ciphertext, &position.path) else {
            return Err(tampered("a value does not decrypt", span));
        };
        self.mac.add_encrypted(&plaintext);

        // sops encrypts booleans as `True` and `False`.
        if ciphertext.value_type == "bool" {
            plaintext.make_ascii_lowercase();
        }
        Ok(Decrypted::Bytes(plaintext))
    }

    /// Whether the values seen so far are those for which the file's MAC was made.
    fn matches_mac(self, metadata: &Metadata) -> bool {
        let (Some(mac), Some(time)) = (metadata.mac(), metadata.node.text_at("lastmodified"))
        else {
            return false;
        };
        let recorded = self.data_key.decrypt(&mac, time);
        recorded.is_some_and(|recorded| *recorded == self.mac.finish().as_bytes())
    }
}

/// The file's data key, decrypted with the first of `identities` that opens it.
fn find_data_key(metadata: &Metadata, identities: &Identities) -> Result<DataKey, Finding> {
    let span = &metadata.node.span;
    if !identities.has_any(metadata.recipients()) {
        let no_identity = error("none of your age identities can decrypt this file");
        return Err(no_identity.at(span).hint(Identities::HINT));
    }

    metadata
        .wrapped_keys
        .iter()
        .find_map(|wrapped| identities.decrypt_data_key(wrapped))
        .ok_or_else(|| tampered("its data key does not decrypt", span))
}

/// Whether a list's item is really a comment. sops encrypts a comment inside a list as an item of
/// that list.
fn is_encrypted_comment(item: &Node) -> bool {
    let ciphertext = item.text().and_then(Ciphertext::parse);
    ciphertext.is_some_and(|ciphertext| ciphertext.value_type == "comment")
}

/// The text that goes into the MAC for an unquoted scalar. sops parses the scalar, and hashes its
/// own spelling of the result.
fn as_sops_hashes_it(unquoted: &str) -> String {
    match Scalar::of(unquoted) {
        Scalar::Bool(true) => "True".to_owned(),
        Scalar::Bool(false) => "False".to_owned(),
        Scalar::Int(number) => number.to_string(),
        Scalar::Float(number) => number.to_string(),
        _ => match unquoted {
            ".inf" => "+Inf".to_owned(),
            "-.inf" => "-Inf".to_owned(),
            ".nan" => "NaN".to_owned(),
            _ => unquoted.to_owned(),
        },
    }
}

fn tampered(evidence: &str, span: &Span) -> Finding {
    error(format!("this file was changed without its key: {evidence}"))
        .at(span)
        .hint("restore it from git history")
}
