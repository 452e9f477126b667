//! An object's kind, name, labels and annotations, whose rules hold with or without a schema.

use serde_json::Value;

use super::Report;
use crate::kube::names::{self, MAX_LABEL, NameRule};
use crate::kube::{Lenient, Manifest, kinds};
use crate::rules::INVALID_MANIFEST;
use crate::text::{Finding, code, pointer};

/// Returns whether the object has a kind, by which its schema can be found.
pub fn check(report: &mut Report) -> bool {
    let kind = report.object.body().kind();
    let is_one_word = kind.chars().all(|letter| letter.is_ascii_alphanumeric());
    if !is_one_word || !kind.starts_with(char::is_uppercase) {
        let finding = INVALID_MANIFEST
            .finding(format!("`{kind}` is not a kind"))
            .hint("write it as the API does, such as `ConfigMap`");
        report.add("/kind", finding);
        return false;
    }

    check_name(report);
    check_namespace(report);
    check_config_map_data(report);
    check_metadata_map("labels", names::is_label_key, names::is_label_value, report);
    check_metadata_map(
        "annotations",
        names::is_annotation_key,
        |_any_text| true,
        report,
    );
    true
}

/// Whether this file judges the field, so that its schema would only say the same again.
pub fn has_own_check(body: &Value, at: &str) -> bool {
    let is_not_text = || body.pointer(at).is_some_and(|value| !value.is_string());
    body.is(kinds::CONFIG_MAP) && at.starts_with("/data/") && is_not_text()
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

fn check_name(report: &mut Report) {
    let body = report.object.body();
    let name = body.name();
    let has_generated_name = name.is_empty() && body["metadata"]["generateName"].is_string();
    let rule = NameRule::of(body);

    // A Job's pods get its name as a label.
    let finding = if name.len() > MAX_LABEL && body.is(kinds::JOB) {
        let title = body.title();
        INVALID_NAME
            .finding(format!(
                "the name of {title} has more than {MAX_LABEL} characters"
            ))
            .hint("shorten it, or its app's")
    } else if has_generated_name || rule.accepts(name) {
        return;
    } else {
        INVALID_NAME
            .finding(format!("{} has an invalid name", body.title()))
            .hint(rule.hint())
    };
    report.add("/metadata/name", finding);
}

fn check_namespace(report: &mut Report) {
    let body = report.object.body();
    let namespace = body.namespace();
    if namespace.is_empty() || names::is_dns_label(namespace) || kinds::is_cluster_scoped(body) {
        return;
    }
    let finding = INVALID_NAME.finding(format!("{} has an invalid namespace", body.title()));
    report.add(
        "/metadata/namespace",
        finding.hint(NameRule::DnsLabel.hint()),
    );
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

fn check_config_map_data(report: &mut Report) {
    let body = report.object.body();
    if !body.is(kinds::CONFIG_MAP) {
        return;
    }
    for (key, value) in body["data"].entries() {
        if !value.is_string() && !value.is_null() {
            report.add(&pointer::child("/data", key), not_text(body, "data", key));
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
    field: &str,
    is_valid_key: fn(&str) -> bool,
    is_valid_value: fn(&str) -> bool,
    report: &mut Report,
) {
    let body = report.object.body();
    let map = &body["metadata"][field];
    let map_pointer = || pointer::child("/metadata", field);

    if !map.is_null() && !map.is_object() {
        let finding = INVALID_METADATA
            .finding(format!("the {field} of {} are not a map", body.title()))
            .hint("write `key: value`");
        report.add(&map_pointer(), finding);
    }

    for (key, value) in map.entries() {
        let finding = if !value.is_string() && !value.is_null() {
            not_text(body, field, key)
        } else if is_valid_key(key) && is_valid_value(value.text()) {
            continue;
        } else {
            INVALID_METADATA
                .finding(format!(
                    "`{key}` is invalid in the {field} of {}",
                    body.title()
                ))
                .hint("use up to 63 of letters, digits and `-_.`")
        };
        report.add(&pointer::child(&map_pointer(), key), finding);
    }
}
