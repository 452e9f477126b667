//! Clusters.

use super::{Addon, Guards, Holds, Mesh, Profile, Vars};
use crate::kube::Version;
use crate::sops::Recipient;
use crate::text::finding::Waiver;
use crate::text::{Spanned, Text};
use crate::zone::spec::Distribution;

/// How Argo CD addresses the cluster that it runs on.
pub const IN_CLUSTER: &str = "https://kubernetes.default.svc";

pub struct Cluster {
    /// Its place among the zone's clusters.
    pub index: usize,
    pub name: Text,
    /// The URL at which Argo CD reaches it.
    pub server: String,
    pub kubernetes: Spanned<Version>,
    pub distribution: Distribution,
    pub profile: Profile,
    /// The zone's admins, then the cluster's own recipients.
    pub recipients: Vec<Recipient>,
    /// The recipients whose private keys the cluster's SOPS operator holds, without the admins.
    pub own_recipients: Vec<Recipient>,
    /// Whether the spec seals Argo CD's connection to it.
    pub has_credentials: bool,
    pub addons: Vec<Addon>,
    /// Those on its add-ons.
    pub holds: Holds,
    /// Whether a push that changes an add-on verifies it first.
    pub verifies_before_push: bool,
    /// The zone's, then its own.
    pub overlays: Vec<Text>,
    pub vars: Vars,
    /// The zone's, then its own.
    pub waivers: Vec<Waiver>,
}

impl Cluster {
    /// What zonegen itself installs on a cluster, as if they were add-ons: its admission policies,
    /// and the overlays' resources.
    pub const BUILT_IN: [&str; 2] = ["guardrails", "extras"];

    /// ValidatingAdmissionPolicy is stable from Kubernetes 1.30 on.
    pub fn has_admission_policies(&self) -> bool {
        self.kubernetes.minor >= 30
    }

    pub fn addon(&self, name: &str) -> Option<&Addon> {
        self.addons.iter().find(|addon| addon.name.value == name)
    }

    /// What add-ons demand of each pod of a tenant's namespace.
    pub fn guards_in(&self, namespace: &str) -> Vec<&Guards> {
        let all = self.addons.iter().filter_map(|addon| addon.guards.as_ref());
        all.filter(|guards| {
            guards
                .exempt_namespaces
                .iter()
                .all(|exempt| exempt != namespace)
        })
        .collect()
    }

    pub fn mesh(&self) -> Option<&Mesh> {
        self.addons.iter().find_map(|addon| addon.mesh.as_ref())
    }

    /// `platform/<cluster>/<add-on>`, as commands name it.
    pub fn addon_reference(&self, addon: &Addon) -> String {
        format!("platform/{}/{}", self.name, addon.name)
    }

    /// The name of the Application for an add-on, or for one of [`Self::BUILT_IN`].
    pub fn application_name(&self, addon: &str) -> String {
        format!("cpin-{}-{addon}", self.name)
    }
}
