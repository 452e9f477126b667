//! What an environment can take away or replace, and what only looks as if it did.

use serde_json::{Value, json};

use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, zone_replacing, zone_with};

const CHART: &str = "repo: https://charts.example.com, chart: api, revision: 1.2.3";

fn source_of(sandbox: &Sandbox, environment: &str) -> Value {
    let folder = format!("environments/shop/main/{environment}");
    let application = format!("Application/shop-main-{environment}-api");
    sandbox.object(&folder, &application)["spec"]["sources"][0].take()
}

fn dev_source(fields: &str) -> String {
    format!("apps: {{api: {{source: {{{fields}}}}}}}")
}

#[test]
fn an_environment_deploys_a_chart_in_place_of_the_projects_path() {
    for fields in [CHART.to_owned(), format!("{CHART}, path: null")] {
        let sandbox = zone_with(At::Dev, &dev_source(&fields)).build();

        let expected = json!({
            "repoURL": "https://charts.example.com",
            "targetRevision": "1.2.3",
            "chart": "api",
            "helm": {"releaseName": "api"},
        });
        assert_eq!(source_of(&sandbox, "dev"), expected);
        assert_eq!(source_of(&sandbox, "prod")["path"], "chart");
    }
}

#[test]
fn a_chart_does_not_inherit_the_repository_of_a_path() {
    zone_with(At::Dev, &dev_source("chart: api, revision: 1.2.3"))
        .is_refused_at("chart: api", &["cannot share a `repo`"]);
}

#[test]
fn another_type_leaves_the_inherited_fields_of_the_old_one_behind() {
    let sandbox = zone_replacing("path: chart", "path: chart, values: {replicas: 2}")
        .and(At::Dev, &dev_source("type: kustomize, path: deploy"))
        .build();

    assert_eq!(source_of(&sandbox, "dev")["kustomize"], json!({}));
    assert_eq!(source_of(&sandbox, "dev").get("helm"), None);
    assert_eq!(
        source_of(&sandbox, "prod")["helm"]["values"],
        "replicas: 2\n"
    );
}

#[test]
fn a_chart_over_a_kustomization_is_a_helm_source_and_keeps_inherited_values() {
    let sandbox = zone_replacing(
        "path: chart",
        "path: deploy, type: kustomize, values: {a: b}",
    )
    .and(At::Dev, &dev_source(CHART));
    sandbox.edit("      prod: {}\n", "");

    assert_eq!(
        source_of(&sandbox.build(), "dev")["helm"]["values"],
        "a: b\n"
    );
}

#[test]
fn a_directory_says_so_in_a_way_that_argo_cd_keeps() {
    let sandbox = zone_with(At::Dev, &dev_source("type: directory")).build();
    assert_eq!(source_of(&sandbox, "dev")["directory"], json!({}));
}

#[test]
fn a_chart_that_argo_cd_cannot_fetch_is_refused() {
    for (old, new, advice) in [
        ("1.2.3", "main", "`1.x`"),
        (
            "https://charts.example.com",
            "192.0.2.5:5000/charts",
            "oci://192.0.2.5:5000/charts",
        ),
    ] {
        let chart = CHART.replace(old, new);
        let addon = format!("own: {{{}}}", chart.replace("revision", "version"));
        for sandbox in [
            zone_with(At::Dev, &dev_source(&chart)),
            zone_with(At::Addons, &addon),
        ] {
            sandbox.is_refused_at("chart: api", &["[unresolvable-chart]", advice]);
        }
    }

    let by_name = CHART.replace("https://charts.example.com", "registry:5000/charts");
    zone_with(At::Dev, &dev_source(&by_name)).build();
}

#[test]
fn an_environment_turns_a_secret_off() {
    let sandbox = zone_with(At::Dev, "secrets: {db: {enabled: false}}").build();

    assert!(sandbox.path("secrets/acme/shop/prod/db.sops.yaml").exists());
    assert!(!sandbox.path("secrets/acme/shop/dev").exists());
    sandbox
        .run_line("explain SopsSecret/db --env shop/prod")
        .ok();
    sandbox
        .run_line("explain SopsSecret/db --env shop/dev")
        .exits(1);
}

#[test]
fn turning_off_a_misspelt_secret_is_refused() {
    zone_with(At::Dev, "secrets: {dbb: {enabled: false}}")
        .is_refused_at("dbb", &["no secret `dbb` to turn off", "`db`"]);
}

#[test]
fn an_empty_value_that_takes_nothing_away_is_warned_of() {
    let inherited = "network: {ingress: [{from: monitoring}]}\nlabels: {team: shop}";
    for line in [
        "apps: {api: {ingress: []}}",
        "apps: {api: {egress: null}}",
        "apps: {api: null}",
        "apps: {}",
        "network: {ingress: []}",
        "network: {}",
        "secrets: {db: null}",
        "secrets: {db: {keys: {}}}",
        "labels: {}",
        "quota: null",
    ] {
        let sandbox = zone_with(At::Zone, inherited).and(At::Dev, line);
        let position = sandbox.position_of(ZONE_FILE, line);
        sandbox
            .check()
            .ok()
            .says(&["takes nothing away", &position]);
    }
}

#[test]
fn an_empty_value_that_replaces_or_inherits_nothing_is_not() {
    for line in [
        "groups: {readOnly: []}",
        "apps: {api: {selector: {}}}",
        "apps: {api: {}}",
        "network: {egress: []}",
    ] {
        zone_with(At::Dev, line).check().ok().never_says("warning");
    }
}

#[test]
fn an_empty_list_takes_dependencies_and_pull_secrets_away_with_no_warning() {
    let migration = "preSync: {migration: {image: api:1, imagePullSecrets: [registry]}}";
    let emptied = "source: {dependencies: []}, preSync: {migration: {imagePullSecrets: []}}";

    zone_replacing(
        "path: chart",
        "path: chart, dependencies: [https://charts.example.com]",
    )
    .and(At::App, migration)
    .and(At::Dev, &format!("apps: {{api: {{{emptied}}}}}"))
    .check()
    .ok()
    .never_says("takes nothing away");
}

#[test]
fn a_secret_that_an_environment_makes_external_may_have_other_keys() {
    let migration = "{image: api:1, env: {URL: {secret: db, key: uri}}}";
    let apps = format!("apps: {{api: {{preSync: {{migration: {migration}}}}}}}");
    let sandbox = zone_with(At::Dev, &apps);
    sandbox.is_refused_at("key: uri", &["has no key `uri`"]);

    sandbox
        .and(At::Dev, "secrets: {db: {external: true}}")
        .check()
        .ok();
}
