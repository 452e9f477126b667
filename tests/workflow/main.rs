//! The commands that set a zone up and watch it, with scripts standing in for kubectl and Helm.
//! `tests/lab` plays the same commands against a real cluster.

#[path = "../support/mod.rs"]
pub mod support;

mod running;
mod zone;

mod adopt;
mod bootstrap;
mod clear_inputs;
mod cluster;
mod handoff;
mod import;
mod init;
mod live;
mod status;
