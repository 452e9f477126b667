//! Who put an object in a live namespace, and which of an environment's apps that is.

use serde_json::Value;

use crate::kube::annotations::TRACKING_ID;
use crate::kube::pods::Pods;
use crate::kube::{Manifest, selector};
use crate::zone::model::{App, Environment};

/// The labels by which Argo CD tracked objects before 3.0. Most charts set the second too.
const INSTANCE_LABELS: [&str; 2] = ["argocd.argoproj.io/instance", "app.kubernetes.io/instance"];

/// What an object says of where it came from. One that has passed from Helm to Argo CD names both.
#[derive(Clone, Default)]
pub struct Owner {
    /// The Argo CD Application that tracks it.
    pub application: Option<String>,
    /// The Helm release that installed it.
    pub release: Option<String>,
    /// A name that may be an Application's.
    pub instance: Option<String>,
}

impl Owner {
    pub fn of(object: &Value) -> Self {
        let labels = &object["metadata"]["labels"];
        let instance = INSTANCE_LABELS.iter().find_map(|key| labels[key].as_str());
        let release = object["metadata"]["annotations"]["meta.helm.sh/release-name"].as_str();
        Self {
            application: tracking_application(object).map(str::to_owned),
            release: release.map(str::to_owned),
            instance: instance.map(str::to_owned),
        }
    }

    /// The app that goes by one of these names, or else whose selector matches the object's pods.
    pub fn app_in<'a>(&self, environment: &'a Environment, object: &Value) -> Option<&'a App> {
        let apps = || environment.apps.iter();
        let context = [
            &environment.project,
            &environment.name,
            &environment.namespace,
        ]
        .map(|name| name.as_str());

        for name in [&self.application, &self.release, &self.instance]
            .into_iter()
            .flatten()
        {
            let named = apps().find(|app| goes_by(name, app, environment));
            if let Some(app) = named.or_else(|| environment.app(&short_name(name, context))) {
                return Some(app);
            }
        }

        let pods = Pods::of(object)?;
        apps()
            .find(|app| !app.selector().is_empty() && pods.may_match(&selector::of(app.selector())))
    }
}

/// Whether `name` is that of the app, of its Application or of its Helm release.
fn goes_by(name: &str, app: &App, environment: &Environment) -> bool {
    let release = app.source.release.as_ref();
    app.name.value == name
        || environment.application_name(&app.name) == name
        || release.is_some_and(|release| release.value == name)
}

/// Controllers copy the annotation to what they make, so it counts only where it names its object.
/// It reads `APPLICATION:GROUP/KIND:NAMESPACE/NAME`, and `APPLICATION` may start with `NAMESPACE_`.
fn tracking_application(object: &Value) -> Option<&str> {
    let (application, tracked) = object.annotation(TRACKING_ID).split_once(':')?;
    let (kind, place) = tracked.split_once(':')?;
    let is_its_own = kind == format!("{}/{}", object.group(), object.kind())
        && place.ends_with(&format!("/{}", object.name()));
    if !is_its_own {
        return None;
    }
    application.rsplit('_').next()
}

/// An app's name for an Application or a release: `api` for `shop-prod-api`. `context` has the names
/// of the project, the environment and the namespace, which zonegen adds by itself.
pub fn short_name(name: &str, context: [&str; 3]) -> String {
    let is_known = |word: &str| {
        context
            .iter()
            .any(|name| name.split('-').any(|known| known == word))
    };
    let words = Vec::from_iter(name.split(['-', '.']));
    let own = Vec::from_iter(words.iter().copied().filter(|word| !is_known(word)));
    match own[..] {
        // These are the names of an environment's other Applications.
        [] | ["namespace" | "parent" | "root"] => words.join("-"),
        _ => own.join("-"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_annotation_that_was_copied_from_another_object_names_no_owner() {
        let tracked = |kind: &str, id: &str| {
            let metadata = json!({"name": "api", "annotations": {TRACKING_ID: id}});
            Owner::of(&json!({"apiVersion": "v1", "kind": kind, "metadata": metadata})).application
        };
        assert_eq!(tracked("Service", "old:/Service:shop/api").unwrap(), "old");
        assert_eq!(
            tracked("Service", "team_old:/Service:shop/api").unwrap(),
            "old"
        );
        assert_eq!(
            tracked("Secret", "old:external-secrets.io/ExternalSecret:shop/api"),
            None
        );
    }

    #[test]
    fn an_app_is_named_without_its_project_and_environment() {
        let short = |name| short_name(name, ["shop", "prod", "webshop-live"]);
        assert_eq!(short("shop-prod-api"), "api");
        assert_eq!(short("order-queue-live"), "order-queue");
        assert_eq!(short("shop"), "shop");
        assert_eq!(short("shop-root"), "shop-root");
    }
}
