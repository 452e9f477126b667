//! No consent removes or moves a protected environment.

use crate::consent::{assert_needs_consent, build_allowing, consent_asked};
use crate::deletions::{ZONE, built};
use crate::repositories::{BUILD_IN_CLONE, CLONE, PUSH, REMOTE};
use crate::support::{Sandbox, ZONE_FILE};

const PUSH_DELETING_ALL: &[&str] = &["build", "--push", "--allow-delete", "all"];
const PROTECTED_PROD: &str = "prod: { cluster: main, protected: true }";

fn published_with_protected_prod() -> Sandbox {
    let sandbox = Sandbox::with(ZONE);
    sandbox.edit("protected: false", "protected: true");
    sandbox.published()
}

#[test]
fn no_consent_removes_or_moves_a_protected_environment() {
    let sandbox = published_with_protected_prod();
    let zone = sandbox.read(ZONE_FILE);

    for new_prod in [
        "",
        "prod: { cluster: edge }",
        "prod: { cluster: main, namespace: other }",
    ] {
        sandbox.write(ZONE_FILE, zone.replace(PROTECTED_PROD, new_prod));
        let refusal = sandbox.run(PUSH_DELETING_ALL);
        refusal.fails(&["protected environment", "shop/prod", "protected: false"]);
    }
}

#[test]
fn a_protected_environment_goes_only_after_a_push_has_lifted_the_mark() {
    let sandbox = published_with_protected_prod();
    sandbox.edit("protected: true", "protected: false");
    let unprotected = sandbox.read(ZONE_FILE);

    // Lifting the mark in the preview is not enough.
    sandbox.run(&["build"]).ok();
    sandbox.remove_setting("prod:");
    sandbox
        .run(PUSH_DELETING_ALL)
        .fails(&["protected environment"]);

    sandbox.write(ZONE_FILE, unprotected);
    sandbox.run(PUSH).ok();
    sandbox.remove_setting("prod:");
    sandbox.run(PUSH_DELETING_ALL).ok();
}

#[test]
fn a_push_is_judged_by_the_remote_and_a_clone_by_itself_whatever_the_preview_holds() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    sandbox.remove_setting("dev:");
    build_allowing(&sandbox, &["shop/dev"]).ok();

    for command in [PUSH, BUILD_IN_CLONE] {
        let refusal = sandbox.run(command).exits(1);
        assert_eq!(consent_asked(&refusal), ["shop/dev"]);
    }
    assert_eq!(sandbox.commit_count(REMOTE), 1);
    assert_eq!(sandbox.commit_count(CLONE), 1);
}

#[test]
fn a_new_server_names_each_environment_on_it_and_protection_holds() {
    let sandbox = built();
    sandbox.edit("dev2: { cluster: main", "dev2: { cluster: edge");
    build_allowing(&sandbox, &["shop/dev2"]).ok();

    sandbox.edit("edge.example.com", "far.example.com");
    let reason = "environment shop/dev2 at https://edge.example.com";
    assert_needs_consent(&sandbox, &["shop/dev2", "platform/edge"], reason);

    sandbox.edit("dev2: {", "dev2: { protected: true,");
    sandbox.run(&["build"]).ok();
    sandbox.edit("far.example.com", "farther.example.com");
    build_allowing(&sandbox, &["all"]).fails(&["protected environment", "shop/dev2"]);
}
