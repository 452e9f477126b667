//! The guard of secrets: compares each sealed file of a build with the one that the target has.

use std::collections::{HashMap, HashSet};

use super::{FileChange, Group, Plan};
use crate::compile::layout::{Part, is_sealed_file};
use crate::text::{Finding, Source, code, error};
use crate::zone::model::{Secret, Zone};
use crate::zone::sealed::{self, Gathered, SealedFile};

code! {
    DATA_KEY_NOT_ROTATED {
        name: "data-key-not-rotated",
        severity: Error,
        waivable: false,
        finds: "A sealed file lacks a recipient that the target's copy has, but it is still \
            encrypted with the same data key.",
        why: "The old copy stays in git, so that recipient can get the data key and read any \
            later value.",
        example: "
            # Give the target's copy other recipients, as if the spec's had since lost them.
            $ sed -i s/age1/age1x/ out/acme/zone-acme/environments/shop/*/dev/namespace/secret-*
            $ git -C out/acme -c user.name=me -c user.email=me@example.com commit -am Edit
            $ zonegen check
        ",
        fix: "Run `zonegen secret rekey`, which encrypts the values with a new data key.",
    }
}

/// Where a Secret is. Its reference in the spec may change while this stays the same.
#[derive(PartialEq, Eq, Hash)]
struct Address<'a> {
    cluster: &'a str,
    namespace: String,
    name: String,
}

/// The Secrets whose files the build replaces or removes. Each has the ID that marks its file in
/// the target, if a build generated its values.
type Replaced<'a> = HashMap<Address<'a>, Option<&'a str>>;

impl Plan<'_> {
    /// Refuses new values for a Secret that the target holds, and a recipient that was removed
    /// without a new data key. With `may_roll_back`, a file that an earlier build generated may
    /// replace the target's.
    pub fn secret_refusals(
        &self,
        zone: &Zone,
        secrets: &Gathered,
        may_roll_back: bool,
    ) -> Vec<Finding> {
        let mut refusals = Vec::new();
        let mut replaced = Replaced::new();
        for group in &self.groups {
            let cluster = match group.part {
                Part::Environment { cluster, .. } | Part::Addon { cluster, .. } => cluster,
                _ => &zone.argocd_cluster().name,
            };
            for file in group.changed_files {
                let Some(old) = read_sealed(&file.path, file.old.as_deref()) else {
                    continue;
                };
                if let Err(refusal) = check_data_key(group, file, &old) {
                    refusals.push(refusal);
                }

                let (namespace, name) = old.name();
                let namespace = match namespace {
                    "" => namespace_of(group.part, zone),
                    named => named,
                };
                let generation = file.old.as_deref().and_then(sealed::generation_id);
                replaced.insert(Address::new(cluster, namespace, name), generation);
            }
        }

        if !replaced.is_empty() {
            refusals.extend(refuse_accidental_values(
                zone,
                secrets,
                &replaced,
                may_roll_back,
            ));
        }

        // Each copy of a shared secret has the same fault.
        let mut said = HashSet::new();
        refusals.retain(|refusal| said.insert(refusal.message.clone()));
        refusals
    }
}

/// Where Argo CD puts a file that names no namespace. Empty if the part is no longer declared.
fn namespace_of<'a>(part: Part, zone: &'a Zone) -> &'a str {
    let Part::Environment { project, name, .. } = part else {
        return "";
    };
    let environments = &zone.environments;
    let position = environments.binary_search_by_key(&(project, name), |environment| {
        (environment.project.as_str(), environment.name.as_str())
    });
    position.map_or("", |position| &environments[position].namespace)
}

impl<'a> Address<'a> {
    fn new(cluster: &'a str, namespace: &str, name: &str) -> Self {
        Self {
            cluster,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
        }
    }
}

/// `None` if the file is absent or is no sealed file. A file that a hand edit has broken is `None`
/// too, so that a build can overwrite it like any other drift.
fn read_sealed(path: &str, text: Option<&str>) -> Option<SealedFile> {
    if !is_sealed_file(path) {
        return None;
    }
    SealedFile::read(Source::new(path, text?)).ok()
}

/// Refuses a file that has lost a recipient and kept its data key.
fn check_data_key(group: &Group, file: &FileChange, old: &SealedFile) -> Result<(), Finding> {
    let new_text = group.files.get(&file.path).map(String::as_str);
    let Some(new) = read_sealed(&file.path, new_text) else {
        return Ok(());
    };
    if old.recipients().is_subset(&new.recipients()) || !share_data_key(old, &new) {
        return Ok(());
    }

    let reference = match new.name() {
        ("", _) => new.sealed_as(),
        (_, name) => format!("{}/{name}", group.part.name()),
    };
    Err(DATA_KEY_NOT_ROTATED
        .finding(format!(
            "secret {reference} lost a recipient, who still knows its data key"
        ))
        .hint(format!("run `zonegen secret rekey {reference}`")))
}

fn share_data_key(old: &SealedFile, new: &SealedFile) -> bool {
    old.fingerprints()
        .any(|fingerprint| new.fingerprints().any(|other| other == fingerprint))
}

/// Refuses values that a build generated, this one or an earlier one, for Secrets that already have
/// other values in the target.
fn refuse_accidental_values(
    zone: &Zone,
    secrets: &Gathered,
    replaced: &Replaced,
    may_roll_back: bool,
) -> Vec<Finding> {
    let sealed_just_now: HashSet<_> = secrets.fresh.iter().collect();
    let mut refusals = Vec::new();
    for cluster in &zone.clusters {
        for secret in zone.secrets_on(cluster) {
            let address = Address::new(&cluster.name, &secret.namespace, &secret.name);
            let Some(old_generation) = replaced.get(&address) else {
                continue;
            };

            let new_text = secrets.files.get(&secret.reference);
            let new_generation = new_text.and_then(|text| sealed::generation_id(text));
            if sealed_just_now.contains(&secret.reference) {
                refusals.push(sealed::lost_file_error(secret, "the target"));
            } else if !may_roll_back
                && new_generation.is_some()
                && new_generation != *old_generation
            {
                refusals.push(generated_twice_error(secret));
            }
        }
    }
    refusals
}

/// The error for a secret that was generated a second time. A build with no preview cannot know
/// that a missing file was lost, so the mistake shows only when its result is published.
fn generated_twice_error(secret: &Secret) -> Finding {
    let reference = &secret.reference;
    error(format!(
        "secret {reference} was generated again by a build, but the target has other values for it"
    ))
    .at(&secret.name.span)
    .hint(format!(
        "restore the file that the target has; \
         for new values, run `zonegen secret set {reference}`; \
         to go back to older ones, add --allow-rollback"
    ))
}
