//! What the API server would refuse is refused at the line that the user wrote.
//!
//! `tests/reference/schemas.rs` holds the verdicts themselves against a real server.

use indoc::indoc;

use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, OVERLAY_FILE, zone_with, zone_with_overlay};

const RESOURCE_FILE: &str = "overlays/tweak/extra.yaml";

const BUDGET: &str = indoc! {"
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: api
    spec:
      selector: {matchLabels: {app: api}}
      minAvailable: 1
"};

fn zone_with_resource(manifests: &str) -> Sandbox {
    zone_with_overlay(At::Dev, "resources: [extra.yaml]").and_file(RESOURCE_FILE, manifests)
}

#[test]
fn an_unknown_field_is_refused_with_the_nearest_known_one() {
    zone_with_resource(BUDGET).check().ok();
    zone_with_resource(&BUDGET.replace("minAvailable", "minAvaliable")).is_refused_in(
        RESOURCE_FILE,
        "minAvaliable",
        &[
            "unknown field `spec.minAvaliable` of PodDisruptionBudget/api",
            "did you mean `minAvailable`?",
        ],
    );
}

#[test]
fn a_version_that_is_not_served_is_refused_with_the_one_that_is() {
    zone_with_resource(&BUDGET.replace("v1", "v1beta1")).is_refused_in(
        RESOURCE_FILE,
        "v1beta1",
        &["Kubernetes 1.34 does not serve", "is `policy/v1`"],
    );
}

#[test]
fn every_slip_is_reported_in_one_run_each_at_its_own_item() {
    let sandbox = zone_with_resource(indoc! {"
        apiVersion: networking.k8s.io/v1
        kind: Ingress
        metadata: {name: api}
        spec:
          rules:
            - http:
                paths:
                  - path: /
                    pathType: Prefix
                    backend: {service: {name: api, port: {number: '80'}}}
                  - path: /docs
                    pathType: prefix
                    backend: {service: {name: docs, port: {number: 80}}}
    "});
    let choices = "one of `Exact`, `ImplementationSpecific`, `Prefix`";
    sandbox.is_refused_in(
        RESOURCE_FILE,
        "prefix",
        &["http.paths[1].pathType`", choices],
    );
    sandbox.is_refused_in(
        RESOURCE_FILE,
        "'80'",
        &["must be a whole number", "remove its quotes"],
    );
}

#[test]
fn a_slip_in_a_merge_patch_is_refused_at_its_line() {
    let overlay = indoc! {"
        patches:
          - target: {kind: ResourceQuota}
            patch: |
              spec:
                hard:
                  pods: 5
                  requests.storage: 10GB
    "};
    zone_with_overlay(At::Dev, overlay).is_refused_in(
        OVERLAY_FILE,
        "10GB",
        &["must be a quantity"],
    );
}

#[test]
fn a_slip_in_a_json_patch_of_an_application_is_refused_at_its_operation() {
    let overlay = indoc! {"
        patches:
          - target: {kind: Application, name: shop-main-dev-api}
            patch:
              - {op: add, path: /spec/revisionHistoryLimit, value: 3}
              - {op: add, path: /spec/syncPolicy/automated/selfheal, value: true}
    "};
    zone_with_overlay(At::Dev, overlay).is_refused_in(
        OVERLAY_FILE,
        "selfheal",
        &["did you mean `selfHeal`?"],
    );
}

#[test]
fn a_slip_in_a_patch_of_a_migration_is_refused() {
    let overlay = indoc! {"
        patches:
          - target: {kind: Job}
            patch:
              spec:
                backoffLimit: '3'
    "};
    zone_with_overlay(At::Dev, overlay)
        .and(
            At::App,
            "preSync: {migration: {image: 'registry.example.com/api:1'}}",
        )
        .is_refused_in(OVERLAY_FILE, "backoffLimit", &["must be a whole number"]);
}

#[test]
fn a_slip_in_a_template_is_refused_at_the_templates_own_line() {
    let file = "overlays/tweak/extra.yaml.tera";
    let template = "{# Lines\nthat are not\nrendered -#}\n".to_owned()
        + &BUDGET.replace("minAvailable", "minimum");
    zone_with_overlay(At::Dev, "resources: [extra.yaml.tera]")
        .and_file(file, template)
        .is_refused_in(file, "minimum", &["unknown field `spec.minimum`"]);
}

#[test]
fn fields_that_contradict_each_other_are_refused() {
    let sandbox = zone_with_resource(indoc! {"
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          selector: {matchLabels: {app: wev}}
          template:
            metadata: {labels: {app: web}}
            spec:
              containers:
                - name: web
                  image: web:1
                  resources:
                    requests: {memory: 1Gi}
                    limits: {memory: 512Mi}
                  volumeMounts: [{name: data, mountPath: /data}]
    "});
    sandbox.is_refused_in(RESOURCE_FILE, "wev", &["does not match its own pods"]);
    sandbox.is_refused_in(RESOURCE_FILE, "1Gi", &["is above its limit"]);
    sandbox.is_refused_in(RESOURCE_FILE, "/data", &["names no volume"]);
}

#[test]
fn what_the_server_takes_beyond_its_schema_passes() {
    zone_with_resource(indoc! {"
        apiVersion: v1
        kind: LimitRange
        metadata: {name: more, creationTimestamp: null, labels: null}
        spec:
          limits: [{type: Pod, max: {cpu: 2.5, memory: '1e+09'}, min: null}]
    "})
    .check()
    .ok();
}

#[test]
fn an_add_ons_kind_is_certain_only_where_the_zone_has_the_add_on() {
    let certificate = indoc! {"
        apiVersion: cert-manager.io/v1
        kind: Certificate
        metadata: {name: api}
        spec:
          secretName: api-tls
          issuerRef: {name: acme}
          fromALaterVersion: true
    "};
    zone_with_resource(certificate)
        .check()
        .ok()
        .says(&["warning: unknown field"]);
    zone_with_resource(certificate)
        .and(At::Addons, "cert-manager: {}")
        .is_refused_in(
            RESOURCE_FILE,
            "fromALaterVersion",
            &["error: unknown field"],
        );
}

#[test]
fn a_manifest_that_may_only_change_an_existing_object_builds_with_a_warning() {
    let class = indoc! {"
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata:
          name: local-path
          annotations: {storageclass.kubernetes.io/is-default-class: 'false'}
    "};
    let replicas = indoc! {"
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: coredns, namespace: kube-system}
        spec: {replicas: 3}
    "};
    for partial in [class, replicas] {
        zone_with_overlay(At::Cluster, "resources: [extra.yaml]")
            .and_file(RESOURCE_FILE, partial)
            .check()
            .ok()
            .says(&["unless it is applied over a whole one"]);
    }
    zone_with_resource(&replicas.replace("kube-system", "shop-dev"))
        .check()
        .fails(&["lacks `selector`"]);
}

#[test]
fn a_waiver_lets_a_field_through() {
    let waiver =
        "waive: [{code: unknown-object-field, field: /spec/extra, reason: Our fork has it}]";
    zone_with_resource(&format!("{BUDGET}  extra: 1\n"))
        .and(At::Zone, waiver)
        .check()
        .ok();
}

#[test]
fn check_judges_the_zone_on_another_minor_and_changes_nothing() {
    let sandbox = zone_with_overlay(At::Cluster, "resources: [extra.yaml]").and_file(
        RESOURCE_FILE,
        indoc! {"
            apiVersion: flowcontrol.apiserver.k8s.io/v1beta3
            kind: FlowSchema
            metadata: {name: batch}
            spec: {priorityLevelConfiguration: {name: workload-low}}
        "},
    );
    sandbox.edit("1.34", "1.31");
    let sandbox = sandbox.build();
    let zone = sandbox.read(ZONE_FILE);

    sandbox.run_line("check --kubernetes 1.30").ok();
    sandbox.run_line("check --kubernetes 1.35").fails(&[
        "Kubernetes 1.35 does not serve FlowSchema",
        "`flowcontrol.apiserver.k8s.io/v1`",
    ]);
    assert_eq!(sandbox.read(ZONE_FILE), zone);
}

#[test]
fn a_minor_that_zonegen_does_not_know_is_not_judged() {
    let sandbox = zone_with(At::Zone, "description: Any zone");
    for minor in ["1.24", "1.99", "latest"] {
        sandbox
            .run(&["check", "--kubernetes", minor])
            .exits(2)
            .says(&["knows 1.25 to"]);
    }
}

#[test]
fn lint_prints_no_value_of_a_secret() {
    let secret = indoc! {"
        apiVersion: v1
        kind: Secret
        metadata: {name: db}
        data: {password: 'not base64 at all'}
        stringData: {token:not-at-all, user: me}
    "};
    Sandbox::empty()
        .and_file("secret.yaml", secret)
        .run_line("lint secret.yaml")
        .fails(&[
            "secret.yaml:4:",
            "`data.password` of Secret/db must be base64",
        ])
        .says(&["`stringData` of Secret/db has an invalid key"])
        .never_says("at all")
        .never_says("at-all");
}
