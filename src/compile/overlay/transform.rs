//! Applies one overlay's patches, then its labels, to a unit's objects.

use std::collections::HashSet;

use serde_json::Value;

use super::patch::{Fate, Patch};
use super::{Attachment, Hits, labels};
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

pub struct Transform<'a> {
    pub attachment: Attachment<'a>,
    /// What templates see.
    pub context: &'a Value,
    pub patched: &'a mut Patched,
    pub hits: &'a mut Hits,
    pub findings: &'a mut Findings,
}

impl Transform<'_> {
    /// An object that a patch deletes is taken out of `objects`, and noted in `deleted`.
    pub fn apply(&mut self, objects: &mut Vec<Object>, deleted: &mut Vec<Deleted>) {
        let overlay = self.attachment.overlay;

        for patch in &overlay.patches {
            let mut position = 0;
            while let Some(object) = objects.get_mut(position) {
                match self.patch(patch, object) {
                    Fate::Kept => position += 1,
                    Fate::Deleted => deleted.push(Deleted {
                        id: objects.remove(position).body.id(),
                        patch: patch.span.clone(),
                    }),
                }
            }
        }

        for object in objects {
            if matches!(object.role, Role::Sealed(_)) {
                continue;
            }
            for spec in &overlay.labels {
                labels::apply(spec, object);
            }
        }
    }

    fn patch(&mut self, patch: &Patch, object: &mut Object) -> Fate {
        if !patch.target.matches(&object.body) {
            return Fate::Kept;
        }

        match &object.role {
            Role::Generated | Role::UserWritten => self.patched.record(patch, object),
            Role::HookCopy(originals) => {
                if self.patched.was_copied(patch, object, originals) {
                    return Fate::Kept;
                }
            }
            Role::Sealed(secret) => {
                // A patch that is for all objects is not meant for secrets, and passes them by.
                if patch.target.names_kind_or_name() {
                    self.findings
                        .push_root_cause(patch_on_secret(patch, secret));
                }
                return Fate::Kept;
            }
        }

        self.hits.record(self.attachment, &patch.span);
        let fate = patch.apply(object, self.context);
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
pub struct Patched(HashSet<(Span, ObjectId)>);

impl Patched {
    fn record(&mut self, patch: &Patch, object: &Object) {
        self.0.insert((patch.span.clone(), object.body.id()));
    }

    /// Whether a hook copy has the patch already, from one of the policies that it was made from.
    fn was_copied(&self, patch: &Patch, copy: &Object, original_names: &[String]) -> bool {
        original_names.iter().any(|name| {
            let original = ObjectId {
                name: name.clone(),
                ..copy.body.id()
            };
            self.0.contains(&(patch.span.clone(), original))
        })
    }
}
