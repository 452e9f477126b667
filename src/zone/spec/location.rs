//! A source's `path` or `chart`. Each replaces the other, and neither can do with the other's `repo`.

use serde_json::{Value, json};

use crate::text::yaml::{Decode, Definitions, Node};
use crate::text::{Finding, Findings, Span, Text, code};

code! {
    pub INVALID_SOURCE {
        name: "invalid-source",
        severity: Error,
        waivable: false,
        finds: "An app's `source` is missing or incomplete, has a field that its type does not \
                use, or has a path that leaves the repository.",
        why: "Argo CD could not render the app, or would ignore a part of what the spec says.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { web: { source: { repo: https://git.example.com/web } } } } }
        ",
        fix: "Give `repo` and `revision`, with `path` for git or `chart` for a Helm repository. \
              An environment's override must have the name of the project's app.",
    }
}

/// A source's `path` or `chart`. Null says that the source has none, whatever it inherits.
#[derive(Clone, Debug)]
pub struct Location(pub Option<Text>);

impl Decode for Location {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        Self((!node.is_null()).then(|| Text::decode(node, findings)))
    }

    fn schema(_: &mut Definitions) -> Value {
        json!({"type": ["string", "number", "boolean", "null"]})
    }
}

/// The error for a source that goes from a folder to a chart, or back, and keeps the other's `repo`.
pub fn inherited_repo_error(location: &Span, repo: &Span) -> Finding {
    INVALID_SOURCE
        .finding("a `path` and a `chart` cannot share a `repo`")
        .at(location)
        .also(repo, "this one is inherited")
        .hint("give this source its own `repo` and `revision`")
}

/// Holds a user's `source` and a preset's to the same rule as an environment's and its project's.
pub fn refuse_repo_of_preset(preset: &Node, own: &Node, findings: &mut Findings) {
    let to_chart = given(preset, "path").and(given(own, "chart"));
    let to_path = given(preset, "chart").and(given(own, "path"));
    if let Some(location) = to_chart.or(to_path)
        && let Some(repo) = given(preset, "repo")
        && given(own, "repo").is_none()
    {
        findings.push(inherited_repo_error(&location.span, &repo.span));
    }
}

fn given<'a>(source: &'a Node, key: &str) -> Option<&'a Node> {
    source.get(key).filter(|value| !value.is_null())
}
