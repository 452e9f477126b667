//! Who may talk to whom in an environment, from the final policies.
//!
//! The rules are gathered by the pods that they are for, in `groups`. `names` turns selectors back
//! into the spec's names, `internet` tells which peers are public, and `outside` has the policies
//! that are not the environment's own.

mod groups;
mod internet;
mod names;
pub mod outside;

use serde::Serialize;

use super::cluster::FinalCluster;
use super::deployed::Deployed;
use super::environment::FinalEnvironment;
use super::pod_security;
use crate::kube::annotations::is_hook;
use crate::kube::pods::Pods;
use crate::kube::{Manifest, kinds, traffic};
use crate::zone::catalog::Catalog;
use crate::zone::model::Zone;
use groups::{Group, Groups};
use names::Names;
use outside::OutsidePolicy;

#[derive(Serialize)]
pub struct Network {
    groups: Vec<Group>,
    /// The policies that zonegen cannot read in full, and what an unrendered app may ship.
    unread: Vec<String>,
    /// The workloads on the node's network, to which no policy applies.
    unconfined: Vec<String>,
}

/// What the networks of a zone's environments share.
pub struct Networks<'a> {
    zone: &'a Zone,
    names: Names<'a>,
}

impl<'a> Networks<'a> {
    pub fn new(zone: &'a Zone) -> Self {
        let names = Names::new(zone);
        Self { zone, names }
    }

    /// The environment's own network, and the policies that it sets for others.
    pub fn of_environment(&self, built: &FinalEnvironment) -> (Network, Vec<OutsidePolicy>) {
        let environment = built.environment;
        let mut groups = Groups::new(&self.names, environment);
        let mut unread = Vec::new();
        let mut for_others = Vec::new();
        for policy in policies(&built.objects) {
            if outside::namespace_of(policy.body) != Some(environment.namespace.as_str()) {
                for_others.push(OutsidePolicy::new(
                    self.zone.cluster_of(environment),
                    policy,
                ));
                continue;
            }
            if traffic::is_partly_unread(policy.body) {
                unread.push(format!("{} ({})", policy.body.title(), policy.line()));
            }
            groups.add(policy);
        }
        unread.extend(unrendered(built));
        groups.find_overlaps(built.rendered);

        let network = Network {
            groups: groups.finish(),
            unread,
            unconfined: unconfined(&built.objects),
        };
        (network, for_others)
    }

    /// The policies that a cluster's add-ons and overlays set for its environments.
    pub fn of_cluster(&self, built: &FinalCluster) -> Vec<OutsidePolicy> {
        let cluster = built.cluster;
        let mut found = Vec::new();
        for policy in policies(&built.objects) {
            let namespace = outside::namespace_of(policy.body);
            if namespace.is_none_or(|namespace| self.names.has_environment(cluster, namespace)) {
                found.push(OutsidePolicy::new(cluster, policy));
            }
        }
        for addon in &cluster.addons {
            // The catalogue's own charts are taken to ship no policy for the whole cluster.
            let is_known = !addon.has_own_chart && Catalog::has_built_in(&addon.name);
            if let Some(rendered) = built.rendering_of(addon)
                && !rendered.failures.is_empty()
                && !is_known
            {
                found.push(OutsidePolicy::of_unrendered(cluster, &rendered.part));
            }
        }
        found
    }
}

/// Those that stay come before the hooks, which mostly repeat them.
fn policies<'a, 'b>(objects: &'a [Deployed<'b>]) -> Vec<&'a Deployed<'b>> {
    let mut policies = Vec::from_iter(objects);
    policies.retain(|object| traffic::is_any_policy(object.body));
    policies.sort_by_key(|policy| is_hook(policy.body));
    policies
}

/// What each app that failed to render could ship to get past the environment's policies.
fn unrendered(built: &FinalEnvironment) -> Vec<String> {
    let way_out = if !built.forbids(kinds::NETWORK_POLICY) {
        "policy"
    } else if pod_security::admits_host_network(built.unit, &built.environment.namespace) {
        "pod"
    } else {
        return Vec::new();
    };
    let failed = built.rendered.iter().filter(|app| !app.failures.is_empty());
    failed
        .map(|app| format!("any {way_out} of {} (not rendered)", app.part))
        .collect()
}

fn unconfined(objects: &[Deployed]) -> Vec<String> {
    let mut workloads = Vec::new();
    for object in objects {
        if Pods::of(object.body).is_some_and(|pods| pods.is_on_host_network) {
            workloads.push(object.body.title());
        }
    }
    workloads
}
