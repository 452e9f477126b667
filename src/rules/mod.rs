//! Rules: judgements that hold for any manifests, whoever wrote them. `zonegen lint` runs them on
//! a rendered chart, and every build on what zonegen puts in a namespace. Checks that need to know
//! of zones or overlays are in `compile::check`.
//!
//! Each family of codes has a file, which holds its codes, their entries in the manual, and their
//! checks. To add a rule, declare its code there, write its check below that, and call the check
//! from the function at the top of the same file. `pod_security` is a folder, whose header says
//! where its controls go. So is `server`, which judges each object by itself and is called apart.

// The families
mod app_project;
mod guards;
mod hooks;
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
mod order;
mod report;

pub use document::{INVALID_MANIFEST, LintedManifest};
pub use hooks::deleted_at_each_sync;
pub use install::Surroundings;
pub use report::Located;
pub use tenant_rules::CONFIGMAP_CREDENTIAL;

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

    for workload in &install.workloads {
        pod_security::check_workload(workload, &install, &mut report);
        tenant_rules::check_workload(workload, &mut report);
        guards::check_workload(workload, &install, &mut report);
        hooks::check_workload(workload, &install, &mut report);
        network_policy::check_workload(workload, &install, &mut report);
    }
    for resource in &install.resources {
        hooks::check_resource(resource, &mut report);
        pod_security::check_resource(resource, &mut report);
        tenant_rules::check_resource(resource, &mut report);
        network_policy::check_resource(resource, &install, &mut report);
        app_project::check_resource(resource, &install, &mut report);
    }
    quota::check(&install, &mut report);

    report.into_findings()
}

/// The codes of these rules that can be waived.
pub fn codes() -> Vec<&'static Code> {
    let mut codes = Code::all();
    codes.retain(|code| code.module.starts_with(module_path!()) && code.waivable);
    codes
}
