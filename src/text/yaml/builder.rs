//! Builds the tree from the parser's events, within limits that hostile input cannot get round.
//! Aliases and merge keys are applied here.

use std::collections::{HashMap, HashSet};

use granit_parser::{Event, ScalarStyle, Tag};

use super::parse::{INVALID_YAML, NO_BREAK_SPACE, NO_BREAK_SPACE_HINT, UNSUPPORTED_YAML};
use super::{Kind, Node, Scalar};
use crate::text::{Finding, Findings, Result, Span, Spanned, Text, code};

code! {
    DUPLICATE_KEY {
        name: "duplicate-key",
        severity: Error,
        waivable: false,
        finds: "A map has the same key twice.",
        why: "Only one of the two values could be used, and the other would be lost unnoticed.",
        example: "
            # zones/acme/projects/blog.yaml
            environments: { dev: {} }
            environments: { prod: {} }
        ",
        fix: "Merge the two values under one key, or remove one.",
    }
}

code! {
    YAML_TOO_LARGE {
        name: "yaml-too-large",
        severity: Error,
        waivable: false,
        finds: "A file is nested more than 100 levels deep, holds more than 3 million values, or \
                has aliases that expand to more than 1 million.",
        why: "Without these limits, one small file could use up a build's memory.",
        example: r"
            $ yes - | head -n 101 | tr '\n' ' ' > zones/acme/zone.yaml
            $ zonegen check
        ",
        fix: "Flatten or split the file, or use fewer and smaller anchors.",
    }
}

const MAX_DEPTH: usize = 100;
const MAX_NODES: usize = 3_000_000;
/// The weight that anchors and aliases may add to a file.
const MAX_COPIED_WEIGHT: usize = 1_000_000;

/// The parser's number for an anchor.
type AnchorId = usize;
const NO_ANCHOR: AnchorId = 0;

type Entries = Vec<(Text, Node)>;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Strictness {
    #[default]
    Strict,
    Lenient,
}

#[derive(Default)]
pub struct Builder {
    strictness: Strictness,
    documents: Vec<Node>,
    /// The lists and maps that the next node lies in, the outermost first.
    open: Vec<OpenCollection>,
    anchors: HashMap<AnchorId, (Node, Size)>,
    node_count: usize,
    copied_weight: usize,
    /// Faults after which the rest of the file can still be read.
    findings: Findings,
}

/// A list or a map whose end has not come yet.
struct OpenCollection {
    start: usize,
    anchor: AnchorId,
    /// A map's children alternate between key and value.
    children: Vec<Node>,
    size: Size,
}

/// What it costs to copy a node.
#[derive(Clone, Copy)]
struct Size {
    /// Its [`Node::weight`], with the keys of its maps.
    weight: usize,
    /// The levels of collections in it.
    depth: usize,
}

impl Builder {
    pub fn new(strictness: Strictness) -> Self {
        Self {
            strictness,
            ..Self::default()
        }
    }

    pub fn accept(&mut self, event: Event, span: Span) -> Result<(), Finding> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                // A tag outranks the quotes: `!!str 1` is text, and `!!int "1"` a number.
                let plain = match self.tag_name(tag.as_deref(), &span)? {
                    Some(name) => name != "str",
                    None => matches!(style, ScalarStyle::Plain { .. }),
                };
                self.add_scalar(value.into_owned(), plain, span, anchor_id)
            }
            Event::SequenceStart { anchor_id, tag, .. }
            | Event::MappingStart { anchor_id, tag, .. } => {
                self.tag_name(tag.as_deref(), &span)?;
                self.open_collection(&span, anchor_id)
            }
            Event::SequenceEnd { .. } => {
                self.close_collection(&span, |children, _| Ok(Kind::List(children)))
            }
            Event::MappingEnd { .. } => {
                let strictness = self.strictness;
                self.close_collection(&span, |children, findings| {
                    assemble_map(children, strictness, findings)
                })
            }
            Event::Alias { anchor_id, .. } => self.add_alias(anchor_id, &span),
            _ => Ok(()),
        }
    }

    /// The documents that are not empty.
    pub fn finish(mut self) -> Result<Vec<Node>> {
        self.findings.checkpoint()?;
        Ok(self.documents)
    }

    fn tag_name<'a>(&self, tag: Option<&'a Tag>, span: &Span) -> Result<Option<&'a str>, Finding> {
        match standard_tag(tag, span) {
            Err(_) if self.strictness == Strictness::Lenient => Ok(Some("str")),
            name => name,
        }
    }

    fn add_scalar(
        &mut self,
        mut text: String,
        plain: bool,
        span: Span,
        anchor: AnchorId,
    ) -> Result<(), Finding> {
        if plain && self.strictness == Strictness::Lenient && text.contains('_') {
            // To Kubernetes, `1_000` is a number.
            let digits = text.replace('_', "");
            if !text.starts_with('_')
                && matches!(Scalar::of(&digits), Scalar::Int(_) | Scalar::Float(_))
            {
                text = digits;
            }
        }
        if plain && self.strictness == Strictness::Strict && has_misplaced_no_break_space(&text) {
            let misplaced = INVALID_YAML.finding("this is a no-break space");
            self.findings
                .push(misplaced.at(&span).hint(NO_BREAK_SPACE_HINT));
        }

        let kind = Kind::Scalar { text, plain };
        let node = Node { span, kind };
        let size = Size {
            weight: node.weight(),
            depth: 0,
        };
        self.add(node, size, anchor)
    }

    fn open_collection(&mut self, start: &Span, anchor: AnchorId) -> Result<(), Finding> {
        let size = Size {
            weight: 1,
            depth: 1,
        };
        self.check_depth(size, start)?;
        self.open.push(OpenCollection {
            start: start.range().start,
            anchor,
            children: Vec::new(),
            size,
        });
        Ok(())
    }

    /// `assemble` makes a list or a map of the innermost collection's children.
    fn close_collection(
        &mut self,
        end: &Span,
        assemble: impl FnOnce(Vec<Node>, &mut Findings) -> Result<Kind, Finding>,
    ) -> Result<(), Finding> {
        // The parser ends only what it has started, so there is always one.
        let Some(collection) = self.open.pop() else {
            return Ok(());
        };
        let node = Node {
            span: Span::new(end.source(), collection.start..end.range().end),
            kind: assemble(collection.children, &mut self.findings)?,
        };
        self.add(node, collection.size, collection.anchor)
    }

    fn add_alias(&mut self, anchor: AnchorId, span: &Span) -> Result<(), Finding> {
        // The parser refuses an anchor that it has not met, so this one has not ended yet.
        let Some(&(_, size)) = self.anchors.get(&anchor) else {
            let circular = UNSUPPORTED_YAML.finding("this alias is inside its own anchor");
            return Err(circular.at(span).hint("move it outside"));
        };
        self.check_depth(size, span)?;
        self.count_copy(size, span)?;

        let (anchored, _) = &self.anchors[&anchor];
        self.add(anchored.clone(), size, NO_ANCHOR)
    }

    /// Gives a finished node to the collection around it, or takes it as a document.
    fn add(&mut self, node: Node, size: Size, anchor: AnchorId) -> Result<(), Finding> {
        self.count_node(&node.span)?;
        if anchor != NO_ANCHOR {
            self.count_copy(size, &node.span)?;
            self.anchors.insert(anchor, (node.clone(), size));
        }

        if let Some(parent) = self.open.last_mut() {
            parent.size.weight += size.weight;
            parent.size.depth = parent.size.depth.max(size.depth + 1);
            parent.children.push(node);
        } else if !node.is_null() {
            self.documents.push(node);
        }
        Ok(())
    }

    fn count_node(&mut self, span: &Span) -> Result<(), Finding> {
        self.node_count += 1;
        if self.node_count > MAX_NODES {
            let message = format!("the file holds more than {MAX_NODES} values");
            return Err(YAML_TOO_LARGE.finding(message).at(span).hint("split it"));
        }
        Ok(())
    }

    fn count_copy(&mut self, size: Size, span: &Span) -> Result<(), Finding> {
        self.copied_weight += size.weight;
        if self.copied_weight > MAX_COPIED_WEIGHT {
            let message = format!("aliases expand to more than {MAX_COPIED_WEIGHT} values");
            let too_many = YAML_TOO_LARGE.finding(message).at(span);
            return Err(too_many.hint("use fewer or smaller anchors"));
        }
        Ok(())
    }

    fn check_depth(&self, added: Size, span: &Span) -> Result<(), Finding> {
        if self.open.len() + added.depth > MAX_DEPTH {
            return Err(too_deep(span));
        }
        Ok(())
    }
}

pub fn too_deep(span: &Span) -> Finding {
    YAML_TOO_LARGE
        .finding(format!("nested more than {MAX_DEPTH} levels deep"))
        .at(span)
        .hint("flatten it")
}

/// The name in a tag such as `!!str`, if there is a tag. Any but YAML's own is an error.
fn standard_tag<'a>(tag: Option<&'a Tag>, span: &Span) -> Result<Option<&'a str>, Finding> {
    let Some(tag) = tag else {
        return Ok(None);
    };
    let hint = match (tag.core_suffix(), tag.suffix()) {
        (_, "binary") => {
            "remove `!!binary`, and write the text itself, or base64 if the field takes that"
        }
        (Some(name), _) => return Ok(Some(name)),
        (None, "set" | "omap" | "pairs") => "remove the tag, and write a plain list or map",
        (None, _) => "quote text that starts with `!`",
    };
    let unsupported = UNSUPPORTED_YAML.finding("YAML tags are not supported");
    Err(unsupported.at(span).hint(hint))
}

/// Whether a no-break space stands where YAML needs an ordinary one. Text pasted from a web page
/// looks right, but its no-break spaces neither indent nor end a key.
fn has_misplaced_no_break_space(unquoted: &str) -> bool {
    unquoted.starts_with(NO_BREAK_SPACE)
        || unquoted.ends_with(NO_BREAK_SPACE)
        || unquoted.starts_with("-\u{a0}")
        || unquoted.contains(":\u{a0}")
}

/// Pairs `children` into keys and values. The map's own entries come first, then those under `<<`
/// that it does not override.
fn assemble_map(
    children: Vec<Node>,
    strictness: Strictness,
    findings: &mut Findings,
) -> Result<Kind, Finding> {
    let mut entries = Entries::with_capacity(children.len() / 2);
    let mut inherited = Entries::new();

    let mut children = children.into_iter();
    while let (Some(key), Some(mut value)) = (children.next(), children.next()) {
        let Node { span, kind } = key;
        let Kind::Scalar { text, plain } = kind else {
            return Err(key_is_not_text(&span));
        };
        // The parser gives `~` for a key that is not there.
        if plain && text == "~" && span.text() != "~" {
            let missing = UNSUPPORTED_YAML.finding("this value has no key").at(&span);
            return Err(missing.hint("write its key before the colon"));
        }
        if plain && text == "<<" {
            collect_inherited(value, &mut inherited)?;
            continue;
        }

        // A finding about a collection or an empty value is clearest at its key.
        if value.text().is_none() {
            value.span = span.clone();
        }
        entries.push((Spanned { value: text, span }, value));
    }

    match strictness {
        Strictness::Strict => report_duplicate_keys(&entries, findings),
        Strictness::Lenient => keep_last_of_each_key(&mut entries),
    }
    if !inherited.is_empty() {
        add_unless_overridden(inherited, &mut entries);
    }
    Ok(Kind::Map(entries))
}

fn key_is_not_text(key: &Span) -> Finding {
    UNSUPPORTED_YAML
        .finding("a key must be text")
        .at(key)
        .hint("quote text that starts with `{` or `[`; render a template before it is read")
}

/// Adds the entries of `value`, which follows a `<<` and must be a map or a list of maps.
fn collect_inherited(value: Node, inherited: &mut Entries) -> Result<(), Finding> {
    match value.kind {
        Kind::Map(entries) => inherited.extend(entries),
        Kind::List(maps) => {
            for map in maps {
                collect_inherited(map, inherited)?;
            }
        }
        Kind::Scalar { .. } => {
            let no_map = INVALID_YAML.finding("`<<` merges maps only");
            return Err(no_map.at(&value.span).hint("give it an alias of a map"));
        }
    }
    Ok(())
}

fn add_unless_overridden(inherited: Entries, entries: &mut Entries) {
    let mut taken: HashSet<String> = entries.iter().map(|(key, _)| key.value.clone()).collect();
    for (key, value) in inherited {
        if taken.insert(key.value.clone()) {
            entries.push((key, value));
        }
    }
}

fn keep_last_of_each_key(entries: &mut Entries) {
    let mut later_keys = HashSet::new();
    let mut is_last: Vec<bool> = (entries.iter().rev())
        .map(|(key, _)| later_keys.insert(key.as_str()))
        .collect();
    entries.retain(|_| is_last.pop() == Some(true));
}

fn report_duplicate_keys(entries: &[(Text, Node)], findings: &mut Findings) {
    let mut keys: Vec<&Text> = entries.iter().map(|(key, _)| key).collect();
    keys.sort_by_key(|key| key.as_str());

    for (first, second) in keys.iter().zip(keys.iter().skip(1)) {
        if first.value == second.value {
            findings.push(duplicate_key(first, second));
        }
    }
}

fn duplicate_key(first: &Text, second: &Text) -> Finding {
    // In a private file the key is not named, since a pasted secret can look like a key.
    let message = if second.span.source().is_private() {
        "this key is given twice".to_owned()
    } else {
        format!("the key `{second}` is given twice")
    };
    DUPLICATE_KEY
        .finding(message)
        .at(&second.span)
        .also(&first.span, "first given here")
        .hint("merge the two, or remove one")
}
