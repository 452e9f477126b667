//! What overlays cannot do, however well they are written: undo what keeps a zone safe. Every
//! refusal points at the overlay's line.

use std::fs;
use std::os::unix::fs::symlink;

use indoc::indoc;

use crate::overlay_errors::RefusedPatch;
use crate::zone::{At, OVERLAY_FILE, zone_with_overlay};

const RESOURCE_FILE: &str = "overlays/tweak/extra.yaml";

#[test]
fn a_namespace_keeps_its_pod_security_labels() {
    let target = "{kind: Namespace}";
    let cases = [
        RefusedPatch {
            target,
            patch: "[{op: add, path: /metadata/labels, value: {team: a}}]",
            message: "Pod Security label",
        },
        RefusedPatch {
            target,
            patch: "{metadata: {labels: {pod-security.kubernetes.io/enforce: privileged}}}",
            message: "Pod Security label",
        },
        // `enforced` is a slip for `enforce`.
        RefusedPatch {
            target,
            patch: "{metadata: {labels: {pod-security.kubernetes.io/enforced: baseline}}}",
            message: "pod-security-label",
        },
    ];
    for case in cases {
        case.assert_at(At::Dev);
    }
}

#[test]
fn an_overlays_labels_cannot_lower_pod_security() {
    let overlay = "labels: [pairs: {pod-security.kubernetes.io/enforce: privileged}]";

    zone_with_overlay(At::Dev, overlay).is_refused_in(
        OVERLAY_FILE,
        "labels",
        &["Pod Security label"],
    );
}

#[test]
fn a_namespace_cannot_be_deleted_renamed_or_made_invalid() {
    let target = "{kind: Namespace}";
    let cases = [
        RefusedPatch {
            target,
            patch: "[{op: remove, path: /metadata/annotations}]",
            message: "could delete Namespace/shop-dev",
        },
        RefusedPatch {
            target,
            patch: "[{op: replace, path: /metadata/name, value: other}]",
            message: "would rename",
        },
        RefusedPatch {
            target,
            patch: "{$patch: delete}",
            message: "cannot be deleted",
        },
        RefusedPatch {
            target,
            patch: "{metadata: {labels: {tier: 1}}}",
            message: "is not text",
        },
    ];
    for case in cases {
        case.assert_at(At::Dev);
    }
}

#[test]
fn default_deny_keeps_the_namespace_closed() {
    let target = "{name: default-deny}";
    let cases = [
        RefusedPatch {
            target,
            patch: "{$patch: delete}",
            message: "cannot be deleted",
        },
        RefusedPatch {
            target,
            patch: "{spec: {policyTypes: [Ingress]}}",
            message: "no longer isolates shop-dev",
        },
        RefusedPatch {
            target,
            patch: "{spec: {egress: [{}]}}",
            message: "no longer isolates shop-dev",
        },
        RefusedPatch {
            target,
            patch: "{metadata: {annotations: {helm.sh/hook: pre-install}}}",
            message: "could delete",
        },
        RefusedPatch {
            target,
            patch: "{metadata: {annotations: {argocd.argoproj.io/sync-options: \
                    'Prune=false,Prune=false'}}}",
            message: "could delete",
        },
        RefusedPatch {
            target,
            patch: "{metadata: {annotations: {helm.sh/hook: crd-install}}}",
            message: "could delete",
        },
    ];
    for case in cases {
        case.assert_at(At::Dev);
    }
}

#[test]
fn a_rule_cannot_lose_its_last_peer() {
    let case = RefusedPatch {
        target: "{name: api-allow}",
        patch: "[{op: remove, path: /spec/egress/0/to/0}]",
        message: "would allow everyone",
    };
    case.assert_at(At::Dev);
}

#[test]
fn a_sealed_secret_cannot_be_changed_or_deleted() {
    for patch in ["{metadata: {labels: {a: b}}}", "{$patch: delete}"] {
        let case = RefusedPatch {
            target: "{kind: SopsSecret}",
            patch,
            message: "sealed secret shop/dev/db",
        };
        case.assert_at(At::Dev);
    }
}

#[test]
fn an_application_stays_within_its_app_project() {
    let application = "{name: .*-dev-api}";
    let app_project = "{name: shop-main-dev}";
    let cases = [
        RefusedPatch {
            target: application,
            patch: "{spec: {destination: {namespace: kube-system}}}",
            message: "AppProject shop-main-dev refuses",
        },
        RefusedPatch {
            target: application,
            patch: "[{op: add, path: /spec/sources/0/repoURL, value: 'https://example.org/x'}]",
            message: "refuses",
        },
        RefusedPatch {
            target: application,
            patch: "{spec: {project: default}}",
            message: "has no AppProject",
        },
        RefusedPatch {
            target: app_project,
            patch: "{spec: {sourceRepos: []}}",
            message: "refuses",
        },
    ];
    for case in cases {
        case.assert_at(At::Dev);
    }
}

#[test]
fn a_patch_cannot_add_a_group_that_argo_cd_would_misread() {
    let case = RefusedPatch {
        target: "{name: shop-main-dev}",
        patch: "[{op: add, path: /spec/roles/0/groups/-, value: 'a,b'}]",
        message: "cannot use a group",
    };
    case.assert_at(At::Dev);
}

#[test]
fn the_platform_keeps_its_guards() {
    let cases = [
        RefusedPatch {
            target: "{name: dso-appset}",
            patch: "{$patch: delete}",
            message: "cannot be deleted",
        },
        RefusedPatch {
            target: "{name: dso-appset}",
            patch: "{spec: {generators: []}}",
            message: "which Applications",
        },
        RefusedPatch {
            target: "{name: cpin-project}",
            patch: "{spec: {sourceRepos: []}}",
            message: "an add-on needs",
        },
        RefusedPatch {
            target: "{name: sops-cpin}",
            patch: "[{op: remove, path: /metadata/labels}]",
            message: "Pod Security label",
        },
    ];
    for case in cases {
        case.assert_at(At::Zone);
    }
}

/// Adds a resource of one line to dev. The error must point at the resource, not at the label that
/// the overlay then puts on it, and must not repeat a password.
#[track_caller]
fn assert_resource_refused(resource: &str, message: &str) {
    let overlay = indoc! {"
        resources: [extra.yaml]
        labels: [pairs: {not: at-fault}]
    "};
    zone_with_overlay(At::Dev, overlay)
        .and_file(RESOURCE_FILE, resource)
        .is_refused_in(RESOURCE_FILE, resource, &[message])
        .never_says("hunter2");
}

#[test]
fn a_resource_cannot_hold_a_secret_in_the_clear() {
    assert_resource_refused(
        "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: hunter2}}",
        "has not sealed",
    );

    let secret = "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: hunter2}}";
    assert_resource_refused(
        &format!("{{apiVersion: v1, kind: SecretList, items: [{secret}]}}"),
        "has not sealed",
    );

    assert_resource_refused(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {password: hunter2}}",
        "configmap-credential",
    );
}

#[test]
fn a_resource_must_be_a_valid_manifest() {
    assert_resource_refused(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {port: 8080}}",
        "is not text",
    );
    assert_resource_refused(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: Not Valid}}",
        "invalid name",
    );
    assert_resource_refused(
        "{apiVersion: v1, kind: configmap, metadata: {name: c}}",
        "not a kind",
    );
    assert_resource_refused("{kind: ConfigMap}", "not a manifest");
    assert_resource_refused("just text", "not a manifest");
}

#[test]
fn a_resource_must_fit_its_environment() {
    assert_resource_refused(
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}}",
        "defined twice",
    );
    assert_resource_refused(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: elsewhere}}",
        "the namespace elsewhere",
    );

    let unrestricted = "{containers: [{name: c, image: 'c:1'}]}";
    assert_resource_refused(
        &format!("{{apiVersion: v1, kind: Pod, metadata: {{name: p}}, spec: {unrestricted}}}"),
        "Pod Security",
    );
}

#[test]
fn a_path_cannot_leave_the_repository() {
    let sandbox = zone_with_overlay(At::Dev, "");
    let outside = sandbox.outside("outside.yaml");
    let manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: hunter2}}";
    fs::write(&outside, manifest).unwrap();
    symlink(&outside, sandbox.path(RESOURCE_FILE)).unwrap();

    let relative = "../../../outside.yaml";
    let absolute = outside.to_str().unwrap();
    let link = "extra.yaml";
    for path in [relative, absolute, link] {
        for overlay in [
            format!("resources: [{path}]"),
            format!("patches: [path: {path}]"),
        ] {
            sandbox.write(OVERLAY_FILE, overlay);
            sandbox
                .is_refused_in(OVERLAY_FILE, path, &["leads out of the spec repository"])
                .never_says("hunter2");
        }
    }
}
