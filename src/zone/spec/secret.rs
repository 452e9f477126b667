//! Declared secrets. The spec says where values come from, never what they are.

use serde_json::{Value, json};

use crate::text::credentials::looks_generated;
use crate::text::yaml::{Decode, Definitions, Map, Node, record};
use crate::text::{Findings, Span, Spanned, Text, code};

code! {
    pub INVALID_SECRET_ORIGIN {
        name: "invalid-secret-origin",
        severity: Error,
        waivable: false,
        finds: "A key of a secret does not say, in one valid way, where its value comes from.",
        why: "The spec is committed in clear, so it names a value's origin and never holds it.",
        example: "
            # zone.yaml
            projects: { shop: { secrets: { db: { keys: { password: { generate: 4 } } } } } }
        ",
        fix: "Write `manual` and use `zonegen secret set`, or give one of `generate`, `env`, \
              `file` and `value`. If a real secret was committed here, change it.",
    }
}

/// The fields of [`Origins`].
const ORIGIN_KEYS: [&str; 4] = ["generate", "env", "file", "value"];

record! {
    /// A Kubernetes Secret, kept in git as a SopsSecret.
    pub struct Secret {
        /// Whether the secret exists. Default: `true`.
        enabled: Option<bool>,
        /// Says that something else makes the Secret, such as an operator or Vault. zonegen writes
        /// nothing for it, and `verify` takes it to be there. Default: `false`.
        external: Option<Spanned<bool>>,
        /// `Opaque` (the default), `tls`, `basic-auth`, `ssh-auth`, `dockerconfigjson`, or any type
        /// in full.
        r#type: Option<Text>,
        /// Each key with its origin.
        keys: Map<Origin>,
        /// For `dockerconfigjson`: the registry that the keys `username` and `password` are for.
        registry: Option<Text>,
        /// Labels of the Secret.
        labels: Map<Text>,
        /// Annotations of the Secret.
        annotations: Map<Text>,
    }

    /// Where a value comes from when it is first sealed. Give one.
    pub struct Origins {
        /// Random letters and digits, this many.
        generate: Option<Spanned<u32>>,
        /// An environment variable of the build.
        env: Option<Text>,
        /// A file, relative to the spec repository.
        file: Option<Text>,
        /// Text that is not secret, such as a user name. It is committed in clear.
        value: Option<Text>,
    }
}

/// `manual`, or a map with one of [`Origins`].
#[derive(Clone, Debug)]
pub struct Origin {
    pub span: Span,
    /// `None` for `manual`.
    pub given: Option<Origins>,
}

impl Origin {
    pub fn manual(span: &Span) -> Self {
        Self {
            span: span.clone(),
            given: None,
        }
    }
}

impl Decode for Origin {
    /// People type the secret itself here, so nothing unexpected is ever quoted back.
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        if node.text() == Some("manual") {
            return Self::manual(&node.span);
        }

        if node.entries().is_empty() {
            node.conceal();
            let hint = "write `manual` and use `zonegen secret set`, or `{generate: 32}`, \
                        `{env: NAME}` or `{file: PATH}`";
            findings.push_root_cause(
                INVALID_SECRET_ORIGIN
                    .finding("expected where the value comes from, not a value")
                    .at(&node.span)
                    .hint(hint),
            );
            return Self::manual(&node.span);
        }

        for (key, value) in node.entries() {
            let text = value.text().unwrap_or_default();
            let is_misplaced_value = looks_generated(text)
                || (key.as_str() == "generate" && text.parse::<i64>().is_err());
            if !ORIGIN_KEYS.contains(&key.as_str()) || is_misplaced_value {
                value.conceal();
            }
        }
        Self {
            span: node.span.clone(),
            given: Some(Origins::decode(node, findings)),
        }
    }

    fn schema(definitions: &mut Definitions) -> Value {
        json!({"anyOf": [{"enum": ["manual"]}, Origins::schema(definitions)]})
    }
}
