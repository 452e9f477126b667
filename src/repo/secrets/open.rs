//! Opens a sealed file. Only the `secret` commands and `bootstrap` come here: a build never decrypts.

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde_json::Value;

use super::Values;
use crate::kube::Manifest;
use crate::sops::{self, Identities, Plain};
use crate::text::{Result, error};
use crate::zone::model::{DOCKER_CONFIG, Secret};
use crate::zone::sealed::SealedFile;

/// The Kubernetes Secret's values, with the MAC verified.
pub fn open(file: &SealedFile, identities: &Identities) -> Result<Values> {
    let documents = sops::decrypt(std::slice::from_ref(&file.document), identities)?;
    let templates = documents
        .iter()
        .flat_map(|document| document.get("spec").get("secretTemplates").items());
    let values = templates
        .map(|template| secret_values(template, ["stringData", "data"]))
        .next();
    values
        .unwrap_or_else(|| Ok(Values::new()))
        .map_err(|fault| fault.moved_to(&file.document.span))
}

/// The values of a Secret or of a SopsSecret's template. Of `fields`, the later wins.
pub(super) fn secret_values(secret: &Plain, fields: [&str; 2]) -> Result<Values> {
    let mut values = Values::new();
    for (field, (key, value)) in fields.iter().flat_map(|field| {
        secret
            .get(field)
            .entries()
            .iter()
            .map(move |it| (field, it))
    }) {
        if matches!(value, Plain::Map(_) | Plain::List(_)) {
            return Err(error(format!("the value of `{key}` is not text"))
                .hint("quote it")
                .into());
        }
        let mut bytes = value.bytes().to_vec();
        if *field == "data" {
            bytes.retain(|byte| !byte.is_ascii_whitespace());
            let invalid = |_| {
                error(format!("`{key}` under `data` is not base64"))
                    .hint("put text under `stringData`")
            };
            bytes = BASE64_STANDARD
                .decode(secrecy::zeroize::Zeroizing::new(bytes))
                .map_err(invalid)?;
        }
        values.insert(key.clone(), bytes.into());
    }
    Ok(values)
}

impl Secret {
    /// A Secret's values as the keys that users set: a registry's JSON is taken apart again.
    pub fn inputs(&self, mut values: Values) -> Values {
        let Some(registry) = &self.registry else {
            return values;
        };
        let config = values
            .remove(DOCKER_CONFIG)
            .and_then(|it| serde_json::from_slice::<Value>(it.expose_secret()).ok());
        let auths = config
            .as_ref()
            .map_or(&Value::Null, |config| &config["auths"]);
        let only = auths
            .entries()
            .next()
            .filter(|_| auths.entries().count() == 1)
            .map(|(_, entry)| entry);
        let entry = auths.get(registry).or(only).unwrap_or(&Value::Null);
        let auth = BASE64_STANDARD
            .decode(entry["auth"].text())
            .unwrap_or_default();
        let auth = str::from_utf8(&auth).unwrap_or_default();
        // `auth` is what clients use, but it cannot tell where a name with a colon ends.
        let named = entry["username"].as_str().zip(entry["password"].as_str());
        let agreed = named.filter(|(username, password)| auth == format!("{username}:{password}"));
        if let Some(pair) = agreed.or(auth.split_once(':')).or(named) {
            values.extend(
                [("username", pair.0), ("password", pair.1)]
                    .map(|(key, it)| (key.to_owned(), it.as_bytes().to_vec().into())),
            );
        }
        values
    }
}
