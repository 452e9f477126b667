//! zonegen's own files in the target: `zonegen.yaml`, `environment.yaml` and `addon.yaml`. The
//! ApplicationSets make Applications from the last two. A later build reads all three, to learn of
//! things that are no longer in the spec.
//!
//! The order of the fields is their order in the file. Reading is field by field, so that a hand
//! edit which spoils one field does not hide the others from the deletion guard.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::Serialize;
use serde_json::{Value, json};

use crate::kube::Lenient;
use crate::kube::annotations::SERVER_SIDE_APPLY;
use crate::zone::names::PLATFORM_PROJECT;

/// `zonegen.yaml`, which says that the folder is zonegen's, and whose zone's.
#[derive(Serialize)]
pub struct Marker {
    /// The version of the target's layout.
    pub format: u64,
    pub zone: String,
    pub argocd: ArgoCdPlace,
    /// The version of Argo CD's Helm chart.
    pub chart: String,
    /// Each cluster's server, by the cluster's name.
    pub clusters: BTreeMap<String, String>,
    /// The repository that the console writes to.
    pub console: Option<String>,
}

#[derive(PartialEq, Serialize)]
pub struct ArgoCdPlace {
    pub cluster: String,
    pub namespace: String,
}

/// `environment.yaml`, from which dso-appset makes an environment's parent Application.
#[derive(Serialize)]
pub struct EnvironmentParameters {
    #[serde(rename = "name")]
    pub application: String,
    pub project: String,
    pub cluster: String,
    pub environment: String,
    pub namespace: String,
    pub protected: bool,
    #[serde(rename = "observed", skip_serializing_if = "Not::not")]
    pub is_observed: bool,
    /// The reason for a pause.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub paused: Option<String>,
    /// Whether it is retired with `keep: workloads`.
    #[serde(rename = "letGo", skip_serializing_if = "Not::not")]
    pub is_let_go: bool,
}

/// `addon.yaml`, from which cpin-appset makes an add-on's Application.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AddonParameters {
    #[serde(rename = "name")]
    pub application: String,
    pub addon: String,
    pub destination: Destination,
    /// As in an Application.
    pub sources: Vec<Value>,
    /// As in an Application.
    pub ignore_differences: Vec<Value>,
}

#[derive(Serialize)]
pub struct Destination {
    pub server: String,
    pub namespace: String,
}

impl Marker {
    /// The layout that this zonegen writes.
    pub const FORMAT: u64 = 1;

    pub fn read(file: &Value) -> Self {
        Self {
            // A missing or spoilt number reads as 0, which is no layout's.
            format: file["format"].as_u64().unwrap_or_default(),
            zone: text(&file["zone"]),
            argocd: ArgoCdPlace {
                cluster: text(&file["argocd"]["cluster"]),
                namespace: text(&file["argocd"]["namespace"]),
            },
            chart: text(&file["chart"]),
            clusters: file["clusters"].to_labels(),
            console: file["console"].as_str().map(str::to_owned),
        }
    }
}

impl EnvironmentParameters {
    pub fn read(file: &Value) -> Self {
        Self {
            application: text(&file["name"]),
            project: text(&file["project"]),
            cluster: text(&file["cluster"]),
            environment: text(&file["environment"]),
            namespace: text(&file["namespace"]),
            protected: file["protected"] == true,
            is_observed: file["observed"] == true,
            paused: file["paused"].as_str().map(str::to_owned),
            is_let_go: file["letGo"] == true,
        }
    }
}

impl AddonParameters {
    pub fn read(file: &Value) -> Self {
        Self {
            application: text(&file["name"]),
            addon: text(&file["addon"]),
            destination: Destination {
                server: text(&file["destination"]["server"]),
                namespace: text(&file["destination"]["namespace"]),
            },
            sources: file["sources"].items().to_vec(),
            ignore_differences: file["ignoreDifferences"].items().to_vec(),
        }
    }

    /// The fields of the add-on's Application that its rendering depends on.
    pub fn to_application(&self) -> Value {
        json!({
            "metadata": {"name": self.application},
            "spec": {
                "project": PLATFORM_PROJECT,
                "destination": self.destination,
                "sources": self.sources,
                "ignoreDifferences": self.ignore_differences,
                "syncPolicy": {"syncOptions": [SERVER_SIDE_APPLY]},
            },
        })
    }
}

fn text(field: &Value) -> String {
    field.text().to_owned()
}
