//! Reads one entry of an overlay's `patches`.

use serde_json::Value;

use super::target::PatchTarget;
use super::{Edit, INVALID_PATCH, Patch, PatchContent, operation, strategic};
use crate::compile::overlay::file::{PatchSpec, ReadFile, is_template};
use crate::compile::overlay::resources::conceal_secrets;
use crate::text::template::Template;
use crate::text::yaml::{self, Decode, Map, Node};
use crate::text::{Finding, Findings, Result, Source, Span, Spanned};

/// An inline patch is indented no further than this, or a long line of JSON could make it huge.
const MAX_INDENT: usize = 100;

/// One patch for each YAML document of the entry, or a single one for a template.
pub fn load(
    spec: &Spanned<PatchSpec>,
    read: ReadFile,
    findings: &mut Findings,
) -> Result<Vec<Patch>> {
    let target = spec.target.as_ref().map(PatchTarget::new).transpose()?;

    let documents = match (&spec.patch, &spec.path) {
        (Some(inline), None) => inline_documents(inline)?,
        (None, Some(path)) if is_template(path) => {
            let content = PatchContent::Template(Box::new(Template::new(read(path)?)?));
            return Ok(vec![new_patch(spec, &spec.span, target, content)?]);
        }
        (None, Some(path)) => yaml::parse(read(path)?)?,
        (Some(_), Some(_)) | (None, None) => {
            let unclear = INVALID_PATCH.finding("a patch needs `patch` or `path`");
            return Err(unclear.at(&spec.span).hint("give exactly one").into());
        }
    };
    if documents.is_empty() {
        let empty = INVALID_PATCH.finding("this patch is empty").at(&spec.span);
        return Err(empty.hint("fill it in, or remove it").into());
    }

    let mut patches = Vec::new();
    for document in &documents {
        let is_alone = documents.len() == 1;
        let span = if is_alone { &spec.span } else { &document.span };
        let content = PatchContent::Fixed(read_edit(document)?);
        yaml::warn_of_slips(document, findings);
        let target = target
            .clone()
            .or_else(|| PatchTarget::named_by(&document.to_value()));
        patches.push(new_patch(spec, span, target, content)?);
    }
    Ok(patches)
}

fn new_patch(
    spec: &PatchSpec,
    span: &Span,
    target: Option<PatchTarget>,
    content: PatchContent,
) -> Result<Patch, Finding> {
    let Some(target) = target else {
        return Err(INVALID_PATCH
            .finding("this patch has no target")
            .at(span)
            .hint("add `target`, or give a merge patch its `kind` and `metadata.name`"));
    };
    Ok(Patch {
        span: span.clone(),
        target,
        optional: spec.optional == Some(true),
        merge_type: spec.r#type,
        content,
    })
}

/// `patch` holds either YAML or, as in kustomize, text that is YAML.
fn inline_documents(inline: &Node) -> Result<Vec<Node>> {
    match inline.text() {
        Some(text) => yaml::parse(source_at(&inline.span, text)),
        None => Ok(vec![inline.clone()]),
    }
}

/// The text as a source of its own, padded to the line and column of `span`, so that errors point
/// into the overlay's file.
fn source_at(span: &Span, text: &str) -> Source {
    // `---` separates documents only at the start of a line.
    let has_separator = text.starts_with("---") || text.contains("\n---");
    let indent = if has_separator {
        String::new()
    } else {
        " ".repeat(MAX_INDENT.min(span.column() - 1))
    };

    let lines_above = "\n".repeat(span.line() - 1);
    let indented = text.replace('\n', &format!("\n{indent}"));
    let padded = format!("{lines_above}{indent}{indented}");
    Source::new(span.file(), padded.trim_end_matches(' '))
}

/// A list is a JSON Patch, and a map is to be merged.
pub(super) fn read_edit(document: &Node) -> Result<Edit> {
    conceal_secrets(document);
    if document.is_list() {
        return Ok(Edit::Operations(operation::read_all(document)?));
    }

    let fields = Map::<Node>::from_node(document)?;
    if fields.get("op").is_some() && fields.get("path").is_some() {
        let lone_operation = INVALID_PATCH
            .finding("a JSON Patch is a list of operations")
            .at(&document.span)
            .hint("put `- ` before `op`");
        return Err(lone_operation.into());
    }

    let patch = Spanned::<Value>::from_node(document)?;
    if strategic::deletes_object(&patch) {
        return Ok(Edit::Delete);
    }
    Ok(Edit::Merge(patch))
}
