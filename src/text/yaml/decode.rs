//! Typed reading of the tree. Unlike serde, it goes on after a fault, so that one run reports them all;
//! and each type gives its own JSON Schema, so that editors and zonegen cannot disagree.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Kind, Node, Scalar};
use crate::text::{Findings, Result, Span, Spanned, Text, error};

/// The named schemas that others refer to.
pub type Definitions = BTreeMap<&'static str, Value>;

pub trait Decode: Sized {
    /// Whether leaving the field out is an error.
    const REQUIRED: bool = true;

    /// Reads `node`. After reporting a fault it returns a stand-in.
    fn decode(node: &Node, findings: &mut Findings) -> Self;

    /// The value of a field that was left out of the map at `span`.
    fn absent(span: &Span) -> Self {
        Self::decode(&Node::null(span), &mut Findings::default())
    }

    fn schema(definitions: &mut Definitions) -> Value;

    /// Reads `node`, and stops if anything in it is wrong.
    fn from_node(node: &Node) -> Result<Self> {
        let mut findings = Findings::default();
        let value = Self::decode(node, &mut findings);
        findings.checkpoint().map(|()| value)
    }
}

pub(super) fn mismatch(node: &Node, expected: &str, hint: &str, findings: &mut Findings) {
    findings.push_unreadable(
        error(format!("expected {expected}, found {}", node.describe()))
            .at(&node.span)
            .hint(hint),
    );
}

pub(super) fn entries<'a>(node: &'a Node, findings: &mut Findings) -> &'a [(Text, Node)] {
    if !matches!(node.kind, Kind::Map(_)) && !node.is_null() {
        mismatch(
            node,
            "a map",
            "write `key: value` lines, with a space after each colon",
            findings,
        );
    }
    node.entries()
}

impl Decode for String {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        if node.text().is_none() {
            mismatch(
                node,
                "text",
                "give it one value, in quotes if it holds punctuation",
                findings,
            );
        }
        node.text().unwrap_or_default().to_owned()
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({"type": ["string", "number", "boolean"]})
    }
}

impl Decode for bool {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        if let Some(Scalar::Bool(value) | Scalar::OldBool(value)) = node.text().map(Scalar::of) {
            return value;
        }
        findings.push_unreadable(
            error("expected a boolean")
                .at(&node.span)
                .hint("write `true` or `false`"),
        );
        false
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({"type": "boolean"})
    }
}

impl Decode for u32 {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        node.text()
            .and_then(|text| text.parse().ok())
            .unwrap_or_else(|| {
                findings.push_unreadable(
                    error("expected a whole number")
                        .at(&node.span)
                        .hint("write digits only"),
                );
                0
            })
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({"type": "integer", "minimum": 0})
    }
}

impl Decode for Value {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        node.to_exact_value(findings)
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({})
    }
}

impl Decode for Node {
    fn decode(node: &Node, _: &mut Findings) -> Self {
        node.clone()
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({})
    }
}

impl<T: Decode> Decode for Spanned<T> {
    const REQUIRED: bool = T::REQUIRED;

    fn decode(node: &Node, findings: &mut Findings) -> Self {
        Spanned::new(T::decode(node, findings), &node.span)
    }

    fn schema(definitions: &mut Definitions) -> Value {
        T::schema(definitions)
    }
}

/// `None` only when left out: a key with nothing after it is a slip, not a choice.
impl<T: Decode> Decode for Option<T> {
    const REQUIRED: bool = false;

    fn decode(node: &Node, findings: &mut Findings) -> Self {
        Some(T::decode(node, findings))
    }

    fn absent(_: &Span) -> Self {
        None
    }

    fn schema(definitions: &mut Definitions) -> Value {
        T::schema(definitions)
    }
}

impl<T: Decode> Decode for Vec<T> {
    const REQUIRED: bool = false;

    fn decode(node: &Node, findings: &mut Findings) -> Self {
        if !matches!(node.kind, Kind::List(_)) && !node.is_null() {
            mismatch(
                node,
                "a list",
                "write `[a, b]`, or one `- item` to a line",
                findings,
            );
        }
        node.items()
            .iter()
            .map(|item| T::decode(item, findings))
            .collect()
    }

    fn schema(definitions: &mut Definitions) -> Value {
        json!({"type": ["array", "null"], "items": T::schema(definitions)})
    }
}

/// Things by name, sorted, so that the order in which they were written never shows in the output.
#[derive(Clone, Debug)]
pub struct Map<T>(Vec<(Text, T)>);

impl<T> Map<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0
            .binary_search_by(|(key, _)| key.as_str().cmp(name))
            .ok()
            .map(|index| &self.0[index].1)
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.0.iter().map(|(name, _)| name)
    }
}

impl<T> std::ops::Deref for Map<T> {
    type Target = [(Text, T)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: Decode> Decode for Map<T> {
    const REQUIRED: bool = false;

    fn decode(node: &Node, findings: &mut Findings) -> Self {
        let entries = entries(node, findings).iter();
        let mut decoded: Vec<_> = entries
            .map(|(name, value)| (name.clone(), T::decode(value, findings)))
            .collect();
        decoded.sort_by(|(a, _), (b, _)| a.value.cmp(&b.value));
        Self(decoded)
    }

    fn schema(definitions: &mut Definitions) -> Value {
        json!({"type": ["object", "null"], "additionalProperties": T::schema(definitions)})
    }
}

/// A field that takes a word or a map.
#[derive(Clone, Debug)]
pub enum Either<W, M> {
    Word(W),
    Map(M),
}

impl<W: Decode, M: Decode> Decode for Either<W, M> {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        match node.kind {
            Kind::Map(_) => Self::Map(M::decode(node, findings)),
            _ => Self::Word(W::decode(node, findings)),
        }
    }

    fn schema(definitions: &mut Definitions) -> Value {
        json!({"anyOf": [W::schema(definitions), M::schema(definitions)]})
    }
}
