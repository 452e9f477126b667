//! Reads `overlays/<name>/overlay.yaml` and the files that it names.

use super::patch;
use super::patch::Patch;
use super::resources::Resource;
use super::target::TargetSpec;
use crate::text::yaml::{Decode, Map, Node, choice, record};
use crate::text::{Findings, Result, Source, Spanned, Text, error, warning};

choice! {
    pub enum MergeType {
        Strategic = "strategic",
        Merge = "merge",
    }
}

record! {
    /// Changes to what zonegen generates.
    pub struct OverlayFile {
        /// Optional, so that a kustomization can be pasted.
        api_version: Option<String>,
        /// Optional: `Overlay`, `Kustomization` or `Component`.
        kind: Option<String>,
        /// Files of manifests to add. One that ends in `.tera` is a template.
        resources: Vec<Text>,
        /// Patches, applied in order.
        patches: Vec<Spanned<PatchSpec>>,
        /// Labels for every object.
        labels: Vec<Spanned<LabelSpec>>,
    }

    /// A list is a JSON Patch; a map is merged into the object.
    pub struct PatchSpec {
        /// The patch, as text or as YAML.
        patch: Option<Node>,
        /// A file that holds the patch. One that ends in `.tera` is a template, and needs a `target`.
        path: Option<Text>,
        /// The objects to patch. Default: the one that the patch names.
        target: Option<TargetSpec>,
        /// With `merge`, lists are replaced whole (RFC 7396). Default: `strategic` for built-in kinds.
        r#type: Option<MergeType>,
        /// Lets the patch match nothing. Default: `false`.
        optional: Option<bool>,
    }

    /// Labels to add.
    pub struct LabelSpec {
        /// The labels.
        pairs: Map<Text>,
        /// Also adds them to the selectors and pod templates of overlays' resources. Default: `false`.
        include_selectors: Option<bool>,
        /// Also adds them to pod templates. Default: `false`.
        include_templates: Option<bool>,
    }
}

pub struct Overlay {
    pub resources: Vec<Resource>,
    pub patches: Vec<Patch>,
    pub labels: Vec<Spanned<LabelSpec>>,
}

/// Reads a file that an overlay names.
pub type Reader<'a> = &'a dyn Fn(&Text) -> Result<Source>;

impl Overlay {
    pub fn new(name: &Text, node: &Node, read: Reader, findings: &mut Findings) -> Self {
        let file = OverlayFile::decode(node, findings);
        if let Some(other) = file
            .api_version
            .as_ref()
            .filter(|it| it.starts_with("zonegen/") && *it != "zonegen/v1")
        {
            findings.push(
                error(format!("unknown apiVersion {other}"))
                    .at(&node.span)
                    .hint("upgrade zonegen"),
            );
        }
        if let Some(other) = file
            .kind
            .as_ref()
            .filter(|it| !["Kustomization", "Component", "Overlay"].contains(&it.as_str()))
        {
            findings.push(
                error(format!("this is a {other}, not an overlay"))
                    .at(&node.span)
                    .hint("list its file under `resources`"),
            );
        }
        if file.resources.is_empty() && file.patches.is_empty() && file.labels.is_empty() {
            let idle = warning(format!("overlay `{name}` does nothing")).at(&node.span);
            findings.push(idle.hint("give it `resources`, `patches` or `labels`, or remove it"));
        }
        let resources = file
            .resources
            .iter()
            .filter_map(|path| findings.keep(Resource::load(path, read)))
            .collect();
        let patches = file
            .patches
            .iter()
            .filter_map(|spec| findings.keep(patch::load(spec, read)))
            .flatten()
            .collect();
        Self {
            resources,
            patches,
            labels: file.labels,
        }
    }
}
