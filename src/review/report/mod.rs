//! The HTML report: one page that holds the zones as JSON, and a script that shows one part of
//! them at a time, so that their size does not matter.
//!
//! The structs of this folder are that JSON, and `page/data.js` declares the same types. They are
//! read from the final objects, so they show what overlays did. The script sets users' text only as
//! text, and the page's own policy forbids it any network.

mod access;
mod cluster;
mod deployed;
mod environment;
mod finding;
mod holds;
mod network;
mod pod_security;
mod secret;
mod sync;
mod waiver;
mod workload;
mod zone;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::rendered::{Application, Stage};
use crate::compile::Compiler;
use crate::text::{Context, Finding, Result};
use crate::zone::model::{Cluster, Secret};
use crate::zone::sealed::State;
use cluster::FinalCluster;
use environment::{EnvironmentFacts, FinalEnvironment};
use finding::FindingFacts;
use network::Networks;
use network::outside::{self, OutsideFacts};
use secret::SecretFacts;
use zone::ZoneFacts;

/// The files share one scope. `main.js` starts the page, and so comes last.
const SCRIPT: &str = concat!(
    include_str!("page/data.js"),
    include_str!("page/elements.js"),
    include_str!("page/tables.js"),
    include_str!("page/lists.js"),
    include_str!("page/overview.js"),
    include_str!("page/cluster.js"),
    include_str!("page/environment.js"),
    include_str!("page/network.js"),
    include_str!("page/search.js"),
    include_str!("page/main.js"),
);

/// JSON text, which takes far less memory than the data that it was made from.
type Json = Box<RawValue>;

#[derive(Default)]
pub struct HtmlReport {
    zones: Vec<ZoneData>,
}

/// What `--rendered` adds to a zone: its sources, and what verifying them found.
pub struct Rendered<'a> {
    pub stage: Stage<'a>,
    pub findings: Vec<Finding>,
}

#[derive(Serialize)]
struct ZoneData {
    /// A [`ZoneFacts`].
    zone: Json,
    /// Each is an [`EnvironmentFacts`].
    environments: Vec<Json>,
    /// Each is a [`SecretFacts`].
    secrets: Vec<Json>,
    #[serde(rename = "outsidePolicies")]
    outside_policies: Vec<OutsideFacts>,
    waivers: Vec<waiver::WaiverFacts>,
    /// `None` unless the sources were rendered.
    findings: Option<Vec<FindingFacts>>,
}

impl HtmlReport {
    /// Adds a zone, with the state of each of its secrets. Each environment becomes JSON as soon as
    /// it is compiled, so that its objects can be dropped.
    pub fn add_zone(
        &mut self,
        compiler: &Compiler,
        secrets: Vec<(&Secret, State)>,
        rendered: Option<&Rendered>,
    ) -> Result<()> {
        let zone = &compiler.zone;
        let stage = rendered.map(|rendered| &rendered.stage);
        let platform = compiler.platform()?;
        let networks = Networks::new(zone);
        let mut outside_policies = Vec::new();

        let addons = zone
            .clusters
            .iter()
            .map(|cluster| render_addons(stage, cluster));
        let addons = Vec::from_iter(addons);
        let mut clusters = Vec::new();
        for (cluster, addons) in zone.clusters.iter().zip(&addons) {
            let built = FinalCluster::new(cluster, &platform, addons);
            outside_policies.extend(networks.of_cluster(&built));
            clusters.push(built);
        }

        let described = compiler.map_environments(|environment, unit| {
            let apps = environment.apps.iter();
            let apps = Vec::from_iter(apps.filter_map(|app| stage?.app(environment, unit, app)));
            let built = FinalEnvironment::new(environment, unit, &apps);
            let (network, for_others) = networks.of_environment(&built);
            let facts = EnvironmentFacts::new(zone, &built, network);
            (to_json(&facts), for_others)
        })?;
        let mut environments = Vec::new();
        for (facts, for_others) in described {
            environments.push(facts?);
            outside_policies.extend(for_others);
        }

        let secrets = secrets
            .into_par_iter()
            .map(|(secret, state)| to_json(&SecretFacts::new(zone, secret, &state)));

        self.zones.push(ZoneData {
            zone: to_json(&ZoneFacts::new(zone, &clusters))?,
            environments,
            secrets: secrets.collect::<Result<_>>()?,
            outside_policies: outside::summarise(outside_policies),
            waivers: waiver::all(zone),
            findings: rendered.map(|rendered| finding::all(&rendered.findings)),
        });
        Ok(())
    }

    pub fn into_html(self) -> Result<String> {
        // Each `<` is escaped, since nothing else can end the script element that holds the data.
        let data = to_json(&self.zones)?.get().replace('<', "\\u003c");
        // The zones are freed before the page makes another copy of the data.
        drop(self);

        Ok(format!(
            include_str!("page/index.html"),
            style = include_str!("page/style.css"),
            data = data,
            script = SCRIPT,
        ))
    }
}

/// Empty if the sources are not to be read.
fn render_addons<'a>(stage: Option<&'a Stage<'a>>, cluster: &'a Cluster) -> Vec<Application<'a>> {
    let Some(stage) = stage else {
        return Vec::new();
    };
    let addons = cluster.addons.iter();
    addons
        .filter_map(|addon| stage.addon(cluster, addon))
        .collect()
}

fn to_json(data: &impl Serialize) -> Result<Json> {
    to_raw_value(data).context(|| "cannot write the report".to_owned())
}
