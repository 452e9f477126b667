//! What an overlay's patches can do: how they are written, what they select, and in what order.

use indoc::{formatdoc, indoc};

use crate::built::{DEV, PROD, list, text};
use crate::support::Sandbox;
use crate::zone::{At, OVERLAY_FILE, zone_with_overlay};

/// A zone whose dev has an overlay with these patches, headed as a kustomization.yaml is.
fn zone_with_kustomization(patches: &str) -> Sandbox {
    let head = indoc! {"
        apiVersion: kustomize.config.k8s.io/v1beta1
        kind: Kustomization
    "};
    zone_with_overlay(At::Dev, &format!("{head}{patches}"))
}

/// Builds, and asserts that dev's quota gained `pods: 9` and kept the rest, and prod's did not.
#[track_caller]
fn assert_only_dev_gets_9_pods(sandbox: Sandbox) {
    let sandbox = sandbox.build();

    let dev = sandbox.object(DEV, "ResourceQuota/quota");
    assert_eq!(dev["spec"]["hard"]["pods"], "9");
    assert_eq!(dev["spec"]["hard"]["limits.cpu"], "2");

    let prod = sandbox.object(PROD, "ResourceQuota/quota");
    assert!(prod["spec"]["hard"]["pods"].is_null());
}

#[test]
fn a_patch_may_be_operations_in_a_string_of_yaml() {
    let sandbox = zone_with_kustomization(indoc! {"
        patches:
        - target: {kind: ResourceQuota}
          patch: |-
            - op: add
              path: /spec/hard/pods
              value: '9'
    "});
    assert_only_dev_gets_9_pods(sandbox);
}

#[test]
fn a_patch_may_be_operations_in_a_string_of_json() {
    let sandbox = zone_with_kustomization(indoc! {r#"
        patches:
        - target: {version: v1, name: 'quo.*'}
          patch: '[{"op": "add", "path": "/spec/hard/pods", "value": "9"}]'
    "#});
    assert_only_dev_gets_9_pods(sandbox);
}

#[test]
fn a_patch_may_be_fields_to_merge() {
    let sandbox = zone_with_kustomization(indoc! {"
        patches:
        - target: {kind: ResourceQuota, namespace: shop-dev}
          patch: {spec: {hard: {pods: '9'}}}
    "});
    assert_only_dev_gets_9_pods(sandbox);
}

#[test]
fn a_patch_may_name_its_own_target() {
    let sandbox = zone_with_kustomization(indoc! {"
        patches:
        - patch:
            apiVersion: v1
            kind: ResourceQuota
            metadata: {name: quota}
            spec: {hard: {pods: '9'}}
    "});
    assert_only_dev_gets_9_pods(sandbox);
}

#[test]
fn a_patch_may_be_a_file() {
    let sandbox = zone_with_kustomization(indoc! {"
        patches:
        - path: quota.yaml
    "});
    let patch = indoc! {"
        apiVersion: v1
        kind: ResourceQuota
        metadata: {name: quota}
        spec: {hard: {pods: '9'}}
    "};
    assert_only_dev_gets_9_pods(sandbox.and_file("overlays/tweak/quota.yaml", patch));
}

#[test]
fn a_patch_may_be_a_template() {
    let sandbox = zone_with_kustomization(indoc! {"
        patches:
        - {target: {kind: ResourceQuota}, path: quota.yaml.tera}
    "});
    let template = indoc! {"
        spec:
          hard:
            pods: {{ 9 | quote }}
    "};
    assert_only_dev_gets_9_pods(sandbox.and_file("overlays/tweak/quota.yaml.tera", template));
}

/// The names of dev's objects that a patch with this target reaches.
fn selected_by(target: &str) -> Vec<String> {
    let add_label = "{metadata: {labels: {hit: here}}}";
    let overlay = formatdoc! {"
        patches:
          - target: {target}
            patch: {add_label}
    "};
    let objects = zone_with_overlay(At::Dev, &overlay).build().objects(DEV);

    objects
        .iter()
        .filter(|object| object["metadata"]["labels"]["hit"] == "here")
        .map(|object| text(&object["metadata"]["name"]).to_owned())
        .collect()
}

#[test]
fn a_target_selects_by_group_label_and_annotation() {
    assert_eq!(
        selected_by("{labelSelector: 'zonegen/project in (shop, bank),!other', kind: Name.*}"),
        ["shop-dev"]
    );
    assert_eq!(
        selected_by("{annotationSelector: argocd.argoproj.io/sync-wave=-1}"),
        ["default-deny"]
    );
    assert_eq!(
        selected_by("{group: networking.k8s.io, name: allow-.*}"),
        ["allow-dns", "allow-same-namespace"]
    );
}

const MIGRATION_WITH_ONE_VARIABLE: &str = "preSync: {migration: {image: 'api:1', env: {A: a}}}";

#[test]
fn lists_merge_by_key() {
    let overlay = indoc! {"
        patches:
          - target: {kind: Job}
            patch:
              spec: {template: {spec: {containers: [{name: migrate, env: [{name: B, value: b}]}]}}}
    "};
    let sandbox = zone_with_overlay(At::Dev, overlay)
        .and(At::App, MIGRATION_WITH_ONE_VARIABLE)
        .build();

    let job = sandbox.object(DEV, "Job/api-migrate");
    let container = &job["spec"]["template"]["spec"]["containers"][0];
    assert_eq!(list(&container["env"]).len(), 2);
}

#[test]
fn a_plain_merge_replaces_a_list() {
    let overlay = indoc! {"
        patches:
          - {target: {kind: Job}, type: merge, patch: {spec: {template: {spec: {containers: [
              {name: migrate, env: [{name: B, value: b}]}
            ]}}}}}
    "};
    let sandbox = zone_with_overlay(At::Dev, overlay).and(At::App, MIGRATION_WITH_ONE_VARIABLE);

    // The container is replaced whole, so it loses its security context.
    sandbox.is_refused_in(OVERLAY_FILE, "type: merge", &["pod-security"]);
}

#[test]
fn a_patch_can_remove_a_field_or_an_object() {
    let overlay = indoc! {"
        patches:
          - target: {kind: ResourceQuota}
            patch: {spec: {hard: {limits.cpu: null}}}
          - patch:
              $patch: delete
              apiVersion: v1
              kind: LimitRange
              metadata: {name: container-defaults}
          - target: {kind: Nothing}
            optional: true
            patch: {spec: {}}
    "};
    let sandbox = zone_with_overlay(At::Dev, overlay).build();

    let quota = sandbox.object(DEV, "ResourceQuota/quota");
    assert!(quota["spec"]["hard"].get("limits.cpu").is_none());
    assert!(!sandbox.has_object(DEV, "LimitRange/container-defaults"));
}

/// Attaches an overlay that appends its own name to the finalizers of the app's Application.
fn attach_signing_overlay(sandbox: Sandbox, place: At, name: &str) -> Sandbox {
    let overlay = formatdoc! {"
        patches:
          - target:
              kind: Application
              name: .*-api
            patch:
              - op: add
                path: /metadata/finalizers/-
                value: {name}
    "};
    sandbox
        .and(place, &format!("overlays: [{name}]"))
        .and_file(&format!("overlays/{name}/overlay.yaml"), overlay)
}

#[test]
fn overlays_apply_from_the_zone_inwards() {
    let mut sandbox = Sandbox::acme();
    sandbox = attach_signing_overlay(sandbox, At::Dev, "dev");
    sandbox = attach_signing_overlay(sandbox, At::Zone, "zone");
    sandbox = attach_signing_overlay(sandbox, At::Project, "project");
    sandbox = attach_signing_overlay(sandbox, At::Cluster, "cluster");

    let application = sandbox.build().object(DEV, "Application/shop-main-dev-api");

    // The first finalizer is Argo CD's own.
    let added = &list(&application["metadata"]["finalizers"])[1..];
    assert_eq!(added, ["zone", "cluster", "project", "dev"]);
}

#[test]
fn a_patch_to_an_apps_policy_reaches_its_hook_copy_once() {
    let add_rule =
        "{op: add, path: /spec/egress/-, value: {to: [ipBlock: {cidr: 203.0.113.0/24}]}}";

    // The second name matches the copy as well as the policy.
    for name in ["api-allow", "api-.*"] {
        let overlay = formatdoc! {"
            patches:
              - target:
                  name: {name}
                patch: [{add_rule}]
        "};
        let sandbox = zone_with_overlay(At::Dev, &overlay).build();

        for policy in ["NetworkPolicy/api-allow", "NetworkPolicy/api-hook"] {
            let written = sandbox.object(DEV, policy).to_string();
            assert_eq!(written.matches("203.0.113.0/24").count(), 1, "{written}");
        }
    }
}

#[test]
fn a_patch_selects_by_a_label_that_an_earlier_one_gave_but_not_a_later_one() {
    let overlay = indoc! {"
        patches:
          - target: {labelSelector: tier=gold}
            patch: {metadata: {annotations: {early: 'yes'}}}
            optional: true
          - target: {kind: Namespace, name: shop-dev}
            patch: {metadata: {labels: {tier: gold}}}
          - target: {labelSelector: tier=gold}
            patch: {metadata: {annotations: {late: 'yes'}}}
    "};
    let sandbox = zone_with_overlay(At::Project, overlay).build();

    let annotations = &sandbox.object(DEV, "Namespace/shop-dev")["metadata"]["annotations"];
    assert_eq!(annotations["late"], "yes");
    assert!(annotations.get("early").is_none());
}

#[test]
fn a_json_patch_with_no_operation_builds_with_a_warning() {
    let overlay = "patches: [{target: {kind: Namespace}, patch: []}]";

    let checked = zone_with_overlay(At::Dev, overlay).check().ok();
    assert!(checked.stderr.contains("warning: this patch is empty"));
}
