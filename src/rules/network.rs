//! Policies that come too late for a hook, leave a pod without DNS, or select nothing.

use serde_json::Value;

use super::order::{self, Timing};
use super::{Lint, Workload, share_namespace};
use crate::kube::annotations::is_hook;
use crate::kube::traffic::{self, Direction, Flow};
use crate::kube::{Manifest, Port, kinds, selector};

impl<'a> Lint<'a> {
    /// The policies that govern the pod's egress while it runs.
    fn in_force(&self, workload: &Workload) -> Vec<&'a Value> {
        let own = self
            .manifests
            .iter()
            .filter(|it| kinds::is_network_policy(it));
        let own = own.filter(|it| {
            !is_hook(workload.body) && !is_hook(it)
                || order::timing(it, workload.body) == Timing::InTime
        });
        let labels = workload.labels();
        let governs = |it: &&Value| {
            share_namespace(it, workload.body) && traffic::isolates(it, &labels, Direction::Egress)
        };
        self.surroundings
            .present
            .iter()
            .chain(own)
            .copied()
            .filter(governs)
            .collect()
    }

    /// The namespace is assumed to deny by default, whether or not the manifests say so.
    pub(super) fn late_policies(&mut self, workload: &Workload) {
        if !is_hook(workload.body) || !order::is_installed(workload.body) {
            return;
        }
        let open: Vec<Flow> = self
            .in_force(workload)
            .into_iter()
            .flat_map(traffic::flows)
            .collect();
        let labels = workload.labels();
        for (index, policy) in self.manifests.iter().enumerate() {
            let adds = |flow: &Flow| {
                flow.direction == Direction::Egress && !flow.ports_beyond(open.iter()).is_empty()
            };
            if share_namespace(policy, workload.body)
                && traffic::isolates(policy, &labels, Direction::Egress)
                && order::is_installed(policy)
                && traffic::flows(policy).iter().any(adds)
            {
                self.mistimed(
                    workload,
                    "/metadata/labels",
                    index,
                    &order::timing(policy, workload.body),
                    "hook-late-policy",
                );
            }
        }
    }

    pub(super) fn dns(&mut self, workload: &Workload) {
        let policies = self.in_force(workload);
        let is_dns = |port: &Port| {
            ["53/udp", "5353/udp", "dns/udp"]
                .into_iter()
                .filter_map(Port::parse)
                .any(|dns| port.covers(&dns))
        };
        let resolves = |flow: &Flow| {
            let is_local = matches!(
                flow.peer,
                traffic::Peer::Pods {
                    namespaces: None,
                    ..
                }
            );
            flow.direction == Direction::Egress && !is_local && flow.ports.iter().any(is_dns)
        };
        // Cilium's own rules can allow DNS in ways that are not understood here.
        let is_judged =
            !policies.is_empty() && policies.iter().all(|it| it.kind() == "NetworkPolicy");
        if is_judged
            && workload.pod["spec"]["hostNetwork"] != true
            && !policies
                .iter()
                .flat_map(|it| traffic::flows(it))
                .any(|it| resolves(&it))
        {
            let message = format!(
                "{} is isolated by {} and may not reach DNS",
                workload.body.title(),
                policies[0].title()
            );
            let hint = "allow egress to the cluster's DNS on 53/udp and 53/tcp (5353 on OpenShift)";
            self.report(
                "no-dns",
                workload.index,
                format!("{}/metadata/labels", workload.at),
                message,
                hint,
            );
        }
    }

    pub(super) fn idle_policy(&mut self, index: usize, policy: &Value, workloads: &[Workload]) {
        if !self.surroundings.has_every_pod
            || policy.kind() != "NetworkPolicy"
            || !kinds::is_network_policy(policy)
        {
            return;
        }
        let pods = traffic::pod_selector(policy);
        let selects = |it: &Workload| {
            share_namespace(policy, it.body) && selector::matches(pods, &it.labels())
        };
        if !selector::describe(pods).is_empty() && !workloads.iter().any(selects) {
            let message = format!(
                "{} selects {}, and no pod here is one",
                policy.title(),
                traffic::describe_pods(pods)
            );
            self.report(
                "policy-selects-nothing",
                index,
                "/spec/podSelector",
                message,
                "compare it with the pod templates' labels",
            );
        }
    }
}
