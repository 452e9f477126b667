//! Overlays, in kustomize's shape: extra resources, then patches, then labels, on the objects of one unit.
#![expect(
    clippy::mutable_key_type,
    reason = "a span is hashed by its file's name and its range alone"
)]

mod file;
mod labels;
mod patch;
mod resources;
mod strategic;
mod target;

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

pub use file::{Overlay, OverlayFile};

use self::patch::Patch;
use crate::compile::generate;
use crate::compile::object::{Object, Role, Scope, Unit};
use crate::kube::Manifest;
use crate::text::{Findings, Span, Text, error, warning};
use crate::zone::model::Zone;

/// The patches and resources that had an effect, each by the line that attached its overlay and its own line.
pub type Hits = HashSet<(Span, Span)>;

pub struct Overlays {
    by_name: HashMap<String, Overlay>,
    /// The tenants' namespaces, each with its cluster.
    tenants: HashSet<(usize, String)>,
}

impl Overlays {
    pub fn new(by_name: HashMap<String, Overlay>, zone: &Zone, findings: &mut Findings) -> Self {
        for chain in chains(zone) {
            for (index, name) in chain.iter().enumerate() {
                if let Some(first) = chain[..index].iter().find(|it| it.value == name.value) {
                    let twice =
                        error(format!("overlay `{name}` would be applied twice")).at(&name.span);
                    findings.push(
                        twice
                            .also(&first.span, "inherited from here")
                            .hint("keep one"),
                    );
                }
            }
        }
        let tenants = zone
            .environments
            .iter()
            .map(|it| (it.cluster, it.namespace.value.clone()))
            .collect();
        Self { by_name, tenants }
    }

    /// Applies the unit's overlays, and makes its hook copies at the moment that keeps them true to their originals.
    pub fn apply(&self, zone: &Zone, unit: &mut Unit, hits: &mut Hits, findings: &mut Findings) {
        let chain = match unit.scope {
            Scope::Zone => &zone.overlays,
            Scope::Cluster(cluster) => &cluster.overlays,
            Scope::Environment(environment) => &environment.overlays,
        };
        let overlays = || {
            chain
                .iter()
                .filter_map(|name| Some((name, self.by_name.get(name.as_str())?)))
        };
        let context = if chain.is_empty() {
            Value::Null
        } else {
            context(zone, unit.scope)
        };
        let mut pass = Pass {
            context: &context,
            hits,
            findings,
            patched: HashSet::new(),
        };
        for (position, (name, overlay)) in overlays().enumerate() {
            for resource in &overlay.resources {
                let known = unit.objects.len();
                if self.place(zone, resource, position, unit, &mut pass) {
                    let is_placed = |span: &&Span| {
                        unit.objects[known..]
                            .iter()
                            .any(|it| it.origin("").span() == Some(span))
                    };
                    let placed = resource.written().filter(is_placed).chain([&resource.span]);
                    pass.hits
                        .extend(placed.map(|span| (name.span.clone(), span.clone())));
                }
            }
            pass.transform(name, overlay, unit, 0);
        }
        if let Scope::Environment(environment) = unit.scope {
            let first_copy = unit.objects.len();
            generate::add_hook_copies(environment, unit);
            overlays().for_each(|(name, overlay)| pass.transform(name, overlay, unit, first_copy));
        }
    }

    /// Reports what had no effect anywhere in the scope that it was attached to.
    pub fn check_hits(&self, zone: &Zone, hits: &Hits, findings: &mut Findings) {
        let mut seen = HashSet::new();
        for name in chains(zone)
            .flatten()
            .filter(|name| seen.insert(&name.span))
        {
            let Some(overlay) = self.by_name.get(name.as_str()) else {
                continue;
            };
            let missed = |span: &Span| !hits.contains(&(name.span.clone(), span.clone()));
            for patch in overlay
                .patches
                .iter()
                .filter(|patch| !patch.optional && missed(&patch.span))
            {
                let idle = error("this patch matches no object")
                    .at(&patch.span)
                    .also(&name.span, "attached here");
                findings.push(
                    idle.hint(
                        "correct its target, or mark it `optional: true`; the apps' own manifests are out of reach",
                    ),
                );
            }
            let unplaced =
                overlay
                    .resources
                    .iter()
                    .flat_map(|resource| match missed(&resource.span) {
                        true => vec![&resource.span],
                        false => resource.written().filter(|span| missed(span)).collect(),
                    });
            for span in unplaced {
                let idle = warning("this resource is added nowhere")
                    .at(span)
                    .also(&name.span, "attached here");
                findings.push(
                    idle.hint("check its namespace, and that there is an environment in scope"),
                );
            }
        }
    }
}

fn chains(zone: &Zone) -> impl Iterator<Item = &Vec<Text>> {
    let environments = zone
        .environments
        .iter()
        .map(|environment| &environment.overlays);
    zone.clusters
        .iter()
        .map(|cluster| &cluster.overlays)
        .chain(environments)
}

/// All that a template can see.
fn context(zone: &Zone, scope: Scope) -> Value {
    let (cluster, environment) = match scope {
        Scope::Zone => (zone.argocd_cluster(), None),
        Scope::Cluster(cluster) => (cluster, None),
        Scope::Environment(environment) => (zone.cluster_of(environment), Some(environment)),
    };
    let mut context = json!({
        "zone": {"name": zone.name.value, "description": zone.description},
        "cluster": {
            "name": cluster.name.value,
            "kubernetes": cluster.kubernetes.short(),
            "distribution": cluster.distribution.to_string(),
        },
        "vars": environment.map_or(&cluster.vars, |environment| &environment.vars),
    });
    if let Some(environment) = environment {
        let apps: Value = environment
            .apps
            .iter()
            .map(|app| app.name.as_str())
            .collect();
        context["project"] =
            json!({"name": environment.project.value, "description": environment.description});
        context["environment"] = json!({"name": environment.name.value, "namespace": environment.namespace.value, "apps": apps});
    }
    context
}

/// One unit's way through its overlays.
struct Pass<'a> {
    context: &'a Value,
    hits: &'a mut Hits,
    findings: &'a mut Findings,
    /// Each patch with the kind and name of each object that it was applied to.
    patched: HashSet<(Span, String)>,
}

impl Pass<'_> {
    /// Applies an overlay's patches and labels to the objects from index `first` on.
    fn transform(&mut self, name: &Text, overlay: &Overlay, unit: &mut Unit, first: usize) {
        for patch in &overlay.patches {
            let mut index = first;
            while let Some(object) = unit.objects.get_mut(index) {
                if self.patch(name, patch, object) {
                    index += 1;
                } else {
                    unit.deleted.push(super::object::Deleted {
                        id: unit.objects.remove(index).body.id(),
                        patch: patch.span.clone(),
                    });
                }
            }
        }
        for object in unit
            .objects
            .iter_mut()
            .skip(first)
            .filter(|it| !matches!(it.role, Role::Sealed(_)))
        {
            overlay
                .labels
                .iter()
                .for_each(|labels| labels::apply(labels, object));
        }
    }

    /// False if the patch deletes the object.
    fn patch(&mut self, name: &Text, patch: &Patch, object: &mut Object) -> bool {
        if !patch.target.matches(&object.body) {
            return true;
        }
        match &object.role {
            Role::Sealed(reference) if patch.target.names_kind() => {
                let sealed = error(format!(
                    "overlays cannot change the sealed secret {reference}"
                ))
                .at(&patch.span);
                self.findings.push_unreadable(
                    sealed.hint("set its labels, annotations or type in the spec"),
                );
                return true;
            }
            Role::Sealed(_) => return true,
            // The copy has this patch from its original already.
            Role::HookCopy(originals) => {
                let was_patched = |it: &String| {
                    self.patched
                        .contains(&(patch.span.clone(), format!("{}/{it}", object.body.kind())))
                };
                if originals.iter().any(was_patched) {
                    return true;
                }
            }
            Role::Generated | Role::Given => drop(
                self.patched
                    .insert((patch.span.clone(), object.body.title())),
            ),
        }
        self.hits.insert((name.span.clone(), patch.span.clone()));
        self.findings
            .keep(patch.apply(object, self.context))
            .unwrap_or(true)
    }
}
