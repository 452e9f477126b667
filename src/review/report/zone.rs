//! What the report says of the zone itself.

use serde::Serialize;

use super::access::{self, Grant};
use super::cluster::{ClusterFacts, FinalCluster};
use crate::text::redact;
use crate::zone::model::Zone;

#[derive(Serialize)]
pub struct ZoneFacts<'a> {
    name: &'a str,
    description: Option<String>,
    repo: &'a str,
    branch: &'a str,
    /// Who has a role for all that Argo CD deploys.
    access: Vec<Grant>,
    clusters: Vec<ClusterFacts<'a>>,
}

impl<'a> ZoneFacts<'a> {
    pub fn new(zone: &'a Zone, clusters: &[FinalCluster<'a>]) -> Self {
        Self {
            name: &zone.name,
            description: zone.description.as_deref().map(redact),
            repo: &zone.target.repo,
            branch: &zone.target.branch,
            access: access::of_zone(zone),
            clusters: clusters
                .iter()
                .map(|cluster| ClusterFacts::new(zone, cluster))
                .collect(),
        }
    }
}
