//! No input makes zonegen panic: seeded damage to the demo's files, and to what it builds.
//!
//! Each test tries 100 seeds. Set `ZONEGEN_MUTATIONS` to a larger number for a longer search.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::built::{files_below, list};
use crate::support::{Sandbox, documents};

/// Pieces of text that mean something to YAML, to a template or to a terminal.
const SCRAPS: [&str; 18] = [
    "\n", "\t", "- ", ": ", "{", "]", "\"", "&a ", "*a", "<<: ", "|\n", "---\n", "{{", "{%", "é",
    "\0", "/", "\u{2028}",
];

/// A file of the spec repository, before any damage.
struct SoundFile {
    path: String,
    text: String,
}

/// Replaces a few runs of characters with scraps. This mostly tries the parser, and the display
/// of errors.
fn scramble(text: &str, rng: &mut Rng) -> String {
    let mut characters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=characters.len());
        let end = (start + rng.usize(..12)).min(characters.len());
        let scrap = rng.choice(SCRAPS).unwrap();
        characters.splice(start..end, scrap.chars());
    }
    characters.into_iter().collect()
}

/// Replaces a few values with odd ones, or with others from the same file. The result is valid
/// YAML, so this tries everything after the parser.
fn reshape(text: &str, rng: &mut Rng) -> String {
    let odd_values = json!([
        null, "", "é/~", -1, 1e300, true, [], {}, [null], [[]], {"": null}, "a".repeat(300),
        "../..", "$patch"
    ]);

    let mut file = Value::Array(documents(text));
    for _ in 0..rng.usize(1..4) {
        let pointers = pointers_below(&file, "");
        let replacement = if rng.u8(..4) == 0 {
            file.pointer(rng.choice(&pointers).unwrap())
                .unwrap()
                .clone()
        } else {
            rng.choice(list(&odd_values)).unwrap().clone()
        };
        let victim = rng.choice(&pointers).unwrap();
        *file.pointer_mut(victim).unwrap() = replacement;
    }

    list(&file)
        .iter()
        .map(|document| format!("---\n{document:#}\n"))
        .collect()
}

/// The JSON pointer of everything inside `value`, which itself stands at `pointer`.
fn pointers_below(value: &Value, pointer: &str) -> Vec<String> {
    let mut children = Vec::new();
    if let Some(fields) = value.as_object() {
        for (key, field) in fields {
            let escaped = key.replace('~', "~0").replace('/', "~1");
            children.push((format!("{pointer}/{escaped}"), field));
        }
    }
    if let Some(elements) = value.as_array() {
        for (index, element) in elements.iter().enumerate() {
            children.push((format!("{pointer}/{index}"), element));
        }
    }

    let mut pointers = Vec::new();
    for (child_pointer, child) in children {
        pointers.push(child_pointer.clone());
        pointers.extend(pointers_below(child, &child_pointer));
    }
    pointers
}

/// For each seed, damages one of the files and runs one of the commands, which may succeed or
/// refuse but not crash. A command that is listed twice is picked twice as often.
fn assert_survives_damage(sandbox: &Sandbox, files: &[SoundFile], commands: &[&str]) {
    let seeds = match std::env::var("ZONEGEN_MUTATIONS") {
        Ok(count) => count.parse().unwrap(),
        Err(_) => 100,
    };

    for seed in 0..seeds {
        let mut rng = Rng::with_seed(seed);
        let SoundFile { path, text } = rng.choice(files).unwrap();

        // A template is not YAML, so it is always scrambled. Any other file is scrambled one time
        // in four.
        let damaged = if path.ends_with(".tera") || rng.u8(..4) == 0 {
            scramble(text, &mut rng)
        } else {
            reshape(text, &mut rng)
        };
        sandbox.write(path, &damaged);

        let run = sandbox.run_line(rng.choice(commands).unwrap());
        // A panic exits with 101, and a signal leaves no code.
        assert!(
            matches!(run.code, Some(0 | 1 | 3)),
            "seed {seed}: {}\n{path}:\n{damaged}",
            run.stderr
        );
        sandbox.write(path, text);
    }
}

fn sound_files(sandbox: &Sandbox, folder: &str) -> Vec<SoundFile> {
    let mut files = Vec::new();
    for (below, text) in files_below(&sandbox.path(folder)) {
        let path = format!("{folder}/{below}");
        files.push(SoundFile { path, text });
    }
    files
}

#[test]
fn a_damaged_zone_never_panics() {
    let sandbox = Sandbox::demo();
    let files = sound_files(&sandbox, "zones");

    let commands = ["check", "check", "reach", "catalog list --mirror"];
    assert_survives_damage(&sandbox, &files, &commands);
}

#[test]
fn a_damaged_overlay_never_panics() {
    let sandbox = Sandbox::demo();
    let files = sound_files(&sandbox, "overlays");

    let commands = ["check", "check", "explain Job/api-migrate"];
    assert_survives_damage(&sandbox, &files, &commands);
}

/// An overlay that replaces the object with itself. Damage to it is damage to any of its fields.
fn overlay_restating(object: &Value) -> SoundFile {
    let overlay = json!({
        "patches": [{
            "target": {"kind": object["kind"], "name": object["metadata"]["name"]},
            "patch": [{"op": "replace", "path": "", "value": object}],
        }],
    });
    SoundFile {
        path: "overlays/cost-labels/overlay.yaml".to_owned(),
        text: overlay.to_string(),
    }
}

#[test]
fn a_patch_that_damages_any_field_never_panics() {
    let sandbox = Sandbox::demo().build();

    let mut overlays = Vec::new();
    for (path, text) in files_below(&sandbox.path("out/demo/zone-demo")) {
        if !path.starts_with("argocd/") && !path.contains("/shop/paris/prod/") {
            continue;
        }
        for document in documents(&text) {
            let is_unsealed_object = document["kind"].is_string() && document["sops"].is_null();
            if is_unsealed_object {
                overlays.push(overlay_restating(&document));
            }
        }
    }

    let commands = ["check", "diff", "reach --during presync"];
    assert_survives_damage(&sandbox, &overlays, &commands);
}

#[test]
fn damaged_manifests_never_panic_lint() {
    let sandbox = Sandbox::demo().build();

    let environment = sandbox.path("out/demo/zone-demo/environments/shop/paris/dev");
    let mut manifests = Vec::new();
    for (path, text) in files_below(&environment) {
        if path.starts_with("hooks/api") || path.ends_with("namespace/network.yaml") {
            manifests.push(text);
        }
    }
    let chart = SoundFile {
        path: "chart.yaml".to_owned(),
        text: manifests.join("---\n"),
    };

    let commands = ["lint chart.yaml", "lint chart.yaml --env shop/dev"];
    assert_survives_damage(&sandbox, &[chart], &commands);
}
