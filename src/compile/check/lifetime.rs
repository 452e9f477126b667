//! Users' objects that Argo CD would never apply, would delete at each sync, or would never remove.

use serde_json::Value;

use crate::compile::layout::{Folder, holds_users_manifests};
use crate::compile::object::Object;
use crate::compile::unit::{Scope, Unit};
use crate::kube::annotations::{is_hook, is_passing_hook};
use crate::kube::{Kind, Manifest, exclusions, kinds, traffic};
use crate::rules::{self, Located};
use crate::text::{Findings, Severity, code};
use crate::zone::model::Zone;

const ANNOTATIONS: &str = "/metadata/annotations";

pub fn check(zone: &Zone, unit: &Unit, object: &Object, findings: &mut Findings) {
    refuse_remade_data(unit, object, findings);
    refuse_lasting_hook(object, findings);
    warn_of_excluded_kind(zone, object, findings);
}

fn refuse_remade_data(unit: &Unit, object: &Object, findings: &mut Findings) {
    let Some(mut finding) = rules::deleted_at_each_sync(&object.body) else {
        return;
    };
    let is_linted =
        matches!(unit.scope, Scope::Environment(_)) && Folder::Namespace.holds(&object.file);

    if Kind::of(&object.body).is_none() {
        // It may be a database, or a workflow that is meant to run each time.
        finding.severity = Severity::Warning;
    } else if is_linted || !kinds::holds_data(&object.body) {
        return;
    }
    findings.push(object.locate(ANNOTATIONS, finding));
}

code! {
    HOOK_NEVER_REMOVED {
        name: "hook-never-removed",
        severity: Error,
        waivable: true,
        finds: "A network policy or a role's binding that an overlay or an add-on adds is a hook \
                which stays after the sync.",
        why: "Argo CD never prunes a hook, and starts no sync when one changes. So what it allows \
              would stay allowed after it has left git.",
        example: "
            # zone.yaml
            overlays: [early]
            # overlays/early/overlay.yaml
            resources: [policy.yaml]
            # overlays/early/policy.yaml
            apiVersion: networking.k8s.io/v1
            kind: NetworkPolicy
            metadata:
              name: early
              annotations: { argocd.argoproj.io/hook: PreSync }
            spec:
              podSelector: {}
              egress: [{ to: [ipBlock: { cidr: 192.0.2.0/24 }], ports: [port: 443] }]
        ",
        fix: "Remove the hook annotation: the namespace is synced before its apps, so the object is \
              there in time.",
    }
}

fn refuse_lasting_hook(object: &Object, findings: &mut Findings) {
    let body = &object.body;
    if !holds_users_manifests(&object.file) || !is_hook(body) || is_passing_hook(body) {
        return;
    }
    if allows_something(body) {
        let title = body.title();
        let finding = HOOK_NEVER_REMOVED
            .finding(format!(
                "{title} is a hook, so it would stay in force after it has left git"
            ))
            .hint("remove the hook annotation");
        findings.push(object.locate(ANNOTATIONS, finding));
    }
}

fn allows_something(object: &Value) -> bool {
    traffic::is_any_policy(object) || object.kind().ends_with(kinds::ROLE_BINDING.name)
}

code! {
    EXCLUDED_KIND {
        name: "excluded-kind",
        severity: Warning,
        waivable: true,
        finds: "An object is of a kind that Argo CD is set to ignore, such as an EndpointSlice.",
        why: "Argo CD never applies it, and still calls its Application `Synced`.",
        example: "
            # zone.yaml
            overlays: [database]
            # overlays/database/overlay.yaml
            resources: [endpoints.yaml]
            # overlays/database/endpoints.yaml
            apiVersion: discovery.k8s.io/v1
            kind: EndpointSlice
            metadata: { name: database }
            addressType: IPv4
        ",
        fix: "For an outside host, use a Service of the type `ExternalName`. Or set \
              `configs.cm.resource.exclusions` under `argocd.values` to a list without the kind.",
    }
}

fn warn_of_excluded_kind(zone: &Zone, object: &Object, findings: &mut Findings) {
    let settings = &zone.argocd.chart.values["configs"]["cm"];
    if exclusions::is_excluded(settings, &object.body) {
        let title = object.body.title();
        let finding = EXCLUDED_KIND
            .finding(format!(
                "Argo CD ignores this kind, so {title} is never applied"
            ))
            .hint("see `resource.exclusions` and `resource.inclusions` in Argo CD's settings");
        findings.push(object.locate("/kind", finding));
    }
}
