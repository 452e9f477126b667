//! The deletion guard: no deletion without `--allow-delete` or `retired`, and none of a protected
//! environment.

use std::collections::HashSet;

use super::Deletion;
use crate::text::{Finding, code, is_within, on_one_line, redact};
use crate::zone::model::Zone;

code! {
    DELETION_WITHOUT_CONSENT {
        name: "deletion-without-consent",
        severity: Error,
        waivable: false,
        finds: "The build would remove or move something that the target has: a cluster, an \
            environment, an app, an add-on, a secret, or an object that may hold data.",
        why: "Argo CD would delete it or stop managing it, and reverting the commit brings no \
            data back.",
        example: "
            # zone.yaml
            projects: { shop: { environments: { dev: null } } }
        ",
        fix: "Put it back, list it under `retired`, or run the command again with the \
           `--allow-delete` that the message gives.",
    }
}

code! {
    PROTECTED_ENVIRONMENT {
        name: "protected-environment",
        severity: Error,
        waivable: false,
        finds: "The build would remove or move an environment that the target marks as protected.",
        why: "No single change may delete such an environment, even with `--allow-delete`.",
        example: "
            # zone.yaml
            projects: { shop: { environments: { prod: { protected: true } } } }
            $ zonegen build
            # zone.yaml
            projects: { shop: { environments: { prod: null } } }
        ",
        fix: "Put it back and publish a build with `protected: false`. Remove it in a later one.",
    }
}

/// The deletions that the user has agreed to.
#[derive(Clone, Copy)]
pub enum Consent<'a> {
    /// The values of `--allow-delete`. Each covers every name below it, and `all` covers any.
    Named(&'a [String]),
    Everything,
}

impl Deletion {
    fn is_within(&self, name: &str) -> bool {
        let mut own_names = std::iter::once(&self.name).chain(&self.shared_name);
        own_names.any(|own| is_within(own, name))
    }
}

impl Consent<'_> {
    fn covers(self, deletion: &Deletion) -> bool {
        let Self::Named(names) = self else {
            return true;
        };
        let is_named = names
            .iter()
            .any(|name| name == "all" || deletion.is_within(name.trim_end_matches('/')));
        is_named || deletion.retired.is_some()
    }
}

/// The reason of the entry of `retired` that consents to the deletion. Where one says to keep the
/// workloads, none consents to more than that.
pub(super) fn retirement_of(deletion: &Deletion, zone: &Zone) -> Option<String> {
    let entry = match zone.letting_go(&deletion.name) {
        Some(entry) if deletion.is_let_go => entry,
        Some(_) => return None,
        None => {
            let mut entries = zone.retired.iter();
            entries.find(|entry| deletion.is_within(&entry.name))?
        }
    };
    Some(redact(&on_one_line(&entry.reason)))
}

/// Why a build with these deletions and this consent must stop.
pub fn deletion_refusals(deletions: &[Deletion], consent: Consent) -> Vec<Finding> {
    let mut protected = Vec::new();
    let mut without_consent = Vec::new();
    for deletion in deletions {
        if deletion.is_protected {
            protected.push(deletion);
        } else if !consent.covers(deletion) {
            without_consent.push(deletion);
        }
    }

    let mut refusals = Vec::new();
    if !protected.is_empty() {
        refusals.push(protected_error(&protected));
    }
    if !without_consent.is_empty() {
        refusals.push(missing_consent_error(&without_consent));
    }
    refusals
}

fn protected_error(deletions: &[&Deletion]) -> Finding {
    let listed = list(deletions);
    PROTECTED_ENVIRONMENT
        .finding(format!(
            "this build would remove a protected environment:{listed}"
        ))
        .hint("put it back, publish a build with `protected: false`, and only then remove it")
}

fn missing_consent_error(deletions: &[&Deletion]) -> Finding {
    let mut hint = "if that is meant, run it again with".to_owned();
    let mut named = HashSet::new();
    for deletion in deletions {
        let flag = deletion.consenting_flag();
        if named.insert(flag.clone()) {
            hint += &format!(" {flag}");
        }
    }

    DELETION_WITHOUT_CONSENT
        .finding(format!("this build would delete:{}", list(deletions)))
        .hint(hint)
}

fn list(deletions: &[&Deletion]) -> String {
    deletions
        .iter()
        .map(|deletion| format!("\n  {}", on_one_line(&deletion.description)))
        .collect()
}
