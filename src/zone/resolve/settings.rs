//! Inheritance: maps merge, the nearest value wins, and lists of rules and overlays add up.

use std::collections::BTreeMap;

use serde_json::Value;

use super::values;
use crate::kube::{Level, Quantity};
use crate::text::yaml::{self, Either, Map};
use crate::text::{Findings, Spanned, Text, error};
use crate::zone::model::{Amount, Resource};
use crate::zone::model::{Size, Vars};
use crate::zone::spec::{Resources, Settings};

/// Keys that would change what Pod Security, Argo CD, a network selector or zonegen makes of a Namespace.
const RESERVED_PREFIXES: [&str; 9] = [
    "pod-security.kubernetes.io/",
    "kubernetes.io/metadata.name",
    "app.kubernetes.io/managed-by",
    "argocd.argoproj.io/",
    "helm.sh/",
    "zonegen/",
    "policy-group.network.openshift.io/",
    "network.openshift.io/",
    "openshift.io/run-level",
];

const PLATFORM_DOMAINS: [&str; 5] = [
    "kubernetes.io",
    "k8s.io",
    "openshift.io",
    "cattle.io",
    "istio.io",
];

/// The same thing said at several levels, the farthest first.
pub struct Layers<'a, T>(pub &'a [&'a T]);

impl<'a, T> Layers<'a, T> {
    pub fn nearest<V>(&self, field: impl Fn(&'a T) -> &'a Option<V>) -> Option<&'a V> {
        self.0.iter().rev().find_map(|layer| field(layer).as_ref())
    }

    /// The entries of every layer's map, the nearest winning.
    pub fn merged<V: 'a>(
        &self,
        field: impl Fn(&'a T) -> &'a Map<V>,
    ) -> BTreeMap<&'a str, &'a (Text, V)> {
        self.0
            .iter()
            .flat_map(|layer| field(layer).iter())
            .map(|entry| (entry.0.as_str(), entry))
            .collect()
    }
}

/// Each name of a project's map or an environment's, with what either says of it.
pub fn by_name<'a, T>(project: &'a Map<T>, environment: &'a Map<T>) -> Vec<(&'a Text, Vec<&'a T>)> {
    let mut named: BTreeMap<&str, (&Text, Vec<&T>)> = BTreeMap::new();
    for (name, layer) in project.iter().chain(environment.iter()) {
        named
            .entry(name)
            .or_insert((name, Vec::new()))
            .1
            .push(layer);
    }
    named.into_values().collect()
}

impl<'a> Layers<'a, Settings> {
    pub fn is_on(&self, field: impl Fn(&'a Settings) -> &'a Option<Spanned<bool>>) -> bool {
        self.nearest(field).is_some_and(|switch| switch.value)
    }

    pub fn vars(&self) -> Vars {
        let mut vars = Vars::new();
        for (name, value) in self.0.iter().flat_map(|layer| layer.vars.iter()) {
            yaml::merge(vars.entry(name.as_str()).or_insert(Value::Null), value);
        }
        vars
    }

    pub fn metadata(
        &self,
        field: impl Fn(&'a Settings) -> &'a Map<Text>,
    ) -> BTreeMap<String, Text> {
        self.merged(field)
            .into_values()
            .map(|(key, value)| (key.value.clone(), value.clone()))
            .collect()
    }

    /// Other projects' selectors, the zone's overlays and the platform itself rely on these, so a tenant may only add.
    pub fn check_project_file(&self, zone_file: &str, findings: &mut Findings) {
        let keys = |it: &'a Settings| -> [Vec<&'a Text>; 3] {
            [
                it.labels.names().collect(),
                it.annotations.names().collect(),
                it.vars.names().collect(),
            ]
        };
        let all = self
            .0
            .iter()
            .flat_map(|layer| keys(layer).into_iter().enumerate());
        let all = all.flat_map(|(map, keys)| keys.into_iter().map(move |key| (map, key)));
        let (zones, tenants): (Vec<_>, Vec<_>) =
            all.partition(|(_, key)| key.span.file() == zone_file);
        for (map, key) in tenants {
            let domain = key.split_once('/').map_or("", |(domain, _)| domain);
            let is_platforms = PLATFORM_DOMAINS.iter().any(|it| domain.ends_with(it))
                && domain != "app.kubernetes.io";
            let refused = match zones
                .iter()
                .find(|(other, it)| *other == map && it.value == key.value)
            {
                Some((_, set)) => error(format!("a project's own file cannot override `{key}`"))
                    .at(&key.span)
                    .also(&set.span, "set here"),
                None if is_platforms => {
                    error(format!("`{key}` means something to the platform")).at(&key.span)
                }
                None => continue,
            };
            findings.push(refused.hint(format!("set it in {zone_file}, under the project")));
        }
    }

    pub fn pod_security(&self) -> (Level, Option<Text>) {
        match self
            .nearest(|it| &it.pod_security)
            .map(|setting| (&setting.value, setting))
        {
            Some((Either::Map(it), setting)) if it.level != Level::Restricted => (
                it.level,
                it.reason.clone().map(|reason| setting.derive(reason)),
            ),
            _ => (Level::Restricted, None),
        }
    }

    pub fn quota(&self, findings: &mut Findings) -> BTreeMap<Resource, Spanned<Quantity>> {
        let amounts = [
            (Resource::Cpu, self.nearest(|it| &it.quota.cpu)),
            (Resource::Memory, self.nearest(|it| &it.quota.memory)),
            (Resource::Gpu, self.nearest(|it| &it.quota.gpu)),
            (Resource::Storage, self.nearest(|it| &it.quota.storage)),
        ];
        amounts
            .into_iter()
            .filter_map(|(name, text)| Some((name, values::quantity(name, text?, findings)?)))
            .collect()
    }

    /// Defaults bend to whatever the spec states, so that a pod with no resources is always admitted.
    pub fn container_defaults(
        &self,
        quota: &BTreeMap<Resource, Spanned<Quantity>>,
        findings: &mut Findings,
    ) -> Size {
        let layers: Vec<&Resources> = self
            .0
            .iter()
            .map(|layer| &layer.container_defaults)
            .collect();
        let mut size = Layers(&layers).size(findings);
        for (resource, request, limit) in [
            (Resource::Cpu, "100m", "500m"),
            (Resource::Memory, "128Mi", "512Mi"),
        ] {
            let (Some(request), Some(limit)) = (Quantity::parse(request), Quantity::parse(limit))
            else {
                continue;
            };
            let cap = quota.get(&resource);
            let larger = |a: Quantity, b: Option<&Quantity>| {
                b.filter(|b| b.amount > a.amount).copied().unwrap_or(a)
            };
            let smaller = |a: Quantity, b: Option<&Quantity>| {
                b.filter(|b| b.amount < a.amount).copied().unwrap_or(a)
            };
            let limit = larger(
                smaller(limit, cap.map(|it| &it.value)),
                size.requests.get(&resource).map(|it| &it.quantity),
            );
            let Amount {
                quantity: limit,
                span: limit_span,
            } = size.limits.entry(resource).or_insert(Amount {
                quantity: limit,
                span: None,
            });
            let Amount {
                span: request_span, ..
            } = size.requests.entry(resource).or_insert(Amount {
                quantity: smaller(request, Some(limit)),
                span: None,
            });
            if let Some((cap, span)) = cap.zip(limit_span.as_ref().or(request_span.as_ref()))
                && cap.amount < limit.amount
            {
                let over = error(format!(
                    "one container's default {resource} is more than the whole quota"
                ))
                .at(span);
                findings.push(
                    over.also(&cap.span, "the quota")
                        .hint("lower the one, or raise the other"),
                );
            }
        }
        size
    }
}

impl Layers<'_, Resources> {
    pub fn size(&self, findings: &mut Findings) -> Size {
        let mut size = Size::default();
        let amounts = [
            (
                Resource::Cpu,
                self.nearest(|it| &it.requests.cpu),
                self.nearest(|it| &it.limits.cpu),
            ),
            (
                Resource::Memory,
                self.nearest(|it| &it.requests.memory),
                self.nearest(|it| &it.limits.memory),
            ),
        ];
        for (resource, request, limit) in amounts {
            let [request, limit] =
                [request, limit].map(|text| values::quantity(resource, text?, findings));
            if let Some((request, limit)) = request.as_ref().zip(limit.as_ref())
                && request.amount > limit.amount
            {
                let over = error("the request is more than the limit").at(&request.span);
                findings.push(
                    over.also(&limit.span, "the limit")
                        .hint("lower the one, or raise the other"),
                );
            }
            size.requests.extend(request.map(|it| {
                (
                    resource,
                    Amount {
                        quantity: it.value,
                        span: Some(it.span),
                    },
                )
            }));
            size.limits.extend(limit.map(|it| {
                (
                    resource,
                    Amount {
                        quantity: it.value,
                        span: Some(it.span),
                    },
                )
            }));
        }
        size
    }
}

/// Checks one level by itself, so that a fault shows even where a nearer level overrides it.
pub fn check(settings: &Settings, findings: &mut Findings) {
    Layers(&[settings]).quota(findings);
    let groups = settings
        .groups
        .read_write
        .iter()
        .chain(&settings.groups.read_only)
        .flatten();
    groups.for_each(|group| values::group(group, findings));
    values::labels(&settings.labels, findings);
    values::annotations(&settings.annotations, findings);
    let keys = settings.labels.names().chain(settings.annotations.names());
    for key in keys.filter(|key| {
        RESERVED_PREFIXES
            .iter()
            .any(|prefix| key.starts_with(prefix))
    }) {
        let hint = if key.starts_with("pod-security") {
            "set `podSecurity` instead"
        } else {
            "remove it"
        };
        findings.push(
            error(format!("`{key}` is reserved"))
                .at(&key.span)
                .hint(hint),
        );
    }
    for overlay in &settings.overlays {
        values::dns_label("overlay", overlay, findings);
    }
    if let Some(setting) = &settings.pod_security {
        let (level, reason) = match &setting.value {
            Either::Word(level) => (*level, ""),
            Either::Map(it) => (it.level, it.reason.as_deref().unwrap_or_default()),
        };
        if level != Level::Restricted && reason.trim().is_empty() {
            let hint = format!("write `podSecurity: {{level: {level}, reason: ...}}`");
            findings.push(
                error(format!("Pod Security level `{level}` needs a reason"))
                    .at(&setting.span)
                    .hint(hint),
            );
        }
    }
}
