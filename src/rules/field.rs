//! A value together with its place in the manifest, so that a rule can report whatever it reads.

use serde_json::Value;

use crate::kube::Lenient;
use crate::text::pointer;

#[derive(Clone)]
pub struct Field<'a> {
    /// From the top of the manifest.
    pub pointer: String,
    /// Null where the manifest lacks the field.
    pub value: &'a Value,
}

impl<'a> Field<'a> {
    pub fn whole(manifest: &'a Value) -> Self {
        Self {
            pointer: String::new(),
            value: manifest,
        }
    }

    /// `None` if the manifest has nothing at `pointer`.
    pub fn at(manifest: &'a Value, pointer: &str) -> Option<Self> {
        Some(Self {
            pointer: pointer.to_owned(),
            value: manifest.pointer(pointer)?,
        })
    }

    /// A field further down, by a JSON pointer from this one: `/securityContext/runAsUser`.
    pub fn get(&self, below: &str) -> Self {
        Self {
            pointer: format!("{}{below}", self.pointer),
            value: self.value.pointer(below).unwrap_or(&Value::Null),
        }
    }

    /// One entry of a map, by its key, which may hold a slash.
    pub fn entry(&self, key: &str) -> Self {
        Self {
            pointer: pointer::child(&self.pointer, key),
            value: &self.value[key],
        }
    }

    /// The keys of a map.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.value.entries().map(|(key, _)| key.as_str())
    }

    /// The items of a list.
    pub fn items(&self) -> Vec<Self> {
        let item = |(index, value)| Self {
            pointer: format!("{}/{index}", self.pointer),
            value,
        };
        self.value.items().iter().enumerate().map(item).collect()
    }

    pub fn is_set(&self) -> bool {
        !self.value.is_null()
    }

    pub fn is_true(&self) -> bool {
        *self.value == true
    }

    /// Empty for anything but a string.
    pub fn text(&self) -> &'a str {
        self.value.text()
    }
}
