//! Ceilings on what a project's own file may ask.

use super::{Peer, Quota};
use crate::text::yaml::record;
use crate::text::{Spanned, Text};

record! {
    /// What a project's own file may ask for. With any `limits`, even `{}`, the file is also kept
    /// from other teams' groups and names, from the build's variables and files, and from the
    /// platform.
    pub struct Limits {
        /// The most that the quotas of all its environments may add up to.
        quota: Quota,
        /// How many environments it may have.
        environments: Option<Spanned<u32>>,
        /// The clusters that it may use. Default: all.
        clusters: Option<Spanned<Vec<Text>>>,
        /// The repositories that it may deploy from, each with all below it. `{project}` stands for
        /// the project's name. Default: any but the target and the console's.
        repos: Option<Spanned<Vec<Text>>>,
        /// The peers that its rules may name, besides `dns` and its own pods. Each covers the
        /// narrower ones. Default: any, but no egress to a namespace or a private address.
        peers: Option<Spanned<Vec<Peer>>>,
    }
}
