//! The operations of a JSON Patch (RFC 6902): reading them, applying one, and saying why it failed.

use json_patch::{PatchErrorKind, PatchOperation};
use jsonptr::Pointer;
use serde_json::{Value, json};

use super::{INVALID_PATCH, PATCH_FAILED};
use crate::kube::{MAX_OBJECT_BYTES, Manifest};
use crate::text::yaml::{Decode, Node, choice, record};
use crate::text::{Finding, Findings, Result, Spanned, pointer};

choice! {
    /// The `op` of an operation.
    pub enum Verb {
        Add = "add",
        Remove = "remove",
        Replace = "replace",
        Move = "move",
        Copy = "copy",
        Test = "test",
    }
}

record! {
    /// One step of a JSON Patch.
    struct OperationSpec {
        /// What to do.
        op: Verb,
        /// Where, as a JSON pointer.
        path: String,
        /// The JSON pointer to take the value from, for `move` and `copy`.
        from: Option<String>,
        /// The value, for `add`, `replace` and `test`.
        value: Option<Node>,
    }
}

/// Maps of plain values, whose keys often hold a `/`.
const FLAT_MAPS: [&str; 4] = ["/labels/", "/annotations/", "/matchLabels/", "/hard/"];

pub fn read_all(list: &Node) -> Result<Vec<Spanned<PatchOperation>>> {
    let specs = Vec::<Spanned<OperationSpec>>::from_node(list)?;
    specs.iter().map(read).collect()
}

fn read(spec: &Spanned<OperationSpec>) -> Result<Spanned<PatchOperation>> {
    let OperationSpec {
        op,
        path,
        from,
        value,
    } = &spec.value;

    let mut fields = json!({"op": op.to_string(), "path": path, "from": from});
    // `value` is set only if it was given, since `value: null` is valid and a missing one is not.
    if let Some(value) = value {
        let key = pointer::keys(path).pop().unwrap_or_default();
        let mut findings = Findings::default();
        fields["value"] = value.to_exact_value_of(&key, &mut findings);
        findings.checkpoint()?;
    }

    let Ok(operation) = serde_json::from_value(fields) else {
        let hint = "pointers start with `/`; `move` and `copy` need `from`; `add`, `replace` and \
                    `test` need `value`";
        let incomplete = INVALID_PATCH.finding(format!("incomplete `{op}` operation"));
        return Err(incomplete.at(&spec.span).hint(hint).into());
    };
    Ok(spec.derive(operation))
}

/// The keys that lead to each field that the operation reads or changes.
pub fn paths(operation: &PatchOperation) -> Vec<Vec<String>> {
    let from = match operation {
        PatchOperation::Move(step) => Some(&*step.from),
        PatchOperation::Copy(step) => Some(&*step.from),
        _ => None,
    };
    let pointers = from.into_iter().chain([operation.path()]);
    pointers.map(|path| pointer::keys(path.as_str())).collect()
}

/// An `excerpt` of the object's `body`, after the operation.
pub fn apply(
    operation: &Spanned<PatchOperation>,
    excerpt: &Value,
    body: &Value,
) -> Result<Value, Finding> {
    let mut patched = excerpt.clone();
    json_patch::patch(&mut patched, std::slice::from_ref(&operation.value))
        .map_err(|fault| explain(&fault.kind, operation, body).at(&operation.span))?;

    // Each copy can double the object.
    let length = |value: &Value| value.to_string().len();
    let is_copy = matches!(operation.value, PatchOperation::Copy(_));
    if is_copy && length(body) + length(&patched) > MAX_OBJECT_BYTES + length(excerpt) {
        return Err(PATCH_FAILED
            .finding(format!("this makes {} too large for etcd", body.title()))
            .at(&operation.span)
            .hint("an object may have 1.5 MB"));
    }
    Ok(patched)
}

fn explain(fault: &PatchErrorKind, operation: &PatchOperation, body: &Value) -> Finding {
    let path = operation.path();
    let title = body.title();
    match fault {
        PatchErrorKind::TestFailed => PATCH_FAILED
            .finding(format!("the test of {path} fails on {title}"))
            .hint("narrow the target"),
        PatchErrorKind::InvalidPointer => PATCH_FAILED
            .finding(format!("{title} has no {path}"))
            .hint(missing_path_hint(operation, body)),
        _ => PATCH_FAILED
            .finding(format!("cannot take the value for {path} from {title}"))
            .hint("correct `from`"),
    }
}

fn missing_path_hint(operation: &PatchOperation, body: &Value) -> String {
    let path = operation.path();
    let gap = Gap::find(path, body);
    let parent = gap.parent;

    if let Some(escaped) = escape_key_of_flat_map(path).or_else(|| gap.escape_existing_key()) {
        format!("a `/` inside a key is written `~1`: {escaped}")
    } else if let PatchOperation::Remove(_) | PatchOperation::Test(_) = operation {
        "correct the path, or narrow the target".to_owned()
    } else if gap.value.is_array() {
        format!("the list is shorter: positions start at 0, and `add` appends at {parent}/-")
    } else if let Some((first_missing, _)) = gap.missing.split_once('/') {
        format!("`add` does not create parent fields: add {parent}/{first_missing} first")
    } else {
        "use `add` for a field that is not there yet".to_owned()
    }
}

/// The pointer that was meant, if `path` goes deeper than a key of one of the [`FLAT_MAPS`].
fn escape_key_of_flat_map(path: &Pointer) -> Option<String> {
    let (map, start) = FLAT_MAPS
        .iter()
        .find_map(|map| Some((map, path.as_str().find(map)?)))?;
    let (map, below) = path.as_str().split_at(start + map.len() - 1);

    let pieces = pointer::keys(below);
    if pieces.len() < 2 {
        return None;
    }
    Some(pointer::child(map, &pieces.join("/")))
}

/// Where a path leaves what an object has.
struct Gap<'a> {
    /// The deepest of the path's parents that exists.
    parent: &'a Pointer,
    /// What is at `parent`.
    value: &'a Value,
    /// The rest of the path as it was typed, less its first `/`.
    missing: &'a str,
}

impl<'a> Gap<'a> {
    fn find(path: &'a Pointer, body: &'a Value) -> Self {
        let (parent, value) = std::iter::successors(path.parent(), |parent| parent.parent())
            .find_map(|parent| Some((parent, parent.resolve(body).ok()?)))
            .unwrap_or((Pointer::root(), body));
        // Only the empty path has nothing after its parent.
        let missing = path.as_str().get(parent.len() + 1..).unwrap_or_default();
        Self {
            parent,
            value,
            missing,
        }
    }

    /// The pointer that was meant, if all that is missing is one key that exists.
    fn escape_existing_key(&self) -> Option<String> {
        self.value.get(self.missing)?;
        Some(pointer::child(self.parent.as_str(), self.missing))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hint(op: &str, path: &str) -> String {
        let body = json!({
            "metadata": {"labels": {}},
            "data": {"conf/app.ini": ""},
            "spec": {"ports": [80]},
        });
        let operation = serde_json::from_value(json!({"op": op, "path": path, "value": 1}));
        missing_path_hint(&operation.unwrap(), &body)
    }

    #[test]
    fn a_slash_in_a_key_is_shown_escaped() {
        assert_eq!(
            hint("add", "/metadata/labels/example.com/a~0b"),
            "a `/` inside a key is written `~1`: /metadata/labels/example.com~1a~0b"
        );
        assert_eq!(
            hint("remove", "/data/conf/app.ini"),
            "a `/` inside a key is written `~1`: /data/conf~1app.ini"
        );
    }

    #[test]
    fn the_hint_follows_from_where_the_path_leaves_the_object() {
        assert!(hint("add", "/spec/ports/5").ends_with("appends at /spec/ports/-"));
        assert!(hint("add", "/spec/a/b/c").ends_with("add /spec/a first"));
        assert!(hint("replace", "/metadata/labels/a").starts_with("use `add`"));
        assert!(hint("remove", "/spec/a").starts_with("correct the path"));
    }
}
