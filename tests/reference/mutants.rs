//! One random slip in a manifest, of the kinds that people make. Many of them are harmless.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::manifests::name;

pub struct Mutant {
    pub manifest: Value,
    /// What was done, and where.
    pub slip: String,
}

/// Values that are right in some fields and wrong in others.
const TEXTS: [&str; 14] = [
    "",
    "3",
    "true",
    "10GB",
    "1.5Gi",
    "0.5",
    "25%",
    "Two Words",
    "UPPER",
    "under_score",
    "a.b",
    "/path",
    "other",
    "a-name-of-more-than-fifteen",
];
const NUMBERS: [i64; 7] = [-1, 0, 1, 2, 100, 70_000, 3_000_000_000];

/// `label` becomes the manifest's name, and stays a part of it whatever the slip.
pub fn mutant(random: &mut Rng, original: &Value, label: &str) -> Mutant {
    let mut manifest = original.clone();
    manifest["metadata"]["name"] = label.into();

    let mut pointers = Vec::new();
    list_pointers("", &manifest, &mut pointers);
    let pointer = random.choice(pointers).unwrap();
    let what = match pointer.as_str() {
        "/apiVersion" => change_version(random, &mut manifest),
        "/metadata/name" => change_name(random, &mut manifest),
        _ => change_field(random, &mut manifest, &pointer),
    };
    let slip = format!("{} {pointer}: {what}", original["kind"].as_str().unwrap());
    Mutant { manifest, slip }
}

/// Leaves out what kubectl needs in order to send the manifest at all.
fn list_pointers(at: &str, value: &Value, pointers: &mut Vec<String>) {
    if !matches!(at, "" | "/kind" | "/metadata") {
        pointers.push(at.to_owned());
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        list_pointers(&format!("{at}/{}", key.replace('/', "~1")), field, pointers);
    }
    for (position, item) in value.as_array().into_iter().flatten().enumerate() {
        list_pointers(&format!("{at}/{position}"), item, pointers);
    }
}

fn change_version(random: &mut Rng, manifest: &mut Value) -> String {
    let ending = random.choice(["beta1", "beta9", "0"]).unwrap();
    manifest["apiVersion"] = format!("{}{ending}", manifest["apiVersion"].as_str().unwrap()).into();
    manifest["apiVersion"].to_string()
}

fn change_name(random: &mut Rng, manifest: &mut Value) -> String {
    let long = "-long".repeat(11);
    let ending = random
        .choice(["-", "-X", ".x", "-_x", ":x", &long])
        .unwrap();
    manifest["metadata"]["name"] = format!("{}{ending}", name(manifest)).into();
    manifest["metadata"]["name"].to_string()
}

fn change_field(random: &mut Rng, manifest: &mut Value, pointer: &str) -> String {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    let key = key.replace("~1", "/");
    let old = manifest.pointer(pointer).unwrap().clone();

    match (random.u8(..10), manifest.pointer_mut(parent).unwrap()) {
        (0 | 1, Value::Object(map)) => {
            map.shift_remove(&key);
            "removed".to_owned()
        }
        (2 | 3, Value::Object(map)) => {
            let misspelt = misspell(random, &key);
            map.shift_remove(&key);
            map.insert(misspelt.clone(), old);
            format!("named {misspelt}")
        }
        (0 | 1, Value::Array(items)) => {
            items.remove(key.parse().unwrap());
            "removed".to_owned()
        }
        (2 | 3, Value::Array(items)) => {
            items.push(old);
            "repeated".to_owned()
        }
        (choice, _) => {
            let new = if choice < 6 {
                of_another_type(random, &old)
            } else {
                of_the_same_type(random, &old)
            };
            let what = format!("set to {:.60}", new.to_string());
            *manifest.pointer_mut(pointer).unwrap() = new;
            what
        }
    }
}

fn misspell(random: &mut Rng, word: &str) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    match random.u8(..4) {
        0 if word != word.to_lowercase() => return word.to_lowercase(),
        1 if letters.len() > 1 => drop(letters.remove(random.usize(..letters.len()))),
        2 if letters.len() > 2 => letters.swap(1, 2),
        _ => letters.push('s'),
    }
    letters.into_iter().collect()
}

fn of_another_type(random: &mut Rng, old: &Value) -> Value {
    match (random.u8(..4), old) {
        (0, _) => Value::Null,
        (1, Value::Array(items)) if !items.is_empty() => items[0].clone(),
        (1, _) => json!([old]),
        (_, Value::Number(_) | Value::Bool(_)) => old.to_string().into(),
        (_, Value::String(_)) => random.choice([json!(1), json!(0.5), json!(true)]).unwrap(),
        _ => "text".into(),
    }
}

fn of_the_same_type(random: &mut Rng, old: &Value) -> Value {
    match old {
        Value::String(text) if random.u8(..3) == 0 => misspell(random, text).into(),
        Value::String(_) => random.choice(TEXTS).unwrap().into(),
        Value::Number(_) => random.choice(NUMBERS).unwrap().into(),
        Value::Bool(flag) => (!flag).into(),
        Value::Array(_) => json!([]),
        Value::Object(_) | Value::Null => json!({}),
    }
}
