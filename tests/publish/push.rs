//! `build --push` builds on the remote's tip, never forces, and signs if git is told to.
//!
//! The watched branch is the one that Argo CD follows. A review branch is any other, by `--branch`.

use std::thread;

use indoc::{formatdoc, indoc};

use crate::repositories::{DEV_QUOTA, PREVIEW, PUSH, REMOTE};
use crate::support::{Sandbox, ZONE};

const PUSH_FOR_REVIEW: &[&str] = &["build", "--push", "--branch", "review/quota"];

#[test]
fn an_empty_remote_gets_the_watched_branch_and_the_preview_follows() {
    let sandbox = Sandbox::acme();
    sandbox.add_beside("repo:", "branch: live");
    let sandbox = sandbox.sealed();

    sandbox
        .run(PUSH)
        .ok()
        .says(&["acme: pushed", "to live of file://"]);

    let references = sandbox.git_in(REMOTE, &["for-each-ref", "--format=%(refname)"]);
    assert_eq!(references, "refs/heads/live");
    assert_eq!(
        sandbox.git_in(PREVIEW, &["rev-parse", "HEAD"]),
        sandbox.git_in(REMOTE, &["rev-parse", "live"])
    );
    sandbox.assert_clean(PREVIEW);
    sandbox.run(PUSH).ok().says(&["no change"]);
}

#[test]
fn previews_are_never_published_and_the_files_of_others_are_kept() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&["build"]).ok();
    sandbox.edit("cpu: 3", "cpu: 4");
    sandbox.run(&["build"]).ok();
    sandbox.push_file("shop/main/dev/values.yaml", "from: console\n");

    sandbox.run(PUSH).ok().says(&["uncommitted changes"]);

    // The first push, the console's and this one.
    assert_eq!(sandbox.commit_count(REMOTE), 3);
    assert_eq!(sandbox.tip(PREVIEW), sandbox.tip(REMOTE));
    assert_eq!(
        sandbox.read("out/acme/shop/main/dev/values.yaml"),
        "from: console\n"
    );
    sandbox.assert_clean(PREVIEW);
}

#[test]
fn a_push_or_a_locked_build_seals_nothing() {
    let sandbox = Sandbox::acme();
    for command in [PUSH, &["build", "--locked"]] {
        sandbox.run(command).fails(&[
            "shop/dev/db is not sealed yet",
            "addons.lock has no version",
        ]);
    }
    assert!(!sandbox.path("secrets").exists());
    assert_eq!(sandbox.tip(REMOTE), "");
}

/// The review branch has all of `main`, and this many commits more.
#[track_caller]
fn assert_review_is_ahead_by(sandbox: &Sandbox, commits: usize) {
    let count = |range| sandbox.git_in(REMOTE, &["rev-list", "--count", range]);
    assert_eq!(count("review/quota..main"), "0");
    assert_eq!(count("main..review/quota"), commits.to_string());
}

#[test]
fn a_review_branch_starts_from_the_watched_one_and_then_grows() {
    let sandbox = Sandbox::acme().published();
    let pushed = ["to review/quota of"];

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.commit_spec();
    sandbox.run(PUSH_FOR_REVIEW).ok().says(&pushed);
    assert_review_is_ahead_by(&sandbox, 1);

    sandbox.edit("cpu: 3", "cpu: 4");
    sandbox.commit_spec();
    sandbox.run(PUSH_FOR_REVIEW).ok().says(&pushed);
    assert_review_is_ahead_by(&sandbox, 2);

    sandbox.run(PUSH_FOR_REVIEW).ok().says(&["no change"]);
    assert_eq!(sandbox.commit_count(REMOTE), 1);

    // Once merged, it starts from the watched branch again.
    sandbox.git_in(REMOTE, &["update-ref", "refs/heads/main", "review/quota"]);
    sandbox.push_file("README.md", "After the merge\n");
    sandbox.edit("cpu: 4", "cpu: 5");
    sandbox.run(PUSH_FOR_REVIEW).ok();
    assert_review_is_ahead_by(&sandbox, 1);
}

/// git cannot hold the branches `review` and `review/quota` at once, so a ref left over from
/// pushing either must not stop a push of the other.
#[test]
fn a_review_branch_may_take_the_place_of_a_deleted_one() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");

    for branch in ["review", "review/quota", "review"] {
        let push = ["build", "--push", "--branch", branch];
        sandbox.run(&push).ok().says(&["pushed"]);
        sandbox.run(&push).ok().says(&["no change"]);
        sandbox.git_in(REMOTE, &["branch", "--delete", "--force", branch]);
    }
}

#[test]
fn a_review_branch_is_guarded_like_the_watched_one() {
    let sandbox = Sandbox::acme().published();
    sandbox.remove_setting("dev:");

    sandbox
        .run(PUSH_FOR_REVIEW)
        .fails(&["--allow-delete shop/dev"]);

    let with_consent = [PUSH_FOR_REVIEW, &["--allow-delete", "shop/dev"]].concat();
    sandbox.run(&with_consent).ok();
}

#[test]
fn flags_that_make_no_sense_together_are_refused() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.run(&["build", "--branch", "review"]).exits(2);
    sandbox.run(&["build", "--push", "--repo", "."]).exits(2);
}

#[test]
fn a_branch_name_that_git_would_misread_is_refused() {
    let sandbox = Sandbox::acme().sealed();
    for branch in ["a b", "-f", "a:b", "", "HEAD"] {
        sandbox
            .run(&["build", "--push", &format!("--branch={branch}")])
            .fails(&["invalid branch name"]);
    }
}

#[test]
fn a_refusing_server_is_quoted_and_asked_once() {
    let sandbox = Sandbox::acme().published();
    let refuse = indoc! {"
        echo asked >> ../asked
        echo 'frozen until Monday'
        exit 1
    "};
    sandbox.script("remote.git/hooks/pre-receive", refuse);
    sandbox.edit("cpu: 2", "cpu: 3");

    sandbox
        .run(PUSH)
        .fails(&["frozen until Monday", "nothing was published"]);

    assert_eq!(sandbox.read("../asked"), "asked\n");
    assert_eq!(sandbox.commit_count(REMOTE), 1);
    assert_eq!(sandbox.commit_count(PREVIEW), 1);
}

/// Has another writer land an empty commit just before each of zonegen's next `races` pushes.
fn lose_races(sandbox: &Sandbox, races: usize) {
    let remote = sandbox.outside("remote.git");
    let line_per_push = sandbox.outside("pushes");
    let hook = formatdoc! {r#"
        echo >> {line_per_push:?}
        if [ $(wc -l < {line_per_push:?}) -gt {races} ]; then
            exit 0
        fi

        other_writer() {{
            git --git-dir {remote:?} -c user.name=Other -c user.email=other@example.com "$@"
        }}
        commit=$(other_writer commit-tree -p main -m Other 'main^{{tree}}')
        other_writer update-ref refs/heads/main $commit
    "#};
    sandbox.script("spec/out/acme/.git/hooks/pre-push", &hook);
}

#[test]
fn a_lost_race_is_built_again_on_the_new_tip() {
    let sandbox = Sandbox::acme().published();
    lose_races(&sandbox, 2);
    sandbox.edit("dev: {}", "dev: { quota: { cpu: 3 } }");

    sandbox.run(PUSH).ok();

    let log = sandbox.git_in(REMOTE, &["log", "-3", "--format=%s"]);
    let subjects: Vec<&str> = log.lines().collect();
    assert_eq!(subjects, ["Zone acme: update shop/dev", "Other", "Other"]);
}

#[test]
fn races_are_not_run_for_ever() {
    let sandbox = Sandbox::acme().published();
    lose_races(&sandbox, 1000);
    sandbox.edit("cpu: 2", "cpu: 3");

    sandbox
        .run(PUSH)
        .fails(&["others keep pushing to the branch first"]);

    assert_eq!(sandbox.last_message(REMOTE), "Other");
}

/// A spec of its own, whose zone `z<number>` goes to the folder `zone-<number>` of `remote`.
fn writer(number: u32, remote: &str) -> Sandbox {
    let target = format!("{{ repo: {remote}, path: zone-{number} }}");
    let zone = ZONE
        .replace("repo: REMOTE", &target)
        .replace("name: acme", &format!("name: z{number}"));

    let sandbox = Sandbox::empty();
    sandbox.write(&format!("zones/z{number}/zone.yaml"), sandbox.fill(&zone));
    sandbox.sealed()
}

#[test]
fn eight_writers_at_once_all_land_and_lose_no_file() {
    let shared = Sandbox::empty();
    shared.push_file("shop/main/dev/values.yaml", "from: console\n");
    let writers: Vec<Sandbox> = (1..=8)
        .map(|number| writer(number, &shared.remote()))
        .collect();

    thread::scope(|scope| {
        for writer in &writers {
            scope.spawn(|| writer.run(PUSH).ok().says(&["pushed"]));
        }
    });

    assert_eq!(
        shared.remote_listing("").join(" "),
        "shop zone-1 zone-2 zone-3 zone-4 zone-5 zone-6 zone-7 zone-8"
    );
    assert_eq!(shared.commit_count(REMOTE), 9);
    shared.assert_valid(REMOTE);
}

#[test]
fn a_remote_that_was_rewound_is_built_on_as_it_now_is() {
    let sandbox = Sandbox::acme().published();
    let before_the_mistake = sandbox.tip(REMOTE);
    sandbox.push_file("mistake.txt", "to be taken back\n");
    sandbox.run(PUSH).ok();

    let rewind = ["update-ref", "refs/heads/main", &before_the_mistake];
    sandbox.git_in(REMOTE, &rewind);
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(PUSH).ok();

    let parent = sandbox.git_in(REMOTE, &["rev-parse", "main^"]);
    assert_eq!(parent, before_the_mistake);
    sandbox.assert_clean(PREVIEW);
}

#[test]
fn a_hand_edit_on_the_remote_is_overwritten_with_a_warning() {
    let sandbox = Sandbox::acme().published();
    sandbox.push_file(DEV_QUOTA, "# emptied\n");

    sandbox
        .run(PUSH)
        .ok()
        .says(&["overwrote hand edits", "dev/namespace/quota.yaml"]);

    assert_eq!(sandbox.git_in(REMOTE, &["diff", "main~2", "main"]), "");
}

/// Answers as gpg does, with a signature that no one checks.
const SIGNER: &str = indoc! {r"
    cat > /dev/null
    printf '\n[GNUPG:] SIG_CREATED \n' >&2
    echo '-----BEGIN PGP SIGNATURE-----'
    echo
    echo c2lnbmVk
    echo '-----END PGP SIGNATURE-----'
"};

#[track_caller]
fn assert_tip_is_signed(sandbox: &Sandbox, repository: &str) {
    let commit = sandbox.git_in(repository, &["cat-file", "commit", "main"]);
    assert!(commit.contains("gpgsig -----BEGIN PGP SIGNATURE-----"));
    assert!(commit.contains("Zonegen-Zone: acme"));
    sandbox.assert_valid(repository);
}

#[test]
fn commits_are_signed_where_git_is_told_to() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.configure_git("commit.gpgsign", "yes");
    sandbox.configure_git("gpg.program", &sandbox.script("signer", SIGNER));

    sandbox.run(&["build"]).ok();
    assert_tip_is_signed(&sandbox, PREVIEW);

    sandbox.run(PUSH).ok();
    assert_tip_is_signed(&sandbox, REMOTE);
}

#[test]
fn a_failing_signer_leaves_no_unsigned_commit_and_no_new_secret() {
    let sandbox = Sandbox::acme().published();
    let failing_signer = sandbox.script("signer", "echo 'card not found' >&2; exit 2");
    sandbox.configure_git("commit.gpgsign", "true");
    sandbox.configure_git("gpg.program", &failing_signer);

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox
        .run(PUSH)
        .fails(&["signing failed", "card not found"]);

    // This environment has a secret to seal.
    sandbox.add_beside("dev:", "test: {}");
    sandbox.run(&["build"]).fails(&["signing failed"]);

    assert_eq!(sandbox.commit_count(REMOTE), 1);
    assert_eq!(sandbox.commit_count(PREVIEW), 1);
    assert!(!sandbox.path("secrets/acme/shop/test").exists());
    sandbox.assert_clean(PREVIEW);
}
