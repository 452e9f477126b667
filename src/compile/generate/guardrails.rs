//! Admission policies for what an AppProject cannot stop, since a chart can grant its own ServiceAccounts any right.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::manifest;
use crate::compile::object::{Cause, Object};
use crate::kube::POD_SECURITY;
use crate::zone::model::{Cluster, Zone};
use crate::zone::names::{MANAGED_BY, PROJECT_LABEL};

/// On a tenant's Namespace: the project's other namespaces that are not named after it.
pub const SIBLINGS: &str = "zonegen/sibling-namespaces";

const API: &str = "admissionregistration.k8s.io/v1";
const FILE: &str = "guardrails/manifests/admission.yaml";

pub fn add(zone: &Zone, cluster: &Cluster, objects: &mut Vec<Object>) {
    if !cluster.has_admission_policies() {
        return;
    }
    let mut policies = for_tenants(zone, cluster);
    if zone.console.is_some() {
        policies.extend(for_console());
    }
    for (name, spec) in policies {
        let name = format!("{}-{name}", zone.root_application());
        let binding = json!({"policyName": name, "validationActions": ["Deny"]});
        for (kind, spec) in [
            ("ValidatingAdmissionPolicy", spec),
            ("ValidatingAdmissionPolicyBinding", binding),
        ] {
            let mut body = manifest(API, kind, &name, "");
            body["spec"] = spec;
            objects.push(Object::new(
                FILE,
                body,
                Cause::Default("the cluster's guardrails"),
            ));
        }
    }
}

/// For Namespaces `by` is `objectSelector`, which also matches the labels that a request removes.
/// The API server's defaults are spelled out, or Argo CD would see a difference.
fn constraints(
    by: &str,
    selector: Value,
    group: &str,
    resources: &[&str],
    operations: &[&str],
) -> Value {
    let rule = json!({"apiGroups": [group], "apiVersions": ["*"], "operations": operations, "resources": resources, "scope": "*"});
    let mut constraints = json!({"matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}, "resourceRules": [rule]});
    constraints[by] = selector;
    constraints
}

fn for_tenants(zone: &Zone, cluster: &Cluster) -> Vec<(&'static str, Value)> {
    // A project named `argo` or `cert` must not make tenants of `argo-cpin` or `cert-manager-cpin`.
    let platform = cluster.addons.iter().map(|addon| addon.namespace.as_str());
    let platform: BTreeSet<&str> = platform
        .chain([zone.argocd.namespace.as_str(), "kube-system"])
        .collect();
    let policy = |constraints: Value, namespace: &str, deed: &str| {
        let own = [
            format!("variables.caller == {namespace}.metadata.name"),
            format!(
                "variables.caller.startsWith({namespace}.metadata.labels['zonegen/project'] + '-')"
            ),
            format!(
                "variables.caller in {namespace}.metadata.?annotations[?'{SIBLINGS}'].orValue('').split(',')"
            ),
        ];
        json!({
            "matchConstraints": constraints,
            "matchConditions": [
                {"name": "service-account", "expression": "request.userInfo.username.startsWith('system:serviceaccount:')"},
            ],
            "variables": [{"name": "caller", "expression": "request.userInfo.username.split(':')[2]"}],
            "validations": [{
                "expression": format!("variables.caller in {} || !(\n  {})", json!(platform), own.join(" ||\n  ")),
                "message": format!("a tenant's ServiceAccount may not {deed}"),
                "reason": "Forbidden",
            }],
        })
    };
    let tenants = json!({"matchExpressions": [{"key": PROJECT_LABEL, "operator": "Exists"}]});
    let writes = ["CREATE", "UPDATE", "DELETE"];
    let secrets = constraints(
        "namespaceSelector",
        tenants.clone(),
        "isindir.github.com",
        &["sopssecrets"],
        &writes,
    );
    // The subresources can change labels too.
    let resources = ["namespaces", "namespaces/status", "namespaces/finalize"];
    let namespaces = constraints("objectSelector", tenants, "", &resources, &writes[1..]);
    vec![
        (
            "tenant-secrets",
            policy(secrets, "namespaceObject", "write SopsSecrets"),
        ),
        (
            "tenant-namespaces",
            policy(namespaces, "oldObject", "change its Namespace"),
        ),
    ]
}

/// The console makes its namespaces with no Pod Security label, and Argo CD does not restore one that it added.
fn for_console() -> Vec<(&'static str, Value)> {
    let console = json!({"matchLabels": {MANAGED_BY: "dso-console"}});
    let is_restricted = |it: &str| {
        format!("{it}.metadata.?labels[?'{POD_SECURITY}/enforce'].orValue('') == 'restricted'")
    };
    let policy = |constraints: Value, expression: String, message: &str| {
        let validation =
            json!({"expression": expression, "message": message, "reason": "Forbidden"});
        json!({"matchConstraints": constraints, "validations": [validation]})
    };
    let pods = constraints(
        "namespaceSelector",
        console.clone(),
        "",
        &["pods"],
        &["CREATE"],
    );
    let namespaces = constraints(
        "objectSelector",
        console,
        "",
        &["namespaces", "namespaces/status"],
        &["UPDATE"],
    );
    let kept = format!(
        "!({}) || {}",
        is_restricted("oldObject"),
        is_restricted("object")
    );
    vec![
        (
            "console-pods",
            policy(
                pods,
                is_restricted("namespaceObject"),
                "this namespace is not restricted yet",
            ),
        ),
        (
            "console-namespaces",
            policy(namespaces, kept, "a console namespace must stay restricted"),
        ),
    ]
}
