//! The zone's `addons`, which every cluster has unless it turns one off.

use super::fragment::Layering;
use super::shape::Shape;
use crate::text::yaml::{Decode, Kind, Node};
use crate::text::{Findings, Text, nearest};

/// Writes the zone's add-ons into each cluster, under what the cluster says of them.
pub fn apply(root: &mut Node, findings: &mut Findings) {
    let of_zone = root.get("addons").filter(|addons| addons.is_map()).cloned();
    let mut layering = Layering::new(root, findings);
    let Some(clusters) = root.get_mut("clusters") else {
        return;
    };

    for (_, cluster) in clusters.entries_mut() {
        if let Some(of_zone) = &of_zone {
            inherit(cluster, of_zone, &mut layering);
        }
        if let Some(Node {
            kind: Kind::Map(addons),
            ..
        }) = cluster.get_mut("addons")
        {
            addons.retain(|(name, addon)| stays(name, addon, of_zone.as_ref()));
        }
    }
}

fn inherit(cluster: &mut Node, of_zone: &Node, layering: &mut Layering) {
    if let Some(addons) = cluster.get_mut("addons") {
        let own = std::mem::replace(addons, Node::null(&of_zone.span));
        *addons = layering.lay(of_zone.clone(), own, Shape::ByName);
    } else if let Kind::Map(fields) = &mut cluster.kind {
        let key = Text::new("addons".to_owned(), &of_zone.span);
        fields.push((key, of_zone.clone()));
    }
}

/// A misspelt name stays though it is turned off, so that it is reported as an unknown add-on.
fn stays(name: &str, addon: &Node, of_zone: Option<&Node>) -> bool {
    let enabled = addon.get("enabled").map(bool::from_node);
    if !matches!(enabled, Some(Ok(false))) {
        return true;
    }
    let inherited = of_zone.map(Node::entries).unwrap_or_default();
    let meant = nearest(name, inherited.iter().map(|(name, _)| name.as_str()));
    meant.is_some_and(|meant| meant != name)
}
