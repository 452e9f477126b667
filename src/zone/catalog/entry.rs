//! The fields of the catalogue's files: an entry's `addon.yaml`, what its template renders, and a
//! distribution's file.

use serde_json::Value;

use super::Declaration;
use super::bounds::Bounds;
use crate::kube::Level;
use crate::text::yaml::{Decode, Map, Node, record};
use crate::text::{Result, Text};
use crate::zone::spec::{Dns, Peer, Peers, Ports, Secret};

record! {
    /// `addon.yaml`.
    pub struct Entry {
        /// One line on what it is.
        description: String,
        /// Its namespace, if it cannot be `<addon>-cpin`.
        namespace: Option<String>,
        /// The level that its namespace needs.
        pod_security: Level,
        /// Add-ons that it cannot work without.
        requires: Vec<String>,
        /// What users may write under `options`.
        options: Map<Declaration>,
        /// The chart versions that the entry knows.
        versions: Map<Metadata>,
        /// The version for an exact Kubernetes version, for a minor one, or by `default`.
        select: Map<Text>,
        /// Shell lines for a clean uninstall, in which NAMESPACE stands for its namespace.
        uninstall: Vec<String>,
    }

    /// What goes with one chart version.
    pub struct Metadata {
        /// The Kubernetes versions that it supports.
        kubernetes: Bounds,
        /// The zonegen versions that can use it.
        zonegen: Bounds,
        /// Every image that it can run, the main one first.
        images: Map<String>,
        /// Defaults that differ for this version.
        options: Map<Value>,
        /// Its template, if not `render.yaml.tera`.
        template: Option<String>,
    }

    /// What an entry's template makes.
    pub struct Rendered {
        /// The charts by release name, the main one first.
        charts: Option<Node>,
        /// Folders of plain manifests that it takes from git, such as CRDs that no chart has.
        folders: Vec<Folder>,
        /// Further manifests.
        resources: Vec<Value>,
        /// Secrets to seal.
        secrets: Map<Secret>,
        /// Overrides the entry's level.
        pod_security: Option<Level>,
        /// Namespaces beside its own that its charts write to.
        other_namespaces: Vec<String>,
        /// What every environment allows for it.
        tenants: Allowances,
        /// What environments with `mesh: true` get.
        mesh: Option<Allowances>,
        /// What their pods get.
        sidecar: Option<Sidecar>,
        /// What its admission policies refuse in tenants' namespaces.
        guards: Option<Guards>,
        /// What the peer `ingress-controller` means once it is installed.
        ingress_controller: Option<Peers>,
        /// What the peer `monitoring` does.
        monitoring: Option<Peers>,
        /// Argo CD's, for fields that controllers rewrite.
        ignore_differences: Vec<Value>,
        /// What may go wrong with these options on this cluster, each with its remedy after a `; `.
        warnings: Vec<String>,
    }

    /// One chart of an add-on.
    pub struct Chart {
        /// Its upstream repository.
        repo: String,
        /// Its name there.
        chart: String,
        /// Its version, if not the add-on's.
        version: Option<String>,
        /// Its values.
        values: Option<Value>,
    }

    /// One folder of manifests, without those below it.
    pub struct Folder {
        /// Its upstream repository.
        repo: String,
        /// A tag or a commit.
        revision: String,
        /// The folder.
        path: String,
    }

    /// The container that a service mesh adds to each pod.
    pub struct Sidecar {
        /// Its image.
        image: String,
        /// The JSON pointer of its `resources` among the main chart's values, which users may change.
        resources_at: String,
    }

    /// What admission policies demand of a pod.
    pub struct Guards {
        /// Registries, or paths in them, that every image must come from. Default: any.
        registries: Vec<String>,
        /// Labels that it must have.
        labels: Vec<String>,
        /// Namespaces that they leave alone.
        exempt_namespaces: Vec<String>,
        /// Their other demands, to which `verify` and `lint --env` hold a chart.
        checks: Vec<GuardCheck>,
    }

    /// One demand of an admission policy.
    pub struct GuardCheck {
        /// The built-in kinds that it judges.
        kinds: Vec<String>,
        /// In CEL, what must be true of `object`.
        check: String,
        /// In CEL, what each `variables.NAME` stands for.
        variables: Map<String>,
        /// What to do about an object that is refused.
        message: String,
    }

    /// What an add-on needs of tenants' namespaces.
    pub struct Allowances {
        /// Labels of the Namespace.
        labels: Map<Text>,
        /// Who may connect to their pods.
        ingress: Vec<Ingress>,
        /// Where their pods may connect.
        egress: Vec<Egress>,
    }

    /// An ingress rule for some of a tenant's pods.
    pub struct Ingress {
        /// Who connects.
        from: Peer,
        /// On which ports.
        ports: Option<Ports>,
        /// To which pods. `*` is any value of a label.
        selector: Map<Text>,
    }

    /// An egress rule for some of a tenant's pods.
    pub struct Egress {
        /// Where they connect.
        to: Peer,
        /// On which ports.
        ports: Option<Ports>,
        /// Which pods may. `*` is any value of a label.
        selector: Map<Text>,
    }

    /// `distributions/<name>.yaml`.
    pub struct Distribution {
        /// Where DNS runs.
        dns: Dns,
        /// Where the ingress controller runs.
        ingress_controller: Peers,
        /// Where monitoring runs.
        monitoring: Peers,
        /// Whether the platform picks each pod's `runAsUser`.
        assigns_user: bool,
        /// The kinds that it adds and that charts ask about, each as `group/version/Kind`.
        apis: Vec<String>,
    }
}

impl Rendered {
    /// Each chart with its release name, the main one first.
    ///
    /// The field is a plain node because a [`Map`] would sort the charts by name.
    pub fn charts(&self) -> Result<Vec<(String, Chart)>> {
        let mut charts = Vec::new();
        for (release, chart) in self.charts.iter().flat_map(Node::entries) {
            charts.push((release.value.clone(), Chart::from_node(chart)?));
        }
        Ok(charts)
    }
}
