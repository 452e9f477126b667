//! Handing a zone to the lab's Argo CD, and watching what it does.

use std::fs;

use indoc::indoc;
use serde_json::{Value, json};

use crate::json::{is_being_deleted, items, name, text};
use crate::lab::Lab;
use crate::support::ZONE_FILE;

/// The zone's folder in the preview that `zonegen build` writes.
pub const BUILT: &str = "out/acme/zone-acme";
/// This annotation asks Argo CD to compare an Application, and is removed once it has.
const REFRESH: &str = "argocd.argoproj.io/refresh";
/// The lines that start the zone.yaml of every test.
const ZONE_HEADING: &str = indoc! {"
    apiVersion: zonegen/v1
    kind: Zone
    name: acme
    target: { repo: REMOTE }
    admins: [ADMIN]
"};

impl Lab {
    /// Writes zone.yaml as [`ZONE_HEADING`] and `body`, and builds it, which seals its secrets.
    pub fn declare(&self, body: &str) {
        self.write(ZONE_FILE, self.fill(&format!("{ZONE_HEADING}{body}")));
        self.run(&["build"]).ok();
    }

    /// Starts an empty chart mirror, and declares a zone with that mirror's URL for `MIRROR`.
    pub fn declare_with_mirror(&self, body: &str) {
        self.declare(&body.replace("MIRROR", &self.start_chart_mirror()));
    }

    /// Pushes the zone, and tells Argo CD.
    #[track_caller]
    pub fn publish(&self) {
        self.publish_deleting(&[]);
    }

    /// Pushes the zone with an `--allow-delete` for each name, and tells Argo CD.
    #[track_caller]
    pub fn publish_deleting(&self, names: &[&str]) {
        let mut arguments = vec!["build", "--push"];
        for name in names {
            arguments.extend(["--allow-delete", name]);
        }
        self.run(&arguments).ok();
        self.refresh();
    }

    /// Asks Argo CD to compare every Application again, as a git server's webhook does. kubectl's
    /// exit code is ignored, since there may be no Application yet.
    pub fn refresh(&self) {
        self.kubectl(&format!(
            "annotate applications --all --overwrite {REFRESH}=normal"
        ));
    }

    /// Gives Argo CD what its chart would take from the generated values: its settings, and the
    /// host keys and certificates that it trusts.
    pub fn configure_argo(&self) {
        let configs = &self.built("bootstrap/helm/argo-cd-values.yaml")[0]["configs"];
        let patch = "patch configmap argocd-cm --type merge --patch-file /dev/stdin";
        self.kubectl_with(patch, json!({"data": configs["cm"]}))
            .ok();

        let known_hosts = self.folder.join("ssh/ssh_known_hosts");
        fs::write(known_hosts, text(&configs["ssh"]["extraHosts"])).unwrap();
        for (host, certificate) in configs["tls"]["certificates"]
            .as_object()
            .into_iter()
            .flatten()
        {
            fs::write(self.folder.join("tls").join(host), text(certificate)).unwrap();
        }
    }

    /// Publishes the zone, and gives the cluster nothing but `bootstrap/`.
    pub fn bootstrap(&self) {
        self.publish();
        self.configure_argo();
        self.kubectl(&format!("apply --server-side -f {BUILT}/bootstrap"))
            .ok();
    }

    /// Waits until these are all the Applications, and each is synced and healthy at the published
    /// commit.
    #[track_caller]
    pub fn converges(&self, expected: &[&str]) {
        let commit = self.pushed_commit();
        let mut expected = expected.to_vec();
        expected.sort_unstable();

        self.until("the zone has converged", || {
            let applications = self.list("applications");
            let settled = settled_names(&applications, &commit);
            if settled == expected && applications.len() == expected.len() {
                return Ok(());
            }
            Err(format!(
                "at {commit}, expected {expected:?}\nsettled {settled:?}"
            ))
        });
    }

    /// Waits until Argo CD has nothing left to do, for whichever Applications there are.
    #[track_caller]
    pub fn settles(&self) {
        let commit = self.pushed_commit();
        self.until("the zone has settled", || {
            let applications = self.list("applications");
            if settled_names(&applications, &commit).len() == applications.len() {
                return Ok(());
            }
            Err(format!("at {commit}"))
        });
    }

    /// Waits until `holds` is true of the named Application. `what` says the same in words.
    #[track_caller]
    pub fn until_application(&self, name: &str, what: &str, holds: impl Fn(&Value) -> bool) {
        self.until(&format!("{name} {what}"), || {
            if holds(&self.get(&format!("application/{name}"))) {
                return Ok(());
            }
            Err("the Applications are:".to_owned())
        });
    }

    /// Waits until Argo CD has looked at the Application twice more, and so has had its chance to
    /// act.
    pub fn reconcile(&self, name: &str) {
        for _ in 0..2 {
            self.refresh();
            self.until_application(name, "is compared again", |application| {
                application["metadata"]["annotations"][REFRESH].is_null()
            });
        }
    }

    /// Waits until `zonegen status` gives the command that ends a sync, and runs it.
    #[track_caller]
    pub fn end_the_sync_as_status_says(&self) {
        let arguments = self.until("status gives a command", || {
            let status = self.run_zonegen("status").stdout;
            let mut lines = status.lines();
            match lines.find_map(|line| line.split_once("to end that: kubectl ")) {
                Some((_, arguments)) => Ok(arguments.to_owned()),
                None => Err(status),
            }
        });
        self.kubectl(&arguments).ok();
    }

    /// Does what `zonegen status` advises when Argo CD's cache keeps a deleted Application, and
    /// with it the AppProject (argoproj/argo-cd#29737). A busy machine brings that race about.
    pub fn release_forgotten_projects(&self) {
        for project in self.list("appprojects") {
            if !is_being_deleted(&project) {
                continue;
            }
            let is_user = |application: &Value| application["spec"]["project"] == name(&project);
            if !self.list("applications").iter().any(is_user) {
                let (project, patch) = (name(&project), json!({"metadata": {"finalizers": null}}));
                eprintln!("Argo CD has not released AppProject/{project}");
                self.kubectl(&format!(
                    "patch appproject {project} --type merge -p '{patch}'"
                ));
            }
        }
    }

    /// A line on each Application, ApplicationSet and AppProject in deletion, for a failure's message.
    pub fn describe_applications(&self) -> String {
        let mut lines = String::new();
        for application in self.list("applications") {
            lines += &format!("{}: {}\n", name(&application), summary(&application));
        }
        for project in self.list("appprojects") {
            if is_being_deleted(&project) {
                let finalizers = &project["metadata"]["finalizers"];
                lines += &format!("AppProject/{} waits for {finalizers}\n", name(&project));
            }
        }
        for set in self.list("applicationsets") {
            lines += &format!("{}: {}\n", name(&set), set["status"]["conditions"]);
        }
        lines
    }
}

/// Whether the Application's sync has failed at least once, and Argo CD is trying again.
pub fn is_retrying(application: &Value) -> bool {
    application["status"]["operationState"]["retryCount"].is_number()
}

/// Whether Argo CD reports an error or a warning, such as a repository that it cannot read.
pub fn has_conditions(application: &Value) -> bool {
    !items(&application["status"]["conditions"]).is_empty()
}

fn settled_names<'a>(applications: &'a [Value], commit: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for application in applications {
        if is_settled(application, commit) {
            names.push(name(application));
        }
    }
    names.sort_unstable();
    names
}

/// Whether Argo CD has nothing left to do for the Application, once the zone is at `commit`.
fn is_settled(application: &Value, commit: &str) -> bool {
    if reads_the_zone(application) && !was_compared_with(application, commit) {
        return false;
    }

    let status = &application["status"];
    status["sync"]["status"] == "Synced"
        && status["sync"]["comparedTo"]["destination"] == application["spec"]["destination"]
        && status["health"]["status"] == "Healthy"
        && application["operation"].is_null()
        && !is_being_deleted(application)
        && !has_conditions(application)
}

fn reads_the_zone(application: &Value) -> bool {
    let is_the_zone = |source: &Value| text(&source["repoURL"]).ends_with("/remote.git");
    let spec = &application["spec"];
    is_the_zone(&spec["source"]) || items(&spec["sources"]).iter().any(is_the_zone)
}

/// Whether the Application was last compared with this commit of one of its sources.
fn was_compared_with(application: &Value, commit: &str) -> bool {
    let sync = &application["status"]["sync"];
    sync["revision"] == commit || items(&sync["revisions"]).contains(&json!(commit))
}

fn summary(application: &Value) -> Value {
    let status = &application["status"];
    let operation = &status["operationState"];

    let mut out_of_sync = Vec::new();
    for resource in items(&status["resources"]) {
        if resource["status"] == "OutOfSync" {
            let kind = text(&resource["kind"]);
            out_of_sync.push(format!("{kind}/{}", text(&resource["name"])));
        }
    }

    json!({
        "sync": status["sync"]["status"],
        "health": status["health"]["status"],
        "revisions": [status["sync"]["revision"], status["sync"]["revisions"]],
        "operation": [operation["phase"], operation["message"]],
        "conditions": status["conditions"],
        "deleted": application["metadata"]["deletionTimestamp"],
        "outOfSync": out_of_sync,
    })
}
