//! `zonegen verify --live`: what `enforce` would break, pod by pod.

use serde_json::{Value, json};

use crate::running::{run_beside, secret, tier};
use crate::support::{Run, Sandbox};
use crate::zone::TOKEN;

fn verify(objects: &[Value]) -> Run {
    let sandbox = Sandbox::acme();
    let observed = "dev: { stage: observe, namespace: webshop, quota: { cpu: 8 } }";
    sandbox.edit("dev: {}", observed);
    run_beside(&sandbox, objects, "verify --live --only shop/dev")
}

/// What the table says of a pod.
#[track_caller]
fn outcome(run: &Run, pod: &str) -> String {
    let row = run.stdout.lines().find(|row| row.contains(pod));
    let words = row.unwrap_or_else(|| panic!("{run:?}")).split_whitespace();
    Vec::from_iter(words.skip(3)).join(" ")
}

#[test]
fn each_pod_is_told_what_would_break_it() {
    let mut db = tier("db", &json!([]));
    db[0]["spec"]["template"]["spec"]["hostPID"] = true.into();

    let run = verify(&[tier("api", &json!([])), db].concat()).exits(1);
    assert_eq!(outcome(&run, "api-0"), "no finding");
    assert_eq!(
        outcome(&run, "db-0"),
        "breaks: pod-security-host-namespaces"
    );
}

#[test]
fn a_sidecar_that_admission_added_counts() {
    let mut api = tier("api", &json!([]));
    let containers = api[1]["spec"]["containers"].as_array_mut().unwrap();
    containers.push(
        json!({"name": "agent", "image": "agent:1", "securityContext": {"privileged": true}}),
    );

    let outcome = outcome(&verify(&api).exits(1), "api-0");
    assert!(outcome.contains("pod-security-privileged"));
    assert!(outcome.ends_with("; may break: new-limit"));
}

#[test]
fn a_host_outside_the_cluster_is_a_warning() {
    let pays = json!([{"name": "PAY_URL", "value": "https://pay.example.com:8443"}]);
    let run = verify(&tier("api", &pays)).ok();
    assert_eq!(outcome(&run, "api-0"), "may break: outside-host-cut-off");
}

#[test]
fn no_finding_shows_a_secret() {
    let url = format!("postgres://shop:{TOKEN}@db.example.com/shop");
    let mut objects = tier("api", &json!([{"name": "DB_URL", "value": url}])).to_vec();
    objects.push(secret("login", "password", TOKEN));

    verify(&objects).says(&["api-0"]).never_says(TOKEN);
}
