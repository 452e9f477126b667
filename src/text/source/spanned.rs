//! Values that remember where they were written, so that a later finding can point there.

use std::fmt;
use std::ops::Deref;

use super::Span;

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
