//! The schemas that hold on each cluster of a zone.

use std::sync::Arc;

use serde_json::Value;

use crate::kube::schema::{Crds, GATEWAY_API, Schemas};
use crate::text::RepositoryId;
use crate::zone::model::{Cluster, Zone};

/// The catalogue's name for Argo CD.
const ARGOCD: &str = "argocd";

/// The name of the network plugin's schemas. Its version is never known.
const CILIUM: &str = "cilium";

/// In the order of the zone's clusters. `own` are the CRDs that the zone itself applies, and `saved`
/// those of its `crds/`.
pub fn of_clusters(zone: &Zone, own: &[Value], saved: Crds) -> Vec<Schemas> {
    let (own, saved) = (Arc::new(Crds::among(own)), Arc::new(saved));
    let of_cluster = |cluster: &Cluster| {
        let mut schemas = Schemas::of_minor(cluster.kubernetes.minor);
        schemas.install(ARGOCD, &zone.argocd.release.version);
        if cluster.profile.is_cilium() {
            schemas.install(CILIUM, "");
        }
        for addon in &cluster.addons {
            if !addon.has_own_chart {
                schemas.install(&addon.name, &addon.release.version);
            }
            for folder in &addon.folders {
                if RepositoryId::of(&folder.upstream)
                    .path
                    .ends_with(GATEWAY_API)
                {
                    schemas.install(GATEWAY_API, &folder.revision);
                }
            }
        }
        schemas.apply(Arc::clone(&own));
        schemas.save(Arc::clone(&saved));
        schemas
    };
    zone.clusters.iter().map(of_cluster).collect()
}
