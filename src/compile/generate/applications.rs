//! An environment's Applications: first the one that sets up the namespace, then, once that is
//! synced, one for each app.

use serde_json::{Value, json};

use super::{argo, environment_folder, hook_copies};
use crate::compile::layout::{File, Folder};
use crate::compile::object::{Cause, Object};
use crate::kube::application::FAIL_ON_SHARED;
use crate::kube::kinds;
use crate::text::{Text, yaml};
use crate::zone::model::{App, AppSource, Environment, Zone};
use crate::zone::spec::SourceType;

const NAMESPACE_WAVE: i32 = 1;
pub const APP_WAVE: i32 = 2;

/// The name by which a chart's value files refer to the repository of `valuesFrom`.
const VALUES_REF: &str = "values";

/// How often a failed sync of an app is retried. Few times, since each runs its hooks again.
const APP_RETRIES: u32 = 3;

pub fn add(zone: &Zone, environment: &Environment, objects: &mut Vec<Object>) {
    objects.push(namespace_application(zone, environment));
    for app in &environment.apps {
        objects.push(app_application(zone, environment, app));
    }
}

/// Whether the target has a folder of hooks for the app: its hook copies, its migration, or both.
pub fn has_hooks(environment: &Environment, app: &App) -> bool {
    hook_copies::has_hook_copies(environment) || app.migration.is_some()
}

fn namespace_application(zone: &Zone, environment: &Environment) -> Object {
    let name = environment.namespace_application_name();
    let mut body =
        argo::environment_object(zone, environment, kinds::APPLICATION, &name, NAMESPACE_WAVE);
    body["spec"] = json!({
        // Of the environment's two AppProjects, the one that shares this Application's name.
        "project": name,
        "source": target_source(zone, environment, Folder::Namespace),
        "destination": destination(zone, environment),
        "syncPolicy": argo::endless_retry_sync_policy(),
    });
    Object::new(File::Applications.path(), body, &environment.name.span)
}

fn app_application(zone: &Zone, environment: &Environment, app: &App) -> Object {
    let mut sources = vec![tenant_source(&app.source)];
    if let Some(values) = &app.source.values_from {
        sources.push(json!({
            "repoURL": values.repo.value,
            "targetRevision": values.revision.value,
            "ref": VALUES_REF,
        }));
    }
    if has_hooks(environment, app) {
        sources.push(target_source(
            zone,
            environment,
            Folder::Hooks { app: &app.name },
        ));
    }

    let name = environment.application_name(&app.name);
    let mut body = argo::environment_object(zone, environment, kinds::APPLICATION, &name, APP_WAVE);
    body["spec"] = json!({
        // Of the environment's two AppProjects, the one that bounds the tenant's apps.
        "project": environment.id,
        "sources": sources,
        "destination": destination(zone, environment),
        "syncPolicy": app_sync_policy(app),
    });

    if !app.ignored_differences.is_empty() {
        let entries = app.ignored_differences.iter();
        body["spec"]["ignoreDifferences"] = entries.map(|entry| entry.value.clone()).collect();
    }

    let mut application = Object::new(File::Applications.path(), body, &app.name.span);
    record_source_causes(&mut application, &app.source);
    application.record_cause("/spec/destination/namespace", &environment.namespace.span);
    application.record_cause(
        "/spec/syncPolicy",
        Cause::Default("how tenants' apps are synced"),
    );
    application.record_cause(
        "/spec/syncPolicy/automated",
        Cause::line_or(app.autosync_span.as_ref(), "autosync is on"),
    );
    for (index, option) in app.sync_options.iter().enumerate() {
        application.record_cause(
            format!("/spec/syncPolicy/syncOptions/{index}"),
            &option.span,
        );
    }
    if let Some(first) = app.ignored_differences.first() {
        application.record_cause("/spec/ignoreDifferences", &first.span);
    }
    for (index, entry) in app.ignored_differences.iter().enumerate() {
        application.record_cause(format!("/spec/ignoreDifferences/{index}"), &entry.span);
    }
    application
}

fn destination(zone: &Zone, environment: &Environment) -> Value {
    json!({
        "server": zone.cluster_of(environment).server,
        "namespace": environment.namespace.value,
    })
}

/// One of the environment's folders in the target.
fn target_source(zone: &Zone, environment: &Environment, folder: Folder) -> Value {
    let path = environment_folder(zone, environment) + folder.path().as_ref();
    argo::source(zone, &path)
}

fn app_sync_policy(app: &App) -> Value {
    let mut sync_policy = json!({});
    if app.autosync {
        sync_policy["automated"] = json!({"prune": true, "selfHeal": true});
    }
    // Fails the sync if a chart reuses the name of another Application's object, such as one of
    // zonegen's NetworkPolicies, which it would otherwise take over.
    let options = app.sync_options.iter().map(|option| option.as_str());
    sync_policy["syncOptions"] = options.chain([FAIL_ON_SHARED]).collect();
    sync_policy["retry"] = json!({"limit": APP_RETRIES});
    sync_policy
}

/// The app's own chart or folder, as an Application's source. The block `helm`, `kustomize` or
/// `directory` gives its type, which Argo CD would otherwise guess from the folder's files.
fn tenant_source(source: &AppSource) -> Value {
    let mut body = source.locate().to_source(&source.revision);

    if let Some(release) = &source.release {
        body["helm"]["releaseName"] = release.as_str().into();
    }
    let files = value_files(source);
    if !files.is_empty() {
        body["helm"]["valueFiles"] = files.into_iter().map(|file| file.value).collect();
    }
    if let Some(values) = &source.values {
        // As text: applying `valuesObject` would lose its nulls.
        let mut text = String::new();
        yaml::emit(&mut text, values);
        body["helm"]["values"] = text.into();
    }
    match source.r#type {
        SourceType::Helm => {}
        SourceType::Kustomize if source.images.is_empty() => body["kustomize"] = json!({}),
        SourceType::Kustomize => {
            let images = source.images.iter().map(|image| image.argument.as_str());
            body["kustomize"]["images"] = images.collect();
        }
        SourceType::Directory if source.recurse => body["directory"] = json!({"recurse": true}),
        // Argo CD drops `recurse: false` when it syncs, and the parent is then out of sync for good.
        SourceType::Directory => body["directory"] = json!({}),
    }
    body
}

/// The chart's own, then those of `valuesFrom`.
fn value_files(source: &AppSource) -> Vec<Text> {
    let mut files = source.value_files.clone();
    for file in source.values_from.iter().flat_map(|values| &values.files) {
        let path = file.trim_start_matches('/');
        files.push(file.derive(format!("${VALUES_REF}/{path}")));
    }
    files
}

fn record_source_causes(application: &mut Object, source: &AppSource) {
    application.record_cause("/spec/sources/0/repoURL", &source.repo.span);
    application.record_cause("/spec/sources/0/targetRevision", &source.revision.span);
    application.record_cause(
        format!("/spec/sources/0/{}", source.locate().field()),
        &source.location.span,
    );
    if let Some(release) = &source.release {
        application.record_cause("/spec/sources/0/helm/releaseName", &release.span);
    }
    if let Some(file) = source.value_files.first() {
        application.record_cause("/spec/sources/0/helm/valueFiles", &file.span);
    }
    if let Some(values) = &source.values_from {
        for (index, file) in value_files(source).iter().enumerate() {
            let pointer = format!("/spec/sources/0/helm/valueFiles/{index}");
            application.record_cause(pointer, &file.span);
        }
        application.record_cause("/spec/sources/1", &values.repo.span);
        application.record_cause("/spec/sources/1/targetRevision", &values.revision.span);
    }
    if let Some(first) = source.images.first() {
        application.record_cause("/spec/sources/0/kustomize/images", &first.argument.span);
    }
    for (index, image) in source.images.iter().enumerate() {
        let pointer = format!("/spec/sources/0/kustomize/images/{index}");
        application.record_cause(pointer, &image.argument.span);
    }
    if let Some(values) = &source.values {
        application.record_cause("/spec/sources/0/helm/values", &values.span);
    }
    // The values are text, but it is YAML, so a pointer can go on into it.
    for given in &source.given_values {
        let pointer = format!("/spec/sources/0/helm/values{}", given.pointer);
        application.record_cause(pointer, &given.span);
    }
}
