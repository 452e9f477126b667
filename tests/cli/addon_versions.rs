//! A catalogue of the zone's own: how an add-on's version is chosen and locked, and how the
//! catalogue is exported.

use std::fs;

use indoc::indoc;
use serde_json::{Value, json};

use crate::addons::{chart_source, helm_values};
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with};

const WIDGET_FILE: &str = "own/addons/widget/addon.yaml";

/// An add-on whose versions no release of zonegen will move.
const WIDGET: &str = indoc! {r#"
    description: Makes widgets
    podSecurity: baseline
    options:
      size: {type: integer, default: 1}
    versions:
      "1.0": {kubernetes: {max: "1.33"}, options: {size: 7}}
      "2.0": {kubernetes: {min: "1.33"}}
      "3.0": {kubernetes: {min: "1.33"}}
      "9.0": {zonegen: {min: "99.0"}}
    select: {"1.33.4+rke2r1": "1.0", "1.33": "2.0", default: "3.0"}
"#};

/// Hands the options to the chart as its values.
const WIDGET_TEMPLATE: &str = indoc! {"
    charts:
      widget: {repo: https://charts.example.com, chart: widget, values: {{ options | yaml }} }
"};

/// A zone on this version of Kubernetes, which asks for the widget with this line.
fn widget_zone(kubernetes: &str, addon: &str) -> Sandbox {
    zone_replacing("1.34", kubernetes)
        .and(At::Zone, "catalog: own")
        .and(At::Addons, addon)
        .and_file(WIDGET_FILE, WIDGET)
        .and_file("own/addons/widget/render.yaml.tera", WIDGET_TEMPLATE)
}

/// Builds, and returns the version of the widget that was chosen.
#[track_caller]
fn build_version(sandbox: &Sandbox) -> Value {
    sandbox.run(&["build"]).ok();
    chart_source(sandbox, "widget")["targetRevision"].take()
}

#[test]
fn a_version_is_looked_up_by_exact_version_then_minor_then_default() {
    struct Case {
        kubernetes: &'static str,
        widget_version: &'static str,
        default_size: u32,
    }
    let cases = [
        Case {
            kubernetes: "1.33.4+rke2r1",
            widget_version: "1.0",
            default_size: 7,
        },
        Case {
            kubernetes: "v1.33.4+rke2r1",
            widget_version: "1.0",
            default_size: 7,
        },
        Case {
            kubernetes: "1.33.5",
            widget_version: "2.0",
            default_size: 1,
        },
        Case {
            kubernetes: "1.34",
            widget_version: "3.0",
            default_size: 1,
        },
    ];

    for case in cases {
        let sandbox = widget_zone(case.kubernetes, "widget: {}");
        assert_eq!(build_version(&sandbox), case.widget_version);
        assert_eq!(
            helm_values(&sandbox, "widget"),
            json!({"size": case.default_size})
        );
    }
}

#[test]
fn the_list_says_why_a_version_was_chosen() {
    let list = widget_zone("1.33.5", "widget: {}")
        .run_line("catalog list")
        .ok();

    list.says(&["2.0", "the catalogue's choice for Kubernetes 1.33"]);
}

#[test]
fn an_option_in_the_spec_wins_over_the_versions_default() {
    let sandbox = widget_zone("1.33.4+rke2r1", "widget: {options: {size: 2}}").build();

    assert_eq!(helm_values(&sandbox, "widget"), json!({"size": 2}));
}

#[test]
fn an_unsupported_pair_names_the_versions_that_work() {
    widget_zone("1.32", "widget: {}").is_refused_at(
        "widget:",
        &[
            "does not support Kubernetes 1.32",
            "work: 1.0 on Kubernetes up to 1.33.",
        ],
    );
    widget_zone("1.34", "widget: {version: 1.0}").is_refused_at(
        "widget:",
        &["widget 1.0 does not support", "2.0 on Kubernetes 1.33"],
    );
    widget_zone("1.34", "widget: {version: 9.0}").is_refused_at(
        "widget:",
        &["needs zonegen 99.0 and later", "1.0, 2.0, 3.0"],
    );
}

#[test]
fn only_an_update_or_a_pin_moves_a_version() {
    // The first build locks the catalogue's choice.
    let older_catalogue = WIDGET.replace(r#"default: "3.0""#, r#"default: "2.0""#);
    let sandbox = widget_zone("1.34", "widget: {}").and_file(WIDGET_FILE, older_catalogue);
    sandbox.run_line("check --locked").fails(&["addons.lock"]);
    assert_eq!(build_version(&sandbox), "2.0");

    // The catalogue moves on, and the zone does not.
    sandbox.write(WIDGET_FILE, WIDGET);
    assert_eq!(build_version(&sandbox), "2.0");
    sandbox
        .run_line("catalog list")
        .ok()
        .says(&["locked; the catalogue has 3.0"]);

    // An update moves only the add-on that it names.
    sandbox
        .run_line("catalog update sops")
        .ok()
        .never_says("widget");
    sandbox
        .run_line("catalog update widgte")
        .fails(&["widget`"]);
    sandbox
        .run_line("catalog update widget")
        .ok()
        .says(&["main/widget: 2.0 -> 3.0"]);
    sandbox
        .run_line("diff")
        .ok()
        .says(&["widget", "2.0", "3.0"]);
    assert_eq!(build_version(&sandbox), "3.0");

    // A pin wins over both the lock and an update.
    sandbox.edit("widget: {}", "widget: {version: 2.10}");
    sandbox.run_line("catalog update").ok();
    assert_eq!(build_version(&sandbox), "2.10");
}

#[test]
fn an_exported_catalogue_loads_as_one_file() {
    let sandbox = widget_zone("1.34", "widget: {}").build();
    let from_folder = sandbox.output();

    let exported = sandbox.run_line("catalog export").ok().stdout;
    sandbox.write("data.json", exported);
    sandbox.edit("catalog: own", "catalog: data.json");
    fs::remove_dir_all(sandbox.path("own")).unwrap();

    assert!(sandbox.build().output() == from_folder);
}

#[test]
fn a_missing_catalogue_is_refused() {
    zone_with(At::Zone, "catalog: absent.json").is_refused_at("catalog:", &["absent.json"]);
}

#[test]
fn an_export_over_the_zones_own_catalogue_is_explained() {
    // In `zonegen catalog export > data.json`, the shell empties the file first.
    let sandbox = zone_with(At::Zone, "catalog: data.json").and_file("data.json", "");

    sandbox
        .run_line("catalog export")
        .fails(&["data.json is empty", "another file"]);
}
