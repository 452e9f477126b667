//! The YAML tree, with aliases and merge keys already applied.

use crate::text::{Span, Text};

#[derive(Clone, Debug)]
pub struct Node {
    /// A scalar's own text; for a collection or an empty value, the key that names it, where there is one.
    pub span: Span,
    pub kind: Kind,
}

#[derive(Clone, Debug)]
pub enum Kind {
    /// `plain` scalars were written without quotes, so they may mean a number, a boolean or null.
    Scalar {
        text: String,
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
        matches!(&self.kind, Kind::Scalar { text, plain: true } if super::data::is_null(text))
    }

    /// The text of a scalar that is not null.
    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            Kind::Scalar { text, .. } if !self.is_null() => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Node] {
        if let Kind::List(items) = &self.kind {
            items
        } else {
            &[]
        }
    }

    pub fn entries(&self) -> &[(Text, Node)] {
        if let Kind::Map(entries) = &self.kind {
            entries
        } else {
            &[]
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries()
            .iter()
            .find(|(name, _)| name.value == key)
            .map(|(_, value)| value)
    }

    pub fn text_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.text()
    }

    /// The manifests of a `kind: List`, or else this one.
    pub fn unlisted(&self) -> &[Node] {
        let is_list = self
            .text_at("kind")
            .is_some_and(|kind| kind.ends_with("List"));
        self.get("items")
            .filter(|items| is_list && (items.is_null() || matches!(items.kind, Kind::List(_))))
            .map_or(std::slice::from_ref(self), Node::items)
    }

    /// The deepest node that exists along a JSON pointer.
    pub fn nearest(&self, pointer: &str) -> &Node {
        let mut node = self;
        for token in pointer.split('/').skip(1) {
            let key = token.replace("~1", "/").replace("~0", "~");
            match node
                .get(&key)
                .or_else(|| node.items().get(key.parse::<usize>().ok()?))
            {
                Some(child) => node = child,
                None => break,
            }
        }
        node
    }

    /// Keeps every value below this node out of findings.
    pub fn conceal(&self) {
        match &self.kind {
            Kind::Scalar { .. } if self.is_null() => {}
            Kind::Scalar { .. } => self.span.conceal(),
            Kind::List(items) => items.iter().for_each(Node::conceal),
            Kind::Map(entries) => entries.iter().for_each(|(_, value)| value.conceal()),
        }
    }

    /// What this is, for "expected ..., found ...". Never the value itself.
    pub fn describe(&self) -> &'static str {
        match self.kind {
            Kind::Scalar { .. } if self.is_null() => "nothing",
            Kind::Scalar { .. } => "a single value",
            Kind::List(_) => "a list",
            Kind::Map(_) => "a map",
        }
    }
}
