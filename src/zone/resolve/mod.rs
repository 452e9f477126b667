//! Spec to model: fills in defaults, applies inheritance, and checks every value and reference.
//!
//! [`resolve`] goes through the target, the clusters with their add-ons, Argo CD, and the projects
//! with their environments. It ends with the checks that need the whole zone.
//!
//! A faulty value is reported and replaced by a stand-in, so that one run finds the other faults
//! too. The model is therefore fit to compile only if no error was found.

mod addon;
mod app;
mod argocd;
mod chart;
mod cluster;
mod collisions;
mod console;
mod environment;
mod holds;
mod layers;
mod limits;
mod mesh;
mod mirrors;
mod names;
mod network;
mod project;
mod project_file;
mod resources;
mod retired;
mod secret;
mod settings;
mod target;
mod values;
mod waivers;

pub use collisions::NAME_COLLISION;
pub use limits::OVER_LIMIT;
pub use network::UNDEFINED_PEER;
pub use network::peers::internet;
pub use retired::RETIRED_BUT_DECLARED;
pub use target::{DEFAULT_BRANCH, INVALID_TARGET};
pub use values::{SECRET_IN_SPEC, check_argument, is_group};

use self::mirrors::Mirrors;
use self::names::Part;
use self::secret::Secrets;
use crate::sops::Recipient;
use crate::text::finding::Waiver;
use crate::text::{Findings, Result, Text};
use crate::zone::catalog::{Catalog, Lock};
use crate::zone::model::{Cluster, Zone};
use crate::zone::spec;

/// Makes the model of a zone. It fails only if the zone has no cluster, and leaves any other fault
/// in `findings`.
pub fn resolve(
    spec: &spec::Zone,
    catalog: &Catalog,
    lock: &Lock,
    findings: &mut Findings,
) -> Result<Zone> {
    let mut context = Context {
        spec,
        catalog,
        lock,
        mirrors: Mirrors::new(&spec.mirrors, findings),
        admins: secret::recipients(&spec.admins, findings),
        argocd_namespace: argocd::namespace(spec),
        waivers: waivers::resolve(spec, &spec.settings, findings),
        shared_secrets: Secrets::default(),
    };
    context.shared_secrets = secret::shared::declare(&context, findings);
    names::check_part(spec, Part::Zone, &spec.name, findings);
    let target = target::resolve(spec, findings);

    if spec.clusters.is_empty() {
        findings.push(cluster::none_declared(spec));
        return Err(findings.take());
    }
    let argocd_index = argocd::cluster_index(spec, findings);
    let clusters = cluster::resolve_all(&context, argocd_index, findings);
    let argocd = argocd::resolve(&context, &clusters, &clusters[argocd_index], findings);
    let console = console::resolve(&context, &target, findings);

    settings::check(spec, &spec.settings, findings);
    for (_, cluster) in spec.clusters.iter() {
        settings::check(spec, &cluster.settings, findings);
    }
    let environments = project::resolve_all(&context, &clusters, findings);

    let mut zone = Zone {
        name: spec.name.clone(),
        description: spec.description.clone(),
        target,
        argocd,
        console,
        clusters,
        environments,
        shared_secrets: Vec::new(),
        overlays: spec.settings.overlays.clone(),
        waivers: context.waivers.clone(),
        retired: Vec::new(),
    };
    secret::shared::distribute(context.shared_secrets.sealed.clone(), &mut zone);
    limits::check(spec, &zone, findings);
    zone.retired = retired::resolve(spec, &zone, findings);
    secret::check_clusters_can_decrypt(&context, &zone, findings);
    collisions::check(&zone, findings);
    argocd::trust::warn_of_unknown_hosts(&zone, findings);
    console::warn_of_unmet_needs(&zone, findings);
    Ok(zone)
}

/// What every step may consult.
struct Context<'a> {
    spec: &'a spec::Zone,
    catalog: &'a Catalog,
    lock: &'a Lock,
    mirrors: Mirrors,
    admins: Vec<Recipient>,
    argocd_namespace: Text,
    /// The waivers at the top of zone.yaml.
    waivers: Vec<Waiver>,
    shared_secrets: Secrets,
}

impl<'a> Context<'a> {
    /// What the spec says of a cluster.
    fn spec_of(&self, cluster: &Cluster) -> &'a spec::Cluster {
        let (_, spec) = &self.spec.clusters[cluster.index];
        spec
    }
}
