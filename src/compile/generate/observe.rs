//! `stage: observe`. An observed environment is compiled and checked as if it were enforced, and all
//! that would enforce something is then taken out.
//!
//! The namespace's own Application still syncs by itself. It brings the labels by which Pod Security
//! warns and audits, and takes the policies away again if the environment was enforced before.

use serde_json::{Value, json};

use super::{argo, environment_folder, manifest};
use crate::compile::layout::Folder;
use crate::compile::object::Object;
use crate::compile::unit::Unit;
use crate::kube::{Lenient, Manifest, POD_SECURITY, application, kinds, selector, slot};
use crate::zone::model::{Environment, Zone};
use crate::zone::names::{DEFAULT_DENY, OBSERVED};

/// No pod has this label.
const NO_POD: &str = "zonegen/no-pod";

/// Before the wave in which the allowing policies are pruned.
const LIFTING_WAVE: i32 = -3;

pub fn observe(zone: &Zone, environment: &Environment, unit: &mut Unit) {
    unit.objects.retain(|object| !enforces(&object.body));

    let folder = format!(
        "{}/{}",
        zone.target.path,
        environment_folder(zone, environment)
    );
    let mut empty_folders = Vec::new();
    for app in &environment.apps {
        let hooks = Folder::Hooks { app: &app.name };
        if unit.below(hooks).next().is_none() {
            empty_folders.push(format!("{folder}{}", hooks.path()));
        }
    }

    for Object { body, .. } in &mut unit.objects {
        if body.is(kinds::NAMESPACE) {
            stop_enforcing_pod_security(body);
        }
        if !body.is(kinds::APPLICATION) {
            continue;
        }
        manifest::annotate(body, OBSERVED, "true");
        if body.name() == environment.namespace_application_name() {
            // Another Application may have the Namespace, and the two must not take it in turns.
            set_refusal_to_share(body, true);
        } else {
            application::stop_automation(body);
            // An object goes on naming the Application that it had, until one sync takes it over.
            set_refusal_to_share(body, false);
            if let Some(Value::Array(sources)) = body.pointer_mut("/spec/sources") {
                sources.retain(|source| empty_folders.iter().all(|path| source["path"] != *path));
            }
        }
    }
}

/// Every network plugin ends its kinds' names as Kubernetes does.
fn enforces(object: &Value) -> bool {
    const GROUPS_OF_POLICIES: [&str; 4] = [
        "kyverno.io",
        "policies.kyverno.io",
        "policy.linkerd.io",
        "security.istio.io",
    ];

    object.kind().ends_with("NetworkPolicy")
        || GROUPS_OF_POLICIES.contains(&object.group())
        || (object.group(), object.kind()) == ("networking.istio.io", "Sidecar")
        || object.is(kinds::RESOURCE_QUOTA)
        || object.is(kinds::LIMIT_RANGE)
}

fn stop_enforcing_pod_security(namespace: &mut Value) {
    if let Some(Value::Object(labels)) = namespace.pointer_mut("/metadata/labels") {
        let enforce = format!("{POD_SECURITY}/enforce");
        labels.retain(|key, _| !key.starts_with(&enforce));
    }
}

fn set_refusal_to_share(body: &mut Value, refuses: bool) {
    let listed = slot(body, &["spec", "syncPolicy", "syncOptions"]);
    let mut options = listed.items().to_vec();
    options.retain(|option| option != application::FAIL_ON_SHARED);
    if refuses {
        options.push(application::FAIL_ON_SHARED.into());
    }

    if !options.is_empty() {
        *listed = options.into();
    } else if let Some(Value::Object(policy)) = body.pointer_mut("/spec/syncPolicy") {
        // Argo CD drops an empty list, and the parent would then be out of sync for good.
        policy.shift_remove("syncOptions");
    }
}

/// The default-deny of an environment that goes back to `observe`. Argo CD never
/// prunes that policy, so it stays, and selects no pod.
pub fn lifted_default_deny(environment: &Environment) -> Value {
    let mut body = manifest::new(kinds::NETWORK_POLICY, DEFAULT_DENY, &environment.namespace);
    argo::set_wave(&mut body, LIFTING_WAVE);
    argo::protect_from_deletion(&mut body);
    let no_pod = selector::of(&[(NO_POD.to_owned(), "true".to_owned())].into());
    body["spec"] = json!({"podSelector": no_pod, "policyTypes": ["Ingress", "Egress"]});
    body
}
