//! Connections that an environment's manifests ask for, and its policies do not allow.
//!
//! | File         | Asks |
//! |--------------|------|
//! | `selectors`  | Do the spec's selectors and ports, and each Service's, find a pod? |
//! | `routes`     | Does each Ingress, route and monitor lead to an open port? |
//! | `addresses`  | May each pod call the Services that its settings name? |
//! | `api_server` | May each pod that has a role reach the API server? |
//! | `live`       | Would closing a live namespace cut it off from callers and hosts elsewhere? |
//!
//! They work on a [`Network`], `settings` finds the addresses of Services, and `outside` any others.

mod addresses;
mod api_server;
mod live;
mod network;
mod outside;
mod routes;
mod selectors;
mod settings;

use serde_json::{Value, json};

pub use network::Network;
pub use outside::outside_addresses;
pub use routes::routed_services;

use super::install::Install;
use super::report::LintReport;
use super::{Extent, Holder};
use crate::kube::pods::Pods;
use crate::kube::traffic::Direction;
use crate::kube::{Port, selector};
use crate::text::finding::{Edit, Remedy};
use crate::text::{Finding, yaml};
use crate::zone::model::{Cluster, Environment};

/// An environment's closed namespace, with all that is known to run in it.
struct Scene<'a> {
    install: &'a Install<'a>,
    network: Network,
    environment: &'a Environment,
    cluster: &'a Cluster,
}

pub fn check(install: &Install, report: &mut LintReport) {
    let surroundings = install.surroundings;
    let (Holder::Environment(environment), Some(cluster)) =
        (surroundings.holder, surroundings.cluster)
    else {
        return;
    };
    if surroundings.extent == Extent::Built {
        return;
    }

    let scene = Scene {
        install,
        network: Network::of(install),
        environment,
        cluster,
    };
    routes::check(&scene, report);
    api_server::check(&scene, report);
    if surroundings.is_whole_namespace() {
        selectors::check(&scene, report);
        addresses::check(&scene, report);
    }
    if let Some(cluster) = surroundings.live_cluster {
        live::check(&scene, cluster, report);
    }
}

/// A rule that the spec lacks.
struct WantedRule<'a> {
    direction: Direction,
    /// As the spec writes it.
    peer: Value,
    /// `None` where it is not known, or goes without saying.
    port: Option<&'a Port>,
}

impl WantedRule<'_> {
    fn to_value(&self) -> Value {
        let mut rule = json!({self.direction.peers_field(): self.peer});
        if let Some(port) = self.port.map(Port::short) {
            rule["ports"] = json!([port.parse::<u16>().map_or(port.into(), Value::from)]);
        }
        rule
    }

    /// Adds it to the rules for `pods`, which are in `network`. Where no app's selector matches them,
    /// the rule is for every pod, and that is taken on only within the namespace, or for pods that
    /// run already, which may well be no app's.
    fn remedy(&self, pods: &Pods, network: &Network) -> Option<Remedy> {
        let (project, environment) = &network.environment;
        let list = self.direction.rules_field();
        let remedy = |keys: &[&str]| {
            Remedy::new(
                format!("{project}/{environment}"),
                keys,
                Edit::Append(self.to_value()),
            )
        };

        let is_elsewhere = self.peer["environment"].is_string();
        let names_pods = self.peer["app"].is_string() || self.peer["pods"].is_object();
        match network.app_selecting(pods) {
            Some(_) if is_elsewhere && !names_pods => None,
            Some(app) if is_elsewhere => Some(
                remedy(&["apps", app, list]).guessing("these two environments are meant to talk"),
            ),
            Some(app) => Some(remedy(&["apps", app, list])),
            None if (names_pods || network.is_live) && !is_elsewhere => {
                let guess = format!(
                    "every pod may have this, since no app's selector matches {}",
                    pods.title
                );
                Some(remedy(&["network", list]).guessing(&guess))
            }
            None => None,
        }
    }
}

impl Scene<'_> {
    /// Points the finding at the app whose rules are for `pods`, and gives the line to write there.
    fn with_rule(&self, finding: Finding, pods: &Pods, wanted: &WantedRule) -> Finding {
        let rule = yaml::emit_flow(&wanted.to_value());
        let list = wanted.direction.rules_field();

        let app = self.network.app_selecting(pods);
        let Some(app) = app.and_then(|name| self.environment.app(name)) else {
            if self.network.is_live {
                return finding.hint(format!(
                    "add `{rule}` under `network.{list}`, or to an app whose `selector` matches these pods"
                ));
            }
            let labels = pods.identifying_labels();
            return finding.hint(format!(
                "no app's `selector` matches these pods, which have {}; give one that does, with \
                 `{rule}` under `{list}`",
                selector::as_written(&labels)
            ));
        };
        finding
            .also(&app.name.span, "no rule of this app allows it")
            .hint(format!(
                "add `{rule}` to the `{list}` of app `{}`",
                app.name
            ))
    }
}
