//! The zone with defaults filled in, inheritance applied and every reference checked.
//! Values keep their spans, so that later stages can point at the spec.

mod environment;
mod network;
mod secret;

use std::collections::BTreeMap;

use serde_json::Value;

pub use environment::{Amount, App, Environment, Migration, MirroredImage, Resource, Size, Source};
pub use network::{Peer, Policy, Profile, Rule};
pub use secret::{DOCKER_CONFIG, Origin, Owner, Secret, SecretRef};

use crate::kube::{Labels, Level, Version};
use crate::sops::Recipient;
use crate::text::{Result, error};
use crate::text::{Span, Spanned, Text};
use crate::zone::spec::Distribution;

/// How Argo CD addresses the cluster that it runs on.
pub const IN_CLUSTER: &str = "https://kubernetes.default.svc";

/// The label by which Argo CD finds its repositories' and clusters' Secrets.
pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// Values for the overlays' templates.
pub type Vars = serde_json::Map<String, Value>;

pub struct Zone {
    pub name: Text,
    pub description: Option<String>,
    pub target: Target,
    pub argocd: ArgoCd,
    pub console: Option<Console>,
    pub clusters: Vec<Cluster>,
    /// By project, then by name.
    pub environments: Vec<Environment>,
    pub overlays: Vec<Text>,
}

pub struct Target {
    pub repo: Text,
    pub branch: String,
    pub path: String,
}

pub struct ArgoCd {
    pub namespace: Text,
    /// An index into the zone's clusters.
    pub cluster: usize,
    pub domain: Option<String>,
    pub oidc: Option<Oidc>,
    pub chart: Chart,
    pub release: Release,
    pub secrets: Vec<Secret>,
}

/// Argo CD's Keycloak client.
pub struct Oidc {
    /// The URL of the realm.
    pub issuer: String,
    pub client_id: String,
}

pub struct Console {
    pub repo: Text,
    pub revision: String,
    pub charts: String,
    pub close_egress: bool,
}

pub struct Cluster {
    /// Its place among the zone's clusters.
    pub index: usize,
    pub name: Text,
    pub server: String,
    pub kubernetes: Spanned<Version>,
    pub distribution: Distribution,
    pub profile: Profile,
    /// The zone's admins, then the cluster's own recipients.
    pub recipients: Vec<Recipient>,
    /// Just the cluster's own.
    pub own_recipients: Vec<Recipient>,
    /// Whether the spec seals Argo CD's connection to it.
    pub has_credentials: bool,
    pub addons: Vec<Addon>,
    pub overlays: Vec<Text>,
    pub vars: Vars,
}

pub struct Addon {
    pub name: Text,
    pub namespace: Text,
    /// Whether the spec declares the chart itself, and not the catalogue.
    pub is_inline: bool,
    pub pod_security: Level,
    pub release: Release,
    pub charts: Vec<Chart>,
    pub resources: Vec<AddonResource>,
    pub secrets: Vec<Secret>,
    pub ignore_differences: Vec<Value>,
    /// Namespaces beside its own that its charts write to.
    pub other_namespaces: Vec<String>,
    /// What every environment of the cluster allows for it.
    pub tenant_policies: Vec<Policy>,
    pub mesh: Option<Mesh>,
}

/// A manifest that an add-on ships beside its charts.
pub struct AddonResource {
    pub body: Value,
    /// The spec line that gave it; none if the catalogue did.
    pub span: Option<Span>,
}

/// What an add-on's service mesh gives the environments that join it.
pub struct Mesh {
    pub namespace_labels: Labels,
    pub policies: Vec<Policy>,
}

/// A Helm value that the spec sets.
#[derive(Clone)]
pub struct GivenValue {
    pub pointer: String,
    pub span: Span,
}

/// The version that an add-on gets, and why.
#[derive(Clone, Default)]
pub struct Release {
    pub version: String,
    pub reason: String,
    /// Whether the catalogue chose the version, which `addons.lock` then records.
    pub from_catalog: bool,
    /// Each image's upstream name, and the one to pull.
    pub images: BTreeMap<String, String>,
}

#[derive(Clone, Default)]
pub struct Chart {
    pub release: String,
    pub repo: String,
    /// The repository before mirrors.
    pub upstream: String,
    /// The chart's name, or with `in_git` its folder.
    pub name: String,
    pub in_git: bool,
    pub version: String,
    pub values: Value,
    /// Of two with one pointer, the later holds.
    pub given: Vec<GivenValue>,
}

impl Zone {
    pub fn argocd_cluster(&self) -> &Cluster {
        &self.clusters[self.argocd.cluster]
    }

    pub fn cluster_of(&self, environment: &Environment) -> &Cluster {
        &self.clusters[environment.cluster]
    }

    pub fn root_application(&self) -> String {
        format!("zone-{}", self.name)
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        self.clusters
            .iter()
            .flat_map(|cluster| self.secrets_on(cluster))
    }

    pub fn secrets_on<'a>(&'a self, cluster: &'a Cluster) -> impl Iterator<Item = &'a Secret> {
        let of_argocd = if self.runs_argocd(cluster) {
            self.argocd.secrets.as_slice()
        } else {
            &[]
        };
        let of_addons = cluster.addons.iter().flat_map(|addon| &addon.secrets);
        let of_environments = self
            .environments
            .iter()
            .filter(|environment| environment.cluster == cluster.index)
            .flat_map(|environment| &environment.secrets);
        of_argocd.iter().chain(of_addons).chain(of_environments)
    }

    pub fn runs_argocd(&self, cluster: &Cluster) -> bool {
        cluster.index == self.argocd.cluster
    }

    /// The environment that an argument names as `project/environment`.
    pub fn environment_named(&self, reference: &str) -> Result<&Environment> {
        if let Some(environment) = self
            .environments
            .iter()
            .find(|environment| environment.reference() == reference)
        {
            return Ok(environment);
        }
        let known = self.environments.iter().map(Environment::reference);
        let unknown = error(format!(
            "zone {} has no environment `{reference}`",
            self.name
        ));
        Err(unknown.suggest(reference, known).into())
    }

    /// The cluster that an argument names.
    pub fn cluster_named(&self, name: &str) -> Result<&Cluster> {
        if let Some(cluster) = self
            .clusters
            .iter()
            .find(|cluster| cluster.name.value == name)
        {
            return Ok(cluster);
        }
        let known = self.clusters.iter().map(|cluster| &cluster.name);
        let unknown = error(format!("zone {} has no cluster `{name}`", self.name));
        Err(unknown.suggest(name, known).into())
    }
}

impl Cluster {
    /// What zonegen itself installs on a cluster, as if it were add-ons: admission policies, and overlays' resources.
    pub const BUILT_IN: [&str; 2] = ["guardrails", "extras"];

    /// ValidatingAdmissionPolicy is stable from Kubernetes 1.30 on.
    pub fn has_admission_policies(&self) -> bool {
        self.kubernetes.minor >= 30
    }

    pub fn addon(&self, name: &str) -> Option<&Addon> {
        self.addons.iter().find(|addon| addon.name.value == name)
    }

    pub fn application(&self, addon: &str) -> String {
        format!("cpin-{}-{addon}", self.name)
    }
}
