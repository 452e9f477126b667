//! Overlays change what zonegen generates. Each has kustomize's shape: extra resources, then
//! patches, then labels.
//!
//! A unit goes through its overlays in two steps, between which its hook copies are made. The
//! copies then match the policies as overlays left them, and can still be patched themselves.

mod crds;
mod file;
mod labels;
mod patch;
mod placement;
mod resources;
mod transform;
mod usage;

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

pub use crds::own_crds;
pub use file::{Overlay, OverlayFile};
pub use usage::OverlayUsage;

use self::placement::{Placement, TenantNamespaces};
use self::transform::{PatchHistory, Transform};
use crate::compile::object::{Object, Role};
use crate::compile::unit::{Scope, Unit};
use crate::kube::kinds::KindScopes;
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
    scopes: KindScopes,
}

/// What [`Overlays::apply_to_originals`] leaves for [`Overlays::apply_to_hook_copies`].
#[derive(Default)]
pub struct Applied<'a> {
    attachments: Vec<AttachedOverlay<'a>>,
    /// The variables of the unit's templates.
    context: Value,
    history: PatchHistory,
}

/// An overlay at one place where the spec attaches it. `name` is that item of an `overlays` list.
#[derive(Clone, Copy)]
struct AttachedOverlay<'a> {
    name: &'a Text,
    overlay: &'a Overlay,
}

impl Overlays {
    pub fn new(
        by_name: HashMap<String, Overlay>,
        zone: &Zone,
        crds: &[Value],
        findings: &mut Findings,
    ) -> Self {
        for names in overlay_lists(zone) {
            report_duplicates(names, findings);
        }
        Self {
            scopes: KindScopes::of(crds),
            by_name,
            tenant_namespaces: TenantNamespaces::of(zone),
        }
    }

    /// The first step: each overlay in turn adds its resources, then patches and labels the unit.
    pub fn apply_to_originals<'a, 'unit: 'a>(
        &'a self,
        zone: &'a Zone,
        unit: &mut Unit<'unit>,
        usage: &mut OverlayUsage,
        findings: &mut Findings,
    ) -> Applied<'a> {
        let attachments: Vec<AttachedOverlay> = overlay_list(zone, unit.scope)
            .iter()
            .filter_map(|name| self.attachment(name))
            .collect();
        if attachments.is_empty() {
            return Applied::default();
        }

        let has_template = |attachment: &AttachedOverlay| attachment.overlay.has_template;
        let context = if attachments.iter().any(has_template) {
            template_context(zone, unit.scope)
        } else {
            Value::Null
        };
        let mut history = PatchHistory::default();
        for &attachment in &attachments {
            let placement = Placement {
                zone,
                tenant_namespaces: &self.tenant_namespaces,
                scopes: &self.scopes,
                attachment,
                context: &context,
            };
            placement.add_resources(unit, usage, findings);

            let mut transform = Transform {
                attachment,
                context: &context,
                history: &mut history,
                usage,
                findings,
            };
            transform.apply(&mut unit.objects, &mut unit.deleted);
        }

        Applied {
            attachments,
            context,
            history,
        }
    }

    /// The second step: the same overlays patch and label the hook copies.
    pub fn apply_to_hook_copies(
        mut applied: Applied,
        unit: &mut Unit,
        usage: &mut OverlayUsage,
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
                history: &mut applied.history,
                usage,
                findings,
            };
            transform.apply(&mut copies, &mut unit.deleted);
        }
        unit.objects.append(&mut copies);
    }

    /// Reports each patch and resource that had no effect anywhere in the scope that its overlay is
    /// attached to. `usage` is that of the whole zone.
    pub fn report_unused(&self, zone: &Zone, usage: &OverlayUsage, findings: &mut Findings) {
        // An inherited overlay is in the list of every environment below it, and is reported once.
        let mut seen = HashSet::new();
        for name in overlay_lists(zone).flatten() {
            let is_new = seen.insert((name.span.file(), name.span.range()));
            if is_new && let Some(attachment) = self.attachment(name) {
                usage.report_unused(attachment, findings);
            }
        }
    }

    /// `None` for an overlay that could not be read, which has been reported.
    fn attachment<'a>(&'a self, name: &'a Text) -> Option<AttachedOverlay<'a>> {
        let overlay = self.by_name.get(name.as_str())?;
        Some(AttachedOverlay { name, overlay })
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

/// The `overlays` of each cluster and environment. The zone's own list is left out, since each of
/// these starts with it.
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
    });
    // `json!` would copy them once more.
    context["vars"] = vars.merged();

    if let Scope::Environment(environment) = scope {
        let apps: Vec<&str> = environment
            .apps
            .iter()
            .map(|app| app.name.as_str())
            .collect();
        context["project"] = json!({
            "name": environment.project.value,
            "description": environment.description,
        });
        context["environment"] = json!({
            "name": environment.name.value,
            "namespace": environment.namespace.value,
            "apps": apps,
        });
    }
    context
}
