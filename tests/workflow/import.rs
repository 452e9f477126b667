//! `import`, from files in the shapes that cpin-external-cluster has its users write.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::{Sandbox, ZONE_FILE, documents};
use crate::{TOKEN, is_on_disk};

const CLIENT_SECRET: &str = "canary-of-keycloak";

fn upstream(sandbox: &Sandbox, age_key: &str) {
    let key = BASE64_STANDARD.encode(format!("# created: today\n{age_key}\n"));
    let oidc = format!(
        "issuer: https://sso.example.com/realms/dso\nclientID: argocd-acme-zone\nclientSecret: {CLIENT_SECRET}\n"
    );
    let values = json!({
        "dsoZoneRepo": "https://gitlab.example.com/infra/acme.git",
        "global": {"domain": "cd.example.com"},
        "appValues": {"sops": {"key": {"base64_content": key}}, "falco": {"password": "canary-of-falco"}},
        "argo-cd": {
            "configs": {"cm": {"oidc.config": oidc}, "rbac": {"policy.csv": "g, /ops, role:admin\ng, /devs, role:readonly\n"}},
            "server": {"ingress": {"hosts": ["cd.example.com"], "tls": []}, "replicas": 2},
        },
    });
    let data = [
        ("url", "https://gitlab.example.com/"),
        ("username", "argo"),
        ("password", TOKEN),
    ];
    let data: serde_json::Value = data
        .into_iter()
        .map(|(key, text)| (key, BASE64_STANDARD.encode(text)))
        .collect();
    let config = json!({"bearerToken": TOKEN}).to_string();
    let cluster = json!({"name": "edge", "server": "https://edge.example.com", "config": config});
    let secret = |name, field: &str, values| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": "argo"}, field: values});
    sandbox.write("../values.yaml", values.to_string());
    sandbox.write("../gitlab.yaml", secret("gitlab", "data", data).to_string());
    sandbox.write(
        "../edge.yaml",
        secret("edge-cluster-secret", "stringData", cluster).to_string(),
    );
}

const IMPORT: [&str; 5] = [
    "import",
    "acme",
    "../values.yaml",
    "../gitlab.yaml",
    "../edge.yaml",
];

#[test]
fn upstreams_files_become_a_zone_that_builds_and_the_rest_is_listed() {
    let sandbox = Sandbox::empty();
    upstream(&sandbox, &sandbox.cluster.private);
    let listed = [
        "`appValues.falco`",
        "`argo-cd.server.replicas`",
        "g, /devs, role:readonly",
        "edge has no CA",
        "rotate it",
    ];
    sandbox
        .run(&IMPORT)
        .ok()
        .says(&listed)
        .never_says("canary")
        .never_says("AGE-SECRET");
    sandbox.run(&["build", "--locked"]).ok();

    let zone = &documents(&sandbox.read(ZONE_FILE))[0];
    assert_eq!(zone["console"], json!({}));
    assert_eq!(zone["argocd"]["namespace"], "argo");
    assert_eq!(zone["argocd"]["adminGroups"], json!(["/ops"]));
    assert_eq!(zone["argocd"]["ingress"]["className"], "nginx");
    assert!(zone["argocd"]["ingress"]["tlsSecret"].is_null());
    assert_eq!(
        zone["clusters"]["main"]["recipients"],
        json!([sandbox.cluster.public])
    );
    assert_eq!(
        zone["clusters"]["edge"]["server"],
        "https://edge.example.com"
    );
    let get = |reference, key| sandbox.run(&["secret", "get", reference, key]).ok();
    assert_eq!(get("argocd/oidc", "clientSecret").stdout, CLIENT_SECRET);
    assert_eq!(get("argocd/gitlab-credentials", "password").stdout, TOKEN);
    assert_eq!(
        get("argocd/cluster-edge", "config").json()["bearerToken"],
        TOKEN
    );
    assert!(!is_on_disk(&sandbox, "canary") && !is_on_disk(&sandbox, "AGE-SECRET"));
}

#[test]
fn a_placeholder_key_is_replaced_and_an_unfilled_form_refused() {
    let sandbox = Sandbox::empty();
    upstream(&sandbox, "Default value to be changed");
    sandbox.write("../unfilled.yaml", "dsoZoneRepo:\n");
    sandbox
        .run(&["import", "acme", "../unfilled.yaml"])
        .fails(&["`dsoZoneRepo` is not set"]);
    sandbox
        .run(&IMPORT)
        .ok()
        .says(&["the cluster gets a new one"]);
    sandbox.run(&["bootstrap"]).ok();
}
