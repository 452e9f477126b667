//! One patch: JSON Patch (RFC 6902), merge patch (RFC 7396) or strategic merge.

use json_patch::{PatchErrorKind, PatchOperation};
use serde_json::Value;

use super::file::{MergeType, PatchSpec, Reader};
use super::strategic;
use super::target::Target;
use crate::compile::object::Object;
use crate::kube::MAX_OBJECT_BYTES;
use crate::kube::{Manifest, kinds, pointer_step, slot};
use crate::text::template::Template;
use crate::text::yaml::{self, Decode, Kind, Node, choice, record};
use crate::text::{Finding, Result, Source, Span, Spanned, error};

choice! {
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
    struct Step {
        /// What to do.
        op: Verb,
        /// Where, as a JSON pointer.
        path: String,
        /// Whence, for `move` and `copy`.
        from: Option<String>,
        /// What, for `add`, `replace` and `test`.
        value: Option<Value>,
    }
}

pub struct Patch {
    pub span: Span,
    pub target: Target,
    pub optional: bool,
    merge_type: Option<MergeType>,
    content: Content,
}

enum Content {
    Fixed(Body),
    Template(Box<Template>),
}

enum Body {
    Steps(Vec<Spanned<PatchOperation>>),
    Merge(Spanned<Value>),
}

/// One patch for each document of the entry.
pub fn load(spec: &Spanned<PatchSpec>, read: Reader) -> Result<Vec<Patch>> {
    let target = spec.target.as_ref().map(Target::new).transpose()?;
    let patch = |span: &Span, implied: Option<Target>, content| -> Result<Patch> {
        let hint = "add `target`, or give a merge patch its `kind` and `metadata.name`";
        let target = target
            .clone()
            .or(implied)
            .ok_or_else(|| error("this patch has no target").at(span).hint(hint))?;
        Ok(Patch {
            span: span.clone(),
            target,
            optional: spec.optional == Some(true),
            merge_type: spec.r#type,
            content,
        })
    };
    let documents = match (&spec.patch, &spec.path) {
        (None, Some(path)) if path.ends_with(".tera") => {
            return Ok(vec![patch(
                &spec.span,
                None,
                Content::Template(Box::new(Template::new(read(path)?)?)),
            )?]);
        }
        (None, Some(path)) => yaml::parse(read(path)?)?,
        (Some(inline), None) => inline.text().map_or_else(
            || Ok(vec![inline.clone()]),
            |text| yaml::parse(in_place(text, &inline.span)),
        )?,
        _ => {
            return Err(error("a patch needs `patch` or `path`")
                .at(&spec.span)
                .hint("give exactly one")
                .into());
        }
    };
    if documents
        .iter()
        .all(|it| matches!(&it.kind, Kind::List(steps) if steps.is_empty()))
    {
        return Err(error("this patch is empty")
            .at(&spec.span)
            .hint("fill it in, or remove it")
            .into());
    }
    let fixed = |document: &Node| {
        let span = if documents.len() == 1 {
            &spec.span
        } else {
            &document.span
        };
        patch(
            span,
            Target::implied_by(&document.to_value()),
            Content::Fixed(Body::read(document)?),
        )
    };
    documents.iter().map(fixed).collect()
}

/// The text of a scalar as a source of its own, moved to the scalar's line and column so that errors point there.
fn in_place(text: &str, span: &Span) -> Source {
    const WIDEST_MARGIN: usize = 100;
    let has_marker = text.contains("\n---") || text.starts_with("---");
    let margin = " ".repeat(if has_marker {
        0
    } else {
        WIDEST_MARGIN.min(span.column() - 1)
    });
    let lines: Vec<String> = text
        .split('\n')
        .map(|line| format!("{margin}{line}"))
        .collect();
    Source::new(
        span.file(),
        "\n".repeat(span.line() - 1) + lines.join("\n").trim_end_matches(' '),
    )
}

impl Body {
    fn read(document: &Node) -> Result<Self> {
        super::resources::conceal_secrets(document);
        if !matches!(document.kind, Kind::List(_)) {
            yaml::Map::<Node>::from_node(document)?;
            if document.get("op").and(document.get("path")).is_some() {
                let bare = error("a JSON Patch is a list of operations").at(&document.span);
                return Err(bare.hint("put `- ` before `op`").into());
            }
            return Spanned::<Value>::from_node(document).map(Self::Merge);
        }
        let operation = |step: &Spanned<Step>| {
            let mut fields = serde_json::json!({"op": step.op.to_string(), "path": step.path, "from": step.from});
            step.value
                .value
                .iter()
                .for_each(|value| fields["value"] = value.clone());
            let hint = "pointers start with `/`; `move` and `copy` need `from`, the others but `remove` a `value`";
            let invalid = |_| {
                error(format!("incomplete `{}` operation", step.op))
                    .at(&step.span)
                    .hint(hint)
                    .into()
            };
            serde_json::from_value(fields)
                .map(|operation| step.derive(operation))
                .map_err(invalid)
        };
        Vec::<Spanned<Step>>::from_node(document)?
            .iter()
            .map(operation)
            .collect::<Result<_>>()
            .map(Self::Steps)
    }
}

impl Patch {
    /// False if the patch deletes the object.
    pub fn apply(&self, object: &mut Object, context: &Value) -> Result<bool> {
        match &self.content {
            Content::Fixed(body) => self.apply_body(body, object),
            Content::Template(template) => {
                let mut kept = true;
                for document in template.render_strictly(context)? {
                    kept &= self.apply_body(&Body::read(&document)?, object)?;
                }
                Ok(kept)
            }
        }
    }

    fn apply_body(&self, body: &Body, object: &mut Object) -> Result<bool> {
        match body {
            Body::Merge(patch) if patch["$patch"] == "delete" => return Ok(false),
            Body::Merge(patch) => {
                let mut body = object.body.clone();
                let has_list_keys = self
                    .merge_type
                    .map_or(kinds::is_built_in(&body), |it| it == MergeType::Strategic);
                let merged =
                    strategic::merge(&mut body, &addressed(patch, &object.body), has_list_keys);
                merged.map_err(|problem| {
                    error(problem)
                        .at(&patch.span)
                        .hint("correct the patch, or use a JSON Patch")
                })?;
                replace(object, body, &patch.span)?;
            }
            Body::Steps(steps) => {
                for step in steps {
                    let mut body = object.body.clone();
                    let applied = json_patch::patch(&mut body, std::slice::from_ref(&step.value));
                    applied.map_err(|fault| failure(step, &fault.kind, &object.body))?;
                    // Each copy can double the object.
                    if matches!(step.value, PatchOperation::Copy(_))
                        && body.to_string().len() > MAX_OBJECT_BYTES
                    {
                        let large =
                            error(format!("this makes {} too large for etcd", body.title()))
                                .at(&step.span);
                        return Err(large.hint("an object may have 1.5 MB").into());
                    }
                    replace(object, body, &step.span)?;
                }
            }
        }
        Ok(true)
    }
}

/// Beside a `target`, a patch's own kind and name are placeholders for the object's.
fn addressed(patch: &Value, object: &Value) -> Value {
    let mut patch = patch.clone();
    for field in [
        &["apiVersion"][..],
        &["kind"],
        &["metadata", "name"],
        &["metadata", "namespace"],
    ] {
        *slot(&mut patch, field) = field.iter().fold(object, |value, key| &value[key]).clone();
    }
    patch
}

fn replace(object: &mut Object, mut body: Value, span: &Span) -> Result<(), Finding> {
    let identity = |body: &Value| {
        (
            body.title(),
            body.group().to_owned(),
            body.namespace().to_owned(),
        )
    };
    if identity(&body) != identity(&object.body) {
        let renamed = error(format!(
            "this patch would rename {}, which to Argo CD is a deletion",
            object.body.title()
        ));
        return Err(renamed
            .at(span)
            .hint("leave `kind`, `name` and `namespace` as they are"));
    }
    keep_order(&mut body, &object.body);
    object.change(body, span);
    Ok(())
}

/// Removing a key moves the last one into its place; this undoes that.
fn keep_order(new: &mut Value, old: &Value) {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            let mut rest = std::mem::take(new);
            for (key, before) in old {
                if let Some(mut value) = rest.shift_remove(key) {
                    keep_order(&mut value, before);
                    new.insert(key.clone(), value);
                }
            }
            new.append(&mut rest);
        }
        (Value::Array(new), Value::Array(old)) if new.len() == old.len() => {
            new.iter_mut()
                .zip(old)
                .for_each(|(new, old)| keep_order(new, old));
        }
        _ => {}
    }
}

fn failure(step: &Spanned<PatchOperation>, kind: &PatchErrorKind, body: &Value) -> Finding {
    let (path, title) = (step.path().as_str(), body.title());
    let (message, hint) = match kind {
        PatchErrorKind::TestFailed => (
            format!("the test of {path} fails on {title}"),
            "narrow the target".to_owned(),
        ),
        PatchErrorKind::InvalidPointer => {
            (format!("{title} has no {path}"), missing_hint(step, body))
        }
        _ => (
            format!("cannot take the value for {path} from {title}"),
            "correct `from`".to_owned(),
        ),
    };
    error(message).at(&step.span).hint(hint)
}

fn missing_hint(step: &PatchOperation, body: &Value) -> String {
    let path = step.path().as_str();
    let known = path
        .rmatch_indices('/')
        .find(|(slash, _)| body.pointer(&path[..*slash]).is_some());
    let (parent, rest) = known.map_or(("", path), |(slash, _)| {
        (&path[..slash], &path[slash + 1..])
    });
    let keyed = ["/labels/", "/annotations/", "/matchLabels/", "/hard/"]
        .iter()
        .find_map(|map| Some((map, path.split_once(map)?)));
    match keyed {
        Some((map, (before, key))) if key.contains('/') => {
            format!(
                "a `/` inside a key is written `~1`: {before}{map}{}",
                key.replace('/', "~1")
            )
        }
        _ if body
            .pointer(parent)
            .is_some_and(|it| it.get(rest).is_some()) =>
        {
            format!(
                "a `/` inside a key is written `~1`: {parent}/{}",
                pointer_step(rest)
            )
        }
        _ if matches!(step, PatchOperation::Remove(_) | PatchOperation::Test(_)) => {
            "correct the path, or narrow the target".to_owned()
        }
        _ if body.pointer(parent).is_some_and(Value::is_array) => {
            format!("the list is shorter: positions start at 0, and `add` appends at {parent}/-")
        }
        _ if rest.contains('/') => {
            format!(
                "`add` makes no parents: add {parent}/{} first",
                rest.split('/').next().unwrap_or(rest)
            )
        }
        _ => "use `add` for a field that is not there yet".to_owned(),
    }
}
