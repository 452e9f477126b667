//! An app's migration: Role and RoleBinding at -7, ServiceAccount at -5, the Job at 0.

use serde_json::{Value, json};

use super::{argo, manifest};
use crate::compile::object::{Cause, Object, Role, Unit};
use crate::kube::{Manifest, slot};
use crate::text::digest;
use crate::zone::model::{App, Environment, Migration, Zone};

const RBAC: &str = "rbac.authorization.k8s.io";

pub fn add(zone: &Zone, environment: &Environment, app: &App, objects: &mut Vec<Object>) {
    let Some(migration) = &app.migration else {
        return;
    };
    let (name, namespace) = (job_name(app), environment.namespace.as_str());
    let file = format!("hooks/{}/migration.yaml", app.name);
    let hook = |api: &str, kind: &str, weight, fields: Value| {
        let mut body = manifest(api, kind, &name, namespace);
        argo::hook(&mut body, weight);
        fields
            .entries()
            .for_each(|(key, value)| body[key] = value.clone());
        Object::new(file.clone(), body, &migration.span)
    };
    if !migration.wait_for.is_empty() {
        let rule = json!({"apiGroups": [""], "resources": ["secrets"], "resourceNames": migration.wait_for, "verbs": ["get"]});
        let binding = json!({
            "roleRef": {"apiGroup": RBAC, "kind": "Role", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": namespace}],
        });
        objects.push(hook(
            &format!("{RBAC}/v1"),
            "Role",
            -7,
            json!({"rules": [rule]}),
        ));
        objects.push(hook(&format!("{RBAC}/v1"), "RoleBinding", -7, binding));
    }
    objects.push(hook("v1", "ServiceAccount", -5, json!({})));
    let template = json!({"metadata": {"labels": migration.policy.selector}, "spec": pod(zone, environment, migration, &name)});
    let mut body = manifest("batch/v1", "Job", &name, namespace);
    argo::job_hook(&mut body);
    body["spec"] = json!({"activeDeadlineSeconds": migration.deadline_seconds, "backoffLimit": 2, "template": template});
    let mut job = Object::new(file.clone(), body, &migration.span);
    job.mark(
        "/spec/template/spec/containers/0/image",
        &migration.image.span,
    );
    job.mark(
        "/spec/template/spec/securityContext",
        Cause::Default("a restricted pod"),
    );
    objects.push(job);
    objects.push(Object::new(
        file,
        manifest("v1", "ConfigMap", &digest_name(app), namespace),
        &migration.span,
    ));
}

fn pod(zone: &Zone, environment: &Environment, migration: &Migration, account: &str) -> Value {
    let container = |name: String, image: &str| {
        let context = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
        json!({"name": name, "image": image, "securityContext": context})
    };
    // One container to a Secret: given several names, `kubectl wait` fails on the first that is missing.
    let wait = |(index, secret): (usize, &String)| {
        let suffix = if index == 0 {
            String::new()
        } else {
            format!("-{}", index + 1)
        };
        let mut wait = container(format!("wait-for-secret{suffix}"), &migration.wait_image);
        let timeout = format!("--timeout={}s", migration.deadline_seconds);
        wait["args"] = json!(["wait", "--for=create", format!("secret/{secret}"), timeout]);
        wait
    };
    let mut main = container("migrate".to_owned(), &migration.image);
    let env_from = migration
        .env_from
        .iter()
        .map(|name| json!({"secretRef": {"name": name}}))
        .collect();
    let fields = [
        ("command", json!(migration.command)),
        ("env", json!(migration.env)),
        ("envFrom", env_from),
        ("resources", migration.size.to_value()),
    ];
    for (key, value) in fields
        .into_iter()
        .filter(|(_, it)| !it.items().is_empty() || it.entries().next().is_some())
    {
        main[key] = value;
    }
    let mut pod = json!({
        "serviceAccountName": account,
        "automountServiceAccountToken": !migration.wait_for.is_empty(),
        "restartPolicy": "Never",
        // The pod has the app's labels. Never ready, it gets none of the traffic of the app's Services.
        "readinessGates": [{"conditionType": "zonegen/serves-traffic"}],
        "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
    });
    if !zone.cluster_of(environment).profile.assigns_user {
        // As OpenShift would: an arbitrary high UID, the same for the whole namespace.
        let user = 1_000_000_000 + digest::number(&environment.namespace) % 100_000 * 10_000;
        pod["securityContext"]["runAsUser"] = user.into();
    }
    if !migration.wait_for.is_empty() {
        pod["initContainers"] = migration.wait_for.iter().enumerate().map(wait).collect();
    }
    pod["containers"] = json!([main]);
    pod
}

pub fn job_name(app: &App) -> String {
    format!("{}-migrate", app.name)
}

fn digest_name(app: &App) -> String {
    format!("{}-presync", app.name)
}

/// A changed hook starts no sync, so an ordinary object carries the digest of the final ladder.
/// So does the Job's pod template, where a change replaces a Job that failed.
/// Policies are left out of it: editing one must not run a migration.
pub fn stamp_digests(environment: &Environment, unit: &mut Unit) {
    for app in environment
        .apps
        .iter()
        .filter(|app| app.migration.is_some())
    {
        let folder = crate::compile::layout::Folder::Hooks { app: &app.name };
        let hooks = unit
            .below(folder)
            .filter(|it| it.role == Role::Generated && it.body.kind() != "ConfigMap");
        let ladder: Value = app
            .claims
            .iter()
            .map(|claim| &claim.value)
            .chain(hooks.map(|it| &it.body))
            .cloned()
            .collect();
        let digest = digest::short(&ladder.to_string());
        let carriers = [
            ("ConfigMap", digest_name(app), &["data", "digest"][..]),
            (
                "Job",
                job_name(app),
                &[
                    "spec",
                    "template",
                    "metadata",
                    "annotations",
                    "zonegen/digest",
                ],
            ),
        ];
        for (kind, name, field) in carriers {
            if let Some(carrier) = unit
                .objects
                .iter_mut()
                .find(|it| it.body.kind() == kind && it.body.name() == name)
            {
                *slot(&mut carrier.body, field) = digest.as_str().into();
            }
        }
    }
}
