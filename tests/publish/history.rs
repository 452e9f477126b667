//! An older spec never undoes newer work by accident.

use std::fs;

use crate::repositories::{BUILD_IN_CLONE, CLONE, PUSH, REMOTE};
use crate::support::Sandbox;

#[test]
fn an_older_checkout_is_refused_until_it_pulls_or_consents() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    let newer_commit = sandbox.commit_spec();
    sandbox.run(PUSH).ok();
    sandbox.push_file("README.md", "Another writer came after\n");
    sandbox.clone_remote();
    let refusal = [&newer_commit[..12], "does not include", "--allow-rollback"];

    // A checkout that is merely behind.
    sandbox.git(&["switch", "--quiet", "--create", "late", "main^"]);
    sandbox.run(PUSH).fails(&refusal);

    // With work of its own, it may build a preview and nothing else.
    sandbox.edit("revision: main", "revision: v2");
    sandbox.commit_spec();
    sandbox.run(PUSH).fails(&refusal);
    sandbox
        .run(&["build", "--push", "--branch", "review"])
        .fails(&refusal);
    sandbox.run(BUILD_IN_CLONE).fails(&refusal);
    sandbox.run(&["build"]).ok();
    assert_eq!(sandbox.commit_count(REMOTE), 3);

    // One way out is to consent, and the other is to pull.
    sandbox
        .run(&["build", "--repo", CLONE, "--allow-rollback"])
        .ok();
    sandbox.git(&["merge", "--quiet", "--no-edit", "main"]);
    sandbox.run(PUSH).ok();
}

#[test]
fn a_reverted_commit_is_newer_work() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.commit_spec();
    sandbox.run(PUSH).ok();

    sandbox.git(&["revert", "--no-edit", "HEAD"]);

    sandbox.run(PUSH).ok().says(&["pushed"]);
}

#[test]
fn changes_published_without_a_commit_are_not_undone_by_a_clean_checkout() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(PUSH).ok().says(&["uncommitted changes"]);

    sandbox.edit("cpu: 3", "cpu: 2");

    sandbox
        .run(PUSH)
        .fails(&["never committed", "--allow-rollback"]);
}

#[test]
fn a_copy_of_the_spec_without_its_history_is_refused() {
    let sandbox = Sandbox::acme().published();
    fs::remove_dir_all(sandbox.path(".git")).unwrap();
    sandbox.run(PUSH).ok().says(&["no change"]);

    sandbox.edit("cpu: 2", "cpu: 3");

    sandbox.run(PUSH).fails(&["whole history"]);
}

/// libgit2 cannot open a SHA-256 repository.
#[test]
fn a_spec_repository_that_libgit2_cannot_open_is_still_guarded_against_rollback() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    sandbox.git(&["init", "-q", "-b", "main", "--object-format=sha256"]);
    sandbox.commit_spec();
    sandbox.edit("cpu: 2", "cpu: 3");
    let newer_commit = sandbox.commit_spec();
    sandbox.run(PUSH).ok();
    assert!(sandbox.last_message(REMOTE).ends_with(&newer_commit));

    sandbox.git(&["switch", "--quiet", "--detach", "main^"]);

    sandbox.run(PUSH).fails(&["--allow-rollback"]);
}
