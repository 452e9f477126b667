//! Says which spec a commit of the target was built from.
//!
//! The provenance is written as trailers of the commit's message. If it were in a file, every
//! commit of the spec would cause a commit of the target, even one that changes no manifest.
//!
//! ```text
//! Zonegen-Zone: acme
//! Zonegen-Path: zone-acme
//! Zonegen-Spec: 0123456789abcdef0123456789abcdef01234567-dirty
//! ```
//!
//! After a rollback of one part, the others are still from a newer spec. The commit then has a
//! `Zonegen-Spec` for each.

use std::collections::{BinaryHeap, HashSet};
use std::fmt;

use git2::{Commit, Oid};

use super::spec_repository::is_commit_id;
use super::{Repository, SpecState};

const ZONE_TRAILER: &str = "Zonegen-Zone: ";
const PATH_TRAILER: &str = "Zonegen-Path: ";
const SPEC_TRAILER: &str = "Zonegen-Spec: ";
const DIRTY_SUFFIX: &str = "-dirty";

pub struct Provenance {
    pub zone: String,
    /// The zone's folder in the target.
    pub path: String,
    /// Empty if the spec was in no git repository.
    pub specs: Vec<SpecState>,
}

/// A commit that is yet to be looked at. These order by time, so a heap gives the newest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Unvisited {
    time: i64,
    id: Oid,
}

/// The newest commit that zonegen made for a zone.
pub struct LastBuild {
    pub commit: Oid,
    pub provenance: Provenance,
}

impl Repository {
    /// The newest commit that zonegen made for a zone, as far as the local history goes.
    pub fn last_build(&self, tip: Option<Oid>, zone: &str) -> Option<LastBuild> {
        // The tip is alone in the queue, so its time does not matter.
        let mut queue = BinaryHeap::from([Unvisited { time: 0, id: tip? }]);
        let mut seen = HashSet::new();

        while let Some(Unvisited { id, .. }) = queue.pop() {
            let commit = self.git.find_commit(id).ok()?;
            let message = String::from_utf8_lossy(commit.message_bytes());
            if let Some(provenance) = Provenance::parse(&message, zone) {
                return Some(LastBuild {
                    commit: id,
                    provenance,
                });
            }

            for parent in commit.parents() {
                if seen.insert(parent.id()) {
                    queue.push(Unvisited {
                        time: parent.time().seconds(),
                        id: parent.id(),
                    });
                }
            }
        }
        None
    }
}

impl Provenance {
    /// Reads the zone's trailers from a commit's message. A squash merge's message may hold those
    /// of several builds, and then the last count.
    pub fn parse(message: &str, zone: &str) -> Option<Self> {
        let lines: Vec<&str> = message.lines().map(str::trim).collect();
        let zone_line = lines
            .iter()
            .rposition(|line| line.strip_prefix(ZONE_TRAILER) == Some(zone))?;

        let mut following = lines.into_iter().skip(zone_line + 1);
        let path = following.next()?.strip_prefix(PATH_TRAILER)?;
        Some(Self {
            zone: zone.to_owned(),
            path: path.to_owned(),
            specs: following.map_while(parse_spec_trailer).collect(),
        })
    }
}

/// Whether zonegen made the commit, for any zone.
pub(super) fn is_build(commit: &Commit) -> bool {
    let message = String::from_utf8_lossy(commit.message_bytes());
    message.lines().any(|line| line.starts_with(ZONE_TRAILER))
}

fn parse_spec_trailer(line: &str) -> Option<SpecState> {
    let value = line.strip_prefix(SPEC_TRAILER)?;
    let commit = value.trim_end_matches(DIRTY_SUFFIX);

    // Only a commit id is accepted, since anyone can write a commit message, and this text is later
    // passed to git as an argument.
    if !is_commit_id(commit) {
        return None;
    }
    Some(SpecState {
        commit: commit.to_owned(),
        is_dirty: value.ends_with(DIRTY_SUFFIX),
    })
}

/// The trailers, each on a line of its own.
impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{ZONE_TRAILER}{}", self.zone)?;
        writeln!(f, "{PATH_TRAILER}{}", self.path)?;
        for spec in &self.specs {
            let suffix = if spec.is_dirty { DIRTY_SUFFIX } else { "" };
            writeln!(f, "{SPEC_TRAILER}{}{suffix}", spec.commit)?;
        }
        Ok(())
    }
}
