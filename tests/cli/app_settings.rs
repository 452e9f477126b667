//! Argo CD's own settings of an app, and kubectl access for its team.

use indoc::indoc;
use serde_json::{Value, json};

use crate::built::{DEV, PROD, annotation, assert_mentions, assert_never_mentions};
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with};

const VALUES: &str =
    "valuesFrom: {repo: https://git.example.com/shop/config.git, revision: v1, files: [api.yaml]}";

fn with_source(fields: &str) -> Sandbox {
    zone_replacing("path: chart }", &format!("path: chart, {fields} }}"))
}

fn api(sandbox: &Sandbox) -> Value {
    sandbox.object(DEV, "Application/shop-main-dev-api")["spec"].take()
}

#[test]
fn values_come_from_a_source_of_their_own_that_the_project_allows() {
    let sandbox = with_source(&format!("valueFiles: [base.yaml], {VALUES}"))
        .and(
            At::Dev,
            "apps: {api: {source: {valuesFrom: {files: [dev/api.yaml]}}}}",
        )
        .and(
            At::Zone,
            "mirrors: {'https://git.example.com/shop': 'https://mirror.example.com'}",
        )
        .build();

    let sources = &api(&sandbox)["sources"];
    assert_eq!(
        sources[0]["helm"]["valueFiles"],
        json!(["base.yaml", "$values/dev/api.yaml"])
    );
    let repo = "https://mirror.example.com/config.git";
    assert_eq!(
        sources[1],
        json!({"repoURL": repo, "targetRevision": "v1", "ref": "values"})
    );
    assert_mentions(&sources[2], "hooks/api");
    assert_mentions(
        &sandbox.object(DEV, "AppProject/shop-main-dev")["spec"]["sourceRepos"],
        repo,
    );
}

#[test]
fn values_of_the_charts_own_repository_follow_its_revision() {
    let own = "valuesFrom: {repo: https://git.example.com/shop/api, files: [dev.yaml]}";
    assert_eq!(
        api(&with_source(own).build())["sources"][1]["targetRevision"],
        "main"
    );

    with_source(&own.replace("files", "revision: v1, files"))
        .is_refused_at("valuesFrom", &["two revisions"]);
}

#[test]
fn an_environments_image_replaces_the_projects_of_that_name() {
    let sandbox =
        with_source("type: kustomize, images: ['web:1', 'api=registry.example.com:5000/api:1']")
            .and(At::Dev, "apps: {api: {source: {images: ['api:2']}}}")
            .and(
                At::Zone,
                "mirrors: {docker.io/library/web: mirror.example.com/web}",
            )
            .build();

    let images = &api(&sandbox)["sources"][0]["kustomize"]["images"];
    assert_eq!(*images, json!(["api:2", "web=mirror.example.com/web:1"]));
    let of_prod = sandbox.object(PROD, "Application/shop-main-prod-api");
    assert_mentions(&of_prod, "api=registry.example.com:5000/api:1");
}

#[test]
fn a_source_that_argo_cd_could_not_render_is_refused() {
    for (fields, message) in [
        (
            "images: ['api:2']",
            "`images` does nothing in a helm source",
        ),
        ("type: kustomize, images: [api]", "not an image to set"),
        (
            "type: kustomize, images: ['--help:1']",
            "not an image to set",
        ),
        (
            &format!("type: kustomize, {VALUES}"),
            "`valuesFrom` does nothing",
        ),
        ("valuesFrom: {files: [a.yaml]}", "incomplete"),
        (
            &VALUES.replace("api.yaml", "../api.yaml"),
            "leaves the repository",
        ),
    ] {
        with_source(fields).is_refused_at("path: chart", &[message]);
    }
}

#[test]
fn ignored_differences_add_up_and_have_no_empty_field() {
    let sandbox = zone_with(
        At::App,
        "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]",
    )
    .and(
        At::Dev,
        "apps: {api: {ignoreDifferences: [{group: '', kind: Secret, jqPathExpressions: [.data]}]}}",
    )
    .build();

    let expected = json!([
        {"group": "apps", "kind": "Deployment", "jsonPointers": ["/spec/replicas"]},
        {"kind": "Secret", "jqPathExpressions": [".data"]},
    ]);
    assert_eq!(api(&sandbox)["ignoreDifferences"], expected);

    for (entry, message) in [
        ("", "names no field"),
        ("jsonPointers: [spec.replicas]", "not a JSON pointer"),
    ] {
        zone_with(
            At::App,
            &format!("ignoreDifferences: [{{kind: Deployment, {entry}}}]"),
        )
        .is_refused_at("ignoreD", &[message]);
    }
}

#[test]
fn sync_options_keep_zonegens_guard_and_its_migration_working() {
    let app = indoc! {"
        syncOptions: [ServerSideApply=true, FailOnSharedResource=true]
        preSync: {migration: {image: 'registry.example.com/api:1'}}
    "};
    let sandbox = zone_with(At::App, app).build();

    let options = &api(&sandbox)["syncPolicy"]["syncOptions"];
    assert_eq!(
        *options,
        json!(["ServerSideApply=true", "FailOnSharedResource=true"])
    );
    let job = sandbox.object(DEV, "Job/api-migrate");
    assert_eq!(
        annotation(&job, "argocd.argoproj.io/sync-options"),
        "Force=true,ServerSideApply=false"
    );
}

#[test]
fn a_sync_option_that_lowers_a_guard_or_is_unknown_is_refused() {
    for (options, message) in [
        (
            "FailOnSharedResource=false",
            "take over the namespace's policies",
        ),
        ("CreateNamespace=true", "without its Pod Security level"),
        ("Force=true", "delete and recreate"),
        ("Replace=true", "overwrite"),
        ("Prune=confirm", "hang"),
        ("Validate=false", "in silence"),
        (
            "ServersideApply=true",
            "did you mean `ServerSideApply=true`?",
        ),
        ("'PruneLast=true,Force=true'", "unknown sync option"),
        ("PruneLast=true, PruneLast=false", "given twice"),
    ] {
        zone_with(At::App, &format!("syncOptions: [{options}]"))
            .is_refused_at("syncOptions", &[message]);
    }
}

#[test]
fn kubectl_access_binds_the_groups_and_names_no_secret() {
    let sandbox = zone_with(At::Zone, "groups: {kubectl: view}")
        .and(At::Dev, "groups: {kubectl: debug}")
        .build();
    let groups = |folder, binding| {
        let binding = sandbox.object(folder, &format!("RoleBinding/{binding}"));
        Vec::from_iter(
            binding["subjects"]
                .as_array()
                .unwrap()
                .iter()
                .map(|subject| subject["name"].clone()),
        )
    };

    assert_eq!(
        groups(PROD, "zonegen-view"),
        ["/shop/developers", "/shop/devops"]
    );
    assert_eq!(groups(DEV, "zonegen-debug"), ["/shop/devops"]);
    assert!(!sandbox.has_object(PROD, "Role/zonegen-debug"));
    for role in ["Role/zonegen-view", "Role/zonegen-debug"] {
        assert_never_mentions(&sandbox.object(DEV, role)["rules"], "secret");
        assert_never_mentions(&sandbox.object(DEV, role)["rules"], "*");
    }
}

#[test]
fn kubectl_access_is_taken_back_without_consent_and_never_given_to_the_cluster() {
    let sandbox = zone_with(At::Zone, "groups: {kubectl: debug}").build();
    let sandbox = sandbox.and(At::Dev, "groups: {kubectl: none}").build();
    assert!(!sandbox.has_object(DEV, "RoleBinding/zonegen-view"));

    sandbox
        .replacing("/shop/developers", "system:authenticated")
        .is_refused_at("system:", &["Kubernetes' own groups"]);
}
