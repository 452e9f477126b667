//! `zones/<zone>/crds/`: the CRDs that a zone's clusters have from elsewhere. They are read only
//! for their schemas, and are never applied.

use std::fs;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::workspace::{FileEdit, Workspace};
use crate::kube::schema::Crds;
use crate::kube::{Lenient, Manifest, kinds, names};
use crate::text::yaml::{self, Node};
use crate::text::{Findings, Result, code, error};

code! {
    INVALID_CRD {
        name: "invalid-crd",
        severity: Error,
        waivable: false,
        finds: "A document in `zones/<zone>/crds/` is not a CustomResourceDefinition, or has no \
                schema that can be read.",
        why: "Objects of its kind would pass unchecked.",
        example: "
            # zones/acme/crds/queues.yaml
            apiVersion: apiextensions.k8s.io/v1
            kind: CustomResourceDefinition
            metadata: { name: queues.example.com }
        ",
        fix: "Save it again with `zonegen cluster crds`, or remove it.",
    }
}

const EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];

/// What [`save`] did.
pub struct Saved {
    pub folder: String,
    pub written: usize,
    pub unchanged: usize,
}

fn folder(zone: &str) -> String {
    format!("zones/{zone}/crds")
}

/// Of two CRDs for one kind, that in the later file counts.
pub fn read(workspace: &Workspace, zone: &str, findings: &mut Findings) -> Crds {
    let folder = folder(zone);
    let mut crds = Crds::default();
    if !workspace.exists(&folder) {
        return crds;
    }

    let mut files = findings
        .ok_or_report(workspace.files(&folder))
        .unwrap_or_default();
    files.retain(|file| {
        EXTENSIONS
            .iter()
            .any(|end| file.to_lowercase().ends_with(end))
    });
    let of_each: Vec<Result<Crds>> = files
        .par_iter()
        .map(|file| read_file(workspace, &format!("{folder}/{file}")))
        .collect();
    for of_file in of_each {
        crds.append(findings.ok_or_report(of_file).unwrap_or_default());
    }
    crds
}

fn read_file(workspace: &Workspace, path: &str) -> Result<Crds> {
    // An operator's whole manifest may be put here by mistake, with its Secrets.
    let documents = yaml::parse(workspace.read(path)?.private())?;
    let mut crds = Crds::default();
    for document in documents.iter().flat_map(Node::manifests) {
        crds.add(&document.to_value()).map_err(|fault| {
            INVALID_CRD
                .finding(fault.reason)
                .at(&document.nearest(&fault.pointer).span)
                .hint("save it again with `zonegen cluster crds`, or remove it")
        })?;
    }
    Ok(crds)
}

/// Writes a file for each of a cluster's CRDs. Other files stay: they may be another cluster's.
pub fn save(workspace: &Workspace, zone: &str, crds: &[Value]) -> Result<Saved> {
    let folder = folder(zone);
    let mut edits = Vec::new();
    for crd in crds {
        if !names::is_dns_subdomain(crd.name()) {
            let name = crd.name().escape_debug();
            let invalid = error(format!(
                "the cluster has a CRD with the invalid name `{name}`"
            ));
            return Err(invalid
                .hint("check that kubectl reaches the right cluster")
                .into());
        }
        let path = format!("{folder}/{}.yaml", crd.name());
        let mut text = String::new();
        yaml::emit(&mut text, &essentials(crd));
        if fs::read_to_string(workspace.path(&path)).ok().as_ref() != Some(&text) {
            edits.push(FileEdit::write(path, text));
        }
    }

    workspace.write(&edits)?.keep();
    Ok(Saved {
        folder,
        written: edits.len(),
        unchanged: crds.len() - edits.len(),
    })
}

/// The CRD without what only the cluster needs. Descriptions are most of a CRD's size.
fn essentials(crd: &Value) -> Value {
    let spec = &crd["spec"];
    let mut versions = Vec::new();
    for version in spec["versions"].items() {
        let mut schema = version["schema"]["openAPIV3Schema"].clone();
        remove_descriptions(&mut schema);
        // It is never checked.
        if let Some(status) = schema.pointer_mut("/properties/status") {
            *status = json!({"x-kubernetes-preserve-unknown-fields": true});
        }
        versions.push(json!({
            "name": version["name"],
            "served": version["served"],
            "schema": {"openAPIV3Schema": schema},
        }));
    }
    json!({
        "apiVersion": kinds::CUSTOM_RESOURCE_DEFINITION.api_version(),
        "kind": kinds::CUSTOM_RESOURCE_DEFINITION.name,
        "metadata": {"name": crd.name()},
        "spec": {
            "group": spec["group"],
            "names": {"kind": spec["names"]["kind"]},
            "scope": spec["scope"],
            "versions": versions,
        },
    })
}

/// A field that is itself named `description` stays.
fn remove_descriptions(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else {
        return;
    };
    keywords.shift_remove("description");
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("properties", Value::Object(fields)) => {
                fields.values_mut().for_each(remove_descriptions)
            }
            ("items" | "additionalProperties", inner) => remove_descriptions(inner),
            _ => {}
        }
    }
}
