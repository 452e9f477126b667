//! zonegen's output, given to a real API server and a real Argo CD.
//!
//! Each test runs in a lab of its own: the servers that `.ci/lab` starts in a private network.
//! A lab is slow to start, so a test is a long story, and each of its steps is a function.
//!
//!     cargo test --test lab -- --ignored
//!
//! With `LAB_KEEP=1` and `--nocapture`, each says where its servers' logs are.

#[path = "../support/mod.rs"]
pub mod support;

// What the tests are written with.
mod argo;
mod audit;
mod charts;
mod http;
mod json;
mod lab;
mod pods;

// The tests.
mod addons;
mod admission;
mod console;
mod convergence;
mod guards;
mod presync;
mod removal;
mod workflow;
