//! `zonegen schema`: the JSON Schemas that editors use to complete and check a spec.

use std::slice;

use serde_json::Value;

use crate::built::{files_below, list, text, yaml};
use crate::support::Sandbox;

#[test]
fn every_field_of_the_schema_is_described() {
    for file_kind in ["zone", "project", "overlay"] {
        let schema = Sandbox::empty().run(&["schema", file_kind]).ok().json();

        for (name, record) in schema["$defs"].as_object().unwrap() {
            assert_eq!(record["additionalProperties"], false);
            for (field, property) in record["properties"].as_object().unwrap() {
                let description = property["description"].as_str().unwrap_or_default();
                assert!(description.len() > 3, "{name}.{field}");
            }
        }
    }
}

#[test]
fn the_schema_accepts_the_demo() {
    let sandbox = Sandbox::demo();

    for (path, content) in files_below(&sandbox.path("")) {
        let file_kind = if path.contains("/zone.yaml") {
            "zone"
        } else if path.contains("/projects/") {
            "project"
        } else if path.contains("/overlay.yaml") {
            "overlay"
        } else {
            continue;
        };
        assert!(Schema::of(file_kind).accepts(&yaml(&content)), "{path}");
    }
}

#[test]
fn the_schema_refuses_slips() {
    let schema = Schema::of("project");

    for slip in [
        "enviroments: {}",
        "autosync: maybe",
        "network: {egress: [to: intenet]}",
        "network: {egress: [{}]}",
    ] {
        assert!(!schema.accepts(&yaml(slip)), "{slip}");
    }
}

/// A validator for the part of JSON Schema that zonegen uses.
struct Schema {
    root: Value,
}

impl Schema {
    fn of(file_kind: &str) -> Self {
        let root = Sandbox::empty().run(&["schema", file_kind]).json();
        Self { root }
    }

    fn accepts(&self, document: &Value) -> bool {
        self.conforms(document, &self.root)
    }

    fn conforms(&self, value: &Value, schema: &Value) -> bool {
        let Some(keywords) = schema.as_object() else {
            // The schema `false` allows nothing. `true`, or no schema, allows everything.
            return *schema != false;
        };

        if let Some(fields) = value.as_object() {
            for (name, field) in fields {
                let declared = schema["properties"].get(name);
                let field_schema = declared.unwrap_or(&schema["additionalProperties"]);
                if !self.conforms(field, field_schema) {
                    return false;
                }
            }
        }

        keywords
            .iter()
            .all(|(keyword, rule)| self.satisfies(value, keyword, rule))
    }

    fn satisfies(&self, value: &Value, keyword: &str, rule: &Value) -> bool {
        match keyword {
            "$ref" => {
                let pointer = text(rule).trim_start_matches('#');
                self.conforms(value, self.root.pointer(pointer).unwrap())
            }
            "type" => one_or_many(rule).iter().any(|name| has_type(value, name)),
            "enum" => list(rule).contains(value),
            "anyOf" => list(rule).iter().any(|choice| self.conforms(value, choice)),
            "items" => match value {
                Value::Array(elements) => {
                    elements.iter().all(|element| self.conforms(element, rule))
                }
                _ => true,
            },
            "required" => list(rule).iter().all(|key| value.get(text(key)).is_some()),
            _ => true,
        }
    }
}

fn one_or_many(rule: &Value) -> &[Value] {
    match rule {
        Value::Array(many) => many,
        one => slice::from_ref(one),
    }
}

fn has_type(value: &Value, name: &Value) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && number.is_i64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}
