//! An upgrade of zonegen changes nothing in a target but what `corrections.snap` lists: to Argo CD,
//! a rename is a deletion.
//!
//! Each folder of `tests/fixtures/released/` holds a spec repository and the target that a release
//! built from it, as `git fast-export` streams. They are never edited. No private key is needed,
//! since a build only copies sealed files.
//!
//! For a later release, add a folder, and add its name to `RELEASES`. With that release's zonegen:
//!
//! ```sh
//! work=$(mktemp -d) && folder=$PWD/tests/fixtures/released/RELEASE && mkdir "$folder"
//! export GIT_CONFIG_GLOBAL=$work/gitconfig
//! git config --global user.name Test && git config --global user.email test@example.com
//! git config --global "url.$work/target.git.insteadOf" https://git.example.com/infra/target.git
//! git init --bare --initial-branch=main "$work/target.git"
//! cp -R tests/fixtures/everything "$work/spec" && cd "$work/spec"
//! git init --initial-branch=main && git add --all && git commit --message='Add the zones'
//! zonegen build --push
//! git fast-export --all >"$folder/spec.fast-export"
//! git -C ../target.git fast-export --all >"$folder/target.fast-export"
//! ```

pub mod support;

use std::collections::BTreeSet;
use std::fs;

use support::{Sandbox, documents, run};

const RELEASES: [&str; 1] = ["205e9a0"];
const TARGET_URL: &str = "https://git.example.com/infra/target.git";

/// The release's zone has a migration that its own Kyverno refuses, which a build now stops at.
const WAIVER: &str = "waive: [{code: refused-by-guard, reason: As it was released}]\n";

/// Asserts how a repository's `now` differs from its commit `before`: no file goes, and the lines
/// that change are those that the upgrade notes announce.
#[track_caller]
fn assert_only_corrected(sandbox: &Sandbox, repository: &str, before: &str, now: &str) {
    let diff = |flag| {
        sandbox.git(&[
            "-C",
            repository,
            "diff",
            "--no-renames",
            "-U0",
            flag,
            before,
            now,
        ])
    };
    assert_eq!(diff("--diff-filter=D"), "");

    let changes = diff("--no-prefix");
    let is_shown = |line: &&str| line.starts_with(['+', '-']) && !line.starts_with("--- ");
    let lines: Vec<&str> = changes.lines().filter(is_shown).collect();
    insta::allow_duplicates! {
        insta::with_settings!({snapshot_path => "fixtures/released", prepend_module_to_snapshot => false}, {
            insta::assert_snapshot!("corrections", lines.join("\n"));
        });
    }
}

#[test]
fn what_a_release_published_is_only_corrected() {
    for release in RELEASES {
        let sandbox = restore(release);
        let published = sandbox.git(&["-C", "../remote.git", "rev-parse", "live"]);

        waive_what_never_synced(&sandbox);
        sandbox.run(&["build", "--push"]).ok();

        assert_only_corrected(&sandbox, "../remote.git", &published, "live");
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
        sandbox.run(&["diff", "--remote", "--exit-code"]).ok();
    }
}

#[test]
fn a_preview_that_a_release_left_is_only_corrected() {
    for release in RELEASES {
        let sandbox = restore(release);
        sandbox.git(&["clone", "--branch=live", TARGET_URL, "out/everything"]);
        sandbox.git(&["clone", "--branch=main", TARGET_URL, "out/shared"]);
        let tip = sandbox.git(&["-C", "out/everything", "rev-parse", "HEAD"]);

        waive_what_never_synced(&sandbox);
        sandbox.run(&["build"]).ok();

        assert_only_corrected(&sandbox, "out/everything", &tip, "HEAD");
        assert_eq!(
            sandbox.git(&["-C", "out/everything", "status", "--porcelain"]),
            ""
        );
        assert_eq!(
            sandbox.git(&["status", "--porcelain", "zones", "secrets"]),
            ""
        );
    }
}

#[test]
fn the_trailers_that_a_release_wrote_still_stop_a_rollback() {
    for release in RELEASES {
        let sandbox = restore(release);
        let published_spec = sandbox.git(&["rev-parse", "--short=12", "HEAD"]);

        let zone_file = "zones/shared/zone.yaml";
        sandbox.write(
            zone_file,
            sandbox.read(zone_file).replace("cpu: 500m", "cpu: 1"),
        );
        sandbox.git(&["commit", "--all", "--amend", "--message=Rewrite history"]);

        let push = sandbox.run(&["build", "shared", "--push"]);
        push.fails(&[&published_spec, "--allow-rollback"]);
    }
}

#[test]
fn the_demo_zone_keeps_every_name_and_path() {
    let sandbox = Sandbox::demo();
    sandbox.run(&["build", "--locked"]).ok();

    let built = names_and_paths(&sandbox);
    let released: BTreeSet<String> = include_str!("released.txt")
        .lines()
        .map(str::to_owned)
        .collect();

    let lost: Vec<&String> = released.difference(&built).collect();
    assert!(lost.is_empty(), "no longer generated: {lost:#?}");
    let added: Vec<&String> = built.difference(&released).collect();
    assert!(added.is_empty(), "add to released.txt: {added:#?}");
}

/// A line for each document of the demo zone's preview: its path, then its kind and name if any.
fn names_and_paths(sandbox: &Sandbox) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for path in sandbox.git(&["-C", "out/demo", "ls-files"]).lines() {
        for document in documents(&sandbox.read(&format!("out/demo/{path}"))) {
            let mut words = vec![path];
            for pointer in ["/kind", "/metadata/name", "/name"] {
                if let Some(word) = document.pointer(pointer).and_then(|field| field.as_str()) {
                    words.push(word);
                }
            }
            lines.insert(words.join(" "));
        }
    }
    lines
}

fn waive_what_never_synced(sandbox: &Sandbox) {
    sandbox.run(&["check"]).fails(&["refused-by-guard"]);

    let zone_file = "zones/everything/zone.yaml";
    sandbox.write(zone_file, sandbox.read(zone_file) + WAIVER);
    sandbox.git(&["commit", "--all", "--message=Waive a finding"]);
}

/// A release's spec repository, checked out, with its target as the bare repository.
fn restore(release: &str) -> Sandbox {
    let sandbox = Sandbox::empty();
    let redirect = format!("url.{}.insteadOf", sandbox.remote());
    sandbox.git(&["config", "--global", &redirect, TARGET_URL]);
    sandbox.git(&["config", "--global", "protocol.https.allow", "never"]);

    sandbox.git(&["init", "--initial-branch=main"]);
    import(&sandbox, ".", &format!("{release}/spec.fast-export"));
    sandbox.git(&["reset", "--hard"]);
    import(
        &sandbox,
        "../remote.git",
        &format!("{release}/target.fast-export"),
    );
    sandbox
}

fn import(sandbox: &Sandbox, repository: &str, stream_file: &str) {
    let root = env!("CARGO_MANIFEST_DIR");
    let stream = fs::read(format!("{root}/tests/fixtures/released/{stream_file}")).unwrap();

    let mut git = sandbox.command("git");
    git.args(["-C", repository, "fast-import", "--quiet"]);
    run(&mut git, &stream).ok();
}
