//! Merges a patch into an object as kustomize does. Maps merge by key, and a null removes its key.
//! A list is replaced, unless Kubernetes knows its items by a key, such as a container's name.

mod list_keys;
#[cfg(test)]
mod tests;

use serde_json::{Map, Value};

use self::list_keys::ListField;
use crate::compile::overlay::file::MergeType;
use crate::kube::{Lenient, Manifest};

/// The key under which a patch gives a [`Directive`].
const DIRECTIVE: &str = "$patch";

/// How the keys of kubectl's other directives start.
const UNSUPPORTED_DIRECTIVES: [&str; 3] = [
    "$retainKeys",
    "$setElementOrder/",
    "$deleteFromPrimitiveList/",
];

/// What a patch wants done with a map, a list or an item.
#[derive(Clone, Copy, PartialEq)]
enum Directive {
    Merge,
    Replace,
    Delete,
}

/// With [`MergeType::Merge`] this is RFC 7396, plus the `$patch` directives. An error says what is
/// wrong with the patch, and leaves the object half merged.
pub fn merge(object: &mut Value, patch: &Value, merge_type: MergeType) -> Result<(), String> {
    let kind = object.kind().to_owned();
    merge_map(object, patch, &kind, merge_type)
}

pub fn has_directive(patch: &Value) -> bool {
    patch.get(DIRECTIVE).is_some()
}

pub fn deletes_object(patch: &Value) -> bool {
    Directive::of(patch) == Ok(Directive::Delete)
}

/// `name` is that of the field which holds the map. For a whole object, it is the kind.
fn merge_map(
    target: &mut Value,
    patch: &Value,
    name: &str,
    merge_type: MergeType,
) -> Result<(), String> {
    let is_replaced = Directive::of(patch)? == Directive::Replace;
    let mut fields = match target.take() {
        Value::Object(fields) if !is_replaced => fields,
        _ => Map::new(),
    };

    for (key, value) in patch.entries() {
        if key == DIRECTIVE {
            continue;
        }
        if is_unsupported_directive(key) {
            return Err(format!("the directive `{key}` is not supported"));
        }
        if removes_field(value)? {
            fields.shift_remove(key);
            continue;
        }

        let field = fields.entry(key).or_insert(Value::Null);
        match value {
            Value::Object(_) => merge_map(field, value, key, merge_type)?,
            Value::Array(items) => {
                let list = ListField {
                    parent: name,
                    name: key,
                };
                *field = merge_list(field.items(), items, list, merge_type)?.into();
            }
            _ => field.clone_from(value),
        }
    }

    *target = fields.into();
    Ok(())
}

fn is_unsupported_directive(key: &str) -> bool {
    UNSUPPORTED_DIRECTIVES
        .iter()
        .any(|start| key.starts_with(start))
}

fn removes_field(patch: &Value) -> Result<bool, String> {
    match patch {
        Value::Null => Ok(true),
        Value::Array(items) => Ok(Directive::of_list(items)? == Directive::Delete),
        _ => Ok(Directive::of(patch)? == Directive::Delete),
    }
}

/// The patch's items come first, then any old ones that stay.
fn merge_list(
    old: &[Value],
    patch: &[Value],
    list: ListField,
    merge_type: MergeType,
) -> Result<Vec<Value>, String> {
    let is_replaced = Directive::of_list(patch)? == Directive::Replace;
    let old = if is_replaced { &[] } else { old };
    let (directives, items): (Vec<&Value>, Vec<&Value>) =
        patch.iter().partition(|item| is_list_directive(item));

    let is_strategic = merge_type == MergeType::Strategic;
    if is_strategic && let Some(key) = list.key() {
        return merge_by_key(old, &items, list, key);
    }

    let is_set = is_strategic && list.is_set();
    let asks_to_merge = directives.iter().any(|item| item[DIRECTIVE] == "merge");
    let directs_an_item = items.iter().any(|item| item.get(DIRECTIVE).is_some());
    if directs_an_item || (asks_to_merge && !is_set) {
        let name = list.name;
        return Err(format!(
            "the items of `{name}` have no key to find them by; use a JSON Patch"
        ));
    }

    let mut merged: Vec<Value> = items.iter().copied().cloned().collect();
    if is_set {
        merged.extend(old.iter().filter(|kept| !items.contains(kept)).cloned());
    }
    Ok(merged)
}

fn merge_by_key(
    old: &[Value],
    patch: &[&Value],
    list: ListField,
    key: &str,
) -> Result<Vec<Value>, String> {
    let is_same = |old_item: &Value, item: &Value| {
        old_item[key] == item[key] && list.agrees_on_second_key(old_item, item)
    };

    let mut merged = Vec::new();
    for item in patch {
        if item[key].is_null() {
            return Err(format!("each item of `{}` needs its `{key}`", list.name));
        }
        if Directive::of(item)? == Directive::Delete {
            continue;
        }
        let old_item = old.iter().find(|old_item| is_same(old_item, item));
        // An item that is new starts as null, which `merge_map` turns into a map.
        let mut new_item = old_item.cloned().unwrap_or_default();
        merge_map(&mut new_item, item, list.name, MergeType::Strategic)?;
        merged.push(new_item);
    }

    for old_item in old {
        if !patch.iter().any(|item| is_same(old_item, item)) {
            merged.push(old_item.clone());
        }
    }
    Ok(merged)
}

/// An item that holds nothing but a directive speaks for its whole list.
fn is_list_directive(item: &Value) -> bool {
    item.as_object()
        .is_some_and(|fields| fields.len() == 1 && fields.contains_key(DIRECTIVE))
}

impl Directive {
    fn of(patch: &Value) -> Result<Self, String> {
        match patch[DIRECTIVE].as_str() {
            None | Some("merge") => Ok(Self::Merge),
            Some("replace") => Ok(Self::Replace),
            Some("delete") => Ok(Self::Delete),
            Some(other) => Err(format!("unknown directive `{DIRECTIVE}: {other}`")),
        }
    }

    fn of_list(patch: &[Value]) -> Result<Self, String> {
        match patch.iter().find(|item| is_list_directive(item)) {
            Some(item) => Self::of(item),
            None => Ok(Self::Merge),
        }
    }
}
