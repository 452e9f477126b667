//! The plan knows an object by its API group too, and a hand edit to the target's old files gets
//! nothing past the guards.

use serde_json::Value;

use crate::repositories::PREVIEW;
use crate::support::Sandbox;

const DEV: &str = "zone-acme/environments/shop/main/dev";

/// A built zone, in which an overlay gives `shop/dev` one object, named `extra`.
fn built_with(api_version: &str, kind: &str) -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.edit("dev: {}", "dev: { overlays: [extra] }");
    sandbox.write("overlays/extra/overlay.yaml", "resources: [extra.yaml]\n");
    write_extra(&sandbox, api_version, kind);
    sandbox.run(&["build"]).ok();
    sandbox
}

fn write_extra(sandbox: &Sandbox, api_version: &str, kind: &str) {
    let manifest = format!(
        "{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: extra}}, \
         spec: {{clusterIP: None}}}}"
    );
    sandbox.write("overlays/extra/extra.yaml", manifest);
}

fn remove_extra(sandbox: &Sandbox) {
    sandbox.edit("dev: { overlays: [extra] }", "dev: {}");
}

/// What `diff` says happens to the objects with this `Kind/name`.
fn actions_on(sandbox: &Sandbox, title: &str) -> Vec<Value> {
    let diff = sandbox.run(&["diff", "--format=json"]).ok().json();
    let mut actions = Vec::new();
    for group in diff["zones"][0]["groups"].as_array().unwrap() {
        for object in group["objects"].as_array().unwrap() {
            if object["object"] == title {
                actions.push(object["action"].clone());
            }
        }
    }
    actions
}

#[test]
fn an_object_whose_api_group_changes_is_removed_and_created() {
    let sandbox = built_with("example.com/v1", "Queue");
    write_extra(&sandbox, "example.org/v1", "Queue");

    assert_eq!(actions_on(&sandbox, "Queue/extra"), ["delete", "create"]);
    sandbox
        .run(&["build"])
        .fails(&["Queue/extra of shop/dev, with any data"]);
    sandbox
        .run(&["build", "--allow-delete", "shop/dev/extra"])
        .ok();
}

#[test]
fn an_object_whose_api_version_changes_is_updated() {
    let sandbox = built_with("example.com/v1", "Queue");
    write_extra(&sandbox, "example.com/v2", "Queue");

    assert_eq!(actions_on(&sandbox, "Queue/extra"), ["update"]);
    sandbox.run(&["build"]).ok();
}

#[test]
fn removing_a_kind_that_holds_no_data_needs_no_consent() {
    let sandbox = built_with("v1", "Service");
    remove_extra(&sandbox);

    assert_eq!(actions_on(&sandbox, "Service/extra"), ["delete"]);
    sandbox.run(&["build"]).ok();
}

#[test]
fn removing_an_unknown_kind_of_the_same_name_needs_consent() {
    let sandbox = built_with("example.com/v1", "Service");
    remove_extra(&sandbox);

    sandbox.run(&["build"]).fails(&[
        "Service/extra of shop/dev, with any data",
        "--allow-delete shop/dev/extra",
    ]);
    sandbox
        .run(&["build", "--allow-delete", "shop/dev/extra"])
        .ok();
}

#[test]
fn a_wrong_api_version_in_the_target_hides_no_renamed_release() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    let applications = format!("{DEV}/argocd/applications.yaml");
    sandbox.edit_preview(&applications, "argoproj.io/v1alpha1", "v1");

    sandbox.edit("path: chart", "path: chart, releaseName: other");
    sandbox
        .run(&["build"])
        .fails(&["--allow-delete shop/dev/api"]);
}

#[test]
fn a_spoilt_field_in_the_target_does_not_lift_an_environments_protection() {
    let sandbox = Sandbox::acme();
    sandbox.edit("dev: {}", "dev: { protected: true }");
    sandbox.run(&["build"]).ok();
    let parameters = format!("{DEV}/environment.yaml");
    sandbox.edit_preview(&parameters, "project: shop", "project: [shop]");

    sandbox.edit("      dev: { protected: true }\n", "");
    sandbox
        .run(&["build", "--allow-delete", "all"])
        .fails(&["protected environment"]);
}

#[test]
fn an_environment_whose_file_is_unreadable_still_needs_consent_to_go() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    sandbox.commit_file(PREVIEW, &format!("{DEV}/environment.yaml"), "{ unclosed");

    sandbox.edit("      dev: {}\n", "");
    sandbox.run(&["build"]).fails(&["--allow-delete shop/dev"]);
}

#[test]
fn a_console_that_the_marker_names_in_another_form_still_needs_consent_to_go() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    let marker = "zone-acme/zonegen.yaml";
    sandbox.edit_preview(marker, "console: null", "console: [somewhere]");

    sandbox.run(&["build"]).fails(&["--allow-delete console"]);
}
