//! Reads the status of a zone from its clusters: once, or until the zone has converged.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::application::resources_of_kind;
use super::holds::ZoneHolds;
use super::{Application, Remark, Status, namespaces};
use crate::cluster::Kubectl;
use crate::compile::Compiler;
use crate::compile::unit::Unit;
use crate::kube::application::FINALIZER;
use crate::kube::{Lenient, Manifest, kinds};
use crate::repo::git;
use crate::text::{Result, error};
use crate::zone::model::{Cluster, Zone};
use crate::zone::names::ZONE_LABEL;

const POLL_INTERVAL: Duration = Duration::from_secs(2);

pub struct Observer<'a> {
    zone: &'a Zone,
    /// The names of the Applications that must exist.
    expected: Vec<String>,
    argocd_cluster: Kubectl<'a>,
    /// The other clusters for which the user gave a context, by name.
    other_clusters: HashMap<&'a str, Kubectl<'a>>,
}

impl<'a> Observer<'a> {
    pub fn new(compiler: &'a Compiler, argocd_cluster: Kubectl<'a>) -> Result<Self> {
        Ok(Self {
            zone: &compiler.zone,
            expected: expected_applications(compiler)?,
            argocd_cluster,
            other_clusters: HashMap::new(),
        })
    }

    /// Says how to reach a cluster, so that its secrets and policies are read too.
    pub fn connect(&mut self, cluster: &'a Cluster, kubectl: Kubectl<'a>) {
        if self.zone.runs_argocd(cluster) {
            self.argocd_cluster = kubectl;
        } else {
            self.other_clusters.insert(cluster.name.as_str(), kubectl);
        }
    }

    /// Reads the status until the zone has converged or the time is up, and returns the last
    /// reading. `on_waiting` is given each status that has not converged yet.
    pub fn wait(&self, timeout: Duration, mut on_waiting: impl FnMut(&Status)) -> Result<Status> {
        let started = Instant::now();

        // A failure of the first reading ends the wait. Later failures are taken to be temporary,
        // and the reading is tried again.
        let mut reading = Ok(self.read()?);
        while started.elapsed() < timeout {
            if let Ok(status) = &reading {
                if status.has_converged() {
                    break;
                }
                on_waiting(status);
            }
            thread::sleep(POLL_INTERVAL);
            reading = self.read();
        }
        reading
    }

    pub fn read(&self) -> Result<Status> {
        // The published commit is looked up for every reading: the console may commit at any
        // moment, and Argo CD then moves on to that commit.
        let published_commit = self.published_commit()?;
        let live_applications = self.live_applications()?;

        let holds = ZoneHolds::at(self.zone, Timestamp::now());
        let ours = Vec::from_iter(live_applications.iter().filter(|live| self.is_ours(live)));

        let mut remarks = self.failed_application_sets()?;
        if ours
            .iter()
            .any(|application| application.is_being_deleted())
        {
            remarks.extend(self.unreleased_projects(&live_applications));
        }
        remarks.extend(holds.remarks(&ours));
        for cluster in &self.zone.clusters {
            if let Some(kubectl) = self.kubectl_for(cluster) {
                remarks.extend(namespaces::inspect(self.zone, kubectl, &live_applications)?);
            } else {
                let cluster = cluster.name.value.clone();
                remarks.push(Remark::ClusterNotRead { cluster });
            }
        }

        Ok(Status {
            applications: self.judge_applications(&live_applications, &published_commit, &holds),
            published_commit,
            remarks,
        })
    }

    fn published_commit(&self) -> Result<String> {
        let target = &self.zone.target;
        let Some(commit) = git::published_tip(&target.repo, &target.branch)? else {
            let unpublished = error(format!("{} has no branch {}", target.repo, target.branch));
            return Err(unpublished.hint("run `zonegen build --push`").into());
        };
        Ok(commit.to_string())
    }

    /// Every Application in Argo CD's namespace, whether or not it is the zone's.
    fn live_applications(&self) -> Result<Vec<Value>> {
        let Some(applications) = self.list_in_argocd("applications.argoproj.io")? else {
            let absent = error("Argo CD is not installed on this cluster");
            let hint = "check --context, or run `zonegen bootstrap`";
            return Err(absent.hint(hint).into());
        };
        Ok(applications)
    }

    /// The zone's Applications, by name: those that exist, and those that ought to.
    fn judge_applications(
        &self,
        live: &[Value],
        published_commit: &str,
        holds: &ZoneHolds,
    ) -> Vec<Application> {
        // The children of our Applications count as the zone's too, since those that the console's
        // chart makes lack our label.
        let children: HashSet<&str> = live
            .iter()
            .filter(|application| self.is_ours(application))
            .flat_map(|parent| resources_of_kind(parent, kinds::APPLICATION))
            .map(|child| child["name"].text())
            .collect();

        let mut by_name = BTreeMap::new();
        for application in live {
            if self.is_ours(application) || children.contains(application.name()) {
                let hold = holds.on(application).into_iter().next();
                let judged = Application::judge(application, self.zone, published_commit, hold);
                by_name.insert(application.name(), judged);
            }
        }
        for name in &self.expected {
            by_name
                .entry(name)
                .or_insert_with(|| Application::missing(name));
        }
        by_name.into_values().collect()
    }

    fn failed_application_sets(&self) -> Result<Vec<Remark>> {
        // A cluster that does not know ApplicationSets has none that failed.
        let sets = self
            .list_in_argocd("applicationsets.argoproj.io")?
            .unwrap_or_default();

        let mut failures = Vec::new();
        for set in sets.iter().filter(|set| self.is_ours(set)) {
            for condition in set["status"]["conditions"].items() {
                if condition["type"] == "ErrorOccurred" && condition["status"] == "True" {
                    failures.push(Remark::ApplicationSetFailed {
                        set: set.id(),
                        message: condition["message"].text().to_owned(),
                    });
                }
            }
        }
        Ok(failures)
    }

    /// Argo CD 3.4 now and then keeps a deleted Application in its cache, and so never lets go of
    /// its AppProject (argoproj/argo-cd#29737). The environment's parent then stays in deletion.
    fn unreleased_projects(&self, applications: &[Value]) -> Vec<Remark> {
        // This is only advice, so a role that may not list AppProjects goes without it.
        let Ok(Some(projects)) = self.list_in_argocd("appprojects.argoproj.io") else {
            return Vec::new();
        };
        let in_use: HashSet<&str> = applications
            .iter()
            .map(|application| application["spec"]["project"].text())
            .collect();

        let mut remarks = Vec::new();
        for project in projects.iter().filter(|project| self.is_ours(project)) {
            let awaits_argocd_alone = project["metadata"]["finalizers"] == json!([FINALIZER]);
            let is_unused = !in_use.contains(project.name());
            if project.is_being_deleted() && awaits_argocd_alone && is_unused {
                let project = project.id();
                remarks.push(Remark::ProjectUnreleased { project });
            }
        }
        remarks
    }

    fn list_in_argocd(&self, resource: &str) -> Result<Option<Vec<Value>>> {
        self.argocd_cluster
            .list_in_namespace(resource, &self.zone.argocd.namespace)
    }

    fn kubectl_for(&self, cluster: &Cluster) -> Option<&Kubectl<'a>> {
        if self.zone.runs_argocd(cluster) {
            return Some(&self.argocd_cluster);
        }
        self.other_clusters.get(cluster.name.as_str())
    }

    fn is_ours(&self, object: &Value) -> bool {
        object["metadata"]["labels"][ZONE_LABEL] == self.zone.name.value
    }
}

fn expected_applications(compiler: &Compiler) -> Result<Vec<String>> {
    let platform = compiler.platform()?;
    let of_platform = platform.iter().flat_map(application_names);
    let of_environments = compiler.map_environments(|_, unit| application_names(unit))?;
    Ok(of_platform
        .chain(of_environments.into_iter().flatten())
        .collect())
}

/// The Applications in a unit's manifests, and those that an ApplicationSet makes from its files.
fn application_names(unit: &Unit) -> Vec<String> {
    let written = unit
        .objects
        .iter()
        .filter(|object| object.body.is(kinds::APPLICATION))
        .map(|application| application.body.name());
    let generated = unit.set_applications().map(|application| application.name);
    written.chain(generated).map(str::to_owned).collect()
}
