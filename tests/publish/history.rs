//! An older spec never undoes newer work by accident, and several zones are published together.

use crate::repositories::{CLONE, REMOTE};
use crate::support::{Sandbox, ZONE};

const PUSH: [&str; 2] = ["build", "--push"];

#[test]
fn an_older_checkout_is_refused_until_it_pulls_or_consents() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    let newer = sandbox.commit_spec();
    sandbox.run(&PUSH).ok();
    sandbox.push_file("README.md", "Another writer came after\n");
    sandbox.clone_remote();

    sandbox.git(&["switch", "--quiet", "--create", "late", "main^"]);
    let why = [&newer[..12], "does not include", "--allow-rollback"];
    sandbox.run(&PUSH).fails(&why);
    sandbox.edit("revision: main", "revision: v2");
    sandbox.commit_spec();
    sandbox.run(&PUSH).fails(&why);
    sandbox
        .run(&["build", "--push", "--branch", "review"])
        .fails(&why);
    sandbox.run(&["build", "--repo", CLONE]).fails(&why);
    sandbox.run(&["build"]).ok();
    assert_eq!(sandbox.commit_count(REMOTE), 3);

    sandbox
        .run(&["build", "--repo", CLONE, "--allow-rollback"])
        .ok();
    sandbox.git(&["merge", "--quiet", "--no-edit", "main"]);
    sandbox.run(&PUSH).ok();
}

#[test]
fn a_reverted_commit_is_newer_work() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.commit_spec();
    sandbox.run(&PUSH).ok();
    sandbox.git(&["revert", "--no-edit", "HEAD"]);
    sandbox.run(&PUSH).ok().says(&["pushed"]);
}

#[test]
fn changes_published_without_a_commit_are_not_undone_by_a_clean_checkout() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&PUSH).ok().says(&["uncommitted changes"]);
    sandbox.edit("cpu: 3", "cpu: 2");
    sandbox
        .run(&PUSH)
        .fails(&["never committed", "--allow-rollback"]);
}

#[test]
fn a_copy_of_the_spec_without_its_history_is_refused() {
    let sandbox = Sandbox::acme().published();
    std::fs::remove_dir_all(sandbox.path(".git")).unwrap();
    sandbox.run(&PUSH).ok().says(&["no change"]);
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&PUSH).fails(&["whole history"]);
}

/// `acme` and `beta`, the second with these lines for its target.
fn two_zones(target: &str) -> Sandbox {
    let sandbox = Sandbox::acme();
    let beta = ZONE
        .replace("name: acme", "name: beta")
        .replace("repo: REMOTE", target);
    sandbox.write("zones/beta/zone.yaml", sandbox.fill(&beta));
    sandbox.sealed()
}

fn edit_beta(sandbox: &Sandbox, old: &str, new: &str) {
    sandbox.write(
        "zones/beta/zone.yaml",
        sandbox.read("zones/beta/zone.yaml").replace(old, new),
    );
}

#[test]
fn zones_share_a_remote_and_can_be_built_one_at_a_time() {
    let sandbox = two_zones("repo: REMOTE");
    sandbox
        .run(&["build", "beta", "--push"])
        .ok()
        .never_says("acme");
    sandbox
        .run(&PUSH)
        .ok()
        .says(&["acme: pushed", "beta: no change"]);
    assert_eq!(
        sandbox.git_in(REMOTE, &["ls-tree", "--name-only", "main"]),
        "zone-acme\nzone-beta"
    );
    sandbox
        .run(&["build", "bet"])
        .fails(&["no zone named", "beta"]);
}

#[test]
fn no_zone_is_published_while_another_fails_to_compile_or_is_stopped() {
    for (old, new, why) in [
        ("cpu: 2", "cpus: 2", "cpus"),
        ("      dev: {}\n", "", "zone beta stops the build"),
    ] {
        let sandbox = two_zones("repo: REMOTE");
        sandbox.run(&PUSH).ok();
        sandbox.edit("cpu: 2", "cpu: 3");
        edit_beta(&sandbox, old, new);
        sandbox.run(&PUSH).fails(&[why]);
        assert_eq!(sandbox.commit_count(REMOTE), 2);
    }
}

#[test]
fn a_push_that_fails_halfway_says_which_zones_were_published() {
    let sandbox = two_zones("repo: REMOTE\n  branch: frozen");
    sandbox.script(
        "remote.git/hooks/pre-receive",
        "! grep -q refs/heads/frozen",
    );
    sandbox
        .run(&PUSH)
        .fails(&["acme: pushed", "done: [acme]; not done: [beta]"]);
}

#[test]
fn a_zone_may_not_use_the_folder_of_another() {
    for (path, why) in [
        ("zone-acme", "belongs to zone acme"),
        ("zone-acme/beta", "inside another zone's folder"),
    ] {
        let sandbox = two_zones(&format!("repo: REMOTE\n  path: {path}"));
        sandbox.run(&PUSH).fails(&[why]);
        assert_eq!(sandbox.commit_count(REMOTE), 1);
    }
}
