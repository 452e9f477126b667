//! What an add-on's admission policies demand in tenants' namespaces.

use crate::kube::AdmissionCheck;
use crate::zone::catalog::{self, GuardCheck};
use crate::zone::model::Guards;

pub fn resolve(guards: catalog::Guards) -> Guards {
    Guards {
        registries: guards.registries,
        labels: guards.labels,
        exempt_namespaces: guards.exempt_namespaces,
        checks: guards.checks.into_iter().map(resolve_check).collect(),
    }
}

fn resolve_check(given: GuardCheck) -> AdmissionCheck {
    let variables = given.variables.iter();
    let variables = variables.map(|(name, meaning)| (name.as_str(), meaning.as_str()));
    AdmissionCheck::new(given.kinds, given.check, variables, given.message)
}
