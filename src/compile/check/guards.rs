//! The guarantees that no overlay may take away.

use serde_json::json;

use crate::compile::generate::{self};
use crate::compile::object::{Object, Unit};
use crate::kube::annotations::{ARGO_HOOK, HELM_HOOK};
use crate::kube::{Kind, kinds};
use crate::kube::{Level, Manifest, POD_SECURITY};
use crate::text::pointer;
use crate::text::{Findings, error};
use crate::zone::model::{Cluster, Environment, Zone};
use crate::zone::names::{ENVIRONMENT_SET, PLATFORM_PROJECT, PLATFORM_SET, PROJECT_LABEL};

pub fn environment(zone: &Zone, environment: &Environment, unit: &Unit, findings: &mut Findings) {
    let object = namespace(
        zone.cluster_of(environment),
        &environment.namespace,
        environment.pod_security,
        unit,
        findings,
    );
    if let Some(object) = object
        .filter(|it| it.body["metadata"]["labels"][PROJECT_LABEL] != environment.project.value)
    {
        let lost = error(format!(
            "{} has lost the label that the guardrails know it by",
            object.body.title()
        ));
        findings.push(object.blame(
            "/metadata/labels/zonegen~1project",
            lost.hint("leave `zonegen/project` as it is"),
        ));
    }
    if let Some(policy) = require(unit, kinds::NETWORK_POLICY, "default-deny", findings) {
        stays(policy, findings);
        if policy.body["spec"] != json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]}) {
            let open = error(format!(
                "default-deny no longer closes {}",
                environment.namespace
            ));
            findings.push(policy.blame(
                "/spec",
                open.hint("narrow the patch's target; allow traffic in a policy of its own"),
            ));
        }
    }
    unit.objects
        .iter()
        .filter(|object| object.file == "namespace/claims.yaml")
        .for_each(|claim| stays(claim, findings));
    require(
        unit,
        kinds::APPLICATION,
        &environment.application("namespace"),
        findings,
    );
}

pub fn cluster(cluster: &Cluster, unit: &Unit, findings: &mut Findings) {
    for addon in &cluster.addons {
        namespace(
            cluster,
            &addon.namespace,
            addon.pod_security,
            unit,
            findings,
        );
    }
}

/// Without these, Argo CD would delete every environment or lose the zone.
pub fn zone(zone: &Zone, unit: &Unit, findings: &mut Findings) {
    require(unit, kinds::APPLICATION, &zone.root_application(), findings);
    require(unit, kinds::APP_PROJECT, PLATFORM_PROJECT, findings);
    for set in [PLATFORM_SET, ENVIRONMENT_SET]
        .into_iter()
        .filter_map(|name| require(unit, kinds::APPLICATION_SET, name, findings))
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
            findings.push(set.blame(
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
    findings: &mut Findings,
) -> Option<&'a Object> {
    let object = require(unit, kinds::NAMESPACE, name, findings)?;
    if object.is_users_work() {
        stays(object, findings);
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
            findings.push(object.blame(&pointer::child("/metadata/labels", key), gone.hint(hint)));
        }
    }
    Some(object)
}

fn require<'a>(
    unit: &'a Unit,
    kind: Kind,
    name: &str,
    findings: &mut Findings,
) -> Option<&'a Object> {
    let found = unit.find(kind, name);
    if found.is_none() {
        let title = format!("{}/{name}", kind.name);
        let deleted = error(format!("{title} cannot be deleted")).hint("narrow the patch's target");
        findings.push(
            unit.deleted
                .iter()
                .filter(|it| it.id.is(kind) && it.id.name == name)
                .fold(deleted, |deleted, it| deleted.at(&it.patch)),
        );
    }
    found
}

/// Argo CD deletes every hook sooner or later, and whatever else is not marked to be kept.
fn stays(object: &Object, findings: &mut Findings) {
    let names_a_hook = [ARGO_HOOK, HELM_HOOK]
        .iter()
        .any(|it| !object.body.annotation(it).is_empty());
    if object.body.is_object() && (names_a_hook || !generate::is_kept(&object.body)) {
        let exposed = error(format!("Argo CD could delete {}", object.body.title()));
        findings.push(object.blame(
            "/metadata/annotations",
            exposed.hint("it must be no hook, and keep its sync options"),
        ));
    }
}
