//! Argo CD and the add-ons of a zone as one list, since the catalogue treats them alike.

use std::slice;

use super::Lock;
use crate::zone::model::{Chart, Cluster, Release, Zone};

/// Argo CD or an add-on, on one cluster.
pub struct Installed<'a> {
    pub cluster: &'a Cluster,
    pub name: &'a str,
    /// Its key in `addons.lock`.
    pub lock_key: String,
    pub release: &'a Release,
    pub charts: &'a [Chart],
}

/// Argo CD first, then the add-ons of each cluster.
pub fn installed(zone: &Zone) -> Vec<Installed<'_>> {
    let mut installed = vec![Installed {
        cluster: zone.argocd_cluster(),
        name: Lock::ARGOCD,
        lock_key: Lock::ARGOCD.to_owned(),
        release: &zone.argocd.release,
        charts: slice::from_ref(&zone.argocd.chart),
    }];

    for cluster in &zone.clusters {
        for addon in &cluster.addons {
            installed.push(Installed {
                cluster,
                name: &addon.name,
                lock_key: Lock::key(&cluster.name, &addon.name),
                release: &addon.release,
                charts: &addon.charts,
            });
        }
    }
    installed
}
