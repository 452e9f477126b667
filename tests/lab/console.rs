//! A console environment, written to the zone's branch with no rebuild, beside a declared one.

use serde_json::json;

use crate::charts::{Files, TENANT, crd};
use crate::lab::{Lab, compliant_pod, name};

const ZONE: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
console: { charts: CONSOLE }
clusters:
  main:
    kubernetes: "1.34"
    distribution: rke2
projects:
  shop:
    apps:
      api: { source: { repo: CHART, revision: main, path: chart } }
    environments:
      dev: {}
"#;

/// Like the console's charts, these make an Application that makes a Namespace with no Pod Security label.
const CONSOLE_CHARTS: Files = &[
    (
        "charts/dso-env/Chart.yaml",
        "{apiVersion: v2, name: dso-env, version: 1.0.0}",
    ),
    (
        "charts/dso-env/templates/environment.yaml",
        "
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: {{ .Values.argocd.project }}-env, namespace: {{ .Values.argocd.namespace }} }
spec:
  sourceRepos: ['*']
  destinations: [{{ toJson .Values.application.destination }}]
  clusterResourceWhitelist: [{group: '', kind: Namespace}]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: {{ .Values.argocd.project }}-env, namespace: {{ .Values.argocd.namespace }} }
spec:
  project: {{ .Values.argocd.project }}-env
  source: {repoURL: {{ toJson .Values.charts }}, targetRevision: main, path: charts/dso-ns}
  destination: {{ toJson .Values.application.destination }}
  syncPolicy: {automated: {prune: true, selfHeal: true}}
",
    ),
    (
        "charts/dso-ns/Chart.yaml",
        "{apiVersion: v2, name: dso-ns, version: 1.0.0}",
    ),
    (
        "charts/dso-ns/templates/namespace.yaml",
        "
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace }}
  labels: {app.kubernetes.io/managed-by: dso-console}
",
    ),
];

const VALUES: &str = "
charts: CONSOLE
argocd: {namespace: dso-argocd, project: blog-prod-6293, envChartVersion: main}
application:
  destination: {name: main, namespace: 94gk2m--3qk8w1}
";
const NAMESPACE: &str = "94gk2m--3qk8w1";

const VAULT_VALUES: &str = "
vault: {url: 'https://vault.example.com', kvName: zone-acme, roleId: role, secretId: secret}
clusters: [main, edge]
";

const DECLARED: [&str; 6] = [
    "zone-acme",
    "dso-vault",
    "cpin-main-guardrails",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
];
const CONSOLE: [&str; 3] = [
    "blog-main-prod-root",
    "blog-main-prod-guardrails",
    "blog-prod-6293-env",
];

#[test]
#[ignore = "needs the lab"]
fn a_console_environment_is_restricted_and_closed_beside_a_declared_one() {
    Lab::with_argo(|lab| {
        let charts = lab.commit("helm-charts", CONSOLE_CHARTS);
        lab.declare(
            ZONE,
            &[("CONSOLE", &charts), ("CHART", &lab.commit("api", TENANT))],
        );
        for kind in ["VaultConnection", "VaultAuth", "VaultStaticSecret"] {
            lab.kubectl_with("create -f -", crd("secrets.hashicorp.com/v1beta1", kind))
                .ok();
        }
        lab.bootstrap();
        lab.converges(&DECLARED);
        let declared = || lab.list("-n shop-dev networkpolicies,limitranges,configmaps");
        let before = (declared(), lab.get("namespace/shop-dev"));

        lab.git(&["clone", "--quiet", &lab.remote(), "../console"]);
        let values = VALUES.replace("CONSOLE", &charts);
        lab.commit(
            "console",
            &[
                ("blog/main/prod/values.yaml", &values),
                ("argocd-values.yaml", VAULT_VALUES),
            ],
        );
        lab.git(&["-C", "../console", "push", "--quiet"]);
        lab.refresh();
        lab.converges(&[&DECLARED[..], &CONSOLE].concat());

        lab.assert_restricted(NAMESPACE);
        let allowances = [
            "allow-ingress-controller",
            "allow-monitoring",
            "allow-own-namespace",
        ];
        assert_eq!(
            lab.names(&format!("-n {NAMESPACE} networkpolicies")),
            [&allowances[..], &["default-deny"]].concat()
        );
        for policy in lab.list(&format!("-n {NAMESPACE} networkpolicies")) {
            assert_eq!(
                policy["spec"]["policyTypes"],
                json!(["Ingress"]),
                "{} must leave egress open",
                name(&policy)
            );
        }
        assert_eq!((declared(), lab.get("namespace/shop-dev")), before);
        assert_eq!(
            lab.names("vaultconnections,vaultauths,vaultstaticsecrets"),
            ["default", "edge-cluster-secret", "vault-auth"]
        );

        a_console_namespace_runs_no_pod_without_the_label(lab);
        egress_is_closed_on_request(lab);
    });
}

fn a_console_namespace_runs_no_pod_without_the_label(lab: &Lab) {
    for change in ["enforce-", "enforce=privileged --overwrite"] {
        let line = format!(
            "label namespace/{NAMESPACE} --dry-run=server pod-security.kubernetes.io/{change}"
        );
        lab.until_refused(&line, "", "a console namespace must stay restricted");
    }
    lab.kubectl("create namespace newborn").ok();
    lab.kubectl("label namespace/newborn app.kubernetes.io/managed-by=dso-console")
        .ok();
    lab.until_refused(
        "create -n newborn --dry-run=server -f -",
        compliant_pod(),
        "not restricted yet",
    );
}

fn egress_is_closed_on_request(lab: &Lab) {
    lab.edit("console: {", "console: { closeEgress: true,");
    lab.publish(&[]);
    lab.converges(&[&DECLARED[..], &CONSOLE].concat());
    let types = |policy: &str| {
        lab.get(&format!("-n {NAMESPACE} networkpolicy/{policy}"))["spec"]["policyTypes"].take()
    };
    assert_eq!(
        [types("default-deny"), types("allow-dns")],
        [json!(["Ingress", "Egress"]), json!(["Egress"])]
    );
}
