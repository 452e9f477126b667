//! Holds an object against a schema, as the API server would with strict field validation.
//!
//! A built-in kind is decoded into Go's types, in which null, an empty string and an absent field
//! are all alike. A custom resource has its nulls pruned and its defaults filled in, and is then
//! checked keyword by keyword.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::node::{Child, Schema, Type};
use super::{Schemas, cel};
use crate::kube::Quantity;
use crate::text::pointer;

pub struct Fault<'a> {
    /// The field at fault. For a missing one, the map that lacks it.
    pub pointer: String,
    pub problem: Problem<'a>,
}

/// None of these holds a value of the object, which may be a secret.
pub enum Problem<'a> {
    UnknownField {
        known: Vec<&'a str>,
    },
    MissingField(&'a str),
    /// Completes "it must be ...".
    WrongType(&'static str),
    NotAChoice {
        choices: &'a [Value],
        /// Whether a later version may have more.
        may_grow: bool,
    },
    /// The key is not of this form.
    InvalidKey(&'static str),
    /// Completes "it must ...".
    Invalid(String),
    /// With the rule's message.
    BreaksRule(String),
    RuleNotChecked,
}

const MANIFEST_FIELDS: [&str; 3] = ["apiVersion", "kind", "metadata"];

/// The object's own labels and annotations are left out: their rules need no schema.
pub fn validate<'a>(
    object: &Value,
    schema: &'a Schema,
    is_built_in: bool,
    schemas: &'a Schemas,
) -> Vec<Fault<'a>> {
    let mut walk = Walk::new(true);
    if !is_built_in && let Some(metadata) = schemas.of_metadata() {
        walk.visit_at(Step::Key("metadata"), &object["metadata"], metadata);
    }
    walk.is_built_in = is_built_in;
    walk.visit(object, schema);
    walk.faults
}

#[derive(Clone, Copy)]
enum Step<'v> {
    Key(&'v str),
    Position(usize),
}

struct Walk<'a, 'v> {
    is_built_in: bool,
    /// Whether the schema names only the fields that it limits, as those of `anyOf` do.
    is_partial: bool,
    path: Vec<Step<'v>>,
    faults: Vec<Fault<'a>>,
}

impl<'a, 'v> Walk<'a, 'v> {
    fn new(is_built_in: bool) -> Self {
        Self {
            is_built_in,
            is_partial: false,
            path: Vec::new(),
            faults: Vec::new(),
        }
    }

    fn visit_at(&mut self, step: Step<'v>, value: &'v Value, schema: &'a Schema) {
        self.path.push(step);
        self.visit(value, schema);
        self.path.pop();
    }

    fn visit(&mut self, value: &'v Value, schema: &'a Schema) {
        if value.is_null()
            && (self.is_built_in || self.is_partial || schema.nullable || schema.default.is_some())
        {
            return;
        }
        if let Some(expected) = wrong_type(value, schema) {
            return self.report(Problem::WrongType(expected));
        }
        if self.is_built_in && value == "" {
            return;
        }

        let earlier_faults = self.faults.len();
        match value {
            Value::Object(map) => self.visit_map(map, schema),
            Value::Array(items) => self.visit_list(items, schema),
            Value::String(text) if !schema.is_quantity => self.check_text(text, schema),
            _ => self.check_amount(value, schema),
        }
        self.check_choices(value, schema);
        self.check_alternatives(value, schema);

        // Like the server, this evaluates rules only on what has the right shape.
        let is_of_a_rule = |fault: &Fault| {
            matches!(
                fault.problem,
                Problem::BreaksRule(_) | Problem::RuleNotChecked
            )
        };
        if !schema.rules.is_empty() && self.faults[earlier_faults..].iter().all(is_of_a_rule) {
            for problem in cel::evaluate(schema, value) {
                self.report(problem);
            }
        }
    }

    fn visit_map(&mut self, map: &'v Map<String, Value>, schema: &'a Schema) {
        let is_manifest =
            schema.is_manifest || (self.path.is_empty() && !self.is_built_in && !self.is_partial);
        let is_metadata = matches!(self.path[..], [Step::Key("metadata")]);
        let mut has_unknown_field = false;

        for (key, value) in map {
            let is_judged_elsewhere = (is_manifest && MANIFEST_FIELDS.contains(&key.as_str()))
                || (is_metadata && matches!(key.as_str(), "labels" | "annotations"));
            if is_judged_elsewhere {
                continue;
            }
            self.path.push(Step::Key(key));
            if let Some(form) = schema.form_of_keys
                && !form.accepts(key)
            {
                self.report(Problem::InvalidKey(form.description()));
            }
            match schema.field(key) {
                Some(_) if value.is_null() => {}
                Some(field) => self.visit(value, field),
                None if schema.takes_any_field || self.is_partial => {}
                None => {
                    has_unknown_field = true;
                    let known = schema.properties.keys().map(String::as_str).collect();
                    self.report(Problem::UnknownField { known });
                }
            }
            self.path.pop();
        }

        for name in &schema.required {
            // An unknown field is most often the missing one, misspelt.
            if !has_unknown_field && self.is_missing(name, map, schema) {
                self.report(Problem::MissingField(name));
            }
        }
        let bounds = [schema.min_properties, schema.max_properties];
        if bounds != [None, None] {
            self.check_count(schema.stored_fields(map).len(), bounds, "fields");
        }
    }

    fn is_missing(&self, name: &str, map: &Map<String, Value>, schema: &Schema) -> bool {
        let field = || schema.properties.get(name);
        match map.get(name) {
            None => field().is_none_or(|field| field.default.is_none()),
            Some(Value::Null) if self.is_partial => false,
            Some(Value::Null) => {
                field().is_none_or(|field| field.default.is_none() && !field.nullable)
            }
            Some(Value::String(text)) => self.is_built_in && text.is_empty(),
            Some(Value::Array(items)) => self.is_built_in && items.is_empty(),
            Some(_) => false,
        }
    }

    fn visit_list(&mut self, items: &'v [Value], schema: &'a Schema) {
        self.check_count(items.len(), [schema.min_items, schema.max_items], "items");
        let Some(item_schema) = &schema.items else {
            return;
        };

        // A list that takes any field lets its items do so.
        let was_partial = self.is_partial;
        self.is_partial |= schema.takes_any_field;

        let mut seen = HashSet::new();
        for (position, item) in items.iter().enumerate() {
            self.path.push(Step::Position(position));
            // Go reads null as a map with no fields.
            if item.is_null() && self.is_built_in && !item_schema.required.is_empty() {
                self.invalid("not be empty".to_owned());
            }
            self.visit(item, item_schema);
            if identity(item, schema, item_schema).is_some_and(|identity| !seen.insert(identity)) {
                self.invalid("not repeat an earlier item".to_owned());
            }
            self.path.pop();
        }
        self.is_partial = was_partial;
    }

    fn check_text(&mut self, text: &str, schema: &Schema) {
        if let Some(form) = schema.form
            && !form.accepts(text)
        {
            self.invalid(format!("be {}", form.description()));
        }
        if let Some(pattern) = &schema.pattern {
            match pattern.accepts(text) {
                Some(true) => {}
                Some(false) => self.invalid(format!("match `{}`", pattern.source)),
                None => self.report(Problem::RuleNotChecked),
            }
        }
        if schema.min_length.is_some() || schema.max_length.is_some() {
            let bounds = [schema.min_length, schema.max_length];
            self.check_count(text.chars().count(), bounds, "characters");
        }
    }

    fn check_count(&mut self, count: usize, [least, most]: [Option<usize>; 2], things: &str) {
        if let Some(least) = least.filter(|least| count < *least) {
            self.invalid(format!("have {least} or more {things}"));
        }
        if let Some(most) = most.filter(|most| count > *most) {
            self.invalid(format!("have {most} or fewer {things}"));
        }
    }

    fn check_amount(&mut self, value: &Value, schema: &Schema) {
        let Some(amount) = value
            .as_f64()
            .or_else(|| Quantity::signed_amount(value.as_str()?))
        else {
            return;
        };
        if let Some(least) = schema.minimum
            && (amount < least || (schema.exclusive_minimum && amount == least))
        {
            let bound = if schema.exclusive_minimum {
                "above"
            } else {
                "at least"
            };
            self.invalid(format!("be {bound} {least}"));
        }
        if let Some(most) = schema.maximum
            && (amount > most || (schema.exclusive_maximum && amount == most))
        {
            let bound = if schema.exclusive_maximum {
                "below"
            } else {
                "at most"
            };
            self.invalid(format!("be {bound} {most}"));
        }
    }

    fn check_choices(&mut self, value: &Value, schema: &'a Schema) {
        let is_same = |choice: &Value| {
            choice == value || (value.is_number() && choice.as_f64() == value.as_f64())
        };
        if !schema.choices.is_empty() && !schema.choices.iter().any(is_same) {
            self.report(Problem::NotAChoice {
                choices: &schema.choices,
                may_grow: schema.choices_may_grow,
            });
        }
    }

    /// `allOf`, `anyOf`, `oneOf` and `not`.
    fn check_alternatives(&mut self, value: &Value, schema: &'a Schema) {
        let lists = [&schema.all_of, &schema.any_of, &schema.one_of];
        if lists.iter().all(|list| list.is_empty()) && schema.not.is_none() {
            return;
        }
        let value = schema.stored(value);
        for mut fault in schema
            .all_of
            .iter()
            .flat_map(|part| faults_by_part(&value, part))
        {
            fault.pointer.insert_str(0, &self.pointer());
            self.faults.push(fault);
        }

        let fitting = [&schema.any_of[..], &schema.one_of, schema.not.as_slice()]
            .map(|options| count_fitting(&value, options));
        let [Some(of_any), Some(of_one), Some(of_forbidden)] = fitting else {
            return self.report(Problem::RuleNotChecked);
        };
        if !schema.any_of.is_empty() && of_any == 0 {
            self.invalid(describe_options("one or more", &schema.any_of));
        }
        if !schema.one_of.is_empty() && of_one != 1 {
            self.invalid(describe_options("exactly one", &schema.one_of));
        }
        if of_forbidden > 0 {
            self.invalid("not have a form that its schema forbids".to_owned());
        }
    }

    fn invalid(&mut self, demand: String) {
        self.report(Problem::Invalid(demand));
    }

    fn report(&mut self, problem: Problem<'a>) {
        let pointer = self.pointer();
        self.faults.push(Fault { pointer, problem });
    }

    fn pointer(&self) -> String {
        let mut at = String::new();
        for step in &self.path {
            at = match step {
                Step::Key(key) => pointer::child(&at, key),
                Step::Position(position) => format!("{at}/{position}"),
            };
        }
        at
    }
}

fn faults_by_part<'a>(value: &Value, part: &'a Schema) -> Vec<Fault<'a>> {
    let mut walk = Walk::new(false);
    walk.is_partial = true;
    walk.visit(value, part);
    walk.faults
}

/// `None` if it cannot be told for one of them.
fn count_fitting(value: &Value, options: &[Child]) -> Option<usize> {
    let mut count = 0;
    for option in options {
        let faults = faults_by_part(value, option);
        if faults
            .iter()
            .any(|fault| matches!(fault.problem, Problem::RuleNotChecked))
        {
            return None;
        }
        count += usize::from(faults.is_empty());
    }
    Some(count)
}

/// What the value must be, if it is of another type.
fn wrong_type(value: &Value, schema: &Schema) -> Option<&'static str> {
    let is_integer = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let (is_right, expected) = match schema.r#type {
        _ if schema.is_quantity => (
            value.is_number() || value.as_str().and_then(Quantity::signed_amount).is_some(),
            "a quantity such as `500m`, `2`, `10G` or `10Gi`",
        ),
        _ if schema.is_int_or_string => (is_integer || value.is_string(), "a whole number or text"),
        None => return None,
        Some(Type::Object) => (value.is_object(), "a map"),
        Some(Type::Array) => (value.is_array(), "a list"),
        Some(Type::String) => (value.is_string(), "text"),
        Some(Type::Integer) => (is_integer, "a whole number"),
        Some(Type::Number) => (value.is_number(), "a number"),
        Some(Type::Boolean) => (value.is_boolean(), "`true` or `false`"),
    };
    (!is_right).then_some(expected)
}

/// What no two items of a set, or of a list that is keyed, may share.
fn identity(item: &Value, list: &Schema, item_schema: &Schema) -> Option<String> {
    match list.list_type.as_deref()? {
        "set" => Some(item.to_string()),
        "map" if item.is_object() => {
            let part = |key: &String| {
                let default = || item_schema.properties.get(key)?.default.as_ref();
                item.get(key).or_else(default).cloned()
            };
            Some(Value::from_iter(list.list_keys.iter().map(part)).to_string())
        }
        _ => None,
    }
}

/// Alternatives mostly say which fields must be there.
fn describe_options(how_many: &str, options: &[Child]) -> String {
    let fields = options.iter().flat_map(|option| &option.required);
    let fields: Vec<String> = fields.map(|field| format!("`{field}`")).collect();
    if fields.is_empty() {
        return format!("have {how_many} of the forms that its schema allows");
    }
    format!("have {how_many} of {}", fields.join(", "))
}
