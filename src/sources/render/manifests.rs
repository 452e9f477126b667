//! Reads manifests as Argo CD does, from a file or from what a program printed.

use serde_json::Value;

use crate::kube::Manifest;
use crate::review::rendered::RenderedObject;
use crate::text::{Error, Finding, Result, Source, error, yaml};

/// The objects in a file. `template_at` says where the one that starts at an offset came from.
pub fn read(
    file: Source,
    template_at: impl Fn(&str, usize) -> String,
) -> Result<Vec<RenderedObject>> {
    let mut objects = Vec::new();
    for document in yaml::parse_as_kubernetes(file.private()).map_err(in_words)? {
        let span = &document.span;
        let template = template_at(span.source().text(), span.range().start);
        let mut manifest = document.to_value();
        make_whole_numbers_integers(&mut manifest);
        if manifest.kind().is_empty() {
            let message =
                format!("{template} has a document with no `kind`, which Argo CD refuses");
            return Err(error(message).into());
        }
        for body in unlisted(manifest) {
            objects.push(RenderedObject::new(body, template.clone()));
        }
    }
    Ok(objects)
}

/// Helm prints a million as `1e+06`, which Argo CD sends on as `1000000`.
fn make_whole_numbers_integers(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number
                .as_f64()
                .and_then(|float| float.to_string().parse::<i64>().ok())
            {
                *number = whole.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(make_whole_numbers_integers),
        Value::Object(fields) => fields.values_mut().for_each(make_whole_numbers_integers),
        _ => {}
    }
}

/// The items of a list, or else the manifest itself.
fn unlisted(manifest: Value) -> Vec<Value> {
    match manifest.get("items") {
        Some(Value::Array(items)) => items
            .iter()
            .map(|item| with_kind_of(&manifest, item))
            .collect(),
        Some(Value::Null) if manifest.get("spec").is_none() => Vec::new(),
        _ => vec![manifest],
    }
}

/// The items of a `SecretList` need not say that they are Secrets.
fn with_kind_of(list: &Value, item: &Value) -> Value {
    let mut item = item.clone();
    if item.is_object() && item.kind().is_empty() && item["apiVersion"].is_null() {
        item["apiVersion"] = list["apiVersion"].clone();
        item["kind"] = list.kind().trim_end_matches("List").into();
    }
    item
}

/// A fault in a source's file as one of the source, with its place in the message: the file is in no
/// checkout of the user's, and may hold secrets.
pub fn in_words(fault: Error) -> Error {
    let describe = |finding: Finding| {
        let message = finding.redact(&finding.message);
        match finding.span() {
            Some(span) => error(format!("{span}: {message}")),
            None => error(message),
        }
    };
    Vec::from_iter(fault.findings.into_iter().take(1).map(describe)).into()
}
