//! Declared secrets.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use serde::Serialize;

use crate::kube::{Image, Labels};
use crate::sops::Recipient;
use crate::text::{Spanned, Text, is_within};

/// What the references of the zone's own secrets start with.
const SHARED: &str = "all";

/// The one key of a registry's Secret.
pub const DOCKER_CONFIG: &str = ".dockerconfigjson";

/// A Kubernetes Secret as the spec declares it. Its values are in its sealed file.
#[derive(Clone)]
pub struct Secret {
    pub reference: SecretRef,
    pub name: Text,
    /// For a shared secret, that of one copy, and empty for the zone's original.
    pub namespace: String,
    pub recipients: Vec<Recipient>,
    /// For the original of a shared secret, one environment of each cluster that gets a copy.
    pub consumers: Vec<Consumer>,
    pub r#type: String,
    pub labels: Labels,
    pub annotations: Labels,
    /// The keys that users give values for. These are also the keys of the Kubernetes Secret,
    /// unless there is a `registry`. [`Self::sealed_keys`] gives the Secret's in both cases.
    pub keys: BTreeMap<String, Spanned<Origin>>,
    /// The image registry that this secret signs in to. With one, `keys` are `username` and
    /// `password`, and the Secret holds both inside its one key, [`DOCKER_CONFIG`].
    pub registry: Option<String>,
}

/// An environment that gets a copy of a shared secret.
#[derive(Clone)]
pub struct Consumer {
    /// As `shop/prod`.
    pub environment: String,
    pub cluster: String,
    /// The keys of that cluster's operator.
    pub recipients: Vec<Recipient>,
}

/// Where a value comes from when it is first sealed.
#[derive(Clone, PartialEq)]
pub enum Origin {
    /// From `zonegen secret set`.
    Manual,
    /// This many random letters and digits.
    Generate(u32),
    /// The name of an environment variable.
    Env(String),
    /// The path of a file.
    File(String),
    /// Text that is no secret, such as a user name.
    Value(String),
}

impl Secret {
    pub fn is_shared(&self) -> bool {
        is_within(&self.reference, SHARED)
    }

    /// The namespace that its sealed file names. A shared secret's names none, so that every copy
    /// can be the same bytes.
    pub fn sealed_namespace(&self) -> Option<&str> {
        (!self.is_shared()).then_some(&self.namespace)
    }

    /// The keys of the Kubernetes Secret.
    pub fn sealed_keys(&self) -> Vec<&str> {
        if self.registry.is_some() {
            vec![DOCKER_CONFIG]
        } else {
            self.keys.keys().map(String::as_str).collect()
        }
    }

    /// Whether it may hold a login for the image. If its registry is sealed too, it may for any.
    pub fn may_pull(&self, image: &str) -> bool {
        match &self.registry {
            Some(registry) => Image::parse(image).is_covered_by_login(registry),
            None => self.r#type.starts_with("kubernetes.io/docker"),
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

/// What a secret belongs to.
#[derive(Clone, Copy)]
pub enum Owner<'a> {
    /// Shared by environments.
    Zone,
    ArgoCd,
    Addon {
        cluster: &'a str,
        addon: &'a str,
    },
    Environment {
        project: &'a str,
        environment: &'a str,
    },
}

/// How commands and messages name a secret, and where its sealed file lies below
/// `secrets/<zone>/`: `shop/prod/db`, `all/registry`, `argocd/oidc` or `platform/main/grafana/admin`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct SecretRef(String);

impl SecretRef {
    pub fn new(owner: Owner, name: &str) -> Self {
        Self(match owner {
            Owner::Zone => format!("{SHARED}/{name}"),
            Owner::ArgoCd => format!("argocd/{name}"),
            Owner::Addon { cluster, addon } => format!("platform/{cluster}/{addon}/{name}"),
            Owner::Environment {
                project,
                environment,
            } => format!("{project}/{environment}/{name}"),
        })
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Deref for SecretRef {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SecretRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
