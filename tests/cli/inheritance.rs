//! Settings pass from zone to cluster to project to environment, and each level may override them.

use serde_json::{Value, json};

use crate::built::{DEV, PROD, list, policy_spec, text, yaml};
use crate::support::Sandbox;
use crate::zone::{At, SOURCE, zone_replacing, zone_with};

#[test]
fn labels_merge_and_the_nearest_value_wins() {
    let sandbox = zone_with(At::Zone, "labels: {a: zone, b: zone, c: zone, d: zone}")
        .and(At::Cluster, "labels: {b: cluster, c: cluster, d: cluster}")
        .and(At::Project, "labels: {c: project, d: project}")
        .and(At::Dev, "labels: {d: environment}")
        .build();

    let dev = &sandbox.object(DEV, "Namespace/shop-dev")["metadata"]["labels"];
    assert_eq!(dev["a"], "zone");
    assert_eq!(dev["b"], "cluster");
    assert_eq!(dev["c"], "project");
    assert_eq!(dev["d"], "environment");

    let prod = &sandbox.object(PROD, "Namespace/shop-prod")["metadata"]["labels"];
    assert_eq!(prod["d"], "project");
}

#[test]
fn a_quota_merges_resource_by_resource() {
    // The project has `quota: { cpu: 2, memory: 4Gi }`.
    let sandbox = zone_with(At::Zone, "quota: {cpu: 9, storage: 10Gi}")
        .and(At::Cluster, "quota: {gpu: 1}")
        .and(At::Dev, "quota: {memory: 1Gi}")
        .build();

    let expected = json!({
        "requests.cpu": "2",
        "limits.cpu": "2",
        "requests.memory": "1Gi",
        "limits.memory": "1Gi",
        "requests.nvidia.com/gpu": "1",
        "requests.storage": "10Gi",
    });
    let quota = sandbox.object(DEV, "ResourceQuota/quota");
    assert_eq!(quota["spec"]["hard"], expected);
}

#[test]
fn an_environment_replaces_the_groups_of_one_role_and_inherits_the_other() {
    let sandbox = zone_with(At::Dev, "groups: {readOnly: [/everyone]}").build();

    let roles = &sandbox.object(DEV, "AppProject/shop-main-dev")["spec"]["roles"];
    assert_eq!(roles[0]["groups"], json!(["/everyone"]));
    assert_eq!(roles[1]["groups"], json!(["/shop/devops"]));
}

fn egress_to_port(port: u16) -> String {
    format!("network: {{egress: [{{to: {{cidr: 198.51.100.0/24}}, ports: [{port}]}}]}}")
}

/// The first port of each rule.
fn ports_of(rules: &Value) -> Vec<&Value> {
    list(rules)
        .iter()
        .map(|rule| &rule["ports"][0]["port"])
        .collect()
}

#[test]
fn network_rules_add_up() {
    let sandbox = zone_with(At::Zone, &egress_to_port(1))
        .and(At::Cluster, &egress_to_port(2))
        .and(At::Project, &egress_to_port(3))
        .and(At::Dev, &egress_to_port(4))
        .and(
            At::Dev,
            "apps: {api: {ingress: [{from: monitoring, ports: [9090]}]}}",
        )
        .build();

    let dev = policy_spec(&sandbox, DEV, "allow-environment");
    assert_eq!(ports_of(&dev["egress"]), [1, 2, 3, 4]);

    let prod = policy_spec(&sandbox, PROD, "allow-environment");
    assert_eq!(ports_of(&prod["egress"]), [1, 2, 3]);

    let app = policy_spec(&sandbox, DEV, "api-allow");
    assert_eq!(ports_of(&app["ingress"]), [8000, 9090]);
}

/// Whether Argo CD syncs dev's Application `shop-main-dev-NAME` by itself.
fn is_automated(sandbox: &Sandbox, name: &str) -> bool {
    let application = sandbox.object(DEV, &format!("Application/shop-main-dev-{name}"));
    application["spec"]["syncPolicy"].get("automated").is_some()
}

#[test]
fn an_apps_autosync_wins_over_its_environments() {
    for in_environment in [true, false] {
        let in_app = !in_environment;
        let sandbox = zone_with(At::Dev, &format!("autosync: {in_environment}"))
            .and(At::App, &format!("autosync: {in_app}"))
            .and(At::Apps, &format!("web: {{{SOURCE}}}"))
            .build();

        assert_eq!(is_automated(&sandbox, "api"), in_app);
        assert_eq!(is_automated(&sandbox, "web"), in_environment);
        assert!(is_automated(&sandbox, "namespace"));
    }
}

#[test]
fn an_environment_overrides_parts_of_an_app() {
    let in_project = "path: chart, valueFiles: [base.yaml], values: {a: 1, b: {c: 2, d: 3}}";
    let in_dev =
        "apps: {api: {source: {revision: next, valueFiles: [dev.yaml], values: {b: {c: null}}}}}";
    let sandbox = zone_replacing("path: chart", in_project)
        .and(At::Dev, in_dev)
        .build();

    let dev = &sandbox.object(DEV, "Application/shop-main-dev-api")["spec"]["sources"][0];
    assert_eq!(dev["targetRevision"], "next");
    assert_eq!(dev["path"], "chart");
    assert_eq!(dev["helm"]["valueFiles"][0], "dev.yaml");
    let values = yaml(text(&dev["helm"]["values"]));
    assert_eq!(values, json!({"a": 1, "b": {"c": null, "d": 3}}));

    let prod = &sandbox.object(PROD, "Application/shop-main-prod-api")["spec"]["sources"][0];
    assert_eq!(prod["targetRevision"], "main");
    assert_eq!(prod["helm"]["valueFiles"][0], "base.yaml");
}

#[test]
fn an_environment_can_leave_an_app_out() {
    let sandbox = zone_with(At::Dev, "apps: {api: {enabled: false}}").build();

    for name in sandbox.object_names(DEV) {
        assert!(!name.contains("api"), "{name}");
    }
    assert!(sandbox.has_object(PROD, "Application/shop-main-prod-api"));
}
