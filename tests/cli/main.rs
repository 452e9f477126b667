//! The compiler as users meet it: a spec goes in, and files or errors come out. The tests need no
//! cluster, and no other tool but git.
//!
//! Nearly every test varies one small zone (see [`zone`]), runs the binary, and reads what it
//! printed or built (see [`built`]).

#[path = "../support/mod.rs"]
pub mod support;

mod built;
mod zone;

mod addon_peers;
mod addon_versions;
mod addons;
mod app_settings;
mod argocd;
mod check_formats;
mod claim_waits;
mod commands;
mod crds;
mod doubtful_settings;
mod errors;
mod explain;
mod holds;
mod hosts;
mod inheritance;
mod limits;
mod lint;
mod lint_formats;
mod merge_request;
mod migration_pod;
mod mirrors;
mod misnamed_files;
mod mutations;
mod names;
mod namespaces;
mod network;
mod network_rules;
mod observe;
mod overlay_errors;
mod overlay_guards;
mod overlay_patches;
mod overlay_resources;
mod overlay_templates;
mod overrides;
mod pasted;
mod plaintext;
mod presets;
mod presync;
mod private_sources;
mod project_files;
mod project_limits;
mod reach;
mod schema;
mod slips;
mod target;
mod tenants;
mod verify;
mod waivers;
mod wrong_values;
mod yaml;
