//! Pins what zonegen writes and prints: every byte of the target, and each command's output and
//! exit status. The snapshots are in `expected/`, and their inputs in `tests/fixtures/`.
//!
//! After a change that is meant, run `INSTA_UPDATE=always cargo test --test snapshots` and read
//! the diff. A change under `expected/target/` reaches users' clusters.

#[path = "../support/mod.rs"]
pub mod support;

mod build;
mod catalog;
mod coverage;
mod diff;
mod errors;
mod fixture;
mod lint;
mod queries;
mod secret;
mod setup;
mod status;
mod target;
mod transcript;
