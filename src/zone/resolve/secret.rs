//! Declared secrets and their recipients.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use super::settings::Layers;
use super::{Context, values};
use crate::kube::{Labels, names};
use crate::sops::Recipient;
use crate::text::{Findings, Spanned, Text, error, quoted};
use crate::zone::model::{Cluster, Origin, Secret, Zone};
use crate::zone::model::{Owner, SecretRef};
use crate::zone::spec;

/// Each built-in type, with the keys that it must have.
const TYPES: [(&str, &[&str]); 4] = [
    ("tls", &["tls.crt", "tls.key"]),
    ("basic-auth", &["username", "password"]),
    ("ssh-auth", &["ssh-privatekey"]),
    ("dockerconfigjson", &[crate::zone::model::DOCKER_CONFIG]),
];

pub fn recipients(texts: &[Text], findings: &mut Findings) -> Vec<Recipient> {
    let mut recipients = Vec::new();
    for text in texts {
        let parsed = findings.keep(Recipient::parse(text).map_err(|fault| fault.at(&text.span)));
        recipients.extend(parsed.filter(|recipient| !recipients.contains(recipient)));
    }
    recipients
}

/// A sealed secret is of use only on a cluster that can open it.
pub fn require_operators(context: &Context, zone: &Zone, findings: &mut Findings) {
    for (index, (name, spec)) in context.spec.clusters.iter().enumerate() {
        let Some(first) = zone.secrets_on(&zone.clusters[index]).next() else {
            continue;
        };
        let mut need = |what: &str, hint: &str| {
            let unable =
                error(format!("cluster `{name}` has secrets but no {what}")).at(&name.span);
            findings.push(unable.also(&first.name.span, "such as this one").hint(hint));
        };
        if spec.addons.get("sops").is_none() {
            need("SOPS operator", "add `sops: {}` to its `addons`");
        }
        if spec.recipients.is_empty() {
            need(
                "key to open them with",
                "make one with `age-keygen`, and list its public key under `recipients`",
            );
        }
    }
}

/// An Opaque secret with no keys yet, which `owner`'s reference leads to.
pub fn blank(
    cluster: &Cluster,
    owner: Owner,
    namespace: &str,
    name: &Text,
    findings: &mut Findings,
) -> Secret {
    values::dns_subdomain("secret", name, findings);
    if name.len() > 200 {
        findings.push(
            error("this name is too long for a file")
                .at(&name.span)
                .hint("use at most 200 characters"),
        );
    }
    Secret {
        reference: SecretRef::new(owner, name),
        name: name.clone(),
        namespace: namespace.to_owned(),
        recipients: cluster.recipients.clone(),
        r#type: "Opaque".to_owned(),
        labels: Labels::new(),
        annotations: Labels::new(),
        keys: BTreeMap::new(),
        registry: None,
    }
}

pub fn resolve(
    context: &Context,
    cluster: &Cluster,
    owner: Owner,
    namespace: &str,
    name: &Text,
    levels: &[&spec::Secret],
    findings: &mut Findings,
) -> Secret {
    let layers = Layers(levels);
    let mut secret = blank(cluster, owner, namespace, name, findings);
    for level in levels {
        secret
            .labels
            .extend(values::labels(&level.labels, findings));
        secret
            .annotations
            .extend(values::annotations(&level.annotations, findings));
        let keys = level.labels.names().chain(level.annotations.names());
        for key in keys.filter(|key| matches!(key.as_str(), "data" | "stringData")) {
            findings.push(
                error(format!("sops would encrypt the key `{key}`"))
                    .at(&key.span)
                    .hint("choose another"),
            );
        }
    }
    for (key, spec) in layers.merged(|it| &it.keys).into_values() {
        if !names::is_data_key(key) {
            findings.push(
                error("invalid key")
                    .at(&key.span)
                    .hint("use letters, digits and `-_.`"),
            );
        }
        secret
            .keys
            .insert(key.value.clone(), origin(context, key, spec, findings));
    }
    let mut required = layers
        .nearest(|it| &it.r#type)
        .map_or(&[][..], |kind| set_type(&mut secret, kind, findings));
    if let Some(registry) = layers.nearest(|it| &it.registry) {
        required = &["username", "password"];
        secret.registry = Some(registry.value.clone());
        if !secret.r#type.ends_with("/dockerconfigjson")
            || secret.keys.keys().any(|key| !required.contains(&&**key))
        {
            let hint = "set `type: dockerconfigjson`, with no keys but `username` and `password`";
            findings.push(
                error("this secret cannot have a `registry`")
                    .at(&registry.span)
                    .hint(hint),
            );
        }
    }
    if secret.keys.is_empty() {
        secret.keys.extend(
            required
                .iter()
                .map(|key| ((*key).to_owned(), name.derive(Origin::Manual))),
        );
    }
    let missing: Vec<&&str> = required
        .iter()
        .filter(|key| !secret.keys.contains_key(**key))
        .collect();
    let one_will_do = secret.r#type.ends_with("/basic-auth") && missing.len() < required.len();
    if secret.keys.is_empty() {
        let hint = "list them under `keys`, as in `password: {generate: 32}`";
        findings.push(
            error(format!("secret `{name}` has no keys"))
                .at(&name.span)
                .hint(hint),
        );
    } else if !missing.is_empty() && !one_will_do {
        let hint = match secret.r#type.ends_with("/dockerconfigjson") {
            true => {
                "add it under `keys`, or give `registry` with the keys `username` and `password`"
            }
            false => "add it under `keys`",
        };
        findings.push(
            error(format!(
                "a {} secret needs {}",
                secret.r#type,
                quoted(missing)
            ))
            .at(&name.span)
            .hint(hint),
        );
    }
    secret
}

/// Returns the keys that the type requires.
fn set_type(secret: &mut Secret, kind: &Text, findings: &mut Findings) -> &'static [&'static str] {
    let word = kind.trim_start_matches("kubernetes.io/").to_lowercase();
    if let Some((name, required)) = TYPES
        .iter()
        .find(|(name, _)| *name == word || *name == format!("{word}-auth"))
    {
        secret.r#type = format!("kubernetes.io/{name}");
        return required;
    }
    if kind.contains('/') && names::is_label_key(kind) {
        secret.r#type.clone_from(kind);
    } else if word != "opaque" {
        let known = TYPES.iter().map(|(name, _)| *name).chain(["Opaque"]);
        findings.push(
            error(format!("unknown Secret type `{kind}`"))
                .at(&kind.span)
                .suggest(kind, known),
        );
    }
    &[]
}

pub fn origin(
    context: &Context,
    key: &str,
    spec: &spec::Origin,
    findings: &mut Findings,
) -> Spanned<Origin> {
    let Some(given) = &spec.given else {
        return Spanned::new(Origin::Manual, &spec.span);
    };
    let mut refuse =
        |span, message: &str, hint: &str| findings.push(error(message).at(span).hint(hint));
    let origin = match (&given.generate, &given.env, &given.file, &given.value) {
        (Some(length), None, None, None) => {
            if !(8..=4096).contains(&length.value) {
                refuse(
                    &length.span,
                    "invalid length",
                    "generate 8 to 4096 characters; 32 is a good number",
                );
            }
            Origin::Generate(length.value)
        }
        (None, Some(name), None, None) => {
            if name.is_empty()
                || !name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            {
                name.span.conceal();
                refuse(
                    &name.span,
                    "invalid variable name",
                    "give the variable's name, with no `$`",
                );
            }
            Origin::Env(name.value.clone())
        }
        (None, None, Some(path), None) => {
            let is_inside = Path::new(path.as_str())
                .components()
                .all(|part| matches!(part, Component::Normal(_)));
            if !is_inside && path.span.file() != context.spec.name.span.file() {
                let hint = "use `manual` and `zonegen secret set --from-file`";
                refuse(
                    &path.span,
                    "only zone.yaml may seal a file from outside the repository",
                    hint,
                );
            }
            Origin::File(path.value.clone())
        }
        (None, None, None, Some(text)) => {
            if crate::text::looks_secret(key, text) {
                text.span.conceal();
                refuse(
                    &text.span,
                    "`value` is committed in clear",
                    "write `manual`, and use `zonegen secret set`",
                );
            }
            Origin::Value(text.value.clone())
        }
        _ => {
            given.value.iter().for_each(|text| text.span.conceal());
            refuse(
                &spec.span,
                "a key needs exactly one origin",
                "give one of `generate`, `env`, `file` and `value`",
            );
            Origin::Manual
        }
    };
    Spanned::new(origin, &spec.span)
}
