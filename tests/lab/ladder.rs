//! The migration ladder, in the order in which the API server saw it.

use serde_json::Value;

use crate::argo::BUILT;
use crate::charts::TENANT;
use crate::lab::{Lab, items, name, text};
use crate::support::{find, run};

const ZONE: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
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
const APPLICATIONS: [&str; 5] = [
    "zone-acme",
    "cpin-main-guardrails",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    APP,
];

const JOB: &str = "jobs/api-migrate";
const LADDER: [&[&str]; 4] = [
    &[
        "networkpolicies/api-hook",
        "networkpolicies/api-migrate-hook",
    ],
    &["roles/api-migrate", "rolebindings/api-migrate"],
    &["serviceaccounts/api-migrate"],
    &[JOB],
];

#[test]
#[ignore = "needs the lab"]
fn argo_cd_climbs_the_ladder_on_each_change_of_the_app_and_runs_no_failed_migration_twice() {
    Lab::with_argo(|lab| {
        lab.declare(ZONE, &[("CHART", &lab.commit("api", TENANT))]);
        lab.bootstrap();
        let pod = migration_pod(lab, "api:1");
        assert!(
            lab.get("-n shop-dev configmap/api-settings").is_null(),
            "the app must wait for its migration"
        );
        succeed(lab, &pod);
        lab.converges(&APPLICATIONS);
        let first = lab.creations("shop-dev");
        first.assert_order(
            &[
                &[&["configmaps/orders"][..]],
                &LADDER[..],
                &[&["configmaps/api-settings"]],
            ]
            .concat(),
        );
        assert_eq!(
            lab.names("-n shop-dev roles,rolebindings,serviceaccounts,jobs"),
            ["default"]
        );

        a_commit_to_the_app_rolls_out_after_the_ladder(lab);
        a_failed_migration_does_not_run_again_for_an_unrelated_commit(lab);
        a_change_of_the_migration_alone_replaces_the_one_that_failed(lab);
    });
}

/// The second commit arrives while the first is being synced, and must not pass for drift.
fn a_commit_to_the_app_rolls_out_after_the_ladder(lab: &Lab) {
    let greeting = || lab.get("-n shop-dev configmap/api-settings")["data"]["greeting"].take();
    let earlier = lab.creations("shop-dev");
    lab.commit("api", &[("chart/values.yaml", "greeting: first")]);
    let pod = migration_pod(lab, "api:1");
    lab.commit("api", &[("chart/values.yaml", "greeting: second")]);
    lab.reconcile(APP);
    assert_eq!(greeting(), "hello");
    succeed(lab, &pod);
    let pod = migration_pod(lab, "api:1");
    assert_eq!(greeting(), "first");
    succeed(lab, &pod);
    lab.converges(&APPLICATIONS);
    assert_eq!(greeting(), "second");
    lab.creations("shop-dev")
        .since(&earlier)
        .assert_order(&LADDER);
}

fn a_failed_migration_does_not_run_again_for_an_unrelated_commit(lab: &Lab) {
    let earlier = lab.creations("shop-dev");
    lab.edit("api:1", "api:2");
    lab.publish(&[]);
    migration_pod(lab, "api:2");
    lab.kubectl(r#"patch -n shop-dev job/api-migrate -p '{"spec": {"activeDeadlineSeconds": 1}}'"#)
        .ok();

    lab.edit("cpu: 2", "cpu: 3");
    lab.publish(&[]);
    let commit = lab.published();
    lab.until_application(APP, "has failed at the unrelated commit too", |it| {
        let operation = &it["status"]["operationState"];
        operation["operation"]["sync"]["revisions"][1] == commit
            && operation["retryCount"].is_number()
    });
    let since = lab.creations("shop-dev").since(&earlier);
    since.assert_order(&LADDER);
    assert_eq!((since.count(JOB), since.count("configmaps/orders")), (1, 0));
}

fn a_change_of_the_migration_alone_replaces_the_one_that_failed(lab: &Lab) {
    lab.edit("api:2", "api:3");
    lab.publish(&[]);
    succeed(lab, &migration_pod(lab, "api:3"));
    lab.converges(&APPLICATIONS);
}

#[test]
#[ignore = "needs the lab"]
fn plain_helm_climbs_the_ladder_and_its_role_is_enough_to_wait_for_the_secret() {
    Lab::without_argo(|lab| {
        lab.declare(ZONE, &[("CHART", &lab.commit("api", TENANT))]);
        let environment = format!("{BUILT}/environments/shop/main/dev");
        lab.kubectl(&format!(
            "apply -f {environment}/namespace/namespace.yaml -f {environment}/namespace/quota.yaml"
        ))
        .ok();
        for file in ["network.yaml", "migration.yaml"] {
            lab.write(
                &format!("../api/chart/templates/{file}"),
                lab.read(&format!("{environment}/hooks/api/{file}")),
            );
        }

        let mut earlier = lab.creations("shop-dev");
        for verb in ["install", "upgrade"] {
            let mut helm = lab.client(
                "helm",
                &[verb, "api", "../api/chart", "--namespace", "shop-dev"],
            );
            let helm = std::thread::spawn(move || run(&mut helm, b""));
            let pod = migration_pod(lab, "api:1");
            if verb == "install" {
                the_init_container_waits_for_its_secret(lab, &pod);
            }
            succeed(lab, &pod);
            helm.join().unwrap().ok();
            lab.creations("shop-dev")
                .since(&earlier)
                .assert_order(&LADDER);
            earlier = lab.creations("shop-dev");
        }
        earlier.assert_order(&[&[JOB], &["configmaps/api-settings"]]);
        // Under Helm they are the only copies.
        assert_eq!(
            lab.names("-n shop-dev networkpolicies"),
            ["api-hook", "api-migrate-hook"]
        );
    });
}

/// Runs the container's own arguments with the rights of the pod's ServiceAccount.
fn the_init_container_waits_for_its_secret(lab: &Lab, pod: &Value) {
    let account = format!(
        "--as=system:serviceaccount:shop-dev:{}",
        text(&pod["spec"]["serviceAccountName"])
    );
    let hooks = lab.built("environments/shop/main/dev/hooks/api/migration.yaml");
    assert_eq!(
        find(&hooks, "Role", "api-migrate")["rules"][0]["verbs"],
        serde_json::json!(["get"])
    );
    lab.kubectl(&format!("{account} -n shop-dev get secret/other"))
        .fails(&["Forbidden"]);
    lab.kubectl(&format!("{account} -n shop-dev get secrets"))
        .fails(&["Forbidden"]);

    let mut wait = lab.client("kubectl", &[&account, "-n", "shop-dev"]);
    wait.args(
        items(&pod["spec"]["initContainers"][0]["args"])
            .iter()
            .map(text),
    );
    let wait = std::thread::spawn(move || run(&mut wait, b""));
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert!(!wait.is_finished(), "{:?}", wait.join());
    lab.kubectl("create -n shop-dev secret generic orders-app --from-literal uri=postgres://db")
        .ok();
    wait.join().unwrap().ok();
}

/// The Job's pod, which Pod Security and the quota have admitted.
#[track_caller]
fn migration_pod(lab: &Lab, image: &str) -> Value {
    let is_waiting = |pod: &Value| {
        text(&pod["spec"]["containers"][0]["image"]).ends_with(image)
            && pod["status"]["phase"] == "Pending"
            && pod["metadata"]["deletionTimestamp"].is_null()
    };
    lab.until(&format!("a pod of {image} is admitted"), || {
        lab.list("-n shop-dev pods")
            .into_iter()
            .find(is_waiting)
            .ok_or_else(String::new)
    })
}

/// What a kubelet would report.
fn succeed(lab: &Lab, pod: &Value) {
    let patch = r#"{"status": {"phase": "Succeeded"}}"#;
    lab.kubectl(&format!(
        "patch -n shop-dev pod/{} --subresource status -p '{patch}'",
        name(pod)
    ))
    .ok();
}
