//! The deletion guard. It judges by what the target holds, since the spec no longer knows what was taken out of it.

use std::collections::HashSet;

use super::{ADDON_FILE, ENVIRONMENT_FILE, MARKER_FILE};
use super::{Group, Part, Plan, Sides};
use crate::compile::generate::is_kept;
use crate::kube::{Manifest, app_project};
use crate::text::is_within;
use crate::text::{Finding, error};

/// Kinds that hold no data, and that a revert brings back whole. Any other that a user added is guarded.
const REPLACEABLE_KINDS: &str = "CiliumNetworkPolicy ClusterIssuer ClusterPolicy ClusterRole ClusterRoleBinding ConfigMap \
    HorizontalPodAutoscaler Ingress Issuer LimitRange MutatingPolicy NetworkPolicy PodDisruptionBudget PodMonitor Policy \
    PriorityClass PrometheusRule ResourceQuota Role RoleBinding Service ServiceAccount ServiceMonitor StorageClass \
    ValidatingPolicy";

pub struct Deletion {
    /// What `--allow-delete` takes. It also covers every name below it.
    pub name: String,
    pub description: String,
    pub is_protected: bool,
    /// For an add-on: its name and the namespace that it leaves behind.
    pub addon: Option<(String, String)>,
}

impl Deletion {
    fn new(name: String, description: String) -> Self {
        Self {
            name,
            description,
            is_protected: false,
            addon: None,
        }
    }

    pub fn is_covered_by(&self, consent: &str) -> bool {
        consent == "all" || is_within(&self.name, consent.trim_end_matches('/'))
    }

    /// Why a build with these deletions and this consent must stop.
    pub fn refusals(deletions: &[Self], consent: &[String]) -> Vec<Finding> {
        let list = |items: &[&Self]| {
            items
                .iter()
                .map(|it| format!("\n  {}", it.description))
                .collect::<String>()
        };
        let (protected, others): (Vec<&Self>, Vec<&Self>) =
            deletions.iter().partition(|it| it.is_protected);
        let refused: Vec<&Self> = others
            .into_iter()
            .filter(|it| !consent.iter().any(|word| it.is_covered_by(word)))
            .collect();
        let mut refusals = Vec::new();
        if !protected.is_empty() {
            let hint =
                "put it back, publish a build with `protected: false`, and only then remove it";
            refusals.push(
                error(format!(
                    "this build would remove a protected environment:{}",
                    list(&protected)
                ))
                .hint(hint),
            );
        }
        if !refused.is_empty() {
            let mut seen = HashSet::new();
            let names = refused
                .iter()
                .map(|it| &it.name)
                .filter(|name| seen.insert(*name));
            let arguments: String = names
                .map(|name| {
                    format!(
                        " --allow-delete {}",
                        shlex::try_quote(name).unwrap_or_default()
                    )
                })
                .collect();
            let hint = format!("if that is meant, run it again with{arguments}");
            refusals.push(error(format!("this build would delete:{}", list(&refused))).hint(hint));
        }
        refusals
    }
}

impl Plan<'_> {
    pub fn deletions(&self) -> Vec<Deletion> {
        self.scan(|group, sides| match group.part {
            Part::Environment { .. } => group.environment(sides),
            Part::Addon { name, .. } => group.addon(name, sides),
            Part::Marker => zone(sides),
            Part::Bootstrap | Part::Zone(_) | Part::ConsoleBaseline { .. } => group.contents(sides),
        })
    }
}

impl Group<'_> {
    fn environment(&self, sides: &Sides) -> Vec<Deletion> {
        let Part::Environment {
            project,
            cluster,
            name: environment,
        } = self.part
        else {
            return Vec::new();
        };
        let name = self.part.name();
        let description = if self.action() == "delete" {
            let prefix = format!("environments/{project}/");
            let siblings: Vec<Part> = self
                .files
                .range(prefix.clone()..)
                .map(|it| it.0)
                .take_while(|it| it.starts_with(&prefix))
                .map(|it| Part::of(it))
                .collect();
            let moved = siblings.iter().find_map(|part| match part {
                Part::Environment { cluster, name, .. } if *name == environment => Some(cluster),
                _ => None,
            });
            match moved {
                Some(to) => format!(
                    "environment {name} on cluster {cluster}, with its apps: it moves to {to}, and its data does not"
                ),
                None if siblings.is_empty() => {
                    format!("environment {name}, with its apps; project {project} has none left")
                }
                None => format!("environment {name}, with its apps"),
            }
        } else if let Some((old, new)) = sides.field(ENVIRONMENT_FILE, "/namespace") {
            format!(
                "namespace {old} of {name}: the environment moves to {new}, and its data does not"
            )
        } else {
            return self.contents(sides);
        };
        let is_protected = sides.file(ENVIRONMENT_FILE)[0]["protected"] == true;
        vec![Deletion {
            is_protected,
            ..Deletion::new(name, description)
        }]
    }

    fn addon(&self, addon: &str, sides: &Sides) -> Vec<Deletion> {
        let (name, [old, new]) = (self.part.name(), sides.file(ADDON_FILE));
        let releases = |it| {
            app_project::sources(it)
                .filter_map(|it| it["helm"]["releaseName"].as_str())
                .collect::<Vec<_>>()
        };
        let namespace = old["destination"]["namespace"].text();
        let description = if crate::zone::model::Cluster::BUILT_IN.contains(&addon) {
            return self.contents(sides);
        } else if self.action() == "delete" {
            format!("add-on {name}: its Application goes, and what it installed stays, unmanaged")
        } else if let Some((old, new)) = sides.field(ADDON_FILE, "/destination/namespace") {
            format!("add-on {name} in namespace {old}: it moves to {new}")
        } else {
            let chart = |release| {
                Deletion::new(
                    name.clone(),
                    format!("the chart {release} of add-on {name}, with what it installed"),
                )
            };
            let charts = releases(old)
                .into_iter()
                .filter(|it| !releases(new).contains(it))
                .map(chart);
            return charts.chain(self.contents(sides)).collect();
        };
        vec![Deletion {
            addon: Some((addon.to_owned(), namespace.to_owned())),
            ..Deletion::new(name, description)
        }]
    }

    /// The apps, secrets and volumes that leave a group that stays.
    fn contents(&self, sides: &Sides) -> Vec<Deletion> {
        let owner = self.part.name();
        let app = |application: &serde_json::Value| {
            let Part::Environment {
                project,
                cluster,
                name,
            } = self.part
            else {
                return None;
            };
            let app = application
                .name()
                .strip_prefix(&format!("{project}-{cluster}-{name}-"))?;
            (application.kind() == "Application").then(|| format!("{owner}/{app}"))
        };
        let removed = sides.removed().filter_map(|entry| {
            let (body, name) = (&entry.body, format!("{owner}/{}", entry.body.name()));
            if let Some(app) = app(body) {
                // One that follows Argo CD to another namespace is covered by the consent for that.
                let follows = sides.new.values().any(|it| it.body.title() == body.title());
                (!follows).then(|| {
                    Deletion::new(
                        app.clone(),
                        format!("app {app}, with everything that it deployed"),
                    )
                })
            } else if body.kind() == "SopsSecret" {
                Some(Deletion::new(
                    name.clone(),
                    format!("secret {name} (after a rename, `zonegen secret mv` keeps its values)"),
                ))
            } else {
                let is_replaceable = REPLACEABLE_KINDS.split(' ').any(|kind| kind == body.kind());
                let holds_data = entry.file.ends_with("resources.yaml")
                    && entry.is_manifest()
                    && !is_replaceable
                    && !is_kept(body);
                holds_data.then(|| {
                    Deletion::new(name, format!("{} of {owner}, with any data", body.title()))
                })
            }
        });
        let moved = sides.written().filter_map(|(old, new)| {
            let place = |body: &serde_json::Value| {
                let spec = &body["spec"];
                (
                    spec["sources"][0]["helm"]["releaseName"].text().to_owned(),
                    spec["destination"]["namespace"].text().to_owned(),
                )
            };
            let app = app(&new.body)
                .filter(|_| old.is_some_and(|old| place(&old.body) != place(&new.body)))?;
            Some(Deletion::new(
                app.clone(),
                format!("app {app} as it is named now: its Helm release or namespace changes"),
            ))
        });
        removed.chain(moved).collect()
    }
}

fn zone(sides: &Sides) -> Vec<Deletion> {
    let [old, new] = sides.file(MARKER_FILE);
    let mut deletions = Vec::new();
    for (cluster, server) in old["clusters"].entries() {
        let description = match new["clusters"].get(cluster) {
            None => format!("cluster {cluster}"),
            Some(moved) if moved != server => {
                format!(
                    "cluster {cluster} at {}: it moves to {}",
                    server.text(),
                    moved.text()
                )
            }
            Some(_) => continue,
        };
        deletions.push(Deletion::new(format!("platform/{cluster}"), description));
    }
    if old["argocd"] != new["argocd"] {
        let place = |it: &serde_json::Value| {
            format!("{} on {}", it["namespace"].text(), it["cluster"].text())
        };
        let description = format!(
            "every Application in {}: Argo CD moves to {}",
            place(&old["argocd"]),
            place(&new["argocd"])
        );
        deletions.push(Deletion::new("argocd".to_owned(), description));
    }
    if !old["console"].is_null() && old["console"] != new["console"] {
        let description = format!(
            "the console's generator on {}, with every environment that it made",
            old["console"].text()
        );
        deletions.push(Deletion::new("console".to_owned(), description));
    }
    deletions
}
