//! `build --push` builds on the remote's tip, never forces, and signs if git is told to.

use std::fs;

use crate::repositories::{DEV_QUOTA, OUT, REMOTE};
use crate::support::{Sandbox, ZONE};

const PUSH: [&str; 2] = ["build", "--push"];
const REVIEW: [&str; 4] = ["build", "--push", "--branch", "review/quota"];

#[test]
fn an_empty_remote_gets_the_watched_branch_and_the_preview_follows() {
    let sandbox =
        Sandbox::with(&ZONE.replace("repo: REMOTE", "repo: REMOTE\n  branch: live")).sealed();
    sandbox
        .run(&PUSH)
        .ok()
        .says(&["acme: pushed", "to live of file://"]);
    assert_eq!(
        sandbox.git_in(REMOTE, &["for-each-ref", "--format=%(refname)"]),
        "refs/heads/live"
    );
    assert_eq!(
        sandbox.git_in(OUT, &["rev-parse", "HEAD"]),
        sandbox.git_in(REMOTE, &["rev-parse", "live"])
    );
    sandbox.assert_clean(OUT);
    sandbox.run(&PUSH).ok().says(&["no change"]);
}

#[test]
fn previews_are_never_published_and_the_files_of_others_are_kept() {
    let sandbox = Sandbox::acme().published();
    for (old, new) in [("cpu: 2", "cpu: 3"), ("cpu: 3", "cpu: 4")] {
        sandbox.edit(old, new);
        sandbox.run(&["build"]).ok();
    }
    sandbox.push_file("shop/main/dev/values.yaml", "from: console\n");
    sandbox.run(&PUSH).ok().says(&["uncommitted changes"]);
    assert_eq!(sandbox.commit_count(REMOTE), 3);
    assert_eq!(sandbox.tip(OUT), sandbox.tip(REMOTE));
    assert_eq!(
        sandbox.read("out/acme/shop/main/dev/values.yaml"),
        "from: console\n"
    );
    sandbox.assert_clean(OUT);
}

#[test]
fn a_push_seals_nothing() {
    let sandbox = Sandbox::acme();
    for arguments in [&PUSH, &["build", "--locked"]] {
        sandbox.run(arguments).fails(&[
            "shop/dev/db is not sealed yet",
            "addons.lock has no version",
        ]);
    }
    assert!(!sandbox.path("secrets").exists());
    assert_eq!(sandbox.tip(REMOTE), "");
}

#[test]
fn a_review_branch_starts_from_the_watched_one_and_then_grows() {
    let sandbox = Sandbox::acme().published();
    let ahead = || {
        sandbox.git_in(
            REMOTE,
            &["rev-list", "--left-right", "--count", "main...review/quota"],
        )
    };
    for (old, new, expected) in [("cpu: 2", "cpu: 3", "0\t1"), ("cpu: 3", "cpu: 4", "0\t2")] {
        sandbox.edit(old, new);
        sandbox.commit_spec();
        sandbox.run(&REVIEW).ok().says(&["to review/quota of"]);
        assert_eq!(ahead(), expected);
    }
    sandbox.run(&REVIEW).ok().says(&["no change"]);
    assert_eq!(sandbox.commit_count(REMOTE), 1);

    sandbox.git_in(REMOTE, &["update-ref", "refs/heads/main", "review/quota"]);
    sandbox.push_file("README.md", "After the merge\n");
    sandbox.edit("cpu: 4", "cpu: 5");
    sandbox.run(&REVIEW).ok();
    assert_eq!(ahead(), "0\t1");
}

#[test]
fn a_review_branch_may_take_the_place_of_a_deleted_one() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    for branch in ["review", "review/quota", "review"] {
        let arguments = ["build", "--push", "--branch", branch];
        sandbox.run(&arguments).ok().says(&["pushed"]);
        sandbox.run(&arguments).ok().says(&["no change"]);
        sandbox.git_in(REMOTE, &["branch", "--delete", "--force", branch]);
    }
}

#[test]
fn a_review_branch_is_guarded_like_the_watched_one() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("      dev: {}\n", "");
    sandbox.run(&REVIEW).fails(&["--allow-delete shop/dev"]);
    sandbox
        .run(&[&REVIEW[..], &["--allow-delete", "shop/dev"]].concat())
        .ok();
}

#[test]
fn flags_that_make_no_sense_are_refused() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.run(&["build", "--branch", "review"]).exits(2);
    sandbox.run(&["build", "--push", "--repo", "."]).exits(2);
    for branch in [
        "--branch=a b",
        "--branch=-f",
        "--branch=a:b",
        "--branch=",
        "--branch=HEAD",
    ] {
        sandbox
            .run(&["build", "--push", branch])
            .fails(&["invalid branch name"]);
    }
}

#[test]
fn a_refusing_server_is_quoted_and_asked_once() {
    let sandbox = Sandbox::acme().published();
    sandbox.script(
        "remote.git/hooks/pre-receive",
        "echo asked >> ../asked; echo 'frozen until Monday'; exit 1",
    );
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox
        .run(&PUSH)
        .fails(&["frozen until Monday", "nothing was published"]);
    assert_eq!(sandbox.read("../asked"), "asked\n");
    assert_eq!(
        [sandbox.commit_count(REMOTE), sandbox.commit_count(OUT)],
        [1, 1]
    );
}

/// Has another writer land an empty commit just before each of zonegen's next `times` pushes.
fn get_there_first(sandbox: &Sandbox, times: usize) {
    let (remote, log) = (sandbox.outside("remote.git"), sandbox.outside("races"));
    let hook = format!(
        "echo >> {log:?}; [ $(wc -l < {log:?}) -gt {times} ] && exit 0\n\
         git() {{ command git --git-dir {remote:?} -c user.name=Other -c user.email=other@example.com \"$@\"; }}\n\
         git update-ref refs/heads/main $(git commit-tree -p main -m Other 'main^{{tree}}')"
    );
    sandbox.script("spec/out/acme/.git/hooks/pre-push", &hook);
}

#[test]
fn a_lost_race_is_built_again_on_the_new_tip() {
    let sandbox = Sandbox::acme().published();
    get_there_first(&sandbox, 2);
    sandbox.edit("dev: {}", "dev: { quota: { cpu: 3 } }");
    sandbox.run(&PUSH).ok();
    let subjects = sandbox.git_in(REMOTE, &["log", "-3", "--format=%s"]);
    assert_eq!(subjects, "Zone acme: update shop/dev\nOther\nOther");
}

#[test]
fn races_are_not_run_for_ever() {
    let sandbox = Sandbox::acme().published();
    get_there_first(&sandbox, 1000);
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox
        .run(&PUSH)
        .fails(&["other writers keep getting there first"]);
    assert_eq!(
        sandbox.git_in(REMOTE, &["log", "-1", "--format=%s"]),
        "Other"
    );
}

#[test]
fn eight_writers_at_once_all_land_and_lose_no_file() {
    let shared = Sandbox::empty();
    shared.push_file("shop/main/dev/values.yaml", "from: console\n");
    let writer = |number| {
        let zone = ZONE.replace(
            "repo: REMOTE",
            &format!("repo: {}\n  path: zone-{number}", shared.remote()),
        );
        let sandbox = Sandbox::empty();
        let zone = zone.replace("name: acme", &format!("name: z{number}"));
        sandbox.write(&format!("zones/z{number}/zone.yaml"), sandbox.fill(&zone));
        sandbox.sealed()
    };
    let writers: Vec<Sandbox> = (1..=8).map(writer).collect();
    std::thread::scope(|scope| {
        for writer in &writers {
            scope.spawn(|| writer.run(&PUSH).ok().says(&["pushed"]));
        }
    });
    let expected: String = (1..=8).map(|number| format!("\nzone-{number}")).collect();
    assert_eq!(
        shared.git_in(REMOTE, &["ls-tree", "--name-only", "main"]),
        format!("shop{expected}")
    );
    assert_eq!(shared.commit_count(REMOTE), 9);
    shared.assert_valid(REMOTE);
}

#[test]
fn a_remote_that_was_rewound_is_built_on_as_it_now_is() {
    let sandbox = Sandbox::acme().published();
    let first = sandbox.tip(REMOTE);
    sandbox.push_file("mistake.txt", "to be taken back\n");
    sandbox.run(&PUSH).ok();
    sandbox.git_in(REMOTE, &["update-ref", "refs/heads/main", &first]);
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&PUSH).ok();
    assert_eq!(sandbox.git_in(REMOTE, &["rev-parse", "main^"]), first);
    sandbox.assert_clean(OUT);
}

#[test]
fn a_hand_edit_on_the_remote_is_overwritten_with_a_warning() {
    let sandbox = Sandbox::acme().published();
    sandbox.push_file(DEV_QUOTA, "# emptied\n");
    sandbox
        .run(&PUSH)
        .ok()
        .says(&["overwrote hand edits", "dev/namespace/quota.yaml"]);
    assert_eq!(sandbox.git_in(REMOTE, &["diff", "main~2", "main"]), "");
}

/// Answers as gpg does, with a signature that no one checks.
const SIGNER: &str = "cat > /dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2\n\
    printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nc2lnbmVk\\n-----END PGP SIGNATURE-----\\n'";

#[test]
fn commits_are_signed_where_git_is_told_to() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.configure("commit.gpgsign", "yes");
    sandbox.configure("gpg.program", &sandbox.script("signer", SIGNER));
    for (arguments, repository) in [(&["build"][..], OUT), (&PUSH, REMOTE)] {
        sandbox.run(arguments).ok();
        let commit = sandbox.git_in(repository, &["cat-file", "commit", "main"]);
        assert!(
            commit.contains("gpgsig -----BEGIN PGP SIGNATURE-----")
                && commit.contains("Zonegen-Zone: acme")
        );
        sandbox.assert_valid(repository);
    }
}

#[test]
fn a_failing_signer_leaves_no_unsigned_commit_and_no_new_secret() {
    let sandbox = Sandbox::acme().published();
    sandbox.configure("commit.gpgsign", "true");
    sandbox.configure(
        "gpg.program",
        &sandbox.script("signer", "echo 'card not found' >&2; exit 2"),
    );
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox
        .run(&PUSH)
        .fails(&["signing failed", "card not found"]);
    sandbox.edit("dev: {}", "dev: {}\n      test: {}");
    sandbox.run(&["build"]).fails(&["signing failed"]);
    assert_eq!(
        [sandbox.commit_count(REMOTE), sandbox.commit_count(OUT)],
        [1, 1]
    );
    assert!(!fs::exists(sandbox.path("secrets/acme/shop/test")).unwrap());
    sandbox.assert_clean(OUT);
}
