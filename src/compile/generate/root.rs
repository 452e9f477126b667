//! `bootstrap/`, applied once, and `argocd/`, which the root Application syncs: the AppProjects, then all the rest.
//! Argo CD waits for the health of every wave but the last, so nothing that can be unhealthy comes earlier.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::platform::ADDON_FILE;
use super::{ENVIRONMENT_FILE, argo, console, labels, manifest, sealed};
use crate::compile::object::{Content, Object, Scope, Unit};
use crate::compile::parameters::Marker;
use crate::kube::Manifest;
use crate::zone::model::Zone;
use crate::zone::names::{
    ADDON_LABEL, ENVIRONMENT_LABEL, ENVIRONMENT_SET, PARENT_PROJECT, PLATFORM_PROJECT,
    PLATFORM_SET, PROJECT_LABEL,
};

/// Says that the folder is zonegen's, and whose zone's.
pub const MARKER_FILE: &str = "zonegen.yaml";

pub(super) const ARGOCD_VALUES: &str = "bootstrap/helm/argo-cd-values.yaml";
pub(super) const PROJECTS: &str = "argocd/projects.yaml";

/// `clusters` are the finished units of the clusters, from which cpin-project learns what it must allow.
pub fn zone(zone: &Zone, clusters: &[Unit]) -> Unit<'static> {
    let mut unit = Unit::new(Scope::Zone, String::new());
    let servers: Value = zone
        .clusters
        .iter()
        .map(|cluster| (cluster.name.as_str(), cluster.server.as_str()))
        .collect();
    let marker = json!({
        "format": Marker::FORMAT,
        "zone": zone.name.value,
        "argocd": {"cluster": zone.argocd_cluster().name.value, "namespace": zone.argocd.namespace.value},
        "chart": zone.argocd.chart.version,
        "clusters": servers,
        "console": zone.console.as_ref().map(|console| console.repo.as_str()),
    });
    unit.files.push((
        MARKER_FILE.to_owned(),
        Content::Marker(Marker::read(&marker)),
    ));
    unit.files.push((
        ARGOCD_VALUES.to_owned(),
        Content::HelmValues(zone.argocd.chart.values.clone()),
    ));
    let namespace = manifest("v1", "Namespace", &zone.argocd.namespace, "");
    unit.objects.push(Object::new(
        "bootstrap/namespace.yaml",
        namespace,
        &zone.argocd.namespace.span,
    ));
    let objects = [
        ("bootstrap/root.yaml", root_project(zone)),
        ("bootstrap/root.yaml", root_application(zone)),
        (PROJECTS, platform_project(zone, clusters)),
        (PROJECTS, parent_project(zone)),
        ("argocd/cpin-appset.yaml", platform_set(zone)),
        ("argocd/dso-appset.yaml", environment_set(zone)),
    ];
    unit.objects
        .extend(objects.map(|(file, body)| Object::new(file, body, &zone.name.span)));
    unit.objects.extend(
        zone.argocd
            .secrets
            .iter()
            .map(|secret| sealed("argocd", secret)),
    );
    console::add(zone, &mut unit);
    // An ApplicationSet that does not find its AppProject tries again only three minutes later.
    unit.objects
        .iter_mut()
        .filter(|it| it.file == PROJECTS)
        .for_each(|it| argo::set_wave(&mut it.body, -1));
    unit
}

pub(super) fn home_project(
    zone: &Zone,
    name: &str,
    repos: BTreeSet<&str>,
    kinds: &[(&str, &str)],
) -> Value {
    let spec = json!({
        "sourceRepos": repos,
        "destinations": [argo::allowed(&zone.argocd_cluster().server, &zone.argocd.namespace)],
        "namespaceResourceWhitelist": argo::kinds(kinds),
    });
    argo::project(zone, name, spec)
}

/// It allows what a console needs whether there is one or not: a change here would take a new bootstrap.
fn root_project(zone: &Zone) -> Value {
    let argo = ["AppProject", "Application", "ApplicationSet"].map(|kind| ("argoproj.io", kind));
    let kinds = [
        &argo[..],
        &[("isindir.github.com", "SopsSecret"), ("", "Secret")],
    ]
    .concat();
    home_project(
        zone,
        &zone.root_application(),
        [zone.target.repo.as_str()].into(),
        &kinds,
    )
}

/// With no finalizer: deleting it deletes nothing else.
fn root_application(zone: &Zone) -> Value {
    let mut body = argo::object(
        zone,
        "Application",
        &zone.root_application(),
        &labels(zone, &[]),
    );
    body["spec"] = json!({
        "project": zone.root_application(),
        "source": argo::source(zone, "argocd"),
        "destination": argo::home(zone),
        "syncPolicy": argo::persistent_sync(),
    });
    body
}

fn parent_project(zone: &Zone) -> Value {
    let console = zone
        .console
        .iter()
        .flat_map(|console| [console.repo.as_str(), &console.charts]);
    let repos = console.chain([zone.target.repo.as_str()]).collect();
    home_project(
        zone,
        PARENT_PROJECT,
        repos,
        &[
            ("argoproj.io", "AppProject"),
            ("argoproj.io", "Application"),
        ],
    )
}

fn platform_project(zone: &Zone, units: &[Unit]) -> Value {
    let (mut repos, mut destinations) = (BTreeSet::from([zone.target.repo.as_str()]), Vec::new());
    for (cluster, unit) in zone.clusters.iter().zip(units) {
        let mut namespaces: BTreeSet<&str> = unit
            .objects
            .iter()
            .map(|object| object.body.namespace())
            .collect();
        namespaces.extend(
            cluster
                .addons
                .iter()
                .flat_map(|addon| &addon.other_namespaces)
                .map(String::as_str),
        );
        for parameters in unit.addons() {
            namespaces.insert(&parameters.destination.namespace);
            repos.extend(
                parameters
                    .sources
                    .iter()
                    .map(|source| source["repoURL"].text()),
            );
        }
        destinations.extend(
            namespaces
                .iter()
                .filter(|it| !it.is_empty())
                .map(|it| argo::allowed(&cluster.server, it)),
        );
    }
    // Which cluster-wide kinds a chart ships is known only once it is rendered.
    let spec = json!({"sourceRepos": repos, "destinations": destinations, "clusterResourceWhitelist": argo::kinds(&[("*", "*")])});
    argo::project(zone, PLATFORM_PROJECT, spec)
}

fn own_generator(zone: &Zone, pattern: &str) -> Value {
    argo::files_generator(
        &zone.target.repo,
        &zone.target.branch,
        &format!("{}/{pattern}", zone.target.path),
    )
}

fn platform_set(zone: &Zone) -> Value {
    let mut sync = argo::persistent_sync();
    if let Some(options) = sync["syncOptions"].as_array_mut() {
        options.push("RespectIgnoreDifferences=true".into());
    }
    let template = json!({
        "metadata": {"name": "{{ .name }}", "labels": labels(zone, &[(ADDON_LABEL, "{{ .addon }}")])},
        "spec": {
            "project": PLATFORM_PROJECT,
            "destination": {"server": "{{ .destination.server }}", "namespace": "{{ .destination.namespace }}"},
            "syncPolicy": sync,
        },
    });
    let generator = own_generator(zone, &format!("platform/*/*/{ADDON_FILE}"));
    let mut body = argo::application_set(zone, PLATFORM_SET, json!([generator]), template);
    let patch = "spec:\n  sources: {{ toJson .sources }}\n  ignoreDifferences: {{ toJson .ignoreDifferences }}\n";
    body["spec"]["templatePatch"] = patch.into();
    body["spec"]["syncPolicy"] = json!({"preserveResourcesOnDeletion": true});
    body
}

fn environment_set(zone: &Zone) -> Value {
    let mut source = argo::source(zone, "");
    source["path"] = "{{ .path.path }}/argocd".into();
    let own = [
        (PROJECT_LABEL, "{{ .project }}"),
        (ENVIRONMENT_LABEL, "{{ .environment }}"),
    ];
    let template = json!({
        "metadata": {"name": "{{ .name }}", "labels": labels(zone, &own)},
        "spec": {
            "project": PARENT_PROJECT,
            "source": source,
            "destination": argo::home(zone),
            "syncPolicy": argo::persistent_sync(),
        },
    });
    let mut generator = own_generator(zone, &format!("environments/*/*/*/{ENVIRONMENT_FILE}"));
    let Some(console) = &zone.console else {
        return argo::application_set(zone, ENVIRONMENT_SET, json!([generator]), template);
    };
    // Argo CD fills the gaps of a generator's template from the set's, so that holds only what both share.
    generator["git"]["template"] = template;
    let shared = json!({"metadata": {}, "spec": {"project": PARENT_PROJECT, "destination": argo::home(zone)}});
    argo::application_set(
        zone,
        ENVIRONMENT_SET,
        json!([generator, console::generator(zone, console)]),
        shared,
    )
}
