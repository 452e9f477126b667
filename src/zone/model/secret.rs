//! Declared secrets.

use std::collections::BTreeMap;

use crate::kube::Labels;
use crate::sops::Recipient;
use crate::text::{Spanned, Text};

/// The one key of a registry's Secret.
pub const DOCKER_CONFIG: &str = ".dockerconfigjson";

#[derive(Clone)]
pub struct Secret {
    /// `<project>/<env>/<name>`, `argocd/<name>` or `platform/<cluster>/<addon>/<name>`.
    pub reference: String,
    pub name: Text,
    pub namespace: String,
    pub recipients: Vec<Recipient>,
    pub r#type: String,
    pub labels: Labels,
    pub annotations: Labels,
    /// The keys that users set. With a `registry`, they are sealed together as [`DOCKER_CONFIG`].
    pub keys: BTreeMap<String, Spanned<Origin>>,
    pub registry: Option<String>,
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    Manual,
    Generate(u32),
    Env(String),
    File(String),
    Value(String),
}

impl Secret {
    /// The keys of the Kubernetes Secret.
    pub fn sealed_keys(&self) -> Vec<&str> {
        if self.registry.is_some() {
            vec![DOCKER_CONFIG]
        } else {
            self.keys.keys().map(String::as_str).collect()
        }
    }

    /// The keys whose values the spec gives in clear.
    pub fn clear_values(&self) -> impl Iterator<Item = (&str, &str)> {
        self.keys
            .iter()
            .filter_map(|(key, origin)| match &origin.value {
                Origin::Value(value) => Some((key.as_str(), value.as_str())),
                _ => None,
            })
    }
}
