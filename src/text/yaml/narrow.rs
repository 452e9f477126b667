//! Finds where, inside a manifest or a patch, one field of the resulting object was written.

use super::{Kind, Node, parse};
use crate::text::{Source, Span, pointer};

/// Anything longer, or indented further, is not parsed a second time for the sake of a line.
const MAX_BYTES: usize = 1 << 18;
const MAX_INDENT: usize = 200;

/// The key or the item inside `whole` whose path ends most like `field`, a JSON pointer. The ends
/// are compared since a patch may start anywhere in the object, and has its own positions in lists.
pub fn narrow(whole: &Span, field: &str) -> Option<Span> {
    let indent = whole.column() - 1;
    let written = with_its_value(whole, indent);
    if written.len() > MAX_BYTES || indent > MAX_INDENT {
        return None;
    }
    let text = " ".repeat(indent) + written;
    let documents = parse(Source::new(whole.file(), text)).ok()?;

    let wanted = pointer::keys(field);
    let mut search = Search {
        wanted: &wanted,
        path: Vec::new(),
        best: None,
    };
    search.visit(documents.first()?);

    let (_, found) = search.best?;
    let in_file = |offset: usize| (whole.range().start + offset).saturating_sub(indent);
    let range = in_file(found.range().start)..in_file(found.range().end);
    Some(Span::new(whole.source(), range))
}

/// The span's text. A map's span may be only its key, and then the block under the key is added.
fn with_its_value(span: &Span, indent: usize) -> &str {
    let rest = &span.source().text()[span.range().start..];
    if !rest[span.range().len()..].starts_with(':') {
        return span.text();
    }
    let is_inside = |line: &&str| {
        let content = line.trim_start();
        content.is_empty() || content.starts_with('#') || line.len() - content.len() > indent
    };
    let mut lines = rest.split_inclusive('\n');
    let key_line = lines.next().unwrap_or_default();
    let below: usize = lines.take_while(is_inside).map(str::len).sum();
    &rest[..key_line.len() + below]
}

struct Search<'a> {
    wanted: &'a [String],
    path: Vec<String>,
    best: Option<(Likeness, &'a Span)>,
}

/// How many last steps two paths share.
#[derive(PartialEq, PartialOrd)]
struct Likeness {
    at_any_position: usize,
    exactly: usize,
}

impl<'a> Search<'a> {
    fn visit(&mut self, node: &'a Node) {
        match &node.kind {
            Kind::Scalar { .. } => {}
            Kind::List(items) => {
                for (position, item) in items.iter().enumerate() {
                    self.visit_child(position.to_string(), &item.span, item);
                }
            }
            Kind::Map(entries) => {
                for (key, value) in entries {
                    self.visit_child(key.value.clone(), &key.span, value);
                }
            }
        }
    }

    fn visit_child(&mut self, step: String, span: &'a Span, child: &'a Node) {
        self.path.push(step);
        let likeness = self.likeness();
        let is_best = self.best.as_ref().is_none_or(|(best, _)| likeness > *best);
        if likeness.at_any_position > 0 && is_best {
            self.best = Some((likeness, span));
        }
        self.visit(child);
        self.path.pop();
    }

    fn likeness(&self) -> Likeness {
        let is_position = |step: &str| step.parse::<usize>().is_ok();
        let pairs = || self.path.iter().rev().zip(self.wanted.iter().rev());
        let alike = pairs().take_while(|(a, b)| a == b || (is_position(a) && is_position(b)));
        Likeness {
            at_any_position: alike.count(),
            exactly: pairs().take_while(|(a, b)| a == b).count(),
        }
    }
}
