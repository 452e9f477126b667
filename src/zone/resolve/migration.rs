//! An app's migration Job, and what it waits for.

use std::collections::BTreeSet;

use serde_json::json;

use super::environment::Site;
use super::settings::Layers;
use super::{Context, network, values};
use crate::kube::{Labels, names};
use crate::text::looks_secret;
use crate::text::yaml::Either;
use crate::text::{Findings, Text, error};
use crate::zone::model::MirroredImage;
use crate::zone::model::{Cluster, Migration, Policy};
use crate::zone::spec;

/// The first kubectl that has `wait --for=create`.
const OLDEST_KUBECTL: u32 = 31;
const DEFAULT_DEADLINE_SECONDS: u32 = 600;

pub fn resolve(
    context: &Context,
    cluster: &Cluster,
    site: &Site,
    app: &Text,
    selector: &Labels,
    layers: &Layers<spec::App>,
    findings: &mut Findings,
) -> Option<Migration> {
    let listed = layers
        .nearest(|it| &it.pre_sync.wait_for_secrets)
        .map_or(&[][..], Vec::as_slice);
    let Some(span) = layers
        .nearest(|it| &it.pre_sync.migration)
        .map(|it| it.span.clone())
    else {
        let idle = error("`waitForSecrets` does nothing without a `migration`")
            .hint("add one, or remove this");
        listed
            .first()
            .inspect(|first| findings.push(idle.at(&first.span)));
        return None;
    };
    let levels: Vec<_> = layers
        .0
        .iter()
        .filter_map(|level| level.pre_sync.migration.as_deref())
        .collect();
    let layers = Layers(&levels);
    let missing = || {
        error("missing `image`")
            .at(&span)
            .hint("name the migration's image, with a tag")
    };
    let image = findings.keep(layers.nearest(|it| &it.image).ok_or_else(missing))?;
    values::argument("image", image, findings);
    if image.contains(char::is_whitespace) || image.contains("://") {
        findings.push(
            error("invalid image")
                .at(&image.span)
                .hint("write it as registry.example.com/name:1.0"),
        );
    }

    let env_from = layers
        .nearest(|it| &it.env_from)
        .map_or(&[][..], Vec::as_slice);
    let mut read: Vec<&Text> = listed.iter().chain(env_from).collect();
    let mut env = Vec::new();
    for (name, value) in layers.merged(|it| &it.env).into_values() {
        if !names::is_data_key(name) {
            findings.push(
                error("invalid variable name")
                    .at(&name.span)
                    .hint("use letters, digits and `_`"),
            );
        }
        env.push(match value {
            Either::Word(text) => {
                if looks_secret(name, text) {
                    text.span.conceal();
                    let clear = error("this looks like a secret, and would be committed in clear").at(&text.span);
                    findings.push(clear.hint("declare it under `secrets`, and write `{secret: NAME, key: KEY}`"));
                }
                json!({"name": name.value, "value": text.value})
            }
            Either::Map(from) => {
                read.push(&from.secret);
                check_key(site, &from.secret, &from.key, findings);
                json!({"name": name.value, "valueFrom": {"secretKeyRef": {"name": from.secret.value, "key": from.key.value}}})
            }
        });
    }
    read.iter()
        .for_each(|name| values::dns_subdomain("Secret", name, findings));
    let wait_for: BTreeSet<String> = read.iter().map(|name| name.value.clone()).collect();

    let deadline = layers.nearest(|it| &it.deadline_seconds);
    if let Some(deadline) = deadline.filter(|seconds| seconds.value == 0) {
        findings.push(
            error("a deadline of 0 fails every migration")
                .at(&deadline.span)
                .hint("give it in seconds"),
        );
    }
    let mut labels = selector.clone();
    labels.insert("zonegen/migration".to_owned(), app.value.clone());
    let rules = if wait_for.is_empty() {
        None
    } else {
        network::api_server(cluster, &span, findings)
    };
    let kubectl = format!(
        "registry.k8s.io/kubectl:v1.{}.0",
        cluster.kubernetes.minor.max(OLDEST_KUBECTL)
    );
    let images = [Some(&image.value), wait_for.first().map(|_| &kubectl)];
    let sizes: Vec<_> = levels
        .iter()
        .filter_map(|level| level.resources.as_ref())
        .collect();
    Some(Migration {
        image: image.derive(context.mirrors.image(image)),
        command: layers
            .nearest(|it| &it.command)
            .cloned()
            .unwrap_or_default(),
        env,
        env_from: env_from.iter().map(|name| name.value.clone()).collect(),
        images: images
            .into_iter()
            .flatten()
            .map(|it| MirroredImage {
                upstream: it.clone(),
                pulled: context.mirrors.image(it),
            })
            .collect(),
        wait_for: wait_for.into_iter().collect(),
        wait_image: context.mirrors.image(&kubectl),
        deadline_seconds: deadline.map_or(DEFAULT_DEADLINE_SECONDS, |seconds| seconds.value),
        size: Layers(&sizes).size(findings),
        policy: Policy {
            name: format!("{app}-migrate-allow"),
            selector: labels,
            rules: rules.into_iter().collect(),
            span: Some(span.clone()),
        },
        span,
    })
}

/// Of a secret that the spec declares, the keys are known; a Job that reads another would never start.
fn check_key(site: &Site, secret: &Text, key: &Text, findings: &mut Findings) {
    let levels: Vec<_> = [&site.project.secrets, &site.spec.secrets]
        .iter()
        .filter_map(|it| it.get(secret))
        .collect();
    let keys = Layers(&levels).merged(|it| &it.keys);
    if !keys.is_empty()
        && !keys.contains_key(key.as_str())
        && levels.iter().all(|it| it.registry.is_none())
    {
        findings.push(
            error(format!("secret `{secret}` has no key `{key}`"))
                .at(&key.span)
                .suggest(key, keys.keys()),
        );
    }
}
