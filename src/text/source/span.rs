//! A place in a file, and how much of it a message may quote.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::Source;
use crate::text::credentials::{secret_in_broken_line, secrets_in_lines};

/// The longest line that a finding quotes. A longer one was written by a program.
const MAX_QUOTED_BYTES: usize = 2000;

/// How many places with the same text are looked at, to find the one that has the right key.
const MOST_OCCURRENCES: usize = 50;

/// A range of bytes in a source. Two are equal if their files' names and their ranges are.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
    inclusion: Option<Arc<Inclusion>>,
}

/// A line that brings in text from elsewhere, as `use` brings in a preset.
pub struct Inclusion {
    /// What it brings in, as a message would name it.
    pub what: String,
    pub at: Span,
}

impl Span {
    /// The range is cut to fit the text, and to whole characters.
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        // Only an offset past 4 GiB does not fit. It then points at the start of the file.
        let fit = |at: usize| u32::try_from(source.text.floor_char_boundary(at)).unwrap_or(0);
        Self {
            source: Arc::clone(source),
            start: fit(range.start),
            end: fit(range.end.max(range.start)),
            inclusion: None,
        }
    }

    /// What brought this text in, if it counts somewhere else than where it is written.
    pub fn inclusion(&self) -> Option<&Inclusion> {
        self.inclusion.as_deref()
    }

    pub fn include_by(&mut self, inclusion: &Arc<Inclusion>) {
        self.inclusion = Some(Arc::clone(inclusion));
    }

    /// The line whose author answers for this text: the span itself, or the one that brought it in.
    pub fn asked_at(&self) -> &Self {
        self.inclusion().map_or(self, |by| by.at.asked_at())
    }

    pub fn is_asked_in(&self, file: &str) -> bool {
        self.asked_at().file() == file
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn file(&self) -> &str {
        &self.source.name
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The text as it was typed, with nothing concealed.
    pub(in crate::text) fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        let line_starts = self.source.line_starts();
        line_starts.partition_point(|line_start| *line_start <= self.range().start)
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        let before = &self.source.text[self.line_start()..self.range().start];
        before.chars().count() + 1
    }

    /// Sorts spans by file, then from top to bottom.
    pub(in crate::text) fn order(&self) -> (&str, u32) {
        (self.file(), self.start)
    }

    /// Marks this text as a possible secret: any finding that quotes its line will mask it.
    ///
    /// The mark goes on the shared [`Source`], so it also holds for findings that were made
    /// earlier, or from another span.
    pub fn conceal(&self) {
        self.source.concealed().push(self.range());
    }

    /// The span's first line with secrets masked, and the span's range in that line. `None` for a
    /// private file or a huge line.
    pub fn excerpt(&self) -> Option<(String, Range<usize>)> {
        if self.source.is_private {
            return None;
        }
        let line_start = self.line_start();
        let line = self.source.text[line_start..].split('\n').next()?;
        if line.len() > MAX_QUOTED_BYTES {
            return None;
        }

        let masked = mask(line, line_start, &self.secrets_nearby());
        let Range { start, end } = self.range();
        let in_line = start - line_start..(end - line_start).min(line.len());
        Some((masked, in_line))
    }

    /// Masks the span's line as far as a secret may stand in it, though the line cannot be read.
    pub(in crate::text) fn conceal_broken_line(&self) {
        let line = self.line_start()..self.to_end_of_line().range().end;
        let secret = secret_in_broken_line(&self.source.text, line);
        self.source.concealed().extend(secret);
    }

    pub(in crate::text) fn may_be_secret(&self) -> bool {
        self.secrets_nearby()
            .iter()
            .any(|secret| self.overlaps(secret))
    }

    /// Each possible secret from here to the end of the line, without its quotes.
    pub(in crate::text) fn secrets(&self) -> Vec<&str> {
        let rest_of_line = self.to_end_of_line();
        let mut secrets = self.secrets_nearby();
        secrets.retain(|secret| rest_of_line.overlaps(secret));
        if self.may_be_secret() {
            secrets.push(self.range());
        }

        let texts = secrets.into_iter().map(|range| &self.source.text[range]);
        texts.map(|text| text.trim_matches(['"', '\''])).collect()
    }

    /// What was concealed in the file, and what looks like a secret on the span's first line. The
    /// line above is read too, since it may have the name of a variable.
    fn secrets_nearby(&self) -> Vec<Range<usize>> {
        let text = &self.source.text;
        let line_above = self.source.line_starts()[self.line().saturating_sub(2)];
        let start = line_above.max(self.range().start.saturating_sub(2 * MAX_QUOTED_BYTES));
        let start = text.floor_char_boundary(start);
        let lines = &text[start..self.to_end_of_line().range().end];

        let mut secrets = self.source.concealed().clone();
        for secret in secrets_in_lines(lines) {
            secrets.push(start + secret.start..start + secret.end);
        }
        secrets
    }

    /// From the span's start to the end of that line, or as far as a line is ever quoted.
    pub fn to_end_of_line(&self) -> Self {
        let rest = &self.source.text.as_bytes()[self.range().start..];
        let rest = &rest[..rest.len().min(MAX_QUOTED_BYTES)];
        let length = rest.iter().position(|byte| *byte == b'\n');
        let start = self.range().start;
        Self::new(&self.source, start..start + length.unwrap_or(rest.len()))
    }

    /// Where this file has the first line of `value`: from here on, or else above, as an anchor
    /// would be. A place that follows `key` on its line is preferred.
    pub fn find_value(&self, key: &str, value: &str) -> Option<Self> {
        let text = &self.source.text;
        let value = value.trim().lines().next()?;
        let here = self.range().start;
        let below = text[here..].match_indices(value).map(|(at, _)| here + at);
        let above = text[..here].match_indices(value).map(|(at, _)| at);

        let mut places = below
            .chain(above)
            .take(MOST_OCCURRENCES)
            .map(|at| Self::new(&self.source, at..at + value.len()))
            .peekable();
        let first = places.peek().cloned();
        places
            .find(|place| text[place.line_start()..place.range().start].contains(key))
            .or(first)
    }

    /// Whether the text is a template's output, and so in no file.
    pub fn is_in_rendered_text(&self) -> bool {
        self.source.template.is_some()
    }

    /// The place in the template that wrote this key, if there is no doubt about which it is.
    pub fn key_in_template(&self) -> Option<Self> {
        let template = self.source.template.as_ref()?;
        let key = format!("{}:", self.text());
        let starts = |text: &str| -> Vec<usize> {
            let is_whole_key = |at: &usize| !text[..*at].ends_with(char::is_alphanumeric);
            text.match_indices(&key)
                .map(|(at, _)| at)
                .filter(is_whole_key)
                .collect()
        };

        let (written, rendered) = (starts(&template.text), starts(&self.source.text));
        let rest_of_line = self.to_end_of_line();
        let mut same_lines = written.clone();
        same_lines.retain(|at| template.text[*at..].lines().next() == Some(rest_of_line.text()));

        let start = match (&written[..], &same_lines[..]) {
            ([only], _) | (_, [only]) => *only,
            _ if written.len() == rendered.len() => {
                written[rendered.binary_search(&self.range().start).ok()?]
            }
            _ => return None,
        };
        let in_template = Self::new(template, start..start + self.range().len());
        // What is concealed was marked in the output, and not in the template.
        self.source.concealed().is_empty().then_some(in_template)
    }

    fn overlaps(&self, other: &Range<usize>) -> bool {
        let Range { start, end } = self.range();
        other.start < end && start < other.end
    }

    fn line_start(&self) -> usize {
        self.source.line_starts()[self.line() - 1]
    }
}

/// Writes a `*` for each concealed byte of the line, so that positions in it still hold.
fn mask(line: &str, line_start: usize, concealed: &[Range<usize>]) -> String {
    let line_end = line_start + line.len();
    let on_this_line: Vec<&Range<usize>> = concealed
        .iter()
        .filter(|range| range.end > line_start && range.start < line_end)
        .collect();

    let mut masked = String::with_capacity(line.len());
    for (offset, character) in line.char_indices() {
        let at = line_start + offset;
        if on_this_line.iter().any(|range| range.contains(&at)) {
            masked.push_str(&"*".repeat(character.len_utf8()));
        } else {
            masked.push(character);
        }
    }
    masked
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range() == other.range() && self.file() == other.file()
    }
}

impl Eq for Span {}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.file(), self.start, self.end).hash(state);
    }
}

/// `file:line`.
impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file(), self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "kind: Secret\ndata: {clé: sésame, user: me}\n";

    fn span_of(word: &str, source: &Arc<Source>) -> Span {
        let start = source.text().find(word).unwrap();
        Span::new(source, start..start + word.len())
    }

    #[test]
    fn a_column_counts_characters() {
        let span = span_of("sésame", &Arc::new(Source::new("a.yaml", TEXT)));
        assert_eq!((span.line(), span.column()), (2, 13));
    }

    #[test]
    fn concealed_text_is_masked_when_its_neighbour_is_quoted() {
        let source = Arc::new(Source::new("a.yaml", TEXT));
        span_of("sésame", &source).conceal();

        let (line, range) = span_of("user", &source).excerpt().unwrap();
        assert_eq!(line, "data: {clé: *******, user: me}");
        assert_eq!(&line[range], "user");
    }

    #[test]
    fn a_private_file_is_never_quoted() {
        let source = Arc::new(Source::new("a.yaml", TEXT).private());
        assert_eq!(span_of("kind", &source).excerpt(), None);
    }
}
