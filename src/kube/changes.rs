//! The fields in which two versions of an object differ.

use serde_json::Value;

use crate::text::pointer;

pub struct Change<'a> {
    /// Into the new version; for an item that left a list, into the old.
    pub pointer: String,
    pub old: Option<&'a Value>,
    pub new: Option<&'a Value>,
}

pub fn changes<'a>(old: &'a Value, new: &'a Value) -> Vec<Change<'a>> {
    let mut found = Vec::new();
    compare(String::new(), Some(old), Some(new), &mut found);
    found
}

fn compare<'a>(
    pointer: String,
    old: Option<&'a Value>,
    new: Option<&'a Value>,
    found: &mut Vec<Change<'a>>,
) {
    match (old, new) {
        _ if old == new => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in old
                .keys()
                .chain(new.keys().filter(|key| !old.contains_key(*key)))
            {
                compare(
                    pointer::child(&pointer, key),
                    old.get(key),
                    new.get(key),
                    found,
                );
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) if old.len() == new.len() => {
            for (index, (old, new)) in old.iter().zip(new).enumerate() {
                compare(format!("{pointer}/{index}"), Some(old), Some(new), found);
            }
        }
        (Some(Value::Array(before)), Some(Value::Array(after))) => {
            let only_in = |ours: &'a [Value], theirs: &'a [Value]| {
                let items = ours
                    .iter()
                    .enumerate()
                    .filter(move |(_, item)| !theirs.contains(item));
                items.map(|(index, item)| (format!("{pointer}/{index}"), Some(item)))
            };
            let known = found.len();
            found.extend(only_in(before, after).map(|(pointer, old)| Change {
                pointer,
                old,
                new: None,
            }));
            found.extend(only_in(after, before).map(|(pointer, new)| Change {
                pointer,
                old: None,
                new,
            }));
            if found.len() == known {
                found.push(Change { pointer, old, new });
            }
        }
        _ => found.push(Change { pointer, old, new }),
    }
}
