//! Which spec a target commit was built from. Trailers of the commit message say it,
//! since in a file it would make a commit of every build.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use git2::Oid;

use super::Repository;
use super::program::Git;

const ZONE: &str = "Zonegen-Zone: ";
const PATH: &str = "Zonegen-Path: ";
const SPEC: &str = "Zonegen-Spec: ";

#[derive(Clone)]
pub struct SpecState {
    /// In hexadecimal: SHA-1 or SHA-256.
    pub commit: String,
    /// Whether there were uncommitted changes.
    pub is_dirty: bool,
}

pub struct Provenance {
    pub zone: String,
    pub path: String,
    /// Absent if the spec was in no git repository.
    pub spec: Option<SpecState>,
}

impl fmt::Display for Provenance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{ZONE}{}\n{PATH}{}", self.zone, self.path)?;
        self.spec.as_ref().map_or(Ok(()), |spec| {
            writeln!(
                f,
                "{SPEC}{}{}",
                spec.commit,
                if spec.is_dirty { "-dirty" } else { "" }
            )
        })
    }
}

impl Provenance {
    /// A squash merge may hold several; the last for the zone counts.
    fn parse(message: &str, zone: &str) -> Option<Self> {
        let lines: Vec<&str> = message.lines().map(str::trim).collect();
        let at = lines
            .iter()
            .rposition(|line| line.strip_prefix(ZONE) == Some(zone))?;
        let spec = lines
            .get(at + 2)
            .and_then(|line| line.strip_prefix(SPEC))
            .and_then(|text| {
                Some(SpecState {
                    commit: commit_id(text.trim_end_matches("-dirty"))?,
                    is_dirty: text.ends_with("-dirty"),
                })
            });
        Some(Self {
            zone: zone.to_owned(),
            path: lines.get(at + 1)?.strip_prefix(PATH)?.to_owned(),
            spec,
        })
    }
}

impl Repository {
    /// The newest commit that zonegen made for a zone, as far as the history at hand goes.
    pub fn last_build(&self, tip: Option<Oid>, zone: &str) -> Option<(Oid, Provenance)> {
        let mut queue = std::collections::BinaryHeap::from([(0, tip?)]);
        let mut seen = HashSet::new();
        while let Some((_, id)) = queue.pop() {
            let commit = self.git.find_commit(id).ok()?;
            if let Some(found) =
                Provenance::parse(&String::from_utf8_lossy(commit.message_bytes()), zone)
            {
                return Some((id, found));
            }
            queue.extend(
                commit
                    .parents()
                    .filter(|it| seen.insert(it.id()))
                    .map(|it| (it.time().seconds(), it.id())),
            );
        }
        None
    }
}

fn commit_id(text: &str) -> Option<String> {
    (matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| text.to_owned())
}

/// The git repository that the spec's root is in, if any. git itself is asked: in a format that libgit2
/// cannot open, the guards that rest on its history would silently lapse.
pub struct SpecRepository<'a>(pub &'a Path);

impl SpecRepository<'_> {
    fn ask(&self, arguments: &[&str]) -> Option<String> {
        let mut git = Git::within(self.0);
        git.0.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_LITERAL_PATHSPECS", "1"),
        ]);
        git.run(arguments, "").ok()?.ok()
    }

    pub fn state(&self, zone: &str) -> Option<SpecState> {
        let (spec, secrets) = (format!("zones/{zone}"), format!("secrets/{zone}"));
        let status = self.ask(&[
            "status",
            "--porcelain=v2",
            "--branch",
            "-unormal",
            "--",
            &spec,
            &secrets,
            "overlays",
        ])?;
        let commit = status
            .lines()
            .find_map(|line| commit_id(line.strip_prefix("# branch.oid ")?))?;
        Some(SpecState {
            commit,
            is_dirty: status.lines().any(|line| !line.starts_with('#')),
        })
    }

    /// Whether the checked-out commit is `commit` or comes after it.
    pub fn includes(&self, commit: &str) -> bool {
        self.ask(&["merge-base", "--is-ancestor", commit, "HEAD"])
            .is_some()
    }

    /// The paths of a zone's sealed files in the checked-out commit.
    pub fn sealed_files(&self, zone: &str) -> HashSet<String> {
        let listing = self.ask(&[
            "ls-tree",
            "-rz",
            "--name-only",
            "HEAD",
            "--",
            &format!("secrets/{zone}"),
        ]);
        listing
            .iter()
            .flat_map(|it| it.split('\0'))
            .map(str::to_owned)
            .collect()
    }
}
