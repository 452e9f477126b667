//! zonegen's output, given to a real API server and a real Argo CD.
//!
//! Each test runs in a lab of its own: the servers that `.ci/lab` starts in a private network, or
//! `.ci/node`, which needs root, where pods must run.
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
mod manifests;
mod node;
mod operator;
mod pods;
mod servers;

// The tests.
mod addons;
mod admission;
mod console;
mod convergence;
mod estate;
mod guards;
mod live;
mod presync;
mod private_sources;
mod removal;
mod rendering;
mod suggested;
mod teams;
mod upgrade;
mod verified;
mod workflow;
