//! `--only`: which of a plan's changes are published, so that the target stays consistent.
//!
//! What a chosen part needs goes with it, if that changes nothing else: a credential, the add-ons'
//! AppProject, the other end of a rule. Where it would, the push is refused, and the hint names the
//! part to add.

mod ends;
mod platform_project;

use std::collections::{BTreeSet, HashSet};

use self::ends::End;
use super::managed::Side;
use super::{Action, Group, Plan};
use crate::compile::layout::{File, Folder, Part};
use crate::compile::parameters::Marker;
use crate::kube::schema::Schemas;
use crate::kube::{Lenient, Manifest, app_project};
use crate::text::{Finding, Result, code, error, is_within, nearest};

code! {
    INSEPARABLE_PART {
        name: "inseparable-part",
        severity: Error,
        waivable: false,
        finds: "A part that `--only` names needs a change of another part, which has further \
                changes. Or the target lacks the zone, or has it at another address.",
        why: "The target would be inconsistent: a rule would lack its other end, or an Application \
              its cluster.",
        example: "$ zonegen check --remote --only shop/dev",
        fix: "Add the `--only` that the message gives, or publish the whole zone.",
    }
}

/// The name that chooses every add-on, and the zone's own files.
const PLATFORM: &str = "platform";

/// What a partial build publishes.
#[derive(Clone, Default)]
pub struct Share {
    /// As `--only` gives them.
    names: Vec<String>,
    /// The parts that go with those, by their folders.
    folders: BTreeSet<String>,
    /// The zone's own files that do.
    files: BTreeSet<String>,
    /// What goes with them, and why.
    pub along: Vec<String>,
    /// The names of the parts whose changes are not published.
    pub held_back: Vec<String>,
}

impl Share {
    pub fn includes(&self, path: &str) -> bool {
        self.includes_part(Part::of(path)) || self.files.contains(path)
    }

    fn includes_part(&self, part: Part) -> bool {
        match part {
            Part::Environment { .. } | Part::Addon { .. } => {
                self.covers(&part.name()) || self.folders.contains(&part.folder())
            }
            _ => self.has_zone_files(),
        }
    }

    fn covers(&self, part: &str) -> bool {
        self.names.iter().any(|name| is_within(part, name))
    }

    fn has_zone_files(&self) -> bool {
        self.names.iter().any(|name| name == PLATFORM)
    }

    fn take_file(&mut self, path: &str, why: &str) {
        if !self.includes(path) {
            self.files.insert(path.to_owned());
            self.along.push(format!("{path}, {why}"));
        }
    }
}

impl Plan<'_> {
    /// `names` are those of `--only`.
    pub fn share_for(&self, names: &[String]) -> Result<Share> {
        let mut share = Share::default();
        let known = self.known_names();
        for name in names.iter().map(|name| name.trim_end_matches('/')) {
            check_name(name, &known)?;
            share.names.push(name.to_owned());
        }
        let markers = self.markers()?;

        self.take_other_ends(&mut share)?;
        for group in &self.groups {
            check_cluster(group, &share, &markers)?;
            if share.includes_part(group.part) {
                self.check_addons_of(group, &share)?;
                self.check_mesh_of(group, &share)?;
                self.take_credentials(group, &mut share);
            }
        }
        self.take_platform_project(&mut share)?;

        for group in &self.groups {
            let mut files = group.changed_files.iter();
            if files.any(|file| !share.includes(&file.path)) {
                share.held_back.push(group.part.name());
            }
        }
        Ok(share)
    }

    /// The names of the parts that the build has, removes or lists as retired.
    fn known_names(&self) -> BTreeSet<String> {
        let built = self.files.keys().map(|path| Part::of(path));
        let parts: HashSet<Part> = built
            .chain(self.groups.iter().map(|group| group.part))
            .collect();
        let mut known = BTreeSet::from([PLATFORM.to_owned()]);
        for part in parts {
            if matches!(part, Part::Environment { .. } | Part::Addon { .. }) {
                known.insert(part.name());
            }
        }
        known.extend(self.zone.retired.iter().map(|entry| entry.name.to_string()));
        known
    }

    /// The target's marker and the build's. Every file names Argo CD's namespace and the target, so
    /// no part can be published alone where those differ.
    fn markers(&self) -> Result<[Marker; 2], Finding> {
        let (before, after) = (self.trunk.before(), self.trunk.after());
        let marker = |side: &Side| Marker::read(&side.parameters(Part::Marker));
        let (old, new) = (marker(before), marker(after));

        let message = if old.zone.is_empty() {
            "the target does not have the zone yet"
        } else if old.argocd != new.argocd || !before.has_address_of(after) {
            "this build moves Argo CD or the target, which concerns every part"
        } else {
            return Ok([old, new]);
        };
        Err(INSEPARABLE_PART
            .finding(message)
            .hint("publish it whole, without --only"))
    }

    fn take_other_ends(&self, share: &mut Share) -> Result<(), Finding> {
        let deployed = self
            .groups
            .iter()
            .filter(|group| group.part.cluster().is_some());
        let (chosen, held): (Vec<End>, Vec<End>) = deployed
            .map(|group| End::of(group, self))
            .partition(|end| share.includes_part(end.group.part));

        for other in &held {
            let need = chosen
                .iter()
                .find_map(|end| Some((end, end.reason_to_need(other)?)));
            let Some((end, reason)) = need else {
                continue;
            };
            let other_name = other.group.part.name();
            if !other.changes_only_for(&chosen) {
                return Err(inseparable(&end.group.part.name(), &other_name, &reason));
            }
            share.folders.insert(other.group.part.folder());
            share.along.push(format!("{other_name}, {reason}"));
        }
        Ok(())
    }

    /// Refuses an environment in a mesh that is yet to be installed, whose pods would lack sidecars.
    fn check_mesh_of(&self, group: &Group, share: &Share) -> Result<(), Finding> {
        let name = group.part.name();
        let mut meshed = self
            .zone
            .environments
            .iter()
            .filter(|known| known.is_meshed);
        let Some(environment) = meshed.find(|known| known.reference() == name) else {
            return Ok(());
        };
        let cluster = self.zone.cluster_of(environment);
        for addon in cluster.addons.iter().filter(|addon| addon.mesh.is_some()) {
            let mesh = Part::Addon {
                cluster: &cluster.name,
                name: &addon.name,
            };
            if self.trunk.before().parameters(mesh).is_null() && !share.includes_part(mesh) {
                return Err(inseparable(&name, &mesh.name(), "whose mesh it joins"));
            }
        }
        Ok(())
    }

    /// Refuses an object of a kind whose add-on is yet to be installed, or changes too.
    fn check_addons_of(&self, group: &Group, share: &Share) -> Result<(), Finding> {
        let objects = group.change().objects;
        for object in objects.written().map(|written| &written.new.body) {
            let (Some(cluster), Some(name)) = (group.part.cluster(), Schemas::addon_for(object))
            else {
                continue;
            };
            let addon = Part::Addon { cluster, name };
            let has_other_chart =
                self.trunk.before().parameters(addon) != self.trunk.after().parameters(addon);
            if has_other_chart && !share.includes_part(addon) {
                let reason = format!("which brings the kind of {}", object.title());
                return Err(inseparable(&group.part.name(), &addon.name(), &reason));
            }
        }
        Ok(())
    }

    /// Takes each of Argo CD's changed credentials that is for one of the group's repositories.
    fn take_credentials(&self, group: &Group, share: &mut Share) {
        let after = self.trunk.after();
        let mut repos = Vec::new();
        for project in after.documents(&(group.part.folder() + &File::Projects.path())) {
            repos.extend_from_slice(project["spec"]["sourceRepos"].items());
        }
        let addon = after.parameters(group.part);
        repos.extend(app_project::sources(&addon).map(|source| source["repoURL"].clone()));

        for secret in &self.zone.argocd.secrets {
            let is_needed = secret.clear_values().any(|(key, start)| {
                key == "url" && repos.iter().any(|repo| repo.text().starts_with(start))
            });
            let file = File::Sealed {
                folder: Folder::ArgoCd,
                secret: &secret.name,
            };
            let path = file.path();
            if is_needed && self.trunk.before().text(&path) != after.text(&path) {
                share.take_file(&path, &format!("a credential for {}", group.part.name()));
            }
        }
    }
}

/// Refuses a name that is neither one of the `known` parts, nor above one.
fn check_name(name: &str, known: &BTreeSet<String>) -> Result<(), Finding> {
    let message = format!("there is no project, environment or add-on `{name}`");
    let mut parts = known.iter();
    if let Some(outer) = parts.find(|part| is_within(name, part) && *part != PLATFORM)
        && outer != name
    {
        return Err(error(message).hint(format!("the least that can be published is {outer}")));
    }
    if !name.is_empty() && known.iter().any(|part| is_within(part, name)) {
        return Ok(());
    }

    let hint = match nearest(name, known.iter().map(String::as_str)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "write PROJECT[/ENV] or platform[/CLUSTER[/ADDON]]".to_owned(),
    };
    Err(error(message).hint(hint))
}

/// Argo CD learns of a cluster from the zone's own files, so those and the parts on a cluster that
/// comes, moves or goes must agree.
fn check_cluster(group: &Group, share: &Share, [old, new]: &[Marker; 2]) -> Result<(), Finding> {
    let Some(cluster) = group.part.cluster() else {
        return Ok(());
    };
    if old.clusters.get(cluster) == new.clusters.get(cluster) {
        return Ok(());
    }

    let name = group.part.name();
    match (
        share.includes_part(group.part),
        share.has_zone_files(),
        group.action,
    ) {
        (true, false, Action::Create | Action::Update) => {
            let reason = format!("which tells Argo CD where cluster {cluster} is");
            Err(inseparable(&name, PLATFORM, &reason))
        }
        (false, true, Action::Update | Action::Delete) => {
            let reason = format!("which is on cluster {cluster} as it was");
            Err(inseparable(PLATFORM, &name, &reason))
        }
        _ => Ok(()),
    }
}

fn inseparable(chosen: &str, needed: &str, reason: &str) -> Finding {
    INSEPARABLE_PART
        .finding(format!(
            "{chosen} cannot be published without {needed}, {reason}"
        ))
        .hint(format!("add --only {needed}, or publish the whole zone"))
}
