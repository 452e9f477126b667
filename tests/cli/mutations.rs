//! No input makes zonegen panic: seeded damage to the demo's files, and to what it builds.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::spec::tree;
use crate::support::{Sandbox, documents};

const SCRAPS: [&str; 18] = [
    "\n", "\t", "- ", ": ", "{", "]", "\"", "&a ", "*a", "<<: ", "|\n", "---\n", "{{", "{%", "é",
    "\0", "/", "\u{2028}",
];

/// Damages the text, which mostly tries the parser and the display of errors.
fn scramble(text: &str, rng: &mut Rng) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=characters.len());
        let end = (start + rng.usize(..12)).min(characters.len());
        characters.splice(start..end, rng.choice(SCRAPS).unwrap().chars());
    }
    characters.into_iter().collect()
}

/// Gives some values another shape or another value's place, which tries everything after the parser.
fn reshape(text: &str, rng: &mut Rng) -> String {
    let mut all = Value::Array(documents(text));
    let odd = json!([null, "", "é/~", -1, 1e300, true, [], {}, [null], [[]], {"": null}, "a".repeat(300), "../..", "$patch"]);
    for _ in 0..rng.usize(1..4) {
        let mut places = Vec::new();
        pointers(&all, "", &mut places);
        let donor = if rng.u8(..4) == 0 {
            all.pointer(rng.choice(&places).unwrap())
        } else {
            rng.choice(odd.as_array().unwrap())
        };
        let donor = donor.unwrap().clone();
        *all.pointer_mut(rng.choice(&places).unwrap()).unwrap() = donor;
    }
    all.as_array()
        .unwrap()
        .iter()
        .map(|document| format!("---\n{document:#}\n"))
        .collect()
}

fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let fields = value
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, it)| (key.replace('~', "~0").replace('/', "~1"), it));
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, it)| (index.to_string(), it));
    for (step, child) in fields.chain(items) {
        found.push(format!("{at}/{step}"));
        pointers(child, &format!("{at}/{step}"), found);
    }
}

/// `ZONEGEN_MUTATIONS` sets the number of rounds, for a longer search.
fn survives(sandbox: &Sandbox, files: &[(String, String)], commands: &[&str]) {
    let rounds = std::env::var("ZONEGEN_MUTATIONS").map_or(100, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut rng = Rng::with_seed(seed);
        let (path, text) = rng.choice(files).unwrap();
        let is_data = !path.ends_with(".tera") && rng.u8(..4) > 0;
        let damaged = if is_data {
            reshape(text, &mut rng)
        } else {
            scramble(text, &mut rng)
        };
        sandbox.write(path, &damaged);
        let run = sandbox.line(rng.choice(commands).unwrap());
        assert!(
            matches!(run.code, Some(0 | 1 | 3)),
            "seed {seed}: {}\n{path}:\n{damaged}",
            run.stderr
        );
        sandbox.write(path, text);
    }
}

fn demo_files(sandbox: &Sandbox, folder: &str) -> Vec<(String, String)> {
    tree(&sandbox.path(folder))
        .into_iter()
        .map(|(path, text)| (format!("{folder}/{path}"), text))
        .collect()
}

#[test]
fn a_damaged_zone_never_panics() {
    let sandbox = Sandbox::demo();
    survives(
        &sandbox,
        &demo_files(&sandbox, "zones"),
        &["check", "check", "reach", "catalog list --mirror"],
    );
}

#[test]
fn a_damaged_overlay_never_panics() {
    let sandbox = Sandbox::demo();
    survives(
        &sandbox,
        &demo_files(&sandbox, "overlays"),
        &["check", "check", "explain Job/api-migrate"],
    );
}

#[test]
fn a_patch_that_damages_any_field_never_panics() {
    let sandbox = Sandbox::demo().build();
    let built = tree(&sandbox.path("out/demo/zone-demo")).into_iter();
    let built =
        built.filter(|(path, _)| path.starts_with("argocd/") || path.contains("/shop/paris/prod/"));
    let objects = built
        .flat_map(|(_, text)| documents(&text))
        .filter(|it| it["kind"].is_string() && it["sops"].is_null());
    let overlay = |it: Value| {
        let target = json!({"kind": it["kind"], "name": it["metadata"]["name"]});
        let patch = json!({"patches": [{"target": target, "patch": [{"op": "replace", "path": "", "value": it}]}]});
        (
            "overlays/cost-labels/overlay.yaml".to_owned(),
            patch.to_string(),
        )
    };
    survives(
        &sandbox,
        &objects.map(overlay).collect::<Vec<_>>(),
        &["check", "diff", "reach --during presync"],
    );
}

#[test]
fn damaged_manifests_never_panic_lint() {
    let sandbox = Sandbox::demo().build();
    let built = tree(&sandbox.path("out/demo/zone-demo/environments/shop/paris/dev"));
    let files = built.iter().filter(|(path, _)| {
        path.starts_with("hooks/api") || path.ends_with("namespace/network.yaml")
    });
    let chart = files
        .map(|(_, text)| text.as_str())
        .collect::<Vec<_>>()
        .join("---\n");
    survives(
        &sandbox,
        &[("chart.yaml".to_owned(), chart)],
        &["lint chart.yaml", "lint chart.yaml --env shop/dev"],
    );
}
