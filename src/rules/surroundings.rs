//! Where manifests are going, and how much of that place the rules can see.

use std::sync::Arc;

use serde_json::Value;

use super::{Located, Network};
use crate::kube::sidecar::Sidecar;
use crate::kube::{Level, Version};
use crate::text::Text;
use crate::zone::model::{Addon, Cluster, Environment, Guards, Secret};

pub struct Surroundings<'a> {
    pub extent: Extent,
    pub holder: Holder<'a>,
    /// The objects that are in the namespace before the manifests are.
    pub present: Vec<&'a dyn Located>,
    pub cluster: Option<&'a Cluster>,
    /// The network policies for the whole cluster.
    pub cluster_policies: Vec<&'a Value>,
    pub neighbours: Option<&'a dyn Neighbours>,
    /// Where the manifests are those of a live cluster: its Namespaces, and the Services and
    /// workloads in all of them.
    pub live_cluster: Option<&'a [Value]>,
    /// The AppProject that the manifests are synced under.
    pub project: Option<&'a Value>,
    /// What a service mesh adds to each pod.
    pub sidecar: Option<&'a Sidecar>,
    /// What add-ons' admission policies demand.
    pub guards: Vec<&'a Guards>,
}

/// How much of what runs in the namespace the manifests are.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// One folder that zonegen writes, and none of the apps' charts.
    Built,
    /// One chart, which Helm or Argo CD may install. Others may run beside it.
    Chart,
    /// All that Argo CD applies there.
    Namespace {
        /// Whether a source failed to render, and so may hold anything.
        has_gaps: bool,
    },
}

/// Whose namespace it is.
#[derive(Clone, Copy)]
pub enum Holder<'a> {
    Unknown,
    Environment(&'a Environment),
    Addon(&'a Addon),
}

/// The other environments of the cluster.
pub trait Neighbours {
    /// `None` for a namespace that is no environment's.
    fn network(&self, namespace: &str) -> Option<Arc<Network>>;
}

impl<'a> Surroundings<'a> {
    /// The Pod Security level that the namespace enforces.
    pub fn level(&self) -> Level {
        match self.holder {
            Holder::Unknown => Level::Restricted,
            Holder::Environment(environment) => environment.pod_security,
            Holder::Addon(addon) => addon.pod_security,
        }
    }

    pub fn kubernetes_minor(&self) -> u32 {
        self.cluster
            .map_or(Version::UNKNOWN.minor, |cluster| cluster.kubernetes.minor)
    }

    pub fn is_whole_namespace(&self) -> bool {
        matches!(self.extent, Extent::Namespace { .. })
    }

    /// Empty where it is not known.
    pub fn namespace(&self) -> &'a str {
        match self.holder {
            Holder::Unknown => "",
            Holder::Environment(environment) => &environment.namespace,
            Holder::Addon(addon) => &addon.namespace,
        }
    }

    pub fn sealed_secrets(&self) -> &'a [Secret] {
        match self.holder {
            Holder::Unknown => &[],
            Holder::Environment(environment) => &environment.secrets,
            Holder::Addon(addon) => &addon.secrets,
        }
    }

    pub fn external_secrets(&self) -> &'a [Text] {
        match self.holder {
            Holder::Unknown => &[],
            Holder::Environment(environment) => &environment.external_secrets,
            Holder::Addon(addon) => &addon.external_secrets,
        }
    }

    pub fn present_bodies(&self) -> impl Iterator<Item = &'a Value> {
        self.present.iter().map(|object| object.body())
    }
}

/// For one chart, in an empty and `restricted` namespace of the newest Kubernetes.
impl Default for Surroundings<'_> {
    fn default() -> Self {
        Self {
            extent: Extent::Chart,
            holder: Holder::Unknown,
            present: Vec::new(),
            cluster: None,
            cluster_policies: Vec::new(),
            neighbours: None,
            live_cluster: None,
            project: None,
            sidecar: None,
            guards: Vec::new(),
        }
    }
}
