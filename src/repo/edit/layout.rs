//! Where a value starts and ends in the text of a YAML file, and the text with one more.
//!
//! This is right for the usual layouts, and the caller checks the result. What is added goes last,
//! in the style of what it is added to.

use std::ops::Range;

use serde_json::{Value, json};

use crate::kube::Lenient;
use crate::text::yaml::{self, Node};

/// A longer value gets lines of its own.
const LONGEST_INLINE: usize = 72;
const INDENT: usize = 2;

pub struct Layout<'a> {
    text: &'a str,
}

/// A value of the file.
#[derive(Clone)]
struct Field<'a> {
    node: &'a Node,
    /// Where its key starts. `None` for the whole file.
    key: Option<usize>,
    /// After the colon, and any anchor.
    after_key: usize,
    /// Its first character. For an empty value, that is of whatever follows.
    start: usize,
    /// Whether it stands between braces.
    is_in_flow: bool,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text }
    }

    pub fn with_field(&self, root: &Node, keys: &[&str], value: &Value) -> Option<String> {
        let (field, missing_keys) = self.deepest_existing(root, keys)?;
        let is_vacant = field.node.is_null() || outgrows_braces(&field, missing_keys, value);
        if missing_keys.is_empty() || (is_vacant && field.key.is_some()) {
            return self.replace(&field, missing_keys, value);
        }
        if self.is_flow(&field) {
            let braced = yaml::emit_flow(&nest(missing_keys, value));
            return self.add_in_flow(&field, braced.strip_prefix("{ ")?.strip_suffix(" }")?);
        }
        let column = if field.node.is_null() {
            0
        } else {
            self.column(field.start)
        };
        let lines = block_lines(missing_keys, value, column);
        if field.key.is_some() {
            return Some(self.inserting(self.end_of_block(&field), &lines));
        }
        // A new section follows a blank line.
        Some(format!("{}\n{lines}\n", self.text.trim_end()))
    }

    pub fn with_item(&self, root: &Node, keys: &[&str], item: &Value) -> Option<String> {
        let (list, _) = self.deepest_existing(root, keys)?;
        let item = yaml::emit_flow(item);
        if self.is_flow(&list) {
            return self.add_in_flow(&list, &item);
        }
        let line = format!("\n{}- {item}", " ".repeat(self.column(list.start)));
        Some(self.inserting(self.end_of_block(&list), &line))
    }

    /// The last value that exists along `keys`, and the keys that are left from there.
    fn deepest_existing<'n, 'k>(
        &self,
        root: &'n Node,
        mut keys: &'k [&'k str],
    ) -> Option<(Field<'n>, &'k [&'k str])> {
        let mut field = Field {
            node: root,
            key: None,
            after_key: 0,
            start: self.skip_blanks(0),
            is_in_flow: false,
        };
        if self.text[field.start..].starts_with("---") {
            field.start = self.skip_blanks(field.start + "---".len());
        }
        while let [wanted, rest @ ..] = keys
            && let Some((key, node)) = field
                .node
                .entries()
                .iter()
                .find(|(key, _)| key.value == *wanted)
        {
            let key = key.span.range();
            let mut after_key = key.end + self.text.get(key.end..)?.find(':')? + 1;
            if self.text[self.skip_blanks(after_key)..].starts_with('&') {
                after_key = self.end_of_word(self.skip_blanks(after_key));
            }
            field = Field {
                is_in_flow: field.is_in_flow || self.is_flow(&field),
                node,
                key: Some(key.start),
                after_key,
                start: self.skip_blanks(after_key),
            };
            keys = rest;
        }
        Some((field, keys))
    }

    /// Puts `value`, below any further keys, in place of the field's own.
    fn replace(&self, field: &Field, keys: &[&str], value: &Value) -> Option<String> {
        let old = self.range_of(field)?;
        let keeps_braces =
            self.is_flow(field) && !old.is_empty() && !outgrows_braces(field, keys, value);
        let value = nest(keys, value);
        if field.is_in_flow || (keys.is_empty() && !value.is_array()) || keeps_braces {
            return Some(self.replace_inline(field, old, &yaml::emit_flow(&value)));
        }
        // The new lines go below any comment that follows the key.
        let column = self.column(field.key?) + INDENT;
        let lines = match keys {
            [] => item_lines(&value, column),
            _ => block_lines(
                keys,
                keys.iter().fold(&value, |below, key| &below[key]),
                column,
            ),
        };
        let line_end = self.line_end(old.end);
        let rest_of_line = &self.text[old.end..line_end];
        Some(self.replacing(field.after_key..line_end, &format!("{rest_of_line}{lines}")))
    }

    /// The comments among the old value's lines follow the new one.
    fn replace_inline(&self, field: &Field, old: Range<usize>, value: &str) -> String {
        let is_on_key_line = self.line_end(field.after_key) >= old.start;
        let has_comment_before = self
            .text
            .get(field.after_key..old.start)
            .is_some_and(|gap| gap.contains('#'));
        let moves_up = old.is_empty() || !(is_on_key_line || has_comment_before);
        let mut new = if moves_up {
            format!(" {value}")
        } else {
            value.to_owned()
        };
        let start = if moves_up { field.after_key } else { old.start };

        let margin = " ".repeat(self.column(field.key.unwrap_or_default()) + INDENT);
        let mut separator = " ".to_owned();
        if field.node.text().is_none() {
            for line in self.text[old.clone()].lines() {
                if let Some(comment) = line.find(" #").map(|space| &line[space + 1..]) {
                    new += &format!("{separator}{comment}");
                    separator = format!("\n{margin}");
                }
            }
        }
        self.replacing(start..old.end, &new)
    }

    /// The text of the field's value. It is empty if nothing follows the key.
    fn range_of(&self, field: &Field) -> Option<Range<usize>> {
        let start = field.start;
        if field.node.is_null() {
            let is_written = self.line_end(field.after_key) > start
                && self.text[start..].starts_with(['~', 'n', 'N']);
            return Some(if is_written {
                start..self.end_of_word(start)
            } else {
                field.after_key..field.after_key
            });
        }
        if self.is_flow(field) {
            let (_, close) = self.end_of_flow(start)?;
            Some(start..close + 1)
        } else if field.node.text().is_some() {
            Some(field.node.span.range())
        } else {
            Some(start..self.end_of_block(field))
        }
    }

    /// Adds an entry or an item after the last, on a line of its own if the others have one.
    fn add_in_flow(&self, field: &Field, addition: &str) -> Option<String> {
        let (content_end, close) = self.end_of_flow(field.start)?;
        let first = self.skip_blanks(field.start + 1);
        if first == close {
            let gap = if field.node.is_map() { " " } else { "" };
            return Some(self.inserting(field.start + 1, &format!("{gap}{addition}{gap}")));
        }
        let has_comma = self.text[..content_end].ends_with(',');
        if self.line_end(content_end) > close {
            let comma = if has_comma { "" } else { "," };
            return Some(self.inserting(content_end, &format!("{comma} {addition}")));
        }
        let (before, after) = if has_comma { ("", ",") } else { (",", "") };
        let line_end = self.line_end(content_end);
        let (comment, margin) = (
            &self.text[content_end..line_end],
            " ".repeat(self.column(first)),
        );
        Some(self.replacing(
            content_end..line_end,
            &format!("{before}{comment}\n{margin}{addition}{after}"),
        ))
    }

    /// For the bracket at `open`: where the last thing in it ends, and where it is closed.
    fn end_of_flow(&self, open: usize) -> Option<(usize, usize)> {
        let (mut depth, mut position, mut content_end) = (0_usize, open, open);
        loop {
            let letter = self.text[position..].chars().next()?;
            let starts_value = self.text[..content_end].ends_with(['{', '[', ',', ':']);
            let mut end = position + letter.len_utf8();
            match letter {
                '{' | '[' => depth += 1,
                '}' | ']' if depth == 1 => return Some((content_end, position)),
                '}' | ']' => depth = depth.checked_sub(1)?,
                '"' | '\'' if starts_value => end = self.end_of_quote(end, letter)?,
                _ => {}
            }
            content_end = end;
            // `#` starts a comment only after a space.
            position = if self.text[end..].starts_with('#') {
                end
            } else {
                self.skip_blanks(end)
            };
        }
    }

    fn end_of_quote(&self, from: usize, quote: char) -> Option<usize> {
        let mut letters = self.text[from..].char_indices().peekable();
        while let Some((offset, letter)) = letters.next() {
            let is_doubled =
                letter == '\'' && letters.peek().is_some_and(|(_, next)| *next == '\'');
            if (quote == '"' && letter == '\\') || (quote == '\'' && is_doubled) {
                letters.next();
            } else if letter == quote {
                return Some(from + offset + 1);
            }
        }
        None
    }

    /// The end of the last line of a block map or list. A comment after that is taken to be about
    /// what follows, unless it is indented further than the entries.
    fn end_of_block(&self, field: &Field) -> usize {
        let column = self.column(field.start);
        let mut end = self.line_end(field.start);
        let mut position = end;
        for line in self.text[end..].split('\n').skip(1) {
            position += 1 + line.len();
            let content = line.trim_start();
            let indentation = line.len() - content.len();
            if content.is_empty() || (content.starts_with('#') && indentation <= column) {
                continue;
            }
            let is_sibling =
                indentation == column && (field.node.is_map() || content.starts_with('-'));
            if indentation <= column && !is_sibling {
                break;
            }
            end = position;
        }
        end
    }

    fn is_flow(&self, field: &Field) -> bool {
        !field.node.is_null() && self.text[field.start..].starts_with(['{', '['])
    }

    /// The first position from here that is neither white space nor in a comment.
    fn skip_blanks(&self, mut position: usize) -> usize {
        loop {
            position = self.text.len() - self.text[position..].trim_start().len();
            if !self.text[position..].starts_with('#') {
                return position;
            }
            position = self.line_end(position);
        }
    }

    fn end_of_word(&self, start: usize) -> usize {
        let length = self.text[start..].find([' ', '\t', '\n', ',', '}', ']']);
        length.map_or(self.text.len(), |length| start + length)
    }

    fn line_end(&self, position: usize) -> usize {
        let length = self.text[position..].find('\n');
        length.map_or(self.text.len(), |length| position + length)
    }

    fn column(&self, position: usize) -> usize {
        let line = self.text[..position].rsplit('\n').next();
        line.unwrap_or_default().chars().count()
    }

    fn inserting(&self, position: usize, text: &str) -> String {
        self.replacing(position..position, text)
    }

    fn replacing(&self, range: Range<usize>, text: &str) -> String {
        [&self.text[..range.start], text, &self.text[range.end..]].concat()
    }
}

/// Whether the field is `{}`, and gets more below `keys` than fits on its line.
fn outgrows_braces(field: &Field, keys: &[&str], value: &Value) -> bool {
    let is_empty_map = field.node.is_map() && field.node.entries().is_empty();
    is_empty_map
        && !field.is_in_flow
        && !keys.is_empty()
        && yaml::emit_flow(value).len() > LONGEST_INLINE
}

/// `{a: {b: value}}` for the keys `a` and `b`.
fn nest(keys: &[&str], value: &Value) -> Value {
    match keys {
        [] => value.clone(),
        [key, rest @ ..] => json!({*key: nest(rest, value)}),
    }
}

/// Each key on a line below the last, and then the value. Every line starts with a line break.
fn block_lines(keys: &[&str], value: &Value, mut column: usize) -> String {
    let mut lines = String::new();
    for key in keys {
        lines += &format!(
            "\n{}{}:",
            " ".repeat(column),
            yaml::emit_flow(&(*key).into())
        );
        column += INDENT;
    }
    let inline = yaml::emit_flow(value);
    if value.items().iter().any(Value::is_object) {
        lines += &item_lines(value, column);
    } else if value.is_object() && inline.len() > LONGEST_INLINE {
        lines.extend(
            value
                .entries()
                .map(|(key, below)| block_lines(&[key], below, column)),
        );
    } else {
        lines += &format!(" {inline}");
    }
    lines
}

fn item_lines(list: &Value, column: usize) -> String {
    let line = |item| format!("\n{}- {}", " ".repeat(column), yaml::emit_flow(item));
    list.items().iter().map(line).collect()
}
