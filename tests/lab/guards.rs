//! Whatever Argo CD deletes after a change, by the API server's audit log, `diff` named beforehand.
//!
//! None of these changes looks like a removal in the spec. `removal` has those that do.

use std::collections::BTreeSet;

use indoc::indoc;
use serde_json::Value;

use crate::audit::Reference;
use crate::charts::{Files, crd};
use crate::json::{items, name, text};
use crate::lab::Lab;

const ZONE_BODY: &str = r#"
overlays: [more]
quota: { cpu: 2, memory: 4Gi }
clusters:
  main:
    kubernetes: "1.34"
    addons:
      cache: { repo: MIRROR, chart: redis, version: 1.0.0 }
projects:
  shop:
    apps:
      api: { source: { repo: CHART, revision: main, path: one } }
      web: { source: { repo: CHART, revision: main, path: one } }
    environments: { dev: {} }
"#;

const RESOURCES_FILE: &str = "overlays/more/more.yaml";
const RESOURCES: &str = indoc! {"
    { apiVersion: example.com/v1, kind: Database, metadata: { name: twin } }
    ---
    { apiVersion: example.org/v1, kind: Database, metadata: { name: twin } }
    ---
    { apiVersion: example.com/v1, kind: Database, metadata: { name: regrouped } }
    ---
    { apiVersion: example.com/v1, kind: Database, metadata: { name: hooked } }
    ---
    { apiVersion: example.com/v1, kind: Database, metadata: { name: forced } }
    ---
    { apiVersion: example.com/v1, kind: Database, metadata: { name: excluded } }
    ---
    { apiVersion: v1, kind: Namespace, metadata: { name: tools } }
    ---
    { apiVersion: v1, kind: Namespace, metadata: { name: stays } }
"};

const OVERLAY_FILE: &str = "overlays/more/overlay.yaml";
const OVERLAY: &str = "resources: [more.yaml]\npatches:\n";

/// Makes one ConfigMap, which is named after the release and the chart.
const TEMPLATE: &str = indoc! {r#"
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: {{ .Values.fullnameOverride | default (printf "%s-%s" .Release.Name .Chart.Name) }}
"#};

const TENANT_CHARTS: Files = &[
    (
        "one/Chart.yaml",
        "{apiVersion: v2, name: one, version: 1.0.0}",
    ),
    ("one/templates/settings.yaml", TEMPLATE),
    (
        "two/Chart.yaml",
        "{apiVersion: v2, name: two, version: 1.0.0}",
    ),
    ("two/templates/settings.yaml", TEMPLATE),
];

const DEV: &str = "zone-acme/environments/shop/main/dev";
const CLONE: &str = "../clone";

#[test]
#[ignore = "needs the lab"]
fn whatever_argo_cd_deletes_was_named() {
    Lab::with_argo(|lab| {
        bootstrap(lab);
        changes_to_resources(lab);
        changes_to_sources(lab);
        hand_edits_and_a_control(lab);
        changes_to_what_carries_the_zone(lab);
    });
}

fn bootstrap(lab: &Lab) {
    lab.create(crd("example.com/v1", "Database"));
    lab.create(crd("example.org/v1", "Database"));
    lab.write(RESOURCES_FILE, RESOURCES);
    lab.write(OVERLAY_FILE, OVERLAY);

    let charts = lab.commit("charts-of-shop", TENANT_CHARTS);
    lab.declare_with_mirror(&ZONE_BODY.replace("CHART", &charts));
    for chart in ["redis", "valkey"] {
        lab.mirror_chart(chart, "1.0.0", &[("templates/settings.yaml", TEMPLATE)]);
    }
    lab.bootstrap();
    lab.until_there("-n shop-dev configmap/web-one");
    lab.until_there("-n cache-cpin configmap/cache-redis");
    lab.settles();
}

fn changes_to_resources(lab: &Lab) {
    let twin = "{ apiVersion: example.org/v1, kind: Database, metadata: { name: twin } }\n---\n";
    edit_resources(lab, twin, "");
    publish_and_compare(lab, "twin");

    let regrouped = "/v1, kind: Database, metadata: { name: regrouped";
    edit_resources(lab, &format!("com{regrouped}"), &format!("org{regrouped}"));
    publish_and_compare(lab, "regrouped");

    edit_resources(lab, "name: tools", "name: renamed");
    publish_and_compare(lab, "tools");

    let forced = "annotations: { argocd.argoproj.io/sync-options: 'Force=true,Replace=true' }";
    edit_resources(lab, "name: forced", &format!("name: forced, {forced}"));
    publish_and_compare(lab, "forced");

    // A change to a hook starts no sync, so the quota changes with it.
    let hook = "annotations: { argocd.argoproj.io/hook: Sync, \
                argocd.argoproj.io/hook-delete-policy: 'BeforeHookCreation,HookSucceeded' }";
    edit_resources(lab, "name: hooked", &format!("name: hooked, {hook}"));
    lab.edit("cpu: 2", "cpu: 3");
    publish_and_compare(lab, "hooked");
}

fn changes_to_sources(lab: &Lab) {
    lab.edit("path: one", "path: two");
    publish_and_compare(lab, "api-one");

    lab.edit("path: two", "path: two, releaseName: shop");
    publish_and_compare(lab, "api-two");

    lab.edit("path: two", "path: two, values: { fullnameOverride: mine }");
    publish_and_compare(lab, "shop-two");

    lab.edit("chart: redis", "chart: valkey");
    publish_and_compare(lab, "cache-redis");
}

fn hand_edits_and_a_control(lab: &Lab) {
    let file = format!("{DEV}/namespace/mine.yaml");
    let by_hand = "{ apiVersion: example.com/v1, kind: Database, metadata: { name: by-hand } }";
    push_by_hand(lab, &file, by_hand);
    lab.until_there("-n shop-dev databases.example.com/by-hand");
    publish_and_compare(lab, "by-hand");

    // The control: a deletion that comes after the diff is found to be unnamed.
    push_by_hand(lab, &file, by_hand);
    lab.until_there("-n shop-dev databases.example.com/by-hand");
    let nothing_named = Outcome::of(lab, Vec::new(), "by-hand", || push_by_hand(lab, &file, ""));
    assert!(nothing_named.unnamed().contains("Database/by-hand"));

    let applications = format!("{DEV}/argocd/applications.yaml");
    let as_built = lab.read(&format!("{CLONE}/{applications}"));
    push_by_hand(
        lab,
        &applications,
        &format!("<<<<<<< ours\n{as_built}=======\n>>>>>>> theirs\n"),
    );
    lab.edit("dev: {}", "dev: { apps: { web: { enabled: false } } }");
    publish_and_compare(lab, "web-one");
}

fn changes_to_what_carries_the_zone(lab: &Lab) {
    let exclude =
        |file| format!("{{ spec: {{ source: {{ directory: {{ exclude: {file} }} }} }} }}");

    add_patch(
        lab,
        "Application",
        "shop-main-dev-namespace",
        &exclude("resources.yaml"),
    );
    publish_and_compare(lab, "excluded");

    add_patch(
        lab,
        "ApplicationSet",
        "cpin-appset",
        "{ spec: { syncPolicy: null } }",
    );
    lab.publish();
    lab.until_application("cpin-main-cache", "has a finalizer", |application| {
        !items(&application["metadata"]["finalizers"]).is_empty()
    });
    lab.settles();
    lab.edit("cache: {", "store: {");
    publish_and_compare(lab, "cpin-main-cache");

    // Argo CD does not sync the root, so this one is applied as `zonegen bootstrap` would.
    add_patch(lab, "Application", "zone-acme", &exclude("dso-appset.yaml"));
    let outcome = Outcome::of(lab, planned_deletions(lab), "mine", || {
        lab.publish_deleting(&["all"]);
        lab.bootstrap();
    });
    assert_eq!(outcome.unnamed(), BTreeSet::new());
}

fn edit_resources(lab: &Lab, old: &str, new: &str) {
    let resources = lab.read(RESOURCES_FILE);
    assert!(resources.contains(old), "no {old:?} in {resources}");
    lab.write(RESOURCES_FILE, resources.replace(old, new));
}

fn add_patch(lab: &Lab, kind: &str, name: &str, fields: &str) {
    let patch = format!("  - {{ target: {{ kind: {kind}, name: {name} }}, patch: {fields} }}\n");
    lab.write(OVERLAY_FILE, lab.read(OVERLAY_FILE) + &patch);
}

fn push_by_hand(lab: &Lab, path: &str, content: &str) {
    if !lab.path(CLONE).exists() {
        lab.git(&["clone", "--quiet", "../remote.git", CLONE]);
    }
    lab.git(&["-C", CLONE, "pull", "--quiet"]);
    lab.write(&format!("{CLONE}/{path}"), content);
    lab.git(&["-C", CLONE, "add", "--all"]);
    lab.git(&["-C", CLONE, "commit", "-q", "-m", "Edit by hand"]);
    lab.git(&["-C", CLONE, "push", "--quiet"]);
    lab.refresh();
}

/// Publishes the spec, which must need consent and lead to the deletion of an object named `victim`.
#[track_caller]
fn publish_and_compare(lab: &Lab, victim: &str) {
    lab.run(&["build", "--push"])
        .fails(&["this build would delete"]);

    let planned = planned_deletions(lab);
    let outcome = Outcome::of(lab, planned, victim, || lab.publish_deleting(&["all"]));
    assert_eq!(outcome.unnamed(), BTreeSet::new(), "{:#?}", outcome.planned);
}

/// The messages of the diff's risks of the kind `deleted`.
fn planned_deletions(lab: &Lab) -> Vec<String> {
    let diff = lab.run(&["diff", "--remote", "--format=json"]).ok().json();
    let groups = items(&diff["zones"][0]["groups"]);
    let risks = groups.iter().flat_map(|group| items(&group["risks"]));
    risks
        .filter(|risk| risk["kind"] == "deleted")
        .map(|risk| text(&risk["message"]).to_owned())
        .collect()
}

/// What was planned for a change, and what the API server was asked to delete after it.
struct Outcome {
    planned: Vec<String>,
    before: Vec<Value>,
    deleted: Vec<Reference>,
}

impl Outcome {
    #[track_caller]
    fn of(lab: &Lab, planned: Vec<String>, victim: &str, change: impl FnOnce()) -> Self {
        let kinds = "namespaces,configmaps,networkpolicies,resourcequotas,limitranges,\
                     databases.example.com,databases.example.org,\
                     applications,applicationsets,appprojects";
        let before = lab.list(&format!("--all-namespaces {kinds}"));
        let earlier = lab.deletions().len();

        change();
        lab.until(&format!("{victim} is deleted"), || {
            let deleted = lab.deletions().split_off(earlier);
            if deleted.iter().any(|object| object.name == victim) {
                return Ok(());
            }
            Err(format!("{deleted:?}"))
        });
        lab.settles();

        Self {
            planned,
            before,
            deleted: lab.deletions().split_off(earlier),
        }
    }

    /// Each deleted object that the plan names neither by itself nor as what an Application deployed.
    fn unnamed(&self) -> BTreeSet<String> {
        let mut unnamed = BTreeSet::new();
        for reference in &self.deleted {
            let Some(object) = self.before.iter().find(|object| is(object, reference)) else {
                // Hooks come and go within a sync.
                if !reference.name.contains("hook") {
                    unnamed.insert(format!("{reference:?}"));
                }
                continue;
            };

            let title = format!("{}/{}", text(&object["kind"]), name(object));
            if !self.names(&title) && !self.names_the_chart_of(object) {
                unnamed.insert(title);
            }
        }
        unnamed
    }

    fn names(&self, title: &str) -> bool {
        let start = format!("{title} is deleted");
        self.planned.iter().any(|risk| risk.starts_with(&start))
    }

    /// The charts make ConfigMaps, and nothing else does.
    fn names_the_chart_of(&self, object: &Value) -> bool {
        let tracking = &object["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"];
        let application = tracking.as_str().and_then(|id| id.split(':').next());
        let start = format!("Application/{} ", application.unwrap_or_default());

        let is_of_its_chart =
            |risk: &String| risk.ends_with("that it deployed") || risk.ends_with("installed");
        object["kind"] == "ConfigMap"
            && self
                .planned
                .iter()
                .any(|risk| risk.starts_with(&start) && is_of_its_chart(risk))
    }
}

fn is(object: &Value, reference: &Reference) -> bool {
    let group = text(&object["apiVersion"]).rsplit('/').nth(1);
    // `networkpolicies` does not start with its whole kind.
    let stem = text(&object["kind"]).trim_end_matches('y').to_lowercase();
    let plurals = [format!("{stem}s"), format!("{stem}ies")];
    // The audit log gives a Namespace itself as its namespace.
    let namespace = object["metadata"]["namespace"]
        .as_str()
        .unwrap_or(name(object));

    group.unwrap_or_default() == reference.group
        && plurals.contains(&reference.resource)
        && namespace == reference.namespace
        && name(object) == reference.name
}
