//! The HTML report: one page that holds the zones as JSON, and a script that shows one part of
//! them at a time, so that their size does not matter.
//!
//! The structs of this folder are that JSON, and `page.js` declares the same types. The script
//! sets users' text only as text, and the page's own policy forbids it any network.

mod environment;
mod graph;
mod secret;
mod zone;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use crate::compile::Compiler;
use crate::text::{Context, Result};
use crate::zone::model::Secret;
use crate::zone::sealed::State;
use environment::EnvironmentFacts;
use graph::Graph;
use secret::SecretFacts;
use zone::ZoneFacts;

/// JSON text, which takes far less memory than the data that it was made from.
type Json = Box<RawValue>;

#[derive(Default)]
pub struct HtmlReport {
    zones: Vec<ZoneData>,
}

#[derive(Serialize)]
struct ZoneData {
    /// A [`ZoneFacts`].
    zone: Json,
    /// Each is an [`EnvironmentFacts`].
    environments: Vec<Json>,
    /// Each is a [`SecretFacts`].
    secrets: Vec<Json>,
}

impl HtmlReport {
    /// Adds a zone, with the state of each of its secrets. Each environment becomes JSON as soon as
    /// it is compiled, so that its objects can be dropped.
    pub fn add_zone(&mut self, compiler: &Compiler, secrets: Vec<(&Secret, State)>) -> Result<()> {
        let zone = &compiler.zone;
        let graph = Graph::new(zone);

        let environments = compiler.map_environments(|environment, unit| {
            let flows = graph.flows(environment, unit);
            to_json(&EnvironmentFacts::new(zone, environment, unit, flows))
        })?;
        let secrets = secrets
            .into_par_iter()
            .map(|(secret, state)| to_json(&SecretFacts::new(zone, secret, &state)));

        self.zones.push(ZoneData {
            zone: to_json(&ZoneFacts::new(zone))?,
            environments: environments.into_iter().collect::<Result<_>>()?,
            secrets: secrets.collect::<Result<_>>()?,
        });
        Ok(())
    }

    pub fn into_html(self) -> Result<String> {
        // Each `<` is escaped, since nothing else can end the script element that holds the data.
        let data = to_json(&self.zones)?.get().replace('<', "\\u003c");
        // The zones are freed before the page makes another copy of the data.
        drop(self);

        Ok(format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            data = data,
            script = include_str!("page.js"),
        ))
    }
}

fn to_json(data: &impl Serialize) -> Result<Json> {
    to_raw_value(data).context(|| "cannot write the report".to_owned())
}
