//! The spec as users type it: every value with its position, nothing defaulted and nothing yet checked.
//! The doc comments here are the JSON Schema's descriptions and the spec reference.

mod cluster;
mod load;
mod network;
mod project;
mod secret;
mod settings;
mod zone;

use serde_json::{Value, json};

pub use cluster::{Addon, Cluster, Cni, Distribution, Dns, Scheduling};
pub use load::{ProjectFile, decode};
pub use network::{Egress, Ingress, NamedPeer, Peer, PeerSpec, Peers, Ports};
pub use project::{App, Environment, Project, Source, SourceType};
pub use secret::{Origin, Secret};
pub use settings::{Resources, Settings};
pub use zone::{Credential, Target, Zone};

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
