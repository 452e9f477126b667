//! Files as users saved them, and positions in them.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::{Result, error};

/// A longer line was written by a program, and quoting it helps nobody.
const MAX_QUOTED_BYTES: usize = 2000;

pub struct Source {
    name: String,
    text: String,
    /// The file may hold plaintext secrets: errors give its line numbers and never its lines.
    private: bool,
    concealed: Mutex<Vec<Range<usize>>>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let (name, text) = (name.into(), text.into());
        Self {
            name,
            text,
            private: false,
            concealed: Mutex::default(),
            line_starts: OnceLock::new(),
        }
    }

    /// Accepts UTF-8 and UTF-16, with or without a byte order mark, and any line ending.
    pub fn decode(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self> {
        let name = name.into();
        let text = match bytes.as_slice() {
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => utf16(&bytes, u16::from_le_bytes),
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => utf16(&bytes, u16::from_be_bytes),
            _ => String::from_utf8(bytes).map_err(|invalid| {
                let valid = invalid
                    .as_bytes()
                    .iter()
                    .take(invalid.utf8_error().valid_up_to());
                valid.filter(|byte| **byte == b'\n').count() + 1
            }),
        };
        let mut text = text.map_err(|line| {
            error(format!(
                "{name}:{line}: the file is neither UTF-8 nor UTF-16"
            ))
            .hint("save it as UTF-8")
        })?;
        if text.starts_with('\u{feff}') {
            text = text.trim_start_matches('\u{feff}').to_owned();
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Ok(Self::new(name, text))
    }

    pub fn private(self) -> Self {
        Self {
            private: true,
            ..self
        }
    }

    pub fn is_private(&self) -> bool {
        self.private
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn line_starts(&self) -> &[usize] {
        let starts = || {
            std::iter::once(0)
                .chain(self.text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        };
        self.line_starts.get_or_init(starts)
    }
}

/// The text, or the line on which it stops being UTF-16.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, usize> {
    let (pairs, rest) = bytes.as_chunks();
    let mut text = String::new();
    for decoded in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| text.lines().count().max(1))?);
    }
    if rest.is_empty() {
        Ok(text)
    } else {
        Err(text.lines().count().max(1))
    }
}

/// A range of bytes in a source.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn new(source: &Arc<Source>, range: Range<usize>) -> Self {
        let clamp = |at: usize| u32::try_from(source.text.floor_char_boundary(at)).unwrap_or(0);
        Self {
            source: Arc::clone(source),
            start: clamp(range.start),
            end: clamp(range.end.max(range.start)),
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

    pub fn line(&self) -> usize {
        self.source
            .line_starts()
            .partition_point(|start| *start <= self.start as usize)
    }

    pub fn column(&self) -> usize {
        self.source.text[self.line_start()..self.range().start]
            .chars()
            .count()
            + 1
    }

    /// Marks this text as a possible secret: no finding will show it, whichever one quotes its line.
    pub fn conceal(&self) {
        self.source
            .concealed
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(self.range());
    }

    pub(super) fn order(&self) -> (&str, u32) {
        (self.file(), self.start)
    }

    fn line_start(&self) -> usize {
        self.source.line_starts()[self.line() - 1]
    }

    /// The span's first line with secrets masked, and the span's range in it. `None` for a private file or a huge line.
    pub fn excerpt(&self) -> Option<(String, Range<usize>)> {
        if self.source.private {
            return None;
        }
        let start = self.line_start();
        let line = self.source.text[start..]
            .split('\n')
            .next()
            .filter(|line| line.len() <= MAX_QUOTED_BYTES)?;
        let concealed = self
            .source
            .concealed
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let concealed: Vec<_> = concealed
            .iter()
            .filter(|it| it.end > start && it.start < start + line.len())
            .collect();
        let mut masked = String::with_capacity(line.len());
        for (at, character) in line.char_indices() {
            if concealed.iter().any(|range| range.contains(&(start + at))) {
                masked.extend(std::iter::repeat_n('*', character.len_utf8()));
            } else {
                masked.push(character);
            }
        }
        let range = self.range();
        Some((
            super::redact(&masked),
            range.start - start..(range.end - start).min(line.len()),
        ))
    }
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

/// A value and the place where it was written.
#[derive(Clone, Debug)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

/// A scalar exactly as typed: `1.30` stays `1.30`.
pub type Text = Spanned<String>;

impl<T> Spanned<T> {
    pub fn new(value: T, span: &Span) -> Self {
        Self {
            value,
            span: span.clone(),
        }
    }

    /// A value derived from this one, blamed on the same place.
    pub fn derive<U>(&self, value: U) -> Spanned<U> {
        Spanned::new(value, &self.span)
    }
}

impl<T> Deref for Spanned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: fmt::Display> fmt::Display for Spanned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(f)
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.value
    }
}
