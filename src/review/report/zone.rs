//! What the report says of the zone itself, its clusters and their add-ons.

use serde::{Serialize, Serializer};

use crate::text::redact;
use crate::zone::model::{Addon, ArgoCd, Cluster, Holds, Zone};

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
pub struct HoldFacts {
    /// The reason for a pause.
    paused: Option<String>,
    freezes: Vec<String>,
}

impl HoldFacts {
    pub fn new(holds: &Holds) -> Self {
        Self {
            paused: holds.paused.as_ref().map(|reason| redact(reason)),
            freezes: holds.freezes.iter().map(ToString::to_string).collect(),
        }
    }
}

struct AddonFacts<'a> {
    name: &'a str,
    version: &'a str,
    namespace: &'a str,
    /// The Pod Security level of its namespace. Absent for Argo CD.
    level: Option<String>,
    /// Why it has this version.
    reason: &'a str,
}

/// As one row of the page's table of add-ons.
impl Serialize for AddonFacts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let level = self.level.as_deref().unwrap_or_default();
        [self.name, self.version, self.namespace, level, self.reason].serialize(serializer)
    }
}

impl<'a> ZoneFacts<'a> {
    pub fn new(zone: &'a Zone) -> Self {
        Self {
            name: &zone.name,
            description: zone.description.as_deref().map(redact),
            repo: &zone.target.repo,
            branch: &zone.target.branch,
            clusters: zone
                .clusters
                .iter()
                .map(|cluster| ClusterFacts::new(zone, cluster))
                .collect(),
        }
    }
}

impl<'a> ClusterFacts<'a> {
    fn new(zone: &'a Zone, cluster: &'a Cluster) -> Self {
        let mut addons = Vec::new();
        if zone.runs_argocd(cluster) {
            addons.push(AddonFacts::of_argocd(&zone.argocd));
        }
        addons.extend(cluster.addons.iter().map(AddonFacts::new));

        Self {
            name: &cluster.name,
            kubernetes: cluster.kubernetes.to_string(),
            distribution: cluster.distribution.to_string(),
            server: &cluster.server,
            addons,
            holds: HoldFacts::new(&cluster.holds),
        }
    }
}

impl<'a> AddonFacts<'a> {
    fn new(addon: &'a Addon) -> Self {
        Self {
            name: &addon.name,
            version: &addon.release.version,
            namespace: &addon.namespace,
            level: Some(addon.pod_security.to_string()),
            reason: &addon.release.reason,
        }
    }

    fn of_argocd(argocd: &'a ArgoCd) -> Self {
        Self {
            name: "Argo CD",
            version: &argocd.release.version,
            namespace: &argocd.namespace,
            level: None,
            reason: &argocd.release.reason,
        }
    }
}
