//! NetworkPolicies that leave a pod without DNS, select nothing, or open everything. Which policies
//! limit a pod's egress is also worked out here, for `hooks` too.

use serde_json::Value;

use super::install::{Install, InstallResource, Workload};
use super::operators::Made;
use super::order::Timing;
use super::report::LintReport;
use super::{Extent, Holder};
use crate::kube::annotations::is_hook;
use crate::kube::kinds::NETWORK_POLICY;
use crate::kube::traffic::{self, Direction, Flow, Peer};
use crate::kube::{Manifest, Port, selector};
use crate::text::{Severity, code};

pub fn check_workload(workload: &Workload, install: &Install, report: &mut LintReport) {
    require_dns(workload, install, report);
}

pub fn check_resource(resource: &InstallResource, install: &Install, report: &mut LintReport) {
    require_selected_pod(resource, install, report);
    if let Holder::Environment(_) = install.surroundings.holder
        && install.surroundings.extent != Extent::Built
    {
        refuse_open_policy(resource, report);
    }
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
        fix: "Compare the selector with the labels of the pod templates. Waive the code if \
              another chart makes the pods.",
    }
}

fn require_selected_pod(policy: &InstallResource, install: &Install, report: &mut LintReport) {
    if install.surroundings.extent == Extent::Built || !policy.body.is(NETWORK_POLICY) {
        return;
    }
    let pods = traffic::pod_selector(policy.body);
    let is_for_every_pod = selector::describe(pods).is_empty();
    if is_for_every_pod || install.index.selects_a_workload(policy) {
        return;
    }
    if install.doubt_of(Made::Pods).is_some()
        || install.pods().iter().any(|other| other.may_match(pods))
    {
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

code! {
    OPENS_EVERYTHING {
        name: "policy-opens-everything",
        severity: Error,
        waivable: true,
        finds: "A chart's own NetworkPolicy allows every peer on every port. If it lets everyone \
                in on some ports only, this is a warning. `verify` and `lint --env` check this.",
        why: "Policies add up, so this one undoes the namespace's default-deny for its pods.",
        example: "
            # manifests.yaml
            apiVersion: networking.k8s.io/v1
            kind: NetworkPolicy
            metadata: { name: api }
            spec: { podSelector: {}, egress: [{}] }
            $ zonegen lint --env shop/dev manifests.yaml
        ",
        fix: "Turn the chart's policy off in its values, and give the app `ingress` and `egress`.",
    }
}

fn refuse_open_policy(policy: &InstallResource, report: &mut LintReport) {
    let flows = traffic::flows(policy.body);
    for direction in Direction::BOTH {
        let mut to_everyone: Vec<&Flow> = flows.iter().collect();
        to_everyone.retain(|flow| flow.direction == direction && is_everyone(&flow.peer));
        let whole = to_everyone
            .iter()
            .find(|flow| flow.ports.iter().any(Port::is_every));
        let Some(widest) = whole.or(to_everyone.first()) else {
            continue;
        };
        let ports = match whole {
            Some(whole) => whole.ports.clone(),
            None => to_everyone
                .iter()
                .flat_map(|flow| flow.ports.clone())
                .collect(),
        };
        let severity = match (whole.is_some(), direction) {
            (true, _) => Severity::Error,
            (false, Direction::Ingress) => Severity::Warning,
            // That is how most charts allow DNS.
            (false, Direction::Egress) => continue,
        };

        let (title, field) = (policy.body.title(), direction.rules_field());
        let opened = widest.describe(&ports);
        let finding = OPENS_EVERYTHING
            .finding(format!("{title} opens the closed namespace: {opened}"))
            .with_severity(severity)
            .hint(format!(
                "turn it off in the chart's values, and list what is needed under the app's `{field}`"
            ));
        report.add(policy, &format!("/spec/{field}/{}", widest.rule), finding);
    }
}

fn is_everyone(peer: &Peer) -> bool {
    match peer {
        Peer::Anyone => true,
        Peer::Block { cidr, except } => cidr.prefix_len() == 0 && except.is_empty(),
        Peer::Pods { namespaces, pods } => {
            let is_empty = |selector| selector::describe(selector).is_empty();
            namespaces.is_some_and(is_empty) && is_empty(pods)
        }
        Peer::CiliumApiServer | Peer::CiliumHosts(_) | Peer::CiliumDns(_) => false,
    }
}

/// The policies that limit the pod's egress while it runs.
pub fn egress_policies_in_force<'a>(workload: &Workload, install: &Install<'a>) -> Vec<&'a Value> {
    let mut policies = Vec::new();
    for policy in install.surroundings.present_bodies() {
        if limits_egress(policy, workload) {
            policies.push(policy);
        }
    }
    for policy in install.policies_for(workload) {
        if limits_egress(policy.body, workload) && is_there_for(policy, workload, install) {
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
fn is_there_for(policy: &InstallResource, workload: &Workload, install: &Install) -> bool {
    let both_stay = !is_hook(policy.body) && !is_hook(workload.body());
    both_stay || install.timing(policy, workload) == Timing::InTime
}
