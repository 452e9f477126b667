//! The commands that only read a zone: `explain`, `reach`, `report` and `handoff`.

use serde_json::Value;

use crate::fixture;
use crate::support::Sandbox;
use crate::transcript::Transcript;

#[test]
fn explain() {
    let questions = [
        "Namespace/shop-prod",
        "Namespace/playground",
        "ResourceQuota/quota --env shop/prod",
        "ResourceQuota/quota /spec/hard/pods --env shop/prod",
        "LimitRange/container-defaults --cluster edge",
        "NetworkPolicy/allow-dns --cluster cloud",
        "NetworkPolicy/web-allow --env shop/prod",
        "NetworkPolicy/web-hook --env shop/prod",
        "Deployment/proxy --env shop/prod",
        "Job/api-migrate /spec/activeDeadlineSeconds",
        "Application/shop-paris-prod-api",
        "AppProject/shop-paris-prod",
        "AppProject/cpin-project /metadata/annotations/example.com~1patched",
        "SopsSecret/session --env shop/dev",
        "StorageClass/fast",
        "HelmValues/cert-manager /webhook",
        "HelmValues/reloader",
        "HelmValues/argocd /server/replicas",
        "PodDisruptionBudget/proxy --env shop/prod",
        // The rest are wrong on purpose: a misspelt name, a missing field, a pointer with no
        // leading slash, a misspelt cluster, and a name with no kind.
        "Namespace/shop-prd",
        "Namespace/shop-prod /spec/absent",
        "Namespace/shop-prod metadata",
        "Namespace/shop-prod --cluster pariss",
        "shop-prod",
    ];

    let mut transcript = Transcript::new(fixture::everything());
    for question in questions {
        transcript.run(&format!("explain --zone everything {question}"));
    }
    transcript.assert_matches("queries/explain");
}

#[test]
fn reach() {
    let questions = [
        "shop/prod/api bank/prod/ledger 8443",
        "shop/prod/api bank/prod/ledger 22",
        "shop/dev/web shop/prod/api 8000",
        "bank/prod/ledger shop/prod/api 8000",
        "ingress-controller shop/prod/web http",
        "monitoring shop/dev/api metrics",
        "shop/dev/api dns 53/udp",
        "shop/dev/api 198.51.100.8 9050",
        "shop/dev/api 198.51.100.7 9050",
        "shop/dev/api ns/vault:app=vault 8200",
        "shop/dev:app=other internet 443",
        "shop/dev/api api-server 6443",
        "shop/dev/api api-server 6443 --during presync",
        "lab/sandbox/notebook api-server 6443",
        // Four are wrong on purpose: ends on two clusters, a misspelt app, a port out of range,
        // and no port.
        "lab/sandbox/notebook shop/prod/api 8000",
        "shop/dev/apy internet 443",
        "shop/dev/api internet 70000",
        "shop/dev/api internet",
        // With no connection named, `reach` lists what is allowed.
        "--env shop/dev --during presync",
        "",
    ];

    let mut transcript = Transcript::new(fixture::everything());
    for question in questions {
        transcript.run(format!("reach --zone everything {question}").trim_end());
    }
    transcript.assert_matches("queries/reach");
}

#[test]
fn the_report_of_the_demo_zone() {
    assert_report(Sandbox::demo(), "queries/report-demo");
}

#[test]
fn the_report_of_every_feature() {
    assert_report(fixture::everything(), "queries/report-everything");
}

/// Pins the JSON that is embedded in the report's page. The page's HTML and script are left out.
fn assert_report(sandbox: Sandbox, snapshot: &str) {
    let mut transcript = Transcript::new(sandbox);
    transcript.run("report --output report.html").ok();
    let page = transcript.sandbox.read("report.html");

    // Without `--output`, the same page goes to standard output.
    assert_eq!(transcript.run_unrecorded("report").stdout, page);

    let opening_tag = r#"<script id="data" type="application/json">"#;
    let (_, rest) = page.split_once(opening_tag).unwrap();
    let (json, _) = rest.split_once("</script>").unwrap();
    let data: Value = serde_json::from_str(json).unwrap();

    transcript.show("the page's data", &format!("{data:#}\n"));
    transcript.assert_matches(snapshot);
}

#[test]
fn handoff() {
    let mut transcript = Transcript::new(fixture::everything());
    transcript.run("handoff --zone everything");
    transcript.run("handoff --zone shared");
    transcript.assert_matches("queries/handoff");
}
