//! Starts a zone.
//!
//! `zonegen init` fills in a [`Draft`] from the user's answers, and [`import`] fills one in from an
//! installation of cpin-external-cluster. [`create`] then writes all of its files, or none.

mod create;
mod draft;
pub mod import;
mod zone_file;

pub use create::create;
pub use draft::{ArgoCd, Draft, DraftedBy, GitLogin, Ingress, Platform, Vault};
