//! Reads a zone's files as one tree.

use rayon::prelude::*;

use super::Zone;
use crate::diagnostic::{Diagnostics, Result, Text, error};
use crate::workspace::Workspace;
use crate::yaml::{self, Decode, Kind, Node};

const API_VERSION: &str = "zonegen/v1";

/// Reads `zone.yaml` and `projects/*.yaml`. Faults that leave the rest readable go to `errors`.
pub fn load(workspace: &Workspace, name: &str, errors: &mut Diagnostics) -> Result<Zone> {
    let read = |path: &str| yaml::parse_one(workspace.read(path)?);
    let root = errors.keep(
        workspace
            .yaml_file(&format!("zones/{name}/zone"))
            .and_then(|path| read(&path)),
    );
    let files = project_files(workspace, name, errors)?;
    let bodies: Vec<Result<Node>> = files.par_iter().map(|(_, path)| read(path)).collect();
    let projects = files
        .into_iter()
        .zip(bodies)
        .filter_map(|((project, _), body)| {
            let body = errors.keep(body)?;
            Some((Text::new(project, &body.span), body))
        });
    let projects: Vec<(Text, Node)> = projects.collect();
    let Some(mut root) = root.filter(|_| !errors.has_errors()) else {
        return Err(errors.take());
    };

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
            errors,
        );
    }
    let zone = Zone::decode(&root, errors);
    if root
        .text_at("apiVersion")
        .is_some_and(|version| version != API_VERSION)
    {
        // Errors about another version's fields would only mislead.
        errors.take();
        let hint =
            format!("this zonegen reads `{API_VERSION}`: correct the line, or upgrade zonegen");
        return Err(error("unknown apiVersion")
            .at(&zone.api_version.span)
            .hint(hint)
            .into());
    }
    if zone.kind.value != "Zone" {
        errors.push(
            error("unknown kind")
                .at(&zone.kind.span)
                .hint("write `kind: Zone`"),
        );
    }
    if zone.name.value != name {
        let hint = format!("write `name: {name}`, or rename the folder");
        errors.push(
            error(format!("this zone is in zones/{name} but has another name"))
                .at(&zone.name.span)
                .hint(hint),
        );
    }
    Ok(zone)
}

/// Each project that has a file, with the file. Anything else in the folder would be silently ignored, so it is an error.
fn project_files(
    workspace: &Workspace,
    zone: &str,
    errors: &mut Diagnostics,
) -> Result<Vec<(String, String)>> {
    let folder = format!("zones/{zone}/projects");
    let mut files: Vec<(String, String)> = Vec::new();
    for entry in workspace.list(&folder)? {
        let path = format!("{folder}/{entry}");
        let (stem, extension) = entry.rsplit_once('.').unwrap_or((&entry, ""));
        match extension.to_lowercase().as_str() {
            "yaml" | "yml" => files.push((stem.to_owned(), path)),
            "md" => {}
            _ if ["~", "OWNERS", "schema.json"]
                .iter()
                .any(|end| entry.ends_with(end)) => {}
            _ => errors.push(
                error(format!("{path} is not a project"))
                    .hint("name it <project>.yaml, or move it away"),
            ),
        }
    }
    files.sort();
    for pair in files.windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        errors.push(error(format!("both {} and {} exist", pair[0].1, pair[1].1)).hint("keep one"));
    }
    Ok(files)
}

/// Joins a project's file to what zone.yaml says of it. Neither overrides the other.
fn join(base: &mut Node, addition: Node, errors: &mut Diagnostics) {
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
                    Some((_, existing)) => join(existing, value, errors),
                    None => entries.push((key, value)),
                }
            }
        }
        _ => {
            let twice =
                error("this is set both in the project's file and in zone.yaml").at(&addition.span);
            errors.push(twice.also(&base.span, "also set here").hint("keep one"));
        }
    }
}
