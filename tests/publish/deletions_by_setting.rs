//! A change to one setting of an app, a secret or an add-on can delete what it runs.

use crate::consent::{assert_needs_consent, build_allowing};
use crate::deletions::{EVERY_API, ZONE, built};
use crate::support::Sandbox;

#[test]
fn an_app_that_takes_other_manifests_or_other_names_needs_consent() {
    for (old, new) in [
        (
            "api.git, revision: main, path: chart",
            "api.git, revision: main, path: other",
        ),
        ("example.com/api.git", "example.com/billing.git"),
        ("example.com/api.git", "example.com/billing/api.git"),
        (
            "api: { source: {",
            "api: { source: { values: { postgresql: { nameOverride: x } },",
        ),
        (
            "api: { source: {",
            "api: { source: { values: { fullnameOverride: x },",
        ),
    ] {
        let sandbox = built();
        sandbox.edit(old, new);
        assert_needs_consent(&sandbox, EVERY_API, "as it is now");
    }
}

#[test]
fn a_repository_that_only_moves_to_another_server_needs_no_consent() {
    let sandbox = built();
    sandbox.edit(
        "https://git.example.com/api.git",
        "git@forge.example.org:mirrors/api",
    );
    sandbox.run(&["build"]).ok().says(&["committed"]);
}

#[test]
fn a_chart_of_another_repository_and_version_may_be_another_vendors() {
    let sandbox = Sandbox::acme();
    let cache = "cache: { repo: https://a.example.com, chart: redis, version: 1.0.0 }";
    sandbox.add_beside("sops:", cache);
    sandbox.run(&["build"]).ok();

    sandbox.edit("a.example.com", "mirror.example.com");
    sandbox.run(&["build"]).ok();

    sandbox.edit("mirror.example.com", "b.example.com");
    sandbox.edit("version: 1.0.0", "version: 0.16.0");
    assert_needs_consent(&sandbox, &["platform/main/cache"], "in one build");
}

#[test]
fn a_range_of_versions_does_not_vouch_for_another_repository() {
    let sandbox = Sandbox::acme();
    let cache = "cache: { repo: https://a.example.com, chart: redis, version: '*' }";
    sandbox.add_beside("sops:", cache);
    sandbox.run(&["build"]).ok();

    sandbox.edit("a.example.com", "b.example.com");
    assert_needs_consent(&sandbox, &["platform/main/cache"], "a range");
}

#[test]
fn renaming_a_key_of_a_secret_needs_consent() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    sandbox.edit("password:", "passphrase:");
    sandbox.run_as_admin(&["secret", "rekey"], b"").ok();

    let names = ["shop/dev/db", "shop/prod/db"];
    assert_needs_consent(&sandbox, &names, "the value of `password`");
}

#[test]
fn an_add_on_that_gives_up_its_load_balancer_needs_consent() {
    let sandbox = Sandbox::acme();
    sandbox.add_beside("sops:", "ingress-nginx: {}");
    sandbox.run(&["build"]).ok();

    sandbox.edit("nginx: {}", "nginx: { options: { expose: NodePort } }");
    let names = ["platform/main/ingress-nginx"];
    assert_needs_consent(&sandbox, &names, "a load balancer");
}

#[test]
fn an_add_on_that_moves_is_not_told_to_delete_its_crds() {
    let sandbox = Sandbox::acme();
    sandbox.add_beside("sops:", "cnpg: { namespace: old }");
    sandbox.run(&["build"]).ok();

    sandbox.edit("namespace: old", "namespace: new");
    build_allowing(&sandbox, &["platform/main/cnpg"])
        .ok()
        .says(&["kubectl delete namespace old"])
        .never_says("delete crd");
}

#[test]
fn an_add_on_that_becomes_another_chart_needs_consent() {
    let own = "cache: { repo: https://charts.example.com, chart: redis, version: 1.0.0 }";
    let sandbox = Sandbox::with(&ZONE.replace("cnpg: {}", own));
    sandbox.run(&["build"]).ok();

    sandbox.edit("version: 1.0.0", "version: 2.0.0");
    sandbox.run(&["build"]).ok();

    sandbox.edit("chart: redis", "chart: valkey");
    assert_needs_consent(&sandbox, &["platform/main/cache"], "with what it installed");

    sandbox.edit("cache: {", "cache: { values: { fullnameOverride: other },");
    assert_needs_consent(&sandbox, &["platform/main/cache"], "with what it installed");
}

#[test]
fn another_branch_for_the_consoles_environments_needs_consent() {
    let sandbox = built();
    sandbox.edit("target: {", "target: { branch: older,");
    assert_needs_consent(&sandbox, &["console"], "each Application of a generator");
}
