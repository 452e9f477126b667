//! How a rule says what it found: it names a field, and the manifest knows where that was written.

use serde_json::Value;

use super::install::Resource;
use crate::kube::Manifest;
use crate::text::{Finding, Span};

/// A manifest that knows where each of its fields came from.
pub trait Located {
    fn body(&self) -> &Value;

    /// The place to edit to change the field at `pointer`, which need not exist. A value that
    /// zonegen made up by itself has none.
    fn span_of(&self, pointer: &str) -> Option<Span>;

    /// Makes `finding` one about the field at `pointer`, and points it at that field's place.
    fn locate(&self, pointer: &str, finding: Finding) -> Finding {
        let finding = finding.about(self.body().title(), pointer);
        match self.span_of(pointer) {
            Some(span) => finding.at(&span),
            None => finding,
        }
    }
}

/// The findings so far, each with the position of the manifest that it is about.
#[derive(Default)]
pub struct Report {
    findings: Vec<(usize, Finding)>,
}

impl Report {
    /// Adds a finding about one field of a resource.
    pub fn add(&mut self, resource: &Resource, pointer: &str, finding: Finding) {
        let finding = resource.source.locate(pointer, finding);
        self.findings.push((resource.position, finding));
    }

    /// The same, for a fault in which `other` has a part.
    pub fn add_involving(
        &mut self,
        resource: &Resource,
        pointer: &str,
        other: &Resource,
        finding: Finding,
    ) {
        let mut finding = resource.source.locate(pointer, finding);
        // A finding's first place is taken for the fault, so `other` may only come second.
        if finding.span().is_some()
            && let Some(span) = other.source.span_of("")
        {
            finding = finding.also_object(&span, other.body.title());
        }
        self.findings.push((resource.position, finding));
    }

    /// By manifest, and for one manifest in the order in which they were added.
    pub fn into_findings(mut self) -> Vec<Finding> {
        self.findings.sort_by_key(|(position, _)| *position);
        let findings = self.findings.into_iter();
        findings.map(|(_, finding)| finding).collect()
    }
}
