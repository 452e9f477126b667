//! An older spec never undoes newer work by accident.

use std::fs;
use std::os::unix::fs::symlink;

use crate::repositories::{BUILD_IN_CLONE, CLONE, PUSH, REMOTE};
use crate::support::fake_programs::{install_fake, run_with_fakes};
use crate::support::{Sandbox, run};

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

const CANNOT_TELL: &str = "cannot tell whether this build undoes newer work";

#[test]
fn a_shallow_clone_with_no_build_in_sight_says_that_it_cannot_judge() {
    let sandbox = Sandbox::acme().published();
    sandbox.push_file("README.md", "Another writer came after\n");
    sandbox.git(&["clone", "--quiet", "--depth=1", &sandbox.remote(), CLONE]);
    sandbox.edit("cpu: 2", "cpu: 3");

    let doubt = [CANNOT_TELL, "--unshallow"];
    sandbox.run(&["diff", "--repo", CLONE]).ok().says(&doubt);
    sandbox.run(BUILD_IN_CLONE).ok().says(&doubt);
}

#[test]
fn a_squashed_build_is_known_by_its_review_branch_or_else_doubted() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.commit_spec();
    sandbox.run(&["build", "--push", "--branch", "review"]).ok();
    let squash = ["commit-tree", "-p", "main", "-m", "Squash", "review^{tree}"];
    let squashed = sandbox.git_in(REMOTE, &squash);
    sandbox.git_in(REMOTE, &["update-ref", "refs/heads/main", &squashed]);
    sandbox.git(&["switch", "--quiet", "--detach", "main^"]);

    sandbox.run(PUSH).fails(&["does not include"]);

    sandbox.git_in(REMOTE, &["branch", "--delete", "--force", "review"]);
    sandbox.run(PUSH).ok().says(&[CANNOT_TELL]);
}

#[test]
fn a_spec_repository_that_git_distrusts_is_named_as_the_cause() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    let git = run(sandbox.command("sh").args(["-c", "command -v git"]), b"").stdout;
    let distrustful = format!(
        r#"[ "$1" = -C ] && export GIT_TEST_ASSUME_DIFFERENT_OWNER=1; exec {} "$@""#,
        git.trim()
    );
    install_fake(&sandbox, "git", &distrustful);

    run_with_fakes(&sandbox, PUSH)
        .fails(&[CANNOT_TELL, "dubious ownership", "safe.directory"])
        .never_says("--allow-rollback");
    run_with_fakes(&sandbox, &["check", "--deny-warnings"]).ok();
}

/// Publishes a change to the quota, which is committed after `prepare`. `spoil` then leaves
/// something uncommitted. Says whether the trailer calls the spec dirty.
fn is_dirty_after(prepare: impl Fn(&Sandbox), spoil: impl Fn(&Sandbox)) -> bool {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    prepare(&sandbox);
    sandbox.commit_spec();
    spoil(&sandbox);

    sandbox.run(PUSH).ok();
    sandbox.last_message(REMOTE).ends_with("-dirty")
}

const SETTINGS: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}\n";

/// Has an overlay read `shared/settings.yaml` by this path.
fn use_shared_file(sandbox: &Sandbox, path: &str) {
    sandbox.edit("dev: {}", "dev: { overlays: [extra] }");
    sandbox.write(
        "overlays/extra/overlay.yaml",
        format!("resources: [{path}]"),
    );
    sandbox.write("shared/settings.yaml", SETTINGS);
}

#[test]
fn the_trailer_is_dirty_whenever_a_file_that_the_build_read_is_uncommitted() {
    let by_path = |sandbox: &Sandbox| use_shared_file(sandbox, "../../shared/settings.yaml");
    let by_link = |sandbox: &Sandbox| {
        use_shared_file(sandbox, "link.yaml");
        let link = sandbox.path("overlays/extra/link.yaml");
        symlink("../../shared/settings.yaml", link).unwrap();
    };
    let ignored = |sandbox: &Sandbox| {
        by_path(sandbox);
        sandbox.write(".gitignore", "shared/\n");
    };
    let edit = |sandbox: &Sandbox| sandbox.write("shared/settings.yaml", format!("#\n{SETTINGS}"));
    let edit_another = |sandbox: &Sandbox| sandbox.write("shared/notes.txt", "unread\n");

    assert!(is_dirty_after(by_path, edit));
    assert!(is_dirty_after(by_link, edit));
    assert!(is_dirty_after(ignored, |_| ()));
    assert!(!is_dirty_after(by_path, edit_another));
}

#[test]
fn the_trailer_is_dirty_after_any_change_to_the_zones_catalogue() {
    const FILE: &str = "catalogue/distributions/k3s.yaml";
    let own_catalogue = |sandbox: &Sandbox| {
        sandbox.add_beside("admins:", "catalog: ./catalogue/");
        sandbox.write(FILE, include_str!("../../catalog/distributions/k3s.yaml"));
    };
    let edit = |sandbox: &Sandbox| sandbox.write(FILE, sandbox.read(FILE) + "# Edited\n");
    let delete = |sandbox: &Sandbox| fs::remove_file(sandbox.path(FILE)).unwrap();

    assert!(!is_dirty_after(own_catalogue, |_| ()));
    assert!(is_dirty_after(own_catalogue, edit));
    assert!(is_dirty_after(own_catalogue, delete));
}

#[test]
fn a_spec_that_an_outer_repository_ignores_is_not_called_committed() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    sandbox.write("../.gitignore", "*\n");
    sandbox.git_in("..", &["init", "--quiet"]);
    sandbox.git_in("..", &["commit", "--quiet", "--allow-empty", "-m", "First"]);

    sandbox.run(PUSH).ok().says(&["git ignores"]);
    assert!(sandbox.last_message(REMOTE).ends_with("-dirty"));
}

#[test]
fn sealed_files_that_git_ignores_are_not_called_committed() {
    let sandbox = Sandbox::acme();
    sandbox.write(".gitignore", "secrets/\n");
    let sandbox = sandbox.sealed();

    let warning = ["git ignores secrets", "not committed"];
    sandbox.run(&["check", "--locked"]).ok().says(&warning);
    sandbox.run(PUSH).ok().says(&warning);
    assert!(sandbox.last_message(REMOTE).ends_with("-dirty"));
}
