//! Many teams on one target: `check --remote` foretells a push, and `--only` publishes one part.

use std::fs;

use crate::deletions::ZONE;
use crate::repositories::{PREVIEW, PUSH, REMOTE, SPEC};
use crate::support::{Run, Sandbox};

const SITE: &str = "site: { source:";

fn published() -> Sandbox {
    Sandbox::with(ZONE).published()
}

fn release(sandbox: &Sandbox, app: &str) {
    let source = format!("{app}.git, revision: ");
    sandbox.edit(&format!("{source}main"), &format!("{source}v2"));
}

/// Commits the spec and pushes these parts. `check --remote` must have come to the same verdict.
#[track_caller]
fn push_only(sandbox: &Sandbox, parts: &[&str]) -> Run {
    sandbox.commit_spec();
    let only = Vec::from_iter(parts.iter().flat_map(|part| ["--only", part]));
    let before = sandbox.tip(REMOTE);

    let foretold = sandbox.run(&[&["check", "--remote"], &only[..]].concat());
    assert_eq!(sandbox.tip(REMOTE), before);
    let pushed = sandbox.run(&[PUSH, &only].concat());

    assert_eq!(foretold.code, pushed.code, "{}", pushed.stderr);
    if pushed.code != Some(0) {
        assert_eq!(foretold.stderr, pushed.stderr);
        assert_eq!(sandbox.tip(REMOTE), before);
    }
    pushed
}

/// The files that the remote's newest commit changed, from the zone's folder.
fn last_changed(sandbox: &Sandbox) -> Vec<String> {
    let arguments = [
        "diff",
        "--name-only",
        "--relative=zone-acme",
        "main~",
        "main",
    ];
    let listed = sandbox.git_in(REMOTE, &arguments);
    listed.lines().map(str::to_owned).collect()
}

#[test]
fn a_new_checkout_learns_of_a_deletion_only_from_the_remote() {
    let sandbox = published();
    fs::remove_dir_all(sandbox.path("out")).unwrap();
    sandbox.remove_setting("dev2:");

    sandbox.run(&["check"]).ok();
    push_only(&sandbox, &[]).fails(&["--allow-delete shop/dev2"]);

    sandbox.retire("shop/dev2: { reason: Unused }");
    push_only(&sandbox, &[]).ok();
}

#[test]
fn one_part_is_published_while_another_is_blocked_and_the_rest_later() {
    let sandbox = published();
    sandbox.remove_setting("dev2:");
    release(&sandbox, "api");
    release(&sandbox, "site");

    push_only(&sandbox, &["shop"]).fails(&["--allow-delete shop/dev2"]);
    push_only(&sandbox, &["blog"])
        .ok()
        .says(&["Held back", "shop/dev2", "shop/prod"]);
    assert_eq!(
        last_changed(&sandbox),
        ["environments/blog/main/live/argocd/applications.yaml"]
    );
    push_only(&sandbox, &["blog"]).ok().says(&["no change"]);

    sandbox.retire("shop/dev2: { reason: Unused }");
    push_only(&sandbox, &[]).ok().never_says("hand edits");
    let diff = sandbox
        .run(&["diff", "--remote", "--format=json"])
        .ok()
        .json();
    assert_eq!(diff["zones"][0]["changed"], false);
}

#[test]
fn the_rollback_guard_holds_after_a_part() {
    let sandbox = published();
    let older = sandbox.tip(SPEC);
    release(&sandbox, "site");
    push_only(&sandbox, &["blog"]).ok();

    sandbox.git(&["reset", "--quiet", "--hard", &older]);
    push_only(&sandbox, &[]).fails(&["--allow-rollback"]);
    push_only(&sandbox, &["blog"]).fails(&["--allow-rollback"]);
}

fn let_the_blog_call_the_shop(sandbox: &Sandbox) {
    let to_shop = "to: { project: shop, environment: prod, app: api }, ports: [8000]";
    let from_blog = "from: { project: blog, environment: live, app: site }, ports: [8000]";
    sandbox.edit(
        SITE,
        &format!("site: {{ selector: {{ app: site }}, egress: [{{ {to_shop} }}], source:"),
    );
    sandbox.edit(
        "protected: false",
        &format!("apps: {{ api: {{ selector: {{ app: api }}, ingress: [{{ {from_blog} }}] }} }}"),
    );
}

#[test]
fn the_other_end_of_a_rule_goes_along() {
    let sandbox = published();
    let_the_blog_call_the_shop(&sandbox);

    push_only(&sandbox, &["blog"])
        .ok()
        .says(&["shop/prod, which has the other end"]);
    let policies = "environments/shop/main/prod/namespace/network.yaml";
    assert!(last_changed(&sandbox).contains(&policies.to_owned()));
}

#[test]
fn but_not_with_a_release_that_nobody_asked_for() {
    let sandbox = published();
    let_the_blog_call_the_shop(&sandbox);
    release(&sandbox, "api");

    push_only(&sandbox, &["blog"]).fails(&["add --only shop/prod"]);
    push_only(&sandbox, &["blog", "shop/prod"])
        .ok()
        .says(&["Held back", "shop/dev"]);
}

#[test]
fn an_environment_on_a_new_cluster_needs_the_platform() {
    let sandbox = published();
    sandbox.add_beside(
        "edge:",
        "far: { kubernetes: '1.34', server: https://far.example.com }",
    );
    sandbox.add_beside("dev2:", "test: { cluster: far }");

    push_only(&sandbox, &["shop/test"]).fails(&["add --only platform"]);
    push_only(&sandbox, &["shop/test", "platform"]).ok();
}

#[test]
fn a_new_add_on_takes_the_app_project_that_permits_it() {
    let sandbox = published();
    sandbox.add_beside("cnpg:", "cert-manager: {}");
    release(&sandbox, "site");
    sandbox.run(&["build"]).ok();

    push_only(&sandbox, &["platform/main/cert-manager"])
        .ok()
        .says(&["the AppProject of the add-ons"]);
    let changed = last_changed(&sandbox);
    assert!(changed.contains(&"argocd/projects.yaml".to_owned()));
    assert!(!changed.iter().any(|path| path.starts_with("environments")));
}

#[test]
fn a_name_that_is_no_part_is_refused() {
    let sandbox = published();
    for (name, hint) in [
        ("shop/prd", "did you mean `shop/prod`?"),
        (
            "shop/prod/api",
            "the least that can be published is shop/prod",
        ),
        ("", "write PROJECT"),
    ] {
        push_only(&sandbox, &[name]).fails(&[hint]);
    }
}

#[test]
fn the_first_push_is_of_the_whole_zone() {
    let sandbox = Sandbox::with(ZONE).sealed();
    push_only(&sandbox, &["blog"]).fails(&["does not have the zone yet"]);
}

#[test]
fn a_review_branch_gets_only_the_part_too() {
    let sandbox = published();
    release(&sandbox, "api");
    release(&sandbox, "site");
    sandbox.commit_spec();

    sandbox
        .run(&[PUSH, &["--only", "blog", "--branch", "review"]].concat())
        .ok();
    assert_eq!(
        sandbox.git_in(REMOTE, &["diff", "--name-only", "main", "review"]),
        "zone-acme/environments/blog/main/live/argocd/applications.yaml"
    );
}

#[test]
fn nor_does_another_teams_own_network_change_go_along() {
    let sandbox = published();
    let_the_blog_call_the_shop(&sandbox);
    sandbox.edit("prod: {", "prod: { network: { sameNamespace: false },");

    push_only(&sandbox, &["blog"]).fails(&["add --only shop/prod"]);
}

#[test]
fn an_add_on_takes_the_rules_that_environments_have_for_it() {
    let sandbox = Sandbox::with(&ZONE.replace("      cnpg: {}\n", "")).published();
    sandbox.add_beside("sops:", "cnpg: {}");
    sandbox.run(&["build"]).ok();

    push_only(&sandbox, &["platform/main/cnpg"])
        .ok()
        .says(&["shop/dev, which has the other end"]);
}

#[test]
fn an_add_on_lifts_no_pause_of_another_cluster() {
    let paused = "    paused: An upgrade\n    server:";
    let sandbox = Sandbox::with(&ZONE.replace("    server:", paused)).published();
    sandbox.remove_setting("paused:");
    sandbox.edit("cnpg: {}", "cnpg: { values: { replicaCount: 2 } }");

    push_only(&sandbox, &["platform/main/cnpg"]).ok();
    assert!(!last_changed(&sandbox).contains(&"argocd/projects.yaml".to_owned()));

    sandbox.add_beside("cnpg:", "cert-manager: {}");
    sandbox.run(&["build"]).ok();
    push_only(&sandbox, &["platform/main/cert-manager"]).fails(&["add --only platform/edge"]);
    push_only(&sandbox, &["platform/main/cert-manager", "platform/edge"]).ok();
}

#[test]
fn an_environment_joins_no_mesh_that_is_held_back() {
    let sandbox = published();
    sandbox.add_beside("cnpg:", "istio: {}");
    sandbox.edit("protected: false", "mesh: true");
    sandbox.run(&["build"]).ok();

    push_only(&sandbox, &["shop/prod"]).fails(&["add --only platform/main/istio"]);
}

#[test]
fn after_a_part_from_another_branch_only_their_merge_may_publish() {
    let sandbox = published();
    sandbox.git(&["branch", "mend"]);
    release(&sandbox, "site");
    push_only(&sandbox, &[]).ok();

    sandbox.git(&["switch", "--quiet", "mend"]);
    sandbox.edit("protected: false", "paused: Orders fail");
    sandbox.commit_spec();
    let rollback = ["--only", "shop/prod", "--allow-rollback"];
    sandbox.run(&[PUSH, &rollback].concat()).ok();

    push_only(&sandbox, &[]).fails(&["--allow-rollback"]);
    sandbox.git(&["switch", "--quiet", "main"]);
    push_only(&sandbox, &[]).fails(&["--allow-rollback"]);

    sandbox.git(&["merge", "--quiet", "--no-edit", "mend"]);
    release(&sandbox, "api");
    push_only(&sandbox, &[]).ok();
}

#[test]
fn a_commit_that_the_push_would_drop_is_foretold_too() {
    let sandbox = published();
    sandbox.commit_file(PREVIEW, "notes.txt", "Mine");
    push_only(&sandbox, &[]).fails(&["a push replaces out/acme"]);
}
