//! The controls of the `baseline` level, which shuts the known ways from a pod to its node.
//!
//! [`host`] and [`confinement`] hold the controls. [`check`] calls them, in the order in which
//! their findings are listed.

pub mod confinement;
mod host;

use super::{Audit, Pod};

pub fn check(pod: &Pod, audit: &mut Audit) {
    host::check_host_namespaces(pod, audit);
    host::check_host_path(pod, audit);
    host::check_sysctls(pod, audit);
    confinement::check_apparmor_annotations(pod, audit);

    for context in &pod.contexts() {
        host::check_host_process(context, audit);
        confinement::check_apparmor(context, audit);
        confinement::check_seccomp(context, audit);
        confinement::check_selinux(context, pod, audit);
    }

    for container in pod.containers {
        confinement::check_privileged(container, audit);
        if !pod.is_in_user_namespace() {
            confinement::check_proc_mount(container, audit);
        }
        confinement::check_capabilities(container, audit);
        host::check_host_ports(container, audit);
        if pod.minor >= 34 {
            host::check_probe_host(container, audit);
        }
    }
}
