//! Label selectors, in their object form and as `kubectl -l` writes them.

use serde_json::{Value, json};

use super::{Labels, Lenient, names};
use crate::text::yaml;

/// In the labels that [`of`] takes, asks only that the label exists. No label has this value.
pub const ANY_VALUE: &str = "*";

/// The selector for pods or namespaces that have all of `labels`.
pub fn of(labels: &Labels) -> Value {
    let mut selector = json!({});
    let mut expressions = Vec::new();
    for (key, value) in labels {
        if value == ANY_VALUE {
            expressions.push(json!({"key": key, "operator": "Exists"}));
        } else {
            selector["matchLabels"][key] = value.as_str().into();
        }
    }
    if !expressions.is_empty() {
        selector["matchExpressions"] = expressions.into();
    }
    selector
}

pub fn matches(selector: &Value, labels: &Labels) -> bool {
    let has_its_labels = selector["matchLabels"]
        .entries()
        .all(|(key, wanted)| labels.get(key).is_some_and(|value| wanted == value));
    has_its_labels
        && expressions(selector)
            .iter()
            .all(|expression| holds(expression, labels))
}

/// The labels that everything which the selector matches has, with that very value.
pub fn required_labels(selector: &Value) -> Vec<(String, String)> {
    let mut required = Vec::from_iter(selector["matchLabels"].to_labels());
    for expression in expressions(selector) {
        if let ("In", [only]) = (expression["operator"].text(), expression["values"].items()) {
            required.push((expression["key"].text().to_owned(), only.text().to_owned()));
        }
    }
    required
}

/// Whether everything that `narrow` selects is surely selected by `wide`. In doubt, `false`.
pub fn covers(wide: &Value, narrow: &Value) -> bool {
    let has_labels_of_wide = wide["matchLabels"]
        .entries()
        .all(|(key, value)| narrow["matchLabels"][key] == *value);
    has_labels_of_wide
        && expressions(wide)
            .iter()
            .all(|expression| implies(narrow, expression))
}

fn expressions(selector: &Value) -> &[Value] {
    selector["matchExpressions"].items()
}

fn holds(expression: &Value, labels: &Labels) -> bool {
    let value = labels.get(expression["key"].text());
    let listed = expression["values"].items();
    let is_listed = value.is_some_and(|value| listed.iter().any(|listed| listed == value));
    match expression["operator"].text() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        _ => false,
    }
}

/// Whether the selector has this very expression, or fixes its key to a value that satisfies it.
fn implies(selector: &Value, expression: &Value) -> bool {
    if expressions(selector).contains(expression) {
        return true;
    }
    let fixed = selector["matchLabels"].to_labels();
    fixed.contains_key(expression["key"].text()) && holds(expression, &fixed)
}

/// `app=api,tier in (a,b)`; empty for a selector of everything.
pub fn describe(selector: &Value) -> String {
    let mut terms = Vec::new();
    for (key, value) in selector["matchLabels"].entries() {
        terms.push(format!("{key}={}", value.text()));
    }
    terms.extend(expressions(selector).iter().map(describe_expression));
    terms.join(",")
}

/// Labels as a spec writes them: `{ app: api, tier: web }`.
pub fn as_written(labels: &Labels) -> String {
    let mut lines = String::new();
    yaml::emit(&mut lines, &json!(labels));
    format!("{{ {} }}", Vec::from_iter(lines.lines()).join(", "))
}

fn describe_expression(expression: &Value) -> String {
    let key = expression["key"].text();
    match expression["operator"].text() {
        "Exists" => key.to_owned(),
        "DoesNotExist" => format!("!{key}"),
        operator => {
            let values: Vec<&str> = expression["values"]
                .items()
                .iter()
                .map(Value::text)
                .collect();
            format!("{key} {} ({})", operator.to_lowercase(), values.join(","))
        }
    }
}

/// Reads `a=b,c!=d,e in (f,g),h,!i`.
pub fn parse(text: &str) -> Option<Value> {
    let mut expressions = Vec::new();
    for term in split_terms(text).map(str::trim) {
        if !term.is_empty() {
            expressions.push(parse_term(term)?);
        }
    }
    Some(json!({"matchExpressions": expressions}))
}

/// Splits at each comma that is outside parentheses.
fn split_terms(text: &str) -> impl Iterator<Item = &str> {
    let mut is_in_set = false;
    text.split(move |letter| {
        match letter {
            '(' => is_in_set = true,
            ')' => is_in_set = false,
            _ => {}
        }
        letter == ',' && !is_in_set
    })
}

fn parse_term(term: &str) -> Option<Value> {
    for (word, operator) in [(" notin ", "NotIn"), (" in ", "In")] {
        if let Some((key, set)) = term.split_once(word) {
            let set = set.trim().strip_prefix('(')?.strip_suffix(')')?;
            let values: Vec<&str> = set.split(',').map(str::trim).collect();
            return expression(key, operator, &values);
        }
    }
    // `=` comes last, since the other signs contain it.
    for (sign, operator) in [("!=", "NotIn"), ("==", "In"), ("=", "In")] {
        if let Some((key, value)) = term.split_once(sign) {
            return expression(key, operator, &[value.trim()]);
        }
    }
    match term.strip_prefix('!') {
        Some(key) => expression(key, "DoesNotExist", &[]),
        None => expression(term, "Exists", &[]),
    }
}

fn expression(key: &str, operator: &str, values: &[&str]) -> Option<Value> {
    let key = key.trim();
    // A stray parenthesis would have made the terms after it part of this value.
    let has_parenthesis = values.iter().any(|value| value.contains(['(', ')']));
    if !names::is_label_key(key) || has_parenthesis {
        return None;
    }
    Some(json!({"key": key, "operator": operator, "values": values}))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::random;

    fn selects(selector: &str, labels: Value) -> bool {
        matches(&parse(selector).unwrap(), &labels.to_labels())
    }

    #[test]
    fn a_missing_label_satisfies_only_the_negative_operators() {
        for selector in ["", "app!=api", "app notin (api, db)", "!app"] {
            assert!(selects(selector, json!({})), "{selector}");
        }
        for selector in ["app=api", "app==api", "app in (api, db)", "app"] {
            assert!(!selects(selector, json!({})), "{selector}");
            assert!(selects(selector, json!({"app": "api"})), "{selector}");
        }
    }

    #[test]
    fn an_unknown_operator_selects_nothing() {
        let selector = json!({"matchExpressions": [{"key": "app", "operator": "exists"}]});
        assert!(!matches(&selector, &json!({"app": "api"}).to_labels()));
    }

    #[test]
    fn refuses_what_is_no_selector() {
        for text in [
            "=api",
            "app in api",
            "app in (api",
            "two words",
            "!",
            "a=b(,c=d",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_fixed_label_implies_the_expressions_that_it_satisfies() {
        let api = json!({"matchLabels": {"app": "api"}});
        assert!(covers(&parse("app in (api,db),app!=db,app").unwrap(), &api));
        assert!(!covers(&parse("tier!=db").unwrap(), &api));
    }

    #[test]
    fn every_selector_covers_itself_and_the_empty_one_covers_all() {
        for mut rng in random::cases() {
            let selector = random::selector(&mut rng);
            assert!(covers(&selector, &selector), "{selector}");
            assert!(covers(&json!({}), &selector), "{selector}");
        }
    }

    #[test]
    fn a_selector_that_covers_another_matches_all_that_it_matches() {
        let all_labels = random::all_labels();
        for mut rng in random::cases() {
            let (wide, narrow) = (random::selector(&mut rng), random::selector(&mut rng));
            if !covers(&wide, &narrow) {
                continue;
            }
            for labels in all_labels.iter().filter(|labels| matches(&narrow, labels)) {
                assert!(matches(&wide, labels), "{wide} {narrow} {labels:?}");
            }
        }
    }

    #[test]
    fn a_selector_described_and_parsed_matches_the_same_labels() {
        let all_labels = random::all_labels();
        for mut rng in random::cases() {
            let selector = random::selector(&mut rng);
            let again = parse(&describe(&selector)).unwrap();
            for labels in &all_labels {
                assert_eq!(
                    matches(&again, labels),
                    matches(&selector, labels),
                    "{selector}"
                );
            }
        }
    }
}
