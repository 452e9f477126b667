//! Declared secrets: their types, their keys, and who can decrypt them.

pub mod origin;
pub mod shared;

use std::collections::BTreeMap;

use super::layers::Layers;
use super::{Context, names, values};
use crate::kube::Labels;
use crate::kube::names::{is_data_key, is_label_key};
use crate::sops::{ENCRYPTED_KEYS, Recipient};
use crate::text::yaml::Map;
use crate::text::{Findings, Text, code, quoted};
use crate::zone::model::{DOCKER_CONFIG, Origin, Owner, Secret, SecretRef, Zone};
use crate::zone::spec;

code! {
    INVALID_SECRET {
        name: "invalid-secret",
        severity: Error,
        waivable: false,
        finds: "A declared secret has an unknown type, no keys, a malformed key, or not the keys \
                that its type needs.",
        why: "The cluster would refuse the Secret, and only after it was decrypted there.",
        example: "
            # zone.yaml
            projects: { shop: { secrets: { site: { type: tls, keys: { tls.crt: manual } } } } }
        ",
        fix: "List its `keys`. A secret of a built-in `type` that lists none gets those that the \
              type needs.",
    }
}

code! {
    CLUSTER_CANNOT_DECRYPT {
        name: "cluster-cannot-decrypt",
        severity: Error,
        waivable: false,
        finds: "A cluster has secrets, and lacks the `sops` add-on or `recipients`.",
        why: "Nothing there could turn the sealed files into Secrets.",
        example: "
            # zone.yaml
            clusters: { main: { recipients: [] } }
        ",
        fix: "Add `sops: {}` to the cluster's `addons`, and list the public half of its age key \
              under `recipients`.",
    }
}

/// A secret's file is `<name>.sops.yaml`, and a file's name has at most 255 bytes.
const MAX_NAME_LENGTH: usize = 200;

/// Each type under `kubernetes.io/`, with the keys that it must have.
const BUILT_IN_TYPES: [(&str, &[&str]); 4] = [
    ("tls", &["tls.crt", "tls.key"]),
    ("basic-auth", &["username", "password"]),
    ("ssh-auth", &["ssh-privatekey"]),
    ("dockerconfigjson", &[DOCKER_CONFIG]),
];

/// The keys of a secret with a `registry`.
const REGISTRY_KEYS: &[&str] = &["username", "password"];

impl Layers<'_, spec::Secret> {
    pub fn is_enabled(&self) -> bool {
        self.nearest(|level| &level.enabled) != Some(&false)
    }
}

/// The secrets of one namespace.
#[derive(Default)]
pub struct Secrets {
    pub sealed: Vec<Secret>,
    /// The names of those that something else makes.
    pub external: Vec<Text>,
}

impl Secrets {
    /// The enabled ones of a map that nothing inherits from or overrides.
    pub fn of_one_level(
        destination: &Destination,
        declared: &Map<spec::Secret>,
        findings: &mut Findings,
    ) -> Self {
        let mut secrets = Self::default();
        for (name, spec) in declared.iter() {
            let layers = Layers::new([spec]);
            if layers.is_enabled() {
                secrets.add(destination, name, &layers, findings);
            }
        }
        secrets
    }

    pub fn add(
        &mut self,
        destination: &Destination,
        name: &Text,
        layers: &Layers<spec::Secret>,
        findings: &mut Findings,
    ) {
        if !layers.is_on(|level| &level.external) {
            self.sealed.push(destination.secret(name, layers, findings));
            return;
        }

        names::check_dns_subdomain("secret", name, findings);
        // Inherited keys are no fault: another environment may seal them.
        for level in layers.iter() {
            if let Some(external) = &level.external
                && external.value
                && !level.keys.is_empty()
            {
                let finding = INVALID_SECRET
                    .finding(format!("secret `{name}` is external, and has `keys`"))
                    .at(&external.span)
                    .hint("remove `keys` if something else makes it, or else `external`");
                findings.push(finding);
            }
        }
        self.external.push(name.clone());
    }
}

/// Where secrets go, and whose they are.
pub struct Destination<'a> {
    pub context: &'a Context<'a>,
    /// Who can decrypt them.
    pub recipients: &'a [Recipient],
    pub namespace: &'a str,
    pub owner: Owner<'a>,
}

impl Destination<'_> {
    fn secret(
        &self,
        name: &Text,
        layers: &Layers<spec::Secret>,
        findings: &mut Findings,
    ) -> Secret {
        let mut secret = self.empty_secret(name, findings);
        for level in layers.iter() {
            add_metadata(&mut secret, level, findings);
        }
        for (key, origin) in layers.merged(|level| &level.keys) {
            if !is_data_key(key) {
                let invalid = INVALID_SECRET.finding("invalid key").at(&key.span);
                findings.push(invalid.hint("use letters, digits and `-_.`"));
            }
            let origin = origin::resolve(self.context.spec, origin, findings);
            secret.keys.insert(key.value.clone(), origin);
        }

        let mut required_keys: &[&str] = &[];
        if let Some(given_type) = layers.nearest(|level| &level.r#type) {
            required_keys = set_type(&mut secret, given_type, findings);
        }
        if let Some(registry) = layers.nearest(|level| &level.registry) {
            set_registry(&mut secret, registry, findings);
            required_keys = REGISTRY_KEYS;
        }

        // A secret that lists no keys gets those that its type requires.
        if secret.keys.is_empty() {
            for key in required_keys {
                let origin = name.derive(Origin::Manual);
                secret.keys.insert((*key).to_owned(), origin);
            }
        }
        check_keys(&secret, required_keys, findings);
        secret
    }

    /// An Opaque secret with no keys yet.
    pub fn empty_secret(&self, name: &Text, findings: &mut Findings) -> Secret {
        names::check_dns_subdomain("secret", name, findings);
        if name.len() > MAX_NAME_LENGTH {
            findings.push(
                names::INVALID_NAME
                    .finding("this name is too long for a file")
                    .at(&name.span)
                    .hint(format!("use at most {MAX_NAME_LENGTH} characters")),
            );
        }

        Secret {
            reference: SecretRef::new(self.owner, name),
            name: name.clone(),
            namespace: self.namespace.to_owned(),
            recipients: self.recipients.to_vec(),
            consumers: Vec::new(),
            r#type: "Opaque".to_owned(),
            labels: Labels::new(),
            annotations: Labels::new(),
            keys: BTreeMap::new(),
            registry: None,
        }
    }
}

fn add_metadata(secret: &mut Secret, level: &spec::Secret, findings: &mut Findings) {
    secret
        .labels
        .extend(values::labels(&level.labels, findings));
    secret
        .annotations
        .extend(values::annotations(&level.annotations, findings));

    // A sealed file encrypts whatever lies under a key of these names, at any depth.
    for key in level.labels.names().chain(level.annotations.names()) {
        if ENCRYPTED_KEYS.contains(&key.as_str()) {
            findings.push(
                INVALID_SECRET
                    .finding(format!(
                        "sops would encrypt a label or annotation named `{key}`"
                    ))
                    .at(&key.span)
                    .hint("choose another"),
            );
        }
    }
}

/// Sets the secret's type from what the spec says, and returns the keys that this type requires.
/// A built-in type may be written short, as `tls`, `basic` or `ssh`.
fn set_type(secret: &mut Secret, given: &Text, findings: &mut Findings) -> &'static [&'static str] {
    let word = given.trim_start_matches("kubernetes.io/").to_lowercase();
    for (name, required_keys) in BUILT_IN_TYPES {
        if word == name || name.strip_suffix("-auth") == Some(&word) {
            secret.r#type = format!("kubernetes.io/{name}");
            return required_keys;
        }
    }

    let is_custom = given.contains('/') && is_label_key(given);
    if is_custom {
        secret.r#type.clone_from(given);
    } else if word != "opaque" {
        let built_in = BUILT_IN_TYPES.iter().map(|(name, _)| *name);
        findings.push(
            INVALID_SECRET
                .finding(format!("unknown Secret type `{given}`"))
                .at(&given.span)
                .suggest(given, built_in.chain(["Opaque"])),
        );
    }
    &[]
}

fn set_registry(secret: &mut Secret, registry: &Text, findings: &mut Findings) {
    secret.registry = Some(registry.value.clone());

    let has_other_keys = secret
        .keys
        .keys()
        .any(|key| !REGISTRY_KEYS.contains(&key.as_str()));
    if !is_docker_config(secret) || has_other_keys {
        findings.push(
            INVALID_SECRET
                .finding("this secret cannot have a `registry`")
                .at(&registry.span)
                .hint("set `type: dockerconfigjson`, with no keys but `username` and `password`"),
        );
    }
}

fn is_docker_config(secret: &Secret) -> bool {
    secret.r#type.ends_with("/dockerconfigjson")
}

fn check_keys(secret: &Secret, required: &[&str], findings: &mut Findings) {
    let name = &secret.name;
    if secret.keys.is_empty() {
        findings.push(
            INVALID_SECRET
                .finding(format!("secret `{name}` has no keys"))
                .at(&name.span)
                .hint("list them under `keys`, as in `password: {generate: 32}`"),
        );
        return;
    }

    let mut missing = required.to_vec();
    missing.retain(|key| !secret.keys.contains_key(*key));
    // Kubernetes asks for only one of the two keys of basic-auth.
    let one_will_do = secret.r#type.ends_with("/basic-auth") && missing.len() < required.len();
    if missing.is_empty() || one_will_do {
        return;
    }

    let hint = if is_docker_config(secret) {
        "add it under `keys`, or give `registry` with the keys `username` and `password`"
    } else {
        "add it under `keys`"
    };
    let message = format!("a {} secret needs {}", secret.r#type, quoted(missing));
    findings.push(INVALID_SECRET.finding(message).at(&name.span).hint(hint));
}

/// Refuses a secret that is only turned off. Its name is misspelt, and one of `inherited` was meant.
pub fn refuse_undeclared<'a>(
    name: &Text,
    layers: &Layers<spec::Secret>,
    inherited: impl Iterator<Item = &'a Text>,
    findings: &mut Findings,
) {
    let is_declared = |level: &spec::Secret| {
        !level.keys.is_empty() || level.r#type.is_some() || level.external.is_some()
    };
    if !layers.iter().any(is_declared) {
        let unknown = INVALID_SECRET.finding(format!("there is no secret `{name}` to turn off"));
        findings.push(unknown.at(&name.span).suggest(name, inherited));
    }
}

/// The valid recipients in a list, each once.
pub fn recipients(texts: &[Text], findings: &mut Findings) -> Vec<Recipient> {
    let mut recipients = Vec::new();
    for text in texts {
        match Recipient::parse(text) {
            Ok(recipient) if recipients.contains(&recipient) => {}
            Ok(recipient) => recipients.push(recipient),
            Err(fault) => findings.push(fault.at(&text.span)),
        }
    }
    recipients
}

/// Adds each of `more` that is not there yet.
pub fn add_recipients(recipients: &mut Vec<Recipient>, more: &[Recipient]) {
    for recipient in more {
        if !recipients.contains(recipient) {
            recipients.push(recipient.clone());
        }
    }
}

pub fn check_clusters_can_decrypt(context: &Context, zone: &Zone, findings: &mut Findings) {
    for cluster in &zone.clusters {
        let Some(first_secret) = zone.secrets_on(cluster).next() else {
            continue;
        };
        let name = &cluster.name;
        let lacks = |what: &str| {
            CLUSTER_CANNOT_DECRYPT
                .finding(format!("cluster `{name}` has secrets but no {what}"))
                .at(&name.span)
                .also(&first_secret.name.span, "such as this one")
        };

        // This asks the spec, since a faulty add-on or recipient is missing from the model.
        let spec = context.spec_of(cluster);
        if spec.addons.get("sops").is_none() {
            findings.push(lacks("SOPS operator").hint("add `sops: {}` to its `addons`"));
        }
        if spec.recipients.is_empty() {
            let hint = "make one with `age-keygen`, and list its public key under `recipients`";
            findings.push(lacks("key to decrypt them with").hint(hint));
        }
    }
}
