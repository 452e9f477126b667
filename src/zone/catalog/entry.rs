//! The shapes of the catalogue's files, and the choice of a version.

use serde_json::Value;

use super::Declaration;
use crate::kube::{Level, Version};
use crate::text::yaml::{Map, Node, record};
use crate::text::{Finding, Spanned, Text, error};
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
        /// Every image that it can run.
        images: Map<String>,
        /// Defaults that differ for this version.
        options: Map<Value>,
        /// Its template, if not `render.yaml.tera`.
        template: Option<String>,
    }

    /// Inclusive bounds.
    pub struct Bounds {
        /// The oldest version.
        min: Option<String>,
        /// The newest version.
        max: Option<String>,
    }

    /// What an entry's template makes.
    pub struct Rendered {
        /// The charts by release name, the main one first.
        charts: Option<Node>,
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
        /// What the peer `ingress-controller` means once it is installed.
        ingress_controller: Option<Peers>,
        /// Argo CD's, for fields that controllers rewrite.
        ignore_differences: Vec<Value>,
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
        /// To which pods.
        selector: Map<Text>,
    }

    /// An egress rule for some of a tenant's pods.
    pub struct Egress {
        /// Where they connect.
        to: Peer,
        /// On which ports.
        ports: Option<Ports>,
        /// Which pods may.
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
    }
}

impl Bounds {
    /// A bound of `1.34` admits every `1.34.x`.
    fn admit(&self, version: &str) -> bool {
        let numbers = |text: &str| -> Vec<u64> {
            text.trim_start_matches('v')
                .split(['.', '+', '-'])
                .map_while(|number| number.parse().ok())
                .collect()
        };
        let compare = |bound: &String| {
            numbers(version)
                .into_iter()
                .zip(numbers(bound))
                .unzip::<_, _, Vec<_>, Vec<_>>()
        };
        self.min
            .as_ref()
            .map(compare)
            .is_none_or(|(ours, min)| ours >= min)
            && self
                .max
                .as_ref()
                .map(compare)
                .is_none_or(|(ours, max)| ours <= max)
    }

    pub fn describe(&self) -> String {
        match (&self.min, &self.max) {
            (Some(min), Some(max)) => format!("{min} to {max}"),
            (Some(min), None) => format!("{min} and later"),
            (None, Some(max)) => format!("up to {max}"),
            (None, None) => "of any version".to_owned(),
        }
    }
}

pub struct Choice<'a> {
    pub version: String,
    pub reason: String,
    pub metadata: &'a Metadata,
}

impl Rendered {
    pub fn charts(&self) -> crate::text::Result<Vec<(String, Chart)>> {
        let charts = self.charts.iter().flat_map(Node::entries);
        charts
            .map(|(release, chart)| {
                Ok((
                    release.value.clone(),
                    crate::text::yaml::Decode::from_node(chart)?,
                ))
            })
            .collect()
    }
}

impl Entry {
    /// The version for a cluster: the spec's pin, else the locked one, else the catalogue's own choice.
    /// A version that the entry does not know takes the metadata of that choice, and the user's word that it works.
    pub fn choose(
        &self,
        name: &Text,
        kubernetes: &Spanned<Version>,
        pinned: Option<&Text>,
        locked: Option<&str>,
    ) -> Result<Choice<'_>, Finding> {
        let keys = [
            kubernetes.to_string(),
            kubernetes.short(),
            "default".to_owned(),
        ];
        let selected = keys
            .into_iter()
            .find_map(|key| Some((self.select.get(&key)?, key)));
        let (selected, key) = selected.ok_or_else(|| self.unsupported(name, "", kubernetes))?;
        let (version, reason) = match (pinned, locked) {
            (Some(pinned), _) => (pinned.as_str(), format!("pinned at {}", pinned.span)),
            (None, Some(locked)) if locked != selected.value => {
                (locked, format!("locked; the catalogue has {selected}"))
            }
            _ if key == "default" => (selected.as_str(), "the catalogue's default".to_owned()),
            _ => (
                selected.as_str(),
                format!("the catalogue's choice for Kubernetes {key}"),
            ),
        };
        let known = self.versions.get(version);
        let metadata = known
            .or_else(|| self.versions.get(selected))
            .ok_or_else(|| {
                error(format!(
                    "the catalogue selects version {selected} but does not list it"
                ))
                .at(&selected.span)
            })?;
        if known.is_some() && !metadata.kubernetes.admit(&kubernetes.to_string()) {
            return Err(self.unsupported(name, version, kubernetes));
        }
        let zonegen = env!("CARGO_PKG_VERSION");
        if !metadata.zonegen.admit(zonegen) {
            let usable = self
                .versions
                .iter()
                .filter(|(_, it)| it.zonegen.admit(zonegen))
                .map(|(it, _)| it.as_str());
            let hint = format!(
                "change zonegen, or pin one of [{}]",
                usable.collect::<Vec<_>>().join(", ")
            );
            let needs = format!(
                "{name} {version} needs zonegen {}, and this is {zonegen}",
                metadata.zonegen.describe()
            );
            return Err(error(needs).at(&name.span).hint(hint));
        }
        Ok(Choice {
            version: version.to_owned(),
            reason,
            metadata,
        })
    }

    fn unsupported(&self, name: &Text, version: &str, kubernetes: &Spanned<Version>) -> Finding {
        let usable = self
            .versions
            .iter()
            .filter(|(_, it)| it.zonegen.admit(env!("CARGO_PKG_VERSION")));
        let (fitting, others): (Vec<_>, Vec<_>) =
            usable.partition(|(_, it)| it.kubernetes.admit(&kubernetes.to_string()));
        let list = |versions: &[&(Text, Metadata)]| {
            let ranges = versions
                .iter()
                .map(|(it, known)| format!("{it} on Kubernetes {}", known.kubernetes.describe()));
            ranges.collect::<Vec<_>>().join("; ")
        };
        let hint = match fitting.is_empty() {
            true => format!("no version in the catalogue does: it has {}", list(&others)),
            false => format!(
                "these work: {}. Run `zonegen catalog update`, or pin a `version`",
                list(&fitting)
            ),
        };
        error(format!(
            "{} does not support Kubernetes {kubernetes}",
            format!("{name} {version}").trim_end()
        ))
        .at(&name.span)
        .also(&kubernetes.span, "the cluster's version")
        .hint(hint)
    }
}
