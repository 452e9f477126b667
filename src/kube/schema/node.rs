//! One schema: the part of OpenAPI that a CRD may use, and a few keywords for built-in kinds.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::sync::OnceLock;

use regex::Regex;
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor};
use serde_json::{Map, Value};

use super::cel::Rule;
use super::table;
use super::text::Form;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Schema {
    pub(super) r#type: Option<Type>,
    #[serde(rename = "x-kubernetes-int-or-string")]
    pub(super) is_int_or_string: bool,
    #[serde(rename = "x-quantity")]
    pub(super) is_quantity: bool,
    pub(super) nullable: bool,
    pub(super) default: Option<Value>,
    #[serde(rename = "enum")]
    pub(super) choices: Vec<Value>,
    /// Whether the choices are those of an older version.
    #[serde(rename = "x-choices-may-grow")]
    pub(super) choices_may_grow: bool,
    #[serde(rename = "x-kubernetes-validations")]
    pub(super) rules: Vec<Rule>,

    // Of a map
    pub(super) properties: BTreeMap<String, Child>,
    pub(super) additional_properties: Option<Child>,
    pub(super) required: Vec<String>,
    #[serde(rename = "x-kubernetes-preserve-unknown-fields")]
    pub(super) takes_any_field: bool,
    #[serde(rename = "x-kubernetes-embedded-resource")]
    pub(super) is_manifest: bool,
    #[serde(rename = "x-keys")]
    pub(super) form_of_keys: Option<Form>,
    pub(super) min_properties: Option<usize>,
    pub(super) max_properties: Option<usize>,

    // Of a list
    pub(super) items: Option<Child>,
    pub(super) min_items: Option<usize>,
    pub(super) max_items: Option<usize>,
    #[serde(rename = "x-kubernetes-list-type")]
    pub(super) list_type: Option<String>,
    #[serde(rename = "x-kubernetes-list-map-keys")]
    pub(super) list_keys: Vec<String>,

    // Of text
    pub(super) format: Option<String>,
    #[serde(rename = "x-text")]
    pub(super) form: Option<Form>,
    pub(super) pattern: Option<Pattern>,
    pub(super) min_length: Option<usize>,
    pub(super) max_length: Option<usize>,

    // Of a number
    pub(super) minimum: Option<f64>,
    pub(super) maximum: Option<f64>,
    pub(super) exclusive_minimum: bool,
    pub(super) exclusive_maximum: bool,

    pub(super) all_of: Vec<Child>,
    pub(super) any_of: Vec<Child>,
    pub(super) one_of: Vec<Child>,
    pub(super) not: Option<Child>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Type {
    Object,
    Array,
    String,
    Integer,
    Number,
    Boolean,
}

/// A schema inside another.
pub(super) enum Child {
    /// A line of the built-in table, written `[12]`, which is read when it is first needed.
    Line(usize),
    Own(Box<Schema>),
}

#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Pattern {
    pub source: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

impl Schema {
    pub(super) fn anything() -> Self {
        Self {
            takes_any_field: true,
            nullable: true,
            ..Self::default()
        }
    }

    /// The schema of one field of a map.
    pub(super) fn field(&self, name: &str) -> Option<&Self> {
        let child = self
            .properties
            .get(name)
            .or(self.additional_properties.as_ref());
        child.map(Deref::deref)
    }

    /// A part of a custom resource as the server holds it: with nulls pruned, and defaults filled in.
    pub(super) fn stored(&self, value: &Value) -> Value {
        match (value, &self.default, &self.items) {
            (Value::Null, Some(default), _) if !self.nullable && !default.is_null() => {
                self.stored(default)
            }
            (Value::Array(items), _, Some(item)) => {
                items.iter().map(|value| item.stored(value)).collect()
            }
            (Value::Object(map), ..) => Value::Object(self.stored_fields(map)),
            (Value::Number(number), ..) if self.r#type == Some(Type::Number) => {
                number.as_f64().into()
            }
            _ => value.clone(),
        }
    }

    pub(super) fn stored_fields(&self, map: &Map<String, Value>) -> Map<String, Value> {
        let mut stored = Map::new();
        for (name, value) in map {
            match self.field(name) {
                Some(field) if value.is_null() && !field.nullable => None,
                Some(field) => stored.insert(name.clone(), field.stored(value)),
                None => stored.insert(name.clone(), value.clone()),
            };
        }
        for (name, field) in &self.properties {
            if let Some(default) = &field.default {
                stored.entry(name).or_insert_with(|| field.stored(default));
            }
        }
        stored
    }
}

impl Pattern {
    /// `None` where Go's regular expressions may answer otherwise than Rust's.
    pub fn accepts(&self, text: &str) -> Option<bool> {
        const READ_OTHERWISE: [&str; 6] = ["&&", "--", "~~", r"\<", r"\>", ", "];
        const ASCII_IN_GO: [&str; 4] = [r"\w", r"\s", r"\d", r"\b"];

        let has_ascii_class = || {
            ASCII_IN_GO
                .iter()
                .any(|class| self.source.to_lowercase().contains(class))
        };
        if !text.is_ascii() && has_ascii_class() {
            return None;
        }
        let compiled = self.compiled.get_or_init(|| {
            if READ_OTHERWISE
                .iter()
                .any(|syntax| self.source.contains(syntax))
            {
                return None;
            }
            Regex::new(&self.source).ok()
        });
        Some(compiled.as_ref()?.is_match(text))
    }
}

impl Deref for Child {
    type Target = Schema;

    fn deref(&self) -> &Schema {
        match self {
            Self::Line(number) => table::line(*number),
            Self::Own(schema) => schema,
        }
    }
}

impl<'de> Deserialize<'de> for Child {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ChildVisitor)
    }
}

struct ChildVisitor;

impl<'de> Visitor<'de> for ChildVisitor {
    type Value = Child;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a schema")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Child, A::Error> {
        match list.next_element() {
            Ok(Some(line)) => Ok(Child::Line(line)),
            _ => Err(Error::invalid_type(Unexpected::Seq, &self)),
        }
    }

    /// `additionalProperties: true`. A CRD cannot say `false`.
    fn visit_bool<E>(self, _: bool) -> Result<Child, E> {
        Ok(Child::Own(Box::new(Schema::anything())))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Child, A::Error> {
        Box::deserialize(MapAccessDeserializer::new(map)).map(Child::Own)
    }
}
