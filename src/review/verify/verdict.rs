//! What verifying found, with a fault that several parts share said once.

use std::collections::HashMap;

use super::PodVerdict;
use crate::review::rendered::{Application, Selection};
use crate::rules::OVER_QUOTA;
use crate::text::finding::{NotChecked, Waiver};
use crate::text::{Finding, Findings, Severity, Span, code};
use crate::zone::model::Zone;

#[derive(Default)]
pub struct Verdict {
    pub findings: Vec<Finding>,
    pub not_checked: NotChecked,
    pub environments: usize,
    pub apps: usize,
    pub addons: usize,
    /// The apps and add-ons of which a source gave nothing, be its finding waived or not.
    pub not_rendered: Vec<String>,
    /// Those of the live namespaces that were judged.
    pub pods: Vec<PodVerdict>,
}

impl Verdict {
    /// A finding that names no part gets `part`.
    pub(super) fn of(mut findings: Findings, part: &str, applications: &[Application]) -> Self {
        let failed = applications
            .iter()
            .filter(|application| !application.failures.is_empty());
        Self {
            not_checked: findings.not_checked().clone(),
            findings: (findings.take().findings.into_iter())
                .map(|finding| finding.in_part(part))
                .collect(),
            not_rendered: failed.map(|application| application.part.clone()).collect(),
            ..Self::default()
        }
    }

    /// Keeps the findings of the parts that are wanted. The quota concerns every app, whichever is
    /// the largest.
    pub(super) fn keep(&mut self, is_wanted: impl Fn(&str) -> bool) {
        self.findings.retain(|finding| {
            let mut parts = finding.origin.iter().flat_map(|origin| &origin.parts);
            *finding.code == OVER_QUOTA || parts.any(|part| is_wanted(part))
        });
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.findings.extend(other.findings);
        self.not_checked.extend(other.not_checked);
        self.environments += other.environments;
        self.apps += other.apps;
        self.addons += other.addons;
        self.not_rendered.extend(other.not_rendered);
        self.pods.extend(other.pods);
    }

    /// For an observed environment, where nothing is enforced or synced yet.
    pub(super) fn soften(&mut self) {
        for finding in &mut self.findings {
            if finding.severity == Severity::Error {
                finding.severity = Severity::Warning;
                let next_step = finding
                    .hint
                    .take()
                    .map(|hint| hint + "; ")
                    .unwrap_or_default();
                finding.hint = Some(next_step + "this is an error with `stage: enforce`");
            }
        }
    }

    pub(super) fn merge_findings(&mut self) {
        self.findings = merged(std::mem::take(&mut self.findings));
    }

    /// Call this once every other finding has met the waivers.
    pub fn add_unused_waivers(&mut self, zone: &Zone, selection: &Selection) {
        // A waiver may be for what was left out.
        if matches!(selection, Selection::Everything) && self.not_rendered.is_empty() {
            let mut unused = Findings::default();
            unused.extend(unused_waivers(zone));
            unused.waive(&zone.waivers);
            self.findings.extend(unused.take().findings);
        }
    }

    pub fn count(&self, severity: Severity) -> usize {
        let findings = self.findings.iter();
        findings
            .filter(|finding| finding.severity == severity)
            .count()
    }
}

/// Of findings that differ only in their part, keeps the first, and gives it the parts of all.
fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut positions = HashMap::new();
    let mut merged: Vec<Finding> = Vec::new();
    for finding in findings {
        let key = (
            finding.code.name,
            // A warning in one part must not stand in for an error in another.
            finding.severity == Severity::Error,
            finding.span().cloned(),
            finding.message.clone(),
            finding.hint.clone(),
        );
        let position = *positions.entry(key).or_insert(merged.len());
        let Some(first) = merged.get_mut(position) else {
            merged.push(finding);
            continue;
        };
        first.remedies_mut().extend_from_slice(finding.remedies());
        if let (Some(all), Some(own)) = (&mut first.origin, finding.origin) {
            all.parts.extend(own.parts);
            all.parts.dedup();
        }
    }
    merged
}

code! {
    UNUSED_WAIVER {
        name: "unused-waiver",
        severity: Warning,
        waivable: true,
        finds: "A waiver silences nothing, in a `verify` of the whole zone in which every source was \
                rendered.",
        why: "It would silence a new finding that no one has judged.",
        example: "
            # zone.yaml
            waive: [{ code: node-port, reason: The old load balancer needs one }]
            clusters: { main: { addons: { sops: null } } }
            projects: null
            $ rm -r out secrets zones/acme/addons.lock
            $ zonegen verify
        ",
        fix: "Remove the waiver, or correct its `object`.",
    }
}

fn unused_waivers(zone: &Zone) -> Vec<Finding> {
    let of_clusters = zone.clusters.iter().flat_map(|cluster| &cluster.waivers);
    let of_environments = zone
        .environments
        .iter()
        .flat_map(|environment| &environment.waivers);
    let all: Vec<&Waiver> = zone
        .waivers
        .iter()
        .chain(of_clusters)
        .chain(of_environments)
        .collect();

    let mut is_used: HashMap<&Span, bool> = HashMap::new();
    for waiver in &all {
        if let Some(span) = &waiver.span {
            *is_used.entry(span).or_default() |= waiver.was_used();
        }
    }
    let mut findings = Vec::new();
    for waiver in all {
        if let Some(span) = &waiver.span
            && is_used.remove(span) == Some(false)
        {
            let message = format!("this waiver of `{}` silences nothing", waiver.code.name);
            findings.push(UNUSED_WAIVER.finding(message).at(span).hint("remove it"));
        }
    }
    findings
}
