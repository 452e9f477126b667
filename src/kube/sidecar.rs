//! The container that Istio adds to each pod of a namespace in its mesh.

use serde_json::{Value, json};

use super::{Lenient, Manifest};

/// As a label or an annotation of a pod, `false` keeps the sidecar out.
const INJECT: &str = "sidecar.istio.io/inject";

/// Each annotation that sizes a pod's sidecar, and the field of `resources` that it sets.
const SIZE_ANNOTATIONS: [(&str, &str, &str); 4] = [
    ("sidecar.istio.io/proxyCPU", "requests", "cpu"),
    ("sidecar.istio.io/proxyMemory", "requests", "memory"),
    ("sidecar.istio.io/proxyCPULimit", "limits", "cpu"),
    ("sidecar.istio.io/proxyMemoryLimit", "limits", "memory"),
];

pub struct Sidecar {
    pub image: String,
    /// As a container has them.
    pub resources: Value,
}

impl Sidecar {
    /// The annotation that has the sidecar start first, and end with the pod's own containers.
    pub const NATIVE: &str = "sidecar.istio.io/nativeSidecar";

    /// The container that a pod gets, unless it opts out. `pod` has its `metadata` and `spec`.
    pub fn container_in(&self, pod: &Value) -> Option<Value> {
        let label = pod["metadata"]["labels"][INJECT].as_str();
        let containers = pod["spec"]["containers"].items();
        let has_its_own = containers.iter().any(|own| own["name"] == "istio-proxy");
        if label.unwrap_or(pod.annotation(INJECT)) == "false"
            || pod["spec"]["hostNetwork"] == true
            || has_its_own
        {
            return None;
        }

        // One annotation takes the place of all the mesh's amounts.
        let mut resources = Value::Null;
        for (annotation, bound, name) in SIZE_ANNOTATIONS {
            let amount = pod.annotation(annotation);
            if !amount.is_empty() {
                resources[bound][name] = amount.into();
            }
        }
        if resources.is_null() {
            resources = self.resources.clone();
        }
        Some(json!({"image": self.image, "resources": resources}))
    }
}
