//! Each waiver of a zone once, with its reason and all that it holds for.

use std::collections::HashMap;

use serde::Serialize;

use crate::text::finding::Waiver;
use crate::text::redact;
use crate::zone::model::Zone;

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct WaiverFacts {
    code: &'static str,
    object: Option<String>,
    field: Option<String>,
    reason: String,
    line: Option<String>,
    /// The widest parts that have it: `platform/<cluster>` with its environments, or
    /// `<project>/<environment>`. Empty if the whole zone does.
    parts: Vec<String>,
}

pub fn all(zone: &Zone) -> Vec<WaiverFacts> {
    let mut waivers = Vec::from_iter(zone.waivers.iter().map(WaiverFacts::new));
    let mut positions = HashMap::new();
    // Each level lists the waivers that it inherits before its own.
    let mut add = |part: String, listed: &[Waiver], inherited: &[Waiver]| {
        for waiver in listed.iter().skip(inherited.len()) {
            let facts = WaiverFacts::new(waiver);
            let position = *positions.entry(facts.clone()).or_insert(waivers.len());
            if position == waivers.len() {
                waivers.push(facts);
            }
            waivers[position].parts.push(part.clone());
        }
    };

    for cluster in &zone.clusters {
        add(
            format!("platform/{}", cluster.name),
            &cluster.waivers,
            &zone.waivers,
        );
    }
    for environment in &zone.environments {
        let inherited = &zone.cluster_of(environment).waivers;
        add(environment.reference(), &environment.waivers, inherited);
    }
    waivers
}

impl WaiverFacts {
    fn new(waiver: &Waiver) -> Self {
        Self {
            code: waiver.code.name,
            object: waiver.object.clone(),
            field: waiver.field.clone(),
            reason: redact(&waiver.reason),
            line: waiver.span.as_ref().map(ToString::to_string),
            parts: Vec::new(),
        }
    }
}
