//! Single fields whose change has an effect far beyond its size.

use serde_json::Value;

use super::{RiskKind, Risks};
use crate::kube::annotations::has_only_option;
use crate::kube::application::automation;
use crate::kube::{Lenient, Manifest, Quantity, immutable, kinds};
use crate::review::plan::objects::{ObjectComparison, Written};
use crate::text::pointer;
use crate::text::yaml::emit_inline;

/// A quota that grows by this factor or more is a risk. Smaller raises are routine.
const LARGE_RAISE: f64 = 2.0;

pub fn find(objects: &ObjectComparison, risks: &mut Risks) {
    for Written { old, new } in objects.written() {
        let Some(old) = old else {
            continue;
        };
        let (old, new) = (&old.body, &new.body);

        flag_immutable_fields(old, new, risks);
        flag_lost_protection(old, new, risks);
        if new.is(kinds::APPLICATION) {
            flag_autosync(old, new, risks);
        } else if new.is(kinds::RESOURCE_QUOTA) {
            flag_raised_quota(old, new, risks);
        } else if new.is(kinds::SOPS_SECRET) {
            flag_secret_type(old, new, risks);
        }
    }
}

fn flag_lost_protection(old: &Value, new: &Value, risks: &mut Risks) {
    for option in ["Prune=", "Delete="] {
        if has_only_option(old, option, "false") && !has_only_option(new, option, "false") {
            let message = format!("{} no longer has {option}false", new.title());
            risks.add(RiskKind::Protection, message);
        }
    }
}

fn flag_autosync(old: &Value, new: &Value, risks: &mut Risks) {
    let title = new.title();
    let (was, is) = (automation(old), automation(new));
    let turns_on = |setting| {
        was.is_none_or(|was| was[setting] != true) && is.is_some_and(|is| is[setting] == true)
    };

    if was.is_none() && is.is_some() {
        let message = format!(
            "{title} now syncs by itself: all that was held back is applied and pruned at once"
        );
        risks.add(RiskKind::Autosync, message);
    } else if turns_on("prune") {
        let message = format!("{title} now prunes by itself, starting with all that was held back");
        risks.add(RiskKind::Autosync, message);
    }
    if turns_on("allowEmpty") {
        let message = format!("{title} now deletes everything if its source comes out empty");
        risks.add(RiskKind::Autosync, message);
    }
}

fn flag_raised_quota(old: &Value, new: &Value, risks: &mut Risks) {
    let title = new.title();
    for (resource, was) in old["spec"]["hard"].entries() {
        let is = &new["spec"]["hard"][resource];
        let is_routine = match (Quantity::of(was), Quantity::of(is)) {
            (Some(was), Some(is)) => {
                is.amount <= was.amount || is.amount < was.amount * LARGE_RAISE
            }
            _ => was == is,
        };
        if is_routine {
            continue;
        }

        let message = match is {
            Value::Null => format!("{title} no longer limits {resource}"),
            _ => format!(
                "{title} raises {resource} from {} to {}",
                amount(was),
                amount(is)
            ),
        };
        risks.add(RiskKind::Quota, message);
    }
}

fn amount(quantity: &Value) -> String {
    quantity
        .as_str()
        .map_or_else(|| emit_inline(quantity), str::to_owned)
}

pub fn flag_immutable_fields(old: &Value, new: &Value, risks: &mut Risks) {
    let title = new.title();
    for field in immutable::refused_changes(old, new) {
        let verb = if field == immutable::STORAGE {
            "shrink"
        } else {
            "change"
        };
        let mut message = format!(
            "{} of {title} cannot {verb}, so the sync fails until it is deleted or gets a new name",
            pointer::dotted(field),
        );
        if kinds::holds_data(new) {
            message += ", which loses its data";
        }
        risks.add(RiskKind::Immutable, message);
    }
    if immutable::stays_headless(old, new) {
        let message =
            format!("{title} stays headless until it is deleted, though the sync succeeds");
        risks.add(RiskKind::Immutable, message);
    }
}

/// Argo CD syncs the SopsSecret, and so shows nothing when the operator fails to update the Secret.
fn flag_secret_type(old: &Value, new: &Value, risks: &mut Risks) {
    let type_of = |template: &Value| template["type"].as_str().unwrap_or("Opaque").to_owned();
    let old_templates = old["spec"]["secretTemplates"].items();

    for template in new["spec"]["secretTemplates"].items() {
        let name = template["name"].text();
        let Some(old_template) = old_templates.iter().find(|old| old["name"] == name) else {
            continue;
        };
        let (was, is) = (type_of(old_template), type_of(template));
        if was != is {
            let namespace = new.namespace();
            let message = format!(
                "the type of Secret/{name} cannot change from {was} to {is}, so it stops following \
                 its values: after the sync, run `kubectl -n {namespace} delete secret {name}`, \
                 and the operator makes it again"
            );
            risks.add(RiskKind::Immutable, message);
        }
    }
}
