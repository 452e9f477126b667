//! What Argo CD does with whatever leaves the repository: it deletes it, or leaves it running.

use super::{RiskKind, Risks};
use crate::compile::generate::is_protected_from_deletion;
use crate::compile::layout::Part;
use crate::kube::annotations::is_hook;
use crate::kube::{Manifest, kinds};
use crate::review::plan::change::{Change, Parameters};
use crate::review::plan::objects::ComparedDocument;
use crate::review::plan::{Action, Group};

pub fn find(group: &Group, change: &Change, risks: &mut Risks) {
    if group.action == Action::Delete {
        flag_deleted_application(&change.before, risks);
    }
    if change.before.console().is_some() && change.after.console().is_none() {
        let message = "every Application of the console is deleted, with what it deployed";
        risks.add(RiskKind::Deleted, message);
    }

    // Argo CD lets go of whatever lies outside its AppProject's destinations.
    let abandoned_namespace = change.namespace_move().map(|namespace| namespace.from);
    if let Some(namespace) = abandoned_namespace {
        let message = format!("all that runs in namespace {namespace} stays there, unmanaged");
        risks.add(RiskKind::Kept, message);
    }

    for old in change.objects.removed() {
        // A hook has left the cluster already, when its sync ended.
        if !old.is_manifest() || is_hook(&old.body) {
            continue;
        }

        let title = old.title();
        if !is_pruned(group, old) || abandoned_namespace == Some(old.body.namespace()) {
            risks.add(RiskKind::Kept, format!("{title} stays in the cluster"));
        } else if deploys_an_app(old) {
            let message = format!("{title} is deleted, with everything that it deployed");
            risks.add(RiskKind::Deleted, message);
        } else {
            risks.add(RiskKind::Deleted, format!("{title} is deleted"));
        }
    }
}

/// Adds the deletion of the Application that an ApplicationSet made from a deleted group's
/// parameters.
fn flag_deleted_application(parameters: &Parameters, risks: &mut Risks) {
    let name = match (&parameters.environment, &parameters.addon) {
        (Some(environment), _) => &environment.application,
        (None, Some(addon)) => &addon.application,
        (None, None) => return,
    };
    // Parameters that lost their name to a hand edit made no Application.
    if name.is_empty() {
        return;
    }

    risks.add(RiskKind::Deleted, format!("Application/{name} is deleted"));
    if parameters.addon.is_some() {
        risks.add(RiskKind::Kept, "what its charts installed stays, unmanaged");
    }
}

/// Whether Argo CD deletes the object once the group no longer has it.
fn is_pruned(group: &Group, object: &ComparedDocument) -> bool {
    if is_protected_from_deletion(&object.body) {
        return false;
    }

    let group_stays = group.action != Action::Delete;
    match group.part {
        Part::Marker | Part::Zone(_) => true,
        Part::Bootstrap => false,
        Part::Addon { .. } | Part::ConsoleBaseline { .. } => group_stays,
        // A cluster-scoped object that leaves an environment stays in the cluster: the AppProject
        // loses its right to that kind along with the object, so Argo CD may not prune it.
        Part::Environment { .. } => !(group_stays && kinds::is_cluster_scoped(&object.body)),
    }
}

/// Whether the object is the Application of an app. An environment's `-namespace` Application is
/// not one: the objects that it holds get a risk each.
fn deploys_an_app(object: &ComparedDocument) -> bool {
    object.body.is_in_any_group(kinds::APPLICATION) && !object.body.name().ends_with("-namespace")
}
