//! What `diff` says of a removal is what Argo CD does.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::argo::is_retrying;
use crate::charts::TENANT_CHART;
use crate::json::{is_being_deleted, items, name, text};
use crate::lab::Lab;
use crate::support::ZONE_FILE;

const ZONE_BODY: &str = r#"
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
"#;

/// One more project, for the end of [`ZONE_BODY`].
const BLOG_PROJECT: &str = "
  blog:
    apps:
      web: { source: { repo: CHART, revision: main, path: chart } }
    environments: { prod: {} }
";

/// A project that never converges: no CRD defines the kind that it claims.
const WIKI_PROJECT: &str = "
  wiki:
    apps:
      web:
        source: { repo: CHART, revision: main, path: chart }
        preSync:
          claims: [{ apiVersion: example.com/v1, kind: Unknown, metadata: { name: never } }]
    environments: { dev: {} }
";

// The Applications of each part of the zone.
const PLATFORM: &[&str] = &["zone-acme", "cpin-main-guardrails", "cpin-main-sops"];
const SHOP_DEV: &[&str] = &[
    "shop-main-dev-parent",
    "shop-main-dev-namespace",
    "shop-main-dev-api",
];
const SHOP_PROD: &[&str] = &[
    "shop-main-prod-parent",
    "shop-main-prod-namespace",
    "shop-main-prod-api",
];
const SHOP_PROD_WITHOUT_ITS_APP: &[&str] = &["shop-main-prod-parent", "shop-main-prod-namespace"];
const BLOG: &[&str] = &[
    "blog-main-prod-parent",
    "blog-main-prod-namespace",
    "blog-main-prod-web",
];

#[test]
#[ignore = "needs the lab"]
fn removals_and_a_rename_do_just_what_diff_said() {
    Lab::with_argo(|lab| {
        let chart = lab.commit("api", TENANT_CHART);
        bootstrap_shop_and_blog(lab, &chart);

        an_environment_and_a_project_go_and_leave_closed_namespaces(lab, &chart);
        a_renamed_namespace_is_left_as_it_was(lab);
        the_last_app_of_an_environment_goes_with_what_it_deployed(lab);
        an_environment_that_never_converged_goes_once_its_syncs_are_terminated(lab, &chart);
    });
}

fn bootstrap_shop_and_blog(lab: &Lab, chart: &str) {
    let body = format!("{ZONE_BODY}{BLOG_PROJECT}").replace("CHART", chart);
    lab.declare_with_mirror(&body);
    lab.mirror_addon_chart("main/sops", &[]);

    lab.bootstrap();
    lab.converges(&[PLATFORM, SHOP_DEV, SHOP_PROD, BLOG].concat());
}

fn an_environment_and_a_project_go_and_leave_closed_namespaces(lab: &Lab, chart: &str) {
    let shop_dev = "dev: { secrets: { db: { keys: { password: { generate: 32 } } } } }";
    lab.edit(shop_dev, "");
    lab.edit(&BLOG_PROJECT.replace("CHART", chart), "");
    let remaining = [PLATFORM, SHOP_PROD].concat();
    let change = Change::publish(lab, &["shop/dev", "blog/prod"], &remaining);

    change.assert_as_planned("shop/dev", "shop-dev", &["ConfigMap/api-settings"]);
    change.assert_as_planned("blog/prod", "blog-prod", &["ConfigMap/web-settings"]);
    assert_eq!(
        change.planned("shop/dev", "kept"),
        BTreeSet::from([
            "ConfigMap/orders",
            "Namespace/shop-dev",
            "NetworkPolicy/default-deny"
        ])
    );
    assert_eq!(change.gone_from("shop-prod"), BTreeSet::new());

    for namespace in ["shop-dev", "blog-prod"] {
        let policies = lab.names(&format!("-n {namespace} networkpolicies"));
        assert_eq!(policies, ["default-deny"]);
        lab.assert_restricted(namespace);
    }
}

fn a_renamed_namespace_is_left_as_it_was(lab: &Lab) {
    lab.edit("namespace: shop-prod", "namespace: shop-live");
    let change = Change::publish(lab, &["shop/prod"], &[PLATFORM, SHOP_PROD].concat());

    change.assert_as_planned("shop/prod", "shop-prod", &[]);
    let kept = change.planned("shop/prod", "kept");
    assert!(kept.contains("NetworkPolicy/allow-dns"));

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
    let remaining = [PLATFORM, SHOP_PROD_WITHOUT_ITS_APP].concat();
    let change = Change::publish(lab, &["shop/prod/api"], &remaining);

    change.assert_as_planned("shop/prod", "shop-live", &["ConfigMap/api-settings"]);
    assert_eq!(
        change.planned("shop/prod", "kept"),
        BTreeSet::from(["ConfigMap/orders"])
    );
}

/// The syncs must be terminated: Argo CD deletes no Application in the middle of a sync, and a
/// sync that lacks a CRD is retried without end.
fn an_environment_that_never_converged_goes_once_its_syncs_are_terminated(lab: &Lab, chart: &str) {
    let without_wiki = lab.read(ZONE_FILE);
    let wiki = WIKI_PROJECT.replace("CHART", chart);
    lab.write(ZONE_FILE, format!("{without_wiki}{wiki}"));
    lab.publish();
    lab.until_application("wiki-main-dev-namespace", "retries", is_retrying);

    lab.write(ZONE_FILE, without_wiki);
    lab.publish_deleting(&["wiki/dev"]);
    lab.until_application("wiki-main-dev-parent", "is being deleted", is_being_deleted);

    let stuck = "applications wiki-main-dev-namespace wiki-main-dev-parent";
    let terminate = json!({"status": {"operationState": {"phase": "Terminating"}}});
    lab.kubectl(&format!("patch {stuck} --type merge -p '{terminate}'"))
        .ok();
    lab.converges(&[PLATFORM, SHOP_PROD_WITHOUT_ITS_APP].concat());
    assert_eq!(lab.names("-n wiki-dev networkpolicies"), ["default-deny"]);
}

/// A published change: the plan that `diff` gave for it, and the cluster on either side of it.
struct Change {
    plan: Value,
    before: Vec<LiveObject>,
    after: Vec<LiveObject>,
}

impl Change {
    /// Checks that the plan lists just these `deletions`, publishes with consent for them, and
    /// waits until the `remaining` Applications are all that is left.
    fn publish(lab: &Lab, deletions: &[&str], remaining: &[&str]) -> Self {
        let diff = lab.run(&["diff", "--remote", "--format", "json"]).ok();
        let plan = diff.json()["zones"][0].take();
        let planned_deletions: BTreeSet<&str> = items(&plan["deletions"])
            .iter()
            .map(|deletion| text(&deletion["name"]))
            .collect();
        assert_eq!(planned_deletions, deletions.iter().copied().collect());

        let before = live_objects(lab);
        lab.publish_deleting(deletions);
        lab.converges(remaining);
        let after = live_objects(lab);

        Self {
            plan,
            before,
            after,
        }
    }

    /// The objects of an environment that the plan gives this `fate`: `deleted` or `kept`.
    fn planned(&self, environment: &str, fate: &str) -> BTreeSet<&str> {
        let groups = items(&self.plan["groups"]);
        let group = groups.iter().find(|group| group["name"] == environment);

        let mut titles = BTreeSet::new();
        for risk in items(&group.unwrap()["risks"]) {
            // A message about an object starts with its `Kind/name`.
            let first_word = text(&risk["message"]).split(' ').next().unwrap();
            if risk["kind"] == fate && first_word.contains('/') {
                titles.insert(first_word);
            }
        }
        titles
    }

    /// The objects that the cluster has lost. One that was recreated counts as lost.
    fn gone_from(&self, namespace: &str) -> BTreeSet<&str> {
        let mut titles = BTreeSet::new();
        for object in &self.before {
            let survives = self.after.iter().any(|later| later.uid == object.uid);
            if object.namespace == namespace && !survives {
                titles.insert(object.title.as_str());
            }
        }
        titles
    }

    /// What the plan called deleted is gone, what it called kept is there, and nothing else went
    /// but what a deleted app's chart had made, which zonegen cannot know.
    #[track_caller]
    fn assert_as_planned(&self, environment: &str, namespace: &str, made_by_chart: &[&str]) {
        let mut expected_gone = self.planned(environment, "deleted");
        expected_gone.extend(made_by_chart);
        assert_eq!(self.gone_from(namespace), expected_gone);

        for title in self.planned(environment, "kept") {
            let is_there = self
                .after
                .iter()
                .any(|object| object.namespace == namespace && object.title == title);
            assert!(is_there, "{title} is gone");
        }
    }
}

struct LiveObject {
    uid: String,
    /// The namespace that the object serves. Argo CD's objects serve one that they are not in.
    namespace: String,
    /// As `Kind/name`.
    title: String,
}

fn live_objects(lab: &Lab) -> Vec<LiveObject> {
    let kinds = [
        "namespaces",
        "networkpolicies",
        "resourcequotas",
        "limitranges",
        "configmaps",
        "sopssecrets",
        "applications",
        "appprojects",
    ];
    let cluster = lab.list(&format!("--all-namespaces {}", kinds.join(",")));

    let mut objects = Vec::new();
    for object in &cluster {
        let title = format!("{}/{}", text(&object["kind"]), name(object));
        assert!(!is_being_deleted(object), "{title} is stuck deleting");
        objects.push(LiveObject {
            uid: text(&object["metadata"]["uid"]).to_owned(),
            namespace: namespace_served_by(object, &cluster).to_owned(),
            title,
        });
    }
    objects
}

fn namespace_served_by<'a>(object: &'a Value, cluster: &'a [Value]) -> &'a str {
    match text(&object["kind"]) {
        "Namespace" => name(object),
        "Application" | "AppProject" => {
            let project = project_of_the_same_environment(object, cluster);
            text(&project["spec"]["destinations"][0]["namespace"])
        }
        _ => text(&object["metadata"]["namespace"]),
    }
}

fn project_of_the_same_environment<'a>(object: &Value, cluster: &'a [Value]) -> &'a Value {
    let labels = &object["metadata"]["labels"];
    for other in cluster {
        let other_labels = &other["metadata"]["labels"];
        if other["kind"] == "AppProject"
            && other_labels["zonegen/project"] == labels["zonegen/project"]
            && other_labels["zonegen/environment"] == labels["zonegen/environment"]
        {
            return other;
        }
    }
    panic!("{} has no project", name(object));
}
