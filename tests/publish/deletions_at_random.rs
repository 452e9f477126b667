//! Random edits to the spec, an overlay and the target. Whatever Argo CD would stop running is named
//! by `diff`, and if it may hold data, the build asks first.

use fastrand::Rng;
use serde_json::Value;

use crate::consent::{build_allowing, consent_asked};
use crate::managed::{Running, running};
use crate::repositories::PREVIEW;
use crate::support::{Sandbox, ZONE_FILE};

const STEPS: usize = 30;

/// Each `<a|b|c>` is a choice, and a step makes a few of them anew. `=====` stands between the
/// spec, the overlay and its resources.
const FILES: &str = r#"
apiVersion: zonegen/v1
kind: Zone
name: acme
target: { repo: REMOTE }
admins: [ADMIN]
argocd: { cluster: main }
overlays: [one]
quota: { cpu: <2|3>, memory: 4Gi }
clusters:
  main:
    kubernetes: "1.34"
    recipients: [CLUSTER]
    addons:
      sops: {}
      <cache|store>:
        namespace: <cache|caches>
        repo: https://charts.example.com
        chart: <redis|valkey>
        version: <1.0.0|1.1.0>
  edge: { kubernetes: "1.34", server: "https://<edge|far>.example.com" }
projects:
  shop:
    apps:
      <api|backend>:
        source:
          repo: https://git.example.com/<api|other>.git
          revision: <main|v2>
          path: <chart|deploy>
          releaseName: <api|shop>
      web:
        enabled: <true|false>
        source: { repo: https://git.example.com/web.git, revision: main, path: chart }
    environments:
      dev: { cluster: main }
      <test|demo>: { cluster: <main|edge>, namespace: <shop-one|shop-two> }
=====
resources: [more.yaml]
patches:
  - target: { kind: Application, name: <none|none|shop-main-dev-namespace> }
    patch: { spec: { source: <{ directory: { exclude: resources.yaml } }|{ targetRevision: v1 }> } }
    optional: true
  - target: { kind: Application, name: <none|none|none|zone-acme> }
    patch: { spec: { source: { directory: { exclude: <dso|cpin>-appset.yaml } } } }
    optional: true
  - target: { kind: ApplicationSet, name: <none|none|none|dso-appset> }
    patch: { spec: { template: { spec: { source: { targetRevision: v1 } } } } }
    optional: true
  - target: { kind: <None|None|Database> }
    patch: { metadata: { annotations: { argocd.argoproj.io/hook: Sync } } }
    optional: true
=====
apiVersion: <example.com/v1|example.com/v2|example.org/v1>
kind: Database
metadata: { name: <db|orders>, namespace: <shop-dev|databases> }
---
apiVersion: v1
kind: <PersistentVolumeClaim
spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }|ConfigMap>
metadata: { name: uploads<|, namespace: shop-dev> }
---
apiVersion: v1
kind: Namespace
metadata: { name: <databases|tools> }
"#;

const DEV: &str = "zone-acme/environments/shop/main/dev";

/// The folders in which someone may commit a volume claim.
const FOLDERS: [&str; 3] = [
    "zone-acme/environments/shop/main/dev/namespace",
    "zone-acme/platform/main/sops/manifests",
    "zone-acme/argocd",
];

const KINDS_WITH_DATA: [&str; 4] = [
    "Application",
    "ApplicationSet",
    "Database",
    "PersistentVolumeClaim",
];

#[test]
fn whatever_would_go_was_named() {
    for seed in 0..3 {
        let guarded = walk(&mut Rng::with_seed(seed));
        assert!(guarded > STEPS / 2, "only {guarded} steps lost anything");
    }
}

/// Returns how many steps lost something that needs consent.
fn walk(rng: &mut Rng) -> usize {
    let sandbox = Sandbox::empty();
    let mut choices = vec![0; FILES.matches('<').count()];
    write_files(&sandbox, &choices);
    sandbox.run(&["build"]).ok();

    let mut guarded = 0;
    for _ in 0..STEPS {
        if rng.u8(..4) == 0 {
            commit_claim(&sandbox, rng);
        }
        let before = running(&sandbox);
        // Argo CD keeps running what a broken file held.
        if rng.u8(..4) == 0 {
            break_file(&sandbox, rng);
        }
        for _ in 0..rng.u8(1..=4) {
            let position = rng.usize(..choices.len());
            choices[position] = rng.usize(..12);
        }
        write_files(&sandbox, &choices);

        let diff = sandbox.run(&["diff", "--format=json"]).ok().json();
        let has_asked = build(&sandbox);
        let after = running(&sandbox);

        let gone: Vec<&Running> = before.difference(&after).collect();
        for lost in &gone {
            assert!(is_named(lost, &diff), "{lost:?} is not in {diff:#}");
        }
        if let Some(lost) = gone.iter().find(|lost| needs_consent(lost)) {
            assert!(has_asked, "{lost:?} went without consent in {diff:#}");
            guarded += 1;
        }
    }
    guarded
}

fn write_files(sandbox: &Sandbox, choices: &[usize]) {
    let mut pieces = FILES.split('<');
    let mut text = pieces.next().unwrap().to_owned();
    for (piece, choice) in pieces.zip(choices) {
        let (options, rest) = piece.split_once('>').unwrap();
        let options: Vec<&str> = options.split('|').collect();
        text += options[choice % options.len()];
        text += rest;
    }

    let paths = [
        ZONE_FILE,
        "overlays/one/overlay.yaml",
        "overlays/one/more.yaml",
    ];
    for (path, text) in paths.into_iter().zip(text.split("=====")) {
        sandbox.write(path, sandbox.fill(text));
    }
}

fn commit_claim(sandbox: &Sandbox, rng: &mut Rng) {
    let folder = rng.choice(FOLDERS).unwrap();
    let claim = "{ apiVersion: v1, kind: PersistentVolumeClaim, metadata: { name: mine } }";
    sandbox.commit_file(PREVIEW, &format!("{folder}/mine.yaml"), claim);
}

fn break_file(sandbox: &Sandbox, rng: &mut Rng) {
    let files = [
        "argocd/applications.yaml",
        "environment.yaml",
        "namespace/network.yaml",
    ];
    let path = format!("{DEV}/{}", rng.choice(files).unwrap());
    sandbox.commit_file(PREVIEW, &path, "<<<<<<< ours\n{{{\n");
}

/// Builds, with just the consent that is asked for. Returns whether any was.
fn build(sandbox: &Sandbox) -> bool {
    let first_try = sandbox.run(&["build"]);
    if first_try.code == Some(0) {
        return false;
    }
    let refusal = first_try.fails(&["this build would delete"]);
    build_allowing(sandbox, &consent_asked(&refusal)).ok();
    true
}

fn is_named(lost: &Running, diff: &Value) -> bool {
    let groups = diff["zones"][0]["groups"].as_array().unwrap();
    let mut risks = groups
        .iter()
        .flat_map(|group| group["risks"].as_array().unwrap());
    risks.any(|risk| {
        let message = risk["message"].as_str().unwrap();
        // What an Application leaves behind when it moves is named by its place.
        let left_namespace = message.strip_prefix("all that runs in namespace ");
        let left_namespace = left_namespace.and_then(|rest| rest.split(' ').next());
        message.contains(&format!("{} ", lost.title))
            || left_namespace.is_some_and(|name| lost.place.contains(&format!("\\\"{name}\\\"")))
    })
}

fn needs_consent(lost: &Running) -> bool {
    let (kind, name) = lost.title.split_once('/').unwrap();
    // These two only apply plain manifests, which are judged one by one.
    let is_built_in = name.ends_with("-guardrails") || name.ends_with("-extras");
    lost.is_chart || (KINDS_WITH_DATA.contains(&kind) && !is_built_in)
}
