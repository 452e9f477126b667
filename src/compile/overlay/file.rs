//! Reads `overlays/<name>/overlay.yaml` and the files that it names.

use super::patch::{self, Patch, PatchList, TargetSpec};
use super::resources::ResourceFile;
use crate::text::yaml::{Decode, Map, Node, choice, record};
use crate::text::{Findings, Result, Source, Span, Spanned, Text, code};

code! {
    INVALID_OVERLAY {
        name: "invalid-overlay",
        severity: Error,
        waivable: false,
        finds: "An `overlay.yaml` has a `kind` other than `Overlay`, `Kustomization` or \
                `Component`, or an `apiVersion` of zonegen's that this version does not know.",
        why: "The file is something else, or is meant for a newer zonegen, so it would be misread.",
        example: "
            # zone.yaml
            overlays: [flags]
            # overlays/flags/overlay.yaml
            kind: ConfigMap
        ",
        fix: "Put a manifest in a file of its own, and list that under `resources`. For an \
              unknown `apiVersion`, upgrade zonegen.",
    }
}

code! {
    EMPTY_OVERLAY {
        name: "empty-overlay",
        severity: Warning,
        waivable: true,
        finds: "An overlay has no `resources`, `patches` or `labels`, or one of its patches is an \
                empty list.",
        why: "It changes nothing. A file in its folder is not added unless it is listed.",
        example: "
            # zone.yaml
            overlays: [flags]
            # overlays/flags/overlay.yaml
            resources: []
        ",
        fix: "Fill it in, or remove it.",
    }
}

choice! {
    /// How a patch that is a map treats lists.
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
        /// A file that holds the patch. One that ends in `.tera` is a template, and needs a
        /// `target`.
        path: Option<Text>,
        /// The objects to patch. Default: the one that the patch names.
        target: Option<TargetSpec>,
        /// With `merge`, lists are replaced whole (RFC 7396). Default: `strategic` for built-in
        /// kinds.
        r#type: Option<MergeType>,
        /// Lets the patch match nothing. Default: `false`.
        optional: Option<bool>,
    }

    /// Labels to add.
    pub struct LabelSpec {
        /// The labels.
        pairs: Map<Text>,
        /// Also adds them to the selectors and pod templates of overlays' resources. Default:
        /// `false`.
        include_selectors: Option<bool>,
        /// Also adds them to pod templates. Default: `false`.
        include_templates: Option<bool>,
    }
}

const API_VERSION: &str = "zonegen/v1";
const KINDS: [&str; 3] = ["Overlay", "Kustomization", "Component"];

/// An overlay, with the files that it names read.
pub struct Overlay {
    pub(super) resources: Vec<ResourceFile>,
    pub(super) patches: PatchList,
    pub(super) labels: Vec<Spanned<LabelSpec>>,
    pub(super) has_template: bool,
}

/// Reads a file that an overlay names, by its path from the overlay's folder.
pub type ReadFile<'a> = &'a dyn Fn(&Text) -> Result<Source>;

impl Overlay {
    /// A resource or a patch that cannot be read is reported, and left out.
    pub fn new(name: &Text, document: &Node, read: ReadFile, findings: &mut Findings) -> Self {
        let file = OverlayFile::decode(document, findings);
        check_header(&file, &document.span, findings);
        if file.resources.is_empty() && file.patches.is_empty() && file.labels.is_empty() {
            findings.push(
                EMPTY_OVERLAY
                    .finding(format!("overlay `{name}` does nothing"))
                    .at(&document.span)
                    .hint("give it `resources`, `patches` or `labels`, or remove it"),
            );
        }

        let mut resources = Vec::new();
        for path in &file.resources {
            match ResourceFile::load(path, read, findings) {
                Ok(resource) => resources.push(resource),
                Err(fault) => findings.push_error(fault),
            }
        }

        let mut patches = Vec::new();
        for spec in &file.patches {
            match patch::load(spec, read, findings) {
                Ok(loaded) => patches.extend(loaded),
                Err(fault) => findings.push_error(fault),
            }
        }

        for patch in patches.iter().filter(|patch| patch.is_empty()) {
            let empty = EMPTY_OVERLAY.finding("this patch is empty").at(&patch.span);
            findings.push(empty.hint("fill it in, or remove it"));
        }

        Self {
            has_template: resources.iter().any(ResourceFile::is_template)
                || patches.iter().any(Patch::is_template),
            resources,
            patches: PatchList::new(patches),
            labels: file.labels,
        }
    }
}

/// Whether a resource or a patch is a template, by its file's name.
pub fn is_template(path: &str) -> bool {
    path.ends_with(".tera")
}

fn check_header(file: &OverlayFile, span: &Span, findings: &mut Findings) {
    // Only zonegen's own `apiVersion` is checked, so that any kustomization can be pasted.
    if let Some(version) = &file.api_version
        && version.starts_with("zonegen/")
        && version != API_VERSION
    {
        let unknown = INVALID_OVERLAY.finding(format!("unknown apiVersion {version}"));
        findings.push(unknown.at(span).hint("upgrade zonegen"));
    }

    if let Some(kind) = &file.kind
        && !KINDS.contains(&kind.as_str())
    {
        let other = INVALID_OVERLAY.finding(format!("this is a {kind}, not an overlay"));
        findings.push(other.at(span).hint("list its file under `resources`"));
    }
}
