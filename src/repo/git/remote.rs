//! Fetches and pushes. Nothing here ever forces.

use git2::Oid;

use super::Repository;
use super::program::Git;
use crate::text::is_within;
use crate::text::{Finding, Result, error};

pub struct Remote<'a> {
    pub repository: &'a Repository,
    pub url: &'a str,
}

pub enum Push {
    Landed,
    /// Another writer got there first, or was in the way. If it keeps happening, this is the error.
    Raced(Finding),
}

/// The tip of a branch, asked with no repository at hand.
pub fn published(url: &str, branch: &str) -> Result<Option<Oid>> {
    look_up(Git::new("/dev/null".as_ref()), url, branch)
}

fn look_up(git: Git, url: &str, branch: &str) -> Result<Option<Oid>> {
    let name = format!("refs/heads/{branch}");
    let listing = git
        .run(&["ls-remote", "--", url, &name], "")?
        .map_err(|said| unreachable(url, &said))?;
    let Some((id, _)) = listing
        .lines()
        .filter_map(|line| line.split_once('\t'))
        .find(|(_, it)| *it == name)
    else {
        return Ok(None);
    };
    Ok(Some(id.parse().map_err(|_| wrong_hash(url))?))
}

fn wrong_hash(url: &str) -> Finding {
    error(format!("{url} is a SHA-256 repository")).hint("zonegen and Argo CD need SHA-1")
}

fn unreachable(url: &str, said: &str) -> Finding {
    let hint = "check that `git ls-remote` works on it: zonegen uses git's own credentials, and asks only at a terminal";
    error(format!("cannot fetch from {url}:\n{said}")).hint(hint)
}

impl Remote<'_> {
    fn git(&self, arguments: &[&str]) -> Result<Result<String, String>> {
        Git::new(self.repository.git.path()).run(arguments, "")
    }

    fn look_up(&self, branch: &str) -> Result<Option<Oid>> {
        look_up(Git::new(self.repository.git.path()), self.url, branch)
    }

    /// The tip of a branch, with its objects at hand. `None` if there is no such branch yet.
    pub fn fetch(&self, branch: &str) -> Result<Option<Oid>> {
        let Some(tip) = self.look_up(branch)? else {
            return Ok(None);
        };
        let tracking = format!("refs/remotes/origin/{branch}");
        if self.repository.tip(&tracking)? != Some(tip) {
            let refspec = format!("+refs/heads/{branch}:{tracking}");
            let fetch = || {
                self.make_room_for(&tracking)?;
                Ok(self
                    .git(&["fetch", "--quiet", "--no-tags", "--", self.url, &refspec])?
                    .map_err(|it| unreachable(self.url, &it))?)
            };
            self.repository.journaled(&tracking, fetch)?;
        }
        self.repository.tip(&tracking)
    }

    /// git cannot hold both `a` and `a/b`, and the remote may have had the other once.
    fn make_room_for(&self, tracking: &str) -> Result<()> {
        for reference in self
            .repository
            .git
            .references_glob("refs/remotes/origin/*")?
            .collect::<Vec<_>>()
        {
            let mut reference = reference?;
            let name = reference.name()?;
            if name != tracking && (is_within(name, tracking) || is_within(tracking, name)) {
                reference.delete()?;
            }
        }
        Ok(())
    }

    /// Pushes `commit`, which was built when the branch was at `seen`.
    pub fn push(&self, commit: Oid, branch: &str, seen: Option<Oid>) -> Result<Push> {
        let refspec = format!("{commit}:refs/heads/{branch}");
        let Err(said) = self.git(&[
            "-c",
            "advice.pushUpdateRejected=false",
            "push",
            "--quiet",
            "--",
            self.url,
            &refspec,
        ])?
        else {
            return Ok(Push::Landed);
        };
        if said.contains("this repository's hash algorithm") {
            return Err(wrong_hash(self.url).into());
        }
        let refused = error(format!("{} refused the push:\n{said}", self.url));
        let is_contended =
            said.contains("cannot lock ref") || self.look_up(branch).is_ok_and(|tip| tip != seen);
        if is_contended {
            return Ok(Push::Raced(
                refused.hint("other writers keep getting there first: try again"),
            ));
        }
        Err(refused
            .hint("nothing was published; for a protected branch, push to another with --branch")
            .into())
    }
}
