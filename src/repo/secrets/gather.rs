//! Collects the sealed files for a build, and seals those that are missing. Nothing is decrypted,
//! and nothing is written.

use std::collections::HashMap;

use rayon::prelude::*;

use super::states::shared_data_keys;
use super::{Store, Values, origins, reseal, usable};
use crate::repo::progress::Progress;
use crate::repo::workspace::Workspace;
use crate::text::{Finding, Findings, Result, Span, code, digest};
use crate::zone::model::{Secret, SecretRef, Zone};
use crate::zone::sealed::{Gathered, Mismatch, SealedFile, State, with_generation_id};

code! {
    STALE_SECRET {
        name: "stale-secret",
        severity: Error,
        waivable: false,
        finds: "A sealed file differs from the spec in its recipients, name, namespace, keys, \
                type, labels or annotations, or in a `value` that the spec gives.",
        why: "A build cannot decrypt the file to bring it up to date, and the cluster would get \
              the secret as it was.",
        example: "
            # zone.yaml
            projects:
              shop:
                secrets:
                  db: { keys: { username: { value: shop } } }
        ",
        fix: "Run `zonegen secret rekey` with an admin's age key, and commit `secrets/`.",
    }
}

code! {
    UNSEALED_SECRET {
        name: "unsealed-secret",
        severity: Error,
        waivable: false,
        finds: "A declared secret has no sealed file, and this run may not make one, as with \
                `--locked` or a push.",
        why: "Values that are published but never committed would be generated again, and \
              differently, by the next build.",
        example: "
            # zone.yaml
            projects:
              shop:
                secrets:
                  session: { keys: { key: { generate: 32 } } }
            $ zonegen check --locked
        ",
        fix: "Run `zonegen build` or `zonegen secret set`, and commit the new file in `secrets/`.",
    }
}

code! {
    SHARED_DATA_KEY {
        name: "shared-data-key",
        severity: Error,
        waivable: false,
        finds: "Two sealed files are encrypted with the same data key, because one is a copy of \
                the other.",
        why: "Whoever can decrypt one of them can decrypt the other too.",
        example: "
            $ cd secrets/acme/shop && sed s/shop-dev/shop-prod/ dev/db.sops.yaml > prod/db.sops.yaml
            $ zonegen check
        ",
        fix: "Run `zonegen secret rekey`. If the copy was edited by hand and no longer decrypts, \
              give its values to `zonegen secret set`.",
    }
}

code! {
    UNDECLARED_SEALED_FILE {
        name: "undeclared-sealed-file",
        severity: Warning,
        waivable: true,
        finds: "A sealed file belongs to no secret that the spec declares.",
        why: "It is not published, and is not rekeyed when a recipient is removed. After a \
              rename, it holds the values that the new name should get.",
        example: "
            $ cp secrets/acme/shop/dev/db.sops.yaml secrets/acme/shop/dev/old-db.sops.yaml
            $ zonegen check
        ",
        fix: "Delete the file, or after a rename run `zonegen secret mv OLD NEW`.",
    }
}

/// What to do about a secret that has no file. A build treats an add-on that `addons.lock` lacks in
/// the same way.
#[derive(Clone, Copy, PartialEq)]
pub enum Sealing {
    /// Seal it, with values from the origins that the spec names.
    Allowed,
    /// Report it.
    Locked,
}

/// The sealed file of each secret. One that cannot be used is reported in `findings`.
pub fn gather(
    workspace: &Workspace,
    zone: &Zone,
    sealing: Sealing,
    findings: &mut Findings,
) -> Gathered {
    let store = Store::new(workspace, zone);
    let secrets: Vec<&Secret> = zone.secrets().collect();

    let progress = Progress::new("Secrets", secrets.len());
    let files: Vec<(&SecretRef, Result<Found>)> = secrets
        .into_par_iter()
        .map(|secret| {
            let found = find_or_seal(&store, secret, sealing);
            progress.step();
            (&secret.reference, found)
        })
        .collect();
    let originals = originals_of_copies(&files);

    let mut gathered = Gathered::default();
    for (reference, found) in files {
        let text = match findings.ok_or_report(found) {
            None => continue,
            Some(Found::Fresh { text, doubts }) => {
                findings.extend(doubts);
                gathered.fresh.push(reference.clone());
                text
            }
            Some(Found::Existing { text, span, .. }) => {
                if let Some(original) = originals.get(reference) {
                    findings.push(shared_key_error(original, reference).at(&span));
                }
                text
            }
        };
        gathered.files.insert(reference.clone(), text);
    }

    warn_of_orphans(&store, findings);
    gathered
}

enum Found {
    /// A file that is on disk. Only what is needed of it is kept, since a zone may have many
    /// thousands.
    Existing {
        text: String,
        span: Span,
        fingerprint_digests: Vec<u64>,
    },
    /// Sealed by this build.
    Fresh { text: String, doubts: Vec<Finding> },
}

impl Found {
    fn existing(file: &SealedFile) -> Self {
        Self::Existing {
            text: file.text().to_owned(),
            span: file.document.span.clone(),
            fingerprint_digests: file.fingerprints().map(digest::number).collect(),
        }
    }
}

fn find_or_seal(store: &Store, secret: &Secret, sealing: Sealing) -> Result<Found> {
    match store.state(secret) {
        State::Sealed(file) => Ok(Found::existing(&file)),
        State::Stale(_, mismatches) => Err(stale_error(secret, &mismatches).into()),
        State::Broken(fault) => Err(fault),
        State::Missing if sealing == Sealing::Locked => Err(unsealed_error(store, secret).into()),
        State::Missing => {
            let mut values = Values::new();
            origins::fill_missing(store.workspace, secret, &mut values)?;
            let doubts = usable::doubts(secret, &values);
            let text = with_generation_id(&reseal(store.workspace, secret, values)?);
            Ok(Found::Fresh { text, doubts })
        }
    }
}

/// For each secret whose file has the data key of an earlier one, that earlier secret.
fn originals_of_copies<'a>(
    files: &[(&'a SecretRef, Result<Found>)],
) -> HashMap<&'a SecretRef, &'a SecretRef> {
    let existing = files.iter().filter_map(|(reference, found)| match found {
        Ok(Found::Existing {
            fingerprint_digests,
            ..
        }) => Some((*reference, fingerprint_digests)),
        _ => None,
    });
    shared_data_keys(existing)
        .into_iter()
        .map(|shared| (shared.later, shared.earlier))
        .collect()
}

fn warn_of_orphans(store: &Store, findings: &mut Findings) {
    for orphan in findings.ok_or_report(store.orphans()).unwrap_or_default() {
        let path = store.path(&orphan);
        // Its name says that it is safe to commit, so a file in clear is an error here too.
        if store.is_in_clear(&orphan)
            && let Err(fault) = store.read(&orphan)
        {
            findings.push_error(fault);
            continue;
        }

        let message = format!("{path} is no longer declared");
        let hint = format!("delete it, or after a rename run `zonegen secret mv {orphan} NEW`");
        findings.push(
            UNDECLARED_SEALED_FILE
                .finding(message)
                .in_file(&path, 1)
                .hint(hint),
        );
    }
}

fn stale_error(secret: &Secret, mismatches: &[Mismatch]) -> Finding {
    let reasons: Vec<&str> = mismatches
        .iter()
        .map(|mismatch| mismatch.why.as_str())
        .collect();
    let message = format!(
        "secret {} is stale: {}",
        secret.reference,
        reasons.join("; ")
    );
    let finding = STALE_SECRET
        .finding(message)
        .hint("run `zonegen secret rekey`");

    match mismatches.first() {
        Some(first) => finding.at(&first.span),
        None => finding,
    }
}

fn unsealed_error(store: &Store, secret: &Secret) -> Finding {
    let reference = &secret.reference;
    let hint = format!(
        "run `zonegen build` or `zonegen secret set {reference}`, and commit {}",
        store.path(reference)
    );
    UNSEALED_SECRET
        .finding(format!("secret {reference} is not sealed yet"))
        .at(&secret.name.span)
        .hint(hint)
}

fn shared_key_error(original: &SecretRef, copy: &SecretRef) -> Finding {
    SHARED_DATA_KEY
        .finding(format!("secrets {original} and {copy} share a data key"))
        .hint("one is a copy: run `zonegen secret rekey`")
}
