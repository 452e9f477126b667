//! The repositories around a sandbox: the spec's own, the preview, the remote, and a clone of it.
//!
//! Each is named by its path from the spec's folder.

use std::fs;

use crate::support::Sandbox;

pub const SPEC: &str = ".";
/// Where a plain `zonegen build` commits.
pub const PREVIEW: &str = "out/acme";
pub const REMOTE: &str = "../remote.git";
pub const CLONE: &str = "../clone";

pub const PUSH: &[&str] = &["build", "--push"];
pub const BUILD_IN_CLONE: &[&str] = &["build", "--repo", CLONE];

/// A built file, by its path in the preview, the remote or the clone.
pub const DEV_QUOTA: &str = "zone-acme/environments/shop/main/dev/namespace/quota.yaml";

impl Sandbox {
    /// Seals the secrets and locks the add-ons, then commits the spec and leaves no preview.
    pub fn sealed(self) -> Self {
        self.run(&["build"]).ok();
        fs::remove_dir_all(self.path("out")).unwrap();
        self.git(&["init", "--quiet", "--initial-branch=main"]);
        self.commit_spec();
        self
    }

    /// Sealed, and pushed to the remote.
    pub fn published(self) -> Self {
        let sandbox = self.sealed();
        sandbox.run(PUSH).ok();
        sandbox
    }

    /// Commits every change of the spec, and returns the commit.
    pub fn commit_spec(&self) -> String {
        self.git(&["add", "--all"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "Change the spec"]);
        self.tip(SPEC)
    }

    #[track_caller]
    pub fn git_in(&self, repository: &str, arguments: &[&str]) -> String {
        self.git(&[&["-C", repository], arguments].concat())
    }

    /// The commit of the branch `main`, or "" if there is none.
    pub fn tip(&self, repository: &str) -> String {
        let arguments = ["for-each-ref", "--format=%(objectname)", "refs/heads/main"];
        self.git_in(repository, &arguments)
    }

    /// How many commits the branch `main` has.
    pub fn commit_count(&self, repository: &str) -> usize {
        let count = self.git_in(repository, &["rev-list", "--count", "main"]);
        count.parse().unwrap()
    }

    pub fn last_message(&self, repository: &str) -> String {
        self.git_in(repository, &["log", "-1", "--format=%B"])
    }

    /// What a folder holds on the remote's `main`. The top folder is "".
    pub fn remote_listing(&self, folder: &str) -> Vec<String> {
        let tree = format!("main:{folder}");
        let listing = self.git_in(REMOTE, &["ls-tree", "--name-only", &tree]);
        listing.lines().map(str::to_owned).collect()
    }

    /// Makes [`CLONE`].
    pub fn clone_remote(&self) {
        self.git(&["clone", "--quiet", REMOTE, CLONE]);
    }

    /// Commits one file, as a person or the console would.
    pub fn commit_file(&self, repository: &str, path: &str, text: &str) {
        self.write(&format!("{repository}/{path}"), text);
        self.git_in(repository, &["add", path]);
        self.git_in(repository, &["commit", "-q", "-m", "Edit by hand"]);
    }

    /// Commits an edit to the preview that replaces every `old` in one file.
    #[track_caller]
    pub fn edit_preview(&self, path: &str, old: &str, new: &str) {
        let built = self.read(&format!("{PREVIEW}/{path}"));
        assert!(built.contains(old), "{path} has no {old:?}");
        self.commit_file(PREVIEW, path, &built.replace(old, new));
    }

    /// Another writer pushes one file to the remote.
    pub fn push_file(&self, path: &str, text: &str) {
        self.clone_remote();
        self.commit_file(CLONE, path, text);
        self.git_in(CLONE, &["push", "--quiet", "origin", "HEAD:main"]);
        fs::remove_dir_all(self.path(CLONE)).unwrap();
    }

    /// Sets an option in the user's own git configuration.
    pub fn configure_git(&self, key: &str, value: &str) {
        self.git(&["config", "--global", key, value]);
    }

    /// git finds no damage in the repository.
    #[track_caller]
    pub fn assert_valid(&self, repository: &str) {
        self.git_in(repository, &["fsck", "--strict", "--no-dangling"]);
    }

    /// The work tree and the index match the last commit.
    #[track_caller]
    pub fn assert_clean(&self, repository: &str) {
        assert_eq!(self.git_in(repository, &["status", "--porcelain"]), "");
    }
}
