//! Merges a patch into an object as kustomize does: maps by key, null removes, and some lists by a key of their items.

use serde_json::{Map, Value};

use crate::kube::Manifest;

const DIRECTIVE: &str = "$patch";

/// A field of the built-in kinds, the field or kind that it is in (empty for any), and what identifies its items.
const LIST_KEYS: [(&str, &str, &str); 18] = [
    ("containers", "", "name"),
    ("initContainers", "", "name"),
    ("ephemeralContainers", "", "name"),
    ("volumes", "spec", "name"),
    ("imagePullSecrets", "spec", "name"),
    ("resourceClaims", "spec", "name"),
    ("schedulingGates", "spec", "name"),
    ("hostAliases", "spec", "ip"),
    ("topologySpreadConstraints", "spec", "topologyKey"),
    ("env", "", "name"),
    ("volumeMounts", "", "mountPath"),
    ("volumeDevices", "", "devicePath"),
    ("ports", "containers", "containerPort"),
    ("ports", "initContainers", "containerPort"),
    ("ports", "spec", "port"),
    ("ownerReferences", "metadata", "uid"),
    ("secrets", "ServiceAccount", "name"),
    ("webhooks", "", "name"),
];

/// Without `has_list_keys` this is RFC 7396, with the `$patch` directives.
pub fn merge(object: &mut Value, patch: &Value, has_list_keys: bool) -> Result<(), String> {
    let kind = object.kind().to_owned();
    Merger { has_list_keys }.map(object, patch, &kind)
}

struct Merger {
    has_list_keys: bool,
}

fn directive(patch: &Value) -> Result<&str, String> {
    match patch[DIRECTIVE].as_str().unwrap_or("merge") {
        known @ ("merge" | "replace" | "delete") => Ok(known),
        other => Err(format!("unknown directive `{DIRECTIVE}: {other}`")),
    }
}

/// An item that holds nothing but a directive speaks for its whole list.
fn is_marker(item: &Value) -> bool {
    item.entries().count() == 1 && item.get(DIRECTIVE).is_some()
}

fn list_directive(patch: &[Value]) -> Result<&str, String> {
    patch
        .iter()
        .find(|item| is_marker(item))
        .map_or(Ok("merge"), directive)
}

/// Whether a patch's `item` means `old`, in the lists where one key is not enough to tell.
fn shares_second_key(field: &str, old: &Value, item: &Value) -> bool {
    let protocol = |port: &Value| port["protocol"].as_str().unwrap_or("TCP").to_owned();
    match field {
        "ports" => protocol(old) == protocol(item),
        "topologySpreadConstraints" => item
            .get("whenUnsatisfiable")
            .is_none_or(|it| *it == old["whenUnsatisfiable"]),
        _ => true,
    }
}

impl Merger {
    /// `within` is the field that holds the map.
    fn map(&self, target: &mut Value, patch: &Value, within: &str) -> Result<(), String> {
        let mut fields = match target.take() {
            Value::Object(fields) if directive(patch)? != "replace" => fields,
            _ => Map::new(),
        };
        for (key, value) in patch.entries().filter(|(key, _)| *key != DIRECTIVE) {
            if [
                "$retainKeys",
                "$setElementOrder/",
                "$deleteFromPrimitiveList/",
            ]
            .iter()
            .any(|it| key.starts_with(it))
            {
                return Err(format!("the directive `{key}` is not supported"));
            }
            if value.is_null()
                || directive(value)? == "delete"
                || list_directive(value.items())? == "delete"
            {
                fields.shift_remove(key);
                continue;
            }
            let field = fields.entry(key).or_insert(Value::Null);
            match value {
                Value::Object(_) => self.map(field, value, key)?,
                Value::Array(items) => {
                    *field = self.list(field.items(), items, key, within)?.into()
                }
                _ => field.clone_from(value),
            }
        }
        *target = fields.into();
        Ok(())
    }

    /// The patch's items come first, then those that it does not mention.
    fn list(
        &self,
        old: &[Value],
        patch: &[Value],
        field: &str,
        within: &str,
    ) -> Result<Vec<Value>, String> {
        let old = if list_directive(patch)? == "replace" {
            &[]
        } else {
            old
        };
        let must_merge = patch
            .iter()
            .any(|item| is_marker(item) && item[DIRECTIVE] == "merge");
        let patch: Vec<&Value> = patch.iter().filter(|item| !is_marker(item)).collect();
        let keyed = LIST_KEYS
            .iter()
            .find(|(name, parent, _)| *name == field && (parent.is_empty() || *parent == within));
        let Some((_, _, key)) = keyed.filter(|_| self.has_list_keys) else {
            let is_set = self.has_list_keys && (field, within) == ("finalizers", "metadata");
            if (must_merge && !is_set) || patch.iter().any(|item| item.get(DIRECTIVE).is_some()) {
                return Err(format!(
                    "the items of `{field}` have no key to find them by; use a JSON Patch"
                ));
            }
            let kept = old.iter().filter(|item| is_set && !patch.contains(item));
            return Ok(patch.iter().copied().chain(kept).cloned().collect());
        };
        let is_same = |old: &Value, item: &Value| {
            old[key] == item[key] && shares_second_key(field, old, item)
        };
        let mut merged = Vec::new();
        for item in &patch {
            if item[key].is_null() {
                return Err(format!("each item of `{field}` needs its `{key}`"));
            }
            if directive(item)? != "delete" {
                let mut base = old
                    .iter()
                    .find(|old| is_same(old, item))
                    .cloned()
                    .unwrap_or_default();
                self.map(&mut base, item, field)?;
                merged.push(base);
            }
        }
        merged.extend(
            old.iter()
                .filter(|old| !patch.iter().any(|item| is_same(old, item)))
                .cloned(),
        );
        Ok(merged)
    }
}
