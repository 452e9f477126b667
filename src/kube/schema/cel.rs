//! The rules that a CRD writes in CEL, which the kube-cel library evaluates.
//!
//! The library has no limit on cost, and differs from the API server in places. So a rule is
//! evaluated only where neither matters. Any other is said to be not checked.

use std::sync::{LazyLock, OnceLock};

use kube_cel::{CompiledSchema, ErrorKind};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Problem;
use super::node::Schema;

/// The functions that go over a list or a map.
const LOOPS: [&str; 4] = ["all", "exists", "exists_one", "filter"];

/// The other functions that answer as the server's do, and make nothing larger than their input.
const FUNCTIONS: [&str; 13] = [
    "contains",
    "double",
    "duration",
    "endsWith",
    "has",
    "hasValue",
    "in",
    "int",
    "lowerAscii",
    "matches",
    "orValue",
    "size",
    "startsWith",
];

/// The library recurses once for each operator.
const MAX_RULE_BYTES: usize = 1000;
const MAX_ITERATIONS: usize = 100_000;

static CALL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(\w+)\s*\(").ok());

/// The library knows a field with such a name only in its escaped form.
static RESERVED_FIELD: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let words = "as|break|const|continue|else|for|function|if|import|let|loop|namespace|package|return|var|void|while";
    Regex::new(&format!(r"\.\??({words})\b")).ok()
});

/// Without its `messageExpression`, which could print a value.
#[derive(Deserialize)]
pub struct Rule {
    rule: String,
    message: Option<String>,
    #[serde(skip)]
    compiled: OnceLock<Box<CompiledSchema>>,
}

/// What there is in a value that the library may get wrong, or take long over.
#[derive(Default)]
struct Hazards<'a> {
    longest_list: usize,
    /// The library counts bytes, and not characters.
    has_other_than_ascii: bool,
    /// The library does not read these formats.
    has_date_or_duration: bool,
    /// The names of the lists whose order does not count. To the library it does.
    sets: Vec<&'a str>,
}

/// Evaluates the schema's own rules, as the server does when the object is created.
pub fn evaluate(schema: &Schema, value: &Value) -> Vec<Problem<'static>> {
    let value = schema.stored(value);
    let mut hazards = Hazards::default();
    hazards.survey("self", &value, schema);

    let mut problems = Vec::new();
    for rule in &schema.rules {
        // Such a rule holds only for an update.
        if rule.rule.contains("oldSelf") {
            continue;
        }
        if rule.is_reliable(&hazards) != Some(true) {
            problems.push(Problem::RuleNotChecked);
            continue;
        }
        problems.extend(rule.evaluate(schema, &value));
    }
    problems
}

impl Rule {
    fn evaluate(&self, schema: &Schema, value: &Value) -> Option<Problem<'static>> {
        let compiled = self.compiled.get_or_init(|| {
            let mut outline = outline(schema);
            outline["x-kubernetes-validations"] = json!([{"rule": self.rule}]);
            Box::new(kube_cel::compile_schema(&outline))
        });
        let failures = kube_cel::validate_compiled(compiled, value, None).err()?;
        Some(match failures.as_slice().first()?.kind {
            ErrorKind::ValidationFailure => {
                Problem::BreaksRule(self.message.as_ref().unwrap_or(&self.rule).clone())
            }
            _ => Problem::RuleNotChecked,
        })
    }

    fn is_reliable(&self, hazards: &Hazards) -> Option<bool> {
        let rule = self.rule.as_str();
        let mut loops = 0;
        for call in CALL.as_ref()?.captures_iter(rule) {
            if LOOPS.contains(&&call[1]) {
                loops += 1;
            } else if !FUNCTIONS.contains(&&call[1]) {
                return Some(false);
            }
        }

        // At worst each loop is inside the last, and goes over a list that the rule spells out.
        let longest_in_rule = rule
            .split('[')
            .skip(1)
            .map(|list| list.split(',').count())
            .max();
        let longest = hazards.longest_list.max(longest_in_rule.unwrap_or(0));
        let is_costly =
            rule.len() > MAX_RULE_BYTES || longest.saturating_pow(loops) > MAX_ITERATIONS;

        let reads_characters = rule.contains("size") || rule.contains("matches");
        let compares = |set: &&str| {
            ["==", "!=", "+"]
                .iter()
                .any(|sign| rule.contains(&format!("{set} {sign}")))
        };
        let may_differ = (reads_characters && (hazards.has_other_than_ascii || !rule.is_ascii()))
            || hazards.has_date_or_duration
            || hazards.sets.iter().any(compares)
            || RESERVED_FIELD.as_ref()?.is_match(rule);
        Some(!is_costly && !may_differ)
    }
}

impl<'a> Hazards<'a> {
    fn survey(&mut self, name: &'a str, value: &'a Value, schema: &Schema) {
        match value {
            Value::String(text) => {
                self.has_other_than_ascii |= !text.is_ascii();
                self.has_date_or_duration |=
                    matches!(schema.format.as_deref(), Some("date" | "duration"));
            }
            Value::Array(items) => {
                self.longest_list = self.longest_list.max(items.len());
                if matches!(schema.list_type.as_deref(), Some("set" | "map")) {
                    self.sets.push(name);
                }
                for item in items {
                    self.survey(name, item, schema.items.as_deref().unwrap_or(schema));
                }
            }
            Value::Object(fields) => {
                self.longest_list = self.longest_list.max(fields.len());
                for (name, field) in fields {
                    self.survey(name, field, schema.field(name).unwrap_or(schema));
                }
            }
            _ => {}
        }
    }
}

/// The types of all that the rules can see.
fn outline(schema: &Schema) -> Value {
    let mut outlined = json!({"type": schema.r#type, "format": schema.format});
    for (name, field) in &schema.properties {
        outlined["properties"][name] = outline(field);
    }
    for (keyword, child) in [
        ("items", &schema.items),
        ("additionalProperties", &schema.additional_properties),
    ] {
        if let Some(child) = child {
            outlined[keyword] = outline(child);
        }
    }
    outlined
}
