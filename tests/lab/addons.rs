//! cpin-appset installs a chart from a mirror, and lets go of it without deleting anything.

use crate::charts::crd;
use crate::lab::Lab;

const ZONE: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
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

const WIDGET: &str = "
apiVersion: example.com/v1
kind: Widget
metadata: {name: from-the-chart}
spec:
  version: {{ .Chart.Version }}
  values: {{ toJson .Values }}
";

#[test]
#[ignore = "needs the lab"]
fn an_add_on_is_installed_from_a_mirror_with_its_crd_and_outlives_its_removal() {
    Lab::with_argo(|lab| {
        lab.declare(ZONE, &[("MIRROR", &lab.chart_mirror())]);
        let (values, crd) = (
            "{colour: blue, shape: round, size: 3}",
            crd("example.com/v1", "Widget").to_string(),
        );
        lab.stand_in(
            "main/widgets",
            &[
                ("values.yaml", values),
                ("crds/widget.json", &crd),
                ("templates/widget.yaml", WIDGET),
            ],
        );
        lab.bootstrap();
        lab.converges(&["zone-acme", "cpin-main-guardrails", "cpin-main-widgets"]);
        let widget = lab.get("-n widgets-cpin widget/from-the-chart");
        assert_eq!(
            widget["spec"],
            serde_json::json!({"version": "1.0.0", "values": {"colour": "red", "size": 3}})
        );
        lab.assert_restricted("widgets-cpin");

        let zone = lab.read(crate::support::ZONE_FILE);
        lab.edit(&zone[zone.find("    addons:").unwrap()..], "");
        lab.run(&["diff", "--remote"]).ok().says(&[
            "Application/cpin-main-widgets is deleted",
            "installed stays",
        ]);
        lab.publish(&["--allow-delete", "platform/main/widgets"]);
        lab.converges(&["zone-acme", "cpin-main-guardrails"]);
        assert_eq!(
            lab.names("-n widgets-cpin widgets"),
            ["from-the-chart", "from-the-zone"]
        );
        assert_eq!(
            lab.get("-n widgets-cpin widget/from-the-chart")["metadata"]["uid"],
            widget["metadata"]["uid"]
        );
        assert_eq!(
            lab.get("namespace/widgets-cpin")["status"]["phase"],
            "Active"
        );
    });
}
