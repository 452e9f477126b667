//! What every test binary shares: a spec repository in a scratch folder ([`Sandbox`]), what a
//! program printed ([`Run`]), and a YAML reader that is not zonegen's own ([`documents`]).

mod key;
mod manifests;
mod program;
mod sandbox;

pub use key::Key;
pub use manifests::{documents, find};
pub use program::{Run, run};
pub use sandbox::{Sandbox, ZONE, ZONE_FILE};
