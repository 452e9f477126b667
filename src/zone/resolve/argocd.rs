//! Argo CD's own chart, and the secrets in its namespace.

use serde_json::{Value, json};

use super::addon::{self, Order};
use super::{Context, secret, values};
use crate::text::{Findings, Spanned, Text, error};
use crate::zone::catalog::Lock;
use crate::zone::model::{ArgoCd, Cluster, Origin, SECRET_TYPE, Secret};
use crate::zone::model::{Oidc, Owner};
use crate::zone::spec;

/// The index of the cluster that Argo CD runs on.
pub fn home(spec: &spec::Zone, findings: &mut Findings) -> usize {
    let clusters = &spec.clusters;
    let index = match &spec.argocd.cluster {
        Some(name) => clusters
            .names()
            .position(|it| it.value == name.value)
            .ok_or_else(|| {
                error(format!("no cluster named `{name}`"))
                    .at(&name.span)
                    .suggest(name, clusters.names())
            }),
        None if clusters.len() == 1 => Ok(0),
        None => {
            let unknown =
                error("the zone has several clusters and does not say which runs Argo CD");
            Err(unknown.at(&clusters.span).hint("set `argocd.cluster`"))
        }
    };
    findings.keep(index).unwrap_or_else(|| {
        clusters
            .iter()
            .position(|(_, it)| it.server.is_none())
            .unwrap_or(0)
    })
}

pub fn resolve(
    context: &Context,
    clusters: &[Cluster],
    home: usize,
    findings: &mut Findings,
) -> ArgoCd {
    let (spec, namespace) = (&context.spec.argocd, &context.argocd_namespace);
    values::dns_label("namespace", namespace, findings);
    let oidc = spec.oidc.as_ref().map(|oidc| {
        let client = oidc
            .client_id
            .clone()
            .unwrap_or_else(|| format!("argocd-{}-zone", context.spec.name));
        Oidc {
            issuer: oidc.issuer.value.clone(),
            client_id: client,
        }
    });
    let rendered = options(context, oidc.as_ref(), findings).and_then(|options| {
        let entry = findings.keep(context.catalog.entry("argocd"))?;
        let order = Order {
            folder: "argocd",
            entry: &entry,
            name: &namespace.derive("Argo CD".to_owned()),
            namespace,
            pinned: spec.version.as_ref(),
            lock_key: Lock::ARGOCD,
            options,
            given: None,
        };
        let rendered = addon::render(
            context,
            &clusters[home],
            &context.spec.clusters[home].1,
            order,
            findings,
        );
        findings
            .keep(rendered)
            .map(|(release, charts, _)| (release, charts))
    });
    let (release, charts) = rendered.unwrap_or_default();
    let mut chart = charts.into_iter().next().unwrap_or_default();
    addon::merge_values(Some(&mut chart), spec.values.as_ref(), findings);
    ArgoCd {
        namespace: namespace.clone(),
        cluster: home,
        domain: spec.domain.as_ref().map(|domain| domain.value.clone()),
        oidc,
        chart,
        release,
        secrets: secrets(context, clusters, &clusters[home], findings),
    }
}

/// The options of the catalogue's `argocd` entry, unless the spec's settings are at fault.
fn options(context: &Context, oidc: Option<&Oidc>, findings: &mut Findings) -> Option<Value> {
    let spec = &context.spec.argocd;
    let mut found = Findings::default();
    spec.domain
        .iter()
        .for_each(|domain| values::dns_subdomain("host", domain, &mut found));
    spec.admin_groups
        .iter()
        .for_each(|group| values::group(group, &mut found));
    let needs_domain = spec
        .ingress
        .iter()
        .map(|it| &it.span)
        .chain(spec.oidc.iter().map(|it| &it.span));
    for span in needs_domain.filter(|_| spec.domain.is_none()) {
        found.push(
            error("this needs Argo CD's host name")
                .at(span)
                .hint("set `argocd.domain`"),
        );
    }
    if let Some(issuer) = spec
        .oidc
        .as_ref()
        .map(|oidc| &oidc.issuer)
        .filter(|it| !it.starts_with("http"))
    {
        found.push(
            error("invalid issuer")
                .at(&issuer.span)
                .hint("write it as https://host/realms/name"),
        );
    }
    let ingress = spec.ingress.as_ref().map(|ingress| {
        let annotations = values::annotations(&ingress.annotations, &mut found);
        json!({"className": ingress.class_name, "tlsSecret": ingress.tls_secret, "annotations": annotations})
    });
    findings.keep(found.checkpoint())?;
    Some(json!({
        "domain": spec.domain.as_deref(),
        "ingress": ingress,
        "oidc": oidc.map(|Oidc { issuer, client_id: id }| json!({"issuer": issuer, "clientId": id, "clientSecret": "$oidc:clientSecret"})),
        "adminGroups": spec.admin_groups.iter().map(|group| group.as_str()).collect::<Value>(),
    }))
}

fn secrets(
    context: &Context,
    clusters: &[Cluster],
    home: &Cluster,
    findings: &mut Findings,
) -> Vec<Secret> {
    let (spec, namespace) = (&context.spec.argocd, &context.argocd_namespace);
    let own = spec.secrets.iter();
    let own = own.map(|(name, it)| {
        secret::resolve(
            context,
            home,
            Owner::ArgoCd,
            namespace,
            name,
            &[it],
            findings,
        )
    });
    let mut secrets: Vec<Secret> = own.collect();
    let mut add = |name: &Text,
                   label: (&str, &str),
                   clear: &[(&str, &str)],
                   (key, origin),
                   findings: &mut _| {
        let mut secret = secret::blank(home, Owner::ArgoCd, namespace, name, findings);
        secret.labels.insert(label.0.to_owned(), label.1.to_owned());
        let clear = clear.iter().map(|(key, text)| {
            (
                (*key).to_owned(),
                name.derive(Origin::Value((*text).to_owned())),
            )
        });
        secret.keys.extend(clear);
        secret.keys.insert(
            String::from(key),
            secret::origin(context, key, &origin, findings),
        );
        secrets.push(secret);
    };
    if let Some(oidc) = &spec.oidc {
        let origin = oidc
            .client_secret
            .clone()
            .unwrap_or_else(|| spec::Origin::manual(&oidc.span));
        let name = Spanned::new("oidc".to_owned(), &oidc.span);
        add(
            &name,
            ("app.kubernetes.io/part-of", "argocd"),
            &[],
            ("clientSecret", origin),
            findings,
        );
    }
    for (name, credential) in spec.credentials.iter() {
        if let Some((key, origin, username)) = credential_key(name, credential, findings) {
            let clear: Vec<_> = [("url", credential.url.as_str())]
                .into_iter()
                .chain(username.map(|it| ("username", it)))
                .collect();
            add(
                name,
                (SECRET_TYPE, "repo-creds"),
                &clear,
                (key, origin.clone()),
                findings,
            );
        }
    }
    for (cluster, (name, spec)) in clusters.iter().zip(context.spec.clusters.iter()) {
        if let Some(origin) = &spec.credentials {
            let clear = [("name", name.as_str()), ("server", &cluster.server)];
            let name = Spanned::new(format!("cluster-{name}"), &origin.span);
            add(
                &name,
                (SECRET_TYPE, "cluster"),
                &clear,
                ("config", origin.clone()),
                findings,
            );
        }
    }
    secrets
}

/// The Secret's key for a git credential, its origin, and the user name that goes with it.
fn credential_key<'a>(
    name: &Text,
    spec: &'a spec::Credential,
    findings: &mut Findings,
) -> Option<(&'static str, &'a spec::Origin, Option<&'a str>)> {
    values::repo(&spec.url, findings);
    match (
        &spec.password,
        &spec.token,
        &spec.ssh_private_key,
        spec.username.as_ref().map(|it| it.as_str()),
    ) {
        (Some(origin), None, None, Some(username)) => Some(("password", origin, Some(username))),
        (None, Some(origin), None, username) => {
            Some(("password", origin, username.or(Some("oauth2"))))
        }
        (None, None, Some(origin), None) => Some(("sshPrivateKey", origin, None)),
        _ => {
            let hint = "give `username` and `password`, or `token`, or `sshPrivateKey`; `manual` is an origin";
            findings.push(
                error(format!(
                    "credential `{name}` needs exactly one way to sign in"
                ))
                .at(&name.span)
                .hint(hint),
            );
            None
        }
    }
}
