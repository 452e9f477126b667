//! The connections that a change to network policies opens and closes.

use serde_json::Value;

use super::{RiskKind, Risks};
use crate::compile::layout::Folder;
use crate::kube::traffic::{self, Direction, Flow};
use crate::kube::{Labels, Manifest, kinds, selector};
use crate::review::plan::Action;
use crate::review::plan::objects::{ObjectComparison, ObjectSet};

/// The policies that every new namespace gets. They are no news to a reviewer, so they count as no
/// risk when an environment is created.
const DEFAULT_POLICIES: [&str; 2] = ["allow-dns", "allow-same-namespace"];

/// `action` is what happens to the objects' group as a whole.
pub fn find(objects: &ObjectComparison, action: Action, risks: &mut Risks) {
    let old_policies = policies(&objects.before);
    let mut new_policies = policies(&objects.after);
    if action == Action::Create {
        new_policies.retain(|policy| !DEFAULT_POLICIES.contains(&policy.name()));
    }

    let old_flows = flows(&old_policies);
    let new_flows = flows(&new_policies);
    for flow in describe_beyond(&new_flows, &old_flows) {
        risks.add(RiskKind::NetworkOpened, format!("opens {flow}"));
    }
    for flow in describe_beyond(&old_flows, &new_flows) {
        risks.add(RiskKind::NetworkClosed, format!("closes {flow}"));
    }

    for direction in Direction::BOTH {
        if isolates_every_pod(&old_policies, direction)
            && !isolates_every_pod(&new_policies, direction)
        {
            let message = format!("opens all {}", direction.rules_field());
            risks.add(RiskKind::NetworkOpened, message);
        }
    }
}

/// The network policies that stay in place between syncs. Hook copies are left out, since they only
/// repeat these.
fn policies(objects: &ObjectSet) -> Vec<&Value> {
    objects
        .documents()
        .filter(|document| kinds::is_network_policy(&document.body))
        .filter(|policy| !Folder::AllHooks.holds(&policy.file))
        .map(|policy| &policy.body)
        .collect()
}

fn flows<'a>(policies: &[&'a Value]) -> Vec<Flow<'a>> {
    policies.iter().copied().flat_map(traffic::flows).collect()
}

/// What `flows` allow and `others` do not.
fn describe_beyond(flows: &[Flow], others: &[Flow]) -> Vec<String> {
    let mut described = Vec::new();
    for flow in flows {
        let for_the_same_pods = others
            .iter()
            .filter(|other| selector::covers(other.pods, flow.pods));
        let ports = flow.ports_beyond(for_the_same_pods);
        if !ports.is_empty() {
            let direction = flow.direction.rules_field();
            described.push(format!("{direction}: {}", flow.describe(&ports)));
        }
    }
    described
}

/// Whether even a pod with no labels is isolated in this direction.
fn isolates_every_pod(policies: &[&Value], direction: Direction) -> bool {
    policies
        .iter()
        .any(|policy| traffic::isolates(policy, &Labels::new(), direction))
}
