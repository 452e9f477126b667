//! Reads zone.yaml and the projects' files as one spec.

use super::{Zone, expansion, presets, zone_addons};
use crate::text::yaml::{Decode, Kind, Node};
use crate::text::{Findings, Result, Span, Text, code};

code! {
    INVALID_ZONE_HEADER {
        name: "invalid-zone-header",
        severity: Error,
        waivable: false,
        finds: "zone.yaml has an unknown `apiVersion` or `kind`, or a `name` that is not its \
                folder's.",
        why: "The file may be meant for another version of zonegen, or copied from another zone.",
        example: "
            # zone.yaml
            name: staging
        ",
        fix: "Write `apiVersion: zonegen/v1`, `kind: Zone`, and the folder's name as `name`.",
    }
}

code! {
    pub SET_IN_BOTH_FILES {
        name: "set-in-both-files",
        severity: Error,
        waivable: false,
        finds: "A project's own file and zone.yaml both set the same field of that project.",
        why: "The two are merged, and neither may silently override the other.",
        example: "
            # zones/acme/projects/shop.yaml
            quota: { cpu: 64 }
        ",
        fix: "Remove the field from one of the two files.",
    }
}

const API_VERSION: &str = "zonegen/v1";

/// `projects/<name>.yaml`.
pub struct ProjectFile {
    pub name: String,
    pub body: Node,
}

/// zone.yaml as it would be with the projects' files, the presets and the zone's add-ons written out.
pub fn combine(
    mut root: Node,
    projects: Vec<ProjectFile>,
    findings: &mut Findings,
) -> Result<Node> {
    // Decoding says what is wrong with such a file. Errors about its presets would only mislead.
    if root.entries().is_empty() {
        return Ok(root);
    }
    if let Some(projects) = as_zone_file(projects) {
        merge(&mut root, projects, &[], findings);
    }
    presets::apply(&mut root, findings)?;
    zone_addons::apply(&mut root, findings);
    Ok(root)
}

/// The zone in `zones/<folder>`, from what [`combine`] gives.
pub fn decode(folder: &str, root: &Node, findings: &mut Findings) -> Result<Zone> {
    expansion::check(root)?;
    let zone = Zone::decode(root, findings);

    let version = root.text_at("apiVersion");
    if version.is_some_and(|version| version != API_VERSION) {
        // Drops the findings so far: errors about another version's fields would only mislead.
        findings.take();
        let unknown = INVALID_ZONE_HEADER
            .finding("unknown apiVersion")
            .at(&zone.api_version.span)
            .hint(format!(
                "this zonegen reads `{API_VERSION}`: correct the line, or upgrade zonegen"
            ));
        return Err(unknown.into());
    }

    check_kind_and_name(&zone, folder, findings);
    super::empties::warn(root, findings);
    Ok(zone)
}

fn check_kind_and_name(zone: &Zone, folder: &str, findings: &mut Findings) {
    if zone.kind.value != "Zone" {
        findings.push(
            INVALID_ZONE_HEADER
                .finding("unknown kind")
                .at(&zone.kind.span)
                .hint("write `kind: Zone`"),
        );
    }
    if zone.name.value != folder {
        let message = format!("this zone is in zones/{folder} but has another name");
        findings.push(
            INVALID_ZONE_HEADER
                .finding(message)
                .at(&zone.name.span)
                .hint(format!("write `name: {folder}`, or rename the folder")),
        );
    }
}

/// The projects' files as zone.yaml would hold them: `projects: {<name>: <body>}`.
fn as_zone_file(files: Vec<ProjectFile>) -> Option<Node> {
    let span = files.first()?.body.span.clone();
    let projects = files
        .into_iter()
        .map(|file| (Text::new(file.name, &file.body.span), file.body))
        .collect();

    let key = Text::new("projects".to_owned(), &span);
    Some(map(vec![(key, map(projects, &span))], &span))
}

fn map(entries: Vec<(Text, Node)>, span: &Span) -> Node {
    Node {
        span: span.clone(),
        kind: Kind::Map(entries),
    }
}

/// Adds what the projects' files say to what zone.yaml says. Neither overrides the other.
/// `path` holds the keys that lead to `base`.
fn merge(base: &mut Node, addition: Node, path: &[&str], findings: &mut Findings) {
    if addition.is_null() {
        return;
    }
    if base.is_null() {
        *base = addition;
        return;
    }

    match (&mut base.kind, addition.kind) {
        // No project adds to its own limits.
        (Kind::Map(entries), Kind::Map(added)) if setting_at(path) != Some("limits") => {
            let mut new_entries = Vec::new();
            for (key, value) in added {
                match entries.iter_mut().find(|(name, _)| name.value == key.value) {
                    Some((_, existing)) => {
                        merge(existing, value, &[path, &[key.as_str()]].concat(), findings);
                    }
                    None => new_entries.push((key, value)),
                }
            }
            entries.extend(new_entries);
        }
        (Kind::List(items), Kind::List(added)) if setting_at(path).is_some_and(adds_up) => {
            items.extend(added);
        }
        // The last preset wins, and that must be the platform team's.
        (Kind::List(names), Kind::List(added)) if is_list_of_presets(path) => {
            names.splice(..0, added);
        }
        // A team's own pause must not keep the platform team from publishing theirs.
        _ if setting_at(path) == Some("paused") => {}
        _ => findings.push(
            SET_IN_BOTH_FILES
                .finding("this is set both in the project's file and in zone.yaml")
                .at(&addition.span)
                .also(&base.span, "also set here")
                .hint("keep one"),
        ),
    }
}

/// The field of a project or an environment that `path` leads to.
fn setting_at<'a>(path: &[&'a str]) -> Option<&'a str> {
    match path {
        ["projects", _, setting] | ["projects", _, "environments", _, setting] => Some(setting),
        _ => None,
    }
}

/// Whether `path` leads to a `use`, and not to a variable or a Helm value of that name.
fn is_list_of_presets(path: &[&str]) -> bool {
    let is_of_app = matches!(
        path,
        ["projects", _, "apps", _, "use"] | ["projects", _, "environments", _, "apps", _, "use"]
    );
    is_of_app || setting_at(path) == Some("use")
}

/// Whether both files may add to a list. A project waives warnings and sets freezes in its own file,
/// while zone.yaml does so for it too.
fn adds_up(setting: &str) -> bool {
    matches!(setting, "freeze" | "waive")
}
