//! An app's migration, as PreSync hooks in this order: the right to see the Secrets that it waits
//! for, its ServiceAccount, and the Job. A digest of them, in an ordinary ConfigMap, starts a sync
//! when they change.

use serde_json::{Value, json};

use super::{argo, manifest};
use crate::compile::layout::{File, Folder};
use crate::compile::object::{Cause, Object, Role};
use crate::compile::unit::Unit;
use crate::kube::sidecar::Sidecar;
use crate::kube::{Kind, Manifest, kinds, slot};
use crate::text::digest;
use crate::zone::model::{App, Environment, Migration, Zone};

pub const RIGHTS_WAVE: i32 = -7;
const ACCOUNT_WAVE: i32 = -5;

/// The name of the first container that waits for a Secret.
pub const SECRET_WAIT: &str = "wait-for-secret";

/// How often the Job's pod is started again after it fails.
const RETRIES: u32 = 2;

/// Makes the objects of one migration. All but the ConfigMap share one name.
struct Builder<'a> {
    app: &'a App,
    migration: &'a Migration,
    name: String,
    namespace: &'a str,
    file: File<'a>,
    /// Whether the cluster picks each pod's user, as OpenShift does.
    is_user_assigned: bool,
    sidecar: Option<&'a Sidecar>,
}

pub fn add(zone: &Zone, environment: &Environment, app: &App, objects: &mut Vec<Object>) {
    let Some(migration) = &app.migration else {
        return;
    };
    let builder = Builder {
        app,
        migration,
        name: job_name(app),
        namespace: &environment.namespace,
        file: File::Migration { app: &app.name },
        is_user_assigned: zone.cluster_of(environment).profile.assigns_user,
        sidecar: zone.sidecar_of(environment),
    };

    if !migration.wait_for.is_empty() {
        objects.push(builder.role());
        objects.push(builder.role_binding());
    }
    objects.push(builder.hook(kinds::SERVICE_ACCOUNT, ACCOUNT_WAVE));
    objects.push(builder.job());
    // Filled by `stamp_digests`.
    objects.push(builder.object(manifest::new(
        kinds::CONFIG_MAP,
        &digest_holder_name(app),
        builder.namespace,
    )));
}

pub fn job_name(app: &App) -> String {
    format!("{}-migrate", app.name)
}

fn digest_holder_name(app: &App) -> String {
    format!("{}-presync", app.name)
}

impl Builder<'_> {
    fn object(&self, body: Value) -> Object {
        Object::new(self.file.path(), body, &self.migration.span)
    }

    fn hook(&self, kind: Kind, wave: i32) -> Object {
        let mut body = manifest::new(kind, &self.name, self.namespace);
        argo::make_hook(&mut body, wave);
        self.object(body)
    }

    fn role(&self) -> Object {
        let mut role = self.hook(kinds::ROLE, RIGHTS_WAVE);
        role.body["rules"] = json!([{
            "apiGroups": [""],
            "resources": ["secrets"],
            "resourceNames": self.migration.wait_for,
            "verbs": ["get"],
        }]);
        role
    }

    fn role_binding(&self) -> Object {
        let mut binding = self.hook(kinds::ROLE_BINDING, RIGHTS_WAVE);
        bind_own_role(&mut binding.body, &self.name);
        binding
    }

    fn job(&self) -> Object {
        let migration = self.migration;
        let mut body = manifest::new(kinds::JOB, &self.name, self.namespace);
        argo::make_job_hook(&mut body, self.app);
        body["spec"] = json!({
            "activeDeadlineSeconds": migration.deadline_seconds,
            "backoffLimit": RETRIES,
            "template": {
                "metadata": {"labels": migration.labels},
                "spec": self.pod_spec(),
            },
        });

        if self.sidecar.is_some() {
            // An ordinary sidecar starts after the init containers, and never ends.
            let annotations = &mut body["spec"]["template"]["metadata"]["annotations"];
            annotations[Sidecar::NATIVE] = "true".into();
        }

        let mut job = self.object(body);
        job.record_cause(
            "/spec/template/spec/containers/0/image",
            &migration.image.span,
        );
        job.record_cause(
            "/spec/template/spec/securityContext",
            Cause::Default("a restricted pod"),
        );
        job
    }

    fn pod_spec(&self) -> Value {
        let waits = !self.migration.wait_for.is_empty();
        let mut pod = json!({
            "serviceAccountName": self.name,
            "automountServiceAccountToken": waits,
            "restartPolicy": "Never",
            // The pod has the app's labels. Nothing ever opens this gate, so the pod is never
            // ready, and gets none of the traffic of the app's Services.
            "readinessGates": [{"conditionType": "zonegen/serves-traffic"}],
            "securityContext": {"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}},
        });
        if !self.is_user_assigned {
            pod["securityContext"]["runAsUser"] = user_for(self.namespace).into();
        }
        let pull_secrets = &self.migration.pull_secrets;
        if !pull_secrets.is_empty() {
            let names = pull_secrets.iter().map(|name| json!({"name": name}));
            pod["imagePullSecrets"] = names.collect();
        }
        if waits {
            pod["initContainers"] = self.wait_containers().into();
        }
        pod["containers"] = json!([self.main_container()]);
        pod
    }

    /// One for each Secret: given several names, `kubectl wait` fails on the first that is missing.
    fn wait_containers(&self) -> Vec<Value> {
        let timeout = format!("--timeout={}s", self.migration.deadline_seconds);
        let mut containers = Vec::new();
        for (index, secret) in self.migration.wait_for.iter().enumerate() {
            let name = match index {
                0 => SECRET_WAIT.to_owned(),
                _ => format!("{SECRET_WAIT}-{}", index + 1),
            };
            let mut container = restricted_container(&name, &self.migration.wait_image);
            container["args"] =
                json!(["wait", "--for=create", format!("secret/{secret}"), timeout]);
            containers.push(container);
        }
        containers
    }

    fn main_container(&self) -> Value {
        let migration = self.migration;
        let mut container = restricted_container("migrate", &migration.image);
        if !migration.command.is_empty() {
            container["command"] = json!(migration.command);
        }
        if !migration.env.is_empty() {
            container["env"] = json!(migration.env);
        }
        if !migration.env_from.is_empty() {
            container["envFrom"] = migration
                .env_from
                .iter()
                .map(|secret| json!({"secretRef": {"name": secret}}))
                .collect();
        }
        if !migration.size.requests.is_empty() || !migration.size.limits.is_empty() {
            container["resources"] = migration.size.to_value();
        }
        container
    }
}

/// Has a RoleBinding give the Role of its own name to a ServiceAccount of its namespace.
pub fn bind_own_role(binding: &mut Value, account: &str) {
    binding["roleRef"] = json!({
        "apiGroup": kinds::ROLE.group,
        "kind": kinds::ROLE.name,
        "name": binding.name(),
    });
    binding["subjects"] = json!([{
        "kind": kinds::SERVICE_ACCOUNT.name,
        "name": account,
        "namespace": binding.namespace(),
    }]);
}

pub fn restricted_container(name: &str, image: &str) -> Value {
    json!({
        "name": name,
        "image": image,
        "securityContext": {"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    })
}

/// As OpenShift would pick one: an arbitrary high UID, the same for the whole namespace.
fn user_for(namespace: &str) -> u64 {
    const FIRST_USER: u64 = 1_000_000_000;
    const RANGES: u64 = 100_000;
    const USERS_IN_RANGE: u64 = 10_000;
    FIRST_USER + (digest::number(namespace) % RANGES) * USERS_IN_RANGE
}

/// Writes a digest of each app's claims and migration, as overlays left them, in two places.
///
/// A changed hook starts no sync, so one place is an ordinary ConfigMap. The other is the Job's
/// pod template, where a change replaces a Job that failed.
pub fn stamp_digests(environment: &Environment, unit: &mut Unit) {
    const IN_POD_TEMPLATE: [&str; 5] = [
        "spec",
        "template",
        "metadata",
        "annotations",
        "zonegen/digest",
    ];

    for app in environment
        .apps
        .iter()
        .filter(|app| app.migration.is_some())
    {
        let digest = pre_sync_digest(app, unit);
        if let Some(holder) = unit.find_mut(kinds::CONFIG_MAP, &digest_holder_name(app)) {
            *slot(&mut holder.body, &["data", "digest"]) = digest.as_str().into();
        }
        if let Some(job) = unit.find_mut(kinds::JOB, &job_name(app)) {
            *slot(&mut job.body, &IN_POD_TEMPLATE) = digest.into();
        }
    }
}

/// A digest of the app's claims and its migration's hooks. The hook copies are left out, since
/// editing a network rule must not run a migration.
fn pre_sync_digest(app: &App, unit: &Unit) -> String {
    let claims = app.claims.iter().map(|claim| &claim.value);
    let hooks = unit
        .below(Folder::Hooks { app: &app.name })
        .filter(|object| object.role == Role::Generated && !object.body.is(kinds::CONFIG_MAP))
        .map(|object| &object.body);
    let manifests: Value = claims.chain(hooks).cloned().collect();
    digest::short(&manifests.to_string())
}
