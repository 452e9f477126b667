//! What the report says of a cluster and its add-ons.

use serde::Serialize;
use serde_json::Value;

use super::access::{self, Grant};
use super::deployed::{self, Deployed};
use super::holds::HoldFacts;
use super::pod_security::enforced_level;
use super::workload::Contents;
use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::{Image, kinds};
use crate::review::rendered::Application;
use crate::zone::model::{Addon, Cluster, Release, Zone};
use crate::zone::names::PLATFORM_PROJECT;

/// All that is deployed to a cluster, outside its environments.
pub struct FinalCluster<'a> {
    pub cluster: &'a Cluster,
    pub objects: Vec<Deployed<'a>>,
    unit: &'a Unit<'a>,
    /// The zone's own, which has Argo CD's namespace.
    zone_unit: &'a Unit<'a>,
    /// The one AppProject of every cluster's add-ons.
    project: &'a Value,
    /// Its add-ons, if their sources were read.
    rendered: &'a [Application<'a>],
}

#[derive(Serialize)]
pub struct ClusterFacts<'a> {
    name: &'a str,
    kubernetes: String,
    distribution: String,
    server: &'a str,
    /// Argo CD comes first, on the cluster that runs it.
    addons: Vec<AddonFacts<'a>>,
    /// What overlays add to the cluster.
    extras: Contents,
    /// Who has a role in all its namespaces.
    access: Vec<Grant>,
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

impl<'a> FinalCluster<'a> {
    /// `platform` is each cluster's unit, then the zone's own.
    pub fn new(
        cluster: &'a Cluster,
        platform: &'a [Unit<'a>],
        rendered: &'a [Application<'a>],
    ) -> Self {
        let unit = &platform[cluster.index];
        let zone_unit = &platform[platform.len() - 1];
        let project = zone_unit.find(kinds::APP_PROJECT, PLATFORM_PROJECT);
        let project = project.map_or(&Value::Null, |project| &project.body);
        Self {
            cluster,
            objects: deployed::gather(unit.objects.iter(), rendered, project),
            unit,
            zone_unit,
            project,
            rendered,
        }
    }

    pub fn rendering_of(&self, addon: &Addon) -> Option<&'a Application<'a>> {
        let part = self.cluster.addon_reference(addon);
        self.rendered.iter().find(|rendered| rendered.part == part)
    }

    /// What zonegen itself writes for an add-on.
    fn manifests_of(&self, name: &str) -> impl Iterator<Item = &Value> {
        let objects = self.unit.below(Folder::Addon { name });
        objects.map(|object| &object.body)
    }
}

impl<'a> ClusterFacts<'a> {
    pub fn new(zone: &'a Zone, built: &FinalCluster<'a>) -> Self {
        let cluster = built.cluster;
        let mut addons = Vec::new();
        if zone.runs_argocd(cluster) {
            let argocd = &zone.argocd;
            addons.push(AddonFacts {
                level: enforced_level(built.zone_unit, &argocd.namespace),
                ..AddonFacts::new("Argo CD", &argocd.release, &argocd.namespace)
            });
        }
        for addon in &cluster.addons {
            addons.push(AddonFacts {
                level: enforced_level(built.unit, &addon.namespace),
                contents: match built.rendering_of(addon) {
                    Some(rendered) => Contents::of_rendered(rendered),
                    None => Contents::partial(built.manifests_of(&addon.name)),
                },
                ..AddonFacts::new(&addon.name, &addon.release, &addon.namespace)
            });
        }

        let [_guardrails, extras] = Cluster::BUILT_IN;
        Self {
            name: &cluster.name,
            kubernetes: cluster.kubernetes.to_string(),
            distribution: cluster.distribution.to_string(),
            server: &cluster.server,
            addons,
            extras: Contents::whole(built.manifests_of(extras)),
            access: access::of_cluster(&built.objects),
            holds: HoldFacts::of_cluster(zone, cluster, built.project),
        }
    }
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
