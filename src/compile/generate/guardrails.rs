//! A cluster's admission policies. They stop what an AppProject cannot, since a chart can grant
//! its own ServiceAccounts any right in its namespace.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::manifest;
use crate::compile::layout::File;
use crate::compile::object::{Cause, Object};
use crate::kube::application::HOOK_FINALIZER;
use crate::kube::{Kind, POD_SECURITY, kinds};
use crate::zone::model::{Cluster, Zone};
use crate::zone::names::{ADDON_LABEL, CONSOLE, MANAGED_BY, PROJECT_LABEL, ZONE_LABEL};

/// On a tenant's Namespace: the project's other namespaces that are not named after it.
pub const SIBLINGS: &str = "zonegen/sibling-namespaces";

/// A ValidatingAdmissionPolicy.
struct Guardrail {
    /// Without the zone's prefix.
    name: &'static str,
    spec: Value,
}

/// The requests that an admission policy judges.
struct Requests<'a> {
    /// `namespaceSelector` for objects in a namespace. For Namespaces themselves it is
    /// `objectSelector`, which also matches the labels that a request removes.
    selected_by: &'a str,
    selector: Value,
    group: &'a str,
    resources: &'a [&'a str],
    operations: &'a [&'a str],
}

pub fn add(zone: &Zone, cluster: &Cluster, objects: &mut Vec<Object>) {
    if !cluster.has_admission_policies() {
        return;
    }
    let mut guardrails = vec![
        tenant_secrets(zone, cluster),
        tenant_namespaces(zone, cluster),
    ];
    if zone.console.is_some() {
        guardrails.extend([console_pods(), console_namespaces()]);
    }

    for guardrail in guardrails {
        objects.extend(guardrail.into_objects(zone, File::AdmissionPolicies));
    }
}

/// The policy on Argo CD's own objects. It must be there before the first add-on is, so it is a
/// part of `bootstrap/`.
pub fn add_for_argocd(zone: &Zone, objects: &mut Vec<Object>) {
    if zone.argocd_cluster().has_admission_policies() {
        objects.extend(addon_delete_hooks(zone).into_objects(zone, File::ArgoCdAdmission));
    }
}

impl Guardrail {
    /// The policy and its binding.
    fn into_objects(self, zone: &Zone, file: File) -> [Object; 2] {
        let name = format!("{}-{}", zone.root_application_name(), self.name);
        let binding = json!({"policyName": name, "validationActions": ["Deny"]});
        let object = |kind: Kind, spec| {
            let mut body = manifest::new(kind, &name, manifest::NO_NAMESPACE);
            body["spec"] = spec;
            Object::new(
                file.path(),
                body,
                Cause::Default("the cluster's admission policies"),
            )
        };
        [
            object(kinds::VALIDATING_ADMISSION_POLICY, self.spec),
            object(kinds::VALIDATING_ADMISSION_POLICY_BINDING, binding),
        ]
    }
}

/// Keeps Argo CD from arming an add-on's delete hooks, which it has no setting for. A removed add-on
/// keeps running, so a hook that uninstalls it must not run. Nor could it: its values are gone by
/// then, and the Application would wait for it for ever.
fn addon_delete_hooks(zone: &Zone) -> Guardrail {
    let requests = Requests {
        selected_by: "objectSelector",
        selector: json!({
            "matchLabels": {ZONE_LABEL: zone.name.value},
            "matchExpressions": [{"key": ADDON_LABEL, "operator": "Exists"}],
        }),
        group: kinds::APPLICATION.group,
        resources: &["applications"],
        operations: &["UPDATE"],
    };
    let allowed = format!(
        "object.metadata.?finalizers.orValue([]).all(f, !f.contains('{HOOK_FINALIZER}') ||\n  \
         f in oldObject.metadata.?finalizers.orValue([]))"
    );
    let message = "an add-on keeps running when it is removed, so its delete hooks are not run";
    Guardrail {
        name: "addon-delete-hooks",
        spec: for_everyone(requests, &allowed, message),
    }
}

/// Keeps a tenant's ServiceAccounts from writing SopsSecrets, with which they could have the
/// operator decrypt any sealed file of the cluster.
fn tenant_secrets(zone: &Zone, cluster: &Cluster) -> Guardrail {
    let requests = Requests {
        selected_by: "namespaceSelector",
        selector: tenant_selector(),
        group: kinds::SOPS_SECRET.group,
        resources: &["sopssecrets"],
        operations: &["CREATE", "UPDATE", "DELETE"],
    };
    let allowed = caller_is_not_the_tenant(zone, cluster, "namespaceObject");
    Guardrail {
        name: "tenant-secrets",
        spec: for_service_accounts(requests, &allowed, "write SopsSecrets"),
    }
}

/// Keeps a tenant's ServiceAccounts from changing its Namespace, whose labels set the Pod Security
/// level.
fn tenant_namespaces(zone: &Zone, cluster: &Cluster) -> Guardrail {
    let requests = Requests {
        selected_by: "objectSelector",
        selector: tenant_selector(),
        group: kinds::NAMESPACE.group,
        // The subresources can change labels too.
        resources: &["namespaces", "namespaces/status", "namespaces/finalize"],
        operations: &["UPDATE", "DELETE"],
    };
    let allowed = caller_is_not_the_tenant(zone, cluster, "oldObject");
    Guardrail {
        name: "tenant-namespaces",
        spec: for_service_accounts(requests, &allowed, "change its Namespace"),
    }
}

fn tenant_selector() -> Value {
    json!({"matchExpressions": [{"key": PROJECT_LABEL, "operator": "Exists"}]})
}

/// In CEL: the caller is not in a namespace of the project that owns the Namespace. `namespace` is
/// the CEL variable that holds that Namespace.
fn caller_is_not_the_tenant(zone: &Zone, cluster: &Cluster, namespace: &str) -> String {
    // A project named `argo` or `cert` must not make tenants of `argo-cpin` or `cert-manager-cpin`.
    let mut platform = BTreeSet::from([zone.argocd.namespace.as_str(), "kube-system"]);
    platform.extend(cluster.addons.iter().map(|addon| addon.namespace.as_str()));

    let metadata = format!("{namespace}.metadata");
    let is_the_tenant = [
        format!("variables.caller == {metadata}.name"),
        format!("variables.caller.startsWith({metadata}.labels['{PROJECT_LABEL}'] + '-')"),
        format!(
            "variables.caller in {metadata}.?annotations[?'{SIBLINGS}'].orValue('').split(',')"
        ),
    ];
    format!(
        "variables.caller in {} || !(\n  {})",
        json!(platform),
        is_the_tenant.join(" ||\n  ")
    )
}

/// The spec of an admission policy on what ServiceAccounts do. The CEL expression `allowed` may use
/// `variables.caller`, the account's namespace.
fn for_service_accounts(requests: Requests, allowed: &str, deed: &str) -> Value {
    json!({
        "matchConstraints": requests.into_constraints(),
        "matchConditions": [{
            "name": "service-account",
            "expression": "request.userInfo.username.startsWith('system:serviceaccount:')",
        }],
        "variables": [{"name": "caller", "expression": "request.userInfo.username.split(':')[2]"}],
        "validations": validations(allowed, &format!("a tenant's ServiceAccount may not {deed}")),
    })
}

/// Refuses pods in a console namespace until it is `restricted`. The console makes its namespaces
/// with no Pod Security label, and Argo CD adds one later.
fn console_pods() -> Guardrail {
    let requests = Requests {
        selected_by: "namespaceSelector",
        selector: console_selector(),
        group: kinds::POD.group,
        resources: &["pods"],
        operations: &["CREATE"],
    };
    let allowed = is_restricted("namespaceObject");
    Guardrail {
        name: "console-pods",
        spec: for_everyone(requests, &allowed, "this namespace is not restricted yet"),
    }
}

/// Keeps a console namespace `restricted` once it is. Argo CD would not restore the label if it
/// were removed.
fn console_namespaces() -> Guardrail {
    let requests = Requests {
        selected_by: "objectSelector",
        selector: console_selector(),
        group: kinds::NAMESPACE.group,
        resources: &["namespaces", "namespaces/status"],
        operations: &["UPDATE"],
    };
    let allowed = format!(
        "!({}) || {}",
        is_restricted("oldObject"),
        is_restricted("object")
    );
    Guardrail {
        name: "console-namespaces",
        spec: for_everyone(
            requests,
            &allowed,
            "a console namespace must stay restricted",
        ),
    }
}

fn console_selector() -> Value {
    json!({"matchLabels": {MANAGED_BY: CONSOLE}})
}

/// In CEL: the Namespace `namespace` enforces `restricted`.
fn is_restricted(namespace: &str) -> String {
    format!("{namespace}.metadata.?labels[?'{POD_SECURITY}/enforce'].orValue('') == 'restricted'")
}

fn for_everyone(requests: Requests, allowed: &str, message: &str) -> Value {
    json!({
        "matchConstraints": requests.into_constraints(),
        "validations": validations(allowed, message),
    })
}

fn validations(allowed: &str, message: &str) -> Value {
    json!([{"expression": allowed, "message": message, "reason": "Forbidden"}])
}

impl Requests<'_> {
    /// The API server's defaults are spelled out, or Argo CD would see a difference.
    fn into_constraints(self) -> Value {
        let mut constraints = json!({
            "matchPolicy": "Equivalent",
            "namespaceSelector": {},
            "objectSelector": {},
            "resourceRules": [{
                "apiGroups": [self.group],
                "apiVersions": ["*"],
                "operations": self.operations,
                "resources": self.resources,
                "scope": "*",
            }],
        });
        constraints[self.selected_by] = self.selector;
        constraints
    }
}
