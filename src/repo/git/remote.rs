//! Fetches from the target's remote, and pushes to it. No push is ever forced.

use std::collections::{BTreeMap, BTreeSet};

use git2::Oid;

use super::branches::{ORIGIN, tracking_prefix};
use super::program::{Git, Outcome};
use super::{Branches, Repository, branch_reference};
use crate::text::{Finding, Result, error};

pub struct Remote<'a> {
    /// Holds the objects that are fetched and pushed.
    pub repository: &'a Repository,
    pub url: &'a str,
}

/// How a push ended, unless it was refused for good.
pub enum Push {
    Landed {
        /// What the server said.
        reply: String,
    },
    /// Another writer got there first, or was in the way. The finding is the error to give if that
    /// keeps happening.
    Raced(Finding),
}

/// The tip of a remote's branch, if it has that branch. This needs no local repository.
pub fn published_tip(url: &str, branch: &str) -> Result<Option<Oid>> {
    Ok(list_branches(Git::without_repository(), url)?.remove(branch))
}

impl Remote<'_> {
    /// Every branch, with its objects fetched. The zone may be on any of them.
    pub fn fetch(&self) -> Result<Branches> {
        let prefix = tracking_prefix(ORIGIN);
        let listed = list_branches(self.repository.program(), self.url)?;
        let fetched = self.repository.branches_below(&prefix)?;

        let outdated: BTreeSet<String> = listed
            .keys()
            .chain(fetched.keys())
            .filter(|branch| listed.get(*branch) != fetched.get(*branch))
            .map(|branch| format!("{prefix}{branch}"))
            .collect();
        if outdated.is_empty() {
            return Ok(fetched);
        }

        // Deleting a reference also locks the file in which git packs them.
        let mut references: Vec<&str> = outdated.iter().map(String::as_str).collect();
        references.push("packed-refs");
        self.repository
            .journal()
            .record(&references, || self.fetch_into(&prefix))?;

        // A branch may have moved since it was listed, so what was fetched is returned.
        self.repository.branches_below(&prefix)
    }

    /// The tip that a branch had at the last [`Self::fetch`].
    pub fn fetched_tip(&self, branch: &str) -> Result<Option<Oid>> {
        let mut fetched = self.repository.branches_below(&tracking_prefix(ORIGIN))?;
        Ok(fetched.remove(branch))
    }

    /// Pushes `commit`, which was built on what was last fetched. A server that takes no push
    /// options gets the commit without them.
    pub fn push(&self, commit: Oid, branch: &str, options: &[String]) -> Result<Push> {
        let seen = self.fetched_tip(branch)?;
        let output = match self.push_to(commit, &branch_reference(branch), options)? {
            Outcome::Succeeded { stderr, .. } => return Ok(Push::Landed { reply: stderr }),
            Outcome::Failed { output } => output,
        };

        if output.contains("does not support push options") && !options.is_empty() {
            return self.push(commit, branch, &[]);
        }
        if output.contains("this repository's hash algorithm") {
            return Err(uses_sha256(self.url).into());
        }
        let refused = error(format!("{} refused the push:\n{output}", self.url));

        // Servers word a lost race in many ways, but a branch that has moved is proof of one.
        let has_moved = || {
            list_branches(self.repository.program(), self.url)
                .is_ok_and(|mut branches| branches.remove(branch) != seen)
        };
        if output.contains("cannot lock ref") || has_moved() {
            let hint = "others keep pushing to the branch first: try again";
            return Ok(Push::Raced(refused.hint(hint)));
        }

        let hint = "nothing was published; for a protected branch, push to another with --branch";
        Err(refused.hint(hint).into())
    }

    /// Pushes to any reference, such as one by which a forge takes a request.
    pub fn push_to(&self, commit: Oid, reference: &str, options: &[String]) -> Result<Outcome> {
        let options = Vec::from_iter(
            options
                .iter()
                .map(|option| format!("--push-option={option}")),
        );
        let refspec = format!("{commit}:{reference}");
        let mut arguments = vec!["-c", "advice.pushUpdateRejected=false", "push", "--quiet"];
        arguments.extend(options.iter().map(String::as_str));
        arguments.extend(["--", self.url, &refspec]);

        let git = self
            .repository
            .program()
            .awaited(format!("git to push to {}", self.url));
        git.run(&arguments)
            .map_err(|fault| fault.noting("the push may have landed; the next run finds out"))
    }

    /// The commit of each request under `refs/<family>/`, by its number.
    pub fn requests(&self, family: &str) -> Result<BTreeMap<u64, Oid>> {
        let pattern = format!("refs/{family}/*/head");
        let listing = ask_remote(
            self.repository.program(),
            self.url,
            &["ls-remote", "--", self.url, &pattern],
        )?;
        let request = |line: &str| {
            let (id, name) = line.split_once('\t')?;
            Some((name.split('/').nth(2)?.parse().ok()?, id.parse().ok()?))
        };
        Ok(listing.lines().filter_map(request).collect())
    }

    fn fetch_into(&self, prefix: &str) -> Result<()> {
        let refspec = format!("+{}:{prefix}*", branch_reference("*"));
        let arguments = [
            "-c",
            "fetch.pruneTags=false",
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-recurse-submodules",
            "--prune",
            "--",
            self.url,
            &refspec,
        ];
        ask_remote(self.repository.program(), self.url, &arguments)?;
        Ok(())
    }
}

fn list_branches(git: Git, url: &str) -> Result<Branches> {
    let listing = ask_remote(git, url, &["ls-remote", "--heads", "--", url])?;

    let mut branches = Branches::new();
    for (id, reference) in listing.lines().filter_map(|line| line.split_once('\t')) {
        if let Some(branch) = reference.strip_prefix("refs/heads/") {
            // libgit2 reads only SHA-1, so an id that it refuses is a SHA-256.
            let tip = id.parse::<Oid>().map_err(|_| uses_sha256(url))?;
            branches.insert(branch.to_owned(), tip);
        }
    }
    Ok(branches)
}

/// What git prints when it is asked something of the repository at `url`.
pub fn ask_remote(git: Git, url: &str, arguments: &[&str]) -> Result<String> {
    match git
        .awaited(format!("git to fetch from {url}"))
        .run(arguments)?
    {
        Outcome::Succeeded { stdout, .. } => Ok(stdout),
        Outcome::Failed { output } => Err(cannot_fetch(url, &output).into()),
    }
}

fn uses_sha256(url: &str) -> Finding {
    error(format!("{url} is a SHA-256 repository")).hint("zonegen and Argo CD need SHA-1")
}

fn cannot_fetch(url: &str, output: &str) -> Finding {
    error(format!("cannot fetch from {url}:\n{output}")).hint(
        "check that `git ls-remote` works on it: zonegen uses git's own credentials, \
         and asks only at a terminal",
    )
}
