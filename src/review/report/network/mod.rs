//! Who may talk to whom in an environment, from the final policies.
//!
//! The rules are gathered by the pods that they are for, in `groups`. `names` turns selectors back
//! into the spec's names, and `internet` tells which peers are outside.

mod groups;
mod internet;
mod names;

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::workload::is_applied;
use crate::compile::layout::Folder;
use crate::compile::object::Object;
use crate::compile::unit::Unit;
use crate::kube::annotations::is_hook;
use crate::kube::pods::Pods;
use crate::kube::{Manifest, WHOLE_OBJECT, traffic};
use crate::review::reach::RuleCauses;
use crate::review::rendered::Application;
use crate::rules::Located;
use crate::zone::model::{Environment, Zone};
use groups::{Group, Groups};
use names::Names;

#[derive(Serialize)]
pub struct Network {
    groups: Vec<Group>,
    /// The policies that zonegen cannot read in full, and the apps that may ship unseen ones.
    unread: Vec<String>,
    /// The workloads on the node's network, to which no policy applies.
    unconfined: Vec<String>,
}

/// What the networks of a zone's environments share.
pub struct Networks<'a> {
    names: Names<'a>,
    /// The policies for a whole cluster, by its index.
    cluster_policies: HashMap<usize, Vec<String>>,
}

/// A policy, and where it comes from.
struct Policy<'a> {
    body: &'a Value,
    origin: Origin<'a>,
}

enum Origin<'a> {
    Built(&'a Object),
    /// An app ships it, in this template.
    Shipped {
        part: &'a str,
        template: &'a str,
    },
}

impl<'a> Networks<'a> {
    /// `platform` starts with each cluster's unit.
    pub fn new(zone: &'a Zone, platform: &[Unit]) -> Self {
        let mut cluster_policies = HashMap::new();
        for (cluster, unit) in zone.clusters.iter().zip(platform) {
            let policies = unit
                .cluster_policies()
                .map(|object| Policy::built(object).describe());
            cluster_policies.insert(cluster.index, policies.collect());
        }
        Self {
            names: Names::new(zone),
            cluster_policies,
        }
    }

    /// `rendered` are the environment's apps, if their sources were read.
    pub fn of(&self, environment: &Environment, unit: &Unit, rendered: &[Application]) -> Network {
        let mut unread = Vec::new();
        let mut groups = Groups::new(&self.names, environment);
        for policy in policies(unit, rendered) {
            if traffic::is_partly_unread(policy.body) {
                unread.push(policy.describe());
            }
            groups.add(&policy);
        }
        let for_the_cluster = self.cluster_policies.get(&environment.cluster);
        unread.extend(for_the_cluster.into_iter().flatten().cloned());
        for app in rendered {
            if !app.failures.is_empty() && !environment.strict {
                unread.push(format!(
                    "any policy of {}, which was not rendered",
                    app.part
                ));
            }
        }

        Network {
            groups: groups.finish(),
            unread,
            unconfined: unconfined(unit, rendered),
        }
    }
}

/// Those that stay come before the hooks, which mostly repeat them.
fn policies<'a>(unit: &'a Unit, rendered: &'a [Application]) -> Vec<Policy<'a>> {
    let built = unit
        .below(Folder::Namespace)
        .chain(unit.below(Folder::AllHooks));
    let mut policies = Vec::from_iter(built.map(Policy::built));
    for object in rendered.iter().flat_map(|app| &app.objects) {
        if let Some(template) = object.template() {
            let part = object.part();
            policies.push(Policy {
                body: object.body(),
                origin: Origin::Shipped { part, template },
            });
        }
    }
    policies.retain(|policy| traffic::is_any_policy(policy.body) && is_applied(policy.body));
    policies.sort_by_key(|policy| is_hook(policy.body));
    policies
}

fn unconfined(unit: &Unit, rendered: &[Application]) -> Vec<String> {
    let built = unit.objects.iter().map(|object| &object.body);
    let shipped = rendered.iter().flat_map(|app| &app.objects);
    let shipped = shipped
        .filter(|object| !object.is_built())
        .map(Located::body);
    let applied = built.chain(shipped).filter(|object| is_applied(object));
    applied
        .filter_map(Pods::of)
        .filter(|pods| pods.is_on_host_network)
        .map(|pods| pods.title)
        .collect()
}

impl<'a> Policy<'a> {
    fn built(object: &'a Object) -> Self {
        Self {
            body: &object.body,
            origin: Origin::Built(object),
        }
    }

    /// Its kind, its name, and where it is written.
    fn describe(&self) -> String {
        format!("{} ({})", self.body.title(), self.line())
    }

    fn line(&self) -> String {
        match self.origin {
            Origin::Built(object) => object.cause(WHOLE_OBJECT).to_string(),
            Origin::Shipped { part, template } => format!("{template} of {part}"),
        }
    }

    /// What decided each rule, if zonegen made the policy.
    fn causes(&self) -> Option<RuleCauses<'a>> {
        match self.origin {
            Origin::Built(object) => Some(RuleCauses::of(object)),
            Origin::Shipped { .. } => None,
        }
    }
}
