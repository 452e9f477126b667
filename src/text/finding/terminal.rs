//! Shows findings as rustc does, with keys and credentials masked.

use std::fmt;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use super::{Error, Finding, Place, Severity};
use crate::text::{count, redact};

/// How many findings of each severity are shown. More would scroll the first ones, which often
/// cause the rest, out of sight.
const MOST_SHOWN: usize = 100;

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(title(self)));
        for (index, place) in self.places.iter().enumerate() {
            let kind = if index == 0 {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            group = group.element(quote(place, kind));
        }
        if let Some(span) = self.span()
            && let Some(inclusion) = span.inclusion()
        {
            let note = format!("in {}, used at {}", inclusion.what, span.asked_at());
            group = group.element(Level::NOTE.message(redact(&note)));
        }
        if let Some(origin) = &self.origin {
            group = group.element(Level::NOTE.message(origin.to_string()));
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(self.redact(hint)));
        }
        writeln!(f, "{}", Renderer::styled().render(&[group]))
    }
}

/// The message, with its code where a waiver could name it.
fn title(finding: &Finding) -> String {
    let message = finding.redact(&finding.message);
    if finding.code.waivable {
        format!("{message} [{}]", finding.code.name)
    } else {
        message
    }
}

/// The place's line with a mark under it, or just its position where the line may not be shown.
fn quote(place: &Place, kind: AnnotationKind) -> Element<'_> {
    let span = &place.span;
    let Some((line, range)) = span.excerpt() else {
        return Origin::path(span.file())
            .line(span.line())
            .char_column(span.column())
            .into();
    };

    let mut mark = kind.span(range);
    if !place.label.is_empty() {
        mark = mark.label(redact(&place.label));
    }
    Snippet::source(line)
        .path(span.file())
        .line_start(span.line())
        .annotation(mark)
        .into()
}

/// Warnings, then errors, then notes: what matters most ends up nearest to the prompt.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_several = self.findings.len() + self.notes.len() > 1;
        let gap = if is_several { "\n" } else { "" };

        for severity in [Severity::Warning, Severity::Error] {
            let mut findings = self
                .findings
                .iter()
                .filter(|finding| finding.severity == severity);
            for finding in findings.by_ref().take(MOST_SHOWN) {
                write!(f, "{finding}{gap}")?;
            }
            let hidden = findings.count();
            if hidden > 0 {
                writeln!(
                    f,
                    "and {} not shown",
                    count(hidden, &format!("more {severity}"))
                )?;
            }
        }
        for note in &self.notes {
            let group = Group::with_title(Level::NOTE.primary_title(redact(note)));
            write!(f, "{}\n{gap}", Renderer::styled().render(&[group]))?;
        }
        Ok(())
    }
}
