//! A cluster's add-ons. Each has a folder with its parameters for cpin-appset, its charts' values
//! and its other manifests.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::{argo, guardrails, manifest, namespace};
use crate::compile::layout::{self, File, Folder};
use crate::compile::object::{Cause, Object, Role};
use crate::compile::parameters::{AddonParameters, Destination};
use crate::compile::unit::{Content, Scope, Unit};
use crate::zone::model::{Addon, AddonResource, Chart, Cluster, GitFolder, GivenValue, Zone};
use crate::zone::names::{ADDON_LABEL, ADDON_NAMESPACE_SUFFIX};

/// The name by which an add-on's charts refer to the target, to read their values from it.
const TARGET_REF: &str = "zone";

/// Stands for a kind, so that a chart's values can be named like an object.
pub const HELM_VALUES: &str = "HelmValues";

/// A cluster's objects, but for the add-ons' parameters, which are made after overlays.
pub fn cluster<'a>(zone: &Zone, cluster: &'a Cluster) -> Unit<'a> {
    let mut unit = Unit::new(
        Scope::Cluster(cluster),
        layout::platform_folder(&cluster.name),
    );
    for addon in &cluster.addons {
        unit.objects.push(addon_namespace(zone, cluster, addon));
        for resource in &addon.resources {
            unit.objects.push(addon_resource(addon, resource));
        }
        for secret in &addon.secrets {
            let folder = Folder::AddonManifests { addon: &addon.name };
            unit.objects.push(manifest::sealed(folder, secret));
        }
        for chart in &addon.charts {
            unit.add_data_file(
                values_file(addon, chart),
                Content::HelmValues(chart.values.clone()),
            );
        }
    }
    guardrails::add(zone, cluster, &mut unit.objects);
    unit
}

fn addon_namespace(zone: &Zone, cluster: &Cluster, addon: &Addon) -> Object {
    let labels = manifest::labels(zone, &[(ADDON_LABEL, &addon.name)]);
    let body = namespace::guarded(cluster, &addon.namespace, addon.pod_security, labels);
    let file = File::AddonNamespace { addon: &addon.name };
    Object::new(file.path(), body, &addon.namespace.span)
}

fn addon_resource(addon: &Addon, resource: &AddonResource) -> Object {
    let file = File::AddonResources { addon: &addon.name }.path();
    let body = resource.body.clone();
    match &resource.span {
        Some(span) => Object::new(file, manifest::in_namespace(body, &addon.namespace), span)
            .with_role(Role::UserWritten),
        None => traced(file, body, catalog_entry(addon), &resource.given_values),
    }
}

fn values_file<'a>(addon: &'a Addon, chart: &'a Chart) -> File<'a> {
    File::AddonValues {
        addon: &addon.name,
        release: &chart.release,
    }
}

fn catalog_entry(addon: &Addon) -> Cause {
    Cause::Catalog(format!("{} {}", addon.name, addon.release.version))
}

/// Adds cpin-appset's parameters for each add-on whose folder has objects. This runs after the
/// overlays, since they decide whether the folders of [`Cluster::BUILT_IN`] have any.
pub fn add_parameters(zone: &Zone, cluster: &Cluster, unit: &mut Unit) {
    let declared = cluster
        .addons
        .iter()
        .map(|addon| addon_parameters(zone, cluster, addon));
    let built_in = Cluster::BUILT_IN
        .iter()
        .map(|name| built_in_parameters(zone, cluster, name));

    for parameters in declared.chain(built_in) {
        let name = parameters.addon.clone();
        let has_objects = unit.below(Folder::Addon { name: &name }).next().is_some();
        if has_objects {
            unit.add_data_file(
                File::AddonParameters { addon: &name },
                Content::Addon(parameters),
            );
        }
    }
}

/// A built-in add-on is one folder of manifests, with no chart.
fn built_in_parameters(zone: &Zone, cluster: &Cluster, name: &str) -> AddonParameters {
    AddonParameters {
        application: cluster.application_name(name),
        addon: name.to_owned(),
        destination: Destination {
            server: cluster.server.clone(),
            namespace: format!("{name}{ADDON_NAMESPACE_SUFFIX}"),
        },
        sources: vec![manifests_source(zone, cluster, name)],
        ignore_differences: Vec::new(),
    }
}

fn addon_parameters(zone: &Zone, cluster: &Cluster, addon: &Addon) -> AddonParameters {
    let mut sources: Vec<Value> = addon
        .charts
        .iter()
        .map(|chart| chart_source(zone, cluster, addon, chart))
        .collect();
    for GitFolder {
        repo,
        revision,
        path,
        ..
    } in &addon.folders
    {
        sources.push(
            json!({"repoURL": repo, "targetRevision": revision, "path": path, "directory": {}}),
        );
    }
    let mut manifests = manifests_source(zone, cluster, &addon.name);
    // Argo CD 3.4's controller panics on an Application whose only source has a `ref`.
    if !addon.charts.is_empty() {
        manifests["ref"] = TARGET_REF.into();
    }
    sources.push(manifests);

    AddonParameters {
        application: cluster.application_name(&addon.name),
        addon: addon.name.to_string(),
        destination: Destination {
            server: cluster.server.clone(),
            namespace: addon.namespace.to_string(),
        },
        sources,
        ignore_differences: addon.ignore_differences.clone(),
    }
}

fn manifests_source(zone: &Zone, cluster: &Cluster, addon: &str) -> Value {
    let folder = Folder::AddonManifests { addon }.path();
    argo::source(
        zone,
        &(layout::platform_folder(&cluster.name) + folder.as_ref()),
    )
}

fn chart_source(zone: &Zone, cluster: &Cluster, addon: &Addon, chart: &Chart) -> Value {
    let values = format!(
        "${TARGET_REF}/{}/{}{}",
        zone.target.path,
        layout::platform_folder(&cluster.name),
        values_file(addon, chart).path(),
    );
    let mut source = chart.locate().to_source(&chart.version);
    source["helm"] = json!({"releaseName": chart.release, "valueFiles": [values]});
    source
}

/// The Helm values of a scope, each with its release's name. They are given as objects so that
/// `explain` can trace them like any other.
pub fn helm_values<'a>(zone: &'a Zone, scope: Scope<'a>) -> Vec<(&'a str, Object)> {
    let mut releases = Vec::new();
    match scope {
        Scope::Zone => {
            let entry = Cause::Catalog(format!("argocd {}", zone.argocd.release.version));
            releases.push(traced_values(&zone.argocd.chart, File::ArgoCdValues, entry));
        }
        Scope::Cluster(cluster) => {
            for addon in &cluster.addons {
                let cause = if addon.has_own_chart {
                    Cause::from(&addon.name.span)
                } else {
                    catalog_entry(addon)
                };
                for chart in &addon.charts {
                    releases.push(traced_values(
                        chart,
                        values_file(addon, chart),
                        cause.clone(),
                    ));
                }
            }
        }
        Scope::Environment(_) => {}
    }
    releases
}

fn traced_values<'a>(chart: &'a Chart, file: File, cause: Cause) -> (&'a str, Object) {
    let values = chart.values.clone();
    (
        &chart.release,
        traced(file.path(), values, cause, &chart.given_values),
    )
}

/// An object that knows which of its fields the spec sets.
fn traced(file: Cow<'static, str>, body: Value, cause: Cause, given: &[GivenValue]) -> Object {
    let mut object = Object::new(file, body, cause.clone());
    for value in given {
        let cause = match &cause {
            Cause::Catalog(entry) if value.is_through_template => {
                Cause::CatalogInput(entry.clone(), value.span.clone())
            }
            _ => Cause::from(&value.span),
        };
        object.record_cause(value.pointer.clone(), cause);
    }
    object
}
