//! Judges one live Application: has it converged on the published commit, and if not, why?

use std::fmt;

use serde_json::Value;

use super::holds::Hold;
use crate::kube::annotations::SKIP_RECONCILE;
use crate::kube::application::automation;
use crate::kube::{Kind, Lenient, Manifest, ObjectId, app_project, kinds};
use crate::text::RepositoryId;
use crate::zone::model::{Target, Zone};

pub struct Application {
    pub name: String,
    /// In Argo CD's word, such as `Synced`. Empty if it has given none.
    pub sync: String,
    /// In Argo CD's word, such as `Healthy`. Empty if it has given none.
    pub health: String,
    /// Whether Argo CD has compared it with the published commit.
    pub is_current: bool,
    pub state: State,
    /// What Argo CD warns of, such as an object that it never applies. It still says `Synced`.
    pub warnings: Vec<String>,
}

pub enum State {
    Converged,
    /// It does not sync by itself, so there is nothing to wait for. This counts as converged.
    AwaitsManualSync,
    /// It differs from git, and is not synced on purpose. This counts as converged too.
    Held(Hold),

    /// Someone has told Argo CD by hand to ignore it, so its status is stale.
    Ignored {
        id: ObjectId,
    },
    /// The spec makes it, and the cluster does not have it.
    Missing,
    /// With Argo CD's reason, if the deletion is stuck.
    BeingDeleted {
        obstacle: Option<String>,
    },
    /// Argo CD deletes an Application only once its running sync is over.
    DeletionAwaitsSync {
        id: ObjectId,
    },
    /// Argo CD reports an error, such as a chart that it cannot render.
    Error {
        message: String,
    },
    /// It is the zone's root, and its source is not the target that the spec names.
    ReadsAnotherTarget,
    /// Argo CD has not compared it with the published commit.
    Behind,
    /// A sync is running, or has failed. What is sick may be the reason.
    SyncUnfinished {
        message: String,
        sick: Vec<SickResource>,
    },
    /// A sync is running with sources that the Application no longer has. Its retries keep them.
    SyncOutdated {
        id: ObjectId,
    },
    Unhealthy(Vec<SickResource>),
    /// It is not healthy, and Argo CD is not set up to record which resource is not.
    UnhealthyUnnamed,
    /// It is not synced and healthy, and Argo CD gives no reason.
    Progressing,
}

pub struct SickResource {
    /// `Kind/name`.
    title: String,
    health: String,
    reason: String,
}

impl Application {
    pub(super) fn judge(
        live: &Value,
        zone: &Zone,
        published_commit: &str,
        hold: Option<Hold>,
    ) -> Self {
        let revision = revision_of_target(live, &zone.target);
        let is_astray = revision.is_none() && live.name() == zone.root_application_name();
        let is_current = describes_current_spec(live)
            && !is_astray
            && revision.is_none_or(|revision| revision == published_commit);
        let state = if is_astray {
            State::ReadsAnotherTarget
        } else {
            State::of(live, is_current, hold)
        };
        Self {
            name: live.name().to_owned(),
            sync: sync_status(live).to_owned(),
            health: health_status(live).to_owned(),
            is_current,
            state,
            warnings: conditions(live, "Warning")
                .map(|warning| warning["message"].text().to_owned())
                .collect(),
        }
    }

    pub(super) fn missing(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            sync: String::new(),
            health: String::new(),
            is_current: false,
            state: State::Missing,
            warnings: Vec::new(),
        }
    }

    pub fn has_converged(&self) -> bool {
        matches!(
            self.state,
            State::Converged | State::AwaitsManualSync | State::Held(_)
        )
    }
}

impl State {
    /// The state of a live Application. Where several states apply, the one that explains the
    /// others wins.
    fn of(live: &Value, is_current: bool, hold: Option<Hold>) -> Self {
        let operation = &live["status"]["operationState"];
        let is_syncing = operation["phase"] == "Running";

        if live.annotation(SKIP_RECONCILE) == "true" {
            return Self::Ignored { id: live.id() };
        }
        if live.is_being_deleted() {
            return if is_syncing {
                Self::DeletionAwaitsSync { id: live.id() }
            } else {
                let error = conditions(live, "DeletionError").next();
                let obstacle = error.map(|error| error["message"].text().to_owned());
                Self::BeingDeleted { obstacle }
            };
        }
        if let Some(condition) = conditions(live, "Error").next() {
            let message = condition["message"].text().to_owned();
            return Self::Error { message };
        }
        if !is_current {
            return Self::Behind;
        }
        if let Some(hold) = hold
            && is_held(live, &hold)
        {
            return Self::Held(hold);
        }
        if is_syncing && retries_old_sources(live) {
            return Self::SyncOutdated { id: live.id() };
        }

        // A sync that once failed no longer matters if all is well by now.
        let is_well = sync_status(live) == "Synced" && counts_as_healthy(live);
        let has_failed = matches!(operation["phase"].text(), "Failed" | "Error");
        if is_syncing || (has_failed && !is_well) {
            let message = operation["message"].text().to_owned();
            let sick = SickResource::all_of(live);
            return Self::SyncUnfinished { message, sick };
        }

        if is_well {
            return Self::Converged;
        }
        if awaits_manual_sync(live) {
            return Self::AwaitsManualSync;
        }

        let sick = SickResource::all_of(live);
        if !sick.is_empty() {
            return Self::Unhealthy(sick);
        }
        if live["status"]["resourceHealthSource"] == "appTree" && !counts_as_healthy(live) {
            return Self::UnhealthyUnnamed;
        }
        Self::Progressing
    }
}

impl SickResource {
    /// Applications are left out, since each is judged by itself, and so is what a sync has yet to
    /// create.
    fn all_of(live: &Value) -> Vec<Self> {
        let mut sick = Vec::new();
        for resource in live["status"]["resources"].items() {
            // Many kinds have no health at all.
            let health = resource["health"]["status"].text();
            if matches!(health, "" | "Healthy" | "Missing")
                || resource.is_in_any_group(kinds::APPLICATION)
            {
                continue;
            }
            sick.push(Self {
                title: format!("{}/{}", resource.kind(), resource["name"].text()),
                health: health.to_owned(),
                reason: resource["health"]["message"].text().to_owned(),
            });
        }
        // What is only Progressing often waits for what is Degraded.
        sick.sort_by_key(|resource| resource.health != "Degraded");
        sick
    }
}

impl fmt::Display for SickResource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}", self.title, self.health)?;
        if !self.reason.is_empty() {
            write!(f, ": {}", self.reason)?;
        }
        Ok(())
    }
}

fn how_to_end_sync(application: &ObjectId) -> String {
    let ObjectId {
        namespace, name, ..
    } = application;
    let patch = r#"{"status":{"operationState":{"phase":"Terminating"}}}"#;
    format!(
        "to end that: kubectl -n {namespace} patch application {name} --type merge -p '{patch}'"
    )
}

/// The first resource, and how many more there are.
fn describe_sick(sick: &[SickResource]) -> String {
    match sick {
        [] => String::new(),
        [only] => only.to_string(),
        [first, others @ ..] => format!("{first} (and {} more)", others.len()),
    }
}

/// What a user should know of the state, in Argo CD's words where it has any. Those may run over
/// several lines.
impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Converged => Ok(()),
            Self::AwaitsManualSync => f.write_str("waits for someone to sync it"),
            Self::Held(hold) => write!(f, "differs from git, and is {}", hold.word()),
            Self::Ignored { id } => write!(
                f,
                "paused by hand; to resume: kubectl -n {} annotate application {} {SKIP_RECONCILE}-",
                id.namespace, id.name
            ),
            Self::Missing => f.write_str("not created yet"),
            Self::BeingDeleted { obstacle: None } => f.write_str("being deleted"),
            Self::BeingDeleted {
                obstacle: Some(obstacle),
            } => write!(f, "being deleted, but: {obstacle}"),
            Self::DeletionAwaitsSync { id } => {
                write!(
                    f,
                    "being deleted, once its sync ends; {}",
                    how_to_end_sync(id)
                )
            }
            Self::Error { message } => f.write_str(message),
            Self::SyncUnfinished { message, sick } if sick.is_empty() => f.write_str(message),
            Self::SyncUnfinished { message, sick } => {
                write!(f, "{}; {message}", describe_sick(sick))
            }
            Self::ReadsAnotherTarget => f.write_str(
                "it does not read the spec's `target`; `zonegen bootstrap --force` moves it there",
            ),
            Self::Behind => f.write_str("Argo CD has not seen the published commit yet"),
            Self::SyncOutdated { id } => {
                let remedy = how_to_end_sync(id);
                write!(
                    f,
                    "its sync is retrying an earlier source or version; {remedy}"
                )
            }
            Self::Unhealthy(sick) => f.write_str(&describe_sick(sick)),
            Self::UnhealthyUnnamed => f.write_str(
                "a resource is not healthy; after `zonegen bootstrap`, Argo CD says which",
            ),
            Self::Progressing => f.write_str("Argo CD is working on it"),
        }
    }
}

/// The entries of one kind in an Application's `status.resources`. They are summaries with no
/// `apiVersion`, so the API group is not compared.
pub fn resources_of_kind(live: &Value, kind: Kind) -> impl Iterator<Item = &Value> {
    live["status"]["resources"]
        .items()
        .iter()
        .filter(move |resource| resource.is_in_any_group(kind))
}

fn sync_status(live: &Value) -> &str {
    live["status"]["sync"]["status"].text()
}

fn health_status(live: &Value) -> &str {
    live["status"]["health"]["status"].text()
}

/// Whether the status is about the Application's present spec, going by the destination's
/// namespace. Just after the spec changes, the status still describes the old one.
fn describes_current_spec(live: &Value) -> bool {
    let compared = &live["status"]["sync"]["comparedTo"]["destination"]["namespace"];
    compared.is_null() || *compared == live["spec"]["destination"]["namespace"]
}

/// The commit of the target that Argo CD last compared the Application with, which is empty if there
/// was none. `None` for an Application that does not follow the target's branch.
fn revision_of_target<'a>(live: &'a Value, target: &Target) -> Option<&'a str> {
    let repository = RepositoryId::of(&target.repo);
    let follows_target = |source: &Value| {
        RepositoryId::of(source["repoURL"].text()) == repository
            && ["", &target.branch].contains(&source["targetRevision"].text())
    };
    let sources = Vec::from_iter(app_project::sources(&live["spec"]));
    let position = sources.into_iter().rposition(follows_target)?;

    // `revisions` is in the order of `sources`. With a single `source`, there is one `revision`.
    let sync = &live["status"]["sync"];
    Some(
        sync["revisions"]
            .get(position)
            .unwrap_or(&sync["revision"])
            .text(),
    )
}

/// `severity` is how the type of each of Argo CD's conditions ends: `Error` or `Warning`.
fn conditions<'a>(live: &'a Value, severity: &'a str) -> impl Iterator<Item = &'a Value> {
    let conditions = live["status"]["conditions"].items().iter();
    conditions.filter(move |condition| condition["type"].text().ends_with(severity))
}

/// Whether the Application is healthy, or is a parent of other Applications. A parent's health only
/// repeats its children's, and each child is judged by itself.
fn counts_as_healthy(live: &Value) -> bool {
    let is_parent = resources_of_kind(live, kinds::APPLICATION).next().is_some();
    is_parent || health_status(live) == "Healthy"
}

/// A retry takes a new commit of its sources, but not a new chart version or another repository.
fn retries_old_sources(live: &Value) -> bool {
    let operation = &live["status"]["operationState"];
    let where_from = |sources: &Value| -> Vec<[Value; 2]> {
        let sources = sources.items().iter();
        sources
            .map(|source| ["repoURL", "targetRevision"].map(|field| source[field].clone()))
            .collect()
    };
    let retried = where_from(&operation["operation"]["sync"]["sources"]);
    operation["retryCount"].is_number()
        && !retried.is_empty()
        && retried != where_from(&live["spec"]["sources"])
}

/// Whether the hold is all that keeps the Application from converging.
fn is_held(live: &Value, hold: &Hold) -> bool {
    let operation = &live["status"]["operationState"];
    let is_blocked = operation["message"] == "Sync operation blocked by sync window";
    let is_waiting = match operation["phase"].text() {
        "Running" => is_blocked,
        _ => sync_status(live) == "OutOfSync",
    };
    // An observed environment's namespace is synced as ever.
    let is_exempt = *hold == Hold::Observed && automation(live).is_some();
    is_waiting && !is_exempt && health_status(live) != "Degraded"
}

fn awaits_manual_sync(live: &Value) -> bool {
    let is_manual = automation(live).is_none();
    is_manual && sync_status(live) == "OutOfSync" && health_status(live) != "Degraded"
}
