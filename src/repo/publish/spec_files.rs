//! The files that a build adds to the spec repository: newly sealed secrets, and `addons.lock`.
//! They are worked out in memory, and written only once the guards have passed. And whether
//! git has all that a build reads there.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use path_slash::PathExt;
use secrecy::zeroize::Zeroizing;

use super::Build;
use crate::compile::Compiler;
use crate::repo::disk;
use crate::repo::git::{SpecRepository, SpecState};
use crate::repo::secrets::{self, Sealing};
use crate::repo::workspace::{FileEdit, Undo, Workspace};
use crate::text::{
    Finding, Findings, Result, code, is_credential_name, is_within, quoted, warning,
};
use crate::zone::catalog::Lock;
use crate::zone::model::{Origin, Zone};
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

code! {
    IGNORED_BY_GIT {
        name: "ignored-by-git",
        severity: Warning,
        waivable: true,
        finds: "git ignores a file that a build reads, such as a sealed file or `addons.lock`.",
        why: "It never gets committed, so any other checkout builds without it, and generates \
            its secrets anew.",
        example: "
            $ git init --quiet && echo secrets/ > .gitignore
            $ zonegen check
        ",
        fix: "Remove the pattern that `git check-ignore --verbose` shows, and commit the files. \
            Sealed files are encrypted, and belong in git.",
    }
}

code! {
    SECRET_SOURCE_IN_GIT {
        name: "secret-source-in-git",
        severity: Warning,
        waivable: true,
        finds: "A password or a private key comes from a file of the spec repository that git \
            does not ignore: a `file` in the spec, or one that a command was given.",
        why: "The file is in clear, so committing it undoes the encryption of the sealed one.",
        example: "
            # zone.yaml
            projects: { shop: { secrets: { mail: { keys: { password: { file: mail.txt } } } } } }
            # mail.txt
            correct-horse
        ",
        fix: "Delete the file once it is sealed, or add it to `.gitignore`. If it was committed, \
            choose a new value.",
    }
}

/// The files and folders that a build depends on, once all have been read. A folder stands for the
/// files that may have been deleted from it.
pub fn inputs(workspace: &Workspace, zone: &str, secrets: &Gathered) -> BTreeSet<String> {
    let mut inputs = workspace.take_paths_read();
    inputs.insert(format!("zones/{zone}"));
    for reference in &secrets.fresh {
        inputs.insert(sealed::path(zone, reference));
    }
    inputs
}

pub fn warn_of_ignored(workspace: &Workspace, inputs: &BTreeSet<String>, findings: &mut Findings) {
    let ignored = SpecRepository::of(workspace).ignored(inputs);
    let Some(first) = ignored.first() else {
        return;
    };
    let more = match ignored.len() - 1 {
        0 => String::new(),
        others => format!(" and {others} more"),
    };
    let message =
        format!("git ignores {first}{more}, so files that the build reads are not committed");
    let hint = "remove the pattern that `git check-ignore --verbose` shows, and commit the files";
    findings.push(IGNORED_BY_GIT.finding(message).in_file(first, 1).hint(hint));
}

pub fn warn_of_clear_sources(workspace: &Workspace, zone: &Zone, findings: &mut Findings) {
    let mut sources = BTreeMap::new();
    for (key, origin) in zone.secrets().flat_map(|secret| &secret.keys) {
        let is_secret = is_credential_name(key) || key.ends_with(".key");
        if let Origin::File(path) = &origin.value
            && is_secret
            && let Ok(real) = workspace.confine(path)
            && real.is_file()
            && let Ok(inside) = real.strip_prefix(workspace.root())
        {
            sources.insert(inside.to_slash_lossy().into_owned(), &origin.span);
        }
    }
    if sources.is_empty() {
        return;
    }

    let ignored = SpecRepository::of(workspace).ignored(&sources.keys().cloned().collect());
    for (path, span) in sources {
        if !ignored
            .iter()
            .any(|folder| is_within(&path, folder.trim_end_matches('/')))
        {
            findings.push(clear_source_warning(&path).at(span));
        }
    }
}

/// The warning, if a file of secrets that a command has read would go into the spec's next commit.
pub fn check_clear_input(workspace: &Workspace, path: &Path) -> Option<Finding> {
    let real = dunce::canonicalize(path).ok()?;
    if !real.is_file() || !SpecRepository::of(workspace).would_commit(&real) {
        return None;
    }

    let shown = real.strip_prefix(workspace.root()).unwrap_or(&real);
    let name = shown.display().to_string();
    let bytes = Zeroizing::new(disk::read_file(&real, &name).ok()?);
    let text = String::from_utf8_lossy(&bytes);
    let is_encrypted = text.contains("ENC[AES256_GCM,");
    let is_certificate = text.starts_with("-----BEGIN CERT") && !text.contains("PRIVATE KEY");
    if is_encrypted || is_certificate {
        return None;
    }
    Some(clear_source_warning(&name).in_file(&name, 1))
}

fn clear_source_warning(path: &str) -> Finding {
    SECRET_SOURCE_IN_GIT
        .finding(format!(
            "{path} holds a secret in clear, and git does not ignore it"
        ))
        .hint("once it is sealed, delete it or move it away; or add it to .gitignore")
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

    let spec = SpecRepository::of(workspace);
    if let Some(cause) = spec.fault() {
        let message = format!(
            "cannot tell whether the secrets to seal are new or were lost, \
             since git cannot read the spec repository:\n{cause}"
        );
        findings.push(warning(message).hint("make `git status` work there"));
    }

    let committed = spec.sealed_files(&zone.name);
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

    /// The spec's commit, and whether the build's inputs are all in it.
    pub(super) fn spec_state(&self) -> Option<SpecState> {
        SpecRepository::of(self.workspace).state(&self.inputs)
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
