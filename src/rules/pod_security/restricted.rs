//! The controls that the `restricted` level adds to `baseline`. Where one only tightens a control
//! of `baseline`, it has that control's code.

use super::baseline::confinement::{self, CAPABILITIES, SECCOMP};
use super::{Audit, Pod};
use crate::rules::field::Field;
use crate::text::code;

pub fn check(pod: &Pod, audit: &mut Audit) {
    check_volume_types(pod, audit);

    if !pod.is_in_user_namespace() {
        for context in &pod.contexts() {
            check_run_as_non_root(context, pod, audit);
            check_run_as_user(context, audit);
        }
    }

    let is_linux = pod.spec.value["os"]["name"] != "windows";
    for container in pod.containers {
        // At this level, not even a pod in a user namespace may unmask `/proc`.
        confinement::check_proc_mount(container, audit);
        if is_linux {
            check_privilege_escalation(container, audit);
            require_seccomp_profile(container, pod, audit);
            check_capabilities(container, audit);
        }
    }
}

code! {
    VOLUME_TYPES {
        name: "pod-security-volume-types",
        severity: Error,
        waivable: true,
        finds: "A pod has a volume of a type that the `restricted` level does not list, such as \
                `nfs`.",
        why: "The `restricted` level refuses the pod, since it could mount storage that no \
              administrator gave it.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              volumes: [{ name: files, nfs: { server: nas.example.com, path: / } }]
        ",
        fix: "Mount the storage through a PersistentVolumeClaim.",
    }
}

/// Beside its name, a volume has one field, which is named for its type.
fn check_volume_types(pod: &Pod, audit: &mut Audit) {
    for volume in &pod.volumes {
        for key in volume.keys() {
            let field = volume.entry(key);
            if key != "name" && field.is_set() && !is_allowed_volume(key, pod.minor) {
                audit.refuse(&VOLUME_TYPES, &field, "left out");
            }
        }
    }
}

fn is_allowed_volume(volume_type: &str, minor: u32) -> bool {
    match volume_type {
        "configMap"
        | "csi"
        | "downwardAPI"
        | "emptyDir"
        | "ephemeral"
        | "persistentVolumeClaim"
        | "projected"
        | "secret" => true,
        "image" => minor >= 33,
        _ => false,
    }
}

code! {
    RUN_AS_NON_ROOT {
        name: "pod-security-run-as-non-root",
        severity: Error,
        waivable: true,
        finds: "`runAsNonRoot` is false, or is set neither for a container nor for its pod.",
        why: "The `restricted` level refuses the pod, since its image could run as root.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              securityContext: { runAsNonRoot: false }
        ",
        fix: "Set `runAsNonRoot: true` in the pod's `securityContext`, and use an image with a \
              numeric user.",
    }
}

fn check_run_as_non_root(context: &Field, pod: &Pod, audit: &mut Audit) {
    // The pod may omit `runAsNonRoot`. A container may omit it only if the pod sets it.
    let is_the_pods_own = context.pointer == pod.context.pointer;
    let may_be_left_out = is_the_pods_own || !pod.context.value["runAsNonRoot"].is_null();

    let field = context.get("/runAsNonRoot");
    let is_allowed = field.is_true() || (!field.is_set() && may_be_left_out);
    if !is_allowed {
        audit.refuse(&RUN_AS_NON_ROOT, &field, "true, here or for the whole pod");
    }
}

code! {
    RUN_AS_USER {
        name: "pod-security-run-as-user",
        severity: Error,
        waivable: true,
        finds: "A pod or a container sets `runAsUser: 0`.",
        why: "The `restricted` level refuses the pod, since it would run as root.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              securityContext: { runAsUser: 0 }
        ",
        fix: "Remove the field, or name another user.",
    }
}

fn check_run_as_user(context: &Field, audit: &mut Audit) {
    let user = context.get("/runAsUser");
    if *user.value == 0 {
        audit.refuse(&RUN_AS_USER, &user, "other than 0");
    }
}

code! {
    PRIVILEGE_ESCALATION {
        name: "pod-security-privilege-escalation",
        severity: Error,
        waivable: true,
        finds: "A container does not set `allowPrivilegeEscalation: false`.",
        why: "The `restricted` level refuses the pod, since a setuid program in it could become \
              root.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, image: registry.example.com/api:1.0 }]
        ",
        fix: "Set it in the `securityContext` of every container. The pod's has no such field.",
    }
}

fn check_privilege_escalation(container: &Field, audit: &mut Audit) {
    let field = container.get("/securityContext/allowPrivilegeEscalation");
    if *field.value != false {
        audit.refuse(&PRIVILEGE_ESCALATION, &field, "false");
    }
}

/// Requires a seccomp profile of the container or its pod. Which profile it is, `baseline` checks.
fn require_seccomp_profile(container: &Field, pod: &Pod, audit: &mut Audit) {
    let profile = container.get("/securityContext/seccompProfile/type");
    if !profile.is_set() && pod.context.value["seccompProfile"].is_null() {
        audit.refuse(
            &SECCOMP,
            &profile,
            "RuntimeDefault, here or for the whole pod",
        );
    }
}

fn check_capabilities(container: &Field, audit: &mut Audit) {
    let dropped = container.get("/securityContext/capabilities/drop");
    if !dropped
        .items()
        .iter()
        .any(|capability| capability.text() == "ALL")
    {
        audit.refuse(&CAPABILITIES, &dropped, "[ALL], in capitals");
    }

    for added in container.get("/securityContext/capabilities/add").items() {
        if added.text() != "NET_BIND_SERVICE" {
            audit.refuse(&CAPABILITIES, &added, "left out");
        }
    }
}
