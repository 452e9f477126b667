//! `build --repo` commits to the user's own clone, inside the zone's folder and nowhere else.

use std::fs;
use std::os::unix::fs::symlink;

use indoc::indoc;

use crate::repositories::{BUILD_IN_CLONE, CLONE, DEV_QUOTA, PUSH, REMOTE};
use crate::support::{Sandbox, run};

/// The remote has one commit, with a README, and the user has cloned it.
fn with_clone() -> Sandbox {
    let sandbox = Sandbox::acme().sealed();
    sandbox.push_file("README.md", "The zone\n");
    sandbox.clone_remote();
    sandbox
}

/// All that git says of the clone's uncommitted work.
fn work_in_progress(sandbox: &Sandbox) -> String {
    let status = sandbox.git_in(CLONE, &["status", "--porcelain"]);
    let unstaged = sandbox.git_in(CLONE, &["diff"]);
    let staged = sandbox.git_in(CLONE, &["diff", "--cached"]);
    format!("{status}\nunstaged:\n{unstaged}\nstaged:\n{staged}")
}

#[test]
fn staged_edited_and_untracked_files_of_a_clone_are_neither_committed_nor_touched() {
    let sandbox = with_clone();
    sandbox.commit_file(CLONE, "zone-acme-notes/old.txt", "old\n");
    sandbox.git_in(CLONE, &["rm", "--quiet", "zone-acme-notes/old.txt"]);
    sandbox.write("../clone/staged.txt", "staged\n");
    sandbox.git_in(CLONE, &["add", "staged.txt"]);
    sandbox.write("../clone/staged.txt", "staged, then edited\n");
    sandbox.write("../clone/README.md", "edited\n");
    sandbox.write("../clone/untracked.txt", "untracked\n");
    let before = work_in_progress(&sandbox);

    sandbox.run(BUILD_IN_CLONE).ok().says(&["main of ../clone"]);

    assert_eq!(work_in_progress(&sandbox), before);
    let committed = sandbox.git_in(CLONE, &["show", "--name-only", "--format="]);
    for path in committed.lines() {
        assert!(path.starts_with("zone-acme/"), "{path} was committed");
    }
    assert!(!sandbox.path("out").exists());

    // The commit holds just what zonegen itself would have pushed.
    sandbox.git_in(CLONE, &["push", "--quiet"]);
    sandbox.run(PUSH).ok().says(&["no change"]);
}

#[track_caller]
fn assert_build_commits_to_head_and_not_to_main(sandbox: &Sandbox, work_tree: &str) {
    sandbox.run(&["build", "--repo", work_tree]).ok();

    let on_head = sandbox.git_in(work_tree, &["rev-list", "--count", "HEAD"]);
    assert_eq!(on_head, "2");
    assert_eq!(sandbox.commit_count(CLONE), 1);
    sandbox.assert_clean(work_tree);
}

#[test]
fn a_clone_gets_the_commit_on_the_branch_that_it_has_checked_out() {
    let sandbox = with_clone();
    sandbox.git_in(CLONE, &["switch", "--quiet", "--create", "topic"]);
    assert_build_commits_to_head_and_not_to_main(&sandbox, CLONE);
}

#[test]
fn a_clone_gets_the_commit_on_its_detached_head() {
    let sandbox = with_clone();
    sandbox.git_in(CLONE, &["switch", "--quiet", "--detach"]);
    assert_build_commits_to_head_and_not_to_main(&sandbox, CLONE);
}

#[test]
fn a_linked_work_tree_gets_the_commit_on_its_own_branch() {
    let sandbox = with_clone();
    sandbox.git_in(CLONE, &["worktree", "add", "-q", "-b", "side", "../side"]);
    assert_build_commits_to_head_and_not_to_main(&sandbox, "../side");
}

#[test]
fn an_empty_repository_takes_a_build_on_the_zones_branch() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.git(&["init", "--quiet", "--initial-branch=master", "../empty"]);

    sandbox.run(&["build", "--repo", "../empty"]).ok();

    let branch = sandbox.git_in("../empty", &["branch", "--show-current"]);
    assert_eq!(branch, "main");
    sandbox.assert_clean("../empty");
}

#[test]
fn a_bare_repository_and_a_shallow_clone_of_it_take_a_build() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.run(&["build", "--repo", REMOTE]).ok();
    sandbox.push_file("README.md", "The zone\n");

    sandbox.git(&["clone", "--quiet", "--depth=1", &sandbox.remote(), CLONE]);
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(BUILD_IN_CLONE).ok();
    sandbox.git_in(CLONE, &["push", "--quiet"]);

    assert_eq!(sandbox.commit_count(REMOTE), 3);
    sandbox.assert_valid(REMOTE);
}

/// Builds in the clone, and then changes, adds and removes a file there. Returns the built tree.
fn build_and_edit_by_hand(sandbox: &Sandbox) -> String {
    sandbox.run(BUILD_IN_CLONE).ok();
    sandbox.write(&format!("{CLONE}/{DEV_QUOTA}"), "not: [yaml\n");
    sandbox.write("../clone/zone-acme/extra/notes.txt", "mine\n");
    fs::remove_file(sandbox.path("../clone/zone-acme/zonegen.yaml")).unwrap();
    committed_tree(sandbox)
}

fn committed_tree(sandbox: &Sandbox) -> String {
    sandbox.git_in(CLONE, &["rev-parse", "main^{tree}"])
}

#[track_caller]
fn assert_build_restores_and_warns_once(sandbox: &Sandbox, built_tree: &str) {
    sandbox.run(BUILD_IN_CLONE).ok().says(&[
        "overwrote hand edits",
        "dev/namespace/quota.yaml",
        "extra/notes.txt",
        "zonegen.yaml",
    ]);
    assert_eq!(committed_tree(sandbox), built_tree);
    sandbox.assert_clean(CLONE);

    sandbox.run(BUILD_IN_CLONE).ok().never_says("hand edits");
}

#[test]
fn uncommitted_hand_edits_are_overwritten_with_a_warning() {
    let sandbox = with_clone();
    let built_tree = build_and_edit_by_hand(&sandbox);

    assert_build_restores_and_warns_once(&sandbox, &built_tree);
}

#[test]
fn committed_hand_edits_are_overwritten_with_a_warning() {
    let sandbox = with_clone();
    let built_tree = build_and_edit_by_hand(&sandbox);
    sandbox.git_in(CLONE, &["add", "--all"]);
    sandbox.git_in(CLONE, &["commit", "--quiet", "--message", "Edit by hand"]);

    assert_build_restores_and_warns_once(&sandbox, &built_tree);
}

#[test]
fn a_link_in_the_folder_is_replaced_and_never_written_through() {
    let sandbox = with_clone();
    sandbox.run(BUILD_IN_CLONE).ok();
    let quota = sandbox.path(CLONE).join(DEV_QUOTA);
    fs::remove_file(&quota).unwrap();
    symlink(sandbox.path("../clone/README.md"), &quota).unwrap();

    sandbox.run(BUILD_IN_CLONE).ok();

    sandbox.assert_clean(CLONE);
}

/// A file that zonegen did not write stops every build and is kept, whether it is only on the
/// clone's disk, committed there, or on the remote.
#[track_caller]
fn assert_file_stops_the_build(path: &str, text: &str, reason: &str) {
    let sandbox = with_clone();
    let in_clone = format!("{CLONE}/{path}");

    sandbox.write(&in_clone, text);
    sandbox.run(BUILD_IN_CLONE).fails(&[reason]);

    sandbox.commit_file(CLONE, path, text);
    sandbox.git_in(CLONE, &["push", "--quiet"]);
    sandbox.run(BUILD_IN_CLONE).fails(&[reason]);
    sandbox
        .run(&["build", "--push", "--allow-delete", "all"])
        .fails(&[reason]);

    assert_eq!(sandbox.commit_count(CLONE), 2);
    assert_eq!(sandbox.commit_count(REMOTE), 2);
    assert_eq!(sandbox.read(&in_clone), text);
}

#[test]
fn a_folder_that_zonegen_did_not_write_is_refused() {
    let manifest = "kind: Deployment\n";
    assert_file_stops_the_build("zone-acme/app.yaml", manifest, "was not written by zonegen");
}

#[test]
fn the_folder_of_another_zone_is_refused() {
    let record = indoc! {"
        format: 1
        zone: other
    "};
    assert_file_stops_the_build("zone-acme/zonegen.yaml", record, "belongs to zone other");
}

#[test]
fn a_folder_whose_format_was_removed_is_refused() {
    assert_file_stops_the_build("zone-acme/zonegen.yaml", "zone: acme\n", "with no `format`");
}

#[test]
fn a_folder_in_a_later_format_is_refused() {
    let record = indoc! {"
        format: 99
        zone: acme
    "};
    assert_file_stops_the_build("zone-acme/zonegen.yaml", record, "newer zonegen");
}

#[test]
fn a_file_in_place_of_the_folder_is_refused() {
    assert_file_stops_the_build("zone-acme", "a file\n", "not a folder");
}

#[test]
fn a_new_target_path_is_refused_until_the_folder_is_copied() {
    let sandbox = with_clone();
    sandbox.run(BUILD_IN_CLONE).ok();

    sandbox.add_beside("repo:", "path: elsewhere");
    sandbox
        .run(BUILD_IN_CLONE)
        .fails(&["has this zone in zone-acme", "git mv"]);

    let mut copy = sandbox.command("cp");
    copy.current_dir(sandbox.path(CLONE));
    run(copy.args(["-R", "zone-acme", "elsewhere"]), b"").ok();
    sandbox.git_in(CLONE, &["rm", "--quiet", "zone-acme/zonegen.yaml"]);
    sandbox.git_in(CLONE, &["add", "elsewhere"]);
    sandbox.git_in(CLONE, &["commit", "--quiet", "--message", "Copy the zone"]);
    sandbox
        .run(BUILD_IN_CLONE)
        .ok()
        .says(&["zonegen bootstrap"]);
}

#[test]
fn a_folder_that_was_moved_away_from_argo_cd_is_refused_before_it_is_pushed() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    sandbox.add_beside("repo:", "path: elsewhere");
    sandbox.git_in(CLONE, &["mv", "zone-acme", "elsewhere"]);
    sandbox.git_in(CLONE, &["commit", "--quiet", "--message", "Move the zone"]);

    sandbox
        .run(BUILD_IN_CLONE)
        .fails(&["deletes every environment"]);
}

#[test]
fn a_folder_that_is_no_clone_is_refused() {
    let sandbox = Sandbox::acme().sealed();
    sandbox
        .run(&["build", "--repo", "../missing"])
        .fails(&["cannot open", "../missing"]);
    sandbox
        .run(&["build", "--repo", "zones"])
        .fails(&["top folder of a clone"]);
}

#[test]
fn a_clone_in_which_git_is_running_is_refused() {
    let sandbox = with_clone();
    sandbox.write("../clone/.git/index.lock", sandbox.tip(CLONE) + "\n");

    sandbox.run(BUILD_IN_CLONE).fails(&["another git process"]);
    assert_eq!(sandbox.commit_count(CLONE), 1);
}

#[test]
fn a_clone_in_the_middle_of_a_merge_is_refused() {
    let sandbox = with_clone();
    sandbox.write("../clone/.git/MERGE_HEAD", sandbox.tip(CLONE) + "\n");

    sandbox.run(BUILD_IN_CLONE).fails(&["merge or rebase"]);
    assert_eq!(sandbox.commit_count(CLONE), 1);
}
