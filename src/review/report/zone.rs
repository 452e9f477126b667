//! What the report says of the zone itself, its clusters and their add-ons.

use serde::Serialize;
use serde_json::Value;

use super::holds::HoldFacts;
use super::pod_security::enforced_level;
use super::workload::Contents;
use crate::compile::unit::Unit;
use crate::kube::{Image, kinds};
use crate::review::rendered::Stage;
use crate::text::redact;
use crate::zone::model::{Cluster, Release, Zone};
use crate::zone::names::PLATFORM_PROJECT;

#[derive(Serialize)]
pub struct ZoneFacts<'a> {
    name: &'a str,
    description: Option<String>,
    repo: &'a str,
    branch: &'a str,
    clusters: Vec<ClusterFacts<'a>>,
}

#[derive(Serialize)]
struct ClusterFacts<'a> {
    name: &'a str,
    kubernetes: String,
    distribution: String,
    server: &'a str,
    /// Argo CD comes first, on the cluster that runs it.
    addons: Vec<AddonFacts<'a>>,
    #[serde(flatten)]
    holds: HoldFacts,
}

#[derive(Serialize)]
struct AddonFacts<'a> {
    name: &'a str,
    /// The chart's version.
    chart: &'a str,
    /// The name and the version of the program that the catalogue gives this chart.
    program: Option<String>,
    /// Why it has this chart.
    reason: &'a str,
    namespace: &'a str,
    /// The Pod Security level of its namespace, if the zone sets one.
    level: Option<&'a str>,
    #[serde(flatten)]
    contents: Contents,
}

impl<'a> ZoneFacts<'a> {
    /// `platform` is each cluster's unit, then the zone's own. With a `stage`, add-ons are rendered.
    pub fn new(zone: &'a Zone, platform: &'a [Unit], stage: Option<&Stage<'a>>) -> Self {
        let own = platform.last();
        let project = own.and_then(|unit| unit.find(kinds::APP_PROJECT, PLATFORM_PROJECT));
        let project = project.map_or(&Value::Null, |project| &project.body);

        let mut clusters = Vec::new();
        for (cluster, unit) in zone.clusters.iter().zip(platform) {
            let mut addons = addons(cluster, unit, stage);
            if zone.runs_argocd(cluster) {
                let argocd = &zone.argocd;
                let facts = AddonFacts {
                    level: own.and_then(|unit| enforced_level(unit, &argocd.namespace)),
                    ..AddonFacts::new("Argo CD", &argocd.release, &argocd.namespace)
                };
                addons.insert(0, facts);
            }
            clusters.push(ClusterFacts {
                name: &cluster.name,
                kubernetes: cluster.kubernetes.to_string(),
                distribution: cluster.distribution.to_string(),
                server: &cluster.server,
                addons,
                holds: HoldFacts::of_cluster(zone, cluster, project),
            });
        }
        Self {
            name: &zone.name,
            description: zone.description.as_deref().map(redact),
            repo: &zone.target.repo,
            branch: &zone.target.branch,
            clusters,
        }
    }
}

fn addons<'a>(
    cluster: &'a Cluster,
    unit: &'a Unit,
    stage: Option<&Stage<'a>>,
) -> Vec<AddonFacts<'a>> {
    let mut addons = Vec::new();
    for addon in &cluster.addons {
        let rendered = stage.and_then(|stage| stage.addon(cluster, addon));
        addons.push(AddonFacts {
            level: enforced_level(unit, &addon.namespace),
            contents: rendered
                .as_ref()
                .map(Contents::of_rendered)
                .unwrap_or_default(),
            ..AddonFacts::new(&addon.name, &addon.release, &addon.namespace)
        });
    }
    addons
}

impl<'a> AddonFacts<'a> {
    fn new(name: &'a str, release: &'a Release, namespace: &'a str) -> Self {
        Self {
            name,
            chart: &release.version,
            program: release.main_image.as_deref().map(program_of),
            reason: &release.reason,
            namespace,
            level: None,
            contents: Contents::default(),
        }
    }
}

/// `argocd v3.4.4`.
fn program_of(image: &str) -> String {
    let image = Image::parse(image);
    let name = image.name();
    let program = name.rsplit('/').next().unwrap_or_default();
    format!("{program} {}", image.tag())
}
