//! From `bootstrap/` and a built repository to a synced zone.

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::argo::{BUILT, is_retrying};
use crate::charts::{Files, TENANT_CHART, crd};
use crate::json::{items, text};
use crate::lab::Lab;

const ZONE_BODY: &str = r#"
mirrors:
  https://isindir.github.io/sops-secrets-operator: MIRROR
clusters:
  main:
    kubernetes: "1.34"
    distribution: rke2
    recipients: [CLUSTER]
    apiServer: { addresses: [192.0.2.10] }
    addons: { sops: {} }
projects:
  shop:
    groups: { readWrite: [/shop/devops], readOnly: [/shop/developers] }
    # The API server rewrites each of these.
    quota: { cpu: 1.5, memory: 1024Mi, storage: 0.5Ti, gpu: 1 }
    containerDefaults:
      requests: { cpu: 0.1, memory: 0.125Gi }
      limits: { cpu: 1000m, memory: 0.5Gi }
    labels: { country: "no" }
    apps:
      api:
        source:
          repo: CHART
          revision: main
          path: chart
          values: { greeting: bonjour, unset: null }
        selector: { app: api }
        ingress:
          - { from: ingress-controller, ports: [8000] }
        egress:
          - { to: api-server }
          - { to: { cidr: 198.51.100.0/24 }, ports: [443, 8000-8100/udp] }
        preSync:
          claims:
            - apiVersion: example.com/v1
              kind: Database
              metadata: { name: orders }
              spec: { size: 1 }
    secrets:
      db: { keys: { password: { generate: 32 } } }
    environments:
      dev: {}
  docs:
    strict: true
    apps:
      site:
        source: { repo: CHART, revision: main, path: kustomized, type: kustomize }
        selector: { app: site }
        ingress: [{ from: monitoring, ports: [metrics] }]
      pages:
        source: { repo: CHART, revision: main, path: plain, type: directory, recurse: true }
    environments:
      prod: {}
"#;

const APPLICATIONS: &[&str] = &[
    "zone-acme",
    "cpin-main-guardrails",
    "cpin-main-sops",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
    "docs-main-prod-parent",
    "docs-main-prod-namespace",
    "docs-main-prod-site",
    "docs-main-prod-pages",
];

/// Beside the chart of `api`: a hook for it, and the sources of `site` and `pages`.
const MORE_SOURCES: Files = &[
    ("chart/templates/prepare.yaml", PRE_INSTALL_JOB),
    (
        "kustomized/kustomization.yaml",
        "configMapGenerator: [{name: site, options: {disableNameSuffixHash: true}}]",
    ),
    (
        "plain/deep/pages.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: pages}}",
    ),
];

/// A hook Job with no completions to wait for, so that it succeeds without a kubelet.
const PRE_INSTALL_JOB: &str = indoc! {"
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: prepare
      annotations: {helm.sh/hook: 'pre-install,pre-upgrade'}
    spec:
      completions: 0
      template:
        metadata: {labels: {app: api}}
        spec:
          restartPolicy: Never
          containers: [{name: prepare, image: 'registry.example.com/api:1'}]
"};

#[test]
#[ignore = "needs the lab"]
fn a_fresh_cluster_converges_safely_though_crds_arrive_late() {
    Lab::with_argo(|lab| {
        declare_the_zone_and_its_sources(lab);
        let sops_crd = uninstall_the_sops_crd(lab);
        lab.bootstrap();

        the_namespace_is_guarded_while_crds_are_missing(lab);
        the_app_waits_while_crds_are_missing(lab);

        lab.create(sops_crd);
        lab.create(crd("example.com/v1", "Database"));
        lab.converges(APPLICATIONS);

        each_namespace_was_closed_before_its_apps_arrived(lab);
        the_cluster_holds_what_the_spec_says(lab);
        every_object_passes_strict_validation(lab);
        a_rule_removed_from_the_spec_leaves_the_cluster(lab);
        a_tenant_cannot_ship_what_its_project_denies(lab);
    });
}

fn declare_the_zone_and_its_sources(lab: &Lab) {
    let repository = lab.commit("api", TENANT_CHART);
    lab.commit("api", MORE_SOURCES);

    lab.declare_with_mirror(&ZONE_BODY.replace("CHART", &repository));
    lab.mirror_addon_chart("main/sops", &[]);
}

/// Deletes the CRD, and returns it without the fields that would stop it being created again.
fn uninstall_the_sops_crd(lab: &Lab) -> Value {
    let mut sops_crd = lab.get("crd/sopssecrets.isindir.github.com");
    sops_crd["metadata"] = json!({"name": sops_crd["metadata"]["name"]});
    lab.kubectl_with("delete -f -", &sops_crd).ok();
    sops_crd
}

fn the_namespace_is_guarded_while_crds_are_missing(lab: &Lab) {
    lab.until_there("-n shop-dev networkpolicy/default-deny");

    let admitted_pod = lab.assert_restricted("shop-dev");
    assert_eq!(
        admitted_pod["spec"]["containers"][0]["resources"],
        json!({
            "requests": {"cpu": "100m", "memory": "128Mi"},
            "limits": {"cpu": "1", "memory": "512Mi"},
        })
    );

    let quota = lab.get("-n shop-dev resourcequota/quota");
    assert_eq!(quota["spec"]["hard"]["limits.cpu"], "1500m");
}

fn the_app_waits_while_crds_are_missing(lab: &Lab) {
    lab.until_application("shop-main-dev-namespace", "retries", is_retrying);
    assert!(
        lab.get("application/shop-main-dev-api").is_null(),
        "the app must wait for its secret"
    );
}

fn each_namespace_was_closed_before_its_apps_arrived(lab: &Lab) {
    lab.creations("shop-dev").assert_order(&[
        &["namespaces/shop-dev"],
        &[
            "networkpolicies/allow-dns",
            "networkpolicies/allow-same-namespace",
            "networkpolicies/api-allow",
        ],
        &["networkpolicies/default-deny"],
        &["sopssecrets/db", "databases/orders"],
        &["networkpolicies/api-hook"],
        &["jobs/prepare"],
        &["configmaps/api-settings"],
    ]);
    lab.creations("docs-prod").assert_order(&[
        &["networkpolicies/default-deny"],
        &["configmaps/site", "configmaps/pages"],
    ]);
}

fn the_cluster_holds_what_the_spec_says(lab: &Lab) {
    assert_eq!(
        lab.names("-n shop-dev networkpolicies"),
        [
            "allow-dns",
            "allow-same-namespace",
            "api-allow",
            "default-deny"
        ]
    );

    let settings = lab.get("-n shop-dev configmap/api-settings");
    assert_eq!(settings["data"]["greeting"], "bonjour");

    let namespace = lab.get("namespace/shop-dev");
    assert_eq!(namespace["metadata"]["labels"]["country"], "no");
}

fn every_object_passes_strict_validation(lab: &Lab) {
    let mut validate =
        "apply --server-side --force-conflicts --dry-run=server --validate=strict".to_owned();
    for file in lab.git(&["-C", BUILT, "ls-files"]).lines() {
        let documents = lab.built(file);
        if documents.iter().all(|object| object["kind"].is_string()) {
            validate += &format!(" -f {BUILT}/{file}");
        } else {
            assert!(is_data_file(file), "{file} was not validated");
        }
    }
    lab.kubectl(&validate).ok();
}

/// Whether a built file is meant to hold values, and no Kubernetes object.
fn is_data_file(path: &str) -> bool {
    path.ends_with("/addon.yaml")
        || path.ends_with("/environment.yaml")
        || path.ends_with("-values.yaml")
        || path.ends_with("zonegen.yaml")
}

fn a_rule_removed_from_the_spec_leaves_the_cluster(lab: &Lab) {
    let api_egress = || lab.get("-n shop-dev networkpolicy/api-allow")["spec"]["egress"].take();
    assert_eq!(items(&api_egress()).len(), 2);

    let one_rule_of_api = "- { to: { cidr: 198.51.100.0/24 }, ports: [443, 8000-8100/udp] }";
    let only_rule_of_site = "ingress: [{ from: monitoring, ports: [metrics] }]";
    lab.edit(one_rule_of_api, "");
    lab.edit(only_rule_of_site, "");
    lab.publish();
    lab.converges(APPLICATIONS);

    let to_api_server = json!({
        "to": [{"ipBlock": {"cidr": "192.0.2.10/32"}}],
        "ports": [{"port": 6443, "protocol": "TCP"}],
    });
    assert_eq!(api_egress(), json!([to_api_server]));
    assert_eq!(
        lab.names("-n docs-prod networkpolicies"),
        ["allow-dns", "allow-same-namespace", "default-deny"]
    );
    assert_eq!(
        lab.creations("shop-dev").count("jobs/prepare"),
        1,
        "a policy edit must not run the tenant's hooks"
    );
}

fn a_tenant_cannot_ship_what_its_project_denies(lab: &Lab) {
    let denied = [
        ("v1", "ResourceQuota"),
        ("v1", "LimitRange"),
        ("isindir.github.com/v1alpha3", "SopsSecret"),
        ("networking.k8s.io/v1", "NetworkPolicy"),
        ("rbac.authorization.k8s.io/v1", "ClusterRole"),
    ];
    let mut manifests = String::new();
    for (api_version, kind) in denied {
        manifests += &formatdoc! {"
            ---
            apiVersion: {api_version}
            kind: {kind}
            metadata:
              name: mine
        "};
    }
    lab.commit("api", &[("plain/denied.yaml", &manifests)]);

    lab.until_application("docs-main-prod-pages", "is refused each kind", |pages| {
        denied.iter().all(|(_, kind)| was_refused(pages, kind))
    });
}

fn was_refused(application: &Value, kind: &str) -> bool {
    let last_sync = &application["status"]["operationState"]["syncResult"];
    items(&last_sync["resources"]).iter().any(|resource| {
        resource["kind"] == kind && text(&resource["message"]).contains("not permitted")
    })
}
