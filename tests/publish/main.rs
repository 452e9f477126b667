//! Commits, pushes, plans and the life of a secret. These tests need only git and sh.

#[path = "../support/mod.rs"]
pub mod support;

#[path = "../lab/http.rs"]
pub mod http;

// What the tests are written with.
mod canary;
mod consent;
mod disk;
mod edits;
mod managed;
mod repositories;

// The tests.
mod clones;
mod commit;
mod deletions;
mod deletions_at_random;
mod deletions_by_hand;
mod deletions_by_overlay;
mod deletions_by_setting;
mod deletions_protected;
mod diff;
mod faults;
mod history;
mod identity;
mod kept_hooks;
mod live;
mod partial;
mod push;
mod retired;
mod risks;
mod sealed_files;
mod secret_as_typed;
mod secret_edit;
mod secret_identities;
mod secret_import;
mod secret_rekey;
mod secret_set;
mod secret_shared;
mod secret_types;
mod secret_usable;
mod transport;
mod waiting;
mod zones;
