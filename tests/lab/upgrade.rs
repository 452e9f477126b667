//! A cluster that has converged on a release's output gets today's, and nothing of it goes or
//! starts again.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use crate::argo::BUILT;
use crate::lab::Lab;
use crate::node::SERVER_CHART;
use crate::support::run;

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/upgrade");

const APPLICATIONS: &[&str] = &[
    "zone-acme",
    "cpin-main-guardrails",
    "cpin-main-widgets",
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
    "shop-main-dev-pages",
];

#[test]
#[ignore = "needs the lab, and root"]
fn an_upgrade_deletes_nothing_and_restarts_nothing() {
    Lab::with_node(|lab| {
        converge_on_what_the_release_published(lab);
        let (pods, deletions) = (pods(lab), lab.deletions().len());
        let earlier = lab.creations("shop-dev");

        lab.run(&["build", "--push"])
            .ok()
            .says(&["zonegen bootstrap"]);
        lab.configure_argo();
        lab.run_zonegen("bootstrap --apply --context lab --skip-helm")
            .ok();
        lab.refresh();
        lab.converges(APPLICATIONS);

        assert_eq!(self::pods(lab), pods);
        let deleted = lab.deletions().split_off(deletions);
        assert!(deleted.is_empty(), "{deleted:#?}");
        let created = lab.creations("shop-dev").since(&earlier);
        assert_eq!(created.count("networkpolicies/api-migrate-allow"), 1);
        assert_eq!(created.count("jobs/api-migrate"), 0);

        the_add_on_that_was_armed_before_can_be_removed(lab);
    });
}

fn converge_on_what_the_release_published(lab: &Lab) {
    // The fixture's URLs lead here. Each lab has its own `/run`.
    symlink(lab.outside(""), "/run/lab/sandbox").unwrap();
    lab.commit("charts", SERVER_CHART);
    let page = "{apiVersion: v1, kind: ConfigMap, metadata: {name: pages}}";
    lab.commit("charts", &[("pages/page.yaml", page)]);

    lab.run_client("cp", &format!("-R {FIXTURE}/zones .")).ok();
    let published = fs::read(format!("{FIXTURE}/target.fast-export")).unwrap();
    run(
        &mut lab.client("git", "-C ../remote.git fast-import --quiet"),
        &published,
    )
    .ok();
    lab.git(&["clone", "file:///run/lab/sandbox/remote.git", "out/acme"]);

    lab.configure_argo();
    lab.kubectl(&format!("apply --server-side -f {BUILT}/bootstrap"))
        .ok();
    lab.converges(APPLICATIONS);
    lab.until("the migration's hooks are cleared away", || {
        match &lab.names("-n shop-dev jobs,serviceaccounts,pods")[..] {
            [_api, _cache, _default_account] => Ok(()),
            left => Err(format!("{left:?}")),
        }
    });

    let finalizers = &lab.get("application/cpin-main-widgets")["metadata"]["finalizers"];
    assert!(finalizers.to_string().contains("pre-delete-finalizer"));
}

/// Each pod's ID, and how often its container was restarted.
fn pods(lab: &Lab) -> Vec<[Value; 2]> {
    let mut pods = Vec::new();
    for mut pod in lab.list("pods --all-namespaces") {
        let restarts = pod["status"]["containerStatuses"][0]["restartCount"].take();
        pods.push([pod["metadata"]["uid"].take(), restarts]);
    }
    pods
}

fn the_add_on_that_was_armed_before_can_be_removed(lab: &Lab) {
    lab.run_client(
        "yq",
        "--inplace 'del(.clusters.main.addons)' zones/acme/zone.yaml",
    )
    .ok();
    lab.publish_deleting(&["platform/main/widgets"]);

    lab.until_gone("application/cpin-main-widgets");
    lab.until_serving("widgets-cpin", "widgets", "first");
}
