//! The deletion guard lists what a build would remove or move, and takes consent for just that.

use crate::consent::{assert_needs_consent, build_allowing, consent_asked};
use crate::repositories::PREVIEW;
use crate::support::{Sandbox, ZONE_FILE};

/// A zone with one of everything that can be deleted.
pub const ZONE: &str = r#"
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

pub const EVERY_API: &[&str] = &["shop/dev/api", "shop/dev2/api", "shop/prod/api"];

/// [`ZONE`], committed and built.
pub fn built() -> Sandbox {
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
