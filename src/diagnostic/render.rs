//! Shows diagnostics as rustc does, with keys and credentials masked.

use std::fmt;
use std::sync::LazyLock;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use regex::{Captures, Regex};

use super::{Diagnostic, Error, Severity};

const MOST_SHOWN: usize = 100;

/// Masks age private keys and credentials in URLs. The result is as long as `text`, so positions in it still hold.
pub fn redact(text: &str) -> String {
    static SECRET: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)(age-secret-key-|age-plugin-)([a-z0-9-]+)|(https?://)([^/\s]+@)|(://[^/\s:@]+:)([^/\s]+@)")
            .ok()
    });
    let Some(secret) = SECRET.as_ref() else {
        return "*".repeat(text.len());
    };
    let mask = |found: &Captures| {
        let mut parts = found.iter().skip(1).flatten().map(|part| part.as_str());
        let (kept, hidden) = (
            parts.next().unwrap_or_default(),
            parts.next().unwrap_or_default(),
        );
        let at = if hidden.ends_with('@') { "@" } else { "" };
        format!("{kept}{}{at}", "*".repeat(hidden.len() - at.len()))
    };
    secret.replace_all(text, mask).into_owned()
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let mut group = Group::with_title(level.primary_title(redact(&self.message)));
        for (index, (span, label)) in self.places.iter().enumerate() {
            group = match span.excerpt() {
                Some((line, range)) => {
                    let kind = if index == 0 {
                        AnnotationKind::Primary
                    } else {
                        AnnotationKind::Context
                    };
                    let mark = kind
                        .span(range)
                        .label((!label.is_empty()).then(|| redact(label)));
                    group.element(
                        Snippet::source(line)
                            .path(span.file())
                            .line_start(span.line())
                            .annotation(mark),
                    )
                }
                None => group.element(
                    Origin::path(span.file())
                        .line(span.line())
                        .char_column(span.column()),
                ),
            };
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(redact(hint)));
        }
        writeln!(f, "{}", Renderer::styled().render(&[group]))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (severity, noun) in [
            (Severity::Warning, "warning"),
            (Severity::Error, "error"),
            (Severity::Note, "note"),
        ] {
            let list: Vec<_> = self
                .0
                .iter()
                .filter(|found| found.severity == severity)
                .collect();
            for diagnostic in list.iter().take(MOST_SHOWN) {
                write!(
                    f,
                    "{diagnostic}{}",
                    if self.0.len() > 1 { "\n" } else { "" }
                )?;
            }
            if list.len() > MOST_SHOWN {
                writeln!(
                    f,
                    "and {} not shown",
                    super::count(list.len() - MOST_SHOWN, &format!("more {noun}"))
                )?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::redact;

    #[test]
    fn masks_keys_and_credentials_in_place() {
        assert_eq!(
            redact("- AGE-SECRET-KEY-1ABC # me"),
            "- AGE-SECRET-KEY-**** # me"
        );
        assert_eq!(
            redact("at https://me:p@ss@host/x.git"),
            "at https://*******@host/x.git"
        );
        assert_eq!(
            redact("ssh://git:pw@host/x ssh://git@host/x"),
            "ssh://git:**@host/x ssh://git@host/x"
        );
    }
}
