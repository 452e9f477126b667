//! Windows.

pub mod files;
pub mod private;
pub mod processes;
