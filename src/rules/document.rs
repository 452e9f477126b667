//! A manifest as it was read from a file, which is what `zonegen lint` judges.

use serde_json::Value;

use super::Located;
use crate::kube::Manifest;
use crate::text::yaml::Node;
use crate::text::{Finding, Result, Span, code};

code! {
    pub INVALID_MANIFEST {
        name: "invalid-manifest",
        severity: Error,
        waivable: false,
        finds: "A document lacks `apiVersion`, `kind` or, in an overlay, `metadata.name`; or its \
                `kind` is malformed; or it is a list inside a list.",
        why: "It is not a Kubernetes object, so it can be neither checked nor applied.",
        example: "
            # zone.yaml
            overlays: [settings]
            # overlays/settings/overlay.yaml
            resources: [settings.yaml]
            # overlays/settings/settings.yaml
            kind: ConfigMap
            metadata: { name: settings }
        ",
        fix: "Write each object as a whole manifest. Give `lint` what `helm template` prints, and \
              not a chart's templates or values.",
    }
}

pub struct LintedManifest<'a> {
    node: &'a Node,
    body: Value,
}

impl<'a> LintedManifest<'a> {
    /// The manifests among YAML documents, with each `kind: List` unpacked.
    pub fn read_all(documents: &'a [Node]) -> Result<Vec<Self>> {
        let nodes = documents.iter().flat_map(Node::manifests);
        nodes.map(Self::read).collect()
    }

    fn read(node: &'a Node) -> Result<Self> {
        let body = node.to_value();
        // `read_all` has unpacked each List once, so a List here was inside another.
        if matches!(body.kind(), "" | "List") || body["apiVersion"].is_null() {
            let hint = "lint reads rendered manifests, each with `apiVersion` and `kind`, \
                        as `helm template` prints them";
            let finding = INVALID_MANIFEST.finding("this is not a manifest");
            return Err(finding.at(&node.span).hint(hint).into());
        }
        Ok(Self { node, body })
    }
}

impl Located for LintedManifest<'_> {
    fn body(&self) -> &Value {
        &self.body
    }

    fn span_of(&self, pointer: &str) -> Option<Span> {
        Some(self.node.nearest(pointer).span.clone())
    }

    fn locate_exactly(&self, pointer: &str, finding: Finding) -> Finding {
        self.locate(pointer, finding)
    }
}
