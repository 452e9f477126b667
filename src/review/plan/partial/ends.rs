//! An environment or an add-on as one end of network rules, whose other ends are in other parts.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::compile::layout::{File, Part};
use crate::compile::parameters::{AddonParameters, EnvironmentParameters};
use crate::kube::traffic::{Direction, pod_selector};
use crate::kube::{Lenient, Manifest, NAMESPACE_NAME, kinds};
use crate::review::plan::change::POLICY_FILES;
use crate::review::plan::managed::Side;
use crate::review::plan::{Action, Group, Parting, Plan};
use crate::zone::names::ADDON_POLICY_PREFIX;

/// What a build changes of one part, as far as another part can depend on it.
pub struct End<'a> {
    pub group: &'a Group<'a>,
    /// Empty on the side that lacks the part.
    old_namespace: String,
    new_namespace: String,
    /// The rules that only one side has.
    changed_rules: Vec<Rule>,
    /// Whether a rule that selects its pods on one side may miss them on the other.
    is_reshaped: bool,
}

/// What one side's files say of a part.
#[derive(Default)]
struct Rules {
    namespace: String,
    /// Each policy's pods, by its name.
    selectors: BTreeMap<String, Value>,
    all: BTreeSet<Rule>,
}

/// What a policy allows to one peer.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Rule {
    policy: String,
    /// The peer's, if the rule names it.
    namespace: Option<String>,
    /// All that it says, to compare it by.
    text: String,
}

impl<'a> End<'a> {
    pub fn of(group: &'a Group<'a>, plan: &Plan) -> Self {
        let old = Rules::read(group.part, plan.trunk.before());
        let new = Rules::read(group.part, plan.trunk.after());

        let has_other_pods = old
            .selectors
            .iter()
            .any(|(name, pods)| new.selectors.get(name).is_some_and(|now| now != pods));
        // A rule for an add-on that is not installed yet does no harm.
        let is_new_addon = matches!(group.part, Part::Addon { .. }) && old.namespace.is_empty();
        Self {
            group,
            changed_rules: old.all.symmetric_difference(&new.all).cloned().collect(),
            is_reshaped: has_other_pods || (old.namespace != new.namespace && !is_new_addon),
            old_namespace: old.namespace,
            new_namespace: new.namespace,
        }
    }

    /// Why this part cannot be published while `other` stays as it is, if it cannot.
    pub fn reason_to_need(&self, other: &Self) -> Option<String> {
        let runs_on_as_it_is = self.group.parting == Some(Parting::Now);
        if runs_on_as_it_is || self.group.part.cluster() != other.group.part.cluster() {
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

    /// Whether nothing changes but its ends of the rules with these parts.
    pub fn changes_only_for(&self, others: &[Self]) -> bool {
        let mut files = self.group.changed_files.iter();
        let is_for_one = |rule| others.iter().any(|other| other.is_subject_of(rule));
        self.group.action == Action::Update
            && files.all(|file| file.path.ends_with("/network.yaml"))
            && self.changed_rules.iter().all(is_for_one)
    }

    fn names(&self, other: &Self) -> bool {
        self.changed_rules
            .iter()
            .any(|rule| other.is_subject_of(rule))
    }

    /// Whether another part has the rule for this one's sake.
    fn is_subject_of(&self, rule: &Rule) -> bool {
        if let Part::Addon { name, .. } = self.group.part
            && let Some(addon) = rule.policy.strip_prefix(ADDON_POLICY_PREFIX)
            && addon.starts_with(name)
        {
            return true;
        }
        let namespace = rule.namespace.as_ref();
        namespace == Some(&self.old_namespace) || namespace == Some(&self.new_namespace)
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
        for object in POLICY_FILES.into_iter().flat_map(documents) {
            if object.is(kinds::NETWORK_POLICY) {
                rules.add_policy(&object);
            } else if kinds::is_network_policy(&object) {
                rules.add(&object, None, object["spec"].to_string());
            }
        }
        rules
    }

    fn add_policy(&mut self, policy: &Value) {
        let pods = pod_selector(policy);
        self.selectors
            .insert(policy.name().to_owned(), pods.clone());

        for direction in Direction::BOTH {
            let field = direction.rules_field();
            for rule in policy["spec"][field].items() {
                let peers = rule[direction.peers_field()].items();
                if peers.is_empty() {
                    self.add(policy, None, format!("{pods} {field} {rule}"));
                }
                for peer in peers {
                    let namespace = &peer["namespaceSelector"]["matchLabels"][NAMESPACE_NAME];
                    let text = format!("{pods} {field} {peer} {}", rule["ports"]);
                    self.add(policy, namespace.as_str(), text);
                }
            }
        }
    }

    fn add(&mut self, policy: &Value, namespace: Option<&str>, text: String) {
        self.all.insert(Rule {
            policy: policy.name().to_owned(),
            namespace: namespace.map(str::to_owned),
            text,
        });
    }
}
