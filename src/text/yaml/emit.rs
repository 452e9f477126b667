//! Writes YAML. These bytes are the product: a change here rewrites every user's repository.
//!
//! Text goes unquoted only where YAML 1.1 (kubectl, Helm) and 1.2 (sops, kustomize) both read it as
//! that text.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::Scalar;
use crate::text::on_one_line;

/// Argo CD skips any file that holds these bytes, even inside a string.
pub const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

/// A longer key is announced with `? `. YAML allows 1024 characters without it, and an escape takes
/// up to six for one byte.
const MAX_IMPLICIT_KEY_BYTES: usize = 160;

/// Appends `value` as one block-style document.
pub fn emit(out: &mut String, value: &Value) {
    if is_nested(value) {
        write_value(out, value, 0);
    } else {
        write_inline(out, value);
        out.push('\n');
    }
}

/// `value` on one line, safe at any place in a YAML document where a value may stand.
pub fn emit_inline(value: &Value) -> String {
    let mut out = String::new();
    write_inline(&mut out, value);
    out
}

/// Like [`emit_inline`], as a person would write it: `{ to: dns, ports: [53] }`.
pub fn emit_flow(value: &Value) -> String {
    let is_plain = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_alphanumeric())
            && text
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
            && Scalar::of(text) == Scalar::Text
    };
    match value {
        Value::String(text) if is_plain(text) => text.clone(),
        Value::Array(items) => format!(
            "[{}]",
            Vec::from_iter(items.iter().map(emit_flow)).join(", ")
        ),
        Value::Object(map) if !map.is_empty() => {
            let entry = |(key, value): (&String, &Value)| {
                format!("{}: {}", emit_flow(&key.as_str().into()), emit_flow(value))
            };
            format!("{{ {} }}", Vec::from_iter(map.iter().map(entry)).join(", "))
        }
        other => emit_inline(other),
    }
}

/// The text as a comment of one line.
pub fn comment(text: &str) -> String {
    // YAML also ends a comment at the two separators of Unicode.
    format!(
        "# {}",
        on_one_line(text).replace(['\u{2028}', '\u{2029}'], " ")
    )
}

/// Whether the value is a map or a list that takes lines of its own.
fn is_nested(value: &Value) -> bool {
    match value {
        Value::Object(map) => !map.is_empty(),
        Value::Array(list) => !list.is_empty(),
        _ => false,
    }
}

/// Writes from the end of `out` to the end of the value's last line. Its first line is indented
/// already, and any others are indented by `depth`.
fn write_value(out: &mut String, value: &Value, depth: usize) {
    match value {
        Value::Object(map) if !map.is_empty() => write_map(out, map, depth),
        Value::Array(list) if !list.is_empty() => write_list(out, list, depth),
        Value::String(text) if fits_literal_block(text) => write_literal_block(out, text, depth),
        Value::String(text) => {
            write_text(out, text);
            out.push('\n');
        }
        _ => {
            write_inline(out, value);
            out.push('\n');
        }
    }
}

fn write_map(out: &mut String, map: &Map<String, Value>, depth: usize) {
    for (position, (key, value)) in map.iter().enumerate() {
        if position > 0 {
            indent(out, depth);
        }
        write_key(out, key, depth);
        if is_nested(value) {
            out.push('\n');
            indent(out, depth + 1);
        } else {
            out.push(' ');
        }
        write_value(out, value, depth + 1);
    }
}

fn write_key(out: &mut String, key: &str, depth: usize) {
    if key.len() > MAX_IMPLICIT_KEY_BYTES {
        out.push_str("? ");
        write_text(out, key);
        out.push('\n');
        indent(out, depth);
    } else {
        write_text(out, key);
    }
    out.push(':');
}

fn write_list(out: &mut String, list: &[Value], depth: usize) {
    for (position, item) in list.iter().enumerate() {
        if position > 0 {
            indent(out, depth);
        }
        out.push_str("- ");
        write_value(out, item, depth + 1);
    }
}

fn indent(out: &mut String, depth: usize) {
    for _ in 0..depth {
        out.push_str("  ");
    }
}

fn write_inline(out: &mut String, value: &Value) {
    match value {
        Value::Object(map) => write_inline_map(out, map),
        Value::Array(list) => write_inline_list(out, list),
        Value::String(text) => write_quoted(out, text),
        Value::Null | Value::Bool(_) | Value::Number(_) => out.push_str(&value.to_string()),
    }
}

fn write_inline_map(out: &mut String, map: &Map<String, Value>) {
    out.push('{');
    for (position, (key, value)) in map.iter().enumerate() {
        if position > 0 {
            out.push_str(", ");
        }
        if key.len() > MAX_IMPLICIT_KEY_BYTES {
            out.push_str("? ");
        }
        write_quoted(out, key);
        out.push_str(": ");
        write_inline(out, value);
    }
    out.push('}');
}

fn write_inline_list(out: &mut String, list: &[Value]) {
    out.push('[');
    for (position, item) in list.iter().enumerate() {
        if position > 0 {
            out.push_str(", ");
        }
        write_inline(out, item);
    }
    out.push(']');
}

fn write_text(out: &mut String, text: &str) {
    if is_safe_unquoted(text) {
        out.push_str(text);
    } else {
        write_quoted(out, text);
    }
}

fn is_safe_unquoted(text: &str) -> bool {
    let is_in_word = |byte: u8| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'-' | b'_' | b'.' | b'/' | b'@' | b'=' | b',')
    };
    let is_harmless_phrase = || {
        text.bytes()
            .all(|byte| is_in_word(byte) || matches!(byte, b':' | b' '))
            && !text.ends_with([':', ' '])
            && !text.contains(": ")
    };

    text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && (text.bytes().all(is_in_word) || is_harmless_phrase())
        && Scalar::of(text) == Scalar::Text
}

fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    for (at, character) in text.char_indices() {
        match character {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\t' => out.push_str("\\t"),
            '+' if text[at..].starts_with(SKIP_MARKER) => write_escape(out, character),
            _ if needs_escape(character) => write_escape(out, character),
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// Whether some parser folds, drops or refuses the character unless it is escaped.
pub fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffd}'..='\u{ffff}'
        )
}

fn write_escape(out: &mut String, character: char) {
    // Writing to a String cannot fail.
    let _ = write!(out, "\\u{:04X}", u32::from(character));
}

/// Whether a `|` block holds the text with no indentation hint and no invisible trailing space.
fn fits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\n'])
        && !text.ends_with("\n\n")
        && !text.contains(|character| character != '\n' && needs_escape(character))
        && !text.split('\n').any(|line| line.ends_with(' '))
        && !text.contains(SKIP_MARKER)
}

fn write_literal_block(out: &mut String, text: &str, depth: usize) {
    out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
    for line in text.lines() {
        if !line.is_empty() {
            indent(out, depth);
        }
        out.push_str(line);
        out.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use indoc::indoc;
    use serde_json::json;

    use super::*;
    use crate::text::Source;
    use crate::text::yaml::parse_one;

    const TRICKY_WORDS: [&str; 8] = ["no", "On", "null", "---", "...", "\n\n", "<<", SKIP_MARKER];
    const TRICKY_CHARACTERS: &str = "ay~10_.ex-: #,\n\t\r\"'\\{}[]=|>&*!%@`?/é😀\
                                     \0\u{7f}\u{85}\u{a0}\u{2028}\u{feff}";

    fn tricky_text(random: &mut Rng, pieces: usize) -> String {
        let characters: Vec<char> = TRICKY_CHARACTERS.chars().collect();
        let mut text = String::new();
        for _ in 0..pieces {
            if random.usize(..6) == 0 {
                text.push_str(random.choice(TRICKY_WORDS).unwrap());
            } else {
                text.push(*random.choice(&characters).unwrap());
            }
        }
        text
    }

    fn emitted(value: &Value) -> String {
        let mut out = String::new();
        emit(&mut out, value);
        out
    }

    #[test]
    fn any_string_survives_as_key_value_and_item() {
        let mut random = Rng::with_seed(1);
        for round in 0..20_000 {
            // Some are too long for an implicit key.
            let is_long = round % 100 == 0;
            let pieces = if is_long { 400 } else { random.usize(..7) };
            let text = tricky_text(&mut random, pieces);
            let value = json!({"list": [text, [text], {&text: text}], "map": {&text: {"k": text}}});

            for written in [emitted(&value), emit_inline(&value)] {
                assert!(!written.contains(SKIP_MARKER));
                let read = parse_one(Source::new("a.yaml", &written)).unwrap();
                assert_eq!(read.to_value(), value, "{written}");
            }
        }
    }

    #[test]
    fn writes_as_a_person_would() {
        let value = json!({
            "a": [{"b": "two words", "c": "no"}, 20270301],
            "d": "x\n  y\n",
            "e": {},
        });
        let expected = indoc! {r#"
            a:
              - b: two words
                c: "no"
              - 20270301
            d: |
              x
                y
            e: {}
        "#};
        assert_eq!(emitted(&value), expected);
    }
}
