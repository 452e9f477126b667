//! Reads all that the compiler needs of a zone: its spec, then the catalogue and the overlays
//! that the spec names. The compiler itself reads no file.

use std::collections::HashMap;

use rayon::prelude::*;

use super::crds;
use super::git::refuse_target_among_inputs;
use super::workspace::Workspace;
use crate::compile::overlay::Overlay;
use crate::compile::{Compiler, Inputs};
use crate::text::yaml::{self, Node};
use crate::text::{Findings, Result, Source, Text, code};
use crate::zone::catalog::{Catalog, Lock};
use crate::zone::spec::{self, ProjectFile};

code! {
    STRAY_FILE {
        name: "stray-file",
        severity: Error,
        waivable: false,
        finds: "A file in `projects/` is not named `<project>.yaml`, or a project has two files.",
        why: "If zonegen ignored the file, the build would delete its project.",
        example: "
            # zones/acme/projects/blog.yaml.txt
            environments: { dev: {} }
        ",
        fix: "Give each project one file named `<project>.yaml`, and move other files away.",
    }
}

code! {
    UNKNOWN_OVERLAY {
        name: "unknown-overlay",
        severity: Error,
        waivable: false,
        finds: "`overlays` names a folder that `overlays/` does not have.",
        why: "The build would lack whatever that overlay adds or changes.",
        example: "
            # zone.yaml
            overlays: [cost-labels]
        ",
        fix: "Correct the name, or create `overlays/<name>/overlay.yaml`.",
    }
}

/// Files that people and editors keep beside projects' files, by how their names end.
const IGNORED_ENDINGS: [&str; 3] = ["~", "OWNERS", "schema.json"];

/// A zone, read and resolved. Warnings are left in `findings`.
pub fn load(workspace: &Workspace, zone: &str, findings: &mut Findings) -> Result<Compiler> {
    let inputs = read(workspace, zone, findings)?;
    Compiler::new(inputs, findings)
}

/// Reads a zone's inputs. A fault that leaves the rest readable is reported in `findings`. A lock
/// that cannot be read is then replaced by the default, only so that further faults are found in
/// the same run.
pub fn read(workspace: &Workspace, zone: &str, findings: &mut Findings) -> Result<Inputs> {
    let lock = findings
        .ok_or_report(read_lock(workspace, zone))
        .unwrap_or_default();
    let spec = read_spec(workspace, zone, findings)?;
    refuse_target_among_inputs(workspace, &spec, findings);
    let catalog = findings.ok_or_report(read_catalog(workspace, spec.catalog.as_ref()));

    let mut overlays = HashMap::new();
    for name in spec.overlay_names() {
        if let Some(overlay) = read_overlay(workspace, name, findings) {
            overlays.insert(name.value.clone(), overlay);
        }
    }
    // Going on without it would call each of its add-ons unknown.
    let Some(catalog) = catalog else {
        return Err(findings.take());
    };
    catalog.warn_of_misnamed(findings);
    Ok(Inputs {
        spec,
        catalog,
        lock,
        overlays,
        crds: crds::read(workspace, zone, findings),
    })
}

/// `addons.lock`. A zone that has none yet has locked nothing.
pub fn read_lock(workspace: &Workspace, zone: &str) -> Result<Lock> {
    let path = Lock::path(zone);
    if !workspace.exists(&path) {
        return Ok(Lock::default());
    }
    Lock::parse(workspace.read(&path)?)
}

/// `zone.yaml` and `projects/*.yaml`, as one spec.
pub fn read_spec(workspace: &Workspace, zone: &str, findings: &mut Findings) -> Result<spec::Zone> {
    spec::decode(zone, &read_combined(workspace, zone, findings)?, findings)
}

/// The same as one tree, with its presets written out.
pub fn read_combined(workspace: &Workspace, zone: &str, findings: &mut Findings) -> Result<Node> {
    let zone_file = workspace.yaml_file(&format!("zones/{zone}/zone"));
    let root = findings.ok_or_report(zone_file.and_then(|path| read_yaml(workspace, &path)));

    let paths = project_paths(workspace, zone, findings)?;
    let bodies: Vec<Result<Node>> = paths
        .par_iter()
        .map(|(_, path)| read_yaml(workspace, path))
        .collect();
    let mut projects = Vec::new();
    for ((name, _), body) in paths.into_iter().zip(bodies) {
        if let Some(body) = findings.ok_or_report(body) {
            projects.push(ProjectFile { name, body });
        }
    }

    match root {
        Some(root) if !findings.has_errors() => spec::combine(root, projects, findings),
        _ => Err(findings.take()),
    }
}

fn read_yaml(workspace: &Workspace, path: &str) -> Result<Node> {
    yaml::parse_one(workspace.read(path)?)
}

/// The project's own file, if it has one.
pub fn project_path(workspace: &Workspace, zone: &str, project: &str) -> Result<Option<String>> {
    let mut files = project_paths(workspace, zone, &mut Findings::default())?.into_iter();
    Ok(files
        .find(|(name, _)| name == project)
        .map(|(_, path)| path))
}

/// The name and the path of each project that has a file, sorted.
fn project_paths(
    workspace: &Workspace,
    zone: &str,
    findings: &mut Findings,
) -> Result<Vec<(String, String)>> {
    let folder = format!("zones/{zone}/projects");
    let mut projects = Vec::new();
    for file in workspace.list(&folder)? {
        let path = format!("{folder}/{file}");
        let (name, extension) = file.rsplit_once('.').unwrap_or((&file, ""));
        match extension.to_lowercase().as_str() {
            "yaml" | "yml" => projects.push((name.to_owned(), path)),
            "md" => {}
            _ if IGNORED_ENDINGS.iter().any(|ending| file.ends_with(ending)) => {}
            _ => findings.push(
                STRAY_FILE
                    .finding(format!("{path} is not a project"))
                    .in_file(&path, 1)
                    .hint("name it <project>.yaml, or move it away"),
            ),
        }
    }

    projects.sort();
    for ((name, path), (next_name, next_path)) in projects.iter().zip(projects.iter().skip(1)) {
        if name == next_name {
            let twice = STRAY_FILE.finding(format!("both {path} and {next_path} exist"));
            findings.push(twice.in_file(next_path, 1).hint("keep one"));
        }
    }
    Ok(projects)
}

/// The built-in catalogue, with the zone's `own` laid over it.
fn read_catalog(workspace: &Workspace, own: Option<&Text>) -> Result<Catalog> {
    let mut catalog = Catalog::built_in();
    let Some(own) = own else {
        return Ok(catalog);
    };

    lay_over(&mut catalog, workspace, own).map_err(|fault| {
        fault.caused_by(&own.span, "the zone's catalogue").or_hint(
            "name a folder, or a file from `zonegen catalog export`, from the repository's root",
        )
    })?;
    Ok(catalog)
}

fn lay_over(catalog: &mut Catalog, workspace: &Workspace, own: &str) -> Result<()> {
    if !workspace.path(own).is_dir() {
        return catalog.add_export(workspace.read(own)?);
    }
    let folder = own.trim_end_matches('/');
    for path in workspace.files(own)? {
        let file = workspace.read(&format!("{folder}/{path}"))?;
        catalog.add_file(path, &file);
    }
    Ok(())
}

fn read_overlay(workspace: &Workspace, name: &Text, findings: &mut Findings) -> Option<Overlay> {
    let folder = format!("overlays/{name}");
    if !workspace.exists(&folder) {
        // The names serve only for a suggestion, so a folder that cannot be listed gives none.
        let known = workspace.list("overlays").unwrap_or_default();
        let unknown = UNKNOWN_OVERLAY.finding(format!("there is no folder {folder}"));
        findings.push(unknown.at(&name.span).suggest(name, known));
        return None;
    }

    let source = workspace
        .yaml_file(&format!("{folder}/overlay"))
        .and_then(|path| workspace.read(&path))
        .map_err(|fault| fault.blamed_on(&name.span));
    let document = findings.ok_or_report(source.and_then(yaml::parse_one))?;
    let read_named = |path: &Text| read_overlay_part(workspace, &folder, path);
    Some(Overlay::new(name, &document, &read_named, findings))
}

/// A resource or a patch that the overlay in `folder` names.
fn read_overlay_part(workspace: &Workspace, folder: &str, path: &Text) -> Result<Source> {
    let in_repository = if path.starts_with('/') {
        path.value.clone()
    } else {
        format!("{folder}/{path}")
    };

    workspace.read(&in_repository).map_err(|fault| {
        let hint = if workspace.path(&in_repository).is_dir() {
            "it is a folder: list each of its files"
        } else if path.contains("://") {
            "a build fetches nothing: copy the file into the overlay's folder"
        } else if path.contains('\\') {
            "write `/`, on Windows too"
        } else {
            "give the path from the overlay's folder"
        };
        fault.blamed_on(&path.span).or_hint(hint)
    })
}
