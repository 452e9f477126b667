//! The setting `waive`, which silences findings.
//!
//! Waivers add up from the zone to the environment. A cluster, a project and an environment each
//! collect their own findings and drop the waived ones, so a waiver never reaches a neighbour.

use super::project_file::{ZONE_FILE_ONLY, at_request};
use super::values::SECRET_IN_SPEC;
use crate::text::finding::Waiver;
use crate::text::{Code, Finding, Findings, Severity, Text, code, nearest};
use crate::zone::spec::{self, Settings};

code! {
    INVALID_WAIVER {
        name: "invalid-waiver",
        severity: Error,
        waivable: false,
        finds: "An entry of `waive` names a code that does not exist or cannot be waived, has a \
                malformed `object` or `field`, has a blank `reason`, or waives a plaintext secret \
                with no `field`.",
        why: "It would silence nothing, or leave no record of why a finding was accepted.",
        example: "
            # zone.yaml
            waive: [{ code: no-qouta, reason: The cluster is ours alone }]
        ",
        fix: "Name a code that can be waived, write `object` as `Kind/name` or leave it out, and \
              give a reason.",
    }
}

/// The waivers of one level, without those that it inherits. A faulty one is left out.
pub fn resolve(zone: &spec::Zone, level: &Settings, findings: &mut Findings) -> Vec<Waiver> {
    let mut waivers = Vec::new();
    for written in &level.waive {
        if let Some(waiver) = resolve_one(zone, written, findings) {
            waivers.push(waiver);
        }
    }
    waivers
}

fn resolve_one(zone: &spec::Zone, spec: &spec::Waiver, findings: &mut Findings) -> Option<Waiver> {
    // `*` is the same as no `object`: it also covers findings that are about no object.
    let object = spec.object.as_ref().filter(|object| object.value != "*");

    // The fields are checked before giving up, so that one run reports every fault.
    let code = findings.ok_or_report(waivable_code(&spec.code));
    let is_object_valid = findings.ok_or_report(check_object(object)).is_some();
    let has_reason = findings
        .ok_or_report(require_reason(&spec.reason))
        .is_some();
    if !is_object_valid || !has_reason {
        return None;
    }
    let code = code?;
    findings.ok_or_report(check_field(code, spec))?;

    let is_in_zone_file = !zone.is_asked_by_project(&spec.code.span);
    if code.severity == Severity::Error && !is_in_zone_file {
        let message = format!(
            "a project's own file cannot waive the error `{}`",
            code.name
        );
        let hint = format!(
            "fix the error, or move this waiver to {}, under the project",
            zone.file()
        );
        findings.push(at_request(ZONE_FILE_ONLY.finding(message), &spec.code.span).hint(hint));
        return None;
    }

    Some(Waiver {
        object: object.map(|object| object.value.clone()),
        field: spec.field.as_ref().map(|field| field.value.clone()),
        reason: spec.reason.value.clone(),
        covers_errors: is_in_zone_file,
        span: Some(spec.code.span.clone()),
        ..Waiver::of(code)
    })
}

fn waivable_code(name: &Text) -> Result<&'static Code, Finding> {
    let Some(code) = Code::named(name) else {
        let hint = match nearest(name, Code::all().into_iter().map(|code| code.name)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "copy the code from the brackets after the finding's message; \
                     `zonegen codes` lists them all"
                .to_owned(),
        };
        let unknown = INVALID_WAIVER.finding(format!("unknown code `{}`", name.escape_debug()));
        return Err(unknown.at(&name.span).hint(hint));
    };

    if !code.waivable {
        let hint =
            format!("remove this waiver; `zonegen codes {name}` says how to fix the problem");
        let refused = INVALID_WAIVER.finding(format!("`{name}` cannot be waived"));
        return Err(refused.at(&name.span).hint(hint));
    }
    Ok(code)
}

/// Refuses an `object` that is not written `Kind/name`.
fn check_object(object: Option<&Text>) -> Result<(), Finding> {
    let Some(object) = object else {
        return Ok(());
    };

    match object.split_once('/') {
        Some((kind, name)) if !kind.is_empty() && !name.is_empty() => Ok(()),
        _ => Err(INVALID_WAIVER
            .finding(format!("`{}` is not `Kind/name`", object.escape_debug()))
            .at(&object.span)
            .hint("write it as `Deployment/api`, `Deployment/*` or `\"*/api\"`, or leave it out")),
    }
}

/// Refuses a `field` that is no pointer, and a waiver that would let every secret through.
fn check_field(code: &Code, spec: &spec::Waiver) -> Result<(), Finding> {
    match &spec.field {
        Some(field) if !field.starts_with('/') => Err(INVALID_WAIVER
            .finding("this `field` is not a JSON pointer")
            .at(&field.span)
            .hint("write it as `/spec/type`")),
        None if *code == SECRET_IN_SPEC => Err(INVALID_WAIVER
            .finding(format!("`{}` cannot be waived as a whole", code.name))
            .at(&spec.code.span)
            .hint("add the `object` and the `field` that the finding's help gives")),
        _ => Ok(()),
    }
}

fn require_reason(reason: &Text) -> Result<(), Finding> {
    if reason.trim().is_empty() {
        return Err(INVALID_WAIVER
            .finding("a waiver needs a reason")
            .at(&reason.span)
            .hint("say why the finding is acceptable here"));
    }
    Ok(())
}
