//! The compiler: from a zone's [`Inputs`] to the text of the target's files.
//!
//! ```text
//! spec ─resolve─▶ model ─generate─▶ objects ─overlay─▶ objects ─check─▶ objects ─write─▶ files
//! ```
//!
//! Each environment, each cluster and the zone itself is a [`Unit`] that goes down this line by
//! itself. Environments do so in parallel, and their objects are dropped as soon as they are
//! text, so memory follows the size of the output.

pub mod check;
pub mod generate;
pub mod layout;
pub mod object;
pub mod overlay;
pub mod parameters;
mod schemas;
pub mod unit;
mod write;

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use self::generate::Published;
use self::layout::File;
use self::object::Object;
use self::overlay::{Overlay, OverlayUsage, Overlays};
use self::unit::{Scope, Unit};
use crate::kube::schema::{Crds, Schemas};
use crate::text::{Findings, Result};
use crate::zone::catalog::{Catalog, Lock};
use crate::zone::model::{Environment, Retired, SecretRef, Zone};
use crate::zone::{resolve, spec};

/// The target's folder: each path in it, with the file's text.
pub type Files = BTreeMap<String, String>;

/// The text of each secret's sealed file.
pub type SealedFiles = HashMap<SecretRef, String>;

/// Everything that a zone is compiled from, but for its sealed files.
pub struct Inputs {
    pub spec: spec::Zone,
    pub catalog: Catalog,
    pub lock: Lock,
    /// By name.
    pub overlays: HashMap<String, Overlay>,
    /// Those of the zone's `crds/`.
    pub crds: Crds,
}

/// A resolved zone, ready to be compiled in whole or in part.
pub struct Compiler {
    pub zone: Zone,
    /// `addons.lock` as it was read.
    pub lock: Lock,
    pub catalog: Catalog,
    overlays: Overlays,
    /// In the order of the zone's clusters.
    schemas: Vec<Schemas>,
}

/// What compiling units leaves for the checks that span the whole zone.
#[derive(Default)]
struct Record {
    findings: Findings,
    usage: OverlayUsage,
    definitions: Vec<check::Definition>,
}

impl Compiler {
    /// Resolves the spec. Warnings are left in `findings`.
    pub fn new(inputs: Inputs, findings: &mut Findings) -> Result<Self> {
        let Inputs {
            spec,
            catalog,
            lock,
            overlays,
            crds,
        } = inputs;
        let zone = resolve::resolve(&spec, &catalog, &lock, findings)?;
        let own_crds = overlay::own_crds(&zone, &overlays);
        let overlays = Overlays::new(overlays, &zone, &own_crds, findings);
        findings.checkpoint()?;
        Ok(Self {
            schemas: schemas::of_clusters(&zone, &own_crds, crds),
            zone,
            lock,
            catalog,
            overlays,
        })
    }

    /// Every file of the target's folder, after every check. `on_progress` is called once for each
    /// environment.
    pub fn files(
        &self,
        sealed: &SealedFiles,
        on_progress: impl Fn() + Sync,
        findings: &mut Findings,
    ) -> Files {
        let zone = &self.zone;
        let mut whole = Record::default();
        let mut files = Vec::new();
        for unit in self.compile_platform(&mut whole) {
            files.extend(write::files(&zone.name, &unit, sealed, findings));
        }

        let environments: Vec<_> = zone
            .environments
            .par_iter()
            .map(|environment| {
                let mut record = Record::default();
                let unit = self.compile_environment(environment, &mut record);
                let written = write::files(&zone.name, &unit, sealed, &mut record.findings);
                on_progress();
                (written, record)
            })
            .collect();
        for (written, record) in environments {
            files.extend(written);
            whole.absorb(record);
        }

        check::refuse_duplicates(whole.definitions, &mut whole.findings);
        self.overlays
            .report_unused(zone, &whole.usage, &mut whole.findings);
        findings.absorb(whole.findings);
        files.into_iter().collect()
    }

    /// The files that stand for an environment which `entry` lets go of.
    pub fn let_go_files(&self, entry: &Retired, published: Published) -> Files {
        self.write(&generate::let_go(&self.zone, entry, published))
    }

    /// The file that opens the namespace of an observed environment which was enforced before.
    pub fn lifting_files(&self, environment: &Environment) -> Files {
        let folder = generate::environment_folder(&self.zone, environment);
        let mut unit = Unit::new(Scope::Zone, folder);
        let policy = generate::lifted_default_deny(environment);
        let cause = &environment.name.span;
        unit.objects
            .push(Object::new(File::Policies.path(), policy, cause));
        self.write(&unit)
    }

    /// For a unit of a few small objects, of which none is sealed.
    fn write(&self, unit: &Unit) -> Files {
        let (sealed, findings) = (SealedFiles::new(), &mut Findings::default());
        Files::from_iter(write::files(&self.zone.name, unit, &sealed, findings))
    }

    /// One environment's final objects.
    pub fn environment<'a>(&'a self, environment: &'a Environment) -> Result<Unit<'a>> {
        let mut record = Record::default();
        let unit = self.compile_environment(environment, &mut record);
        record.findings.checkpoint()?;
        Ok(unit)
    }

    /// An environment's objects as `stage: enforce` would have them, unchecked.
    pub fn enforced_environment<'a>(&'a self, environment: &'a Environment) -> Unit<'a> {
        let mut unit = generate::environment(&self.zone, environment);
        self.complete(
            &mut unit,
            &mut OverlayUsage::default(),
            &mut Findings::default(),
        );
        unit
    }

    /// What `read` makes of each environment's final objects, in the zone's order.
    pub fn map_environments<T: Send>(
        &self,
        read: impl Fn(&Environment, &Unit) -> T + Sync,
    ) -> Result<Vec<T>> {
        let results: Vec<Result<T>> = self
            .zone
            .environments
            .par_iter()
            .map(|environment| Ok(read(environment, &self.environment(environment)?)))
            .collect();
        // The errors are gathered first and picked from here, so that the first in the zone's order
        // is reported, whichever thread finished first.
        results.into_iter().collect()
    }

    /// The final objects of every cluster, then the zone's own.
    pub fn platform(&self) -> Result<Vec<Unit<'_>>> {
        let mut record = Record::default();
        let units = self.compile_platform(&mut record);
        record.findings.checkpoint()?;
        Ok(units)
    }

    /// The schemas of the cluster that a scope's objects go to.
    pub fn schemas(&self, scope: Scope) -> &Schemas {
        let cluster = match scope {
            Scope::Zone => self.zone.argocd_cluster(),
            Scope::Cluster(cluster) => cluster,
            Scope::Environment(environment) => self.zone.cluster_of(environment),
        };
        &self.schemas[cluster.index]
    }

    fn compile_environment<'a>(
        &'a self,
        environment: &'a Environment,
        record: &mut Record,
    ) -> Unit<'a> {
        let mut unit = self.finish(generate::environment(&self.zone, environment), record);
        if environment.is_observed {
            generate::observe(&self.zone, environment, &mut unit);
        }
        unit
    }

    /// Compiles each cluster's unit, then the zone's own. That one comes last, since its AppProject
    /// for add-ons must permit what the clusters' units hold.
    fn compile_platform(&self, record: &mut Record) -> Vec<Unit<'_>> {
        let mut units = Vec::new();
        for cluster in &self.zone.clusters {
            units.push(self.finish(generate::cluster(&self.zone, cluster), record));
        }

        let root = self.finish(generate::zone(&self.zone, &units), record);
        check::check_platform_project(&root, &units, &mut record.findings);
        units.push(root);
        units
    }

    /// Applies a unit's overlays, and adds what must follow from their result.
    fn complete<'a>(
        &'a self,
        unit: &mut Unit<'a>,
        usage: &mut OverlayUsage,
        findings: &mut Findings,
    ) {
        let zone = &self.zone;
        let applied = self
            .overlays
            .apply_to_originals(zone, unit, usage, findings);
        match unit.scope {
            Scope::Zone => generate::hold_addons(zone, unit),
            Scope::Cluster(cluster) => generate::add_parameters(zone, cluster, unit),
            Scope::Environment(environment) => {
                generate::add_hook_copies(environment, unit);
                Overlays::apply_to_hook_copies(applied, unit, usage, findings);
                generate::stamp_digests(environment, unit);
                generate::add_claim_waits(environment, unit);
                generate::hold_environment(environment, unit);
            }
        }
    }

    /// Completes a unit, and checks it all.
    fn finish<'a>(&'a self, mut unit: Unit<'a>, record: &mut Record) -> Unit<'a> {
        let zone = &self.zone;
        let mut findings = Findings::default();
        self.complete(&mut unit, &mut record.usage, &mut findings);

        check::check_unit(zone, &unit, self.schemas(unit.scope), &mut findings);
        let definitions = check::shared_definitions(zone, &unit, &mut findings);
        record.definitions.extend(definitions);

        findings.waive(unit.scope.waivers(zone));
        record.findings.absorb(findings);
        unit
    }
}

impl Record {
    fn absorb(&mut self, other: Self) {
        self.findings.absorb(other.findings);
        self.usage.absorb(other.usage);
        self.definitions.extend(other.definitions);
    }
}
