//! Objects that the API server would refuse, as far as that can be told without their schemas.

use serde_json::Value;

use crate::compile::object::Object;
use crate::kube::names::{self, MAX_LABEL, NameRule};
use crate::kube::{Lenient, Manifest, kinds};
use crate::rules::{INVALID_MANIFEST, Located};
use crate::text::{Finding, Findings, code, pointer};

/// Refuses what is not one whole object. No other check could make sense of it.
pub fn require_manifest(object: &Object) -> Result<(), Finding> {
    let body = &object.body;
    if body["apiVersion"].text().is_empty() || body.kind().is_empty() || body.name().is_empty() {
        let finding = INVALID_MANIFEST
            .finding("this is not a manifest")
            .hint("give it `apiVersion`, `kind` and `metadata.name`");
        return Err(object.locate("/kind", finding));
    }
    // A list is refused, since Argo CD would unpack it and apply items that have passed no check.
    if body["items"].is_array() {
        let finding = INVALID_MANIFEST
            .finding(format!("{} is a list of manifests", body.title()))
            .hint("write each of them by itself");
        return Err(object.locate("/items", finding));
    }
    Ok(())
}

pub fn check(object: &Object, findings: &mut Findings) {
    check_kind(object, findings);
    check_name(object, findings);
    check_config_map_data(object, findings);
    check_metadata_map(object, "labels", names::is_label_value, findings);
    check_metadata_map(object, "annotations", |_any_text| true, findings);
}

fn check_kind(object: &Object, findings: &mut Findings) {
    let kind = object.body.kind();
    let is_one_word = kind.chars().all(|letter| letter.is_ascii_alphanumeric());
    if !is_one_word || !kind.starts_with(char::is_uppercase) {
        let finding = INVALID_MANIFEST
            .finding(format!("`{kind}` is not a kind"))
            .hint("write it as the API does, such as `ConfigMap`");
        findings.push(object.locate("/kind", finding));
    }
}

code! {
    INVALID_NAME {
        name: "invalid-object-name",
        severity: Error,
        waivable: false,
        finds: "An object's name breaks the rule of its kind. Most take a DNS name of up to 253 \
                characters. A Job, a Namespace, a Service and a StatefulSet take 63, and a \
                CronJob 52.",
        why: "The API server would refuse the object, and the sync would fail.",
        example: "
            # zone.yaml
            overlays: [settings]
            # overlays/settings/overlay.yaml
            resources: [settings.yaml]
            # overlays/settings/settings.yaml
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: App_Settings }
        ",
        fix: "Use a-z, 0-9, `-` and `.`. A migration's Job is named after its app, so shorten \
              the app's name.",
    }
}

fn check_name(object: &Object, findings: &mut Findings) {
    let body = &object.body;
    let rule = NameRule::of(body);
    if !rule.accepts(body.name()) {
        let finding = INVALID_NAME
            .finding(format!("{} has an invalid name", body.title()))
            .hint(rule.hint());
        findings.push(object.locate("/metadata/name", finding));
    }
}

/// Refuses a Job's name that is too long for the label that its pods get. Unlike the other checks,
/// this one runs on generated objects too, since an app's name can make a migration's too long.
pub fn check_job_name(object: &Object, findings: &mut Findings) {
    if object.body.is(kinds::JOB) && object.body.name().len() > MAX_LABEL {
        let title = object.body.title();
        let finding = INVALID_NAME
            .finding(format!(
                "the name of {title} has more than {MAX_LABEL} characters"
            ))
            .hint("shorten it, or its app's");
        findings.push(object.locate("/metadata/name", finding));
    }
}

code! {
    NOT_TEXT {
        name: "value-not-text",
        severity: Error,
        waivable: false,
        finds: "A label, an annotation or a ConfigMap's value is a number, a boolean or anything \
                else but text.",
        why: "The API server takes only strings there, so the sync would fail.",
        example: "
            # zone.yaml
            overlays: [settings]
            # overlays/settings/overlay.yaml
            resources: [settings.yaml]
            # overlays/settings/settings.yaml
            apiVersion: v1
            kind: ConfigMap
            metadata: { name: settings }
            data: { port: 8080 }
        ",
        fix: "Put the value in quotes.",
    }
}

fn check_config_map_data(object: &Object, findings: &mut Findings) {
    if !object.body.is(kinds::CONFIG_MAP) {
        return;
    }
    for (key, value) in object.body["data"].entries() {
        if !value.is_string() {
            let finding = not_text(&object.body, "data", key);
            findings.push(object.locate(&pointer::child("/data", key), finding));
        }
    }
}

fn not_text(body: &Value, field: &str, key: &str) -> Finding {
    NOT_TEXT
        .finding(format!(
            "`{key}` in the {field} of {} is not text",
            body.title()
        ))
        .hint("put the value in quotes")
}

code! {
    INVALID_METADATA {
        name: "invalid-metadata",
        severity: Error,
        waivable: false,
        finds: "An object's labels or annotations are not a map, or have a key or a label's value \
                that Kubernetes does not allow.",
        why: "The API server would refuse the object, and the sync would fail.",
        example: "
            # zone.yaml
            overlays: [settings]
            # overlays/settings/overlay.yaml
            resources: [settings.yaml]
            # overlays/settings/settings.yaml
            apiVersion: v1
            kind: ConfigMap
            metadata:
              name: settings
              labels: { owner: Platform team }
        ",
        fix: "Use up to 63 letters, digits and `-_.`, with a letter or a digit at each end. Free \
              text belongs in an annotation's value.",
    }
}

/// `field` is `labels` or `annotations`.
fn check_metadata_map(
    object: &Object,
    field: &str,
    is_valid_value: fn(&str) -> bool,
    findings: &mut Findings,
) {
    let body = &object.body;
    let map = &body["metadata"][field];
    let map_pointer = || pointer::child("/metadata", field);

    if !map.is_null() && !map.is_object() {
        let finding = INVALID_METADATA
            .finding(format!("the {field} of {} are not a map", body.title()))
            .hint("write `key: value`");
        findings.push(object.locate(&map_pointer(), finding));
    }

    for (key, value) in map.entries() {
        let finding = match value.as_str() {
            Some(text) if names::is_label_key(key) && is_valid_value(text) => continue,
            Some(_) => INVALID_METADATA
                .finding(format!(
                    "`{key}` is invalid in the {field} of {}",
                    body.title()
                ))
                .hint("use up to 63 of letters, digits and `-_.`"),
            None => not_text(body, field, key),
        };
        findings.push(object.locate(&pointer::child(&map_pointer(), key), finding));
    }
}
