//! Handing a zone to the lab's Argo CD, and watching what it does.

use serde_json::{Value, json};

use crate::lab::{Lab, items, name, text};
use crate::support::ZONE_FILE;

/// The preview of the zone's folder.
pub const BUILT: &str = "out/acme/zone-acme";
const REFRESH: &str = "argocd.argoproj.io/refresh";

impl Lab {
    /// Writes zone.yaml, with each placeholder replaced, and seals its secrets.
    pub fn declare(&self, zone: &str, placeholders: &[(&str, &str)]) {
        let fill =
            |zone: String, (placeholder, value): &(&str, &str)| zone.replace(placeholder, value);
        self.write(ZONE_FILE, placeholders.iter().fold(self.fill(zone), fill));
        self.run(&["build"]).ok();
    }

    #[track_caller]
    pub fn publish(&self, arguments: &[&str]) {
        self.run(&[&["build", "--push"], arguments].concat()).ok();
        self.refresh();
    }

    /// What a git server's webhook does.
    pub fn refresh(&self) {
        self.kubectl(&format!(
            "annotate applications --all --overwrite {REFRESH}=normal"
        ));
    }

    pub fn published(&self) -> String {
        self.git(&["-C", "../remote.git", "rev-parse", "main"])
    }

    /// What Argo CD's chart would take from the generated values: the health check of an Application.
    pub fn configure_argo(&self) {
        let key = "resource.customizations.health.argoproj.io_Application";
        let check = &self.built("bootstrap/helm/argo-cd-values.yaml")[0]["configs"]["cm"][key];
        let patch = json!({"data": {key: check.as_str().unwrap()}});
        self.kubectl_with(
            "patch configmap argocd-cm --type merge --patch-file /dev/stdin",
            patch,
        )
        .ok();
    }

    /// Publishes the zone, and gives the cluster nothing but `bootstrap/`.
    pub fn bootstrap(&self) {
        self.publish(&[]);
        self.configure_argo();
        self.kubectl(&format!("apply --server-side -f {BUILT}/bootstrap"))
            .ok();
    }

    /// Waits until these are all the Applications, and each is synced and healthy at the published commit.
    #[track_caller]
    pub fn converges(&self, expected: &[&str]) {
        let (commit, mut expected) = (self.published(), expected.to_vec());
        expected.sort_unstable();
        self.until("the zone has converged", || {
            let applications = self.list("applications");
            let mut settled: Vec<_> = applications
                .iter()
                .filter(|it| is_settled(it, &commit))
                .map(name)
                .collect();
            settled.sort_unstable();
            if settled == expected && applications.len() == expected.len() {
                return Ok(());
            }
            Err(format!(
                "at {commit}, expected {expected:?}\nsettled {settled:?}"
            ))
        });
    }

    #[track_caller]
    pub fn until_application(
        &self,
        application: &str,
        what: &str,
        holds: impl Fn(&Value) -> bool,
    ) -> Value {
        self.until(&format!("{application} {what}"), || {
            Some(self.get(&format!("application/{application}")))
                .filter(&holds)
                .ok_or_else(String::new)
        })
    }

    /// Waits until Argo CD has looked at the Application twice more, and so has had its chance to act.
    pub fn reconcile(&self, application: &str) {
        for _ in 0..2 {
            self.refresh();
            self.until_application(application, "is compared again", |it| {
                it["metadata"]["annotations"][REFRESH].is_null()
            });
        }
    }

    /// For a failure's message.
    pub fn applications(&self) -> String {
        let describe = |it: &Value| {
            let (status, operation) = (&it["status"], &it["status"]["operationState"]);
            let drifted = items(&status["resources"])
                .iter()
                .filter(|it| it["status"] == "OutOfSync");
            let state = json!({
                "sync": status["sync"]["status"],
                "health": status["health"]["status"],
                "revisions": [status["sync"]["revision"], status["sync"]["revisions"]],
                "operation": [operation["phase"], operation["message"]],
                "conditions": status["conditions"],
                "deleted": it["metadata"]["deletionTimestamp"],
                "outOfSync": drifted.map(|it| format!("{}/{}", text(&it["kind"]), text(&it["name"]))).collect::<Value>(),
            });
            format!("{}: {state}\n", name(it))
        };
        let conditions = |it: &Value| format!("{}: {}\n", name(it), it["status"]["conditions"]);
        let (applications, sets) = (self.list("applications"), self.list("applicationsets"));
        applications
            .iter()
            .map(describe)
            .chain(sets.iter().map(conditions))
            .collect()
    }
}

/// Whether it was last compared with this commit of one of its sources.
fn has_seen(application: &Value, commit: &str) -> bool {
    let sync = &application["status"]["sync"];
    sync["revision"] == commit || items(&sync["revisions"]).iter().any(|it| it == commit)
}

fn is_settled(application: &Value, commit: &str) -> bool {
    let (spec, status) = (&application["spec"], &application["status"]);
    let mut sources = items(&spec["sources"]).iter().chain([&spec["source"]]);
    let reads_zone = sources.any(|it| text(&it["repoURL"]).ends_with("/remote.git"));
    status["sync"]["status"] == "Synced"
        && status["sync"]["comparedTo"]["destination"] == spec["destination"]
        && status["health"]["status"] == "Healthy"
        && application["operation"].is_null()
        && application["metadata"]["deletionTimestamp"].is_null()
        && items(&status["conditions"]).is_empty()
        && (!reads_zone || has_seen(application, commit))
}
