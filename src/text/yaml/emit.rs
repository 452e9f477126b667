//! Writes YAML. These bytes are the product: a change here rewrites every user's repository.
//!
//! Text goes unquoted only where YAML 1.1 (kubectl, Helm) and 1.2 (sops, kustomize) both read it as that text.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::Scalar;

/// Argo CD skips any file that holds these bytes, even inside a string.
pub const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

/// YAML allows an implicit key 1024 characters, and an escape takes up to six for one byte.
const MAX_IMPLICIT_KEY: usize = 160;

/// Appends `value` as one block-style document.
pub fn emit(out: &mut String, value: &Value) {
    match value {
        Value::Object(map) if !map.is_empty() => entries(out, map, 0),
        Value::Array(list) if !list.is_empty() => items(out, list, 0),
        _ => {
            inline(out, value);
            out.push('\n');
        }
    }
}

/// `value` on one line, safe at any place in a YAML document where a value may stand.
pub fn emit_inline(value: &Value) -> String {
    let mut out = String::new();
    inline(&mut out, value);
    out
}

/// The cursor is already at the first entry's column; the same holds for `items`.
fn entries(out: &mut String, map: &Map<String, Value>, depth: usize) {
    for (index, (key, value)) in map.iter().enumerate() {
        if index > 0 {
            indent(out, depth);
        }
        if key.len() > MAX_IMPLICIT_KEY {
            out.push_str("? ");
            text(out, key);
            out.push('\n');
            indent(out, depth);
        } else {
            text(out, key);
        }
        out.push(':');
        if is_nested(value) {
            out.push('\n');
            indent(out, depth + 1);
        } else {
            out.push(' ');
        }
        child(out, value, depth + 1);
    }
}

fn items(out: &mut String, list: &[Value], depth: usize) {
    for (index, value) in list.iter().enumerate() {
        if index > 0 {
            indent(out, depth);
        }
        out.push_str("- ");
        child(out, value, depth + 1);
    }
}

fn is_nested(value: &Value) -> bool {
    value.as_object().is_some_and(|map| !map.is_empty())
        || value.as_array().is_some_and(|list| !list.is_empty())
}

fn child(out: &mut String, value: &Value, depth: usize) {
    match value {
        Value::Object(map) if !map.is_empty() => return entries(out, map, depth),
        Value::Array(list) if !list.is_empty() => return items(out, list, depth),
        Value::String(lines) if fits_block(lines) => return block(out, lines, depth),
        Value::String(line) => text(out, line),
        _ => inline(out, value),
    }
    out.push('\n');
}

fn inline(out: &mut String, value: &Value) {
    match value {
        Value::String(line) => quote(out, line),
        Value::Array(list) => {
            out.push('[');
            for (index, item) in list.iter().enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                inline(out, item);
            }
            out.push(']');
        }
        Value::Object(map) => {
            out.push('{');
            for (index, (key, item)) in map.iter().enumerate() {
                out.push_str(if index > 0 { ", " } else { "" });
                out.push_str(if key.len() > MAX_IMPLICIT_KEY {
                    "? "
                } else {
                    ""
                });
                quote(out, key);
                out.push_str(": ");
                inline(out, item);
            }
            out.push('}');
        }
        _ => out.push_str(&value.to_string()),
    }
}

fn indent(out: &mut String, depth: usize) {
    out.extend(std::iter::repeat_n("  ", depth));
}

fn text(out: &mut String, line: &str) {
    if is_plain(line) {
        out.push_str(line)
    } else {
        quote(out, line)
    }
}

fn is_plain(line: &str) -> bool {
    line.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && line
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./:@=, ".contains(&byte))
        && !line.ends_with([':', ' '])
        && !line.contains(": ")
        && Scalar::of(line) == Scalar::Text
}

/// Characters that some parser folds, drops or refuses unless they are escaped.
fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffd}'..='\u{ffff}'
        )
}

fn quote(out: &mut String, line: &str) {
    out.push('"');
    for (at, c) in line.char_indices() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            _ if needs_escape(c) || (c == '+' && line[at..].starts_with(SKIP_MARKER)) => {
                // Writing to a String cannot fail.
                let _ = write!(out, "\\u{:04X}", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out.push('"');
}

/// Whether a `|` block holds the text with no indentation hint and no invisible trailing space.
fn fits_block(lines: &str) -> bool {
    lines.contains('\n')
        && !lines.starts_with([' ', '\n'])
        && !lines.ends_with("\n\n")
        && !lines.contains(|c| c != '\n' && needs_escape(c))
        && !lines.split('\n').any(|line| line.ends_with(' '))
        && !lines.contains(SKIP_MARKER)
}

fn block(out: &mut String, lines: &str, depth: usize) {
    out.push_str(if lines.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in lines.lines() {
        if !line.is_empty() {
            indent(out, depth);
        }
        out.push_str(line);
        out.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::text::Source;

    const PIECES: &[&str] = &[
        "a",
        "y",
        "no",
        "On",
        "null",
        "~",
        "1",
        "0",
        "_",
        ".",
        "e",
        "x",
        "-",
        "---",
        "...",
        ":",
        " ",
        "#",
        ",",
        "\n",
        "\n\n",
        "\t",
        "\r",
        "\"",
        "'",
        "\\",
        "{",
        "}",
        "[",
        "]",
        "<<",
        "=",
        "|",
        ">",
        "&",
        "*",
        "!",
        "%",
        "@",
        "`",
        "?",
        "/",
        "é",
        "😀",
        "\0",
        "\u{7f}",
        "\u{85}",
        "\u{a0}",
        "\u{2028}",
        "\u{feff}",
        SKIP_MARKER,
    ];

    #[test]
    fn any_string_survives_as_key_value_and_item() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..20_000 {
            let pieces = if round % 100 == 0 {
                400
            } else {
                random.usize(..7)
            };
            let text: String = (0..pieces)
                .filter_map(|_| random.choice(PIECES).copied())
                .collect();
            let value = json!({"list": [text, [text], {&text: text}], "map": {&text: {"k": text}}});
            let mut block = String::new();
            emit(&mut block, &value);
            for written in [block, emit_inline(&value)] {
                assert!(!written.contains(SKIP_MARKER));
                let read =
                    crate::text::yaml::parse_one(Source::new("test", written.clone())).unwrap();
                assert_eq!(read.to_value(), value, "{written}");
            }
        }
    }

    #[test]
    fn reads_well() {
        let mut out = String::new();
        emit(
            &mut out,
            &json!({"a": [{"b": "two words", "c": "no"}, 20270301], "d": "x\n  y\n", "e": {}}),
        );
        assert_eq!(
            out,
            "a:\n  - b: two words\n    c: \"no\"\n  - 20270301\nd: |\n  x\n    y\ne: {}\n"
        );
    }
}
