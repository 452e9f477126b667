//! The HTML report: one page that holds the zones as JSON, and a script that shows one part of
//! them at a time, so that their size does not matter.
//!
//! The structs of this folder are that JSON, and `page/data.js` declares the same types. They are
//! read from the final objects, so they show what overlays did. The script sets users' text only as
//! text, and the page's own policy forbids it any network.

mod access;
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

use super::rendered::Stage;
use crate::compile::Compiler;
use crate::text::{Context, Finding, Result};
use crate::zone::model::Secret;
use crate::zone::sealed::State;
use environment::EnvironmentFacts;
use finding::FindingFacts;
use network::Networks;
use secret::SecretFacts;
use zone::ZoneFacts;

/// The files share one scope. `main.js` starts the page, and so comes last.
const SCRIPT: &str = concat!(
    include_str!("page/data.js"),
    include_str!("page/elements.js"),
    include_str!("page/tables.js"),
    include_str!("page/lists.js"),
    include_str!("page/overview.js"),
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
        let networks = Networks::new(zone, &platform);

        let environments = compiler.map_environments(|environment, unit| {
            let apps = environment.apps.iter();
            let apps = Vec::from_iter(apps.filter_map(|app| stage?.app(environment, unit, app)));
            let network = networks.of(environment, unit, &apps);
            to_json(&EnvironmentFacts::new(
                zone,
                environment,
                unit,
                &apps,
                network,
            ))
        })?;
        let secrets = secrets
            .into_par_iter()
            .map(|(secret, state)| to_json(&SecretFacts::new(zone, secret, &state)));

        self.zones.push(ZoneData {
            zone: to_json(&ZoneFacts::new(zone, &platform, stage))?,
            environments: environments.into_iter().collect::<Result<_>>()?,
            secrets: secrets.collect::<Result<_>>()?,
            waivers: waiver::all(zone),
            findings: rendered
                .map(|rendered| rendered.findings.iter().map(FindingFacts::new).collect()),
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

fn to_json(data: &impl Serialize) -> Result<Json> {
    to_raw_value(data).context(|| "cannot write the report".to_owned())
}
