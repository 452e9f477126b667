//! `diff` in every format, and what the deletion guard says of the same changes.

use std::collections::BTreeSet;

use crate::fixture;
use crate::support::{Sandbox, ZONE_FILE};
use crate::transcript::Transcript;

const RISK_KINDS: [&str; 13] = [
    "deleted",
    "kept",
    "network-opened",
    "network-closed",
    "pod-security",
    "role",
    "source",
    "permission",
    "recipients",
    "protection",
    "unjudged",
    "upgrade",
    "bootstrap",
];

/// A zone that was built from `before.yaml`, and whose spec is `after.yaml`.
fn changed_zone() -> Transcript {
    let transcript = Transcript::new(Sandbox::with(&fixture::read("change/before.yaml")));
    let sandbox = &transcript.sandbox;
    fixture::copy(sandbox, "change/overlays", "overlays");
    transcript.run_unrecorded("build");

    sandbox.write(ZONE_FILE, sandbox.fill(&fixture::read("change/after.yaml")));
    sandbox.run_as_admin(&["secret", "rekey"], b"").ok();
    transcript
}

#[test]
fn as_text() {
    let mut transcript = changed_zone();
    transcript.run("diff --exit-code");
    transcript.assert_matches("diff/text");
}

#[test]
fn as_markdown() {
    let mut transcript = changed_zone();
    transcript.run("diff --format markdown");
    transcript.assert_matches("diff/markdown");
}

#[test]
fn as_json_with_many_kinds_of_risk() {
    let mut transcript = changed_zone();
    let plan = transcript.run("diff --format json").json();

    let mut raised = BTreeSet::new();
    for group in plan["zones"][0]["groups"].as_array().unwrap() {
        for risk in group["risks"].as_array().unwrap() {
            raised.insert(risk["kind"].as_str().unwrap());
        }
    }
    assert_eq!(raised, BTreeSet::from(RISK_KINDS));

    transcript.assert_matches("diff/json");
}

#[test]
fn the_guard_refuses_the_same_change() {
    let mut transcript = changed_zone();
    transcript.run("build");
    transcript.run("build --allow-delete all");

    transcript.note("The protected environment is put back");
    let bank = "projects:\n  bank: { environments: { prod: { cluster: main } } }";
    transcript.sandbox.edit("projects:", bank);
    transcript.run("build --allow-delete all");
    transcript.show_commit("out/acme", "main");

    transcript.assert_matches("diff/guard");
}

#[test]
fn a_first_build() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run("diff");
    transcript.run("diff --format markdown");
    transcript.run("diff --format json");
    transcript.assert_matches("diff/first-build");
}

#[test]
fn argo_cd_moves_to_another_namespace() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run_unrecorded("build");

    transcript
        .sandbox
        .edit("admins:", "argocd: { namespace: argocd }\nadmins:");
    transcript.run("diff");
    transcript.run("build");
    transcript.assert_matches("diff/argocd-moves");
}

#[test]
fn a_role_gains_a_right() {
    let mut transcript = Transcript::new(fixture::acme());
    transcript.run_unrecorded("build");

    let overlay = "\
patches:
  - target: { kind: AppProject, name: shop-main-dev }
    patch:
      - op: add
        path: /spec/roles/0/policies/-
        value: p, proj:shop-main-dev:read-only, exec, create, shop-main-dev/*, allow
";
    transcript
        .sandbox
        .write("overlays/exec/overlay.yaml", overlay);
    transcript
        .sandbox
        .edit("dev: {}", "dev: { overlays: [exec] }");
    transcript.run("diff");
    transcript.assert_matches("diff/new-right");
}
