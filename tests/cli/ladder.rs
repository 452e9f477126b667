//! What runs before an app's manifests: hook copies of its policies, claims, and the migration with its rights.

use serde_json::{Value, json};

use crate::spec::{At, DEV, PROD, annotation, edited, wave, with};
use crate::support::Sandbox;

const HOOKS: &str = "environments/shop/main/dev/hooks/api";
const PRE_SYNC: &str = "\
preSync:
  claims:
    - {apiVersion: example.com/v1, kind: Database, metadata: {name: orders}, spec: {size: 1Gi}}
  waitForSecrets: [licence]
  migration:
    image: registry.example.com/api:1.0
    command: [migrate, --steps, 10]
    env: {MODE: up, URL: {secret: orders-app, key: uri}}
    envFrom: [db]";

fn pod(sandbox: &Sandbox, folder: &str) -> Value {
    sandbox.object(folder, "Job/api-migrate")["spec"]["template"].take()
}

#[test]
fn the_hook_copy_holds_dns_first_then_the_apps_rules() {
    let sandbox = Sandbox::acme().build();
    let copy = sandbox.object(HOOKS, "NetworkPolicy/api-hook");
    let annotations = json!({
        "helm.sh/hook": "pre-install,pre-upgrade",
        "helm.sh/hook-weight": "-8",
        "helm.sh/hook-delete-policy": "before-hook-creation",
        "argocd.argoproj.io/hook": "PreSync",
        "argocd.argoproj.io/sync-wave": "-8",
        "argocd.argoproj.io/hook-delete-policy": "BeforeHookCreation,HookSucceeded,HookFailed",
    });
    assert_eq!(copy["metadata"]["annotations"], annotations);
    assert_eq!(
        copy["spec"]["podSelector"],
        json!({"matchLabels": {"app": "api"}})
    );
    let first_rule =
        |name| sandbox.object(DEV, &format!("NetworkPolicy/{name}"))["spec"]["egress"][0].take();
    assert_eq!(
        copy["spec"]["egress"],
        json!(["allow-dns", "allow-same-namespace", "api-allow"].map(first_rule))
    );
}

#[test]
fn the_rungs_have_the_same_order_under_argo_cd_and_helm() {
    let sandbox = with(At::App, PRE_SYNC).build();
    let rungs = [
        ("NetworkPolicy/api-hook", -8),
        ("NetworkPolicy/api-migrate-hook", -8),
        ("Role/api-migrate", -7),
        ("RoleBinding/api-migrate", -7),
        ("ServiceAccount/api-migrate", -5),
        ("Job/api-migrate", 0),
    ];
    for (title, weight) in rungs {
        let hook = sandbox.object(HOOKS, title);
        assert_eq!(
            (wave(&hook), annotation(&hook, "helm.sh/hook-weight")),
            (weight, weight.to_string().as_str())
        );
        assert_eq!(annotation(&hook, "argocd.argoproj.io/hook"), "PreSync");
    }
    let folder = sandbox
        .output()
        .into_iter()
        .filter(|(path, _)| path.starts_with(HOOKS));
    sandbox.write(
        "hooks.yaml",
        folder
            .map(|(_, text)| text)
            .collect::<Vec<_>>()
            .join("---\n"),
    );
    sandbox.line("lint hooks.yaml").ok();
}

#[test]
fn a_claim_is_no_hook_and_is_never_deleted() {
    let claim = with(At::App, PRE_SYNC)
        .build()
        .object(&format!("{DEV}/namespace"), "Database/orders");
    assert_eq!(claim["metadata"]["namespace"], "shop-dev");
    assert_eq!(
        annotation(&claim, "argocd.argoproj.io/sync-options"),
        "Prune=false,Delete=false"
    );
    let hooked = PRE_SYNC.replace(
        "{name: orders}",
        "{name: orders, annotations: {helm.sh/hook: pre-install}}",
    );
    with(At::App, &hooked).refuses("kind: Database", &["Argo CD could delete Database/orders"]);
}

#[test]
fn the_job_may_read_and_waits_for_just_its_secrets() {
    let sandbox = with(At::App, PRE_SYNC).build();
    let secrets = ["db", "licence", "orders-app"];
    let rule = json!({"apiGroups": [""], "resources": ["secrets"], "resourceNames": secrets, "verbs": ["get"]});
    assert_eq!(
        sandbox.object(HOOKS, "Role/api-migrate")["rules"],
        json!([rule])
    );
    assert_eq!(
        sandbox.object(HOOKS, "Job/api-migrate")["spec"]["activeDeadlineSeconds"],
        600
    );
    let pod = pod(&sandbox, HOOKS);
    let waits = pod["spec"]["initContainers"].to_string();
    assert!(
        secrets
            .iter()
            .all(|name| waits.contains(&format!("secret/{name}")))
    );
    assert_eq!(pod["metadata"]["labels"]["app"], "api");
    let container = &pod["spec"]["containers"][0];
    assert_eq!(container["command"], json!(["migrate", "--steps", "10"]));
    assert_eq!(
        container["env"][1]["valueFrom"]["secretKeyRef"],
        json!({"name": "orders-app", "key": "uri"})
    );
}

#[test]
fn a_migration_that_waits_for_nothing_gets_no_rights() {
    let sandbox = with(
        At::App,
        "preSync: {migration: {image: 'registry.example.com/api:1.0'}}",
    )
    .build();
    assert!(
        !sandbox
            .titles(HOOKS)
            .iter()
            .any(|title| title.starts_with("Role"))
    );
    assert_eq!(
        pod(&sandbox, HOOKS)["spec"]["automountServiceAccountToken"],
        false
    );
}

#[test]
fn the_user_is_high_and_stable_except_on_openshift() {
    let user = |sandbox: &Sandbox, folder| {
        pod(sandbox, folder)["spec"]["securityContext"]["runAsUser"].as_u64()
    };
    let (first, second) = (
        with(At::App, PRE_SYNC).build(),
        with(At::App, PRE_SYNC).build(),
    );
    assert!((1_000_000_000..1 << 31).contains(&user(&first, DEV).unwrap()));
    assert_eq!(user(&first, DEV), user(&second, DEV));
    assert_ne!(user(&first, DEV), user(&first, PROD));
    assert_eq!(
        user(
            &edited("rke2", "openshift").and(At::App, PRE_SYNC).build(),
            DEV
        ),
        None
    );
}

#[test]
fn only_a_change_to_the_ladder_changes_the_object_that_starts_a_sync() {
    let sandbox = with(At::App, PRE_SYNC);
    let digest = || {
        sandbox.run(&["build"]).ok();
        let carrier = sandbox.object(HOOKS, "ConfigMap/api-presync");
        assert!(carrier["metadata"]["annotations"].is_null());
        carrier["data"].clone()
    };
    let edits = [
        ("api:1.0", "api:1.1", true),
        ("size: 1Gi", "size: 2Gi", true),
        ("[8000]", "[8001]", false),
    ];
    for (old, new, starts_sync) in edits {
        let before = digest();
        sandbox.edit(old, new);
        assert_eq!(digest() != before, starts_sync, "{new}");
    }
}

#[test]
fn a_failed_job_stays_so_that_an_unrelated_commit_does_not_run_it_again() {
    let sandbox = with(At::App, PRE_SYNC).build();
    let job = sandbox.object(HOOKS, "Job/api-migrate");
    assert_eq!(
        annotation(&job, "argocd.argoproj.io/hook-delete-policy"),
        "HookSucceeded"
    );
    assert!(job["metadata"]["annotations"]["helm.sh/hook-delete-policy"].is_null());
    // With this annotation Argo CD takes a new commit for a self-heal, and skips the hooks.
    assert!(
        !sandbox
            .object(DEV, "Application/shop-main-dev-api")
            .to_string()
            .contains("manifest-generate-paths")
    );
}

#[test]
fn a_migration_that_could_not_work_is_refused() {
    let cases = [
        ("preSync: {migration: {command: [x]}}", "missing `image`"),
        ("preSync: {migration: {image: 'api:latest'}}", "latest-tag"),
        (
            "preSync: {migration: {image: 'api 1.0:1'}}",
            "invalid image",
        ),
        (
            "preSync: {migration: {image: 'api:1', deadlineSeconds: 0}}",
            "deadline of 0",
        ),
        (
            "preSync: {migration: {image: 'api:1', env: {DB_PASSWORD: hunter2}}}",
            "looks like a secret",
        ),
        (
            "preSync: {migration: {image: 'api:1', env: {URL: {secret: db, key: pasword}}}}",
            "did you mean `password`?",
        ),
        (
            "preSync: {migration: {image: 'api:1', resources: {limits: {cpu: 3}}}}",
            "over-quota",
        ),
        (
            "preSync: {waitForSecrets: [db]}",
            "does nothing without a `migration`",
        ),
        ("preSync: {claims: [orders]}", "not a manifest"),
        (
            "preSync: {claims: [{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: hunter2}}]}",
            "not sealed",
        ),
    ];
    for (line, words) in cases {
        with(At::App, line)
            .refuses(line, &[words])
            .never_says("hunter2");
    }
}
