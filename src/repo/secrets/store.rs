//! Finds, reads and opens the sealed files of one zone.

use std::collections::HashSet;

use super::{Bytes, Values, open, registry};
use crate::repo::keyring;
use crate::repo::workspace::Workspace;
use crate::text::{Finding, Result, error, is_within};
use crate::zone::model::{Environment, Secret, Zone};
use crate::zone::sealed::{self, SealedFile, State};

/// One zone's sealed files. To change them, hold the zone's [`Workspace::lock`].
pub struct Store<'a> {
    pub(super) workspace: &'a Workspace,
    pub(super) zone: &'a Zone,
}

impl<'a> Store<'a> {
    pub fn new(workspace: &'a Workspace, zone: &'a Zone) -> Self {
        Self { workspace, zone }
    }

    /// Where the files are in the spec repository.
    pub fn folder(&self) -> String {
        sealed::folder(&self.zone.name)
    }

    /// The secret that the spec declares under a reference, as a user typed it.
    pub fn declared(&self, reference: &str) -> Result<&'a Secret> {
        let mut secrets = self.zone.secrets();
        if let Some(secret) = secrets.find(|secret| secret.reference.as_str() == reference) {
            return Ok(secret);
        }

        let unknown = error(format!("the spec declares no secret `{reference}`"));
        let name = reference.rsplit('/').next().unwrap_or(reference);
        if let Some(shared) =
            (self.zone.shared_secrets.iter()).find(|secret| secret.name.value == name)
        {
            let hint = format!("did you mean the shared `{}`?", shared.reference);
            return Err(unknown.hint(hint).into());
        }
        let known = self.zone.secrets().map(|secret| secret.reference.as_str());
        Err(unknown.suggest(reference, known).into())
    }

    /// The values of a declared secret or of an orphan, as its Kubernetes Secret has them.
    pub fn values(&self, reference: &str) -> Result<Values> {
        // What the user typed becomes a path only once it is known to name a secret.
        if !self.orphans()?.iter().any(|orphan| orphan == reference) {
            self.declared(reference)?;
        }
        open_with_keyring(&self.file(reference)?)
    }

    /// One of the [`Self::values`], or the `username` or `password` of a registry's secret.
    pub fn value(&self, reference: &str, key: &str) -> Result<Bytes> {
        let mut values = self.values(reference)?;
        if !values.contains_key(key)
            && let Ok(secret) = self.declared(reference)
        {
            values = registry::unpack(secret, values);
        }

        let Some(value) = values.remove(key) else {
            let unknown = error(format!("{reference} has no key `{key}`"));
            return Err(unknown.suggest(key, values.keys()).into());
        };
        Ok(value)
    }

    /// The references of the *orphans*: sealed files whose secret the spec does not declare.
    pub(super) fn orphans(&self) -> Result<Vec<String>> {
        let declared: HashSet<&str> = self
            .zone
            .secrets()
            .map(|secret| secret.reference.as_str())
            .collect();

        let files = self.workspace.files(&self.folder())?;
        let orphans = files
            .iter()
            .filter_map(|file| sealed::reference_of(file))
            .filter(|reference| !declared.contains(reference));
        Ok(orphans.map(str::to_owned).collect())
    }

    /// Whether a file has text, none of which sops has encrypted.
    pub(super) fn is_in_clear(&self, reference: &str) -> bool {
        let Ok(source) = self.workspace.read(&self.path(reference)) else {
            return false;
        };
        !source.text().trim().is_empty() && !source.text().contains("ENC[AES256_GCM,")
    }

    /// The state of a secret's file, judged without a look at the other files.
    pub(super) fn state(&self, secret: &Secret) -> State {
        let file = match self.read(&secret.reference) {
            Ok(Some(file)) => file,
            Ok(None) => return State::Missing,
            Err(fault) => return State::Broken(fault),
        };

        let mismatches = file.mismatches(secret);
        if mismatches.is_empty() {
            State::Sealed(file)
        } else {
            State::Stale(file, mismatches)
        }
    }

    /// A team that owns its files could copy another's among them, and wait for an admin to seal it
    /// for the team's namespace.
    pub(super) fn refuse_copy(&self, secret: &Secret, file: &SealedFile) -> Result<(), Finding> {
        let reference = &secret.reference;
        let is_teams = |environment: &Environment| {
            environment.is_limited && is_within(reference, &environment.reference())
        };
        if file.name().0 == secret.namespace || !self.zone.environments.iter().any(is_teams) {
            return Ok(());
        }
        let message = format!(
            "the file of {reference} was sealed as {}, which may be another team's",
            file.sealed_as()
        );
        let hint = format!(
            "delete it; or, if this team may know those values, run `zonegen secret rekey {reference}`"
        );
        Err(error(message).at(&secret.name.span).hint(hint))
    }

    pub(super) fn path(&self, reference: &str) -> String {
        sealed::path(&self.zone.name, reference)
    }

    pub(super) fn read(&self, reference: &str) -> Result<Option<SealedFile>> {
        read(self.workspace, &self.zone.name, reference)
    }

    /// A sealed file that has to be there.
    pub(super) fn file(&self, reference: &str) -> Result<SealedFile> {
        self.read(reference)?
            .ok_or_else(|| not_sealed(reference).into())
    }
}

/// The sealed file with this reference, if there is one.
pub fn read(workspace: &Workspace, zone: &str, reference: &str) -> Result<Option<SealedFile>> {
    let path = sealed::path(zone, reference);
    if !workspace.exists(&path) {
        return Ok(None);
    }
    SealedFile::read(workspace.read(&path)?).map(Some)
}

/// Opens a file with the user's own age keys.
pub fn open_with_keyring(file: &SealedFile) -> Result<Values> {
    open(file, &keyring::find(file.recipients())?)
}

pub fn not_sealed(reference: &str) -> Finding {
    error(format!("secret {reference} is not sealed yet"))
        .hint(format!("run `zonegen secret set {reference}`"))
}
