//! The ApplicationSet of the add-ons, cpin-appset, installs a chart from a mirror, and lets go of
//! it without deleting anything.

use indoc::indoc;
use serde_json::json;

use crate::argo::is_retrying;
use crate::charts::crd;
use crate::lab::Lab;
use crate::support::ZONE_FILE;

const ZONE_BODY: &str = r#"
mirrors:
  https://charts.example.com: MIRROR
clusters:
  main:
    kubernetes: "1.34"
    addons:
      widgets:
        repo: https://charts.example.com
        chart: widget-operator
        version: 1.0.0
        values: { colour: red, shape: null }
        resources:
          - { apiVersion: example.com/v1, kind: Widget, metadata: { name: from-the-zone } }
"#;

/// A Widget that shows the version and the values that the chart was installed with.
const WIDGET_TEMPLATE: &str = indoc! {"
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: from-the-chart}
    spec:
      version: {{ .Chart.Version }}
      values: {{ toJson .Values }}
"};

const CHARTS_WIDGET: &str = "-n widgets-cpin widget/from-the-chart";

#[test]
#[ignore = "needs the lab"]
fn an_add_on_is_installed_from_a_mirror_with_its_crd_and_outlives_its_removal() {
    Lab::with_argo(|lab| {
        declare_the_add_on_and_mirror_its_chart(lab);
        lab.bootstrap();

        the_chart_is_installed_with_the_values_of_the_zone(lab);
        status_says_how_to_leave_an_upgrade_that_failed(lab);
        removing_the_add_on_leaves_what_it_installed(lab);
    });
}

fn declare_the_add_on_and_mirror_its_chart(lab: &Lab) {
    lab.declare_with_mirror(ZONE_BODY);

    let widget_crd = crd("example.com/v1", "Widget").to_string();
    lab.mirror_addon_chart(
        "main/widgets",
        &[
            ("values.yaml", "{colour: blue, shape: round, size: 3}"),
            ("crds/widget.json", &widget_crd),
            ("templates/widget.yaml", WIDGET_TEMPLATE),
        ],
    );
}

fn the_chart_is_installed_with_the_values_of_the_zone(lab: &Lab) {
    lab.converges(&["zone-acme", "cpin-main-guardrails", "cpin-main-widgets"]);

    // The zone replaces the chart's colour, removes its shape and leaves its size.
    assert_eq!(
        lab.get(CHARTS_WIDGET)["spec"],
        json!({"version": "1.0.0", "values": {"colour": "red", "size": 3}})
    );
    lab.assert_restricted("widgets-cpin");
}

fn status_says_how_to_leave_an_upgrade_that_failed(lab: &Lab) {
    let refused = "{apiVersion: v1, kind: ConfigMap, metadata: {name: Not_A_Name}}";
    let widget_crd = crd("example.com/v1", "Widget").to_string();
    let files = [
        ("crds/widget.json", widget_crd.as_str()),
        ("templates/new.yaml", refused),
    ];
    lab.mirror_chart("widget-operator", "2.0.0", &files);
    lab.edit("version: 1.0.0", "version: 2.0.0");
    lab.publish();
    lab.kubectl(
        "annotate application/cpin-main-widgets argocd.argoproj.io/refresh=hard --overwrite",
    );
    lab.until_application("cpin-main-widgets", "retries", is_retrying);

    lab.edit("version: 2.0.0", "version: 1.0.0");
    lab.publish();
    lab.end_the_sync_as_status_says();
    lab.converges(&["zone-acme", "cpin-main-guardrails", "cpin-main-widgets"]);
}

fn removing_the_add_on_leaves_what_it_installed(lab: &Lab) {
    let widget_before = lab.get(CHARTS_WIDGET);

    let zone = lab.read(ZONE_FILE);
    let (without_addons, _) = zone.split_once("    addons:").unwrap();
    lab.write(ZONE_FILE, without_addons);
    lab.run(&["diff", "--remote"]).ok().says(&[
        "Application/cpin-main-widgets is deleted",
        "installed stays",
    ]);
    lab.publish_deleting(&["platform/main/widgets"]);
    lab.converges(&["zone-acme", "cpin-main-guardrails"]);

    assert_eq!(
        lab.names("-n widgets-cpin widgets"),
        ["from-the-chart", "from-the-zone"]
    );
    assert_eq!(
        lab.get(CHARTS_WIDGET)["metadata"]["uid"],
        widget_before["metadata"]["uid"]
    );
    let namespace = lab.get("namespace/widgets-cpin");
    assert_eq!(namespace["status"]["phase"], "Active");
}
