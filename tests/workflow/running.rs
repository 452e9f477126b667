//! Objects as a cluster lists them, for the namespace `webshop`.

use std::io::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::support::fake_programs::{run_with_fakes, serve_cluster};
use crate::support::{Run, Sandbox};

pub const NAMESPACE: &str = "webshop";

/// What the chart of every release says it has.
const SECRET_TEMPLATE: &str =
    "kind: Secret\nstringData: {hash: {{ sha256sum .Values.door.code }} }";

/// Runs zonegen beside a cluster that has these objects.
pub fn run_beside(sandbox: &Sandbox, objects: &[Value], command_line: &str) -> Run {
    serve_cluster(sandbox, objects);
    run_with_fakes(sandbox, &Vec::from_iter(command_line.split(' ')))
}

pub fn object(api_version: &str, kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = api_version.into();
    fields["kind"] = kind.into();
    fields["metadata"] = json!({"name": name, "namespace": NAMESPACE});
    fields
}

/// A restricted StatefulSet with these variables, its pod `NAME-0`, and its Service on port 80.
pub fn tier(name: &str, env: &Value) -> [Value; 3] {
    let labels = json!({"app": name});
    let spec = json!({"containers": [{
        "name": "main",
        "image": "registry.example.com/shop:1",
        "env": env,
        "ports": [{"containerPort": 8000}],
        "resources": {"limits": {"cpu": "3", "memory": "1Gi"}},
        "securityContext": {
            "runAsNonRoot": true,
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        },
    }]});
    let template = json!({"metadata": {"labels": labels}, "spec": spec});
    let set =
        json!({"serviceName": name, "selector": {"matchLabels": labels}, "template": template});
    let service = json!({"selector": labels, "ports": [{"port": 80, "targetPort": 8000}]});

    let mut pod = object("v1", "Pod", &format!("{name}-0"), json!({"spec": spec}));
    pod["metadata"]["labels"] = labels;
    pod["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": name, "controller": true}]);
    [
        object("apps/v1", "StatefulSet", name, json!({"spec": set})),
        pod,
        object("v1", "Service", name, json!({"spec": service})),
    ]
}

pub fn secret(name: &str, key: &str, value: &str) -> Value {
    let data = json!({key: BASE64_STANDARD.encode(value)});
    object(
        "v1",
        "Secret",
        name,
        json!({"type": "Opaque", "data": data}),
    )
}

/// The objects as a release of the chart `NAME` 1.4.0 has them, with Helm's record of it.
pub fn installed_by_helm(name: &str, values: &Value, objects: &[Value]) -> Vec<Value> {
    let chart = json!({
        "metadata": {"name": name, "version": "1.4.0"},
        "templates": [{"data": BASE64_STANDARD.encode(SECRET_TEMPLATE)}],
    });
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    write!(packed, "{}", json!({"chart": chart, "config": values})).unwrap();
    let release = BASE64_STANDARD.encode(packed.finish().unwrap());

    let mut record = secret(
        &format!("sh.helm.release.v1.{name}.v1"),
        "release",
        &release,
    );
    record["type"] = "helm.sh/release.v1".into();
    record["metadata"]["labels"] = json!({"name": name, "version": "1", "status": "deployed"});

    let mut objects = objects.to_vec();
    for object in &mut objects {
        object["metadata"]["annotations"]["meta.helm.sh/release-name"] = name.into();
    }
    objects.push(record);
    objects
}

/// The objects as an Application with this source has them, and the Application.
pub fn synced_by_argo(name: &str, source: &Value, objects: &[Value]) -> Vec<Value> {
    let mut objects = objects.to_vec();
    for object in &mut objects {
        let text = |pointer| object.pointer(pointer).and_then(Value::as_str).unwrap();
        let (group, _) = text("/apiVersion").split_once('/').unwrap_or_default();
        let (kind, own_name) = (text("/kind"), text("/metadata/name"));
        let id = format!("{name}:{group}/{kind}:{NAMESPACE}/{own_name}");
        object["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"] = id.into();
    }
    objects.push(json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Application",
        "metadata": {"name": name, "namespace": "argocd"},
        "spec": {
            "destination": {"namespace": NAMESPACE},
            "source": source,
            "syncPolicy": {"automated": {}},
        },
    }));
    objects
}
