//! `secrets/<zone>/`, which works like a lock file: what is there is kept, and what is missing is sealed once.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use rayon::prelude::*;

use super::{Values, draw, seal};
use crate::repo::progress::Progress;
use crate::repo::workspace::Workspace;
use crate::text::{Findings, Result, Span, error, warning};
use crate::zone::model::{Secret, Zone};
use crate::zone::sealed::{Fault, Gathered, SealedFile, State, mark_draw};

const EXTENSION: &str = ".sops.yaml";

pub fn path(zone: &str, reference: &str) -> String {
    format!("secrets/{zone}/{reference}{EXTENSION}")
}

/// The sealed file with this reference, if there is one.
pub fn read(workspace: &Workspace, zone: &str, reference: &str) -> Result<Option<SealedFile>> {
    let path = path(zone, reference);
    workspace
        .exists(&path)
        .then(|| SealedFile::read(workspace.read(&path)?))
        .transpose()
}

fn state(workspace: &Workspace, zone: &str, secret: &Secret) -> State {
    match read(workspace, zone, &secret.reference) {
        Err(fault) => State::Broken(fault),
        Ok(None) => State::Missing,
        Ok(Some(file)) => match file.faults(secret) {
            faults if faults.is_empty() => State::Sealed(file),
            faults => State::Stale(file, faults),
        },
    }
}

/// The state of every secret. Files that share a data key are stale, as rekeying parts them.
pub fn states<'a>(workspace: &Workspace, zone: &'a Zone) -> Vec<(&'a Secret, State)> {
    let secrets: Vec<&Secret> = zone.secrets().collect();
    let states: Vec<State> = secrets
        .par_iter()
        .map(|secret| state(workspace, &zone.name, secret))
        .collect();
    let twins = twins(
        states
            .iter()
            .map(|state| state.file().into_iter().flat_map(SealedFile::fingerprints)),
    );
    let judge = |(index, state)| match (state, twins.get(&index)) {
        (State::Sealed(file), Some(twin)) => {
            let why = format!("it shares a data key with {}", secrets[*twin].reference);
            let span = file.document.span.clone();
            State::Stale(file, vec![Fault { why, span }])
        }
        (state, _) => state,
    };
    secrets
        .iter()
        .copied()
        .zip(states.into_iter().enumerate().map(judge))
        .collect()
}

/// For each file that has a fingerprint in common with others, one of those: an earlier one if there is any.
/// Files are known by their position.
fn twins<T: Hash + Eq>(
    files: impl Iterator<Item = impl IntoIterator<Item = T>>,
) -> HashMap<usize, usize> {
    let (mut owners, mut twins) = (HashMap::new(), HashMap::new());
    for (index, fingerprints) in files.enumerate() {
        for other in fingerprints
            .into_iter()
            .filter_map(|it| owners.insert(it, index))
            .filter(|it| *it != index)
        {
            twins.insert(index, other);
            twins.entry(other).or_insert(index);
        }
    }
    twins
}

/// The references of the files that no secret of the spec claims.
pub fn orphans(workspace: &Workspace, zone: &Zone) -> Result<Vec<String>> {
    let declared: HashSet<&str> = zone
        .secrets()
        .map(|secret| secret.reference.as_str())
        .collect();
    let files = workspace.files(&format!("secrets/{}", zone.name))?;
    let references = files.iter().filter_map(|file| file.strip_suffix(EXTENSION));
    Ok(references
        .filter(|reference| !declared.contains(reference))
        .map(str::to_owned)
        .collect())
}

/// What to do about a secret that has no file.
#[derive(Clone, Copy, PartialEq)]
pub enum Sealing {
    Allowed,
    Locked,
}

enum Found {
    /// The text, where it is, and digests of its fingerprints.
    Kept(String, Span, Vec<u64>),
    Fresh(String),
}

pub fn gather(
    workspace: &Workspace,
    zone: &Zone,
    sealing: Sealing,
    findings: &mut Findings,
) -> Gathered {
    let secrets: Vec<&Secret> = zone.secrets().collect();
    let progress = Progress::new("Secrets", secrets.len());
    let one = |secret: &&Secret| {
        find(workspace, &zone.name, secret, sealing).inspect(|_| progress.step())
    };
    let found: Vec<Result<Found>> = secrets.par_iter().map(one).collect();
    let twins = twins(found.iter().map(|found| match found {
        Ok(Found::Kept(_, _, fingerprints)) => &fingerprints[..],
        _ => &[],
    }));
    let mut gathered = Gathered::default();
    for (index, (secret, found)) in secrets.iter().zip(found).enumerate() {
        let text = match findings.keep(found) {
            None => continue,
            Some(Found::Fresh(text)) => {
                gathered.fresh.push(secret.reference.clone());
                text
            }
            Some(Found::Kept(text, span, _)) => {
                if let Some(other) = twins
                    .get(&index)
                    .filter(|other| **other < index)
                    .map(|it| &secrets[*it].reference)
                {
                    let shared = error(format!(
                        "secrets {other} and {} share a data key",
                        secret.reference
                    ))
                    .at(&span);
                    findings.push(shared.hint("one is a copy: run `zonegen secret rekey`"));
                }
                text
            }
        };
        gathered.files.insert(secret.reference.clone(), text);
    }
    for orphan in findings.keep(orphans(workspace, zone)).unwrap_or_default() {
        let hint = format!("delete it, or after a rename run `zonegen secret mv {orphan} NEW`");
        findings.push(
            warning(format!(
                "{} is no longer declared",
                path(&zone.name, &orphan)
            ))
            .hint(hint),
        );
    }
    gathered
}

fn find(workspace: &Workspace, zone: &str, secret: &Secret, sealing: Sealing) -> Result<Found> {
    let reference = &secret.reference;
    match state(workspace, zone, secret) {
        State::Sealed(file) => {
            let fingerprints = file
                .fingerprints()
                .map(crate::text::digest::number)
                .collect();
            Ok(Found::Kept(
                file.text().to_owned(),
                file.document.span.clone(),
                fingerprints,
            ))
        }
        State::Broken(fault) => Err(fault),
        State::Stale(_, faults) => {
            let why: Vec<&str> = faults.iter().map(|fault| fault.why.as_str()).collect();
            let stale = error(format!("secret {reference} is stale: {}", why.join("; ")))
                .hint("run `zonegen secret rekey`");
            Err(faults
                .iter()
                .take(1)
                .fold(stale, |stale, fault| stale.at(&fault.span))
                .into())
        }
        State::Missing if sealing == Sealing::Locked => {
            let hint = format!(
                "run `zonegen build` or `zonegen secret set {reference}`, and commit {}",
                path(zone, reference)
            );
            Err(error(format!("secret {reference} is not sealed yet"))
                .at(&secret.name.span)
                .hint(hint)
                .into())
        }
        State::Missing => {
            let mut values = Values::new();
            draw(workspace, secret, &mut values)?;
            seal(secret, &values).map(|text| Found::Fresh(mark_draw(&text)))
        }
    }
}
