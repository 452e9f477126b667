//! The repositories around a sandbox: the spec's own, the remote, and clones of it.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::Sandbox;

pub const OUT: &str = "out/acme";
pub const REMOTE: &str = "../remote.git";
pub const CLONE: &str = "../clone";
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

    pub fn published(self) -> Self {
        let sandbox = self.sealed();
        sandbox.run(&["build", "--push"]).ok();
        sandbox
    }

    pub fn commit_spec(&self) -> String {
        self.git(&["add", "--all"]);
        self.git(&[
            "commit",
            "--quiet",
            "--allow-empty",
            "--message",
            "Change the spec",
        ]);
        self.tip(".")
    }

    #[track_caller]
    pub fn git_in(&self, repository: &str, arguments: &[&str]) -> String {
        self.git(&[&["-C", repository], arguments].concat())
    }

    /// The commit of the branch `main`, or nothing.
    pub fn tip(&self, repository: &str) -> String {
        self.git_in(
            repository,
            &["for-each-ref", "--format=%(objectname)", "refs/heads/main"],
        )
    }

    pub fn commit_count(&self, repository: &str) -> usize {
        self.git_in(repository, &["rev-list", "--count", "main"])
            .parse()
            .unwrap()
    }

    pub fn clone_remote(&self) {
        self.git(&["clone", "--quiet", REMOTE, CLONE]);
    }

    /// Commits one file, as a person or the console would.
    pub fn commit_file(&self, repository: &str, path: &str, text: &str) {
        self.write(&format!("{repository}/{path}"), text);
        self.git_in(repository, &["add", path]);
        self.git_in(
            repository,
            &["commit", "--quiet", "--message", "Edit by hand"],
        );
    }

    pub fn push_file(&self, path: &str, text: &str) {
        self.clone_remote();
        self.commit_file(CLONE, path, text);
        self.git_in(CLONE, &["push", "--quiet", "origin", "HEAD:main"]);
        fs::remove_dir_all(self.path(CLONE)).unwrap();
    }

    pub fn configure(&self, key: &str, value: &str) {
        self.git(&["config", "--global", key, value]);
    }

    /// An executable shell script beside the spec repository. A child writes it, since a file that this process
    /// had open for writing while another test forked could not be run.
    pub fn script(&self, path: &str, body: &str) -> String {
        let path = self.outside(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut writer = self.command("sh");
        writer.args(["-c", "cat > \"$0\""]).arg(&path);
        crate::support::run(&mut writer, format!("#!/bin/sh\n{body}\n").as_bytes()).ok();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.display().to_string()
    }

    #[track_caller]
    pub fn assert_valid(&self, repository: &str) {
        self.git_in(repository, &["fsck", "--strict", "--no-dangling"]);
    }

    #[track_caller]
    pub fn assert_clean(&self, repository: &str) {
        assert_eq!(self.git_in(repository, &["status", "--porcelain"]), "");
    }
}

/// Every file below a folder, with its bytes.
pub fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.extend(files(&entry.path()));
        } else {
            found.insert(entry.path(), fs::read(entry.path()).unwrap_or_default());
        }
    }
    found
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let happened = (0..6000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        holds()
    });
    assert!(happened, "waited in vain until {what}");
}
