//! The rules of an environment's policies, gathered by the pods that they select.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::names::{Names, PeerName};
use crate::kube::annotations::is_hook;
use crate::kube::pods::Pods;
use crate::kube::traffic::{self, Direction};
use crate::kube::{Lenient, Manifest, Port, kinds, selector};
use crate::review::reach::RuleCauses;
use crate::review::rendered::Application;
use crate::review::report::deployed::{Deployed, Origin};
use crate::rules::Located;
use crate::zone::model::Environment;

/// The position of the group of every pod.
const EVERY_POD: usize = 0;

/// The pods of one selector: an app's, or any other that a policy has.
#[derive(Serialize)]
pub struct Group {
    name: String,
    /// The positions of the wider groups, whose rules hold for these pods too.
    within: Vec<usize>,
    /// For an app, those of the other groups that some of its rendered pods are in as well.
    overlaps: Vec<usize>,
    /// Whether no policy limits who may call these pods.
    #[serde(rename = "openIn")]
    is_open_in: bool,
    /// Whether no policy limits whom they may call.
    #[serde(rename = "openOut")]
    is_open_out: bool,
    rules: Vec<Rule>,
    #[serde(skip)]
    selector: Value,
    /// The directions in which a policy for this very selector limits them.
    #[serde(skip)]
    limited: HashSet<Direction>,
}

/// One allowed connection between a group's pods and a peer.
#[derive(Serialize)]
struct Rule {
    inbound: bool,
    #[serde(flatten)]
    peer: PeerName,
    ports: String,
    /// Whether only a hook allows it.
    hook: bool,
    /// The line of the spec or of an overlay, the default or the template that allows it.
    line: String,
    policy: String,
}

/// What a rule allows, whoever wrote it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Allowance {
    group: usize,
    direction: Direction,
    peer: String,
    ports: String,
}

pub struct Groups<'a> {
    names: &'a Names<'a>,
    environment: &'a Environment,
    groups: Vec<Group>,
    /// By the selector in words.
    positions: HashMap<String, usize>,
    /// The lines that make each allowance.
    allowed: HashMap<Allowance, HashSet<String>>,
}

impl<'a> Groups<'a> {
    /// Every app and migration has a group, even if no policy names it.
    pub fn new(names: &'a Names<'a>, environment: &'a Environment) -> Self {
        let mut groups = Self {
            names,
            environment,
            groups: Vec::new(),
            positions: HashMap::new(),
            allowed: HashMap::new(),
        };
        groups.position_of(&Value::Null);
        for app in &environment.apps {
            groups.position_of(&selector::of(app.selector()));
            if let Some(migration) = &app.migration {
                groups.position_of(&selector::of(&migration.policy.selector));
            }
        }
        groups
    }

    /// A hook adds only what no earlier policy allows.
    pub fn add(&mut self, policy: &Deployed) {
        if !kinds::is_network_policy(policy.body) {
            return;
        }
        let hook = is_hook(policy.body);
        let group = self.position_of(traffic::pod_selector(policy.body));
        for direction in Direction::BOTH {
            if !hook && traffic::governs(policy.body, direction) {
                self.groups[group].limited.insert(direction);
            }
        }

        let causes = match policy.origin {
            Origin::Built(object) => Some(RuleCauses::of(object)),
            Origin::Shipped { .. } => None,
        };
        for flow in traffic::flows(policy.body) {
            let direction = flow.direction;
            let peer = self.names.peer(self.environment, &flow.peer);
            let ports = Port::describe(&flow.ports);
            let allowance = Allowance {
                group,
                direction,
                peer: peer.name.clone(),
                ports: ports.clone(),
            };
            if hook && self.allows(&allowance) {
                continue;
            }

            let line = match &causes {
                Some(causes) => causes.get(direction, flow.rule).to_string(),
                None => policy.line(),
            };
            // A named peer may be several selectors, which all make the same rule.
            let lines = self.allowed.entry(allowance).or_default();
            if lines.insert(line.clone()) {
                self.groups[group].rules.push(Rule {
                    inbound: direction == Direction::Ingress,
                    peer,
                    ports,
                    hook,
                    line,
                    policy: policy.body.title(),
                });
            }
        }
    }

    /// An app's pods have more labels than its selector, and a policy may select them by those.
    /// Call this once every policy is added.
    pub fn find_overlaps(&mut self, rendered: &[Application]) {
        let by_part: HashMap<&str, &Application> = rendered
            .iter()
            .map(|app| (app.part.as_str(), app))
            .collect();
        let environment = self.environment;
        for app in &environment.apps {
            let Some(rendered) = by_part.get(environment.app_reference(app).as_str()) else {
                continue;
            };
            let own_selector = selector::of(app.selector());
            let own = self.position_of(&own_selector);
            if own == EVERY_POD {
                continue;
            }
            for object in &rendered.objects {
                if let Some(pods) = Pods::of(object.body())
                    && !pods.is_hook
                    && pods.may_match(&own_selector)
                {
                    self.add_overlaps(own, &pods);
                }
            }
        }
    }

    fn add_overlaps(&mut self, own: usize, pods: &Pods) {
        for other in 0..self.groups.len() {
            if other != own
                && pods.may_match(&self.groups[other].selector)
                && !self.groups[own].overlaps.contains(&other)
            {
                self.groups[own].overlaps.push(other);
            }
        }
    }

    /// The group of every pod comes first.
    pub fn finish(mut self) -> Vec<Group> {
        for (position, within) in wider_groups(&self.groups).into_iter().enumerate() {
            let is_open = |direction| {
                let mut holding = within.iter().chain([&position]);
                !holding.any(|&group| self.groups[group].limited.contains(&direction))
            };
            let [is_open_in, is_open_out] = Direction::BOTH.map(is_open);
            let group = &mut self.groups[position];
            group.is_open_in = is_open_in;
            group.is_open_out = is_open_out;
            group.overlaps.retain(|other| !within.contains(other));
            group.within = within;
        }
        self.groups
    }

    fn allows(&self, allowance: &Allowance) -> bool {
        let for_every_pod = Allowance {
            group: EVERY_POD,
            ..allowance.clone()
        };
        self.allowed.contains_key(allowance) || self.allowed.contains_key(&for_every_pod)
    }

    fn position_of(&mut self, pods: &Value) -> usize {
        let next = self.groups.len();
        let position = *self.positions.entry(sorted_terms(pods)).or_insert(next);
        if position == next {
            self.groups.push(Group {
                name: self.names.pods(self.environment, pods),
                within: Vec::new(),
                overlaps: Vec::new(),
                is_open_in: true,
                is_open_out: true,
                rules: Vec::new(),
                selector: pods.clone(),
                limited: HashSet::new(),
            });
        }
        position
    }
}

/// The selector in words, the same in whatever order its labels are written.
fn sorted_terms(pods: &Value) -> String {
    let mut sorted = pods.clone();
    sorted.sort_all_objects();
    selector::describe(&sorted)
}

/// For each group, the others that surely select all its pods. A wider selector has no label that
/// the narrow one lacks, so only those whose first label it has are compared.
fn wider_groups(groups: &[Group]) -> Vec<Vec<usize>> {
    let mut by_first_label: HashMap<_, Vec<usize>> = HashMap::new();
    for (position, group) in groups.iter().enumerate() {
        let first = group.selector["matchLabels"].entries().next();
        by_first_label.entry(first).or_default().push(position);
    }

    let mut all = Vec::new();
    for (position, group) in groups.iter().enumerate() {
        let labels = group.selector["matchLabels"].entries().map(Some);
        let mut wider = Vec::new();
        for label in labels.chain([None]) {
            for &other in by_first_label.get(&label).into_iter().flatten() {
                if other != position && selector::covers(&groups[other].selector, &group.selector) {
                    wider.push(other);
                }
            }
        }
        all.push(wider);
    }
    all
}
