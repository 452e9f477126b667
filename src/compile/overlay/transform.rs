//! Applies one overlay's patches, then its labels, to a unit's objects.

use std::collections::HashSet;

use serde_json::Value;

use super::patch::{Fate, Patch};
use super::{AttachedOverlay, OverlayUsage, labels};
use crate::compile::object::{Object, Role};
use crate::compile::unit::Deleted;
use crate::kube::{Manifest, ObjectId};
use crate::text::{Finding, Findings, Span, code};
use crate::zone::model::SecretRef;

code! {
    PATCH_ON_SECRET {
        name: "patch-on-secret",
        severity: Error,
        waivable: false,
        finds: "A patch's target names the kind or the name of a sealed secret.",
        why: "A build copies a sealed file unchanged, since it has no key with which to seal it \
              again.",
        example: "
            # zone.yaml
            overlays: [owner]
            # overlays/owner/overlay.yaml
            patches:
              - target: { kind: SopsSecret }
                patch: { metadata: { labels: { owner: platform } } }
        ",
        fix: "Set the secret's `labels`, `annotations` or `type` in the spec, or narrow the \
              patch's target.",
    }
}

/// One overlay's pass over one unit.
pub struct Transform<'a> {
    /// The overlay to apply.
    pub attachment: AttachedOverlay<'a>,
    /// The variables of the unit's templates.
    pub context: &'a Value,
    /// Keeps a hook copy from getting a patch twice.
    pub history: &'a mut PatchHistory,
    /// Notes each patch that matches, so that one which never does can be reported.
    pub usage: &'a mut OverlayUsage,
    pub findings: &'a mut Findings,
}

impl Transform<'_> {
    /// An object that a patch deletes is taken out of `objects`, and noted in `deleted`.
    pub fn apply(&mut self, objects: &mut Vec<Object>, deleted: &mut Vec<Deleted>) {
        let overlay = self.attachment.overlay;

        let mut queue = overlay.patches.queue();
        for object in objects.iter() {
            queue.add_for(&object.body);
        }
        while let Some(patch) = queue.pop() {
            let mut position = 0;
            while let Some(object) = objects.get_mut(position) {
                if !patch.target.matches(&object.body) {
                    position += 1;
                    continue;
                }
                match self.patch(patch, object) {
                    Fate::Kept => {
                        queue.add_for(&object.body);
                        position += 1;
                    }
                    Fate::Deleted => deleted.push(Deleted {
                        id: objects.remove(position).body.id(),
                        patch: patch.span.clone(),
                    }),
                }
            }
        }

        for object in objects {
            // A sealed file is copied as it is, so it cannot take labels.
            if matches!(object.role, Role::Sealed(_)) {
                continue;
            }
            for spec in &overlay.labels {
                labels::apply(spec, object);
            }
        }
    }

    fn patch(&mut self, patch: &Patch, object: &mut Object) -> Fate {
        match &object.role {
            Role::Generated | Role::UserWritten => self.history.record(patch, object),
            Role::HookCopy(originals) => {
                if self.history.inherited_patch(patch, object, originals) {
                    return Fate::Kept;
                }
            }
            Role::Sealed(secret) => {
                // A sealed file cannot be patched. That is an error only for a patch that asks for
                // it by kind or name: a patch for all objects skips it.
                if patch.target.names_kind_or_name() {
                    self.findings
                        .push_root_cause(patch_on_secret(patch, secret));
                }
                return Fate::Kept;
            }
        }

        self.usage.record(self.attachment, &patch.span);
        let fate = patch.apply(object, self.context);
        // A patch that fails is reported, which stops the build. Its object stays for the checks.
        self.findings.ok_or_report(fate).unwrap_or(Fate::Kept)
    }
}

fn patch_on_secret(patch: &Patch, secret: &SecretRef) -> Finding {
    PATCH_ON_SECRET
        .finding(format!("overlays cannot change the sealed secret {secret}"))
        .at(&patch.span)
        .hint("set its labels, annotations or type in the spec")
}

/// Which patch has been applied to which object of a unit.
#[derive(Default)]
pub struct PatchHistory(HashSet<(Span, ObjectId)>);

impl PatchHistory {
    fn record(&mut self, patch: &Patch, object: &Object) {
        self.0.insert((patch.span.clone(), object.body.id()));
    }

    /// Whether the patch was applied to one of the policies that the hook copy was made from. The
    /// copy then has its effect already.
    fn inherited_patch(&self, patch: &Patch, copy: &Object, original_names: &[String]) -> bool {
        original_names.iter().any(|name| {
            let original = ObjectId {
                name: name.clone(),
                ..copy.body.id()
            };
            self.0.contains(&(patch.span.clone(), original))
        })
    }
}
