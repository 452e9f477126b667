//! Names, the names derived from them, and text that must stay text.

use crate::spec::{At, DEV, SOURCE, edited, with};
use crate::support::ZONE_FILE;

#[test]
fn a_name_must_be_a_dns_label() {
    for name in [
        "Shop", "sh*p", "a_b", "-a", "a.b", "a/b", "..", "{{a}}", "é", "",
    ] {
        let cases = [
            (
                At::Projects,
                "project",
                "{environments: {qa: {}}}".to_owned(),
            ),
            (At::Apps, "app", format!("{{{SOURCE}}}")),
        ];
        for (place, what, body) in cases {
            let line = format!("'{name}': {body}");
            with(place, &line).refuses(&line, &[&format!("invalid {what} name")]);
        }
    }
    edited("prod: {}", "pr?d: {}").refuses("pr?d", &["invalid environment name"]);
}

#[test]
fn only_argo_cds_own_cluster_may_be_called_in_cluster() {
    edited("  main:", "  in-cluster:").run(&["check"]).ok();
    let remote = edited(
        "  main:",
        "  in-cluster:\n    server: https://edge.example.com",
    );
    remote.refuses("in-cluster:", &["the cluster that it runs on"]);
}

#[test]
fn the_consoles_rules_apply_only_where_there_is_a_console() {
    let sandbox = with(
        At::Projects,
        "data-lab: {quota: {cpu: 1}, environments: {qa: {}}}",
    );
    sandbox.run(&["check"]).ok();
    sandbox.and(At::Zone, "console: {}").refuses(
        "data-lab",
        &["the console would refuse", "letters and digits"],
    );
}

#[test]
fn two_things_with_one_derived_name_are_both_shown() {
    let sandbox = with(
        At::Projects,
        "a-b:\n  environments: {c: {}}\na:\n  environments: {b-c: {}}",
    );
    sandbox.refuses(
        "{c: {}}",
        &[
            "namespace `a-b-c`",
            &sandbox.place_of(ZONE_FILE, "{b-c: {}}"),
        ],
    );

    let sandbox =
        edited("prod: {}", "dev-api: {}").and(At::Apps, &format!("api-api: {{{SOURCE}}}"));
    sandbox.refuses(
        "      api:",
        &[
            "`shop-main-dev-api-api`",
            &sandbox.place_of(ZONE_FILE, "api-api:"),
        ],
    );

    let twin = "web: {source: {repo: https://git.example.com/w.git, revision: main, path: ., releaseName: api}}";
    with(At::Apps, twin).refuses("web:", &["Helm release `api`"]);
}

#[test]
fn reserved_names_are_refused() {
    for namespace in [
        "kube-system",
        "default",
        "openshift-dns",
        "cattle-system",
        "argo-cpin",
        "sops-cpin",
    ] {
        let line = format!("namespace: {namespace}");
        with(At::Dev, &line).refuses(&line, &[&format!("`{namespace}`")]);
    }
    with(At::Projects, "kube: {environments: {public: {}}}")
        .refuses("kube:", &["reserved for the system"]);
    with(At::Projects, "platform: {environments: {qa: {}}}").refuses("platform:", &["is reserved"]);
    for app in ["root", "parent", "namespace"] {
        with(At::Apps, &format!("{app}: {{{SOURCE}}}"))
            .refuses("other.git", &[&format!("`shop-main-dev-{app}`")]);
    }
}

#[test]
fn a_long_application_name_keeps_a_valid_release_name() {
    let app = "a".repeat(54 - "shop-main-dev-".len());
    let sandbox = with(At::Apps, &format!("{app}: {{{SOURCE}}}")).build();
    let application = sandbox.object(DEV, &format!("Application/shop-main-dev-{app}"));
    assert_eq!(
        application["spec"]["sources"][0]["helm"]["releaseName"],
        app
    );
}

#[test]
fn a_name_that_is_too_long_is_never_truncated() {
    let app = "a".repeat(50);
    with(At::Apps, &format!("{app}: {{{SOURCE}}}"))
        .refuses(&app, &["has 64 characters", "part of the name"]);
    let release = format!("releaseName: {}", "r".repeat(54));
    edited("path: chart", &format!("path: chart, {release}")).refuses(&release, &["at most 53"]);
}

#[test]
fn a_group_cannot_add_a_line_to_argo_cds_rules() {
    for group in [
        r#""a, role:admin""#,
        r#"'a"b'"#,
        r#""a\ng, me, role:admin""#,
        r#""""#,
    ] {
        edited("[/shop/devops]", &format!("[{group}]"))
            .refuses("readWrite", &["cannot use this group"]);
        with(At::Zone, &format!("argocd: {{adminGroups: [{group}]}}"))
            .refuses("adminGroups", &["this group"]);
    }
}

#[test]
fn argo_cds_own_syntax_stays_text() {
    let note = "{{ .name }} +argocd:skip-file-rendering";
    let sandbox = with(
        At::Project,
        &format!("description: '{note}'\nannotations: {{note: '{note}'}}"),
    );
    let sandbox = sandbox
        .and(
            At::Dev,
            &format!("apps: {{api: {{source: {{values: {{note: '{note}'}}}}}}}}"),
        )
        .build();
    assert_eq!(
        sandbox.object(DEV, "AppProject/shop-main-dev")["spec"]["description"],
        note
    );
    assert_eq!(
        sandbox.object(DEV, "Namespace/shop-dev")["metadata"]["annotations"]["note"],
        note
    );
    for (path, text) in sandbox.output() {
        assert!(
            !text.contains("+argocd:skip-file-rendering"),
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
        edited("target:\n", &format!("target:\n  {setting}\n")).refuses(setting, &["invalid"]);
    }
    with(At::Cluster, "server: 'https://{{.x}}'").refuses("server:", &["invalid server"]);
}
