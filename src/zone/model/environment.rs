//! Environments and their apps.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Policy, Secret, Vars};
use crate::kube::{Labels, Level, Quantity};
use crate::text::yaml::choice;
use crate::text::{Span, Spanned, Text};

pub struct Environment {
    pub project: Text,
    pub name: Text,
    pub description: Option<String>,
    /// An index into the zone's clusters.
    pub cluster: usize,
    /// `<project>-<cluster>-<environment>`: its AppProject, and the start of its Applications' names.
    pub id: String,
    pub namespace: Text,
    /// The project's other namespaces on this cluster whose names do not start with the project's.
    pub siblings: Vec<String>,
    pub pod_security: Level,
    /// The reason for a level below `restricted`.
    pub pod_security_reason: Option<Text>,
    pub quota: BTreeMap<Resource, Spanned<Quantity>>,
    pub container_defaults: Size,
    pub read_write: Vec<Text>,
    pub read_only: Vec<Text>,
    pub strict: bool,
    pub protected: bool,
    pub allow_sops_secrets: bool,
    pub labels: BTreeMap<String, Text>,
    pub annotations: BTreeMap<String, Text>,
    /// The allowances that belong to no app, DNS first.
    pub policies: Vec<Policy>,
    pub apps: Vec<App>,
    pub secrets: Vec<Secret>,
    /// The zone's, the cluster's, the project's, then its own.
    pub overlays: Vec<Text>,
    pub vars: Vars,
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

pub struct MirroredImage {
    pub upstream: String,
    /// What the cluster pulls: the same, unless a mirror covers it.
    pub pulled: String,
}

pub struct App {
    pub name: Text,
    pub source: Source,
    pub autosync: bool,
    pub autosync_span: Option<Span>,
    /// Whether the spec says which pods are the app's. If not, `policy` selects them all and has no rules.
    pub has_selector: bool,
    pub policy: Policy,
    pub claims: Vec<Spanned<Value>>,
    pub migration: Option<Migration>,
}

pub struct Source {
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
    pub values: Option<Spanned<Value>>,
    pub recurse: bool,
}

pub struct Migration {
    pub span: Span,
    pub image: Text,
    pub command: Vec<String>,
    /// As a container lists them.
    pub env: Vec<Value>,
    pub env_from: Vec<String>,
    pub wait_for: Vec<String>,
    pub wait_image: String,
    pub images: Vec<MirroredImage>,
    pub deadline_seconds: u32,
    pub size: Size,
    /// Lets the pod ask the API server for the Secrets that it waits for. Its selector is the pod's labels.
    pub policy: Policy,
}

impl Environment {
    /// `<project>/<environment>`, as commands and secrets' references name it.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.project, self.name)
    }

    /// The name of the Application for an app, or for `parent` or `namespace`.
    pub fn application(&self, part: &str) -> String {
        format!("{}-{part}", self.id)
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

impl Size {
    /// As a container's `resources`.
    pub fn to_value(&self) -> Value {
        let side = |amounts: &BTreeMap<Resource, Amount>| -> Value {
            amounts
                .iter()
                .map(|(resource, amount)| (resource.to_string(), amount.quantity.to_string()))
                .collect()
        };
        let sides = [("requests", &self.requests), ("limits", &self.limits)];
        sides
            .into_iter()
            .filter(|(_, amounts)| !amounts.is_empty())
            .map(|(name, it)| (name, side(it)))
            .collect()
    }
}
