//! An environment or an add-on as one end of network rules, whose other ends are in other parts.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::compile::layout::{File, Part};
use crate::compile::parameters::{AddonParameters, EnvironmentParameters};
use crate::kube::traffic::{Direction, pod_selector};
use crate::kube::{Lenient, Manifest, NAMESPACE_NAME, kinds};
use crate::review::plan::managed::Side;
use crate::review::plan::{Action, Group, Plan};

/// What a build changes of one part, as far as another part can depend on it.
pub struct End<'a> {
    pub group: &'a Group<'a>,
    /// Empty on the side that lacks the part.
    old_namespace: String,
    new_namespace: String,
    /// The other namespaces for which its rules change.
    peers: BTreeSet<String>,
    /// Whether a rule that selects its pods on one side may miss them on the other.
    is_reshaped: bool,
}

/// What one side's files say of a part.
#[derive(Default)]
struct Rules {
    namespace: String,
    /// Each policy's pods, by its name.
    selectors: BTreeMap<String, Value>,
    /// Each rule that names a namespace: that namespace, and all that the rule says of it.
    by_peer: BTreeSet<(String, String)>,
}

impl<'a> End<'a> {
    pub fn of(group: &'a Group<'a>, plan: &Plan) -> Self {
        let old = Rules::read(group.part, plan.trunk.before());
        let new = Rules::read(group.part, plan.trunk.after());

        let changed_rules = old.by_peer.symmetric_difference(&new.by_peer);
        let has_other_pods = old
            .selectors
            .iter()
            .any(|(name, pods)| new.selectors.get(name).is_some_and(|now| now != pods));
        // A rule for an add-on that is not installed yet does no harm.
        let is_new_addon = matches!(group.part, Part::Addon { .. }) && old.namespace.is_empty();
        Self {
            group,
            peers: changed_rules.map(|(peer, _)| peer.clone()).collect(),
            is_reshaped: has_other_pods || (old.namespace != new.namespace && !is_new_addon),
            old_namespace: old.namespace,
            new_namespace: new.namespace,
        }
    }

    /// Why this part cannot be published while `other` stays as it is, if it cannot.
    pub fn reason_to_need(&self, other: &Self) -> Option<String> {
        if self.group.part.cluster() != other.group.part.cluster() {
            return None;
        }
        if !self.new_namespace.is_empty() && self.new_namespace == other.old_namespace {
            return Some(format!(
                "which still has the namespace {}",
                self.new_namespace
            ));
        }

        let stays = other.group.action != Action::Delete;
        let shares_a_rule =
            (other.names(self) && stays) || (self.names(other) && other.is_reshaped);
        shares_a_rule.then(|| "which has the other end of a network rule".to_owned())
    }

    pub fn changes_only_policies(&self) -> bool {
        let files = self.group.changed_files;
        self.group.action == Action::Update
            && files
                .iter()
                .all(|file| file.path.ends_with("/network.yaml"))
    }

    fn names(&self, other: &Self) -> bool {
        self.peers.contains(&other.old_namespace) || self.peers.contains(&other.new_namespace)
    }
}

impl Rules {
    fn read(part: Part, side: &Side) -> Self {
        let parameters = side.parameters(part);
        let mut rules = Self {
            namespace: match part {
                Part::Addon { .. } => AddonParameters::read(&parameters).destination.namespace,
                _ => EnvironmentParameters::read(&parameters).namespace,
            },
            ..Self::default()
        };

        let documents = |file: File| side.documents(&(part.folder() + &file.path()));
        for object in [File::Policies, File::Resources]
            .into_iter()
            .flat_map(documents)
        {
            if object.is(kinds::NETWORK_POLICY) {
                rules.add(&object);
            }
        }
        rules
    }

    fn add(&mut self, policy: &Value) {
        let pods = pod_selector(policy);
        self.selectors
            .insert(policy.name().to_owned(), pods.clone());

        for direction in Direction::BOTH {
            let field = direction.rules_field();
            for rule in policy["spec"][field].items() {
                for peer in rule[direction.peers_field()].items() {
                    let labels = &peer["namespaceSelector"]["matchLabels"];
                    if let Some(namespace) = labels[NAMESPACE_NAME].as_str() {
                        let allowed = format!("{pods} {field} {peer} {}", rule["ports"]);
                        self.by_peer.insert((namespace.to_owned(), allowed));
                    }
                }
            }
        }
    }
}
