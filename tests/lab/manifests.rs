//! What Argo CD itself renders for an Application, held against what `zonegen render` prints.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::json::{items, name, text};
use crate::lab::Lab;
use crate::support::{Run, documents};

const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
const CLUSTER_SCOPED: [&str; 3] = ["ClusterRole", "CustomResourceDefinition", "Namespace"];

/// By kind, namespace and name.
pub type Objects = BTreeMap<String, Value>;

impl Lab {
    /// Asks the API at `api`. The error is Argo CD's message.
    pub fn rendered_by_argo(&self, api: &str, application: &str) -> Result<Objects, String> {
        let live = self.until_there(&format!("application/{application}"));
        let namespace = text(&live["spec"]["destination"]["namespace"]);
        let request = format!("-s {api}/api/v1/applications/{application}/manifests?noCache=true");
        let reply = self.run_client("curl", &request).ok().json();
        if let Some(message) = reply["message"].as_str() {
            return Err(message.to_owned());
        }

        // The API gives the objects before the controller has put them in their namespaces.
        let mut objects = Vec::new();
        for manifest in items(&reply["manifests"]) {
            let mut object: Value = serde_json::from_str(text(manifest)).unwrap();
            if CLUSTER_SCOPED.contains(&text(&object["kind"])) {
                object["metadata"]
                    .as_object_mut()
                    .unwrap()
                    .remove("namespace");
            } else if object["metadata"]["namespace"].is_null() {
                object["metadata"]["namespace"] = namespace.into();
            }
            objects.push(object);
        }
        Ok(comparable(objects))
    }
}

/// The error is zonegen's message.
pub fn rendered_by_zonegen(render: Run) -> Result<Objects, String> {
    if render.code != Some(0) {
        return Err(render.stderr);
    }
    let objects = documents(&render.stdout);
    let count = objects.len();
    let objects = comparable(objects);
    assert_eq!(objects.len(), count, "an object is printed twice");
    Ok(objects)
}

/// Keeps the last of each object, as the controller does, and drops what the two hide differently.
fn comparable(objects: Vec<Value>) -> Objects {
    let mut by_identity = Objects::new();
    for mut object in objects {
        let kind = text(&object["kind"]).to_owned();
        if kind == "Secret" {
            for value in object["data"].as_object_mut().unwrap().values_mut() {
                *value = Value::Null;
            }
        }
        // The controller writes this one anew, once it has taken the namespace off.
        if kind == "ClusterRole" {
            object["metadata"]["annotations"][TRACKING_ID].take();
        }
        let identity = format!(
            "{kind} {} {}",
            text(&object["metadata"]["namespace"]),
            name(&object)
        );
        by_identity.insert(identity, object);
    }
    by_identity
}
