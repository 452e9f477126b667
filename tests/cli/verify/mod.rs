//! The commands that read sources, on folders of plain manifests, which need no Helm.
//!
//! Each test starts from [`Shop`], whose app verifies, and shows only what it changes. What needs
//! Helm is in `tests/reference`, and what needs Argo CD in `tests/lab`.

mod command;
mod connecting;
mod diffing;
mod fetching;
mod promoting;
mod pushing;
mod refused;
mod settling;
mod starting;
mod suggesting;

use std::ops::Deref;

use indoc::indoc;
use serde_json::Value;

use crate::built::{list, text, yaml};
use crate::support::{Run, Sandbox};
use crate::zone::At;

const API_URL: &str = "https://git.example.com/shop/api.git";
const SOURCE_FLAG: &str = "--source=https://git.example.com/shop/api.git=../repo";

/// The test zone, whose app `api` is the folder `chart` of a checkout beside it.
struct Shop(Sandbox);

impl Deref for Shop {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Shop {
    /// The app has the Deployment and the Service `api`.
    fn new() -> Self {
        let sandbox = Sandbox::acme();
        sandbox.edit("path: chart }", "path: chart, type: directory }");
        let shop = Self(sandbox);
        shop.put("api", &[deployment("api"), service("api")]);
        shop
    }

    fn and(self, at: At, lines: &str) -> Self {
        Self(self.0.and(at, lines))
    }

    /// Adds an app that has a Deployment and a Service of its name, with these fields more.
    fn and_app(self, name: &str, fields: &str) -> Self {
        self.write_objects(&format!("{name}/app"), &[deployment(name), service(name)]);
        let source =
            format!("{{repo: '{API_URL}', revision: main, path: {name}, type: directory}}");
        let app = format!("{name}: {{source: {source}, selector: {{app: {name}}}, {fields}}}");
        self.and(At::Apps, &app)
    }

    /// Writes one file of the app `api`, in place of any of that name.
    fn put(&self, file: &str, objects: &[Value]) -> &Self {
        self.write_objects(&format!("chart/{file}"), objects);
        self
    }

    /// Gives the app's pod these fields.
    fn with_pod(&self, fields: &str) -> &Self {
        self.put(
            "api",
            &[pod_with(deployment("api"), fields), service("api")],
        )
    }

    /// Gives the app's container these fields.
    fn with_container(&self, fields: &str) -> &Self {
        self.put(
            "api",
            &[container_with(deployment("api"), fields), service("api")],
        )
    }

    fn write_objects(&self, path: &str, objects: &[Value]) {
        let documents = objects.iter().map(|object| format!("---\n{object:#}\n"));
        self.write(
            &format!("../repo/{path}.yaml"),
            documents.collect::<String>(),
        );
    }

    fn verify(&self, flags: &[&str]) -> Run {
        self.run(&[&["verify", "--only", "shop/dev", SOURCE_FLAG], flags].concat())
    }

    #[track_caller]
    fn passes(&self) {
        self.finds(&[]);
    }

    /// Asserts the findings, each as `error closed-port`, and returns the report.
    #[track_caller]
    fn finds(&self, expected: &[&str]) -> Run {
        let run = self.verify(&["--format", "json"]);
        let report = run.json();
        let describe =
            |finding: &Value| format!("{} {}", text(&finding["severity"]), text(&finding["code"]));
        let mut found: Vec<String> = list(&report["findings"]).iter().map(describe).collect();
        found.sort();
        found.dedup();
        assert_eq!(found, expected, "{}", run.stderr);

        let has_error = expected.iter().any(|finding| finding.starts_with("error"));
        run.exits(has_error.into())
    }
}

/// Its pods have the label `app: NAME`, and the port `http`, 8000.
fn deployment(name: &str) -> Value {
    let deployment = indoc! {"
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: NAME}
        spec:
          selector: {matchLabels: {app: NAME}}
          template:
            metadata: {labels: {app: NAME}}
            spec:
              securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
              containers:
                - name: main
                  image: registry.example.com/shop/NAME:1.0
                  ports: [{name: http, containerPort: 8000}]
                  securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    "};
    yaml(&deployment.replace("NAME", name))
}

/// Its port 80 leads to the pods' `http`.
fn service(name: &str) -> Value {
    let spec = format!(
        "{{selector: {{app: {name}}}, ports: [{{name: web, port: 80, targetPort: http}}]}}"
    );
    object("v1", "Service", name, &format!("{{spec: {spec}}}"))
}

/// A PreSync hook whose pod has the label `app: NAME`.
fn hook_job(name: &str) -> Value {
    let mut job = object(
        "batch/v1",
        "Job",
        name,
        "{metadata: {annotations: {helm.sh/hook: pre-install}}}",
    );
    job["spec"]["template"] = deployment(name)["spec"]["template"].take();
    pod_with(job, "{restartPolicy: Never}")
}

fn object(api_version: &str, kind: &str, name: &str, fields: &str) -> Value {
    let named = format!("{{apiVersion: {api_version}, kind: {kind}, metadata: {{name: {name}}}}}");
    with(yaml(&named), "", fields)
}

/// Merges `fields` into the object at `pointer`.
fn with(mut object: Value, pointer: &str, fields: &str) -> Value {
    json_patch::merge(object.pointer_mut(pointer).unwrap(), &yaml(fields));
    object
}

fn pod_with(workload: Value, fields: &str) -> Value {
    with(workload, "/spec/template/spec", fields)
}

fn container_with(workload: Value, fields: &str) -> Value {
    with(workload, "/spec/template/spec/containers/0", fields)
}

/// A ServiceAccount of this name, bound to a Role with this one rule.
fn rights(name: &str, rule: &str) -> [Value; 3] {
    let rbac = "rbac.authorization.k8s.io/v1";
    let binding = format!(
        "{{roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: Role, name: {name}}}, \
          subjects: [{{kind: ServiceAccount, name: {name}}}]}}"
    );
    [
        object("v1", "ServiceAccount", name, "{}"),
        object(rbac, "Role", name, &format!("{{rules: [{rule}]}}")),
        object(rbac, "RoleBinding", name, &binding),
    ]
}

/// The claim of a CloudNativePG database `orders`, as a field of an app.
const DATABASE: &str = "preSync: {claims: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, \
                        metadata: {name: orders}, spec: {instances: 1, storage: {size: 5Gi}}}]}";
