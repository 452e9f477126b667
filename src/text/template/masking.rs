//! Tells whether YAML read a template's printed text as text.
//!
//! That depends on the place: a comma is harmless in a block and ends a value between braces. So the
//! template is also rendered with each character that could be syntax replaced by a stand-in, which
//! is none. If both renderings give the same tree, no text was taken for syntax.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use serde_json::Value;
use tera::{Error, Kwargs, State, TeraResult};

use super::limits;
use crate::text::yaml::{Kind, Node, Scalar};

/// The filter that ends every `{{ ... }}`. Its argument `at` counts them from 0.
pub const PRINT: &str = "_print";

/// An ASCII character's stand-in is this plus its code, in the last plane of private use.
const STAND_INS: u32 = 0x10_FF00;
/// Stands in for no character. It keeps text such as `null` or `---` from meaning something.
const NOTHING: char = '\u{10FF80}';

/// Which text of a rendering is masked.
#[derive(Clone, Copy, PartialEq)]
pub enum Masking {
    Off,
    /// All that is printed, unless it is marked safe. The template's logic sees the real values, but
    /// YAML that the template itself puts together and then prints is masked too.
    Prints,
    /// The caller has masked the context. The template's own text stays as it is, but its logic may
    /// take another course.
    Context {
        unmasked_print: Option<usize>,
    },
}

// These are about this thread's current rendering. Tera gives a filter no state of its own.
thread_local! {
    static MASKING: Cell<Masking> = const { Cell::new(Masking::Off) };
    static TRACE: RefCell<Trace> = RefCell::default();
}

/// What masking did to one rendering.
#[derive(Default)]
pub struct Trace {
    /// Whether the result may differ from the real one.
    pub has_effect: bool,
    /// The `{{ ... }}` that wrote masked text, by their number.
    pub prints: BTreeSet<usize>,
}

pub fn with<T>(masking: Masking, render: impl FnOnce() -> T) -> (T, Trace) {
    MASKING.set(masking);
    (render(), TRACE.take())
}

/// Notes whether the text holds a stand-in, which may also be a character of the user's own.
fn note_stand_ins(text: &str) -> bool {
    let has_stand_in = text.contains(is_stand_in);
    TRACE.with_borrow_mut(|trace| trace.has_effect |= has_stand_in);
    has_stand_in
}

pub fn print(value: tera::Value, arguments: Kwargs, _: &State) -> TeraResult<tera::Value> {
    if value.is_undefined() {
        return Err(Error::message("this value is not defined"));
    }
    limits::count_value(&value)?;

    let at = arguments.must_get::<usize>("at")?;
    let printed = match (MASKING.get(), value.as_str()) {
        (Masking::Prints, None) if value.is_array() || value.is_map() => {
            mask_comment_signs(&value.to_string())
        }
        (Masking::Off, _) | (_, None) => return Ok(value),
        (Masking::Prints, Some(text)) if !value.is_safe() => mask(text),
        (Masking::Context { unmasked_print }, Some(text)) if unmasked_print == Some(at) => {
            unmask(text)
        }
        (_, Some(text)) => text.to_owned(),
    };
    if note_stand_ins(&printed) {
        TRACE.with_borrow_mut(|trace| trace.prints.insert(at));
    }
    Ok(printed.into())
}

/// A line of YAML with its text in double quotes, ready to print. Those quotes count only at the start
/// of a value, so what they hold is masked too.
pub fn guard_line(line: &str) -> tera::Value {
    if MASKING.get() == Masking::Off {
        return tera::Value::safe_string(line);
    }
    let mut guarded = String::new();
    let (mut is_quoted, mut is_escaped) = (false, false);
    for letter in line.chars() {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        let may_be_syntax = is_quoted && "'#,:[]{}".contains(letter);
        guarded.push(if may_be_syntax {
            stand_in(letter)
        } else {
            letter
        });
    }
    note_stand_ins(&guarded);
    tera::Value::safe_string(&guarded)
}

/// The real text behind a filter's input.
pub fn real_text(input: &str) -> String {
    if MASKING.get() != Masking::Off && note_stand_ins(input) {
        return unmask(input);
    }
    input.to_owned()
}

pub fn mask_context(context: &Value) -> Value {
    map_texts(context, mask)
}

/// The value with `change` applied to each of its texts and keys.
pub fn map_texts(value: &Value, change: fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_texts(item, change)).collect(),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| (change(key), map_texts(value, change)))
            .collect(),
        _ => value.clone(),
    }
}

fn mask(text: &str) -> String {
    let mut masked = String::new();
    if Scalar::of(text) == Scalar::Null || matches!(text, "-" | "---" | "...") {
        masked.push(NOTHING);
    }
    for letter in text.chars() {
        let is_harmless = letter.is_ascii_alphanumeric() || "-_./+".contains(letter);
        masked.push(if is_harmless {
            letter
        } else {
            stand_in(letter)
        });
    }
    masked
}

/// A list or a map is printed with its texts in double quotes, which count only at a value's start.
/// Anywhere else a `#` in one would start a comment, while other syntax would be an error.
fn mask_comment_signs(printed: &str) -> String {
    printed.replace('#', &stand_in('#').to_string())
}

/// Only ASCII is ever syntax, so any other character stands for itself.
fn stand_in(letter: char) -> char {
    if !letter.is_ascii() {
        return letter;
    }
    char::from_u32(STAND_INS + u32::from(letter)).unwrap_or(letter)
}

fn is_stand_in(letter: char) -> bool {
    (stand_in('\0')..=NOTHING).contains(&letter)
}

fn unmask(text: &str) -> String {
    let original = |letter: char| match letter {
        NOTHING => None,
        _ if is_stand_in(letter) => char::from_u32(u32::from(letter) - STAND_INS),
        _ => Some(letter),
    };
    text.chars().filter_map(original).collect()
}

/// Whether the nodes are the same but for masking.
pub fn are_same(masked: &[Node], real: &[Node]) -> bool {
    masked.len() == real.len() && masked.iter().zip(real).all(|(a, b)| is_same(a, b))
}

fn is_same(masked: &Node, real: &Node) -> bool {
    match (&masked.kind, &real.kind) {
        // Text of several lines is indented to fit its block, and YAML takes that off again.
        (Kind::Scalar { text: a, .. }, Kind::Scalar { text: b, .. }) if is_block(masked) => {
            unindented_lines(&unmask(a)).eq(unindented_lines(&unmask(b)))
        }
        (Kind::Scalar { text: a, .. }, Kind::Scalar { text: b, .. }) => {
            masked.is_null() == real.is_null() && is_same_text(a, b)
        }
        (Kind::List(a), Kind::List(b)) => are_same(a, b),
        (Kind::Map(a), Kind::Map(b)) => {
            let mut pairs = a.iter().zip(b);
            a.len() == b.len()
                && pairs.all(|(a, b)| is_same_text(&a.0, &b.0) && is_same(&a.1, &b.1))
        }
        _ => false,
    }
}

fn is_same_text(masked: &str, real: &str) -> bool {
    let (expected, real) = (unmask(masked), unmask(real));
    // The space beside empty text may have become the end of the value.
    expected == real || (masked.contains(NOTHING) && expected.trim() == real.trim())
}

/// Whether a scalar was written below a `|` or a `>`.
fn is_block(node: &Node) -> bool {
    let Kind::Scalar { text, plain: false } = &node.kind else {
        return false;
    };
    let quotes = ['"', '\''];
    !node.span.text().starts_with(quotes) || text.starts_with(quotes)
}

fn unindented_lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_end_matches('\n').lines().map(str::trim_start)
}
