//! `report --rendered`.

use indoc::{formatdoc, indoc};

use super::{add_environments, add_overlay, append, open_report};
use crate::support::Sandbox;

const PASSWORD: &str = "kQ7vR2xLm9Zp4TbW8nYc";

const SOURCE: &str = "--source=https://git.example.com/shop/api.git=../repo";

const MANIFESTS: &str = indoc! {"
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      selector: {matchLabels: {app: api}}
      template:
        metadata: {labels: {app: api, tier: back}}
        spec:
          initContainers: [{name: wait, image: 'busybox:1.36@sha256:9f86d081'}]
          volumes: [{name: model, image: {reference: 'registry.example.com/model:3'}}]
          containers:
            - name: api
              image: registry.example.com/shop/api:1.8.2
              ports: [{containerPort: 8000}]
              env: [{name: DB_PASSWORD, value: SECRET}]
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: api}
    spec:
      type: NodePort
      selector: {app: api}
      ports: [{port: 80, targetPort: 8000, nodePort: 30080}]
    ---
    apiVersion: batch/v1
    kind: Job
    metadata: {generateName: seed-, annotations: {argocd.argoproj.io/hook: PostSync}}
    spec: {template: {spec: {containers: [{name: seed, image: 'registry.example.com/seed:1'}]}}}
    ---
    apiVersion: postgresql.cnpg.io/v1
    kind: Cluster
    metadata: {name: orders}
    spec: {instances: 1, imageName: 'registry.example.com/postgresql:16.1'}
    ---
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: guests}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
    subjects: [{kind: Group, name: /contractors}]
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: login}
    stringData: {password: SECRET}
    ---
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata: {name: mail}
    spec:
      podSelector: {matchLabels: {tier: back}}
      egress: [{ports: [{port: 25}]}]
"};

#[test]
#[ignore = "needs chromium"]
fn one_search_tells_who_runs_an_image() {
    let sandbox = Sandbox::acme();
    sandbox.edit("path: chart }", "path: chart, type: directory }");
    sandbox.edit("prod: {}", "prod: {apps: {api: {source: {path: missing}}}}");
    add_environments(
        &sandbox,
        &[
            // Its AppProject refuses the app's policy.
            "strict: {strict: true}",
            "wild: {strict: true, podSecurity: {level: privileged, reason: A probe}, \
             apps: {api: {source: {path: missing}}}}",
        ],
    );
    sandbox.write(
        "../repo/chart/api.yaml",
        MANIFESTS.replace("SECRET", PASSWORD),
    );
    let mut browser = open_report(&sandbox, &["--rendered", "--offline", SOURCE]);
    assert!(!sandbox.read("../report.html").contains(PASSWORD));

    // As a pod's status gives it.
    browser.search("docker.io/library/busybox@sha256:9f86");
    browser.assert_shows(&[
        "docker.io/library/busybox:1.36@sha256:9f86d081 shop/dev/api Deployment/api",
        "their images are not known: shop/prod/api",
    ]);

    browser.click("main a", "shop/dev/api");
    browser.assert_shows(&[
        "registry.example.com/shop/api:1.8.2 registry.example.com/model:3 8000/tcp",
        "Job/seed-* registry.example.com/seed:1",
        "Cluster/orders registry.example.com/postgresql:16.1",
        "Service/api (NodePort) 80/tcp (30080 on each node)",
        "error pod-security",
        "/contractors kubectl ClusterRole/edit",
    ]);
    let calls_of_api = browser.texts(".legend + .flow .callees").concat();
    assert!(
        calls_of_api.contains("25/tcp, as pods tier=back"),
        "{calls_of_api}"
    );

    browser.click("h1 a", "acme");
    browser.click("main a", "may reach the internet");
    assert_eq!(
        browser.texts("td:first-child"),
        ["shop/dev yes", "shop/prod unknown", "shop/wild unknown"]
    );
    browser.assert_shows(&[
        "pods tier=back → anyone, the internet too on 25/tcp",
        "any policy of shop/prod/api (not rendered)",
        "any pod of shop/wild/api (not rendered)",
    ]);
}

fn agent(namespace: &str, image: &str) -> String {
    formatdoc! {"
        apiVersion: apps/v1
        kind: DaemonSet
        metadata: {{name: agent, namespace: {namespace}}}
        spec:
          selector: {{matchLabels: {{app: agent}}}}
          template:
            metadata: {{labels: {{app: agent}}}}
            spec: {{containers: [{{name: agent, image: '{image}'}}]}}
    "}
}

const CLUSTER_POLICY: &str = indoc! {"
    apiVersion: cilium.io/v2
    kind: CiliumClusterwideNetworkPolicy
    metadata: {name: world}
    spec: {endpointSelector: {}, egress: [{toEntities: [world]}]}
"};

const CLUSTER_BINDING: &str = indoc! {"
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: sre}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
    subjects: [{kind: Group, name: /sre}]
"};

#[test]
#[ignore = "needs chromium and helm"]
fn what_is_deployed_for_a_whole_cluster_counts() {
    let sandbox = Sandbox::acme();
    sandbox.edit(
        "distribution: rke2",
        "distribution: rke2\n    cni: cilium\n    overlays: [extra]",
    );
    sandbox.edit(
        "      sops: {}\n",
        "      sops: {}
      probe: {repo: https://charts.example.com, chart: probe, version: 1.0.0, podSecurity: baseline}
      lost: {repo: https://lost.example.com, chart: lost, version: 1.0.0}\n",
    );
    sandbox.edit("dev: {}", "dev: {overlays: [wide]}");
    append(&sandbox, "strict: true\n");
    add_overlay(
        &sandbox,
        "wide",
        &CLUSTER_POLICY.replace("name: world", "name: of-dev"),
    );
    let logs = agent("kube-system", "registry.example.com/logs:3");
    add_overlay(&sandbox, "extra", &format!("{logs}---\n{CLUSTER_BINDING}"));
    let chart = "{apiVersion: v2, name: probe, version: 1.0.0}";
    sandbox.write("../probe/Chart.yaml", chart);
    sandbox.write("../probe/templates/policy.yaml", CLUSTER_POLICY);
    let probe = agent("probe-cpin", "registry.example.com/probe:1");
    sandbox.write("../probe/templates/agent.yaml", probe);
    let source = "--source=https://charts.example.com=../probe";
    let mut browser = open_report(&sandbox, &["--rendered", "--offline", source]);

    browser.click("nav a", "shop/prod");
    browser.assert_shows(&[
        "internet: unknown",
        "CiliumClusterwideNetworkPolicy/of-dev (overlays/wide/it.yaml:1)",
        "CiliumClusterwideNetworkPolicy/world (probe/templates/policy.yaml of platform/main/probe)",
        "any policy of platform/main/lost (not rendered)",
        "/sre kubectl ClusterRole/cluster-admin, in the whole cluster",
    ]);

    browser.visit("#acme/?list=below-restricted");
    browser.assert_shows(&["main probe is baseline"]);

    browser.search("logs:3");
    browser.click("main a", "platform/main/extras");
    assert_eq!(browser.texts("h1"), ["Cluster main in zone acme"]);
    browser.assert_shows(&[
        "DaemonSet/agent registry.example.com/logs:3",
        "DaemonSet/agent registry.example.com/probe:1",
        "source-unavailable platform/main/lost",
    ]);
}
