//! Changes to who may do what: Pod Security, roles, AppProjects and the recipients of secrets.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{RiskKind, Risks};
use crate::kube::{Kind, Lenient, Level, Manifest, POD_SECURITY, Version, kinds};
use crate::review::plan::objects::{ObjectComparison, Written};
use crate::sops::abbreviate;
use crate::zone::names::POD_SECURITY_REASON;

pub const RBAC_KINDS: [Kind; 4] = [
    kinds::ROLE,
    kinds::ROLE_BINDING,
    kinds::CLUSTER_ROLE,
    kinds::CLUSTER_ROLE_BINDING,
];

pub fn find(objects: &ObjectComparison, risks: &mut Risks) {
    for Written { old, new } in objects.written() {
        // An old object in another API group counts as the same one, so that a wrong `apiVersion`
        // in the old file does not hide what the object gains.
        let old = old.or_else(|| objects.before.namesake_of(new));
        let old = old.map(|old| &old.body);

        if new.body.is_in_any_group(kinds::NAMESPACE) {
            flag_weaker_pod_security(old, &new.body, risks);
            flag_older_pod_security(old, &new.body, risks);
        } else if new.body.is_in_any_group(kinds::APP_PROJECT) {
            flag_new_sources(old, &new.body, risks);
            flag_wider_roles(old, &new.body, risks);
            flag_wider_permissions(old, &new.body, risks);
        } else if new.body.is_in_any_group(kinds::SOPS_SECRET) {
            flag_changed_recipients(old, &new.body, risks);
        } else if RBAC_KINDS
            .iter()
            .any(|kind| new.body.is_in_any_group(*kind))
        {
            risks.add(RiskKind::Role, format!("{} is new or changed", new.title()));
        }
    }
}

fn flag_weaker_pod_security(old: Option<&Value>, new: &Value, risks: &mut Risks) {
    // A new namespace is measured against `restricted`, which is the default.
    let old_level = old.and_then(enforced_level).unwrap_or(Level::Restricted);
    let Some(level) = enforced_level(new) else {
        return;
    };
    let is_weaker = level > old_level;
    if !is_weaker {
        return;
    }

    let message = match new.annotation(POD_SECURITY_REASON) {
        "" => format!("{} enforces only `{level}`", new.title()),
        reason => format!("{} enforces only `{level}`: {reason}", new.title()),
    };
    risks.add(RiskKind::PodSecurity, message);
}

fn flag_older_pod_security(old: Option<&Value>, new: &Value, risks: &mut Risks) {
    if let Some(before) = old.and_then(enforced_version)
        && let Some(after) = enforced_version(new)
        && after.minor < before.minor
    {
        let title = new.title();
        let message = format!("{title} goes back from the rules of {before} to those of {after}");
        risks.add(RiskKind::PodSecurity, message);
    }
}

fn enforced_level(namespace: &Value) -> Option<Level> {
    Level::parse(pod_security_label(namespace, "enforce"))
}

fn enforced_version(namespace: &Value) -> Option<Version> {
    Version::parse(pod_security_label(namespace, "enforce-version"))
}

fn pod_security_label<'a>(namespace: &'a Value, name: &str) -> &'a str {
    namespace["metadata"]["labels"][format!("{POD_SECURITY}/{name}")].text()
}

fn flag_new_sources(old: Option<&Value>, new: &Value, risks: &mut Risks) {
    // A new AppProject of the platform is skipped, since its first sources are zonegen's own
    // choice. Only tenants' AppProjects deny any kind, which tells the two apart.
    let is_for_tenants = new["spec"]["namespaceResourceBlacklist"].is_array();
    if old.is_none() && !is_for_tenants {
        return;
    }

    for repo in gained(
        &old.unwrap_or_default()["spec"],
        &new["spec"],
        "sourceRepos",
    ) {
        let message = format!("{} may deploy from {}", new.title(), repo.text());
        risks.add(RiskKind::Source, message);
    }
}

fn flag_wider_roles(old: Option<&Value>, new: &Value, risks: &mut Risks) {
    let title = new.title();
    let old_roles = old.unwrap_or_default()["spec"]["roles"].items();
    for role in new["spec"]["roles"].items() {
        let old_role = old_roles.iter().find(|old| old["name"] == role["name"]);

        for group in gained(old_role.unwrap_or_default(), role, "groups") {
            let (group, role) = (group.text(), role["name"].text());
            let message = format!("group {group} becomes {role} in {title}");
            risks.add(RiskKind::Role, message);
        }

        if let Some(old_role) = old_role {
            for right in gained(old_role, role, "policies") {
                let message = format!("{title} gains the right {}", right.text());
                risks.add(RiskKind::Role, message);
            }
        }
    }
}

fn flag_wider_permissions(old: Option<&Value>, new: &Value, risks: &mut Risks) {
    let Some(old) = old else {
        return;
    };
    let title = new.title();
    let (old, new) = (&old["spec"], &new["spec"]);

    let no_longer_denied = gained(new, old, "namespaceResourceBlacklist");
    let newly_allowed = gained(old, new, "clusterResourceWhitelist");
    for resource in no_longer_denied.chain(newly_allowed) {
        let message = format!("{title} may now apply the kind {}", resource.kind());
        risks.add(RiskKind::Permission, message);
    }

    for destination in gained(old, new, "destinations") {
        let namespace = destination["namespace"].text();
        let message = format!("{title} may now deploy to namespace {namespace}");
        risks.add(RiskKind::Permission, message);
    }
}

/// The items that the field `list` has in `to`, and not in `from`.
fn gained<'a>(from: &'a Value, to: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> {
    let known = from[list].items();
    to[list].items().iter().filter(|item| !known.contains(item))
}

fn flag_changed_recipients(old: Option<&Value>, new: &Value, risks: &mut Risks) {
    let Some(old) = old else {
        return;
    };
    let title = new.title();
    let (before, after) = (recipients(old), recipients(new));

    for added in after.difference(&before) {
        let message = format!("{title} can now be decrypted by {}", abbreviate(added));
        risks.add(RiskKind::Recipients, message);
    }
    for removed in before.difference(&after) {
        let message = format!("{title} is no longer encrypted for {}", abbreviate(removed));
        risks.add(RiskKind::Recipients, message);
    }
}

fn recipients(sops_secret: &Value) -> BTreeSet<&str> {
    sops_secret["sops"]["age"]
        .items()
        .iter()
        .map(|wrapped_key| wrapped_key["recipient"].text())
        .collect()
}
