//! `stage: observe` enforces nothing, and `enforce` then gives what it always gives.

use crate::built::{DEV, PROD, policy_spec};
use crate::project_files::PROJECT_FILE;
use crate::support::Sandbox;
use crate::zone::{At, zone_with, zone_with_overlay};

const OBSERVE: &str = "stage: observe";

fn enforcing_objects(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    let mut names = sandbox.object_names(folder);
    names.retain(|name| {
        ["Policy/", "Quota/", "Range/"]
            .iter()
            .any(|kind| name.contains(kind))
    });
    names
}

#[test]
fn an_observed_environment_has_no_policy_quota_or_enforced_level() {
    let sandbox = zone_with(At::Dev, OBSERVE).build();

    assert_eq!(enforcing_objects(&sandbox, DEV), [""; 0]);
    assert!(!enforcing_objects(&sandbox, PROD).is_empty());

    let labels = sandbox.object(DEV, "Namespace/shop-dev")["metadata"]["labels"].take();
    assert!(labels["pod-security.kubernetes.io/enforce"].is_null());
    assert_eq!(labels["pod-security.kubernetes.io/warn"], "restricted");
    assert_eq!(labels["pod-security.kubernetes.io/audit"], "restricted");
}

#[test]
fn its_apps_are_not_synced_and_read_no_folder_that_is_missing() {
    let sandbox = zone_with(At::Dev, OBSERVE).build();

    let spec = sandbox.object(DEV, "Application/shop-main-dev-api")["spec"].take();
    assert!(spec["syncPolicy"]["automated"].is_null());
    assert!(!spec["sources"].to_string().contains("hooks/api"));
}

#[test]
fn nor_has_it_an_overlays_policy() {
    let policy = "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: one}, \
                  spec: {podSelector: {matchLabels: {app: api}}}}";
    let sandbox = zone_with_overlay(At::Dev, "resources: [policy.yaml]")
        .and_file("overlays/tweak/policy.yaml", policy)
        .and(At::Dev, OBSERVE)
        .build();
    assert_eq!(enforcing_objects(&sandbox, DEV), [""; 0]);
}

#[test]
fn enforcing_it_gives_the_same_files_as_if_it_had_never_been_observed() {
    let sandbox = zone_with(At::Dev, OBSERVE).build();
    sandbox.edit(OBSERVE, "stage: enforce");
    sandbox.run_line("diff").ok().says(&["verify --live"]);
    let sandbox = sandbox.build();
    let after_observing = sandbox.output();

    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    assert!(sandbox.build().output() == after_observing);
}

#[test]
fn going_back_is_a_risk_and_leaves_a_default_deny_that_selects_no_pod() {
    let sandbox = Sandbox::acme().build().and(At::Dev, OBSERVE);
    sandbox
        .run_line("diff")
        .ok()
        .says(&["! it goes back to `observe`"]);

    let sandbox = sandbox.build();
    let left = enforcing_objects(&sandbox, &format!("{DEV}/namespace"));
    assert_eq!(left, ["NetworkPolicy/default-deny"]);
    let selector = policy_spec(&sandbox, DEV, "default-deny")["podSelector"].take();
    assert_eq!(selector["matchLabels"]["zonegen/no-pod"], "true");
    sandbox.run_line("build").ok().says(&["no change"]);
}

#[test]
fn a_projects_file_cannot_set_the_stage() {
    Sandbox::acme()
        .and_file(PROJECT_FILE, "environments:\n  qa:\n    stage: observe\n")
        .is_refused_in(PROJECT_FILE, "stage", &["zone.yaml"]);
}
