//! An add-on's options: declared by its entry, and checked as strictly as the rest of the spec.

use serde_json::{Value, json};

use crate::kube::Quantity;
use crate::text::yaml::{Decode, Definitions, Map, Node, choice, record};
use crate::text::{Findings, Text, error, quoted};

choice! {
    pub enum Type {
        String = "string",
        Integer = "integer",
        Boolean = "boolean",
        Quantity = "quantity",
        List = "list",
        Map = "map",
        Object = "object",
    }
}

record! {
    /// One option.
    pub struct Declaration {
        /// What it does.
        description: Option<String>,
        /// Its type.
        r#type: Type,
        /// The only values that a string may have.
        choices: Vec<String>,
        /// Its value when left out; without one, null.
        default: Option<Node>,
        /// Whether leaving it out is an error.
        required: Option<bool>,
        /// The items of a list or a map.
        items: Option<Items>,
        /// The fields of an object.
        fields: Map<Declaration>,
    }
}

/// Breaks the cycle in `Declaration`'s size.
#[derive(Clone, Debug)]
pub struct Items(pub Box<Declaration>);

impl Decode for Items {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        Self(Box::new(Declaration::decode(node, findings)))
    }

    fn schema(definitions: &mut Definitions) -> Value {
        Declaration::schema(definitions)
    }
}

/// Every declared option, with the value in `given` or its default.
pub fn resolve_options(
    declared: &Map<Declaration>,
    given: &Node,
    findings: &mut Findings,
) -> Value {
    let values = Map::<Node>::decode(given, findings);
    for name in values.names().filter(|name| declared.get(name).is_none()) {
        if crate::text::is_credential_name(name) {
            values.get(name).inspect(|value| value.conceal());
        }
        findings.push(
            error(format!("unknown option `{name}`"))
                .at(&name.span)
                .suggest(name, declared.names()),
        );
    }
    let is_missing =
        |(name, it): &&(Text, Declaration)| it.required == Some(true) && values.get(name).is_none();
    let missing: Vec<&Text> = declared
        .iter()
        .filter(is_missing)
        .map(|(name, _)| name)
        .collect();
    if !missing.is_empty() {
        let hint = "add it under `options`; `zonegen catalog list <addon>` describes each";
        findings.push(
            error(format!("missing option {}", quoted(missing)))
                .at(&given.span)
                .hint(hint),
        );
    }
    let resolve = |(name, option): &(Text, Declaration)| {
        let node = values
            .get(name)
            .or(option.default.as_ref().filter(|default| !default.is_null()));
        (
            name.value.clone(),
            node.map_or(Value::Null, |node| option.read(node, findings)),
        )
    };
    Value::Object(declared.iter().map(resolve).collect())
}

impl Declaration {
    fn read(&self, node: &Node, findings: &mut Findings) -> Value {
        let item = |node: &Node, findings: &mut Findings| match &self.items {
            Some(items) => items.0.read(node, findings),
            None => node.to_exact_value(findings),
        };
        match self.r#type {
            Type::Integer => u32::decode(node, findings).into(),
            Type::Boolean => bool::decode(node, findings).into(),
            Type::Object => resolve_options(&self.fields, node, findings),
            Type::List => Vec::<Node>::decode(node, findings)
                .iter()
                .map(|node| item(node, findings))
                .collect(),
            Type::Map => {
                let entries = Map::<Node>::decode(node, findings);
                Value::Object(
                    entries
                        .iter()
                        .map(|(key, node)| (key.value.clone(), item(node, findings)))
                        .collect(),
                )
            }
            Type::String | Type::Quantity => {
                let text = String::decode(node, findings);
                if !self.choices.is_empty() && !self.choices.contains(&text) {
                    findings.push(
                        error(format!("unknown value `{text}`"))
                            .at(&node.span)
                            .suggest(&text, &self.choices),
                    );
                }
                if self.r#type == Type::Quantity
                    && Quantity::parse(&text).is_none_or(|it| it.amount < 1e6)
                {
                    findings.push(
                        error(format!("`{text}` is not a size"))
                            .at(&node.span)
                            .hint("write it as `10Gi`"),
                    );
                }
                json!(text)
            }
        }
    }
}
