//! From `bootstrap/` and a built repository to a synced zone.

use serde_json::json;

use crate::argo::BUILT;
use crate::charts::{TENANT, crd};
use crate::lab::{Lab, items, text};

const ZONE: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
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
    containerDefaults: { requests: { cpu: 0.1, memory: 0.125Gi }, limits: { cpu: 1000m, memory: 0.5Gi } }
    labels: { country: "no" }
    apps:
      api:
        source: { repo: CHART, revision: main, path: chart, values: { greeting: bonjour, unset: null } }
        selector: { app: api }
        ingress:
          - { from: ingress-controller, ports: [8000] }
        egress:
          - { to: api-server }
          - { to: { cidr: 198.51.100.0/24 }, ports: [443, 8000-8100/udp] }
        preSync:
          claims:
            - { apiVersion: example.com/v1, kind: Database, metadata: { name: orders }, spec: { size: 1 } }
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

const APPLICATIONS: [&str; 10] = [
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

/// With no completions to wait for, it succeeds without a kubelet.
const PRE_INSTALL_JOB: &str = "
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
";

const ALLOWANCES: [&str; 3] = [
    "networkpolicies/allow-dns",
    "networkpolicies/allow-same-namespace",
    "networkpolicies/api-allow",
];

#[test]
#[ignore = "needs the lab"]
fn a_fresh_cluster_converges_safely_though_crds_arrive_late() {
    Lab::with_argo(|lab| {
        lab.commit("api", TENANT);
        let chart = lab.commit(
            "api",
            &[
                ("chart/templates/prepare.yaml", PRE_INSTALL_JOB),
                (
                    "kustomized/kustomization.yaml",
                    "configMapGenerator: [{name: site, options: {disableNameSuffixHash: true}}]",
                ),
                (
                    "plain/deep/pages.yaml",
                    "{apiVersion: v1, kind: ConfigMap, metadata: {name: pages}}",
                ),
            ],
        );
        lab.declare(ZONE, &[("CHART", &chart), ("MIRROR", &lab.chart_mirror())]);
        lab.stand_in("main/sops", &[]);
        let mut sops_crd = lab.get("crd/sopssecrets.isindir.github.com");
        sops_crd["metadata"] = json!({"name": sops_crd["metadata"]["name"]});
        lab.kubectl_with("delete -f -", &sops_crd).ok();
        lab.bootstrap();

        the_namespace_is_guarded_while_crds_are_missing(lab);
        lab.kubectl_with("create -f -", sops_crd).ok();
        lab.kubectl_with("apply -f -", crd("example.com/v1", "Database"))
            .ok();
        lab.converges(&APPLICATIONS);

        lab.creations("shop-dev").assert_order(&[
            &["namespaces/shop-dev"],
            &ALLOWANCES,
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
        assert_eq!(
            lab.names("-n shop-dev networkpolicies"),
            [
                "allow-dns",
                "allow-same-namespace",
                "api-allow",
                "default-deny"
            ]
        );
        assert_eq!(
            lab.get("-n shop-dev configmap/api-settings")["data"]["greeting"],
            "bonjour"
        );
        assert_eq!(
            lab.get("namespace/shop-dev")["metadata"]["labels"]["country"],
            "no"
        );

        every_object_passes_strict_validation(lab);
        a_rule_removed_from_the_spec_leaves_the_cluster(lab);
        a_tenant_cannot_ship_what_its_project_denies(lab);
    });
}

fn the_namespace_is_guarded_while_crds_are_missing(lab: &Lab) {
    lab.until_there("-n shop-dev networkpolicy/default-deny");
    let pod = lab.assert_restricted("shop-dev");
    let size = json!({"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"cpu": "1", "memory": "512Mi"}});
    assert_eq!(pod["spec"]["containers"][0]["resources"], size);
    assert_eq!(
        lab.get("-n shop-dev resourcequota/quota")["spec"]["hard"]["limits.cpu"],
        "1500m"
    );
    lab.until_application("shop-main-dev-namespace", "retries", |it| {
        it["status"]["operationState"]["retryCount"].is_number()
    });
    assert!(
        lab.get("application/shop-main-dev-api").is_null(),
        "the app must wait for its secret and its claim"
    );
}

fn every_object_passes_strict_validation(lab: &Lab) {
    let files = lab.git(&["-C", BUILT, "ls-files"]);
    let is_manifests = |file: &&str| lab.built(file).iter().all(|it| it["kind"].is_string());
    let (manifests, data): (Vec<&str>, Vec<&str>) = files.lines().partition(is_manifests);
    for file in data {
        let is_data = [
            "/addon.yaml",
            "/environment.yaml",
            "-values.yaml",
            "zonegen.yaml",
        ]
        .iter()
        .any(|it| file.ends_with(it));
        assert!(is_data, "{file} was not validated");
    }
    let files: String = manifests
        .iter()
        .map(|file| format!(" -f {BUILT}/{file}"))
        .collect();
    lab.kubectl(&format!(
        "apply --server-side --force-conflicts --dry-run=server --validate=strict{files}"
    ))
    .ok();
}

fn a_rule_removed_from_the_spec_leaves_the_cluster(lab: &Lab) {
    let egress = || lab.get("-n shop-dev networkpolicy/api-allow")["spec"]["egress"].take();
    assert_eq!(items(&egress()).len(), 2);
    lab.edit(
        "          - { to: { cidr: 198.51.100.0/24 }, ports: [443, 8000-8100/udp] }\n",
        "",
    );
    lab.edit(
        "        ingress: [{ from: monitoring, ports: [metrics] }]\n",
        "",
    );
    lab.publish(&[]);
    lab.converges(&APPLICATIONS);

    let api_server = json!({"to": [{"ipBlock": {"cidr": "192.0.2.10/32"}}], "ports": [{"port": 6443, "protocol": "TCP"}]});
    assert_eq!(egress(), json!([api_server]));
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
    let manifest =
        |(api, kind)| format!("---\napiVersion: {api}\nkind: {kind}\nmetadata: {{name: mine}}\n");
    lab.commit(
        "api",
        &[("plain/denied.yaml", &denied.map(manifest).concat())],
    );
    lab.until_application("docs-main-prod-pages", "is refused each kind", |it| {
        let results = items(&it["status"]["operationState"]["syncResult"]["resources"]);
        let is_refused = |kind| {
            results
                .iter()
                .any(|it| it["kind"] == kind && text(&it["message"]).contains("not permitted"))
        };
        denied.iter().all(|(_, kind)| is_refused(*kind))
    });
}
