//! One patch: a JSON Patch (RFC 6902), a merge patch (RFC 7396) or a strategic merge patch.
//!
//! [`load`] reads it, its [`PatchTarget`] says which objects it is for, and [`Patch::apply`]
//! changes one of them.

mod excerpt;
mod list;
mod load;
mod operation;
mod strategic;
mod target;

use json_patch::PatchOperation;
use serde_json::Value;

pub use list::PatchList;
pub use load::load;
pub use target::TargetSpec;

use self::excerpt::Reach;
use self::target::PatchTarget;
use super::file::MergeType;
use crate::compile::object::Object;
use crate::kube::{Manifest, kinds, slot};
use crate::text::template::Template;
use crate::text::{Finding, Result, Span, Spanned, code};

code! {
    INVALID_PATCH {
        name: "invalid-patch",
        severity: Error,
        waivable: false,
        finds: "A patch is empty or malformed, or has no target, or its target has an invalid \
                regular expression or selector.",
        why: "zonegen cannot tell what to change, or in which objects.",
        example: "
            # zone.yaml
            overlays: [quota]
            # overlays/quota/overlay.yaml
            patches:
              - patch: [{ op: add, path: /spec/hard/pods, value: 50 }]
        ",
        fix: "Give it `patch` or `path`, holding a list of JSON Patch operations or a map to \
              merge. Give it a `target` too, unless it is a map with `kind` and `metadata.name`.",
    }
}

code! {
    PATCH_FAILED {
        name: "patch-failed",
        severity: Error,
        waivable: false,
        finds: "A patch cannot be applied to an object that it matches: a path is missing, a \
                `test` fails, a list or directive cannot be merged, or the result is too large.",
        why: "The object would be written without the change, or with half of it.",
        example: "
            # zone.yaml
            overlays: [quota]
            # overlays/quota/overlay.yaml
            patches:
              - target: { kind: ResourceQuota }
                patch: [{ op: replace, path: /spec/hard/widgets, value: 50 }]
        ",
        fix: "Correct the patch, or narrow its `target` to the objects that it fits.",
    }
}

code! {
    PATCH_RENAMES_OBJECT {
        name: "patch-renames-object",
        severity: Error,
        waivable: false,
        finds: "A patch changes an object's API group, kind, name or namespace.",
        why: "Argo CD would delete the object and create another.",
        example: "
            # zone.yaml
            overlays: [quota]
            # overlays/quota/overlay.yaml
            patches:
              - target: { kind: ResourceQuota }
                patch: [{ op: replace, path: /metadata/name, value: limits }]
        ",
        fix: "Leave these fields alone. To replace an object on purpose, remove it with \
              `$patch: delete` and add the new one under `resources`.",
    }
}

/// The fields by which a merge patch may name its object.
const NAMING_FIELDS: [&[&str]; 4] = [
    &["apiVersion"],
    &["kind"],
    &["metadata", "name"],
    &["metadata", "namespace"],
];

pub struct Patch {
    pub span: Span,
    pub target: PatchTarget,
    /// Whether it may match nothing.
    pub optional: bool,
    /// With `None`, each object's kind decides: strategic for a built-in kind, else a plain merge.
    merge_type: Option<MergeType>,
    content: PatchContent,
}

enum PatchContent {
    Fixed(Edit),
    Template(Box<Template>),
}

/// What one YAML document of a patch says to do.
enum Edit {
    Operations(Vec<Spanned<PatchOperation>>),
    Merge(Spanned<Value>),
    Delete,
}

/// What becomes of an object that a patch is applied to.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Kept,
    /// The caller is to take it out of its unit.
    Deleted,
}

impl Patch {
    pub fn is_template(&self) -> bool {
        matches!(self.content, PatchContent::Template(_))
    }

    /// Whether it is a JSON Patch with no operation.
    pub fn is_empty(&self) -> bool {
        matches!(&self.content, PatchContent::Fixed(Edit::Operations(all)) if all.is_empty())
    }

    /// `context` is what a template sees.
    pub fn apply(&self, object: &mut Object, context: &Value) -> Result<Fate> {
        let template = match &self.content {
            PatchContent::Fixed(edit) => return Ok(self.apply_edit(edit, object)?),
            PatchContent::Template(template) => template,
        };

        let mut fate = Fate::Kept;
        for document in template.render(context)? {
            let edit = load::read_edit(&document)?;
            if self.apply_edit(&edit, object)? == Fate::Deleted {
                fate = Fate::Deleted;
            }
        }
        Ok(fate)
    }

    fn apply_edit(&self, edit: &Edit, object: &mut Object) -> Result<Fate, Finding> {
        match edit {
            Edit::Delete => return Ok(Fate::Deleted),
            Edit::Merge(patch) => self.merge(patch, object)?,
            Edit::Operations(operations) => {
                // One at a time, so that each changed field is blamed on its own operation.
                for operation in operations {
                    apply_operation(operation, object)?;
                }
            }
        }
        Ok(Fate::Kept)
    }

    fn merge(&self, patch: &Spanned<Value>, object: &mut Object) -> Result<(), Finding> {
        let merge_type = match self.merge_type {
            Some(chosen) => chosen,
            None if kinds::is_built_in(&object.body) => MergeType::Strategic,
            None => MergeType::Merge,
        };

        let named = named_as(&object.body, patch);
        let old = Reach::of_merge(&named).excerpt(&object.body);
        let mut new = old.clone();
        strategic::merge(&mut new, &named, merge_type).map_err(|problem| {
            PATCH_FAILED
                .finding(problem)
                .at(&patch.span)
                .hint("correct the patch, or use a JSON Patch")
        })?;
        change(object, &old, &new, &patch.span)
    }
}

fn apply_operation(
    operation: &Spanned<PatchOperation>,
    object: &mut Object,
) -> Result<(), Finding> {
    let naming_fields = NAMING_FIELDS.map(|keys| keys.iter().map(|key| key.to_string()).collect());
    let paths = naming_fields.into_iter().chain(operation::paths(operation));

    let old = Reach::of_paths(paths).excerpt(&object.body);
    let new = operation::apply(operation, &old, &object.body)?;
    change(object, &old, &new, &operation.span)
}

/// The patch, with the object's `apiVersion`, kind, name and namespace in place of its own. As in
/// kustomize, a patch that has a `target` may hold placeholders there.
fn named_as(object: &Value, patch: &Value) -> Value {
    let mut patch = patch.clone();
    for path in NAMING_FIELDS {
        let objects_own = path.iter().fold(object, |parent, key| &parent[key]);
        *slot(&mut patch, path) = objects_own.clone();
    }
    patch
}

/// `old` and `new` are an excerpt of the object, with its naming fields, before and after a patch.
fn change(object: &mut Object, old: &Value, new: &Value, cause: &Span) -> Result<(), Finding> {
    if is_renamed(new, old) {
        let title = object.body.title();
        let message = format!("this patch would rename {title}, so Argo CD would delete it");
        return Err(PATCH_RENAMES_OBJECT
            .finding(message)
            .at(cause)
            .hint("leave `kind`, `name` and `namespace` as they are"));
    }

    excerpt::put_back(&mut object.body, old, new);
    object.record_change(old, new, cause);
    Ok(())
}

fn is_renamed(new: &Value, old: &Value) -> bool {
    // The namespace is compared too: a cluster-scoped object's ID omits it, so the IDs alone would
    // let a patch add one.
    new.id() != old.id() || new.namespace() != old.namespace()
}
