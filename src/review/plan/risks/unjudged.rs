//! The changes that zonegen cannot judge. Each is a risk, and `diff` shows it whole.
//!
//! This module lists what the other risks, the deletion guard and a build's checks do judge. A kind
//! or a field that is not listed here is unjudged.

use serde_json::Value;

use super::access::RBAC_KINDS;
use super::{RiskKind, Risks};
use crate::compile::layout::{Part, holds_users_manifests};
use crate::kube::annotations::SYNC_WAVE;
use crate::kube::application::{FAIL_ON_SHARED, automation, has_sync_option};
use crate::kube::{self, Kind, Lenient, Manifest, kinds, traffic};
use crate::review::plan::Group;
use crate::review::plan::objects::{ObjectComparison, Written};
use crate::text::{is_within, pointer};
use crate::zone::names::PAUSED;

/// The fields of an Application that are judged, or that cannot do harm.
const APPLICATION_FIELDS: [&str; 8] = [
    "/spec/destination",
    "/spec/info",
    "/spec/revisionHistoryLimit",
    "/spec/source",
    "/spec/sources",
    "/spec/syncPolicy/automated",
    "/spec/syncPolicy/retry",
    "/metadata/labels",
];

const APP_PROJECT_FIELDS: [&str; 8] = [
    "/spec/clusterResourceWhitelist",
    "/spec/description",
    "/spec/destinations",
    "/spec/namespaceResourceBlacklist",
    "/spec/roles",
    "/spec/sourceRepos",
    "/spec/syncWindows",
    "/metadata/labels",
];

const APPLICATION_SET_FIELDS: [&str; 3] = [
    "/spec/template/metadata/annotations",
    "/spec/template/metadata/labels",
    "/metadata/labels",
];

pub fn find(group: &Group, objects: &ObjectComparison, risks: &mut Risks) {
    for written in objects.written() {
        if let Some(what) = group.unjudged(&written) {
            risks.add(RiskKind::Unjudged, format!("zonegen cannot judge {what}"));
        }
    }
}

impl Group<'_> {
    /// What of a new or changed document cannot be judged, if anything.
    pub(in crate::review::plan) fn unjudged(&self, written: &Written) -> Option<String> {
        // Its empty Applications are as good as none.
        if self.parting.is_some() && !holds_users_manifests(&written.new.file) {
            return None;
        }
        let new = &written.new.body;
        let title = written.new.title();
        let Some(old) = written.old.map(|old| &old.body) else {
            // What zonegen itself makes is no news.
            let is_unjudged = holds_users_manifests(&written.new.file) && !self.judges_whole(new);
            return is_unjudged.then_some(title);
        };

        if !written.new.is_manifest() {
            // An add-on's chart may do anything in the cluster, and only it knows its values.
            let is_addon_values =
                matches!(self.part, Part::Addon { .. }) && written.new.file.starts_with("helm/");
            return is_addon_values.then(|| format!("what the chart makes of {title}"));
        }

        let judged_fields: &[&str] = if new.is(kinds::APPLICATION) {
            &APPLICATION_FIELDS
        } else if new.is(kinds::APP_PROJECT) {
            &APP_PROJECT_FIELDS
        } else if new.is(kinds::APPLICATION_SET) {
            &APPLICATION_SET_FIELDS
        } else if self.judges_whole(new) && self.judges_whole(old) {
            return None;
        } else {
            &["/metadata/labels"]
        };
        let change = kube::changes(old, new).into_iter().find(|change| {
            let is_judged = judged_fields
                .iter()
                .any(|field| is_within(&change.pointer, field));
            !is_judged && !is_managers_note(new, change) && !follows_from_a_hold(old, new, change)
        })?;
        Some(format!("{} of {title}", pointer::dotted(&change.pointer)))
    }

    /// Whether whatever the object says is judged somewhere, or can do no harm.
    fn judges_whole(&self, object: &Value) -> bool {
        const JUDGED: [Kind; 4] = [
            kinds::NAMESPACE,
            kinds::RESOURCE_QUOTA,
            kinds::SOPS_SECRET,
            kinds::SECRET,
        ];
        let Some(kind) = Kind::of(object) else {
            return false;
        };
        // In an environment, a build holds these to Pod Security, the quota and the tenants' rules.
        // Elsewhere a ConfigMap may be the cluster's DNS, or Argo CD's rights.
        let is_linted = matches!(self.part, Part::Environment { .. })
            && (kinds::pod_template(object).is_some()
                || [kinds::SERVICE, kinds::CONFIG_MAP].contains(&kind));

        is_linted
            || kinds::is_inert(object)
            || JUDGED.contains(&kind)
            || RBAC_KINDS.contains(&kind)
            || (kinds::is_network_policy(object) && !traffic::is_partly_unread(object))
    }
}

/// Whether the change is one of those to an Application that come and go with a pause or with
/// `observe`. Neither makes it do more by itself.
fn follows_from_a_hold(old: &Value, new: &Value, change: &kube::Change) -> bool {
    let is_paused = |side: &Value| !side.annotation(PAUSED).is_empty();
    let is_wave = change.pointer == pointer::child("/metadata/annotations", SYNC_WAVE);

    let other_options = |side: &Value| {
        let mut options = side["spec"]["syncPolicy"]["syncOptions"].items().to_vec();
        options.retain(|option| option != FAIL_ON_SHARED);
        options
    };
    let takes_over_by_itself = automation(new).is_some()
        && has_sync_option(old, FAIL_ON_SHARED)
        && !has_sync_option(new, FAIL_ON_SHARED)
        && new["spec"]["project"] != new.name();
    let is_sharing = is_within(&change.pointer, "/spec/syncPolicy/syncOptions")
        && other_options(old) == other_options(new)
        && !takes_over_by_itself;

    new.is(kinds::APPLICATION) && (is_sharing || (is_wave && is_paused(old) != is_paused(new)))
}

/// Whether the change is to an annotation of one of Argo CD's objects that Argo CD does not obey
/// in a sync, such as a link or a subscription to notifications.
fn is_managers_note(object: &Value, change: &kube::Change) -> bool {
    if object.group() != kinds::APPLICATION.group
        || !is_within(&change.pointer, "/metadata/annotations")
    {
        return false;
    }

    // The change is to one annotation, or to the whole map.
    let mut keys = pointer::keys(&change.pointer).split_off(2);
    for map in change.old.into_iter().chain(change.new) {
        keys.extend(map.entries().map(|(key, _)| key.clone()));
    }
    !keys
        .iter()
        .any(|key| key.starts_with("argocd.argoproj.io/") || key.starts_with("helm.sh/"))
}
