//! The checks on a unit's final objects. They run after the overlays, and point at whatever last
//! set the field at fault.
//!
//! These checks know what zonegen generated, and what a user added or changed. A judgement that
//! holds for anyone's manifests belongs in `rules`, where `zonegen lint` has it too.
//!
//! | File               | Asks |
//! |--------------------|------|
//! | `validity`         | Would the API server take the object? |
//! | `credentials`      | Does anything that would be written hold a secret in clear? |
//! | `exposure`         | Does the object give away a Secret, the network or a right? |
//! | `safeguards`       | Is what keeps a namespace closed, and in place, still as it was generated? |
//! | `application_sets` | Do the two sets still make the same Applications? |
//! | `lifetime`         | Does Argo CD apply the object, keep it, and remove it in the end? |
//! | `app_projects`     | Does each AppProject permit its Applications, and what they apply? |
//! | `duplicates`       | Is any object defined twice? |
//! | `retired`          | Does `retired` consent to the deletion of an object that stays? |
//! | `lint`             | What do the rules of `zonegen lint` find? |

mod app_projects;
mod application_sets;
mod credentials;
mod duplicates;
mod exposure;
mod lifetime;
mod lint;
mod retired;
mod safeguards;
mod validity;

pub use app_projects::check_platform_project;
pub use duplicates::{Definition, refuse_duplicates, shared_definitions};
pub use lint::surroundings;

use crate::compile::unit::{Scope, Unit};
use crate::kube::schema::Schemas;
use crate::text::Findings;
use crate::zone::model::Zone;

/// Runs every check that needs no other unit.
pub fn check_unit(zone: &Zone, unit: &Unit, schemas: &Schemas, findings: &mut Findings) {
    for object in &unit.objects {
        if findings
            .ok_or_report(validity::require_manifest(object))
            .is_none()
        {
            continue;
        }
        validity::check(unit, object, schemas, findings);
        if object.is_users_work() {
            lifetime::check(zone, unit, object, findings);
            exposure::check(object, findings);
            retired::check(zone, unit, object, findings);
        }
    }
    credentials::check(zone, unit, findings);
    app_projects::check_unit(zone, unit, findings);

    match unit.scope {
        Scope::Zone => safeguards::check_zone(zone, unit, findings),
        Scope::Cluster(cluster) => safeguards::check_cluster(cluster, unit, findings),
        Scope::Environment(environment) => {
            safeguards::check_environment(zone, environment, unit, findings);
            lint::check_environment(zone, environment, unit, findings);
        }
    }
}
