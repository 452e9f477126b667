//! Findings: what is wrong, where, and what to do next. One type serves the spec, the compiler,
//! the rules and the commands.
//!
//! A check declares its [`Code`] beside itself with [`code!`], and makes a [`Finding`] from it.
//! [`Findings`] collects them, so that one run reports all that it can, and an [`Error`] is the
//! findings that stopped a command.

mod code;
mod error;
pub mod export;
mod findings;
mod remedy;
mod terminal;
mod waiver;

pub(crate) use code::code;
pub use code::{Code, Severity};
pub use error::{Context, Error, Result, error};
pub use findings::{Findings, NotChecked};
pub use remedy::{Edit, Remedy};
pub use waiver::Waiver;

use std::fmt;

use self::remedy::Remedies;
use super::credentials::looks_generated;
use super::{Span, nearest, on_one_line, quoted, redact};

/// A hint lists no more known names than this.
const MOST_NAMES_LISTED: usize = 30;

const MASK: &str = "***";

#[derive(Clone, Debug)]
pub struct Finding {
    pub code: &'static Code,
    pub severity: Severity,
    pub message: String,
    /// The first place is the fault; later ones are its other causes.
    pub places: Vec<Place>,
    /// The next step.
    pub hint: Option<String>,
    /// The object and field that the finding is about. It is boxed, as is `file`, to keep small
    /// the `Result`s that carry a finding.
    pub subject: Option<Box<Subject>>,
    /// The file of a finding that has no `places`, because the file could not be read or is at
    /// fault as a whole.
    pub file: Option<Box<FileLine>>,
    /// Where the object at fault was rendered, if zonegen rendered it.
    pub origin: Option<Box<Origin>>,
    /// The changes to the spec that would mend it, where those are known.
    remedies: Option<Box<Remedies>>,
    /// Starts as the code's `waivable`. A check may change it for one finding.
    pub is_waivable: bool,
    /// Whether only a waiver that names the subject's field silences it.
    pub needs_waiver_of_field: bool,
}

/// A place in a file that has a part in a finding.
#[derive(Clone, Debug)]
pub struct Place {
    pub span: Span,
    /// What the place has to do with the finding. It may be empty.
    pub label: String,
    /// The object that is written there, as `Kind/name`, if it is not the finding's subject.
    pub object: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FileLine {
    pub path: String,
    pub line: usize,
}

/// The field of a Kubernetes object that a finding is about.
#[derive(Clone, Debug)]
pub struct Subject {
    /// `Kind/name`.
    pub object: String,
    pub pointer: String,
}

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// The chart's template or the manifest's file.
    pub template: Option<String>,
    /// Each part of the zone that has the fault, such as `shop/prod/api`.
    pub parts: Vec<String>,
}

/// `api/templates/service.yaml, in shop/dev/api and shop/prod/api`.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(template) = &self.template {
            write!(f, "{}, ", on_one_line(template))?;
        }
        match &self.parts[..] {
            [first, second] => write!(f, "in {first} and {second}"),
            [first, others @ ..] if !others.is_empty() => {
                write!(f, "in {first} and {} more", others.len())
            }
            parts => write!(f, "in {}", parts.concat()),
        }
    }
}

/// A warning about the command itself, with the same code as [`error`].
pub fn warning(message: impl Into<String>) -> Finding {
    error(message).with_severity(Severity::Warning)
}

impl Finding {
    /// Points at the fault.
    pub fn at(self, span: &Span) -> Self {
        self.also(span, "")
    }

    /// Points at the fault, and keeps the places given so far as its causes.
    pub fn first_at(mut self, span: &Span) -> Self {
        self.places.insert(0, Place::new(span, ""));
        self
    }

    /// Points at a further cause.
    pub fn also(mut self, span: &Span, label: impl Into<String>) -> Self {
        self.places.push(Place::new(span, label));
        self
    }

    /// Points at another object that has a part in the fault.
    pub fn also_object(mut self, span: &Span, object: String) -> Self {
        let mut place = Place::new(span, format!("{object} is here"));
        place.object = Some(object);
        self.places.push(place);
        self
    }

    /// Names the object, as `Kind/name`, and the field that the finding is about.
    pub fn about(mut self, object: String, pointer: &str) -> Self {
        let pointer = pointer.to_owned();
        self.subject = Some(Box::new(Subject { object, pointer }));
        self
    }

    /// Names the file of a finding that has no place. The message must name it too.
    pub fn in_file(mut self, path: &str, line: usize) -> Self {
        let path = path.to_owned();
        self.file = Some(Box::new(FileLine { path, line }));
        self
    }

    /// Names the part of the zone that has the fault, unless one is named already.
    pub fn in_part(mut self, part: &str) -> Self {
        let origin = self.origin.get_or_insert_default();
        if origin.parts.is_empty() {
            origin.parts.push(part.to_owned());
        }
        self
    }

    /// Names the template that has the fault, unless one is named already.
    pub fn in_template(mut self, template: &str) -> Self {
        let origin = self.origin.get_or_insert_default();
        origin.template.get_or_insert_with(|| template.to_owned());
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Hints at the known name nearest to `typed`, or else lists the known names.
    pub fn suggest<S: AsRef<str>>(self, typed: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        if known.is_empty() {
            return self.hint("there are none yet: declare it first, or remove this");
        }
        if let Some(meant) = nearest(typed, known.iter().map(S::as_ref)) {
            return self.hint(format!("did you mean `{meant}`?"));
        }

        let listed = quoted(known.iter().take(MOST_NAMES_LISTED).map(S::as_ref));
        let more = if known.len() > MOST_NAMES_LISTED {
            ", ..."
        } else {
            ""
        };
        self.hint(format!("expected one of {listed}{more}"))
    }

    /// Overrides the severity that the code has as a rule.
    pub fn with_severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    /// Makes it a warning, with the reason for the doubt after its message. Its remedies may not be
    /// needed then, and are dropped.
    pub fn in_doubt(mut self, doubt: &str) -> Self {
        self.message += &format!(", {doubt}");
        self.remedies = None;
        self.with_severity(Severity::Warning)
    }

    /// Marks each of the waivers that silence the finding as used.
    pub fn is_waived_by(&self, waivers: &[Waiver]) -> bool {
        let mut is_waived = false;
        for waiver in waivers.iter().filter(|waiver| waiver.silences(self)) {
            waiver.mark_as_used();
            is_waived = true;
        }
        is_waived
    }

    /// The message or the hint, safe to print. Checks quote the value at fault, and do not know
    /// whether it is a secret. Its place in the file does.
    pub fn redact(&self, text: &str) -> String {
        let mut text = redact(text);
        for secret in self.places.iter().flat_map(|place| place.span.secrets()) {
            for quote in ['`', '"', '\''] {
                let quoted = format!("{quote}{secret}{quote}");
                text = text.replace(&quoted, &format!("{quote}{MASK}{quote}"));
            }
            // Any other secret may be a word that the message needs.
            if looks_generated(secret) {
                text = text.replace(secret, MASK);
            }
        }
        text
    }

    /// Where the fault is, if it is in a file.
    pub fn span(&self) -> Option<&Span> {
        self.places.first().map(|place| &place.span)
    }
}

impl Place {
    fn new(span: &Span, label: impl Into<String>) -> Self {
        Self {
            span: span.clone(),
            label: label.into(),
            object: None,
        }
    }
}
