//! The deletions that show in the zone's marker.

use serde_json::Value;

use super::{CONSOLE, Deletion};
use crate::compile::parameters::Marker;
use crate::review::plan::change::Change;

/// The clusters, the Argo CD and the console that the marker records, and that go or move.
pub fn find(change: &Change) -> Vec<Deletion> {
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
        deletions.push(Deletion::new(CONSOLE.to_owned(), description));
    }
    deletions
}
