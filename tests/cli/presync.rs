//! What is applied before an app's own manifests: copies of its NetworkPolicies as hooks, the
//! resources that it claims, and its migration Job with the rights that the Job needs.

use indoc::indoc;
use serde_json::{Value, json};

use crate::built::{
    DEV, PROD, annotation, assert_mentions, assert_never_mentions, policy_spec, wave,
};
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with};

/// The folder of the hooks of the app `api`, in dev.
const HOOKS: &str = "environments/shop/main/dev/hooks/api";

/// A claim, and a migration that needs three secrets: `licence`, `orders-app` and `db`.
const PRE_SYNC: &str = indoc! {"
    preSync:
      claims:
        - {apiVersion: example.com/v1, kind: Database, metadata: {name: orders}, spec: {size: 1Gi}}
      waitForSecrets: [licence]
      migration:
        image: registry.example.com/api:1.0
        command: [migrate, --steps, 10]
        env: {MODE: up, URL: {secret: orders-app, key: uri}}
        envFrom: [db]
"};

fn built_with_pre_sync() -> Sandbox {
    zone_with(At::App, PRE_SYNC).build()
}

/// The pod template of the migration Job below a folder.
fn migration_pod(sandbox: &Sandbox, folder: &str) -> Value {
    sandbox.object(folder, "Job/api-migrate")["spec"]["template"].take()
}

#[test]
fn the_copy_of_the_apps_policy_is_a_hook_for_both_helm_and_argo_cd() {
    let copy = Sandbox::acme()
        .build()
        .object(HOOKS, "NetworkPolicy/api-hook");

    let expected = json!({
        "helm.sh/hook": "pre-install,pre-upgrade",
        "helm.sh/hook-weight": "-8",
        "helm.sh/hook-delete-policy": "before-hook-creation",
        "argocd.argoproj.io/hook": "PreSync",
        "argocd.argoproj.io/sync-wave": "-8",
        "argocd.argoproj.io/hook-delete-policy": "BeforeHookCreation,HookSucceeded,HookFailed",
    });
    assert_eq!(copy["metadata"]["annotations"], expected);
}

#[test]
fn the_hook_copy_holds_dns_first_then_the_apps_rules() {
    let sandbox = Sandbox::acme().build();
    let dns = policy_spec(&sandbox, DEV, "allow-dns");
    let same_namespace = policy_spec(&sandbox, DEV, "allow-same-namespace");
    let app = policy_spec(&sandbox, DEV, "api-allow");

    let copy = policy_spec(&sandbox, HOOKS, "api-hook");

    assert_eq!(copy["podSelector"], json!({"matchLabels": {"app": "api"}}));
    assert_eq!(
        copy["egress"],
        json!([
            dns["egress"][0],
            same_namespace["egress"][0],
            app["egress"][0]
        ])
    );
}

/// Asserts that the object is a PreSync hook whose sync wave and Helm weight are both `order`.
#[track_caller]
fn assert_hook_runs_at(sandbox: &Sandbox, kind_and_name: &str, order: i32) {
    let hook = sandbox.object(HOOKS, kind_and_name);
    assert_eq!(annotation(&hook, "argocd.argoproj.io/hook"), "PreSync");
    assert_eq!(wave(&hook), order);
    assert_eq!(annotation(&hook, "helm.sh/hook-weight"), order.to_string());
}

#[test]
fn the_hooks_have_the_same_order_under_argo_cd_and_helm() {
    let sandbox = built_with_pre_sync();

    assert_hook_runs_at(&sandbox, "NetworkPolicy/api-hook", -8);
    assert_hook_runs_at(&sandbox, "NetworkPolicy/api-migrate-hook", -8);
    assert_hook_runs_at(&sandbox, "Role/api-migrate", -7);
    assert_hook_runs_at(&sandbox, "RoleBinding/api-migrate", -7);
    assert_hook_runs_at(&sandbox, "ServiceAccount/api-migrate", -5);
    assert_hook_runs_at(&sandbox, "Job/api-migrate", 0);
}

#[test]
fn the_hooks_pass_lint() {
    let sandbox = built_with_pre_sync();
    let mut hooks = Vec::new();
    for (path, content) in sandbox.output() {
        if path.starts_with(HOOKS) {
            hooks.push(content);
        }
    }
    sandbox.write("hooks.yaml", hooks.join("---\n"));

    sandbox.run_line("lint hooks.yaml").ok();
}

#[test]
fn a_claim_lives_with_the_namespace_and_is_never_deleted() {
    let claim = built_with_pre_sync().object(&format!("{DEV}/namespace"), "Database/orders");

    assert_eq!(claim["metadata"]["namespace"], "shop-dev");
    assert_eq!(
        annotation(&claim, "argocd.argoproj.io/sync-options"),
        "Prune=false,Delete=false"
    );
}

#[test]
fn a_claim_cannot_be_a_hook() {
    let claim_as_hook = PRE_SYNC.replace(
        "{name: orders}",
        "{name: orders, annotations: {helm.sh/hook: pre-install}}",
    );

    zone_with(At::App, &claim_as_hook)
        .is_refused_at("kind: Database", &["Argo CD could delete Database/orders"]);
}

#[test]
fn the_job_may_read_and_waits_for_just_its_secrets() {
    let sandbox = built_with_pre_sync();
    let secrets = ["db", "licence", "orders-app"];

    let rules = json!([{
        "apiGroups": [""],
        "resources": ["secrets"],
        "resourceNames": secrets,
        "verbs": ["get"],
    }]);
    assert_eq!(sandbox.object(HOOKS, "Role/api-migrate")["rules"], rules);

    let pod = migration_pod(&sandbox, HOOKS);
    for secret in secrets {
        assert_mentions(&pod["spec"]["initContainers"], &format!("secret/{secret}"));
    }
}

#[test]
fn the_job_runs_the_migration_as_one_of_the_apps_pods_with_a_deadline() {
    let job = built_with_pre_sync().object(HOOKS, "Job/api-migrate");
    let pod = &job["spec"]["template"];
    let container = &pod["spec"]["containers"][0];

    assert_eq!(job["spec"]["activeDeadlineSeconds"], 600);
    assert_eq!(pod["metadata"]["labels"]["app"], "api");
    assert_eq!(container["command"], json!(["migrate", "--steps", "10"]));
    assert_eq!(
        container["env"][1]["valueFrom"]["secretKeyRef"],
        json!({"name": "orders-app", "key": "uri"})
    );
}

#[test]
fn a_migration_that_waits_for_nothing_gets_no_rights() {
    let migration = "preSync: {migration: {image: 'registry.example.com/api:1.0'}}";
    let sandbox = zone_with(At::App, migration).build();

    for name in sandbox.object_names(HOOKS) {
        assert!(!name.starts_with("Role"), "{name}");
    }
    let pod = migration_pod(&sandbox, HOOKS);
    assert_eq!(pod["spec"]["automountServiceAccountToken"], false);
}

fn migration_user(sandbox: &Sandbox, environment: &str) -> Option<u64> {
    migration_pod(sandbox, environment)["spec"]["securityContext"]["runAsUser"].as_u64()
}

#[test]
fn the_user_is_high_stable_and_different_in_each_environment() {
    let sandbox = built_with_pre_sync();
    let another_checkout = built_with_pre_sync();

    let user = migration_user(&sandbox, DEV);

    assert!((1_000_000_000..1 << 31).contains(&user.unwrap()));
    assert_eq!(user, migration_user(&another_checkout, DEV));
    assert_ne!(user, migration_user(&sandbox, PROD));
}

#[test]
fn openshift_chooses_the_user_itself() {
    let sandbox = zone_replacing("rke2", "openshift")
        .and(At::App, PRE_SYNC)
        .build();

    assert_eq!(migration_user(&sandbox, DEV), None);
}

/// Builds, and returns the digest of the hooks. Argo CD does not sync for a change to a hook, so
/// the digest travels in a ConfigMap that is no hook.
#[track_caller]
fn build_digest(sandbox: &Sandbox) -> Value {
    sandbox.run(&["build"]).ok();
    let config_map = sandbox.object(HOOKS, "ConfigMap/api-presync");
    assert!(config_map["metadata"]["annotations"].is_null());
    config_map["data"].clone()
}

#[test]
fn only_a_change_under_pre_sync_changes_the_object_that_starts_a_sync() {
    let sandbox = zone_with(At::App, PRE_SYNC);
    let at_first = build_digest(&sandbox);

    sandbox.edit("api:1.0", "api:1.1");
    let after_new_image = build_digest(&sandbox);
    assert_ne!(after_new_image, at_first);

    sandbox.edit("size: 1Gi", "size: 2Gi");
    let after_larger_claim = build_digest(&sandbox);
    assert_ne!(after_larger_claim, after_new_image);

    sandbox.edit("[8000]", "[8001]");
    let after_new_ingress_port = build_digest(&sandbox);
    assert_eq!(after_new_ingress_port, after_larger_claim);
}

#[test]
fn a_failed_job_stays_so_that_an_unrelated_commit_does_not_run_it_again() {
    let sandbox = built_with_pre_sync();

    let job = sandbox.object(HOOKS, "Job/api-migrate");
    assert_eq!(
        annotation(&job, "argocd.argoproj.io/hook-delete-policy"),
        "HookSucceeded"
    );
    assert!(job["metadata"]["annotations"]["helm.sh/hook-delete-policy"].is_null());

    // `manifest-generate-paths` would make Argo CD take a new commit for a self-heal, and skip the
    // hooks.
    let application = sandbox.object(DEV, "Application/shop-main-dev-api");
    assert_never_mentions(&application, "manifest-generate-paths");
}

/// Gives the app a `preSync` of this one field. The error points there, and repeats no password.
#[track_caller]
fn assert_pre_sync_refused(field: &str, message: &str) {
    let line = format!("preSync: {{{field}}}");
    zone_with(At::App, &line)
        .is_refused_at(&line, &[message])
        .never_says("hunter2");
}

#[test]
fn a_migration_needs_a_pinned_image() {
    assert_pre_sync_refused("migration: {command: [x]}", "missing `image`");
    assert_pre_sync_refused("migration: {image: 'api:latest'}", "latest-tag");
    assert_pre_sync_refused("migration: {image: 'api 1.0:1'}", "invalid image");
}

#[test]
fn a_migration_that_could_not_work_is_refused() {
    assert_pre_sync_refused(
        "migration: {image: 'api:1', deadlineSeconds: 0}",
        "deadline of 0",
    );
    assert_pre_sync_refused(
        "migration: {image: 'api:1', env: {URL: {secret: db, key: pasword}}}",
        "did you mean `password`?",
    );
    assert_pre_sync_refused(
        "migration: {image: 'api:1', resources: {limits: {cpu: 3}}}",
        "over-quota",
    );
}

#[test]
fn only_a_migration_can_wait_for_secrets() {
    assert_pre_sync_refused("waitForSecrets: [db]", "does nothing without a `migration`");
}

#[test]
fn a_claim_is_a_whole_manifest() {
    assert_pre_sync_refused("claims: [orders]", "not a manifest");
}

#[test]
fn neither_a_migration_nor_a_claim_can_hold_a_secret_in_the_clear() {
    assert_pre_sync_refused(
        "migration: {image: 'api:1', env: {DB_PASSWORD: hunter2}}",
        "looks like a secret",
    );
    assert_pre_sync_refused(
        "claims: [{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: hunter2}}]",
        "not sealed",
    );
}
