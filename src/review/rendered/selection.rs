//! The parts of a zone that a command is asked about.

use std::collections::BTreeSet;

use crate::text::{Result, error, is_within, nearest};
use crate::zone::model::Zone;

/// Projects, environments, apps, clusters' platforms and add-ons, each by its name: `shop`,
/// `shop/prod`, `shop/prod/api`, `platform/main`, `platform/main/falco`.
pub enum Selection {
    Everything,
    Only(BTreeSet<String>),
}

impl Selection {
    /// Each name must be that of a part of one of the zones. No name stands for everything.
    pub fn parse(names: &[String], zones: &[&Zone]) -> Result<Self> {
        if names.is_empty() {
            return Ok(Self::Everything);
        }
        let known: Vec<String> = zones.iter().flat_map(|zone| parts_of(zone)).collect();

        let mut chosen = BTreeSet::new();
        for name in names.iter().map(|name| name.trim_end_matches('/')) {
            if !known.iter().any(|part| is_within(part, name)) {
                let hint = match nearest(name, known.iter().flat_map(|part| ancestors(part))) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => "write PROJECT[/ENV[/APP]] or platform[/CLUSTER[/ADDON]]".to_owned(),
                };
                let message = format!("there is no project, environment, app or add-on `{name}`");
                return Err(error(message).hint(hint).into());
            }
            chosen.insert(name.to_owned());
        }
        Ok(Self::Only(chosen))
    }

    /// Whether all of the part is chosen.
    pub fn includes(&self, part: &str) -> bool {
        match self {
            Self::Everything => true,
            Self::Only(chosen) => ancestors(part).any(|name| chosen.contains(name)),
        }
    }

    /// Whether the part, or something in it, is chosen.
    pub fn touches(&self, part: &str) -> bool {
        let Self::Only(chosen) = self else {
            return true;
        };
        let mut below = chosen.range(format!("{part}/")..);
        self.includes(part) || below.next().is_some_and(|name| is_within(name, part))
    }
}

fn parts_of(zone: &Zone) -> Vec<String> {
    let mut parts = Vec::new();
    for environment in &zone.environments {
        parts.push(environment.reference());
        parts.extend(
            environment
                .apps
                .iter()
                .map(|app| environment.app_reference(app)),
        );
    }
    for cluster in &zone.clusters {
        parts.extend(
            cluster
                .addons
                .iter()
                .map(|addon| cluster.addon_reference(addon)),
        );
    }
    parts
}

/// `shop`, `shop/prod` and `shop/prod/api` for the last of these.
fn ancestors(part: &str) -> impl Iterator<Item = &str> {
    let above = part.match_indices('/').map(|(slash, _)| &part[..slash]);
    above.chain([part])
}
