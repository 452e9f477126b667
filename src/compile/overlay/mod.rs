//! Overlays change what zonegen generates. Each has kustomize's shape: extra resources, then
//! patches, then labels.
//!
//! A unit goes through its overlays in two steps, between which its hook copies are made. The
//! copies then match the policies as overlays left them, and can still be patched themselves.

mod file;
mod hits;
mod labels;
mod patch;
mod placement;
mod resources;
mod transform;

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

pub use file::{Overlay, OverlayFile};
pub use hits::Hits;

use self::placement::{Placement, TenantNamespaces};
use self::transform::{Patched, Transform};
use crate::compile::object::{Object, Role};
use crate::compile::unit::{Scope, Unit};
use crate::text::{Findings, Text, code};
use crate::zone::model::Zone;

code! {
    DUPLICATE_OVERLAY {
        name: "duplicate-overlay",
        severity: Error,
        waivable: false,
        finds: "An overlay is attached twice to one cluster or environment, often because it is \
                also inherited.",
        why: "Its resources would be added twice, and its patches applied twice.",
        example: "
            # zone.yaml
            overlays: [owner]
            projects: { shop: { overlays: [owner] } }
            # overlays/owner/overlay.yaml
            labels: [{ pairs: { owner: platform } }]
        ",
        fix: "Attach it once. An overlay on a zone, cluster or project reaches all below it.",
    }
}

/// All the overlays that a zone uses.
pub struct Overlays {
    by_name: HashMap<String, Overlay>,
    tenant_namespaces: TenantNamespaces,
}

/// What [`Overlays::apply_to_originals`] leaves for [`Overlays::apply_to_hook_copies`].
#[derive(Default)]
pub struct Applied<'a> {
    attachments: Vec<Attachment<'a>>,
    /// What the unit's templates see.
    context: Value,
    patched: Patched,
}

/// An overlay, and the name in an `overlays` list that attaches it.
#[derive(Clone, Copy)]
struct Attachment<'a> {
    name: &'a Text,
    overlay: &'a Overlay,
}

impl Overlays {
    pub fn new(by_name: HashMap<String, Overlay>, zone: &Zone, findings: &mut Findings) -> Self {
        for names in overlay_lists(zone) {
            report_duplicates(names, findings);
        }
        Self {
            by_name,
            tenant_namespaces: TenantNamespaces::of(zone),
        }
    }

    /// The first step: each overlay in turn adds its resources, then patches and labels the unit.
    pub fn apply_to_originals<'a, 'unit: 'a>(
        &'a self,
        zone: &'a Zone,
        unit: &mut Unit<'unit>,
        hits: &mut Hits,
        findings: &mut Findings,
    ) -> Applied<'a> {
        let attachments: Vec<Attachment> = overlay_list(zone, unit.scope)
            .iter()
            .filter_map(|name| self.attachment(name))
            .collect();
        if attachments.is_empty() {
            return Applied::default();
        }

        let context = template_context(zone, unit.scope);
        let mut patched = Patched::default();
        for &attachment in &attachments {
            let placement = Placement {
                zone,
                tenant_namespaces: &self.tenant_namespaces,
                attachment,
                context: &context,
            };
            placement.add_resources(unit, hits, findings);

            let mut transform = Transform {
                attachment,
                context: &context,
                patched: &mut patched,
                hits,
                findings,
            };
            transform.apply(&mut unit.objects, &mut unit.deleted);
        }

        Applied {
            attachments,
            context,
            patched,
        }
    }

    /// The second step: the same overlays patch and label the hook copies.
    pub fn apply_to_hook_copies(
        mut applied: Applied,
        unit: &mut Unit,
        hits: &mut Hits,
        findings: &mut Findings,
    ) {
        if applied.attachments.is_empty() {
            return;
        }

        let is_hook_copy = |object: &mut Object| matches!(object.role, Role::HookCopy(_));
        let mut copies: Vec<Object> = unit.objects.extract_if(.., is_hook_copy).collect();
        for attachment in applied.attachments {
            let mut transform = Transform {
                attachment,
                context: &applied.context,
                patched: &mut applied.patched,
                hits,
                findings,
            };
            transform.apply(&mut copies, &mut unit.deleted);
        }
        unit.objects.append(&mut copies);
    }

    /// Reports what had no effect anywhere in the scope that it was attached to. `hits` are those
    /// of the whole zone.
    pub fn check_hits(&self, zone: &Zone, hits: &Hits, findings: &mut Findings) {
        // An inherited name is in the list of every environment below it.
        let mut seen = HashSet::new();
        for name in overlay_lists(zone).flatten() {
            let is_new = seen.insert((name.span.file(), name.span.range()));
            if is_new && let Some(attachment) = self.attachment(name) {
                hits.report_misses(attachment, findings);
            }
        }
    }

    /// `None` for an overlay that could not be read, which has been reported.
    fn attachment<'a>(&'a self, name: &'a Text) -> Option<Attachment<'a>> {
        let overlay = self.by_name.get(name.as_str())?;
        Some(Attachment { name, overlay })
    }
}

/// The names of a scope's overlays, the inherited ones first.
fn overlay_list<'a>(zone: &'a Zone, scope: Scope<'a>) -> &'a [Text] {
    match scope {
        Scope::Zone => &zone.overlays,
        Scope::Cluster(cluster) => &cluster.overlays,
        Scope::Environment(environment) => &environment.overlays,
    }
}

/// The list of each cluster and environment. The zone's own is the start of all of them.
fn overlay_lists(zone: &Zone) -> impl Iterator<Item = &[Text]> {
    let clusters = zone.clusters.iter().map(Scope::Cluster);
    let environments = zone.environments.iter().map(Scope::Environment);
    clusters
        .chain(environments)
        .map(|scope| overlay_list(zone, scope))
}

fn report_duplicates(names: &[Text], findings: &mut Findings) {
    for (position, name) in names.iter().enumerate() {
        let earlier = &names[..position];
        if let Some(first) = earlier.iter().find(|other| other.value == name.value) {
            findings.push(
                DUPLICATE_OVERLAY
                    .finding(format!("overlay `{name}` would be applied twice"))
                    .at(&name.span)
                    .also(&first.span, "inherited from here")
                    .hint("keep one"),
            );
        }
    }
}

/// All that a template can see.
fn template_context(zone: &Zone, scope: Scope) -> Value {
    let (cluster, vars) = match scope {
        Scope::Zone => (zone.argocd_cluster(), &zone.argocd_cluster().vars),
        Scope::Cluster(cluster) => (cluster, &cluster.vars),
        Scope::Environment(environment) => (zone.cluster_of(environment), &environment.vars),
    };
    let mut context = json!({
        "zone": {"name": zone.name.value, "description": zone.description},
        "cluster": {
            "name": cluster.name.value,
            "kubernetes": cluster.kubernetes.short(),
            "distribution": cluster.distribution.to_string(),
        },
        "vars": vars,
    });

    if let Scope::Environment(environment) = scope {
        let apps = environment.apps.iter().map(|app| app.name.as_str());
        context["project"] = json!({
            "name": environment.project.value,
            "description": environment.description,
        });
        context["environment"] = json!({
            "name": environment.name.value,
            "namespace": environment.namespace.value,
            "apps": Value::from_iter(apps),
        });
    }
    context
}
