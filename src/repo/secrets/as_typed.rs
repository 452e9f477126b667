//! Finds the values that a file does not give as they were typed. A password may hold any
//! character, and YAML takes `#`, `&` and `!` for syntax unless the value is in quotes.
//!
//! A value that is lost altogether is an error. One that is only shortened gets a warning, since a
//! comment after a value is usually meant as one. No finding quotes the file.

use super::dotenv::refuse_ambiguous_quotes;
use crate::text::yaml::{Kind, Node};
use crate::text::{Finding, Span, Text, error, warning};

const QUOTE_HINT: &str = "if that is part of the value, put the whole value in single quotes";

/// A finding for each value in and below `node` that YAML cuts or changes.
pub fn check_yaml(node: &Node) -> Vec<Finding> {
    let mut findings = Vec::new();
    for item in node.items() {
        findings.extend(check_plain(item));
        findings.extend(check_yaml(item));
    }
    for (key, value) in node.entries() {
        findings.extend(check_entry(key, value));
    }
    findings
}

/// As [`check_yaml`], for one entry of a map.
pub fn check_entry(key: &Text, value: &Node) -> Vec<Finding> {
    let mut findings = check_yaml(value);
    findings.extend(check_scalar(key, value));
    findings
}

pub fn lost_value(span: &Span) -> Finding {
    error("this value would be empty, since what is typed for it is read as syntax")
        .at(span)
        .hint("put the value in single quotes, or write '' for an empty one")
}

pub fn cut_at_comment(span: &Span) -> Finding {
    let cut = warning("this value ends at ` #`, which starts a comment");
    cut.at(span).hint(QUOTE_HINT)
}

fn check_scalar(key: &Text, value: &Node) -> Option<Finding> {
    let Kind::Scalar { text, plain } = &value.kind else {
        return None;
    };
    let typed = typed_after(key);

    if value.is_null()
        || (text.is_empty() && typed.starts_with('!') && !typed.contains(['\'', '"']))
    {
        // In a map on one line, the next entry or the closing brace follows.
        if typed.is_empty() || typed.starts_with([',', '}']) {
            let blank = warning("this value is empty").at(&key.span);
            return Some(blank.hint("write '' if that is meant"));
        }
        return Some(lost_value(&key.span));
    }

    let is_bare = *plain || !typed.contains(['\'', '"', '|', '>']);
    if is_bare && typed.starts_with(['&', '!']) {
        let dropped = warning("the first word of this value is read as an anchor or a tag");
        return Some(dropped.at(&key.span).hint(QUOTE_HINT));
    }
    check_plain(value)
}

fn check_plain(value: &Node) -> Option<Finding> {
    if !matches!(value.kind, Kind::Scalar { plain: true, .. }) || value.is_null() {
        return None;
    }

    if let Err(fault) = refuse_ambiguous_quotes(value.text()?) {
        return Some(fault.at(&value.span));
    }

    let (file, range) = (value.span.source().text(), value.span.range());
    if file.get(range.clone())?.trim_end().contains('\n') {
        let folded = warning("the lines of this value are joined with spaces");
        let hint = "to keep its line breaks, start it with `|` on the key's line";
        return Some(folded.at(&value.span).hint(hint));
    }
    let rest_of_line = file.get(range.end..)?.lines().next()?;
    if rest_of_line.trim_start().starts_with('#') {
        return Some(cut_at_comment(&value.span));
    }
    None
}

/// The rest of a key's line after the colon, as it was typed.
pub fn typed_after(key: &Text) -> &str {
    let after_key = &key.span.source().text()[key.span.range().end..];
    let rest_of_line = after_key.lines().next().unwrap_or_default();
    let (_, typed) = rest_of_line.split_once(':').unwrap_or_default();
    typed.trim()
}
