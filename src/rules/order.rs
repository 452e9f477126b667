//! When Argo CD and Helm apply an object during an install, and whether it is still there afterwards.

use serde_json::Value;

use crate::kube::Manifest;
use crate::kube::annotations::{
    ARGO_DELETE_POLICY, ARGO_HOOK, HELM_DELETE_POLICY, HELM_HOOK, is_hook, wave, weight,
};

pub const ARGO_HOOKS: [&str; 7] = [
    "PreSync",
    "Sync",
    "PostSync",
    "SyncFail",
    "Skip",
    "PreDelete",
    "PostDelete",
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Before,
    During,
    After,
}

fn lists(object: &Value, annotation: &str, word: &str) -> bool {
    object
        .annotation(annotation)
        .split(',')
        .any(|listed| listed.trim() == word)
}

fn helm_phase(object: &Value) -> Option<Phase> {
    let has = |hooks: [&str; 2]| hooks.iter().any(|hook| lists(object, HELM_HOOK, hook));
    if has(["pre-install", "pre-upgrade"]) {
        Some(Phase::Before)
    } else {
        has(["post-install", "post-upgrade"]).then_some(Phase::After)
    }
}

/// The phase and the wave. Argo CD's own annotations win over Helm's. Within a wave, what pods need precedes them.
fn under_argo(object: &Value) -> Option<(Phase, i64)> {
    let phase = if ARGO_HOOKS.iter().any(|hook| lists(object, ARGO_HOOK, hook)) {
        let phases = [
            ("PreSync", Phase::Before),
            ("Sync", Phase::During),
            ("PostSync", Phase::After),
        ];
        phases
            .into_iter()
            .find(|(hook, _)| lists(object, ARGO_HOOK, hook))?
            .1
    } else if is_hook(object) {
        helm_phase(object)?
    } else {
        Phase::During
    };
    Some((phase, wave(object)))
}

/// Helm runs hooks of one weight by name.
fn under_helm(object: &Value) -> Option<(Phase, i64, &str)> {
    Some((helm_phase(object)?, weight(object), object.name()))
}

/// Whether an install applies the object at all: test and deletion hooks it does not.
pub fn is_installed(object: &Value) -> bool {
    under_argo(object).is_some()
}

#[derive(PartialEq)]
pub enum Timing {
    InTime,
    /// Under the tool named, it comes after its user, who waits for it for ever.
    Late(&'static str),
    /// It is a hook that is deleted while its user still needs it.
    Gone,
}

pub fn timing(needed: &Value, user: &Value) -> Timing {
    let helm = under_helm(needed).zip(under_helm(user));
    let helm_deletes = lists(needed, HELM_DELETE_POLICY, "hook-succeeded");
    let installs = |hook| {
        ["pre-install", "post-install"]
            .iter()
            .any(|it| lists(hook, HELM_HOOK, it))
    };
    let argo_deletes = lists(needed, ARGO_DELETE_POLICY, "HookSucceeded");
    if under_argo(needed).is_none_or(|needed| Some(needed) > under_argo(user)) {
        Timing::Late("Argo CD")
    } else if helm
        .is_some_and(|(first, then)| first > then || (installs(user) && !installs(needed)))
    {
        Timing::Late("Helm")
    } else if is_hook(needed) && !is_hook(user) && (helm_deletes || argo_deletes) {
        Timing::Gone
    } else if helm_deletes && helm.is_some_and(|(needed, user)| needed.0 < user.0) {
        // Helm deletes when a phase ends, Argo CD only when the whole sync does.
        Timing::Gone
    } else {
        Timing::InTime
    }
}
