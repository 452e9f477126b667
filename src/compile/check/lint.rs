//! Runs the rules of `zonegen lint` on what zonegen itself puts in an environment's namespace.

use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::kinds;
use crate::rules::{self, Extent, Holder, Surroundings};
use crate::text::{Findings, Severity};
use crate::zone::model::{Environment, Zone};

/// Lints each folder that one Application syncs: the namespace's, then each app's hooks.
pub fn check_environment(
    zone: &Zone,
    environment: &Environment,
    unit: &Unit,
    findings: &mut Findings,
) {
    let surroundings = Surroundings {
        // `app_projects` judges each folder by the AppProject of its own Application.
        project: None,
        extent: Extent::Built,
        ..surroundings(zone, environment, unit)
    };

    let mut folders = vec![Folder::Namespace];
    for app in &environment.apps {
        if app.migration.is_some() {
            folders.push(Folder::Hooks { app: &app.name });
        }
    }

    for folder in folders {
        for mut finding in rules::lint(unit.below(folder), &surroundings) {
            // `credentials` reports these, wherever they are.
            if *finding.code == rules::CONFIGMAP_CREDENTIAL {
                continue;
            }
            // zonegen publishes nothing that `lint` would fail, so a warning stops the build too.
            finding.severity = Severity::Error;
            findings.push(finding);
        }
    }
}

/// What the rules need to know of an environment to judge a chart that goes into it.
pub fn surroundings<'a>(
    zone: &'a Zone,
    environment: &'a Environment,
    unit: &'a Unit,
) -> Surroundings<'a> {
    let cluster = zone.cluster_of(environment);
    let present = unit.below(Folder::Namespace).map(|object| object as _);
    let project = unit.find(kinds::APP_PROJECT, &environment.id);
    Surroundings {
        holder: Holder::Environment(environment),
        present: present.collect(),
        cluster: Some(cluster),
        project: project.map(|project| &project.body),
        sidecar: zone.sidecar_of(environment),
        guards: cluster.guards_in(&environment.namespace),
        ..Surroundings::default()
    }
}
