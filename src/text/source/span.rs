//! A place in a file, and how much of it a message may quote.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::Arc;

use super::Source;
use crate::text::redact;

/// The longest line that a finding quotes. A longer one was written by a program.
const MAX_QUOTED_BYTES: usize = 2000;

/// A range of bytes in a source. Two are equal if their files' names and their ranges are.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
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
        }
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

        let masked = mask(line, line_start, &self.source.concealed());
        let Range { start, end } = self.range();
        let in_line = start - line_start..(end - line_start).min(line.len());
        Some((redact(&masked), in_line))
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
