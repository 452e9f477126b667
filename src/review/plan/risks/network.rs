//! The connections that a change to network policies opens and closes.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::{RiskKind, Risks};
use crate::compile::layout::{Folder, Part};
use crate::kube::traffic::{self, Direction, Flow};
use crate::kube::{Labels, Lenient, Manifest, Port, kinds, selector};
use crate::review::plan::objects::{ObjectComparison, ObjectSet};
use crate::review::plan::{Action, Group};

/// The policies that every new namespace gets. They are no news to a reviewer, so they count as no
/// risk when an environment is created.
const DEFAULT_POLICIES: [&str; 2] = ["allow-dns", "allow-same-namespace"];

/// The network policies of one namespace.
#[derive(Default)]
struct Policies<'a> {
    /// Those that stay in place between syncs.
    lasting: Vec<&'a Value>,
    /// Those of apps' hooks, which repeat the lasting ones unless an overlay has changed them.
    hooks: Vec<&'a Value>,
}

pub fn find(group: &Group, objects: &ObjectComparison, risks: &mut Risks) {
    let (before, after) = (by_namespace(&objects.before), by_namespace(&objects.after));
    let none = Policies::default();

    // An environment's policies are compared even if it moves. Other groups may have many
    // namespaces, and what is open in one says nothing of the next.
    let is_environment = matches!(group.part, Part::Environment { .. });
    let mut pairs: Vec<(&Policies, &Policies)> = Vec::new();
    if is_environment && before.len() == 1 && after.len() == 1 {
        pairs.extend(before.values().zip(after.values()));
    } else {
        let namespaces: BTreeSet<&str> = before.keys().chain(after.keys()).copied().collect();
        for namespace in namespaces {
            let old = before.get(namespace).unwrap_or(&none);
            pairs.push((old, after.get(namespace).unwrap_or(&none)));
        }
    }

    for (old, new) in pairs {
        compare(old, new, group.action, risks);
    }
}

fn compare(old: &Policies, new: &Policies, action: Action, risks: &mut Risks) {
    let mut newsworthy = new.lasting.clone();
    if action == Action::Create {
        newsworthy.retain(|policy| !DEFAULT_POLICIES.contains(&policy.name()));
    }

    let (old_flows, new_flows) = (flows(&old.lasting), flows(&new.lasting));
    for flow in Allowed::by(&old_flows).describe_beyond(&flows(&newsworthy)) {
        risks.add(RiskKind::NetworkOpened, format!("opens {flow}"));
    }
    for flow in Allowed::by(&new_flows).describe_beyond(&old_flows) {
        risks.add(RiskKind::NetworkClosed, format!("closes {flow}"));
    }

    let mut known = new_flows;
    known.extend(flows(&old.hooks));
    for flow in Allowed::by(&known).describe_beyond(&flows(&new.hooks)) {
        risks.add(
            RiskKind::NetworkOpened,
            format!("opens during a sync {flow}"),
        );
    }

    for direction in Direction::BOTH {
        if isolates_every_pod(&old.lasting, direction)
            && !isolates_every_pod(&new.lasting, direction)
        {
            let message = format!("opens all {}", direction.rules_field());
            risks.add(RiskKind::NetworkOpened, message);
        }
    }
}

fn by_namespace(objects: &ObjectSet) -> HashMap<&str, Policies<'_>> {
    let mut by_namespace: HashMap<&str, Policies> = HashMap::new();
    for document in objects.documents() {
        if !kinds::is_network_policy(&document.body) {
            continue;
        }
        let policies = by_namespace.entry(document.body.namespace()).or_default();
        if Folder::AllHooks.holds(&document.file) {
            policies.hooks.push(&document.body);
        } else {
            policies.lasting.push(&document.body);
        }
    }
    by_namespace
}

fn flows<'a>(policies: &[&'a Value]) -> Vec<Flow<'a>> {
    policies.iter().copied().flat_map(traffic::flows).collect()
}

/// A key and a value.
type Label<'a> = (&'a str, &'a str);

/// Flows, arranged so that those which may cover a given one are found without trying all.
struct Allowed<'a> {
    /// By the first label that their pods must have. Only a flow for pods with that label can be
    /// covered by them.
    by_pod_label: HashMap<Option<Label<'a>>, Vec<&'a Flow<'a>>>,
    /// By that label, and the description of their peer.
    by_peer: HashMap<(Option<Label<'a>>, String), Vec<&'a Flow<'a>>>,
}

impl<'a> Allowed<'a> {
    fn by(flows: &'a [Flow<'a>]) -> Self {
        let mut allowed = Self {
            by_pod_label: HashMap::new(),
            by_peer: HashMap::new(),
        };
        for flow in flows {
            let label = pod_labels(flow).next();
            allowed.by_pod_label.entry(label).or_default().push(flow);
            let key = (label, flow.peer.describe());
            allowed.by_peer.entry(key).or_default().push(flow);
        }
        allowed
    }

    /// What `flows` allow and these do not.
    fn describe_beyond(&self, flows: &[Flow<'a>]) -> Vec<String> {
        let mut described = Vec::new();
        for flow in flows {
            let ports = self.ports_beyond(flow);
            if !ports.is_empty() {
                let direction = flow.direction.rules_field();
                described.push(format!("{direction}: {}", flow.describe(&ports)));
            }
        }
        described
    }

    /// Flows to the very same peer are tried first, since they nearly always settle it.
    fn ports_beyond(&self, flow: &Flow<'a>) -> Vec<Port> {
        let labels: Vec<_> = pod_labels(flow).map(Some).chain([None]).collect();
        let peer = flow.peer.describe();
        let to_same_peer = labels
            .iter()
            .filter_map(|label| self.by_peer.get(&(*label, peer.clone())));
        let to_any_peer = labels
            .iter()
            .filter_map(|label| self.by_pod_label.get(label));

        let candidates = to_same_peer.chain(to_any_peer).flatten().copied();
        let bears_on_it =
            |other: &&Flow| other.overlaps(flow) && selector::covers(other.pods, flow.pods);
        flow.ports_beyond(candidates.filter(bears_on_it))
    }
}

fn pod_labels<'a>(flow: &Flow<'a>) -> impl Iterator<Item = Label<'a>> + use<'a> {
    let labels = flow.pods["matchLabels"].entries();
    labels.map(|(key, value)| (key.as_str(), value.text()))
}

/// Whether even a pod with no labels is isolated in this direction.
fn isolates_every_pod(policies: &[&Value], direction: Direction) -> bool {
    policies
        .iter()
        .any(|policy| traffic::isolates(policy, &Labels::new(), direction))
}
