//! `zonegen promote`.

use super::Shop;
use crate::support::fake_programs::{install_fake, run_with_fakes};
use crate::support::{Run, Sandbox, ZONE_FILE};
use crate::zone::At;

fn promote(shop: &Shop) -> Run {
    shop.run(&["promote", "shop/dev", "shop/prod"])
}

#[test]
fn a_branch_becomes_its_commit_in_one_environment_and_no_comment_is_lost() {
    let shop = Shop::in_git();
    shop.edit("prod: {}", "prod: # with care\n        autosync: false");
    shop.run(&["build"]).ok();
    let (before, commit) = (shop.read(ZONE_FILE), shop.commit());

    promote(&shop).ok().says(&[&format!(
        "shop/prod/api: main -> {commit} (`main` of shop/dev)"
    )]);
    let added = shop
        .read(ZONE_FILE)
        .strip_prefix(&before)
        .unwrap()
        .replace('"', "");
    assert_eq!(
        added,
        format!(
            "        apps:\n          api:\n            source:\n              revision: {commit}\n"
        )
    );
    shop.run(&["diff"])
        .ok()
        .says(&[&commit])
        .never_says("shop/dev");

    promote(&shop).ok().says(&["stays at"]);
    let next = shop.commit();
    promote(&shop).ok().says(&[&format!("{commit} -> {next}")]);
}

#[test]
fn a_range_and_a_short_id_become_whole_commits_too() {
    let shop = Shop::in_git();
    let older = shop.commit();
    let tagged = shop.commit();
    shop.git(&[
        "-C",
        "../repo",
        "tag",
        "--annotate",
        "--message=Release",
        "v1.2.0",
    ]);
    shop.commit();

    shop.edit("revision: main", "revision: 1.x");
    promote(&shop).ok().says(&[&tagged]);
    shop.edit("revision: 1.x", &format!("revision: '{older:.9}'"));
    promote(&shop).ok().says(&[&format!("-> {older}")]);
}

#[test]
fn another_repository_or_chart_is_refused_with_both_lines() {
    let shop = Shop::in_git().and_app("web", "");
    shop.edit(
        "prod: {}",
        "prod: {apps: {web: {source: {repo: https://git.example.com/other.git}}}}",
    );
    let before = shop.read(ZONE_FILE);
    promote(&shop).fails(&[
        "the source of app `web`: their repositories differ",
        "other.git",
        "--app",
    ]);
    assert_eq!(shop.read(ZONE_FILE), before);
    shop.run(&["promote", "shop/dev", "shop/prod", "--app=api"])
        .ok();
    shop.run(&["promote", "shop/dev", "shop/prod", "--app=apy"])
        .fails(&["did you mean `api`?"]);

    let shop = Shop::in_git();
    shop.edit(
        "prod: {}",
        "prod: {apps: {api: {source: {type: helm, path: other}}}}",
    );
    promote(&shop).fails(&["their charts differ"]);
}

#[test]
fn a_pin_that_an_overlay_would_undo_is_refused() {
    let shop = Shop::in_git().and(At::Project, "overlays: [hold]");
    let patch = "patches: [{target: {kind: Application, name: shop-main-prod-api}, \
                 patch: [{op: replace, path: /spec/sources/0/targetRevision, value: stable}]}]";
    shop.write("overlays/hold/overlay.yaml", patch);
    let before = shop.read(ZONE_FILE);
    promote(&shop).fails(&["an overlay sets the revision of shop/prod/api"]);
    assert_eq!(shop.read(ZONE_FILE), before);
}

#[test]
fn a_checkout_gives_what_was_pushed() {
    let shop = Shop::in_git();
    let pushed = shop.commit();
    shop.git(&["clone", "--quiet", "../repo", "../clone"]);
    shop.git(&[
        "-C",
        "../clone",
        "commit",
        "--quiet",
        "--allow-empty",
        "--message=Mine",
    ]);
    let source = format!(
        "--source=file://{}=../clone",
        shop.outside("repo").display()
    );
    shop.run(&["promote", "shop/dev", "shop/prod", "--offline", &source])
        .ok()
        .says(&[&pushed]);
    shop.run(&["promote", "shop/dev", "shop/dev"])
        .fails(&["to itself"]);
}

/// Promotes a chart of a registry, whose archive a fake Helm saves as `file`.
fn promote_chart(revision: &str, file: &str) -> Run {
    let sandbox = Sandbox::acme();
    sandbox.edit(
        "https://git.example.com/shop/api.git, revision: main, path: chart",
        &format!("oci://registry.example.com/charts, revision: '{revision}', chart: api"),
    );
    let helm = format!(r#"[ "$1" != pull ] || touch "$3/{file}""#);
    install_fake(&sandbox, "helm", &helm);
    run_with_fakes(&sandbox, &["promote", "shop/dev", "shop/prod"])
}

#[test]
fn a_chart_is_pinned_only_to_what_its_registry_knows() {
    promote_chart("1.x", "api-1.5.2.tgz")
        .ok()
        .says(&["1.x -> 1.5.2"]);

    let hex = "ab".repeat(32);
    promote_chart(&format!("sha256:{hex}"), &format!("api@sha256-{hex}.tgz"))
        .ok()
        .says(&[&format!("stays at sha256:{hex}")]);

    promote_chart("latest", "api-latest.tgz").fails(&["`latest`", "names no exact version"]);
}
