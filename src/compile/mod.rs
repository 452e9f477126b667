//! The pipeline: spec, model, objects, overlays, checks, files. After [`Compiler::load`] there is no I/O.
//!
//! Environments are compiled in parallel and their objects dropped as soon as they are text,
//! so memory follows the size of the output.

pub mod check;
pub mod generate;
pub mod layout;
pub mod object;
pub mod overlay;
pub mod parameters;

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use crate::compile::object::{Content, Role, Scope, Unit};
use crate::compile::overlay::{Hits, Overlays};
use crate::kube::MAX_OBJECT_BYTES;
use crate::kube::Manifest;
use crate::text::yaml;
use crate::text::{Findings, Result, Span, error};
use crate::zone::catalog::{Catalog, Lock};
use crate::zone::model::Zone;
use crate::zone::model::{Environment, SecretRef};
use crate::zone::resolve;
use crate::zone::spec;

/// The target's folder: each path in it, with the file's text.
pub type Files = BTreeMap<String, String>;

/// Sealed files by reference.
pub type SealedFiles = HashMap<SecretRef, String>;

/// Argo CD's default limit on the manifests of one directory source.
const MAX_FOLDER_BYTES: usize = 10_000_000;

/// Everything that a zone is compiled from, but for its sealed secrets.
pub struct Inputs {
    pub spec: spec::Zone,
    pub catalog: Catalog,
    pub lock: Lock,
    pub overlays: HashMap<String, overlay::Overlay>,
}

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
    findings: Findings,
    hits: Hits,
    identities: Vec<(check::Identity, Option<Span>)>,
}

impl Compiler {
    /// Resolves the spec. Warnings are left in `findings`.
    pub fn new(inputs: Inputs, findings: &mut Findings) -> Result<Self> {
        let Inputs {
            spec,
            catalog,
            lock,
            overlays,
        } = inputs;
        let zone = resolve::resolve(&spec, &catalog, &lock, findings)?;
        let overlays = Overlays::new(overlays, &zone, findings);
        findings.checkpoint()?;
        Ok(Self {
            zone,
            lock,
            catalog,
            overlays,
        })
    }

    /// One environment's final objects.
    pub fn environment<'a>(&'a self, environment: &'a Environment) -> Result<Unit<'a>> {
        let mut outcome = Outcome::default();
        let unit = self.finish(generate::environment(&self.zone, environment), &mut outcome);
        outcome.findings.checkpoint().map(|()| unit)
    }

    /// The final objects of every cluster, then the zone's own.
    pub fn platform(&self) -> Result<Vec<Unit<'_>>> {
        let mut outcome = Outcome::default();
        let units = self.platform_units(&mut outcome);
        outcome.findings.checkpoint().map(|()| units)
    }

    /// What `read` makes of each environment's final objects, in order.
    pub fn map_environments<T: Send>(
        &self,
        read: impl Fn(&Environment, &Unit) -> T + Sync,
    ) -> Result<Vec<T>> {
        let one = |environment| {
            self.environment(environment)
                .map(|unit| read(environment, &unit))
        };
        self.zone
            .environments
            .par_iter()
            .map(one)
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }

    /// Every file of the target's folder, after every check.
    pub fn files(
        &self,
        sealed: &SealedFiles,
        step: impl Fn() + Sync,
        findings: &mut Findings,
    ) -> Files {
        let mut whole = Outcome::default();
        let units = self.platform_units(&mut whole);
        let mut files: Vec<_> = units
            .iter()
            .flat_map(|unit| self.write(unit, sealed, findings))
            .collect();
        let one = |environment| {
            let mut outcome = Outcome::default();
            let unit = self.finish(generate::environment(&self.zone, environment), &mut outcome);
            step();
            (self.write(&unit, sealed, &mut outcome.findings), outcome)
        };
        for (written, outcome) in self
            .zone
            .environments
            .par_iter()
            .map(one)
            .collect::<Vec<_>>()
        {
            files.extend(written);
            whole.findings.absorb(outcome.findings);
            whole.hits.extend(outcome.hits);
            whole.identities.extend(outcome.identities);
        }
        check::duplicates(whole.identities, &mut whole.findings);
        self.overlays
            .check_hits(&self.zone, &whole.hits, &mut whole.findings);
        findings.absorb(whole.findings);
        files.into_iter().collect()
    }

    fn platform_units(&self, outcome: &mut Outcome) -> Vec<Unit<'_>> {
        let clusters = self.zone.clusters.iter();
        let mut units: Vec<Unit> = clusters
            .map(|it| self.finish(generate::cluster(&self.zone, it), outcome))
            .collect();
        let root = self.finish(generate::zone(&self.zone, &units), outcome);
        check::platform(&root, &units, &mut outcome.findings);
        units.push(root);
        units
    }

    fn finish<'a>(&self, mut unit: Unit<'a>, outcome: &mut Outcome) -> Unit<'a> {
        let zone = &self.zone;
        self.overlays
            .apply(zone, &mut unit, &mut outcome.hits, &mut outcome.findings);
        match unit.scope {
            Scope::Zone => {}
            Scope::Cluster(cluster) => generate::add_parameters(zone, cluster, &mut unit),
            Scope::Environment(environment) => generate::stamp_digests(environment, &mut unit),
        }
        check::unit(zone, &unit, &mut outcome.findings);
        outcome
            .identities
            .extend(check::identities(zone, &unit, &mut outcome.findings));
        unit
    }

    fn write(
        &self,
        unit: &Unit,
        sealed: &SealedFiles,
        findings: &mut Findings,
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
                findings.push(object.blame(
                    "",
                    large.hint("an object may have 1.5 MB, and an Application's folder 10 MB"),
                ));
            }
        }
        for (path, content) in &unit.files {
            let text = files.entry(path).or_insert_with(|| header.clone());
            match content {
                Content::HelmValues(data) => yaml::emit(text, data),
                Content::Marker(it) => yaml::emit(text, &serde_json::json!(it)),
                Content::Addon(it) => yaml::emit(text, &serde_json::json!(it)),
                Content::Environment(it) => yaml::emit(text, &serde_json::json!(it)),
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
