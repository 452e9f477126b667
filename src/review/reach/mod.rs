//! Answers questions about connections from the final network policies, overlays included.
//!
//! A connection needs both the egress of its source and the ingress of its destination. `ends`
//! works out which pods or hosts the two are, and `kube::traffic` knows the rules.

mod ends;
mod flows;

use serde_json::Value;

pub use flows::{RuleCauses, flows, policies};

use crate::compile::Compiler;
use crate::compile::object::Object;
use crate::kube::traffic::{self, Direction, Verdict};
use crate::kube::{Manifest, Port};
use crate::text::{Result, error};
use crate::zone::model::{Cluster, Zone};
use ends::{Argument, End};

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
    pub port: Port,
    pub moment: Moment,
}

pub struct Ruling {
    pub is_allowed: bool,
    pub reasons: Vec<String>,
}

/// What the policies at one end say.
struct Judgement {
    is_allowed: bool,
    reason: String,
}

pub fn ask(compiler: &Compiler, question: &Question) -> Result<Ruling> {
    let zone = &compiler.zone;
    let from = Argument::parse(zone, question.from)?;
    let to = Argument::parse(zone, question.to)?;
    let cluster = shared_cluster(zone, &from, &to)?;

    // Only the source can be a hook. The destination is always judged as it runs.
    let source = from.resolve(compiler, cluster, question.moment)?;
    let destination = to.resolve(compiler, cluster, Moment::Running)?;
    let egress = judge(&source, Direction::Egress, &destination, &question.port);
    let ingress = judge(&destination, Direction::Ingress, &source, &question.port);

    let mut reasons = vec![
        format!("egress: {}", egress.reason),
        format!("ingress: {}", ingress.reason),
    ];
    if question.moment == Moment::PreSync && to.is_app() && to.shares_environment_with(&from) {
        let caveat = "apps of one environment start together, so its pods may not be there yet";
        reasons.push(caveat.to_owned());
    }
    Ok(Ruling {
        is_allowed: egress.is_allowed && ingress.is_allowed,
        reasons,
    })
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

/// Whether the policies at `end` let it talk with `other`, in one direction.
fn judge(end: &End, direction: Direction, other: &End, port: &Port) -> Judgement {
    let End::Inside { pod, unit, moment } = end else {
        return Judgement::allowed("not checked, since this side is outside the zone's namespaces");
    };
    let policies: Vec<&Object> = policies(unit, *moment).collect();
    let bodies: Vec<&Value> = policies.iter().map(|policy| &policy.body).collect();

    // A named peer may be several endpoints, and the connection must be allowed for every one.
    let verdicts: Vec<Verdict> = other
        .endpoints()
        .iter()
        .map(|peer| traffic::judge(&bodies, pod, direction, peer, port))
        .collect();
    let denial = verdicts
        .iter()
        .find(|verdict| matches!(verdict, Verdict::Denied { .. }));

    match denial.or(verdicts.first()) {
        Some(&Verdict::Allowed { policy, rule }) => {
            let policy = policies[policy];
            let cause = RuleCauses::of(policy).get(direction, rule);
            Judgement::allowed(format!("allowed by {} ({cause})", full_name(policy)))
        }
        Some(&Verdict::Denied { policy }) => Judgement {
            is_allowed: false,
            reason: format!(
                "blocked: {} isolates the pod, and no rule allows this",
                full_name(policies[policy])
            ),
        },
        Some(Verdict::Unisolated) | None => Judgement::allowed("no policy selects the pod"),
    }
}

impl Judgement {
    fn allowed(reason: impl Into<String>) -> Self {
        Self {
            is_allowed: true,
            reason: reason.into(),
        }
    }
}

/// `NetworkPolicy/api-allow in shop-prod`.
fn full_name(policy: &Object) -> String {
    format!("{} in {}", policy.body.title(), policy.body.namespace())
}
