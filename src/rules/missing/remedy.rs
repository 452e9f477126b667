//! The lines that declare a Secret which a pod lacks.

use serde_json::json;

use crate::kube::Lenient;
use crate::rules::Holder;
use crate::rules::install::{Install, Workload};
use crate::rules::needs::{Need, Purpose};
use crate::text::finding::{Edit, Remedy};

/// The keys that the pod asks for by name. Of a Secret that is mounted whole, those whose files its
/// variables or its mounts name.
pub fn keys_read<'a>(need: &Need<'a>, workload: &Workload<'a>) -> Vec<&'a str> {
    let (Purpose::Volume(volume), []) = (need.purpose, &need.keys[..]) else {
        return need.keys.iter().map(|key| key.text()).collect();
    };
    let mut volumes = workload.pod.value["spec"]["volumes"].items().iter();
    let mounted = volumes
        .find(|other| other["name"] == volume)
        .unwrap_or_default();
    // Where several objects are projected into one folder, any of them may have the file.
    let mut sources = mounted["projected"]["sources"].items().iter();
    if sources.any(|source| source["secret"]["name"] != need.name) {
        return Vec::new();
    }

    let mut keys = Vec::new();
    for container in workload.containers.iter().map(|container| container.value) {
        for mount in container["volumeMounts"]
            .items()
            .iter()
            .filter(|mount| mount["name"] == volume)
        {
            let folder = format!("{}/", mount["mountPath"].text().trim_end_matches('/'));
            let values = container["env"]
                .items()
                .iter()
                .map(|variable| variable["value"].text());
            keys.extend(values.filter_map(|value| value.strip_prefix(&folder)));
            keys.extend(mount["subPath"].as_str());
        }
    }
    keys.retain(|key| !key.is_empty() && !key.contains(['/', ' ', '$']));
    keys
}

/// A password can be drawn, if all that must know it read it from this Secret.
pub fn declare_key(secret: &str, key: &str, install: &Install) -> Option<Remedy> {
    let Holder::Environment(environment) = install.surroundings.holder else {
        return None;
    };
    let mut own = environment.secrets.iter();
    if own.any(|known| known.name.value == secret && known.is_shared()) {
        return None;
    }
    let lowered = key.to_ascii_lowercase();
    let (origin, guess) = if lowered.contains("password") || lowered.contains("cookie") {
        (
            json!({"generate": 32}),
            "it is new; if a server or another Secret has this password already, write `manual`",
        )
    } else {
        (
            json!("manual"),
            "you have the value, and give it with `zonegen secret set`",
        )
    };
    let keys = ["secrets", secret, "keys", key];
    Some(Remedy::new(environment.reference(), &keys, Edit::Set(origin)).guessing(guess))
}
