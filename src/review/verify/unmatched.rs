//! Settings of an app that match nothing in what it renders to.

use serde_json::Value;
use wildmatch::WildMatch;

use crate::kube::{Lenient, Manifest};
use crate::review::rendered::Application;
use crate::rules::Located;
use crate::text::{Findings, Span, code};

code! {
    MATCHES_NOTHING {
        name: "matches-nothing",
        severity: Warning,
        waivable: true,
        finds: "An entry of an app's `images` or `ignoreDifferences` matches none of its objects.",
        why: "Nothing says so in Argo CD: the old image runs on, or the app stays out of sync.",
        example: "
            # zone.yaml
            projects:
              shop:
                apps:
                  api:
                    source: { type: directory }
                    ignoreDifferences: [{ kind: Configmap, jsonPointers: [/data] }]
            # api/chart/settings.yaml
            { apiVersion: v1, kind: ConfigMap, metadata: { name: settings } }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Name the image as the manifests do. Give the object's kind, and its `group` unless that \
              is the core one.",
    }
}

pub fn check(application: &Application, findings: &mut Findings) {
    if !application.failures.is_empty() {
        return;
    }
    let Some(app) = application.objects.iter().find_map(Located::app) else {
        return;
    };
    let bodies = Vec::from_iter(application.objects.iter().map(Located::body));
    let mut report = |span: &Span, message: String, hint: &str| {
        // A preset serves apps of many kinds.
        if span.inclusion().is_none() {
            let finding = MATCHES_NOTHING.finding(message).at(span).hint(hint);
            findings.push(finding.in_part(&application.part));
        }
    };

    for set in &app.source.images {
        let image = &set.image.pulled;
        if !bodies.iter().any(|body| has_text(body, image)) {
            let message = format!("nothing gets the image {image}");
            let hint = "write `old=new:tag`, with the name that the manifests have as `old`";
            report(&set.argument.span, message, hint);
        }
    }
    for entry in &app.ignored_differences {
        if !bodies.iter().any(|body| is_about(entry, body)) {
            let message = format!("this matches no {} of app `{}`", entry.kind(), app.name);
            report(
                &entry.span,
                message,
                "correct its `group`, `kind` or `name`",
            );
        }
    }
}

/// A kustomization can be told to set an image in any field, and not only in a container's.
fn has_text(value: &Value, wanted: &str) -> bool {
    match value {
        Value::String(text) => text.contains(wanted),
        Value::Array(items) => items.iter().any(|item| has_text(item, wanted)),
        Value::Object(fields) => fields.values().any(|field| has_text(field, wanted)),
        _ => false,
    }
}

/// Whether an entry of `ignoreDifferences` is about the object.
pub fn is_about(entry: &Value, object: &Value) -> bool {
    let matches = |key: &str, own: &str| WildMatch::new(entry[key].text()).matches(own);
    matches("group", object.group())
        && matches("kind", object.kind())
        && (entry["name"].is_null() || matches("name", object.name()))
}
