//! The files that a build adds to the spec repository: newly sealed secrets, and `addons.lock`.
//! They are worked out in memory, and written only once the guards have passed.

use std::collections::HashSet;

use super::Build;
use crate::compile::Compiler;
use crate::repo::git::SpecRepository;
use crate::repo::secrets::{self, Sealing};
use crate::repo::workspace::{FileEdit, Undo, Workspace};
use crate::text::{Findings, Result, code, quoted};
use crate::zone::catalog::Lock;
use crate::zone::model::Zone;
use crate::zone::sealed::{self, Gathered};

code! {
    UNLOCKED_ADDON {
        name: "unlocked-addon",
        severity: Error,
        waivable: false,
        finds: "With `--locked` or `--push`, `addons.lock` has no version for an add-on that \
            takes its version from the catalogue.",
        why: "Another zonegen could choose another version, and upgrade the add-on unasked.",
        example: "
            # zone.yaml
            clusters: { main: { addons: { cert-manager: {} } } }
            $ zonegen check --locked
        ",
        fix: "Run `zonegen build`, and commit `addons.lock`.",
    }
}

/// Every sealed file of the zone. It is an error if a file is missing and git still has it, since
/// sealing the secret afresh would change its values.
pub fn gather_secrets(
    workspace: &Workspace,
    zone: &Zone,
    sealing: Sealing,
    findings: &mut Findings,
) -> Gathered {
    let gathered = secrets::gather(workspace, zone, sealing, findings);
    if gathered.fresh.is_empty() {
        return gathered;
    }

    let committed = SpecRepository::of(workspace).sealed_files(&zone.name);
    let lost: HashSet<_> = gathered
        .fresh
        .iter()
        .filter(|reference| committed.contains(&sealed::path(&zone.name, reference)))
        .collect();
    for secret in zone.secrets() {
        if lost.contains(&secret.reference) {
            findings.push(sealed::lost_file_error(secret, "git"));
        }
    }
    gathered
}

/// The new `addons.lock`, if it must change and `sealing` allows that. Where it does not, an add-on
/// with no locked version is reported in `findings`.
pub fn lock_to_write(
    compiler: &Compiler,
    sealing: Sealing,
    findings: &mut Findings,
) -> Option<Lock> {
    let needed = Lock::of(&compiler.zone);
    if needed == compiler.lock {
        return None;
    }
    if sealing == Sealing::Allowed {
        return Some(needed);
    }

    let unlocked: Vec<&String> = needed
        .versions
        .keys()
        .filter(|addon| *addon != Lock::ARGOCD && compiler.lock.get(addon).is_none())
        .collect();
    if !unlocked.is_empty() {
        let message = format!("addons.lock has no version for {}", quoted(unlocked));
        let path = Lock::path(&compiler.zone.name);
        let hint = format!("run `zonegen build`, and commit {path}");
        findings.push(UNLOCKED_ADDON.finding(message).hint(hint));
    }
    None
}

impl<'a> Build<'a> {
    /// What publishing writes to the spec repository, for the user to commit.
    pub fn new_spec_paths(&self) -> Vec<String> {
        let mut paths = Vec::new();
        for reference in &self.secrets.fresh {
            paths.push(sealed::path(self.name(), reference));
        }
        if self.new_lock.is_some() {
            paths.push(Lock::path(self.name()));
        }
        paths
    }

    pub(super) fn write_spec_files(&self) -> Result<Undo<'a>> {
        let mut edits = Vec::new();
        for reference in &self.secrets.fresh {
            if let Some(text) = self.secrets.files.get(reference) {
                edits.push(FileEdit::write(
                    sealed::path(self.name(), reference),
                    text.as_str(),
                ));
            }
        }
        if let Some(lock) = &self.new_lock {
            edits.push(FileEdit::write(Lock::path(self.name()), lock.text()));
        }
        self.workspace.write(&edits)
    }
}
