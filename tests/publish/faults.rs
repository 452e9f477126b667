//! Killed, out of disk or run twice at once: both repositories stay valid, and the next run succeeds.

use std::fs;
use std::process::Stdio;
use std::time::Instant;

use crate::repositories::{CLONE, DEV_QUOTA, OUT, REMOTE, files};
use crate::support::{Run, Sandbox, run};

/// Large enough for its first commit to be written as a pack, not as loose objects.
fn large_zone() -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.edit(
        "dev: {}",
        &(1..8).fold("dev: {}".to_owned(), |text, at| {
            format!("{text}\n      dev{at}: {{}}")
        }),
    );
    sandbox
}

/// zonegen, with writes failing as on a full disk once a file has this many blocks.
fn run_cramped(sandbox: &Sandbox, blocks: u32, arguments: &[&str]) -> Run {
    let mut limited = sandbox.command("sh");
    limited.args([
        "-c",
        &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""),
        "sh",
    ]);
    run(
        limited.arg(env!("CARGO_BIN_EXE_zonegen")).args(arguments),
        b"",
    )
}

/// Kills `kills` builds, each of a new quota, at moments spread over the time that the last whole build took.
fn survives_kills(arguments: &[&str], target: &str, worktree: &str, kills: u32, seed: u64) {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    sandbox.write("../clone/staged.txt", "mine\n");
    sandbox.git_in(CLONE, &["add", "staged.txt"]);
    let (mut random, started) = (fastrand::Rng::with_seed(seed), Instant::now());
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(arguments).ok();
    let mut lasts = started.elapsed();
    for cpu in 4..4 + kills {
        sandbox.edit(&format!("cpu: {}", cpu - 1), &format!("cpu: {cpu}"));
        let before = sandbox.commit_count(target);
        let mut child = sandbox
            .zonegen(arguments)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        // Writing comes last, so late moments are drawn more often.
        std::thread::sleep(lasts.mul_f64(random.f64().sqrt()));
        child.kill().unwrap();
        child.wait().unwrap();
        if target == worktree {
            sandbox.assert_valid(worktree);
        }

        let started = Instant::now();
        let next = sandbox.run(arguments).ok().never_says("hand edits");
        if !next.stdout.contains("no change") {
            lasts = started.elapsed();
        }
        // A git that was pushing outlives zonegen, so the remote is checked once the next run has settled it.
        if target != worktree {
            sandbox.assert_valid(target);
            sandbox.assert_valid(worktree);
        }
        assert_eq!(sandbox.commit_count(target), before + 1);
        assert!(
            sandbox
                .read(&format!("{worktree}/{DEV_QUOTA}"))
                .contains(&format!("cpu: \"{cpu}\""))
        );
        let status = sandbox.git_in(worktree, &["status", "--porcelain"]);
        assert_eq!(
            status,
            if worktree == CLONE {
                "A  staged.txt"
            } else {
                ""
            }
        );
    }
}

#[test]
fn forty_kills_of_a_push_do_no_harm() {
    survives_kills(&["build", "--push"], REMOTE, OUT, 40, 1);
}

#[test]
fn forty_kills_of_a_build_in_a_clone_do_no_harm() {
    survives_kills(&["build", "--repo", CLONE], CLONE, CLONE, 40, 2);
}

#[test]
fn twenty_kills_of_a_first_build_do_no_harm() {
    let (sandbox, mut random, started) =
        (large_zone(), fastrand::Rng::with_seed(3), Instant::now());
    sandbox.run(&["build"]).ok();
    let lasts = started.elapsed();
    assert!(
        sandbox
            .git_in(OUT, &["count-objects", "-v"])
            .contains("packs: 1")
    );
    for _ in 0..20 {
        ["out", "secrets"]
            .iter()
            .for_each(|folder| fs::remove_dir_all(sandbox.path(folder)).unwrap());
        let mut child = sandbox
            .zonegen(&["build"])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(lasts.mul_f64(random.f64().sqrt()));
        child.kill().unwrap();
        child.wait().unwrap();
        sandbox.run(&["build"]).ok().never_says("hand edits");
        assert_eq!(sandbox.commit_count(OUT), 1);
        sandbox.assert_valid(OUT);
        sandbox.assert_clean(OUT);
    }
}

/// Each limit stops the build at a later step.
#[test]
fn a_full_disk_is_an_error_and_the_next_run_succeeds() {
    for (arguments, target) in [(&["build"][..], OUT), (&["build", "--push"], REMOTE)] {
        let sandbox = Sandbox::acme().published();
        let mut failures = 0;
        for (cpu, blocks) in (3..).zip([0, 1, 2, 4, 8]) {
            sandbox.edit(&format!("cpu: {}", cpu - 1), &format!("cpu: {cpu}"));
            sandbox.edit("revision: ", "revision: x");
            let before = sandbox.commit_count(target);
            let cramped = run_cramped(&sandbox, blocks, arguments);
            if cramped.code != Some(0) {
                cramped.fails(&["error"]);
                failures += 1;
            }
            sandbox.assert_valid(OUT);
            sandbox.assert_valid(REMOTE);
            sandbox.run(arguments).ok().never_says("hand edits");
            assert_eq!(sandbox.commit_count(target), before + 1);
            sandbox.assert_clean(OUT);
        }
        assert!(failures >= 3, "only {failures} limits were felt");
    }
}

#[test]
fn a_first_build_that_fills_the_disk_leaves_no_secret_behind() {
    let sandbox = large_zone();
    for blocks in [0, 1, 16] {
        run_cramped(&sandbox, blocks, &["build"]).fails(&["error"]);
        assert!(files(&sandbox.path("secrets")).is_empty());
    }
    sandbox.run(&["build"]).ok();
    sandbox.assert_valid(OUT);
    sandbox.assert_clean(OUT);
}

#[test]
fn runs_at_once_make_one_commit_and_seal_each_secret_once() {
    let sandbox = Sandbox::acme();
    for (arguments, target) in [(&["build"][..], OUT), (&["build", "--push"], REMOTE)] {
        let idle = std::thread::scope(|scope| {
            let runs = [(); 4].map(|()| scope.spawn(|| sandbox.run(arguments).ok()));
            runs.into_iter()
                .map(|run| run.join().unwrap())
                .filter(|run| run.stdout.contains("no change"))
                .count()
        });
        assert_eq!((idle, sandbox.commit_count(target)), (3, 1));
        sandbox.assert_valid(target);
        sandbox.assert_clean(OUT);
    }
}

#[test]
fn formats_that_libgit2_cannot_open_get_a_clear_error() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.git(&["init", "--quiet", "--object-format=sha256", "../sha256"]);
    // What `git init --ref-format=reftable` declares, for a git too old to know the flag.
    sandbox.git(&["init", "--quiet", "../reftable"]);
    sandbox.write(
        "../reftable/.git/config",
        "[core]\nrepositoryformatversion = 1\n[extensions]\nrefstorage = reftable\n",
    );
    for folder in ["../sha256", "../reftable"] {
        sandbox
            .run(&["build", "--repo", folder])
            .fails(&[folder, "cannot use SHA-256, reftable"]);
    }
}

#[test]
fn a_sha256_remote_gets_a_clear_error() {
    let sandbox = Sandbox::acme().sealed();
    fs::remove_dir_all(sandbox.path(REMOTE)).unwrap();
    sandbox.git(&[
        "init",
        "--quiet",
        "--bare",
        "--object-format=sha256",
        "--initial-branch=main",
        REMOTE,
    ]);
    sandbox.run(&["build", "--push"]).fails(&["SHA-256"]);
    let tree = sandbox.git_in(REMOTE, &["mktree"]);
    let commit = sandbox.git_in(REMOTE, &["commit-tree", "-m", "First", &tree]);
    sandbox.git_in(REMOTE, &["update-ref", "refs/heads/main", &commit]);
    sandbox.run(&["build", "--push"]).fails(&["SHA-256"]);
}

#[test]
fn a_spec_repository_that_libgit2_cannot_open_is_still_guarded_against_rollback() {
    let sandbox = Sandbox::acme();
    sandbox.run(&["build"]).ok();
    sandbox.git(&[
        "init",
        "--quiet",
        "--object-format=sha256",
        "--initial-branch=main",
    ]);
    sandbox.commit_spec();
    sandbox.edit("cpu: 2", "cpu: 3");
    let newer = sandbox.commit_spec();
    sandbox.run(&["build", "--push"]).ok();
    assert!(
        sandbox
            .git_in(REMOTE, &["log", "-1", "--format=%B"])
            .ends_with(&newer)
    );
    sandbox.git(&["switch", "--quiet", "--detach", "main^"]);
    sandbox
        .run(&["build", "--push"])
        .fails(&["--allow-rollback"]);
}
