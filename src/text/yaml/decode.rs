//! Reads the tree into zonegen's own types.
//!
//! Unlike serde, it goes on after a fault, so that one run reports them all. Each type also gives
//! its own JSON Schema, so that editors and zonegen cannot disagree.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Node, Scalar};
use crate::text::{Findings, Result, Span, Spanned, Text, code};

code! {
    WRONG_TYPE {
        name: "wrong-type",
        severity: Error,
        waivable: false,
        finds: "A field has the wrong type of value, such as a single value where a list belongs, \
                or nothing after its colon.",
        why: "zonegen does not guess what was meant, since a wrong guess would reach the cluster.",
        example: "
            # zones/acme/projects/blog.yaml
            environments: [dev, prod]
        ",
        fix: "Write the type that the message names. `zonegen schema` gives the type of every \
              field, for your editor to check.",
    }
}

/// The named schemas that others refer to.
pub type Definitions = BTreeMap<&'static str, Value>;

/// A type that can be read from YAML.
pub trait Decode: Sized {
    /// Whether leaving the field out is an error.
    const REQUIRED: bool = true;

    /// Reads `node`. After reporting a fault it returns a stand-in.
    fn decode(node: &Node, findings: &mut Findings) -> Self;

    /// Reads `node` as the value of `key` in a [`Map`].
    fn decode_entry(_key: &str, node: &Node, findings: &mut Findings) -> Self {
        Self::decode(node, findings)
    }

    /// The value of a field that was left out of the map at `span`: whatever a null decodes to.
    /// Its findings are dropped, since `record!` reports a missing required field itself.
    fn absent(span: &Span) -> Self {
        Self::decode(&Node::null(span), &mut Findings::default())
    }

    /// The JSON Schema of what [`Self::decode`] accepts.
    fn schema(definitions: &mut Definitions) -> Value;

    /// Reads `node`, and stops if anything in it is wrong.
    fn from_node(node: &Node) -> Result<Self> {
        let mut findings = Findings::default();
        let value = Self::decode(node, &mut findings);
        findings.checkpoint()?;
        Ok(value)
    }
}

/// The entries of a node that must be a map, or empty.
pub(super) fn entries<'a>(node: &'a Node, findings: &mut Findings) -> &'a [(Text, Node)] {
    if !node.is_map() && !node.is_null() {
        let message = format!("expected a map, found {}", node.describe());
        let hint = "write `key: value` lines, with a space after each colon";
        report_wrong_type(node, &message, hint, findings);
    }
    node.entries()
}

/// The items of a node that must be a list, or empty.
fn items<'a>(node: &'a Node, findings: &mut Findings) -> &'a [Node] {
    if !node.is_list() && !node.is_null() {
        let message = format!("expected a list, found {}", node.describe());
        let hint = "write `[a, b]`, or one `- item` to a line";
        report_wrong_type(node, &message, hint, findings);
    }
    node.items()
}

fn report_wrong_type(node: &Node, message: &str, hint: &str, findings: &mut Findings) {
    findings.push_root_cause(WRONG_TYPE.finding(message).at(&node.span).hint(hint));
}

/// Any scalar but null, as it was typed.
impl Decode for String {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        if let Some(text) = node.text() {
            return text.to_owned();
        }
        let message = format!("expected text, found {}", node.describe());
        let hint = "give it one value, in quotes if it holds punctuation";
        report_wrong_type(node, &message, hint, findings);
        Self::new()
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
        let hint = "write `true` or `false`";
        report_wrong_type(node, "expected a boolean", hint, findings);
        false
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({"type": "boolean"})
    }
}

impl Decode for u32 {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        if let Some(Ok(number)) = node.text().map(str::parse) {
            return number;
        }
        let hint = "write digits only";
        report_wrong_type(node, "expected a whole number", hint, findings);
        0
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({"type": "integer", "minimum": 0})
    }
}

/// Users' own data, of any shape.
impl Decode for Value {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        node.to_exact_value(findings)
    }

    fn decode_entry(key: &str, node: &Node, findings: &mut Findings) -> Self {
        node.to_exact_value_of(key, findings)
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({})
    }
}

/// Left as it is, for a later step that knows its shape.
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

impl<T: Decode> Decode for Arc<T> {
    const REQUIRED: bool = T::REQUIRED;

    fn decode(node: &Node, findings: &mut Findings) -> Self {
        Arc::new(T::decode(node, findings))
    }

    fn schema(definitions: &mut Definitions) -> Value {
        T::schema(definitions)
    }
}

/// A field that has done its work on the tree before that is decoded. It is checked, and not kept.
pub type Applied<T> = PhantomData<T>;

impl<T: Decode> Decode for Applied<T> {
    const REQUIRED: bool = T::REQUIRED;

    fn decode(node: &Node, findings: &mut Findings) -> Self {
        T::decode(node, findings);
        Self
    }

    fn schema(definitions: &mut Definitions) -> Value {
        T::schema(definitions)
    }
}

/// `None` only when the key is left out. A key with nothing after it is decoded as a `T`, so that
/// a forgotten value is reported.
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
        items(node, findings)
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
        let position = self.0.binary_search_by(|(key, _)| key.as_str().cmp(name));
        let (_, value) = &self.0[position.ok()?];
        Some(value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    pub fn names(&self) -> impl Iterator<Item = &Text> {
        self.0.iter().map(|(name, _)| name)
    }
}

impl<T> Deref for Map<T> {
    type Target = [(Text, T)];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T: Decode> Decode for Map<T> {
    const REQUIRED: bool = false;

    fn decode(node: &Node, findings: &mut Findings) -> Self {
        let mut decoded: Vec<(Text, T)> = entries(node, findings)
            .iter()
            .map(|(name, value)| (name.clone(), T::decode_entry(name, value, findings)))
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
        if node.is_map() {
            Self::Map(M::decode(node, findings))
        } else {
            Self::Word(W::decode(node, findings))
        }
    }

    fn schema(definitions: &mut Definitions) -> Value {
        json!({"anyOf": [W::schema(definitions), M::schema(definitions)]})
    }
}
