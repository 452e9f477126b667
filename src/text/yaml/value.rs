//! Turns the tree into a `serde_json::Value`, for the parts of a file that have no type of
//! zonegen's: Helm values, manifests and patches.

use serde_json::Value;

use super::{Kind, Node, Scalar, ambiguity, warn_of_slips};
use crate::text::Findings;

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

    /// The data, with a finding wherever tools would disagree on a scalar or change its text.
    pub fn to_exact_value(&self, findings: &mut Findings) -> Value {
        self.to_exact_value_of("", findings)
    }

    /// The same for the value of `key`, which says whether `0644` is a file's mode.
    pub fn to_exact_value_of(&self, key: &str, findings: &mut Findings) -> Value {
        ambiguity::report(key, self, findings);
        warn_of_slips(self, findings);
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
        node("{a: [no, 1.10, 089], b: ['no', true, 1.0, 1.5, 1.5e-9]}")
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
