//! The Pod Security Standards, control by control, as the API server's admission applies them.

use serde_json::Value;

use super::{Lint, Workload};
use crate::kube::{Level, Manifest, POD_SECURITY, kinds};
use crate::text::pointer;

const CAPABILITIES: [&str; 13] = [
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

/// Each with the minor version from which it is allowed.
const SYSCTLS: [(&str, u32); 14] = [
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];
const SELINUX_TYPES: [(&str, u32); 5] = [
    ("", 0),
    ("container_t", 0),
    ("container_init_t", 0),
    ("container_kvm_t", 0),
    ("container_engine_t", 31),
];
const VOLUMES: [&str; 9] = [
    "name",
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "persistentVolumeClaim",
    "projected",
    "secret",
];
const HANDLERS: [&str; 5] = [
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle/postStart",
    "lifecycle/preStop",
];
const PROFILES: [&str; 2] = ["RuntimeDefault", "Localhost"];

/// Collects the violations of one pod at one level.
struct Audit<'a> {
    pod: &'a Value,
    minor: u32,
    /// The pointers of the containers.
    containers: Vec<String>,
    /// The code, the field, and what it must be.
    violations: Vec<(&'static str, String, &'static str)>,
}

impl Lint<'_> {
    pub(super) fn pod_security(&mut self, workload: &Workload) {
        let containers = kinds::containers(workload.pod).map(|(at, _)| at).collect();
        let mut audit = Audit {
            pod: workload.pod,
            minor: self.surroundings.kubernetes_minor,
            containers,
            violations: Vec::new(),
        };
        for level in [Level::Baseline, Level::Restricted]
            .into_iter()
            .filter(|it| self.surroundings.level <= *it)
        {
            if level == Level::Baseline {
                audit.baseline()
            } else {
                audit.restricted()
            }
            for (code, pointer, wanted) in audit.violations.drain(..) {
                let pointer = format!("{}{pointer}", workload.at);
                if !self
                    .findings
                    .iter()
                    .any(|it| it.object == workload.index && it.pointer == pointer)
                {
                    let field = pointer[1..].replace('/', ".").replace("~1", "/");
                    let message =
                        format!("{} violates Pod Security `{level}`", workload.body.title());
                    self.report(
                        code,
                        workload.index,
                        pointer,
                        message,
                        format!("`{field}` must be {wanted}"),
                    );
                }
            }
        }
    }

    /// The API server ignores a misspelt label on an existing Namespace, and the namespace is then open.
    pub(super) fn pod_security_labels(&mut self, index: usize, body: &Value) {
        let labels = body["metadata"]["labels"]
            .entries()
            .filter(|_| body.kind() == "Namespace");
        for (key, value) in labels.filter(|(key, _)| key.starts_with("pod-security")) {
            let mode = key
                .strip_prefix(POD_SECURITY)
                .and_then(|rest| rest.strip_prefix('/'))
                .unwrap_or_default();
            let is_version = value == "latest"
                || value
                    .text()
                    .strip_prefix("v1.")
                    .is_some_and(|it| it.parse::<u32>().is_ok());
            let hint = match mode {
                "enforce" | "audit" | "warn" if Level::parse(value.text()).is_some() => continue,
                "enforce-version" | "audit-version" | "warn-version" if is_version => continue,
                "enforce" | "audit" | "warn" => {
                    "the level is restricted, baseline or privileged".to_owned()
                }
                "enforce-version" | "audit-version" | "warn-version" => {
                    "write the version as v1.34".to_owned()
                }
                _ => format!(
                    "the labels are {POD_SECURITY}/enforce, /audit and /warn, each also with -version"
                ),
            };
            let message = format!("{} has an invalid Pod Security label `{key}`", body.title());
            self.report(
                "pod-security-label",
                index,
                pointer::child("/metadata/labels", key),
                message,
                hint,
            );
        }
    }
}

impl<'a> Audit<'a> {
    fn get(&self, pointer: &str) -> &'a Value {
        self.pod.pointer(pointer).unwrap_or(&Value::Null)
    }

    fn require(
        &mut self,
        code: &'static str,
        pointer: String,
        wanted: &'static str,
        holds: impl Fn(&Value) -> bool,
    ) {
        if !holds(self.get(&pointer)) {
            self.violations.push((code, pointer, wanted));
        }
    }

    /// The pointer of each item of a list.
    fn each(&self, list: &str) -> Vec<String> {
        (0..self.get(list).items().len())
            .map(|index| format!("{list}/{index}"))
            .collect()
    }

    /// The pod's security context, then its containers'.
    fn contexts(&self) -> Vec<String> {
        ["/spec"]
            .into_iter()
            .chain(self.containers.iter().map(String::as_str))
            .map(|at| format!("{at}/securityContext"))
            .collect()
    }

    /// From 1.35 on, root in a user namespace is nobody on the node.
    fn is_in_user_namespace(&self) -> bool {
        self.minor >= 35 && self.pod["spec"]["hostUsers"] == false
    }

    fn baseline(&mut self) {
        let minor = self.minor;
        let listed = |list: &[(&str, u32)], it: &Value| {
            list.iter()
                .any(|(name, since)| it.text() == *name && minor >= *since)
        };
        let (not_true, empty) = (|it: &Value| *it != true, |it: &Value| it.text().is_empty());
        let profile = |it: &Value| it.is_null() || PROFILES.contains(&it.text());
        for field in ["hostNetwork", "hostPID", "hostIPC"] {
            self.require(
                "pod-security-host-namespaces",
                format!("/spec/{field}"),
                "false",
                not_true,
            );
        }
        for at in self.each("/spec/volumes") {
            self.require(
                "pod-security-host-path",
                format!("{at}/hostPath"),
                "left out",
                Value::is_null,
            );
        }
        for at in self.each("/spec/securityContext/sysctls") {
            self.require(
                "pod-security-sysctls",
                format!("{at}/name"),
                "a safe sysctl",
                |it| listed(&SYSCTLS, it),
            );
        }
        for (key, _) in self.pod["metadata"]["annotations"].entries().filter(|it| {
            it.0.starts_with("container.apparmor.security.beta.kubernetes.io/")
        }) {
            let confined = |it: &Value| {
                matches!(it.text(), "" | "runtime/default") || it.text().starts_with("localhost/")
            };
            self.require(
                "pod-security-apparmor",
                pointer::child("/metadata/annotations", key),
                "runtime/default",
                confined,
            );
        }
        for at in self.contexts() {
            self.require(
                "pod-security-host-process",
                format!("{at}/windowsOptions/hostProcess"),
                "false",
                not_true,
            );
            self.require(
                "pod-security-apparmor",
                format!("{at}/appArmorProfile/type"),
                "RuntimeDefault or Localhost",
                profile,
            );
            self.require(
                "pod-security-seccomp",
                format!("{at}/seccompProfile/type"),
                "RuntimeDefault or Localhost",
                profile,
            );
            self.require(
                "pod-security-selinux",
                format!("{at}/seLinuxOptions/type"),
                "container_t",
                |it| listed(&SELINUX_TYPES, it),
            );
            for field in ["user", "role"] {
                self.require(
                    "pod-security-selinux",
                    format!("{at}/seLinuxOptions/{field}"),
                    "left out",
                    empty,
                );
            }
        }
        for at in self.containers.clone() {
            self.require(
                "pod-security-privileged",
                format!("{at}/securityContext/privileged"),
                "false",
                not_true,
            );
            if !self.is_in_user_namespace() {
                self.proc_mount(&at);
            }
            for added in self.each(&format!("{at}/securityContext/capabilities/add")) {
                self.require("pod-security-capabilities", added, "left out", |it| {
                    CAPABILITIES.contains(&it.text())
                });
            }
            for port in self.each(&format!("{at}/ports")) {
                self.require(
                    "pod-security-host-ports",
                    format!("{port}/hostPort"),
                    "left out",
                    |it| it.is_null() || *it == 0,
                );
            }
            for (handler, action) in HANDLERS
                .iter()
                .flat_map(|it| [(it, "httpGet"), (it, "tcpSocket")])
                .filter(|_| minor >= 34)
            {
                self.require(
                    "pod-security-probe-host",
                    format!("{at}/{handler}/{action}/host"),
                    "left out",
                    empty,
                );
            }
        }
    }

    fn proc_mount(&mut self, container: &str) {
        let pointer = format!("{container}/securityContext/procMount");
        self.require("pod-security-proc-mount", pointer, "Default", |it| {
            it.is_null() || *it == "Default"
        });
    }

    fn restricted(&mut self) {
        let minor = self.minor;
        let is_allowed =
            |source: &str| VOLUMES.contains(&source) || (source == "image" && minor >= 33);
        for at in self.each("/spec/volumes") {
            for (source, _) in self
                .get(&at)
                .entries()
                .filter(|(source, _)| !is_allowed(source))
            {
                self.require(
                    "pod-security-volume-types",
                    pointer::child(&at, source),
                    "left out",
                    Value::is_null,
                );
            }
        }
        let shared = self.get("/spec/securityContext");
        for (index, at) in self
            .contexts()
            .iter()
            .enumerate()
            .filter(|_| !self.is_in_user_namespace())
            .collect::<Vec<_>>()
        {
            let may_omit = index == 0 || !shared["runAsNonRoot"].is_null();
            let non_root = |it: &Value| *it == true || (it.is_null() && may_omit);
            self.require(
                "pod-security-run-as-non-root",
                format!("{at}/runAsNonRoot"),
                "true, here or for the whole pod",
                non_root,
            );
            self.require(
                "pod-security-run-as-user",
                format!("{at}/runAsUser"),
                "other than 0",
                |it| *it != 0,
            );
        }
        for container in self.containers.clone() {
            self.proc_mount(&container);
            if self.pod["spec"]["os"]["name"] == "windows" {
                continue;
            }
            let at = format!("{container}/securityContext");
            self.require(
                "pod-security-privilege-escalation",
                format!("{at}/allowPrivilegeEscalation"),
                "false",
                |it| *it == false,
            );
            let is_set = |it: &Value| !it.is_null() || !shared["seccompProfile"].is_null();
            self.require(
                "pod-security-seccomp",
                format!("{at}/seccompProfile/type"),
                "RuntimeDefault, here or for the whole pod",
                is_set,
            );
            let drops_all = |it: &Value| it.items().iter().any(|dropped| dropped == "ALL");
            self.require(
                "pod-security-capabilities",
                format!("{at}/capabilities/drop"),
                "[ALL], in capitals",
                drops_all,
            );
            for added in self.each(&format!("{at}/capabilities/add")) {
                self.require("pod-security-capabilities", added, "left out", |it| {
                    *it == "NET_BIND_SERVICE"
                });
            }
        }
    }
}
