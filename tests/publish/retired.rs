//! `retired` is consent that stands in the spec. With `keep: workloads`, zonegen lets go.

use std::fs;

use serde_json::Value;

use crate::consent::assert_needs_consent;
use crate::deletions::{ZONE, built};
use crate::support::{Sandbox, ZONE_FILE};

const DEV: &str = "environments/shop/main/dev";
const LET_GO: &str = "shop/dev: { reason: The team runs it, keep: workloads }";

impl Sandbox {
    /// `entries` are those of a flow map.
    pub fn retire(&self, entries: &str) {
        self.add_beside("admins:", &format!("retired: {{ {entries} }}"));
    }
}

fn let_go() -> Sandbox {
    let sandbox = built();
    sandbox.remove_setting("dev:");
    sandbox.retire(LET_GO);
    sandbox.run(&["build"]).ok().says(&["let go of shop/dev"]);
    sandbox
}

fn applications(sandbox: &Sandbox) -> Vec<Value> {
    sandbox.built(&format!("{DEV}/argocd/applications.yaml"))
}

#[test]
fn an_entry_consents_to_what_it_names_and_to_no_lookalike() {
    let sandbox = built();
    sandbox.remove_setting("dev:");
    sandbox.remove_setting("dev2:");
    sandbox.retire("shop/dev: { reason: Merged into prod }");

    let diff = sandbox.run(&["diff", "--format=json"]).ok().json();
    let deletions = &diff["zones"][0]["deletions"];
    assert_eq!(deletions[0]["retired"], "Merged into prod");
    assert!(deletions[1]["retired"].is_null());

    assert_needs_consent(&sandbox, &["shop/dev2"], "environment shop/dev2");
    assert!(
        !sandbox
            .path(&format!("out/acme/zone-acme/{DEV}/argocd"))
            .exists()
    );
}

#[test]
fn it_serves_for_all_that_the_flag_does() {
    for (setting, name) in [
        ("blog:", "blog"),
        ("cnpg:", "platform/main/cnpg"),
        ("edge:", "platform/edge"),
        ("console:", "console"),
        ("secrets: { hook:", "argocd/hook"),
    ] {
        let sandbox = built();
        sandbox.retire(&format!("{name}: {{ reason: Unused }}"));
        sandbox.run(&["build"]).fails(&["is still declared"]);

        sandbox.remove_setting(setting);
        sandbox.run(&["build"]).ok().says(&["committed"]);
    }
}

#[test]
fn it_consents_to_nothing_wholesale() {
    for name in ["all", "platform", "'shop/*'", "''"] {
        let sandbox = built();
        sandbox.retire(&format!("{name}: {{ reason: Unused }}"));
        sandbox.run(&["check"]).exits(1).says(&["zone.yaml:"]);
    }
}

#[test]
fn a_protected_environment_is_neither_deleted_nor_let_go() {
    for keep in ["", ", keep: workloads"] {
        let sandbox = built();
        sandbox.edit("protected: false", "protected: true");
        sandbox.run(&["build"]).ok();

        sandbox.remove_setting("prod:");
        sandbox.retire(&format!("shop/prod: {{ reason: Sold{keep} }}"));
        sandbox.run(&["build"]).fails(&["a protected environment"]);
    }
}

#[test]
fn only_a_whole_environment_can_keep_its_workloads() {
    let sandbox = built();
    sandbox.retire("shop/dev/old: { reason: Unused, keep: workloads }");
    sandbox
        .run(&["check"])
        .fails(&["let go of the whole environment"]);
}

#[test]
fn what_is_let_go_keeps_its_applications_and_they_can_delete_nothing() {
    let sandbox = let_go();

    let applications = applications(&sandbox);
    assert_eq!(applications.len(), 2);
    for application in applications {
        assert!(application["metadata"]["finalizers"].is_null());
        assert!(application["spec"]["syncPolicy"].is_null());
        let folder = application["spec"]["sources"][0]["path"].as_str().unwrap();
        assert!(sandbox.path(&format!("out/acme/{folder}")).is_dir());
    }
    sandbox.run(&["build"]).ok().says(&["no change"]);
}

#[test]
fn its_empty_applications_go_only_with_a_second_consent() {
    let sandbox = let_go();
    sandbox.remove_setting("retired:");
    assert_needs_consent(
        &sandbox,
        &["shop/dev"],
        "the empty Applications of shop/dev",
    );
}

#[test]
fn it_can_be_declared_again() {
    let sandbox = built();
    let (zone, before) = (sandbox.read(ZONE_FILE), applications(&sandbox));
    sandbox.remove_setting("dev:");
    sandbox.retire(LET_GO);
    sandbox.run(&["build"]).ok();

    sandbox.write(ZONE_FILE, zone);
    sandbox.run(&["build"]).ok();
    assert_eq!(applications(&sandbox), before);
}

#[test]
fn but_not_with_new_passwords() {
    let sandbox = let_go();
    fs::remove_dir_all(sandbox.path("secrets/acme/shop/dev")).unwrap();
    sandbox.commit_spec();

    sandbox.write(ZONE_FILE, sandbox.fill(ZONE));
    sandbox
        .run(&["build"])
        .fails(&["shop/dev/db", "a new value by accident"]);
}

#[test]
fn nor_without_one_of_its_apps_unasked() {
    let sandbox = let_go();
    sandbox.write(ZONE_FILE, sandbox.fill(ZONE));
    sandbox.edit("dev: {", "dev: { apps: { api: { enabled: false } },");
    assert_needs_consent(&sandbox, &["shop/dev/api"], "if it still runs");
}

#[test]
fn no_new_application_gets_the_name_of_one_that_is_let_go() {
    let sandbox = Sandbox::with(&ZONE.replace("site: {", "eu-site: {"));
    sandbox.remove_setting("console:");
    sandbox.run(&["build"]).ok();
    sandbox.edit("eu-site: {", "site: {");
    sandbox.edit("{ live: {", "{ live-eu: {");
    sandbox.retire("blog/live: { reason: Moved, keep: workloads }");

    sandbox
        .run(&["build"])
        .fails(&["Application/blog-main-live-eu-site, which blog/live has"]);
}

#[test]
fn an_entry_cannot_lie_in_wait_for_an_overlays_object() {
    let sandbox = built();
    let claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop-prod}, \
                 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    sandbox.set_overlay(claim, "");
    sandbox.retire("shop/prod/data: { reason: Unused }");
    sandbox
        .run(&["check"])
        .fails(&["PersistentVolumeClaim/data is still declared"]);
}

#[test]
fn one_entry_cannot_delete_what_another_keeps() {
    let sandbox = built();
    sandbox.remove_setting("blog:");
    sandbox.retire("blog: { reason: Sold, keep: workloads }, blog/live: { reason: Unused }");
    sandbox.run(&["check"]).fails(&["all of blog is kept"]);
}
