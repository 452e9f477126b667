//! Secrets with a `registry`. Users set a `username` and a `password`, and the Kubernetes Secret
//! holds both in one value: Docker's `config.json`.

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::Values;
use super::values::from_text;
use crate::zone::model::{DOCKER_CONFIG, Secret};

/// The Kubernetes Secret's one value, from the two that users set. `None` unless both are text.
pub fn pack(registry: &str, values: &Values) -> Option<Values> {
    let text = |key: &str| match values.get(key) {
        Some(value) => str::from_utf8(value.expose_secret()).ok(),
        None => Some(""),
    };
    let username = text("username")?;
    let password = text("password")?;

    let auth = BASE64_STANDARD.encode(format!("{username}:{password}"));
    let login = json!({"username": username, "password": password, "auth": auth});
    let config = json!({"auths": {registry: login}}).to_string().into_bytes();
    Some(Values::from([(DOCKER_CONFIG.to_owned(), config.into())]))
}

/// A Kubernetes Secret's values, under the keys that users set. Those differ only if `secret` has
/// a `registry`.
pub fn unpack(secret: &Secret, mut values: Values) -> Values {
    let Some(registry) = &secret.registry else {
        return values;
    };
    let Some(config) = values.remove(DOCKER_CONFIG) else {
        return values;
    };

    if let Ok(config) = serde_json::from_slice(config.expose_secret())
        && let Some(login) = find_login(&config, registry)
        && let Some(credentials) = credentials(login)
    {
        values.extend(credentials);
    }
    values
}

/// The entry for `registry`, or else the only entry: the spec may have renamed the registry.
fn find_login<'a>(config: &'a Value, registry: &str) -> Option<&'a Value> {
    let logins = config["auths"].as_object()?;
    if logins.len() == 1 {
        return logins.values().next();
    }
    logins.get(registry)
}

/// The `username` and `password` of one entry of `auths`. The entry has them in fields of their
/// own, or in `auth` as the base64 of `username:password`, or in both.
fn credentials(login: &Value) -> Option<Values> {
    // An `auth` that is absent, not base64 or not text reads as empty, and the fields are used.
    let encoded = login["auth"].as_str().unwrap_or_default();
    let decoded = BASE64_STANDARD.decode(encoded).unwrap_or_default();
    let auth = str::from_utf8(&decoded).unwrap_or_default();
    let fields = login["username"].as_str().zip(login["password"].as_str());

    // Where the two disagree `auth` wins, since it is what clients use. Where they agree the fields
    // do, since `auth` cannot tell where a user name with a colon ends.
    let (username, password) = match fields {
        Some((username, password)) if auth == format!("{username}:{password}") => {
            (username, password)
        }
        _ => auth.split_once(':').or(fields)?,
    };
    Some(Values::from([
        ("username".to_owned(), from_text(username)),
        ("password".to_owned(), from_text(password)),
    ]))
}
