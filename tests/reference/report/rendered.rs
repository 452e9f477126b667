//! `report --rendered`.

use indoc::indoc;

use super::open_report;
use crate::support::Sandbox;

const PASSWORD: &str = "kQ7vR2xLm9Zp4TbW8nYc";

const MANIFESTS: &str = indoc! {"
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: api}
    spec:
      selector: {matchLabels: {app: api}}
      template:
        metadata: {labels: {app: api}}
        spec:
          initContainers: [{name: wait, image: 'registry.example.com/tools/busybox:1.36'}]
          containers:
            - name: api
              image: registry.example.com/shop/api:1.8.2
              ports: [{containerPort: 8000}]
              env: [{name: DB_PASSWORD, value: SECRET}]
    ---
    apiVersion: v1
    kind: Service
    metadata: {name: api}
    spec: {selector: {app: api}, ports: [{port: 80, targetPort: 8000}]}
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
      podSelector: {matchLabels: {app: api}}
      egress: [{ports: [{port: 25}]}]
"};

#[test]
#[ignore = "needs chromium"]
fn one_search_tells_who_runs_an_image() {
    let sandbox = Sandbox::acme();
    sandbox.edit("path: chart }", "path: chart, type: directory }");
    sandbox.edit("prod: {}", "prod: {apps: {api: {source: {path: missing}}}}");
    sandbox.write(
        "../repo/chart/api.yaml",
        MANIFESTS.replace("SECRET", PASSWORD),
    );
    let source = "--source=https://git.example.com/shop/api.git=../repo";
    let mut browser = open_report(&sandbox, &["--rendered", "--offline", source]);
    assert!(!sandbox.read("../report.html").contains(PASSWORD));

    browser.search("busybox:1.36");
    browser.assert_shows(&[
        "registry.example.com/tools/busybox:1.36 shop/dev/api Deployment/api",
        "their images are not known: shop/prod/api",
    ]);

    browser.click("main a", "shop/dev/api");
    browser.assert_shows(&[
        "registry.example.com/shop/api:1.8.2 8000/tcp",
        "Service/api (ClusterIP) 80/tcp",
        "error pod-security",
    ]);

    browser.click("h1 a", "acme");
    browser.click("main a", "may reach the internet");
    assert_eq!(
        browser.texts("td:first-child"),
        ["shop/dev yes", "shop/prod unknown"]
    );
    browser.assert_shows(&["api → anyone, the internet too on 25/tcp"]);
}
