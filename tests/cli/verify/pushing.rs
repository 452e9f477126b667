//! The setting `verify`, which has `build --push` verify what it changes.

use std::fs;

use super::Shop;
use crate::zone::At;

#[test]
fn without_the_setting_a_push_needs_no_source() {
    let shop = Shop::in_git();
    fs::remove_dir_all(shop.outside("repo")).unwrap();
    shop.run(&["build"]).ok();
    shop.run(&["build", "--push"]).ok();
    assert!(!shop.outside("home/.cache/zonegen").exists());
}

#[test]
fn with_it_a_push_stops_at_an_error_in_what_it_changes() {
    let shop = Shop::in_git().and(At::Project, "verify: true");
    shop.run(&["build"]).ok();
    shop.run(&["build", "--push"]).ok();
    let pushed = shop.pushed_commit();

    shop.edit("ports: [8000]", "ports: [80]");
    shop.run(&["build"]).ok();
    for flags in [
        &["build", "--push"][..],
        &["build", "--push", "--branch=review"],
    ] {
        shop.run(flags)
            .fails(&["[port-not-on-pod]", "nothing was pushed"]);
    }
    assert_eq!(shop.pushed_commit(), pushed);
}

#[test]
fn a_fault_in_an_environment_that_does_not_change_stops_no_push() {
    let shop = Shop::in_git().and(At::Project, "verify: true");
    shop.git(&["-C", "../repo", "branch", "stable"]);
    shop.edit(
        "prod: {}",
        "prod: { apps: { api: { source: { revision: stable } } } }",
    );
    shop.run(&["build"]).ok();
    shop.run(&["build", "--push"]).ok();

    shop.with_pod("{hostPID: true}").commit();
    shop.edit("prod: {", "prod: { quota: { cpu: 4 },");
    shop.run(&["build", "--push"])
        .ok()
        .says(&["update shop/prod"]);
}

#[test]
fn a_check_of_the_push_counts_the_warnings_about_charts() {
    let unmatched = "ignoreDifferences: [{ kind: Configmap, jsonPointers: [/data] }]";
    let shop = Shop::in_git()
        .and(At::Project, "verify: true")
        .and(At::App, unmatched);
    shop.run(&["build"]).ok();

    shop.run(&["check", "--remote"]).ok();
    let strict = shop.run(&["check", "--remote", "--deny-warnings", "--format=json"]);
    assert!(strict.exits(1).stdout.contains("matches-nothing"));
}

#[test]
fn a_projects_own_file_cannot_turn_it_off() {
    let shop = Shop::new();
    shop.write(
        "zones/acme/projects/lab.yaml",
        "verify: false\nenvironments: {dev: {}}\n",
    );
    shop.run(&["check"])
        .fails(&["a project's own file cannot set `verify`"]);
}
