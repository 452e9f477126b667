//! Looks at the live cluster before anything is applied, to keep a bootstrap from landing on the
//! wrong cluster, or from deleting what runs there.

use serde_json::Value;

use super::{AGE_KEY_SECRET, Bootstrap};
use crate::cluster::Kubectl;
use crate::kube::{Lenient, Manifest, kinds};
use crate::text::{Finding, Result, error};
use crate::zone::model::Zone;
use crate::zone::names::{CLUSTER_LABEL, ENVIRONMENT_SET, PLATFORM_SET, ZONE_LABEL};

const APPLICATION_RESOURCE: &str = "application.argoproj.io";

/// The Application that owns the ApplicationSets where cpin-external-cluster installed them.
const CPIN_OWNER_APPLICATION: &str = "cpin-appsets";

/// Refuses to overwrite another cluster's key, without which its secrets cannot be decrypted.
pub fn check_key_owner(bootstrap: &Bootstrap, kubectl: &Kubectl) -> Result<()> {
    let Some(ours) = bootstrap.manifest(kinds::SECRET, AGE_KEY_SECRET) else {
        return Ok(());
    };
    let Some(live) = kubectl.get("secret", ours.namespace(), ours.name())? else {
        return Ok(());
    };

    // A missing label passes, since a key that was applied by hand has none.
    let labels = &live["metadata"]["labels"];
    let names_another = |label, name: &str| labels.get(label).is_some_and(|owner| owner != name);
    if names_another(ZONE_LABEL, &bootstrap.zone.name)
        || names_another(CLUSTER_LABEL, &bootstrap.cluster.name)
    {
        let message = format!(
            "this context has the age key of cluster {} of zone {}",
            labels[CLUSTER_LABEL].text(),
            labels[ZONE_LABEL].text()
        );
        let hint = "check --context and --cluster; after a rename, add --force";
        return Err(error(message).hint(hint).into());
    }
    Ok(())
}

/// Refuses to point a live root Application at another source.
pub fn check_root_source(bootstrap: &Bootstrap, kubectl: &Kubectl) -> Result<()> {
    let name = bootstrap.zone.root_application_name();
    let Some(ours) = bootstrap.manifest(kinds::APPLICATION, &name) else {
        return Ok(());
    };
    let Some(live) = kubectl.get(APPLICATION_RESOURCE, ours.namespace(), &name)? else {
        return Ok(());
    };

    if live["spec"]["source"] != ours["spec"]["source"] {
        let message = "the live zone reads another repository, branch or folder, \
                       and would delete what the new one lacks";
        let hint = "publish there, compare the two, then add --force";
        return Err(error(message).hint(hint).into());
    }
    Ok(())
}

/// Refuses to replace an ApplicationSet that has the name of one of the zone's, but that the zone
/// did not make. cpin-external-cluster uses the same names.
pub fn check_application_sets(
    zone: &Zone,
    live_sets: &[Value],
    kubectl: &Kubectl,
    adopt: bool,
) -> Result<()> {
    for set in live_sets {
        if set["metadata"]["labels"][ZONE_LABEL] == zone.name.value {
            continue;
        }

        if set.name() == PLATFORM_SET {
            let remedy = "remove it in a way that keeps its operators";
            return Err(foreign_set_error(zone, set, remedy).into());
        }
        if set.name() == ENVIRONMENT_SET && !(adopt && is_adoptable(zone, kubectl)?) {
            let remedy =
                "give the zone a `console`, detach the Application cpin-appsets, then add --adopt";
            return Err(foreign_set_error(zone, set, remedy).into());
        }
    }
    Ok(())
}

/// Whether the zone may take over cpin-external-cluster's ApplicationSet of environments. The zone
/// needs a console, or it would not keep the console's environments. The Application that owned the
/// set must be gone, or it and zonegen would fight over the set.
fn is_adoptable(zone: &Zone, kubectl: &Kubectl) -> Result<bool> {
    if zone.console.is_none() {
        return Ok(false);
    }
    let namespace = &zone.argocd.namespace;
    let old_owner = kubectl.get(APPLICATION_RESOURCE, namespace, CPIN_OWNER_APPLICATION)?;
    Ok(old_owner.is_none())
}

fn foreign_set_error(zone: &Zone, set: &Value, remedy: &str) -> Finding {
    let message = format!(
        "Argo CD is already installed here, with a {} that zone {} did not make",
        set.name(),
        zone.name
    );
    error(message).hint(format!(
        "replacing it would delete its Applications: {remedy}; see docs/migration.md"
    ))
}
