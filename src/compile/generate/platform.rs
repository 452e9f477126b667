//! `platform/<cluster>/<addon>/`: `addon.yaml` for cpin-appset, `helm/` for values, `manifests/` for the rest.

use serde_json::{Value, json};

use super::{argo, guardrails, in_namespace, labels, namespace, sealed};
use crate::compile::object::{Cause, Content, Object, Role, Scope, Unit};
use crate::zone::model::{Addon, Chart, Cluster, Zone};
use crate::zone::names::ADDON_LABEL;

pub const ADDON_FILE: &str = "addon.yaml";
/// Where overlays' resources go that belong to a cluster and not to an environment.
pub const EXTRAS_FILE: &str = "extras/manifests/resources.yaml";

pub fn cluster<'a>(zone: &Zone, cluster: &'a Cluster) -> Unit<'a> {
    let mut unit = Unit::new(
        Scope::Cluster(cluster),
        format!("platform/{}/", cluster.name),
    );
    for addon in &cluster.addons {
        let folder = format!("{}/manifests", addon.name);
        let labels = labels(zone, &[(ADDON_LABEL, &addon.name)]);
        let body = namespace::guarded(cluster, &addon.namespace, addon.pod_security, labels);
        unit.objects.push(Object::new(
            format!("{folder}/namespace.yaml"),
            body,
            &addon.namespace.span,
        ));
        for crate::zone::model::AddonResource { body, span } in &addon.resources {
            let file = format!("{folder}/resources.yaml");
            unit.objects.push(match span {
                Some(span) => Object::new(file, in_namespace(body.clone(), &addon.namespace), span)
                    .with_role(Role::Given),
                None => Object::new(file, body.clone(), Cause::Catalog(entry(addon))),
            });
        }
        unit.objects
            .extend(addon.secrets.iter().map(|secret| sealed(&folder, secret)));
        let values = addon.charts.iter().map(|chart| {
            (
                values_file(addon, chart),
                Content::HelmValues(chart.values.clone()),
            )
        });
        unit.files.extend(values);
    }
    guardrails::add(zone, cluster, &mut unit.objects);
    unit
}

fn values_file(addon: &Addon, chart: &Chart) -> String {
    format!("{}/helm/{}-values.yaml", addon.name, chart.release)
}

fn entry(addon: &Addon) -> String {
    format!("{} {}", addon.name, addon.release.version)
}

/// The values files of a scope by Helm release, as objects so that `explain` can trace them.
pub fn helm_values<'a>(zone: &'a Zone, scope: Scope<'a>) -> Vec<(&'a str, Object)> {
    let charts = match scope {
        Scope::Zone => {
            let entry = format!("argocd {}", zone.argocd.release.version);
            vec![(
                &zone.argocd.chart,
                super::root::ARGOCD_VALUES.to_owned(),
                Cause::Catalog(entry),
            )]
        }
        Scope::Cluster(cluster) => {
            let charts = cluster
                .addons
                .iter()
                .flat_map(|it| it.charts.iter().map(move |chart| (it, chart)));
            let cause = |addon: &Addon| match addon.is_inline {
                true => Cause::from(&addon.name.span),
                false => Cause::Catalog(entry(addon)),
            };
            charts
                .map(|(addon, chart)| (chart, values_file(addon, chart), cause(addon)))
                .collect()
        }
        Scope::Environment(_) => Vec::new(),
    };
    let traced = charts.into_iter().map(|(chart, file, cause)| {
        let mut object = Object::new(file, chart.values.clone(), cause);
        chart
            .given
            .iter()
            .for_each(|crate::zone::model::GivenValue { pointer, span }| {
                object.mark(pointer.clone(), span)
            });
        (chart.release.as_str(), object)
    });
    traced.collect()
}

/// cpin-appset's parameters, once it is known which folders overlays have left with something in them.
pub fn add_parameters(zone: &Zone, cluster: &Cluster, unit: &mut Unit) {
    let addons = cluster
        .addons
        .iter()
        .map(|addon| (addon.name.as_str(), Some(addon)));
    for (name, addon) in addons.chain(Cluster::BUILT_IN.map(|name| (name, None))) {
        if unit
            .below(crate::compile::layout::Folder::Addon { name })
            .next()
            .is_none()
        {
            continue;
        }
        let charts = addon
            .iter()
            .flat_map(|addon| addon.charts.iter().map(move |chart| (addon, chart)));
        let chart_source = |(addon, chart): (&&Addon, &Chart)| {
            let mut source = json!({"repoURL": chart.repo, "targetRevision": chart.version});
            source[if chart.in_git { "path" } else { "chart" }] = chart.name.as_str().into();
            let values = format!(
                "$zone/{}/{}{}",
                zone.target.path,
                unit.folder,
                values_file(addon, chart)
            );
            source["helm"] = json!({"releaseName": chart.release, "valueFiles": [values]});
            source
        };
        let mut own = argo::source(zone, &format!("{}{name}/manifests", unit.folder));
        // Argo CD 3.4's controller panics on an Application whose only source has a `ref`.
        if addon.is_some_and(|addon| !addon.charts.is_empty()) {
            own["ref"] = "zone".into();
        }
        let namespace = addon.map_or_else(
            || format!("{name}-cpin"),
            |addon| addon.namespace.value.clone(),
        );
        let parameters = json!({
            "name": cluster.application(name),
            "addon": name,
            "destination": {"server": cluster.server, "namespace": namespace},
            "sources": charts.map(chart_source).chain([own]).collect::<Value>(),
            "ignoreDifferences": addon.map_or(&[][..], |addon| &addon.ignore_differences),
        });
        unit.files.push((
            format!("{name}/{ADDON_FILE}"),
            Content::Addon(crate::compile::parameters::AddonParameters::read(
                &parameters,
            )),
        ));
    }
}
