//! Finds the tags of a template, and the tokens in each. Tera keeps its own syntax tree private.
//!
//! Only a template that Tera has accepted is read here, so there are no errors to report, and its
//! brackets are nested no deeper than Tera allows.

/// `{{ ... }}` or `{% ... %}`.
pub struct Tag<'a> {
    pub is_print: bool,
    /// With its delimiters.
    text: &'a str,
    pub start: usize,
    pub tokens: Vec<Token<'a>>,
}

/// A word, a number, a string, a sign, a `.field`, or a pair of brackets with all that is in them.
pub struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// The tokens between the brackets.
    pub inner: Vec<Token<'a>>,
}

impl Tag<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// `-` if the tag trims the white space before it.
    pub fn opening_dash(&self) -> &'static str {
        if self.text[2..].starts_with('-') {
            "-"
        } else {
            ""
        }
    }

    /// `-` if the tag trims the white space after it.
    pub fn closing_dash(&self) -> &'static str {
        let inside = self.text.trim_end_matches(['}', '%']);
        if inside.ends_with('-') { "-" } else { "" }
    }
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub fn tags(text: &str) -> Vec<Tag<'_>> {
    let mut scanner = Scanner { text, at: 0 };
    let mut tags = Vec::new();
    while scanner.skip_to("{") {
        let rest = scanner.rest();
        if rest.starts_with("{#") {
            scanner.at += 2;
            scanner.skip_to("#}");
        } else if let Some(length) = bare_tag(rest, "raw") {
            scanner.at += length;
            scanner.skip_raw_text();
        } else if rest.starts_with("{{") || rest.starts_with("{%") {
            tags.push(scanner.tag());
        } else {
            scanner.at += 1;
        }
    }
    tags
}

/// The length of `{% word %}`, if the text starts with that.
fn bare_tag(text: &str, word: &str) -> Option<usize> {
    let rest = without_dash(text.strip_prefix("{%")?).trim_ascii_start();
    let rest = without_dash(rest.strip_prefix(word)?.trim_ascii_start());
    Some(text.len() - rest.strip_prefix("%}")?.len())
}

/// A dash beside a delimiter trims the white space outside the tag.
fn without_dash(text: &str) -> &str {
    text.strip_prefix('-').unwrap_or(text)
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Stops before `marker`, and says whether there is one.
    fn skip_to(&mut self, marker: &str) -> bool {
        let found = self.rest().find(marker);
        self.at += found.unwrap_or(self.rest().len());
        found.is_some()
    }

    fn skip_raw_text(&mut self) {
        while self.skip_to("{%") {
            let is_end = bare_tag(self.rest(), "endraw").is_some();
            self.at += 2;
            if is_end {
                return;
            }
        }
    }

    fn tag(&mut self) -> Tag<'a> {
        let start = self.at;
        let is_print = self.rest().starts_with("{{");
        let delimiter = if is_print { "}}" } else { "%}" };

        self.at = self.text.len() - without_dash(&self.rest()[2..]).len();
        let tokens = self.tokens(delimiter);
        if self.skip_to(delimiter) {
            self.at += delimiter.len();
        }
        Tag {
            is_print,
            text: &self.text[start..self.at],
            start,
            tokens,
        }
    }

    /// Reads up to the tag's `delimiter`, or to the bracket that closes an open one.
    fn tokens(&mut self, delimiter: &str) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        loop {
            let rest = self.rest().trim_ascii_start();
            self.at = self.text.len() - rest.len();
            if rest.is_empty()
                || rest.starts_with([')', ']', '}'])
                || without_dash(rest).starts_with(delimiter)
            {
                return tokens;
            }

            let start = self.at;
            let mut inner = Vec::new();
            self.at += token_length(rest);
            if matches!(&self.text[start..self.at], "(" | "[" | "?[" | "{") {
                inner = self.tokens(delimiter);
                self.at = self.text.ceil_char_boundary(self.at + 1);
            }
            let text = &self.text[start..self.at];
            tokens.push(Token { text, start, inner });
        }
    }
}

fn token_length(text: &str) -> usize {
    if let Some(sign) = ["...", "?["].iter().find(|sign| text.starts_with(**sign)) {
        return sign.len();
    }
    if text.starts_with(['"', '\'', '`']) {
        return string_length(text);
    }

    // A field keeps its dot, so that `rule.for` is not taken for a keyword.
    let word = match text.strip_prefix("?.").or_else(|| text.strip_prefix('.')) {
        Some(field) => field.trim_ascii_start(),
        None => text,
    };
    let rest = word.trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
    (text.len() - rest.len()).max(text.ceil_char_boundary(1))
}

/// With both its quotes.
fn string_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}
