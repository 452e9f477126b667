//! Rules: judgements that hold for any manifests, whoever wrote them. `zonegen lint` runs them on
//! a rendered chart, `zonegen verify` on a whole namespace, and every build on what zonegen puts in
//! one. Checks that need to know of overlays are in `compile::check`.
//!
//! Each family of codes has a file, which holds its codes, their entries in the manual, and their
//! checks. To add a rule, declare its code there, write its check below that, and call the check
//! from the function at the top of the same file. `pod_security`, `connections` and `server` are
//! folders, whose headers say where their checks go. `server` judges each object by itself, and is
//! called apart from [`lint`].

// The families
mod app_project;
mod connections;
mod guards;
mod hooks;
mod limit_range;
mod missing;
mod network_policy;
mod pod_security;
mod quota;
pub mod server;
mod tenant_rules;

// What they work with
mod document;
mod field;
mod index;
mod install;
mod needs;
mod operators;
mod order;
mod report;
mod surroundings;

pub use connections::{Network, outside_addresses, routed_services};
pub use document::{INVALID_MANIFEST, LintedManifest};
pub use hooks::deleted_at_each_sync;
pub use missing::MISSING_SECRET;
pub use operators::pods_of as operated_pods;
pub use quota::OVER_QUOTA;
pub use report::Located;
pub use surroundings::{Extent, Holder, Neighbours, Surroundings};
pub use tenant_rules::{CONFIGMAP_CREDENTIAL, credential_keys};

use install::Install;
use report::LintReport;

use crate::text::{Code, Finding};

/// What every rule finds in manifests that are applied together, in the order of the manifests.
pub fn lint<'a>(
    manifests: impl IntoIterator<Item = &'a (impl Located + 'a)>,
    surroundings: &'a Surroundings,
) -> Vec<Finding> {
    let install = Install::new(manifests, surroundings);
    let mut report = LintReport::default();
    let is_for_tenants = !matches!(surroundings.holder, Holder::Addon(_));

    for workload in &install.workloads {
        if !install.judges(&workload.resource) {
            // A build has not seen the chart that a migration may need something of.
            hooks::check_dependencies_in_time(workload, &install, &mut report);
            continue;
        }
        pod_security::check_workload(workload, &install, &mut report);
        if is_for_tenants {
            tenant_rules::check_workload(workload, &mut report);
        }
        guards::check_workload(workload, &install, &mut report);
        hooks::check_workload(workload, &install, &mut report);
        network_policy::check_workload(workload, &install, &mut report);
        limit_range::check_workload(workload, &install, &mut report);
    }
    for resource in &install.resources {
        if !install.judges(resource) {
            continue;
        }
        hooks::check_resource(resource, &mut report);
        pod_security::check_resource(resource, &mut report);
        if is_for_tenants {
            tenant_rules::check_resource(resource, &mut report);
        }
        guards::check_resource(resource, &install, &mut report);
        network_policy::check_resource(resource, &install, &mut report);
        app_project::check_resource(resource, &install, &mut report);
    }
    quota::check(&install, &mut report);
    connections::check(&install, &mut report);
    if surroundings.is_whole_namespace() {
        missing::check(&install, &mut report);
    }

    report.into_findings()
}

/// The namespace as the pods of other namespaces meet it.
pub fn network<'a>(
    manifests: impl IntoIterator<Item = &'a (impl Located + 'a)>,
    surroundings: &'a Surroundings,
) -> Network {
    Network::of(&Install::new(manifests, surroundings))
}

/// Whether a finding of this code says that the spec lacks a line, and not that a chart is at fault.
pub fn is_for_the_spec(code: &Code) -> bool {
    let family = code.module.strip_prefix(module_path!()).unwrap_or_default();
    ["::connections", "::missing", "::quota"]
        .iter()
        .any(|start| family.starts_with(start))
}

/// The codes of these rules that can be waived.
pub fn codes() -> Vec<&'static Code> {
    let mut codes = Code::all();
    codes.retain(|code| code.module.starts_with(module_path!()) && code.waivable);
    codes
}
