//! The guarantees that no overlay may take away.

use serde_json::json;

use crate::diagnostic::{Diagnostics, error};
use crate::generate::{self, ENVIRONMENT_SET, PLATFORM_PROJECT, PLATFORM_SET, PROJECT_LABEL};
use crate::kube::annotations::{ARGO_HOOK, HELM_HOOK};
use crate::kube::{Level, Manifest, POD_SECURITY, pointer_step};
use crate::model::{Cluster, Environment, Zone};
use crate::object::{Object, Unit};

pub fn environment(zone: &Zone, environment: &Environment, unit: &Unit, errors: &mut Diagnostics) {
    let object = namespace(
        zone.cluster_of(environment),
        &environment.namespace,
        environment.pod_security,
        unit,
        errors,
    );
    if let Some(object) = object
        .filter(|it| it.body["metadata"]["labels"][PROJECT_LABEL] != environment.project.value)
    {
        let lost = error(format!(
            "{} has lost the label that the guardrails know it by",
            object.body.title()
        ));
        errors.push(object.blame(
            "/metadata/labels/zonegen~1project",
            lost.hint("leave `zonegen/project` as it is"),
        ));
    }
    if let Some(policy) = require(unit, "NetworkPolicy", "default-deny", errors) {
        stays(policy, errors);
        if policy.body["spec"] != json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}) {
            let open = error(format!(
                "default-deny no longer closes {}",
                environment.namespace
            ));
            errors.push(policy.blame(
                "/spec",
                open.hint("narrow the patch's target; allow traffic in a policy of its own"),
            ));
        }
    }
    unit.objects
        .iter()
        .filter(|object| object.file == "namespace/claims.yaml")
        .for_each(|claim| stays(claim, errors));
    require(
        unit,
        "Application",
        &environment.application("namespace"),
        errors,
    );
}

pub fn cluster(cluster: &Cluster, unit: &Unit, errors: &mut Diagnostics) {
    for addon in &cluster.addons {
        namespace(cluster, &addon.namespace, addon.pod_security, unit, errors);
    }
}

/// Without these, Argo CD would delete every environment or lose the zone.
pub fn zone(zone: &Zone, unit: &Unit, errors: &mut Diagnostics) {
    require(unit, "Application", &zone.root_application(), errors);
    require(unit, "AppProject", PLATFORM_PROJECT, errors);
    for set in [PLATFORM_SET, ENVIRONMENT_SET]
        .into_iter()
        .filter_map(|name| require(unit, "ApplicationSet", name, errors))
        .collect::<Vec<_>>()
    {
        let fields = ["/spec/generators", "/spec/template/metadata/name"];
        for field in fields
            .into_iter()
            .filter(|field| set.overlay_marks(field).next().is_some())
        {
            let moved = error(format!(
                "this would change which Applications {} makes",
                set.body.name()
            ));
            errors.push(set.blame(
                field,
                moved.hint("Argo CD would delete the others: leave its generators and names"),
            ));
        }
    }
}

fn namespace<'a>(
    cluster: &Cluster,
    name: &str,
    level: Level,
    unit: &'a Unit,
    errors: &mut Diagnostics,
) -> Option<&'a Object> {
    let object = require(unit, "Namespace", name, errors)?;
    if object.is_users_work() {
        stays(object, errors);
        let labels =
            generate::pod_security_labels(level, &format!("v{}", cluster.kubernetes.short()));
        let mut lost = labels
            .iter()
            .filter(|(key, value)| object.body["metadata"]["labels"][key] != **value);
        if let Some((key, _)) = lost
            .clone()
            .find(|(key, _)| **key == format!("{POD_SECURITY}/enforce"))
            .or(lost.next())
        {
            let gone = error(format!(
                "the Pod Security label `{key}` of Namespace/{name} is gone or changed"
            ));
            let hint = "patch single labels, not the whole map; lower the level with `podSecurity` in zone.yaml";
            errors.push(object.blame(
                &format!("/metadata/labels/{}", pointer_step(key)),
                gone.hint(hint),
            ));
        }
    }
    Some(object)
}

fn require<'a>(
    unit: &'a Unit,
    kind: &str,
    name: &str,
    errors: &mut Diagnostics,
) -> Option<&'a Object> {
    let found = unit.find(kind, name);
    if found.is_none() {
        let title = format!("{kind}/{name}");
        let deleted = error(format!("{title} cannot be deleted")).hint("narrow the patch's target");
        errors.push(
            unit.deleted
                .iter()
                .filter(|(it, _)| *it == title)
                .fold(deleted, |deleted, (_, span)| deleted.at(span)),
        );
    }
    found
}

/// Argo CD deletes every hook sooner or later, and whatever else is not marked to be kept.
fn stays(object: &Object, errors: &mut Diagnostics) {
    let names_a_hook = [ARGO_HOOK, HELM_HOOK]
        .iter()
        .any(|it| !object.body.annotation(it).is_empty());
    if object.body.is_object() && (names_a_hook || !generate::is_kept(&object.body)) {
        let exposed = error(format!("Argo CD could delete {}", object.body.title()));
        errors.push(object.blame(
            "/metadata/annotations",
            exposed.hint("it must be no hook, and keep its sync options"),
        ));
    }
}
