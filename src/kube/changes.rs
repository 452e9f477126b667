//! The fields in which two versions of an object differ.

use serde_json::{Map, Value};

use super::WHOLE_OBJECT;
use crate::text::pointer;

/// A field that was added (no `old`), removed (no `new`) or replaced.
#[derive(Debug, PartialEq)]
pub struct Change<'a> {
    /// Into the new version; for an item that left a list, into the old.
    pub pointer: String,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
}

/// The smallest fields that differ, in the order of the old version.
pub fn changes<'a>(old: &'a Value, new: &'a Value) -> Vec<Change<'a>> {
    let mut found = Vec::new();
    compare(WHOLE_OBJECT.to_owned(), Some(old), Some(new), &mut found);
    found
}

fn compare<'a>(
    pointer: String,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
    found: &mut Vec<Change<'a>>,
) {
    if old == new {
        return;
    }

    let found_before = found.len();
    match (old, new) {
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            compare_maps(&pointer, old, new, found);
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            compare_lists(&pointer, old, new, found);
        }
        _ => {}
    }

    // If no part of the value differs, the value itself is the change: it is a scalar, or was added
    // or removed, or is a list that only repeats an item.
    if found.len() == found_before {
        found.push(Change { pointer, old, new });
    }
}

fn compare_maps<'a>(
    parent: &str,
    old: &'a Map<String, Value>,
    new: &'a Map<String, Value>,
    found: &mut Vec<Change<'a>>,
) {
    let added_keys = new.keys().filter(|key| !old.contains_key(*key));
    for key in old.keys().chain(added_keys) {
        compare(
            pointer::child(parent, key),
            old.get(key),
            new.get(key),
            found,
        );
    }
}

/// Lists of the same length are compared item by item. Otherwise items may have shifted, so only
/// those that were removed or added count as changes.
fn compare_lists<'a>(
    parent: &str,
    old: &'a [Value],
    new: &'a [Value],
    found: &mut Vec<Change<'a>>,
) {
    let item_at = |index| format!("{parent}/{index}");

    if old.len() == new.len() {
        for (index, (old, new)) in old.iter().zip(new).enumerate() {
            compare(item_at(index), Some(old), Some(new), found);
        }
        return;
    }

    for (index, old_item) in old.iter().enumerate() {
        if !new.contains(old_item) {
            compare(item_at(index), Some(old_item), None, found);
        }
    }
    for (index, new_item) in new.iter().enumerate() {
        if !old.contains(new_item) {
            compare(item_at(index), None, Some(new_item), found);
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::json;

    use super::*;
    use crate::kube::random;

    fn pointers(old: Value, new: Value) -> Vec<String> {
        let found = changes(&old, &new);
        found.into_iter().map(|change| change.pointer).collect()
    }

    fn any_value(rng: &mut Rng, depth: u8) -> Value {
        if depth == 0 || rng.u8(..5) == 0 {
            return random::pick(rng, &[None, Some(1), Some(2)]).into();
        }
        if depth == 1 && rng.bool() {
            return random::up_to(rng, 3, |rng| any_value(rng, depth - 1)).into();
        }
        let entry = |rng: &mut Rng| (random::pick(rng, &["a", "b/~"]), any_value(rng, depth - 1));
        random::up_to(rng, 4, entry).into_iter().collect()
    }

    #[test]
    fn an_item_added_at_the_front_does_not_change_the_rest() {
        assert_eq!(pointers(json!(["b", "c"]), json!(["a", "b", "c"])), ["/0"]);
    }

    #[test]
    fn a_list_that_only_repeats_an_item_changes_as_a_whole() {
        let found = pointers(json!({"args": ["-v"]}), json!({"args": ["-v", "-v"]}));
        assert_eq!(found, ["/args"]);
    }

    #[test]
    fn there_are_changes_exactly_when_the_versions_differ() {
        for mut rng in random::cases() {
            let (old, new) = (any_value(&mut rng, 2), any_value(&mut rng, 2));
            assert_eq!(changes(&old, &new).is_empty(), old == new, "{old} {new}");
            assert_eq!(changes(&old, &old), []);
        }
    }

    #[test]
    fn each_side_of_a_change_is_found_at_its_pointer() {
        for mut rng in random::cases() {
            let (old, new) = (any_value(&mut rng, 3), any_value(&mut rng, 3));
            for change in changes(&old, &new) {
                assert_ne!(change.old, change.new);
                if change.old.is_some() {
                    assert_eq!(old.pointer(&change.pointer), change.old, "{old} {new}");
                }
                if change.new.is_some() {
                    assert_eq!(new.pointer(&change.pointer), change.new, "{old} {new}");
                }
            }
        }
    }

    #[test]
    fn a_revert_has_the_same_changes_the_other_way_round() {
        for mut rng in random::cases() {
            let (old, new) = (any_value(&mut rng, 3), any_value(&mut rng, 3));
            let revert = changes(&new, &old);
            for change in changes(&old, &new) {
                let undone = Change {
                    pointer: change.pointer,
                    old: change.new,
                    new: change.old,
                };
                assert!(revert.contains(&undone), "{old} {new}");
            }
        }
    }
}
