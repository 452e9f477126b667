//! Reads a file's documents, and says what is likely to be behind a syntax error.

use std::sync::Arc;

use granit_parser::Parser;

use super::Node;
use super::builder::{self, Builder, Strictness};
use crate::text::{Finding, Result, Source, Span, code};

code! {
    pub(super) INVALID_YAML {
        name: "invalid-yaml",
        severity: Error,
        waivable: false,
        finds: "A file is not valid YAML, or it has a no-break space where YAML needs an ordinary \
                one.",
        why: "Nothing in the file can be read until its structure is clear.",
        example: "
            # zones/acme/projects/blog.yaml
            description: Blog: news and events
        ",
        fix: "Indent with ordinary spaces, and quote text that holds `: `, `#` or brackets. The \
              mistake is often on the line above the one that is shown.",
    }
}

code! {
    pub(super) UNSUPPORTED_YAML {
        name: "unsupported-yaml",
        severity: Error,
        waivable: false,
        finds: "A file has a tag such as `!secret`, a key that is missing or is a map or a list, \
                an alias inside its own anchor, or a second document where one is expected.",
        why: "zonegen gives these no meaning, and to skip them would drop something you wrote.",
        example: "
            # zones/acme/projects/blog.yaml
            description: !include description.txt
        ",
        fix: "Quote text that starts with `!`, `{` or `[`, and give a second document a file of \
              its own.",
    }
}

pub(super) const NO_BREAK_SPACE: char = '\u{a0}';
pub(super) const NO_BREAK_SPACE_HINT: &str =
    "there is a no-break space (U+00A0) here: replace it with an ordinary space";

/// Every document of a file but the empty ones.
pub fn parse(source: Source) -> Result<Vec<Node>> {
    documents(&Arc::new(source), Strictness::Strict)
}

/// Like [`parse`], for what Helm and Argo CD take though it is likely a slip: of a key that is given
/// twice the last counts, a tag is ignored, a no-break space is text, and `1_000` is a number.
pub fn parse_as_kubernetes(source: Source) -> Result<Vec<Node>> {
    documents(&Arc::new(source), Strictness::Lenient)
}

/// A file's only document, which is null if the file is empty.
pub fn parse_one(source: Source) -> Result<Node> {
    let source = Arc::new(source);
    let mut documents = documents(&source, Strictness::Strict)?;

    if let Some(second) = documents.get(1) {
        let extra = UNSUPPORTED_YAML
            .finding("expected one YAML document, found another")
            .at(&second.span)
            .hint("remove the `---` above it, or move it to a file of its own");
        return Err(extra.into());
    }
    let only = documents.pop();
    Ok(only.unwrap_or_else(|| Node::null(&Span::new(&source, 0..0))))
}

fn documents(source: &Arc<Source>, strictness: Strictness) -> Result<Vec<Node>> {
    let documents = build_documents(source, Builder::new(strictness));
    if let Err(fault) = &documents {
        for span in fault.findings.iter().filter_map(Finding::span) {
            span.conceal_broken_line();
        }
    }
    documents
}

/// The parser's byte offsets are optional. Where it gives none, findings point at the file's start.
fn build_documents(source: &Arc<Source>, mut builder: Builder) -> Result<Vec<Node>> {
    for parsed in Parser::new_from_str(source.text()) {
        let (event, place) = parsed.map_err(|fault| {
            let at = fault.marker().byte_offset().unwrap_or(0);
            syntax_error(&fault.info(), &Span::new(source, at..at + 1))
        })?;
        let span = Span::new(source, place.byte_range().unwrap_or(0..0));
        builder.accept(event, span)?;
    }
    builder.finish()
}

fn syntax_error(message: &str, span: &Span) -> Finding {
    // The parser looks ahead through brackets, and meets its own limit before the builder's.
    if message.contains("recursion limit") {
        return builder::too_deep(span);
    }
    INVALID_YAML
        .finding(format!("invalid YAML: {message}"))
        .at(span)
        .hint(syntax_hint(message, span))
}

fn syntax_hint(message: &str, span: &Span) -> &'static str {
    let text = span.source().text();
    // The parser often notices a slip only on the next line.
    let lines_before = span.line().saturating_sub(2);
    let nearby: Vec<&str> = text.lines().skip(lines_before).take(2).collect();
    // JSON may be indented with tabs.
    let is_json = text.starts_with('{');

    if text.lines().any(|line| line.starts_with("<<<<<<< ")) {
        "the file holds git's conflict markers: finish the merge"
    } else if nearby.iter().any(|line| line.starts_with("```")) {
        "these backticks are Markdown's: remove both lines"
    } else if message.contains("unknown anchor") {
        "define it with `&name` earlier in this file, or quote text that starts with `*`"
    } else if !is_json && nearby.iter().any(|line| is_indented_with_tab(line)) {
        "YAML is indented with spaces: replace the tabs"
    } else if nearby.iter().any(|line| line.contains(NO_BREAK_SPACE)) {
        NO_BREAK_SPACE_HINT
    } else {
        "check the indentation here and on the line above, \
         and quote text that holds `: `, `#` or brackets"
    }
}

fn is_indented_with_tab(line: &str) -> bool {
    line.trim_start_matches(' ').starts_with('\t')
}
