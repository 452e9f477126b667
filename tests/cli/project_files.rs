//! A project in a file of its own, beside zone.yaml: how it is found, and how the two combine.
//! What its owner may not do is in `tenants`.

use indoc::{formatdoc, indoc};

use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, zone_with};

/// The file of the project `blog`.
pub const PROJECT_FILE: &str = "zones/acme/projects/blog.yaml";

#[test]
fn a_project_builds_the_same_from_a_file_of_its_own() {
    let sandbox = Sandbox::acme().build();
    let from_one_file = sandbox.output();

    let zone = sandbox.read(ZONE_FILE);
    let (rest_of_zone, project) = zone.split_once("projects:\n  shop:\n").unwrap();
    sandbox.write(ZONE_FILE, rest_of_zone);
    sandbox.write("zones/acme/projects/shop.yml", project);
    sandbox.write("zones/acme/projects/README.md", "One file to a project.");

    assert!(sandbox.build().output() == from_one_file);
}

#[test]
fn the_zones_file_adds_guards_to_a_projects_file() {
    let in_zone_file = indoc! {"
        blog:
          environments:
            qa:
              podSecurity: {level: baseline, reason: Old image}
    "};

    for no_settings in ["", "~", "null", "{}"] {
        let project = formatdoc! {"
            environments:
              qa: {no_settings}
        "};
        let sandbox = zone_with(At::Projects, in_zone_file)
            .and_file(PROJECT_FILE, project)
            .build();

        let namespace = sandbox.object("environments/blog", "Namespace/blog-qa");
        let labels = &namespace["metadata"]["labels"];
        assert_eq!(labels["pod-security.kubernetes.io/enforce"], "baseline");
    }
}

#[test]
fn a_projects_file_cannot_override_what_the_zones_file_says_of_it() {
    let sandbox = zone_with(At::Projects, "blog: {quota: {cpu: 1}}")
        .and_file(PROJECT_FILE, "quota: {cpu: 64}");

    let in_zone_file = sandbox.position_of(ZONE_FILE, "blog:");
    sandbox.is_refused_in(PROJECT_FILE, "cpu", &["set both", &in_zone_file]);
}

#[test]
fn a_variable_named_use_is_no_list_of_presets() {
    zone_with(At::Projects, "blog: {vars: {use: [a]}}")
        .and_file(PROJECT_FILE, "vars: {use: [b]}")
        .is_refused_in(PROJECT_FILE, "vars", &["set both"]);
}

#[test]
fn a_stray_file_among_the_projects_is_not_ignored() {
    for name in ["blog.yaml.txt", "blog", "blog.json"] {
        let sandbox = Sandbox::acme().and_file(&format!("zones/acme/projects/{name}"), "{}");

        sandbox
            .check()
            .fails(&[&format!("{name} is not a project")]);
    }
}

#[test]
fn a_project_cannot_have_two_files() {
    let sandbox = Sandbox::acme()
        .and_file("zones/acme/projects/blog.yaml", "")
        .and_file("zones/acme/projects/blog.yml", "");

    sandbox.check().fails(&["blog.yaml and", "keep one"]);
}

#[test]
fn the_schema_may_lie_among_the_projects() {
    let sandbox = Sandbox::acme().and_file("zones/acme/projects/project.schema.json", "{}");

    sandbox.check().ok();
}
