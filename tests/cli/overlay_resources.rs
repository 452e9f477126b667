//! Where an overlay's extra resources go, and what its labels reach.

use indoc::{formatdoc, indoc};

use crate::built::{DEV, PROD};
use crate::support::Sandbox;
use crate::zone::{At, zone_with_overlay};

const RESOURCES_FILE: &str = "overlays/tweak/all.yaml";

/// The cluster's overlay adds a label and three resources: one with no namespace, one that is
/// cluster-wide, and one for prod's namespace.
fn built_with_three_resources() -> Sandbox {
    let overlay = indoc! {"
        resources: [all.yaml]
        labels: [pairs: {team: platform}]
    "};
    let resources = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: extra

        ---
        {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: only, namespace: shop-prod}}
    "};
    zone_with_overlay(At::Cluster, overlay)
        .and_file(RESOURCES_FILE, resources)
        .build()
}

#[test]
fn a_resource_with_no_namespace_goes_to_each_environment() {
    let sandbox = built_with_three_resources();

    let in_dev = sandbox.object(DEV, "ConfigMap/extra");
    assert_eq!(in_dev["metadata"]["namespace"], "shop-dev");
    let in_prod = sandbox.object(PROD, "ConfigMap/extra");
    assert_eq!(in_prod["metadata"]["namespace"], "shop-prod");
}

#[test]
fn a_resource_that_is_cluster_wide_or_names_its_namespace_goes_once() {
    let whole_zone = built_with_three_resources().object_names("");

    for resource in ["PriorityClass/high", "ConfigMap/only"] {
        let copies = whole_zone.iter().filter(|name| *name == resource).count();
        assert_eq!(copies, 1, "{resource}");
    }
}

#[test]
fn a_cluster_wide_resource_that_only_one_environment_makes_goes_there() {
    let template = indoc! {r#"
        {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1}
        {% if environment?.name == "prod" %}
        ---
        {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 9}
        {% endif %}
    "#};
    let sandbox = zone_with_overlay(At::Cluster, "resources: [classes.yaml.tera]")
        .and_file("overlays/tweak/classes.yaml.tera", template)
        .build();

    assert_eq!(
        sandbox.object("platform/main", "PriorityClass/low")["value"],
        1
    );
    assert_eq!(sandbox.object(PROD, "PriorityClass/high")["value"], 9);
}

#[test]
fn labels_reach_added_and_generated_objects_alike() {
    let sandbox = built_with_three_resources();

    for object in [
        sandbox.object("platform/main", "PriorityClass/high"),
        sandbox.object(PROD, "ConfigMap/only"),
        sandbox.object(DEV, "NetworkPolicy/api-hook"),
    ] {
        assert_eq!(object["metadata"]["labels"]["team"], "platform");
    }
}

#[test]
fn a_resource_for_an_environment_out_of_scope_is_not_dropped_silently() {
    let resources = indoc! {"
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: extra
        ---
        {apiVersion: v1, kind: ConfigMap, metadata: {name: stray, namespace: shop-prod}}
    "};
    let sandbox =
        zone_with_overlay(At::Dev, "resources: [all.yaml]").and_file(RESOURCES_FILE, resources);

    sandbox
        .check()
        .ok()
        .says(&["added nowhere", "overlays/tweak/all.yaml:6:"])
        .never_says("all.yaml:1:");
}

#[test]
fn removing_a_resource_that_may_hold_data_needs_consent() {
    let stays = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}}";

    for (version, kind) in [
        ("example.com/v1", "Cluster"),
        ("v1", "Namespace"),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
    ] {
        let both = formatdoc! {"
            {stays}
            ---
            apiVersion: {version}
            kind: {kind}
            metadata:
              name: data
        "};
        let sandbox = zone_with_overlay(At::Zone, "resources: [all.yaml]")
            .and_file(RESOURCES_FILE, both)
            .build();

        sandbox.write(RESOURCES_FILE, stays);

        sandbox
            .run(&["build"])
            .fails(&[&format!("{kind}/data"), "--allow-delete"]);
    }
}
