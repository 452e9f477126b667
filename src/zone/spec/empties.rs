//! Empty values that look as if they took away what is inherited. Maps merge and rules add up, so
//! `ingress: []` closes no port, and `db: null` removes no secret.

use super::Settings;
use super::shape::{self, Shape};
use crate::text::yaml::{Kind, Node, Record};
use crate::text::{Findings, Text, code};

code! {
    NOTHING_REMOVED {
        name: "nothing-removed",
        severity: Warning,
        waivable: false,
        finds: "A level sets a field to `[]`, `{}` or `null`, and inherits something there all the \
                same.",
        why: "It reads as if it closed a port or took a setting away, and it does neither: maps \
              merge, and network rules, overlays and waivers add up.",
        example: "
            # zone.yaml
            projects: { shop: { environments: { dev: { apps: { api: { ingress: [] } } } } } }
        ",
        fix: "Remove the empty field. Write the inherited value only at the levels that need it, \
              or turn an app or a secret off with `enabled: false`.",
    }
}

pub const LISTS_ADD_UP: &str =
    "these lists only add up: write the inherited items only where they are needed";

/// `root` is zone.yaml with the projects' files merged in.
pub fn warn(root: &Node, findings: &mut Findings) {
    // The zone's `secrets` and `limits` are not inherited, though a project has fields of those names.
    let settings = root.entries().iter();
    let settings = settings.filter(|(key, _)| Settings::has_field(key));
    let zone = &Node {
        span: root.span.clone(),
        kind: Kind::Map(settings.cloned().collect()),
    };

    let clusters = root.entries_at("clusters");
    for (_, cluster) in clusters {
        compare(cluster, &[zone], findings);
    }

    for (_, project) in root.entries_at("projects") {
        for (_, environment) in project.entries_at("environments") {
            let name = environment.text_at("cluster");
            let cluster = clusters
                .iter()
                .find(|(known, _)| name.is_none_or(|name| name == known.value));
            let mut farther = vec![zone];
            farther.extend(cluster.map(|(_, cluster)| cluster));

            compare(project, &farther, findings);
            farther.push(project);
            compare(environment, &farther, findings);
        }
    }
}

/// Compares each field of `nearer` with the same field of the `farther` levels.
fn compare(nearer: &Node, farther: &[&Node], findings: &mut Findings) {
    for (key, value) in nearer.entries() {
        let inherited = inherited_at(key, farther);
        let Some(nearest) = inherited.last() else {
            continue;
        };
        if key.starts_with("x-") || is_replaced_whole(key, nearest) {
            continue;
        }

        if is_empty(value) {
            let hint = if nearest.is_list() {
                LISTS_ADD_UP
            } else {
                "maps merge: write the inherited entries only where they are needed"
            };
            report(key, nearest, hint, findings);
            continue;
        }
        match Shape::of_field(key) {
            Shape::ByName => compare_switchable(value, &inherited, findings),
            // Among users' own names or data, a null is a value.
            Shape::Entries | Shape::Data => {}
            _ => compare(value, &inherited, findings),
        }
    }
}

/// Whether a nearer value takes the place of `inherited`, so that an empty one does take it away.
fn is_replaced_whole(key: &str, inherited: &Node) -> bool {
    key == "selector" || (inherited.is_list() && !shape::inherited_list_adds_up(key))
}

/// `api: {}` reads as "as it is", while `api: null` reads as "not here".
fn compare_switchable(nearer: &Node, farther: &[&Node], findings: &mut Findings) {
    for (name, value) in nearer.entries() {
        let inherited = inherited_at(name, farther);
        match inherited.last() {
            Some(nearest) if value.is_null() => {
                let hint = "to leave it out here, write `{enabled: false}`";
                report(name, nearest, hint, findings);
            }
            _ => compare(value, &inherited, findings),
        }
    }
}

/// The lists and maps under `key` that have something in them, the farthest first.
fn inherited_at<'a>(key: &str, farther: &[&'a Node]) -> Vec<&'a Node> {
    let values = farther.iter().filter_map(|level| level.get(key));
    values
        .filter(|value| value.text().is_none() && !is_empty(value))
        .collect()
}

fn is_empty(node: &Node) -> bool {
    node.text().is_none() && node.items().is_empty() && node.entries().is_empty()
}

pub fn report(key: &Text, inherited: &Node, hint: &str, findings: &mut Findings) {
    findings.push(
        NOTHING_REMOVED
            .finding(format!(
                "an empty `{}` takes nothing away",
                key.escape_debug()
            ))
            .at(&key.span)
            .also(&inherited.span, "this still applies")
            .hint(hint),
    );
}
