//! Puts new values in a sealed file. Any change brings a new data key; no change keeps every byte.

use secrecy::ExposeSecret;

use super::exposure::exposure_warning;
use super::store::open_with_keyring;
use super::{
    Store, Values, clean_credential, open, origins, registry, reseal, settable_keys, usable,
};
use crate::repo::git::SpecRepository;
use crate::repo::keyring;
use crate::repo::workspace::FileEdit;
use crate::sops::Identities;
use crate::text::{Finding, Result, error, quoted};
use crate::zone::model::{Secret, SecretRef};
use crate::zone::sealed::{self, SealedFile};

/// What came of [`Store::update`].
pub struct Update {
    pub reference: SecretRef,
    /// The path of the sealed file, unless it had these values already.
    pub written: Option<String>,
    /// About values that are unlikely to work, and kept ones that a removed key could read.
    pub warnings: Vec<Finding>,
}

/// A secret as it was before the update.
struct Previous {
    file: SealedFile,
    /// Under the keys that users set.
    values: Values,
}

impl Store<'_> {
    /// Seals the `given` values, and keeps those of the secret's other keys. Only keeping a value
    /// takes a private key.
    pub fn update(&self, secret: &Secret, given: Values) -> Result<Update> {
        let given: Values = given
            .into_iter()
            .map(|(key, value)| Ok((key.clone(), clean_credential(secret, &key, value)?)))
            .collect::<Result<_>>()?;

        let reference = secret.reference.clone();
        let mut kept_keys = settable_keys(secret);
        kept_keys.retain(|key| !given.contains_key(*key));

        let previous = if kept_keys.is_empty() {
            self.previous_if_readable(secret)
        } else {
            self.previous_to_keep(secret, &kept_keys)?
        };
        if let Some(previous) = &previous
            && previous.is_unchanged_by(secret, &given)
        {
            return Ok(Update {
                reference,
                written: None,
                warnings: Vec::new(),
            });
        }

        let exposure = previous
            .as_ref()
            .and_then(|previous| previous.exposure(secret, &given));
        let mut values = previous.map(|previous| previous.values).unwrap_or_default();
        values.extend(given);
        origins::fill_missing(self.workspace, secret, &mut values)?;
        let mut warnings = usable::doubts(secret, &values);
        warnings.extend(exposure);
        let text = reseal(self.workspace, secret, values)?;

        let path = self.path(&reference);
        self.workspace
            .write(&[FileEdit::write(&path, text)])?
            .keep();
        Ok(Update {
            reference,
            written: Some(path),
            warnings,
        })
    }

    /// The old file and its values, or `None` if it is missing, broken or closed to this user. That
    /// is safe when every key is given, since the old file then only tells whether anything
    /// changes.
    fn previous_if_readable(&self, secret: &Secret) -> Option<Previous> {
        let file = self.file(&secret.reference).ok()?;
        let values = registry::unpack(secret, open_with_keyring(&file).ok()?);
        Some(Previous { file, values })
    }

    /// The old file and its values, which must be readable so that `kept_keys` keep theirs. `None`
    /// for a secret that was never sealed, whose `kept_keys` then come from their origins.
    fn previous_to_keep(&self, secret: &Secret, kept_keys: &[&str]) -> Result<Option<Previous>> {
        let Some(file) = self.read(&secret.reference)? else {
            self.refuse_if_lost(secret)?;
            return Ok(None);
        };

        self.refuse_copy(secret, &file)?;
        let identities = keyring::find(file.recipients())?;
        if !identities.has_any(file.recipients()) {
            let message = format!(
                "changing part of {} needs an age identity, to keep {}",
                secret.reference,
                quoted(kept_keys)
            );
            let hint = format!("{}; or give every key, which needs none", Identities::HINT);
            return Err(error(message).hint(hint).into());
        }

        let values = registry::unpack(secret, open(&file, &identities)?);
        Ok(Some(Previous { file, values }))
    }

    /// Refuses to go on without a file that the last commit has, since it was probably deleted by
    /// mistake.
    fn refuse_if_lost(&self, secret: &Secret) -> Result<()> {
        let spec = SpecRepository::of(self.workspace);
        if let Some(cause) = spec.fault() {
            let unknown = error(format!(
                "cannot tell whether {} is new or was lost, \
                 since git cannot read the spec repository:\n{cause}",
                secret.reference
            ));
            let hint = "make `git status` work there, or give every key";
            return Err(unknown.hint(hint).into());
        }
        let committed = spec.sealed_files(&self.zone.name);
        if committed.contains(&self.path(&secret.reference)) {
            let hint = "restore the file; to start again, give every key, \
                        or commit the file's removal first";
            return Err(sealed::lost_file_error(secret, "git").hint(hint).into());
        }
        Ok(())
    }
}

impl Previous {
    /// A value is kept whether it is left out of `given`, or given again as it was.
    fn exposure(&self, secret: &Secret, given: &Values) -> Option<Finding> {
        let mut kept_keys = settable_keys(secret);
        kept_keys.retain(|key| match (self.values.get(*key), given.get(*key)) {
            (Some(old), Some(new)) => old.expose_secret() == new.expose_secret(),
            (old, _) => old.is_some(),
        });
        exposure_warning(secret, &self.file, &kept_keys)
    }

    /// Whether the file agrees with the spec, and has all the `given` values already.
    fn is_unchanged_by(&self, secret: &Secret, given: &Values) -> bool {
        let has_given_values = given.iter().all(|(key, new)| {
            let old = self.values.get(key);
            old.is_some_and(|old| old.expose_secret() == new.expose_secret())
        });
        !self.values.is_empty() && has_given_values && self.file.mismatches(secret).is_empty()
    }
}
