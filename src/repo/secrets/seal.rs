//! Makes a sealed file, which is already the final SopsSecret.

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::{Bytes, Values};
use crate::kube::SOPS_SECRET_API;
use crate::sops;
use crate::text::digest;
use crate::text::yaml;
use crate::text::{Result, error};
use crate::zone::model::{DOCKER_CONFIG, Secret};
use crate::zone::sealed::{CLEAR_INPUTS, SEALED, SEALED_FOR, clear_inputs};

const MAX_SECRET_BYTES: usize = 1 << 20;
const ADVICE: &str = ". Change it with `zonegen secret` or sops, never by hand.\n";

/// `values` has every key of the secret.
pub fn seal(secret: &Secret, values: &Values) -> Result<String> {
    let refuse =
        |message: String, hint: &str| Err(error(message).at(&secret.name.span).hint(hint).into());
    if secret.registry.is_some()
        && values
            .values()
            .any(|value| str::from_utf8(value.expose_secret()).is_err())
    {
        return refuse(
            format!("the user or password of {} is not text", secret.reference),
            "give it in UTF-8",
        );
    }
    let composed = secret
        .registry
        .as_ref()
        .map(|registry| docker_config(registry, values));
    let values = composed.as_ref().unwrap_or(values);
    if values
        .values()
        .map(|value| value.expose_secret().len())
        .sum::<usize>()
        > MAX_SECRET_BYTES
    {
        return refuse(
            format!(
                "secret {} is larger than Kubernetes' limit of 1 MiB",
                secret.reference
            ),
            "split it",
        );
    }
    let is_json = |value: &Bytes| {
        serde_json::from_slice::<Value>(value.expose_secret()).is_ok_and(|it| it.is_object())
    };
    if secret.r#type.ends_with("/dockerconfigjson")
        && !values.get(DOCKER_CONFIG).is_some_and(is_json)
    {
        return refuse(
            format!("the {DOCKER_CONFIG} of {} is not JSON", secret.reference),
            "give it Docker's config.json",
        );
    }

    let mut template = json!({"name": secret.name.value, "type": secret.r#type});
    for (field, map) in [
        ("labels", &secret.labels),
        ("annotations", &secret.annotations),
    ] {
        map.iter()
            .for_each(|(key, value)| template[field][key] = value.as_str().into());
    }
    for (key, value) in values {
        let bytes = value.expose_secret();
        match str::from_utf8(bytes).ok().filter(|text| is_ordinary(text)) {
            Some(text) => template["stringData"][key] = text.into(),
            None => template["data"][key] = BASE64_STANDARD.encode(bytes).into(),
        }
    }
    let sealed_for: Vec<String> = secret
        .recipients
        .iter()
        .map(|it| digest::short(it.as_str()))
        .collect();
    let mut annotations = json!({SEALED_FOR: sealed_for.join(" ")});
    Some(clear_inputs(secret))
        .into_iter()
        .filter(|it| !it.is_empty())
        .for_each(|it| annotations[CLEAR_INPUTS] = it.into());
    let mut document = json!({
        "apiVersion": SOPS_SECRET_API,
        "kind": "SopsSecret",
        "metadata": {"name": secret.name.value, "namespace": secret.namespace, "annotations": annotations},
        "spec": {"secretTemplates": [Value::Null]},
    });
    document["spec"]["secretTemplates"][0] = template;
    sops::encrypt(
        &mut document,
        &secret.recipients,
        std::time::SystemTime::now(),
    )?;
    let mut text = format!("{SEALED}{ADVICE}");
    yaml::emit(&mut text, &document);
    if text.len() > crate::kube::MAX_OBJECT_BYTES {
        return refuse(
            format!(
                "once sealed, secret {} is too large for etcd",
                secret.reference
            ),
            "split it: binary values grow by 78%",
        );
    }
    Ok(text)
}

/// Text that survives the YAML that sops prints and the JSON that the operator reads. The rest goes as base64.
fn is_ordinary(text: &str) -> bool {
    let is_odd = |c: char| {
        (c.is_control() && c != '\n')
            || matches!(
                c,
                '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffd}'..='\u{ffff}'
            )
    };
    let is_indented = text.contains('\n') && text.starts_with(['\n', ' ']);
    !text.contains(is_odd) && !is_indented
}

fn docker_config(registry: &str, values: &Values) -> Values {
    let text = |key| {
        values
            .get(key)
            .map(|it: &Bytes| String::from_utf8_lossy(it.expose_secret()))
            .unwrap_or_default()
    };
    let (username, password) = (text("username"), text("password"));
    let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
    let config =
        json!({"auths": {registry: {"username": username, "password": password, "auth": auth}}});
    Values::from([(
        DOCKER_CONFIG.to_owned(),
        config.to_string().into_bytes().into(),
    )])
}
