//! `zonegen import`, from files in the shapes that cpin-external-cluster has its users write.

use base64::prelude::{BASE64_STANDARD, Engine};
use indoc::{formatdoc, indoc};
use serde_json::{Value, json};

use crate::support::{Run, Sandbox, ZONE_FILE, documents};
use crate::zone::{TOKEN, is_on_disk};

/// Like every secret in these files, it holds the word `canary`.
const CLIENT_SECRET: &str = "canary-of-keycloak";

/// The Helm values of an installation, with this text as its age key.
fn helm_values(age_key: &str) -> Value {
    let key_file = formatdoc! {"
        # created: today
        {age_key}
    "};
    let oidc = formatdoc! {"
        issuer: https://sso.example.com/realms/dso
        clientID: argocd-acme-zone
        clientSecret: {CLIENT_SECRET}
    "};
    let policy = indoc! {"
        g, /ops, role:admin
        g, /devs, role:readonly
    "};
    json!({
        "dsoZoneRepo": "https://gitlab.example.com/infra/acme.git",
        "global": {"domain": "cd.example.com"},
        "appValues": {
            "sops": {"key": {"base64_content": BASE64_STANDARD.encode(key_file)}},
            "falco": {"password": "canary-of-falco"},
        },
        "argo-cd": {
            "configs": {"cm": {"oidc.config": oidc}, "rbac": {"policy.csv": policy}},
            "server": {"ingress": {"hosts": ["cd.example.com"], "tls": []}, "replicas": 2},
        },
    })
}

/// Argo CD's credential for GitLab, in base64 under `data`.
fn gitlab_secret() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "gitlab", "namespace": "argo"},
        "data": {
            "url": BASE64_STANDARD.encode("https://gitlab.example.com/"),
            "username": BASE64_STANDARD.encode("argo"),
            "password": BASE64_STANDARD.encode(TOKEN),
        },
    })
}

/// Argo CD's credential for a second cluster, in the clear under `stringData`.
fn cluster_secret() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "edge-cluster-secret", "namespace": "argo"},
        "stringData": {
            "name": "edge",
            "server": "https://edge.example.com",
            "config": json!({"bearerToken": TOKEN}).to_string(),
        },
    })
}

/// Writes the three files beside the spec repository, and imports them as the zone `acme`.
fn import(sandbox: &Sandbox, age_key: &str) -> Run {
    sandbox.write("../values.yaml", helm_values(age_key).to_string());
    sandbox.write("../gitlab.yaml", gitlab_secret().to_string());
    sandbox.write("../edge.yaml", cluster_secret().to_string());
    sandbox.run(&[
        "import",
        "acme",
        "../values.yaml",
        "../gitlab.yaml",
        "../edge.yaml",
    ])
}

/// An imported zone, which has been built.
fn imported() -> Sandbox {
    let sandbox = Sandbox::empty();
    import(&sandbox, &sandbox.cluster.private).ok();
    sandbox.run(&["build", "--locked"]).ok();
    sandbox
}

#[test]
fn upstreams_files_become_a_zone_that_builds() {
    let sandbox = imported();

    let zone = &documents(&sandbox.read(ZONE_FILE))[0];
    assert_eq!(zone["console"], json!({}));

    let argocd = &zone["argocd"];
    assert_eq!(argocd["namespace"], "argo");
    assert_eq!(argocd["adminGroups"], json!(["/ops"]));
    assert_eq!(argocd["ingress"]["className"], "nginx");
    assert!(argocd["ingress"]["tlsSecret"].is_null());

    let clusters = &zone["clusters"];
    assert_eq!(
        clusters["main"]["recipients"],
        json!([sandbox.cluster.public])
    );
    assert_eq!(clusters["edge"]["server"], "https://edge.example.com");
}

#[test]
fn what_is_left_to_do_is_listed_with_no_secret_in_it() {
    let sandbox = Sandbox::empty();

    import(&sandbox, &sandbox.cluster.private)
        .ok()
        .says(&[
            "`appValues.falco`",
            "`argo-cd.server.replicas`",
            "g, /devs, role:readonly",
            "edge has no CA",
            "rotate it",
        ])
        .never_says("canary")
        .never_says("AGE-SECRET");
}

#[test]
fn upstreams_secrets_are_sealed() {
    let sandbox = imported();
    let get = |secret, key| sandbox.run(&["secret", "get", secret, key]).ok();

    assert_eq!(get("argocd/oidc", "clientSecret").stdout, CLIENT_SECRET);
    assert_eq!(get("argocd/gitlab-credentials", "password").stdout, TOKEN);
    assert_eq!(
        get("argocd/cluster-edge", "config").json()["bearerToken"],
        TOKEN
    );

    assert!(!is_on_disk(&sandbox, "canary"));
    assert!(!is_on_disk(&sandbox, "AGE-SECRET"));
}

#[test]
fn a_placeholder_key_is_replaced() {
    let sandbox = Sandbox::empty();

    import(&sandbox, "Default value to be changed")
        .ok()
        .says(&["the cluster gets a new one"]);

    sandbox.run(&["bootstrap"]).ok();
}

#[test]
fn an_unfilled_form_is_refused_and_does_not_hinder_the_next_import() {
    let sandbox = Sandbox::empty();
    sandbox.write("../unfilled.yaml", "dsoZoneRepo:\n");

    sandbox
        .run(&["import", "acme", "../unfilled.yaml"])
        .fails(&["`dsoZoneRepo` is not set"]);

    import(&sandbox, &sandbox.cluster.private).ok();
}

/// Imports the installation with these Secrets, and with these further arguments.
fn import_secrets(secrets: &[Value], arguments: &[&str]) -> (Sandbox, Run) {
    let sandbox = Sandbox::empty();
    let values = helm_values(&sandbox.cluster.private);
    sandbox.write("../values.yaml", values.to_string());
    let list = json!({"apiVersion": "v1", "kind": "List", "items": secrets});
    sandbox.write("../secrets.yaml", list.to_string());

    let import = ["import", "acme", "../values.yaml", "../secrets.yaml"];
    let run = sandbox.run(&[&import, arguments].concat());
    (sandbox, run)
}

fn cluster_names(sandbox: &Sandbox) -> Vec<String> {
    let zone = &documents(&sandbox.read(ZONE_FILE))[0];
    zone["clusters"]
        .as_object()
        .unwrap()
        .keys()
        .cloned()
        .collect()
}

#[test]
fn argo_cds_own_cluster_is_known_by_any_spelling_of_its_address() {
    for server in [
        "https://kubernetes.default.svc:443",
        "https://kubernetes.default.svc.cluster.local/",
        "https://kubernetes.default",
    ] {
        let mut secret = cluster_secret();
        secret["stringData"]["server"] = server.into();

        let (sandbox, run) = import_secrets(&[secret], &[]);

        run.ok().never_says("--cluster").never_says("has no CA");
        assert_eq!(cluster_names(&sandbox), ["edge"]);
        sandbox.run(&["build", "--locked"]).ok();
    }
}

#[test]
fn where_argo_cds_cluster_cannot_be_known_the_flag_is_pointed_to() {
    let (_, guessed) = import_secrets(&[cluster_secret()], &[]);
    guessed.ok().says(&["if it runs on `edge`", "--cluster"]);

    let (sandbox, told) = import_secrets(&[cluster_secret()], &["--cluster", "edge"]);
    told.ok().never_says("--cluster");
    assert_eq!(cluster_names(&sandbox), ["edge"]);
}

#[test]
fn a_login_for_one_repository_is_not_widened_in_silence() {
    let mut secret = gitlab_secret();
    secret["metadata"]["labels"] = json!({"argocd.argoproj.io/secret-type": "repository"});

    let (_, run) = import_secrets(&[secret], &[]);

    run.ok().says(&["`gitlab` was for one repository"]);
}

#[test]
fn two_secrets_of_one_name_are_refused() {
    let (sandbox, run) = import_secrets(&[gitlab_secret(), gitlab_secret()], &[]);

    run.fails(&["two Secrets are named `gitlab`"]);
    assert!(!sandbox.path("zones").exists());
}
