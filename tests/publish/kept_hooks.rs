//! A removed app's hooks stay in the target, so that Argo CD can still render its sources.

use crate::repositories::{PREVIEW, PUSH, REMOTE};
use crate::support::Sandbox;

const DEV: &str = "zone-acme/environments/shop/main/dev";
const NOTE: &str = "zone-acme/environments/shop/main/dev/hooks/api/REMOVED";
const API_OFF: &str = "dev: { apps: { api: { enabled: false } } }";

fn without_api_in_dev() -> Sandbox {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("dev: {}", API_OFF);
    sandbox.commit_spec();
    sandbox
        .run(&["build", "--push", "--allow-delete", "shop/dev/api"])
        .ok();
    sandbox
}

fn hooks(sandbox: &Sandbox) -> String {
    let folder = format!("{DEV}/hooks/api/");
    let listing = sandbox.git_in(REMOTE, &["ls-tree", "--name-only", "main", &folder]);
    listing.replace(&folder, "").replace('\n', " ")
}

#[test]
fn they_outlast_later_builds_and_are_no_change() {
    let sandbox = without_api_in_dev();
    assert_eq!(hooks(&sandbox), "REMOVED network.yaml");
    sandbox.assert_clean(PREVIEW);
    sandbox.run(PUSH).ok().says(&["no change"]);
    sandbox
        .run(&["build"])
        .ok()
        .says(&["no change"])
        .never_says("warning");

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.commit_spec();
    sandbox.run(&["diff", "--remote"]).ok().never_says("hook");
    sandbox.run(PUSH).ok().never_says("warning");
    assert_eq!(hooks(&sandbox), "REMOVED network.yaml");
    sandbox.assert_valid(REMOTE);
}

#[test]
fn they_are_all_that_stays_of_an_environment() {
    let sandbox = Sandbox::acme().published();
    sandbox.edit("      dev: {}\n", "");
    sandbox.git(&["rm", "-rqf", "secrets/acme/shop/dev"]);
    sandbox.commit_spec();
    sandbox
        .run(&["build", "--push", "--allow-delete", "shop/dev"])
        .ok();

    let left = sandbox.git_in(REMOTE, &["ls-tree", "-r", "--name-only", "main", DEV]);
    assert_eq!(left, format!("{NOTE}\n{DEV}/hooks/api/network.yaml"));
    sandbox.run(PUSH).ok().says(&["no change"]);

    sandbox.edit(
        "      prod: {}\n",
        "      dev: {secrets: {db: {enabled: false}}}\n      prod: {}\n",
    );
    sandbox
        .run(&["diff", "--remote"])
        .ok()
        .says(&["shop/dev on main: create"]);
}

#[test]
fn the_note_goes_when_the_app_comes_back() {
    let sandbox = without_api_in_dev();
    sandbox.edit(API_OFF, "dev: {}");
    sandbox.run(PUSH).ok();

    assert_eq!(hooks(&sandbox), "network.yaml");
    sandbox.assert_clean(PREVIEW);
}

#[test]
fn after_a_month_they_go_with_the_next_change() {
    let sandbox = without_api_in_dev();
    sandbox.push_file(NOTE, "2020-01-31\n");
    sandbox.run(PUSH).ok().says(&["no change"]);
    assert_eq!(hooks(&sandbox), "REMOVED network.yaml");

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(PUSH).ok();
    assert_eq!(hooks(&sandbox), "");
    sandbox.assert_clean(PREVIEW);
}

#[test]
fn a_folder_that_was_added_by_hand_is_not_kept() {
    let sandbox = Sandbox::acme().published();
    sandbox.push_file(&format!("{DEV}/hooks/other/notes.txt"), "mine");
    sandbox.run(PUSH).ok();

    let folders = sandbox.git_in(
        REMOTE,
        &["ls-tree", "--name-only", &format!("main:{DEV}/hooks")],
    );
    assert_eq!(folders, "api");
}
