//! The checks on a unit's final objects. They run after overlays, and blame whatever last touched the field.

mod guards;
mod manifests;
mod projects;

use std::collections::HashMap;

use serde_json::Value;

pub use projects::platform;

use crate::compile::layout::Folder;
use crate::compile::object::{Object, Scope, Unit};
use crate::kube::Manifest;
use crate::kube::kinds;
use crate::rules::{self, Surroundings};
use crate::text::{Findings, Span, error};
use crate::zone::model::{Environment, Zone};

pub fn unit(zone: &Zone, unit: &Unit, findings: &mut Findings) {
    unit.objects
        .iter()
        .for_each(|object| manifests::check(object, findings));
    projects::check(zone, unit, findings);
    match unit.scope {
        Scope::Environment(environment) => {
            guards::environment(zone, environment, unit, findings);
            lint_environment(zone, environment, unit, findings);
        }
        Scope::Cluster(cluster) => guards::cluster(cluster, unit, findings),
        Scope::Zone => guards::zone(zone, unit, findings),
    }
}

/// An environment as its apps' manifests find it.
pub fn surroundings<'a>(
    zone: &Zone,
    environment: &Environment,
    unit: &'a Unit,
) -> Surroundings<'a> {
    Surroundings {
        present: unit
            .below(Folder::Namespace)
            .map(|object| &object.body)
            .collect(),
        level: environment.pod_security,
        kubernetes_minor: zone.cluster_of(environment).kubernetes.minor,
        project: unit
            .find(kinds::APP_PROJECT, &environment.id)
            .map(|project| &project.body),
        has_every_pod: true,
    }
}

/// `zonegen lint` on our own output: the namespace's objects, then each app's hooks.
fn lint_environment(zone: &Zone, environment: &Environment, unit: &Unit, findings: &mut Findings) {
    let around = Surroundings {
        project: None,
        has_every_pod: false,
        ..surroundings(zone, environment, unit)
    };
    let hooks = environment
        .apps
        .iter()
        .filter(|app| app.migration.is_some())
        .map(|app| Folder::Hooks { app: &app.name });
    for folder in [Folder::Namespace].into_iter().chain(hooks) {
        let objects: Vec<&Object> = unit.below(folder).collect();
        let bodies: Vec<&Value> = objects.iter().map(|object| &object.body).collect();
        for finding in rules::lint(&bodies, &around) {
            let object = objects[finding.object];
            if finding.code == "configmap-credential" {
                object
                    .cause(&finding.pointer)
                    .span()
                    .inspect(|span| span.conceal());
            }
            let found = error(format!("{} [{}]", finding.message, finding.code)).hint(finding.hint);
            findings.push(object.blame(&finding.pointer, found));
        }
    }
}

/// An object's cluster, namespace, group and `Kind/name`.
pub type Identity = (usize, String, String, String);

/// The unit's objects that another unit could also hold. Duplicates within the unit are reported here.
pub fn identities(
    zone: &Zone,
    unit: &Unit,
    findings: &mut Findings,
) -> Vec<(Identity, Option<Span>)> {
    let (cluster, own) = match unit.scope {
        Scope::Zone => (zone.argocd.cluster, None),
        Scope::Cluster(cluster) => (cluster.index, None),
        Scope::Environment(environment) => {
            (environment.cluster, Some(environment.namespace.as_str()))
        }
    };
    // The console's baselines have no namespace until Argo CD gives them one.
    let objects = || {
        unit.objects
            .iter()
            .filter(|object| !object.file.starts_with("console/"))
    };
    let identify = |object: &Object| {
        let cluster = if object.file.starts_with("argocd/") {
            zone.argocd.cluster
        } else {
            cluster
        };
        let identity = (
            cluster,
            namespace(object).to_owned(),
            object.body.group().to_owned(),
            object.body.title(),
        );
        (identity, object.origin("").span().cloned())
    };
    let is_own = |object: &&Object| Some(namespace(object)) == own;
    duplicates(objects().filter(is_own).map(identify), findings);
    objects()
        .filter(|object| !is_own(object))
        .map(identify)
        .collect()
}

/// The API server ignores the namespace of a cluster-scoped object.
fn namespace(object: &Object) -> &str {
    if crate::kube::kinds::is_cluster_scoped(&object.body) {
        ""
    } else {
        object.body.namespace()
    }
}

pub fn duplicates(
    identities: impl IntoIterator<Item = (Identity, Option<Span>)>,
    findings: &mut Findings,
) {
    let mut seen = HashMap::new();
    for (identity, span) in identities {
        let title = identity.3.clone();
        // What has no name is refused elsewhere.
        if let Some(first) = seen
            .insert(identity, span.clone())
            .filter(|_| !title.ends_with('/'))
        {
            let hint = "rename one; patch a generated object instead of adding it; attach a cluster-wide one to its cluster";
            let mut places = [(span, ""), (first, "also made here")]
                .into_iter()
                .filter_map(|(it, label)| Some((it?, label)))
                .collect::<Vec<_>>();
            places.dedup_by(|a, b| a.0 == b.0);
            let twice = error(format!("{title} would be defined twice")).hint(hint);
            findings.push(
                places
                    .iter()
                    .fold(twice, |twice, (span, label)| twice.also(span, *label)),
            );
        }
    }
}
