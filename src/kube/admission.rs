//! One demand of an admission policy, in CEL, which the kube-cel library evaluates.

use std::sync::OnceLock;

use kube_cel::{CompiledVapExpression, VapError, VapEvaluator, VapExpression};
use serde_json::Value;

use super::{Manifest, kinds};

pub struct AdmissionCheck {
    /// The names of the built-in kinds that it judges.
    kinds: Vec<String>,
    expression: String,
    /// What the cluster says when it refuses an object.
    pub message: String,
    compiled: OnceLock<Vec<Result<CompiledVapExpression, VapError>>>,
}

impl AdmissionCheck {
    /// `variables` are what `variables.NAME` stands for in the expression.
    pub fn new<'a>(
        kinds: Vec<String>,
        mut expression: String,
        variables: impl IntoIterator<Item = (&'a str, &'a str)>,
        message: String,
    ) -> Self {
        // The library has no variables, so each is written out. One may use another, so there are
        // as many rounds as there are variables.
        let variables = Vec::from_iter(variables);
        for _round in 0..variables.len() {
            for (name, meaning) in &variables {
                expression =
                    expression.replace(&format!("variables.{name}"), &format!("({meaning})"));
            }
        }
        Self {
            kinds,
            expression,
            message,
            compiled: OnceLock::new(),
        }
    }

    /// Whether the expression is false of the object. One that is too malformed to be judged is
    /// left to its schema.
    pub fn refuses(&self, object: &Value) -> bool {
        if !kinds::is_built_in(object) || !self.kinds.iter().any(|kind| kind == object.kind()) {
            return false;
        }
        let evaluator = VapEvaluator::builder()
            .object(without_nulls(object))
            .build();
        let compiled = self.compiled.get_or_init(|| {
            evaluator.compile_expressions(&[VapExpression {
                expression: self.expression.clone(),
                message: Some(self.message.clone()),
                message_expression: None,
            }])
        });
        let results = evaluator.evaluate_compiled(compiled);
        results
            .iter()
            .any(|result| result.message.as_ref() == Some(&self.message))
    }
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
