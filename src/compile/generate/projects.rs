//! An environment's two AppProjects: one that bounds the tenant's apps, and one for the
//! Application that sets up the namespace. They are the first wave of the environment's `argocd/`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{applications, argo, migration};
use crate::compile::layout::File;
use crate::compile::object::{Cause, Object};
use crate::kube::{Kind, kinds};
use crate::text::{Span, Text};
use crate::zone::model::{Environment, Zone};

const WAVE: i32 = 0;

/// Argo CD's limit on an AppProject's description.
const MAX_DESCRIPTION_CHARS: usize = 255;

/// A role of the tenant's AppProject.
struct ProjectRole<'a> {
    name: &'static str,
    groups: &'a [Text],
    /// Each as Argo CD's RBAC writes it: `resource, action`.
    rights: Vec<String>,
}

pub fn add(zone: &Zone, environment: &Environment, objects: &mut Vec<Object>) {
    objects.push(tenant_project(zone, environment));
    objects.push(namespace_project(zone, environment));
}

fn tenant_project(zone: &Zone, environment: &Environment) -> Object {
    let repos = source_repos(zone, environment);
    let description = match &environment.description {
        Some(description) => description.chars().take(MAX_DESCRIPTION_CHARS).collect(),
        None => environment.reference(),
    };

    let mut body =
        argo::environment_object(zone, environment, kinds::APP_PROJECT, &environment.id, WAVE);
    body["spec"] = json!({
        "description": description,
        "sourceRepos": Vec::from_iter(repos.keys()),
        "destinations": [destination(zone, environment)],
        "namespaceResourceBlacklist": argo::kind_list(&forbidden_kinds(environment)),
    });

    let mut project = Object::new(File::Projects.path(), body, &environment.name.span);
    project.record_cause(
        "/spec/namespaceResourceBlacklist",
        Cause::Default("the kinds that tenants may not ship"),
    );
    for (index, span) in repos.into_values().enumerate() {
        project.record_cause(format!("/spec/sourceRepos/{index}"), span);
    }
    add_roles(&mut project, environment);
    project
}

/// Each URL, with the first line of the spec that needs it.
fn source_repos<'a>(zone: &'a Zone, environment: &'a Environment) -> BTreeMap<String, &'a Span> {
    let mut repos = BTreeMap::new();
    for source in environment.apps.iter().map(|app| &app.source) {
        let own = source.locate().repo_url();
        repos.entry(own).or_insert(&source.repo.span);
        let of_values = source.values_from.iter().map(|values| &values.repo);
        for repo in source.dependency_repos.iter().chain(of_values) {
            repos.entry(repo.to_string()).or_insert(&repo.span);
        }
    }

    let mut apps = environment.apps.iter();
    if apps.any(|app| applications::has_hooks(environment, app)) {
        let target = &zone.target.repo;
        repos.entry(target.to_string()).or_insert(&target.span);
    }
    repos
}

/// The kinds with which an app could lift its own limits.
fn forbidden_kinds(environment: &Environment) -> Vec<Kind> {
    let mut forbidden = vec![kinds::RESOURCE_QUOTA, kinds::LIMIT_RANGE];
    if !environment.allow_sops_secrets {
        forbidden.push(kinds::SOPS_SECRET);
    }
    if environment.strict {
        forbidden.extend([
            kinds::NETWORK_POLICY,
            kinds::CILIUM_NETWORK_POLICY,
            kinds::CALICO_NETWORK_POLICY,
            kinds::CALICO_CRD_NETWORK_POLICY,
        ]);
    }
    forbidden
}

fn add_roles(project: &mut Object, environment: &Environment) {
    let id = &environment.id;
    let mut listed = Vec::new();
    for role in [read_only(environment), read_write(environment)] {
        if role.groups.is_empty() {
            continue;
        }
        for (index, group) in role.groups.iter().enumerate() {
            project.record_cause(
                format!("/spec/roles/{}/groups/{index}", listed.len()),
                &group.span,
            );
        }

        let groups: Vec<&str> = role.groups.iter().map(|group| group.as_str()).collect();
        let rbac_lines: Vec<String> = role
            .rights
            .iter()
            .map(|right| format!("p, proj:{id}:{}, {right}, {id}/*, allow", role.name))
            .collect();
        listed.push(json!({"name": role.name, "groups": groups, "policies": rbac_lines}));
    }

    if !listed.is_empty() {
        project.body["spec"]["roles"] = listed.into();
    }
}

fn read_only(environment: &Environment) -> ProjectRole<'_> {
    ProjectRole {
        name: "read-only",
        groups: &environment.read_only,
        rights: vec!["applications, get".to_owned(), "logs, get".to_owned()],
    }
}

/// The role that may sync. It may never create, update or override an Application: the target is
/// among the AppProject's sources, so the role could then deploy any of the target's folders.
fn read_write(environment: &Environment) -> ProjectRole<'_> {
    let mut rights = vec![
        "applications, get".to_owned(),
        "applications, sync".to_owned(),
        "applications, action/*".to_owned(),
        "logs, get".to_owned(),
    ];
    // Deleting a migration that failed is how to have it run again.
    for app in environment
        .apps
        .iter()
        .filter(|app| app.migration.is_some())
    {
        let (namespace, job) = (&environment.namespace, migration::job_name(app));
        rights.push(format!("applications, delete/batch/Job/{namespace}/{job}"));
    }
    ProjectRole {
        name: "read-write",
        groups: &environment.read_write,
        rights,
    }
}

fn namespace_project(zone: &Zone, environment: &Environment) -> Object {
    let name = environment.namespace_application_name();
    let own_namespace = json!({
        "group": kinds::NAMESPACE.group,
        "kind": kinds::NAMESPACE.name,
        "name": environment.namespace.value,
    });

    let mut body = argo::environment_object(zone, environment, kinds::APP_PROJECT, &name, WAVE);
    body["spec"] = json!({
        "sourceRepos": [zone.target.repo.value],
        "destinations": [destination(zone, environment)],
        "clusterResourceWhitelist": [own_namespace],
    });
    Object::new(File::Projects.path(), body, &environment.name.span)
}

fn destination(zone: &Zone, environment: &Environment) -> Value {
    argo::allowed_destination(&zone.cluster_of(environment).server, &environment.namespace)
}
