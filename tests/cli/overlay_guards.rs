//! What overlays cannot do. Every refusal points at the overlay's line.

use std::fs;
use std::os::unix::fs::symlink;

use crate::spec::{At, OVERLAY_FILE, overlaid};

const RESOURCE: &str = "overlays/tweak/extra.yaml";

#[track_caller]
fn refused(place: At, cases: &[(&str, &str, &str)]) {
    for (target, patch, words) in cases {
        let overlay = format!("patches:\n  - {{target: {{{target}}}, patch: {patch}}}\n");
        overlaid(place, &overlay).refuses_in(OVERLAY_FILE, "target", &[words]);
    }
}

#[test]
fn a_patch_that_does_not_apply_is_an_error() {
    let cases = [
        ("kind: Deployment", "{spec: {}}", "matches no object"),
        (
            "kind: Namespace, name: shop-prod",
            "{spec: {}}",
            "matches no object",
        ),
        ("kind: Namespace, name: '*'", "{spec: {}}", "write `.*`"),
        ("kinds: Namespace", "{spec: {}}", "did you mean `kind`?"),
        (
            "kind: ResourceQuota",
            "[{op: replace, path: /spec/hard/pods, value: '9'}]",
            "ResourceQuota/quota has no",
        ),
        (
            "kind: Namespace",
            "[{op: add, path: /metadata/labels/example.com/team, value: a}]",
            "example.com~1team",
        ),
        (
            "name: api-allow",
            "[{op: add, path: /spec/egress/5, value: {}}]",
            "appends at /spec/egress/-",
        ),
        (
            "kind: Namespace",
            "[{op: add, path: /spec/a/b, value: a}]",
            "makes no parents",
        ),
        (
            "kind: Namespace",
            "[{op: test, path: /kind, value: Pod}]",
            "fails on Namespace/shop-dev",
        ),
        (
            "kind: Namespace",
            "[{op: add, path: /spec}]",
            "incomplete `add`",
        ),
        ("kind: Namespace", "[{op: delete, path: /spec}]", "`remove`"),
        (
            "kind: Namespace",
            "{op: add, path: /spec, value: {}}",
            "a list",
        ),
        ("kind: Namespace", "[]", "is empty"),
    ];
    refused(At::Dev, &cases);
}

#[test]
fn a_failed_operation_is_shown_on_its_own_line() {
    let overlay = "\
patches:
  - target: {kind: ResourceQuota}
    patch: |
      - op: add
        path: /spec/hard/pods
        value: '9'

      - op: remove
        path: /spec/scopes
";
    overlaid(At::Dev, overlay).refuses_in(
        OVERLAY_FILE,
        "op: remove",
        &["ResourceQuota/quota has no /spec/scopes"],
    );
}

#[test]
fn an_environment_keeps_its_guards() {
    let enforce = "pod-security.kubernetes.io/enforce";
    let cases = [
        (
            "kind: Namespace",
            "[{op: add, path: /metadata/labels, value: {team: a}}]",
            "Pod Security label",
        ),
        (
            "kind: Namespace",
            &format!("{{metadata: {{labels: {{{enforce}: privileged}}}}}}"),
            "Pod Security label",
        ),
        (
            "kind: Namespace",
            &format!("{{metadata: {{labels: {{{enforce}d: baseline}}}}}}"),
            "pod-security-label",
        ),
        (
            "kind: Namespace",
            "[{op: remove, path: /metadata/annotations}]",
            "could delete Namespace/shop-dev",
        ),
        (
            "kind: Namespace",
            "[{op: replace, path: /metadata/name, value: other}]",
            "would rename",
        ),
        ("kind: Namespace", "{$patch: delete}", "cannot be deleted"),
        (
            "kind: Namespace",
            "{metadata: {labels: {tier: 1}}}",
            "is not text",
        ),
        (
            "name: default-deny",
            "{$patch: delete}",
            "cannot be deleted",
        ),
        (
            "name: default-deny",
            "{spec: {policyTypes: [Ingress]}}",
            "no longer closes shop-dev",
        ),
        (
            "name: default-deny",
            "{spec: {egress: [{}]}}",
            "no longer closes shop-dev",
        ),
        (
            "name: default-deny",
            "{metadata: {annotations: {helm.sh/hook: pre-install}}}",
            "could delete",
        ),
        (
            "name: default-deny",
            "{metadata: {annotations: {helm.sh/hook: crd-install}}}",
            "could delete",
        ),
        (
            "name: api-allow",
            "[{op: remove, path: /spec/egress/0/to/0}]",
            "would allow everyone",
        ),
        (
            "kind: SopsSecret",
            "{metadata: {labels: {a: b}}}",
            "sealed secret shop/dev/db",
        ),
        (
            "kind: SopsSecret",
            "{$patch: delete}",
            "sealed secret shop/dev/db",
        ),
        (
            "name: .*-dev-api",
            "{spec: {destination: {namespace: kube-system}}}",
            "AppProject shop-main-dev refuses",
        ),
        (
            "name: .*-dev-api",
            "[{op: add, path: /spec/sources/0/repoURL, value: 'https://example.org/x'}]",
            "refuses",
        ),
        (
            "name: .*-dev-api",
            "{spec: {project: default}}",
            "has no AppProject",
        ),
        (
            "name: shop-main-dev",
            "{spec: {sourceRepos: []}}",
            "refuses",
        ),
        (
            "name: shop-main-dev",
            "[{op: add, path: /spec/roles/0/groups/-, value: 'a,b'}]",
            "cannot use a group",
        ),
    ];
    refused(At::Dev, &cases);
    let labels = format!("labels: [pairs: {{{enforce}: privileged}}]");
    overlaid(At::Dev, &labels).refuses_in(OVERLAY_FILE, "labels", &["Pod Security label"]);
}

#[test]
fn the_platform_keeps_its_guards() {
    let cases = [
        ("name: dso-appset", "{$patch: delete}", "cannot be deleted"),
        (
            "name: dso-appset",
            "{spec: {generators: []}}",
            "which Applications",
        ),
        (
            "name: cpin-project",
            "{spec: {sourceRepos: []}}",
            "an add-on needs",
        ),
        (
            "name: sops-cpin",
            "[{op: remove, path: /metadata/labels}]",
            "Pod Security label",
        ),
    ];
    refused(At::Zone, &cases);
}

#[test]
fn a_resource_passes_the_same_checks_as_everything_else() {
    let cases = [
        (
            "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}",
            "has not sealed",
        ),
        (
            "{apiVersion: v1, kind: SecretList, items: [{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: hunter2}}]}",
            "has not sealed",
        ),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {password: hunter2}}",
            "configmap-credential",
        ),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {port: 8080}}",
            "is not text",
        ),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: Not Valid}}",
            "invalid name",
        ),
        (
            "{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}}",
            "defined twice",
        ),
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: elsewhere}}",
            "the namespace elsewhere",
        ),
        (
            "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: 'c:1'}]}}",
            "Pod Security",
        ),
        (
            "{apiVersion: v1, kind: configmap, metadata: {name: c}}",
            "not a kind",
        ),
        ("{kind: ConfigMap}", "not a manifest"),
        ("just text", "not a manifest"),
    ];
    for (resource, words) in cases {
        let sandbox = overlaid(
            At::Dev,
            "resources: [extra.yaml]\nlabels: [pairs: {not: at-fault}]",
        )
        .and_file(RESOURCE, resource);
        sandbox
            .refuses_in(RESOURCE, resource, &[words])
            .never_says("hunter2");
    }
}

#[test]
fn a_path_cannot_leave_the_repository() {
    let sandbox = overlaid(At::Dev, "");
    let outside = sandbox.outside("outside.yaml");
    fs::write(
        &outside,
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: hunter2}}",
    )
    .unwrap();
    symlink(&outside, sandbox.path(RESOURCE)).unwrap();
    for path in [
        "../../../outside.yaml",
        outside.to_str().unwrap(),
        "extra.yaml",
    ] {
        for overlay in [
            format!("resources: [{path}]"),
            format!("patches: [path: {path}]"),
        ] {
            sandbox.write(OVERLAY_FILE, overlay);
            sandbox
                .refuses_in(OVERLAY_FILE, path, &["leads out of the spec repository"])
                .never_says("hunter2");
        }
    }
}

#[test]
fn what_kustomize_has_and_overlays_lack_is_not_ignored() {
    let cases = [
        ("namePrefix: a-", "unknown field"),
        ("commonLabels: {a: b}", "`labels`"),
        ("resources: [https://example.com/base.yaml]", "copy"),
        ("resources: [../tweak]", "list each"),
        ("resources: [absent.yaml]", "overlays/tweak/absent.yaml"),
    ];
    for (line, words) in cases {
        overlaid(At::Dev, line).refuses_in(OVERLAY_FILE, line, &[words]);
    }
}
