//! Whether what Argo CD runs is what was published.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::Kubectl;
use crate::kube::{Manifest, app_project};
use crate::text::{Result, count, error};
use crate::zone::model::Zone;
use crate::zone::names::{MANAGED_BY, ZONE_LABEL};

#[derive(Default)]
pub struct Status {
    pub applications: Vec<Application>,
    /// What keeps the zone from converging, beside its Applications.
    pub faults: Vec<String>,
    /// What deserves a look, and holds nothing up.
    pub notes: Vec<String>,
}

#[derive(Default)]
pub struct Application {
    pub name: String,
    pub sync: String,
    pub health: String,
    /// Whether Argo CD has compared it with the published commit.
    pub is_current: bool,
    pub has_converged: bool,
    pub reason: String,
}

impl Status {
    /// `expected` are the Applications that the spec makes, and `kubectl` has a way to some of the clusters, by index.
    pub fn read(
        zone: &Zone,
        expected: &[String],
        published: &str,
        kubectl: &BTreeMap<usize, Kubectl>,
    ) -> Result<Self> {
        let absent = || {
            error("Argo CD is not installed on this cluster")
                .hint("check --context, or run `zonegen bootstrap`")
        };
        let (home, namespace) = (
            kubectl.get(&zone.argocd.cluster).ok_or_else(absent)?,
            Some(zone.argocd.namespace.as_str()),
        );
        let all = home
            .list("applications.argoproj.io", namespace)?
            .ok_or_else(absent)?;
        let is_ours = |object: &&Value| object["metadata"]["labels"][ZONE_LABEL] == zone.name.value;
        let missing = |name: &String| Application {
            name: name.clone(),
            reason: "not created yet".to_owned(),
            ..Application::default()
        };
        let mut by_name: BTreeMap<&str, Application> = expected
            .iter()
            .map(|name| (name.as_str(), missing(name)))
            .collect();
        // The console's chart makes Applications without our label, below ones that have it.
        let listed = all
            .iter()
            .filter(is_ours)
            .flat_map(|parent| parent["status"]["resources"].items());
        let children: HashSet<&str> = listed
            .filter(|it| it.kind() == "Application")
            .map(|it| it["name"].text())
            .collect();
        by_name.extend(
            all.iter()
                .filter(|it| is_ours(it) || children.contains(it.name()))
                .map(|it| {
                    (
                        it.name(),
                        Application::judge(it, &zone.target.repo, published),
                    )
                }),
        );
        let mut status = Self {
            applications: by_name.into_values().collect(),
            ..Self::default()
        };

        for set in home
            .list("applicationsets.argoproj.io", namespace)?
            .unwrap_or_default()
            .iter()
            .filter(is_ours)
        {
            let findings = set["status"]["conditions"]
                .items()
                .iter()
                .filter(|it| it["type"] == "ErrorOccurred" && it["status"] == "True");
            status.faults.extend(
                findings
                    .map(|condition| format!("{}: {}", set.title(), condition["message"].text())),
            );
        }
        for (index, cluster) in zone.clusters.iter().enumerate() {
            match kubectl.get(&index) {
                Some(kubectl) => status.inspect(zone, kubectl, &all)?,
                None => status.notes.push(format!(
                    "the secrets and policies of {0} were not read: add --cluster-context {0}=CONTEXT",
                    cluster.name
                )),
            }
        }
        Ok(status)
    }

    pub fn has_converged(&self) -> bool {
        self.faults.is_empty()
            && self
                .applications
                .iter()
                .all(|application| application.has_converged)
    }

    /// What Argo CD does not see on one cluster: secrets that the operator refused, and policies that it does not track.
    fn inspect(&mut self, zone: &Zone, kubectl: &Kubectl, applications: &[Value]) -> Result<()> {
        let namespaces = kubectl.list("namespaces", None)?.unwrap_or_default();
        let labelled = |key: &'static str, value: &str| -> HashSet<&str> {
            namespaces
                .iter()
                .filter(|it| it["metadata"]["labels"][key] == value)
                .map(Manifest::name)
                .collect()
        };
        let (mut ours, console) = (
            labelled(ZONE_LABEL, &zone.name),
            labelled(MANAGED_BY, "dso-console"),
        );
        ours.extend(console.into_iter().filter(|_| zone.console.is_some()));

        let secrets = kubectl
            .list("sopssecrets.isindir.github.com", None)?
            .unwrap_or_default();
        let mut unanswered = 0;
        for secret in secrets.iter().filter(|it| {
            ours.contains(it.namespace()) || it.namespace() == zone.argocd.namespace.value
        }) {
            match secret["status"]["message"].text() {
                "Healthy" => {}
                "" => unanswered += 1,
                message => self.faults.push(format!(
                    "the operator refused {} in {}: {message}",
                    secret.title(),
                    secret.namespace()
                )),
            }
        }
        // An operator that has answered for any is running, so the rest are worth waiting for.
        let is_running = secrets
            .iter()
            .any(|secret| secret["status"]["message"].is_string());
        let silence = format!(
            "the SOPS operator has not answered for {}",
            count(unanswered, "secret")
        );
        if is_running {
            &mut self.faults
        } else {
            &mut self.notes
        }
        .extend((unanswered > 0).then_some(silence));

        let resources = applications
            .iter()
            .flat_map(|application| application["status"]["resources"].items());
        let in_git = resources.filter(|it| {
            it.kind() == "NetworkPolicy" && (it["requiresPruning"] != true || it["hook"] == true)
        });
        let in_git: HashSet<(&str, &str)> = in_git
            .map(|it| (it["namespace"].text(), it["name"].text()))
            .collect();
        for policy in kubectl
            .list("networkpolicies.networking.k8s.io", None)?
            .unwrap_or_default()
        {
            if ours.contains(policy.namespace())
                && !in_git.contains(&(policy.namespace(), policy.name()))
            {
                self.notes.push(format!(
                    "{} in {} is in no repository",
                    policy.title(),
                    policy.namespace()
                ));
            }
        }
        Ok(())
    }
}

impl Application {
    fn judge(live: &Value, repo: &str, published: &str) -> Self {
        let status = &live["status"];
        let is_current = is_at(live, repo, published);
        let (has_converged, reason) = match obstacle(live, is_current) {
            Some(obstacle) => (
                false,
                obstacle.split_whitespace().collect::<Vec<_>>().join(" "),
            ),
            None if status["sync"]["status"] == "Synced" => (true, String::new()),
            None => (true, "waits for someone to sync it".to_owned()),
        };
        let [sync, health] =
            ["sync", "health"].map(|field| status[field]["status"].text().to_owned());
        Self {
            name: live.name().to_owned(),
            sync,
            health,
            is_current,
            has_converged,
            reason,
        }
    }
}

/// True as well for an Application that does not read the repository.
fn is_at(live: &Value, repo: &str, commit: &str) -> bool {
    let sync = &live["status"]["sync"];
    let revision = |index: usize| sync["revisions"].get(index).unwrap_or(&sync["revision"]);
    let ours = app_project::sources(&live["spec"])
        .enumerate()
        .filter(|(_, source)| source["repoURL"] == repo);
    // Just after its spec changes, the status still describes the old one.
    let compared = &sync["comparedTo"]["destination"]["namespace"];
    (compared.is_null() || *compared == live["spec"]["destination"]["namespace"])
        && ours
            .last()
            .is_none_or(|(index, _)| revision(index) == commit)
}

/// Why an Application has not converged, in Argo CD's words where it has any.
fn obstacle(live: &Value, is_current: bool) -> Option<String> {
    let status = &live["status"];
    let (sync, health) = (
        status["sync"]["status"].text(),
        status["health"]["status"].text(),
    );
    let (resources, operation) = (status["resources"].items(), &status["operationState"]);
    if live["metadata"]["deletionTimestamp"].is_string() {
        let is_held = operation["phase"] == "Running";
        return Some(
            if is_held {
                "being deleted, once its sync ends or is terminated"
            } else {
                "being deleted"
            }
            .to_owned(),
        );
    }
    if let Some(error) = status["conditions"]
        .items()
        .iter()
        .find(|it| it["type"].text().ends_with("Error"))
    {
        return Some(error["message"].text().to_owned());
    }
    if !is_current {
        return Some("Argo CD has not seen the published commit yet".to_owned());
    }
    // A parent's health is its children's, and they are judged by themselves.
    let is_well = health == "Healthy"
        || resources
            .iter()
            .any(|resource| resource.kind() == "Application");
    let has_failed =
        matches!(operation["phase"].text(), "Failed" | "Error") && !(sync == "Synced" && is_well);
    if has_failed || operation["phase"] == "Running" {
        return Some(operation["message"].text().to_owned());
    }
    let is_left_to_people =
        live["spec"]["syncPolicy"]["automated"].is_null() && sync == "OutOfSync";
    if (sync == "Synced" && is_well) || (is_left_to_people && health != "Degraded") {
        return None;
    }
    let unwell = resources.iter().find(|it| {
        it["health"]["status"]
            .as_str()
            .is_some_and(|it| it != "Healthy")
    });
    Some(unwell.map_or("Argo CD is working on it".to_owned(), |it| {
        let health = &it["health"];
        format!(
            "{}/{} is {} {}",
            it.kind(),
            it["name"].text(),
            health["status"].text(),
            health["message"].text()
        )
    }))
}
