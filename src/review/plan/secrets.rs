//! Sealed files as the target has them and as it would get them.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::{Part, Plan};
use crate::kube::Manifest;
use crate::sops::ENCRYPTED_KEYS;
use crate::text::{Finding, Source, error};
use crate::zone::model::{Secret, Zone};
use crate::zone::sealed::{Gathered, SealedFile, draw_of};

/// The keys of a Secret or a SopsSecret.
pub fn keys(body: &Value) -> Vec<&str> {
    let holders = body["spec"]["secretTemplates"].items().iter().chain([body]);
    holders
        .flat_map(|holder| {
            ENCRYPTED_KEYS
                .iter()
                .flat_map(|field| holder[field].entries())
        })
        .map(|(key, _)| key.as_str())
        .collect()
}

pub fn recipients(body: &Value) -> Vec<&str> {
    body["sops"]["age"]
        .items()
        .iter()
        .map(|entry| entry["recipient"].text())
        .collect()
}

impl Plan<'_> {
    /// Refuses new values for a Secret that the target holds, and a recipient removed without a new data key.
    /// With `may_go_back`, a file that an earlier build sealed may replace the target's.
    pub fn secret_refusals(
        &self,
        zone: &Zone,
        secrets: &Gathered,
        may_go_back: bool,
    ) -> Vec<Finding> {
        let (mut refusals, mut held) = (Vec::new(), HashMap::new());
        for group in &self.groups {
            let cluster = match group.part {
                Part::Environment { cluster, .. } | Part::Addon { cluster, .. } => cluster,
                _ => &zone.argocd_cluster().name,
            };
            for change in group
                .changes
                .iter()
                .filter(|change| change.path.ends_with(".sops.yaml"))
            {
                let read =
                    |text: Option<&String>| SealedFile::read(Source::new(&change.path, text?)).ok();
                let Some(old) = read(change.old.as_ref()) else {
                    continue;
                };
                let identity = (cluster, old.name().0.to_owned(), old.name().1.to_owned());
                held.insert(identity, change.old.as_deref().and_then(draw_of));
                if let Some(new) = read(group.files.get(&change.path))
                    && !old.recipients().is_subset(&new.recipients())
                    && old
                        .fingerprints()
                        .any(|it| new.fingerprints().any(|other| it == other))
                {
                    let reference = format!("{}/{}", group.part.name(), new.name().1);
                    let kept = error(format!(
                        "secret {reference} lost a recipient, who still knows its data key"
                    ));
                    refusals.push(kept.hint(format!("run `zonegen secret rekey {reference}`")));
                }
            }
        }
        if held.is_empty() {
            return refusals;
        }
        let fresh: HashSet<_> = secrets.fresh.iter().collect();
        for cluster in &zone.clusters {
            for secret in zone.secrets_on(cluster) {
                let identity = (
                    cluster.name.as_str(),
                    secret.namespace.clone(),
                    secret.name.value.clone(),
                );
                let Some(old) = held.get(&identity) else {
                    continue;
                };
                let new = secrets
                    .files
                    .get(&secret.reference)
                    .and_then(|text| draw_of(text));
                if fresh.contains(&secret.reference) {
                    refusals.push(crate::zone::sealed::lost(secret, "the target"));
                } else if !may_go_back && new.is_some() && new != *old {
                    refusals.push(sealed_anew(secret));
                }
            }
        }
        refusals
    }
}

/// A build with no preview at hand cannot know that a missing file was lost, and seals the secret again.
fn sealed_anew(secret: &Secret) -> Finding {
    let reference = &secret.reference;
    let hint = format!(
        "restore the file that the target has; for new values, run `zonegen secret set {reference}`; \
         to go back to older ones, add --allow-rollback"
    );
    error(format!(
        "secret {reference} was sealed anew by a build, but the target has other values for it"
    ))
    .at(&secret.name.span)
    .hint(hint)
}
