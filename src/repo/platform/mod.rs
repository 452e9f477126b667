//! What Unix and Windows do differently. Each has the same three modules, with the same functions,
//! so no other code needs to know which system it runs on.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub use unix::{files, private, processes};
#[cfg(windows)]
pub use windows::{files, private, processes};
