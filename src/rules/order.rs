//! When Argo CD and Helm apply an object during an install, and whether it is still there later.
//!
//! A chart that is linted must install under both tools, so an object is in time only if both
//! apply it in time. What is verified is applied by Argo CD alone.

use serde_json::Value;

use crate::kube::Manifest;
use crate::kube::annotations::{
    ARGO_HOOK, HELM_DELETE_POLICY, HELM_HOOK, is_hook, is_passing_hook, wave, weight,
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

pub const HELM_HOOKS: [&str; 12] = [
    "pre-install",
    "post-install",
    "pre-upgrade",
    "post-upgrade",
    "pre-delete",
    "post-delete",
    "pre-rollback",
    "post-rollback",
    "test",
    "test-success",
    "test-failure",
    "crd-install",
];

const POST_HOOKS: [&str; 2] = ["post-install", "post-upgrade"];

/// Whether an object is there for a workload that needs it.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    InTime,
    /// This tool applies it after the workload, and waits for the workload first.
    Late {
        tool: &'static str,
    },
    /// It is a hook that is deleted while the workload still needs it.
    Gone,
}

pub fn timing(needed: &Value, workload: &Value) -> Timing {
    match timing_under_argo(needed, workload) {
        Timing::InTime if is_late_under_helm(needed, workload) => Timing::Late { tool: "Helm" },
        Timing::InTime if is_deleted_early_by_helm(needed, workload) => Timing::Gone,
        timing => timing,
    }
}

pub fn timing_under_argo(needed: &Value, workload: &Value) -> Timing {
    if is_late_under_argo(needed, workload) {
        Timing::Late { tool: "Argo CD" }
    } else if is_passing_hook(needed) && !is_hook(workload) {
        // Argo CD deletes a hook at the end of the sync, so another hook always finds it.
        Timing::Gone
    } else {
        Timing::InTime
    }
}

/// Whether an install applies the object at all. Test and deletion hooks are not applied.
pub fn is_installed(object: &Value) -> bool {
    argo_phase(object).is_some()
}

/// The words of an annotation that holds a list, such as `pre-install, pre-upgrade`.
pub fn listed_in<'a>(object: &'a Value, annotation: &str) -> impl Iterator<Item = &'a str> {
    object.annotation(annotation).split(',').map(str::trim)
}

/// The phases of an install, in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    PreSync,
    Sync,
    PostSync,
}

/// Whether Argo CD applies `needed` after `workload`, or never. The same wave is in time, since
/// within a wave Argo CD applies what pods need before the pods.
fn is_late_under_argo(needed: &Value, workload: &Value) -> bool {
    let (Some(needed_phase), Some(workload_phase)) = (argo_phase(needed), argo_phase(workload))
    else {
        return true;
    };
    (needed_phase, wave(needed)) > (workload_phase, wave(workload))
}

/// Whether Helm runs the hook `needed` after the hook `workload`: it orders hooks by phase, weight
/// and name. Unless both are Helm hooks, the check for Argo CD has covered the case.
fn is_late_under_helm(needed: &Value, workload: &Value) -> bool {
    let (Some(needed_phase), Some(workload_phase)) = (helm_phase(needed), helm_phase(workload))
    else {
        return false;
    };
    let needed_turn = (needed_phase, weight(needed), needed.name());
    let workload_turn = (workload_phase, weight(workload), workload.name());

    let waits_for_an_upgrade = runs_at_first_install(workload) && !runs_at_first_install(needed);
    needed_turn > workload_turn || waits_for_an_upgrade
}

/// Helm deletes a hook at the end of its phase, and makes it again for any other that it lists.
fn is_deleted_early_by_helm(needed: &Value, workload: &Value) -> bool {
    let is_made_again = lists_any(needed, HELM_HOOK, &POST_HOOKS)
        && (weight(needed), needed.name()) <= (weight(workload), workload.name());

    lists_any(needed, HELM_DELETE_POLICY, &["hook-succeeded"])
        && helm_phase(needed) == Some(Phase::PreSync)
        && helm_phase(workload) == Some(Phase::PostSync)
        && !is_made_again
}

/// The first phase in which Argo CD applies the object, or `None` if an install never does. Argo
/// CD's hook annotation wins over Helm's.
fn argo_phase(object: &Value) -> Option<Phase> {
    let has_argo_hook = |hooks| lists_any(object, ARGO_HOOK, hooks);
    if !is_hook(object) {
        Some(Phase::Sync)
    } else if !has_argo_hook(&ARGO_HOOKS) {
        helm_phase(object)
    } else if has_argo_hook(&["PreSync"]) {
        Some(Phase::PreSync)
    } else if has_argo_hook(&["Sync"]) {
        Some(Phase::Sync)
    } else if has_argo_hook(&["PostSync"]) {
        Some(Phase::PostSync)
    } else {
        None
    }
}

/// The first phase in which Helm runs the object as a hook.
fn helm_phase(object: &Value) -> Option<Phase> {
    if lists_any(object, HELM_HOOK, &["pre-install", "pre-upgrade"]) {
        Some(Phase::PreSync)
    } else if lists_any(object, HELM_HOOK, &POST_HOOKS) {
        Some(Phase::PostSync)
    } else {
        None
    }
}

fn runs_at_first_install(hook: &Value) -> bool {
    lists_any(hook, HELM_HOOK, &["pre-install", "post-install"])
}

fn lists_any(object: &Value, annotation: &str, words: &[&str]) -> bool {
    listed_in(object, annotation).any(|listed| words.contains(&listed))
}
