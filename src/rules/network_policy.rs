//! NetworkPolicies that leave a pod without DNS, or select nothing. Which policies limit a pod's
//! egress is also worked out here, for `hooks` too.

use serde_json::Value;

use super::install::{Install, InstallResource, Workload};
use super::order::{self, Timing};
use super::report::LintReport;
use crate::kube::annotations::is_hook;
use crate::kube::kinds::NETWORK_POLICY;
use crate::kube::traffic::{self, Direction, Flow, Peer};
use crate::kube::{Manifest, Port, selector};
use crate::text::code;

pub fn check_workload(workload: &Workload, install: &Install, report: &mut LintReport) {
    require_dns(workload, install, report);
}

pub fn check_resource(resource: &InstallResource, install: &Install, report: &mut LintReport) {
    require_selected_pod(resource, install, report);
}

code! {
    NO_DNS {
        name: "no-dns",
        severity: Error,
        waivable: true,
        finds: "NetworkPolicies limit a pod's egress, and none of them lets it reach DNS.",
        why: "The pod cannot resolve names, so it cannot even connect to what its policies allow.",
        example: "
            # manifests.yaml
            apiVersion: networking.k8s.io/v1
            kind: NetworkPolicy
            metadata: { name: database }
            spec:
              podSelector: {}
              egress: [ports: [port: 5432]]
            ---
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
        ",
        fix: "Allow egress to the cluster's DNS on 53/udp and 53/tcp, or 5353 on OpenShift. If \
              the namespace has such a policy already, lint with `--env`.",
    }
}

/// OpenShift's DNS pods listen on 5353.
const DNS_PORTS: [&str; 3] = ["53/udp", "5353/udp", "dns/udp"];

fn require_dns(workload: &Workload, install: &Install, report: &mut LintReport) {
    // Policies do not apply to a pod on the node's network.
    if workload.pod.value["spec"]["hostNetwork"] == true {
        return;
    }
    let policies = egress_policies_in_force(workload, install);
    let Some(first) = policies.first() else {
        return;
    };
    if policies.iter().any(|policy| may_allow_dns(policy)) {
        return;
    }

    let (title, policy) = (workload.body().title(), first.title());
    let finding = NO_DNS
        .finding(format!(
            "{title} is isolated by {policy} and cannot reach DNS"
        ))
        .hint("allow egress to the cluster's DNS on 53/udp and 53/tcp (5353 on OpenShift)");
    let labels = workload.pod.get("/metadata/labels");
    report.add(&workload.resource, &labels.pointer, finding);
}

/// Whether the policy may let a pod reach DNS. A Cilium policy gets the benefit of the doubt, since
/// it can allow DNS in ways that zonegen does not read.
fn may_allow_dns(policy: &Value) -> bool {
    !policy.is(NETWORK_POLICY) || traffic::flows(policy).iter().any(reaches_dns)
}

fn reaches_dns(flow: &Flow) -> bool {
    let stays_in_namespace = matches!(
        flow.peer,
        Peer::Pods {
            namespaces: None,
            ..
        }
    );
    // The cluster's DNS runs in another namespace.
    if flow.direction != Direction::Egress || stays_in_namespace {
        return false;
    }
    let mut dns_ports = DNS_PORTS.into_iter().filter_map(Port::parse);
    dns_ports.any(|port| flow.opens(&port))
}

code! {
    SELECTS_NOTHING {
        name: "policy-selects-nothing",
        severity: Warning,
        waivable: true,
        finds: "A NetworkPolicy's `podSelector` matches no pod among the manifests.",
        why: "If a label is misspelt, the pods that were meant are neither limited nor let \
              through by the policy.",
        example: "
            # manifests.yaml
            apiVersion: networking.k8s.io/v1
            kind: NetworkPolicy
            metadata: { name: api }
            spec:
              podSelector: { matchLabels: { app: nobody } }
        ",
        fix: "Compare the selector with the labels of the pod templates. Waive the code if an \
              operator or another chart makes the pods.",
    }
}

fn require_selected_pod(policy: &InstallResource, install: &Install, report: &mut LintReport) {
    if !install.surroundings.has_every_pod || !policy.body.is(NETWORK_POLICY) {
        return;
    }
    let pods = traffic::pod_selector(policy.body);
    let is_for_every_pod = selector::describe(pods).is_empty();
    if is_for_every_pod || install.index.selects_a_workload(policy) {
        return;
    }

    let (title, pods) = (policy.body.title(), traffic::describe_pods(pods));
    let finding = SELECTS_NOTHING
        .finding(format!(
            "{title} selects {pods}, but no pod in these manifests matches"
        ))
        .hint("compare it with the pod templates' labels");
    report.add(policy, "/spec/podSelector", finding);
}

/// The policies that limit the pod's egress while it runs.
pub fn egress_policies_in_force<'a>(workload: &Workload, install: &Install<'a>) -> Vec<&'a Value> {
    let mut policies = Vec::new();
    for &policy in &install.surroundings.present {
        if limits_egress(policy, workload) {
            policies.push(policy);
        }
    }
    for policy in install.policies_for(workload) {
        if limits_egress(policy.body, workload) && is_there_for(policy.body, workload.body()) {
            policies.push(policy.body);
        }
    }
    policies
}

/// Whether `object` is a policy on the egress of the workload's pods.
pub fn limits_egress(object: &Value, workload: &Workload) -> bool {
    traffic::isolates(object, &workload.labels, Direction::Egress)
        && workload.shares_namespace_with(object)
}

/// Whether the policy is in force while the workload runs. If neither is a hook, both stay, so
/// their order does not matter.
fn is_there_for(policy: &Value, workload: &Value) -> bool {
    let both_stay = !is_hook(policy) && !is_hook(workload);
    both_stay || order::timing(policy, workload) == Timing::InTime
}
