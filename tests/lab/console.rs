//! An environment that the console writes to the zone's branch, with no rebuild, beside one that
//! the spec declares.

use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::charts::{Files, TENANT_CHART, crd};
use crate::json::name;
use crate::lab::Lab;
use crate::pods::compliant_pod;

const ZONE_BODY: &str = r#"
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

/// Like the console's own charts, the first makes an Application, and that installs the second: a
/// Namespace with no Pod Security label.
const CONSOLE_CHARTS: Files = &[
    (
        "charts/dso-env/Chart.yaml",
        "{apiVersion: v2, name: dso-env, version: 1.0.0}",
    ),
    (
        "charts/dso-env/templates/environment.yaml",
        ENVIRONMENT_TEMPLATE,
    ),
    (
        "charts/dso-ns/Chart.yaml",
        "{apiVersion: v2, name: dso-ns, version: 1.0.0}",
    ),
    ("charts/dso-ns/templates/namespace.yaml", NAMESPACE_TEMPLATE),
];

const ENVIRONMENT_TEMPLATE: &str = indoc! {"
    apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata:
      name: {{ .Values.argocd.project }}-env
      namespace: {{ .Values.argocd.namespace }}
    spec:
      sourceRepos: ['*']
      destinations: [{{ toJson .Values.application.destination }}]
      clusterResourceWhitelist: [{group: '', kind: Namespace}]
    ---
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: {{ .Values.argocd.project }}-env
      namespace: {{ .Values.argocd.namespace }}
    spec:
      project: {{ .Values.argocd.project }}-env
      source: {repoURL: {{ toJson .Values.charts }}, targetRevision: main, path: charts/dso-ns}
      destination: {{ toJson .Values.application.destination }}
      syncPolicy: {automated: {prune: true, selfHeal: true}}
"};

const NAMESPACE_TEMPLATE: &str = indoc! {"
    apiVersion: v1
    kind: Namespace
    metadata:
      name: {{ .Release.Namespace }}
      labels: {app.kubernetes.io/managed-by: dso-console}
"};

const CONSOLE_NAMESPACE: &str = "94gk2m--3qk8w1";

const DECLARED_APPLICATIONS: &[&str] = &[
    "zone-acme",
    "dso-vault",
    "cpin-main-guardrails",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
];
const CONSOLE_APPLICATIONS: &[&str] = &[
    "blog-main-prod-root",
    "blog-main-prod-guardrails",
    "blog-prod-6293-env",
];

#[test]
#[ignore = "needs the lab"]
fn a_console_environment_is_restricted_and_closed_beside_a_declared_one() {
    Lab::with_argo(|lab| {
        let console_charts = lab.commit("helm-charts", CONSOLE_CHARTS);
        bootstrap_the_declared_zone(lab, &console_charts);
        let declared_before = objects_of_the_declared_environment(lab);

        the_console_adds_an_environment(lab, &console_charts);
        its_namespace_is_restricted_and_closed_to_ingress_alone(lab);
        assert_eq!(objects_of_the_declared_environment(lab), declared_before);
        the_consoles_values_connect_argo_cd_to_vault(lab);

        a_console_namespace_cannot_lose_its_pod_security_label(lab);
        a_console_namespace_runs_no_pod_without_the_label(lab);
        egress_is_closed_on_request(lab);
    });
}

fn bootstrap_the_declared_zone(lab: &Lab, console_charts: &str) {
    let zone = ZONE_BODY
        .replace("CONSOLE", console_charts)
        .replace("CHART", &lab.commit("api", TENANT_CHART));
    lab.declare(&zone);
    for kind in ["VaultConnection", "VaultAuth", "VaultStaticSecret"] {
        lab.create(crd("secrets.hashicorp.com/v1beta1", kind));
    }

    lab.bootstrap();
    lab.converges(DECLARED_APPLICATIONS);
}

fn objects_of_the_declared_environment(lab: &Lab) -> Vec<Value> {
    let mut objects = lab.list("-n shop-dev networkpolicies,limitranges,configmaps");
    objects.push(lab.get("namespace/shop-dev"));
    objects
}

fn the_console_adds_an_environment(lab: &Lab, console_charts: &str) {
    let environment_values = formatdoc! {"
        charts: {console_charts}
        argocd:
          namespace: dso-argocd
          project: blog-prod-6293
          envChartVersion: main
        application:
          destination:
            name: main
            namespace: {CONSOLE_NAMESPACE}
    "};
    let vault_values = indoc! {"
        vault: {url: 'https://vault.example.com', kvName: zone-acme, roleId: role, secretId: secret}
        clusters: [main, edge]
    "};

    lab.git(&["clone", "--quiet", &lab.remote(), "../console"]);
    lab.commit(
        "console",
        &[
            ("blog/main/prod/values.yaml", &environment_values),
            ("argocd-values.yaml", vault_values),
        ],
    );
    lab.git(&["-C", "../console", "push", "--quiet"]);
    lab.refresh();

    lab.converges(&[DECLARED_APPLICATIONS, CONSOLE_APPLICATIONS].concat());
}

fn its_namespace_is_restricted_and_closed_to_ingress_alone(lab: &Lab) {
    lab.assert_restricted(CONSOLE_NAMESPACE);

    let policies = format!("-n {CONSOLE_NAMESPACE} networkpolicies");
    assert_eq!(
        lab.names(&policies),
        [
            "allow-ingress-controller",
            "allow-monitoring",
            "allow-own-namespace",
            "default-deny",
        ]
    );
    for policy in lab.list(&policies) {
        assert_eq!(
            policy["spec"]["policyTypes"],
            json!(["Ingress"]),
            "{} must leave egress open",
            name(&policy)
        );
    }
}

fn the_consoles_values_connect_argo_cd_to_vault(lab: &Lab) {
    assert_eq!(
        lab.names("vaultconnections,vaultauths,vaultstaticsecrets"),
        ["default", "edge-cluster-secret", "vault-auth"]
    );
}

fn a_console_namespace_cannot_lose_its_pod_security_label(lab: &Lab) {
    for change in [
        "pod-security.kubernetes.io/enforce-",
        "pod-security.kubernetes.io/enforce=privileged --overwrite",
    ] {
        let relabel = format!("label namespace/{CONSOLE_NAMESPACE} --dry-run=server {change}");
        lab.until_refused(&relabel, "", "a console namespace must stay restricted");
    }
}

fn a_console_namespace_runs_no_pod_without_the_label(lab: &Lab) {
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
    lab.publish();
    lab.converges(&[DECLARED_APPLICATIONS, CONSOLE_APPLICATIONS].concat());

    let policy_types = |name: &str| {
        let policy = lab.get(&format!("-n {CONSOLE_NAMESPACE} networkpolicy/{name}"));
        policy["spec"]["policyTypes"].clone()
    };
    assert_eq!(policy_types("default-deny"), json!(["Ingress", "Egress"]));
    assert_eq!(policy_types("allow-dns"), json!(["Egress"]));
}
