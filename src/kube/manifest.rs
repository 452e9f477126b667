//! Reading and writing the fields of a manifest, which is plain JSON data of any shape.

use serde_json::Value;

use super::{Kind, Labels, ObjectId};

/// The JSON pointer to a whole manifest, as opposed to one of its fields.
pub const WHOLE_OBJECT: &str = "";

/// Forgiving access to any value of a manifest: what is absent or of another type reads as empty.
pub trait Lenient {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn entries(&self) -> impl Iterator<Item = (&String, &Value)>;
    /// A map of text, in which a value that is not text is empty.
    fn to_labels(&self) -> Labels;
}

/// The fields that every Kubernetes object has. One that is missing reads as empty.
pub trait Manifest {
    fn kind(&self) -> &str;
    /// The API group, which is empty for the core group.
    fn group(&self) -> &str;
    fn name(&self) -> &str;
    fn namespace(&self) -> &str;
    fn annotation(&self, key: &str) -> &str;
    fn id(&self) -> ObjectId;
    /// `Kind/name`, as messages call an object, or `Job/seed-*` where the API server completes the name.
    fn title(&self) -> String;
    /// Whether a live object only waits for its finalizers.
    fn is_being_deleted(&self) -> bool;

    fn is(&self, kind: Kind) -> bool {
        self.kind() == kind.name && self.group() == kind.group
    }

    /// Like [`Self::is`], in any API group. This is for guards against leaks and lowered
    /// protection, which a wrong `apiVersion` must not get past.
    fn is_in_any_group(&self, kind: Kind) -> bool {
        self.kind() == kind.name
    }
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }

    fn to_labels(&self) -> Labels {
        self.entries()
            .map(|(key, value)| (key.clone(), value.text().to_owned()))
            .collect()
    }
}

impl Manifest for Value {
    fn kind(&self) -> &str {
        field(self, "kind").text()
    }

    fn group(&self) -> &str {
        match field(self, "apiVersion").text().rsplit_once('/') {
            Some((group, _version)) => group,
            None => "",
        }
    }

    fn name(&self) -> &str {
        field(field(self, "metadata"), "name").text()
    }

    fn namespace(&self) -> &str {
        field(field(self, "metadata"), "namespace").text()
    }

    fn annotation(&self, key: &str) -> &str {
        let annotations = field(field(self, "metadata"), "annotations");
        field(annotations, key).text()
    }

    fn id(&self) -> ObjectId {
        ObjectId::of(self)
    }

    fn title(&self) -> String {
        match (self.name(), self["metadata"]["generateName"].as_str()) {
            ("", Some(start)) => format!("{}/{start}*", self.kind()),
            (name, _) => format!("{}/{name}", self.kind()),
        }
    }

    fn is_being_deleted(&self) -> bool {
        self["metadata"]["deletionTimestamp"].is_string()
    }
}

/// `value[key]`. Every check asks for these few fields, and their maps are so small that comparing
/// each key is quicker than hashing one.
fn field<'a>(value: &'a Value, key: &str) -> &'a Value {
    const SMALL: usize = 12;

    match value {
        Value::Object(map) if map.len() <= SMALL => {
            let found = map.iter().find(|(name, _)| *name == key);
            found.map_or(&Value::Null, |(_, value)| value)
        }
        _ => &value[key],
    }
}

/// The value under the keys of `path`, for the caller to assign to. Each parent that is missing or
/// is not a map becomes a map.
pub fn slot<'a>(mut value: &'a mut Value, path: &[&str]) -> &'a mut Value {
    for key in path {
        // Indexing turns null into a map, and would panic on anything else.
        if !value.is_object() {
            *value = Value::Null;
        }
        value = &mut value[*key];
    }
    value
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_has_the_wrong_shape_reads_as_empty() {
        let odd = json!({"apiVersion": 1, "kind": ["Pod"], "metadata": "api"});
        assert_eq!(odd.title(), "/");
        assert_eq!(odd.group(), "");
        assert_eq!(odd.annotation("owner"), "");
        assert!(odd["metadata"].items().is_empty());
        assert!(odd["kind"].to_labels().is_empty());
    }

    #[test]
    fn a_slot_replaces_what_is_in_its_way_and_keeps_the_rest() {
        let mut object = json!({"metadata": {"name": "api", "labels": "none"}});
        *slot(&mut object, &["metadata", "labels", "app"]) = "api".into();

        let expected = json!({"metadata": {"name": "api", "labels": {"app": "api"}}});
        assert_eq!(object, expected);
    }
}
