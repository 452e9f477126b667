//! `build` commits to `out/<zone>` or to the user's clone, inside the target's folder and nowhere else.

use std::fs;

use crate::repositories::{CLONE, DEV_QUOTA, OUT, REMOTE, files};
use crate::support::{Sandbox, ZONE, run};

const TO_CLONE: [&str; 3] = ["build", "--repo", CLONE];

fn with_clone() -> Sandbox {
    let sandbox = Sandbox::acme().sealed();
    sandbox.push_file("README.md", "The zone\n");
    sandbox.clone_remote();
    sandbox
}

#[test]
fn the_first_build_makes_a_checked_out_repository_and_the_second_changes_nothing() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok().says(&[
        "acme: committed",
        "out/acme",
        "create 2 environments",
        "Sealed 2 secrets",
    ]);
    assert!(sandbox.path(OUT).join(DEV_QUOTA).is_file());
    sandbox.assert_clean(OUT);
    sandbox.assert_valid(OUT);

    let before = files(&sandbox.path(""));
    sandbox
        .run(&["build"])
        .ok()
        .says(&["no change"])
        .never_says("Sealed");
    assert!(before == files(&sandbox.path("")));
    assert_eq!(sandbox.commit_count(OUT), 1);
    assert_eq!(sandbox.tip(REMOTE), "");
}

#[test]
fn the_preview_stays_out_of_the_spec_repository() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.run(&["build"]).ok();
    sandbox.assert_clean(".");
}

#[test]
fn the_message_says_what_changed_and_names_the_commit_of_the_spec() {
    let sandbox = Sandbox::acme().sealed();
    let message = || sandbox.git_in(OUT, &["log", "-1", "--format=%B"]);
    sandbox.run(&["build"]).ok();
    sandbox.edit("dev: {}", "dev: { quota: { cpu: 3 } }");
    let spec = sandbox.commit_spec();
    sandbox.run(&["build"]).ok();
    let trailers = format!("Zonegen-Zone: acme\nZonegen-Path: zone-acme\nZonegen-Spec: {spec}");
    assert_eq!(
        message(),
        format!("Zone acme: update shop/dev\n\n- update shop/dev\n\n{trailers}")
    );

    sandbox.edit("cpu: 3", "cpu: 4");
    sandbox.run(&["build"]).ok();
    assert!(
        message().ends_with(&format!("{spec}-dirty")),
        "{}",
        message()
    );
}

#[test]
fn a_new_commit_of_the_spec_that_changes_no_file_makes_no_commit() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("projects:", "# The tenants.\nprojects:");
    sandbox.commit_spec();
    sandbox.run(&["build", "--push"]).ok().says(&["no change"]);
    assert_eq!(sandbox.commit_count(REMOTE), 1);
}

#[test]
fn the_author_is_whoever_git_would_name_or_else_zonegen() {
    let sandbox = Sandbox::acme().sealed();
    let author = |variables: &[(&str, &str)]| {
        let _ = fs::remove_dir_all(sandbox.path("out"));
        run(
            sandbox.zonegen(&["build"]).envs(variables.iter().copied()),
            b"",
        )
        .ok();
        sandbox.git_in(OUT, &["log", "-1", "--format=%an <%ae>, %cn"])
    };
    assert_eq!(author(&[]), "zonegen <zonegen@localhost>, zonegen");
    sandbox.configure("user.name", "Zoé");
    sandbox.configure("user.email", "zoe@example.com");
    assert_eq!(author(&[]), "Zoé <zoe@example.com>, Zoé");
    assert_eq!(
        author(&[("GIT_AUTHOR_NAME", "Job")]),
        "Job <zoe@example.com>, Zoé"
    );
    sandbox.write(
        "../work.gitconfig",
        "[user]\nname = Work\nemail = work@example.com\n",
    );
    let other = sandbox.outside("work.gitconfig");
    assert_eq!(
        author(&[("GIT_CONFIG_GLOBAL", other.to_str().unwrap())]),
        "Work <work@example.com>, Work"
    );
}

#[test]
fn staged_edited_and_untracked_files_of_a_clone_are_neither_committed_nor_touched() {
    let sandbox = with_clone();
    sandbox.commit_file(CLONE, "zone-acme-notes/old.txt", "old\n");
    sandbox.write("../clone/staged.txt", "staged\n");
    sandbox.git_in(CLONE, &["add", "staged.txt"]);
    sandbox.git_in(CLONE, &["rm", "--quiet", "zone-acme-notes/old.txt"]);
    sandbox.write("../clone/staged.txt", "staged, then edited\n");
    sandbox.write("../clone/README.md", "edited\n");
    sandbox.write("../clone/untracked.txt", "untracked\n");
    let state = || {
        [
            &["status", "--porcelain"][..],
            &["diff"],
            &["diff", "--cached"],
        ]
        .map(|it| sandbox.git_in(CLONE, it))
    };
    let before = state();

    sandbox.run(&TO_CLONE).ok().says(&["main of ../clone"]);
    assert_eq!(state(), before);
    let committed = sandbox.git_in(CLONE, &["show", "--name-only", "--format="]);
    assert!(
        committed.lines().all(|path| path.starts_with("zone-acme/")),
        "{committed}"
    );
    assert!(!sandbox.path("out").exists());

    sandbox.git_in(CLONE, &["push", "--quiet"]);
    sandbox.run(&["build", "--push"]).ok().says(&["no change"]);
}

#[test]
fn a_clone_gets_the_commit_on_whatever_it_has_checked_out() {
    let cases: [(&[&str], &str); 3] = [
        (&["switch", "--quiet", "--create", "topic"], CLONE),
        (&["switch", "--quiet", "--detach"], CLONE),
        (
            &["worktree", "add", "--quiet", "-b", "side", "../side"],
            "../side",
        ),
    ];
    for (prepare, folder) in cases {
        let sandbox = with_clone();
        sandbox.git_in(CLONE, prepare);
        sandbox.run(&["build", "--repo", folder]).ok();
        assert_eq!(sandbox.commit_count(CLONE), 1, "{prepare:?}");
        assert_eq!(
            sandbox.git_in(folder, &["rev-list", "--count", "HEAD"]),
            "2"
        );
        sandbox.assert_clean(folder);
    }
}

#[test]
fn empty_bare_and_shallow_repositories_take_a_build() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.git(&["init", "--quiet", "--initial-branch=master", "../empty"]);
    sandbox.run(&["build", "--repo", "../empty"]).ok();
    assert_eq!(
        sandbox.git_in("../empty", &["branch", "--show-current"]),
        "main"
    );
    sandbox.assert_clean("../empty");

    sandbox.run(&["build", "--repo", REMOTE]).ok();
    sandbox.push_file("README.md", "The zone\n");
    sandbox.git(&["clone", "--quiet", "--depth=1", &sandbox.remote(), CLONE]);
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&TO_CLONE).ok();
    sandbox.git_in(CLONE, &["push", "--quiet"]);
    assert_eq!(sandbox.commit_count(REMOTE), 3);
    sandbox.assert_valid(REMOTE);
}

#[test]
fn a_nested_path_leaves_its_neighbours_alone() {
    let sandbox =
        Sandbox::with(&ZONE.replace("repo: REMOTE", "repo: REMOTE\n  path: zones/west/acme"))
            .sealed();
    sandbox.push_file("zones/west/other/values.yaml", "a: 1\n");
    sandbox.run(&["build", "--push"]).ok();
    assert_eq!(
        sandbox.git_in(REMOTE, &["ls-tree", "--name-only", "main:zones/west"]),
        "acme\nother"
    );
    sandbox.assert_clean(OUT);
}

#[test]
fn stale_files_go_from_the_commit_and_the_disk_with_their_folders() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.run(&["build"]).ok();
    sandbox.edit("      dev: {}\n", "");
    sandbox.run(&["build", "--allow-delete", "shop/dev"]).ok();
    assert!(
        !sandbox
            .path("out/acme/zone-acme/environments/shop/main/dev")
            .exists()
    );
    assert!(
        !sandbox
            .git_in(OUT, &["ls-tree", "-r", "main"])
            .contains("/dev/")
    );
    assert!(
        sandbox
            .git_in(OUT, &["log", "-1"])
            .contains("with consent, delete environment shop/dev")
    );
    sandbox.assert_clean(OUT);
}

#[test]
fn hand_edits_are_overwritten_with_a_warning_whether_committed_or_not() {
    for is_committed in [false, true] {
        let sandbox = with_clone();
        sandbox.run(&TO_CLONE).ok();
        let built = sandbox.git_in(CLONE, &["rev-parse", "main^{tree}"]);
        sandbox.write(&format!("{CLONE}/{DEV_QUOTA}"), "not: [yaml\n");
        sandbox.write("../clone/zone-acme/extra/notes.txt", "mine\n");
        fs::remove_file(sandbox.path("../clone/zone-acme/zonegen.yaml")).unwrap();
        if is_committed {
            sandbox.git_in(CLONE, &["add", "--all"]);
            sandbox.git_in(CLONE, &["commit", "--quiet", "--message", "Edit by hand"]);
        }
        let edits = [
            "overwrote hand edits",
            "dev/namespace/quota.yaml",
            "extra/notes.txt",
            "zonegen.yaml",
        ];
        sandbox.run(&TO_CLONE).ok().says(&edits);
        assert_eq!(sandbox.git_in(CLONE, &["rev-parse", "main^{tree}"]), built);
        sandbox.assert_clean(CLONE);
        sandbox.run(&TO_CLONE).ok().never_says("hand edits");
    }
}

#[test]
fn a_link_in_the_folder_is_replaced_and_never_written_through() {
    let sandbox = with_clone();
    sandbox.run(&TO_CLONE).ok();
    let quota = sandbox.path(CLONE).join(DEV_QUOTA);
    fs::remove_file(&quota).unwrap();
    std::os::unix::fs::symlink(sandbox.path("../clone/README.md"), &quota).unwrap();
    sandbox.run(&TO_CLONE).ok();
    sandbox.assert_clean(CLONE);
}

#[test]
fn a_failed_build_leaves_every_file_as_it_was() {
    let new_secret = "    secrets:\n      cache: { keys: { password: { generate: 16 } } }\n";
    let cases = [
        ("cpu: 2", "cpus: 2", "cpus"),
        ("      dev: {}\n", "", "--allow-delete shop/dev"),
        (
            "      db:\n",
            "      smtp: { keys: { password: manual } }\n      db:\n",
            "has no value",
        ),
    ];
    for (old, new, why) in cases {
        let sandbox = Sandbox::acme();
        sandbox.run(&["build"]).ok();
        sandbox.edit("    secrets:\n", new_secret);
        sandbox.edit("sops: {}", "sops: {}\n      cnpg: {}");
        sandbox.edit(old, new);
        let before = files(&sandbox.outside(""));
        sandbox.run(&["build"]).fails(&[why]);
        assert!(before == files(&sandbox.outside("")), "{why}");
    }
}

#[test]
fn check_and_diff_write_nothing() {
    let sandbox = Sandbox::acme();
    let before = files(&sandbox.outside(""));
    sandbox.run(&["check"]).ok();
    sandbox.run(&["diff"]).ok();
    assert!(before == files(&sandbox.outside("")));
}

#[test]
fn a_folder_that_zonegen_did_not_write_for_this_zone_is_refused() {
    let cases = [
        (
            "zone-acme/app.yaml",
            "kind: Deployment\n",
            "was not written by zonegen",
        ),
        (
            "zone-acme/zonegen.yaml",
            "format: 1\nzone: other\n",
            "belongs to zone other",
        ),
        (
            "zone-acme/zonegen.yaml",
            "format: 99\nzone: acme\n",
            "newer zonegen",
        ),
        ("zone-acme", "a file\n", "not a folder"),
    ];
    for (path, text, why) in cases {
        let sandbox = with_clone();
        sandbox.write(&format!("{CLONE}/{path}"), text);
        sandbox.run(&TO_CLONE).fails(&[why]);
        sandbox.commit_file(CLONE, path, text);
        sandbox.git_in(CLONE, &["push", "--quiet"]);
        sandbox.run(&TO_CLONE).fails(&[why]);
        sandbox
            .run(&["build", "--push", "--allow-delete", "all"])
            .fails(&[why]);
        assert_eq!(
            [sandbox.commit_count(CLONE), sandbox.commit_count(REMOTE)],
            [2, 2]
        );
        assert_eq!(sandbox.read(&format!("{CLONE}/{path}")), text);
    }
}

#[test]
fn a_new_target_path_is_refused_until_the_folder_has_moved() {
    let sandbox = with_clone();
    sandbox.run(&TO_CLONE).ok();
    sandbox.edit("target:\n", "target:\n  path: elsewhere\n");
    sandbox
        .run(&TO_CLONE)
        .fails(&["has this zone in zone-acme", "git mv"]);
    sandbox.git_in(CLONE, &["mv", "zone-acme", "elsewhere"]);
    sandbox.git_in(CLONE, &["commit", "--quiet", "--message", "Move the zone"]);
    sandbox.run(&TO_CLONE).ok().says(&["zonegen bootstrap"]);
}

#[test]
fn a_clone_that_is_busy_or_is_none_is_refused() {
    let sandbox = with_clone();
    sandbox
        .run(&["build", "--repo", "../missing"])
        .fails(&["cannot open", "../missing"]);
    sandbox
        .run(&["build", "--repo", "zones"])
        .fails(&["top folder of a clone"]);
    for (file, why) in [
        ("index.lock", "another git process"),
        ("MERGE_HEAD", "merge or rebase"),
    ] {
        let path = format!("../clone/.git/{file}");
        sandbox.write(&path, sandbox.tip(CLONE) + "\n");
        sandbox.run(&TO_CLONE).fails(&[why]);
        fs::remove_file(sandbox.path(&path)).unwrap();
    }
    assert_eq!(sandbox.commit_count(CLONE), 1);
}
