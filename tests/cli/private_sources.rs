//! Charts in registries, dependencies with passwords, and forges that Argo CD does not know.

use indoc::indoc;
use serde_json::{Value, json};

use crate::built::{DEV, list, text};
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with};

const GIT_SOURCE: &str = "repo: https://git.example.com/shop/api.git, revision: main, path: chart";
const HOST_KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIA";

fn zone_with_chart_in(repo: &str) -> Sandbox {
    zone_replacing(
        GIT_SOURCE,
        &format!("repo: '{repo}', revision: 1.0.0, chart: api"),
    )
}

fn app_source(sandbox: &Sandbox) -> Value {
    sandbox.object(DEV, "Application/shop-main-dev-api")["spec"]["sources"][0].take()
}

#[track_caller]
fn assert_allows(sandbox: &Sandbox, folder: &str, project: &str, repo: &str) {
    let project = sandbox.object(folder, &format!("AppProject/{project}"));
    let repos = &project["spec"]["sourceRepos"];
    assert!(list(repos).contains(&json!(repo)), "{repos}");
}

#[test]
fn a_chart_under_oci_is_named_by_its_url() {
    let url = "oci://harbor.example.com/charts/api";
    let sandbox = zone_with_chart_in("oci://harbor.example.com/charts/").build();

    let source = app_source(&sandbox);
    assert_eq!([&source["repoURL"], &source["path"]], [url, "."]);
    assert!(source["chart"].is_null());
    assert_allows(&sandbox, DEV, "shop-main-dev", url);
}

#[test]
fn a_url_that_ends_in_the_charts_name_is_left_as_it_is() {
    let url = "oci://harbor.example.com/charts/api";
    let source = app_source(&zone_with_chart_in(url).build());
    assert_eq!([&source["repoURL"], &source["chart"]], [url, "api"]);
}

#[test]
fn an_addons_chart_may_move_to_a_registry_without_consent() {
    let mirror =
        "mirrors: {'https://isindir.github.io/sops-secrets-operator': 'oci://near.test/c'}";
    let sandbox = Sandbox::acme().build().and(At::Zone, mirror).build();

    let url = "oci://near.test/c/sops-secrets-operator";
    let source = &sandbox.built("platform/main/sops/addon.yaml")[0]["sources"][0];
    assert_eq!([&source["repoURL"], &source["path"]], [url, "."]);
    assert_allows(&sandbox, "argocd", "cpin-project", url);
}

#[test]
fn another_chart_of_the_same_registry_needs_consent() {
    let sandbox = zone_with_chart_in("oci://harbor.example.com/charts").build();
    sandbox.edit("chart: api", "chart: web");
    sandbox
        .run(&["build"])
        .fails(&["--allow-delete shop/dev/api"]);
}

#[test]
fn the_app_project_allows_a_dependency_and_the_credential_for_it() {
    let credentials = indoc! {"
        argocd:
          credentials:
            nexus: {url: 'https://nexus.example.com/', type: helm, token: {generate: 16}}
    "};
    let source = format!("{GIT_SOURCE}, dependencies: ['https://nexus.example.com/charts']");
    let sandbox = zone_replacing(GIT_SOURCE, &source)
        .and(At::Zone, credentials)
        .build();

    for repo in [
        "https://nexus.example.com/",
        "https://nexus.example.com/charts",
    ] {
        assert_allows(&sandbox, DEV, "shop-main-dev", repo);
    }
    let sealed = sandbox.run_as_admin(&["secret", "get", "argocd/nexus", "type"], b"");
    assert_eq!(sealed.ok().stdout, "helm");
}

#[test]
fn a_dependency_in_a_registry_needs_a_credential_with_no_scheme() {
    let zone = |url: &str| {
        let credential = format!("{{url: '{url}', type: oci, token: {{generate: 16}}}}");
        let source = format!("{GIT_SOURCE}, dependencies: ['oci://near.test/charts']");
        zone_replacing(GIT_SOURCE, &source).and(
            At::Zone,
            &format!("argocd: {{credentials: {{near: {credential}}}}}"),
        )
    };
    zone("oci://near.test/")
        .check()
        .ok()
        .says(&["has no `oci://`"]);

    let sandbox = zone("near.test/").build();
    for repo in ["near.test/", "near.test/charts"] {
        assert_allows(&sandbox, DEV, "shop-main-dev", repo);
    }
}

#[test]
fn host_keys_in_helm_values_add_to_those_of_the_spec() {
    let in_values = format!("values: {{configs: {{ssh: {{extraHosts: 'old.test {HOST_KEY}'}}}}}}");
    for host in ["old.test", "new.test"] {
        let argocd = format!("knownHosts: ['new.test {HOST_KEY}'], {in_values}");
        zone_on_forge(&format!("git@{host}:api.git"), &argocd)
            .check()
            .ok()
            .never_says("warning");
    }
}

fn zone_on_forge(repo: &str, argocd: &str) -> Sandbox {
    zone_replacing("https://git.example.com/shop/api.git", &format!("'{repo}'"))
        .and(At::Zone, &format!("argocd: {{{argocd}}}"))
}

#[test]
fn an_ssh_host_with_no_key_is_warned_of_once() {
    let other_port = format!("knownHosts: ['forge.test {HOST_KEY}']");
    let run = zone_on_forge("ssh://git@forge.test:2222/api.git", &other_port).check();
    let run = run.ok().says(&["no host key for [forge.test]:2222"]);
    assert_eq!(run.stderr.matches("unknown-ssh-host").count(), 1);
}

#[test]
fn a_host_is_known_by_the_chart_by_the_spec_or_by_helm_values() {
    for (repo, argocd) in [
        ("git@github.com:shop/api.git", String::new()),
        (
            "ssh://git@forge.test:22/api.git",
            format!("knownHosts: ['a,forge.test {HOST_KEY}']"),
        ),
        (
            "git@eu.forge.test:api.git",
            format!("knownHosts: ['@cert-authority *.forge.test {HOST_KEY}']"),
        ),
        (
            "git@forge.test:api.git",
            format!("values: {{configs: {{ssh: {{extraHosts: 'forge.test {HOST_KEY}'}}}}}}"),
        ),
    ] {
        zone_on_forge(repo, &argocd)
            .check()
            .ok()
            .never_says("warning");
    }
}

#[test]
fn host_keys_and_certificates_reach_argo_cds_chart() {
    let argocd = indoc! {"
        argocd:
          knownHosts: [forge.test KEY]
          certificates:
            forge.test: |
              -----BEGIN CERTIFICATE-----
              MIIB
              -----END CERTIFICATE-----
    "};
    let sandbox = zone_with(At::Zone, &argocd.replace("KEY", HOST_KEY)).build();

    let configs = &sandbox.built("bootstrap/helm/argo-cd-values.yaml")[0]["configs"];
    assert_eq!(
        configs["ssh"]["extraHosts"],
        format!("forge.test {HOST_KEY}\n")
    );
    assert!(text(&configs["tls"]["certificates"]["forge.test"]).contains("\nMIIB\n"));
}

#[test]
fn what_is_no_host_key_or_certificate_is_refused_and_not_repeated() {
    for (field, message) in [
        ("knownHosts: [ssh-ed25519 hunter2]", "not a host key"),
        (
            "certificates: {forge.test: hunter2}",
            "not a PEM certificate",
        ),
    ] {
        zone_with(At::Zone, &format!("argocd: {{{field}}}"))
            .is_refused_at(field, &[message])
            .never_says("hunter2");
    }
}

#[test]
fn the_list_of_mirrors_has_the_consoles_charts() {
    zone_with(At::Zone, "console: {}")
        .run_line("catalog list --mirror")
        .ok()
        .says(&["cloud-pi-native/helm-charts.git", "application-env.yaml"]);
}
