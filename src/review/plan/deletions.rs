//! What a build would delete, or move away from its data.
//!
//! This goes by what the target holds, since the spec no longer knows what was taken out of it.

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::change::{Change, Parameters, Transition};
use super::objects::{ComparedDocument, ObjectComparison, ObjectSet, Written};
use super::{Action, Group, Plan, paths_starting_with};
use crate::compile::generate::is_protected_from_deletion;
use crate::compile::layout::{File, Part, project_folder};
use crate::compile::parameters::Marker;
use crate::kube::{Lenient, Manifest, kinds};
use crate::zone::model::Cluster;

#[derive(Serialize)]
pub struct Deletion {
    /// The name that `--allow-delete` takes. Consent to a name also covers every name below it.
    pub name: String,
    pub description: String,
    #[serde(rename = "protected")]
    pub is_protected: bool,
    #[serde(skip)]
    pub abandoned_addon: Option<AbandonedAddon>,
}

/// An add-on that Argo CD stops managing. It keeps running until someone uninstalls it.
pub struct AbandonedAddon {
    pub name: String,
    pub namespace: String,
}

impl Plan<'_> {
    pub fn deletions(&self) -> Vec<Deletion> {
        self.groups
            .par_iter()
            .flat_map_iter(Group::deletions)
            .collect()
    }
}

impl Deletion {
    fn new(name: String, description: String) -> Self {
        Self {
            name,
            description,
            is_protected: false,
            abandoned_addon: None,
        }
    }
}

impl Group<'_> {
    fn deletions(&self) -> Vec<Deletion> {
        // A group that only gains files cannot lose anything, so it need not be read.
        if self.changed_files.iter().all(|file| file.old.is_none()) {
            return Vec::new();
        }

        let change = self.change();
        let of_whole_group = match self.part {
            Part::Marker => return zone_deletions(&change),
            Part::Environment {
                project,
                cluster,
                name,
            } if self.action == Action::Delete => {
                let description = self.describe_removed_environment(project, cluster, name);
                Some(self.environment_deletion(description, &change))
            }
            Part::Environment { .. } => self.moved_environment(&change),
            Part::Addon { name, .. } if !Cluster::BUILT_IN.contains(&name) => {
                return self.addon_deletions(name, &change);
            }
            _ => None,
        };

        match of_whole_group {
            Some(deletion) => vec![deletion],
            None => self.object_deletions(&change.objects),
        }
    }

    fn environment_deletion(&self, description: String, change: &Change) -> Deletion {
        Deletion {
            is_protected: change.before.is_protected(),
            ..Deletion::new(self.part.name(), description)
        }
    }

    fn describe_removed_environment(&self, project: &str, cluster: &str, name: &str) -> String {
        let reference = self.part.name();
        let left_of_project: Vec<Part> = paths_starting_with(self.files, &project_folder(project))
            .map(Part::of)
            .collect();
        let new_cluster = left_of_project
            .iter()
            .find(|part| matches!(part, Part::Environment { name: other, .. } if *other == name))
            .and_then(|part| part.cluster());

        if let Some(new_cluster) = new_cluster {
            format!(
                "environment {reference} on cluster {cluster}, with its apps: \
                 it moves to {new_cluster}, and its data does not"
            )
        } else if left_of_project.is_empty() {
            format!("environment {reference}, with its apps; project {project} has none left")
        } else {
            format!("environment {reference}, with its apps")
        }
    }

    fn moved_environment(&self, change: &Change) -> Option<Deletion> {
        let Transition { from, to } = change.namespace_move()?;
        let description = format!(
            "namespace {from} of {}: the environment moves to {to}, and its data does not",
            self.part.name()
        );
        Some(self.environment_deletion(description, change))
    }

    fn addon_deletions(&self, addon: &str, change: &Change) -> Vec<Deletion> {
        let name = self.part.name();
        let description = if self.action == Action::Delete {
            format!("add-on {name}: its Application goes, and what it installed stays, unmanaged")
        } else if let Some(Transition { from, to }) = change.namespace_move() {
            format!("add-on {name} in namespace {from}: it moves to {to}")
        } else {
            let mut deletions = removed_charts(&name, change);
            deletions.extend(self.object_deletions(&change.objects));
            return deletions;
        };

        let abandoned = AbandonedAddon {
            name: addon.to_owned(),
            namespace: change.before.namespace.clone().unwrap_or_default(),
        };
        vec![Deletion {
            abandoned_addon: Some(abandoned),
            ..Deletion::new(name, description)
        }]
    }

    /// The apps, secrets and volumes that leave a group that stays.
    fn object_deletions(&self, objects: &ObjectComparison) -> Vec<Deletion> {
        let removed = objects
            .removed()
            .filter_map(|old| self.removed_object(old, &objects.after));
        let moved = objects
            .written()
            .filter_map(|written| self.moved_app(&written));
        removed.chain(moved).collect()
    }

    fn removed_object(&self, old: &ComparedDocument, after: &ObjectSet) -> Option<Deletion> {
        if let Some(app) = self.app_of(old) {
            // An Application that only moves, with Argo CD, to another namespace is covered by the
            // consent for Argo CD's move.
            if exists_in_any_namespace(&old.body, after) {
                return None;
            }
            let description = format!("app {app}, with everything that it deployed");
            return Some(Deletion::new(app, description));
        }

        let owner = self.part.name();
        let name = format!("{owner}/{}", old.body.name());
        let description = if old.body.is_in_any_group(kinds::SOPS_SECRET) {
            format!("secret {name} (after a rename, `zonegen secret mv` keeps its values)")
        } else if may_lose_users_data(old) {
            format!("{} of {owner}, with any data", old.title())
        } else {
            return None;
        };
        Some(Deletion::new(name, description))
    }

    /// The deletion of an app whose Helm release or namespace changes. To Helm and to Argo CD, that
    /// makes it a new app.
    fn moved_app(&self, written: &Written) -> Option<Deletion> {
        let old = written.old?;
        let app = self.app_of(written.new)?;
        if HelmInstallation::of(&old.body) == HelmInstallation::of(&written.new.body) {
            return None;
        }

        let description =
            format!("app {app} as it is named now: its Helm release or namespace changes");
        Some(Deletion::new(app, description))
    }

    /// `project/environment/app`, if the document is the Application of one of the group's apps.
    fn app_of(&self, document: &ComparedDocument) -> Option<String> {
        let Part::Environment {
            project,
            cluster,
            name,
        } = self.part
        else {
            return None;
        };
        if !document.body.is_in_any_group(kinds::APPLICATION) {
            return None;
        }

        let prefix = format!("{project}-{cluster}-{name}-");
        let app = document.body.name().strip_prefix(&prefix)?;
        Some(format!("{}/{app}", self.part.name()))
    }
}

/// Under which name, and where, an Application installs its chart.
#[derive(PartialEq)]
struct HelmInstallation<'a> {
    release: &'a str,
    namespace: &'a str,
}

impl<'a> HelmInstallation<'a> {
    fn of(application: &'a Value) -> Self {
        let spec = &application["spec"];
        Self {
            release: spec["sources"][0]["helm"]["releaseName"].text(),
            namespace: spec["destination"]["namespace"].text(),
        }
    }
}

fn exists_in_any_namespace(manifest: &Value, objects: &ObjectSet) -> bool {
    objects.documents().any(|other| {
        other.body.name() == manifest.name()
            && other.body.kind() == manifest.kind()
            && other.body.group() == manifest.group()
    })
}

/// Whether a user added the object, Argo CD would prune it, and a revert may not bring it back.
fn may_lose_users_data(document: &ComparedDocument) -> bool {
    is_resources_file(&document.file)
        && document.is_manifest()
        && kinds::may_hold_data(&document.body)
        && !is_protected_from_deletion(&document.body)
}

/// Whether the file holds objects that a user wrote. All such files have the same name, in whatever
/// folder.
fn is_resources_file(file: &str) -> bool {
    let resources = File::Resources.path();
    let (_folder, name) = resources.rsplit_once('/').unwrap_or_default();
    file.ends_with(name)
}

fn removed_charts(addon: &str, change: &Change) -> Vec<Deletion> {
    let remaining = releases(&change.after);
    let mut deletions = Vec::new();
    for release in releases(&change.before) {
        if !remaining.contains(&release) {
            let description =
                format!("the chart {release} of add-on {addon}, with what it installed");
            deletions.push(Deletion::new(addon.to_owned(), description));
        }
    }
    deletions
}

fn releases(parameters: &Parameters) -> Vec<&str> {
    parameters
        .addon_sources()
        .iter()
        .filter_map(|source| source["helm"]["releaseName"].as_str())
        .collect()
}

/// The clusters, the Argo CD and the console that the marker records, and that go or move.
fn zone_deletions(change: &Change) -> Vec<Deletion> {
    // A marker that is absent or cannot be read counts as an empty one, so that Argo CD seems to
    // move and the guard asks for consent.
    let unreadable = Marker::read(&Value::Null);
    let before = change.before.marker.as_ref().unwrap_or(&unreadable);
    let after = change.after.marker.as_ref().unwrap_or(&unreadable);

    let mut deletions = Vec::new();
    for (cluster, server) in &before.clusters {
        let description = match after.clusters.get(cluster) {
            Some(new_server) if new_server == server => continue,
            Some(new_server) => format!("cluster {cluster} at {server}: it moves to {new_server}"),
            None => format!("cluster {cluster}"),
        };
        deletions.push(Deletion::new(format!("platform/{cluster}"), description));
    }

    if before.argocd != after.argocd {
        let (from, to) = (&before.argocd, &after.argocd);
        let description = format!(
            "every Application in {} on {}: Argo CD moves to {} on {}",
            from.namespace, from.cluster, to.namespace, to.cluster
        );
        deletions.push(Deletion::new("argocd".to_owned(), description));
    }

    if let Some(repo) = &before.console
        && before.console != after.console
    {
        let description =
            format!("the console's generator on {repo}, with every environment that it made");
        deletions.push(Deletion::new("console".to_owned(), description));
    }
    deletions
}
