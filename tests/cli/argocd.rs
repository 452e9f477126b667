//! The objects that steer Argo CD: AppProjects, Applications and ApplicationSets.

use indoc::indoc;
use serde_json::{Value, json};

use crate::built::{DEV, assert_mentions, assert_never_mentions, list, text};
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with};

#[test]
fn a_tenants_project_allows_only_its_own_namespace_and_sources() {
    let sandbox = Sandbox::acme().build();
    let spec = &sandbox.object(DEV, "AppProject/shop-main-dev")["spec"];

    assert_eq!(
        spec["sourceRepos"],
        json!([sandbox.remote(), "https://git.example.com/shop/api.git"])
    );
    assert_eq!(
        spec["destinations"],
        json!([{"server": "https://kubernetes.default.svc", "namespace": "shop-dev"}])
    );
    assert!(spec["clusterResourceWhitelist"].is_null());

    let denied = json!([
        {"group": "", "kind": "ResourceQuota"},
        {"group": "", "kind": "LimitRange"},
        {"group": "isindir.github.com", "kind": "SopsSecret"},
    ]);
    assert_eq!(spec["namespaceResourceBlacklist"], denied);
}

/// `RESOURCE ACTION` for each of a role's policies, which read `p, ROLE, RESOURCE, ACTION, ...`.
fn rights(role: &Value) -> Vec<String> {
    let mut rights = Vec::new();
    for policy in list(&role["policies"]) {
        let columns: Vec<&str> = text(policy).split(", ").collect();
        let resource = columns[2];
        let action = columns[3];
        rights.push(format!("{resource} {action}"));
    }
    rights
}

#[test]
fn readers_may_look_and_writers_may_also_sync() {
    let project = Sandbox::acme()
        .build()
        .object(DEV, "AppProject/shop-main-dev");
    let read_only = &project["spec"]["roles"][0];
    let read_write = &project["spec"]["roles"][1];

    assert_eq!(rights(read_only), ["applications get", "logs get"]);
    assert_eq!(
        rights(read_write),
        [
            "applications get",
            "applications sync",
            "applications action/*",
            "logs get"
        ]
    );
}

#[test]
fn a_strict_project_ships_no_policies_and_gets_no_hook_copies() {
    let settings = indoc! {"
        strict: true
        allowSopsSecrets: true
    "};
    let sandbox = zone_with(At::Project, settings).build();

    let project = sandbox.object(DEV, "AppProject/shop-main-dev");
    let denied = &project["spec"]["namespaceResourceBlacklist"];
    assert_mentions(denied, r#""NetworkPolicy""#);
    assert_never_mentions(denied, "SopsSecret");

    let hooks = sandbox.object_names(&format!("{DEV}/hooks"));
    assert!(hooks.is_empty(), "{hooks:?}");
    let application = sandbox.object(DEV, "Application/shop-main-dev-api");
    assert!(application["spec"]["sources"][1].is_null());
}

#[test]
fn our_applications_retry_without_end_and_a_tenants_do_not() {
    let sandbox = Sandbox::acme().build();

    for ours in [
        sandbox.object("bootstrap", "Application/zone-acme"),
        sandbox.object(DEV, "Application/shop-main-dev-namespace"),
    ] {
        let retry = &ours["spec"]["syncPolicy"]["retry"];
        assert_eq!(retry["limit"], -1);
        assert_eq!(retry["refresh"], true);
    }

    let tenants = sandbox.object(DEV, "Application/shop-main-dev-api");
    let retry = &tenants["spec"]["syncPolicy"]["retry"];
    assert!(retry["limit"].as_i64().unwrap() > 0);
}

#[test]
fn a_tenants_application_syncs_its_hooks_and_creates_no_namespace() {
    let sandbox = Sandbox::acme().build();
    let spec = &sandbox.object(DEV, "Application/shop-main-dev-api")["spec"];

    assert_eq!(
        spec["sources"][1]["path"],
        format!("zone-acme/{DEV}/hooks/api")
    );
    assert_never_mentions(spec, "CreateNamespace");
}

/// The source in the app's Application, when the spec's has these fields beside its `repo`.
fn built_source(fields: &str) -> Value {
    let sandbox = zone_replacing("revision: main, path: chart", fields).build();
    sandbox.object(DEV, "Application/shop-main-dev-api")["spec"]["sources"][0].take()
}

#[test]
fn a_source_may_be_a_chart_in_a_registry() {
    let expected = json!({
        "repoURL": "https://git.example.com/shop/api.git",
        "targetRevision": "1.x",
        "chart": "api",
        "helm": {"releaseName": "shop"},
    });
    assert_eq!(
        built_source("revision: 1.x, chart: api, releaseName: shop"),
        expected
    );
}

#[test]
fn a_source_may_be_a_kustomization() {
    let expected = json!({
        "repoURL": "https://git.example.com/shop/api.git",
        "targetRevision": "main",
        "path": "deploy",
        "kustomize": {},
    });
    assert_eq!(
        built_source("revision: main, path: deploy, type: kustomize"),
        expected
    );
}

#[test]
fn a_source_may_be_a_folder_of_manifests() {
    let expected = json!({
        "repoURL": "https://git.example.com/shop/api.git",
        "targetRevision": "main",
        "path": ".",
        "directory": {"recurse": true},
    });
    assert_eq!(
        built_source("revision: main, path: ., type: directory, recurse: true"),
        expected
    );
}

#[test]
fn the_application_sets_fail_on_a_missing_key() {
    let sandbox = Sandbox::acme().build();

    for name in ["ApplicationSet/cpin-appset", "ApplicationSet/dso-appset"] {
        let spec = &sandbox.object("argocd", name)["spec"];
        assert_eq!(spec["goTemplate"], true);
        assert_eq!(spec["goTemplateOptions"], json!(["missingkey=error"]));
    }
}

#[test]
fn an_addons_resources_outlive_its_application() {
    let addons = Sandbox::acme()
        .build()
        .object("argocd", "ApplicationSet/cpin-appset");

    assert_eq!(
        addons["spec"]["syncPolicy"]["preserveResourcesOnDeletion"],
        true
    );
}

#[test]
fn the_projects_of_the_application_sets_have_no_wildcard() {
    let sandbox = Sandbox::acme().build();

    for name in ["AppProject/cpin-project", "AppProject/dso-project"] {
        let spec = &sandbox.object("argocd", name)["spec"];
        assert_never_mentions(&spec["sourceRepos"], "*");
        assert_never_mentions(&spec["destinations"], "*");
    }
}

#[test]
fn an_environment_is_deployed_to_its_own_cluster() {
    let edge = indoc! {"
        edge:
          kubernetes: '1.32'
          server: 'https://edge.example.com:6443/'
          recipients: [CLUSTER]
          addons: {sops: }
          cni: cilium
    "};
    let sandbox = zone_replacing("prod: {}", "prod: {cluster: edge}")
        .and(At::Dev, "cluster: main")
        .and(At::Clusters, edge)
        .and(At::Zone, "argocd: {cluster: main}")
        .build();
    let prod = "environments/shop/edge/prod";

    let application = sandbox.object(prod, "Application/shop-edge-prod-api");
    assert_eq!(
        application["spec"]["destination"],
        json!({"server": "https://edge.example.com:6443", "namespace": "shop-prod"})
    );

    let labels = &sandbox.object(prod, "Namespace/shop-prod")["metadata"]["labels"];
    assert_eq!(
        labels["pod-security.kubernetes.io/enforce-version"],
        "v1.32"
    );
}

#[test]
fn its_namespace_is_restricted_unless_the_spec_lowers_the_level() {
    let level = |sandbox: Sandbox| {
        let namespace = &sandbox.build().built("bootstrap/namespace.yaml")[0];
        namespace["metadata"]["labels"]["pod-security.kubernetes.io/enforce"].clone()
    };
    assert_eq!(level(Sandbox::acme()), "restricted");
    assert_eq!(
        level(zone_with(At::Zone, "argocd: {podSecurity: baseline}")),
        "baseline"
    );
}

#[test]
fn a_secret_of_argo_cd_that_is_turned_off_is_not_sealed() {
    let argocd = "argocd: {secrets: {webhook: {enabled: false, keys: {token: {generate: 32}}}}}";
    let sandbox = zone_with(At::Zone, argocd).build();

    assert!(sandbox.path("secrets/acme/shop/dev/db.sops.yaml").exists());
    assert!(
        !sandbox
            .path("secrets/acme/argocd/webhook.sops.yaml")
            .exists()
    );
}
