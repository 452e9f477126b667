//! What sound public charts do, each beside the nearest input that is a fault.

use serde_json::Value;

use super::Linter;
use super::chart::{Annotate, database_policy, dns_policy, job, job_with, object};
use crate::built::yaml;
use crate::support::{Sandbox, run};

#[test]
fn a_hook_that_is_made_again_for_a_later_phase_is_there_in_it() {
    let linter = Linter::standalone();
    let job = job_with("/serviceAccountName", "api").helm_hook("post-install", 1);
    let account = |events| {
        let account = object("v1", "ServiceAccount", "api").helm_hook(events, 0);
        account.annotated("helm.sh/hook-delete-policy", "hook-succeeded")
    };
    linter.passes(&[account("pre-install,post-install"), job.clone()]);
    linter.finds("hook-deleted-early", &[account("pre-install"), job]);
}

#[test]
fn a_word_about_passwords_is_no_credential_and_a_random_key_is() {
    let linter = Linter::standalone();
    let settings = |key: &str, text: &str| {
        let mut settings = object("v1", "ConfigMap", "settings");
        settings["data"][key] = text.into();
        [settings]
    };
    for text in [
        "# password: ask your admin",
        "passwd: files",
        r#"echo "no token: retrying""#,
    ] {
        linter.passes(&settings("file", text));
    }
    for key in ["SECRET_KEY", "JWT_SECRET", "DB_PASS"] {
        linter.finds("configmap-credential", &settings(key, "q7Xk29fjQ0vLm4Tz"));
    }
    linter.finds(
        "configmap-credential",
        &settings("redis.conf", "requirepass q7Xk29fjQ0vLm4Tz\n"),
    );
}

#[test]
fn a_test_pod_is_never_run() {
    let mut pod = object("v1", "Pod", "test");
    pod["spec"] = yaml("containers: [{name: test, image: busybox}]");
    Linter::standalone().passes(&[pod.clone().helm_hook("test", 0)]);
    Linter::standalone().run(&[pod]).exits(1);
}

#[test]
fn a_label_that_is_given_twice_stops_nothing() {
    let twice = "{apiVersion: v1, kind: Service, metadata: {name: a, labels: {b: c, b: d}}, \
                 spec: {type: NodePort, ports: [port: 80]}}";
    run(
        &mut Sandbox::empty().zonegen(&["lint", "-"]),
        twice.as_bytes(),
    )
    .fails(&["[node-port]", "1 finding"]);
}

#[test]
fn an_operator_makes_the_pods_that_a_policy_selects() {
    let linter = Linter::standalone();
    let policy = |cluster: &str| {
        let mut policy = dns_policy();
        policy["spec"]["podSelector"] =
            yaml(&format!("matchLabels: {{cnpg.io/cluster: {cluster}}}"));
        policy
    };
    let mut database = object("postgresql.cnpg.io/v1", "Cluster", "db");
    database["spec"] = yaml("{instances: 1, storage: {size: 1Gi}}");

    linter.passes(&[policy("db"), database.clone()]);
    linter.finds("policy-selects-nothing", &[policy("bd"), database]);
    linter.passes(&[policy("db"), object("example.com/v1", "Queue", "any")]);
    linter.finds("policy-selects-nothing", &[policy("db"), job()]);
}

#[test]
fn a_ports_name_is_looked_up_in_the_pod() {
    let linter = Linter::standalone();
    let mut early = database_policy().helm_hook("pre-install", -1);
    early["metadata"]["name"] = "early".into();
    early["spec"]["egress"] = yaml("[ports: [port: 5432, {port: 53, protocol: UDP}]]");
    let mut lasting = database_policy();
    lasting["spec"]["egress"] = yaml("[ports: [port: postgres]]");
    let chart = |number: u16| {
        let mut database = job_with(
            "/containers/0/ports",
            &format!("[{{name: postgres, containerPort: {number}}}]"),
        );
        database["metadata"]["name"] = "database".into();
        database["spec"]["template"]["metadata"]["labels"] = yaml("{app: database}");
        [
            early.clone(),
            lasting.clone(),
            job().helm_hook("pre-install", 0),
            database,
        ]
    };

    linter.passes(&chart(5432));
    linter.finds("hook-late-policy", &chart(5433));
}

fn in_dev() -> Linter {
    Linter::for_environment(Sandbox::acme(), "shop/dev")
}

fn labelled(mut workload: Value, app: &str) -> Value {
    workload["spec"]["template"]["metadata"]["labels"]["app"] = app.into();
    workload
}

#[test]
fn a_chart_that_was_rendered_for_no_namespace_is_told_the_flag() {
    let mut settings = object("v1", "ConfigMap", "settings");
    settings["metadata"]["namespace"] = "default".into();
    in_dev()
        .run(&[settings])
        .fails(&["`helm template` needs `-n shop-dev`"]);
}

#[test]
fn in_an_environment_a_policy_may_not_open_all_egress() {
    let mut policy = dns_policy();
    policy["spec"]["egress"] = yaml("[{}]");
    Linter::standalone().passes(&[policy.clone(), job()]);
    in_dev().finds("policy-opens-everything", &[policy, job()]);
}

#[test]
fn in_an_environment_a_hook_with_a_role_must_reach_the_api_server() {
    let mut binding = object("rbac.authorization.k8s.io/v1", "RoleBinding", "setup");
    binding["roleRef"] =
        yaml("{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}");
    binding["subjects"] = yaml("[{kind: ServiceAccount, name: setup}]");
    let job = job_with("/serviceAccountName", "setup").helm_hook("post-install", 0);

    in_dev().passes(&[binding.clone(), job.clone()]);
    in_dev()
        .run(&[binding, labelled(job, "setup")])
        .fails(&["Job/migrate", "[no-api-server]"]);
}

#[test]
fn in_an_environment_an_ingress_must_lead_to_an_open_port() {
    let chart = |app: &str, port: u16| {
        let mut ingress = object("networking.k8s.io/v1", "Ingress", "site");
        ingress["spec"] = yaml("defaultBackend: {service: {name: site, port: {number: 80}}}");
        let mut service = object("v1", "Service", "site");
        service["spec"] = yaml(&format!(
            "{{selector: {{app: {app}}}, ports: [{{port: 80, targetPort: {port}}}]}}"
        ));
        [ingress, service, labelled(job(), app)]
    };
    in_dev().passes(&chart("api", 8000));
    in_dev().finds("closed-port", &chart("api", 8080));
    in_dev().finds("closed-port", &chart("web", 8000));
}
