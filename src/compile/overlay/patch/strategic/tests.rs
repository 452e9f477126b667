//! Worked examples of merging, then what holds for any object and patch.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{MergeType, merge};

fn merged(object: &Value, patch: &Value, merge_type: MergeType) -> Value {
    let mut result = object.clone();
    merge(&mut result, patch, merge_type).unwrap();
    result
}

/// The `spec` that results from a strategic merge of one `spec` into another.
fn merged_spec(spec: Value, patch: Value) -> Value {
    let object = json!({"spec": spec});
    merged(&object, &json!({"spec": patch}), MergeType::Strategic)["spec"].take()
}

fn refusal(patch: Value) -> String {
    merge(&mut json!({}), &patch, MergeType::Strategic).unwrap_err()
}

#[test]
fn items_merge_by_key_and_the_patched_ones_come_first() {
    let spec = json!({"containers": [{"name": "a"}, {"name": "b", "image": "b:1", "tty": true}]});
    let patch = json!({"containers": [{"name": "b", "image": "b:2"}]});

    assert_eq!(
        merged_spec(spec, patch),
        json!({"containers": [{"name": "b", "image": "b:2", "tty": true}, {"name": "a"}]})
    );
}

#[test]
fn a_port_is_known_by_its_protocol_too() {
    let spec = json!({"ports": [{"port": 53, "protocol": "UDP"}, {"port": 53, "protocol": "TCP"}]});
    let patch = json!({"ports": [{"port": 53, "$patch": "delete"}]});

    assert_eq!(
        merged_spec(spec, patch),
        json!({"ports": [{"port": 53, "protocol": "UDP"}]})
    );
}

#[test]
fn directives_replace_or_delete_maps_and_lists() {
    let spec = json!({
        "nodeSelector": {"disk": "ssd"},
        "affinity": {},
        "volumes": [{"name": "a"}],
        "containers": [{"name": "a"}],
    });
    let patch = json!({
        "nodeSelector": {"$patch": "replace", "zone": "b"},
        "affinity": {"$patch": "delete"},
        "volumes": [{"$patch": "replace"}, {"name": "b"}],
        "containers": [{"$patch": "delete"}],
    });

    assert_eq!(
        merged_spec(spec, patch),
        json!({"nodeSelector": {"zone": "b"}, "volumes": [{"name": "b"}]})
    );
}

#[test]
fn finalizers_add_up() {
    let object = json!({"metadata": {"finalizers": ["a", "b"]}});
    let patch = json!({"metadata": {"finalizers": ["c", "a"]}});

    assert_eq!(
        merged(&object, &patch, MergeType::Strategic),
        json!({"metadata": {"finalizers": ["c", "a", "b"]}})
    );
}

#[test]
fn what_cannot_be_merged_is_refused() {
    assert_eq!(
        refusal(json!({"env": [{"value": "1"}]})),
        "each item of `env` needs its `name`"
    );
    assert_eq!(
        refusal(json!({"args": [{"$patch": "merge"}, "-v"]})),
        "the items of `args` have no key to find them by; use a JSON Patch"
    );
    assert_eq!(
        refusal(json!({"spec": {"$patch": "remove"}})),
        "unknown directive `$patch: remove`"
    );
    assert_eq!(
        refusal(json!({"$retainKeys": []})),
        "the directive `$retainKeys` is not supported"
    );
}

/// There are few keys, so that two maps often share some. Only `env` is a list with a key.
fn random_map(random: &mut Rng, depth: usize) -> Value {
    let mut map = json!({});
    for _ in 0..random.usize(..4) {
        let key = random.choice(["a", "b", "c", "env"]).unwrap();
        map[key] = match random.u8(..6) {
            0 => Value::Null,
            _ if depth == 0 => json!(random.u8(..3)),
            _ if key == "env" => random_named_items(random, depth - 1),
            1 => json!(random.u8(..3)),
            2 => json!([random.u8(..3), random_map(random, depth - 1)]),
            _ => random_map(random, depth - 1),
        };
    }
    map
}

fn random_named_items(random: &mut Rng, depth: usize) -> Value {
    let mut names = ["x", "y", "z"];
    random.shuffle(&mut names);

    let mut items = Vec::new();
    for name in &names[..random.usize(..=3)] {
        let mut item = random_map(random, depth);
        item["name"] = json!(name);
        items.push(item);
    }
    items.into()
}

fn random_objects_and_patches() -> Vec<(Value, Value)> {
    let mut random = Rng::with_seed(1);
    (0..2000)
        .map(|_| (random_map(&mut random, 3), random_map(&mut random, 3)))
        .collect()
}

// These two compare text, because the order of the keys shows in the target.

#[test]
fn the_empty_patch_changes_nothing() {
    for (object, _) in random_objects_and_patches() {
        for merge_type in [MergeType::Strategic, MergeType::Merge] {
            let result = merged(&object, &json!({}), merge_type);
            assert_eq!(result.to_string(), object.to_string());
        }
    }
}

#[test]
fn merging_twice_is_merging_once() {
    for (object, patch) in random_objects_and_patches() {
        for merge_type in [MergeType::Strategic, MergeType::Merge] {
            let once = merged(&object, &patch, merge_type);
            let twice = merged(&once, &patch, merge_type);
            assert_eq!(twice.to_string(), once.to_string(), "{patch} on {object}");
        }
    }
}

#[test]
fn without_list_keys_it_is_a_json_merge_patch() {
    for (object, patch) in random_objects_and_patches() {
        let mut expected = object.clone();
        json_patch::merge(&mut expected, &patch);

        let result = merged(&object, &patch, MergeType::Merge);
        assert_eq!(result, expected, "{patch} on {object}");
    }
}
