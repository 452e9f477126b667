//! The `baseline` controls that keep a container confined: AppArmor, seccomp, SELinux, privileged
//! mode, the masks on `/proc`, and capabilities.

use crate::rules::field::Field;
use crate::rules::pod_security::{Audit, Pod};
use crate::text::code;

code! {
    APPARMOR {
        name: "pod-security-apparmor",
        severity: Error,
        waivable: true,
        finds: "A pod or a container turns AppArmor off, by its field or by the older annotation.",
        why: "The `baseline` and `restricted` levels refuse the pod, since nothing would confine \
              what its programs touch.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              securityContext: { appArmorProfile: { type: Unconfined } }
        ",
        fix: "Remove the profile, or use `RuntimeDefault` or `Localhost`.",
    }
}

pub fn check_apparmor(context: &Field, audit: &mut Audit) {
    let profile = context.get("/appArmorProfile/type");
    if is_unconfined(&profile) {
        audit.refuse(&APPARMOR, &profile, "RuntimeDefault or Localhost");
    }
}

pub fn check_apparmor_annotations(pod: &Pod, audit: &mut Audit) {
    for key in pod.annotations.keys() {
        if !key.starts_with("container.apparmor.security.beta.kubernetes.io/") {
            continue;
        }
        let field = pod.annotations.entry(key);
        let profile = field.text();
        if !matches!(profile, "" | "runtime/default") && !profile.starts_with("localhost/") {
            audit.refuse(&APPARMOR, &field, "runtime/default");
        }
    }
}

fn is_unconfined(profile: &Field) -> bool {
    profile.is_set() && !matches!(profile.text(), "RuntimeDefault" | "Localhost")
}

code! {
    pub SECCOMP {
        name: "pod-security-seccomp",
        severity: Error,
        waivable: true,
        finds: "A pod or a container turns seccomp off or, at the `restricted` level, names no \
                profile.",
        why: "Pod Security refuses the pod, since it could make any system call.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              securityContext: { seccompProfile: { type: Unconfined } }
        ",
        fix: "Set `seccompProfile.type: RuntimeDefault` in the pod's `securityContext`.",
    }
}

pub fn check_seccomp(context: &Field, audit: &mut Audit) {
    let profile = context.get("/seccompProfile/type");
    if is_unconfined(&profile) {
        audit.refuse(&SECCOMP, &profile, "RuntimeDefault or Localhost");
    }
}

code! {
    SELINUX {
        name: "pod-security-selinux",
        severity: Error,
        waivable: true,
        finds: "A pod or a container sets an SELinux user or role, or a type that is not a \
                container's.",
        why: "The `baseline` and `restricted` levels refuse the pod, since it could leave \
              SELinux's confinement.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              securityContext: { seLinuxOptions: { type: spc_t } }
        ",
        fix: "Remove `user` and `role`, and remove `type` or make it `container_t`.",
    }
}

pub fn check_selinux(context: &Field, pod: &Pod, audit: &mut Audit) {
    let selinux_type = context.get("/seLinuxOptions/type");
    let is_for_containers = match selinux_type.text() {
        "" | "container_t" | "container_init_t" | "container_kvm_t" => true,
        "container_engine_t" => pod.minor >= 31,
        _ => false,
    };
    if !is_for_containers {
        audit.refuse(&SELINUX, &selinux_type, "container_t");
    }

    for pointer in ["/seLinuxOptions/user", "/seLinuxOptions/role"] {
        let field = context.get(pointer);
        if !field.text().is_empty() {
            audit.refuse(&SELINUX, &field, "left out");
        }
    }
}

code! {
    PRIVILEGED {
        name: "pod-security-privileged",
        severity: Error,
        waivable: true,
        finds: "A container is `privileged`.",
        why: "The `baseline` and `restricted` levels refuse the pod, since it would have all the \
              rights of root on the node.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, securityContext: { privileged: true } }]
        ",
        fix: "Remove the field.",
    }
}

pub fn check_privileged(container: &Field, audit: &mut Audit) {
    let field = container.get("/securityContext/privileged");
    if field.is_true() {
        audit.refuse(&PRIVILEGED, &field, "false");
    }
}

code! {
    PROC_MOUNT {
        name: "pod-security-proc-mount",
        severity: Error,
        waivable: true,
        finds: "A container sets `procMount` to anything but `Default`.",
        why: "Pod Security refuses the pod, since it would see the parts of `/proc` that are \
              masked.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, securityContext: { procMount: Unmasked } }]
        ",
        fix: "Remove the field.",
    }
}

pub fn check_proc_mount(container: &Field, audit: &mut Audit) {
    let field = container.get("/securityContext/procMount");
    if field.is_set() && field.text() != "Default" {
        audit.refuse(&PROC_MOUNT, &field, "Default");
    }
}

code! {
    pub CAPABILITIES {
        name: "pod-security-capabilities",
        severity: Error,
        waivable: true,
        finds: "A container adds a capability that its level does not allow or, at the \
                `restricted` level, does not drop `ALL`.",
        why: "Pod Security refuses the pod, since each capability is a part of root's power.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, securityContext: { capabilities: { add: [NET_ADMIN] } } }]
        ",
        fix: "Set `capabilities.drop: [ALL]` on every container, and add at most \
              `NET_BIND_SERVICE`.",
    }
}

const BASELINE_CAPABILITIES: [&str; 13] = [
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

pub fn check_capabilities(container: &Field, audit: &mut Audit) {
    for added in container.get("/securityContext/capabilities/add").items() {
        if !BASELINE_CAPABILITIES.contains(&added.text()) {
            audit.refuse(&CAPABILITIES, &added, "left out");
        }
    }
}
