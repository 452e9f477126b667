//! Asking the API server whether it would admit a pod. None is ever created.

use serde_json::{Value, json};

use crate::lab::Lab;
use crate::support::Run;

/// A pod that meets the `restricted` level of Pod Security, and states no resources.
pub fn compliant_pod() -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "probe"},
        "spec": {
            "containers": [{
                "name": "main",
                "image": "registry.example.com/probe:1",
                "securityContext": {
                    "allowPrivilegeEscalation": false,
                    "capabilities": {"drop": ["ALL"]},
                    "runAsNonRoot": true,
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
            }],
        },
    })
}

fn privileged_pod() -> Value {
    let mut pod = compliant_pod();
    pod["spec"]["containers"][0]["securityContext"] = json!({"privileged": true});
    pod
}

impl Lab {
    /// The namespace refuses a privileged pod for the right reason, and admits a compliant one.
    /// Returns that pod as admitted, with the namespace's defaults filled in.
    #[track_caller]
    pub fn assert_restricted(&self, namespace: &str) -> Value {
        self.try_pod(namespace, &privileged_pod())
            .fails(&[r#"violates PodSecurity "restricted:v1.34""#, "privileged"]);
        self.try_pod(namespace, &compliant_pod()).ok().json()
    }

    fn try_pod(&self, namespace: &str, pod: &Value) -> Run {
        // No pod is admitted until a controller has made its ServiceAccount.
        self.until_there(&format!("-n {namespace} serviceaccount/default"));
        let dry_run = format!("create -n {namespace} --dry-run=server -o json -f -");
        self.kubectl_with(&dry_run, pod)
    }
}
