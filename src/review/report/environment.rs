//! What the report says of an environment. The quota, the roles and the order of a sync are read
//! from its final objects, so they show what overlays did.

use std::collections::{BTreeMap, HashMap};

use serde::{Serialize, Serializer};

use super::graph::Edge;
use super::zone::HoldFacts;
use crate::compile::layout::Folder;
use crate::compile::object::Object;
use crate::compile::unit::Unit;
use crate::kube::annotations::{is_hook, wave};
use crate::kube::{Lenient, Manifest, kinds};
use crate::zone::model::{App, Environment, Zone};

#[derive(Serialize)]
pub struct EnvironmentFacts<'a> {
    /// `project/environment`.
    name: String,
    description: Option<&'a str>,
    cluster: &'a str,
    namespace: &'a str,
    /// The Pod Security level.
    level: String,
    /// Why the level is below `restricted`.
    reason: Option<&'a str>,
    /// Of `paused`, `observed` and `freezes`, as words that a search finds.
    states: Vec<&'static str>,
    #[serde(flatten)]
    holds: HoldFacts,
    /// The settings that are switched on.
    marks: Vec<&'static str>,
    /// As `memory 4Gi`.
    quota: Vec<String>,
    roles: Vec<ProjectRole<'a>>,
    /// The sync waves of the namespace's own Application.
    waves: Vec<Wave>,
    apps: Vec<AppFacts<'a>>,
    flows: Vec<Edge<'a>>,
}

/// A role of the environment's AppProject.
struct ProjectRole<'a> {
    name: &'a str,
    groups: Vec<&'a str>,
}

/// As the pair `[name, groups]`.
impl Serialize for ProjectRole<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.name, &self.groups).serialize(serializer)
    }
}

#[derive(Serialize)]
struct AppFacts<'a> {
    name: &'a str,
    source: String,
    autosync: bool,
    /// The sync waves of the hooks that zonegen makes for the app.
    waves: Vec<Wave>,
}

/// The objects that Argo CD applies together.
#[derive(Serialize)]
struct Wave {
    hook: bool,
    wave: i64,
    /// As `Kind/name`.
    objects: Vec<String>,
}

impl<'a> EnvironmentFacts<'a> {
    pub fn new(
        zone: &'a Zone,
        environment: &'a Environment,
        unit: &'a Unit,
        flows: Vec<Edge<'a>>,
    ) -> Self {
        let mut hooks: HashMap<&str, Vec<&Object>> = HashMap::new();
        for hook in unit.below(Folder::AllHooks) {
            let (folder, _) = hook.file.rsplit_once('/').unwrap_or_default();
            hooks.entry(folder).or_default().push(hook);
        }

        let reason = environment.pod_security_reason.as_ref();
        Self {
            name: environment.reference(),
            description: environment.description.as_deref(),
            cluster: &zone.cluster_of(environment).name,
            namespace: &environment.namespace,
            level: if environment.is_observed {
                "not enforced".to_owned()
            } else {
                environment.pod_security.to_string()
            },
            reason: reason.map(|reason| reason.as_str()),
            states: states(environment),
            holds: HoldFacts::new(&environment.holds),
            marks: marks(environment),
            quota: quota(unit),
            roles: roles(environment, unit),
            waves: waves(unit.below(Folder::Namespace)),
            apps: environment
                .apps
                .iter()
                .map(|app| AppFacts::new(environment, app, &hooks))
                .collect(),
            flows,
        }
    }
}

impl<'a> AppFacts<'a> {
    /// `hooks` are the environment's, by their folder.
    fn new(environment: &Environment, app: &'a App, hooks: &HashMap<&str, Vec<&Object>>) -> Self {
        let own_hooks = hooks.get(&*Folder::Hooks { app: &app.name }.path());
        let source = &app.source;
        Self {
            name: &app.name,
            source: format!("{} {} at {}", source.repo, source.location, source.revision),
            autosync: app.autosync
                && !environment.is_observed
                && environment.holds.paused.is_none(),
            waves: waves(own_hooks.into_iter().flatten().copied()),
        }
    }
}

fn states(environment: &Environment) -> Vec<&'static str> {
    let mut states = Vec::new();
    if environment.holds.paused.is_some() {
        states.push("paused");
    }
    if environment.is_observed {
        states.push("observed");
    }
    if !environment.holds.freezes.is_empty() {
        states.push("freezes");
    }
    states
}

fn marks(environment: &Environment) -> Vec<&'static str> {
    let mut marks = Vec::new();
    if environment.protected {
        marks.push("protected");
    }
    if environment.strict {
        marks.push("strict");
    }
    if environment.allow_sops_secrets {
        marks.push("may ship SopsSecrets");
    }
    marks
}

/// Each amount of the quota, as `memory 4Gi`. The limits are left out, since they repeat the
/// requests.
fn quota(unit: &Unit) -> Vec<String> {
    let Some(quota) = unit.find(kinds::RESOURCE_QUOTA, "quota") else {
        return Vec::new();
    };

    let mut amounts = Vec::new();
    for (resource, amount) in quota.body["spec"]["hard"].entries() {
        if !resource.starts_with("limits.") {
            let resource = resource.trim_start_matches("requests.");
            amounts.push(format!("{resource} {}", amount.text()));
        }
    }
    amounts
}

fn roles<'a>(environment: &Environment, unit: &'a Unit) -> Vec<ProjectRole<'a>> {
    let Some(project) = unit.find(kinds::APP_PROJECT, &environment.id) else {
        return Vec::new();
    };

    project.body["spec"]["roles"]
        .items()
        .iter()
        .map(|role| ProjectRole {
            name: role["name"].text(),
            groups: role["groups"].items().iter().map(Lenient::text).collect(),
        })
        .collect()
}

/// The objects of a folder in the order of a sync: the waves of hooks, then the others.
fn waves<'a>(objects: impl Iterator<Item = &'a Object>) -> Vec<Wave> {
    let mut waves = BTreeMap::new();
    for object in objects {
        let (hook, wave) = (is_hook(&object.body), wave(&object.body));
        let together = waves.entry((!hook, wave)).or_insert(Wave {
            hook,
            wave,
            objects: Vec::new(),
        });
        together.objects.push(object.body.title());
    }
    waves.into_values().collect()
}
