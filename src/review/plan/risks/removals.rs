//! What Argo CD does with whatever it stops managing: it deletes it, or leaves it running.

use super::{RiskKind, Risks};
use crate::compile::layout::Part;
use crate::review::plan::managed::{Fate, Loss, LossKind};
use crate::review::plan::{Action, Group};

pub fn find(group: &Group, risks: &mut Risks) {
    // The Applications that sync a cluster's baseline go with the console, and leave its policies.
    let keeps_everything =
        matches!(group.part, Part::ConsoleBaseline { .. }) && group.action == Action::Delete;

    for loss in &group.losses {
        if keeps_everything {
            flag_leaving(loss, Fate::Kept, None, risks);
        } else {
            flag(loss, risks);
        }
    }
    for path in &group.unreadable {
        let message = format!("{path} cannot be read, so whatever else it held may be deleted");
        risks.add(RiskKind::Unjudged, message);
    }
}

fn flag(loss: &Loss, risks: &mut Risks) {
    let title = loss.title();
    match &loss.kind {
        LossKind::Leaves { fate, deployed } => {
            let installed = deployed.filter(|deployed| deployed.has_installations);
            flag_leaving(loss, *fate, installed.map(|deployed| deployed.fate), risks);
        }
        LossKind::Moves { from, to, fate } => {
            let place = if from.cluster == to.cluster {
                format!("namespace {}", from.namespace)
            } else {
                format!("namespace {} of {}", from.namespace, from.cluster)
            };
            if *fate == Fate::Kept {
                let message = format!("all that runs in {place} stays there, unmanaged");
                risks.add(RiskKind::Kept, message);
            } else {
                let message = format!("{title} moves, and deletes what it deployed in {place}");
                risks.add(RiskKind::Deleted, message);
            }
        }
        LossKind::Uninstalls { what } => {
            risks.add(
                RiskKind::Deleted,
                format!("{title} deletes what {what} installed"),
            );
        }
        LossKind::Remade { reason } => {
            risks.add(
                RiskKind::Deleted,
                format!("{title} is deleted and made anew: {reason}"),
            );
        }
        LossKind::RemadeAsEver => {
            let message =
                format!("{title} is deleted and made anew: it is replaced by force at each sync");
            risks.add(RiskKind::Deleted, message);
        }
        LossKind::Discards { what } => {
            risks.add(RiskKind::Deleted, format!("{title} loses {what}"));
        }
        LossKind::BecomesPlain { what } => {
            let message = format!(
                "{title} now reads {what} as plain manifests: \
                 if that holds a kustomization or a chart, correct the source's `type` first"
            );
            risks.add(RiskKind::Unjudged, message);
        }
        LossKind::Unclear { field } => {
            let message = format!("{title} may delete anything that it deployed: {field} changes");
            risks.add(RiskKind::Unjudged, message);
        }
    }
}

/// `installed` is the fate of the charts that the object installs, if it has any.
fn flag_leaving(loss: &Loss, fate: Fate, installed: Option<Fate>, risks: &mut Risks) {
    let title = loss.title();
    let with = match installed {
        Some(Fate::Kept) | None => "",
        Some(_) => ", with everything that it deployed",
    };
    match fate {
        Fate::Deleted => risks.add(RiskKind::Deleted, format!("{title} is deleted{with}")),
        Fate::Kept => risks.add(RiskKind::Kept, format!("{title} stays in the cluster")),
        Fate::DeletedOrKept => {
            let message =
                format!("{title} is deleted{with}, unless its AppProject is synced first");
            risks.add(RiskKind::Deleted, message);
            let message = format!("{title} stays in the cluster if its AppProject is synced first");
            risks.add(RiskKind::Kept, message);
        }
    }
    if fate != Fate::Kept && installed == Some(Fate::Kept) {
        let message = if loss.is_made_from_file() {
            "what its charts installed stays, unmanaged".to_owned()
        } else {
            format!("what {title} installed stays, unmanaged")
        };
        risks.add(RiskKind::Kept, message);
    }
}
