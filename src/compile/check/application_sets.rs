//! What no overlay may change in dso-appset and cpin-appset: which Applications they make, and
//! what those sync.

use serde_json::Value;

use crate::compile::generate;
use crate::compile::object::Object;
use crate::kube::{Lenient, Manifest, application, application_set};
use crate::rules::Located;
use crate::text::{Findings, code};
use crate::zone::model::Zone;
use crate::zone::names::PLATFORM_SET;

code! {
    APPLICATION_SET_CHANGED {
        name: "application-set-changed",
        severity: Error,
        waivable: false,
        finds: "A patch changes the generators of dso-appset or cpin-appset, or, through their \
                `template` or `templatePatch`, the names, sources or destinations of their \
                Applications.",
        why: "Argo CD deletes every Application that its ApplicationSet no longer makes, and \
              every object that an Application no longer syncs.",
        example: "
            # zone.yaml
            overlays: [pause]
            # overlays/pause/overlay.yaml
            patches:
              - target: { name: dso-appset }
                patch: { spec: { generators: [] } }
        ",
        fix: "Patch only labels, annotations, `syncPolicy` or `ignoreDifferences` there. To remove \
              an environment or an add-on, take it out of the spec.",
    }
}

/// The fields that decide the Applications' names, whatever the templates say.
const GENERATING_FIELDS: [&str; 2] = ["/spec/generators", "/spec/goTemplate"];

/// The fields that the Applications are made from.
const TEMPLATE_FIELDS: [&str; 2] = ["/spec/templatePatch", "/spec/template"];

pub fn check(zone: &Zone, set: &Object, findings: &mut Findings) {
    let is_patched = |field: &&str| set.overlay_changes(field).next().is_some();
    let patched_template = TEMPLATE_FIELDS.into_iter().find(is_patched);
    let mut changed = GENERATING_FIELDS.into_iter().find(is_patched);
    if changed.is_none() && patched_template.is_some() && !makes_same_applications(zone, &set.body)
    {
        changed = patched_template;
    }

    if let Some(field) = changed {
        let name = set.body.name();
        let finding = APPLICATION_SET_CHANGED
            .finding(format!(
                "this would change which Applications {name} makes, or what they sync"
            ))
            .hint("Argo CD would delete the others: leave its generators, names and sources");
        findings.push(set.locate(field, finding));
    }
}

/// A `templatePatch` that cannot be read is taken to change nothing, so that a zone which runs with
/// one still builds. The deletion guard asks for consent whenever such a patch changes.
fn makes_same_applications(zone: &Zone, patched: &Value) -> bool {
    let original = if patched.name() == PLATFORM_SET {
        generate::platform_set(zone)
    } else {
        generate::environment_set(zone)
    };

    original["spec"]["generators"]
        .items()
        .iter()
        .all(|generator| {
            let meant = application_set::generate(&original, generator, &Value::Null);
            let made = application_set::generate(patched, generator, &Value::Null);
            // cpin-appset gives its sources through the patch, so without it there is nothing to compare.
            let cannot_be_compared = made.unread_patch.is_some()
                && application::rendered_sources(&made.application)
                    .next()
                    .is_none();
            cannot_be_compared || application::select_alike(&meant.application, &made.application)
        })
}
