//! `status`.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};
use crate::{initialised, run_with};

/// What kubectl would list, by resource, for a zone that has converged.
fn converged(sandbox: &Sandbox) -> Value {
    sandbox.run(&["build", "--push"]).ok();
    let (tip, labels) = (
        sandbox.git(&["-C", "../remote.git", "rev-parse", "main"]),
        json!({"zonegen/zone": "acme"}),
    );
    let application = |name| {
        json!({
            "metadata": {"name": name, "labels": labels},
            "spec": {"sources": [{"repoURL": "https://charts.example.com"}, {"repoURL": sandbox.remote()}], "syncPolicy": {"automated": {}}},
            "status": {"sync": {"status": "Synced", "revisions": ["1.0.0", tip]}, "health": {"status": "Healthy"}},
        })
    };
    json!({
        "applications": (["zone-acme", "cpin-main-guardrails", "cpin-main-sops"].map(application)),
        "applicationsets": [],
        "namespaces": [{"metadata": {"name": "shop-dev", "labels": labels}}],
        "sopssecrets": [],
        "networkpolicies": [],
    })
}

fn status(sandbox: &Sandbox, cluster: &Value, flags: &[&str]) -> Run {
    for (resource, items) in cluster.as_object().unwrap() {
        sandbox.write(
            &format!("../cluster/{resource}"),
            json!({"items": items}).to_string(),
        );
    }
    run_with(
        sandbox,
        &[("kubectl", "cat \"../cluster/${2%%.*}\"")],
        &[&["status"], flags].concat(),
    )
}

#[test]
fn only_a_converged_zone_exits_0_and_the_rest_say_why() {
    let sandbox = initialised();
    let good = converged(&sandbox);
    status(&sandbox, &good, &["--wait"])
        .ok()
        .says(&["Zone acme has converged"]);

    let failed = json!({"sync": good["applications"][2]["status"]["sync"], "operationState": {"phase": "Failed", "message": "the Job failed"}});
    let refused = json!({"kind": "SopsSecret", "metadata": {"name": "db", "namespace": "shop-dev"}, "status": {"message": "Decryption error"}});
    let halted = json!({
        "metadata": {"name": "dso-appset", "labels": {"zonegen/zone": "acme"}},
        "status": {"conditions": [{"type": "ErrorOccurred", "status": "True", "message": "map has no entry"}]},
    });
    let mut manual = good["applications"][2].clone();
    (manual["spec"]["syncPolicy"], manual["status"]) = (json!({}), failed.clone());
    manual["status"]["sync"]["status"] = "OutOfSync".into();
    let mut compared_elsewhere = good["applications"][2]["status"]["sync"].clone();
    compared_elsewhere["comparedTo"] = json!({"destination": {"namespace": "old"}});
    let cases = [
        (
            "/applications/2/status/sync/revisions/1",
            json!("0000000"),
            "has not seen the published commit",
        ),
        ("/applications/2/status", failed, "the Job failed"),
        (
            "/applications/2/status",
            json!({"conditions": [{"type": "ComparisonError", "message": "no such chart"}]}),
            "no such chart",
        ),
        ("/applications/2", json!({}), "not created yet"),
        (
            "/applications/2/status/sync",
            compared_elsewhere,
            "has not seen the published commit",
        ),
        ("/applications/2", manual, "the Job failed"),
        (
            "/sopssecrets",
            json!([{"status": {"message": "Healthy"}}, {"metadata": {"namespace": "shop-dev"}}]),
            "has not answered",
        ),
        (
            "/sopssecrets",
            json!([refused]),
            "the operator refused SopsSecret/db in shop-dev: Decryption error",
        ),
        ("/applicationsets", json!([halted]), "map has no entry"),
    ];
    for (pointer, value, reason) in cases {
        let mut cluster = good.clone();
        *cluster.pointer_mut(pointer).unwrap() = value;
        status(&sandbox, &cluster, &["--wait", "--timeout", "0"])
            .fails(&[reason, "has not converged"]);
    }
}

#[test]
fn policies_in_our_namespaces_that_no_repository_has_are_named() {
    let sandbox = initialised();
    let mut cluster = converged(&sandbox);
    let policy = |name, namespace| json!({"kind": "NetworkPolicy", "metadata": {"name": name, "namespace": namespace}});
    cluster["networkpolicies"] = json!([
        policy("tracked", "shop-dev"),
        policy("by-hand", "shop-dev"),
        policy("theirs", "other")
    ]);
    cluster["applications"][0]["status"]["resources"] =
        json!([{"kind": "NetworkPolicy", "namespace": "shop-dev", "name": "tracked"}]);
    let run = status(&sandbox, &cluster, &[]).ok();
    run.says(&["NetworkPolicy/by-hand in shop-dev is in no repository"])
        .never_says("tracked")
        .never_says("theirs");
}
