//! The setting `waive`: how it is written, who may write it, and how far a waiver reaches.

use indoc::{formatdoc, indoc};

use crate::project_files::PROJECT_FILE;
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with, zone_with_overlay};

const WAIVE_NO_QUOTA: &str = "waive: [{code: no-quota, reason: It has the cluster to itself}]";
const WAIVE_LARGE_DEFAULT: &str = "waive: [{code: default-exceeds-quota, reason: No pod uses it}]";

/// A project with an error that can be waived.
const BLOG_WITH_LARGE_DEFAULT: &str = indoc! {"
    quota: {cpu: 1}
    containerDefaults: {limits: {cpu: 2}}
    environments: {live: {}}
"};

/// The zone with a warning for each of `shop/dev` and `shop/prod`.
fn zone_without_quota() -> Sandbox {
    zone_replacing("    quota: { cpu: 2, memory: 4Gi }\n", "")
}

#[test]
fn a_finding_that_can_be_waived_shows_its_code() {
    zone_without_quota()
        .check()
        .ok()
        .says(&["shop/dev has no quota for CPU or memory [no-quota]"]);
}

#[test]
fn an_environment_inherits_the_waivers_of_its_zone_cluster_and_project() {
    for place in [At::Zone, At::Cluster, At::Project] {
        let sandbox = zone_without_quota().and(place, WAIVE_NO_QUOTA);

        sandbox
            .run_line("check --deny-warnings")
            .ok()
            .never_says("no quota");
    }
}

#[test]
fn an_environments_waiver_does_not_reach_its_neighbour() {
    let sandbox = zone_without_quota().and(At::Dev, WAIVE_NO_QUOTA);

    sandbox
        .check()
        .ok()
        .says(&["shop/prod has no quota"])
        .never_says("shop/dev has no quota");
}

#[test]
fn an_inherited_fault_is_reported_until_every_environment_waives_it() {
    let sandbox = zone_with(At::Project, "containerDefaults: {limits: {cpu: 4}}")
        .and(At::Dev, WAIVE_LARGE_DEFAULT);
    sandbox.check().fails(&["[default-exceeds-quota]"]);

    sandbox.edit("prod: {}", &format!("prod: {{{WAIVE_LARGE_DEFAULT}}}"));
    sandbox.check().ok();
}

#[test]
fn waivers_add_up_and_silence_only_their_own_code() {
    let sandbox = zone_with(At::Zone, WAIVE_NO_QUOTA).and_file(
        PROJECT_FILE,
        "environments: {live: {waive: [{code: empty-project, reason: Unrelated}]}}",
    );
    let sandbox = sandbox.and(At::Projects, "wiki: {}");

    sandbox
        .check()
        .ok()
        .says(&["project `wiki` has no environment"])
        .never_says("no quota");
}

#[test]
fn a_projects_waiver_does_not_reach_another_project() {
    let projects = indoc! {"
        blog: {waive: [{code: empty-project, reason: It starts in May}]}
        wiki: {}
    "};

    zone_with(At::Projects, projects)
        .check()
        .ok()
        .says(&["project `wiki` has no environment"])
        .never_says("project `blog`");
}

#[test]
fn a_clusters_warning_is_waived_on_it_or_on_the_zone_but_not_by_a_project() {
    let waiver = "waive: [{code: no-admission-policies, reason: The upgrade is planned}]";
    let old_cluster = || zone_replacing("1.34", "1.29");

    for place in [At::Zone, At::Cluster] {
        let run = old_cluster().and(place, waiver).check();
        run.ok().never_says("before Kubernetes 1.30");
    }
    let run = old_cluster().and(At::Project, waiver).check();
    run.ok().says(&["before Kubernetes 1.30"]);
}

#[test]
fn a_waiver_for_some_objects_leaves_other_findings_and_a_star_covers_all() {
    let waiving = |object: &str| {
        let waiver = format!("waive: [{{code: no-quota, object: '{object}', reason: Agreed}}]");
        zone_without_quota().and(At::Zone, &waiver).check().ok()
    };

    waiving("Deployment/*").says(&["no quota"]);
    waiving("*").never_says("no quota");
}

#[test]
fn a_waiver_changes_nothing_in_the_target() {
    let sandbox = zone_without_quota().build();
    let without_waiver = sandbox.output();

    assert!(sandbox.and(At::Zone, WAIVE_NO_QUOTA).build().output() == without_waiver);
}

#[test]
fn a_projects_file_may_waive_a_warning() {
    let project = formatdoc! {"
        environments: {{live: {{}}}}
        {WAIVE_NO_QUOTA}
    "};

    let sandbox = Sandbox::acme().and_file(PROJECT_FILE, project);
    sandbox.run_line("check --deny-warnings").ok();
}

#[test]
fn a_projects_file_cannot_waive_an_error() {
    let project = format!("{BLOG_WITH_LARGE_DEFAULT}{WAIVE_LARGE_DEFAULT}");

    Sandbox::acme()
        .and_file(PROJECT_FILE, project)
        .is_refused_in(
            PROJECT_FILE,
            "waive",
            &[
                "cannot waive the error `default-exceeds-quota`",
                "move this waiver to zones/acme/zone.yaml",
                "more than the whole quota",
            ],
        );
}

#[test]
fn the_zones_file_waives_an_error_for_a_project_that_has_waivers_of_its_own() {
    let project = format!("{BLOG_WITH_LARGE_DEFAULT}{WAIVE_NO_QUOTA}");

    zone_with(At::Projects, &format!("blog: {{{WAIVE_LARGE_DEFAULT}}}"))
        .and_file(PROJECT_FILE, project)
        .check()
        .ok();
}

#[test]
fn no_other_list_named_waive_may_be_in_both_files() {
    zone_with(At::Projects, "blog: {vars: {waive: [a]}}")
        .and_file(PROJECT_FILE, "vars: {waive: [b]}")
        .is_refused_in(PROJECT_FILE, "waive", &["set both"]);
}

#[test]
fn a_faulty_waiver_is_refused_with_a_next_step() {
    let cases = [
        ("code: no-qouta, reason: x", "did you mean `no-quota`?"),
        ("code: everything, reason: x", "`zonegen codes` lists them"),
        ("code: secret-in-spec, reason: x", "cannot be waived"),
        ("code: no-quota", "missing `reason`"),
        ("code: no-quota, reason: ' '", "a waiver needs a reason"),
        ("reason: x", "missing `code`"),
        ("code: no-quota, object: api, reason: x", "`Kind/name`"),
        ("code: no-quota, object: Job/, reason: x", "`Kind/name`"),
    ];

    for (fields, message) in cases {
        let run = zone_with(At::Dev, &format!("waive: [{{{fields}}}]"))
            .is_refused_at("waive", &[message]);
        assert_eq!(run.stderr.matches("error: ").count(), 1, "{}", run.stderr);
    }
}

const NODE_PORT: &str = indoc! {"
    apiVersion: v1
    kind: Service
    metadata: {name: sftp}
    spec: {type: NodePort, ports: [{port: 22}]}
"};
const WAIVE_NODE_PORT: &str = "waive: [{code: node-port, reason: The partner needs a fixed port}]";

/// The zone with an overlay that gives every environment a Service of type NodePort.
fn zone_with_node_port() -> Sandbox {
    zone_with_overlay(At::Zone, "resources: [sftp.yaml]")
        .and_file("overlays/tweak/sftp.yaml", NODE_PORT)
}

#[test]
fn a_rule_on_generated_objects_is_waived_for_the_objects_named() {
    let waiver = "waive: [{code: node-port, object: OBJECT, reason: It needs a fixed port}]";
    let waiving = |object| zone_with_node_port().and(At::Zone, &waiver.replace("OBJECT", object));

    zone_with_node_port().check().fails(&["[node-port]"]);
    waiving("Service/sftp").check().ok();
    waiving("service/s*").check().ok();
    waiving("Service/web").check().fails(&["[node-port]"]);
    waiving("Service/sft?").check().fails(&["[node-port]"]);
}

#[test]
fn an_overlays_fault_stays_for_the_environment_that_does_not_waive_it() {
    let sandbox = zone_with_node_port().and(At::Dev, WAIVE_NODE_PORT);

    sandbox.check().fails(&["[node-port]"]);
}

#[test]
fn a_projects_file_waives_a_warning_of_lint_but_not_the_same_rule_in_a_build() {
    let shops_file = "zones/acme/projects/shop.yaml";
    let linted = Sandbox::acme()
        .and_file(shops_file, WAIVE_NODE_PORT)
        .and_file("sftp.yaml", NODE_PORT);
    linted.run_line("lint sftp.yaml").fails(&["[node-port]"]);
    linted
        .run_line("lint --env shop/dev sftp.yaml")
        .ok()
        .says(&["1 waived"]);

    let built = zone_with_node_port().and_file(shops_file, WAIVE_NODE_PORT);
    built
        .check()
        .fails(&["[node-port]", "its waiver must be in zone.yaml"]);
}

#[test]
fn the_zone_waives_what_is_found_in_overlays_and_sealed_files() {
    let sandbox = zone_with_overlay(At::Zone, "{}").build();
    let sealed = sandbox.read("secrets/acme/shop/dev/db.sops.yaml");
    sandbox.write("secrets/acme/shop/dev/old.sops.yaml", sealed);
    sandbox
        .check()
        .ok()
        .says(&["[empty-overlay]", "[undeclared-sealed-file]"]);

    let waivers = indoc! {"
        waive:
          - {code: empty-overlay, reason: It is filled in next}
          - {code: undeclared-sealed-file, reason: It is kept for a rollback}
    "};
    sandbox
        .and(At::Zone, waivers)
        .run_line("check --deny-warnings")
        .ok();
}

#[test]
fn no_waiver_lets_a_build_commit_a_credential() {
    let settings = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: settings}
        data: {DB_PASSWORD: correct-horse}
    "};
    let waiver = "waive: [{code: configmap-credential, reason: It is only a test}]";
    let sandbox = zone_with_overlay(At::Zone, "resources: [settings.yaml]")
        .and_file("overlays/tweak/settings.yaml", settings)
        .and(At::Zone, waiver);

    sandbox
        .run(&["build"])
        .fails(&["[configmap-credential]"])
        .never_says("correct-horse");
    assert!(!sandbox.path("out").exists());
}
