//! Keeps the manual true: the pages that are generated from the binary, the output that the other
//! pages show, and the links between them.
//!
//! `UPDATE_DOCS=1 cargo test --test docs` rewrites the generated pages and that output.

mod ci;
mod codes;
mod codes_page;
mod commands_page;
mod fake_cluster;
mod links;
mod manual;
mod readme;
mod reference_page;
#[path = "../support/mod.rs"]
pub mod support;
mod terminal;
mod tutorial;
