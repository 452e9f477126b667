//! All add-ons share one AppProject, which lists their repositories and namespaces, and has their
//! clusters' pauses and freezes. It is published whole or not at all.

use serde_json::Value;

use super::{PLATFORM, Share, inseparable};
use crate::compile::layout::{File, Part};
use crate::kube::{Lenient, Manifest, app_project};
use crate::review::plan::managed::Side;
use crate::review::plan::{Action, Group, Plan};
use crate::text::{Finding, is_within};
use crate::zone::model::Cluster;
use crate::zone::names::PLATFORM_PROJECT;

impl Plan<'_> {
    /// Takes it if a chosen part needs it, unless that would change something for another.
    pub(super) fn take_platform_project(&self, share: &mut Share) -> Result<(), Finding> {
        let Some(chosen) = share.names.iter().find(|name| is_within(name, PLATFORM)) else {
            return Ok(());
        };
        let (old, new) = (read(self.trunk.before()), read(self.trunk.after()));

        let (chosen_holds, other_holds): (Vec<String>, Vec<String>) = (self.zone.clusters.iter())
            .filter(|cluster| windows(&old, cluster) != windows(&new, cluster))
            .map(|cluster| format!("{PLATFORM}/{}", cluster.name))
            .partition(|cluster| share.covers(cluster));
        if chosen_holds.is_empty() && !permits_more(&new, &old) {
            return Ok(());
        }

        if let Some(cluster) = other_holds.first() {
            let reason = format!("whose pause or freeze changes in {PLATFORM_PROJECT} too");
            return Err(inseparable(chosen, cluster, &reason));
        }
        let stays_as_it_was = |group: &&Group| {
            matches!(group.part, Part::Addon { .. })
                && group.action != Action::Create
                && !share.includes_part(group.part)
        };
        if permits_more(&old, &new)
            && let Some(held) = self.groups.iter().find(stays_as_it_was)
        {
            let reason = format!("which may need what {PLATFORM_PROJECT} no longer permits");
            return Err(inseparable(chosen, &held.part.name(), &reason));
        }

        share.take_file(
            &File::Projects.path(),
            "which has the AppProject of the add-ons",
        );
        Ok(())
    }
}

fn read(side: &Side) -> Value {
    let mut projects = side.documents(&File::Projects.path()).into_iter();
    projects
        .find(|project| project.name() == PLATFORM_PROJECT)
        .unwrap_or_default()
}

fn windows<'a>(project: &'a Value, cluster: &Cluster) -> Vec<&'a Value> {
    let server = app_project::literal(&cluster.server);
    let all = project["spec"]["syncWindows"].items().iter();
    all.filter(|window| window["clusters"][0] == *server)
        .collect()
}

/// Whether one AppProject lists a repository or a destination that the other lacks.
fn permits_more(one: &Value, other: &Value) -> bool {
    ["sourceRepos", "destinations"].iter().any(|list| {
        let known = other["spec"][list].items();
        let mut items = one["spec"][list].items().iter();
        items.any(|item| !known.contains(item))
    })
}
