//! Named values in text of any format: `name=value` in a script, a query or a connection string,
//! `name: value` in YAML or JSON, `--name value` in a command, and `<name>value</name>`.

use std::ops::Range;
use std::sync::LazyLock;

use super::names::Meaning;
use super::values::{is_no_credential, judge, looks_generated};
use super::{Certainty, Evidence, Pattern, Sighting};

/// All that comes before a value. The group that matched says which [`Syntax`] it is.
static INTRODUCTION: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        // A container's variable, a Helm parameter, or a JSON patch.
        r#"\b(?:name|path)["']?: *["']?(?<pair>[\w./-]+)["']?,?\s*["']?value["']?: *"#,
        r#"(?<nested>[\w.-]+): *\{ *value: *"#,
        r#"(?<colon>[\w.-]+)(?:\\?["'] *:[ \t]*|:[ \t]+)"#,
        r#"(?<equals>[\w.-]+)["']?[ \t]*=>?[ \t]*"#,
        r"\B--(?<flag>[\w.-]+) +",
        r"<(?<element>[\w.-]+)>",
    ];
    Pattern::new(&alternatives.join("|"))
});

/// A call, an index or a field, which in a program fetches a credential from elsewhere.
static EXPRESSION: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(r"^[A-Za-z_][\w.:]*[(\[]|^[a-z_]+(\.[A-Za-z_]+)+$|^[A-Za-z_]+[),]$|^[=~`(]")
});

/// A value is read, and its line looked at, no further than this many bytes. That keeps the search
/// linear in a text that is one long line.
const REACH: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    /// A `value` beside or below its name.
    Pair,
    Colon,
    Equals,
    Flag,
    Element,
}

const GROUPS: [(&str, Syntax); 6] = [
    ("pair", Syntax::Pair),
    ("nested", Syntax::Pair),
    ("colon", Syntax::Colon),
    ("equals", Syntax::Equals),
    ("flag", Syntax::Flag),
    ("element", Syntax::Element),
];

/// Every value in `text` that its name gives away.
pub(super) fn find(text: &str) -> Vec<Sighting> {
    let mut found = Vec::new();
    for captures in INTRODUCTION.captures(text) {
        for (group, syntax) in GROUPS {
            if let Some(name) = captures.name(group) {
                let setting = Setting {
                    text,
                    syntax,
                    name: name.range(),
                    value_start: captures.get_match().end(),
                };
                found.extend(setting.sighting());
            }
        }
    }
    found
}

struct Setting<'a> {
    text: &'a str,
    syntax: Syntax,
    name: Range<usize>,
    /// Where the value starts, or its opening quote.
    value_start: usize,
}

impl Setting<'_> {
    fn sighting(&self) -> Option<Sighting> {
        let meaning = Meaning::of(&self.text[self.name.clone()]);
        let (range, is_quoted) = self.value();
        let value = &self.text[range.clone()];

        // A map, or a block of lines, has settings of its own.
        let opens_block = value.starts_with('{') || is_no_credential(self.rest_of_line().trim());
        let is_list_of_names = value.starts_with('[') && meaning != Meaning::Credential;
        if !is_quoted && (opens_block || is_list_of_names) {
            return None;
        }
        let mut certainty = judge(meaning, value)?;
        if self.may_be_prose(value, is_quoted) || (!is_quoted && self.may_be_code(value)) {
            certainty = Certainty::Possible;
        }
        Some(Sighting {
            range,
            evidence: Evidence::Name,
            certainty,
        })
    }

    /// What stands before the name on its line.
    fn lead(&self) -> &str {
        let start = self.name.start.saturating_sub(REACH);
        let before = &self.text[self.text.floor_char_boundary(start)..self.name.start];
        before.rsplit('\n').next().unwrap_or_default()
    }

    fn rest_of_line(&self) -> &str {
        let rest = &self.text[self.value_start..];
        let rest = &rest[..rest.floor_char_boundary(REACH)];
        rest.lines().next().unwrap_or_default()
    }

    fn starts_line(&self) -> bool {
        self.lead().trim_matches([' ', '\t', '-']).is_empty()
    }

    /// Where the value is without its quotes, and whether it has any.
    fn value(&self) -> (Range<usize>, bool) {
        let rest = self.rest_of_line();
        for quote in ["\"", "'", "\\\""] {
            if let Some(inside) = rest.strip_prefix(quote) {
                let start = self.value_start + quote.len();
                let length = inside.find(quote).unwrap_or(inside.len());
                return (start..start + length, true);
            }
        }

        let introduction = &self.text[self.name.end..self.value_start];
        let is_in_braces = self.lead().contains(['{', '[']) || introduction.contains('{');
        let ends: &[char] = match self.syntax {
            Syntax::Element => &['<'],
            Syntax::Pair | Syntax::Colon if is_in_braces => &[',', '}'],
            Syntax::Pair | Syntax::Colon => &[],
            Syntax::Equals if self.starts_line() => &[' ', '\t', ';'],
            Syntax::Equals | Syntax::Flag => &[' ', '\t', ';', '&', '"', '\'', '`'],
        };
        let value = rest.split(ends).next().unwrap_or_default();
        let value = value.split(" #").next().unwrap_or_default().trim_end();
        (self.value_start..self.value_start + value.len(), false)
    }

    /// Whether this may be a comment, a message or an example, and not a setting. What was
    /// generated is a credential even there.
    fn may_be_prose(&self, value: &str, is_quoted: bool) -> bool {
        let is_one_word = !value.contains(' ');
        if is_one_word && looks_generated(value) {
            return false;
        }

        let lead = self.lead().trim();
        let is_comment = lead.starts_with(['#', ';']) || lead.starts_with("//");
        let before_quote = lead.trim_end_matches(['"', '\'', '\\']).trim_end();
        let is_key = before_quote.is_empty() || before_quote.ends_with(['-', '{', ',', '[']);
        let is_in_sentence = self.syntax == Syntax::Colon && !is_key;
        // As in `--password PASSWORD`.
        let is_usage = value
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte == b'_');

        is_comment || is_in_sentence || is_usage || (!is_quoted && !is_one_word)
    }

    /// Whether an unquoted value may be a program's expression, or a command's next flag.
    fn may_be_code(&self, value: &str) -> bool {
        let has_spaced_equals = self.text[self.name.end..self.value_start].contains(" =");
        let is_in_statement = self.syntax == Syntax::Equals && has_spaced_equals && {
            let has_more = self.rest_of_line()[value.len()..].contains(char::is_alphanumeric);
            !self.starts_line() || (has_more && !looks_generated(value))
        };
        is_in_statement || value.starts_with(['-', '[']) || EXPRESSION.is_match(value)
    }
}
