//! What zonegen knows of each kind, since it cannot ask a cluster.
//!
//! A kind is known by its API group and its name together. One that is not in the table is
//! unknown, and so may hold data.

mod scopes;
mod table;

use serde_json::Value;

pub use scopes::KindScopes;
pub use table::*;

use super::{Lenient, Manifest, WHOLE_OBJECT};

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// Empty for the core group.
    pub group: &'static str,
    pub name: &'static str,
    /// The version in which zonegen writes the kind. Empty if it never does.
    version: &'static str,
    is_cluster_scoped: bool,
    /// Where a pod's `metadata` and `spec` are, if not at the usual `/spec/template`.
    pods_at: Option<&'static str>,
    /// Whether it may be removed without consent: it runs nothing and holds no data, so a revert
    /// brings it back whole. When in doubt leave it out, which only makes a build ask.
    is_replaceable: bool,
    /// Whether it holds data for certain, or other objects that are deleted with it.
    holds_data: bool,
    /// Whether it grants no right, opens no connection and runs nothing, whatever its fields say.
    is_inert: bool,
    /// The fields that the API server refuses to change.
    pub immutable_fields: &'static [&'static str],
}

const fn namespaced(group: &'static str, name: &'static str) -> Kind {
    Kind {
        group,
        name,
        version: "",
        is_cluster_scoped: false,
        pods_at: None,
        is_replaceable: false,
        holds_data: false,
        is_inert: false,
        immutable_fields: &[],
    }
}

const fn cluster(group: &'static str, name: &'static str) -> Kind {
    Kind {
        is_cluster_scoped: true,
        ..namespaced(group, name)
    }
}

impl Kind {
    const fn version(self, version: &'static str) -> Self {
        Self { version, ..self }
    }

    const fn pods_at(self, pointer: &'static str) -> Self {
        Self {
            pods_at: Some(pointer),
            ..self
        }
    }

    const fn replaceable(self) -> Self {
        Self {
            is_replaceable: true,
            ..self
        }
    }

    const fn holds_data(self) -> Self {
        Self {
            holds_data: true,
            ..self
        }
    }

    const fn inert(self) -> Self {
        Self {
            is_inert: true,
            ..self
        }
    }

    const fn immutable(self, immutable_fields: &'static [&'static str]) -> Self {
        Self {
            immutable_fields,
            ..self
        }
    }

    /// The kind of a manifest, if it is in the table.
    pub fn of(manifest: &Value) -> Option<Self> {
        let (group, name) = (manifest.group(), manifest.kind());
        KNOWN
            .iter()
            .find(|kind| kind.name == name && kind.group == group)
            .copied()
    }

    /// The kind of a manifest, or else a kind of the same name in another group: a guess, which is
    /// right where the `apiVersion` is only misspelt.
    fn guess(manifest: &Value) -> Option<Self> {
        let namesake = || {
            KNOWN
                .iter()
                .find(|kind| kind.name == manifest.kind())
                .copied()
        };
        Self::of(manifest).or_else(namesake)
    }

    /// The `apiVersion` with which zonegen writes the kind.
    pub fn api_version(self) -> String {
        if self.group.is_empty() {
            self.version.to_owned()
        } else {
            format!("{}/{}", self.group, self.version)
        }
    }
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name && self.group == other.group
    }
}

/// Whether the object belongs to no namespace.
///
/// An unknown kind is judged by its name, unless the manifest has a namespace. The guess can be
/// wrong, but must not change: it decides the object's file in the target.
pub fn is_cluster_scoped(manifest: &Value) -> bool {
    match Kind::guess(manifest) {
        Some(kind) => kind.is_cluster_scoped,
        None => manifest.namespace().is_empty() && is_named_as_cluster_scoped(manifest),
    }
}

/// Whether the kind is unknown, and has a name that operators give to cluster-scoped kinds, such as
/// `ClusterWorkflowTemplate`. A plain `Cluster` is usually a database.
pub fn is_named_as_cluster_scoped(manifest: &Value) -> bool {
    let kind = manifest.kind();
    kind.starts_with("Cluster") && kind != "Cluster" && Kind::guess(manifest).is_none()
}

/// Whether deleting the object could lose something that git cannot bring back.
pub fn may_hold_data(manifest: &Value) -> bool {
    let spec = &manifest["spec"];
    // A load balancer comes back with another address, and Kyverno deletes what a rule generated.
    let has_address = spec["type"] == "LoadBalancer";
    let generates = spec["rules"]
        .items()
        .iter()
        .any(|rule| rule["generate"].is_object());
    has_address || generates || Kind::of(manifest).is_none_or(|kind| !kind.is_replaceable)
}

/// Whether deleting the object is known to lose data, or to delete other objects.
pub fn holds_data(manifest: &Value) -> bool {
    Kind::of(manifest).is_some_and(|kind| kind.holds_data)
}

/// Whether no version of the object can grant a right, open a connection or run anything.
pub fn is_inert(manifest: &Value) -> bool {
    Kind::of(manifest).is_some_and(|kind| kind.is_inert)
}

/// Whether Kubernetes itself defines the kind, and so knows how to merge its lists.
pub fn is_built_in(manifest: &Value) -> bool {
    let group = manifest.group();
    !group.contains('.') || (group.ends_with(".k8s.io") && !group.starts_with("gateway."))
}

/// Whether it is one of the two kinds of network policy that zonegen can read.
pub fn is_network_policy(manifest: &Value) -> bool {
    manifest.is(NETWORK_POLICY) || manifest.is(CILIUM_NETWORK_POLICY)
}

/// The part of a workload that has a pod's `metadata` and `spec`.
pub fn pod_of(manifest: &Value) -> Option<&Value> {
    manifest.pointer(pod_template(manifest)?)
}

/// A pod's containers: init, ordinary and ephemeral.
pub fn containers_of(pod: &Value) -> impl Iterator<Item = &Value> {
    CONTAINER_LISTS
        .iter()
        .flat_map(|list| pod["spec"][list].items())
}

/// The pointer to the part of a workload that has a pod's `metadata` and `spec`.
pub fn pod_template(manifest: &Value) -> Option<&'static str> {
    if let Some(pointer) = Kind::guess(manifest).and_then(|kind| kind.pods_at) {
        return Some(pointer);
    }

    // Any other workload is recognised by its shape, which also finds operators' kinds such as a
    // Rollout. A manifest with no containers only sets some fields of an existing object, so it has
    // no pod to judge.
    let has_containers = manifest["spec"]["template"]["spec"]["containers"].is_array();
    has_containers.then_some("/spec/template")
}

/// The fields of a pod's `spec` that list containers.
pub const CONTAINER_LISTS: [&str; 3] = ["initContainers", "containers", "ephemeralContainers"];

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::kube::names;

    fn object(api_version: &str, kind: &str) -> Value {
        json!({"apiVersion": api_version, "kind": kind})
    }

    #[test]
    fn no_kind_has_two_rows() {
        for kind in KNOWN {
            let rows = KNOWN.iter().filter(|other| *other == kind);
            assert_eq!(rows.count(), 1, "{kind:?}");
        }
    }

    #[test]
    fn every_kind_is_found_in_any_version_of_its_group_and_in_no_other_group() {
        for kind in KNOWN {
            assert!(kind.group.is_empty() || names::is_dns_subdomain(kind.group));

            let future = object(&kind.version("v9beta1").api_version(), kind.name);
            assert_eq!(Kind::of(&future), Some(*kind));
            assert!(future.is(*kind));

            let namesake = object("example.com/v1", kind.name);
            assert_eq!(Kind::of(&namesake), None);
            assert!(!namesake.is(*kind));
        }
    }

    #[test]
    fn an_unknown_kind_may_hold_data_whatever_its_name() {
        assert!(!may_hold_data(&object(
            "rbac.authorization.k8s.io/v1",
            "Role"
        )));
        assert!(may_hold_data(&object("iam.example.com/v1", "Role")));
        assert!(may_hold_data(&object("v1", "PersistentVolumeClaim")));
    }

    #[test]
    fn an_unknown_kind_takes_the_scope_of_its_namesake() {
        assert!(is_cluster_scoped(&object("v1", "StorageClass")));
        assert!(is_cluster_scoped(&object("example.com/v1", "Namespace")));
        assert!(!is_cluster_scoped(&object("example.com/v1", "Service")));
    }

    #[test]
    fn a_deployment_that_only_sets_replicas_has_no_pods() {
        let mut deployment = object("apps/v1", "Deployment");
        deployment["spec"] = json!({"replicas": 2});
        assert_eq!(pod_template(&deployment), None);
    }

    #[test]
    fn a_pod_with_a_wrong_api_version_is_still_judged() {
        assert_eq!(pod_template(&object("core/v1", "Pod")), Some(WHOLE_OBJECT));
    }

    #[test]
    fn an_unknown_kind_is_cluster_scoped_if_its_name_says_so() {
        let is_wide = |kind| is_cluster_scoped(&object("example.com/v1", kind));
        assert!(is_wide("ClusterWorkflowTemplate"));
        assert!(!is_wide("Cluster"));
        assert!(!is_wide("RedisCluster"));
    }

    #[test]
    fn the_gateway_api_is_not_built_in() {
        assert!(is_built_in(&object("v1", "Service")));
        assert!(is_built_in(&object("apps/v1", "Deployment")));
        assert!(is_built_in(&object("networking.k8s.io/v1", "Ingress")));
        assert!(!is_built_in(&object(
            "gateway.networking.k8s.io/v1",
            "Gateway"
        )));
        assert!(!is_built_in(&object("cert-manager.io/v1", "Issuer")));
    }

    #[test]
    fn an_unknown_kind_has_pods_where_it_has_containers() {
        let mut rollout = object("argoproj.io/v1alpha1", "Rollout");
        assert_eq!(pod_template(&rollout), None);
        rollout["spec"] = json!({"template": {"spec": {"containers": []}}});
        assert_eq!(pod_template(&rollout), Some("/spec/template"));

        let mut misfiled_pod = object("core/v1", "Pod");
        misfiled_pod["spec"] = json!({"containers": []});
        assert_eq!(pod_template(&misfiled_pod), Some(WHOLE_OBJECT));
    }
}
