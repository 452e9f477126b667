//! What a reviewer must not miss in a group's changes.

mod access;
mod gains;
mod holds;
mod network;
mod release;
mod removals;
mod settings;
mod unjudged;

use std::collections::HashSet;

use serde::Serialize;

pub use release::of_release;

use super::change::{Change, Transition};
use super::{Action, Group, Parting};
use crate::kube::Lenient;
use crate::text::redact;

#[derive(Clone, Serialize)]
pub struct Risk {
    pub kind: RiskKind,
    pub message: String,
}

/// The gravest first. Scripts match the names, so a released one never changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RiskKind {
    /// Argo CD deletes something from the cluster.
    Deleted,
    /// Something leaves the repository, and stays in the cluster.
    Kept,
    /// A source cannot be rendered, so nothing is known of what it changes.
    NotRendered,
    /// zonegen cannot tell what the change does, so it is shown whole.
    Unjudged,
    /// An environment is only observed, so nothing is enforced in it.
    Observed,
    NetworkOpened,
    /// An app gets a new way in from outside the cluster.
    Exposure,
    /// A namespace enforces less, or a pod asks for more.
    PodSecurity,
    /// A role or its holders, in Kubernetes or in Argo CD.
    Role,
    /// An AppProject may deploy from another repository.
    Source,
    /// An AppProject may apply another kind, or deploy to another namespace.
    Permission,
    /// Who can decrypt a secret.
    Recipients,
    /// A field changes that the API server does not let change.
    Immutable,
    /// Argo CD starts to sync or to prune an app by itself.
    Autosync,
    /// Argo CD stops syncing and healing something.
    Paused,
    /// A quota is at least doubled, or lifted.
    Quota,
    /// An environment loses `protected`, or an object the option that spares it.
    Protection,
    /// The change takes effect only through `zonegen bootstrap`.
    Bootstrap,
    /// The version of a chart.
    Upgrade,
    /// A chart is given a value that it does not define.
    IgnoredValue,
    NetworkClosed,
}

#[derive(Default)]
struct Risks {
    found: Vec<Risk>,
    messages: HashSet<String>,
}

impl Group<'_> {
    /// The risks of the group's change, the gravest first.
    pub(super) fn risks(&self, change: &Change) -> Vec<Risk> {
        let mut risks = Risks::default();
        if self.parting == Some(Parting::Now) {
            let message = "it is let go: all in its namespace runs on, with its policies, \
                           secrets and volumes, and nothing heals it";
            risks.add(RiskKind::Kept, message);
            return risks.finish();
        }

        removals::find(self, &mut risks);
        holds::find(change, &mut risks);
        // What an observed namespace lacks is said once, and not rule by rule.
        if self.action != Action::Delete && !change.after.is_observed() {
            network::find(self, &change.objects, &mut risks);
        }
        access::find(&change.objects, &mut risks);
        settings::find(&change.objects, &mut risks);
        unjudged::find(self, &change.objects, &mut risks);
        flag_argocd_move(change, &mut risks);
        flag_lifted_protection(change, &mut risks);
        flag_upgrades(change, &mut risks);
        if self.needs_bootstrap() {
            let message = "Argo CD does not sync this: run `zonegen bootstrap` again";
            risks.add(RiskKind::Bootstrap, message);
        }

        risks.finish()
    }
}

impl Risks {
    /// The gravest first, and safe to print.
    fn finish(mut self) -> Vec<Risk> {
        for risk in &mut self.found {
            risk.message = redact(&risk.message);
        }
        self.found.sort_by_key(|risk| risk.kind);
        self.found
    }

    /// Adds a risk, unless another object has brought the same one already.
    fn add(&mut self, kind: RiskKind, message: impl Into<String>) {
        let message = message.into();
        if self.messages.insert(message.clone()) {
            self.found.push(Risk { kind, message });
        }
    }
}

fn flag_argocd_move(change: &Change, risks: &mut Risks) {
    if let (Some(before), Some(after)) = (&change.before.marker, &change.after.marker)
        && before.argocd != after.argocd
    {
        let namespace = &before.argocd.namespace;
        let message = format!("the Applications in {namespace} stay there, and can no longer sync");
        risks.add(RiskKind::Kept, message);
    }
}

fn flag_lifted_protection(change: &Change, risks: &mut Risks) {
    let environment_stays = change.after.environment.is_some();
    if environment_stays && change.before.is_protected() && !change.after.is_protected() {
        let message = "it is no longer protected from removal";
        risks.add(RiskKind::Protection, message);
    }
}

fn flag_upgrades(change: &Change, risks: &mut Risks) {
    let old_sources = change.before.addon_sources();
    let new_sources = change.after.addon_sources();
    for new in new_sources.iter().filter(|new| new["helm"].is_object()) {
        let release = &new["helm"]["releaseName"];
        let old = old_sources
            .iter()
            .find(|old| old["helm"]["releaseName"] == *release);

        if let Some(old) = old
            && old["targetRevision"] != new["targetRevision"]
        {
            let (from, to) = (old["targetRevision"].text(), new["targetRevision"].text());
            let message = format!("{} goes from {from} to {to}", release.text());
            risks.add(RiskKind::Upgrade, message);
        }
    }

    if let Some(Transition { from, to }) = change.argocd_upgrade() {
        let message = format!("Argo CD's chart goes from {from} to {to}");
        risks.add(RiskKind::Upgrade, message);
    }
}
