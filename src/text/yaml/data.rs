//! Turns the tree into plain data, for the parts of a file that have no type of ours: values, manifests, patches.

use serde_json::{Number, Value};

use super::{Kind, Node};
use crate::text::{Findings, error};

/// What an unquoted scalar means.
#[derive(Debug, PartialEq)]
pub enum Scalar {
    Null,
    Bool(bool),
    /// `yes`, `off` and the like: booleans to kubectl and Helm, text to YAML 1.2.
    OldBool(bool),
    Int(i64),
    Float(f64),
    Text,
}

pub(super) fn is_null(text: &str) -> bool {
    matches!(text, "" | "~" | "null" | "Null" | "NULL")
}

impl Scalar {
    pub fn of(text: &str) -> Self {
        match text {
            _ if is_null(text) => Self::Null,
            "true" | "True" | "TRUE" => Self::Bool(true),
            "false" | "False" | "FALSE" => Self::Bool(false),
            "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Self::OldBool(true),
            "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Self::OldBool(false),
            _ => Self::number(text).unwrap_or(Self::Text),
        }
    }

    fn number(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
        if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            return None;
        }
        // A leading zero means octal, as in `defaultMode: 0644`.
        let prefixed = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)]
            .into_iter()
            .find_map(|(prefix, radix)| {
                let digits = digits
                    .strip_prefix(prefix)
                    .filter(|rest| !rest.starts_with(['-', '+']))?;
                let is_bad_octal = radix == 10 && digits.len() > 1 && digits.starts_with('0');
                i128::from_str_radix(digits, radix)
                    .ok()
                    .filter(|_| !is_bad_octal)
            });
        let signed = prefixed.map(|n| if text.starts_with('-') { -n } else { n });
        match signed.and_then(|n| i64::try_from(n).ok()) {
            Some(integer) => Some(Self::Int(integer)),
            None => text
                .parse()
                .ok()
                .filter(|float: &f64| float.is_finite())
                .map(Self::Float),
        }
    }
}

impl Node {
    /// The data as kubectl would read it.
    pub fn to_value(&self) -> Value {
        self.convert(&mut |_, _, _| {})
    }

    /// The data, with an error wherever tools would disagree on a scalar or lose some of its digits.
    pub fn to_exact_value(&self, findings: &mut Findings) -> Value {
        self.convert(&mut |node, text, scalar| {
            let (problem, hint) = match scalar {
                Scalar::OldBool(meant) => (
                    format!("`{text}` is a boolean to some tools and text to others"),
                    format!("write `{meant}`"),
                ),
                Scalar::Float(number) if loses_digits(text) => (
                    format!("`{text}` would be read as the number {number}"),
                    format!("write `{number}`"),
                ),
                _ => return,
            };
            findings.push(
                error(problem)
                    .at(&node.span)
                    .hint(format!("{hint}, or \"{text}\" for the text")),
            );
        })
    }

    fn convert(&self, inspect: &mut impl FnMut(&Node, &str, &Scalar)) -> Value {
        match &self.kind {
            Kind::Scalar { text, plain: false } => text.as_str().into(),
            Kind::Scalar { text, plain: true } => {
                let scalar = Scalar::of(text);
                inspect(self, text, &scalar);
                match scalar {
                    Scalar::Null => Value::Null,
                    Scalar::Bool(value) | Scalar::OldBool(value) => value.into(),
                    Scalar::Int(value) => value.into(),
                    Scalar::Float(value) => {
                        Number::from_f64(value).map_or(Value::Null, Value::Number)
                    }
                    Scalar::Text => text.as_str().into(),
                }
            }
            Kind::List(items) => items.iter().map(|item| item.convert(inspect)).collect(),
            Kind::Map(entries) => Value::Object(
                entries
                    .iter()
                    .map(|(key, value)| (key.value.clone(), value.convert(inspect)))
                    .collect(),
            ),
        }
    }
}

/// `1.10` is a version more often than a number, and `089` or thirty digits an identifier.
fn loses_digits(float: &str) -> bool {
    match float.split_once('.') {
        _ if float.contains(['e', 'E']) => false,
        Some((_, fraction)) => fraction.len() > 1 && fraction.ends_with('0'),
        None => true,
    }
}

/// Lays `over` on `base`: maps merge and anything else replaces. Nulls are kept, since Helm gives them a meaning.
pub fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.iter()
                .for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, over) => *base = over.clone(),
    }
}
