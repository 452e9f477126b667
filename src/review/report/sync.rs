//! An environment's Applications: what each deploys from, and the order of a sync.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use serde_json::Value;

use super::workload::Contents;
use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::annotations::{ARGO_HOOK, HELM_HOOK, is_hook, wave};
use crate::kube::{Lenient, Manifest, app_project, application, kinds};
use crate::review::rendered::Application;
use crate::text::redact;
use crate::zone::model::{Environment, Zone};

#[derive(Serialize)]
pub struct ApplicationFacts<'a> {
    /// The app's name, or `namespace`.
    name: &'a str,
    /// Applications of one wave sync at the same time.
    wave: i64,
    /// Without the target itself, and so empty for the namespace's own.
    sources: Vec<String>,
    autosync: bool,
    /// The order of the objects that zonegen makes for it.
    steps: Vec<Step>,
    #[serde(flatten)]
    contents: Contents,
}

/// The objects that Argo CD applies together.
#[derive(Serialize)]
struct Step {
    phase: Phase,
    /// When they run, if they are hooks.
    hook: Option<String>,
    wave: i64,
    /// As `Kind/name`.
    objects: Vec<String>,
}

/// In the order of a sync.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Phase {
    Before,
    During,
    After,
}

/// In the order of their waves. `rendered` are the apps, if their sources were read.
pub fn applications<'a>(
    zone: &Zone,
    environment: &Environment,
    unit: &'a Unit,
    rendered: &[Application],
) -> Vec<ApplicationFacts<'a>> {
    let rendered: HashMap<&str, &Application> =
        rendered.iter().map(|app| (app.body.name(), app)).collect();
    let unit_folder = format!("{}/{}", zone.target.path, unit.folder);
    let built = by_folder(unit);
    let prefix = environment.application_name("");

    let mut applications = Vec::new();
    for object in unit.below(Folder::ArgoCd) {
        let body = &object.body;
        if !body.is(kinds::APPLICATION) {
            continue;
        }

        let mut sources = Vec::new();
        let mut objects = Vec::new();
        for source in app_project::sources(&body["spec"]) {
            match source["path"].text().strip_prefix(&unit_folder) {
                Some(folder) if source["repoURL"] == zone.target.repo.value => {
                    objects.extend(built.get(folder).into_iter().flatten());
                }
                _ => sources.push(describe_source(source)),
            }
        }
        applications.push(ApplicationFacts {
            name: body.name().strip_prefix(&prefix).unwrap_or(body.name()),
            wave: wave(body),
            autosync: application::automation(body).is_some(),
            steps: steps(&objects),
            contents: match rendered.get(body.name()) {
                Some(rendered) => Contents::of_rendered(rendered),
                None if sources.is_empty() => Contents::whole(objects.into_iter()),
                None => Contents::partial(objects.into_iter()),
            },
            sources,
        });
    }
    applications.sort_by_key(|application| application.wave);
    applications
}

/// Each object under every folder that it is below.
fn by_folder<'a>(unit: &'a Unit) -> HashMap<&'a str, Vec<&'a Value>> {
    let mut folders: HashMap<&str, Vec<&Value>> = HashMap::new();
    for object in &unit.objects {
        let mut path: &str = &object.file;
        while let Some((folder, _)) = path.rsplit_once('/') {
            folders.entry(folder).or_default().push(&object.body);
            path = folder;
        }
    }
    folders
}

fn describe_source(source: &Value) -> String {
    let (repo, revision) = (source["repoURL"].text(), source["targetRevision"].text());
    let description = match source["chart"].as_str().or(source["path"].as_str()) {
        Some(location) => format!("{location} of {repo} at {revision}"),
        None => format!("values from {repo} at {revision}"),
    };
    redact(&description)
}

/// PreSync hooks, then the sync itself, then the hooks that follow it.
fn steps(objects: &[&Value]) -> Vec<Step> {
    let mut steps = BTreeMap::new();
    for object in objects {
        let (hook, wave) = (hook_of(object), wave(object));
        let phase = match hook {
            Some(hook) if hook.contains("PreSync") || hook.contains("pre-") => Phase::Before,
            None | Some("Sync") => Phase::During,
            Some(_) => Phase::After,
        };
        let step = steps.entry((phase, wave, hook)).or_insert_with(|| Step {
            phase,
            hook: hook.map(str::to_owned),
            wave,
            objects: Vec::new(),
        });
        step.objects.push(object.title());
    }
    steps.into_values().collect()
}

fn hook_of(object: &Value) -> Option<&str> {
    if !is_hook(object) {
        return None;
    }
    match object.annotation(ARGO_HOOK) {
        "" => Some(object.annotation(HELM_HOOK)),
        hook => Some(hook),
    }
}
