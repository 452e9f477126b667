//! Turns the tree into a `serde_json::Value`, for the parts of a file that have no type of
//! zonegen's: Helm values, manifests and patches. It also reports scalars that tools would misread.

use serde_json::Value;

use super::{Kind, Node, Scalar};
use crate::text::{Finding, Findings, code};

code! {
    AMBIGUOUS_VALUE {
        name: "ambiguous-value",
        severity: Error,
        waivable: false,
        finds: "An unquoted value in Helm values, a manifest or a patch may not mean what it \
                says: `no` and `on` are booleans to some tools, and `1.10` is the number 1.1.",
        why: "The cluster could get a different value from the one you typed.",
        example: "
            # zones/acme/projects/blog.yaml
            vars: { version: 1.10 }
            environments: { dev: {} }
        ",
        fix: "Put text in quotes. Write a boolean as `true` or `false`, and a number in its \
              shortest form.",
    }
}

impl Node {
    /// The data as kubectl would read it.
    pub fn to_value(&self) -> Value {
        match &self.kind {
            Kind::Scalar { text, plain: true } => unquoted_value(text),
            Kind::Scalar { text, plain: false } => text.as_str().into(),
            Kind::List(items) => items.iter().map(Self::to_value).collect(),
            Kind::Map(entries) => entries
                .iter()
                .map(|(key, value)| (key.value.clone(), value.to_value()))
                .collect(),
        }
    }

    /// The data, with an error wherever tools would disagree on a scalar or lose some of its
    /// digits.
    pub fn to_exact_value(&self, findings: &mut Findings) -> Value {
        report_ambiguities(self, findings);
        self.to_value()
    }
}

fn unquoted_value(text: &str) -> Value {
    match Scalar::of(text) {
        Scalar::Null => Value::Null,
        Scalar::Bool(boolean) | Scalar::OldBool(boolean) => boolean.into(),
        Scalar::Int(integer) => integer.into(),
        Scalar::Float(float) => float.into(),
        Scalar::Text => text.into(),
    }
}

fn report_ambiguities(node: &Node, findings: &mut Findings) {
    match &node.kind {
        Kind::Scalar { text, plain: true } => {
            if let Some(ambiguous) = ambiguity(text) {
                findings.push(ambiguous.at(&node.span));
            }
        }
        Kind::Scalar { plain: false, .. } => {}
        Kind::List(items) => {
            for item in items {
                report_ambiguities(item, findings);
            }
        }
        Kind::Map(entries) => {
            for (_, value) in entries {
                report_ambiguities(value, findings);
            }
        }
    }
}

fn ambiguity(text: &str) -> Option<Finding> {
    let (message, unambiguous) = match Scalar::of(text) {
        Scalar::OldBool(boolean) => (
            format!("`{text}` is a boolean to some tools and text to others"),
            boolean.to_string(),
        ),
        Scalar::Float(number) if loses_digits(text) => (
            format!("`{text}` would be read as the number {number}"),
            number.to_string(),
        ),
        _ => return None,
    };
    let hint = format!("write `{unambiguous}`, or \"{text}\" for the text");
    Some(AMBIGUOUS_VALUE.finding(message).hint(hint))
}

/// Whether reading the text as a float drops digits that were probably meant. `1.10` is most often
/// a version. A float with no point, such as `089` or thirty digits, is most often an identifier.
fn loses_digits(float: &str) -> bool {
    if float.contains(['e', 'E']) {
        return false;
    }
    match float.split_once('.') {
        Some((_, fraction)) => fraction.len() > 1 && fraction.ends_with('0'),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::text::Source;
    use crate::text::yaml::parse_one;

    fn node(text: &str) -> Node {
        parse_one(Source::new("a.yaml", text)).unwrap()
    }

    #[test]
    fn only_an_unquoted_scalar_can_be_more_than_text() {
        assert_eq!(
            node("[1, '1', !!str 1, no, 'no', ~, '~', 0.5]").to_value(),
            json!([1, "1", "1", false, "no", null, "~", 0.5])
        );
    }

    #[test]
    fn an_exact_value_refuses_what_may_not_be_meant() {
        let mut findings = Findings::default();
        node("{a: [no, 1.10, 089], b: ['no', true, 1.0, 1.5, 1.10e3, 0644]}")
            .to_exact_value(&mut findings);

        assert_eq!(
            findings.take().messages(),
            [
                "`no` is a boolean to some tools and text to others",
                "`1.10` would be read as the number 1.1",
                "`089` would be read as the number 89",
            ]
        );
    }
}
