//! The objects of a rendered chart. Each passes every check until a test changes it.

use indoc::indoc;
use serde_json::{Value, json};

use crate::built::yaml;

/// An object with nothing but its kind and name.
pub fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({
        "apiVersion": api_version,
        "kind": kind,
        "metadata": {"name": name, "annotations": {}},
    })
}

/// The Job `migrate`, whose pods have the label `app: api`.
pub fn job() -> Value {
    let mut job = object("batch/v1", "Job", "migrate");
    job["spec"]["template"] = yaml(indoc! {"
        metadata: {labels: {app: api}}
        spec:
          restartPolicy: Never
          securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: main
              image: registry.example.com:5000/api:1.0
              securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    "});
    job
}

/// The Job with one field set to a value in YAML. The pointer starts at the pod's spec.
pub fn job_with(pointer: &str, value: &str) -> Value {
    let mut job = job();
    let pod_spec = &mut job["spec"]["template"]["spec"];
    let (parent, field) = pointer.rsplit_once('/').unwrap();
    pod_spec.pointer_mut(parent).unwrap()[field] = yaml(value);
    job
}

/// The NetworkPolicy `open`, which lets the Job's pods reach DNS.
pub fn dns_policy() -> Value {
    let mut policy = object("networking.k8s.io/v1", "NetworkPolicy", "open");
    policy["spec"] = yaml(indoc! {"
        podSelector: {matchLabels: {app: api}}
        egress:
          - to: [namespaceSelector: {}]
            ports: [{port: 53, protocol: UDP}]
    "});
    policy
}

/// The NetworkPolicy `open`, changed to let the Job's pods reach a database and not DNS.
pub fn database_policy() -> Value {
    let mut policy = dns_policy();
    policy["spec"]["egress"] = yaml("[ports: [port: 5432]]");
    policy
}

/// Sets when an object is applied.
pub trait Annotate: Sized {
    fn annotated(self, key: &str, value: &str) -> Self;

    fn helm_hook(self, events: &str, weight: i32) -> Self {
        self.annotated("helm.sh/hook", events)
            .annotated("helm.sh/hook-weight", &weight.to_string())
    }

    fn argo_hook(self, phase: &str, wave: i32) -> Self {
        self.annotated("argocd.argoproj.io/hook", phase)
            .in_wave(wave)
    }

    fn in_wave(self, wave: i32) -> Self {
        self.annotated("argocd.argoproj.io/sync-wave", &wave.to_string())
    }
}

impl Annotate for Value {
    fn annotated(mut self, key: &str, value: &str) -> Self {
        self["metadata"]["annotations"][key] = value.into();
        self
    }
}
