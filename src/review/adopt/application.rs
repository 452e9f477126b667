//! An app from the Argo CD Application that deploys it now, and the steps that retire that one.

use serde_json::{Value, json};

use super::Found;
use crate::kube::annotations::{SKIP_RECONCILE, SYNC_OPTIONS};
use crate::kube::application::{automation, rendered_sources};
use crate::kube::{Lenient, Manifest, app_project, kinds, slot};
use crate::review::live::Owner;
use crate::text::{Source, address_holds_credential, quoted, yaml};
use crate::zone::names::UNKNOWN_REPO;

/// The fields of a source that the spec has too.
const CARRIED: [&str; 10] = [
    "repoURL",
    "targetRevision",
    "path",
    "chart",
    "helm.releaseName",
    "helm.valueFiles",
    "helm.values",
    "helm.valuesObject",
    "helm.parameters",
    "directory.recurse",
];

pub(super) fn read(application: &Value) -> Found {
    let name = application.name();
    let Some(source) = rendered_sources(application).next() else {
        return Found::unknown(name, format!("the Application {name} has no source"));
    };

    let mut found = Found::new(name, location(source));
    found.is_synced_by_hand = automation(application).is_none();
    let r#type = source_type(application, source);
    found.source["type"] = r#type.into();
    if r#type == "helm" {
        add_helm_settings(&source["helm"], &mut found);
    } else if r#type == "directory" && source["directory"]["recurse"] == true {
        found.source["recurse"] = true.into();
    }

    if address_holds_credential(source["repoURL"].text()) {
        let advice = "its URL had a credential, which belongs under `argocd.credentials`";
        found.gaps.push(advice.to_owned());
    }
    let lost = lost_fields(application, source);
    if !lost.is_empty() {
        found.gaps.push(format!(
            "the spec has no place for {} of {name}",
            quoted(lost)
        ));
    }
    let refused = refused_kinds(application);
    if !refused.is_empty() {
        found.gaps.push(format!(
            "an app may not apply {}, which {name} does",
            quoted(refused)
        ));
    }
    found
}

fn without_credential(url: &str) -> String {
    if !address_holds_credential(url) {
        return url.to_owned();
    }
    match (url.split_once("://"), url.rsplit_once('@')) {
        (Some((scheme, _)), Some((_, rest)))
            if !address_holds_credential(&format!("{scheme}://{rest}")) =>
        {
            format!("{scheme}://{rest}")
        }
        _ => UNKNOWN_REPO.to_owned(),
    }
}

fn location(source: &Value) -> Value {
    let url = source["repoURL"].text();
    let repo = &without_credential(url);
    let (field, name) = match (source["chart"].as_str(), source["path"].as_str()) {
        (Some(chart), _) if !chart.is_empty() => ("chart", chart),
        _ if repo.starts_with("oci://") => (
            "chart",
            repo.trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or(repo),
        ),
        (_, Some(path)) if !path.is_empty() => ("path", path),
        _ => ("path", "."),
    };
    let revision = source["targetRevision"]
        .as_str()
        .filter(|revision| !revision.is_empty());
    json!({"repo": repo, field: name, "revision": revision.unwrap_or("HEAD")})
}

/// Where the source does not say, Argo CD has looked at its files.
fn source_type(application: &Value, source: &Value) -> &'static str {
    let status = &application["status"];
    let position = app_project::sources(&application["spec"]).position(|other| other == source);
    let seen = &status["sourceTypes"][position.unwrap_or_default()];
    let seen = seen.as_str().unwrap_or(status["sourceType"].text());

    if source["kustomize"].is_object() || seen == "Kustomize" {
        "kustomize"
    } else if source["directory"].is_object() || seen == "Directory" {
        "directory"
    } else {
        "helm"
    }
}

fn add_helm_settings(helm: &Value, found: &mut Found) {
    let release = helm["releaseName"].as_str().unwrap_or(&found.name);
    found.source["releaseName"] = release.into();

    let mut files = helm["valueFiles"].items().to_vec();
    files.retain(|file| !file.text().starts_with('$') && !address_holds_credential(file.text()));
    if files.len() < helm["valueFiles"].items().len() {
        found
            .gaps
            .push("a value file that is not beside its chart was left out".to_owned());
    }
    if !files.is_empty() {
        found.source["valueFiles"] = files.into();
    }

    if helm["valuesObject"].is_object() {
        found.values = helm["valuesObject"].clone();
    } else if let Ok(values) = yaml::parse_one(Source::new("values", helm["values"].text())) {
        found.values = values.to_value();
    } else if !helm["values"].text().trim().is_empty() {
        found.gaps.push("its `values` cannot be read".to_owned());
    }

    for parameter in helm["parameters"].items() {
        let name = parameter["name"].text();
        match parameter_value(parameter) {
            Some(value) => *slot(&mut found.values, &Vec::from_iter(name.split('.'))) = value,
            None => found
                .gaps
                .push(format!("its parameter `{name}` is no plain value")),
        }
    }
}

/// What `helm --set` makes of a parameter. `None` for a list, an index or a variable of Argo CD's.
fn parameter_value(parameter: &Value) -> Option<Value> {
    let text = parameter["value"].text();
    if parameter["name"].text().contains(['[', '\\'])
        || text.starts_with('{')
        || text.contains(['$', '\\'])
    {
        return None;
    }
    let has_no_zero_in_front = text == "0" || !text.starts_with('0');
    Some(match (text.to_lowercase().as_str(), text.parse::<i64>()) {
        _ if parameter["forceString"] == true => text.into(),
        ("true", _) => true.into(),
        ("false", _) => false.into(),
        ("null", _) => Value::Null,
        (_, Ok(number)) if has_no_zero_in_front => number.into(),
        _ => text.into(),
    })
}

/// The settings that change what is applied, and that the draft lacks.
fn lost_fields(application: &Value, source: &Value) -> Vec<String> {
    const HARMLESS_OPTIONS: [&str; 3] = [
        "CreateNamespace=true",
        "PruneLast=true",
        "ApplyOutOfSyncOnly=true",
    ];

    let mut lost = Vec::new();
    for (key, value) in source.entries() {
        if value.is_object() && key != "plugin" {
            let set = value
                .entries()
                .filter(|(_, setting)| **setting != json!({}));
            lost.extend(set.map(|(below, _)| format!("{key}.{below}")));
        } else if !["name", "ref"].contains(&key.as_str()) {
            lost.push(key.clone());
        }
    }
    lost.retain(|field| !CARRIED.contains(&field.as_str()));

    let spec = &application["spec"];
    if application["status"]["sourceType"] == "Plugin" && source["plugin"].is_null() {
        lost.push("plugin".to_owned());
    }
    if rendered_sources(application).count() > 1 {
        lost.push("sources".to_owned());
    }
    if !spec["ignoreDifferences"].items().is_empty() {
        lost.push("ignoreDifferences".to_owned());
    }
    let options = spec["syncPolicy"]["syncOptions"]
        .items()
        .iter()
        .map(Value::text);
    lost.extend(
        options
            .filter(|option| !HARMLESS_OPTIONS.contains(option))
            .map(str::to_owned),
    );
    lost
}

fn refused_kinds(application: &Value) -> Vec<&str> {
    let is_refused = |resource: &&Value| {
        resource["namespace"] != application["spec"]["destination"]["namespace"]
            || resource.is_in_any_group(kinds::RESOURCE_QUOTA)
            || resource.is_in_any_group(kinds::LIMIT_RANGE)
    };
    let resources = application["status"]["resources"].items().iter();
    let mut kinds = Vec::from_iter(resources.filter(is_refused).map(Manifest::kind));
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}

/// Argo CD is told to skip the old Application in the same patch that takes its finalizers, or it
/// would put back those of the chart's delete hooks.
pub fn handover(old: &Value, new_name: &str) -> String {
    let (name, namespace) = (old.name(), old.namespace());
    let mut steps = format!("The Application {name} still manages its objects. ");

    let mut owners = old["metadata"]["ownerReferences"].items().iter();
    if let Some(set) = owners.find(|owner| owner.is_in_any_group(kinds::APPLICATION_SET)) {
        steps += &format!(
            "First give the ApplicationSet {} `syncPolicy.applicationsSync: create-only`, and only \
             then take it out of the generator. ",
            set["name"].text()
        );
    } else if let Some(parent) = Owner::of(old).application {
        steps += &format!(
            "First annotate it with `{SYNC_OPTIONS}=Prune=false`, and only then take it out of the \
             source of {parent}. "
        );
    }

    let disarm = json!({"metadata": {"finalizers": null, "annotations": {SKIP_RECONCILE: "true"}}});
    format!(
        "{steps}Once this is pushed, and `argocd app diff {new_name}` shows nothing that matters:\n\
         kubectl -n {namespace} patch application {name} --type merge -p '{disarm}'\n\
         kubectl -n {namespace} delete application {name}\n\
         argocd app sync {new_name}"
    )
}
