//! Cloud Pi Native's own rules for tenants, beyond what Kubernetes asks.

use serde_json::Value;

use super::install::{INJECTED_IMAGE, InstallResource, Workload};
use super::report::LintReport;
use crate::kube::{Image, Manifest, kinds};
use crate::text::credentials::find_credentials;
use crate::text::{code, pointer};

pub fn check_workload(workload: &Workload, report: &mut LintReport) {
    refuse_latest_tag(workload, report);
}

pub fn check_resource(resource: &InstallResource, report: &mut LintReport) {
    refuse_node_port(resource, report);
    refuse_configmap_credential(resource, report);
}

code! {
    LATEST_TAG {
        name: "latest-tag",
        severity: Warning,
        waivable: true,
        finds: "A container's image has the tag `latest`, or none, and no digest.",
        why: "What runs can change with no commit, and no revert brings it back. In what zonegen \
              itself puts in a namespace, this is an error and stops the build.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, image: registry.example.com/api:latest }]
        ",
        fix: "Give the image a version or a digest.",
    }
}

fn refuse_latest_tag(workload: &Workload, report: &mut LintReport) {
    for container in &workload.containers {
        let field = container.get("/image");
        let Some(image) = field.value.as_str() else {
            continue;
        };
        if image != INJECTED_IMAGE && Image::parse(image).is_floating() {
            let title = workload.body().title();
            let finding = LATEST_TAG
                .finding(format!(
                    "{title} runs {image}, which may be another image tomorrow"
                ))
                .hint("give it a version or a digest");
            report.add(&workload.resource, &field.pointer, finding);
        }
    }
}

code! {
    NODE_PORT {
        name: "node-port",
        severity: Warning,
        waivable: true,
        finds: "A Service has the type `NodePort`.",
        why: "It opens a port on every node, past the ingress controller. In what zonegen itself \
              puts in a namespace, this is an error and stops the build.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Service
            metadata: { name: api }
            spec: { type: NodePort, ports: [port: 8000] }
        ",
        fix: "Use the type `ClusterIP`, and an Ingress.",
    }
}

fn refuse_node_port(resource: &InstallResource, report: &mut LintReport) {
    let service = resource.body;
    if service.is(kinds::SERVICE) && service["spec"]["type"] == "NodePort" {
        let finding = NODE_PORT
            .finding(format!("{} opens a port on every node", service.title()))
            .hint("use ClusterIP and an Ingress");
        report.add(resource, "/spec/type", finding);
    }
}

code! {
    pub CONFIGMAP_CREDENTIAL {
        name: "configmap-credential",
        severity: Warning,
        waivable: true,
        finds: "A ConfigMap holds what looks like a password, a token or a private key.",
        why: "Whoever can read the repository, or ConfigMaps, can read it. In what zonegen itself \
              writes this is an error, which only a waiver of that `field` in zone.yaml silences.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: settings }
            data: { DB_PASSWORD: correct-horse }
        ",
        fix: "Move the value to a Secret, and change it if it was ever committed.",
    }
}

fn refuse_configmap_credential(resource: &InstallResource, report: &mut LintReport) {
    for key in resource.located.credential_keys() {
        let field = pointer::child("/data", &key);
        // No finding may quote the value: neither this one, nor another on the same line.
        if resource.located.template().is_none()
            && let Some(span) = resource.located.span_of(&field)
        {
            span.conceal();
        }
        let title = resource.body.title();
        let finding = CONFIGMAP_CREDENTIAL
            .finding(format!("{title} holds a credential under `{key}`"))
            .hint("move it to a Secret");
        report.add(resource, &field, finding);
    }
}

/// If the manifest is a ConfigMap, the keys of its `data` that hold a credential.
pub fn credential_keys(manifest: &Value) -> Vec<String> {
    // Under a wrong `apiVersion`, the credential would be in git all the same.
    if !manifest.is_in_any_group(kinds::CONFIG_MAP) {
        return Vec::new();
    }
    let mut keys: Vec<String> = find_credentials(&manifest["data"])
        .iter()
        .filter_map(|credential| pointer::keys(&credential.pointer).into_iter().next())
        .collect();
    keys.dedup();
    keys
}
