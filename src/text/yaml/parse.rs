//! Builds the tree from the parser's events, within limits that hostile input cannot get round.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use granit_parser::{Event, Parser, ScalarStyle, Tag};

use super::{Kind, Node};
use crate::text::{Finding, Findings, Result, Source, Span, Spanned, Text, error};

const MAX_DEPTH: usize = 100;
const MAX_NODES: usize = 3_000_000;
/// What anchors and aliases may add to a file, in nodes; every 64 bytes of text count as one more.
const MAX_COPIED: usize = 1_000_000;
const NO_BREAK_HINT: &str =
    "there is a no-break space (U+00A0) here: replace it with an ordinary space";

/// Every document of a file but the empty ones.
pub fn parse(source: Source) -> Result<Vec<Node>> {
    documents(&Arc::new(source))
}

/// A file's only document.
pub fn parse_one(source: Source) -> Result<Node> {
    let source = Arc::new(source);
    let mut documents = documents(&source)?.into_iter();
    let first = documents
        .next()
        .unwrap_or_else(|| Node::null(&Span::new(&source, 0..0)));
    match documents.next() {
        Some(second) => {
            let extra = error("expected one YAML document, found another").at(&second.span);
            Err(extra
                .hint("remove the `---` above it, or move it to a file of its own")
                .into())
        }
        None => Ok(first),
    }
}

fn documents(source: &Arc<Source>) -> Result<Vec<Node>> {
    let mut builder = Builder::default();
    for event in Parser::new_from_str(source.text()) {
        let (event, span) = event.map_err(|fault| {
            let at = fault.marker().byte_offset().unwrap_or(0);
            syntax_error(&fault.info(), Span::new(source, at..at + 1))
        })?;
        builder.accept(event, Span::new(source, span.byte_range().unwrap_or(0..0)))?;
    }
    builder.findings.checkpoint()?;
    Ok(builder.documents)
}

fn syntax_error(message: &str, span: Span) -> Finding {
    // The parser looks ahead through brackets, and meets its own limit before ours.
    if message.contains("recursion limit") {
        return too_deep(&span);
    }
    let text = span.source().text();
    let near: Vec<&str> = text
        .lines()
        .skip(span.line().saturating_sub(2))
        .take(2)
        .collect();
    let hint = if text.lines().any(|line| line.starts_with("<<<<<<< ")) {
        "the file holds git's conflict markers: finish the merge"
    } else if near.iter().any(|line| line.starts_with("```")) {
        "these backticks are Markdown's: remove both lines"
    } else if message.contains("unknown anchor") {
        "define it with `&name` earlier in this file, or quote text that starts with `*`"
    } else if !text.starts_with('{')
        && near
            .iter()
            .any(|line| line.trim_start_matches(' ').starts_with('\t'))
    {
        "YAML is indented with spaces: replace the tabs"
    } else if near.iter().any(|line| line.contains('\u{a0}')) {
        NO_BREAK_HINT
    } else {
        "check the indentation here and on the line above, and quote text that holds `: `, `#` or brackets"
    };
    error(format!("invalid YAML: {message}"))
        .at(&span)
        .hint(hint)
}

fn too_deep(span: &Span) -> Finding {
    error(format!("nested more than {MAX_DEPTH} levels deep"))
        .at(span)
        .hint("flatten it")
}

/// Text pasted from a web page looks right, but its no-break spaces neither indent nor end a key.
fn has_false_space(plain: &str) -> bool {
    plain.starts_with('\u{a0}')
        || plain.ends_with('\u{a0}')
        || plain.starts_with("-\u{a0}")
        || plain.contains(":\u{a0}")
}

#[derive(Default)]
struct Builder {
    documents: Vec<Node>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Node, Size)>,
    nodes: usize,
    copied: usize,
    findings: Findings,
}

/// A collection whose end has not come yet. A map's children alternate between key and value.
struct Open {
    span: Span,
    anchor: usize,
    children: Vec<Node>,
    size: Size,
}

#[derive(Clone, Copy)]
struct Size {
    weight: usize,
    depth: usize,
}

impl Builder {
    fn accept(&mut self, event: Event, span: Span) -> Result<(), Finding> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let plain = match core_tag(tag.as_deref(), &span)? {
                    Some(tag) => tag != "str",
                    None => matches!(style, ScalarStyle::Plain { .. }),
                };
                if plain && has_false_space(&value) {
                    self.findings.push(
                        error("this looks like a space, and is none")
                            .at(&span)
                            .hint(NO_BREAK_HINT),
                    );
                }
                let size = Size {
                    weight: 1 + value.len() / 64,
                    depth: 0,
                };
                self.add(
                    Node {
                        span,
                        kind: Kind::Scalar {
                            text: value.into_owned(),
                            plain,
                        },
                    },
                    size,
                    anchor_id,
                )
            }
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                core_tag(tag.as_deref(), &span)?;
                self.check_depth(1, &span)?;
                self.open.push(Open {
                    span,
                    anchor: anchor_id,
                    children: Vec::new(),
                    size: Size {
                        weight: 1,
                        depth: 1,
                    },
                });
                Ok(())
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let Some(open) = self.open.pop() else {
                    return Ok(());
                };
                let is_list = matches!(event, Event::SequenceEnd { .. });
                let kind = if is_list {
                    Kind::List(open.children)
                } else {
                    Kind::Map(self.pair(open.children)?)
                };
                let span = Span::new(span.source(), open.span.range().start..span.range().end);
                self.add(Node { span, kind }, open.size, open.anchor)
            }
            Event::Alias { anchor_id, .. } => {
                let itself = || {
                    error("this alias is inside its own anchor")
                        .at(&span)
                        .hint("move it outside")
                };
                let size = self.anchors.get(&anchor_id).ok_or_else(itself)?.1;
                self.check_depth(size.depth, &span)?;
                self.charge(size, &span)?;
                self.add(self.anchors[&anchor_id].0.clone(), size, 0)
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, node: Node, size: Size, anchor: usize) -> Result<(), Finding> {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Err(
                error(format!("the file holds more than {MAX_NODES} values"))
                    .at(&node.span)
                    .hint("split it"),
            );
        }
        if anchor != 0 {
            self.charge(size, &node.span)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }
        match self.open.last_mut() {
            Some(parent) => {
                parent.size.weight += size.weight;
                parent.size.depth = parent.size.depth.max(size.depth + 1);
                parent.children.push(node);
            }
            None if node.is_null() => {}
            None => self.documents.push(node),
        }
        Ok(())
    }

    fn charge(&mut self, size: Size, span: &Span) -> Result<(), Finding> {
        self.copied += size.weight;
        if self.copied > MAX_COPIED {
            let message = format!("aliases expand to more than {MAX_COPIED} values");
            return Err(error(message).at(span).hint("use fewer or smaller anchors"));
        }
        Ok(())
    }

    fn check_depth(&self, more: usize, span: &Span) -> Result<(), Finding> {
        if self.open.len() + more > MAX_DEPTH {
            return Err(too_deep(span));
        }
        Ok(())
    }

    /// A map's entries: its own, then those of `<<` that it does not override.
    fn pair(&mut self, children: Vec<Node>) -> Result<Vec<(Text, Node)>, Finding> {
        let mut entries = Vec::with_capacity(children.len() / 2);
        let mut merged = Vec::new();
        let mut children = children.into_iter();
        while let (Some(key), Some(mut value)) = (children.next(), children.next()) {
            let Kind::Scalar { text, plain } = key.kind else {
                let hint =
                    "quote text that starts with `{` or `[`; render a template before it is read";
                return Err(error("a key must be text").at(&key.span).hint(hint));
            };
            if plain && text == "<<" {
                merged.extend(merged_entries(value)?);
                continue;
            }
            if value.text().is_none() {
                value.span = key.span.clone();
            }
            entries.push((
                Spanned {
                    value: text,
                    span: key.span,
                },
                value,
            ));
        }
        self.report_repeats(&entries);
        if !merged.is_empty() {
            let mut taken: HashSet<String> =
                entries.iter().map(|(key, _)| key.value.clone()).collect();
            entries.extend(
                merged
                    .into_iter()
                    .filter(|(key, _)| taken.insert(key.value.clone())),
            );
        }
        Ok(entries)
    }

    fn report_repeats(&mut self, entries: &[(Text, Node)]) {
        let mut keys: Vec<&Text> = entries.iter().map(|(key, _)| key).collect();
        keys.sort_by_key(|key| key.as_str());
        for pair in keys
            .windows(2)
            .filter(|pair| pair[0].value == pair[1].value)
        {
            // A pasted value can look like a key.
            let key = if pair[1].span.source().is_private() {
                "here".to_owned()
            } else {
                format!("`{}`", pair[1])
            };
            let repeated = error(format!("the key {key} is given twice")).at(&pair[1].span);
            self.findings.push(
                repeated
                    .also(&pair[0].span, "first given here")
                    .hint("merge the two, or remove one"),
            );
        }
    }
}

fn merged_entries(value: Node) -> Result<Vec<(Text, Node)>, Finding> {
    match value.kind {
        Kind::Map(entries) => Ok(entries),
        Kind::List(maps) => Ok(maps
            .into_iter()
            .map(merged_entries)
            .collect::<Result<Vec<_>, _>>()?
            .concat()),
        Kind::Scalar { .. } => Err(error("`<<` merges maps only")
            .at(&value.span)
            .hint("give it an alias of a map")),
    }
}

fn core_tag<'a>(tag: Option<&'a Tag>, span: &Span) -> Result<Option<&'a str>, Finding> {
    let known = |tag: &'a Tag| tag.core_suffix().filter(|name| *name != "binary");
    let unknown = || {
        error("YAML tags are not supported")
            .at(span)
            .hint("quote text that starts with `!`")
    };
    tag.map(|tag| known(tag).ok_or_else(unknown)).transpose()
}
