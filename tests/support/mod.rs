//! What every test binary shares: a spec repository in a scratch folder ([`Sandbox`]), what a
//! program printed ([`Run`]), age keys ([`Key`]), a YAML reader that is not zonegen's own
//! ([`documents`]), and stand-ins for kubectl and Helm ([`fake_programs`]).

pub mod fake_programs;
mod key;
mod manifests;
mod program;
mod sandbox;

pub use key::Key;
pub use manifests::{documents, find};
pub use program::{Run, run, subcommands};
pub use sandbox::{Sandbox, ZONE, ZONE_FILE};
