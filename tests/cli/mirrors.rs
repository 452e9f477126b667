//! `mirrors`: a zone behind an air gap pulls every chart, repository and image from its own hosts.

use std::collections::BTreeMap;

use indoc::indoc;
use serde_json::json;

use crate::addons::EVERY_ADDON;
use crate::built::DEV;
use crate::zone::{At, zone_with};

/// A mirror for each upstream in the table that `catalog list --mirror` prints: for the whole URL
/// of a repository, and for the registry of an image.
fn mirrors_for(table: &str) -> BTreeMap<&str, &str> {
    let mut mirrors = BTreeMap::new();
    for row in table.lines().skip(1) {
        let upstream = row.split_whitespace().nth(1).unwrap();
        if upstream.contains("://") {
            mirrors.insert(upstream, "https://mirror.test");
        } else {
            let registry = upstream.split('/').next().unwrap();
            mirrors.insert(registry, "mirror.test");
        }
    }
    mirrors
}

#[test]
fn one_setting_leaves_no_upstream_host_in_the_output() {
    // A migration that waits for a secret brings in the kubectl image.
    let migration = "preSync: {migration: {image: 'api:1', envFrom: [db]}}";
    let sandbox = zone_with(At::Addons, EVERY_ADDON).and(At::App, migration);

    let list = sandbox.run_line("catalog list --mirror").ok();
    let table = list
        .says(&["git.example.com/shop/api.git", "kubectl"])
        .stdout;
    let mirrors = mirrors_for(&table);
    assert!(mirrors.contains_key("docker.io"), "{mirrors:?}");

    let sandbox = sandbox
        .and(At::Zone, &format!("mirrors: {}", json!(mirrors)))
        .build();

    for (path, content) in sandbox.output() {
        for upstream in mirrors.keys() {
            assert!(!content.contains(upstream), "{upstream} in {path}");
        }
    }
}

#[test]
fn the_longest_mirror_wins_and_ends_at_a_slash() {
    // The app comes from https://git.example.com/shop/api.git.
    let mirrors = indoc! {"
        mirrors:
          https://git.example.com: https://far.test
          https://git.example.com/shop/: https://near.test/
          https://git.example.com/shop/ap: https://wrong.test
    "};
    let sandbox = zone_with(At::Zone, mirrors).build();

    let application = sandbox.object(DEV, "Application/shop-main-dev-api");
    assert_eq!(
        application["spec"]["sources"][0]["repoURL"],
        "https://near.test/api.git"
    );
}
