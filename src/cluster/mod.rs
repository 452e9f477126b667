//! A live cluster, through kubectl and Helm: what `bootstrap` applies, and what `status` reads.

pub mod bootstrap;
mod kubeconfig;
mod kubectl;
mod status;

pub use kubeconfig::Connection;
pub use kubectl::{Kubectl, run};
pub use status::Status;
