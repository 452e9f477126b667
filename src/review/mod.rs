//! What people ask of a compiled zone: what a build would change, what will run and whether it fits,
//! what the spec lacks for that, who may reach whom, where a field came from, what to mirror, what to
//! hand to the console's team, and a picture of the whole.

pub mod adopt;
pub mod explain;
pub mod handoff;
pub mod live;
pub mod mirrors;
pub mod plan;
pub mod reach;
pub mod rendered;
pub mod report;
pub mod suggest;
pub mod verify;
