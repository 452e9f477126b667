//! The limit on a spec's expanded size. Each environment inherits from its project, its cluster and
//! the zone, so a small file can describe more than a machine can hold.
//!
//! The size is counted on the YAML tree, before anything is multiplied.

use std::collections::HashMap;

use crate::text::yaml::Node;
use crate::text::{Finding, Text, code};

code! {
    pub ZONE_TOO_LARGE {
        name: "zone-too-large",
        severity: Error,
        waivable: false,
        finds: "With inheritance applied, a zone has more than 250,000 environments, apps and \
                secrets, or more than 25 million YAML values. What an environment inherits counts \
                once for each environment. Or its presets, counted once for each `use`, have more \
                than 2 million values.",
        why: "The build would use up the machine's memory, and one Argo CD could not run the result.",
        example: r"
            $ (echo apps:; seq -f ' a%g: {}' 600; echo environments:; seq -f ' e%g: {}' 600) > blog
            $ mkdir -p zones/acme/projects; mv blog zones/acme/projects/blog.yaml
            $ zonegen check
        ",
        fix: "Declare an app in the environments that run it, and not in its project. Or split \
              the zone.",
    }
}

const MAX_ITEMS: usize = 250_000;
const MAX_VALUES: usize = 25_000_000;

/// The settings of the zone and of a cluster that can be of any length, and that each environment
/// gets a copy of. `vars` are shared, and not copied.
const COPIED_SETTINGS: [&str; 7] = [
    "annotations",
    "groups",
    "labels",
    "network",
    "overlays",
    "sharedSecrets",
    "waive",
];

#[derive(Clone, Copy, Default)]
struct Size {
    /// Environments, apps and secrets.
    items: usize,
    values: usize,
}

/// `root` is zone.yaml with the projects' files merged in. The finding names the project with which
/// the zone passes a limit.
pub fn check(root: &Node) -> Result<(), Finding> {
    let of_zone = copied_settings(root);
    let of_clusters: HashMap<&str, usize> = root
        .entries_at("clusters")
        .iter()
        .map(|(name, cluster)| (name.as_str(), copied_settings(cluster)))
        .collect();
    // An environment that names no cluster is on the only one.
    let of_only_cluster = of_clusters.values().copied().max().unwrap_or(0);

    let mut total = Size::default();
    for (name, project) in root.entries_at("projects") {
        let inherited = Size::of_level(project);
        for (_, environment) in project.entries_at("environments") {
            let own = Size::of_level(environment);
            let of_cluster = environment
                .text_at("cluster")
                .and_then(|cluster| of_clusters.get(cluster))
                .unwrap_or(&of_only_cluster);

            total.items += 1 + inherited.items + own.items;
            total.values += of_zone + of_cluster + inherited.values + own.values;
            total.require_within_limits(name)?;
        }
    }
    Ok(())
}

impl Size {
    /// What a project or an environment gives to one environment.
    fn of_level(level: &Node) -> Self {
        let mut size = Self::default();
        for (key, value) in level.entries() {
            match key.as_str() {
                "environments" | "vars" => continue,
                extension if extension.starts_with("x-") => continue,
                "apps" | "secrets" => size.items += value.entries().len(),
                _ => {}
            }
            size.values += value.weight();
        }
        size
    }

    fn require_within_limits(self, project: &Text) -> Result<(), Finding> {
        let excess = if self.items > MAX_ITEMS {
            format!("{MAX_ITEMS} environments, apps and secrets")
        } else if self.values > MAX_VALUES {
            format!("{MAX_VALUES} values")
        } else {
            return Ok(());
        };
        let hint = "what a project declares counts once for each of its environments: \
                    declare it only where it is needed, or split the zone";
        Err(ZONE_TOO_LARGE
            .finding(format!(
                "with project `{project}`, the zone expands to more than {excess}"
            ))
            .at(&project.span)
            .hint(hint))
    }
}

fn copied_settings(level: &Node) -> usize {
    let settings = COPIED_SETTINGS.iter().filter_map(|key| level.get(key));
    settings.map(Node::weight).sum()
}
