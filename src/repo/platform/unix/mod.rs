//! Linux and macOS.

pub mod files;
pub mod private;
pub mod processes;
