//! How faults in the spec are reported: each with its file, its line and a next step, and all of
//! them in one run.

use indoc::indoc;

use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, zone_replacing, zone_with};

#[test]
fn an_error_reads_like_a_compilers() {
    let run = zone_with(At::Dev, "namesapce: shop")
        .run(&["build"])
        .exits(1);

    let expected = indoc! {"
        error: unknown field `namesapce`
          --> zones/acme/zone.yaml:33:9
           |
        33 |         namesapce: shop
           |         ^^^^^^^^^
           |
           = help: did you mean `namespace`?
    "};
    assert_eq!(run.stderr, expected);
    assert_eq!(run.stdout, "");
}

#[test]
fn one_run_reports_every_fault_once_and_writes_nothing() {
    let two_typos = indoc! {"
        namesapce: shop
        cluster: mian
    "};
    let sandbox = zone_with(At::Dev, two_typos).and(At::Zone, "overlays: [absent]");
    sandbox.edit("memory: 4Gi", "memory: 4");
    sandbox.edit("ports: [8000]", "ports: [80000]");
    sandbox.edit("distribution: rke2", "distribution: rke");

    let faults = [
        "namesapce",
        "mian",
        "overlays/absent",
        "`4Gi`",
        "80000",
        "`rke2`",
    ];
    let run = sandbox.run(&["build"]).fails(&faults);

    assert_eq!(run.stderr.matches("error: ").count(), 6, "{}", run.stderr);
    assert!(!sandbox.path("out").exists());
    assert!(!sandbox.path("secrets").exists());
}

/// The zones `acme` and `beta`, with the same fault in each.
fn two_faulty_zones() -> Sandbox {
    let sandbox = zone_with(At::Dev, "protect: true");
    let beta = sandbox.read(ZONE_FILE).replace("name: acme", "name: beta");
    sandbox.and_file("zones/beta/zone.yaml", beta)
}

#[test]
fn the_faults_of_every_zone_are_reported_together() {
    two_faulty_zones()
        .check()
        .fails(&["zones/acme/zone.yaml:", "zones/beta/zone.yaml:"]);
}

#[test]
fn one_zone_of_several_is_chosen_by_its_name() {
    let sandbox = two_faulty_zones();

    sandbox
        .run_line("check beta")
        .exits(1)
        .never_says("zones/acme");
    sandbox
        .run_line("check betta")
        .fails(&["did you mean `beta`?"]);
    sandbox.run_line("reach").fails(&["--zone"]);
}

#[test]
fn a_folder_with_no_zone_points_to_init() {
    Sandbox::empty()
        .check()
        .fails(&["no zone in", "zonegen init"]);
}

#[test]
fn an_empty_zone_file_lacks_its_api_version() {
    Sandbox::with("")
        .check()
        .fails(&["missing `apiVersion`", ZONE_FILE]);
}

#[test]
fn the_target_has_no_default() {
    let zone = indoc! {"
        apiVersion: zonegen/v1
        kind: Zone
        name: acme
    "};
    Sandbox::with(zone).check().fails(&["missing `target`"]);
}

#[test]
fn the_kubernetes_version_has_no_default() {
    zone_replacing("    kubernetes: \"1.34\"\n", "")
        .is_refused_at("  main:", &["missing `kubernetes`"]);
}

#[test]
fn the_sops_operator_is_not_installed_unasked() {
    zone_replacing("      sops: {}\n", "")
        .is_refused_at("  main:", &["no SOPS operator", "`sops: {}`"]);
}

#[test]
fn with_two_clusters_neither_is_the_default() {
    let sandbox = zone_with(At::Clusters, "edge: {kubernetes: '1.33'}");

    sandbox
        .is_refused_at("dev: {}", &["which runs Argo CD", "missing `cluster`"])
        .never_says("has secrets but");
}

#[test]
fn a_second_cluster_has_no_default_address() {
    zone_with(At::Clusters, "edge: {kubernetes: '1.33'}")
        .and(At::Zone, "argocd: {cluster: main}")
        .is_refused_at("edge:", &["no address for cluster `edge`"]);
}

/// Replaces `old` with text that holds a password. The error points there, and hides the password.
#[track_caller]
fn assert_refused_and_hidden(old: &str, new: &str) {
    zone_replacing(old, new)
        .is_refused_at(new, &[])
        .never_says("hunter2");
}

#[test]
fn a_secret_typed_into_the_spec_is_refused_and_not_repeated() {
    for origin in [
        "hunter2hunter2",
        "{ value: hunter2hunter2 }",
        "{ literal: hunter2hunter2 }",
    ] {
        assert_refused_and_hidden("{ generate: 32 }", origin);
    }
    for source_fields in [
        "path: chart, values: {db: {password: hunter2hunter2}}",
        "path: chart, values: {env: [{name: API_TOKEN, value: hunter2hunter2}]}",
        "path: chart, password: hunter2hunter2",
    ] {
        assert_refused_and_hidden("path: chart", source_fields);
    }
    assert_refused_and_hidden(
        "https://git.example.com",
        "https://me:hunter2hunter2@git.example.com",
    );
    assert_refused_and_hidden(
        "recipients: [",
        "recipients: [AGE-SECRET-KEY-1hunter2hunter2, ",
    );
}

#[test]
fn warnings_do_not_stop_a_build() {
    let without_quota = zone_replacing("    quota: { cpu: 2, memory: 4Gi }\n", "");
    let sandbox = without_quota.and(At::Projects, "idle: {}");

    sandbox.run(&["build"]).ok().says(&[
        "warning: shop/dev has no quota",
        "warning: project `idle` has no environment",
    ]);
}
