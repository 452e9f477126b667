//! `lint`, on manifests that raise every code.

use crate::fixture;
use crate::support::Sandbox;
use crate::transcript::Transcript;

fn with_faults(sandbox: Sandbox) -> Transcript {
    sandbox.write("faults.yaml", fixture::read("lint/faults.yaml"));
    Transcript::new(sandbox)
}

#[test]
fn with_no_zone() {
    let mut transcript = with_faults(Sandbox::empty());
    transcript.run("lint faults.yaml");
    transcript.run("lint --format json faults.yaml");
    transcript.assert_matches("lint/no-zone");
}

#[test]
fn against_an_environment() {
    let mut transcript = with_faults(fixture::acme());
    transcript.run("lint --env shop/dev faults.yaml");
    transcript.run("lint --env shop/dev --format json faults.yaml");
    transcript.run("lint --env shop/prd faults.yaml");
    transcript.assert_matches("lint/environment");
}

#[test]
fn clean_and_unreadable_input() {
    let clean = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}";

    let mut transcript = Transcript::new(Sandbox::empty());
    transcript.run_with_input("lint -", clean);
    transcript.run_with_input("lint --format json -", clean);
    transcript.run_with_input("lint -", "");
    transcript.run_with_input("lint -", "replicas: 1\npassword: hunter2");
    transcript.run_with_input("lint -", "kind: Secret\ndata: {a: hunter2: b");
    transcript.run("lint absent.yaml");
    transcript.assert_matches("lint/input");
}
