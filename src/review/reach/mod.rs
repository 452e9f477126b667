//! Answers questions about connections from the final network policies, overlays included.
//!
//! A connection needs both the egress of its source and the ingress of its destination. `ends`
//! works out which pods or hosts the two are, and `kube::traffic` knows the rules.

mod ends;
mod flows;

use serde_json::Value;

pub use flows::{RuleCauses, flows};

use crate::compile::Compiler;
use crate::compile::object::Object;
use crate::compile::unit::{Scope, Unit};
use crate::kube::traffic::{self, Direction, Side, Verdict};
use crate::kube::{Manifest, Port};
use crate::text::{Result, error};
use crate::zone::model::{Cluster, Zone};
use ends::{Argument, End};
use flows::objects_in_force;

/// When a connection is made.
#[derive(Clone, Copy, PartialEq)]
pub enum Moment {
    Running,
    /// From an app's hooks, during its first sync.
    PreSync,
}

pub struct Question<'a> {
    /// As the user typed it: `shop/prod/api`, `ns/kube-system`, `internet` and so on.
    pub from: &'a str,
    pub to: &'a str,
    /// The port, by its name, its number or both.
    pub port: &'a [Port],
    pub moment: Moment,
}

/// In the order in which one side's outcome overrules the other's.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Allowed,
    Unknown,
    Denied,
}

pub struct Ruling {
    pub outcome: Outcome,
    pub reasons: Vec<String>,
}

/// What the policies at one end say.
struct Judgement {
    outcome: Outcome,
    reason: String,
}

/// What holds for both ends.
struct Trial<'a> {
    port: &'a [Port],
    cluster: &'a Cluster,
    /// The policies that overlays add for the whole cluster.
    cluster_policies: Vec<&'a Object>,
}

pub fn ask(compiler: &Compiler, question: &Question) -> Result<Ruling> {
    let zone = &compiler.zone;
    let from = Argument::parse(zone, question.from)?;
    let to = Argument::parse(zone, question.to)?;
    let cluster = shared_cluster(zone, &from, &to)?;

    // Only the source can be a hook. The destination is always judged as it runs.
    let source = from.resolve(compiler, cluster, question.moment)?;
    let destination = to.resolve(compiler, cluster, Moment::Running)?;

    // The clusters' units come first, in the order of the clusters.
    let platform = compiler.platform()?;
    let of_environments = policies_from_environments(compiler, cluster);
    let of_cluster = platform[cluster.index].cluster_policies();
    let trial = Trial {
        port: &destination.aliases(question.port),
        cluster,
        cluster_policies: of_cluster.chain(&of_environments).collect(),
    };
    let egress = trial.judge(&source, Direction::Egress, &destination);
    let ingress = trial.judge(&destination, Direction::Ingress, &source);

    let mut reasons = vec![
        format!("egress: {}", egress.reason),
        format!("ingress: {}", ingress.reason),
    ];
    if question.moment == Moment::PreSync && to.is_app() && to.shares_environment_with(&from) {
        let caveat = "apps of one environment start together, so its pods may not be there yet";
        reasons.push(caveat.to_owned());
    }
    Ok(Ruling {
        outcome: egress.outcome.max(ingress.outcome),
        reasons,
    })
}

/// Whether [`flows`] leaves out some of an environment's rules.
pub fn has_unreadable_policy(unit: &Unit) -> bool {
    objects_in_force(unit, Moment::Running).any(|object| traffic::is_partly_unread(&object.body))
}

/// The policies for the whole cluster that its environments' overlays add.
fn policies_from_environments(compiler: &Compiler, cluster: &Cluster) -> Vec<Object> {
    let mut policies = Vec::new();
    for environment in &compiler.zone.environments {
        if environment.cluster == cluster.index && !environment.overlays.is_empty() {
            let unit = compiler.enforced_environment(environment);
            policies.extend(unit.cluster_policies().cloned());
        }
    }
    policies
}

fn shared_cluster<'a>(zone: &'a Zone, from: &Argument, to: &Argument) -> Result<&'a Cluster> {
    match (from.environment, to.environment) {
        (None, None) => Err(error("neither end is an environment of the zone")
            .hint("name one as PROJECT/ENV or PROJECT/ENV/APP")
            .into()),
        (Some(from), Some(to)) if from.cluster != to.cluster => {
            Err(error("the two are on different clusters")
                .hint("ask for each side, with the other's address")
                .into())
        }
        (Some(environment), _) | (None, Some(environment)) => Ok(zone.cluster_of(environment)),
    }
}

impl Trial<'_> {
    /// Whether the policies at `end` let it talk with `other`, in one direction.
    fn judge(&self, end: &End, direction: Direction, other: &End) -> Judgement {
        let End::Inside { pod, unit, moment } = end else {
            let reason = "not checked, since this side is outside the zone's namespaces";
            return Judgement::new(Outcome::Allowed, reason);
        };
        if matches!(unit.scope, Scope::Environment(environment) if environment.is_observed) {
            let reason = "not checked, since this side is only observed";
            return Judgement::new(Outcome::Allowed, reason);
        }
        let mut policies: Vec<&Object> = objects_in_force(unit, *moment)
            .filter(|object| traffic::is_any_policy(&object.body))
            .collect();
        policies.extend(&self.cluster_policies);

        // A named peer may be several endpoints, and the connection must be allowed for every one.
        let mut worst: Option<Judgement> = None;
        for peer in &other.endpoints() {
            let side = Side {
                pod,
                direction,
                peer,
                port: self.port,
                is_port_known: false,
                is_peer_foreign: matches!(other, End::Foreign(_)),
                blocks_may_match_pods: !self.cluster.profile.is_cilium(),
            };
            let judgement = judge_side(&side, &policies);
            if worst
                .as_ref()
                .is_none_or(|worst| judgement.outcome > worst.outcome)
            {
                worst = Some(judgement);
            }
        }
        worst.unwrap_or_else(|| Judgement::new(Outcome::Allowed, UNISOLATED))
    }
}

const UNISOLATED: &str = "no policy selects the pod";

fn judge_side(side: &Side, policies: &[&Object]) -> Judgement {
    let bodies: Vec<&Value> = policies.iter().map(|policy| &policy.body).collect();
    let certain = match side.verdict(&bodies) {
        Verdict::Allowed { policy, rule } => {
            let cause = RuleCauses::of(policies[policy]).get(side.direction, rule);
            let reason = format!("allowed by {} ({cause})", full_name(policies[policy]));
            Judgement::new(Outcome::Allowed, reason)
        }
        Verdict::Denied { policy } => {
            let policy = full_name(policies[policy]);
            let reason = format!("blocked: {policy} isolates the pod, and no rule allows this");
            Judgement::new(Outcome::Denied, reason)
        }
        Verdict::Unisolated => Judgement::new(Outcome::Allowed, UNISOLATED),
    };

    for policy in policies {
        let doubt = match certain.outcome {
            Outcome::Denied => side.may_allow(&policy.body),
            _ => side.may_deny(&policy.body),
        };
        if let Some(doubt) = doubt {
            let reason = format!("cannot tell: {} {doubt}", full_name(policy));
            return Judgement::new(Outcome::Unknown, reason);
        }
    }
    certain
}

impl Judgement {
    fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            reason: reason.into(),
        }
    }
}

/// `NetworkPolicy/api-allow in shop-prod`.
fn full_name(policy: &Object) -> String {
    match policy.body.namespace() {
        "" => policy.body.title(),
        namespace => format!("{} in {namespace}", policy.body.title()),
    }
}
