//! Codes: the stable names of findings, each with its entry in the manual.

use std::fmt;

use serde::Serialize;

use super::Finding;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The cluster would refuse it, it would never converge or connect, or a guard is lowered.
    Error,
    Warning,
}

/// One kind of finding. `zonegen codes` and `docs/codes.md` are made from these fields.
#[derive(Debug)]
pub struct Code {
    /// Scripts and waivers match it, so a released name never changes.
    pub name: &'static str,
    pub severity: Severity,
    /// False where no build can go on without a fix, and for the guards of secrets and deletions.
    pub waivable: bool,
    /// What the check finds, in one sentence.
    pub finds: &'static str,
    /// Why that matters.
    pub why: &'static str,
    /// Input that causes the finding. `tests/docs/codes.rs` says how to write it, and tries it.
    pub example: &'static str,
    /// How to fix it.
    pub fix: &'static str,
    /// The Rust module that declares it, which decides its chapter in the manual.
    pub module: &'static str,
}

inventory::collect!(&'static Code);

/// Declares a [`Code`] as a static, and enters it in [`Code::all`].
macro_rules! code {
    ($visibility:vis $identifier:ident {
        name: $name:literal,
        severity: $severity:ident,
        waivable: $waivable:literal,
        finds: $finds:literal,
        why: $why:literal,
        example: $example:literal,
        fix: $fix:literal,
    }) => {
        $visibility static $identifier: $crate::text::Code = $crate::text::Code {
            name: $name,
            severity: $crate::text::Severity::$severity,
            waivable: $waivable,
            finds: $finds,
            why: $why,
            example: indoc::indoc!($example),
            fix: $fix,
            module: module_path!(),
        };
        inventory::submit!(&$identifier);
    };
}
pub(crate) use code;

impl Code {
    /// Every code, sorted by name.
    pub fn all() -> Vec<&'static Self> {
        let mut codes: Vec<&Self> = inventory::iter::<&Self>.into_iter().copied().collect();
        codes.sort_by_key(|code| code.name);
        codes
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        inventory::iter::<&Self>
            .into_iter()
            .copied()
            .find(|code| code.name == name)
    }

    /// A finding of this code, with no place or hint yet.
    pub fn finding(&'static self, message: impl Into<String>) -> Finding {
        Finding {
            code: self,
            severity: self.severity,
            message: message.into(),
            places: Vec::new(),
            hint: None,
            subject: None,
            file: None,
            origin: None,
            remedies: None,
            is_waivable: self.waivable,
            needs_waiver_of_field: false,
        }
    }
}

impl PartialEq for Code {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}
