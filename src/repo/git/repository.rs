//! A local repository that zonegen commits to: `out/<zone>`, or the user's own clone.
//!
//! Objects are written first, then one reference moves, then the files follow. Killed at any point,
//! the repository is valid at the old commit or the new, and the next run finishes the job.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use git2::{ErrorCode, Oid, RepositoryState, Signature, Time};

use super::program::Git;
use super::tree::FOLDER_MODE;
use super::{Comparison, Snapshot, pack};
use crate::text::{Context, Result, error};

/// Exists while zonegen may hold one of git's lock files, and lists them.
const JOURNAL: &str = "zonegen-journal";

pub struct Repository {
    pub(super) git: git2::Repository,
    /// Whether the last run was killed while it was changing the repository.
    pub was_interrupted: bool,
    _lock: Option<File>,
}

impl Repository {
    /// Opens a repository to read it.
    pub fn open(path: &Path) -> Result<Self> {
        // Objects are hashed as they are written; reading each back through SHA-1 again only costs time.
        git2::opts::strict_hash_verification(false);
        let git = git2::Repository::open(path).map_err(|cause| {
            let hint = match cause.code() {
                ErrorCode::NotFound => "give the top folder of a clone; a folder in out/ may simply be deleted",
                ErrorCode::Owner => "run zonegen as its owner, or list it in git's safe.directory",
                _ => "zonegen cannot use SHA-256, reftable or partial repositories: make a plain clone",
            };
            error(format!("cannot open the git repository {}: {}", path.display(), cause.message())).hint(hint)
        })?;
        Ok(Self {
            was_interrupted: git.path().join(JOURNAL).exists(),
            git,
            _lock: None,
        })
    }

    /// Opens a repository to change it, once no other zonegen does, and clears up after one that was killed.
    pub fn lock(path: &Path) -> Result<Self> {
        let git = Self::open(path)?.git;
        let folder = File::open(git.commondir()).and_then(|folder| folder.lock().map(|()| folder));
        let lock = folder.context(|| format!("cannot lock {}", path.display()))?;
        let journal = fs::read_to_string(git.path().join(JOURNAL)).ok();
        let stale: Vec<&Path> = journal
            .iter()
            .flat_map(|it| it.lines())
            .map(Path::new)
            .filter(|it| it.extension() == Some("lock".as_ref()))
            .collect();
        if stale.iter().any(|path| path.exists()) {
            // A git that outlived the killed run may be about to release it.
            std::thread::sleep(Duration::from_millis(300));
            stale.iter().for_each(|path| drop(fs::remove_file(path)));
        }
        Ok(Self {
            git,
            was_interrupted: journal.is_some(),
            _lock: Some(lock),
        })
    }

    /// Makes an empty repository beside `path` and moves it in, so that there is never half of one.
    pub fn create(path: &Path, branch: &str, url: &str) -> Result<()> {
        let parent = path.parent().unwrap_or(path);
        let cannot = || format!("cannot create {}", path.display());
        fs::create_dir_all(parent).context(cannot)?;
        // Keeps out/ out of the spec repository, whatever its .gitignore says.
        fs::write(parent.join(".gitignore"), "*\n").context(cannot)?;
        let scratch = tempfile::tempdir_in(parent).context(cannot)?;
        let new = scratch.path().join("new");
        git2::Repository::init_opts(
            &new,
            git2::RepositoryInitOptions::new()
                .initial_head(branch)
                .origin_url(url)
                .external_template(false),
        )?;
        fs::rename(&new, path).context(cannot)
    }

    /// The reference that a commit moves: the checked-out branch, or `branch` where nothing is checked out.
    pub fn working_reference(&self, branch: &str) -> Result<String> {
        if self.git.state() != RepositoryState::Clean {
            return Err(error("a merge or rebase is under way in the target")
                .hint("finish or abort it first")
                .into());
        }
        let head = self.git.find_reference("HEAD")?;
        let is_empty = self.git.references()?.next().is_none();
        Ok(match head.symbolic_target()? {
            _ if self.git.is_bare() => format!("refs/heads/{branch}"),
            Some(_) if is_empty => format!("refs/heads/{branch}"),
            checked_out => checked_out.unwrap_or("HEAD").to_owned(),
        })
    }

    pub fn tip(&self, reference: &str) -> Result<Option<Oid>> {
        match self.git.refname_to_id(reference) {
            Err(cause) if cause.code() == ErrorCode::NotFound => Ok(None),
            found => Ok(Some(found?)),
        }
    }

    pub fn is_ancestor(&self, ancestor: Oid, of: Oid) -> bool {
        ancestor == of || self.git.graph_descendant_of(of, ancestor).unwrap_or(false)
    }

    /// The id and mode of whatever is at `path` in a commit.
    fn entry(&self, commit: Option<Oid>, path: &str) -> Result<Option<(Oid, i32)>> {
        let Some(commit) = commit else {
            return Ok(None);
        };
        match self
            .git
            .find_commit(commit)?
            .tree()?
            .get_path(Path::new(path))
        {
            Err(cause) if cause.code() == ErrorCode::NotFound => Ok(None),
            found => Ok(Some(found.map(|entry| (entry.id(), entry.filemode()))?)),
        }
    }

    /// The tree at `path` in a commit. A file in its way is an error.
    pub fn folder(&self, commit: Option<Oid>, path: &str) -> Result<Option<Oid>> {
        let mut found = None;
        for end in path
            .match_indices('/')
            .map(|(slash, _)| slash)
            .chain([path.len()])
        {
            found = self.entry(commit, &path[..end])?;
            if found.is_some_and(|(_, mode)| mode != FOLDER_MODE) {
                let taken = error(format!("{} in the target is not a folder", &path[..end]));
                return Err(taken.hint("set another `target.path`").into());
            }
        }
        Ok(found.map(|(id, _)| id))
    }

    pub fn read(&self, commit: Option<Oid>, path: &str) -> Result<Option<String>> {
        let blob = self
            .entry(commit, path)?
            .filter(|(_, mode)| *mode != FOLDER_MODE)
            .map(|(id, _)| self.git.find_blob(id));
        Ok(blob
            .transpose()?
            .map(|blob| String::from_utf8_lossy(blob.content()).into_owned()))
    }

    pub fn compare<'a>(
        &self,
        snapshot: &'a Snapshot,
        folder: Option<Oid>,
    ) -> Result<Comparison<'a>> {
        snapshot.compare(Some(&self.git), folder)
    }

    /// The paths in which two trees differ.
    pub fn differences(&self, old: Option<Oid>, new: Option<Oid>) -> Result<Vec<String>> {
        if old == new {
            return Ok(Vec::new());
        }
        let [old, new] = [old, new].map(|id| id.map(|id| self.git.find_tree(id)).transpose());
        let diff = self
            .git
            .diff_tree_to_tree(old?.as_ref(), new?.as_ref(), None)?;
        Ok(diff
            .deltas()
            .filter_map(|delta| Some(delta.new_file().path()?.to_string_lossy().into_owned()))
            .collect())
    }

    /// Writes a commit that is `parent` with the snapshot at `path`. No reference moves.
    pub fn commit(
        &self,
        parent: Option<Oid>,
        path: &str,
        snapshot: &Snapshot,
        changed: &Comparison,
        message: &str,
    ) -> Result<Oid> {
        pack::write(&self.git, &changed.objects)?;
        let parent = parent.map(|id| self.git.find_commit(id)).transpose()?;
        let tree = self.graft(
            parent.as_ref().map(git2::Commit::tree_id),
            path,
            snapshot.id(),
        )?;
        let fallback = |_| Signature::now("zonegen", "zonegen@localhost");
        let author = self
            .identity("AUTHOR")
            .map_or_else(|| self.git.author_from_env().or_else(fallback), Ok)?;
        let committer = self
            .identity("COMMITTER")
            .map_or_else(|| self.git.committer_from_env().or_else(fallback), Ok)?;
        if !self.must_sign()? {
            return Ok(self.git.commit(
                None,
                &author,
                &committer,
                message,
                &self.git.find_tree(tree)?,
                &Vec::from_iter(&parent),
            )?);
        }
        let mut git = Git::new(self.git.path());
        for (role, who) in [("AUTHOR", &author), ("COMMITTER", &committer)] {
            git.0.env(
                format!("GIT_{role}_NAME"),
                &*String::from_utf8_lossy(who.name_bytes()),
            );
            git.0.env(
                format!("GIT_{role}_EMAIL"),
                &*String::from_utf8_lossy(who.email_bytes()),
            );
        }
        let (tree, parent) = (
            tree.to_string(),
            parent.map(|parent| parent.id().to_string()),
        );
        let arguments: Vec<&str> = ["commit-tree", "-S", &tree]
            .into_iter()
            .chain(parent.iter().flat_map(|id| ["-p", id]))
            .collect();
        let id = git.run(&arguments, message)?.map_err(|said| {
            error(format!(
                "commit.gpgsign is set, and signing failed:\n{said}"
            ))
            .hint("mend the signer; nothing was committed")
        })?;
        Ok(id.parse()?)
    }

    /// git itself is asked, since it knows places for configuration that libgit2 does not.
    fn identity(&self, role: &str) -> Option<Signature<'static>> {
        let question = [
            "-c",
            "user.useConfigOnly=true",
            "var",
            &format!("GIT_{role}_IDENT"),
        ];
        let answer = Git::new(self.git.path()).run(&question, "").ok()?.ok()?;
        let (name, rest) = answer.split_once(" <")?;
        let (email, when) = rest.split_once("> ")?;
        let (seconds, offset) = when.split_once(' ')?;
        let offset: i32 = offset.parse().ok()?;
        Signature::new(
            name,
            email,
            &Time::new(seconds.parse().ok()?, offset / 100 * 60 + offset % 100),
        )
        .ok()
    }

    /// As for [`Self::identity`], libgit2 answers only where there is no git.
    fn must_sign(&self) -> Result<bool> {
        match Git::new(self.git.path()).run(
            &["config", "--type=bool", "--default=false", "commit.gpgsign"],
            "",
        ) {
            Ok(answer) => Ok(answer
                .map_err(|said| error(said).hint("correct git's configuration"))?
                == "true"),
            Err(_) => Ok(self
                .git
                .config()?
                .get_bool("commit.gpgsign")
                .unwrap_or(false)),
        }
    }

    fn graft(&self, base: Option<Oid>, path: &str, folder: Oid) -> Result<Oid> {
        let base = base.map(|id| self.git.find_tree(id)).transpose()?;
        let mut builder = self.git.treebuilder(base.as_ref())?;
        let (name, id) = match path.split_once('/') {
            Some((name, rest)) => (
                name,
                self.graft(builder.get(name)?.map(|entry| entry.id()), rest, folder)?,
            ),
            None => (path, folder),
        };
        builder.insert(name, id, FOLDER_MODE)?;
        Ok(builder.write()?)
    }

    /// Runs `change`, which may take git's locks on the index, HEAD and `reference`.
    pub(super) fn journaled<T>(
        &self,
        reference: &str,
        change: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (own, common) = (self.git.path(), self.git.commondir());
        let locks: [PathBuf; 3] = [
            own.join("index.lock"),
            own.join("HEAD.lock"),
            common.join(format!("{reference}.lock")),
        ];
        if let Some(held) = locks.iter().find(|lock| lock.exists()) {
            let busy = error(format!("another git process holds {}", held.display()));
            return Err(busy
                .hint("let it finish; if none is running, delete the file")
                .into());
        }
        let journal = own.join(JOURNAL);
        let text: String = locks
            .iter()
            .map(|lock| format!("{}\n", lock.display()))
            .collect();
        fs::write(&journal, text).context(|| format!("cannot write {}", journal.display()))?;
        let result = change();
        // After a failure, or an earlier kill, the files may still lag behind the commit: an empty journal says so.
        let _ = if result.is_ok() {
            fs::remove_file(&journal)
        } else {
            fs::write(&journal, "")
        };
        result
    }

    /// Moves `reference` from `old` to `new`, unless someone else has moved it.
    pub(super) fn advance(&self, reference: &str, old: Option<Oid>, new: Oid) -> Result<()> {
        if !self.git.is_bare() && reference != "HEAD" && self.tip("HEAD")?.is_none() {
            self.git.set_head(reference)?;
        }
        match old {
            Some(old) => self
                .git
                .reference_matching(reference, new, true, old, "zonegen build")?,
            None => self.git.reference(reference, new, false, "zonegen build")?,
        };
        Ok(())
    }
}
