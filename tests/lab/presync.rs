//! The PreSync order: the hooks that run an app's migration before the app is changed. First
//! come its network policies, then its rights, its ServiceAccount and its Job.
//!
//! These tests check that order as the API server saw it, under Argo CD and under plain Helm.

use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::argo::{BUILT, is_retrying};
use crate::charts::TENANT_CHART;
use crate::json::{is_being_deleted, items, name, text};
use crate::lab::Lab;
use crate::support::{find, run};

const ZONE_BODY: &str = r#"
clusters:
  main:
    kubernetes: "1.34"
    recipients: [CLUSTER]
    apiServer: { addresses: [192.0.2.10] }
projects:
  shop:
    quota: { cpu: 2, memory: 4Gi }
    apps:
      api:
        source: { repo: CHART, revision: main, path: chart }
        selector: { app: api }
        egress:
          - { to: { pods: { app: postgres } }, ports: [5432] }
        preSync:
          claims: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: orders } }]
          migration:
            image: registry.example.com/api:1
            command: [./manage, migrate]
            env:
              DATABASE_URL: { secret: orders-app, key: uri }
    environments:
      dev: {}
"#;

const APP: &str = "shop-main-dev-api";
const APPLICATIONS: &[&str] = &[
    "zone-acme",
    "cpin-main-guardrails",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    APP,
];

// The objects, as the audit log names them.
const CLAIM: &str = "configmaps/orders";
const HOOK_POLICIES: &[&str] = &[
    "networkpolicies/api-hook",
    "networkpolicies/api-migrate-hook",
];
const JOB: &str = "jobs/api-migrate";
const HOOK_ORDER: &[&[&str]] = &[
    HOOK_POLICIES,
    &["roles/api-migrate", "rolebindings/api-migrate"],
    &["serviceaccounts/api-migrate"],
    &[JOB],
];
/// The one object of the app's own chart.
const APP_SETTINGS: &str = "configmaps/api-settings";

#[test]
#[ignore = "needs the lab"]
fn argo_cd_runs_the_hooks_on_each_change_of_the_app_and_runs_no_failed_migration_twice() {
    Lab::with_argo(|lab| {
        declare_the_zone(lab);
        lab.bootstrap();

        the_first_sync_waits_for_the_migration(lab);
        a_commit_to_the_app_rolls_out_after_the_hooks(lab);
        a_failed_migration_does_not_run_again_for_an_unrelated_commit(lab);
        a_change_of_the_migration_alone_replaces_the_one_that_failed(lab);
    });
}

fn the_first_sync_waits_for_the_migration(lab: &Lab) {
    let pod = until_migration_starts(lab, "api:1");
    assert!(
        lab.get("-n shop-dev configmap/api-settings").is_null(),
        "the app must wait for its migration"
    );
    let_succeed(lab, &pod);
    lab.converges(APPLICATIONS);

    let created = lab.creations("shop-dev");
    created.assert_order(&[&[CLAIM], HOOK_POLICIES]);
    created.assert_order(HOOK_ORDER);
    created.assert_order(&[&[JOB], &[APP_SETTINGS]]);

    // The hooks have been cleared away.
    assert_eq!(
        lab.names("-n shop-dev roles,rolebindings,serviceaccounts,jobs"),
        ["default"]
    );
}

fn a_commit_to_the_app_rolls_out_after_the_hooks(lab: &Lab) {
    let greeting = || lab.get("-n shop-dev configmap/api-settings")["data"]["greeting"].take();
    let earlier = lab.creations("shop-dev");

    lab.commit("api", &[("chart/values.yaml", "greeting: first")]);
    let first_migration = until_migration_starts(lab, "api:1");
    // This commit arrives while the first is being synced, and must not pass for drift.
    lab.commit("api", &[("chart/values.yaml", "greeting: second")]);
    lab.reconcile(APP);
    assert_eq!(greeting(), "hello");

    let_succeed(lab, &first_migration);
    let second_migration = until_migration_starts(lab, "api:1");
    assert_eq!(greeting(), "first");

    let_succeed(lab, &second_migration);
    lab.converges(APPLICATIONS);
    assert_eq!(greeting(), "second");

    let created = lab.creations("shop-dev").since(&earlier);
    created.assert_order(HOOK_ORDER);
}

fn a_failed_migration_does_not_run_again_for_an_unrelated_commit(lab: &Lab) {
    let earlier = lab.creations("shop-dev");
    lab.edit("api:1", "api:2");
    lab.publish();
    until_migration_starts(lab, "api:2");
    make_the_migration_fail(lab);

    lab.edit("cpu: 2", "cpu: 3");
    lab.publish();
    let unrelated_commit = lab.pushed_commit();
    lab.until_application(APP, "has failed at the unrelated commit too", |app| {
        // The app's first source is its chart, and its second is the zone.
        let revisions = &app["status"]["operationState"]["operation"]["sync"]["revisions"];
        revisions[1] == unrelated_commit && is_retrying(app)
    });

    let created = lab.creations("shop-dev").since(&earlier);
    created.assert_order(HOOK_ORDER);
    assert_eq!(created.count(JOB), 1);
    assert_eq!(created.count(CLAIM), 0);
}

fn a_change_of_the_migration_alone_replaces_the_one_that_failed(lab: &Lab) {
    lab.edit("api:2", "api:3");
    lab.publish();

    let pod = until_migration_starts(lab, "api:3");
    let_succeed(lab, &pod);
    lab.converges(APPLICATIONS);
}

#[test]
#[ignore = "needs the lab"]
fn plain_helm_runs_the_hooks_and_its_role_is_enough_to_wait_for_the_secret() {
    Lab::without_argo(|lab| {
        declare_the_zone(lab);
        make_the_namespace_and_copy_the_hooks_into_the_chart(lab);

        helm_runs_the_hooks(lab, "install", |pod| {
            the_migration_may_read_no_other_secret(lab, pod);
            the_init_container_waits_for_its_secret(lab, pod);
        });
        helm_runs_the_hooks(lab, "upgrade", |_| {});

        let created = lab.creations("shop-dev");
        created.assert_order(&[&[JOB], &[APP_SETTINGS]]);
        // The hooks' policies stay, since under Helm they are the only copies.
        assert_eq!(
            lab.names("-n shop-dev networkpolicies"),
            ["api-hook", "api-migrate-hook"]
        );
    });
}

fn make_the_namespace_and_copy_the_hooks_into_the_chart(lab: &Lab) {
    let environment = format!("{BUILT}/environments/shop/main/dev");
    for file in ["namespace.yaml", "quota.yaml"] {
        lab.kubectl(&format!("apply -f {environment}/namespace/{file}"))
            .ok();
    }
    for file in ["network.yaml", "migration.yaml"] {
        let hooks = lab.read(&format!("{environment}/hooks/api/{file}"));
        lab.write(&format!("../api/chart/templates/{file}"), hooks);
    }
}

/// Runs `helm install` or `helm upgrade`. `during_migration` is given the migration's pod, while
/// Helm is waiting for it.
fn helm_runs_the_hooks(lab: &Lab, verb: &str, during_migration: impl FnOnce(&Value)) {
    let earlier = lab.creations("shop-dev");
    let arguments = format!("{verb} api ../api/chart --namespace shop-dev");
    let mut helm = lab.client("helm", &arguments);
    let running_helm = thread::spawn(move || run(&mut helm, b""));

    let pod = until_migration_starts(lab, "api:1");
    during_migration(&pod);
    let_succeed(lab, &pod);
    running_helm.join().unwrap().ok();

    let created = lab.creations("shop-dev").since(&earlier);
    created.assert_order(HOOK_ORDER);
}

fn the_migration_may_read_no_other_secret(lab: &Lab, pod: &Value) {
    let hooks = lab.built("environments/shop/main/dev/hooks/api/migration.yaml");
    let role = find(&hooks, "Role", "api-migrate");
    assert_eq!(role["rules"][0]["verbs"], json!(["get"]));

    let as_pod = flags_to_act_as(pod);
    lab.kubectl(&format!("{as_pod} get secret/other"))
        .fails(&["Forbidden"]);
    lab.kubectl(&format!("{as_pod} get secrets"))
        .fails(&["Forbidden"]);
}

/// The container runs kubectl. Here its own arguments are run, with the rights of its pod.
fn the_init_container_waits_for_its_secret(lab: &Lab, pod: &Value) {
    let mut container = lab.client("kubectl", &flags_to_act_as(pod));
    for argument in items(&pod["spec"]["initContainers"][0]["args"]) {
        container.arg(text(argument));
    }
    let waiting = thread::spawn(move || run(&mut container, b""));

    thread::sleep(Duration::from_secs(2));
    assert!(!waiting.is_finished(), "{:?}", waiting.join());

    lab.kubectl("create -n shop-dev secret generic orders-app --from-literal uri=postgres://db")
        .ok();
    waiting.join().unwrap().ok();
}

fn flags_to_act_as(pod: &Value) -> String {
    let account = text(&pod["spec"]["serviceAccountName"]);
    format!("--as=system:serviceaccount:shop-dev:{account} -n shop-dev")
}

fn declare_the_zone(lab: &Lab) {
    lab.declare(&ZONE_BODY.replace("CHART", &lab.commit("api", TENANT_CHART)));
}

/// Waits until Pod Security and the quota have admitted the Job's pod, and returns it. With no
/// kubelet, it stays pending until the test ends it.
#[track_caller]
pub fn until_migration_starts(lab: &Lab, image: &str) -> Value {
    lab.until(&format!("a pod of {image} is admitted"), || {
        let mut pods = lab.list("-n shop-dev pods").into_iter();
        pods.find(|pod| is_waiting_to_run(pod, image))
            .ok_or("there is none".to_owned())
    })
}

fn is_waiting_to_run(pod: &Value, image: &str) -> bool {
    text(&pod["spec"]["containers"][0]["image"]).ends_with(image)
        && pod["status"]["phase"] == "Pending"
        && !is_being_deleted(pod)
}

/// Reports what a kubelet would, once the pod had ended well.
pub fn let_succeed(lab: &Lab, pod: &Value) {
    let pod = name(pod);
    let succeeded = json!({"status": {"phase": "Succeeded"}});
    lab.kubectl(&format!(
        "patch -n shop-dev pod/{pod} --subresource status -p '{succeeded}'"
    ))
    .ok();
}

pub fn make_the_migration_fail(lab: &Lab) {
    let time_out = json!({"spec": {"activeDeadlineSeconds": 1}});
    lab.kubectl(&format!(
        "patch -n shop-dev job/api-migrate -p '{time_out}'"
    ))
    .ok();
}
