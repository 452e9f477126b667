//! Starts a zone, from answers (`init`) or from an installation of cpin-external-cluster (`import`).

mod draft;
mod upstream;

pub use draft::{Draft, GitLogin};
pub use upstream::Upstream;
