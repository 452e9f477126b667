//! Entries of `retired` that name an object which an overlay or a claim still declares. The spec's
//! other names are checked when it is resolved.

use crate::compile::layout::Part;
use crate::compile::object::Object;
use crate::compile::unit::Unit;
use crate::kube::{Manifest, kinds};
use crate::text::Findings;
use crate::zone::model::Zone;
use crate::zone::resolve::RETIRED_BUT_DECLARED;

pub fn check(zone: &Zone, unit: &Unit, object: &Object, findings: &mut Findings) {
    if zone.retired.is_empty() || !kinds::may_hold_data(&object.body) {
        return;
    }
    let part = Part::of(&format!("{}{}", unit.folder, object.file)).name();
    let name = format!("{part}/{}", object.body.name());

    if let Some(entry) = zone.retired.iter().find(|entry| entry.name.value == name) {
        let message = format!(
            "{name} is retired, and {} is still declared",
            object.body.title()
        );
        let finding = RETIRED_BUT_DECLARED.finding(message).at(&entry.name.span);
        findings.push(finding.hint("remove one of the two"));
    }
}
