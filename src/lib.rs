//! zonegen compiles a zone spec into plain Kubernetes manifests, and commits them to the
//! repository that Argo CD watches.
//!
//! The command line is the interface, and [`run`] is all of the Rust API.
//!
//! The code is in layers, and each imports only from those listed before it:
//!
//! | Layer     | Job |
//! |-----------|-----|
//! | `text`    | YAML in and out, positions in files, templates, findings |
//! | `kube`    | Kubernetes and Argo CD as data |
//! | `sops`    | The SOPS file format and its keys |
//! | `zone`    | The spec as typed, resolved into a model; the add-on catalogue |
//! | `rules`   | Judgements on any set of manifests |
//! | `compile` | From the model to the target's files |
//! | `review`  | What people ask of a zone: the plan, `reach`, `explain`, the report |
//! | `repo`    | The spec repository and the target, on disk and in git |
//! | `sources` | Fetching and rendering what Applications point at |
//! | `cluster` | A live cluster, through kubectl and Helm |
//! | `cli`     | One file for each command |
//!
//! The layers before `repo` touch no file, variable, process, clock or terminal.

mod cli;
mod cluster;
mod compile;
mod kube;
mod repo;
mod review;
mod rules;
mod sops;
mod sources;
mod text;
mod zone;

pub use cli::run;

/// The internals that the targets in `.fuzz/` call. Only `cargo fuzz` sets this `cfg`.
#[cfg(fuzzing)]
pub mod fuzzing {
    pub use crate::cluster::Connection;
    pub use crate::compile::overlay::Overlay;
    pub use crate::compile::{Compiler, Inputs};
    pub use crate::kube::{Image, Port, Quantity, Version, app_project, names, selector};
    pub use crate::repo::git::Provenance;
    pub use crate::repo::secrets::{open, read_import};
    pub use crate::review::reach;
    pub use crate::sops::{Identities, Identity, Recipient, decrypt, encrypt};
    pub use crate::text::*;
    pub use crate::zone::catalog::{Catalog, Lock};
    pub use crate::zone::sealed::SealedFile;
    pub use crate::zone::spec;
}
