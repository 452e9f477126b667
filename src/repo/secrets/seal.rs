//! Makes a sealed file, which is already the SopsSecret that the cluster gets. This takes public
//! keys only.

use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::values::keep_settable;
use super::{Bytes, Values, origins, registry};
use crate::kube::MAX_DATA_BYTES;
use crate::kube::MAX_OBJECT_BYTES;
use crate::kube::kinds::SOPS_SECRET;
use crate::repo::workspace::Workspace;
use crate::sops;
use crate::text::{Finding, Result, code, yaml};
use crate::zone::model::{DOCKER_CONFIG, Secret};
use crate::zone::sealed;

code! {
    pub(super) INVALID_SECRET_VALUE {
        name: "invalid-secret-value",
        severity: Error,
        waivable: false,
        finds: "A `dockerconfigjson` secret is not JSON, a registry's login or a credential of \
                Argo CD's is not text, or Argo CD's SSH key is not a private key.",
        why: "The cluster would refuse the Secret, or could not sign in with it.",
        example: "
            # zone.yaml
            projects:
              shop:
                secrets:
                  pull:
                    type: dockerconfigjson
                    keys: { .dockerconfigjson: { generate: 32 } }
        ",
        fix: "Seal Docker's `config.json`, or give the secret a `registry` and set its \
              `username` and `password`. Give a credential as UTF-8 text.",
    }
}

code! {
    SECRET_TOO_LARGE {
        name: "secret-too-large",
        severity: Error,
        waivable: false,
        finds: "A secret's values exceed 1 MiB, or its SopsSecret is larger than etcd stores.",
        why: "The cluster would refuse it.",
        example: "
            # zone.yaml
            projects:
              shop:
                secrets:
                  geoip: { keys: { database: { file: geoip.db } } }
            $ head -c 2000000 /dev/zero > geoip.db
            $ zonegen check
        ",
        fix: "Split the values among several secrets, or keep large data in a volume.",
    }
}

/// The text of a sealed file for `secret` as the spec now has it, with a new data key. Values of
/// undeclared keys are dropped, and missing ones are taken from their origins.
pub fn reseal(workspace: &Workspace, secret: &Secret, mut values: Values) -> Result<String> {
    keep_settable(secret, &mut values);
    origins::fill_missing(workspace, secret, &mut values)?;
    let values = kubernetes_values(secret, values).map_err(|fault| fault.at(&secret.name.span))?;

    let mut document = sops_secret(secret, &values);
    sops::encrypt(&mut document, &secret.recipients, SystemTime::now())?;
    let mut text = sealed::header();
    yaml::emit(&mut text, &document);

    if text.len() > MAX_OBJECT_BYTES {
        let reference = &secret.reference;
        return Err(SECRET_TOO_LARGE
            .finding(format!(
                "once sealed, secret {reference} is too large for etcd"
            ))
            .at(&secret.name.span)
            .hint("split it: binary values grow by 78%")
            .into());
    }
    Ok(text)
}

/// The values as the Kubernetes Secret will have them, provided that Kubernetes would take them.
fn kubernetes_values(secret: &Secret, mut values: Values) -> Result<Values, Finding> {
    let reference = &secret.reference;

    if let Some(registry) = &secret.registry {
        let Some(packed) = registry::pack(registry, &values) else {
            return Err(INVALID_SECRET_VALUE
                .finding(format!("the user or password of {reference} is not text"))
                .hint("give it in UTF-8"));
        };
        values = packed;
    }

    let size: usize = values
        .values()
        .map(|value| value.expose_secret().len())
        .sum();
    if size > MAX_DATA_BYTES {
        let message = format!("secret {reference} is larger than Kubernetes' limit of 1 MiB");
        return Err(SECRET_TOO_LARGE.finding(message).hint("split it"));
    }

    if secret.r#type.ends_with("/dockerconfigjson")
        && !values.get(DOCKER_CONFIG).is_some_and(is_json_object)
    {
        return Err(INVALID_SECRET_VALUE
            .finding(format!("the {DOCKER_CONFIG} of {reference} is not JSON"))
            .hint("give it Docker's config.json"));
    }
    Ok(values)
}

fn is_json_object(value: &Bytes) -> bool {
    serde_json::from_slice::<Value>(value.expose_secret()).is_ok_and(|json| json.is_object())
}

/// The SopsSecret, still in clear.
fn sops_secret(secret: &Secret, values: &Values) -> Value {
    let mut document = json!({
        "apiVersion": SOPS_SECRET.api_version(),
        "kind": SOPS_SECRET.name,
        "metadata": {"name": secret.name.value},
    });
    if let Some(namespace) = secret.sealed_namespace() {
        document["metadata"]["namespace"] = namespace.into();
    }
    document["metadata"]["annotations"] = json!(sealed::annotations_for(secret));
    // The template is moved in afterwards: `json!` would copy the plaintext, and only one copy is
    // wiped.
    document["spec"]["secretTemplates"] = Value::Array(vec![template(secret, values)]);
    document
}

fn template(secret: &Secret, values: &Values) -> Value {
    let mut template = json!({"name": secret.name.value, "type": secret.r#type});
    for (key, value) in &secret.labels {
        template["labels"][key] = value.as_str().into();
    }
    for (key, value) in &secret.annotations {
        template["annotations"][key] = value.as_str().into();
    }

    for (key, value) in values {
        let bytes = value.expose_secret();
        match str::from_utf8(bytes) {
            Ok(text) if survives_as_text(text) => template["stringData"][key] = text.into(),
            _ => template["data"][key] = BASE64_STANDARD.encode(bytes).into(),
        }
    }
    template
}

/// Whether `text` comes unchanged through the YAML that sops prints and the JSON that the operator
/// reads.
fn survives_as_text(text: &str) -> bool {
    let is_indented_block = text.contains('\n') && text.starts_with(['\n', ' ']);
    !is_indented_block
        && !text.contains(|character| character != '\n' && yaml::needs_escape(character))
}
