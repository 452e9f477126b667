//! Facts about kinds, which zonegen cannot ask a cluster for.

use serde_json::Value;

use super::Manifest;

const CLUSTER_SCOPED: &[&str] = &[
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "CiliumClusterwideNetworkPolicy",
    "CustomResourceDefinition",
    "DeviceClass",
    "FlowSchema",
    "GatewayClass",
    "IngressClass",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PriorityClass",
    "PriorityLevelConfiguration",
    "RuntimeClass",
    "SecurityContextConstraints",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
    "VolumeAttributesClass",
    "VolumeSnapshotClass",
];

/// Beside the built-in kinds, operators name theirs `ClusterIssuer`, `ClusterPolicy` and so on.
pub fn is_cluster_scoped(kind: &str) -> bool {
    CLUSTER_SCOPED.contains(&kind)
        || kind
            .strip_prefix("Cluster")
            .is_some_and(|rest| !rest.is_empty())
}

/// Whether Kubernetes itself defines the kind, and so knows how to merge its lists.
pub fn is_built_in(manifest: &Value) -> bool {
    let group = manifest.group();
    !group.contains('.') || (group.ends_with(".k8s.io") && !group.starts_with("gateway."))
}

pub fn is_network_policy(manifest: &Value) -> bool {
    matches!(
        (manifest.group(), manifest.kind()),
        ("networking.k8s.io", "NetworkPolicy") | (_, "CiliumNetworkPolicy")
    )
}

/// The pointer to the part of a workload that has a pod's `metadata` and `spec`.
pub fn pod_template(manifest: &Value) -> Option<&'static str> {
    match manifest.kind() {
        "Pod" => Some(""),
        "PodTemplate" => Some("/template"),
        "CronJob" => Some("/spec/jobTemplate/spec/template"),
        _ => manifest["spec"]["template"]["spec"]["containers"]
            .is_array()
            .then_some("/spec/template"),
    }
}

/// Every container of a pod, with its pointer below the pod.
pub fn containers(pod: &Value) -> impl Iterator<Item = (String, &Value)> {
    ["initContainers", "containers", "ephemeralContainers"]
        .into_iter()
        .flat_map(|list| {
            pod["spec"][list]
                .items()
                .iter()
                .enumerate()
                .map(move |(index, item)| (format!("/spec/{list}/{index}"), item))
        })
}
