//! Moves the versions in a zone's `addons.lock` to those that the catalogue would choose today.

use super::inputs;
use super::workspace::{FileEdit, Workspace};
use crate::compile::Compiler;
use crate::text::{Findings, Result, error};
use crate::zone::catalog::Lock;

pub enum Outcome {
    UpToDate,
    /// The lock was rewritten. If it only lost add-ons that have left the spec, no version changed.
    Written(Vec<VersionChange>),
}

pub struct VersionChange {
    /// The add-on's key in the lock.
    pub key: String,
    /// `None` if it was not locked yet.
    pub old: Option<String>,
    pub new: String,
}

/// Updates `addons`, each named as `ADDON`, `CLUSTER/ADDON` or `argocd`. With none, updates all.
pub fn update(workspace: &Workspace, zone: &str, addons: &[String]) -> Result<Outcome> {
    let _zone_lock = workspace.lock(zone)?;
    let old = inputs::read_lock(workspace, zone)?;
    let new = resolve_with(workspace, zone, versions_to_keep(&old, addons))?;

    for addon in addons {
        if !new.versions.keys().any(|key| is_key_of(key, addon)) {
            let unknown = error(format!(
                "zone {zone} has no add-on `{addon}` that takes its version from the catalogue"
            ));
            return Err(unknown.suggest(addon, new.versions.keys()).into());
        }
    }
    if new == old {
        return Ok(Outcome::UpToDate);
    }

    workspace
        .write(&[FileEdit::write(Lock::path(zone), new.text())])?
        .keep();
    Ok(Outcome::Written(changes(&old, new)))
}

/// The part of `lock` that the update leaves as it is.
fn versions_to_keep(lock: &Lock, addons: &[String]) -> Lock {
    if addons.is_empty() {
        return Lock::default();
    }
    let mut kept = lock.clone();
    kept.versions
        .retain(|key, _| !addons.iter().any(|addon| is_key_of(key, addon)));
    kept
}

/// Whether `key` of the lock is for the add-on that the user named. A name without a cluster
/// matches that add-on on every cluster.
fn is_key_of(key: &str, addon: &str) -> bool {
    key == addon || key.rsplit('/').next() == Some(addon)
}

/// The versions that the zone gets if only those of `kept` are locked.
fn resolve_with(workspace: &Workspace, zone: &str, kept: Lock) -> Result<Lock> {
    let mut findings = Findings::default();
    let mut inputs = inputs::read(workspace, zone, &mut findings)?;
    inputs.lock = kept;
    let compiler = Compiler::new(inputs, &mut findings)?;
    Ok(Lock::of(&compiler.zone))
}

fn changes(old: &Lock, new: Lock) -> Vec<VersionChange> {
    new.versions
        .into_iter()
        .filter(|(key, version)| old.get(key) != Some(version))
        .map(|(key, version)| VersionChange {
            old: old.get(&key).map(str::to_owned),
            new: version,
            key,
        })
        .collect()
}
