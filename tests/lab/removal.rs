//! What `diff` says of a removal is what Argo CD does.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::charts::TENANT;
use crate::lab::{Lab, items, name, text};

const ZONE: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
mirrors:
  https://isindir.github.io/sops-secrets-operator: MIRROR
quota: { cpu: 2, memory: 4Gi }
clusters:
  main:
    kubernetes: "1.34"
    recipients: [CLUSTER]
    addons: { sops: {} }
projects:
  shop:
    apps:
      api:
        source: { repo: CHART, revision: main, path: chart }
        selector: { app: api }
        egress: [{ to: internet, ports: [443] }]
        preSync:
          claims: [{ apiVersion: v1, kind: ConfigMap, metadata: { name: orders } }]
    environments:
      dev: { secrets: { db: { keys: { password: { generate: 32 } } } } }
      prod: { namespace: shop-prod }
  blog: { apps: { web: { source: { repo: CHART, revision: main, path: chart } } }, environments: { prod: {} } }
"#;

const PLATFORM: [&str; 3] = ["zone-acme", "cpin-main-guardrails", "cpin-main-sops"];
const SHOP_DEV: [&str; 3] = [
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
];
const SHOP_PROD: [&str; 3] = [
    "shop-main-prod-parent",
    "shop-main-prod-namespace",
    "shop-main-prod-api",
];
const BLOG: [&str; 3] = [
    "blog-main-prod-parent",
    "blog-main-prod-namespace",
    "blog-main-prod-web",
];

#[test]
#[ignore = "needs the lab"]
fn removals_and_a_rename_do_just_what_diff_said() {
    Lab::with_argo(|lab| {
        let chart = lab.commit("api", TENANT);
        lab.declare(ZONE, &[("CHART", &chart), ("MIRROR", &lab.chart_mirror())]);
        lab.stand_in("main/sops", &[]);
        lab.bootstrap();
        lab.converges(&[PLATFORM, SHOP_DEV, SHOP_PROD, BLOG].concat());

        an_environment_and_a_project_go_and_leave_closed_namespaces(lab);
        a_renamed_namespace_is_left_as_it_was(lab);
        the_last_app_of_an_environment_goes_with_what_it_deployed(lab);
        an_environment_that_never_converged_goes_once_its_syncs_are_terminated(lab, &chart);
    });
}

fn an_environment_and_a_project_go_and_leave_closed_namespaces(lab: &Lab) {
    remove_line(lab, "      dev: {");
    remove_line(lab, "  blog: {");
    let change = Change::publish(
        lab,
        &["shop/dev", "blog/prod"],
        &[PLATFORM, SHOP_PROD].concat(),
    );

    change.assert_as_said("shop/dev", "shop-dev", &["ConfigMap/api-settings"]);
    change.assert_as_said("blog/prod", "blog-prod", &["ConfigMap/web-settings"]);
    assert_eq!(
        change.said("shop/dev", "kept"),
        set(&[
            "ConfigMap/orders",
            "Namespace/shop-dev",
            "NetworkPolicy/default-deny"
        ])
    );
    assert_eq!(change.gone("shop-prod"), set(&[]));
    for namespace in ["shop-dev", "blog-prod"] {
        assert_eq!(
            lab.names(&format!("-n {namespace} networkpolicies")),
            ["default-deny"]
        );
        lab.assert_restricted(namespace);
    }
}

fn a_renamed_namespace_is_left_as_it_was(lab: &Lab) {
    lab.edit("namespace: shop-prod", "namespace: shop-live");
    let change = Change::publish(lab, &["shop/prod"], &[PLATFORM, SHOP_PROD].concat());

    change.assert_as_said("shop/prod", "shop-prod", &[]);
    assert!(
        change
            .said("shop/prod", "kept")
            .contains("NetworkPolicy/allow-dns")
    );
    assert_eq!(
        lab.names("-n shop-live configmaps"),
        ["api-settings", "orders"]
    );
    lab.creations("shop-live").assert_order(&[
        &["networkpolicies/default-deny"],
        &["configmaps/api-settings"],
    ]);
}

fn the_last_app_of_an_environment_goes_with_what_it_deployed(lab: &Lab) {
    lab.edit(
        "namespace: shop-live",
        "namespace: shop-live, apps: { api: { enabled: false } }",
    );
    let change = Change::publish(
        lab,
        &["shop/prod/api"],
        &[&PLATFORM, &SHOP_PROD[..2]].concat(),
    );

    change.assert_as_said("shop/prod", "shop-live", &["ConfigMap/api-settings"]);
    assert_eq!(change.said("shop/prod", "kept"), set(&["ConfigMap/orders"]));
}

/// Argo CD deletes no Application in the middle of a sync, and ours wait for a missing CRD without end.
fn an_environment_that_never_converged_goes_once_its_syncs_are_terminated(lab: &Lab, chart: &str) {
    let source = json!({"repo": chart, "revision": "main", "path": "chart"});
    let claim =
        json!({"apiVersion": "example.com/v1", "kind": "Unknown", "metadata": {"name": "never"}});
    let project = json!({"apps": {"web": {"source": source, "preSync": {"claims": [claim]}}}, "environments": {"dev": {}}});
    lab.edit("projects:\n", &format!("projects:\n  wiki: {project}\n"));
    lab.publish(&[]);
    lab.until_application("wiki-main-dev-namespace", "retries", |it| {
        it["status"]["operationState"]["retryCount"].is_number()
    });

    remove_line(lab, "  wiki: {");
    lab.publish(&["--allow-delete", "wiki/dev"]);
    lab.until_application("wiki-main-dev-parent", "is being deleted", |it| {
        it["metadata"]["deletionTimestamp"].is_string()
    });
    let terminate = json!({"status": {"operationState": {"phase": "Terminating"}}});
    lab.kubectl(&format!(
        "patch applications wiki-main-dev-namespace wiki-main-dev-parent --type merge -p '{terminate}'"
    ))
    .ok();
    lab.converges(&[&PLATFORM, &SHOP_PROD[..2]].concat());
    assert_eq!(lab.names("-n wiki-dev networkpolicies"), ["default-deny"]);
}

fn remove_line(lab: &Lab, start: &str) {
    let zone = lab.read(crate::support::ZONE_FILE);
    lab.edit(
        zone.lines().find(|line| line.starts_with(start)).unwrap(),
        "",
    );
}

fn set(titles: &[&str]) -> BTreeSet<String> {
    titles.iter().map(|it| (*it).to_owned()).collect()
}

/// A published change: its plan, and the cluster on either side of it.
struct Change {
    plan: Value,
    before: Objects,
    after: Objects,
}

/// By UID, so that an object made anew counts as gone: the namespace that it serves, and `Kind/name`.
type Objects = BTreeMap<String, (String, String)>;

impl Change {
    fn publish(lab: &Lab, consent: &[&str], remaining: &[&str]) -> Self {
        let plan = lab
            .run(&["diff", "--remote", "--format", "json"])
            .ok()
            .json()["zones"][0]
            .take();
        let deletions = items(&plan["deletions"])
            .iter()
            .map(|it| text(&it["name"]).to_owned());
        assert_eq!(deletions.collect::<BTreeSet<_>>(), set(consent));
        let before = objects(lab);
        lab.publish(
            &consent
                .iter()
                .flat_map(|name| ["--allow-delete", name])
                .collect::<Vec<_>>(),
        );
        lab.converges(remaining);
        Self {
            plan,
            before,
            after: objects(lab),
        }
    }

    /// The objects that a group's risks of this kind name.
    fn said(&self, group: &str, kind: &str) -> BTreeSet<String> {
        let group = items(&self.plan["groups"])
            .iter()
            .find(|it| it["name"] == group)
            .unwrap();
        let risks = items(&group["risks"])
            .iter()
            .filter(|it| it["kind"] == kind);
        let subjects = risks.filter_map(|it| text(&it["message"]).split(' ').next());
        subjects
            .filter(|it| it.contains('/'))
            .map(str::to_owned)
            .collect()
    }

    fn gone(&self, namespace: &str) -> BTreeSet<String> {
        let gone = self
            .before
            .iter()
            .filter(|(uid, (home, _))| home == namespace && !self.after.contains_key(*uid));
        gone.map(|(_, (_, title))| title.clone()).collect()
    }

    /// `deployed` is what a deleted app's chart had made, which zonegen cannot know.
    #[track_caller]
    fn assert_as_said(&self, group: &str, namespace: &str, deployed: &[&str]) {
        assert_eq!(
            self.gone(namespace),
            &self.said(group, "deleted") | &set(deployed)
        );
        for title in self.said(group, "kept") {
            assert!(
                self.after
                    .values()
                    .any(|it| it.0 == namespace && it.1 == title),
                "{title} is gone"
            );
        }
    }
}

fn objects(lab: &Lab) -> Objects {
    let kinds = "namespaces,networkpolicies,resourcequotas,limitranges,configmaps,sopssecrets,applications,appprojects";
    let all = lab.list(&format!("--all-namespaces {kinds}"));
    let namespace = |object: &Value| {
        let labels = &object["metadata"]["labels"];
        let is_sibling = |it: &&Value| {
            let is_same = |label: &&str| it["metadata"]["labels"][label] == labels[label];
            it["kind"] == "AppProject"
                && ["zonegen/project", "zonegen/environment"]
                    .iter()
                    .all(is_same)
        };
        match text(&object["kind"]) {
            "Namespace" => name(object).to_owned(),
            "Application" | "AppProject" => {
                let project = all
                    .iter()
                    .find(is_sibling)
                    .unwrap_or_else(|| panic!("{} has no project", name(object)));
                text(&project["spec"]["destinations"][0]["namespace"]).to_owned()
            }
            _ => text(&object["metadata"]["namespace"]).to_owned(),
        }
    };
    let entry = |object: &Value| {
        assert!(
            object["metadata"]["deletionTimestamp"].is_null(),
            "{} is stuck deleting",
            name(object)
        );
        let title = format!("{}/{}", text(&object["kind"]), name(object));
        (
            text(&object["metadata"]["uid"]).to_owned(),
            (namespace(object), title),
        )
    };
    all.iter().map(entry).collect()
}
