//! What the rules look at: manifests that are applied together, and the namespace that they go to.

use serde_json::Value;

use super::Located;
use super::field::Field;
use super::index::Index;
use crate::kube::sidecar::Sidecar;
use crate::kube::{Labels, Lenient, Level, Manifest, Version, kinds};
use crate::zone::model::Guards;

/// Manifests that one sync, or one Helm release, applies.
pub struct Install<'a> {
    pub resources: Vec<InstallResource<'a>>,
    /// Those of the resources that run pods.
    pub workloads: Vec<Workload<'a>>,
    pub surroundings: &'a Surroundings<'a>,
    pub index: Index<'a>,
}

/// Where the manifests are going.
pub struct Surroundings<'a> {
    /// The objects that are already in the namespace.
    pub present: Vec<&'a Value>,
    /// The Pod Security level that the namespace enforces.
    pub level: Level,
    pub kubernetes_minor: u32,
    /// The AppProject that they are synced under.
    pub project: Option<&'a Value>,
    /// Whether the manifests hold every pod that their policies are meant for.
    pub has_every_pod: bool,
    /// What a service mesh adds to each pod.
    pub sidecar: Option<&'a Sidecar>,
    /// What add-ons' admission policies demand of each pod.
    pub guards: Vec<&'a Guards>,
}

/// One of the manifests of an [`Install`].
#[derive(Clone, Copy)]
pub struct InstallResource<'a> {
    pub body: &'a Value,
    /// Knows where each field of `body` was written.
    pub located: &'a dyn Located,
    /// Its index among the manifests. Findings are sorted by it.
    pub position: usize,
}

/// A manifest with a pod in it.
pub struct Workload<'a> {
    pub resource: InstallResource<'a>,
    /// The part that has the pod's `metadata` and `spec`.
    pub pod: Field<'a>,
    /// The pod's labels.
    pub labels: Labels,
    /// The pod's containers: init, ordinary and ephemeral.
    pub containers: Vec<Field<'a>>,
}

impl<'a> Install<'a> {
    pub fn new(
        manifests: impl IntoIterator<Item = &'a (impl Located + 'a)>,
        surroundings: &'a Surroundings<'a>,
    ) -> Self {
        let mut resources = Vec::new();
        for (position, located) in manifests.into_iter().enumerate() {
            resources.push(InstallResource {
                body: located.body(),
                located,
                position,
            });
        }
        let workloads: Vec<Workload> = resources.iter().filter_map(Workload::of).collect();
        Self {
            index: Index::new(&resources, &workloads),
            workloads,
            resources,
            surroundings,
        }
    }

    /// The container that the mesh adds to the workload's pods.
    pub fn sidecar_of(&self, workload: &Workload) -> Option<Value> {
        self.surroundings.sidecar?.container_in(workload.pod.value)
    }

    /// The manifests that are, or that make, an object of this name.
    pub fn providing(&self, name: &str) -> impl Iterator<Item = &InstallResource<'a>> {
        self.at(self.index.providing(name).iter().copied())
    }

    /// The bindings that have a subject of this name.
    pub fn binding(&self, subject: &str) -> impl Iterator<Item = &InstallResource<'a>> {
        self.at(self.index.binding(subject).iter().copied())
    }

    /// The network policies that may select the workload's pods. No other does.
    pub fn policies_for(&self, workload: &Workload) -> impl Iterator<Item = &InstallResource<'a>> {
        self.at(self.index.policies_for(&workload.labels).into_iter())
    }

    fn at(
        &self,
        positions: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = &InstallResource<'a>> {
        positions.map(|position| &self.resources[position])
    }
}

/// An empty, `restricted` namespace of the newest Kubernetes.
impl Default for Surroundings<'_> {
    fn default() -> Self {
        Self {
            present: Vec::new(),
            level: Level::Restricted,
            kubernetes_minor: Version::UNKNOWN.minor,
            project: None,
            has_every_pod: true,
            sidecar: None,
            guards: Vec::new(),
        }
    }
}

impl<'a> Workload<'a> {
    fn of(resource: &InstallResource<'a>) -> Option<Self> {
        let pod = Field::at(resource.body, kinds::pod_template(resource.body)?)?;

        let spec = pod.get("/spec");
        let mut containers = Vec::new();
        for list in kinds::CONTAINER_LISTS {
            containers.extend(spec.entry(list).items());
        }
        Some(Self {
            resource: *resource,
            labels: pod.value["metadata"]["labels"].to_labels(),
            pod,
            containers,
        })
    }

    /// The whole manifest.
    pub fn body(&self) -> &'a Value {
        self.resource.body
    }

    /// Whether `other` may be in the workload's namespace. A manifest that names no namespace is
    /// taken to be, since `helm template` usually leaves the field out.
    pub fn shares_namespace_with(&self, other: &Value) -> bool {
        let (ours, theirs) = (self.body().namespace(), other.namespace());
        ours.is_empty() || theirs.is_empty() || ours == theirs
    }
}
