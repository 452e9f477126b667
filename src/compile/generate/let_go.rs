//! What stands in the target for an environment that is retired with `keep: workloads`.
//!
//! An Application that is deleted takes its objects with it, and runs its chart's delete hooks. So
//! each one stays, and is made harmless first: it loses its finalizer, reads an empty folder, and
//! belongs to an AppProject that permits nothing. Argo CD then sees none of the objects as its own.

use indoc::indoc;
use serde_json::{Value, json};

use super::{argo, manifest};
use crate::compile::layout::{File, Folder, Part};
use crate::compile::object::Object;
use crate::compile::parameters::EnvironmentParameters;
use crate::compile::unit::{Content, Scope, Unit};
use crate::kube::application::FINALIZER;
use crate::kube::{Manifest, kinds};
use crate::zone::model::{Retired, Zone};
use crate::zone::names::{ENVIRONMENT_LABEL, PROJECT_LABEL, RETIRED};

const NOTE: &str = indoc! {"
    zonegen has let go of this environment. What ran in its namespace runs on, unmanaged.
    Its Applications read this folder, which has no manifest, and so they own nothing.
"};

/// An environment as the target has it.
pub struct Published<'a> {
    pub part: Part<'a>,
    pub parameters: EnvironmentParameters,
    /// What its parent applies: its AppProjects and its Applications.
    pub children: Vec<Value>,
}

/// The objects have no wave, so the parent waits for none of them.
pub fn let_go(zone: &Zone, entry: &Retired, published: Published) -> Unit<'static> {
    let Published {
        part,
        parameters,
        children,
    } = published;
    let labels = manifest::labels(
        zone,
        &[
            (PROJECT_LABEL, &parameters.project),
            (ENVIRONMENT_LABEL, &parameters.environment),
        ],
    );
    let nothing = argo::source(zone, &(part.folder() + &Folder::LetGo.path()));

    let mut unit = Unit::new(Scope::Zone, part.folder());
    for child in children {
        let (file, body) = if child.is(kinds::APP_PROJECT) {
            let mut project = argo::object(zone, kinds::APP_PROJECT, child.name(), &labels);
            project["metadata"]["finalizers"] = json!([FINALIZER]);
            project["spec"] = permitting_nothing(zone);
            (File::Projects, project)
        } else {
            let mut application = argo::object(zone, kinds::APPLICATION, child.name(), &labels);
            manifest::annotate(&mut application, RETIRED, &entry.reason);
            application["spec"] = json!({
                "project": child["spec"]["project"],
                "destination": argo::home(zone),
                "sources": [nothing],
            });
            (File::Applications, application)
        };
        unit.objects
            .push(Object::new(file.path(), body, &entry.name.span));
    }

    let parameters = EnvironmentParameters {
        is_observed: false,
        paused: None,
        is_let_go: true,
        ..parameters
    };
    unit.add_data_file(
        File::EnvironmentParameters,
        Content::Environment(parameters),
    );
    unit.add_data_file(File::LetGoNote, Content::Text(NOTE));
    unit
}

/// It leads to Argo CD's own cluster, since the environment's may leave the zone too.
fn permitting_nothing(zone: &Zone) -> Value {
    let home = argo::allowed_destination(&zone.argocd_cluster().server, &zone.argocd.namespace);
    json!({
        "sourceRepos": [zone.target.repo.value],
        "destinations": [home],
        "namespaceResourceBlacklist": [{"group": "*", "kind": "*"}],
    })
}
