//! Reads the files of manifests that an overlay lists under `resources`.

use std::borrow::Cow;

use serde_json::Value;

use super::file::{ReadFile, is_template};
use crate::text::template::Template;
use crate::text::yaml::{self, Decode, Node};
use crate::text::{Findings, Result, Span, Spanned, Text, code};

code! {
    INVALID_RESOURCE {
        name: "invalid-resource",
        severity: Error,
        waivable: false,
        finds: "A file under an overlay's `resources` has a document that is not a manifest, such \
                as a list or plain text.",
        why: "Argo CD can apply only Kubernetes objects.",
        example: "
            # zone.yaml
            overlays: [replicas]
            # overlays/replicas/overlay.yaml
            resources: [replicas.yaml]
            # overlays/replicas/replicas.yaml
            - { op: replace, path: /spec/replicas, value: 3 }
        ",
        fix: "Give each document `apiVersion`, `kind` and `metadata.name`. List a patch under \
              `patches`.",
    }
}

/// One file of manifests.
pub struct ResourceFile {
    /// Its line in the overlay.
    pub span: Span,
    content: ResourceContent,
}

enum ResourceContent {
    Fixed(Vec<Spanned<Value>>),
    Template(Box<Template>),
}

impl ResourceFile {
    pub fn load(path: &Text, read: ReadFile, findings: &mut Findings) -> Result<Self> {
        let source = read(path)?;
        let content = if is_template(path) {
            ResourceContent::Template(Box::new(Template::new(source)?))
        } else {
            let documents = yaml::parse(source)?;
            let manifests = read_manifests(&documents)?;
            for document in &documents {
                yaml::warn_of_slips(document, findings);
            }
            ResourceContent::Fixed(manifests)
        };
        Ok(Self {
            span: path.span.clone(),
            content,
        })
    }

    /// Its manifests for the unit whose templates see `context`.
    pub fn manifests(&self, context: &Value) -> Result<Cow<'_, [Spanned<Value>]>> {
        match &self.content {
            ResourceContent::Fixed(manifests) => Ok(Cow::Borrowed(manifests)),
            ResourceContent::Template(template) => {
                let documents = template.render(context)?;
                Ok(Cow::Owned(read_manifests(&documents)?))
            }
        }
    }

    /// The manifests that are known without rendering. A template has none.
    pub fn untemplated_manifests(&self) -> &[Spanned<Value>] {
        match &self.content {
            ResourceContent::Fixed(manifests) => manifests,
            ResourceContent::Template(_) => &[],
        }
    }

    pub fn is_template(&self) -> bool {
        matches!(self.content, ResourceContent::Template(_))
    }
}

fn read_manifests(documents: &[Node]) -> Result<Vec<Spanned<Value>>> {
    documents
        .iter()
        .flat_map(Node::manifests)
        .map(read_manifest)
        .collect()
}

fn read_manifest(document: &Node) -> Result<Spanned<Value>> {
    conceal_secrets(document);
    if document.entries().is_empty() {
        let invalid = INVALID_RESOURCE
            .finding("this is not a manifest")
            .at(&document.span)
            .hint("give it `apiVersion`, `kind` and `metadata.name`");
        return Err(invalid.into());
    }
    Spanned::from_node(document)
}

/// Keeps the values of any `*Secret` kind out of findings. A plaintext Secret is refused later, and
/// that error would otherwise quote it.
pub fn conceal_secrets(manifest: &Node) {
    // By the kind's name alone, so that a wrong apiVersion does not lead to a leak.
    let kind = manifest.text_at("kind").unwrap_or_default();
    if !kind.ends_with("Secret") {
        return;
    }
    for field in ["data", "stringData", "spec"] {
        if let Some(values) = manifest.get(field) {
            values.conceal();
        }
    }
}
