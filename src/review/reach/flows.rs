//! Everything that an environment's network policies allow, and what in the spec allows it.

use super::Moment;
use crate::compile::layout::Folder;
use crate::compile::object::{Cause, History, Object};
use crate::compile::unit::Unit;
use crate::kube::traffic::{self, Direction};
use crate::kube::{Manifest, WHOLE_OBJECT, kinds};

/// One peer of one rule.
pub struct AllowedFlow {
    pub direction: Direction,
    /// The policy's name.
    pub policy: String,
    /// The line of the spec or of an overlay, or the default, that decided the rule.
    pub cause: String,
    /// Who may reach whom, and on which ports.
    pub description: String,
}

/// Ingress first, and otherwise in the order of the policies.
pub fn flows(unit: &Unit, moment: Moment) -> Vec<AllowedFlow> {
    let mut allowed = Vec::new();
    for policy in policies(unit, moment) {
        let causes = RuleCauses::of(policy);
        for flow in traffic::flows(&policy.body) {
            allowed.push(AllowedFlow {
                direction: flow.direction,
                policy: policy.body.name().to_owned(),
                cause: causes.get(flow.direction, flow.rule).to_string(),
                description: flow.describe(&flow.ports),
            });
        }
    }
    allowed.sort_by_key(|flow| flow.direction == Direction::Egress);
    allowed
}

/// The policies that are in force at a moment, of the kinds that zonegen can read.
fn policies<'a>(unit: &'a Unit, moment: Moment) -> impl Iterator<Item = &'a Object> {
    objects_in_force(unit, moment).filter(|object| kinds::is_network_policy(&object.body))
}

/// The namespace's own always are, since its Application has synced before any app starts.
pub fn objects_in_force<'a>(unit: &'a Unit, moment: Moment) -> impl Iterator<Item = &'a Object> {
    let folders: &[Folder] = match moment {
        Moment::Running => &[Folder::Namespace],
        Moment::PreSync => &[Folder::AllHooks, Folder::Namespace],
    };
    folders.iter().flat_map(|folder| unit.below(*folder))
}

/// What last decided each rule of a policy.
pub struct RuleCauses<'a> {
    policy: &'a Object,
    ingress: Vec<History<'a>>,
    egress: Vec<History<'a>>,
}

impl<'a> RuleCauses<'a> {
    pub fn of(policy: &'a Object) -> Self {
        Self {
            policy,
            ingress: policy.item_histories("/spec/ingress"),
            egress: policy.item_histories("/spec/egress"),
        }
    }

    /// `rule` is the rule's position among those of its direction.
    pub fn get(&self, direction: Direction, rule: usize) -> &'a Cause {
        let rules = match direction {
            Direction::Ingress => &self.ingress,
            Direction::Egress => &self.egress,
        };
        match rules.get(rule) {
            Some(history) => history.cause(),
            None => self.policy.cause(WHOLE_OBJECT),
        }
    }
}
