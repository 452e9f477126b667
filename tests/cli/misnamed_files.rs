//! A file that has the wrong name, or nothing in it, is named as the cause.

use std::fs;

use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, zone_with};

#[test]
fn a_file_under_a_similar_name_is_to_be_renamed() {
    zone_with(At::Dev, "overlays: [tweak]")
        .and_file("overlays/tweak/kustomization.yaml", "resources: []")
        .is_refused_at("tweak", &["rename overlays/tweak/kustomization.yaml"]);

    let sandbox = Sandbox::acme();
    fs::rename(
        sandbox.path(ZONE_FILE),
        sandbox.path("zones/acme/zone.yaml.txt"),
    )
    .unwrap();
    sandbox.check().fails(&["rename zones/acme/zone.yaml.txt"]);
}

fn zone_with_widget(file: &str, content: &[u8]) -> Sandbox {
    zone_with(At::Zone, "catalog: own")
        .and(At::Addons, "widget: {}")
        .and_file(&format!("own/addons/widget/{file}"), content)
}

#[test]
fn an_add_on_with_the_other_extension_is_to_be_renamed() {
    zone_with_widget("addon.yml", b"description: Widgets")
        .check()
        .fails(&[
            "own/addons/widget/addon.yml is not read",
            "rename it to addon.yaml",
        ]);
}

#[test]
fn the_add_ons_of_an_unreadable_catalogue_are_not_called_unknown() {
    zone_with_widget("addon.yaml", b"description: caf\xe9")
        .check()
        .fails(&["neither UTF-8"])
        .never_says("has no add-on");
}

#[test]
fn an_empty_zone_file_is_not_blamed_on_a_project() {
    Sandbox::acme()
        .and_file(ZONE_FILE, "")
        .and_file("zones/acme/projects/shop.yaml", "use: [standard]")
        .check()
        .fails(&["missing `apiVersion`", ZONE_FILE])
        .never_says("preset");
}

#[test]
fn an_empty_kubeconfig_is_called_empty() {
    Sandbox::acme()
        .and_file("../config", "")
        .run_line("cluster add edge -k ../config")
        .fails(&["the kubeconfig is empty"]);
}
