//! `build` makes one commit of what changed, or changes nothing at all.

use std::fs;

use indoc::{formatdoc, indoc};

use crate::disk::assert_untouched;
use crate::repositories::{DEV_QUOTA, PREVIEW, PUSH, REMOTE, SPEC};
use crate::support::{Sandbox, run};

#[test]
fn the_first_build_makes_a_checked_out_repository_and_the_second_changes_nothing() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok().says(&[
        "acme: committed",
        "out/acme",
        "create 2 environments",
        "Sealed 2 secrets",
    ]);
    assert!(sandbox.path(PREVIEW).join(DEV_QUOTA).is_file());
    sandbox.assert_clean(PREVIEW);
    sandbox.assert_valid(PREVIEW);

    assert_untouched(&sandbox.path(""), || {
        let second = sandbox.run(&["build"]).ok();
        second.says(&["no change"]).never_says("Sealed");
    });
    assert_eq!(sandbox.commit_count(PREVIEW), 1);
    assert_eq!(sandbox.tip(REMOTE), "");
}

#[test]
fn the_preview_stays_out_of_the_spec_repository() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.run(&["build"]).ok();
    sandbox.assert_clean(SPEC);
}

#[test]
fn the_message_says_what_changed_and_names_the_commit_of_the_spec() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.run(&["build"]).ok();

    sandbox.edit("dev: {}", "dev: { quota: { cpu: 3 } }");
    let spec_commit = sandbox.commit_spec();
    sandbox.run(&["build"]).ok();
    let expected = formatdoc! {"
        Zone acme: update shop/dev

        - update shop/dev

        Zonegen-Zone: acme
        Zonegen-Path: zone-acme
        Zonegen-Spec: {spec_commit}"
    };
    assert_eq!(sandbox.last_message(PREVIEW), expected);

    // This change of the spec is not committed.
    sandbox.edit("cpu: 3", "cpu: 4");
    sandbox.run(&["build"]).ok();
    let message = sandbox.last_message(PREVIEW);
    let dirty = format!("{spec_commit}-dirty");
    assert!(message.ends_with(&dirty), "{message}");
}

#[test]
fn a_new_commit_of_the_spec_that_changes_no_file_makes_no_commit() {
    let sandbox = Sandbox::acme().published();
    sandbox.add_beside("clusters:", "# The tenants.");
    sandbox.commit_spec();

    sandbox.run(PUSH).ok().says(&["no change"]);
    assert_eq!(sandbox.commit_count(REMOTE), 1);
}

/// Builds afresh with these environment variables, and returns `author <email>, committer`.
fn signatures(sandbox: &Sandbox, variables: &[(&str, &str)]) -> String {
    let mut build = sandbox.zonegen(&["build"]);
    run(build.envs(variables.iter().copied()), b"").ok();

    let signatures = sandbox.git_in(PREVIEW, &["log", "-1", "--format=%an <%ae>, %cn"]);
    fs::remove_dir_all(sandbox.path("out")).unwrap();
    signatures
}

#[test]
fn the_author_is_whoever_git_would_name_or_else_zonegen() {
    let sandbox = Sandbox::acme().sealed();
    assert_eq!(
        signatures(&sandbox, &[]),
        "zonegen <zonegen@localhost>, zonegen"
    );

    sandbox.configure_git("user.name", "Zoé");
    sandbox.configure_git("user.email", "zoe@example.com");
    assert_eq!(signatures(&sandbox, &[]), "Zoé <zoe@example.com>, Zoé");
    assert_eq!(
        signatures(&sandbox, &[("GIT_AUTHOR_NAME", "Job")]),
        "Job <zoe@example.com>, Zoé"
    );

    let configuration = indoc! {"
        [user]
        name = Work
        email = work@example.com
    "};
    sandbox.write("../work.gitconfig", configuration);
    let path = sandbox.outside("work.gitconfig").display().to_string();
    assert_eq!(
        signatures(&sandbox, &[("GIT_CONFIG_GLOBAL", &path)]),
        "Work <work@example.com>, Work"
    );
}

#[test]
fn a_nested_path_leaves_its_neighbours_alone() {
    let sandbox = Sandbox::acme();
    sandbox.add_beside("repo:", "path: zones/west/acme");
    let sandbox = sandbox.sealed();
    sandbox.push_file("zones/west/other/values.yaml", "a: 1\n");

    sandbox.run(PUSH).ok();

    assert_eq!(sandbox.remote_listing("zones/west"), ["acme", "other"]);
    sandbox.assert_clean(PREVIEW);
}

#[test]
fn stale_files_go_from_the_commit_and_the_disk_with_their_folders() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.run(&["build"]).ok();

    sandbox.remove_setting("dev:");
    sandbox.run(&["build", "--allow-delete", "shop/dev"]).ok();

    let folder = sandbox.path("out/acme/zone-acme/environments/shop/main/dev");
    // Only the app's hooks stay, for a while.
    assert_eq!(folder.read_dir().unwrap().count(), 1);
    let committed = sandbox.git_in(PREVIEW, &["ls-tree", "-r", "main"]);
    assert!(!committed.replace("/dev/hooks/", "").contains("/dev/"));
    let message = sandbox.last_message(PREVIEW);
    assert!(message.contains("with consent, delete environment shop/dev"));
    sandbox.assert_clean(PREVIEW);
}

/// A built zone whose next build has a secret to seal and an add-on to lock.
fn with_much_to_write() -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    sandbox.add_beside("db:", "cache: { keys: { password: { generate: 16 } } }");
    sandbox.add_beside("sops:", "cnpg: {}");
    sandbox
}

#[track_caller]
fn assert_build_fails_and_writes_nothing(sandbox: &Sandbox, reason: &str) {
    assert_untouched(&sandbox.outside(""), || {
        sandbox.run(&["build"]).fails(&[reason]);
    });
}

#[test]
fn a_mistake_in_the_spec_leaves_every_file_as_it_was() {
    let sandbox = with_much_to_write();
    sandbox.edit("cpu: 2", "cpus: 2");
    assert_build_fails_and_writes_nothing(&sandbox, "cpus");
}

#[test]
fn a_refused_deletion_leaves_every_file_as_it_was() {
    let sandbox = with_much_to_write();
    sandbox.remove_setting("dev:");
    assert_build_fails_and_writes_nothing(&sandbox, "--allow-delete shop/dev");
}

#[test]
fn a_secret_with_no_value_leaves_every_file_as_it_was() {
    let sandbox = with_much_to_write();
    sandbox.add_beside("db:", "smtp: { keys: { password: manual } }");
    assert_build_fails_and_writes_nothing(&sandbox, "has no value");
}

#[test]
fn check_and_diff_write_nothing() {
    let sandbox = Sandbox::acme();
    assert_untouched(&sandbox.outside(""), || {
        sandbox.run(&["check"]).ok();
        sandbox.run(&["diff"]).ok();
    });
}
