//! The values that a cluster or an environment gives to the overlays' templates.

use std::sync::Arc;

use serde_json::Value;

use crate::text::yaml::{self, Map};

/// The `vars` of each level, the farthest first. Every environment below a level shares its values,
/// which are merged only for a template.
#[derive(Clone)]
pub struct Vars(pub Vec<Arc<Map<Value>>>);

impl Vars {
    /// The variables of every level, merged at every depth.
    pub fn merged(&self) -> Value {
        let mut merged = serde_json::Map::new();
        for (name, value) in self.0.iter().flat_map(|level| level.iter()) {
            yaml::merge(merged.entry(name.as_str()).or_insert(Value::Null), value);
        }
        Value::Object(merged)
    }
}
