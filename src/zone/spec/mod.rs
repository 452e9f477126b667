//! The spec as users type it: every value with its position, no default filled in and no
//! reference checked yet.
//!
//! The doc comments in `record!` are for users. They become the JSON Schema's descriptions and
//! `docs/reference.md`.

mod cluster;
mod empties;
mod expansion;
mod fragment;
mod limits;
mod load;
mod location;
mod network;
mod presets;
mod project;
mod secret;
mod settings;
mod shape;
mod zone;
mod zone_addons;

use serde_json::{Value, json};

pub use cluster::{Addon, Cluster, Cni, Distribution, Dns, Provided, Scheduling, Toleration};
pub use limits::Limits;
pub use load::{ProjectFile, SET_IN_BOTH_FILES, combine, decode};
pub use location::{INVALID_SOURCE, Location, inherited_repo_error};
pub use network::{Egress, Ingress, NamedPeer, Peer, PeerForm, PeerSpec, Peers, Ports};
pub use project::{
    App, Environment, IgnoredDifference, Migration, Project, SecretKey, Source, SourceType,
};
pub use secret::{INVALID_SECRET_ORIGIN, Origin, Secret};
pub use settings::{Freeze, Kubectl, Quota, Resources, Settings, Stage, Waiver};
pub use zone::{ArgoCd, Credential, CredentialType, Zone};

use crate::text::yaml::{Decode, Definitions};

/// The JSON Schema of a file that holds a `T`.
pub fn schema<T: Decode>(title: &str) -> Value {
    let mut definitions = Definitions::new();
    let root = T::schema(&mut definitions);
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": title,
        "$ref": root["$ref"],
        "$defs": definitions,
    })
}

/// A part of a spec, for unit tests.
#[cfg(test)]
pub fn from_yaml<T: Decode>(text: &str) -> T {
    use crate::text::{self, yaml};

    let document = yaml::parse_one(text::Source::new("zone.yaml", text)).unwrap();
    T::from_node(&document).unwrap()
}
