//! An environment's `argocd/`: AppProjects in wave 0, the namespace Application in wave 1, the apps in wave 2.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{argo, environment_folder, environment_labels, ladder};
use crate::compile::object::{Cause, Object};
use crate::text::Text;
use crate::text::yaml;
use crate::zone::model::{App, Environment, Zone};

const PROJECTS: &str = "argocd/projects.yaml";
const APPLICATIONS: &str = "argocd/applications.yaml";

/// Each retry runs the chart's hooks again.
const TENANT_RETRIES: u32 = 3;

pub fn add(zone: &Zone, environment: &Environment, objects: &mut Vec<Object>) {
    objects.push(tenant_project(zone, environment));
    objects.push(namespace_project(zone, environment));
    objects.push(namespace_application(zone, environment));
    objects.extend(
        environment
            .apps
            .iter()
            .map(|app| application(zone, environment, app)),
    );
}

/// With the finalizer, an Application's resources go with it, and an AppProject waits for its Applications.
fn start(zone: &Zone, environment: &Environment, kind: &str, name: &str, wave: i32) -> Value {
    let mut body = argo::object(zone, kind, name, &environment_labels(zone, environment));
    argo::set_wave(&mut body, wave);
    body["metadata"]["finalizers"] = json!([argo::FINALIZER]);
    body
}

fn destination(zone: &Zone, environment: &Environment) -> Value {
    json!({"server": zone.cluster_of(environment).server, "namespace": environment.namespace.value})
}

fn has_hooks(environment: &Environment, app: &App) -> bool {
    !environment.strict || app.migration.is_some()
}

fn tenant_project(zone: &Zone, environment: &Environment) -> Object {
    let mut repos: BTreeSet<&str> = environment
        .apps
        .iter()
        .map(|app| app.source.repo.as_str())
        .collect();
    if environment
        .apps
        .iter()
        .any(|app| has_hooks(environment, app))
    {
        repos.insert(&zone.target.repo);
    }
    let mut denied = vec![("", "ResourceQuota"), ("", "LimitRange")];
    if !environment.allow_sops_secrets {
        denied.push(("isindir.github.com", "SopsSecret"));
    }
    if environment.strict {
        denied.extend([
            ("networking.k8s.io", "NetworkPolicy"),
            ("cilium.io", "CiliumNetworkPolicy"),
        ]);
        denied.extend([
            ("projectcalico.org", "NetworkPolicy"),
            ("crd.projectcalico.org", "NetworkPolicy"),
        ]);
    }
    let mut body = start(zone, environment, "AppProject", &environment.id, 0);
    body["spec"] = json!({
        "description": environment.description.as_ref().map_or_else(|| environment.reference(), |it| it.chars().take(255).collect()),
        "sourceRepos": repos,
        "destinations": [argo::allowed(&zone.cluster_of(environment).server, &environment.namespace)],
        "namespaceResourceBlacklist": argo::kinds(&denied),
    });
    let mut project = Object::new(PROJECTS, body, &environment.name.span);
    project.mark(
        "/spec/namespaceResourceBlacklist",
        Cause::Default("the kinds that tenants may not ship"),
    );
    for (index, repo) in repos.iter().enumerate() {
        let source = environment
            .apps
            .iter()
            .map(|app| &app.source.repo)
            .find(|it| it.value == *repo);
        project.mark(
            format!("/spec/sourceRepos/{index}"),
            &source.unwrap_or(&zone.target.repo).span,
        );
    }
    // Never create, update or override: the zone repository is among the project's sources.
    let read = [("applications", "get"), ("logs", "get")];
    let mut write = vec![
        read[0],
        ("applications", "sync"),
        ("applications", "action/*"),
        read[1],
    ];
    // Deleting a migration that failed is how to have it run again.
    let migrating = environment
        .apps
        .iter()
        .filter(|app| app.migration.is_some());
    let deletions: Vec<String> = migrating
        .map(|app| {
            format!(
                "delete/batch/Job/{}/{}",
                environment.namespace,
                ladder::job_name(app)
            )
        })
        .collect();
    write.extend(
        deletions
            .iter()
            .map(|action| ("applications", action.as_str())),
    );
    let roles = [
        ("read-only", &environment.read_only, &read[..]),
        ("read-write", &environment.read_write, &write),
    ];
    let mut listed = Vec::new();
    for (role, groups, rights) in roles
        .into_iter()
        .filter(|(_, groups, _)| !groups.is_empty())
    {
        let id = &environment.id;
        let policy = |(resource, action): &(&str, &str)| {
            format!("p, proj:{id}:{role}, {resource}, {action}, {id}/*, allow")
        };
        for (index, group) in groups.iter().enumerate() {
            project.mark(
                format!("/spec/roles/{}/groups/{index}", listed.len()),
                &group.span,
            );
        }
        listed.push(
            json!({"name": role, "groups": texts(groups), "policies": rights.iter().map(policy).collect::<Value>()}),
        );
    }
    if !listed.is_empty() {
        project.body["spec"]["roles"] = listed.into();
    }
    project
}

fn texts(texts: &[Text]) -> Value {
    texts.iter().map(|text| text.as_str()).collect()
}

fn namespace_project(zone: &Zone, environment: &Environment) -> Object {
    let mut body = start(
        zone,
        environment,
        "AppProject",
        &environment.application("namespace"),
        0,
    );
    body["spec"] = json!({
        "sourceRepos": [zone.target.repo.value],
        "destinations": [argo::allowed(&zone.cluster_of(environment).server, &environment.namespace)],
        "clusterResourceWhitelist": [{"group": "", "kind": "Namespace", "name": environment.namespace.value}],
    });
    Object::new(PROJECTS, body, &environment.name.span)
}

fn namespace_application(zone: &Zone, environment: &Environment) -> Object {
    let name = environment.application("namespace");
    let mut body = start(zone, environment, "Application", &name, 1);
    body["spec"] = json!({
        "project": name,
        "source": argo::source(zone, &format!("{}/namespace", environment_folder(zone, environment))),
        "destination": destination(zone, environment),
        "syncPolicy": argo::persistent_sync(),
    });
    Object::new(APPLICATIONS, body, &environment.name.span)
}

fn application(zone: &Zone, environment: &Environment, app: &App) -> Object {
    let source = &app.source;
    let mut body = start(
        zone,
        environment,
        "Application",
        &environment.application(&app.name),
        2,
    );
    let mut sources = vec![tenant_source(app)];
    if has_hooks(environment, app) {
        sources.push(argo::source(
            zone,
            &format!(
                "{}/hooks/{}",
                environment_folder(zone, environment),
                app.name
            ),
        ));
    }
    let mut sync = json!({});
    if app.autosync {
        sync["automated"] = json!({"prune": true, "selfHeal": true});
    }
    // A chart must not take over a policy of ours by reusing its name.
    sync["syncOptions"] = json!(["FailOnSharedResource=true"]);
    sync["retry"] = json!({"limit": TENANT_RETRIES});
    body["spec"] = json!({
        "project": environment.id,
        "sources": sources,
        "destination": destination(zone, environment),
        "syncPolicy": sync,
    });
    let mut object = Object::new(APPLICATIONS, body, &app.name.span);
    object.mark("/spec/sources/0/repoURL", &source.repo.span);
    object.mark("/spec/sources/0/targetRevision", &source.revision.span);
    object.mark(
        if source.is_chart {
            "/spec/sources/0/chart"
        } else {
            "/spec/sources/0/path"
        },
        &source.location.span,
    );
    source
        .release
        .iter()
        .for_each(|release| object.mark("/spec/sources/0/helm/releaseName", &release.span));
    source
        .value_files
        .iter()
        .take(1)
        .for_each(|file| object.mark("/spec/sources/0/helm/valueFiles", &file.span));
    source
        .values
        .iter()
        .for_each(|values| object.mark("/spec/sources/0/helm/values", &values.span));
    object.mark("/spec/destination/namespace", &environment.namespace.span);
    object.mark(
        "/spec/syncPolicy",
        Cause::Default("how tenants' apps are synced"),
    );
    object.mark(
        "/spec/syncPolicy/automated",
        Cause::line_or(app.autosync_span.as_ref(), "autosync is on"),
    );
    object
}

/// Argo CD finds a kustomization by itself, and drops an empty `kustomize` or `directory`.
fn tenant_source(app: &App) -> Value {
    let source = &app.source;
    let mut body = json!({"repoURL": source.repo.value, "targetRevision": source.revision.value});
    body[if source.is_chart { "chart" } else { "path" }] = source.location.as_str().into();
    if let Some(release) = &source.release {
        body["helm"]["releaseName"] = release.as_str().into();
    }
    if !source.value_files.is_empty() {
        body["helm"]["valueFiles"] = texts(&source.value_files);
    }
    if let Some(values) = &source.values {
        // As text: applying `valuesObject` would lose its nulls.
        let mut text = String::new();
        yaml::emit(&mut text, values);
        body["helm"]["values"] = text.into();
    }
    if source.recurse {
        body["directory"] = json!({"recurse": true});
    }
    body
}
