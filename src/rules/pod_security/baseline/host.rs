//! The `baseline` controls that keep a pod from using its node's own namespaces, files, kernel
//! settings, processes and network.

use crate::rules::field::Field;
use crate::rules::pod_security::{Audit, Pod};
use crate::text::code;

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

pub fn check_host_namespaces(pod: &Pod, audit: &mut Audit) {
    for name in ["hostNetwork", "hostPID", "hostIPC"] {
        let field = pod.spec.entry(name);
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

pub fn check_host_path(pod: &Pod, audit: &mut Audit) {
    for volume in &pod.volumes {
        let field = volume.get("/hostPath");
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

pub fn check_sysctls(pod: &Pod, audit: &mut Audit) {
    for sysctl in pod.context.get("/sysctls").items() {
        let name = sysctl.get("/name");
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

pub fn check_host_process(context: &Field, audit: &mut Audit) {
    let field = context.get("/windowsOptions/hostProcess");
    if field.is_true() {
        audit.refuse(&HOST_PROCESS, &field, "false");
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

pub fn check_host_ports(container: &Field, audit: &mut Audit) {
    for port in container.get("/ports").items() {
        let field = port.get("/hostPort");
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
    "/livenessProbe",
    "/readinessProbe",
    "/startupProbe",
    "/lifecycle/postStart",
    "/lifecycle/preStop",
];

pub fn check_probe_host(container: &Field, audit: &mut Audit) {
    for pointer in HANDLERS {
        let handler = container.get(pointer);
        for host in [handler.get("/httpGet/host"), handler.get("/tcpSocket/host")] {
            if !host.text().is_empty() {
                audit.refuse(&PROBE_HOST, &host, "left out");
            }
        }
    }
}
