//! Every add-on of the catalogue, rendered from its real chart.
//!
//! The charts are their makers' work, so they are not in this repository. `ZONEGEN_CHARTS` names a
//! folder with one below it for each repository that `zonegen catalog list --mirror` prints, such as
//! `traefik.github.io/charts`. That holds the unpacked charts, or the checkout of a git repository.

use std::{env, fs};

use serde_json::{Value, json};

use crate::support::{Sandbox, documents, find, run};

const REGISTRIES: [&str; 7] = [
    "docker.io",
    "ghcr.io",
    "quay.io",
    "reg.kyverno.io",
    "registry.istio.io",
    "registry.k8s.io",
    "us-docker.pkg.dev",
];

fn zone_with_every_addon() -> Sandbox {
    let mut addons = json!({
        "harness-delegate": {"options": {"account": "abc123"}},
        "velero": {"options": {"bucket": "backups"}},
    });
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/catalog/addons")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        addons
            .as_object_mut()
            .unwrap()
            .entry(name)
            .or_insert(json!({}));
    }
    let mirrors =
        Value::from_iter(REGISTRIES.map(|host| (host, format!("mirror.example.com/{host}"))));

    let sandbox = Sandbox::acme();
    sandbox.edit(
        "    distribution: rke2\n",
        "    scheduling: {controlPlane: true}\n",
    );
    sandbox.edit(
        "    addons:\n      sops: {}\n",
        &format!("addons: {addons}\nmirrors: {mirrors}\n"),
    );
    for (secret, key) in [
        ("harness-delegate/harness-delegate-token", "DELEGATE_TOKEN"),
        ("velero/velero-credentials", "cloud"),
    ] {
        let reference = format!("platform/main/{secret}");
        run(
            &mut sandbox.zonegen(&["secret", "set", &reference, key]),
            b"made up",
        )
        .ok();
    }
    sandbox
}

/// A `--source` for each repository of an add-on.
fn source_flags(sandbox: &Sandbox) -> Vec<String> {
    let charts = env::var("ZONEGEN_CHARTS").expect("ZONEGEN_CHARTS names the charts' folder");
    let listed = sandbox.run(&["catalog", "list", "--mirror"]).ok().stdout;
    let mut flags: Vec<String> = listed
        .lines()
        .filter_map(|line| line.split_whitespace().nth(1)?.strip_prefix("https://"))
        .filter(|place| !place.starts_with("git.example.com") && !place.starts_with("argoproj"))
        .map(|place| format!("--source=https://{place}={charts}/{place}"))
        .collect();
    flags.dedup();
    flags
}

#[test]
#[ignore = "needs helm, and ZONEGEN_CHARTS"]
fn the_real_charts_verify_with_their_images_mirrored_and_their_pods_placed() {
    let sandbox = zone_with_every_addon();
    let flags = source_flags(&sandbox);
    let with_charts = |command: &[&str]| {
        let flags = flags.iter().map(String::as_str);
        sandbox
            .run(&Vec::from_iter(command.iter().copied().chain(flags)))
            .ok()
    };

    with_charts(&["verify", "--only=platform", "--deny-warnings"]).says(&["acme: verified"]);

    let rendered = with_charts(&["render", "platform"]).stdout;
    let is_crd = |text: &&str| text.contains("\nkind: CustomResourceDefinition\n");
    let texts = rendered.split("\n---\n").filter(|text| !is_crd(text));
    let objects = Vec::from_iter(texts.flat_map(documents));
    let is_workload = |object: &&Value| object["spec"]["template"]["spec"]["containers"].is_array();
    let workloads = Vec::from_iter(objects.iter().filter(is_workload));
    assert!(workloads.len() > 25);
    for workload in workloads {
        let (name, pod) = (
            &workload["metadata"]["name"],
            &workload["spec"]["template"]["spec"],
        );
        for container in pod["containers"].as_array().unwrap() {
            let image = container["image"].as_str().unwrap();
            // Istio's injector fills in `auto`.
            assert!(
                image.starts_with("mirror.example.com/") || image == "auto",
                "{name}: {image}"
            );
        }
        assert!(pod["tolerations"].is_array(), "{name} tolerates nothing");
    }

    let labels = &find(&objects, "Deployment", "traefik")["spec"]["template"]["metadata"]["labels"];
    let pairs = labels.as_object().unwrap().iter();
    let pairs =
        Vec::from_iter(pairs.map(|(key, value)| format!("{key}={}", value.as_str().unwrap())));
    let controller = format!("ns/traefik-cpin:{}", pairs.join(","));
    sandbox
        .run(&["reach", &controller, "shop/dev/api", "8000"])
        .ok();
}
