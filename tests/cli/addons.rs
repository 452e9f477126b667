//! Add-ons: the built-in ones, those declared inline, their values, and what they bring with them.

use indoc::indoc;
use serde_json::{Value, json};

use crate::built::{DEV, PROD, assert_mentions, list, text, yaml};
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with};

const LOCK_FILE: &str = "zones/acme/addons.lock";

/// Every built-in add-on but `sops`, which the zone has already.
pub const EVERY_ADDON: &str = indoc! {"
    cert-manager: {options: {issuers: {acme: {email: ops@example.com}}}}
    cnpg: {}
    falco: {}
    grafana: {}
    harness-delegate:
      options: {account: abc}
      secrets: {harness-delegate-token: {keys: {DELEGATE_TOKEN: {generate: 32}}}}
    ingress-nginx: {}
    istio: {}
    kyverno: {}
    minio: {}
    vso: {}
    external-secrets: {}
    kube-prometheus-stack: {}
    traefik: {}
    velero: {options: {bucket: backups, credentials: false}}
"};

/// Where a built add-on's chart comes from: the first source in its addon.yaml.
pub fn chart_source(sandbox: &Sandbox, addon: &str) -> Value {
    sandbox.built(&format!("platform/main/{addon}/addon.yaml"))[0]["sources"][0].take()
}

/// The built Helm values of an add-on whose release has the add-on's name.
pub fn helm_values(sandbox: &Sandbox, addon: &str) -> Value {
    sandbox
        .built(&format!("platform/main/{addon}/helm/{addon}-values.yaml"))
        .remove(0)
}

/// The text of the built Helm values of all of an add-on's charts.
fn text_of_all_values(sandbox: &Sandbox, addon: &str) -> String {
    let folder = format!("platform/main/{addon}/helm/");
    let mut values = String::new();
    for (path, content) in sandbox.output() {
        if path.starts_with(&folder) {
            values += &content;
        }
    }
    values
}

/// The first column of `catalog list`, which outside a spec repository lists the whole catalogue.
fn built_in_addons() -> Vec<String> {
    let table = Sandbox::empty().run_line("catalog list").ok().stdout;
    let rows = table.lines().skip(1);
    rows.map(|row| row.split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
fn every_addon_builds_on_every_distribution_and_is_scheduled_as_the_cluster_says() {
    let scheduling = indoc! {"
        scheduling:
          controlPlane: true
          node: tools-1
          resources: {limits: {memory: 777Mi}}
    "};

    for distribution in ["vanilla", "rke2", "k3s", "openshift", "gke"] {
        let sandbox = zone_replacing("rke2", distribution)
            .and(At::Addons, EVERY_ADDON)
            .and(At::Cluster, scheduling)
            .build();

        for addon in built_in_addons() {
            assert!(sandbox.read(LOCK_FILE).contains(&format!("main/{addon}: ")));

            let values = text_of_all_values(&sandbox, &addon);
            for setting in [
                "node-role.kubernetes.io/control-plane",
                "node-role.kubernetes.io/master",
                "777Mi",
            ] {
                assert!(
                    values.contains(setting),
                    "{addon} on {distribution}: no {setting}"
                );
            }

            // Falco must watch every node.
            let keeps_to_one_node = addon != "falco";
            assert_eq!(
                values.contains("tools-1"),
                keeps_to_one_node,
                "{addon} on {distribution}"
            );
        }

        // A chart of several components is told for each of them.
        let cert_manager = helm_values(&sandbox, "cert-manager");
        assert_eq!(list(&cert_manager["tolerations"]).len(), 2);
        for component in ["webhook", "cainjector", "startupapicheck"] {
            assert_eq!(list(&cert_manager[component]["tolerations"]).len(), 2);
        }
    }
}

#[test]
fn any_chart_can_be_declared_inline() {
    let addons = indoc! {"
        redis: {repo: https://charts.example.com, chart: redis, version: 1.20, values: {auth: null}}
        tool: {repo: https://git.example.com/tool.git, path: chart, version: v1, namespace: tools}
    "};
    let sandbox = zone_with(At::Addons, addons).build();

    let redis = chart_source(&sandbox, "redis");
    assert_eq!(redis["chart"], "redis");
    assert_eq!(redis["targetRevision"], "1.20");
    assert_eq!(helm_values(&sandbox, "redis"), json!({"auth": null}));
    assert_eq!(chart_source(&sandbox, "tool")["path"], "chart");

    let project = sandbox.object("argocd", "AppProject/cpin-project");
    assert_mentions(&project, "https://charts.example.com");
    assert_mentions(&project, "redis-cpin");
    assert_mentions(&project, r#""tools""#);
}

#[test]
fn values_merge_over_ours_with_nulls_kept() {
    let addon = "cert-manager: {values: {webhook: {replicaCount: 3}, crds: null}}";
    let sandbox = zone_with(At::Addons, addon).build();

    let values = helm_values(&sandbox, "cert-manager");
    assert_eq!(values.get("crds"), Some(&Value::Null));
    assert_eq!(values["webhook"]["replicaCount"], 3);

    let webhook_settings = values["webhook"].as_object().unwrap();
    assert!(webhook_settings.len() > 1, "the catalogue's own are gone");
}

/// Adds an add-on of one line. The error points there, and repeats no password.
#[track_caller]
fn assert_addon_refused(line: &str, message: &str) {
    zone_with(At::Addons, line)
        .is_refused_at(line, &[message])
        .never_says("hunter2");
}

#[test]
fn a_misspelt_addon_option_or_chart_gets_a_suggestion() {
    assert_addon_refused("certmanager: {}", "did you mean `cert-manager`?");
    assert_addon_refused(
        "istio: {options: {profle: demo}}",
        "did you mean `profile`?",
    );
    assert_addon_refused(
        "istio: {options: {profile: ambiant}}",
        "did you mean `ambient`?",
    );
    assert_addon_refused("istio: {profile: demo}", "`options`");
    assert_addon_refused(
        "istio: {chartValues: {istod: {}}}",
        "did you mean `istiod`?",
    );
}

#[test]
fn an_incomplete_addon_is_refused() {
    assert_addon_refused("harness-delegate: {}", "missing option `account`");
    assert_addon_refused(
        "redis: {repo: https://charts.example.com, chart: redis}",
        "give `repo` and `version`",
    );
}

#[test]
fn an_addon_cannot_be_given_a_password_in_the_clear() {
    assert_addon_refused(
        "grafana: {values: {adminPassword: hunter2}}",
        "looks like a secret",
    );
    assert_addon_refused(
        "grafana: {options: {adminPassword: hunter2}}",
        "unknown option",
    );
}

#[test]
fn an_addon_cannot_take_the_name_of_zonegens_own() {
    assert_addon_refused(
        "guardrails: {repo: https://charts.example.com, chart: a, version: 1}",
        "cpin-main-guardrails",
    );
}

#[test]
fn an_addon_with_a_secret_needs_the_sops_operator() {
    let zone = indoc! {"
        apiVersion: zonegen/v1
        kind: Zone
        name: acme
        target: {repo: REMOTE}
        clusters:
          main: {kubernetes: 1.34, addons: {grafana: }}
    "};
    Sandbox::with(zone).is_refused_at("grafana", &["sops"]);
}

#[test]
fn an_addons_password_is_sealed_and_not_in_its_values() {
    let sandbox = zone_with(At::Addons, "grafana: {}").build();

    let values = helm_values(&sandbox, "grafana");
    assert!(values["adminPassword"].is_null());

    let secret = text(&values["admin"]["existingSecret"]);
    let sealed = sandbox.object("platform/main/grafana", &format!("SopsSecret/{secret}"));
    assert_mentions(&sealed, "ENC[");
}

#[test]
fn an_addon_brings_its_network_rules_with_the_namespace_that_it_runs_in() {
    let addons = indoc! {"
        cnpg: {namespace: databases}
        ingress-nginx: {}
        istio: {}
    "};
    let sandbox = zone_with(At::Addons, addons)
        .and(At::Dev, "mesh: true")
        .build();

    assert_mentions(
        &sandbox.object(DEV, "NetworkPolicy/allow-addon-cnpg"),
        r#""databases""#,
    );
    assert_mentions(
        &sandbox.object(DEV, "NetworkPolicy/api-allow"),
        "ingress-nginx-cpin",
    );
    assert_mentions(
        &sandbox.object(DEV, "NetworkPolicy/allow-mesh"),
        "istio-system",
    );
}

#[test]
fn only_an_environment_that_joins_the_mesh_gets_sidecars() {
    let sandbox = zone_with(At::Addons, "istio: {}")
        .and(At::Dev, "mesh: true")
        .build();

    let dev = sandbox.object(DEV, "Namespace/shop-dev");
    assert_eq!(dev["metadata"]["labels"]["istio-injection"], "enabled");
    let prod = sandbox.object(PROD, "Namespace/shop-prod");
    assert!(prod["metadata"]["labels"]["istio-injection"].is_null());
}

#[test]
fn each_addon_is_described_with_its_way_out() {
    let sandbox = zone_with(At::Addons, "cnpg: {}").build();

    for addon in built_in_addons() {
        let description = sandbox.run(&["catalog", "list", &addon]).ok();
        description.says(&["Versions:", "kubectl delete namespace"]);
    }
}

#[test]
fn a_removed_addon_leaves_the_lock_and_says_what_to_delete() {
    let sandbox = zone_with(At::Addons, "cnpg: {}").build();

    sandbox.edit("      cnpg: {}\n", "");
    let build = sandbox.run_line("build --allow-delete all").ok();

    build.says(&["kubectl delete namespace cnpg-cpin"]);
    let lock = yaml(&sandbox.read(LOCK_FILE));
    assert!(lock["versions"]["main/cnpg"].is_null());
}

#[test]
fn an_add_on_is_not_described_for_a_zone_that_does_not_exist() {
    let described = Sandbox::acme().run_line("catalog list sops --zone amce");
    described.fails(&["no zone named `amce`"]);
}
