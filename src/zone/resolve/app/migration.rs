//! An app's migration Job, and the Secrets that it waits for.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Declared, readiness};
use crate::kube::Labels;
use crate::kube::names::is_data_key;
use crate::text::yaml::Either;
use crate::text::{Findings, Span, Text, code};
use crate::zone::model::{Cluster, Migration, MirroredImage, Policy, Secret};
use crate::zone::names::MIGRATION_LABEL;
use crate::zone::resolve::environment::Scope;
use crate::zone::resolve::layers::Layers;
use crate::zone::resolve::{names, network, resources, values};
use crate::zone::spec::{self, SecretKey};

code! {
    INVALID_MIGRATION {
        name: "invalid-migration",
        severity: Error,
        waivable: false,
        finds: "A migration has no valid image, has a deadline of 0, contradicts the app's \
                `selector`, or reads a key that its secret does not declare; or `waitForSecrets` has no migration to hold back.",
        why: "The Job would never succeed, and the app would never sync; or the wait would not \
              happen.",
        example: "
            # zone.yaml
            projects:
              shop: { apps: { api: { preSync: { migration: { command: [migrate] } } } } }
        ",
        fix: "Give `preSync.migration` an `image` with a tag, and read only keys that the secret \
              has.",
    }
}

/// The first minor version of kubectl that has `wait --for=create`.
const OLDEST_KUBECTL: u32 = 31;
const DEFAULT_DEADLINE_SECONDS: u32 = 600;

/// The app's migration, or `None` if it has none or names no image. `selector` holds the labels of
/// the app's pods, which the Job's pod gets too. `secrets` are the environment's.
pub(super) fn resolve(
    scope: &Scope,
    app: &Declared,
    selector: &Labels,
    secrets: &[Secret],
    findings: &mut Findings,
) -> Option<Migration> {
    let listed_secrets = app
        .layers
        .nearest_list(|level| &level.pre_sync.wait_for_secrets);
    let Some(nearest) = app.layers.nearest(|level| &level.pre_sync.migration) else {
        refuse_wait_without_migration(listed_secrets, findings);
        return None;
    };
    let span = &nearest.span;
    let levels = app.layers.iter();
    let layers = Layers::new(levels.filter_map(|level| level.pre_sync.migration.as_deref()));

    let image = require_image(&layers, span, findings)?;
    let env = variables(scope, &layers, findings);
    let env_from = layers.nearest_list(|level| &level.env_from);
    let wait_for = secrets_to_wait_for(listed_secrets, &layers, findings);
    let claims = app.layers.nearest_list(|level| &level.pre_sync.claims);
    let deadline_seconds = deadline_seconds(&layers, findings);

    let mirrors = &scope.context.mirrors;
    let kubectl = kubectl_image(scope.cluster);
    let wait_image = mirrors.image(&kubectl);
    let awaited_claims = readiness::awaited_claims(scope, claims, &wait_image, findings);
    let mut images = vec![mirrors.mirrored_image(image)];
    let mut policy = empty_policy(app.name, selector, span);
    if !wait_for.is_empty() || !awaited_claims.is_empty() {
        images.push(mirrors.mirrored_image(&kubectl));
        if let Some(rule) = network::api_server_rule(scope.cluster, span, findings) {
            policy.rules.push(rule);
        }
    }

    let sizes = Layers::new(layers.iter().filter_map(|level| level.resources.as_ref()));
    Some(Migration {
        span: span.clone(),
        image: image.derive(mirrors.image(image)),
        command: layers.nearest_list(|level| &level.command).to_vec(),
        env,
        env_from: env_from.iter().map(|name| name.value.clone()).collect(),
        wait_for,
        awaited_claims,
        wait_image,
        pull_secrets: pull_secrets(&layers, &images, secrets, findings),
        images,
        labels: pod_labels(&layers, &policy.selector, findings),
        deadline_seconds,
        size: resources::size(&sizes, findings),
        policy,
    })
}

fn refuse_wait_without_migration(secrets: &[Text], findings: &mut Findings) {
    if let Some(first) = secrets.first() {
        findings.push(
            INVALID_MIGRATION
                .finding("`waitForSecrets` does nothing without a `migration`")
                .at(&first.span)
                .hint("add one, or remove this"),
        );
    }
}

fn require_image<'a>(
    layers: &Layers<'a, spec::Migration>,
    migration: &Span,
    findings: &mut Findings,
) -> Option<&'a Text> {
    let Some(image) = layers.nearest(|level| &level.image) else {
        findings.push(
            INVALID_MIGRATION
                .finding("missing `image`")
                .at(migration)
                .hint("name the migration's image, with a tag"),
        );
        return None;
    };

    values::check_argument("image", image, findings);
    if image.contains(char::is_whitespace) || image.contains("://") {
        findings.push(
            INVALID_MIGRATION
                .finding("invalid image")
                .at(&image.span)
                .hint("write it as registry.example.com/name:1.0"),
        );
    }
    Some(image)
}

/// The container's `env`.
fn variables(
    scope: &Scope,
    layers: &Layers<spec::Migration>,
    findings: &mut Findings,
) -> Vec<Value> {
    let mut env = Vec::new();
    for (name, value) in layers.merged(|level| &level.env) {
        if !is_data_key(name) {
            findings.push(
                names::INVALID_NAME
                    .finding("invalid variable name")
                    .at(&name.span)
                    .hint("use letters, digits and `_`"),
            );
        }

        match value {
            Either::Word(text) => {
                env.push(json!({"name": name.value, "value": text.value}));
            }
            Either::Map(from) => {
                check_key_is_declared(scope, from, findings);
                let reference = json!({"name": from.secret.value, "key": from.key.value});
                env.push(json!({"name": name.value, "valueFrom": {"secretKeyRef": reference}}));
            }
        }
    }
    env
}

/// Refuses a key that the secret does not declare, since the Job would never start. Only a secret
/// that lists its keys in the spec can be checked: any other may come from an operator.
fn check_key_is_declared(scope: &Scope, reference: &SecretKey, findings: &mut Findings) {
    let SecretKey { secret, key } = reference;
    let in_project = scope.declared.project.spec.secrets.get(secret);
    let in_environment = scope.declared.spec.secrets.get(secret);
    let layers = Layers::new(in_project.into_iter().chain(in_environment));

    // A registry's keys are sealed together under another name.
    let is_for_registry = layers.nearest(|level| &level.registry).is_some();
    if !layers.is_enabled() || layers.is_on(|level| &level.external) || is_for_registry {
        return;
    }
    let keys = layers.merged(|level| &level.keys);
    let known: Vec<&str> = keys.iter().map(|(name, _)| name.as_str()).collect();
    if !known.is_empty() && !known.contains(&key.as_str()) {
        findings.push(
            INVALID_MIGRATION
                .finding(format!("secret `{secret}` has no key `{key}`"))
                .at(&key.span)
                .suggest(key, known),
        );
    }
}

/// The Secrets that `waitForSecrets` lists and those that the container reads, sorted.
fn secrets_to_wait_for(
    listed: &[Text],
    layers: &Layers<spec::Migration>,
    findings: &mut Findings,
) -> Vec<String> {
    let mut secrets: Vec<&Text> = listed.iter().collect();
    secrets.extend(layers.nearest_list(|level| &level.env_from));
    for (_, value) in layers.merged(|level| &level.env) {
        if let Either::Map(from) = value {
            secrets.push(&from.secret);
        }
    }

    let mut distinct = BTreeSet::new();
    for secret in secrets {
        names::check_dns_subdomain("Secret", secret, findings);
        distinct.insert(secret.value.clone());
    }
    distinct.into_iter().collect()
}

/// Those that the spec names, and each of the environment's that may be for one of the images.
fn pull_secrets(
    layers: &Layers<spec::Migration>,
    images: &[MirroredImage],
    secrets: &[Secret],
    findings: &mut Findings,
) -> Vec<String> {
    let mut pull_secrets = BTreeSet::new();
    for name in layers.nearest_list(|level| &level.image_pull_secrets) {
        names::check_dns_subdomain("Secret", name, findings);
        pull_secrets.insert(name.to_string());
    }
    for secret in secrets {
        if images.iter().any(|image| secret.may_pull(&image.pulled)) {
            pull_secrets.insert(secret.name.to_string());
        }
    }
    pull_secrets.into_iter().collect()
}

fn pod_labels(
    layers: &Layers<spec::Migration>,
    selector: &Labels,
    findings: &mut Findings,
) -> Labels {
    let mut labels = Labels::new();
    for level in layers.iter() {
        labels.extend(values::labels(&level.labels, findings));
    }
    for (key, value) in layers.merged(|level| &level.labels) {
        if selector
            .get(key.as_str())
            .is_some_and(|selected| *selected != value.value)
        {
            findings.push(
                INVALID_MIGRATION
                    .finding(format!(
                        "the app's network rules need another value for `{key}`"
                    ))
                    .at(&value.span)
                    .hint("remove this label: the pod has the app's `selector` already"),
            );
        }
    }
    labels.extend(selector.clone());
    labels
}

fn deadline_seconds(layers: &Layers<spec::Migration>, findings: &mut Findings) -> u32 {
    let Some(seconds) = layers.nearest(|level| &level.deadline_seconds) else {
        return DEFAULT_DEADLINE_SECONDS;
    };
    if seconds.value == 0 {
        findings.push(
            INVALID_MIGRATION
                .finding("a deadline of 0 fails every migration")
                .at(&seconds.span)
                .hint("give it in seconds"),
        );
    }
    seconds.value
}

fn kubectl_image(cluster: &Cluster) -> String {
    let minor = cluster.kubernetes.minor.max(OLDEST_KUBECTL);
    format!("registry.k8s.io/kubectl:v1.{minor}.0")
}

/// A policy for the Job's pod alone, so that the app's other pods do not get the API server.
fn empty_policy(app: &Text, app_selector: &Labels, span: &Span) -> Policy {
    let mut selector = app_selector.clone();
    selector.insert(MIGRATION_LABEL.to_owned(), app.value.clone());
    Policy {
        name: format!("{app}-migrate-allow"),
        selector,
        rules: Vec::new(),
        span: Some(span.clone()),
    }
}
