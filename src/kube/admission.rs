//! One demand of an admission policy, in CEL, which the kube-cel library evaluates.

use std::sync::OnceLock;

use kube_cel::KubeCelExt;
use kube_cel::cel::parser::Parser;
use kube_cel::cel::{self, Context, IdedExpr};
use serde_json::Value;

use super::{Manifest, kinds};

pub struct AdmissionCheck {
    /// The names of the built-in kinds that it judges.
    kinds: Vec<String>,
    expression: String,
    /// What the cluster says when it refuses an object.
    pub message: String,
    /// On first use. `None` if the library cannot read it.
    parsed: OnceLock<Option<IdedExpr>>,
}

impl AdmissionCheck {
    /// `variables` are what `variables.NAME` stands for in the expression.
    pub fn new<'a>(
        kinds: Vec<String>,
        mut expression: String,
        variables: impl IntoIterator<Item = (&'a str, &'a str)>,
        message: String,
    ) -> Self {
        // Each variable is written out. One may use another, so there are as many rounds as there are
        // variables.
        let variables = Vec::from_iter(variables);
        for _round in 0..variables.len() {
            for (name, meaning) in &variables {
                expression =
                    expression.replace(&format!("variables.{name}"), &format!("({meaning})"));
            }
        }
        Self {
            kinds,
            expression: with_optional_indexes(&expression),
            message,
            parsed: OnceLock::new(),
        }
    }

    /// Whether the expression is false of the object. One that is too malformed to be judged is
    /// left to its schema.
    pub fn refuses(&self, object: &Value) -> bool {
        if !kinds::is_built_in(object) || !self.kinds.iter().any(|kind| kind == object.kind()) {
            return false;
        }
        let parse = || {
            Parser::default()
                .enable_optional_syntax(true)
                .parse(&self.expression)
                .ok()
        };
        let Some(expression) = self.parsed.get_or_init(parse) else {
            return false;
        };
        let mut context = Context::default().with_all();
        context
            .add_variable("object", without_nulls(object))
            .is_ok()
            && cel::Value::resolve(expression, &context) == Ok(cel::Value::Bool(false))
    }
}

/// The library fails on `a.?b` where there is no `b`, and not on `a[?'b']`, which means the same.
fn with_optional_indexes(expression: &str) -> String {
    let mut parts = expression.split(".?");
    let mut rewritten = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let end = part.find(|letter: char| !letter.is_ascii_alphanumeric());
        rewritten += &match part.split_at(end.unwrap_or(part.len())) {
            ("", rest) => format!(".?{rest}"),
            (field, rest) => format!("[?'{field}']{rest}"),
        };
    }
    rewritten
}

/// The API server drops null fields before it admits an object.
fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_nulls).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, field)| !field.is_null())
            .map(|(key, field)| (key.clone(), without_nulls(field)))
            .collect(),
        scalar => scalar.clone(),
    }
}
