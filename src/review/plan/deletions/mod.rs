//! Names each loss that needs consent, as `--allow-delete` takes it.
//!
//! A loss needs consent unless it is known to be harmless. Where an environment or an add-on goes
//! as a whole, one name stands for all that goes with it.

mod zone;

use std::collections::{HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;

use super::managed::{Fate, Loss, LossKind, Side};
use super::{Action, Group, Parting, Plan, consent};
use crate::compile::Files;
use crate::compile::layout::{File, Folder, Part, is_sealed_file};
use crate::kube::{Lenient, Manifest, kinds};
use crate::text::on_one_line;
use crate::zone::model::{Cluster, Owner, SecretRef};
use crate::zone::names::{CONSOLE_GUARDRAILS, CONSOLE_VAULT};

/// The name of consent for all that belongs to the console.
const CONSOLE: &str = "console";

#[derive(Clone, Serialize)]
pub struct Deletion {
    /// The name that `--allow-delete` takes. Consent to a name also covers every name below it.
    pub name: String,
    /// For a copy of a shared secret: `all/<name>`, which consents to the loss of every copy.
    #[serde(skip)]
    pub shared_name: Option<String>,
    /// Whether other copies of that secret go too.
    #[serde(skip)]
    is_one_of_many: bool,
    pub description: String,
    #[serde(rename = "protected")]
    pub is_protected: bool,
    /// The reason that `retired` gives, if an entry there consents to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retired: Option<String>,
    /// Whether it is of an environment that leaves git, while all of it runs on.
    #[serde(skip)]
    pub is_let_go: bool,
    #[serde(skip)]
    pub abandoned_addon: Option<AbandonedAddon>,
}

/// An add-on that Argo CD stops managing. It keeps running until someone uninstalls it.
#[derive(Clone)]
pub struct AbandonedAddon {
    pub name: String,
    pub namespace: String,
    /// Whether it is installed in another namespace now, and so still needs its cluster-wide objects.
    pub has_moved: bool,
}

/// The cluster of each environment that a build has, by its project and its name.
type Placements<'a> = HashMap<&'a str, HashMap<&'a str, &'a str>>;

impl Plan<'_> {
    pub fn deletions(&self) -> Vec<Deletion> {
        let loses_a_group = self
            .groups
            .iter()
            .any(|group| group.action == Action::Delete);
        let placements = if loses_a_group {
            placements(self.files)
        } else {
            Placements::new()
        };

        let mut deletions: Vec<Deletion> = self
            .groups
            .par_iter()
            .flat_map_iter(|group| group.deletions(self.trunk.before(), &placements))
            .collect();

        let mut copies = HashMap::new();
        for shared in deletions
            .iter()
            .filter_map(|deletion| deletion.shared_name.clone())
        {
            *copies.entry(shared).or_insert(0) += 1;
        }
        for deletion in &mut deletions {
            deletion.is_one_of_many =
                (deletion.shared_name.as_ref()).is_some_and(|name| copies.get(name) > Some(&1));
            deletion.retired = consent::retirement_of(deletion, self.zone);
        }

        // The marker comes last, and what it says of the console stands for all its objects.
        if let Some(last) = deletions
            .iter()
            .rposition(|deletion| deletion.name == CONSOLE)
        {
            let after_last = deletions.split_off(last);
            deletions.retain(|deletion| deletion.name != CONSOLE);
            deletions.extend(after_last);
        }
        deletions
    }
}

fn placements(files: &Files) -> Placements<'_> {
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

impl Deletion {
    pub fn name_to_suggest(&self) -> &str {
        match &self.shared_name {
            Some(shared) if self.is_one_of_many => shared,
            _ => &self.name,
        }
    }

    fn new(name: String, description: String) -> Self {
        Self {
            // As it is printed, so that it can be typed.
            name: on_one_line(&name),
            shared_name: None,
            is_one_of_many: false,
            description,
            is_protected: false,
            retired: None,
            is_let_go: false,
            abandoned_addon: None,
        }
    }
}

impl Group<'_> {
    /// Whether the group is an environment or an add-on that goes or moves with all that it has.
    pub(super) fn goes_as_a_whole(&self) -> bool {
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
            _ => {
                (loss.set.is_some() && !loss.is_generator) || self.app_of(loss) == Some("namespace")
            }
        })
    }

    fn deletions(&self, before: &Side, placements: &Placements) -> Vec<Deletion> {
        if let Some(parting) = self.parting {
            return Vec::from_iter(self.parting_deletion(parting, before));
        }
        if self.goes_as_a_whole() {
            return vec![match self.part {
                Part::Addon { name, .. } => self.addon_deletion(name, before),
                _ => Deletion {
                    is_protected: self.is_protected(before),
                    ..Deletion::new(self.part.name(), self.describe_environment(placements))
                },
            }];
        }

        let mut deletions = Vec::new();
        if self.part == Part::Marker && self.action != Action::Create {
            deletions = zone::find(&self.change());
        }
        for loss in &self.losses {
            deletions.extend(self.deletion_of(loss).map(|deletion| Deletion {
                shared_name: shared_name(loss, before),
                ..deletion
            }));
        }
        deletions.extend(
            self.unreadable
                .iter()
                .map(|path| self.unreadable_file(path)),
        );

        let mut described = HashSet::new();
        deletions.retain(|deletion| described.insert(deletion.description.clone()));
        deletions
    }

    /// git cannot tell whether Argo CD has applied the build that let go of an environment. So its
    /// empty Applications need consent too.
    fn parting_deletion(&self, parting: Parting, before: &Side) -> Option<Deletion> {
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

    /// What to ask for a loss in a group that stays.
    fn deletion_of(&self, loss: &Loss) -> Option<Deletion> {
        let owner = self.part.name();
        if loss.is_harmless {
            return None;
        }
        if loss.set.is_some() && !loss.is_generator {
            return self.deletion_of_generated(loss);
        }
        if let Some(app) = self.app_of(loss) {
            let app = format!("{owner}/{app}");
            return Some(Deletion::new(app.clone(), describe_app(&app, loss)));
        }

        let name = if self.is_of_console(loss) {
            CONSOLE.to_owned()
        } else if self.part == Part::Bootstrap {
            Folder::ArgoCd.path().into_owned()
        } else {
            format!("{owner}/{}", loss.set.as_ref().unwrap_or(&loss.object.name))
        };
        let title = loss.title();
        let description = match &loss.kind {
            LossKind::Leaves { .. } if loss.is_generator => {
                format!("{title}, with what it deployed")
            }
            LossKind::Leaves { .. } if loss.object.kind == kinds::SOPS_SECRET.name => {
                format!("secret {name} (after a rename, `zonegen secret mv` keeps its values)")
            }
            LossKind::Leaves {
                fate: Fate::Kept, ..
            } => format!("{title} of {owner}, from git alone: it stays in the cluster, unmanaged"),
            LossKind::Leaves { .. } => format!("{title} of {owner}, with any data"),
            LossKind::Discards { what } => format!("{what}, from {title} of {owner}"),
            _ => format!("{title} of {owner}, with any data: {}", cause(loss)),
        };
        Some(Deletion::new(name, description))
    }

    /// What to ask for an Application that a set makes, where the group does not go with it.
    fn deletion_of_generated(&self, loss: &Loss) -> Option<Deletion> {
        let name = self.part.name();
        let description = match (&loss.kind, self.part) {
            // A built-in add-on has only plain manifests, and each is a loss of its own.
            (LossKind::Leaves { .. } | LossKind::Moves { .. }, _) => return None,
            (LossKind::Uninstalls { what }, Part::Addon { .. }) => {
                format!("{what} of add-on {name}, with what it installed")
            }
            (LossKind::Discards { what }, _) => format!("{what}, from {name}"),
            _ => format!("what {name} deployed: {}", cause(loss)),
        };
        Some(Deletion::new(name, description))
    }

    fn unreadable_file(&self, path: &str) -> Deletion {
        let owner = self.part.name();
        let file = path.rsplit('/').next().unwrap_or(path);
        let description = format!(
            "whatever {path} held: it cannot be read as plain manifests, \
             and the build overwrites it"
        );
        Deletion::new(format!("{owner}/{file}"), description)
    }

    /// The app's name, if the loss is of one of an environment's own Applications.
    fn app_of<'l>(&self, loss: &'l Loss) -> Option<&'l str> {
        let Part::Environment {
            project,
            cluster,
            name,
        } = self.part
        else {
            return None;
        };
        if !loss.object.is(kinds::APPLICATION) {
            return None;
        }
        let prefix = format!("{project}-{cluster}-{name}-");
        loss.object.name.strip_prefix(&prefix)
    }

    fn is_of_console(&self, loss: &Loss) -> bool {
        // Of zonegen's own generators, only the console's read another repository.
        let is_consoles = loss.is_generator
            || loss.file == File::Console.path()
            || [CONSOLE_GUARDRAILS, CONSOLE_VAULT].contains(&loss.object.name.as_str());
        is_consoles && self.part == Part::Zone(&Folder::ArgoCd.path())
    }
}

/// A shared secret is known by its file, which names no namespace.
fn shared_name(loss: &Loss, before: &Side) -> Option<String> {
    let is_copy = is_sealed_file(&loss.file)
        && (before.documents(&loss.file).iter()).any(|file| file.namespace().is_empty());
    is_copy.then(|| on_one_line(&SecretRef::new(Owner::Zone, &loss.object.name)))
}

fn describe_app(app: &str, loss: &Loss) -> String {
    match &loss.kind {
        LossKind::Leaves { .. } => format!("app {app}, with everything that it deployed"),
        LossKind::Moves { .. } | LossKind::Uninstalls { .. } => format!(
            "app {app} as it is now: its chart, folder, Helm release, names or namespace change"
        ),
        LossKind::Discards { what } => format!("{what}, from app {app}"),
        _ => format!(
            "app {app}, with everything that it deployed: {}",
            cause(loss)
        ),
    }
}

/// Why something that is still in the spec is lost.
fn cause(loss: &Loss) -> String {
    match &loss.kind {
        LossKind::Leaves { .. } => format!("Argo CD would no longer have {}", loss.title()),
        LossKind::Moves { to, .. } => format!("it moves to {} at {}", to.namespace, to.cluster),
        LossKind::Uninstalls { what } => format!("it no longer installs {what}"),
        LossKind::Remade { reason } => (*reason).to_owned(),
        LossKind::RemadeAsEver => "it is replaced by force at each sync".to_owned(),
        LossKind::Discards { what } => format!("it loses {what}"),
        LossKind::BecomesPlain { what } => format!("it reads {what} as plain manifests"),
        LossKind::Unclear { field } => {
            format!("zonegen cannot tell what the change to {field} does")
        }
    }
}
