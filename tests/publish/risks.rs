//! No change that matters, or that zonegen cannot judge, counts as "0 risks".

use serde_json::Value;

use crate::support::Sandbox;

fn built_with(resources: &str) -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.set_overlay(resources, "");
    sandbox.run(&["build"]).ok();
    sandbox
}

/// Every risk of the diff as `kind: message`, a line each.
fn risks(sandbox: &Sandbox) -> String {
    let diff = sandbox.run(&["diff", "--format=json"]).ok().json();
    let list = |value: &Value| value.as_array().unwrap().clone();

    let mut lines = String::new();
    for group in list(&diff["zones"][0]["groups"]) {
        for risk in list(&group["risks"]) {
            let (kind, message) = (risk["kind"].as_str(), risk["message"].as_str());
            lines += &format!("{}: {}\n", kind.unwrap(), message.unwrap());
        }
    }
    lines
}

#[track_caller]
fn assert_risk(sandbox: &Sandbox, expected: &str) {
    let risks = risks(sandbox);
    assert!(risks.contains(expected), "no {expected:?} in:\n{risks}");
}

fn slow_claim() -> String {
    let spec = "spec: { storageClassName: slow, accessModes: [ReadWriteOnce], \
                resources: { requests: { storage: 1Gi } } }";
    in_dev("v1", "PersistentVolumeClaim", spec)
}

fn in_dev(api_version: &str, kind: &str, fields: &str) -> String {
    format!(
        "{{ apiVersion: {api_version}, kind: {kind}, \
         metadata: {{ name: one, namespace: shop-dev }}, {fields} }}"
    )
}

#[test]
fn a_policy_that_cannot_be_read_is_a_risk_and_is_shown_whole() {
    let sandbox = built_with("");
    for (api_version, kind, rules) in [
        (
            "cilium.io/v2",
            "CiliumNetworkPolicy",
            "spec: { ingress: [fromEntities: [world]] }",
        ),
        (
            "cilium.io/v2",
            "CiliumNetworkPolicy",
            "spec: { egress: [toFQDNs: [matchName: world]] }",
        ),
        (
            "cilium.io/v2",
            "CiliumNetworkPolicy",
            "specs: [egress: [toEntities: [world]]]",
        ),
        (
            "projectcalico.org/v3",
            "NetworkPolicy",
            "spec: { selector: world }",
        ),
    ] {
        sandbox.set_overlay(&in_dev(api_version, kind, rules), "");
        assert_risk(
            &sandbox,
            &format!("unjudged: zonegen cannot judge {kind}/one"),
        );
        sandbox.run(&["diff"]).ok().says(&["world"]);
    }
}

#[test]
fn a_change_to_an_unknown_kind_is_a_risk_and_one_to_a_harmless_kind_is_not() {
    let database = in_dev("example.com/v1", "Database", "spec: { public: false }");
    let sandbox = built_with(&database);
    sandbox.set_overlay(&database.replace("false", "true"), "");
    assert_risk(
        &sandbox,
        "unjudged: zonegen cannot judge spec.public of Database/one",
    );

    let settings = in_dev("v1", "ConfigMap", "data: { colour: red }");
    let sandbox = built_with(&settings);
    sandbox.set_overlay(&settings.replace("red", "blue"), "");
    assert_eq!(risks(&sandbox), "");
}

#[test]
fn a_field_of_argo_cds_objects_that_no_risk_covers_is_one_itself() {
    let sandbox = built_with("");
    let patch = |fields| {
        format!("{{ target: {{ kind: AppProject, name: dso-project }}, patch: {fields} }}")
    };

    sandbox.set_overlay("", &patch("{ spec: { sourceNamespaces: ['*'] } }"));
    assert_risk(
        &sandbox,
        "cannot judge spec.sourceNamespaces of AppProject/dso-project",
    );

    sandbox.set_overlay(
        "",
        &patch("{ metadata: { annotations: { team: platform } } }"),
    );
    assert_eq!(risks(&sandbox), "");
}

#[test]
fn turning_autosync_on_is_a_risk() {
    let sandbox = Sandbox::acme();
    sandbox.edit("prod: {}", "prod: { protected: true, autosync: false }");
    sandbox.run(&["build"]).ok();

    sandbox.edit("autosync: false", "autosync: true");
    assert_risk(
        &sandbox,
        "autosync: Application/shop-main-prod-api now syncs by itself",
    );
}

#[test]
fn a_quota_that_doubles_or_loses_a_limit_is_a_risk() {
    let sandbox = built_with("");
    sandbox.edit("cpu: 2", "cpu: 3");
    assert_eq!(risks(&sandbox), "");

    sandbox.edit("cpu: 3", "cpu: 4000");
    assert_risk(
        &sandbox,
        "quota: ResourceQuota/quota raises limits.cpu from 2 to 4k",
    );

    sandbox.edit("cpu: 4000, ", "");
    assert_risk(
        &sandbox,
        "quota: ResourceQuota/quota no longer limits limits.cpu",
    );
}

#[test]
fn a_field_that_cannot_change_is_a_risk_with_the_way_through() {
    let claim = slow_claim();
    let sandbox = built_with(&claim);
    sandbox.set_overlay(&claim.replace("slow", "fast"), "");
    assert_risk(
        &sandbox,
        "immutable: spec.storageClassName of PersistentVolumeClaim/one",
    );

    sandbox.edit("db:", "db:\n        type: kubernetes.io/basic-auth");
    sandbox.run_as_admin(&["secret", "rekey"], b"").ok();
    assert_risk(&sandbox, "run `kubectl -n shop-dev delete secret db`");
}

#[test]
fn an_object_that_loses_its_option_not_to_prune_is_a_risk() {
    let claim = slow_claim();
    let spared = "one, annotations: { argocd.argoproj.io/sync-options: Prune=false }";
    let sandbox = built_with(&claim.replace("one", spared));
    sandbox.set_overlay(&claim, "");
    assert_risk(&sandbox, "protection: PersistentVolumeClaim/one no longer");
}

#[test]
fn a_folder_whose_type_argo_cd_no_longer_guesses_is_a_risk() {
    let sandbox = Sandbox::acme();
    sandbox.edit("path: chart", "path: plain, type: directory");
    let guessed = "{ target: { kind: Application, name: shop-main-dev-api }, \
                   patch: [{ op: remove, path: /spec/sources/0/directory }] }";
    sandbox.set_overlay("", guessed);
    sandbox.run(&["build"]).ok();

    sandbox.set_overlay("", "");
    assert_risk(&sandbox, "now reads the folder plain as plain manifests");
    sandbox.run(&["build"]).ok();
}

#[test]
fn what_only_a_hook_copy_opens_is_a_risk() {
    let sandbox = built_with("");
    let rule = "{ to: [ipBlock: { cidr: 203.0.113.0/24 }], ports: [port: 22] }";
    let operation = format!("{{ op: add, path: /spec/egress/-, value: {rule} }}");
    sandbox.set_overlay(
        "",
        &format!("{{ target: {{ name: api-hook }}, patch: [{operation}] }}"),
    );
    assert_risk(
        &sandbox,
        "opens during a sync egress: pods app=api -> 203.0.113.0/24",
    );
}

#[test]
fn what_is_open_in_one_namespace_hides_nothing_in_another() {
    let policy = |namespace| {
        format!(
            "{{ apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, \
             metadata: {{ name: open, namespace: {namespace} }}, \
             spec: {{ podSelector: {{}}, ingress: [{{}}] }} }}\n"
        )
    };
    let sandbox = built_with(&policy("tools"));
    sandbox.set_overlay(&[policy("tools"), policy("vault")].join("---\n"), "");
    assert_risk(&sandbox, "network-opened: opens ingress: anyone");
}
