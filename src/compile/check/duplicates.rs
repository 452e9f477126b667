//! Objects that would be defined twice in one cluster.
//!
//! Units are compiled apart, and their objects dropped. So each leaves its [`shared_definitions`],
//! those that another unit could hold too, and [`refuse_duplicates`] compares them at the end.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt};

use crate::compile::layout::Folder;
use crate::compile::unit::{Scope, Unit};
use crate::kube::{Manifest, ObjectId, WHOLE_OBJECT};
use crate::text::{Finding, Findings, Span, code};
use crate::zone::model::Zone;

code! {
    DUPLICATE_OBJECT {
        name: "duplicate-object",
        severity: Error,
        waivable: false,
        finds: "Two manifests for one cluster have the same API group, kind, namespace and name.",
        why: "They are one object to the cluster, so each sync would overwrite one with the other.",
        example: "
            # zone.yaml
            overlays: [quota]
            # overlays/quota/overlay.yaml
            resources: [quota.yaml]
            # overlays/quota/quota.yaml
            apiVersion: v1
            kind: ResourceQuota
            metadata: { name: quota }
        ",
        fix: "Rename one. To change an object that zonegen generates, patch it. Attach an overlay \
              with a cluster-scoped object to its cluster, and not to each environment.",
    }
}

/// What is left of a manifest once its unit is written.
pub struct Definition {
    identity: Identity,
    /// The line that made it, unless zonegen did by default.
    made_by: Option<Span>,
}

/// What makes two of a zone's manifests the same object.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    /// The position of its cluster in the zone.
    cluster: usize,
    object: ObjectId,
}

/// The unit's objects that another unit could hold too.
///
/// Objects in an environment's own namespace are not returned, since no other unit writes there.
/// Duplicates among them are reported at once.
pub fn shared_definitions(zone: &Zone, unit: &Unit, findings: &mut Findings) -> Vec<Definition> {
    let (units_cluster, own_namespace) = match unit.scope {
        Scope::Zone => (zone.argocd.cluster, None),
        Scope::Cluster(cluster) => (cluster.index, None),
        Scope::Environment(environment) => {
            (environment.cluster, Some(environment.namespace.as_str()))
        }
    };

    let mut private = Vec::new();
    let mut shared = Vec::new();
    for object in &unit.objects {
        // The console's objects are skipped: they have no namespace until Argo CD gives them one.
        if Folder::Console.holds(&object.file) {
            continue;
        }
        let cluster = if Folder::ArgoCd.holds(&object.file) {
            zone.argocd.cluster
        } else {
            units_cluster
        };

        let identity = Identity {
            cluster,
            object: object.body.id(),
        };
        let made_by = object.origin(WHOLE_OBJECT).span().cloned();
        if own_namespace == Some(&identity.object.namespace) {
            private.push(Definition { identity, made_by });
        } else {
            shared.push(Definition { identity, made_by });
        }
    }

    refuse_duplicates(private, findings);
    shared
}

pub fn refuse_duplicates(definitions: Vec<Definition>, findings: &mut Findings) {
    let mut seen = HashMap::with_capacity(definitions.len());
    for Definition { identity, made_by } in definitions {
        // `validity::require_manifest` reports an object with no name.
        if identity.object.name.is_empty() {
            continue;
        }
        match seen.entry(identity) {
            Entry::Vacant(first) => {
                first.insert(made_by);
            }
            Entry::Occupied(mut known) => {
                let earlier = known.insert(made_by.clone());
                findings.push(defined_twice(&known.key().object, made_by, earlier));
            }
        }
    }
}

fn defined_twice(object: &ObjectId, later: Option<Span>, earlier: Option<Span>) -> Finding {
    let hint = "rename one; patch a generated object instead of adding it; \
                attach a cluster-wide one to its cluster";
    let mut finding = DUPLICATE_OBJECT
        .finding(format!("{object} would be defined twice"))
        .about(object.to_string(), "/metadata/name")
        .hint(hint);

    if let Some(span) = &later {
        finding = finding.at(span);
    }
    // One line makes both when its overlay is attached to several environments.
    if let Some(span) = &earlier
        && earlier != later
    {
        finding = finding.also(span, "also made here");
    }
    finding
}
