//! A patch is applied to a copy of just the fields that it names. So it costs as much as the patch is
//! long, however large earlier patches have made the object.

use serde_json::{Map, Value};

use super::strategic;

/// A path can be far longer than an object is deep. Past this many keys, it is not followed.
const MAX_PATH_LENGTH: usize = 100;

/// The part of a value that a patch can read or change.
pub enum Reach {
    Whole,
    /// Of a map, only these keys. Any other value is reached whole.
    Fields(Vec<(String, Reach)>),
}

impl Reach {
    pub fn of_merge(patch: &Value) -> Self {
        match patch.as_object() {
            Some(fields) if !strategic::has_directive(patch) => {
                let reach = |(key, value): (&String, _)| (key.clone(), Self::of_merge(value));
                Self::Fields(fields.iter().map(reach).collect())
            }
            _ => Self::Whole,
        }
    }

    /// Each path is the keys that lead to a field.
    pub fn of_paths(paths: impl IntoIterator<Item = Vec<String>>) -> Self {
        let mut reach = Self::Fields(Vec::new());
        for path in paths {
            reach.add(&path);
        }
        reach
    }

    fn add(&mut self, path: &[String]) {
        let (Self::Fields(fields), [key, rest @ ..]) = (&mut *self, path) else {
            *self = Self::Whole;
            return;
        };
        match fields.iter_mut().find(|(known, _)| known == key) {
            Some((_, below)) => below.add(rest),
            None if rest.len() > MAX_PATH_LENGTH => fields.push((key.clone(), Self::Whole)),
            None => fields.push((key.clone(), Self::of_paths([rest.to_vec()]))),
        }
    }

    pub fn excerpt(&self, value: &Value) -> Value {
        let (Self::Fields(fields), Value::Object(map)) = (self, value) else {
            return value.clone();
        };
        let mut excerpt = Map::new();
        for (key, reach) in fields {
            if let Some(field) = map.get(key) {
                excerpt.insert(key.clone(), reach.excerpt(field));
            }
        }
        Value::Object(excerpt)
    }
}

/// Makes the change from `old` to `new` in the value that `old` is an excerpt of. Keys keep their
/// order, with new ones last, so that the target's diff shows only the change.
pub fn put_back(value: &mut Value, old: &Value, new: &Value) {
    match (value, old, new) {
        (Value::Object(map), Value::Object(old), Value::Object(new)) => {
            for removed in old.keys().filter(|key| !new.contains_key(*key)) {
                map.shift_remove(removed);
            }
            for (key, field) in new {
                let old_field = old.get(key).unwrap_or(&Value::Null);
                put_back(map.entry(key).or_insert(Value::Null), old_field, field);
            }
        }
        (Value::Array(items), Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            for ((item, old), new) in items.iter_mut().zip(old).zip(new) {
                put_back(item, old, new);
            }
        }
        (value, _, _) => value.clone_from(new),
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::json;

    use super::*;
    use crate::text::pointer;

    fn random_value(random: &mut Rng, depth: usize) -> Value {
        match random.usize(..4) {
            _ if depth == 0 => random.u8(..3).into(),
            0 => json!([random_value(random, depth - 1), 1]),
            _ => (0..3)
                .map(|_| (random_key(random), random_value(random, depth - 1)))
                .collect(),
        }
    }

    fn random_key(random: &mut Rng) -> &'static str {
        random.choice(["a", "b", "0"]).unwrap()
    }

    fn random_pointer(random: &mut Rng) -> String {
        (0..random.usize(..4)).fold(String::new(), |parent, _| {
            pointer::child(&parent, random_key(random))
        })
    }

    #[test]
    fn an_operation_on_an_excerpt_does_what_it_does_to_the_whole() {
        let mut random = Rng::with_seed(1);
        for _ in 0..3000 {
            let mut value = random_value(&mut random, 3);
            let (path, from) = (random_pointer(&mut random), random_pointer(&mut random));
            let op = random.choice(["add", "remove", "replace", "move", "copy", "test"]);
            let patch = json!([{"op": op, "path": path, "from": from, "value": {"b": 1}}]);
            let patch: json_patch::Patch = serde_json::from_value(patch).unwrap();

            let mut expected = value.clone();
            let outcome = json_patch::patch(&mut expected, &patch);

            let reach = Reach::of_paths([pointer::keys(&path), pointer::keys(&from)]);
            let old = reach.excerpt(&value);
            let mut new = old.clone();
            assert_eq!(json_patch::patch(&mut new, &patch).is_ok(), outcome.is_ok());
            put_back(&mut value, &old, &new);
            assert_eq!(value, expected, "{patch}");
        }
    }
}
