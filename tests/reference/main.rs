//! zonegen beside the real tools. A plain `cargo test` ignores these tests; run them in the lab:
//!
//!     LAB_NO_ARGO=1 .ci/lab cargo test --test reference -- --ignored
//!
//! They need these programs on PATH:
//!
//! - `sops` 3.13, `age-keygen` 1.3 or later, `helm` 3, `kustomize` 5 and `kubectl`, which the lab brings
//!   with its API server (1.34, by KUBECONFIG);
//! - `gitea` 1.25, which the lab brings too;
//! - `git`, `curl`, `sed` and `chromium`;
//! - `nca`, from `pip install network-config-analyzer==2.1.0`.

#[path = "../support/mod.rs"]
pub mod support;

// What the tests are written with.
mod analyser;
mod manifests;
mod mutants;
mod programs;
mod random_documents;
mod random_pods;
mod random_policies;
mod text;
mod zone;

// The tests.
mod catalog;
mod confinement;
mod emitter;
mod gitea;
mod helm;
mod immutable;
mod kustomize;
mod pod_security;
mod reach;
mod report;
mod schemas;
mod sops_import;
mod sops_sealed;
