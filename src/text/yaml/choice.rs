//! Enums that are read from YAML, each declared once together with its decoder and its JSON Schema.

use crate::text::{Finding, code};

code! {
    UNKNOWN_VALUE {
        name: "unknown-value",
        severity: Error,
        waivable: false,
        finds: "A field has a value that is not one of its choices.",
        why: "zonegen does not guess which was meant.",
        example: "
            # zone.yaml
            clusters: { main: { distribution: rke3 } }
        ",
        fix: "Write one of the words that the message suggests.",
    }
}

/// Declares an enum that is written as one of a few words.
///
/// ```text
/// choice! {
///     pub enum Cni {
///         Standard = "standard",
///         Cilium = "cilium",
///     }
/// }
/// ```
///
/// The first variant stands in for an unknown word. After the doc comment, `#[advise = function]`
/// may name a `fn(Finding, &str) -> Finding` that gives such a word a better hint.
macro_rules! choice {
    (
        $(#[doc = $doc:literal])*
        $(#[advise = $advise:path])?
        $visibility:vis enum $name:ident {
            $($variant:ident = $word:literal,)+
        }
    ) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        $visibility enum $name {
            $($variant,)+
        }

        // The block keeps these imports out of the caller's module.
        const _: () = {
            use std::fmt;

            use $crate::text::Findings;
            use $crate::text::yaml::{Decode, Definitions, Node, unknown_word};

            const VARIANTS: &[$name] = &[$($name::$variant),+];

            impl $name {
                pub const WORDS: &[&str] = &[$($word),+];

                pub fn parse(word: &str) -> Option<Self> {
                    match word {
                        $($word => Some(Self::$variant),)+
                        _ => None,
                    }
                }
            }

            impl fmt::Display for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    f.write_str(match self {
                        $(Self::$variant => $word,)+
                    })
                }
            }

            impl Decode for $name {
                fn decode(node: &Node, findings: &mut Findings) -> Self {
                    let word = String::decode(node, findings);
                    if let Some(variant) = Self::parse(&word) {
                        return variant;
                    }

                    let unknown = unknown_word(&word, Self::WORDS).at(&node.span);
                    $(let unknown = $advise(unknown, &word);)?
                    findings.push_root_cause(unknown);
                    VARIANTS[0]
                }

                fn schema(_: &mut Definitions) -> serde_json::Value {
                    serde_json::json!({"enum": Self::WORDS})
                }
            }
        };
    };
}
pub(crate) use choice;

/// The finding for a word that a [`choice!`] does not have.
pub fn unknown_word(word: &str, known: &[&str]) -> Finding {
    UNKNOWN_VALUE
        .finding(format!("unknown value `{}`", word.escape_debug()))
        .suggest(word, known)
}
