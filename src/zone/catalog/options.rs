//! An add-on's options. Its catalogue entry declares them, and what the spec gives for them is
//! checked as strictly as the rest of the spec.

use serde_json::Value;

use crate::kube::Quantity;
use crate::text::yaml::{Decode, Definitions, Map, Node, choice, record};
use crate::text::{Findings, Span, Text, code, is_credential_name, quoted};

code! {
    UNKNOWN_OPTION {
        name: "unknown-option",
        severity: Error,
        waivable: false,
        finds: "An add-on is given an option that its catalogue entry does not declare.",
        why: "The option would have no effect.",
        example: "
            # zone.yaml
            clusters:
              main:
                addons: { falco: { options: { drivers: kmod } } }
        ",
        fix: "Use a name that `zonegen catalog list <addon>` shows. The chart's own settings go \
              under `values`.",
    }
}

code! {
    MISSING_OPTION {
        name: "missing-option",
        severity: Error,
        waivable: false,
        finds: "An option that an add-on requires is left out.",
        why: "The catalogue has no default that would suit every cluster.",
        example: "
            # zone.yaml
            clusters:
              main:
                addons: { cert-manager: { options: { issuers: { letsencrypt: {} } } } }
        ",
        fix: "Add it under `options`. `zonegen catalog list <addon>` describes each option.",
    }
}

code! {
    INVALID_OPTION {
        name: "invalid-option",
        severity: Error,
        waivable: false,
        finds: "An add-on's option is not one of its choices, or is not a size of a megabyte or \
                more.",
        why: "The add-on's chart would be given a value that it cannot use.",
        example: "
            # zone.yaml
            clusters:
              main:
                addons: { falco: { options: { driver: ebpf } } }
        ",
        fix: "Use a value that `zonegen catalog list <addon>` shows, and give a size its unit, \
              as in `10Gi`.",
    }
}

/// The smallest size that an option may have. Less is a slip, such as `10` or `10m` for `10Gi`.
const MIN_SIZE_BYTES: f64 = 1e6;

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

/// The declaration of a list's or a map's items. It is boxed because it lies inside another.
#[derive(Clone, Debug)]
pub struct Items(Box<Declaration>);

/// Every declared option, with its value in `given`, or else its default, or else null.
pub fn resolve_options(
    declared: &Map<Declaration>,
    given: &Node,
    findings: &mut Findings,
) -> Value {
    let values = Map::<Node>::decode(given, findings);
    report_unknown(declared, &values, findings);
    report_missing(declared, &values, &given.span, findings);

    let mut options = serde_json::Map::new();
    for (name, declaration) in declared.iter() {
        let value = match values.get(name).or(declaration.default_value()) {
            Some(node) => declaration.read(node, findings),
            None => Value::Null,
        };
        options.insert(name.value.clone(), value);
    }
    Value::Object(options)
}

fn report_unknown(declared: &Map<Declaration>, values: &Map<Node>, findings: &mut Findings) {
    for (name, value) in values.iter() {
        if declared.get(name).is_some() {
            continue;
        }
        // The finding quotes the line, which must not put a password into a CI log.
        if is_credential_name(name) {
            value.conceal();
        }
        let unknown = UNKNOWN_OPTION.finding(format!("unknown option `{name}`"));
        findings.push(unknown.at(&name.span).suggest(name, declared.names()));
    }
}

fn report_missing(
    declared: &Map<Declaration>,
    values: &Map<Node>,
    span: &Span,
    findings: &mut Findings,
) {
    let missing: Vec<&Text> = declared
        .iter()
        .filter(|(name, declaration)| declaration.is_required() && values.get(name).is_none())
        .map(|(name, _)| name)
        .collect();
    if missing.is_empty() {
        return;
    }

    findings.push(
        MISSING_OPTION
            .finding(format!("missing option {}", quoted(missing)))
            .at(span)
            .hint("add it under `options`; `zonegen catalog list <addon>` describes each"),
    );
}

impl Declaration {
    pub fn is_required(&self) -> bool {
        self.required == Some(true)
    }

    /// What each item of a list or a map must be. Without it, an item may be anything.
    pub fn item(&self) -> Option<&Self> {
        self.items.as_ref().map(|Items(item)| item.as_ref())
    }

    fn default_value(&self) -> Option<&Node> {
        self.default.as_ref().filter(|default| !default.is_null())
    }

    /// The option's value as the add-on's template sees it.
    fn read(&self, node: &Node, findings: &mut Findings) -> Value {
        match self.r#type {
            Type::String => self.read_text(node, findings).into(),
            Type::Quantity => self.read_size(node, findings).into(),
            Type::Integer => u32::decode(node, findings).into(),
            Type::Boolean => bool::decode(node, findings).into(),
            Type::List => Vec::<Node>::decode(node, findings)
                .iter()
                .map(|item| self.read_item("", item, findings))
                .collect(),
            Type::Map => Map::<Node>::decode(node, findings)
                .iter()
                .map(|(key, item)| (key.as_str(), self.read_item(key, item, findings)))
                .collect(),
            Type::Object => resolve_options(&self.fields, node, findings),
        }
    }

    fn read_item(&self, key: &str, node: &Node, findings: &mut Findings) -> Value {
        match self.item() {
            Some(declaration) => declaration.read(node, findings),
            None => node.to_exact_value_of(key, findings),
        }
    }

    fn read_text(&self, node: &Node, findings: &mut Findings) -> String {
        let text = String::decode(node, findings);
        if !self.choices.is_empty() && !self.choices.contains(&text) {
            let unknown = INVALID_OPTION.finding(format!("unknown value `{text}`"));
            findings.push(unknown.at(&node.span).suggest(&text, &self.choices));
        }
        text
    }

    fn read_size(&self, node: &Node, findings: &mut Findings) -> String {
        let text = self.read_text(node, findings);
        if Quantity::parse(&text).is_none_or(|size| size.amount < MIN_SIZE_BYTES) {
            let invalid = INVALID_OPTION.finding(format!("`{text}` is not a size"));
            findings.push(invalid.at(&node.span).hint("write it as `10Gi`"));
        }
        text
    }
}

impl Decode for Items {
    fn decode(node: &Node, findings: &mut Findings) -> Self {
        Self(Box::new(Declaration::decode(node, findings)))
    }

    fn schema(definitions: &mut Definitions) -> Value {
        Declaration::schema(definitions)
    }
}
