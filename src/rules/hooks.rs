//! The `hook-` codes: what a pod needs is applied after the pod or is deleted too early, a hook
//! annotation is misspelt, or a hook holds data.

use serde_json::Value;

use super::install::{Install, InstallResource, Workload};
use super::needs::{self, Need};
use super::network_policy;
use super::order::{self, ARGO_HOOKS, HELM_HOOKS, Timing};
use super::report::LintReport;
use crate::kube::annotations::{ARGO_HOOK, HELM_HOOK, is_hook, is_replaced_by_force};
use crate::kube::traffic::{self, Direction, Flow};
use crate::kube::{Manifest, Port, kinds};
use crate::text::{Code, Finding, code, pointer};

pub fn check_workload(workload: &Workload, install: &Install, report: &mut LintReport) {
    check_dependencies_in_time(workload, install, report);
    check_policies_in_time(workload, install, report);
}

pub fn check_resource(resource: &InstallResource, report: &mut LintReport) {
    if kinds::holds_data(resource.body)
        && order::is_installed(resource.body)
        && let Some(finding) = deleted_at_each_sync(resource.body)
    {
        report.add(resource, "/metadata/annotations", finding);
    }
    refuse_unknown_hook(resource, ARGO_HOOK, &ARGO_HOOKS, report);
    refuse_unknown_hook(resource, HELM_HOOK, &HELM_HOOKS, report);
}

code! {
    LATE_DEPENDENCY {
        name: "hook-late-dependency",
        severity: Error,
        waivable: true,
        finds: "A pod needs a Secret, ConfigMap, PersistentVolumeClaim or ServiceAccount, or a \
                hook needs a role or its binding, that Argo CD or Helm applies only after it.",
        why: "The tool waits for the pod before it goes on, so a first install never finishes.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: ServiceAccount
            metadata: { name: api }
            ---
            apiVersion: batch/v1
            kind: Job
            metadata:
              name: migrate
              annotations: { helm.sh/hook: pre-install }
            spec:
              template:
                spec:
                  serviceAccountName: api
                  containers: [{ name: migrate, image: api:1.0 }]
        ",
        fix: "Make what is needed a hook of the same phase with a lower weight, or put it in an \
              earlier sync wave.",
    }
}

pub fn check_dependencies_in_time(workload: &Workload, install: &Install, report: &mut LintReport) {
    if !order::is_installed(workload.body()) {
        return;
    }
    let mut needs = needs::to_start(workload);
    // Only a hook needs its RBAC rights in time: an ordinary pod retries until it has them, while a
    // hook that fails stops the sync.
    if is_hook(workload.body()) {
        needs.extend(needs::for_rights(workload, install));
    }

    let mut judged: Vec<&Need> = Vec::new();
    for need in &needs {
        if !judged.iter().any(|earlier| earlier.is_same_object(need)) {
            check_dependency_in_time(need, workload, install, report);
            judged.push(need);
        }
    }
}

/// Reports a needed object that the install brings too late, or deletes too early. An object that
/// no manifest provides is taken to be in the namespace already.
fn check_dependency_in_time(
    need: &Need,
    workload: &Workload,
    install: &Install,
    report: &mut LintReport,
) {
    let provides =
        |object: &Value| need.is_met_by(object) && workload.shares_namespace_with(object);
    if install.surroundings.present_bodies().any(provides) {
        return;
    }

    let mut providers = install
        .providing(need.name)
        .filter(|other| provides(other.body));
    let Some(first) = providers.next() else {
        return;
    };
    // A chart may hold an object twice, as a hook and as an ordinary object. One in time is enough.
    if providers.any(|other| install.timing(other, workload) == Timing::InTime) {
        return;
    }
    if let Some(finding) = timing_finding(first, workload, install, &LATE_DEPENDENCY) {
        report.add_involving(&workload.resource, &need.pointer, first, finding);
    }
}

code! {
    LATE_POLICY {
        name: "hook-late-policy",
        severity: Error,
        waivable: true,
        finds: "A NetworkPolicy that lets a hook's pod connect is applied only after the hook. In \
                `verify`, which has the spec's own rules in force by then, this is a warning.",
        why: "In a namespace that denies by default the hook cannot connect, and the policy that \
              would allow it waits for the hook to succeed.",
        example: "
            # manifests.yaml
            apiVersion: networking.k8s.io/v1
            kind: NetworkPolicy
            metadata: { name: database }
            spec:
              podSelector: {}
              egress: [ports: [port: 5432]]
            ---
            apiVersion: batch/v1
            kind: Job
            metadata:
              name: migrate
              annotations: { helm.sh/hook: pre-install }
            spec:
              template:
                spec:
                  containers: [{ name: migrate, image: api:1.0 }]
        ",
        fix: "Add a copy of the policy as a hook of the same phase, with a lower weight.",
    }
}

/// Reports each policy that opens egress for a hook's pod, but is not in force while the hook runs.
/// The namespace is assumed to deny by default, whether or not the manifests say so.
fn check_policies_in_time(workload: &Workload, install: &Install, report: &mut LintReport) {
    if !is_hook(workload.body()) || !order::is_installed(workload.body()) {
        return;
    }
    let in_force = network_policy::egress_policies_in_force(workload, install);
    let open: Vec<Flow> = in_force.into_iter().flat_map(traffic::flows).collect();

    for policy in install.policies_for(workload) {
        if network_policy::limits_egress(policy.body, workload)
            && order::is_installed(policy.body)
            && opens_egress_beyond(policy.body, &open, install)
            && let Some(mut finding) = timing_finding(policy, workload, install, &LATE_POLICY)
        {
            if install.surroundings.is_whole_namespace() {
                finding = finding.in_doubt("unless the spec's rules give it all that it calls");
            }
            let labels = workload.pod.get("/metadata/labels");
            report.add_involving(&workload.resource, &labels.pointer, policy, finding);
        }
    }
}

fn opens_egress_beyond(policy: &Value, open: &[Flow], install: &Install) -> bool {
    traffic::flows(policy).iter().any(|flow| {
        let beyond = flow.ports_beyond(open.iter());
        flow.direction == Direction::Egress
            && beyond
                .iter()
                .any(|port| !is_open_by_an_alias(flow, port, open, install))
    })
}

/// Whether the flow's port is open under the name or the number that a pod gives it.
fn is_open_by_an_alias(flow: &Flow, port: &Port, open: &[Flow], install: &Install) -> bool {
    let aliases = install.pods().iter().flat_map(|pods| pods.aliases(port));
    let under_aliases = Flow {
        ports: aliases.collect(),
        ..flow.clone()
    };
    under_aliases.ports_beyond(open.iter()).len() < under_aliases.ports.len()
}

code! {
    DELETED_EARLY {
        name: "hook-deleted-early",
        severity: Error,
        waivable: true,
        finds: "A pod needs an object that is a hook, and is deleted once it has succeeded.",
        why: "The object is gone when the pod starts, or when it is next replaced.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: ServiceAccount
            metadata:
              name: api
              annotations:
                helm.sh/hook: pre-install
                helm.sh/hook-delete-policy: hook-succeeded
            ---
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec: { serviceAccountName: api }
        ",
        fix: "Give the hook the delete policy `before-hook-creation` alone, or add a copy that is \
              not a hook.",
    }
}

/// The finding if `needed` is not there for `workload`. `if_late` is its code if it comes too late.
fn timing_finding(
    needed: &InstallResource,
    workload: &Workload,
    install: &Install,
    if_late: &'static Code,
) -> Option<Finding> {
    let timing = install.timing(needed, workload);
    let (needed, workload) = (needed.body.title(), workload.body().title());
    match timing {
        Timing::InTime => None,
        Timing::Late { tool } => {
            let message = format!("{workload} needs {needed}, which {tool} applies only after it");
            let hint = format!(
                "make {needed} a hook of the same phase with a lower weight, or an earlier wave"
            );
            Some(if_late.finding(message).hint(hint))
        }
        Timing::Gone => {
            let message =
                format!("{workload} needs {needed}, a hook that is deleted once it has succeeded");
            let hint = format!("give {needed} the delete policy before-hook-creation alone");
            Some(DELETED_EARLY.finding(message).hint(hint))
        }
    }
}

code! {
    DELETES_DATA {
        name: "hook-deletes-data",
        severity: Error,
        waivable: true,
        finds: "A Namespace, a volume or its claim, a CRD, an Application or an ApplicationSet is \
                a hook, or has the sync options `Force=true` and `Replace=true`.",
        why: "Argo CD deletes such an object at each sync and makes it anew, and all that it held \
              is lost. For a kind that zonegen does not know, a build only warns.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: PersistentVolumeClaim
            metadata:
              name: uploads
              annotations: { helm.sh/hook: pre-install }
        ",
        fix: "Remove the annotation. To have the object early, give it a lower sync wave, or list \
              it under the app's `preSync.claims`.",
    }
}

/// The finding for an object that Argo CD deletes and makes anew at each sync.
pub fn deleted_at_each_sync(object: &Value) -> Option<Finding> {
    let reason = if is_hook(object) {
        "is a hook"
    } else if is_replaced_by_force(object) {
        "is replaced by force"
    } else {
        return None;
    };
    let title = object.title();
    let message =
        format!("{title} {reason}, so Argo CD could delete it at each sync, with all it holds");
    Some(
        DELETES_DATA
            .finding(message)
            .hint("remove that annotation; a lower sync wave makes it come early"),
    )
}

code! {
    UNKNOWN_HOOK {
        name: "hook-unknown",
        severity: Warning,
        waivable: true,
        finds: "A hook annotation holds a word that Argo CD or Helm does not know.",
        why: "The install may succeed without ever applying the object. In what zonegen itself \
              puts in a namespace, this is an error and stops the build.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: settings
              annotations: { helm.sh/hook: preinstall }
        ",
        fix: "Use one of the words that the message lists, or remove the annotation.",
    }
}

fn refuse_unknown_hook(
    resource: &InstallResource,
    annotation: &str,
    known: &[&str],
    report: &mut LintReport,
) {
    let mut words = order::listed_in(resource.body, annotation);
    let Some(word) = words.find(|word| !word.is_empty() && !known.contains(word)) else {
        return;
    };

    let title = resource.body.title();
    let finding = UNKNOWN_HOOK
        .finding(format!(
            "{title} has the unknown hook `{word}`, and may be dropped silently"
        ))
        .hint(format!("use one of {}", known.join(", ")));
    let field = pointer::child("/metadata/annotations", annotation);
    report.add(resource, &field, finding);
}
