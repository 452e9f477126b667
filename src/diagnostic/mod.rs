//! Errors and warnings: what went wrong, where, and what to do next.

mod render;
mod source;

use std::collections::HashSet;
use std::fmt::Display;

pub use render::redact;
pub use source::{Source, Span, Spanned, Text, read_bytes};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    severity: Severity,
    message: String,
    /// The first place is the fault; later ones are its other causes.
    places: Vec<(Span, String)>,
    hint: Option<String>,
}

pub fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic {
        severity: Severity::Error,
        message: message.into(),
        places: Vec::new(),
        hint: None,
    }
}

pub fn warning(message: impl Into<String>) -> Diagnostic {
    Diagnostic {
        severity: Severity::Warning,
        ..error(message)
    }
}

impl Diagnostic {
    pub fn at(self, span: &Span) -> Self {
        self.also(span, "")
    }

    pub fn also(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.places.push((span.clone(), label.into()));
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// The same as a warning, for a command that only looks.
    pub fn softened(self) -> Self {
        Self {
            severity: Severity::Warning,
            ..self
        }
    }

    /// Hints at the known name nearest to `typed`, or else lists them.
    pub fn suggest<S: AsRef<str>>(self, typed: &str, known: impl IntoIterator<Item = S>) -> Self {
        const LISTED: usize = 30;
        let known: Vec<S> = known.into_iter().collect();
        if let Some(near) = nearest(typed, known.iter().map(S::as_ref)) {
            return self.hint(format!("did you mean `{near}`?"));
        }
        if known.is_empty() {
            return self.hint("there are none yet: declare it first, or remove this");
        }
        let more = if known.len() > LISTED { ", ..." } else { "" };
        self.hint(format!(
            "expected one of {}{more}",
            quoted(known.iter().take(LISTED).map(S::as_ref))
        ))
    }

    fn span(&self) -> Option<&Span> {
        self.places.first().map(|(span, _)| span)
    }
}

/// The known name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    let typed = fold(typed);
    let tolerance = (typed.len() / 3).clamp(1, 4);
    known
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= 2 * tolerance + 2)
        .map(|name| (strsim::osa_distance(&typed, &fold(name)), name))
        .filter(|(distance, _)| *distance <= tolerance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// Names as a message lists them: `` `a`, `b` ``.
pub fn quoted<S: Display>(names: impl IntoIterator<Item = S>) -> String {
    names
        .into_iter()
        .map(|name| format!("`{name}`"))
        .collect::<Vec<_>>()
        .join(", ")
}

/// `1 secret`, `2 secrets`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// Why a command stopped: one or more diagnostics.
#[derive(Debug)]
pub struct Error(Vec<Diagnostic>);

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

impl Error {
    /// Adds a cause to every diagnostic, for faults found in text that the user did not write.
    pub fn caused_by(self, span: &Span, label: &str) -> Self {
        Self(
            self.0
                .into_iter()
                .map(|diagnostic| diagnostic.also(span, label))
                .collect(),
        )
    }

    /// Gives a next step to each diagnostic that has none.
    pub fn or_hint(mut self, hint: &str) -> Self {
        self.0
            .iter_mut()
            .filter(|it| it.hint.is_none())
            .for_each(|it| it.hint = Some(hint.to_owned()));
        self
    }

    pub fn messages(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|diagnostic| redact(&diagnostic.message))
            .collect()
    }

    /// Adds a last word, to say how far things had got.
    pub fn noting(mut self, note: &str) -> Self {
        self.0.push(Diagnostic {
            severity: Severity::Note,
            ..error(note)
        });
        self
    }

    /// Blames `span` first, and keeps the places found so far as causes.
    pub fn moved_to(mut self, span: &Span) -> Self {
        self.0
            .iter_mut()
            .for_each(|diagnostic| diagnostic.places.insert(0, (span.clone(), String::new())));
        self
    }
}

/// Collects diagnostics so that one run reports all that it can.
#[derive(Debug, Default)]
pub struct Diagnostics {
    found: Vec<Diagnostic>,
    seen: HashSet<(Option<Span>, String)>,
    unreadable: HashSet<Span>,
}

impl Diagnostics {
    /// A fault in an inherited setting is met once per environment, and reported once.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        let span = diagnostic.span();
        if !span.is_some_and(|span| self.unreadable.contains(span))
            && self
                .seen
                .insert((span.cloned(), diagnostic.message.clone()))
        {
            self.found.push(diagnostic);
        }
    }

    /// Reports a value that could not be read at all. Whatever stands in for it draws no further errors.
    pub fn push_unreadable(&mut self, diagnostic: Diagnostic) {
        let span = diagnostic.span().cloned();
        self.push(diagnostic);
        self.unreadable.extend(span);
    }

    /// The value of `result`, or `None` with its errors recorded.
    pub fn keep<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        result
            .map_err(|error| {
                error
                    .into()
                    .0
                    .into_iter()
                    .for_each(|found| self.push(found))
            })
            .ok()
    }

    pub fn absorb(&mut self, other: Self) {
        other.found.into_iter().for_each(|found| self.push(found));
        self.unreadable.extend(other.unreadable);
    }

    pub fn has_errors(&self) -> bool {
        self.found
            .iter()
            .any(|found| found.severity == Severity::Error)
    }

    /// Stops with everything found so far, if any of it is an error.
    pub fn checkpoint(&mut self) -> Result<()> {
        if self.has_errors() {
            Err(self.take())
        } else {
            Ok(())
        }
    }

    /// Everything found so far, in the order of the files.
    pub fn take(&mut self) -> Error {
        let mut found = std::mem::take(&mut self.found);
        found.sort_by(|a, b| a.span().map(Span::order).cmp(&b.span().map(Span::order)));
        Error(found)
    }
}

/// Turns another library's error into ours.
pub trait Context<T> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, doing: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|cause| error(format!("{}: {cause}", doing())).into())
    }
}
