//! New contents for a sealed file. Any change draws a fresh data key; no change keeps every byte.

use secrecy::ExposeSecret;

use super::{Values, draw, open, read, seal};
use crate::repo::keyring;
use crate::repo::workspace::Workspace;
use crate::sops::Identities;
use crate::text::{Result, error, quoted};
use crate::zone::model::{Origin, Secret};
use crate::zone::sealed::SealedFile;

impl Secret {
    /// The keys whose values are secret, and so can be set.
    pub fn settable_keys(&self) -> Vec<&str> {
        self.keys
            .iter()
            .filter(|(_, origin)| !matches!(origin.value, Origin::Value(_)))
            .map(|(key, _)| key.as_str())
            .collect()
    }
}

/// The file with `given` in place of the values that it has, or `None` if it is that already.
pub fn update(
    workspace: &Workspace,
    zone: &str,
    secret: &Secret,
    given: Values,
) -> Result<Option<String>> {
    let kept: Vec<&str> = secret
        .settable_keys()
        .into_iter()
        .filter(|key| !given.contains_key(*key))
        .collect();
    let file = read(workspace, zone, &secret.reference);
    let (file, old) = if kept.is_empty() {
        // The whole secret is written, so the old file matters only to tell whether anything changes.
        let file = file.ok().flatten();
        let old = file
            .as_ref()
            .and_then(|file| open(file, &keyring::find(file.recipients()).ok()?).ok());
        (file, old)
    } else {
        let file = file?;
        let old = file
            .as_ref()
            .map(|file| open_to_keep(file, secret, &kept))
            .transpose()?;
        (file, old)
    };
    let mut values = old.map(|old| secret.inputs(old)).unwrap_or_default();
    let is_same = |(key, new): (&String, &super::Bytes)| {
        values
            .get(key)
            .is_some_and(|old| old.expose_secret() == new.expose_secret())
    };
    if !values.is_empty()
        && given.iter().all(is_same)
        && file.is_some_and(|file| file.faults(secret).is_empty())
    {
        return Ok(None);
    }
    values.extend(given);
    reseal(workspace, secret, values).map(Some)
}

fn open_to_keep(file: &SealedFile, secret: &Secret, kept: &[&str]) -> Result<Values> {
    let identities = keyring::find(file.recipients())?;
    if !file
        .recipients()
        .iter()
        .any(|recipient| identities.get(recipient).is_some())
    {
        let message = format!(
            "changing part of {} needs an age identity, to keep {}",
            secret.reference,
            quoted(kept)
        );
        return Err(error(message)
            .hint(format!(
                "{}; or give every key, which needs none",
                Identities::HINT
            ))
            .into());
    }
    open(file, &identities)
}

/// Seals values as the spec now has the secret: undeclared keys go, and new ones are drawn from their origins.
pub fn reseal(workspace: &Workspace, secret: &Secret, mut values: Values) -> Result<String> {
    let settable = secret.settable_keys();
    values.retain(|key, _| settable.contains(&key.as_str()));
    draw(workspace, secret, &mut values)?;
    seal(secret, &values)
}
