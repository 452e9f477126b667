//! Add-ons, and the Helm charts that they and Argo CD are installed from.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Location, Policy, Secret};
use crate::kube::sidecar::Sidecar;
use crate::kube::{AdmissionCheck, Image, Labels, Level};
use crate::text::{Span, Text, is_within};

/// A platform tool on one cluster.
pub struct Addon {
    pub name: Text,
    pub namespace: Text,
    /// Whether the spec declares the chart itself, and not the catalogue.
    pub has_own_chart: bool,
    pub pod_security: Level,
    pub release: Release,
    /// The main chart first.
    pub charts: Vec<Chart>,
    pub folders: Vec<GitFolder>,
    pub resources: Vec<AddonResource>,
    pub secrets: Vec<Secret>,
    /// The names of the Secrets that something else makes.
    pub external_secrets: Vec<Text>,
    /// Argo CD's `ignoreDifferences`, for fields that controllers rewrite.
    pub ignore_differences: Vec<Value>,
    /// What cpin-project must allow, so that Argo CD fetches its chart's dependencies.
    pub dependency_repos: Vec<Text>,
    /// Namespaces beside its own that its charts write to.
    pub other_namespaces: Vec<String>,
    /// The network policies that every environment of the cluster gets for this add-on.
    pub tenant_policies: Vec<Policy>,
    pub mesh: Option<Mesh>,
    pub guards: Option<Guards>,
}

/// Plain manifests that an add-on takes from a git repository.
pub struct GitFolder {
    pub repo: String,
    /// The repository before mirrors.
    pub upstream: String,
    pub revision: String,
    pub path: String,
}

/// A manifest that an add-on ships beside its charts.
pub struct AddonResource {
    pub body: Value,
    /// The spec line that gave it; none if the catalogue did.
    pub span: Option<Span>,
    /// The fields in which the catalogue has put something that the spec gives.
    pub given_values: Vec<GivenValue>,
}

/// What an add-on's service mesh gives the environments that join it.
pub struct Mesh {
    pub namespace_labels: Labels,
    pub policies: Vec<Policy>,
    pub sidecar: Option<Sidecar>,
}

/// What an add-on's admission policies demand of tenants' pods. An empty list demands nothing.
pub struct Guards {
    /// Registries, or paths in them, that every image must come from.
    pub registries: Vec<String>,
    /// Labels that every pod must have.
    pub labels: Vec<String>,
    pub exempt_namespaces: Vec<String>,
    /// Their other demands, of any kind of object.
    pub checks: Vec<AdmissionCheck>,
}

/// A Helm value, or a field of a manifest, that the spec sets.
#[derive(Clone)]
pub struct GivenValue {
    pub pointer: String,
    pub span: Span,
    /// Whether it is an input of a catalogue's template, and not the value itself.
    pub is_through_template: bool,
}

/// The version that an add-on gets, and why.
#[derive(Clone, Default)]
pub struct Release {
    pub version: String,
    pub reason: String,
    /// Whether the catalogue chose the version, which `addons.lock` then records.
    pub from_catalog: bool,
    /// The image of the program itself, if the catalogue lists this version.
    pub main_image: Option<String>,
    /// Each image's upstream name, and the one to pull.
    pub images: BTreeMap<String, String>,
}

/// A Helm chart, with the values that it is installed with.
#[derive(Clone, Default)]
pub struct Chart {
    /// The name of its Helm release.
    pub release: String,
    pub repo: String,
    /// The repository before mirrors.
    pub upstream: String,
    /// The chart's name, or with `in_git` its folder.
    pub name: String,
    pub in_git: bool,
    pub version: String,
    pub values: Value,
    /// Where the spec sets values. If two have the same pointer, the later one counts.
    pub given_values: Vec<GivenValue>,
}

impl Guards {
    pub fn allows_image(&self, reference: &str) -> bool {
        let name = Image::parse(reference).name();
        let is_above = |registry: &String| is_within(&name, registry.trim_end_matches('/'));
        self.registries.is_empty() || self.registries.iter().any(is_above)
    }
}

impl Chart {
    pub fn locate(&self) -> Location<'_> {
        Location {
            repo: &self.repo,
            name: &self.name,
            is_chart: !self.in_git,
        }
    }
}
