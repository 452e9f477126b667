//! Remembers which patches and resources had an effect, so that one which had none is reported.

use std::collections::HashSet;

use super::AttachedOverlay;
use crate::text::{Finding, Findings, Span, code};

code! {
    UNMATCHED_PATCH {
        name: "unmatched-patch",
        severity: Error,
        waivable: false,
        finds: "A patch matches no object in the zone, cluster, project or environment that its \
                overlay is attached to.",
        why: "Its change would be silently missing.",
        example: "
            # zone.yaml
            overlays: [replicas]
            # overlays/replicas/overlay.yaml
            patches:
              - target: { kind: Deployment, name: api }
                patch: { spec: { replicas: 3 } }
        ",
        fix: "Correct its `target`, or mark it `optional: true`. Overlays reach only what zonegen \
              writes, so change an app's own manifests through its chart or `values`.",
    }
}

code! {
    UNUSED_RESOURCE {
        name: "unused-resource",
        severity: Warning,
        waivable: true,
        finds: "A resource of an overlay is added to no environment and no cluster.",
        why: "It may name the wrong namespace, and it will not exist in any cluster.",
        example: "
            # zone.yaml
            projects: { shop: { environments: { dev: { overlays: [flags] } } } }
            # overlays/flags/overlay.yaml
            resources: [flags.yaml]
            # overlays/flags/flags.yaml
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: flags, namespace: shop-prod }
        ",
        fix: "Correct or remove its namespace, or attach the overlay where that namespace is.",
    }
}

/// The patches and resources that have had an effect.
#[derive(Default)]
pub struct OverlayUsage(HashSet<UsedEntry>);

#[derive(PartialEq, Eq, Hash)]
struct UsedEntry {
    /// An overlay that is attached in two places must have an effect in each.
    attached_at: Span,
    /// The patch, the resource, or one manifest of the resource.
    written_at: Span,
}

impl UsedEntry {
    fn new(attachment: AttachedOverlay, written_at: &Span) -> Self {
        Self {
            attached_at: attachment.name.span.clone(),
            written_at: written_at.clone(),
        }
    }
}

impl OverlayUsage {
    /// Adds the usage that another unit recorded.
    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub(super) fn record(&mut self, attachment: AttachedOverlay, written_at: &Span) {
        self.0.insert(UsedEntry::new(attachment, written_at));
    }

    pub(super) fn report_unused(&self, attachment: AttachedOverlay, findings: &mut Findings) {
        let is_unused =
            |written_at: &Span| !self.0.contains(&UsedEntry::new(attachment, written_at));

        for patch in attachment.overlay.patches.iter() {
            if !patch.optional && is_unused(&patch.span) {
                findings.push(unmatched_patch(&patch.span, attachment));
            }
        }

        for resource in &attachment.overlay.resources {
            if is_unused(&resource.span) {
                findings.push(unused_resource(&resource.span, attachment));
                continue;
            }
            for manifest in resource.untemplated_manifests() {
                if is_unused(&manifest.span) {
                    findings.push(unused_resource(&manifest.span, attachment));
                }
            }
        }
    }
}

fn unmatched_patch(patch: &Span, attachment: AttachedOverlay) -> Finding {
    let hint = "correct its target, or mark it `optional: true`; overlays cannot patch an app's \
                own manifests";
    UNMATCHED_PATCH
        .finding("this patch matches no object")
        .at(patch)
        .also(&attachment.name.span, "attached here")
        .hint(hint)
}

fn unused_resource(resource: &Span, attachment: AttachedOverlay) -> Finding {
    UNUSED_RESOURCE
        .finding("this resource is added nowhere")
        .at(resource)
        .also(&attachment.name.span, "attached here")
        .hint("check its namespace, and that there is an environment in scope")
}
