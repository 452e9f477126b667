//! Killed, out of disk or run twice at once: the repositories stay valid, and the next run
//! succeeds. A repository in a format that zonegen cannot use gets a clear error.

use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{fs, thread};

use fastrand::Rng;
use indoc::indoc;

use crate::disk::files;
use crate::repositories::{BUILD_IN_CLONE, CLONE, DEV_QUOTA, PREVIEW, PUSH, REMOTE};
use crate::support::{Sandbox, run};

/// A zone large enough for its first commit to be written as a pack, not as loose objects.
fn large_zone() -> Sandbox {
    let sandbox = Sandbox::acme();
    for number in 1..8 {
        sandbox.add_beside("dev:", &format!("dev{number}: {{}}"));
    }
    sandbox
}

/// Raises the project's quota by one CPU, to `cpus`.
fn raise_quota_to(sandbox: &Sandbox, cpus: u32) {
    sandbox.edit(&format!("cpu: {}", cpus - 1), &format!("cpu: {cpus}"));
}

#[track_caller]
fn assert_built_quota(sandbox: &Sandbox, work_tree: &str, cpus: u32) {
    let quota = sandbox.read(&format!("{work_tree}/{DEV_QUOTA}"));
    assert!(quota.contains(&format!(r#"cpu: "{cpus}""#)), "{quota}");
}

/// Kills one command over and over, at moments spread over the time that a whole run takes.
struct Killer<'a> {
    sandbox: &'a Sandbox,
    command: &'a [&'a str],
    random: Rng,
    whole_run: Duration,
}

impl<'a> Killer<'a> {
    /// Runs the command once to its end, to time it.
    fn after_a_timed_run(sandbox: &'a Sandbox, command: &'a [&'a str], seed: u64) -> Self {
        let started = Instant::now();
        sandbox.run(command).ok();
        Self {
            sandbox,
            command,
            random: Rng::with_seed(seed),
            whole_run: started.elapsed(),
        }
    }

    fn start_and_kill(&mut self) {
        let mut zonegen = self.sandbox.zonegen(self.command);
        zonegen.stdout(Stdio::null()).stderr(Stdio::null());
        let mut child = zonegen.spawn().unwrap();

        // The square root favours late moments, which is when a run writes.
        thread::sleep(self.whole_run.mul_f64(self.random.f64().sqrt()));
        child.kill().unwrap();
        child.wait().unwrap();
    }

    /// Asserts that the next run succeeds, and mistakes no leftover of the killed run for a
    /// person's edit.
    fn assert_next_run_succeeds(&mut self) {
        let started = Instant::now();
        let next = self.sandbox.run(self.command).ok().never_says("hand edits");

        // The machine's load changes, so each run that had work to do is timed again.
        if !next.stdout.contains("no change") {
            self.whole_run = started.elapsed();
        }
    }
}

#[test]
fn forty_kills_of_a_push_do_no_harm() {
    let sandbox = Sandbox::acme().published();
    raise_quota_to(&sandbox, 3);
    let mut killer = Killer::after_a_timed_run(&sandbox, PUSH, 1);

    for cpus in 4..44 {
        raise_quota_to(&sandbox, cpus);
        let commits_before = sandbox.commit_count(REMOTE);

        killer.start_and_kill();
        killer.assert_next_run_succeeds();

        // A git that was pushing outlives zonegen, so the repositories are checked only once the
        // next run has settled them.
        sandbox.assert_valid(REMOTE);
        sandbox.assert_valid(PREVIEW);
        assert_eq!(sandbox.commit_count(REMOTE), commits_before + 1);
        assert_built_quota(&sandbox, PREVIEW, cpus);
        sandbox.assert_clean(PREVIEW);
    }
}

#[test]
fn forty_kills_of_a_build_in_a_clone_do_no_harm() {
    let sandbox = Sandbox::acme().published();
    sandbox.clone_remote();
    sandbox.write("../clone/staged.txt", "mine\n");
    sandbox.git_in(CLONE, &["add", "staged.txt"]);
    raise_quota_to(&sandbox, 3);
    let mut killer = Killer::after_a_timed_run(&sandbox, BUILD_IN_CLONE, 2);

    for cpus in 4..44 {
        raise_quota_to(&sandbox, cpus);
        let commits_before = sandbox.commit_count(CLONE);

        killer.start_and_kill();
        sandbox.assert_valid(CLONE);
        killer.assert_next_run_succeeds();

        assert_eq!(sandbox.commit_count(CLONE), commits_before + 1);
        assert_built_quota(&sandbox, CLONE, cpus);
        let status = sandbox.git_in(CLONE, &["status", "--porcelain"]);
        assert_eq!(status, "A  staged.txt");
    }
}

#[test]
fn a_packs_index_is_the_one_that_git_makes() {
    let sandbox = large_zone();
    sandbox.run(&["build"]).ok();

    let folder = sandbox.path(&format!("{PREVIEW}/.git/objects/pack"));
    let mut files = Vec::from_iter(
        fs::read_dir(folder)
            .unwrap()
            .map(|file| file.unwrap().path()),
    );
    files.sort();
    let [ours, pack] = &files[..] else {
        panic!("{files:?}");
    };
    let gits = sandbox.outside("git.idx");
    let (output, input) = (gits.to_str().unwrap(), pack.to_str().unwrap());
    sandbox.git_in(PREVIEW, &["index-pack", "--strict", "-o", output, input]);

    assert_eq!(fs::read(ours).unwrap(), fs::read(gits).unwrap());
}

#[test]
fn twenty_kills_of_a_first_build_do_no_harm() {
    let sandbox = large_zone();
    let mut killer = Killer::after_a_timed_run(&sandbox, &["build"], 3);
    let objects = sandbox.git_in(PREVIEW, &["count-objects", "-v"]);
    assert!(objects.contains("packs: 1"));

    for _ in 0..20 {
        fs::remove_dir_all(sandbox.path("out")).unwrap();
        fs::remove_dir_all(sandbox.path("secrets")).unwrap();

        killer.start_and_kill();
        sandbox.run(&["build"]).ok().never_says("hand edits");

        assert_eq!(sandbox.commit_count(PREVIEW), 1);
        sandbox.assert_valid(PREVIEW);
        sandbox.assert_clean(PREVIEW);
    }
}

/// Runs `command`, which commits to `target`, under growing limits on the size of a file. Each
/// limit stops it at a later step, and the run after it must succeed.
fn assert_survives_a_full_disk(command: &[&str], target: &str) {
    let sandbox = Sandbox::acme().published();
    let mut cpus = 2;
    let mut failures = 0;

    for blocks in [0, 1, 2, 4, 8] {
        cpus += 1;
        raise_quota_to(&sandbox, cpus);
        sandbox.edit("revision: ", "revision: x");
        let commits_before = sandbox.commit_count(target);

        let cramped = run(&mut sandbox.zonegen_on_a_full_disk(blocks, command), b"");
        if cramped.code != Some(0) {
            cramped.fails(&["error"]);
            failures += 1;
        }
        sandbox.assert_valid(PREVIEW);
        sandbox.assert_valid(REMOTE);

        sandbox.run(command).ok().never_says("hand edits");
        assert_eq!(sandbox.commit_count(target), commits_before + 1);
        sandbox.assert_clean(PREVIEW);
    }
    assert!(failures >= 3, "only {failures} limits were felt");
}

#[test]
fn a_full_disk_fails_a_build_and_the_next_one_succeeds() {
    assert_survives_a_full_disk(&["build"], PREVIEW);
}

#[test]
fn a_full_disk_fails_a_push_and_the_next_one_succeeds() {
    assert_survives_a_full_disk(PUSH, REMOTE);
}

#[test]
fn a_first_build_that_fills_the_disk_leaves_no_secret_behind() {
    let sandbox = large_zone();
    for blocks in [0, 1, 16] {
        let mut build = sandbox.zonegen_on_a_full_disk(blocks, &["build"]);
        run(&mut build, b"").fails(&["error"]);
        assert!(files(&sandbox.path("secrets")).is_empty());
    }

    sandbox.run(&["build"]).ok();
    sandbox.assert_valid(PREVIEW);
    sandbox.assert_clean(PREVIEW);
}

#[test]
fn an_init_that_fills_the_disk_can_be_run_again() {
    let init = ["init", "acme", "--repo", "https://git.example.com/acme.git"];
    for blocks in [0, 1, 8] {
        let sandbox = Sandbox::empty();
        run(&mut sandbox.zonegen_on_a_full_disk(blocks, &init), b"").fails(&["cannot write"]);
        assert!(!sandbox.path("zones").exists());

        // A run that is killed does leave something.
        sandbox.write("zones/acme/.zone.yaml.new", "apiVer");
        sandbox.run(&init).ok();
        sandbox.run(&["build"]).ok();
    }
}

/// Of four runs of `command` at once, one commits to `target` and three find nothing to do.
fn assert_one_of_four_runs_commits(sandbox: &Sandbox, command: &[&str], target: &str) {
    let mut idle_runs = 0;
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for _ in 0..4 {
            threads.push(scope.spawn(|| sandbox.run(command).ok()));
        }
        for thread in threads {
            if thread.join().unwrap().stdout.contains("no change") {
                idle_runs += 1;
            }
        }
    });

    assert_eq!(idle_runs, 3);
    assert_eq!(sandbox.commit_count(target), 1);
    sandbox.assert_valid(target);
    sandbox.assert_clean(PREVIEW);
}

#[test]
fn runs_at_once_make_one_commit_and_seal_each_secret_once() {
    let sandbox = Sandbox::acme();
    assert_one_of_four_runs_commits(&sandbox, &["build"], PREVIEW);
    assert_one_of_four_runs_commits(&sandbox, PUSH, REMOTE);
}

#[test]
fn a_sha256_clone_gets_a_clear_error() {
    let sandbox = Sandbox::acme().sealed();
    sandbox.git(&["init", "--quiet", "--object-format=sha256", "../sha256"]);

    sandbox
        .run(&["build", "--repo", "../sha256"])
        .fails(&["../sha256", "cannot use SHA-256, reftable"]);
}

#[test]
fn a_reftable_clone_gets_a_clear_error() {
    let sandbox = Sandbox::acme().sealed();
    // What `git init --ref-format=reftable` declares, for a git too old to know the flag.
    let configuration = indoc! {"
        [core]
        repositoryformatversion = 1
        [extensions]
        refstorage = reftable
    "};
    sandbox.git(&["init", "--quiet", "../reftable"]);
    sandbox.write("../reftable/.git/config", configuration);

    sandbox
        .run(&["build", "--repo", "../reftable"])
        .fails(&["../reftable", "cannot use SHA-256, reftable"]);
}

#[test]
fn a_sha256_remote_gets_a_clear_error_whether_empty_or_not() {
    let sandbox = Sandbox::acme().sealed();
    fs::remove_dir_all(sandbox.path(REMOTE)).unwrap();
    let sha256 = "--object-format=sha256";
    sandbox.git(&["init", "-q", "--bare", "-b", "main", sha256, REMOTE]);
    sandbox.run(PUSH).fails(&["SHA-256"]);

    let empty_tree = sandbox.git_in(REMOTE, &["mktree"]);
    let commit = sandbox.git_in(REMOTE, &["commit-tree", "-m", "First", &empty_tree]);
    sandbox.git_in(REMOTE, &["update-ref", "refs/heads/main", &commit]);
    sandbox.run(PUSH).fails(&["SHA-256"]);
}
