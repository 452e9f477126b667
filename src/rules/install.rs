//! What the rules look at: manifests that are applied together, and what stands beside them.

use std::cell::OnceCell;

use serde_json::Value;

use super::field::Field;
use super::index::Index;
use super::operators::{self, Made};
use super::order::{self, Timing};
use super::{Extent, Located, Surroundings};
use crate::kube::annotations::is_never_applied;
use crate::kube::pods::Pods;
use crate::kube::{Kind, Labels, Lenient, Manifest, kinds};

/// The ServiceAccount that every namespace has.
pub const DEFAULT_ACCOUNT: &str = "default";

/// Istio's injector replaces this with a real image.
pub const INJECTED_IMAGE: &str = "auto";

/// The manifests of one sync or one Helm release, or of all the apps of a namespace.
pub struct Install<'a> {
    pub resources: Vec<InstallResource<'a>>,
    /// Those of the resources that run pods.
    pub workloads: Vec<Workload<'a>>,
    /// What is in the namespace beside them. A build judges each folder alone, and so has none.
    pub standing: Vec<InstallResource<'a>>,
    /// Those of `standing` that run pods.
    pub standing_workloads: Vec<Workload<'a>>,
    pub surroundings: &'a Surroundings<'a>,
    pub index: Index<'a>,
    pods: OnceCell<Vec<Pods>>,
    /// In the order of [`Made`].
    doubts: [OnceCell<Option<String>>; Made::COUNT],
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
        let resources = numbered(manifests.into_iter().map(|located| located as _), 0);
        let standing = match surroundings.extent {
            Extent::Built => Vec::new(),
            _ => numbered(surroundings.present.iter().copied(), resources.len()),
        };
        let workloads: Vec<Workload> = resources.iter().filter_map(Workload::of).collect();
        Self {
            index: Index::new(&resources, &workloads),
            workloads,
            resources,
            standing_workloads: standing.iter().filter_map(Workload::of).collect(),
            standing,
            surroundings,
            pods: OnceCell::new(),
            doubts: Default::default(),
        }
    }

    /// Whether the rules for one object apply to this one of the manifests. A chart's test is never
    /// run, and a build has judged the zone's own objects.
    pub fn judges(&self, resource: &InstallResource) -> bool {
        self.surroundings.extent == Extent::Built
            || !(resource.located.is_built() || is_never_applied(resource.body))
    }

    /// Every object that is in the namespace during or after a sync.
    pub fn installed(&self) -> impl Iterator<Item = &InstallResource<'a>> {
        let all = self.resources.iter().chain(&self.standing);
        all.filter(|resource| order::is_installed(resource.body))
    }

    /// The bodies of [`Self::installed`].
    pub fn objects(&self) -> impl Iterator<Item = &'a Value> {
        self.installed().map(|resource| resource.body)
    }

    /// The installed object of this kind and name.
    pub fn find(&self, kind: Kind, name: &str) -> Option<&InstallResource<'a>> {
        let mut installed = self.installed();
        installed.find(|resource| resource.body.is(kind) && resource.body.name() == name)
    }

    /// Those of [`Self::installed`] that run pods.
    pub fn running(&self) -> impl Iterator<Item = &Workload<'a>> {
        let all = self.workloads.iter().chain(&self.standing_workloads);
        all.filter(|workload| order::is_installed(workload.body()))
    }

    /// The pods of the workloads that run, and those that known operators make.
    pub fn pods(&self) -> &[Pods] {
        self.pods.get_or_init(|| {
            let of_resource = |resource: &InstallResource| {
                let own = Pods::of(resource.body);
                own.into_iter().chain(operators::pods_of(resource.body))
            };
            self.installed().flat_map(of_resource).collect()
        })
    }

    /// Why the namespace may have more of these than zonegen sees. It follows a finding's message.
    pub fn doubt_of(&self, made: Made) -> Option<&str> {
        let doubt = self.doubts[made as usize].get_or_init(|| operators::doubt_of(made, self));
        doubt.as_deref()
    }

    /// Whether `needed` is there for the workload. Another app's Application syncs by itself, so
    /// what it brings comes in the end.
    pub fn timing(&self, needed: &InstallResource, workload: &Workload) -> Timing {
        if needed.app_name() != workload.resource.app_name() {
            Timing::InTime
        } else if self.surroundings.is_whole_namespace() {
            order::timing_under_argo(needed.body, workload.body())
        } else {
            order::timing(needed.body, workload.body())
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

fn numbered<'a>(
    manifests: impl Iterator<Item = &'a dyn Located>,
    first_position: usize,
) -> Vec<InstallResource<'a>> {
    let resource = |(located, position): (&'a dyn Located, usize)| InstallResource {
        body: located.body(),
        located,
        position,
    };
    manifests.zip(first_position..).map(resource).collect()
}

impl<'a> InstallResource<'a> {
    pub fn app_name(&self) -> Option<&'a str> {
        Some(self.located.app()?.name.as_str())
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

    pub fn account(&self) -> &'a str {
        match self.pod.value["spec"][self.account_field()].text() {
            "" => DEFAULT_ACCOUNT,
            named => named,
        }
    }

    /// The field of the pod's `spec` that names its account. It has an older name too.
    pub fn account_field(&self) -> &'static str {
        match self.pod.value["spec"]["serviceAccountName"].text() {
            "" => "serviceAccount",
            _ => "serviceAccountName",
        }
    }

    pub fn mounts(&self, volume: &str) -> bool {
        let containers = self.containers.iter();
        let mut mounts = containers.flat_map(|container| container.value["volumeMounts"].items());
        mounts.any(|mount| mount["name"] == volume)
    }

    /// Whether it starts no pod until someone scales it up or resumes it.
    pub fn is_idle(&self) -> bool {
        let spec = &self.body()["spec"];
        spec["replicas"] == 0 || spec["suspend"] == true || self.body().is(kinds::POD_TEMPLATE)
    }

    /// Whether `other` may be in the workload's namespace. A manifest that names no namespace is
    /// taken to be, since `helm template` usually leaves the field out.
    pub fn shares_namespace_with(&self, other: &Value) -> bool {
        let (ours, theirs) = (self.body().namespace(), other.namespace());
        ours.is_empty() || theirs.is_empty() || ours == theirs
    }
}
