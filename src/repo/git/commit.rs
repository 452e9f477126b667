//! Writes a commit, signed if git is configured to sign. No reference moves here.

use git2::{Commit, Oid, Signature};

use super::identity::CommitRole;
use super::object::FOLDER_MODE;
use super::program::Outcome;
use super::{Comparison, Repository, TargetFolder, pack};
use crate::text::{Result, error};

/// A commit that is yet to be written.
struct NewCommit<'a> {
    parent: Option<Commit<'a>>,
    tree: Oid,
    author: Signature<'a>,
    committer: Signature<'a>,
    message: &'a str,
}

impl Repository {
    /// Writes a commit that is `parent` with `folder` in it. `changed` is how that differs from the
    /// same folder of `parent`.
    pub fn commit(
        &self,
        parent: Option<Oid>,
        folder: &TargetFolder,
        changed: &Comparison,
        message: &str,
    ) -> Result<Oid> {
        // No object may name a missing one. So the folder is written and read back first, then come
        // the trees above it, and the commit last.
        pack::write(&self.git, &changed.objects)?;
        let written = self.git.find_tree(folder.snapshot.id())?.id();
        let parent = parent.map(|id| self.git.find_commit(id)).transpose()?;
        let old_root = parent.as_ref().map(Commit::tree_id);
        let tree = self.write_tree_with(old_root, folder.path, written)?;

        let commit = NewCommit {
            parent,
            tree,
            author: CommitRole::Author.identity(self)?,
            committer: CommitRole::Committer.identity(self)?,
            message,
        };
        if self.must_sign()? {
            self.write_signed(&commit)
        } else {
            self.write_unsigned(&commit)
        }
    }

    /// Writes a tree that is `base` with the tree `folder` at `path`.
    fn write_tree_with(&self, base: Option<Oid>, path: &str, folder: Oid) -> Result<Oid> {
        let base = self.find_tree(base)?;
        let mut builder = self.git.treebuilder(base.as_ref())?;

        if let Some((name, rest)) = path.split_once('/') {
            let old_child = builder.get(name)?.map(|child| child.id());
            let new_child = self.write_tree_with(old_child, rest, folder)?;
            builder.insert(name, new_child, FOLDER_MODE)?;
        } else {
            builder.insert(path, folder, FOLDER_MODE)?;
        }
        Ok(builder.write()?)
    }

    /// Whether `commit.gpgsign` is set. git itself is asked, since it knows places for
    /// configuration that libgit2 does not.
    fn must_sign(&self) -> Result<bool> {
        const SETTING: &str = "commit.gpgsign";

        let question = ["config", "--type=bool", "--default=false", SETTING];
        match self.program().run(&question) {
            Ok(Outcome::Succeeded { stdout, .. }) => Ok(stdout == "true"),
            Ok(Outcome::Failed { output }) => {
                Err(error(output).hint("correct git's configuration").into())
            }
            // Where git is not installed, libgit2 answers, so that a local build still works. It
            // gives an error for a setting that is absent, which means "do not sign".
            Err(_) => Ok(self.git.config()?.get_bool(SETTING).unwrap_or(false)),
        }
    }

    fn write_unsigned(&self, commit: &NewCommit) -> Result<Oid> {
        let tree = self.git.find_tree(commit.tree)?;
        let parents: Vec<&Commit> = commit.parent.iter().collect();
        let reference_to_move = None;
        Ok(self.git.commit(
            reference_to_move,
            &commit.author,
            &commit.committer,
            commit.message,
            &tree,
            &parents,
        )?)
    }

    /// Has the `git` program write the commit, since git knows how to call the user's GPG, SSH or
    /// X.509 signer.
    fn write_signed(&self, commit: &NewCommit) -> Result<Oid> {
        let tree = commit.tree.to_string();
        let parent = commit.parent.as_ref().map(|parent| parent.id().to_string());
        let mut arguments = vec!["commit-tree", "-S", &tree];
        if let Some(parent) = &parent {
            arguments.extend(["-p", parent]);
        }

        let outcome = self
            .program()
            .awaited("git to sign the commit".to_owned())
            .envs(CommitRole::Author.variables(&commit.author))
            .envs(CommitRole::Committer.variables(&commit.committer))
            .run_with_input(&arguments, commit.message)?;
        match outcome {
            Outcome::Succeeded { stdout, .. } => Ok(Oid::from_str(&stdout)?),
            Outcome::Failed { output } => {
                let message = format!("commit.gpgsign is set, and signing failed:\n{output}");
                let hint = "fix git's commit signing; nothing was committed";
                Err(error(message).hint(hint).into())
            }
        }
    }
}
