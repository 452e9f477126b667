//! The YAML tree, with aliases and merge keys already applied.
//!
//! The accessors never fail: `items` of what is not a list, and `entries` of what is not a map,
//! are empty.

use std::sync::Arc;

use super::scalar;
use crate::text::{Inclusion, Span, Text, pointer};

/// So many bytes of text weigh as much as one node.
const BYTES_PER_NODE: usize = 64;

#[derive(Clone, Debug)]
pub struct Node {
    /// Where a finding about this node points. That is the node's own text, except for a list, a
    /// map or a null that is a map's value: those point at their key.
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Scalar {
        text: String,
        /// YAML's word for unquoted. Only a plain scalar may mean a number, a boolean or null.
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<(Text, Node)>),
}

impl Node {
    pub fn null(span: &Span) -> Self {
        Self {
            span: span.clone(),
            kind: Kind::Scalar {
                text: String::new(),
                plain: true,
            },
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.kind, Kind::Scalar { text, plain: true } if scalar::is_null(text))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.kind, Kind::List(_))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.kind, Kind::Map(_))
    }

    /// The text of a scalar that is not null.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.kind {
            Kind::List(items) => items,
            _ => &[],
        }
    }

    pub fn entries(&self) -> &[(Text, Node)] {
        match &self.kind {
            Kind::Map(entries) => entries,
            _ => &[],
        }
    }

    /// The entries of the map under `key`, if there is one.
    pub fn entries_at(&self, key: &str) -> &[(Text, Node)] {
        self.get(key).map_or(&[], Node::entries)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        let (_, value) = self.entries().iter().find(|(name, _)| name.value == key)?;
        Some(value)
    }

    pub fn entries_mut(&mut self) -> &mut [(Text, Node)] {
        match &mut self.kind {
            Kind::Map(entries) => entries,
            _ => &mut [],
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Node> {
        let mut entries = self.entries_mut().iter_mut();
        let (_, value) = entries.find(|(name, _)| name.value == key)?;
        Some(value)
    }

    /// Whether the keys lead to a value that is not null.
    pub fn has(&self, keys: &[&str]) -> bool {
        let field = keys.iter().try_fold(self, |node, key| node.get(key));
        field.is_some_and(|field| !field.is_null())
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// The manifests in this document: its `items` if its kind ends in `List`, as `List` and
    /// `ConfigMapList` do, or else the document itself.
    pub fn manifests(&self) -> &[Node] {
        let kind = self.text_at("kind").unwrap_or_default();
        // A custom kind such as `AllowList` has no list of `items`, and is one manifest.
        if kind.ends_with("List")
            && let Some(items) = self.get("items")
            && (items.is_list() || items.is_null())
        {
            return items.items();
        }
        std::slice::from_ref(self)
    }

    /// The deepest node that exists along a JSON pointer.
    pub fn nearest(&self, pointer: &str) -> &Node {
        let mut node = self;
        for key in pointer::keys(pointer) {
            match node.child(&key) {
                Some(child) => node = child,
                None => break,
            }
        }
        node
    }

    /// The value of a map's key, or the item at a list's position.
    fn child(&self, key: &str) -> Option<&Node> {
        match &self.kind {
            Kind::List(items) => items.get(key.parse::<usize>().ok()?),
            _ => self.get(key),
        }
    }

    /// The values in and below this node, with long text counted as several.
    pub fn weight(&self) -> usize {
        let below: usize = match &self.kind {
            Kind::Scalar { text, .. } => text.len() / BYTES_PER_NODE,
            Kind::List(items) => items.iter().map(Self::weight).sum(),
            Kind::Map(entries) => entries.iter().map(|(_, value)| value.weight()).sum(),
        };
        1 + below
    }

    /// Marks every place in and below this node as brought in by another line.
    pub fn include_by(&mut self, inclusion: &Arc<Inclusion>) {
        self.span.include_by(inclusion);
        match &mut self.kind {
            Kind::Scalar { .. } => {}
            Kind::List(items) => {
                for item in items {
                    item.include_by(inclusion);
                }
            }
            Kind::Map(entries) => {
                for (key, value) in entries {
                    key.span.include_by(inclusion);
                    value.include_by(inclusion);
                }
            }
        }
    }

    /// Masks every value in and below this node, in any finding that quotes its line.
    ///
    /// The marks go on the file, which all its nodes share, so `&self` is enough.
    pub fn conceal(&self) {
        // The span of a null is its key, which is no secret.
        if self.text().is_some() {
            self.span.conceal();
        }
        for item in self.items() {
            item.conceal();
        }
        for (_, value) in self.entries() {
            value.conceal();
        }
    }

    /// What this is, for "expected ..., found ...". Never the value itself, which may be a secret.
    pub fn describe(&self) -> &'static str {
        match self.kind {
            Kind::Scalar { .. } if self.is_null() => "nothing",
            Kind::Scalar { .. } => "a single value",
            Kind::List(_) => "a list",
            Kind::Map(_) => "a map",
        }
    }
}
