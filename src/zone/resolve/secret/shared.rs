//! The zone's `secrets`. Each is sealed once, for the clusters on which `sharedSecrets` names it, and
//! each of those namespaces gets a copy of the file.

use super::{Destination, Secrets, add_recipients};
use crate::text::{Findings, Text, code};
use crate::zone::model::{Consumer, Owner, Secret, Zone};
use crate::zone::resolve::Context;
use crate::zone::resolve::collisions::NAME_COLLISION;
use crate::zone::resolve::environment::Scope;
use crate::zone::spec;

code! {
    UNKNOWN_SHARED_SECRET {
        name: "unknown-shared-secret",
        severity: Error,
        waivable: false,
        finds: "`sharedSecrets` names a secret that is not under the zone's `secrets`.",
        why: "The pods that need it would never start.",
        example: "
            # zone.yaml
            sharedSecrets: [registry]
        ",
        fix: "Correct the name, or declare it under `secrets` at the top of zone.yaml.",
    }
}

/// The zone's secrets, so far for its admins alone.
pub fn declare(context: &Context, findings: &mut Findings) -> Secrets {
    let destination = Destination {
        context,
        recipients: &context.admins,
        namespace: "",
        owner: Owner::Zone,
    };
    Secrets::of_one_level(&destination, &context.spec.secrets, findings)
}

pub fn check_names(zone: &spec::Zone, names: &[Text], findings: &mut Findings) {
    for name in names.iter().filter(|name| zone.secrets.get(name).is_none()) {
        let message = format!("the zone has no secret `{}`", name.escape_debug());
        let unknown = UNKNOWN_SHARED_SECRET.finding(message).at(&name.span);
        findings.push(unknown.suggest(name, zone.secrets.names()));
    }
}

/// Adds those that any level names to an environment's own `secrets`.
pub fn add_copies(scope: &Scope, namespace: &str, secrets: &mut Secrets, findings: &mut Findings) {
    let shared = &scope.context.shared_secrets;
    let mut names = Vec::from_iter(
        scope
            .settings
            .iter()
            .flat_map(|level| &level.shared_secrets),
    );
    names.sort_by_key(|name| name.as_str());
    names.dedup_by_key(|name| name.value.clone());

    for name in names {
        if let Some(own) = secrets.declaration_of(name) {
            findings.push(
                NAME_COLLISION
                    .finding(format!("this namespace gets the zone's secret `{name}`"))
                    .at(&own.span)
                    .also(&name.span, "shared here")
                    .hint("give its own secret another name"),
            );
        } else if let Some(original) = shared.sealed_named(name) {
            secrets.sealed.push(Secret {
                namespace: namespace.to_owned(),
                ..original.clone()
            });
        } else if let Some(external) = shared.external_named(name) {
            secrets.external.push(external.clone());
        }
    }
}

impl Secrets {
    fn sealed_named(&self, name: &str) -> Option<&Secret> {
        self.sealed.iter().find(|secret| secret.name.value == name)
    }

    fn external_named(&self, name: &str) -> Option<&Text> {
        self.external.iter().find(|secret| secret.value == name)
    }

    /// The name of a sealed or an external secret, as the spec declares it.
    fn declaration_of(&self, name: &str) -> Option<&Text> {
        let sealed = self.sealed_named(name).map(|secret| &secret.name);
        sealed.or_else(|| self.external_named(name))
    }
}

/// Adds the keys of the clusters that get each secret, to the originals and to their copies. A secret
/// that no one could decrypt waits for its first namespace.
pub fn distribute(mut originals: Vec<Secret>, zone: &mut Zone) {
    for original in &mut originals {
        original.consumers = consumers(original, zone);
        for consumer in &original.consumers {
            add_recipients(&mut original.recipients, &consumer.recipients);
        }

        let secrets = zone
            .environments
            .iter_mut()
            .flat_map(|environment| &mut environment.secrets);
        for copy in secrets.filter(|secret| secret.reference == original.reference) {
            copy.recipients.clone_from(&original.recipients);
        }
    }
    originals.retain(|secret| !secret.recipients.is_empty());
    zone.shared_secrets = originals;
}

fn consumers(original: &Secret, zone: &Zone) -> Vec<Consumer> {
    let mut consumers = Vec::new();
    for cluster in &zone.clusters {
        let first = zone.environments.iter().find(|environment| {
            let mut secrets = environment.secrets.iter();
            environment.cluster == cluster.index
                && secrets.any(|secret| secret.reference == original.reference)
        });
        consumers.extend(first.map(|environment| Consumer {
            environment: environment.reference(),
            cluster: cluster.name.to_string(),
            recipients: cluster.own_recipients.clone(),
        }));
    }
    consumers
}
