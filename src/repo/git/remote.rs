//! Fetches from the target's remote, and pushes to it. No push is ever forced.

use git2::Oid;

use super::program::{Git, Outcome};
use super::{Repository, branch_reference};
use crate::text::{Finding, Result, error, is_within};

pub struct Remote<'a> {
    /// Holds the objects that are fetched and pushed.
    pub repository: &'a Repository,
    pub url: &'a str,
}

/// How a push ended, unless it was refused for good.
pub enum Push {
    Landed,
    /// Another writer got there first, or was in the way. The finding is the error to give if that
    /// keeps happening.
    Raced(Finding),
}

/// The tip of a remote's branch, if it has that branch. This needs no local repository.
pub fn published_tip(url: &str, branch: &str) -> Result<Option<Oid>> {
    ask_for_tip(Git::without_repository(), url, branch)
}

impl Remote<'_> {
    /// The tip of a branch, with its objects fetched. `None` if there is no such branch yet.
    pub fn fetch(&self, branch: &str) -> Result<Option<Oid>> {
        let Some(tip) = self.tip(branch)? else {
            return Ok(None);
        };

        let tracking = format!("refs/remotes/origin/{branch}");
        if self.repository.tip(&tracking)? != Some(tip) {
            self.repository.journal().record(&tracking, || {
                self.make_room_for(&tracking)?;
                self.fetch_into(&tracking, branch)
            })?;
        }

        // The fetched tip is returned, and not `tip`: the branch may have moved in between.
        self.repository.tip(&tracking)
    }

    /// Pushes `commit`, which was built when the branch was at `seen`.
    pub fn push(&self, commit: Oid, branch: &str, seen: Option<Oid>) -> Result<Push> {
        let refspec = format!("{commit}:{}", branch_reference(branch));
        let outcome = self.repository.program().run(&[
            "-c",
            "advice.pushUpdateRejected=false",
            "push",
            "--quiet",
            "--",
            self.url,
            &refspec,
        ])?;
        let Outcome::Failed { output } = outcome else {
            return Ok(Push::Landed);
        };

        if output.contains("this repository's hash algorithm") {
            return Err(uses_sha256(self.url).into());
        }
        let refused = error(format!("{} refused the push:\n{output}", self.url));

        // Servers word a lost race in many ways, but a branch that has moved is proof of one.
        let has_moved = || self.tip(branch).is_ok_and(|tip| tip != seen);
        if output.contains("cannot lock ref") || has_moved() {
            let hint = "others keep pushing to the branch first: try again";
            return Ok(Push::Raced(refused.hint(hint)));
        }

        let hint = "nothing was published; for a protected branch, push to another with --branch";
        Err(refused.hint(hint).into())
    }

    fn tip(&self, branch: &str) -> Result<Option<Oid>> {
        ask_for_tip(self.repository.program(), self.url, branch)
    }

    /// Deletes the tracking references whose names clash with `tracking`. git cannot hold both `a`
    /// and `a/b`, and the remote may once have had the other one.
    fn make_room_for(&self, tracking: &str) -> Result<()> {
        // The list is read to its end before any reference is deleted from under it.
        let git = &self.repository.git;
        let references: Vec<_> = git.references_glob("refs/remotes/origin/*")?.collect();

        for reference in references {
            let mut reference = reference?;
            let name = reference.name()?;
            if name != tracking && (is_within(name, tracking) || is_within(tracking, name)) {
                reference.delete()?;
            }
        }
        Ok(())
    }

    fn fetch_into(&self, tracking: &str, branch: &str) -> Result<()> {
        let refspec = format!("+{}:{tracking}", branch_reference(branch));
        let arguments = ["fetch", "--quiet", "--no-tags", "--", self.url, &refspec];
        match self.repository.program().run(&arguments)? {
            Outcome::Succeeded { .. } => Ok(()),
            Outcome::Failed { output } => Err(cannot_fetch(self.url, &output).into()),
        }
    }
}

fn ask_for_tip(git: Git, url: &str, branch: &str) -> Result<Option<Oid>> {
    let wanted = branch_reference(branch);
    let listing = match git.run(&["ls-remote", "--", url, &wanted])? {
        Outcome::Succeeded { stdout } => stdout,
        Outcome::Failed { output } => return Err(cannot_fetch(url, &output).into()),
    };

    // git also lists references whose names merely end with the wanted one.
    for (id, reference) in listing.lines().filter_map(|line| line.split_once('\t')) {
        if reference == wanted {
            // libgit2 reads only SHA-1, so an id that it refuses is a SHA-256.
            let tip = id.parse::<Oid>().map_err(|_| uses_sha256(url))?;
            return Ok(Some(tip));
        }
    }
    Ok(None)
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
