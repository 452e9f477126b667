//! The pieces of Argo CD's objects, and the annotations that steer a sync.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::manifest::{self, annotate};
use crate::kube::annotations::{
    ARGO_DELETE_POLICY, ARGO_HOOK, HELM_DELETE_POLICY, HELM_HOOK, HELM_WEIGHT, SERVER_SIDE_APPLY,
    SYNC_OPTIONS, SYNC_WAVE,
};
use crate::kube::application::FINALIZER;
use crate::kube::{Kind, Labels, Manifest, app_project, kinds};
use crate::zone::model::{App, Environment, Zone};

const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
const HELM_PRE_SYNC: &str = "pre-install,pre-upgrade";

/// An object in Argo CD's own namespace.
pub fn object(zone: &Zone, kind: Kind, name: &str, labels: &Labels) -> Value {
    let mut body = manifest::new(kind, name, &zone.argocd.namespace);
    body["metadata"]["labels"] = json!(labels);
    body
}

/// An AppProject or an Application that comes and goes with its environment.
pub fn environment_object(
    zone: &Zone,
    environment: &Environment,
    kind: Kind,
    name: &str,
    wave: i32,
) -> Value {
    let labels = manifest::environment_labels(zone, environment);
    let mut body = object(zone, kind, name, &labels);
    set_wave(&mut body, wave);
    body["metadata"]["finalizers"] = json!([FINALIZER]);
    body
}

/// An AppProject or an Application of the zone itself.
pub fn zone_object(zone: &Zone, kind: Kind, name: &str, spec: Value) -> Value {
    let mut body = object(zone, kind, name, &manifest::labels(zone, &[]));
    body["spec"] = spec;
    body
}

/// An AppProject that may put just `kinds` into Argo CD's own namespace.
pub fn home_project(zone: &Zone, name: &str, repos: &BTreeSet<&str>, kinds: &[Kind]) -> Value {
    let home = allowed_destination(&zone.argocd_cluster().server, &zone.argocd.namespace);
    let spec = json!({
        "sourceRepos": repos,
        "destinations": [home],
        "namespaceResourceWhitelist": kind_list(kinds),
    });
    zone_object(zone, kinds::APP_PROJECT, name, spec)
}

pub fn application_set(zone: &Zone, name: &str, generators: Vec<Value>, template: Value) -> Value {
    let spec = json!({
        "goTemplate": true,
        "goTemplateOptions": ["missingkey=error"],
        "generators": generators,
        "template": template,
    });
    zone_object(zone, kinds::APPLICATION_SET, name, spec)
}

/// A generator that makes one Application for each file that `pattern` matches.
pub fn files_generator(repo: &str, revision: &str, pattern: &str) -> Value {
    json!({"git": {"repoURL": repo, "revision": revision, "files": [{"path": pattern}]}})
}

/// A folder below the target's, as an Application's source.
pub fn source(zone: &Zone, folder: &str) -> Value {
    let target = &zone.target;
    json!({
        "repoURL": target.repo.value,
        "targetRevision": target.branch,
        "path": format!("{}/{folder}", target.path),
    })
}

/// Argo CD's own namespace, as an Application's destination.
pub fn home(zone: &Zone) -> Value {
    json!({"server": zone.argocd_cluster().server, "namespace": zone.argocd.namespace.value})
}

/// A destination as an AppProject lists it.
pub fn allowed_destination(server: &str, namespace: &str) -> Value {
    json!({"server": app_project::literal(server), "namespace": namespace})
}

/// Kinds as an AppProject lists them.
pub fn kind_list(kinds: &[Kind]) -> Value {
    kinds
        .iter()
        .map(|kind| json!({"group": kind.group, "kind": kind.name}))
        .collect()
}

/// The sync policy of zonegen's own Applications. They retry without end, so that they outlast a
/// CRD that arrives late, and they pick up a new commit while they wait.
pub fn endless_retry_sync_policy() -> Value {
    json!({
        "automated": {"prune": true, "selfHeal": true},
        "syncOptions": [SERVER_SIDE_APPLY, "SkipDryRunOnMissingResource=true"],
        "retry": {
            "limit": -1,
            "refresh": true,
            "backoff": {"duration": "5s", "factor": 2, "maxDuration": "1m"},
        },
    })
}

pub fn set_wave(body: &mut Value, wave: i32) {
    annotate(body, SYNC_WAVE, &wave.to_string());
}

/// Has Argo CD neither prune the object nor delete it with its Application.
pub fn protect_from_deletion(body: &mut Value) {
    replace_options(body, SYNC_OPTIONS, "Prune=false,Delete=false");
    // `IgnoreExtraneous` keeps an object that was left behind from holding its Application out of
    // sync for good.
    replace_options(body, COMPARE_OPTIONS, "IgnoreExtraneous");
}

/// Adds `ours` to an annotation's list of options, after removing any that
/// [`protect_from_deletion`] sets or that contradict it.
fn replace_options(body: &mut Value, annotation: &str, ours: &str) {
    const REPLACED: [&str; 3] = ["Prune=", "Delete=", "IgnoreExtraneous"];

    let mut options: Vec<&str> = body
        .annotation(annotation)
        .split(',')
        .map(str::trim)
        .collect();
    options.retain(|option| {
        !option.is_empty() && !REPLACED.iter().any(|start| option.starts_with(start))
    });
    options.push(ours);
    let options = options.join(",");
    annotate(body, annotation, &options);
}

/// Makes the object a PreSync hook, for Helm as for Argo CD, which removes it when the sync ends.
pub fn make_hook(body: &mut Value, wave: i32) {
    let wave = wave.to_string();
    annotate(body, HELM_HOOK, HELM_PRE_SYNC);
    annotate(body, HELM_WEIGHT, &wave);
    annotate(body, HELM_DELETE_POLICY, "before-hook-creation");
    annotate(body, ARGO_HOOK, "PreSync");
    annotate(body, SYNC_WAVE, &wave);
    annotate(
        body,
        ARGO_DELETE_POLICY,
        "BeforeHookCreation,HookSucceeded,HookFailed",
    );
}

/// Makes a Job the last PreSync hook, and one that does not run again after it has failed.
///
/// Every commit to the target makes Argo CD try a failed sync again. So a Job that failed stays,
/// and fails those syncs without running. `Force` replaces it once its pod template changes.
///
/// Helm's delete policy is not written: Helm defaults to `before-hook-creation`, and if that were
/// written, Argo CD would obey it too and rerun the failed Job. The `manifest-generate-paths`
/// annotation cannot prevent the retries: with it, Argo CD 3.4 takes new commits for drift and
/// skips their hooks.
pub fn make_job_hook(body: &mut Value, app: &App) {
    annotate(body, HELM_HOOK, HELM_PRE_SYNC);
    annotate(body, HELM_WEIGHT, "0");
    annotate(body, ARGO_HOOK, "PreSync");
    annotate(body, SYNC_WAVE, "0");
    annotate(body, ARGO_DELETE_POLICY, "HookSucceeded");

    // A server-side apply cannot be forced in this way.
    let mut of_app = app.sync_options.iter();
    let options = if of_app.any(|option| option.value == SERVER_SIDE_APPLY) {
        "Force=true,ServerSideApply=false"
    } else {
        "Force=true"
    };
    annotate(body, SYNC_OPTIONS, options);
}
