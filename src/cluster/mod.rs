//! A live cluster, through kubectl and Helm: what `bootstrap` applies, and what `status` reads.

pub mod bootstrap;
mod helm;
mod kubeconfig;
mod kubectl;
mod program;
pub mod status;

pub use kubeconfig::Connection;
pub use kubectl::Kubectl;
