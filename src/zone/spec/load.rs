//! Reads a zone's files as one tree.

use super::Zone;
use crate::text::yaml::{Decode, Kind, Node};
use crate::text::{Findings, Result, Text, error};

const API_VERSION: &str = "zonegen/v1";

/// `projects/<name>.yaml`.
pub struct ProjectFile {
    pub name: String,
    pub body: Node,
}

/// The zone in the folder `name`, from its `zone.yaml` and its projects' files.
pub fn decode(
    name: &str,
    mut root: Node,
    projects: Vec<ProjectFile>,
    findings: &mut Findings,
) -> Result<Zone> {
    let projects: Vec<(Text, Node)> = projects
        .into_iter()
        .map(|file| (Text::new(file.name, &file.body.span), file.body))
        .collect();
    if let Some((_, first)) = projects.first() {
        let (key, span) = (
            Text::new("projects".to_owned(), &first.span),
            first.span.clone(),
        );
        let projects = vec![(
            key,
            Node {
                span: span.clone(),
                kind: Kind::Map(projects),
            },
        )];
        join(
            &mut root,
            Node {
                span,
                kind: Kind::Map(projects),
            },
            findings,
        );
    }
    let zone = Zone::decode(&root, findings);
    if root
        .text_at("apiVersion")
        .is_some_and(|version| version != API_VERSION)
    {
        // Errors about another version's fields would only mislead.
        findings.take();
        let hint =
            format!("this zonegen reads `{API_VERSION}`: correct the line, or upgrade zonegen");
        return Err(error("unknown apiVersion")
            .at(&zone.api_version.span)
            .hint(hint)
            .into());
    }
    if zone.kind.value != "Zone" {
        findings.push(
            error("unknown kind")
                .at(&zone.kind.span)
                .hint("write `kind: Zone`"),
        );
    }
    if zone.name.value != name {
        let hint = format!("write `name: {name}`, or rename the folder");
        findings.push(
            error(format!("this zone is in zones/{name} but has another name"))
                .at(&zone.name.span)
                .hint(hint),
        );
    }
    Ok(zone)
}

/// Joins a project's file to what zone.yaml says of it. Neither overrides the other.
fn join(base: &mut Node, addition: Node, findings: &mut Findings) {
    if addition.is_null() {
        return;
    }
    if base.is_null() {
        *base = addition;
        return;
    }
    match (&mut base.kind, addition.kind) {
        (Kind::Map(entries), Kind::Map(added)) => {
            let known = entries.len();
            for (key, value) in added {
                match entries[..known]
                    .iter_mut()
                    .find(|(name, _)| name.value == key.value)
                {
                    Some((_, existing)) => join(existing, value, findings),
                    None => entries.push((key, value)),
                }
            }
        }
        _ => {
            let twice =
                error("this is set both in the project's file and in zone.yaml").at(&addition.span);
            findings.push(twice.also(&base.span, "also set here").hint("keep one"));
        }
    }
}
