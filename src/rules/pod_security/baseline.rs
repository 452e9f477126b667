//! The controls of the `baseline` level, which shuts the known ways from a pod to its node.

use super::{Audit, Pod};
use crate::rules::field::Field;
use crate::text::code;

pub fn check(pod: &Pod, audit: &mut Audit) {
    host_namespaces(pod, audit);
    host_path(pod, audit);
    sysctls(pod, audit);
    apparmor_annotations(pod, audit);

    for context in &pod.contexts() {
        host_process(context, audit);
        apparmor(context, audit);
        seccomp(context, audit);
        selinux(context, pod, audit);
    }

    for container in pod.containers {
        privileged(container, audit);
        if !pod.is_in_user_namespace() {
            proc_mount(container, audit);
        }
        capabilities(container, audit);
        host_ports(container, audit);
        if pod.minor >= 34 {
            probe_host(container, audit);
        }
    }
}

code! {
    HOST_NAMESPACES {
        name: "pod-security-host-namespaces",
        severity: Error,
        waivable: true,
        finds: "A pod sets `hostNetwork`, `hostPID` or `hostIPC`.",
        why: "The `baseline` and `restricted` levels refuse the pod, since it could see the node's \
              traffic or processes.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec: { hostNetwork: true }
        ",
        fix: "Remove the field.",
    }
}

fn host_namespaces(pod: &Pod, audit: &mut Audit) {
    for name in ["hostNetwork", "hostPID", "hostIPC"] {
        let field = pod.spec.get(name);
        if field.is_true() {
            audit.refuse(&HOST_NAMESPACES, &field, "false");
        }
    }
}

code! {
    HOST_PATH {
        name: "pod-security-host-path",
        severity: Error,
        waivable: true,
        finds: "A pod has a `hostPath` volume.",
        why: "The `baseline` and `restricted` levels refuse the pod, since it could read or change \
              the node's files.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              volumes: [{ name: logs, hostPath: { path: /var/log } }]
        ",
        fix: "Use an `emptyDir` or a PersistentVolumeClaim.",
    }
}

fn host_path(pod: &Pod, audit: &mut Audit) {
    for volume in &pod.volumes {
        let field = volume.get("hostPath");
        if field.is_set() {
            audit.refuse(&HOST_PATH, &field, "left out");
        }
    }
}

code! {
    SYSCTLS {
        name: "pod-security-sysctls",
        severity: Error,
        waivable: true,
        finds: "A pod sets a sysctl that its version of Kubernetes does not list as safe.",
        why: "The `baseline` and `restricted` levels refuse the pod, since it could affect others \
              on the node.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              securityContext: { sysctls: [{ name: kernel.msgmax, value: '65536' }] }
        ",
        fix: "Remove the sysctl.",
    }
}

fn sysctls(pod: &Pod, audit: &mut Audit) {
    for sysctl in pod.context.get("sysctls").items() {
        let name = sysctl.get("name");
        if !is_safe_sysctl(name.text(), pod.minor) {
            audit.refuse(&SYSCTLS, &name, "a safe sysctl");
        }
    }
}

fn is_safe_sysctl(name: &str, minor: u32) -> bool {
    match name {
        "kernel.shm_rmid_forced"
        | "net.ipv4.ip_local_port_range"
        | "net.ipv4.ip_unprivileged_port_start"
        | "net.ipv4.ping_group_range"
        | "net.ipv4.tcp_syncookies" => true,
        "net.ipv4.ip_local_reserved_ports" => minor >= 27,
        "net.ipv4.tcp_fin_timeout"
        | "net.ipv4.tcp_keepalive_intvl"
        | "net.ipv4.tcp_keepalive_probes"
        | "net.ipv4.tcp_keepalive_time" => minor >= 29,
        "net.ipv4.tcp_rmem" | "net.ipv4.tcp_wmem" => minor >= 32,
        "net.ipv4.tcp_notsent_lowat" | "net.ipv4.tcp_slow_start_after_idle" => minor >= 37,
        _ => false,
    }
}

code! {
    HOST_PROCESS {
        name: "pod-security-host-process",
        severity: Error,
        waivable: true,
        finds: "A pod or a container sets `windowsOptions.hostProcess`.",
        why: "The `baseline` and `restricted` levels refuse the pod, since it would run as a \
              process of the Windows node.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              securityContext: { windowsOptions: { hostProcess: true } }
        ",
        fix: "Remove the field.",
    }
}

fn host_process(context: &Field, audit: &mut Audit) {
    let field = context.get("windowsOptions/hostProcess");
    if field.is_true() {
        audit.refuse(&HOST_PROCESS, &field, "false");
    }
}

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

fn apparmor(context: &Field, audit: &mut Audit) {
    let profile = context.get("appArmorProfile/type");
    if is_unconfined(&profile) {
        audit.refuse(&APPARMOR, &profile, "RuntimeDefault or Localhost");
    }
}

fn apparmor_annotations(pod: &Pod, audit: &mut Audit) {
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

fn seccomp(context: &Field, audit: &mut Audit) {
    let profile = context.get("seccompProfile/type");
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

fn selinux(context: &Field, pod: &Pod, audit: &mut Audit) {
    let selinux_type = context.get("seLinuxOptions/type");
    let is_for_containers = match selinux_type.text() {
        "" | "container_t" | "container_init_t" | "container_kvm_t" => true,
        "container_engine_t" => pod.minor >= 31,
        _ => false,
    };
    if !is_for_containers {
        audit.refuse(&SELINUX, &selinux_type, "container_t");
    }

    for path in ["seLinuxOptions/user", "seLinuxOptions/role"] {
        let field = context.get(path);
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

fn privileged(container: &Field, audit: &mut Audit) {
    let field = container.get("securityContext/privileged");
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

pub fn proc_mount(container: &Field, audit: &mut Audit) {
    let field = container.get("securityContext/procMount");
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

fn capabilities(container: &Field, audit: &mut Audit) {
    for added in container.get("securityContext/capabilities/add").items() {
        if !BASELINE_CAPABILITIES.contains(&added.text()) {
            audit.refuse(&CAPABILITIES, &added, "left out");
        }
    }
}

code! {
    HOST_PORTS {
        name: "pod-security-host-ports",
        severity: Error,
        waivable: true,
        finds: "A container's port has a `hostPort`.",
        why: "The `baseline` and `restricted` levels refuse the pod, since it would listen on the \
              node's own address.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, ports: [{ containerPort: 80, hostPort: 80 }] }]
        ",
        fix: "Remove `hostPort`, and reach the pod through a Service.",
    }
}

fn host_ports(container: &Field, audit: &mut Audit) {
    for port in container.get("ports").items() {
        let field = port.get("hostPort");
        if field.is_set() && *field.value != 0 {
            audit.refuse(&HOST_PORTS, &field, "left out");
        }
    }
}

code! {
    PROBE_HOST {
        name: "pod-security-probe-host",
        severity: Error,
        waivable: true,
        finds: "A probe or a lifecycle handler names a `host`, on Kubernetes 1.34 or later.",
        why: "The `baseline` and `restricted` levels refuse the pod, since it could make the \
              kubelet call any address.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, livenessProbe: { tcpSocket: { host: db, port: 5432 } } }]
        ",
        fix: "Remove `host`, so that the pod's own address is used.",
    }
}

const HANDLERS: [&str; 5] = [
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle/postStart",
    "lifecycle/preStop",
];

fn probe_host(container: &Field, audit: &mut Audit) {
    for path in HANDLERS {
        let handler = container.get(path);
        for host in [handler.get("httpGet/host"), handler.get("tcpSocket/host")] {
            if !host.text().is_empty() {
                audit.refuse(&PROBE_HOST, &host, "left out");
            }
        }
    }
}
