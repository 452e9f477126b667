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
            expression = with_variables(&expression, &variables);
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

/// Writes out each `variables.NAME` once.
fn with_variables(expression: &str, variables: &[(&str, &str)]) -> String {
    let mut parts = expression.split("variables.");
    let mut rewritten = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = split_identifier(part);
        rewritten += &match variables.iter().find(|(known, _)| *known == name) {
            Some((_, meaning)) => format!("({meaning}){rest}"),
            None => format!("variables.{part}"),
        };
    }
    rewritten
}

/// The library fails on `a.?b` where there is no `b`, and not on `a[?'b']`, which means the same.
fn with_optional_indexes(expression: &str) -> String {
    let mut parts = expression.split(".?");
    let mut rewritten = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        rewritten += &match split_identifier(part) {
            ("", rest) => format!(".?{rest}"),
            (field, rest) => format!("[?'{field}']{rest}"),
        };
    }
    rewritten
}

/// The name that the text starts with, and what follows it.
fn split_identifier(text: &str) -> (&str, &str) {
    let end = text.find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    text.split_at(end.unwrap_or(text.len()))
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn refuses(expression: &str, variables: &[(&str, &str)]) -> bool {
        let kinds = vec!["ConfigMap".to_owned()];
        let variables = variables.iter().copied();
        let check = AdmissionCheck::new(kinds, expression.to_owned(), variables, String::new());
        check.refuses(
            &json!({"apiVersion": "v1", "kind": "ConfigMap", "data": {"log_level": "debug"}}),
        )
    }

    #[test]
    fn a_variables_name_may_start_with_anothers() {
        let variables = [("level", "object.data.log_level"), ("levels", "['info']")];
        assert!(refuses("variables.level in variables.levels", &variables));
    }

    #[test]
    fn an_optional_field_may_have_an_underscore() {
        assert!(refuses(
            "object.data.?log_level.orValue('') != 'debug'",
            &[]
        ));
    }
}
