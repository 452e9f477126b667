//! Environments and their apps.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{GivenValue, Holds, Location, Policy, Secret, Vars};
use crate::kube::{Labels, Level, ObjectId, Quantity};
use crate::text::finding::Waiver;
use crate::text::yaml::choice;
use crate::text::{Span, Spanned, Text};
use crate::zone::spec::{Kubectl, SourceType};

/// One namespace on one cluster.
pub struct Environment {
    pub project: Text,
    pub name: Text,
    pub description: Option<String>,
    /// An index into the zone's clusters.
    pub cluster: usize,
    /// `<project>-<cluster>-<environment>`: the name of its AppProject, and the start of its
    /// Applications' names.
    pub id: String,
    pub namespace: Text,
    /// The project's other namespaces on this cluster whose names do not start with `<project>-`.
    pub siblings: Vec<String>,
    pub pod_security: Level,
    /// The reason for a level below `restricted`.
    pub pod_security_reason: Option<Text>,
    pub quota: BTreeMap<Resource, Spanned<Quantity>>,
    pub container_defaults: Size,
    /// The groups that may sync the apps.
    pub read_write: Vec<Text>,
    /// The groups that may only see them.
    pub read_only: Vec<Text>,
    /// What those groups may do with kubectl. It is never `Kubectl::None`.
    pub kubectl: Option<Spanned<Kubectl>>,
    /// Whether it is only tracked. The other fields are those that `stage: enforce` would bring.
    pub is_observed: bool,
    pub holds: Holds,
    /// Those of `holds` that hold the namespace too, and not just the apps.
    pub namespace_holds: Holds,
    /// Whether its project has `limits`, so that its team may change its files with no review.
    pub is_limited: bool,
    /// Whether the apps are forbidden to ship NetworkPolicies.
    pub strict: bool,
    /// Whether a build that removes the environment is refused.
    pub protected: bool,
    pub allow_sops_secrets: bool,
    /// Whether it has joined its cluster's service mesh.
    pub is_meshed: bool,
    pub labels: BTreeMap<String, Text>,
    pub annotations: BTreeMap<String, Text>,
    /// The network policies that belong to no app, DNS first.
    pub policies: Vec<Policy>,
    pub apps: Vec<App>,
    pub secrets: Vec<Secret>,
    /// The names of the Secrets that something else makes.
    pub external_secrets: Vec<Text>,
    /// Whether a push that changes it verifies it first.
    pub verifies_before_push: bool,
    /// The names of the overlays: the zone's, the cluster's, the project's, then its own.
    pub overlays: Vec<Text>,
    pub vars: Vars,
    /// The zone's, the cluster's, the project's, then its own.
    pub waivers: Vec<Waiver>,
}

choice! {
    /// What a quota bounds. A container's size has only the first two.
    pub enum Resource {
        Cpu = "cpu",
        Memory = "memory",
        Gpu = "gpu",
        Storage = "storage",
    }
}

/// A container's requests and limits.
#[derive(Clone, Default)]
pub struct Size {
    pub requests: BTreeMap<Resource, Amount>,
    pub limits: BTreeMap<Resource, Amount>,
}

#[derive(Clone)]
pub struct Amount {
    pub quantity: Quantity,
    /// The spec line that gave it; none for a default.
    pub span: Option<Span>,
}

/// An image under the name that the spec gives, and the name that the cluster pulls.
pub struct MirroredImage {
    pub upstream: String,
    /// The same as `upstream`, unless a mirror covers the image.
    pub pulled: String,
}

/// One Argo CD Application.
pub struct App {
    pub name: Text,
    pub source: AppSource,
    pub autosync: bool,
    pub autosync_span: Option<Span>,
    /// Whether the spec says which pods are the app's. If not, `policy` selects every pod and has
    /// no rules.
    pub has_selector: bool,
    pub policy: Policy,
    /// Manifests that ask an add-on for something, such as a database.
    pub claims: Vec<Spanned<Value>>,
    pub migration: Option<Migration>,
    /// Each as an Application lists it.
    pub ignored_differences: Vec<Spanned<Value>>,
    /// Besides zonegen's own.
    pub sync_options: Vec<Text>,
}

/// Where an app's manifests come from.
pub struct AppSource {
    pub r#type: SourceType,
    pub repo: Text,
    /// The repository before mirrors.
    pub upstream: String,
    pub revision: Text,
    /// A folder in git, or with `is_chart` a chart's name.
    pub location: Text,
    pub is_chart: bool,
    /// The release, for a Helm source.
    pub release: Option<Text>,
    pub value_files: Vec<Text>,
    pub values_from: Option<ValuesSource>,
    pub values: Option<Spanned<Value>>,
    /// Where the spec sets values. If two have the same pointer, the later one counts.
    pub given_values: Vec<GivenValue>,
    pub recurse: bool,
    /// What the AppProject must allow, so that Argo CD fetches the chart's dependencies.
    pub dependency_repos: Vec<Text>,
    pub images: Vec<KustomizeImage>,
}

/// Value files in a git repository of their own.
pub struct ValuesSource {
    pub repo: Text,
    /// The repository before mirrors.
    pub upstream: String,
    pub revision: Text,
    /// From the repository's root.
    pub files: Vec<Text>,
}

/// An image that replaces another in a kustomization.
pub struct KustomizeImage {
    /// As `kustomize edit set image` takes it, after mirrors.
    pub argument: Text,
    pub image: MirroredImage,
}

/// A Job that runs before each sync of an app.
pub struct Migration {
    pub span: Span,
    pub image: Text,
    pub command: Vec<String>,
    /// The environment variables, as a container's `env` lists them.
    pub env: Vec<Value>,
    pub env_from: Vec<String>,
    /// The Secrets that must exist before it starts, sorted.
    pub wait_for: Vec<String>,
    /// The claims that must be ready before it starts.
    pub awaited_claims: Vec<AwaitedClaim>,
    /// The kubectl image that waits for both.
    pub wait_image: String,
    /// Every image that the Job runs.
    pub images: Vec<MirroredImage>,
    /// The Secrets to pull them with, sorted.
    pub pull_secrets: Vec<String>,
    /// The pod's labels, which include the selector of `policy`.
    pub labels: Labels,
    pub deadline_seconds: u32,
    pub size: Size,
    /// Lets the pod ask the API server for what it waits for.
    pub policy: Policy,
}

pub struct AwaitedClaim {
    pub id: ObjectId,
    /// What makes it ready, as `kubectl wait --for` takes it.
    pub condition: String,
}

impl Environment {
    /// `<project>/<environment>`, as commands and secrets' references name it.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.project, self.name)
    }

    /// `<project>/<environment>/<app>`, as commands name it.
    pub fn app_reference(&self, app: &App) -> String {
        format!("{}/{}", self.reference(), app.name)
    }

    /// The name of the Application for an app, or for `parent` or `namespace`.
    pub fn application_name(&self, part: &str) -> String {
        format!("{}-{part}", self.id)
    }

    /// The name of the Application that sets up the namespace, and of its AppProject.
    pub fn namespace_application_name(&self) -> String {
        self.application_name("namespace")
    }

    /// The Application that makes the environment's other Applications.
    pub fn parent_application_name(&self) -> String {
        self.application_name("parent")
    }

    /// The holds on the Application or the AppProject of this name.
    pub fn holds_on(&self, name: &str) -> &Holds {
        if name == self.namespace_application_name() {
            return &self.namespace_holds;
        }
        &self.holds
    }

    pub fn app(&self, name: &str) -> Option<&App> {
        self.apps.iter().find(|app| app.name.value == name)
    }
}

impl App {
    pub fn selector(&self) -> &Labels {
        &self.policy.selector
    }
}

impl AppSource {
    pub fn locate(&self) -> Location<'_> {
        Location {
            repo: &self.repo,
            name: &self.location,
            is_chart: self.is_chart,
        }
    }
}

impl Size {
    /// As a container's `resources`.
    pub fn to_value(&self) -> Value {
        let mut resources = serde_json::Map::new();
        for (field, amounts) in [("requests", &self.requests), ("limits", &self.limits)] {
            if amounts.is_empty() {
                continue;
            }
            let quantities = amounts
                .iter()
                .map(|(resource, amount)| (resource.to_string(), amount.quantity.to_string()));
            resources.insert(field.to_owned(), quantities.collect());
        }
        Value::Object(resources)
    }
}
