//! Which schema an object has on one cluster.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::crd::Crds;
use super::node::Schema;
use super::table::{self, KUBERNETES, Set};
use crate::kube::{Lenient, Manifest, Version, kinds};

/// The schemas of the Gateway API, which has versions of its own and is no add-on.
pub const GATEWAY_API: &str = "gateway-api";

/// Every schema that is known for one cluster, the most trusted first.
#[derive(Clone)]
pub struct Schemas {
    /// The cluster's own minor, or else the newest. If the cluster is unknown, every minor.
    minors: Vec<&'static Set>,
    is_minor_exact: bool,
    /// The CRDs that are applied with the objects.
    applied: Vec<Arc<Crds>>,
    /// The add-ons whose very version is in the table.
    installed: Vec<&'static Set>,
    /// The add-ons of which only other versions are, each by the newest of those.
    installed_otherwise: Vec<&'static Set>,
    /// The CRDs that were saved from a cluster, and may be older than an add-on.
    saved: Arc<Crds>,
}

pub enum Found<'a> {
    Schema {
        schema: &'a Schema,
        is_built_in: bool,
        /// Whether it is for the version that the cluster runs. If not, that may have more fields.
        is_exact: bool,
    },
    NotServed {
        /// The API versions that do have the kind.
        versions: Vec<String>,
        /// The kinds that the API version does have.
        kinds: Vec<&'static str>,
        is_exact: bool,
    },
    /// An alpha or beta API, which a cluster serves only if it is told to.
    Off,
    Unknown,
}

impl Schemas {
    /// `minor` may be that of [`Version::UNKNOWN`].
    pub fn of_minor(minor: u32) -> Self {
        let is_kubernetes = |set: &&Set| set.name == KUBERNETES;
        let mut minors: Vec<&Set> = table::sets().iter().rev().filter(is_kubernetes).collect();
        let version = format!("1.{minor}");
        let own = minors.iter().copied().find(|set| set.version == version);

        let is_unknown = minor == Version::UNKNOWN.minor;
        match own {
            Some(own) => minors = vec![own],
            None if is_unknown => {}
            None => minors.truncate(1),
        }
        Self {
            minors,
            is_minor_exact: own.is_some() || is_unknown,
            applied: Vec::new(),
            installed: Vec::new(),
            installed_otherwise: Vec::new(),
            saved: Arc::default(),
        }
    }

    /// Says that the cluster has this version of a catalogue's chart.
    pub fn install(&mut self, addon: &str, version: &str) {
        let sets = || table::sets().iter().filter(|set| set.name == addon);
        match sets().find(|set| set.version == version) {
            Some(set) => self.installed.push(set),
            None => self.installed_otherwise.extend(sets().next()),
        }
    }

    /// Adds CRDs that take the place of all others of their kinds.
    pub fn apply(&mut self, crds: Arc<Crds>) {
        self.applied.insert(0, crds);
    }

    pub fn save(&mut self, crds: Arc<Crds>) {
        self.saved = crds;
    }

    /// Before 1.34 the server takes a StatefulSet whose pods or claims it would refuse.
    pub fn checks_templates_of_stateful_sets(&self) -> bool {
        self.minors.iter().any(|minor| minor.version >= "1.34")
    }

    /// `Kubernetes 1.34`, or words for a cluster whose minor is not known.
    pub fn server(&self) -> String {
        match self.minors[..] {
            [only] => format!("Kubernetes {}", only.version),
            _ => "Kubernetes".to_owned(),
        }
    }

    pub fn find(&self, object: &Value) -> Found<'_> {
        let key = format!("{} {}", object["apiVersion"].text(), object.kind());
        if let Some(schema) = self.minors.iter().find_map(|minor| minor.schema(&key)) {
            return Found::Schema {
                schema,
                is_built_in: true,
                is_exact: self.is_minor_exact,
            };
        }

        let in_installed = || {
            let mut installed = self.installed.iter();
            installed.find_map(|set| in_addon(set, object, &key, true))
        };
        let in_applied = self.applied.iter().find_map(|crds| in_crds(crds, object));
        in_applied
            .or_else(in_installed)
            .or_else(|| in_crds(&self.saved, object))
            .or_else(|| every_addon().find_map(|set| in_addon(set, object, &key, false)))
            .unwrap_or_else(|| self.without_schema(object, &key))
    }

    /// What the cluster serves as Argo CD tells it to Helm: each `group/version`, and each
    /// `group/version/Kind`.
    pub fn api_versions(&self) -> BTreeSet<String> {
        let mut listed = BTreeSet::new();
        let mut list = |version: &str, kind: &str| {
            listed.insert(version.to_owned());
            listed.insert(format!("{version}/{kind}"));
        };
        for set in self.minors.iter().take(1).copied().chain(self.addons()) {
            for (version, kind) in set.kinds() {
                list(version, kind);
            }
        }
        for (version, kind) in self.crds().flat_map(Crds::served) {
            list(&version, kind);
        }
        listed
    }

    /// Whether Kubernetes, an add-on or a CRD at hand is known to bring the object's kind.
    pub fn has_kind(&self, object: &Value) -> bool {
        let (group, kind) = (object.group(), object.kind());
        let is_of_kubernetes = !group.contains('.')
            || self.minors.iter().any(|minor| {
                let mut served = minor.kinds();
                served.any(|(version, _)| group_of(version) == group)
            });
        is_of_kubernetes
            || self.crds().any(|crds| crds.versions(group, kind).is_some())
            || self.addons().any(|set| may_bring(set, object))
    }

    /// Whether the zone has saved a cluster's CRDs, and so says which it has.
    pub fn has_saved_crds(&self) -> bool {
        !self.saved.is_empty()
    }

    /// The add-on that brings the object's kind, installed or not.
    pub fn addon_for(object: &Value) -> Option<&'static str> {
        match every_addon().find(|set| may_bring(set, object))?.name {
            GATEWAY_API => Some("traefik"),
            addon => Some(addon),
        }
    }

    pub fn is_cluster_scoped(&self, object: &Value) -> bool {
        let by_crd = self.crds().find_map(|crds| crds.scopes.by_crd(object));
        by_crd.unwrap_or_else(|| kinds::is_cluster_scoped(object))
    }

    fn addons(&self) -> impl Iterator<Item = &'static Set> {
        self.installed
            .iter()
            .chain(&self.installed_otherwise)
            .copied()
    }

    fn crds(&self) -> impl Iterator<Item = &Crds> {
        self.applied.iter().chain([&self.saved]).map(Arc::as_ref)
    }

    /// The schema of every object's `metadata`.
    pub(super) fn of_metadata(&self) -> Option<&Schema> {
        let any_kind = self.minors.first()?.schema("v1 ConfigMap")?;
        any_kind.properties.get("metadata").map(|schema| &**schema)
    }

    fn without_schema(&self, object: &Value, key: &str) -> Found<'_> {
        if self.minors.iter().any(|minor| minor.is_off(key)) {
            return Found::Off;
        }
        let served = || self.minors.iter().flat_map(|minor| minor.kinds());
        // A CRD's group has a dot.
        let group = object.group();
        if group.contains('.') && !served().any(|(version, _)| group_of(version) == group) {
            return Found::Unknown;
        }

        let mut versions = Vec::new();
        let mut kinds = Vec::new();
        for (version, kind) in served() {
            if kind == object.kind() && !versions.iter().any(|listed| listed == version) {
                versions.push(version.to_owned());
            } else if object["apiVersion"] == version {
                kinds.push(kind);
            }
        }
        Found::NotServed {
            versions,
            kinds,
            is_exact: self.is_minor_exact,
        }
    }
}

/// Each version of each add-on in the table, installed or not.
fn every_addon() -> impl Iterator<Item = &'static Set> {
    table::sets().iter().filter(|set| set.name != KUBERNETES)
}

fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// The table leaves out the kinds that only an add-on's own controller writes, so its group counts.
/// Argo CD's is the exception: Rollouts and Workflows share it.
fn may_bring(set: &Set, object: &Value) -> bool {
    let is_shared = object.group() == kinds::APPLICATION.group;
    set.kinds().any(|(version, kind)| {
        group_of(version) == object.group() && (kind == object.kind() || !is_shared)
    })
}

fn in_crds<'a>(crds: &'a Crds, object: &Value) -> Option<Found<'a>> {
    let group = object.group();
    let versions = crds.versions(group, object.kind())?;
    let (_, version) = object["apiVersion"].text().split_once('/')?;
    Some(match versions.get(version) {
        Some(schema) => Found::Schema {
            schema,
            is_built_in: false,
            is_exact: true,
        },
        None => Found::NotServed {
            versions: versions
                .keys()
                .map(|version| format!("{group}/{version}"))
                .collect(),
            kinds: Vec::new(),
            is_exact: true,
        },
    })
}

fn in_addon(set: &Set, object: &Value, key: &str, is_exact: bool) -> Option<Found<'static>> {
    if let Some(schema) = set.schema(key) {
        return Some(Found::Schema {
            schema,
            is_built_in: false,
            is_exact,
        });
    }
    let versions: Vec<String> = set
        .kinds()
        .filter(|(version, kind)| *kind == object.kind() && group_of(version) == object.group())
        .map(|(version, _)| version.to_owned())
        .collect();
    (!versions.is_empty()).then_some(Found::NotServed {
        versions,
        kinds: Vec::new(),
        is_exact,
    })
}
