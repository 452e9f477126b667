//! Several zones of one spec are published together, and keep out of each other's folders.

use crate::repositories::{PUSH, REMOTE};
use crate::support::{Sandbox, ZONE};

const BETA_FILE: &str = "zones/beta/zone.yaml";

/// The zones `acme` and `beta`, which are alike and share a remote. `beta_target` is one more
/// setting for the `target` of beta, or "".
fn two_zones(beta_target: &str) -> Sandbox {
    let sandbox = Sandbox::acme();
    let beta = ZONE.replace("name: acme", "name: beta").replace(
        "repo: REMOTE",
        &format!("{{ repo: REMOTE, {beta_target} }}"),
    );
    sandbox.write(BETA_FILE, sandbox.fill(&beta));
    sandbox.sealed()
}

fn edit_beta(sandbox: &Sandbox, old: &str, new: &str) {
    sandbox.write(BETA_FILE, sandbox.read(BETA_FILE).replace(old, new));
}

/// Both zones are published, and then acme is changed.
fn with_a_change_to_acme() -> Sandbox {
    let sandbox = two_zones("");
    sandbox.run(PUSH).ok();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox
}

#[test]
fn zones_share_a_remote_and_can_be_built_one_at_a_time() {
    let sandbox = two_zones("");

    let only_beta = sandbox.run(&["build", "beta", "--push"]).ok();
    only_beta.never_says("acme");
    let both = sandbox.run(PUSH).ok();
    both.says(&["acme: pushed", "beta: no change"]);

    assert_eq!(sandbox.remote_listing(""), ["zone-acme", "zone-beta"]);
}

#[test]
fn a_misspelt_zone_gets_a_suggestion() {
    two_zones("")
        .run(&["build", "bet"])
        .fails(&["no zone named", "beta"]);
}

#[test]
fn no_zone_is_published_while_another_fails_to_compile() {
    let sandbox = with_a_change_to_acme();
    edit_beta(&sandbox, "cpu: 2", "cpus: 2");

    sandbox.run(PUSH).fails(&["cpus"]);
    assert_eq!(sandbox.commit_count(REMOTE), 2);
}

#[test]
fn no_zone_is_published_while_another_is_stopped_by_the_deletion_guard() {
    let sandbox = with_a_change_to_acme();
    edit_beta(&sandbox, "dev: {}", "");

    sandbox.run(PUSH).fails(&["zone beta stops the build"]);
    assert_eq!(sandbox.commit_count(REMOTE), 2);
}

#[test]
fn a_push_that_fails_halfway_says_which_zones_were_published() {
    let sandbox = two_zones("branch: frozen");
    let refuse_frozen = "! grep -q refs/heads/frozen";
    sandbox.script("remote.git/hooks/pre-receive", refuse_frozen);

    sandbox
        .run(PUSH)
        .fails(&["acme: pushed", "done: [acme]; not done: [beta]"]);
}

#[test]
fn a_zone_may_not_use_the_folder_of_another() {
    let sandbox = two_zones("path: zone-acme");

    sandbox.run(PUSH).fails(&["belongs to zone acme"]);
    assert_eq!(sandbox.commit_count(REMOTE), 1);
}

#[test]
fn a_zone_may_not_use_a_folder_inside_that_of_another() {
    let sandbox = two_zones("path: zone-acme/beta");

    sandbox.run(PUSH).fails(&["inside another zone's folder"]);
    assert_eq!(sandbox.commit_count(REMOTE), 1);
}
