//! Recognises credentials, so that they are neither committed nor printed.
//!
//! One search serves both ends. What is [`Certainty::Likely`] stops a build, and is hidden. What is
//! only [`Certainty::Possible`] is hidden all the same, since that costs a reader little.
//!
//! | File          | Knows |
//! |---------------|-------|
//! | `names`       | What a setting's name says of its value |
//! | `values`      | Whether a value is a credential, a reference to one or a plain word |
//! | `formats`     | Credentials that show by their form: keys, tokens, passwords in URLs |
//! | `settings`    | Named values in text: configuration files, scripts, connection strings |
//! | `search`      | How all that applies to an object, or to a chart's values |
//! | `repeated`    | Which short texts were clean before |
//! | `hide`        | What is printed in a credential's place |
//! | `broken_line` | What to hide where YAML cannot be read |

mod broken_line;
mod formats;
mod hide;
mod names;
mod repeated;
mod search;
mod settings;
#[cfg(test)]
mod tests;
mod values;

use std::ops::Range;

use regex::{Captures, Regex, RegexBuilder};

pub use broken_line::secret_in_broken_line;
pub use formats::address_holds_credential;
pub use hide::{
    HIDDEN, HIDDEN_AND_CHANGED, hide, hide_both, hide_likely, redact, redact_values_of,
    secrets_in_lines,
};
pub use names::{is_credential_name, may_hold_credentials};
pub use search::{Credential, find_credentials};
pub use values::looks_generated;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    Possible,
    Likely,
}

impl Certainty {
    fn likely_if(is_likely: bool) -> Self {
        if is_likely {
            Self::Likely
        } else {
            Self::Possible
        }
    }
}

/// What gave a credential away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// The name that it is given.
    Name,
    PrivateKey,
    /// The form of a well-known service's tokens.
    Token,
    /// Its place in a URL, a command or a header.
    Login,
}

/// A credential in a text.
#[derive(Clone, Debug)]
struct Sighting {
    range: Range<usize>,
    evidence: Evidence,
    certainty: Certainty,
}

/// Whether the text is a bare name, as most are. It then has no room for a setting or a login.
fn is_one_name(text: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'/'))
}

/// A regular expression of this module. Its classes are ASCII's, which keeps it small and fast,
/// unless it turns on the flag `u`.
struct Pattern(Option<Regex>);

impl Pattern {
    /// The expressions are fixed, so a faulty one fails the first test that reaches it.
    fn new(expression: &str) -> Self {
        let regex = RegexBuilder::new(expression).unicode(false).build();
        debug_assert!(regex.is_ok(), "{regex:?}");
        Self(regex.ok())
    }

    fn is_match(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|regex| regex.is_match(text))
    }

    fn captures<'a>(&self, text: &'a str) -> Vec<Captures<'a>> {
        match &self.0 {
            // Nearly no text matches, and asking is cheaper than preparing to capture.
            Some(regex) if regex.is_match(text) => regex.captures_iter(text).collect(),
            _ => Vec::new(),
        }
    }
}
