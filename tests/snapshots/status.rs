//! `status`, with a script in place of kubectl.

use serde_json::{Value, json};

use crate::fixture::{self, TARGET_URL};
use crate::support::fake_programs::{
    CALLS_FILE, LISTING_KUBECTL, install_fake, serve, synced_application,
};
use crate::transcript::Transcript;

const APPLICATIONS: [&str; 9] = [
    "zone-acme",
    "cpin-main-guardrails",
    "cpin-main-sops",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
    "shop-main-prod-parent",
    "shop-main-prod-namespace",
    "shop-main-prod-api",
];

#[test]
fn a_zone_that_has_converged() {
    let mut transcript = with_kubectl();
    transcript.run("status");

    transcript.note("The zone is published");
    let applications = publish(&transcript);
    serve(&transcript.sandbox, "applications", &applications);
    transcript.run("status");
    transcript.show_file(CALLS_FILE);
    transcript.run("status --wait");
    transcript.run("status --cluster-context edge");

    transcript.note("kubectl fails");
    let logged_out = "echo 'You must be logged in' >&2; exit 1";
    install_fake(&transcript.sandbox, "kubectl", logged_out);
    transcript.run("status");

    transcript.assert_matches("status/converged");
}

#[test]
fn a_zone_with_every_fault() {
    let mut transcript = with_kubectl();

    let mut applications = publish(&transcript);
    applications[1]["status"]["sync"]["revision"] = json!("0000000");
    applications[2]["status"] = json!({
        "conditions": [{"type": "ComparisonError", "message": "no such chart"}],
    });
    applications[4]["status"]["health"] = json!({"status": "Degraded"});
    applications[5]["status"]["sync"]["status"] = json!("OutOfSync");
    applications[5]["status"]["operationState"] =
        json!({"phase": "Failed", "message": "the Job failed"});
    applications[6]["status"]["sync"]["status"] = json!("OutOfSync");
    applications[6]["spec"]["syncPolicy"] = json!({});
    applications.pop();
    serve(&transcript.sandbox, "applications", &applications);

    let halted_set = json!({
        "kind": "ApplicationSet",
        "metadata": {"name": "dso-appset", "labels": {"zonegen/zone": "acme"}},
        "status": {"conditions": [
            {"type": "ErrorOccurred", "status": "True", "message": "map has no entry"},
        ]},
    });
    serve(&transcript.sandbox, "applicationsets", &[halted_set]);

    let mut refused_secret = in_dev("SopsSecret", "db");
    refused_secret["status"] = json!({"message": "Decryption error"});
    serve(
        &transcript.sandbox,
        "sopssecrets",
        &[refused_secret, in_dev("SopsSecret", "new")],
    );
    serve(
        &transcript.sandbox,
        "networkpolicies",
        &[in_dev("NetworkPolicy", "by-hand")],
    );

    transcript.run("status");
    transcript.run("status --wait --timeout 0");
    transcript.assert_matches("status/faults");
}

/// A zone whose kubectl lists one namespace, and whatever [`serve`] gives it.
fn with_kubectl() -> Transcript {
    let transcript = Transcript::new(fixture::acme());
    transcript.run_unrecorded("build");
    install_fake(&transcript.sandbox, "kubectl", LISTING_KUBECTL);

    for resource in ["applicationsets", "sopssecrets", "networkpolicies"] {
        serve(&transcript.sandbox, resource, &[]);
    }
    let namespace = json!({"metadata": {"name": "shop-dev", "labels": {"zonegen/zone": "acme"}}});
    serve(&transcript.sandbox, "namespaces", &[namespace]);
    transcript
}

/// Pushes the zone, and returns its Applications as Argo CD has them once it has caught up.
fn publish(transcript: &Transcript) -> Vec<Value> {
    transcript.run_unrecorded("build --push");
    let commit = transcript.sandbox.pushed_commit();

    let mut applications = Vec::new();
    for name in APPLICATIONS {
        applications.push(synced_application(name, TARGET_URL, &commit));
    }
    applications
}

fn in_dev(kind: &str, name: &str) -> Value {
    json!({"kind": kind, "metadata": {"name": name, "namespace": "shop-dev"}})
}
