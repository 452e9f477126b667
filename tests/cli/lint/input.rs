//! What `lint` takes for manifests, and what it refuses.

use indoc::{formatdoc, indoc};

use super::chart::job;
use crate::support::{Sandbox, run};

#[test]
fn what_helm_prints_around_the_manifests_is_skipped() {
    let job = job();
    let rendered = formatdoc! {"
        Pulled: example.com/api:1.0
        Digest: sha256:00
        ---
        # Source: empty.yaml
        ---
        {job}
    "};
    let sandbox = Sandbox::empty().and_file("chart.yaml", rendered);

    sandbox
        .run_line("lint chart.yaml")
        .ok()
        .says(&["0 findings in 1 object"]);
}

/// Pipes the input into `lint`, which must fail and repeat no password.
#[track_caller]
fn assert_input_refused(input: &str, message: &str) {
    let sandbox = Sandbox::empty();
    let refusal = run(&mut sandbox.zonegen(&["lint", "-"]), input.as_bytes());
    refusal.fails(&[message]).never_says("hunter2");
}

#[test]
fn empty_input_never_passes() {
    assert_input_refused("", "did the command before the pipe fail?");
}

#[test]
fn input_that_is_no_manifest_never_passes_and_is_never_quoted() {
    let helm_values = indoc! {"
        replicas: 1
        password: hunter2
    "};
    assert_input_refused(helm_values, "not a manifest");

    let cut_short = indoc! {"
        kind: Secret
        data: {a: hunter2: b"
    };
    assert_input_refused(cut_short, "invalid YAML");

    let list_of_no_objects = indoc! {"
        apiVersion: v1
        kind: List
        items: {a: hunter2}
    "};
    assert_input_refused(list_of_no_objects, "not a manifest");
}

#[test]
fn a_missing_file_is_an_error() {
    Sandbox::empty()
        .run_line("lint absent.yaml")
        .fails(&["cannot read absent.yaml"]);
}
