//! The one deletion that stands for an environment or an add-on, with all that it has.

use std::collections::HashMap;

use super::{AbandonedAddon, Deletion, cause};
use crate::compile::Files;
use crate::compile::layout::{File, Part};
use crate::kube::Lenient;
use crate::review::plan::managed::{Fate, Loss, LossKind, Side};
use crate::review::plan::{Action, Group, Parting};
use crate::zone::model::Cluster;

/// The cluster of each environment that a build has, by its project and its name.
pub type Placements<'a> = HashMap<&'a str, HashMap<&'a str, &'a str>>;

pub fn placements(files: &Files) -> Placements<'_> {
    let mut placements = Placements::new();
    for path in files.keys() {
        if let Part::Environment {
            project,
            cluster,
            name,
        } = Part::of(path)
        {
            placements.entry(project).or_default().insert(name, cluster);
        }
    }
    placements
}

impl Group<'_> {
    /// Whether the group is an environment or an add-on that goes or moves with all that it has.
    pub(in crate::review::plan) fn goes_as_a_whole(&self) -> bool {
        match self.part {
            Part::Environment { .. } => self.action == Action::Delete || self.lost_core().is_some(),
            Part::Addon { name, .. } if !Cluster::BUILT_IN.contains(&name) => {
                self.action == Action::Delete || self.lost_core().is_some()
            }
            _ => false,
        }
    }

    /// The loss of something that all the group depends on: the Application that a set makes, an
    /// environment's Namespace, or the Application that sets that up.
    fn lost_core(&self) -> Option<&Loss> {
        let namespace_file = self.part.folder() + &File::Namespace.path();
        self.losses.iter().find(|loss| match loss.kind {
            LossKind::Uninstalls { .. }
            | LossKind::Discards { .. }
            | LossKind::BecomesPlain { .. } => false,
            LossKind::Remade { .. } if loss.file == namespace_file => true,
            _ => loss.is_made_from_file() || self.app_of(loss) == Some("namespace"),
        })
    }

    pub(super) fn whole_deletion(&self, before: &Side, placements: &Placements) -> Deletion {
        if let Part::Addon { name, .. } = self.part {
            return self.addon_deletion(name, before);
        }
        Deletion {
            is_protected: self.is_protected(before),
            ..Deletion::new(self.part.name(), self.describe_environment(placements))
        }
    }

    /// git cannot tell whether Argo CD has applied the build that let go of an environment. So its
    /// empty Applications need consent too.
    pub(super) fn parting_deletion(&self, parting: Parting, before: &Side) -> Option<Deletion> {
        let name = self.part.name();
        match (parting, self.action) {
            (Parting::Now, _) => {
                let description =
                    format!("environment {name}, from git alone: all of it runs on, unmanaged");
                Some(Deletion {
                    is_let_go: true,
                    is_protected: self.is_protected(before),
                    ..Deletion::new(name, description)
                })
            }
            (Parting::Earlier, Action::Delete) => {
                let description = format!(
                    "the empty Applications of {name}, and unless `zonegen status` has converged \
                     since it was let go, its apps"
                );
                Some(Deletion::new(name, description))
            }
            (Parting::Earlier, _) => None,
        }
    }

    /// Whether the target marks the environment as protected. Anything but `false` does, and so
    /// does a file that cannot be read.
    fn is_protected(&self, before: &Side) -> bool {
        let path = self.part.folder() + &File::EnvironmentParameters.path();
        let mut versions = before.documents(&path);
        versions.extend(before.documents_as_built(&path));

        match versions.iter().find_map(|file| file.get("protected")) {
            Some(mark) => *mark != false,
            None => self.unreadable.contains(&path.as_str()),
        }
    }

    fn describe_environment(&self, placements: &Placements) -> String {
        let reference = self.part.name();
        if let (
            Action::Delete,
            Part::Environment {
                project,
                cluster,
                name,
            },
        ) = (self.action, self.part)
        {
            return match placements.get(project).map(|left| left.get(name)) {
                Some(Some(new_cluster)) => format!(
                    "environment {reference} on cluster {cluster}, with its apps: \
                     it moves to {new_cluster}, and its data does not"
                ),
                Some(None) => format!("environment {reference}, with its apps"),
                None => format!(
                    "environment {reference}, with its apps; project {project} has none left"
                ),
            };
        }

        match self.lost_core().map(|loss| (loss, &loss.kind)) {
            Some((_, LossKind::Moves { from, to, .. })) if from.cluster == to.cluster => format!(
                "namespace {} of {reference}: the environment moves to {}, and its data does not",
                from.namespace, to.namespace
            ),
            Some((_, LossKind::Moves { from, to, .. })) => format!(
                "environment {reference} at {}, with its apps: \
                 it moves to {}, and its data does not",
                from.cluster, to.cluster
            ),
            Some((loss, _)) => format!("environment {reference}, with its apps: {}", cause(loss)),
            None => format!("environment {reference}, with its apps"),
        }
    }

    fn addon_deletion(&self, addon: &str, before: &Side) -> Deletion {
        let name = self.part.name();
        let core = self.lost_core();
        let is_left_running = match core.map(|loss| &loss.kind) {
            Some(LossKind::Leaves { deployed, .. }) => {
                deployed.is_some_and(|deployed| deployed.fate == Fate::Kept)
            }
            // Another server may be another address of the same cluster, where it is still needed.
            Some(LossKind::Moves { from, to, fate }) => {
                *fate == Fate::Kept && from.cluster == to.cluster
            }
            _ => false,
        };

        let description = match core.map(|loss| (loss, &loss.kind)) {
            Some((_, LossKind::Moves { from, to, .. })) if from.cluster == to.cluster => {
                format!(
                    "add-on {name} in namespace {}: it moves to {}",
                    from.namespace, to.namespace
                )
            }
            Some((_, LossKind::Moves { from, to, .. })) => {
                format!(
                    "add-on {name} at {}: it moves to {}",
                    from.cluster, to.cluster
                )
            }
            _ if is_left_running => format!(
                "add-on {name}: its Application goes, and what it installed stays, unmanaged"
            ),
            Some((loss, _)) if self.action != Action::Delete => {
                format!("add-on {name}, with what it installed: {}", cause(loss))
            }
            _ => format!("add-on {name}, with what it installed"),
        };

        let parameters = before.parameters(self.part);
        Deletion {
            abandoned_addon: is_left_running.then(|| AbandonedAddon {
                name: addon.to_owned(),
                namespace: parameters["destination"]["namespace"].text().to_owned(),
                has_moved: self.action != Action::Delete,
            }),
            ..Deletion::new(name, description)
        }
    }
}
