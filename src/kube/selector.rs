//! Label selectors, in their object form and as `kubectl -l` writes them.

use serde_json::{Value, json};

use super::{Labels, Manifest, names};

/// The selector for pods or namespaces that have all of `labels`.
pub fn of(labels: &Labels) -> Value {
    if labels.is_empty() {
        json!({})
    } else {
        json!({"matchLabels": labels})
    }
}

pub fn matches(selector: &Value, labels: &Labels) -> bool {
    let holds = |expression: &Value| {
        let value = labels.get(expression["key"].text());
        let listed = value.is_some_and(|value| {
            expression["values"]
                .items()
                .iter()
                .any(|item| item == value)
        });
        match expression["operator"].text() {
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            _ => false,
        }
    };
    selector["matchLabels"]
        .entries()
        .all(|(key, wanted)| labels.get(key).is_some_and(|value| wanted == value))
        && selector["matchExpressions"].items().iter().all(holds)
}

/// Whether everything that `narrow` selects is surely selected by `wide`.
pub fn covers(wide: &Value, narrow: &Value) -> bool {
    let known = narrow["matchLabels"].to_labels();
    let implied = |expression: &Value| {
        narrow["matchExpressions"].items().contains(expression)
            || (known.contains_key(expression["key"].text())
                && matches(&json!({"matchExpressions": [expression]}), &known))
    };
    wide["matchLabels"]
        .entries()
        .all(|(key, value)| narrow["matchLabels"][key] == *value)
        && wide["matchExpressions"].items().iter().all(implied)
}

/// `app=api,tier in (a,b)`; empty for a selector of everything.
pub fn describe(selector: &Value) -> String {
    let labels = selector["matchLabels"]
        .entries()
        .map(|(key, value)| format!("{key}={}", value.text()));
    let expressions = selector["matchExpressions"]
        .items()
        .iter()
        .map(|expression| {
            let key = expression["key"].text();
            let values: Vec<&str> = expression["values"]
                .items()
                .iter()
                .map(Manifest::text)
                .collect();
            match expression["operator"].text() {
                "Exists" => key.to_owned(),
                "DoesNotExist" => format!("!{key}"),
                operator => format!("{key} {} ({})", operator.to_lowercase(), values.join(",")),
            }
        });
    labels.chain(expressions).collect::<Vec<_>>().join(",")
}

/// Reads `a=b,c!=d,e in (f,g),h,!i`.
pub fn parse(text: &str) -> Option<Value> {
    let mut in_set = false;
    let terms = text.split(|c| {
        in_set = (in_set || c == '(') && c != ')';
        c == ',' && !in_set
    });
    let expressions: Option<Vec<Value>> = terms
        .filter(|term| !term.trim().is_empty())
        .map(parse_term)
        .collect();
    Some(json!({"matchExpressions": expressions?}))
}

fn parse_term(term: &str) -> Option<Value> {
    let term = term.trim();
    let operators = [
        (" notin ", "NotIn"),
        (" in ", "In"),
        ("!=", "NotIn"),
        ("==", "In"),
        ("=", "In"),
    ];
    let binary = operators
        .into_iter()
        .find_map(|(sign, operator)| Some((term.split_once(sign)?, sign, operator)));
    let (key, operator, values) = match binary {
        Some(((key, set), sign, operator)) if sign.starts_with(' ') => (
            key,
            operator,
            set.trim()
                .strip_prefix('(')?
                .strip_suffix(')')?
                .split(',')
                .map(str::trim)
                .collect(),
        ),
        Some(((key, value), _, operator)) => (key, operator, vec![value.trim()]),
        None => term
            .strip_prefix('!')
            .map_or((term, "Exists", vec![]), |key| {
                (key, "DoesNotExist", vec![])
            }),
    };
    names::is_label_key(key.trim())
        .then(|| json!({"key": key.trim(), "operator": operator, "values": values}))
}
