//! Argo CD itself: where it runs, and its chart, which the catalogue renders like an add-on's.

mod secrets;
pub mod trust;

use serde_json::{Value, json};

use super::addon::helm_values;
use super::addon::inputs::Inputs;
use super::addon::render::{Installation, Request};
use super::{Context, cluster, names, values};
use crate::kube::Level;
use crate::text::{Findings, Text, code};
use crate::zone::catalog::Lock;
use crate::zone::model::{ArgoCd, Cluster, Oidc};
use crate::zone::spec;

code! {
    NO_ARGOCD_DOMAIN {
        name: "no-argocd-domain",
        severity: Error,
        waivable: false,
        finds: "`argocd.ingress` or `argocd.oidc` is set, and `argocd.domain` is not.",
        why: "An Ingress needs a host name, and so does the address that a sign-in returns to.",
        example: "
            # zone.yaml
            argocd: { ingress: { className: nginx } }
        ",
        fix: "Set `argocd.domain`.",
    }
}

const DEFAULT_NAMESPACE: &str = "argo-cpin";

/// The folder of Argo CD's entry in the catalogue.
const CATALOG_FOLDER: &str = "argocd";

/// Argo CD with its chart and its secrets. `host` is the one of `clusters` that it runs on.
pub fn resolve(
    context: &Context,
    clusters: &[Cluster],
    host: &Cluster,
    findings: &mut Findings,
) -> ArgoCd {
    let spec = &context.spec.argocd;
    names::check_dns_label("namespace", &context.argocd_namespace, findings);

    let oidc = oidc(context.spec);
    let (release, charts) = match render(context, host, oidc.as_ref(), findings) {
        Some(installation) => (installation.release, installation.charts),
        // `render` has reported why. The error stops the build, so an empty chart can stand in.
        None => Default::default(),
    };
    let mut chart = charts.into_iter().next().unwrap_or_default();
    chart.given_values = inputs(context, host).trace(&chart.values);
    if let Some(given) = &spec.values {
        helm_values::merge_into(&mut chart, given, findings);
    }
    trust::add_to(&mut chart, spec, findings);

    ArgoCd {
        namespace: context.argocd_namespace.clone(),
        cluster: host.index,
        pod_security: spec.pod_security.unwrap_or(Level::Restricted),
        domain: spec.domain.as_ref().map(|domain| domain.value.clone()),
        oidc,
        chart,
        release,
        secrets: secrets::resolve_all(context, clusters, host, findings),
    }
}

/// The settings that Argo CD's template makes values of.
fn inputs(context: &Context, host: &Cluster) -> Inputs {
    let spec = &context.spec.argocd;
    let mut inputs = Inputs::of_scheduling(&context.spec_of(host).scheduling);
    if let Some(domain) = &spec.domain {
        inputs.add_text("domain", domain);
    }
    if let Some(oidc) = &spec.oidc {
        inputs.add_text("issuer", &oidc.issuer);
    }
    inputs
}

pub fn namespace(zone: &spec::Zone) -> Text {
    match &zone.argocd.namespace {
        Some(namespace) => namespace.clone(),
        None => zone.name.derive(DEFAULT_NAMESPACE.to_owned()),
    }
}

/// The index of the cluster that Argo CD runs on.
pub fn cluster_index(zone: &spec::Zone, findings: &mut Findings) -> usize {
    let clusters = &zone.clusters;
    match &zone.argocd.cluster {
        None if clusters.len() == 1 => return 0,
        None => findings.push(
            cluster::UNKNOWN_CLUSTER
                .finding("the zone has several clusters and does not say which runs Argo CD")
                .at(&clusters.span)
                .hint("set `argocd.cluster`"),
        ),
        Some(name) => {
            if let Some(index) = clusters.names().position(|known| known.value == name.value) {
                return index;
            }
            findings.push(cluster::unknown(name, clusters.names()));
        }
    }

    // Only Argo CD's own cluster needs no `server`, so one without it is the best stand-in.
    clusters
        .iter()
        .position(|(_, cluster)| cluster.server.is_none())
        .unwrap_or(0)
}

fn oidc(zone: &spec::Zone) -> Option<Oidc> {
    let oidc = zone.argocd.oidc.as_ref()?;
    let client_id = match &oidc.client_id {
        Some(client_id) => client_id.clone(),
        None => format!("argocd-{}-zone", zone.name),
    };
    Some(Oidc {
        issuer: oidc.issuer.value.clone(),
        client_id,
    })
}

fn render(
    context: &Context,
    host: &Cluster,
    oidc: Option<&Oidc>,
    findings: &mut Findings,
) -> Option<Installation> {
    let spec = &context.spec.argocd;

    // Faulty settings stop the rendering here, since the template would only add more errors.
    let mut faults = Findings::default();
    check_settings(spec, &mut faults);
    let options = options(spec, oidc, &mut faults);
    findings.ok_or_report(faults.checkpoint())?;

    let entry = findings.ok_or_report(context.catalog.entry(CATALOG_FOLDER))?;
    let request = Request {
        folder: CATALOG_FOLDER,
        entry: &entry,
        name: &context.argocd_namespace.derive("Argo CD".to_owned()),
        namespace: &context.argocd_namespace,
        pinned_version: spec.version.as_ref(),
        lock_key: Lock::ARGOCD,
        options,
        given_options: None,
    };
    let installation = request.render(context, host, findings);
    findings.ok_or_report(installation)
}

fn check_settings(spec: &spec::ArgoCd, findings: &mut Findings) {
    for group in &spec.admin_groups {
        values::check_group(group, findings);
    }

    if let Some(domain) = &spec.domain {
        names::check_dns_subdomain("host", domain, findings);
    } else {
        let ingress = spec.ingress.iter().map(|ingress| &ingress.span);
        let oidc = spec.oidc.iter().map(|oidc| &oidc.span);
        for span in ingress.chain(oidc) {
            let missing = NO_ARGOCD_DOMAIN.finding("this needs Argo CD's host name");
            findings.push(missing.at(span).hint("set `argocd.domain`"));
        }
    }

    if let Some(oidc) = &spec.oidc
        && !oidc.issuer.starts_with("http")
    {
        findings.push(
            values::INVALID_SETTING
                .finding("invalid issuer")
                .at(&oidc.issuer.span)
                .hint("write it as https://host/realms/name"),
        );
    }
}

/// The spec's settings, as the options of the catalogue's entry.
fn options(spec: &spec::ArgoCd, oidc: Option<&Oidc>, findings: &mut Findings) -> Value {
    let ingress = spec.ingress.as_ref().map(|ingress| {
        json!({
            "className": ingress.class_name,
            "tlsSecret": ingress.tls_secret,
            "annotations": values::annotations(&ingress.annotations, findings),
        })
    });
    let oidc = oidc.map(|oidc| {
        json!({
            "issuer": oidc.issuer,
            "clientId": oidc.client_id,
            // Argo CD reads `$name:key` from the Secret of that name.
            "clientSecret": format!("${}:{}", secrets::OIDC_SECRET, secrets::OIDC_KEY),
        })
    });
    let admin_groups: Value = spec
        .admin_groups
        .iter()
        .map(|group| group.as_str())
        .collect();

    json!({
        "domain": spec.domain.as_deref(),
        "ingress": ingress,
        "oidc": oidc,
        "adminGroups": admin_groups,
    })
}
