//! Named values in text of any format: `name=value` in a script, a query or a connection string,
//! `name: value` in YAML or JSON, `--name value` in a command, `<name>value</name>`, and
//! `name value` on a line of its own.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Captures;

use super::names::Meaning;
use super::values::{
    holds_literal, is_no_credential, is_odd_word, is_plain_words, judge, looks_generated,
};
use super::{Certainty, Evidence, Pattern, Sighting, is_one_name};

/// All that comes before a value. The group that matched says which [`Syntax`] it is.
static INTRODUCTION: LazyLock<Pattern> = LazyLock::new(|| {
    let alternatives = [
        // A container's variable, a Helm parameter, or a JSON patch.
        r#"\b(?:name|path)["']?: *["']?(?<pair>[\w./-]+)["']?,?\s*["']?value["']?: *"#,
        // The properties of XML.
        r"<name>(?<property>[\w.-]+)</name>\s*<value>",
        r#"\b(?:name|key)="(?<attribute>[\w.-]+)"\s+value="#,
        // A program's constant, or the default for a variable that it reads.
        r#"\b(?:define|get|getenv|env|fetch)\( ?["'](?<constant>[A-Z_]+)["'], *"#,
        r#"(?<nested>[\w.-]+): *\{ *value: *"#,
        r#"(?<colon>[\w.-]+)(?:\\?["'] *:[ \t]*|:[ \t]+)"#,
        // JavaScript with no space. The match takes in the value's opening quote.
        r#"(?<compact>\w+):["']"#,
        r#"(?<equals>[\w.-]+)(?:["']\]?)?[ \t]*=>?[ \t]*"#,
        r#"\B--(?<flag>[\w.-]+)(?:["']?,)? +"#,
        r"<(?<element>[\w.-]+)>",
    ];
    Pattern::new(&alternatives.join("|"))
});

/// A whole line such as `HTTP_Passwd x` or `proxy_set_header X-Api-Key "x";`. It is also what YAML
/// makes of `password:x`, where the space is forgotten.
static DIRECTIVE: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r#"(?m)^[ \t]*(?:\w+[ \t]+)?(?<name>\w[\w.-]*)(?:[ \t]+|:)"?(?<value>(?u:[^\s";]+))"?;?[ \t]*$"#,
    )
});

/// A name that ends its line, with one word on the next: a YAML block, an XML element, or SQL.
static VALUE_BELOW: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r#"(?m)(?<name>\w[\w.-]*)(?:: *[|>][+-]?|[:>])?[ \t]*\n[ \t]+(?:- )?["']?(?<value>(?u:[^\s"';]+))["']?;?[ \t]*$"#,
    )
});

/// A name and the next long word, whatever quotes, brackets, types and line breaks stand between.
static NEXT_WORD: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(
        r#"(?<name>(?i:\w*(?:passw|pwd|secret|token)\w*|identified by))(?:[\s"'=:,(\[<>!]|\$\$|CDATA|str\b){1,40}(?<value>\w[\w-]{7,})"#,
    )
});

/// A call, an index or a field, which in a program fetches a credential from elsewhere.
static EXPRESSION: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::new(r"^[A-Za-z_][\w.:]*[(\[]|^[a-z_]+(\.[A-Za-z_]+)+[,;]?$|^[A-Za-z_]+[),]$|^[=~`(]")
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

const GROUPS: [(&str, Syntax); 10] = [
    ("pair", Syntax::Pair),
    ("attribute", Syntax::Pair),
    ("constant", Syntax::Pair),
    ("nested", Syntax::Pair),
    ("colon", Syntax::Colon),
    ("compact", Syntax::Colon),
    ("equals", Syntax::Equals),
    ("flag", Syntax::Flag),
    ("element", Syntax::Element),
    ("property", Syntax::Element),
];

/// Every value in `text` that its name gives away.
pub(super) fn find(text: &str) -> Vec<Sighting> {
    if is_one_name(text) {
        return Vec::new();
    }

    let mut found = Vec::new();
    for captures in INTRODUCTION.captures(text) {
        for (group, syntax) in GROUPS {
            if let Some(name) = captures.name(group) {
                let setting = Setting {
                    text,
                    syntax,
                    name: name.range(),
                    value_start: captures.get_match().end() - usize::from(group == "compact"),
                };
                found.extend(setting.sighting());
            }
        }
    }
    found.extend(DIRECTIVE.captures(text).iter().filter_map(directive));
    found.extend(VALUE_BELOW.captures(text).iter().filter_map(directive));
    for word in NEXT_WORD.captures(text).iter().filter_map(next_word) {
        let is_known = |known: &Sighting| {
            known.certainty == Certainty::Likely && known.range.contains(&word.range.start)
        };
        if !found.iter().rev().take(REACH).any(is_known) {
            found.push(word);
        }
    }
    found
}

/// Prose has such lines too, so only an odd word counts.
fn directive(line: &Captures) -> Option<Sighting> {
    let value = line.name("value")?;
    let is_odd = is_odd_word(value.as_str()) || looks_generated(value.as_str());
    if !is_odd || Meaning::of(&line["name"]) != Meaning::Credential {
        return None;
    }
    Some(Sighting {
        range: value.range(),
        evidence: Evidence::Name,
        certainty: judge(Meaning::Credential, value.as_str())?,
    })
}

/// The syntax is unknown, so only a word that is like no name counts.
fn next_word(captures: &Captures) -> Option<Sighting> {
    let (name, value) = (&captures["name"], captures.name("value")?);
    let is_credential = name.contains(' ') || Meaning::of(name) == Meaning::Credential;
    let word = value.as_str();
    let has_both_cases = word.contains(char::is_uppercase) && word.contains(char::is_lowercase);
    (is_credential && has_both_cases && looks_generated(word)).then(|| Sighting {
        range: value.range(),
        evidence: Evidence::Name,
        certainty: Certainty::Likely,
    })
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
        let opens_block = value.starts_with('{')
            || (is_no_credential(self.rest_of_line().trim()) && !holds_literal(value));
        let is_list_of_names = value.starts_with('[') && meaning != Meaning::Credential;
        if !is_quoted && (opens_block || is_list_of_names) {
            return None;
        }
        let mut certainty = judge(meaning, value)?;
        if self.may_be_prose(value, is_quoted) || (!is_quoted && self.may_be_code(value)) {
            certainty = Certainty::Possible;
        }
        let end = if is_quoted {
            range.end
        } else {
            self.end_as_meant(range.end)
        };
        Some(Sighting {
            range: range.start..end,
            evidence: Evidence::Name,
            certainty,
        })
    }

    /// Where an unquoted password ends for its writer, if the format cuts it short at `cut`.
    fn end_as_meant(&self, cut: usize) -> usize {
        let rest = self.rest_of_line()[cut - self.value_start..].trim_end();
        let goes_on = |after: &str| after.starts_with(char::is_alphanumeric);

        if self.syntax == Syntax::Equals && self.starts_line() && !rest.contains('=') {
            cut + rest.len()
        } else if let Some(after) = rest.strip_prefix(" #").or(rest.strip_prefix(','))
            && goes_on(after)
        {
            let word = after.split([' ', '}', ']']).next().unwrap_or_default();
            cut + (rest.len() - after.len()) + word.len()
        } else {
            cut
        }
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
            Syntax::Flag if introduction.contains(',') => &[',', ']', ' '],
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

        is_comment
            || is_in_sentence
            || is_usage
            || (!is_quoted && (!is_one_word || self.is_translation()))
    }

    /// As in `login.password=Mot de passe`. Before a command, the name would be in upper case.
    fn is_translation(&self) -> bool {
        let name = &self.text[self.name.clone()];
        let rest = self.rest_of_line().trim().trim_end_matches(['?', '!', ':']);
        self.starts_line()
            && name.contains(|letter: char| letter.is_ascii_lowercase())
            && rest.contains(' ')
            && is_plain_words(rest)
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
