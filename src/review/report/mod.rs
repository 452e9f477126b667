//! The HTML report: the zone as JSON, and a page that draws one part of it at a time, so that its size does not matter.
//! The script sets users' text only as text, and the page's own policy forbids it any network.

mod graph;

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use serde_json::{Value, json};

use crate::compile::Compiler;
use crate::compile::layout::Folder;
use crate::compile::object::Unit;
use crate::kube::Manifest;
use crate::kube::annotations::{is_hook, wave};
use crate::kube::kinds;
use crate::text::Result;
use crate::zone::model::{Cluster, Environment, Secret, Zone};
use crate::zone::sealed::State;

/// `zones` come from [`describe`].
pub fn page(zones: &[String]) -> String {
    // Inside a script element, only `<` can end the data.
    let data = format!("[{}]", zones.join(",")).replace('<', "\\u003c");
    let (style, script) = (include_str!("page.css"), include_str!("page.js"));
    format!(
        include_str!("page.html"),
        style = style,
        data = data,
        script = script
    )
}

/// One zone as JSON text. Each environment becomes text at once, which is far smaller than its tree.
pub fn describe(compiler: &Compiler, states: Vec<(&Secret, State)>) -> Result<String> {
    let zone = &compiler.zone;
    let tenants: HashMap<_, _> = zone
        .environments
        .iter()
        .map(|it| ((it.cluster, it.namespace.as_str()), it))
        .collect();
    let environments = compiler.map_environments(|environment, unit| {
        let mut described = environment_facts(zone, environment, unit);
        described["flows"] = graph::flows(zone, &tenants, environment, unit);
        described.to_string()
    })?;
    let describe = |(secret, state)| secret_facts(zone, secret, &state).to_string();
    let secrets: Vec<String> = states.into_par_iter().map(describe).collect();
    let facts = json!({
        "name": zone.name.value,
        "description": zone.description,
        "repo": zone.target.repo.value,
        "branch": zone.target.branch,
        "clusters": zone.clusters.iter().map(|cluster| cluster_facts(zone, cluster)).collect::<Value>(),
    });
    Ok(format!(
        r#"{{"zone":{facts},"environments":[{}],"secrets":[{}]}}"#,
        environments.join(","),
        secrets.join(",")
    ))
}

fn cluster_facts(zone: &Zone, cluster: &Cluster) -> Value {
    let argocd = (cluster.name.value == zone.argocd_cluster().name.value).then(|| {
        json!([
            "Argo CD",
            zone.argocd.release.version,
            zone.argocd.namespace.value,
            "",
            zone.argocd.release.reason
        ])
    });
    let addons = cluster.addons.iter();
    let addons = addons.map(|it| {
        json!([
            it.name.value,
            it.release.version,
            it.namespace.value,
            it.pod_security.to_string(),
            it.release.reason
        ])
    });
    json!({
        "name": cluster.name.value,
        "kubernetes": cluster.kubernetes.to_string(),
        "distribution": cluster.distribution.to_string(),
        "server": cluster.server,
        "addons": argocd.into_iter().chain(addons).collect::<Value>(),
    })
}

fn environment_facts(zone: &Zone, environment: &Environment, unit: &Unit) -> Value {
    let waves = |folder: Folder| -> Value {
        let mut waves: BTreeMap<(bool, i64), Vec<String>> = BTreeMap::new();
        for body in unit.below(folder).map(|object| &object.body) {
            waves
                .entry((!is_hook(body), wave(body)))
                .or_default()
                .push(body.title());
        }
        waves
            .into_iter()
            .map(|((is_ordinary, wave), objects)| json!({"hook": !is_ordinary, "wave": wave, "objects": objects}))
            .collect()
    };
    let apps = environment.apps.iter().map(|app| {
        let source = &app.source;
        json!({
            "name": app.name.value,
            "source": format!("{} {} at {}", source.repo, source.location, source.revision),
            "autosync": app.autosync,
            "waves": waves(Folder::Hooks { app: &app.name }),
        })
    });
    let marks = [
        ("protected", environment.protected),
        ("strict", environment.strict),
        ("may ship SopsSecrets", environment.allow_sops_secrets),
    ];
    let hard = unit
        .find(kinds::RESOURCE_QUOTA, "quota")
        .map_or(&Value::Null, |quota| &quota.body["spec"]["hard"]);
    let quota = hard
        .entries()
        .filter(|(key, _)| !key.starts_with("limits."));
    let roles = unit
        .find(kinds::APP_PROJECT, &environment.id)
        .map_or(&[][..], |project| project.body["spec"]["roles"].items());
    json!({
        "name": environment.reference(),
        "description": environment.description,
        "cluster": zone.cluster_of(environment).name.value,
        "namespace": environment.namespace.value,
        "level": environment.pod_security.to_string(),
        "reason": environment.pod_security_reason.as_deref(),
        "marks": marks.iter().filter(|(_, is_set)| *is_set).map(|(mark, _)| *mark).collect::<Value>(),
        "quota": quota.map(|(key, amount)| format!("{} {}", key.trim_start_matches("requests."), amount.text())).collect::<Value>(),
        "roles": roles.iter().map(|role| json!([role["name"], role["groups"]])).collect::<Value>(),
        "waves": waves(Folder::Namespace),
        "apps": apps.collect::<Value>(),
    })
}

/// The recipients are the file's own, where there is one: they are who can really open it.
fn secret_facts(zone: &Zone, secret: &Secret, state: &State) -> Value {
    let recipients = state
        .file()
        .into_iter()
        .flat_map(|file| file.recipients())
        .map(|recipient| {
            let owner = zone
                .clusters
                .iter()
                .find(|it| it.own_recipients.iter().any(|it| it.as_str() == recipient));
            let is_declared = secret.recipients.iter().any(|it| it.as_str() == recipient);
            let role = owner.map_or_else(
                || if is_declared { "admin" } else { "removed" }.to_owned(),
                |it| format!("cluster {}", it.name),
            );
            format!("{role}: {}", crate::sops::abbreviate(recipient))
        });
    json!({"name": secret.reference, "state": state.word(), "keys": secret.sealed_keys(), "recipients": recipients.collect::<Value>()})
}
