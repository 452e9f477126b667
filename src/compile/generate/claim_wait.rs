//! The PreSync hooks that hold a migration back until its app's claims are ready.
//!
//! The wait is a Job of its own, because a migration that has failed does not run again, and a wait
//! must. It is made from the migration as overlays left it, so that it can run wherever that can.

use serde_json::{Value, json};

use super::{argo, manifest, migration};
use crate::compile::layout::File;
use crate::compile::object::Object;
use crate::compile::unit::Unit;
use crate::kube::{Kind, Lenient, kinds};
use crate::zone::model::{AwaitedClaim, Environment, Migration};

/// Just before the migration.
const WAVE: i32 = -1;

/// kubectl ends at once if a claim is not there yet. Only the deadline is to end the wait.
const RESTARTS: u32 = 1000;

/// What the wait does not take from the migration's pod.
const OWN_TO_MIGRATION: [&str; 3] = ["initContainers", "containers", "volumes"];

/// Makes the objects of one wait, which share a name.
struct Builder<'a> {
    migration: &'a Migration,
    /// The migration's pod template.
    template: &'a Value,
    name: String,
    namespace: &'a str,
}

pub fn add_claim_waits(environment: &Environment, unit: &mut Unit) {
    let mut objects = Vec::new();
    for app in &environment.apps {
        if let Some(migration) = &app.migration
            && !migration.awaited_claims.is_empty()
            && let Some(job) = unit.find(kinds::JOB, &migration::job_name(app))
        {
            let builder = Builder {
                migration,
                template: &job.body["spec"]["template"],
                name: format!("{}-wait", app.name),
                namespace: &environment.namespace,
            };
            let file = File::ClaimWait { app: &app.name }.path();
            for body in [builder.role(), builder.role_binding(), builder.job()] {
                objects.push(Object::new(file.clone(), body, &migration.span));
            }
        }
    }
    unit.objects.append(&mut objects);
}

impl Builder<'_> {
    fn hook(&self, kind: Kind, wave: i32) -> Value {
        let mut body = manifest::new(kind, &self.name, self.namespace);
        argo::make_hook(&mut body, wave);
        body
    }

    fn role(&self) -> Value {
        let mut role = self.hook(kinds::ROLE, migration::RIGHTS_WAVE);
        role["rules"] = self
            .migration
            .awaited_claims
            .iter()
            .map(right_to_watch)
            .collect();
        role
    }

    fn role_binding(&self) -> Value {
        let mut binding = self.hook(kinds::ROLE_BINDING, migration::RIGHTS_WAVE);
        let account = self.template["spec"]["serviceAccountName"].as_str();
        migration::bind_own_role(&mut binding, account.unwrap_or("default"));
        binding
    }

    fn job(&self) -> Value {
        let inherited = self.template["spec"].entries();
        let mut pod: Value = inherited
            .filter(|(field, _)| !OWN_TO_MIGRATION.contains(&field.as_str()))
            .map(|(field, value)| (field.clone(), value.clone()))
            .collect();
        pod["automountServiceAccountToken"] = true.into();
        pod["restartPolicy"] = "OnFailure".into();

        // One at a time, so that the quota counts only one.
        let mut containers = self.containers();
        let last = containers.pop();
        if !containers.is_empty() {
            pod["initContainers"] = containers.into();
        }
        pod["containers"] = json!([last]);

        let mut job = self.hook(kinds::JOB, WAVE);
        job["spec"] = json!({
            "activeDeadlineSeconds": self.migration.deadline_seconds,
            "backoffLimit": RESTARTS,
            "template": {"metadata": self.template["metadata"], "spec": pod},
        });
        job
    }

    fn containers(&self) -> Vec<Value> {
        let timeout = format!("--timeout={}s", self.migration.deadline_seconds);
        let mut containers = Vec::new();
        for (index, claim) in self.migration.awaited_claims.iter().enumerate() {
            let name = format!("wait-for-claim-{}", index + 1);
            let id = &claim.id;
            let resource = format!("{}.{}/{}", id.kind.to_lowercase(), id.group, id.name);

            let mut container = migration::restricted_container(&name, self.image());
            container["args"] = json!([
                "wait",
                format!("--for={}", claim.condition),
                resource,
                timeout
            ]);
            // The migration fits the quota, which a container of the default size may not.
            if let Some(size) = self.template["spec"]["containers"][0].get("resources") {
                container["resources"] = size.clone();
            }
            containers.push(container);
        }
        containers
    }

    /// The image that waits for Secrets, which an overlay may have replaced.
    fn image(&self) -> &str {
        let containers = self.template["spec"]["initContainers"].items();
        containers
            .iter()
            .find(|container| container["name"] == migration::SECRET_WAIT)
            .and_then(|container| container["image"].as_str())
            .unwrap_or(&self.migration.wait_image)
    }
}

/// The resource is `*`, since only the cluster knows a kind's plural.
fn right_to_watch(claim: &AwaitedClaim) -> Value {
    json!({
        "apiGroups": [claim.id.group],
        "resources": ["*"],
        "resourceNames": [claim.id.name],
        "verbs": ["get", "list", "watch"],
    })
}
