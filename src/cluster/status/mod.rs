//! Whether a zone has converged: whether what Argo CD runs is what was published.
//!
//! An [`Observer`] reads the clusters, and a [`Status`] is what it saw.

mod application;
mod holds;
mod namespaces;
mod observer;

use std::fmt;

pub use application::Application;
pub use observer::Observer;

use self::application::State;
use self::holds::Hold;
use crate::kube::ObjectId;
use crate::text::count;

pub struct Status {
    /// The tip of the branch that Argo CD watches, in hexadecimal.
    pub published_commit: String,
    /// Sorted by name.
    pub applications: Vec<Application>,
    pub remarks: Vec<Remark>,
}

/// Something that no Application's status shows.
pub enum Remark {
    /// An ApplicationSet cannot make its Applications.
    ApplicationSetFailed { set: ObjectId, message: String },
    /// An AppProject is being deleted, and keeps its finalizer though no Application uses it.
    ProjectUnreleased { project: ObjectId },
    /// The SOPS operator could not make a Secret from a SopsSecret.
    SecretRefused { secret: ObjectId, message: String },
    /// The operator has yet to report on this many SopsSecrets.
    SecretsPending {
        secrets: usize,
        /// Whether it has reported on any other. If not, there may be no operator to wait for.
        is_operator_running: bool,
    },
    /// One of the zone's namespaces has a NetworkPolicy that did not come from git.
    UntrackedPolicy { policy: ObjectId },
    /// Argo CD leaves an environment or a cluster's add-ons alone, on purpose.
    Held { part: String, hold: Hold },
    /// The spec pauses an environment, and its Applications do not say so.
    PausePending { part: String },
    /// No context was given for a cluster.
    ClusterNotRead { cluster: String },
}

impl Status {
    pub fn has_converged(&self) -> bool {
        self.faults().next().is_none() && self.applications.iter().all(Application::has_converged)
    }

    pub fn converged_applications(&self) -> usize {
        self.applications
            .iter()
            .filter(|application| application.has_converged())
            .count()
    }

    /// How many Applications differ from git, and are not synced on purpose.
    pub fn held_applications(&self) -> usize {
        let applications = self.applications.iter();
        applications
            .filter(|application| matches!(application.state, State::Held(_)))
            .count()
    }

    /// The remarks that keep the zone from converging.
    pub fn faults(&self) -> impl Iterator<Item = &Remark> {
        self.remarks.iter().filter(|remark| remark.is_fault())
    }

    /// The remarks that deserve a look, and hold nothing up.
    pub fn notes(&self) -> impl Iterator<Item = &Remark> {
        self.remarks.iter().filter(|remark| !remark.is_fault())
    }
}

impl Remark {
    fn is_fault(&self) -> bool {
        match self {
            Self::ApplicationSetFailed { .. }
            | Self::ProjectUnreleased { .. }
            | Self::SecretRefused { .. }
            | Self::PausePending { .. } => true,
            Self::SecretsPending {
                is_operator_running,
                ..
            } => *is_operator_running,
            Self::UntrackedPolicy { .. } | Self::Held { .. } | Self::ClusterNotRead { .. } => false,
        }
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ApplicationSetFailed { set, message } => write!(f, "{set}: {message}"),
            Self::ProjectUnreleased { project } => {
                let ObjectId {
                    namespace, name, ..
                } = project;
                let patch = r#"{"metadata":{"finalizers":null}}"#;
                write!(
                    f,
                    "{project} is being deleted, and no Application uses it; if it stays: \
                     kubectl -n {namespace} patch appproject {name} --type merge -p '{patch}'"
                )
            }
            Self::SecretRefused { secret, message } => {
                let namespace = &secret.namespace;
                write!(
                    f,
                    "the SOPS operator could not apply {secret} in {namespace}: {message}"
                )
            }
            Self::SecretsPending { secrets, .. } => {
                let secrets = count(*secrets, "secret");
                write!(f, "the SOPS operator has not reported on {secrets} yet")
            }
            Self::UntrackedPolicy { policy } => {
                write!(f, "no Application manages {policy} in {}", policy.namespace)
            }
            Self::Held { part, hold } => write!(f, "{part} is {hold}"),
            Self::PausePending { part } => {
                write!(
                    f,
                    "{part} is paused in this spec, and not yet in the cluster"
                )
            }
            Self::ClusterNotRead { cluster } => write!(
                f,
                "the secrets and policies of {cluster} were not read: \
                 add --cluster-context {cluster}=CONTEXT"
            ),
        }
    }
}
