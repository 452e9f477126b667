//! A build is guarded against the commit that Argo CD reads, wherever the spec now points.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use crate::repositories::{BUILD_IN_CLONE, CLONE, DEV_QUOTA, PREVIEW, PUSH, REMOTE};
use crate::support::{Sandbox, ZONE_FILE};

const DIFF: &[&str] = &["diff", "--remote"];
const PUSH_ALLOWING_ALL: &[&str] = &["build", "--push", "--allow-delete", "all"];
const PROTECTED: &[&str] = &["protected environment", "shop/prod"];

fn with_protected_prod() -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.edit("prod: {}", "prod: { protected: true }");
    sandbox.published()
}

/// As in a CI job, which starts from a new checkout.
fn forget_preview(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.path("out")).unwrap();
}

fn remote_branches(sandbox: &Sandbox) -> String {
    sandbox.git_in(REMOTE, &["for-each-ref", "--format=%(refname:short)"])
}

#[test]
fn a_new_branch_is_compared_with_the_one_that_has_the_zone() {
    let sandbox = with_protected_prod();
    forget_preview(&sandbox);
    sandbox.add_beside("repo:", "branch: live");
    sandbox.remove_setting("prod:");

    sandbox.run(DIFF).ok().says(&["shop/prod on main: delete"]);
    sandbox.run(PUSH_ALLOWING_ALL).fails(PROTECTED);
    assert_eq!(remote_branches(&sandbox), "main");
}

#[test]
fn a_zone_moves_to_a_new_branch_with_all_that_the_old_one_held() {
    let sandbox = with_protected_prod();
    sandbox.push_file("shop/main/dev/values.yaml", "from: console\n");
    let main = sandbox.tip(REMOTE);
    sandbox.add_beside("repo:", "branch: live");
    sandbox.commit_spec();

    sandbox
        .run(PUSH_ALLOWING_ALL)
        .ok()
        .says(&["last published for main of", "bootstrap --force"]);

    assert_eq!(sandbox.tip(REMOTE), main);
    assert_eq!(sandbox.git_in(REMOTE, &["rev-parse", "live^"]), main);
    sandbox.run(PUSH).ok().never_says("warning");
}

#[test]
fn an_older_branch_is_compared_with_the_one_that_has_the_zone() {
    let sandbox = Sandbox::acme().published();
    sandbox.git_in(REMOTE, &["branch", "older", "main"]);
    sandbox.edit("prod: {}", "prod: { protected: true }");
    sandbox.run(PUSH).ok();
    forget_preview(&sandbox);

    sandbox.add_beside("repo:", "branch: older");
    sandbox.remove_setting("prod:");

    sandbox.run(PUSH_ALLOWING_ALL).fails(PROTECTED);
    let diff = sandbox.run(&["diff", "--remote", "--format", "json"]).ok();
    let deletions = diff.json()["zones"][0]["deletions"].clone();
    let is_protected = |deletion: &serde_json::Value| deletion["protected"] == true;
    assert!(deletions.as_array().unwrap().iter().any(is_protected));
}

#[test]
fn a_return_to_an_earlier_branch_is_compared_with_the_later_one() {
    let sandbox = Sandbox::acme().published();
    sandbox.add_beside("repo:", "branch: live");
    sandbox.edit("prod: {}", "prod: { protected: true }");
    sandbox.commit_spec();
    sandbox.run(PUSH_ALLOWING_ALL).ok();
    forget_preview(&sandbox);

    sandbox.remove_setting("branch: live");
    sandbox.remove_setting("prod:");

    sandbox.run(PUSH_ALLOWING_ALL).fails(PROTECTED);
    sandbox.run(DIFF).ok().says(&["compared with live of"]);
}

#[test]
fn review_branches_and_backups_are_not_taken_for_the_live_one() {
    let sandbox = Sandbox::acme().published();
    sandbox.git_in(REMOTE, &["branch", "backup", "main"]);
    sandbox.edit("prod: {}", "prod: { protected: true }");
    sandbox.run(&["build", "--push", "--branch", "review"]).ok();

    sandbox.remove_setting("prod:");

    sandbox.run(PUSH_ALLOWING_ALL).ok().never_says("compared");
}

#[test]
fn a_review_build_never_repoints_the_live_branch() {
    let sandbox = with_protected_prod();
    sandbox.add_beside("repo:", "branch: live");
    let push_to = |branch| sandbox.run(&[PUSH_ALLOWING_ALL, &["--branch", branch]].concat());

    push_to("review").fails(&["no branch live to merge this build into"]);
    sandbox.git_in(REMOTE, &["branch", "live", "main"]);
    push_to("main").fails(&["Argo CD may be reading main"]);
    assert_eq!(sandbox.commit_count(REMOTE), 1);
}

#[test]
fn a_branch_that_was_renamed_on_the_server_is_not_started_anew() {
    let sandbox = with_protected_prod();
    sandbox.git_in(REMOTE, &["branch", "--move", "main", "trunk"]);
    let renamed = ["no branch main", "`target.branch: trunk`"];

    sandbox.run(PUSH).fails(&renamed);
    forget_preview(&sandbox);
    sandbox.run(PUSH).fails(&renamed);
    sandbox.run(DIFF).fails(&renamed);
    assert_eq!(remote_branches(&sandbox), "trunk");

    sandbox.add_beside("repo:", "branch: trunk");
    sandbox.run(PUSH_ALLOWING_ALL).ok();
}

#[test]
fn an_emptied_remote_stops_a_push_until_the_preview_is_deleted() {
    let sandbox = with_protected_prod();
    sandbox.git_in(REMOTE, &["update-ref", "-d", "refs/heads/main"]);

    for _ in 0..2 {
        sandbox.run(PUSH).fails(&["is gone", "delete out/acme"]);
    }
    forget_preview(&sandbox);
    sandbox.run(PUSH).ok();
}

#[test]
fn a_branch_that_was_forced_to_before_the_zone_is_compared_with_what_was_seen() {
    let sandbox = Sandbox::acme();
    sandbox.push_file("README.md", "The zone\n");
    sandbox.edit("prod: {}", "prod: { protected: true }");
    let sandbox = sandbox.published();
    sandbox.git_in(REMOTE, &["update-ref", "refs/heads/main", "main^"]);

    let spec = sandbox.read(ZONE_FILE);
    sandbox.remove_setting("prod:");
    sandbox.run(PUSH_ALLOWING_ALL).fails(PROTECTED);

    sandbox.write(ZONE_FILE, spec);
    sandbox.run(&[DIFF, &["--exit-code"]].concat()).exits(3);
    sandbox.run(PUSH).ok().says(&["pushed"]);
}

#[test]
fn a_new_repository_is_compared_with_what_was_seen_in_the_old_one() {
    let sandbox = with_protected_prod();
    sandbox.git(&["init", "--quiet", "--bare", "../other.git"]);
    sandbox.edit("remote.git", "other.git");
    let spec = sandbox.read(ZONE_FILE);

    sandbox.remove_setting("prod:");
    sandbox.run(DIFF).ok().says(&["shop/prod on main: delete"]);
    sandbox.run(PUSH_ALLOWING_ALL).fails(PROTECTED);

    sandbox.write(ZONE_FILE, spec);
    sandbox.run(PUSH_ALLOWING_ALL).ok();
    sandbox.run(PUSH).ok().never_says("warning");
}

#[test]
fn a_clone_is_never_repointed_away_from_where_it_is_pushed() {
    let sandbox = with_protected_prod();
    sandbox.git_in(REMOTE, &["branch", "older", "main"]);
    sandbox.clone_remote();
    let build = [BUILD_IN_CLONE, &["--allow-delete", "all"]].concat();
    let spec = sandbox.read(ZONE_FILE);

    sandbox.edit("remote.git", "other.git");
    sandbox.run(&build).fails(&["set `target.repo` back"]);

    sandbox.write(ZONE_FILE, spec);
    sandbox.add_beside("repo:", "branch: older");
    for switch in [&["main"][..], &["--detach"], &["--create", "topic"]] {
        sandbox.git_in(CLONE, &[&["switch", "--quiet"], switch].concat());
        sandbox.run(&build).fails(&["set `target.branch` back"]);
    }

    sandbox.git_in(CLONE, &["switch", "--quiet", "older"]);
    sandbox.run(&build).ok().says(&["older of ../clone"]);
}

#[test]
fn a_clone_that_is_not_at_the_watched_tip_is_compared_with_it() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    sandbox.edit("prod: {}", "prod: { protected: true }");
    sandbox.run(PUSH).ok();
    sandbox.git_in(CLONE, &["fetch", "--quiet"]);
    sandbox.remove_setting("prod:");

    for switch in [&["main"][..], &["--detach"], &["--create", "topic"]] {
        sandbox.git_in(CLONE, &[&["switch", "--quiet"], switch].concat());
        sandbox
            .run(&[BUILD_IN_CLONE, &["--allow-delete", "all"]].concat())
            .fails(PROTECTED);
        sandbox.run(&["diff", "--repo", CLONE]).ok().says(PROTECTED);
    }
}

#[test]
fn a_folder_that_was_removed_by_hand_and_not_pushed_is_still_guarded() {
    for folder in ["zone-acme", "zone-acme/environments/shop/main/prod"] {
        let sandbox = with_protected_prod();
        sandbox.clone_remote();
        sandbox.git_in(CLONE, &["rm", "--quiet", "-r", folder]);
        sandbox.git_in(CLONE, &["commit", "--quiet", "--message", "Tidy up"]);
        sandbox.remove_setting("prod:");

        sandbox.run(&["diff", "--repo", CLONE]).ok().says(PROTECTED);
        sandbox.run(BUILD_IN_CLONE).fails(PROTECTED);
    }
}

#[test]
fn what_an_unpushed_build_does_to_spare_something_does_not_count() {
    let claim = "{ apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: uploads }, \
        spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } } }";
    let spared = "uploads, annotations: { argocd.argoproj.io/sync-options: Prune=false }";
    let sandbox = with_protected_prod();
    sandbox.set_overlay(claim, "");
    sandbox.run(PUSH).ok();
    sandbox.clone_remote();

    sandbox.set_overlay(&claim.replace("uploads", spared), "");
    sandbox.edit("protected: true", "protected: false");
    sandbox.run(BUILD_IN_CLONE).ok();

    sandbox.set_overlay("", "");
    sandbox
        .run(BUILD_IN_CLONE)
        .fails(&["--allow-delete shop/dev/uploads"]);
    sandbox.remove_setting("prod:");
    sandbox
        .run(&[BUILD_IN_CLONE, &["--allow-delete", "all"]].concat())
        .fails(PROTECTED);
}

#[test]
fn consent_that_an_unpushed_build_had_is_not_asked_again() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    sandbox.remove_setting("dev:");
    sandbox
        .run(&[BUILD_IN_CLONE, &["--allow-delete", "shop/dev"]].concat())
        .ok();

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(BUILD_IN_CLONE).ok().says(&["update shop/prod"]);
}

#[test]
fn consent_to_very_many_deletions_is_not_asked_again() {
    let sandbox = Sandbox::acme();
    let without_previews = sandbox.read(ZONE_FILE);
    for number in 0..55 {
        sandbox.add_beside("dev:", &format!("preview{number}: {{}}"));
    }
    let sandbox = sandbox.published();
    sandbox.clone_remote();
    sandbox.write(ZONE_FILE, without_previews);
    let consenting = [BUILD_IN_CLONE, &["--allow-delete", "all"]].concat();
    sandbox.run(&consenting).ok();

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(BUILD_IN_CLONE).ok();
}

#[test]
fn a_new_path_is_refused_where_the_history_has_no_build() {
    let sandbox = Sandbox::acme().published();
    sandbox.push_file("README.md", "The zone\n");
    sandbox.git(&["clone", "--quiet", "--depth=1", &sandbox.remote(), CLONE]);
    sandbox.add_beside("repo:", "path: zones-live/acme");

    let refusal = ["has this zone in zone-acme"];
    sandbox.run(BUILD_IN_CLONE).fails(&refusal);
    sandbox.add_beside("repo:", "branch: live");
    sandbox.run(PUSH).fails(&refusal);
}

#[test]
fn a_renamed_zone_is_told_that_argo_cd_reads_the_old_folder() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("name: acme", "name: beta");
    sandbox.git(&["mv", "zones/acme", "zones/beta"]);
    sandbox.git(&["mv", "secrets/acme", "secrets/beta"]);

    let warning = ["still has zone acme in zone-acme", "if acme was renamed"];
    sandbox.run(DIFF).ok().says(&warning);
    sandbox.run(PUSH).ok().says(&warning);
}

#[test]
fn a_preview_that_is_a_link_or_holds_someones_commit_is_left_alone() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    sandbox.commit_file(CLONE, "README.md", "Not pushed yet\n");
    let unpushed = sandbox.tip(CLONE);
    fs::remove_dir_all(sandbox.path(PREVIEW)).unwrap();
    sandbox.edit("cpu: 2", "cpu: 3");

    symlink(sandbox.path(CLONE), sandbox.path(PREVIEW)).unwrap();
    sandbox.run(PUSH).fails(&["out/acme is a link"]);
    sandbox.run(&["build"]).fails(&["out/acme is a link"]);

    fs::remove_file(sandbox.path(PREVIEW)).unwrap();
    fs::rename(sandbox.path(CLONE), sandbox.path(PREVIEW)).unwrap();
    sandbox.run(PUSH).fails(&[&unpushed[..7], "use --repo"]);

    assert_eq!(sandbox.tip(PREVIEW), unpushed);
    assert_eq!(sandbox.commit_count(REMOTE), 1);
}

#[test]
fn a_clone_with_windows_line_breaks_has_no_drift() {
    let sandbox = Sandbox::acme().published();
    sandbox.configure_git("core.autocrlf", "true");
    sandbox.clone_remote();
    assert!(sandbox.read(&format!("{CLONE}/{DEV_QUOTA}")).contains('\r'));

    sandbox.run(&["diff", "--repo", CLONE, "--exit-code"]).ok();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(BUILD_IN_CLONE).ok().never_says("hand edits");
    sandbox.assert_clean(CLONE);
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_text_is_drift_like_any_other() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    let name = OsStr::from_bytes(b"caf\xe9.txt");
    fs::write(sandbox.path("../clone/zone-acme").join(name), "notes\n").unwrap();
    sandbox.git_in(CLONE, &["add", "--all"]);
    sandbox.git_in(CLONE, &["commit", "--quiet", "--message", "Add notes"]);

    sandbox.run(BUILD_IN_CLONE).ok().says(&["hand edits"]);
    sandbox.assert_clean(CLONE);
}

#[test]
fn an_interrupted_build_does_not_make_someone_elses_folder_ours() {
    let sandbox = Sandbox::acme();
    sandbox.clone_remote();
    let notes = format!("{CLONE}/zone-acme/notes.txt");
    sandbox.write(&notes, "Not committed\n");
    sandbox.write(&format!("{CLONE}/.git/zonegen-journal"), "");

    let build = sandbox.run(BUILD_IN_CLONE);
    build.fails(&["was not written by zonegen"]);
    assert_eq!(sandbox.read(&notes), "Not committed\n");
}

#[test]
fn a_fetch_does_not_forget_that_a_build_was_interrupted() {
    let sandbox = Sandbox::acme().published();
    sandbox.push_file("README.md", "Something to fetch\n");
    // What a build leaves if it fails after moving the branch.
    sandbox.write("out/acme/.git/zonegen-journal", "");
    sandbox.write(&format!("{PREVIEW}/{DEV_QUOTA}"), "");

    sandbox.run(DIFF).ok();

    sandbox.run(&["build"]).ok().never_says("hand edits");
    sandbox.assert_clean(PREVIEW);
}
