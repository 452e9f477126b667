//! Rules that let the API server call a pod, as it does for a webhook.

use super::links::PendingRule;
use crate::kube::traffic::Direction;
use crate::text::yaml::Either;
use crate::text::{Findings, code};
use crate::zone::spec::NamedPeer;

code! {
    API_SERVER_CALLS_FROM_ELSEWHERE {
        name: "api-server-calls-from-elsewhere",
        severity: Warning,
        waivable: true,
        finds: "A rule is `from: api-server`, and none beside it lets in kube-system or a `cidr`.",
        why: "The rule matches the API server's own addresses. Its calls come from a konnectivity \
              pod on GKE and AKS, and from a node's tunnel address over an overlay network.",
        example: "
            # zone.yaml
            network: { ingress: [{ from: api-server, ports: [9443] }] }
        ",
        fix: "Add a rule from the konnectivity agents in kube-system, or from the `cidr` that \
              holds the tunnel addresses. Waive this where the calls do arrive unchanged.",
    }
}

pub fn warn_of_unmatched_callers(rules: &[PendingRule], findings: &mut Findings) {
    let ingress = || {
        rules
            .iter()
            .filter(|pending| pending.rule.direction == Direction::Ingress)
    };

    for pending in ingress() {
        if !matches!(pending.rule.peer.value, Either::Word(NamedPeer::ApiServer)) {
            continue;
        }
        let mut beside = ingress().filter(|other| other.app.is_none() || other.app == pending.app);
        if beside.any(may_let_in_a_relay) {
            continue;
        }

        let hint = "with konnectivity, add `from: {namespace: kube-system, pods: {k8s-app: \
                    konnectivity-agent}}`, after checking that label\n\
                    with an overlay network, add `from: {cidr: TUNNEL_ADDRESSES}`";
        findings.push(
            API_SERVER_CALLS_FROM_ELSEWHERE
                .finding("the API server's calls often come from another address than its own")
                .at(&pending.rule.peer.span)
                .hint(hint),
        );
    }
}

fn may_let_in_a_relay(pending: &PendingRule) -> bool {
    let Either::Map(peer) = &pending.rule.peer.value else {
        return false;
    };
    peer.cidr.is_some()
        || peer
            .namespace
            .as_ref()
            .is_some_and(|name| name.value == "kube-system")
}
