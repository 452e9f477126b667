//! The zone with defaults filled in, inheritance applied and every reference checked.
//! Values keep their spans, so that later stages can point at the spec.

mod addon;
mod cluster;
mod environment;
mod holds;
mod location;
mod network;
mod secret;
mod vars;

pub use addon::{Addon, AddonResource, Chart, GitFolder, GivenValue, Guards, Mesh, Release};
pub use cluster::{Cluster, IN_CLUSTER};
pub use environment::{
    Amount, App, AppSource, AwaitedClaim, Environment, KustomizeImage, Migration, MirroredImage,
    Resource, Size, ValuesSource,
};
pub use holds::{Freeze, Holds};
pub use location::Location;
pub use network::{Peer, Policy, Profile, Rule};
pub use secret::{Consumer, DOCKER_CONFIG, Origin, Owner, Secret, SecretRef};
pub use vars::Vars;

use crate::kube::Level;
use crate::kube::sidecar::Sidecar;
use crate::text::finding::Waiver;
use crate::text::{Result, Text, error, is_within};

/// The label by which Argo CD finds its repositories' and clusters' Secrets.
pub const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// One Argo CD, with its clusters and the environments on them.
pub struct Zone {
    pub name: Text,
    pub description: Option<String>,
    pub target: Target,
    pub argocd: ArgoCd,
    pub console: Option<Console>,
    /// Sorted by name, and never empty.
    pub clusters: Vec<Cluster>,
    /// Sorted by project, then by name.
    pub environments: Vec<Environment>,
    /// The originals of the secrets that environments get copies of.
    pub shared_secrets: Vec<Secret>,
    /// The overlays that are named at the top of zone.yaml.
    pub overlays: Vec<Text>,
    /// The waivers at the top of zone.yaml, which hold everywhere.
    pub waivers: Vec<Waiver>,
    pub retired: Vec<Retired>,
}

/// Consent to the deletion of something that is no longer declared, and of all below it.
pub struct Retired {
    /// As `--allow-delete` takes it, with no final `/`.
    pub name: Text,
    pub reason: Text,
    /// Whether what runs there must run on.
    pub keeps_workloads: bool,
}

/// Where zonegen commits, and Argo CD reads.
pub struct Target {
    pub repo: Text,
    pub branch: String,
    /// The one folder that zonegen owns, with no `/` at either end.
    pub path: String,
}

pub struct ArgoCd {
    pub namespace: Text,
    /// An index into the zone's clusters.
    pub cluster: usize,
    pub pod_security: Level,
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

/// The Cloud Pi Native console, whose environments Argo CD deploys beside the declared ones.
pub struct Console {
    /// The repository that the console writes to.
    pub repo: Text,
    pub revision: String,
    /// The git repository of the console's charts, after mirrors.
    pub charts: String,
    pub close_egress: bool,
}

impl Console {
    pub const UPSTREAM_CHARTS: &str = "https://github.com/cloud-pi-native/helm-charts.git";

    pub const MIRROR_ADVICE: &str = "in the mirror of the console's charts, replace GitHub's URL in \
        application-env.yaml and project-env.yaml of charts/dso-env/templates, at each tag that the \
        console uses";
}

impl Zone {
    pub fn argocd_cluster(&self) -> &Cluster {
        &self.clusters[self.argocd.cluster]
    }

    pub fn runs_argocd(&self, cluster: &Cluster) -> bool {
        cluster.index == self.argocd.cluster
    }

    pub fn cluster_of(&self, environment: &Environment) -> &Cluster {
        &self.clusters[environment.cluster]
    }

    /// What the service mesh adds to each pod of the environment.
    pub fn sidecar_of(&self, environment: &Environment) -> Option<&Sidecar> {
        if !environment.is_meshed {
            return None;
        }
        self.cluster_of(environment).mesh()?.sidecar.as_ref()
    }

    /// The name of the Application that deploys all the others.
    pub fn root_application_name(&self) -> String {
        format!("zone-{}", self.name)
    }

    /// The entry of `retired` that lets go of `name`, such as `shop/dev`, and keeps it running.
    pub fn letting_go(&self, name: &str) -> Option<&Retired> {
        let mut entries = self.retired.iter();
        entries.find(|entry| entry.keeps_workloads && is_within(name, &entry.name))
    }

    /// Every secret that has a sealed file of its own: the shared ones, then cluster by cluster.
    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        let in_namespaces = self
            .clusters
            .iter()
            .flat_map(|cluster| self.secrets_on(cluster));
        let shared = self.shared_secrets.iter();
        shared.chain(in_namespaces.filter(|secret| !secret.is_shared()))
    }

    /// Argo CD's secrets if it runs on `cluster`, then the add-ons', then the environments', with
    /// each copy of a shared one.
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

    /// The repository of each app and add-on that a mirror covers, before and after it.
    pub fn mirrored_repositories(&self) -> impl Iterator<Item = (&str, &str)> {
        let apps = self
            .environments
            .iter()
            .flat_map(|environment| &environment.apps);
        let addons = self.clusters.iter().flat_map(|cluster| &cluster.addons);
        let charts = addons.clone().flat_map(|addon| &addon.charts);
        let folders = addons.flat_map(|addon| &addon.folders);
        let values = apps.clone().flat_map(|app| &app.source.values_from);
        apps.map(|app| (app.source.upstream.as_str(), app.source.repo.as_str()))
            .chain(values.map(|values| (values.upstream.as_str(), values.repo.as_str())))
            .chain(charts.map(|chart| (chart.upstream.as_str(), chart.repo.as_str())))
            .chain(folders.map(|folder| (folder.upstream.as_str(), folder.repo.as_str())))
            .filter(|(upstream, mirror)| upstream != mirror)
    }

    /// The environment that an argument names as `project/environment`.
    pub fn environment_named(&self, reference: &str) -> Result<&Environment> {
        for environment in &self.environments {
            if environment.reference() == reference {
                return Ok(environment);
            }
        }

        let known = self.environments.iter().map(Environment::reference);
        let message = format!("zone {} has no environment `{reference}`", self.name);
        Err(error(message).suggest(reference, known).into())
    }

    /// The cluster that an argument names.
    pub fn cluster_named(&self, name: &str) -> Result<&Cluster> {
        for cluster in &self.clusters {
            if cluster.name.value == name {
                return Ok(cluster);
            }
        }

        let known = self.clusters.iter().map(|cluster| &cluster.name);
        let message = format!("zone {} has no cluster `{name}`", self.name);
        Err(error(message).suggest(name, known).into())
    }
}
