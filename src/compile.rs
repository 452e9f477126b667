//! The pipeline: spec, model, objects, overlays, checks, files. After [`Compiler::load`] there is no I/O.
//!
//! Environments are compiled in parallel and their objects dropped as soon as they are text,
//! so memory follows the size of the output.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use crate::catalog::{Catalog, Lock};
use crate::diagnostic::{Diagnostics, Result, Span, error};
use crate::kube::Manifest;
use crate::model::Zone;
use crate::object::{Content, Role, Scope, Unit};
use crate::overlay::{Hits, Overlays};
use crate::progress::Progress;
use crate::workspace::Workspace;
use crate::{check, generate, resolve, spec, yaml};

/// The target's folder: each path in it, with the file's text.
pub type Files = BTreeMap<String, String>;

/// Sealed files by reference.
pub type SealedFiles = HashMap<String, String>;

/// etcd's default limit on one object, less room for what the API server adds.
pub const MAX_OBJECT_BYTES: usize = 1_500_000;
/// Argo CD's default limit on the manifests of one directory source.
const MAX_FOLDER_BYTES: usize = 10_000_000;

pub struct Compiler {
    pub zone: Zone,
    /// `addons.lock` as it was read.
    pub lock: Lock,
    pub catalog: Catalog,
    overlays: Overlays,
}

/// What compiling a unit leaves for the checks that span units.
#[derive(Default)]
struct Outcome {
    errors: Diagnostics,
    hits: Hits,
    identities: Vec<(check::Identity, Option<Span>)>,
}

impl Compiler {
    /// Warnings are left in `errors`.
    pub fn load(workspace: &Workspace, zone: &str, errors: &mut Diagnostics) -> Result<Self> {
        let lock = errors.keep(Lock::read(workspace, zone)).unwrap_or_default();
        Self::load_with(workspace, zone, lock, errors)
    }

    pub fn load_with(
        workspace: &Workspace,
        zone: &str,
        lock: Lock,
        errors: &mut Diagnostics,
    ) -> Result<Self> {
        let spec = spec::load(workspace, zone, errors)?;
        let catalog = errors
            .keep(Catalog::load(workspace, spec.catalog.as_ref()))
            .unwrap_or_else(Catalog::built_in);
        let zone = resolve::resolve(&spec, &catalog, &lock, errors)?;
        let overlays = Overlays::load(workspace, &zone, errors);
        errors.checkpoint()?;
        Ok(Self {
            zone,
            lock,
            catalog,
            overlays,
        })
    }

    /// One environment's final objects.
    pub fn environment(&self, index: usize) -> Result<Unit> {
        let mut outcome = Outcome::default();
        let unit = self.finish(generate::environment(&self.zone, index), &mut outcome);
        outcome.errors.checkpoint().map(|()| unit)
    }

    /// The final objects of every cluster, then the zone's own.
    pub fn platform(&self) -> Result<Vec<Unit>> {
        let mut outcome = Outcome::default();
        let units = self.platform_units(&mut outcome);
        outcome.errors.checkpoint().map(|()| units)
    }

    /// What `read` makes of each environment's final objects, in order.
    pub fn map_environments<T: Send>(
        &self,
        read: impl Fn(usize, &Unit) -> T + Sync,
    ) -> Result<Vec<T>> {
        let progress = Progress::new("Reading", self.zone.environments.len());
        let one = |index| {
            self.environment(index)
                .map(|unit| read(index, &unit))
                .inspect(|_| progress.step())
        };
        (0..self.zone.environments.len())
            .into_par_iter()
            .map(one)
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }

    /// Every file of the target's folder, after every check.
    pub fn files(&self, sealed: &SealedFiles, errors: &mut Diagnostics) -> Files {
        let mut whole = Outcome::default();
        let units = self.platform_units(&mut whole);
        let mut files: Vec<_> = units
            .iter()
            .flat_map(|unit| self.write(unit, sealed, errors))
            .collect();
        let progress = Progress::new("Compiling", self.zone.environments.len());
        let one = |index| {
            let mut outcome = Outcome::default();
            let unit = self.finish(generate::environment(&self.zone, index), &mut outcome);
            progress.step();
            (self.write(&unit, sealed, &mut outcome.errors), outcome)
        };
        for (written, outcome) in (0..self.zone.environments.len())
            .into_par_iter()
            .map(one)
            .collect::<Vec<_>>()
        {
            files.extend(written);
            whole.errors.absorb(outcome.errors);
            whole.hits.extend(outcome.hits);
            whole.identities.extend(outcome.identities);
        }
        check::duplicates(whole.identities, &mut whole.errors);
        self.overlays
            .check_hits(&self.zone, &whole.hits, &mut whole.errors);
        errors.absorb(whole.errors);
        files.into_iter().collect()
    }

    fn platform_units(&self, outcome: &mut Outcome) -> Vec<Unit> {
        let clusters = 0..self.zone.clusters.len();
        let mut units: Vec<Unit> = clusters
            .map(|it| self.finish(generate::cluster(&self.zone, it), outcome))
            .collect();
        let root = self.finish(generate::zone(&self.zone, &units), outcome);
        check::platform(&root, &units, &mut outcome.errors);
        units.push(root);
        units
    }

    fn finish(&self, mut unit: Unit, outcome: &mut Outcome) -> Unit {
        let zone = &self.zone;
        self.overlays
            .apply(zone, &mut unit, &mut outcome.hits, &mut outcome.errors);
        match unit.scope {
            Scope::Zone => {}
            Scope::Cluster(index) => {
                generate::add_parameters(zone, &zone.clusters[index], &mut unit)
            }
            Scope::Environment(index) => {
                generate::stamp_digests(&zone.environments[index], &mut unit)
            }
        }
        check::unit(zone, &unit, &mut outcome.errors);
        outcome
            .identities
            .extend(check::identities(zone, &unit, &mut outcome.errors));
        unit
    }

    fn write(
        &self,
        unit: &Unit,
        sealed: &SealedFiles,
        errors: &mut Diagnostics,
    ) -> Vec<(String, String)> {
        let header = format!(
            "# Generated by zonegen from zones/{}. Do not edit: the next build overwrites it.\n",
            self.zone.name
        );
        let mut files: BTreeMap<&str, String> = BTreeMap::new();
        let mut folders: HashMap<&str, usize> = HashMap::new();
        for object in &unit.objects {
            let text = files.entry(&object.file).or_default();
            let start = text.len();
            if let Role::Sealed(reference) = &object.role {
                text.extend(sealed.get(reference).map(String::as_str));
            } else {
                text.push_str(if start == 0 { &header } else { "---\n" });
                yaml::emit(text, &object.body);
            }
            let folder = folders
                .entry(object.file.rsplit_once('/').unwrap_or_default().0)
                .or_default();
            *folder += text.len() - start;
            if text.len() - start > MAX_OBJECT_BYTES || *folder > MAX_FOLDER_BYTES {
                let large = error(format!(
                    "{} is too large for etcd, or its folder for Argo CD",
                    object.body.title()
                ));
                errors.push(object.blame(
                    "",
                    large.hint("an object may have 1.5 MB, and an Application's folder 10 MB"),
                ));
            }
        }
        for (path, content) in &unit.files {
            let text = files.entry(path).or_insert_with(|| header.clone());
            match content {
                Content::Data(data) => yaml::emit(text, data),
                Content::Text(body) => text.push_str(body),
            }
        }
        let finish = |(path, mut text): (&str, String)| {
            text.shrink_to_fit();
            (format!("{}{path}", unit.folder), text)
        };
        files.into_iter().map(finish).collect()
    }
}
