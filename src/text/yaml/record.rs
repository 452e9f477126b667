//! `record!` and `choice!` declare a struct or an enum together with its decoder and its JSON Schema.
//! Doc comments become the schema's descriptions, and `snake_case` fields are written in `camelCase`.

use serde_json::{Value, json};

use super::{Decode, Definitions, Node};
use crate::text::{Findings, Span, error, nearest, quoted};

pub struct Field {
    pub identifier: &'static str,
    pub doc: &'static str,
    pub required: bool,
    pub schema: fn(&mut Definitions) -> Value,
}

impl Field {
    fn letters(&self) -> impl Iterator<Item = char> {
        self.identifier
            .trim_start_matches("r#")
            .split('_')
            .enumerate()
            .flat_map(|(word, letters)| {
                letters.char_indices().map(move |(at, c)| {
                    if word > 0 && at == 0 {
                        c.to_ascii_uppercase()
                    } else {
                        c
                    }
                })
            })
    }

    fn key(&self) -> String {
        self.letters().collect()
    }
}

pub trait Record: Sized {
    /// The record's own fields, then those of the record that it includes with `..`.
    const FIELDS: [&'static [Field]; 2];

    fn read(reader: &mut Reader) -> Self;
}

/// A map's values, by the field that each belongs to.
pub struct Reader<'a> {
    span: &'a Span,
    values: Vec<(&'static str, &'a Node)>,
    findings: &'a mut Findings,
}

impl<'a> Reader<'a> {
    pub fn new(node: &'a Node, fields: [&'static [Field]; 2], findings: &'a mut Findings) -> Self {
        let fields = || fields.into_iter().flatten();
        let mut values = Vec::new();
        for (key, value) in super::decode::entries(node, findings) {
            if let Some(field) = fields().find(|field| field.letters().eq(key.chars())) {
                values.push((field.identifier, value));
                continue;
            }
            // Anchors need somewhere to live that is not a setting.
            if key.starts_with("x-") {
                continue;
            }
            if crate::text::is_credential_name(key) {
                value.conceal();
            }
            let keys: Vec<String> = fields().map(Field::key).collect();
            let unknown = error(format!("unknown field `{}`", key.escape_debug())).at(&key.span);
            findings.push(match value.is_null() && key.starts_with(|c: char| c.is_ascii_digit()) {
                true => unknown.hint("between braces a comma ends the value: write a decimal point, or quote the text"),
                false => unknown.suggest(key, &keys),
            });
            // Reading a slip as the field that was meant spares the user the errors that would follow from it.
            let meant = nearest(key, keys.iter().map(String::as_str))
                .filter(|meant| node.get(meant).is_none());
            let meant = fields().find(|field| meant.is_some_and(|meant| field.key() == meant));
            values.extend(meant.map(|field| (field.identifier, value)));
        }
        let given = |field: &Field| {
            values
                .iter()
                .any(|(identifier, _)| *identifier == field.identifier)
        };
        let missing: Vec<&Field> = fields()
            .filter(|field| field.required && !given(field))
            .collect();
        if let Some(first) = missing.first() {
            let message = format!(
                "missing {}",
                quoted(missing.iter().map(|field| field.key()))
            );
            findings.push_unreadable(error(message).at(&node.span).hint(format!(
                "add `{}`:{}",
                first.key(),
                first.doc
            )));
        }
        Self {
            span: &node.span,
            values,
            findings,
        }
    }

    pub fn field<T: Decode>(&mut self, identifier: &str) -> T {
        match self.values.iter().find(|(name, _)| *name == identifier) {
            Some((_, node)) => T::decode(node, self.findings),
            None => T::absent(self.span),
        }
    }
}

/// Defines the schema of a record once, and refers to it.
pub fn record_schema<R: Record>(
    name: &'static str,
    doc: &str,
    definitions: &mut Definitions,
) -> Value {
    if !definitions.contains_key(name) {
        definitions.insert(name, Value::Null);
        let fields = || R::FIELDS.into_iter().flatten();
        let describe = |field: &Field| {
            let mut schema = (field.schema)(definitions);
            schema["description"] = field.doc.trim().into();
            (field.key(), schema)
        };
        let properties: serde_json::Map<_, _> = fields().map(describe).collect();
        let required: Vec<String> = fields()
            .filter(|field| field.required)
            .map(Field::key)
            .collect();
        let schema = json!({
            "description": doc.trim(),
            "type": if required.is_empty() { json!(["object", "null"]) } else { json!("object") },
            "properties": properties,
            "required": required,
            "patternProperties": {"^x-": {}},
            "additionalProperties": false,
        });
        definitions.insert(name, schema);
    }
    json!({"$ref": format!("#/$defs/{name}")})
}

macro_rules! record {
    ($(
        $(#[doc = $doc:literal])*
        $vis:vis struct $name:ident {
            $($(#[doc = $field_doc:literal])* $field:ident: $type:ty,)*
            $(..$included:ident: $included_type:ty,)?
        }
    )+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Debug)]
        $vis struct $name {
            $($(#[doc = $field_doc])* pub $field: $type,)*
            $(pub $included: $included_type,)?
        }

        impl $crate::text::yaml::Record for $name {
            const FIELDS: [&'static [$crate::text::yaml::Field]; 2] = [
                &[$($crate::text::yaml::Field {
                    identifier: stringify!($field),
                    doc: concat!("", $($field_doc),*),
                    required: <$type as $crate::text::yaml::Decode>::REQUIRED,
                    schema: <$type as $crate::text::yaml::Decode>::schema,
                },)*],
                [$(<$included_type as $crate::text::yaml::Record>::FIELDS[0],)? &[] as &[$crate::text::yaml::Field]][0],
            ];

            fn read(reader: &mut $crate::text::yaml::Reader) -> Self {
                Self {
                    $($field: reader.field(stringify!($field)),)*
                    $($included: <$included_type as $crate::text::yaml::Record>::read(reader),)?
                }
            }
        }

        impl $crate::text::yaml::Decode for $name {
            const REQUIRED: bool = false $(|| <$type as $crate::text::yaml::Decode>::REQUIRED)*;

            fn decode(node: &$crate::text::yaml::Node, findings: &mut $crate::text::Findings) -> Self {
                use $crate::text::yaml::{Reader, Record};
                <Self as Record>::read(&mut Reader::new(node, Self::FIELDS, findings))
            }

            fn schema(definitions: &mut $crate::text::yaml::Definitions) -> serde_json::Value {
                $crate::text::yaml::record_schema::<Self>(stringify!($name), concat!("", $($doc),*), definitions)
            }
        }
    )+};
}

/// An enum written as one of a few words. The first is the stand-in after an error.
/// `else` names a function that may have a better hint for an unknown word.
macro_rules! choice {
    ($(#[doc = $doc:literal])* $vis:vis enum $name:ident { $($variant:ident = $word:literal,)+ } $(else $hint:path)?) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        $vis enum $name { $($variant,)+ }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),+];

            pub fn parse(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(Self::WORDS[*self as usize])
            }
        }

        impl $crate::text::yaml::Decode for $name {
            fn decode(node: &$crate::text::yaml::Node, findings: &mut $crate::text::Findings) -> Self {
                let word = <String as $crate::text::yaml::Decode>::decode(node, findings);
                Self::parse(&word).unwrap_or_else(|| {
                    let unknown = $crate::text::error(format!("unknown value `{}`", word.escape_debug()));
                    let unknown = unknown.at(&node.span).suggest(&word, Self::WORDS);
                    $(let unknown = $hint(&word).into_iter().fold(unknown, |unknown, hint| unknown.hint(hint));)?
                    findings.push_unreadable(unknown);
                    [$(Self::$variant),+][0]
                })
            }

            fn schema(_: &mut $crate::text::yaml::Definitions) -> serde_json::Value {
                serde_json::json!({"enum": Self::WORDS})
            }
        }
    };
}

pub(crate) use {choice, record};
