//! A decrypted document. Its values are wiped from memory when it is dropped.

use secrecy::zeroize::Zeroizing;

use crate::text::yaml::{Kind, Node};

/// A document in plaintext.
pub enum Decrypted {
    Null,
    /// Any other scalar, as the bytes that a Kubernetes Secret would hold for it.
    Bytes(Zeroizing<Vec<u8>>),
    List(Vec<Decrypted>),
    Map(Vec<(String, Decrypted)>),
}

impl Decrypted {
    /// A document that was never encrypted. Its scalars stay as they were typed.
    pub fn from_node(node: &Node) -> Self {
        match &node.kind {
            Kind::Scalar { .. } => node.text().map_or(Self::Null, Self::from_text),
            Kind::List(items) => Self::List(items.iter().map(Self::from_node).collect()),
            Kind::Map(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| (key.value.clone(), Self::from_node(value)));
                Self::Map(entries.collect())
            }
        }
    }

    pub(super) fn from_text(text: &str) -> Self {
        Self::Bytes(Zeroizing::new(text.into()))
    }

    /// The value of a map's `key`, or null.
    pub fn get(&self, key: &str) -> &Self {
        self.entries()
            .iter()
            .find(|(name, _)| name == key)
            .map_or(&Self::Null, |(_, value)| value)
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &[(String, Self)] {
        match self {
            Self::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless this is a scalar.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Bytes(bytes) => bytes,
            _ => &[],
        }
    }
}
