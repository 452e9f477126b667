//! The state of every secret of a zone, including what only a comparison of their files shows.

use std::collections::HashMap;
use std::hash::Hash;

use rayon::prelude::*;

use super::Store;
use crate::repo::workspace::Workspace;
use crate::zone::model::{Secret, SecretRef, Zone};
use crate::zone::sealed::{Mismatch, State};

/// Each declared secret with its state. Files that share a data key count as stale, so that
/// `secret rekey` gives each a key of its own.
pub fn states<'a>(workspace: &Workspace, zone: &'a Zone) -> Vec<(&'a Secret, State)> {
    let store = Store::new(workspace, zone);
    let secrets: Vec<&Secret> = zone.secrets().collect();
    let states: Vec<(&Secret, State)> = secrets
        .into_par_iter()
        .map(|secret| (secret, store.state(secret)))
        .collect();

    let files = states
        .iter()
        .filter_map(|(secret, state)| Some((&secret.reference, state.file()?.fingerprints())));
    let mut shares_key_with = HashMap::new();
    for SharedKey { earlier, later } in shared_data_keys(files) {
        shares_key_with.insert(later, earlier);
        shares_key_with.entry(earlier).or_insert(later);
    }

    let mut judged = Vec::with_capacity(states.len());
    for (secret, state) in states {
        match shares_key_with.get(&secret.reference) {
            Some(other) => judged.push((secret, stale_for_shared_key(state, other))),
            None => judged.push((secret, state)),
        }
    }
    judged
}

/// Marks a file as stale for sharing a data key with `other`. A file that is stale already keeps
/// its own reasons.
fn stale_for_shared_key(state: State, other: &SecretRef) -> State {
    let State::Sealed(file) = state else {
        return state;
    };
    let mismatch = Mismatch {
        why: format!("it shares a data key with {other}"),
        span: file.document.span.clone(),
    };
    State::Stale(file, vec![mismatch])
}

/// Two secrets whose files have the same data key, because one is a copy of the other.
pub struct SharedKey<'a> {
    pub earlier: &'a SecretRef,
    pub later: &'a SecretRef,
}

/// The pairs of secrets that share a data key. `files` gives each secret with its file's
/// fingerprints, or digests of them. A pair is listed once for each fingerprint that it has in
/// common.
pub fn shared_data_keys<'a, Fingerprints>(
    files: impl Iterator<Item = (&'a SecretRef, Fingerprints)>,
) -> Vec<SharedKey<'a>>
where
    Fingerprints: IntoIterator<Item: Hash + Eq>,
{
    let mut last_seen_in = HashMap::new();
    let mut shared = Vec::new();
    for (later, fingerprints) in files {
        for fingerprint in fingerprints {
            if let Some(earlier) = last_seen_in.insert(fingerprint, later)
                && earlier != later
            {
                shared.push(SharedKey { earlier, later });
            }
        }
    }
    shared
}
