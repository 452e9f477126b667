//! From an empty folder to a synced zone, as a new user goes about it.
//!
//! The lab's Argo CD is already running, so Helm installs a chart that only echoes its values.
//! `sops decrypt` stands in for the SOPS operator.

use base64::prelude::{BASE64_STANDARD, Engine};
use indoc::{formatdoc, indoc};
use serde_json::Value;

use crate::argo::has_conditions;
use crate::charts::TENANT_CHART;
use crate::http;
use crate::json::text;
use crate::lab::Lab;
use crate::operator::{open_as_the_operator, report_as_the_operator};
use crate::support::{ZONE_FILE, run};

const GIT_PASSWORD: &str = "only-the-sealed-file-knows";

const SHOP_PROJECT: &str = indoc! {"
    apps:
      api:
        source: { repo: API_REPO, revision: main, path: chart }
    secrets:
      db: { keys: { password: { generate: 32 } } }
    environments:
      dev: { cluster: main }
"};

const BLOG_PROJECT: &str = indoc! {"
    apps:
      web:
        source: { repo: API_REPO, revision: main, path: chart }
    environments:
      prod: { cluster: edge }
"};

/// The Applications of the zone while it has one cluster.
const APPLICATIONS: &[&str] = &[
    "zone-acme",
    "cpin-main-guardrails",
    "cpin-main-sops",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
];

#[test]
#[ignore = "needs the lab"]
fn four_commands_lead_to_a_synced_zone_and_an_added_cluster_is_deployed_to() {
    Lab::with_argo(|lab| {
        let server = start_a_git_server_that_wants_a_password(lab);
        let zone_repo = format!("{server}/remote.git");
        let api_repo = format!("{server}/api/.git");
        lab.commit("api", TENANT_CHART);

        init_the_zone(lab, &zone_repo);
        let shop = SHOP_PROJECT.replace("API_REPO", &api_repo);
        lab.write("zones/acme/projects/shop.yaml", shop);
        build_with_a_mirror_and_push(lab);
        lab.run_zonegen("status")
            .fails(&["zone-acme", "not created yet"]);

        lab.configure_argo();
        bootstrap_refuses_a_foreign_application_set(lab);
        bootstrap_succeeds_and_does_not_show_the_password(lab);
        bootstrap_runs_again_and_gives_helm_the_generated_values(lab);

        status_names_the_app_that_cannot_read_its_repository(lab);
        the_zone_converges_once_the_operator_opens_its_secrets(lab);
        the_git_password_is_in_no_file(lab);
        status_reports_what_argo_cd_does_not_see(lab);

        add_a_cluster(lab);
        the_added_cluster_is_deployed_to_once_its_secret_is_opened(lab, &api_repo);
    });
}

/// Returns the server's URL. The user's own git is given the password.
fn start_a_git_server_that_wants_a_password(lab: &Lab) -> String {
    let server = http::serve_git(lab.outside(""), &format!("argo:{GIT_PASSWORD}"));
    lab.run_client("git", &format!("ls-remote {server}/remote.git"))
        .exits(128);

    let helper = format!(r"!printf 'username=argo\npassword={GIT_PASSWORD}\n' #");
    lab.git(&["config", "--global", "credential.helper", &helper]);
    server
}

fn init_the_zone(lab: &Lab, zone_repo: &str) {
    let mut init = lab.zonegen(&["init", "acme", "--repo", zone_repo, "--kubernetes", "1.34"]);
    init.args(["--git-username", "argo", "--git-password-file", "-"]);
    run(&mut init, GIT_PASSWORD.as_bytes()).ok();
}

fn build_with_a_mirror_and_push(lab: &Lab) {
    let mirror = lab.start_chart_mirror();
    let mirrors = formatdoc! {"
        mirrors:
          https://isindir.github.io/sops-secrets-operator: {mirror}
          https://argoproj.github.io/argo-helm: {mirror}
    "};
    lab.write(ZONE_FILE, lab.read(ZONE_FILE) + &mirrors);

    lab.run(&["build"]).ok();
    lab.mirror_addon_chart("main/sops", &[]);
    lab.publish();
}

fn bootstrap_refuses_a_foreign_application_set(lab: &Lab) {
    lab.create(indoc! {"
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: dso-appset}
        spec:
          generators: []
          template:
            metadata: {}
            spec: {project: theirs, destination: {}}
    "});

    lab.run_zonegen("bootstrap --apply --context lab --skip-helm")
        .fails(&["a dso-appset that zone acme did not make"]);
    assert!(lab.get("application/zone-acme").is_null());

    lab.kubectl("delete applicationset/dso-appset").ok();
}

fn bootstrap_succeeds_and_does_not_show_the_password(lab: &Lab) {
    lab.run_zonegen("bootstrap --apply --context lab --skip-helm")
        .ok()
        .says(&["admin"])
        .never_says(GIT_PASSWORD);
}

fn bootstrap_runs_again_and_gives_helm_the_generated_values(lab: &Lab) {
    let echo_template = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: echo}
        data:
          values: {{ toJson .Values | toJson }}
    "};
    let zone_record = &lab.built("zonegen.yaml")[0];
    let version = text(&zone_record["chart"]);
    lab.mirror_chart(
        "argo-cd",
        version,
        &[("templates/echo.yaml", echo_template)],
    );

    lab.run_zonegen("bootstrap --apply --context lab")
        .ok()
        .says(&["already installed"]);

    let echo = lab.get("configmap/echo");
    let given: Value = serde_json::from_str(text(&echo["data"]["values"])).unwrap();
    assert_eq!(given, lab.built("bootstrap/helm/argo-cd-values.yaml")[0]);
}

/// The tenant's repository is covered only by the credential that the operator has yet to open.
fn status_names_the_app_that_cannot_read_its_repository(lab: &Lab) {
    let app = "shop-main-dev-api";
    lab.until_application(app, "is denied its repository", has_conditions);
    lab.run_zonegen("status")
        .fails(&[app, "authentication required", "has not converged"]);
}

fn the_zone_converges_once_the_operator_opens_its_secrets(lab: &Lab) {
    open_as_the_operator(lab, "argo-cpin", "git");
    open_as_the_operator(lab, "shop-dev", "db");

    lab.run_zonegen("status --wait --timeout 3m --context lab")
        .ok()
        .says(APPLICATIONS)
        .says(&["has converged"]);
    lab.converges(APPLICATIONS);

    let sealed_password = lab.run(&["secret", "get", "shop/dev/db", "password"]).ok();
    assert_eq!(
        lab.get("-n shop-dev secret/db")["data"]["password"],
        BASE64_STANDARD.encode(sealed_password.bytes)
    );
}

fn the_git_password_is_in_no_file(lab: &Lab) {
    const NOT_FOUND: i32 = 1;
    lab.run_client("grep", &format!("-r {GIT_PASSWORD} ."))
        .exits(NOT_FOUND);
}

fn status_reports_what_argo_cd_does_not_see(lab: &Lab) {
    lab.create(indoc! {"
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata: {name: by-hand, namespace: shop-dev}
        spec: {podSelector: {}}
    "});
    report_as_the_operator(lab, "shop-dev", "db", "Decryption error");

    lab.run_zonegen("status")
        .fails(&[
            "no Application manages NetworkPolicy/by-hand in shop-dev",
            "SopsSecret/db in shop-dev: Decryption error",
        ])
        .never_says("default-deny");

    report_as_the_operator(lab, "shop-dev", "db", "Healthy");
}

/// The added cluster is the lab again, by its address and with its token. Said to be older, and
/// with no add-on, it gets none of the cluster-wide objects that the first one owns.
fn add_a_cluster(lab: &Lab) {
    let kubeconfig = lab.kubeconfig().display().to_string();
    let add = format!("cluster add edge -k '{kubeconfig}' --kubernetes 1.29");
    lab.run_zonegen(&add).ok();

    let remove_addons = format!("--inplace 'del(.clusters.edge.addons)' {ZONE_FILE}");
    lab.run_client("yq", &remove_addons).ok();
}

fn the_added_cluster_is_deployed_to_once_its_secret_is_opened(lab: &Lab, api_repo: &str) {
    let blog = BLOG_PROJECT.replace("API_REPO", api_repo);
    lab.write("zones/acme/projects/blog.yaml", blog);
    lab.publish();
    lab.until_application(
        "blog-edge-prod-namespace",
        "finds no cluster",
        has_conditions,
    );
    assert!(lab.get("namespace/blog-prod").is_null());

    open_as_the_operator(lab, "argo-cpin", "cluster-edge");
    lab.run_zonegen("status --wait --timeout 3m --cluster-context edge=lab")
        .ok()
        .says(&["blog-edge-prod-web"]);

    let web = lab.get("application/blog-edge-prod-web");
    assert_eq!(
        web["spec"]["destination"]["server"],
        "https://127.0.0.1:6443"
    );
    let settings = lab.get("-n blog-prod configmap/web-settings");
    assert_eq!(settings["data"]["greeting"], "hello");
}
