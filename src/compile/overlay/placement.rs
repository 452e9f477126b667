//! Where each of an overlay's extra manifests belongs.
//!
//! A manifest goes to every environment in scope, or only to the one whose namespace it names.
//!
//! One that is cluster-scoped, or names a namespace that is no environment's, is *cluster-wide*.
//! It goes once to each cluster, if the overlay is the zone's or the cluster's and makes it with no
//! environment. If not, it goes to each environment that makes it.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::resources::ResourceFile;
use super::{AttachedOverlay, OverlayUsage, template_context};
use crate::compile::layout::File;
use crate::compile::object::{Cause, Object, Role};
use crate::compile::unit::{Scope, Unit};
use crate::kube::kinds::KindScopes;
use crate::kube::{Lenient, Manifest, ObjectId, kinds, slot};
use crate::text::{Findings, Result, Span, Spanned};
use crate::zone::model::{Cluster, Environment, Zone};

/// The file of a cluster's cluster-wide manifests.
const EXTRAS: File = File::AddonResources { addon: "extras" };

/// The namespaces of the environments, by the name of their cluster.
pub struct TenantNamespaces(HashMap<String, HashSet<String>>);

impl TenantNamespaces {
    pub fn of(zone: &Zone) -> Self {
        let mut by_cluster: HashMap<String, HashSet<String>> = HashMap::new();
        for environment in &zone.environments {
            let cluster = &zone.cluster_of(environment).name;
            let namespaces = by_cluster.entry(cluster.value.clone()).or_default();
            namespaces.insert(environment.namespace.value.clone());
        }
        Self(by_cluster)
    }

    fn contains(&self, cluster: &Cluster, namespace: &str) -> bool {
        self.0
            .get(cluster.name.as_str())
            .is_some_and(|namespaces| namespaces.contains(namespace))
    }
}

/// Places one overlay's resources in one unit.
pub struct Placement<'a> {
    pub zone: &'a Zone,
    pub tenant_namespaces: &'a TenantNamespaces,
    pub scopes: &'a KindScopes,
    pub attachment: AttachedOverlay<'a>,
    /// What the unit's templates see.
    pub context: &'a Value,
}

impl Placement<'_> {
    pub fn add_resources(
        &self,
        unit: &mut Unit,
        usage: &mut OverlayUsage,
        findings: &mut Findings,
    ) {
        for resource in &self.attachment.overlay.resources {
            let Some(manifests) = findings.ok_or_report(self.manifests_for(unit.scope, resource))
            else {
                // A template that fails should not be reported as unused as well.
                usage.record(self.attachment, &resource.span);
                continue;
            };

            if !manifests.is_empty() {
                usage.record(self.attachment, &resource.span);
            }
            for manifest in manifests {
                if !resource.is_template() {
                    usage.record(self.attachment, &manifest.span);
                }
                self.add_to_unit(manifest, unit);
            }
        }
    }

    /// Those of the resource's manifests that belong in the scope's unit.
    fn manifests_for(&self, scope: Scope, resource: &ResourceFile) -> Result<Vec<Spanned<Value>>> {
        match scope {
            Scope::Zone => Ok(Vec::new()),
            Scope::Cluster(cluster) => Ok(self.for_cluster(cluster, resource)),
            Scope::Environment(environment) => self.for_environment(environment, resource),
        }
    }

    fn for_cluster(&self, cluster: &Cluster, resource: &ResourceFile) -> Vec<Spanned<Value>> {
        // A template that needs an environment fails here, and adds nothing to the cluster. Each
        // environment renders it again, and reports any other fault.
        let manifests = resource.manifests(self.context).unwrap_or_default();
        manifests
            .iter()
            .filter(|manifest| self.is_cluster_wide(manifest, cluster))
            .cloned()
            .collect()
    }

    fn for_environment(
        &self,
        environment: &Environment,
        resource: &ResourceFile,
    ) -> Result<Vec<Spanned<Value>>> {
        let cluster = self.zone.cluster_of(environment);
        let namespace = environment.namespace.as_str();
        let of_cluster = LazyCell::new(|| self.added_to_cluster(resource, cluster));

        let mut belonging = Vec::new();
        for manifest in resource.manifests(self.context)?.iter() {
            let body = self.scopes.in_namespace(manifest.value.clone(), namespace);
            let belongs_here = if self.is_cluster_wide(&body, cluster) {
                !of_cluster.contains(&manifest.value.id())
            } else {
                body.namespace() == namespace
            };
            if belongs_here {
                belonging.push(manifest.derive(body));
            }
        }
        Ok(belonging)
    }

    fn is_cluster_wide(&self, manifest: &Value, cluster: &Cluster) -> bool {
        if self.scopes.is_cluster_scoped(manifest) {
            return true;
        }
        let namespace = manifest.namespace();
        !namespace.is_empty() && !self.tenant_namespaces.contains(cluster, namespace)
    }

    /// What the resource makes for the cluster's own unit, which keeps those that are cluster-wide.
    fn added_to_cluster(&self, resource: &ResourceFile, cluster: &Cluster) -> HashSet<ObjectId> {
        let overlay = self.attachment.name.as_str();
        if !cluster.overlays.iter().any(|name| name.value == overlay) {
            return HashSet::new();
        }
        let context = template_context(self.zone, Scope::Cluster(cluster));
        let manifests = resource.manifests(&context).unwrap_or_default();
        manifests
            .iter()
            .map(|manifest| manifest.value.id())
            .collect()
    }

    fn add_to_unit(&self, manifest: Spanned<Value>, unit: &mut Unit) {
        let Spanned { value: body, span } = manifest;

        let file = match unit.scope {
            Scope::Environment(environment) => {
                // A namespace may have been written on a cluster-scoped object by mistake.
                if self.scopes.is_cluster_scoped(&body) || kinds::is_named_as_cluster_scoped(&body)
                {
                    allow_in_project(&body, &span, environment, unit);
                }
                File::Resources
            }
            Scope::Cluster(_) | Scope::Zone => EXTRAS,
        };
        let object = Object::new(file.path(), body, Cause::Overlay(span));
        unit.objects.push(object.with_role(Role::UserWritten));
    }
}

/// Lets the AppProject of the namespace's Application apply this one cluster-scoped object.
fn allow_in_project(manifest: &Value, span: &Span, environment: &Environment, unit: &mut Unit) {
    let name = environment.namespace_application_name();
    // If a patch has deleted the AppProject, `check::app_projects` reports that.
    let Some(project) = unit.find_mut(kinds::APP_PROJECT, &name) else {
        return;
    };

    let mut allowed = project.body["spec"]["clusterResourceWhitelist"]
        .items()
        .to_vec();
    allowed.push(json!({
        "group": manifest.group(),
        "kind": manifest.kind(),
        "name": manifest.name(),
    }));

    let mut widened = project.body.clone();
    *slot(&mut widened, &["spec", "clusterResourceWhitelist"]) = allowed.into();
    project.change(widened, span);
}
