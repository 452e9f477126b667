//! How Kubernetes tells apart the items of each list in its built-in kinds.

use serde_json::Value;

use crate::kube::kinds::SERVICE_ACCOUNT;

/// A field that holds a list.
#[derive(Clone, Copy)]
pub struct ListField<'a> {
    /// The field that this one is in. At the top of an object, it is the kind.
    pub parent: &'a str,
    pub name: &'a str,
}

impl ListField<'_> {
    /// The field that identifies an item, if the list has one.
    pub fn key(self) -> Option<&'static str> {
        let key = match (self.parent, self.name) {
            (_, "containers" | "initContainers" | "ephemeralContainers") => "name",
            (_, "env" | "webhooks") => "name",
            (_, "volumeMounts") => "mountPath",
            (_, "volumeDevices") => "devicePath",
            ("containers" | "initContainers", "ports") => "containerPort",
            ("spec", "ports") => "port",
            ("spec", "volumes" | "imagePullSecrets") => "name",
            ("spec", "resourceClaims" | "schedulingGates") => "name",
            ("spec", "hostAliases") => "ip",
            ("spec", "topologySpreadConstraints") => "topologyKey",
            ("metadata", "ownerReferences") => "uid",
            (kind, "secrets") if kind == SERVICE_ACCOUNT.name => "name",
            _ => return None,
        };
        Some(key)
    }

    /// Whether a patch's `item` can mean `old`, in the lists where one key is not enough to tell.
    pub fn agrees_on_second_key(self, old: &Value, item: &Value) -> bool {
        match self.name {
            "ports" => protocol(old) == protocol(item),
            "topologySpreadConstraints" => item
                .get("whenUnsatisfiable")
                .is_none_or(|action| *action == old["whenUnsatisfiable"]),
            _ => true,
        }
    }

    /// Whether the list is a set of plain values: a patch adds to it, and does not replace it.
    pub fn is_set(self) -> bool {
        self.parent == "metadata" && self.name == "finalizers"
    }
}

fn protocol(port: &Value) -> &str {
    port["protocol"].as_str().unwrap_or("TCP")
}
