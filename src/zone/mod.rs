//! A zone, from what users type to what the compiler needs. [`spec`] holds the files as typed,
//! [`resolve`] applies defaults and inheritance and checks every value, and [`model`] is the
//! result. Add-ons come from the [`catalog`].
//!
//! Beside these, [`names`] has the fixed names of what every zone generates, and [`sealed`] checks
//! the encrypted files of the zone's secrets, without a key.

pub mod catalog;
pub mod model;
pub mod names;
pub mod resolve;
pub mod sealed;
pub mod spec;
