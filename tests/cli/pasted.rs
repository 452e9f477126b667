//! Text that was pasted from a document, a chat or Windows, and that looks right.

use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with_overlay};

#[test]
fn a_locked_version_in_curly_quotes_is_refused() {
    let lock = "zones/acme/addons.lock";
    Sandbox::acme()
        .and_file(lock, "versions:\n  main/sops: “0.27.2”\n")
        .is_refused_in(lock, "main/sops", &["curly quotes"]);
}

#[test]
fn an_invisible_character_in_a_source_is_refused() {
    for text in ["revision: main", "path: chart", "shop/api.git"] {
        zone_replacing(text, &format!("{text}\u{200b}")).is_refused_at(text, &["U+200B"]);
    }
}

#[test]
fn a_path_with_a_backslash_is_refused() {
    zone_replacing("path: chart", r"path: deploy\chart").is_refused_at("deploy", &["backslash"]);
}

/// Zones with this map as Helm values, in a patch, and in a resource.
fn zones_with_map(map: &str) -> [Sandbox; 3] {
    let patch = format!(
        "patches: [{{target: {{kind: ResourceQuota}}, patch: {{metadata: {{annotations: {map}}}}}}}]"
    );
    let resource = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\ndata: {map}");
    [
        zone_replacing("path: chart", &format!("path: chart, values: {map}")),
        zone_with_overlay(At::Dev, &patch),
        zone_with_overlay(At::Dev, "resources: [a.yaml]")
            .and_file("overlays/tweak/a.yaml", resource),
    ]
}

#[test]
fn slips_in_free_form_yaml_get_a_warning() {
    for (map, message) in [
        ("{ port: “5432” }", "curly quotes"),
        ("{ host: db\u{200b} }", "invisible character"),
        ("{ DB_HOST:orders-rw }", "read as a key"),
    ] {
        for sandbox in zones_with_map(map) {
            sandbox.check().says(&["mistyped-yaml", message]);
        }
    }
}

#[test]
fn what_follows_a_colon_with_no_space_is_not_shown() {
    let [values, ..] = zones_with_map("{ motto:hunter2 }");
    values.check().ok().says(&["motto:"]).never_says("hunter2");
}

#[test]
fn text_that_is_meant_gets_no_warning() {
    let [values, ..] = zones_with_map("{ a: '“b”', c: it’s “d”, system:masters: null, 'e:f' }");
    values.check().ok().never_says("warning");
}
