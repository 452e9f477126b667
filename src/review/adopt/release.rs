//! An app from the record that Helm keeps of a release, in a Secret for each of its revisions.

use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use super::{Found, Subject, USE_A_SECRET, values};
use crate::kube::Lenient;
use crate::review::live::RELEASE_RECORD;
use crate::zone::names::UNKNOWN_REPO;

/// A record has at most 1 MiB before it is unpacked.
const MOST_BYTES: u64 = 64 << 20;

pub(super) fn read(name: &str, subject: &Subject) -> Found {
    let mut records = Vec::from_iter(&subject.listing.objects);
    records.retain(|record| record["type"] == RELEASE_RECORD && label(record, "name") == name);
    records.sort_by_key(|record| label(record, "version").parse::<u64>().ok());

    let deployed = records
        .iter()
        .rfind(|record| label(record, "status") == "deployed");
    let Some(release) = deployed
        .or(records.last())
        .and_then(|record| decode(record))
    else {
        return Found::unknown(
            name,
            format!("no Secret has a record of the Helm release {name}"),
        );
    };

    let chart = &release["chart"]["metadata"];
    let known_repo = repository_of(chart["name"].text(), subject);
    let source = json!({
        "repo": known_repo.unwrap_or(UNKNOWN_REPO),
        "chart": chart["name"],
        "revision": chart["version"],
        "type": "helm",
        "releaseName": name,
    });
    let mut found = Found::new(name, source);
    found.values = release["config"].clone();
    found.secret_templates = secret_templates(&release);
    for place in values::made_up(&release, name, subject.listing) {
        found.gaps.push(format!(
            "the chart made up {place}, and under Argo CD would make up another; {USE_A_SECRET}"
        ));
    }

    if known_repo.is_some() {
        let guess = "its repository is a guess: another app has a chart of that name from there";
        found.gaps.push(guess.to_owned());
    }
    if let Some(newest) = records
        .last()
        .filter(|newest| label(newest, "status") != "deployed")
    {
        let status = label(newest, "status");
        found.gaps.push(format!(
            "the release's newest revision is {status}, and the draft is of the last good one"
        ));
    }
    if let Some(hook) = install_hook(&release) {
        found.gaps.push(format!(
            "Argo CD would run its install hook {hook} again, at each sync"
        ));
    }
    found
}

pub fn handover(release: &str, namespace: &str) -> String {
    format!(
        "Never run `helm uninstall {release}`. Once Argo CD has synced it, have Helm forget it:\n\
         kubectl -n {namespace} delete secret,configmap -l owner=helm,name={release}"
    )
}

fn label<'a>(record: &'a Value, key: &str) -> &'a str {
    record["metadata"]["labels"][key].text()
}

/// Helm compresses JSON and writes that in base64, and the Secret's `data` does so once more.
fn decode(record: &Value) -> Option<Value> {
    let stored = BASE64_STANDARD
        .decode(record["data"]["release"].text())
        .ok()?;
    let compressed = BASE64_STANDARD.decode(stored).ok()?;
    let mut json = Vec::new();
    GzDecoder::new(&compressed[..])
        .take(MOST_BYTES)
        .read_to_end(&mut json)
        .ok()?;
    serde_json::from_slice(&json).ok()
}

/// The record has the templates of the chart, and not those of its dependencies.
fn secret_templates(release: &Value) -> String {
    let mut found = String::new();
    for template in release["chart"]["templates"].items() {
        let bytes = BASE64_STANDARD
            .decode(template["data"].text())
            .unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        if text.lines().any(|line| line.trim() == "kind: Secret") {
            found += &text;
        }
    }
    found
}

fn repository_of<'a>(chart: &str, subject: &Subject<'a>) -> Option<&'a str> {
    let apps = subject
        .zone
        .environments
        .iter()
        .flat_map(|environment| &environment.apps);
    let mut sources = apps.map(|app| &app.source);
    let same = sources.find(|source| {
        source.is_chart && source.location.value == chart && source.upstream != UNKNOWN_REPO
    })?;
    Some(&same.upstream)
}

/// A hook that Helm ran once, and would never run again. Argo CD knows no first install.
fn install_hook(release: &Value) -> Option<&str> {
    let has_event = |hook: &Value, end| {
        hook["events"]
            .items()
            .iter()
            .any(|event| event.text().ends_with(end))
    };
    let mut hooks = release["hooks"].items().iter();
    hooks.find(|hook| has_event(hook, "-install") && !has_event(hook, "-upgrade"))?["name"].as_str()
}
