//! Makes the objects of each unit from the model. They are built as data: no text is ever pasted
//! into YAML.
//!
//! The names and files of the objects are released: to Argo CD, a rename is a deletion.
//!
//! - The zone's own unit is made in `root` and `console`.
//! - A cluster's is made in `platform` and `guardrails`.
//! - An environment's is made in `projects`, `applications`, `namespace`, `access`, `policies`, `migration`,
//!   `claim_wait` and `hook_copies`. `holds` and `observe` then change it, and `let_go` takes its
//!   place once it is retired.

mod access;
mod applications;
mod argo;
mod claim_wait;
mod console;
mod guardrails;
mod holds;
mod hook_copies;
mod let_go;
mod manifest;
mod migration;
mod namespace;
mod observe;
mod platform;
mod policies;
mod projects;
mod root;

pub use claim_wait::add_claim_waits;
pub use holds::{hold_addons, hold_environment};
pub use hook_copies::add_hook_copies;
pub use let_go::{Published, let_go};
pub use manifest::in_namespace;
pub use migration::stamp_digests;
pub use namespace::pod_security_labels;
pub use observe::{lifted_default_deny, observe};
pub use platform::{HELM_VALUES, add_parameters, cluster, helm_values};
pub use root::{environment_set, platform_set, zone};

use super::layout::{File, Part};
use super::parameters::EnvironmentParameters;
use super::unit::{Content, Scope, Unit};
use crate::text::Text;
use crate::zone::model::{Environment, Zone};

/// An environment's objects, but for the hook copies and the waits for claims, which are made after
/// overlays.
pub fn environment<'a>(zone: &Zone, environment: &'a Environment) -> Unit<'a> {
    let folder = environment_folder(zone, environment);
    let mut unit = Unit::new(Scope::Environment(environment), folder);

    let parameters = EnvironmentParameters {
        application: environment.parent_application_name(),
        project: environment.project.to_string(),
        cluster: zone.cluster_of(environment).name.to_string(),
        environment: environment.name.to_string(),
        namespace: environment.namespace.to_string(),
        protected: environment.protected,
        is_observed: environment.is_observed,
        paused: environment.holds.paused.as_ref().map(Text::to_string),
        is_let_go: false,
    };
    unit.add_data_file(
        File::EnvironmentParameters,
        Content::Environment(parameters),
    );

    projects::add(zone, environment, &mut unit.objects);
    applications::add(zone, environment, &mut unit.objects);
    namespace::add(zone, environment, &mut unit.objects);
    for app in &environment.apps {
        migration::add(zone, environment, app, &mut unit.objects);
    }
    unit
}

/// With a final `/`.
pub fn environment_folder(zone: &Zone, environment: &Environment) -> String {
    let part = Part::Environment {
        project: &environment.project,
        cluster: &zone.cluster_of(environment).name,
        name: &environment.name,
    };
    part.folder()
}
