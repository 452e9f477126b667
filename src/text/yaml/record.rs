//! Structs that are read from YAML. [`record!`] declares one together with its decoder and its JSON
//! Schema, so that the three cannot disagree.

use serde_json::{Value, json};

use super::{Decode, Definitions, Node, decode};
use crate::text::credentials::may_hold_credentials;
use crate::text::{Findings, Span, Spanned, Text};
use crate::text::{code, is_credential_name, nearest, quoted};

code! {
    UNKNOWN_FIELD {
        name: "unknown-field",
        severity: Error,
        waivable: false,
        finds: "A map has a key that zonegen does not know.",
        why: "It is most often a misspelt setting, which would otherwise do nothing.",
        example: "
            # zone.yaml
            qouta: { cpu: 2 }
        ",
        fix: "Correct the key or its indentation. A key that only holds YAML anchors must start \
              with `x-`.",
    }
}

code! {
    MISSING_FIELD {
        name: "missing-field",
        severity: Error,
        waivable: false,
        finds: "A map lacks a required field.",
        why: "The field has no default.",
        example: "
            # zone.yaml
            argocd: { domain: argocd.example.com, oidc: { clientId: argocd } }
        ",
        fix: "Add the field that the message names.",
    }
}

/// Declares structs that are read from YAML maps.
///
/// ```text
/// record! {
///     /// One namespace on one cluster.
///     pub struct Environment {
///         /// Its namespace.
///         #[only_in = "zone.yaml"]
///         namespace: Option<Text>,
///         ..settings: Settings,
///     }
/// }
/// ```
///
/// - Doc comments become the schema's descriptions.
/// - A `snake_case` field is written in `camelCase`. Its type says whether it is required.
/// - `#[only_in]` names the one file that may set a field. The schema's description says so, and
///   [`Record::restricted_values`] lists the field for the check that refuses it elsewhere.
/// - A last field that starts with `..` is another record, whose keys are written in the same map.
macro_rules! record {
    ($(
        $(#[doc = $doc:literal])*
        $visibility:vis struct $name:ident {
            $(
                $(#[doc = $field_doc:literal])*
                $(#[only_in = $file:literal])?
                $field:ident: $type:ty,
            )*
            $(..$included:ident: $included_type:ty,)?
        }
    )+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Debug)]
        $visibility struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
            $(pub $included: $included_type,)?
        }

        // The block keeps these imports out of the caller's module.
        const _: () = {
            use $crate::text::yaml::{Decode, Field, Reader, Record, RestrictedValue};

            const OWN_FIELDS: &[Field] = &[$(
                Field {
                    identifier: stringify!($field),
                    doc: concat!($($field_doc,)* $(" Only in ", $file, ".")?),
                    required: <$type as Decode>::REQUIRED,
                    schema: <$type as Decode>::schema,
                },
            )*];

            impl Record for $name {
                const NAME: &str = stringify!($name);
                const DOC: &str = concat!($($doc),*);
                const HAS_REQUIRED_FIELD: bool = false $(|| <$type as Decode>::REQUIRED)*;

                fn fields() -> impl Iterator<Item = &'static Field> {
                    OWN_FIELDS.iter()$(.chain(<$included_type>::fields()))?
                }

                fn read(reader: &mut Reader) -> Self {
                    Self {
                        $($field: reader.field(stringify!($field)),)*
                        $($included: <$included_type>::read(reader),)?
                    }
                }

                fn restricted_values(&self) -> impl Iterator<Item = RestrictedValue<'_>> {
                    let values = std::iter::empty();
                    $($(
                        let more = RestrictedValue::all(stringify!($field), $file, &self.$field);
                        let values = values.chain(more);
                    )?)*
                    values$(.chain(self.$included.restricted_values()))?
                }
            }
        };
    )+};
}
pub(crate) use record;

/// A struct that [`record!`] declared.
pub trait Record: Sized {
    const NAME: &str;
    const DOC: &str;
    /// A record with no required field may itself be left out.
    const HAS_REQUIRED_FIELD: bool;

    /// The record's own fields, then those of the record that it includes.
    fn fields() -> impl Iterator<Item = &'static Field>;

    fn read(reader: &mut Reader) -> Self;

    fn has_field(key: &str) -> bool {
        Self::fields().any(|field| field.has_key(key))
    }

    /// Each value that is given to a field marked `#[only_in]`.
    fn restricted_values(&self) -> impl Iterator<Item = RestrictedValue<'_>>;
}

impl<R: Record> Decode for R {
    const REQUIRED: bool = R::HAS_REQUIRED_FIELD;

    fn decode(node: &Node, findings: &mut Findings) -> Self {
        // People type a secret's value where its declaration belongs.
        if node.entries().is_empty() && may_hold_credentials(R::NAME) {
            node.conceal();
        }
        R::read(&mut Reader::new::<R>(node, findings))
    }

    /// Defines the record's schema once, and refers to it.
    fn schema(definitions: &mut Definitions) -> Value {
        if !definitions.contains_key(R::NAME) {
            // The placeholder ends the recursion of a record that holds itself.
            definitions.insert(R::NAME, Value::Null);
            let definition = define::<R>(definitions);
            definitions.insert(R::NAME, definition);
        }
        json!({"$ref": format!("#/$defs/{}", R::NAME)})
    }
}

fn define<R: Record>(definitions: &mut Definitions) -> Value {
    let mut properties = serde_json::Map::new();
    let mut required = Vec::new();
    for field in R::fields() {
        let mut schema = (field.schema)(definitions);
        schema["description"] = field.doc.trim().into();
        properties.insert(field.key(), schema);
        if field.required {
            required.push(field.key());
        }
    }

    let types = if required.is_empty() {
        json!(["object", "null"])
    } else {
        json!("object")
    };
    json!({
        "description": R::DOC.trim(),
        "type": types,
        "properties": properties,
        "required": required,
        "patternProperties": {"^x-": {}},
        "additionalProperties": false,
    })
}

pub struct Field {
    /// The name in Rust.
    pub identifier: &'static str,
    /// The doc comment, with the space that follows `///`.
    pub doc: &'static str,
    pub required: bool,
    pub schema: fn(&mut Definitions) -> Value,
}

impl Field {
    /// The name in YAML.
    fn key(&self) -> String {
        camel_case(self.identifier).collect()
    }

    fn has_key(&self, key: &str) -> bool {
        camel_case(self.identifier).eq(key.chars())
    }
}

/// A `snake_case` identifier in `camelCase`. It is an iterator, so that comparing a key with each
/// field allocates nothing.
fn camel_case(identifier: &str) -> impl Iterator<Item = char> {
    let mut starts_word = false;
    let letters = identifier.trim_start_matches("r#").chars();
    letters.filter_map(move |letter| {
        let follows_underscore = std::mem::replace(&mut starts_word, letter == '_');
        match letter {
            '_' => None,
            _ if follows_underscore => Some(letter.to_ascii_uppercase()),
            _ => Some(letter),
        }
    })
}

/// A map's values, by the field that each belongs to.
pub struct Reader<'a> {
    map: &'a Node,
    values: Vec<(&'static str, &'a Node)>,
    findings: &'a mut Findings,
}

impl<'a> Reader<'a> {
    /// Reports the keys that `R` does not have, and the required fields that `map` lacks.
    fn new<R: Record>(map: &'a Node, findings: &'a mut Findings) -> Self {
        let entries = decode::entries(map, findings);
        let mut reader = Self {
            map,
            values: Vec::new(),
            findings,
        };

        for (key, value) in entries {
            match R::fields().find(|field| field.has_key(key)) {
                Some(field) => reader.values.push((field.identifier, value)),
                // Anchors need somewhere to live that is not a setting.
                None if key.starts_with("x-") => {}
                None => reader.report_unknown::<R>(key, value),
            }
        }
        reader.report_missing::<R>();
        reader
    }

    pub fn field<T: Decode>(&mut self, identifier: &str) -> T {
        match self.value_of(identifier) {
            Some(value) => T::decode(value, self.findings),
            None => T::absent(&self.map.span),
        }
    }

    fn value_of(&self, identifier: &str) -> Option<&'a Node> {
        let (_, value) = self.values.iter().find(|(field, _)| *field == identifier)?;
        Some(value)
    }

    fn report_unknown<R: Record>(&mut self, key: &Text, value: &'a Node) {
        if is_credential_name(key) || may_hold_credentials(R::NAME) {
            value.conceal();
        }

        let known: Vec<String> = R::fields().map(Field::key).collect();
        let unknown = UNKNOWN_FIELD
            .finding(format!("unknown field `{}`", key.escape_debug()))
            .at(&key.span);
        // To YAML, `{cpu: 1,5}` has a key `5` with no value.
        let follows_decimal_comma =
            value.is_null() && key.starts_with(|first: char| first.is_ascii_digit());
        self.findings.push(if follows_decimal_comma {
            unknown.hint(
                "between braces a comma ends the value: write a decimal point, or quote the text",
            )
        } else {
            unknown.suggest(key, &known)
        });

        // Reading a typo as the field that was meant spares the user the errors that would follow.
        if let Some(meant) = nearest(key, known.iter().map(String::as_str))
            && self.map.get(meant).is_none()
            && let Some(field) = R::fields().find(|field| field.has_key(meant))
        {
            self.values.push((field.identifier, value));
        }
    }

    fn report_missing<R: Record>(&mut self) {
        let missing: Vec<&Field> = R::fields()
            .filter(|field| field.required && self.value_of(field.identifier).is_none())
            .collect();
        let Some(first) = missing.first() else {
            return;
        };

        let keys = quoted(missing.iter().map(|field| field.key()));
        self.findings.push_root_cause(
            MISSING_FIELD
                .finding(format!("missing {keys}"))
                .at(&self.map.span)
                .hint(format!("add `{}`:{}", first.key(), first.doc)),
        );
    }
}

/// A value that only one file may give.
pub struct RestrictedValue<'a> {
    identifier: &'static str,
    /// The file, as `#[only_in]` names it.
    pub only_in: &'static str,
    pub span: &'a Span,
}

impl<'a> RestrictedValue<'a> {
    /// The value of an optional field if it is given, or each item of a list.
    pub fn all<T: 'a>(
        identifier: &'static str,
        only_in: &'static str,
        values: impl IntoIterator<Item = &'a Spanned<T>>,
    ) -> impl Iterator<Item = Self> {
        values.into_iter().map(move |value| Self {
            identifier,
            only_in,
            span: &value.span,
        })
    }

    /// The field's name in YAML.
    pub fn key(&self) -> String {
        camel_case(self.identifier).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Source;
    use crate::text::yaml::parse_one;

    record! {
        /// A record that includes another.
        struct Outer {
            /// Free for all.
            free: Option<Text>,
            /// Guarded.
            #[only_in = "top.yaml"]
            own_switch: Option<Spanned<bool>>,
            ..inner: Inner,
        }

        /// The included one.
        struct Inner {
            /// Guarded too.
            #[only_in = "top.yaml"]
            list: Vec<Text>,
        }
    }

    fn read(yaml: &str) -> Outer {
        Outer::from_node(&parse_one(Source::new("other.yaml", yaml)).unwrap()).unwrap()
    }

    #[test]
    fn each_value_of_a_restricted_field_is_listed_with_its_line() {
        let record = read("free: a\nownSwitch: false\nlist:\n- b\n- c\n");
        assert!(record.free.is_some());

        let listed: Vec<String> = record
            .restricted_values()
            .map(|value| format!("{}:{}", value.key(), value.span.line()))
            .collect();
        assert_eq!(listed, ["ownSwitch:2", "list:4", "list:5"]);
    }

    #[test]
    fn an_empty_list_sets_nothing() {
        assert_eq!(read("list: []").restricted_values().count(), 0);
    }

    #[test]
    fn the_schema_says_which_file_may_set_a_field() {
        let mut definitions = Definitions::new();
        Outer::schema(&mut definitions);

        let fields = &definitions["Outer"]["properties"];
        assert_eq!(fields["free"]["description"], "Free for all.");
        assert_eq!(
            fields["list"]["description"],
            "Guarded too. Only in top.yaml."
        );
    }
}
