//! Runs the rules of `zonegen lint` on what zonegen itself puts in an environment's namespace.

use crate::compile::layout::Folder;
use crate::compile::unit::Unit;
use crate::kube::kinds;
use crate::rules::{self, Surroundings};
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
        // The policies are for the apps' pods, and a build does not see their charts.
        has_every_pod: false,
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

/// What the rules need to know of an environment to judge manifests that go into it.
pub fn surroundings<'a>(
    zone: &'a Zone,
    environment: &Environment,
    unit: &'a Unit,
) -> Surroundings<'a> {
    let present = unit.below(Folder::Namespace).map(|object| &object.body);
    let project = unit.find(kinds::APP_PROJECT, &environment.id);
    Surroundings {
        present: present.collect(),
        level: environment.pod_security,
        kubernetes_minor: zone.cluster_of(environment).kubernetes.minor,
        project: project.map(|project| &project.body),
        has_every_pod: true,
        sidecar: zone.sidecar_of(environment),
        guards: zone
            .cluster_of(environment)
            .guards_in(&environment.namespace),
    }
}
