//! Files as users saved them, and positions in them.

mod encoding;
mod span;
mod spanned;

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

pub use span::{Inclusion, Span};
pub use spanned::{Spanned, Text};

use super::Result;

/// The text of a file, under the name by which messages call it.
pub struct Source {
    name: String,
    text: String,
    /// The file may hold plaintext secrets: errors give its line numbers and never its lines.
    is_private: bool,
    /// The template whose output this is.
    template: Option<Arc<Source>>,
    /// The ranges that are masked when a line is quoted. [`Span::conceal`] adds to them, from any
    /// thread.
    concealed: Mutex<Vec<Range<usize>>>,
    /// The offset of each line. It is worked out on first use, since most files get no finding.
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            text: text.into(),
            is_private: false,
            template: None,
            concealed: Mutex::default(),
            line_starts: OnceLock::new(),
        }
    }

    /// Accepts UTF-8, UTF-16 with a byte order mark, and any line ending.
    pub fn decode(name: impl Into<String>, bytes: Vec<u8>) -> Result<Self> {
        let name = name.into();
        let text = encoding::decode(&name, &bytes)?;
        Ok(Self::new(name, text))
    }

    /// Keeps every line of the file out of findings.
    pub fn private(self) -> Self {
        Self {
            is_private: true,
            ..self
        }
    }

    pub fn rendered_from(self, template: &Arc<Source>) -> Self {
        Self {
            template: Some(Arc::clone(template)),
            ..self
        }
    }

    pub fn is_private(&self) -> bool {
        self.is_private
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let after_breaks = self.text.match_indices('\n').map(|(at, _)| at + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }

    fn concealed(&self) -> MutexGuard<'_, Vec<Range<usize>>> {
        self.concealed
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
