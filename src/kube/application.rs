//! Which fields of an Argo CD Application decide what it manages.
//!
//! The lists here name the fields that are known not to. Any other field does, so one that a later
//! Argo CD adds is not taken for harmless.

use serde_json::Value;

use super::{Lenient, app_project};

/// This finalizer makes Argo CD delete an Application's objects along with the Application, and
/// keep an AppProject until its Applications are gone.
pub const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// Is in the name of each finalizer that Argo CD adds for a chart's pre-delete or post-delete hook.
pub const HOOK_FINALIZER: &str = "-delete-finalizer.argocd.argoproj.io";

/// The sync option that fails a sync, where it would take an object from another Application.
pub const FAIL_ON_SHARED: &str = "FailOnSharedResource=true";

/// The fields of `spec` that say how and when objects are synced, and not which.
const SYNC_SETTINGS: [&str; 5] = [
    "project",
    "syncPolicy",
    "ignoreDifferences",
    "info",
    "revisionHistoryLimit",
];

/// The fields of a source that a release changes, or that only label it. What they do to a chart's
/// objects is known only once it is rendered.
const RELEASE_SETTINGS: [&str; 20] = [
    "/name",
    "/ref",
    "/targetRevision",
    "/helm/apiVersions",
    "/helm/fileParameters",
    "/helm/ignoreMissingValueFiles",
    "/helm/kubeVersion",
    "/helm/parameters",
    "/helm/passCredentials",
    "/helm/skipSchemaValidation",
    "/helm/skipTests",
    "/helm/valueFiles",
    "/helm/values",
    "/helm/valuesObject",
    "/helm/version",
    "/kustomize/commonAnnotations",
    "/kustomize/commonLabels",
    "/kustomize/images",
    "/kustomize/replicas",
    "/kustomize/version",
];

/// The fields of a source that each choose the program that renders it.
pub const TOOLS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];

/// Where an Application puts its objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    /// The cluster's server, or its name.
    pub cluster: String,
    pub namespace: String,
}

impl Destination {
    pub fn of(application: &Value) -> Self {
        Self::in_spec(&application["spec"])
    }

    pub(super) fn in_spec(spec: &Value) -> Self {
        let destination = &spec["destination"];
        let server = destination["server"].as_str();
        Self {
            cluster: server.unwrap_or(destination["name"].text()).to_owned(),
            namespace: destination["namespace"].text().to_owned(),
        }
    }
}

/// The sources that Argo CD renders. It ignores `source` where there are `sources`, and a source
/// with neither a path nor a chart only lends its files to the others.
pub fn rendered_sources(application: &Value) -> impl Iterator<Item = &Value> {
    let spec = &application["spec"];
    let is_ignored = !spec["sources"].items().is_empty() && spec.get("source").is_some();
    app_project::sources(spec)
        .skip(is_ignored.into())
        .filter(|source| !only_lends_files(source))
}

/// For a value file that is written `$ref/path`, the source with that `ref`, and the path in its
/// repository.
pub fn lent_file<'a>(application: &'a Value, file: &'a str) -> Option<(&'a Value, &'a str)> {
    let (reference, path) = file.strip_prefix('$')?.split_once('/')?;
    let mut sources = app_project::sources(&application["spec"]);
    let lender = sources.find(|source| source["ref"] == reference)?;
    Some((lender, path))
}

fn only_lends_files(source: &Value) -> bool {
    source["ref"].is_string() && source["path"].is_null() && source["chart"].is_null()
}

/// What a source takes from its repository, and under which names. Two sources of one repository
/// with the same selection give the same objects, apart from what a release changes.
pub fn selection(source: &Value) -> Value {
    let mut selection = source.clone();
    for pointer in RELEASE_SETTINGS {
        remove(&mut selection, pointer);
    }
    remove(&mut selection, "/repoURL");
    remove(&mut selection, "/directory/recurse");
    if let Some(Value::String(path)) = selection.get_mut("path") {
        let steps = path.split('/').filter(|step| !matches!(*step, "" | "."));
        *path = steps.collect::<Vec<&str>>().join("/");
    }

    if let Some(fields) = selection.as_object_mut() {
        fields.retain(|_, value| !is_empty(value));
    }
    selection
}

/// The fields of the Application that zonegen does not know, each with its pointer.
pub fn unknown_fields(application: &Value) -> Vec<(String, &Value)> {
    const TOP: [&str; 5] = ["apiVersion", "kind", "metadata", "spec", "status"];
    const JUDGED: [&str; 3] = ["destination", "source", "sources"];

    let mut unknown = Vec::new();
    for (key, value) in application.entries() {
        if !TOP.contains(&key.as_str()) {
            unknown.push((format!("/{key}"), value));
        }
    }
    for (key, value) in application["spec"].entries() {
        if !JUDGED.contains(&key.as_str()) && !SYNC_SETTINGS.contains(&key.as_str()) {
            unknown.push((format!("/spec/{key}"), value));
        }
    }
    unknown
}

/// Whether two Applications are the same one, and take the same parts of their repositories to the
/// same place.
pub fn select_alike(one: &Value, other: &Value) -> bool {
    let selections = |application| rendered_sources(application).map(selection);
    let has_same_metadata = |field| one["metadata"][field] == other["metadata"][field];

    has_same_metadata("name")
        && has_same_metadata("namespace")
        && Destination::of(one) == Destination::of(other)
        && selections(one).eq(selections(other))
        && unknown_fields(one) == unknown_fields(other)
}

/// Whether Argo CD deletes the Application's objects along with it.
pub fn cascades(application: &Value) -> bool {
    let finalizers = application["metadata"]["finalizers"].items();
    // The finalizer may end in `/background` or `/foreground`.
    finalizers
        .iter()
        .any(|finalizer| finalizer.text().starts_with(FINALIZER))
}

/// The settings of the Application's automatic sync, if that is on.
pub fn automation(application: &Value) -> Option<&Value> {
    let automated = &application["spec"]["syncPolicy"]["automated"];
    (automated.is_object() && automated["enabled"] != false).then_some(automated)
}

pub fn stop_automation(application: &mut Value) {
    remove(application, "/spec/syncPolicy/automated");
}

/// Whether the Application sets a sync option, such as `Force=true`, for all its objects.
pub fn has_sync_option(application: &Value, option: &str) -> bool {
    let options = application["spec"]["syncPolicy"]["syncOptions"].items();
    options.iter().any(|listed| listed == option)
}

fn remove(value: &mut Value, pointer: &str) {
    if let Some((parent, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(fields)) = value.pointer_mut(parent)
    {
        fields.shift_remove(key);
    }
}

fn is_empty(value: &Value) -> bool {
    value.is_null() || value.as_object().is_some_and(|fields| fields.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_release_leaves_the_selection_as_it_was() {
        let plain = json!({"repoURL": "https://git.test/api", "path": "chart"});
        let released = json!({
            "repoURL": "https://git.test/api",
            "path": "./chart/",
            "targetRevision": "v2",
            "helm": {"values": "replicas: 2"},
        });
        assert_eq!(selection(&plain), selection(&released));
    }

    #[test]
    fn a_field_that_is_not_listed_changes_the_selection() {
        let plain = json!({"path": "deploy"});
        for changed in [
            json!({"path": "deploy", "kustomize": {"namePrefix": "new-"}}),
            json!({"path": "deploy", "helm": {"skipCrds": true}}),
            json!({"path": "deploy", "inventedLater": true}),
        ] {
            assert_ne!(selection(&plain), selection(&changed));
        }
    }

    #[test]
    fn sources_win_over_source_and_a_bare_ref_renders_nothing() {
        let application = json!({"spec": {
            "source": {"path": "ignored"},
            "sources": [{"chart": "api"}, {"ref": "values"}, {"ref": "zone", "path": "more"}],
        }});
        let rendered: Vec<&Value> = rendered_sources(&application).collect();
        assert_eq!(
            rendered,
            [
                &json!({"chart": "api"}),
                &json!({"ref": "zone", "path": "more"})
            ]
        );
    }
}
