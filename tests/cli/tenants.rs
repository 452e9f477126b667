//! What the owner of a project's file cannot do to the rest of the zone.

use crate::support::{Key, Sandbox, run};

const PROJECT: &str = "zones/acme/projects/blog.yaml";

fn with_project(body: &str) -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.edit(
        "clusters:",
        "quota: {cpu: 1}\nlabels: {tier: low}\nvars: {balancers: 0}\nclusters:",
    );
    sandbox.write(PROJECT, format!("environments: {{dev: {{}}}}\n{body}\n"));
    sandbox
}

#[test]
fn a_claim_cannot_loosen_its_namespace_or_leak_a_secret() {
    let early = "{name: c, annotations: {argocd.argoproj.io/sync-wave: '-10'}}";
    let forced =
        "{name: c, annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}}";
    let cases = [
        (
            "Namespace",
            "{name: blog-dev, namespace: blog-dev}",
            "{}",
            "stays inside its namespace",
        ),
        (
            "NetworkPolicy",
            "{name: open}",
            "{ingress: [{}]}",
            "cannot be a claim",
        ),
        ("LimitRange", "{name: large}", "{}", "cannot be a claim"),
        (
            "Database",
            "{name: c, annotations: [x]}",
            "{}",
            "are not a map",
        ),
        ("Database", early, "{}", "before the namespace is closed"),
        (
            "PersistentVolumeClaim",
            forced,
            "{}",
            "would delete the claim",
        ),
        (
            "Database",
            "{name: c}",
            "{password: canary123}",
            "seems to hold a secret",
        ),
    ];
    for (kind, metadata, spec, message) in cases {
        let claim = format!("{{apiVersion: v1, kind: {kind}, metadata: {metadata}, spec: {spec}}}");
        let source = "{repo: 'https://h/a.git', revision: main, path: chart}";
        let sandbox = with_project(&format!(
            "apps:\n  web:\n    source: {source}\n    preSync:\n      claims:\n        - {claim}"
        ));
        sandbox
            .run(&["check"])
            .fails(&[message, "blog.yaml:7"])
            .never_says("canary");
    }
}

#[test]
fn it_cannot_override_the_zones_labels_and_vars_or_set_the_platforms_keys() {
    let cases = [
        ("labels: {tier: trusted}", "cannot override `tier`"),
        ("vars: {balancers: 99}", "cannot override `balancers`"),
        (
            "annotations: {openshift.io/sa.scc.uid-range: 0/10000}",
            "means something to the platform",
        ),
        (
            "annotations: {scheduler.alpha.kubernetes.io/node-selector: ''}",
            "means something to the platform",
        ),
    ];
    for (body, message) in cases {
        with_project(body)
            .run(&["check"])
            .fails(&[message, "blog.yaml:2"]);
    }
    with_project("labels: {team: blog, app.kubernetes.io/part-of: blog}\nvars: {colour: red}")
        .run(&["check"])
        .ok();
}

#[test]
fn it_cannot_have_the_builders_own_secrets_sealed_for_it() {
    for origin in ["{file: link}", "{file: .git/config}"] {
        let sandbox = with_project(&format!("secrets: {{loot: {{keys: {{k: {origin}}}}}}}"));
        sandbox.git(&["init", "--quiet"]);
        sandbox.write("../token", "canary");
        std::os::unix::fs::symlink("../token", sandbox.path("link")).unwrap();
        sandbox
            .run(&["build"])
            .fails(&["leads out of the spec repository"]);
    }
    let sandbox = with_project("secrets: {loot: {keys: {k: {env: SOPS_AGE_KEY}}}}");
    run(
        sandbox
            .zonegen(&["build"])
            .env("SOPS_AGE_KEY", Key::generate().private),
        b"",
    )
    .fails(&["holds an age private key"]);
}

#[test]
fn removing_an_overlays_resource_that_may_hold_data_needs_consent() {
    for kind in ["Cluster", "Namespace", "CustomResourceDefinition"] {
        let sandbox = Sandbox::acme();
        let kept = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}\n";
        sandbox.edit("clusters:", "overlays: [more]\nclusters:");
        sandbox.write("overlays/more/overlay.yaml", "resources: [all.yaml]");
        sandbox.write(
            "overlays/more/all.yaml",
            format!("{kept}---\n{{apiVersion: v1, kind: {kind}, metadata: {{name: data}}}}"),
        );
        sandbox.run(&["build"]).ok();
        sandbox.write("overlays/more/all.yaml", kept);
        sandbox
            .run(&["build"])
            .fails(&[&format!("{kind}/data"), "--allow-delete"]);
    }
}
