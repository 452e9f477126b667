//! Lays one set of values over another, as Helm does with several values files.

use serde_json::Value;

/// Lays `over` on `base`: maps merge, and anything else replaces. A null is kept, since Helm takes
/// it to remove one of the chart's defaults.
pub fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, over) => *base = over.clone(),
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::json;

    use super::*;

    fn merged(base: &Value, over: &Value) -> Value {
        let mut result = base.clone();
        merge(&mut result, over);
        result
    }

    /// There are few keys, so that two maps often share some.
    fn random_map(random: &mut Rng, depth: usize, leaves: &[Value]) -> Value {
        let mut map = json!({});
        for _ in 0..random.usize(..4) {
            let key = random.char('a'..='d').to_string();
            map[key] = if depth > 0 && random.bool() {
                random_map(random, depth - 1, leaves)
            } else {
                random.choice(leaves).unwrap().clone()
            };
        }
        map
    }

    #[test]
    fn maps_merge_lists_replace_and_nulls_stay() {
        let base = json!({"image": {"name": "api", "tag": 1}, "args": ["a", "b"], "probe": {}});
        let over = json!({"replicas": 2, "probe": null, "args": ["c"], "image": {"tag": 2}});

        // As text, because the order of the keys shows in the target.
        assert_eq!(
            merged(&base, &over).to_string(),
            r#"{"image":{"name":"api","tag":2},"args":["c"],"probe":null,"replicas":2}"#
        );
    }

    #[test]
    fn an_empty_map_changes_nothing_and_nor_does_merging_again() {
        let leaves = [json!(null), json!(1), json!("text"), json!([1, {"a": 2}])];
        let mut random = Rng::with_seed(1);
        for _ in 0..2000 {
            let base = random_map(&mut random, 3, &leaves);
            let over = random_map(&mut random, 3, &leaves);

            assert_eq!(merged(&base, &json!({})), base);
            assert_eq!(merged(&json!({}), &over), over);

            let once = merged(&base, &over);
            assert_eq!(merged(&once, &over).to_string(), once.to_string());
        }
    }

    #[test]
    fn without_nulls_it_is_a_json_merge_patch() {
        let leaves = [json!(1), json!("text"), json!([1, {"a": 2}])];
        let mut random = Rng::with_seed(2);
        for _ in 0..2000 {
            let base = random_map(&mut random, 3, &leaves);
            let over = random_map(&mut random, 3, &leaves);

            let mut expected = base.clone();
            json_patch::merge(&mut expected, &over);
            assert_eq!(merged(&base, &over), expected, "{over} over {base}");
        }
    }
}
