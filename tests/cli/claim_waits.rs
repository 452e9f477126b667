//! A migration waits for its own app's claims, in a Job of its own.

use indoc::formatdoc;
use serde_json::json;

use crate::built::{DEV, annotation, wave};
use crate::support::Sandbox;
use crate::zone::{At, OVERLAY_FILE, zone_with};

const DATABASE: &str =
    "{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db}, spec: {}}";

fn zone_claiming(claims: &str) -> Sandbox {
    let pre_sync = formatdoc! {"
        preSync:
          claims: [{claims}]
          migration: {{image: registry.example.com/api:1}}
    "};
    zone_with(At::App, &pre_sync)
}

fn queue(wait_for: &str) -> String {
    let metadata = format!("{{name: jobs, annotations: {{zonegen/wait-for: '{wait_for}'}}}}");
    format!("{{apiVersion: example.com/v1, kind: Queue, metadata: {metadata}}}")
}

#[test]
fn the_wait_comes_before_the_migration_and_may_read_only_the_claims() {
    let sandbox = zone_claiming(&format!("{DATABASE}, {}", queue("condition=Up"))).build();
    let wait = sandbox.object(DEV, "Job/api-wait");
    let pod = &wait["spec"]["template"]["spec"];

    assert!(wave(&wait) < wave(&sandbox.object(DEV, "Job/api-migrate")));
    assert_eq!(
        pod["initContainers"][0]["args"],
        json!([
            "wait",
            "--for=condition=Ready",
            "cluster.postgresql.cnpg.io/db",
            "--timeout=600s"
        ])
    );
    assert_eq!(pod["containers"][0]["args"][1], "--for=condition=Up");
    let rights = &sandbox.object(DEV, "Role/api-wait")["rules"];
    assert_eq!(rights[0]["resourceNames"], json!(["db"]));
    assert_eq!(rights[1]["apiGroups"], json!(["example.com"]));
    sandbox
        .run_line("reach shop/dev/api api-server 6443 --during presync")
        .ok();
}

#[test]
fn a_wait_that_has_failed_runs_again() {
    let wait = zone_claiming(DATABASE).build().object(DEV, "Job/api-wait");
    let policy = annotation(&wait, "argocd.argoproj.io/hook-delete-policy");
    assert!(policy.contains("BeforeHookCreation"));
}

#[test]
fn the_wait_runs_wherever_an_overlay_sends_the_migration() {
    let patch = "patches:
      - target: {kind: Job}
        patch: {spec: {template: {spec: {nodeSelector: {pool: batch}, containers: [{name: migrate, tty: true}]}}}}";
    let sandbox = zone_claiming(DATABASE)
        .and(At::Dev, "overlays: [tweak]")
        .and_file(OVERLAY_FILE, patch)
        .build();

    let pod = &sandbox.object(DEV, "Job/api-wait")["spec"]["template"]["spec"];
    assert_eq!(pod["nodeSelector"], json!({"pool": "batch"}));
    assert_eq!(pod["containers"].as_array().unwrap().len(), 1);
}

#[test]
fn nothing_waits_for_a_volume_or_for_a_claim_that_says_so() {
    let volume = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: files}, \
                  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
    let sandbox = zone_claiming(&format!("{volume}, {}", queue("nothing"))).build();

    sandbox.check().ok().never_says("warning");
    assert!(!sandbox.has_object(DEV, "Job/api-wait"));
}

#[test]
fn a_claim_that_cannot_be_waited_for_builds_with_a_warning() {
    let unknown = zone_claiming("{apiVersion: example.com/v1, kind: Queue, metadata: {name: a}}");
    unknown
        .check()
        .ok()
        .says(&["claim-not-awaited", "zonegen/wait-for"]);

    let no_address = zone_claiming(DATABASE);
    no_address.edit("[192.0.2.10]", "[]");
    no_address.edit("to: api-server", "to: internet");
    no_address
        .check()
        .ok()
        .says(&["claim-not-awaited", "`apiServer`"]);
}

#[test]
fn a_wait_that_the_cluster_would_refuse_is_left_out_with_a_warning() {
    let guard = "kyverno: {options: {mode: enforce, registries: [registry.example.com]}}";
    let sandbox = zone_claiming(DATABASE).and(At::Addons, guard).build();

    sandbox
        .check()
        .ok()
        .says(&["claim-not-awaited", "`mirrors`"]);
    assert!(!sandbox.has_object(DEV, "Job/api-wait"));
}

#[test]
fn an_annotation_that_cannot_be_used_is_refused() {
    for wait_for in ["delete", "condition=", "jsonpath={.status"] {
        zone_claiming(&queue(wait_for)).is_refused_at("claims:", &["`condition=NAME`"]);
    }

    let any_group = queue("condition=Up").replace("example.com/v1", "'*/v1'");
    zone_claiming(&any_group).is_refused_at("claims:", &["cannot wait"]);
    let secret = queue("condition=Up").replace("example.com/v1, kind: Queue", "v1, kind: Secret");
    zone_claiming(&secret).is_refused_at("claims:", &["cannot wait for a Secret"]);
}
