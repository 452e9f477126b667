//! The findings of a live namespace, pod by pod.

use std::collections::BTreeSet;

use crate::review::live::Estate;
use crate::text::{Finding, Severity};
use crate::zone::model::Environment;

pub struct PodVerdict {
    /// Such as `shop/prod`.
    pub environment: String,
    pub pod: String,
    /// As `Kind/name`.
    pub workload: String,
    /// The codes of the findings that concern it.
    pub errors: BTreeSet<&'static str>,
    pub warnings: BTreeSet<&'static str>,
}

/// `findings` are the environment's own.
pub fn judge(
    estate: &dyn Estate,
    environment: &Environment,
    findings: &[Finding],
) -> Vec<PodVerdict> {
    let Ok(live) = estate.namespace(&environment.namespace) else {
        return Vec::new();
    };

    let mut verdicts = Vec::new();
    for pod in &live.pods {
        let codes = |severity| {
            let findings = findings
                .iter()
                .filter(|finding| finding.severity == severity);
            let own = findings.filter(|finding| concerns(finding, &pod.workload));
            own.map(|finding| finding.code.name).collect()
        };
        verdicts.push(PodVerdict {
            environment: environment.reference(),
            pod: pod.name.clone(),
            workload: pod.workload.clone(),
            errors: codes(Severity::Error),
            warnings: codes(Severity::Warning),
        });
    }
    verdicts
}

/// A finding about a route or a caller names in its message the workload that is not reached.
fn concerns(finding: &Finding, workload: &str) -> bool {
    let mut words = finding.message.split([' ', ',']);
    words.any(|word| word == workload)
        || finding
            .subject
            .as_ref()
            .is_some_and(|subject| subject.object == workload)
}
