//! Objects that Argo CD would never leave alone: those with two owners, and those that differ each
//! time that they are rendered.

use std::collections::HashMap;

use serde_json::Value;

use super::unmatched;
use crate::kube::annotations::{is_hook, is_never_applied};
use crate::kube::{Lenient, Manifest, ObjectId, WHOLE_OBJECT, kinds};
use crate::review::rendered::{Application, Applied};
use crate::rules::Located;
use crate::text::credentials::HIDDEN;
use crate::text::{Finding, Findings, Severity, code, is_within, pointer, quoted};

/// A message names no more fields than these.
const MOST_FIELDS_NAMED: usize = 3;

code! {
    TWO_OWNERS {
        name: "two-owners",
        severity: Error,
        waivable: true,
        finds: "Two apps or two add-ons apply the same object, or a chart has one that zonegen writes \
                too, such as a declared secret. For two hooks, this is a warning.",
        why: "Argo CD refuses the second sync, or the two overwrite each other without end.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/db.yaml
            { apiVersion: v1, kind: Secret, metadata: { name: db } }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Leave the object to one of the two. A chart often has a value such as `existingSecret` \
              or `fullnameOverride` for that.",
    }
}

/// `present` are the objects that the namespace's own Application applies.
pub fn check_owners(
    applications: &[Application],
    present: &[&dyn Located],
    findings: &mut Findings,
) {
    let mut owners: HashMap<ObjectId, (&dyn Located, &str)> = HashMap::new();
    for &object in present {
        owners.insert(identity(object.body()), (object, "the environment itself"));
    }
    // zonegen's own objects come first, so that it is a chart that is told to give way.
    let mut objects: Vec<&Applied> = applications.iter().flat_map(|app| &app.objects).collect();
    objects.sort_by_key(|object| !object.is_built());

    for object in objects {
        let body = object.body();
        if body.name().is_empty() || is_never_applied(body) {
            continue;
        }
        let &mut (first, owner) = owners
            .entry(identity(body))
            .or_insert((object, object.part()));
        // Argo CD does not track a CRD, so two that are alike do not meet.
        let is_harmless = body.is(kinds::CUSTOM_RESOURCE_DEFINITION) && body == first.body();
        if std::ptr::eq(first.body(), body) || object.is_built() || is_harmless {
            continue;
        }

        let title = body.title();
        let hint = if first.body().is(kinds::SOPS_SECRET) {
            "have the chart use the declared secret, often through `existingSecret`".to_owned()
        } else {
            format!("rename {title} in the chart's values, or leave it to {owner}")
        };
        let mut finding = TWO_OWNERS
            .finding(format!("{title} belongs to {owner} too"))
            .hint(hint);
        if is_hook(body) && is_hook(first.body()) {
            finding = finding.with_severity(Severity::Warning);
        }
        finding = object.locate(WHOLE_OBJECT, finding);
        if let Some(span) = first.span_of(WHOLE_OBJECT) {
            finding = finding.also(&span, "the other comes from here");
        }
        findings.push(finding);
    }
}

/// A sealed file stands for the Secret that it becomes.
fn identity(object: &Value) -> ObjectId {
    let mut id = object.id();
    if id.is(kinds::SOPS_SECRET) && object["spec"].is_null() {
        kinds::SECRET.group.clone_into(&mut id.group);
        kinds::SECRET.name.clone_into(&mut id.kind);
    }
    id
}

code! {
    UNSTABLE_OUTPUT {
        name: "unstable-output",
        severity: Error,
        waivable: true,
        finds: "A chart gives an object other fields each time that it is rendered. This is an error \
                for a password or an object's name, and a warning for the rest, such as a \
                certificate or a time.",
        why: "Argo CD renders again at each commit and each day, and `lookup` finds nothing there. So \
              the password changes under the database that was set up with it, or the pods restart.",
        example: "
            # api/chart/Chart.yaml
            { apiVersion: v2, name: api, version: 1.0.0 }
            # api/chart/templates/secret.yaml
            apiVersion: v1
            kind: Secret
            metadata: { name: api }
            stringData: { password: '{{ randAlphaNum 20 }}' }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Declare the secret under `secrets` with `generate`, and have the chart use that one, \
              often through a value named `existingSecret`.",
    }
}

pub fn check_stability(application: &Application, findings: &mut Findings) {
    let is_unstable_secret =
        |object: &Applied| object.body().is(kinds::SECRET) && !object.unstable_fields().is_empty();
    let has_unstable_secret = application.objects.iter().any(is_unstable_secret);

    for object in &application.objects {
        let body = object.body();
        // A hook is made anew at each sync, whatever it holds.
        if is_never_applied(body) || (is_hook(body) && !body.is(kinds::SECRET)) {
            continue;
        }
        let mut fields: Vec<&str> = object
            .unstable_fields()
            .iter()
            .map(String::as_str)
            .collect();
        fields.retain(|field| !is_ignored(field, body, &application.body));
        // These only follow from the Secret, which has its own finding.
        if has_unstable_secret && !body.is(kinds::SECRET) {
            fields.retain(|field| !field.contains("checksum") && !field.ends_with("/caBundle"));
        }
        if let Some(first) = fields.first() {
            findings.push(object.locate(first, unstable(body, &fields)));
        }
    }
}

fn unstable(object: &Value, fields: &[&str]) -> Finding {
    if fields.contains(&"/metadata/name") {
        return UNSTABLE_OUTPUT
            .finding(format!(
                "this {} has another name at each render",
                object.kind()
            ))
            .hint("give it a fixed name, or make it a hook");
    }
    let named = quoted(
        fields
            .iter()
            .take(MOST_FIELDS_NAMED)
            .map(|field| pointer::dotted(field)),
    );
    let message = format!("{} has another {named} at each render", object.title());

    let mut keys = Vec::new();
    for field in fields {
        if is_password(object, field)
            && let Some(key) = pointer::keys(field).pop()
        {
            keys.push(format!("{key}: {{ generate: 32 }}"));
        }
    }
    if keys.is_empty() {
        let hint = "give the chart a fixed value for it, or a certificate from cert-manager";
        let finding = UNSTABLE_OUTPUT.finding(message).hint(hint);
        return finding.with_severity(Severity::Warning);
    }
    let keys = if object.is(kinds::SECRET) {
        keys.join(", ")
    } else {
        "KEY: { generate: 32 }".to_owned()
    };
    UNSTABLE_OUTPUT.finding(message).hint(format!(
        "add `NAME: {{ keys: {{ {keys} }} }}` under `secrets`, and have the chart use that secret, \
         often through `existingSecret`"
    ))
}

/// Whether the field holds a secret that is no certificate, nor the key of one.
fn is_password(object: &Value, field: &str) -> bool {
    const CERTIFICATE_ENDINGS: [&str; 6] = [".crt", ".key", ".pem", "cert", "/key", "/ca"];
    let value = object.pointer(field).unwrap_or_default();
    value.text().contains(HIDDEN) && !CERTIFICATE_ENDINGS.iter().any(|end| field.ends_with(end))
}

/// Whether the Application's `ignoreDifferences` may cover the field. An expression is not read.
fn is_ignored(field: &str, object: &Value, application: &Value) -> bool {
    let mut entries = application["spec"]["ignoreDifferences"].items().iter();
    entries.any(|entry| {
        let mut pointers = entry["jsonPointers"].items().iter();
        unmatched::is_about(entry, object)
            && (pointers.any(|ignored| is_within(field, ignored.text()))
                || !entry["jqPathExpressions"].items().is_empty())
    })
}
