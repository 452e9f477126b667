//! What no overlay may take away: the generated objects and fields that keep a namespace
//! restricted and closed, and keep Argo CD from deleting it.

use serde_json::json;

use super::application_sets;
use crate::compile::generate;
use crate::compile::layout::File;
use crate::compile::object::Object;
use crate::compile::unit::Unit;
use crate::kube::annotations::{ARGO_HOOK, HELM_HOOK, is_protected_from_deletion};
use crate::kube::{Kind, Labels, Level, Manifest, POD_SECURITY, WHOLE_OBJECT, kinds};
use crate::rules::Located;
use crate::text::{Findings, code, pointer};
use crate::zone::model::{Cluster, Environment, Zone};
use crate::zone::names::DEFAULT_DENY;
use crate::zone::names::{ENVIRONMENT_SET, PLATFORM_PROJECT, PLATFORM_SET, PROJECT_LABEL};

pub fn check_environment(
    zone: &Zone,
    environment: &Environment,
    unit: &Unit,
    findings: &mut Findings,
) {
    if let Some(namespace) =
        find_or_report(unit, kinds::NAMESPACE, &environment.namespace, findings)
    {
        let cluster = zone.cluster_of(environment);
        check_namespace(namespace, cluster, environment.pod_security, findings);
        check_project_label(namespace, environment, findings);
    }

    if let Some(policy) = find_or_report(unit, kinds::NETWORK_POLICY, DEFAULT_DENY, findings) {
        check_deletion_protection(policy, findings);
        check_default_deny(policy, environment, findings);
    }

    let claims_file = File::Claims.path();
    for object in &unit.objects {
        if object.file == claims_file {
            check_deletion_protection(object, findings);
        }
    }

    let application = environment.namespace_application_name();
    find_or_report(unit, kinds::APPLICATION, &application, findings);
}

pub fn check_cluster(cluster: &Cluster, unit: &Unit, findings: &mut Findings) {
    for addon in &cluster.addons {
        if let Some(namespace) = find_or_report(unit, kinds::NAMESPACE, &addon.namespace, findings)
        {
            check_namespace(namespace, cluster, addon.pod_security, findings);
        }
    }
}

/// Checks that the root Application, the add-ons' AppProject and both ApplicationSets are intact.
/// Without them, Argo CD would delete every environment or stop syncing the zone.
pub fn check_zone(zone: &Zone, unit: &Unit, findings: &mut Findings) {
    find_or_report(
        unit,
        kinds::APPLICATION,
        &zone.root_application_name(),
        findings,
    );
    find_or_report(unit, kinds::APP_PROJECT, PLATFORM_PROJECT, findings);
    for name in [PLATFORM_SET, ENVIRONMENT_SET] {
        if let Some(set) = find_or_report(unit, kinds::APPLICATION_SET, name, findings) {
            application_sets::check(zone, set, findings);
        }
    }
}

/// Checks a Namespace that an overlay has changed. An unchanged one is right as it was generated.
fn check_namespace(namespace: &Object, cluster: &Cluster, level: Level, findings: &mut Findings) {
    if namespace.is_users_work() {
        check_deletion_protection(namespace, findings);
        check_pod_security_labels(namespace, cluster, level, findings);
    }
}

code! {
    REQUIRED_OBJECT_DELETED {
        name: "required-object-deleted",
        severity: Error,
        waivable: false,
        finds: "A patch deletes a Namespace, its default-deny policy, or an Application, \
                ApplicationSet or AppProject that others depend on.",
        why: "A namespace would be left open, or Argo CD would delete or abandon what it manages.",
        example: "
            # zone.yaml
            overlays: [open]
            # overlays/open/overlay.yaml
            patches:
              - target: { kind: NetworkPolicy }
                patch: { $patch: delete }
        ",
        fix: "Narrow the patch's `target`. To remove an environment or an add-on, take it out of \
              the spec.",
    }
}

/// Finds an object that must exist. If it is gone, reports one finding that points at every patch
/// that deleted it.
fn find_or_report<'a>(
    unit: &'a Unit,
    kind: Kind,
    name: &str,
    findings: &mut Findings,
) -> Option<&'a Object> {
    if let Some(object) = unit.find(kind, name) {
        return Some(object);
    }

    let title = format!("{}/{name}", kind.name);
    let mut finding = REQUIRED_OBJECT_DELETED
        .finding(format!("{title} cannot be deleted"))
        .about(title, WHOLE_OBJECT)
        .hint("narrow the patch's target");
    for deleted in &unit.deleted {
        if deleted.id.is(kind) && deleted.id.name == name {
            finding = finding.at(&deleted.patch);
        }
    }
    findings.push(finding);
    None
}

code! {
    DELETION_PROTECTION_LOST {
        name: "deletion-protection-lost",
        severity: Error,
        waivable: false,
        finds: "A Namespace, its default-deny policy or a claim is made a hook, or loses the sync \
                options `Prune=false` and `Delete=false`.",
        why: "Argo CD could then delete it, and the data or the protection would go with it.",
        example: "
            # zone.yaml
            overlays: [plain]
            # overlays/plain/overlay.yaml
            patches:
              - target: { kind: Namespace }
                patch: [{ op: remove, path: /metadata/annotations }]
        ",
        fix: "Patch single annotations, and leave the sync options and hooks of these objects.",
    }
}

/// Checks that the object is no hook and has `Prune=false,Delete=false`. Argo CD deletes every hook
/// sooner or later, and may delete any object that lacks those options.
fn check_deletion_protection(object: &Object, findings: &mut Findings) {
    let body = &object.body;
    // `validity::require_manifest` reports a body that is not a map.
    if !body.is_object() {
        return;
    }
    // Wider than `is_hook`, which lets Helm's `crd-install` pass.
    let names_a_hook =
        !body.annotation(ARGO_HOOK).is_empty() || !body.annotation(HELM_HOOK).is_empty();
    if names_a_hook || !is_protected_from_deletion(body) {
        let finding = DELETION_PROTECTION_LOST
            .finding(format!("Argo CD could delete {}", body.title()))
            .hint("do not make it a hook, and keep its sync options");
        findings.push(object.locate("/metadata/annotations", finding));
    }
}

code! {
    NAMESPACE_LABEL_CHANGED {
        name: "namespace-label-changed",
        severity: Error,
        waivable: false,
        finds: "An overlay changes or removes a Namespace's Pod Security labels, or its \
                `zonegen/project` label.",
        why: "Pod Security and zonegen's admission policies go by these labels, so the namespace \
              could lose their protection.",
        example: "
            # zone.yaml
            overlays: [relaxed]
            # overlays/relaxed/overlay.yaml
            labels:
              - pairs: { pod-security.kubernetes.io/enforce: privileged }
        ",
        fix: "Patch single labels, and not the whole map. To lower the level, set `podSecurity` \
              in zone.yaml.",
    }
}

fn check_pod_security_labels(
    namespace: &Object,
    cluster: &Cluster,
    level: Level,
    findings: &mut Findings,
) {
    let labels = &namespace.body["metadata"]["labels"];
    let version = format!("v{}", cluster.kubernetes.short());
    let expected = generate::pod_security_labels(level, &version);
    let lost: Labels = expected
        .into_iter()
        .filter(|(key, value)| labels[key] != *value)
        .collect();

    // One finding is enough. It names `enforce` if that is lost, since the other labels matter
    // less.
    let enforce = format!("{POD_SECURITY}/enforce");
    let Some((key, _)) = lost.get_key_value(&enforce).or(lost.first_key_value()) else {
        return;
    };

    let title = namespace.body.title();
    let hint = "patch single labels, not the whole map; \
                lower the level with `podSecurity` in zone.yaml";
    let finding = NAMESPACE_LABEL_CHANGED
        .finding(format!(
            "the Pod Security label `{key}` of {title} is gone or changed"
        ))
        .hint(hint);
    findings.push(namespace.locate(&pointer::child("/metadata/labels", key), finding));
}

fn check_project_label(namespace: &Object, environment: &Environment, findings: &mut Findings) {
    if namespace.body["metadata"]["labels"][PROJECT_LABEL] != environment.project.value {
        let title = namespace.body.title();
        let finding = NAMESPACE_LABEL_CHANGED
            .finding(format!(
                "{title} has lost the label that zonegen's admission policies select it by"
            ))
            .hint(format!("leave `{PROJECT_LABEL}` as it is"));
        let label = pointer::child("/metadata/labels", PROJECT_LABEL);
        findings.push(namespace.locate(&label, finding));
    }
}

code! {
    DEFAULT_DENY_CHANGED {
        name: "default-deny-changed",
        severity: Error,
        waivable: false,
        finds: "A patch changes the `spec` of an environment's default-deny NetworkPolicy.",
        why: "That policy denies all traffic in the namespace. The others only add exceptions to \
              it.",
        example: "
            # zone.yaml
            overlays: [open]
            # overlays/open/overlay.yaml
            patches:
              - target: { name: default-deny }
                patch: { spec: { policyTypes: [Ingress] } }
        ",
        fix: "Narrow the patch's `target`. Allow traffic with a rule in the spec, or in a policy \
              of its own.",
    }
}

fn check_default_deny(policy: &Object, environment: &Environment, findings: &mut Findings) {
    let denies_all = json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]});
    if policy.body["spec"] != denies_all {
        let finding = DEFAULT_DENY_CHANGED
            .finding(format!(
                "default-deny no longer isolates {}",
                environment.namespace
            ))
            .hint("narrow the patch's target; allow traffic in a policy of its own");
        findings.push(policy.locate("/spec", finding));
    }
}
