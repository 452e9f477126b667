//! The zone's own objects: `bootstrap/`, which is applied by hand, and `argocd/`, which the root
//! Application syncs.
//!
//! `argocd/` has two waves: the AppProjects, then all the rest. Argo CD waits for the health of
//! every wave but the last, so nothing that can be unhealthy comes earlier.

use std::collections::BTreeSet;

use indoc::indoc;
use serde_json::{Value, json};

use super::{argo, console, guardrails, manifest, namespace};
use crate::compile::layout::{self, File, Folder, Part};
use crate::compile::object::Object;
use crate::compile::parameters::{ArgoCdPlace, Marker};
use crate::compile::unit::{Content, Scope, Unit};
use crate::kube::{Lenient, Manifest, kinds};
use crate::zone::model::{Cluster, Zone};
use crate::zone::names::{
    ADDON_LABEL, ENVIRONMENT_LABEL, ENVIRONMENT_SET, PARENT_PROJECT, PLATFORM_PROJECT,
    PLATFORM_SET, PROJECT_LABEL,
};

/// AppProjects come first, since an ApplicationSet that does not find its AppProject tries again
/// only three minutes later.
const PROJECT_WAVE: i32 = -1;

/// `clusters` are the clusters' finished units, from which cpin-project learns what it must allow.
pub fn zone(zone: &Zone, clusters: &[Unit]) -> Unit<'static> {
    let mut unit = Unit::new(Scope::Zone, String::new());
    unit.add_data_file(File::Marker, Content::Marker(marker(zone)));
    unit.add_data_file(
        File::ArgoCdValues,
        Content::HelmValues(zone.argocd.chart.values.clone()),
    );

    unit.objects.push(argocd_namespace(zone));
    guardrails::add_for_argocd(zone, &mut unit.objects);

    let manifests = [
        (File::Root, root_project(zone)),
        (File::Root, root_application(zone)),
        (File::Projects, platform_project(zone, clusters)),
        (File::Projects, parent_project(zone)),
        (
            File::ApplicationSet { name: PLATFORM_SET },
            platform_set(zone),
        ),
        (
            File::ApplicationSet {
                name: ENVIRONMENT_SET,
            },
            environment_set(zone),
        ),
    ];
    for (file, body) in manifests {
        unit.objects
            .push(Object::new(file.path(), body, &zone.name.span));
    }
    for secret in &zone.argocd.secrets {
        unit.objects.push(manifest::sealed(Folder::ArgoCd, secret));
    }
    if let Some(console) = &zone.console {
        console::add(zone, console, &mut unit);
    }

    for object in &mut unit.objects {
        if object.file == File::Projects.path() {
            argo::set_wave(&mut object.body, PROJECT_WAVE);
        }
    }
    unit
}

fn argocd_namespace(zone: &Zone) -> Object {
    let name = &zone.argocd.namespace;
    let version = format!("v{}", zone.argocd_cluster().kubernetes.short());
    let labels = namespace::pod_security_labels(zone.argocd.pod_security, &version);

    let mut body = manifest::new(kinds::NAMESPACE, name, manifest::NO_NAMESPACE);
    body["metadata"]["labels"] = json!(labels);
    Object::new(File::ArgoCdNamespace.path(), body, &name.span)
}

fn marker(zone: &Zone) -> Marker {
    Marker {
        format: Marker::FORMAT,
        zone: zone.name.to_string(),
        argocd: ArgoCdPlace {
            cluster: zone.argocd_cluster().name.to_string(),
            namespace: zone.argocd.namespace.to_string(),
        },
        chart: zone.argocd.chart.version.clone(),
        clusters: zone
            .clusters
            .iter()
            .map(|cluster| (cluster.name.to_string(), cluster.server.clone()))
            .collect(),
        console: zone
            .console
            .as_ref()
            .map(|console| console.repo.to_string()),
    }
}

/// The root Application's AppProject. It permits what a console needs even in a zone with none,
/// since changing this AppProject takes a new bootstrap.
fn root_project(zone: &Zone) -> Value {
    let repos = BTreeSet::from([zone.target.repo.as_str()]);
    let allowed = [
        kinds::APP_PROJECT,
        kinds::APPLICATION,
        kinds::APPLICATION_SET,
        kinds::SOPS_SECRET,
        kinds::SECRET,
    ];
    argo::home_project(zone, &zone.root_application_name(), &repos, &allowed)
}

/// The Application that syncs `argocd/`. It has no finalizer, so deleting it deletes nothing else.
fn root_application(zone: &Zone) -> Value {
    let name = zone.root_application_name();
    let spec = json!({
        "project": name,
        "source": argo::source(zone, &Folder::ArgoCd.path()),
        "destination": argo::home(zone),
        "syncPolicy": argo::endless_retry_sync_policy(),
    });
    argo::zone_object(zone, kinds::APPLICATION, &name, spec)
}

/// The AppProject of the Applications that dso-appset makes, each the parent of one environment.
fn parent_project(zone: &Zone) -> Value {
    let mut repos = BTreeSet::from([zone.target.repo.as_str()]);
    if let Some(console) = &zone.console {
        repos.extend([console.repo.as_str(), &console.charts]);
    }
    argo::home_project(
        zone,
        PARENT_PROJECT,
        &repos,
        &[kinds::APP_PROJECT, kinds::APPLICATION],
    )
}

/// The AppProject of every add-on.
fn platform_project(zone: &Zone, units: &[Unit]) -> Value {
    let mut repos = BTreeSet::from([zone.target.repo.as_str()]);
    let mut destinations = Vec::new();
    for (cluster, unit) in zone.clusters.iter().zip(units) {
        for source in unit.addons().flat_map(|addon| &addon.sources) {
            repos.insert(source["repoURL"].text());
        }
        for addon in &cluster.addons {
            repos.extend(addon.dependency_repos.iter().map(|repo| repo.as_str()));
        }
        for namespace in platform_namespaces(cluster, unit) {
            destinations.push(argo::allowed_destination(&cluster.server, namespace));
        }
    }

    let spec = json!({
        "sourceRepos": repos,
        "destinations": destinations,
        // Which cluster-wide kinds a chart ships is known only once it is rendered.
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    });
    argo::zone_object(zone, kinds::APP_PROJECT, PLATFORM_PROJECT, spec)
}

/// Every namespace that a cluster's add-ons write to.
fn platform_namespaces<'a>(cluster: &'a Cluster, unit: &'a Unit) -> BTreeSet<&'a str> {
    let mut namespaces = BTreeSet::new();
    namespaces.extend(unit.objects.iter().map(|object| object.body.namespace()));
    namespaces.extend(
        unit.addons()
            .map(|addon| addon.destination.namespace.as_str()),
    );
    for addon in &cluster.addons {
        namespaces.extend(addon.other_namespaces.iter().map(String::as_str));
    }
    namespaces.remove(manifest::NO_NAMESPACE);
    namespaces
}

/// cpin-appset: one Application for each add-on's parameters.
pub fn platform_set(zone: &Zone) -> Value {
    let mut sync_policy = argo::endless_retry_sync_policy();
    if let Value::Array(options) = &mut sync_policy["syncOptions"] {
        options.push("RespectIgnoreDifferences=true".into());
    }
    let template = json!({
        "metadata": {
            "name": "{{ .name }}",
            "labels": manifest::labels(zone, &[(ADDON_LABEL, "{{ .addon }}")]),
        },
        "spec": {
            "project": PLATFORM_PROJECT,
            "destination": {
                "server": "{{ .destination.server }}",
                "namespace": "{{ .destination.namespace }}",
            },
            "syncPolicy": sync_policy,
        },
    });
    let generator = target_generator(
        zone,
        &layout::platform_folder("*"),
        File::AddonParameters { addon: "*" },
    );

    let mut set = argo::application_set(zone, PLATFORM_SET, vec![generator], template);
    // A template fills in text only, so the two lists come through a patch.
    set["spec"]["templatePatch"] = indoc! {"
        spec:
          sources: {{ toJson .sources }}
          ignoreDifferences: {{ toJson .ignoreDifferences }}
    "}
    .into();
    set["spec"]["syncPolicy"] = json!({"preserveResourcesOnDeletion": true});
    set
}

/// dso-appset: one parent Application for each environment's parameters, and with a console, one
/// for each of the console's environments.
pub fn environment_set(zone: &Zone) -> Value {
    let any_environment = Part::Environment {
        project: "*",
        cluster: "*",
        name: "*",
    };
    let mut generator =
        target_generator(zone, &any_environment.folder(), File::EnvironmentParameters);
    let Some(console) = &zone.console else {
        return argo::application_set(
            zone,
            ENVIRONMENT_SET,
            vec![generator],
            parent_template(zone),
        );
    };

    // Argo CD fills the gaps of a generator's template from the set's, so the set's holds only
    // what the two generators share.
    generator["git"]["template"] = parent_template(zone);
    let shared = json!({
        "metadata": {},
        "spec": {"project": PARENT_PROJECT, "destination": argo::home(zone)},
    });
    let generators = vec![generator, console::generator(zone, console)];
    argo::application_set(zone, ENVIRONMENT_SET, generators, shared)
}

/// An environment's parent Application, which syncs its `argocd/`.
fn parent_template(zone: &Zone) -> Value {
    let labels = manifest::labels(
        zone,
        &[
            (PROJECT_LABEL, "{{ .project }}"),
            (ENVIRONMENT_LABEL, "{{ .environment }}"),
        ],
    );
    json!({
        "metadata": {"name": "{{ .name }}", "labels": labels},
        "spec": {
            "project": PARENT_PROJECT,
            "source": {
                "repoURL": zone.target.repo.value,
                "targetRevision": zone.target.branch,
                "path": format!("{{{{ .path.path }}}}/{}", Folder::ArgoCd.path()),
            },
            "destination": argo::home(zone),
            "syncPolicy": argo::endless_retry_sync_policy(),
        },
    })
}

/// A generator over the target's files that match `file` in the folders that match `folder`.
fn target_generator(zone: &Zone, folder: &str, file: File) -> Value {
    let target = &zone.target;
    let pattern = format!("{}/{folder}{}", target.path, file.path());
    argo::files_generator(&target.repo, &target.branch, &pattern)
}
