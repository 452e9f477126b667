//! The deletion guard lists what a build would remove or move, and takes consent for just that.

use crate::consent::{assert_needs_consent, build_allowing, consent_asked};
use crate::repositories::{BUILD_IN_CLONE, CLONE, PREVIEW, PUSH, REMOTE};
use crate::support::{Sandbox, ZONE_FILE};

/// A zone with one of everything that can be deleted.
const ZONE: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
console: {}
argocd:
  cluster: main
  secrets: { hook: { keys: { token: { generate: 16 } } } }
quota: { cpu: 2, memory: 4Gi }
clusters:
  main:
    kubernetes: "1.34"
    recipients: [CLUSTER]
    apiServer: { addresses: [192.0.2.10] }
    addons:
      sops: { secrets: { extra: { keys: { token: { generate: 16 } } } } }
      cnpg: {}
  edge:
    kubernetes: "1.34"
    server: https://edge.example.com
    apiServer: { addresses: [192.0.2.20] }
projects:
  blog:
    apps:
      site: { source: { repo: https://git.example.com/site.git, revision: main, path: chart } }
    environments: { live: { cluster: main } }
  shop:
    apps:
      api: { source: { repo: https://git.example.com/api.git, revision: main, path: chart } }
    environments:
      dev: { cluster: main, secrets: { db: { keys: { password: { generate: 16 } } } } }
      dev2: { cluster: main }
      prod: { cluster: main, protected: false }
"#;

const EVERY_API: &[&str] = &["shop/dev/api", "shop/dev2/api", "shop/prod/api"];

/// [`ZONE`], committed and built.
fn built() -> Sandbox {
    let sandbox = Sandbox::with(ZONE).sealed();
    sandbox.run(&["build"]).ok();
    sandbox
}

#[test]
fn removing_a_project_needs_consent_for_its_environment() {
    let sandbox = built();
    sandbox.remove_setting("blog:");
    assert_needs_consent(&sandbox, &["blog/live"], "project blog has none left");
}

#[test]
fn removing_an_environment_needs_consent() {
    let sandbox = built();
    sandbox.remove_setting("dev2:");
    let reason = "environment shop/dev2, with its apps";
    assert_needs_consent(&sandbox, &["shop/dev2"], reason);
}

#[test]
fn removing_two_environments_needs_consent_for_each() {
    let sandbox = built();
    sandbox.remove_setting("dev2:");
    sandbox.remove_setting("prod:");
    let reason = "environment shop/prod";
    assert_needs_consent(&sandbox, &["shop/dev2", "shop/prod"], reason);
}

#[test]
fn renaming_an_environment_needs_consent() {
    let sandbox = built();
    sandbox.edit("dev2:", "test:");
    assert_needs_consent(&sandbox, &["shop/dev2"], "environment shop/dev2");
}

#[test]
fn moving_an_environment_to_another_cluster_needs_consent() {
    let sandbox = built();
    sandbox.edit("dev2: { cluster: main", "dev2: { cluster: edge");
    assert_needs_consent(&sandbox, &["shop/dev2"], "it moves to edge");
}

#[test]
fn moving_an_environment_to_another_namespace_needs_consent() {
    let sandbox = built();
    sandbox.edit("dev2: {", "dev2: { namespace: other,");
    assert_needs_consent(&sandbox, &["shop/dev2"], "namespace shop-dev2");
}

#[test]
fn disabling_an_app_needs_consent() {
    let sandbox = built();
    sandbox.edit("dev2: {", "dev2: { apps: { api: { enabled: false } },");
    assert_needs_consent(&sandbox, &["shop/dev2/api"], "app shop/dev2/api");
}

#[test]
fn renaming_an_app_needs_consent_in_every_environment() {
    let sandbox = built();
    sandbox.edit("api: {", "backend: {");
    assert_needs_consent(&sandbox, EVERY_API, "with everything that it deployed");
}

#[test]
fn renaming_an_apps_release_needs_consent_in_every_environment() {
    let sandbox = built();
    sandbox.edit("api: { source: {", "api: { source: { releaseName: other,");
    assert_needs_consent(&sandbox, EVERY_API, "Helm release");
}

#[test]
fn renaming_a_secret_needs_consent() {
    let sandbox = built();
    sandbox.edit("db:", "database:");
    assert_needs_consent(&sandbox, &["shop/dev/db"], "zonegen secret mv");
}

#[test]
fn removing_a_secret_of_argo_cd_needs_consent() {
    let sandbox = built();
    sandbox.remove_setting("secrets: { hook:");
    assert_needs_consent(&sandbox, &["argocd/hook"], "secret argocd/hook");
}

#[test]
fn removing_a_secret_of_an_add_on_needs_consent() {
    let sandbox = built();
    sandbox.edit(
        "secrets: { extra: { keys: { token: { generate: 16 } } } }",
        "",
    );
    let reason = "secret platform/main/sops/extra";
    assert_needs_consent(&sandbox, &["platform/main/sops/extra"], reason);
}

#[test]
fn removing_an_add_on_needs_consent() {
    let sandbox = built();
    sandbox.remove_setting("cnpg:");
    assert_needs_consent(&sandbox, &["platform/main/cnpg"], "what it installed stays");
}

#[test]
fn moving_an_add_on_needs_consent() {
    let sandbox = built();
    sandbox.edit("cnpg: {}", "cnpg: { namespace: databases }");
    assert_needs_consent(&sandbox, &["platform/main/cnpg"], "it moves to databases");
}

#[test]
fn removing_a_cluster_needs_consent() {
    let sandbox = built();
    sandbox.remove_setting("edge:");
    assert_needs_consent(&sandbox, &["platform/edge"], "cluster edge");
}

#[test]
fn moving_a_cluster_needs_consent() {
    let sandbox = built();
    sandbox.edit("edge.example.com", "far.example.com");
    let reason = "it moves to https://far.example.com";
    assert_needs_consent(&sandbox, &["platform/edge"], reason);
}

#[test]
fn removing_the_console_needs_consent() {
    let sandbox = built();
    sandbox.remove_setting("console:");
    assert_needs_consent(&sandbox, &["console"], "the console's generator");
}

#[test]
fn moving_argo_cd_needs_consent() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    sandbox.add_beside("clusters:", "argocd: { namespace: gitops }");

    let refusal = sandbox.run(&["build"]).fails(&["Argo CD moves to gitops"]);
    assert_eq!(consent_asked(&refusal), ["argocd"]);
}

#[test]
fn a_chart_that_leaves_an_add_on_is_listed_with_the_secrets_that_go_too() {
    let istio = "istio: { secrets: { extra: { keys: { token: { generate: 16 } } } } }";
    let sandbox = Sandbox::with(&ZONE.replace("cnpg: {}", istio));
    sandbox.run(&["build"]).ok();

    // As if the add-on had been built with a chart that it no longer has.
    let addon_file = "zone-acme/platform/main/istio/addon.yaml";
    let as_built = sandbox.read(&format!("{PREVIEW}/{addon_file}"));
    let with_old_chart = as_built.replacen("releaseName: ", "releaseName: old-", 1);
    sandbox.commit_file(PREVIEW, addon_file, &with_old_chart);
    sandbox.edit(istio, "istio: {}");

    sandbox
        .run(&["build"])
        .fails(&["the chart old-", "secret platform/main/istio/extra"]);
}

#[test]
fn consent_covers_what_lies_below_a_name_and_no_lookalike() {
    let sandbox = built();
    sandbox.edit("api: {", "backend: {");

    let refusal = build_allowing(&sandbox, &["shop/dev"]).exits(1);
    assert_eq!(consent_asked(&refusal), ["shop/dev2/api", "shop/prod/api"]);

    build_allowing(&sandbox, &["shop/"]).ok();
}

#[test]
fn consent_for_all_still_says_what_stays_in_the_cluster() {
    let sandbox = built();
    sandbox.remove_setting("cnpg:");

    build_allowing(&sandbox, &["all"])
        .ok()
        .says(&["cnpg is still in the cluster"]);
}

#[test]
fn additions_and_ordinary_changes_need_no_consent() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();

    sandbox.add_beside("dev:", "test: {}");
    sandbox.run(&["build"]).ok().says(&["committed"]);

    sandbox.edit("revision: main", "revision: v2");
    sandbox.run(&["build"]).ok().says(&["committed"]);

    sandbox.remove_setting("egress:");
    sandbox.run(&["build"]).ok().says(&["committed"]);

    sandbox.edit(r#""1.34""#, r#""1.35""#);
    sandbox.run(&["build"]).ok().says(&["committed"]);
}

#[test]
fn a_spec_cut_off_at_any_line_of_its_projects_deletes_nothing() {
    let sandbox = built();
    let whole = sandbox.read(ZONE_FILE);
    let lines: Vec<&str> = whole.lines().collect();
    let before_projects = lines.iter().position(|line| *line == "projects:").unwrap();

    for lines_kept in before_projects..lines.len() {
        sandbox.write(ZONE_FILE, lines[..lines_kept].join("\n"));
        sandbox.run(&["build"]).exits(1);
    }
    assert_eq!(sandbox.commit_count(PREVIEW), 1);
}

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
