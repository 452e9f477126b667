//! The file by which one run tells the next that it did not finish.
//!
//! git's lock files outlive a process that is killed, and do not say whose they are. So zonegen
//! lists the ones that it may take before it takes them, and the next run removes only those.
//!
//! | The journal      | Means |
//! |------------------|-------|
//! | is absent        | The files were last checked out in full |
//! | lists lock files | The run was killed. They may be left, and the files may lag the commit |
//! | is empty         | No lock is left, but the files may lag the commit |

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use crate::text::{Context, Result, error};

const FILE_NAME: &str = "zonegen-journal";

/// How long a `git` that outlived a killed zonegen is given to release its locks by itself.
const GRACE_PERIOD: Duration = Duration::from_millis(300);

pub struct Journal<'a> {
    git: &'a git2::Repository,
    path: PathBuf,
}

impl<'a> Journal<'a> {
    pub fn of(git: &'a git2::Repository) -> Self {
        Self {
            git,
            path: git.path().join(FILE_NAME),
        }
    }

    /// Runs `change`, which may take git's locks on the index, on HEAD and on `references`. If the
    /// files may have lagged the commit before, they still may afterwards.
    pub fn record(&self, references: &[&str], change: impl FnOnce() -> Result<()>) -> Result<()> {
        let was_unfinished = self.path.exists();
        let result = self.with_locks_listed(references, change);
        if !was_unfinished {
            self.remove();
        }
        result
    }

    /// As [`Self::record`], for a change that leaves the files in line with the commit only if it
    /// succeeds.
    pub fn record_checkout(
        &self,
        reference: &str,
        checkout: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.with_locks_listed(&[reference], checkout)?;
        self.remove();
        Ok(())
    }

    fn with_locks_listed(
        &self,
        references: &[&str],
        change: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let mut locks = vec![
            self.git.path().join("index.lock"),
            self.git.path().join("HEAD.lock"),
        ];
        for reference in references {
            locks.push(self.git.commondir().join(format!("{reference}.lock")));
        }

        // A lock that is held already stops us before the journal lists it, or the next run could
        // remove a lock that is not ours.
        if let Some(held) = locks.iter().find(|lock| lock.exists()) {
            let message = format!("another git process holds {}", held.display());
            let hint = "let it finish; if none is running, delete the file";
            return Err(error(message).hint(hint).into());
        }

        // The journal is written before the change starts, so that we never hold a lock that is not
        // listed.
        let listing: String = locks
            .iter()
            .map(|lock| format!("{}\n", lock.display()))
            .collect();
        fs::write(&self.path, listing)
            .context(|| format!("cannot write {}", self.path.display()))?;

        let result = change();
        self.empty();
        result
    }

    // A failure to empty or remove the journal is ignored: it only makes the next run clear up for
    // nothing.
    fn empty(&self) {
        let _ = fs::write(&self.path, "");
    }

    fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }

    /// Removes the lock files that a killed run left, and says whether the last run was unfinished.
    ///
    /// The journal itself stays until a checkout is completed, since this run may be killed too.
    pub fn recover(&self) -> bool {
        let Ok(listing) = fs::read_to_string(&self.path) else {
            return false;
        };

        // Whatever a damaged journal lists, nothing but a lock file is removed.
        let locks: Vec<&Path> = listing
            .lines()
            .map(Path::new)
            .filter(|path| path.extension() == Some("lock".as_ref()))
            .collect();
        if locks.iter().any(|lock| lock.exists()) {
            thread::sleep(GRACE_PERIOD);
            for lock in locks {
                let _ = fs::remove_file(lock);
            }
        }
        // From here on, a lock of one of those names is someone else's.
        self.empty();
        true
    }
}
