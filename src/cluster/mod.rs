//! A live cluster, through kubectl and Helm: what `bootstrap` applies, what `status`, `adopt` and
//! `verify --live` read, and the kubeconfig from which `cluster add` takes a connection.

pub mod bootstrap;
mod helm;
mod kubeconfig;
mod kubectl;
mod live;
mod program;
pub mod status;

pub use kubeconfig::{Connection, is_this_machine};
pub use kubectl::Kubectl;
pub use live::LiveCluster;
