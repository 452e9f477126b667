//! A sealed file, and the parts of it that are in clear.

use std::collections::BTreeSet;

use super::annotations::SEALED_FOR;
use super::{Mismatch, mismatch, shape};
use crate::sops::{ENCRYPTED_KEYS, Metadata, WrappedKey};
use crate::text::yaml::{self, Node};
use crate::text::{Result, Source, digest};
use crate::zone::model::{Owner, Secret, SecretRef};

/// The pointer to the file's one template, from which the operator makes the Secret.
pub(super) const TEMPLATE: &str = "/spec/secretTemplates/0";

pub struct SealedFile {
    pub document: Node,
}

impl SealedFile {
    /// Refuses anything but one SopsSecret that has no value in clear.
    pub fn read(source: Source) -> Result<Self> {
        let file = Self {
            document: yaml::parse_one(source.private())?,
        };
        shape::check(&file).map_err(|fault| {
            fault.hint("restore it from git, or move it away and `zonegen secret import` it")
        })?;
        Ok(file)
    }

    pub fn text(&self) -> &str {
        self.document.span.source().text()
    }

    /// The namespace and the name of the SopsSecret. A missing one is empty, and so matches no
    /// declared secret.
    pub fn name(&self) -> (&str, &str) {
        let text = |key| self.metadata(key).and_then(Node::text).unwrap_or_default();
        (text("namespace"), text("name"))
    }

    /// `<namespace>/<name>`, or the reference of a shared secret.
    pub fn sealed_as(&self) -> String {
        match self.name() {
            ("", name) => SecretRef::new(Owner::Zone, name).to_string(),
            (namespace, name) => format!("{namespace}/{name}"),
        }
    }

    /// The keys of the Secret.
    pub fn keys(&self) -> BTreeSet<&str> {
        self.encrypted_values().map(|(key, _)| key).collect()
    }

    pub fn recipients(&self) -> BTreeSet<&str> {
        self.wrapped_keys()
            .map(|wrapped| wrapped.recipient)
            .collect()
    }

    /// The file's ciphertexts, which tell where it came from: two files have a ciphertext in common
    /// only if they share their data key.
    pub fn fingerprints(&self) -> impl Iterator<Item = &str> {
        let of_keys = self.wrapped_keys().map(|wrapped| wrapped.ciphertext);
        let of_values = self.encrypted_values().filter_map(|(_, node)| node.text());
        of_keys.chain(of_values).filter(|text| !text.is_empty())
    }

    /// Whether a recipient was taken out of the file without a change of its data key.
    pub fn has_lost_recipient(&self) -> bool {
        let present: Vec<String> = self.recipients().into_iter().map(digest::short).collect();
        self.annotation(SEALED_FOR)
            .split_whitespace()
            .any(|original| !present.iter().any(|digest| digest == original))
    }

    /// Every way in which the file differs from what the spec says of `secret`.
    pub fn mismatches(&self, secret: &Secret) -> Vec<Mismatch> {
        mismatch::find_all(self, secret)
    }

    pub(super) fn template(&self) -> &Node {
        self.document.nearest(TEMPLATE)
    }

    pub(super) fn encrypted_values(&self) -> impl Iterator<Item = (&str, &Node)> {
        ENCRYPTED_KEYS
            .iter()
            .filter_map(|field| self.template().get(field))
            .flat_map(Node::entries)
            .map(|(key, value)| (key.as_str(), value))
    }

    /// A field of the SopsSecret's `metadata`.
    pub(super) fn metadata(&self, key: &str) -> Option<&Node> {
        self.document.get("metadata")?.get(key)
    }

    /// Empty if the SopsSecret has no such annotation.
    pub(super) fn annotation(&self, key: &str) -> &str {
        self.metadata("annotations")
            .and_then(|annotations| annotations.text_at(key))
            .unwrap_or_default()
    }

    fn wrapped_keys(&self) -> impl Iterator<Item = WrappedKey<'_>> {
        // `read` has refused any file whose `sops` block cannot be read.
        Metadata::read(&self.document)
            .map(|sops| sops.wrapped_keys)
            .unwrap_or_default()
            .into_iter()
    }
}
