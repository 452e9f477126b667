//! Names, the names derived from them, and text that must stay text.

use indoc::{formatdoc, indoc};

use crate::built::{DEV, annotation};
use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, SOURCE, zone_replacing, zone_with};

/// The zone with one more app in the project `shop`.
fn zone_with_app(name: &str) -> Sandbox {
    zone_with(At::Apps, &format!("{name}: {{{SOURCE}}}"))
}

#[test]
fn a_name_must_be_a_dns_label() {
    for name in [
        "Shop", "sh*p", "a_b", "-a", "a.b", "a/b", "..", "{{a}}", "é", "",
    ] {
        let project = format!("'{name}': {{environments: {{qa: {{}}}}}}");
        zone_with(At::Projects, &project).is_refused_at(&project, &["invalid project name"]);

        let app = format!("'{name}': {{{SOURCE}}}");
        zone_with(At::Apps, &app).is_refused_at(&app, &["invalid app name"]);
    }

    zone_replacing("prod: {}", "pr?d: {}").is_refused_at("pr?d", &["invalid environment name"]);
}

#[test]
fn only_argo_cds_own_cluster_may_be_called_in_cluster() {
    let remote = zone_with(At::Cluster, "server: https://edge.example.com");
    remote.edit("  main:", "  in-cluster:");
    remote.is_refused_at("in-cluster:", &["the cluster that it runs on"]);

    let local = zone_replacing("  main:", "  in-cluster:");
    local.check().ok();
}

#[test]
fn the_consoles_rules_apply_only_where_there_is_a_console() {
    let project_with_hyphen = "data-lab: {quota: {cpu: 1}, environments: {qa: {}}}";
    let sandbox = zone_with(At::Projects, project_with_hyphen);
    sandbox.check().ok();

    let sandbox = sandbox.and(At::Zone, "console: {}");
    sandbox.is_refused_at(
        "data-lab",
        &["the console would refuse", "letters and digits"],
    );
}

#[test]
fn two_environments_with_one_namespace_are_both_shown() {
    let projects = indoc! {"
        a-b:
          environments: {c: {}}
        a:
          environments: {b-c: {}}
    "};
    let sandbox = zone_with(At::Projects, projects);

    let other = sandbox.position_of(ZONE_FILE, "{b-c: {}}");
    sandbox.is_refused_at("{c: {}}", &["namespace `a-b-c`", &other]);
}

#[test]
fn two_apps_with_one_application_name_are_both_shown() {
    // The app `api-api` in `dev`, and the app `api` in `dev-api`.
    let sandbox = zone_with_app("api-api");
    sandbox.edit("prod: {}", "dev-api: {}");

    let other = sandbox.position_of(ZONE_FILE, "api-api:");
    sandbox.is_refused_at("      api:", &["`shop-main-dev-api-api`", &other]);
}

#[test]
fn two_apps_cannot_share_a_helm_release() {
    let web = "web: {source: \
        {repo: https://git.example.com/w.git, revision: main, path: ., releaseName: api}}";

    zone_with(At::Apps, web).is_refused_at("web:", &["Helm release `api`"]);
}

#[test]
fn the_namespaces_of_the_system_and_the_platform_are_reserved() {
    for namespace in [
        "kube-system",
        "default",
        "openshift-dns",
        "cattle-system",
        "argo-cpin",
        "sops-cpin",
    ] {
        let line = format!("namespace: {namespace}");
        zone_with(At::Dev, &line).is_refused_at(&line, &[&format!("`{namespace}`")]);
    }
}

#[test]
fn a_project_cannot_take_a_reserved_name() {
    // Its namespace would be `kube-public`.
    zone_with(At::Projects, "kube: {environments: {public: {}}}")
        .is_refused_at("kube:", &["reserved for the system"]);

    zone_with(At::Projects, "platform: {environments: {qa: {}}}")
        .is_refused_at("platform:", &["is reserved"]);
}

#[test]
fn an_app_cannot_take_the_name_of_an_environments_own_application() {
    for app in ["root", "parent", "namespace"] {
        zone_with_app(app).is_refused_at(SOURCE, &[&format!("`shop-main-dev-{app}`")]);
    }
}

#[test]
fn a_long_application_name_keeps_a_valid_release_name() {
    // The Application's name has 54 characters, one more than Helm allows a release.
    let app = "a".repeat(54 - "shop-main-dev-".len());
    let sandbox = zone_with_app(&app).build();

    let application = sandbox.object(DEV, &format!("Application/shop-main-dev-{app}"));
    assert_eq!(
        application["spec"]["sources"][0]["helm"]["releaseName"],
        app
    );
}

#[test]
fn a_name_that_is_too_long_is_never_truncated() {
    let app = "a".repeat(50);
    zone_with_app(&app).is_refused_at(&app, &["has 64 characters", "part of the name"]);

    let release = format!("releaseName: {}", "r".repeat(54));
    zone_replacing("path: chart", &format!("path: chart, {release}"))
        .is_refused_at(&release, &["at most 53"]);
}

#[test]
fn a_group_cannot_add_a_line_to_argo_cds_rules() {
    // The rules are CSV, in which each of these means something.
    let with_comma = r#""a, role:admin""#;
    let with_quote = r#"'a"b'"#;
    let with_line_break = r#""a\ng, me, role:admin""#;
    let empty = r#""""#;

    for group in [with_comma, with_quote, with_line_break, empty] {
        zone_replacing("[/shop/devops]", &format!("[{group}]"))
            .is_refused_at("readWrite", &["cannot use this group"]);
        zone_with(At::Zone, &format!("argocd: {{adminGroups: [{group}]}}"))
            .is_refused_at("adminGroups", &["this group"]);
    }
}

#[test]
fn argo_cds_own_syntax_stays_text() {
    let note = "{{ .name }} +argocd:skip-file-rendering";
    let in_project = formatdoc! {"
        description: '{note}'
        annotations:
          note: '{note}'
    "};
    let in_dev = formatdoc! {"
        apps:
          api:
            source:
              values:
                note: '{note}'
    "};
    let sandbox = zone_with(At::Project, &in_project)
        .and(At::Dev, &in_dev)
        .build();

    let project = sandbox.object(DEV, "AppProject/shop-main-dev");
    assert_eq!(project["spec"]["description"], note);
    let namespace = sandbox.object(DEV, "Namespace/shop-dev");
    assert_eq!(annotation(&namespace, "note"), note);

    for (path, content) in sandbox.output() {
        assert!(
            !content.contains("+argocd:skip-file-rendering"),
            "Argo CD would skip {path}"
        );
    }
}

#[test]
fn what_goes_into_an_application_set_cannot_hold_a_template() {
    for setting in [
        "branch: '{{ .x }}'",
        "path: '{{ .x }}'",
        "path: zone-*",
        "path: ../up",
        "path: .git",
    ] {
        zone_with(At::Target, setting).is_refused_at(setting, &["invalid"]);
    }

    zone_with(At::Cluster, "server: 'https://{{.x}}'")
        .is_refused_at("server:", &["invalid server"]);
}
