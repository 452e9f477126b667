//! How a rule says what it found: it names a field, and the manifest knows where that was written.

use serde_json::Value;

use super::install::InstallResource;
use super::tenant_rules::credential_keys;
use crate::kube::{Manifest, WHOLE_OBJECT};
use crate::text::{Finding, Span, pointer, yaml};
use crate::zone::model::App;

/// A manifest that knows where each of its fields came from.
pub trait Located {
    fn body(&self) -> &Value;

    /// The place to edit to change the field at `pointer`, which need not exist. A value that
    /// zonegen made up by itself has none.
    fn span_of(&self, pointer: &str) -> Option<Span>;

    /// The app whose Application applies it, where several apps are judged together.
    fn app(&self) -> Option<&App> {
        None
    }

    /// The template or the file of a source that it came from.
    fn template(&self) -> Option<&str> {
        None
    }

    /// Whether a build has judged it already, as one of the zone's own.
    fn is_built(&self) -> bool {
        false
    }

    /// If it is a ConfigMap, the keys of its `data` that hold a credential.
    fn credential_keys(&self) -> Vec<String> {
        credential_keys(self.body())
    }

    /// Makes `finding` one about the field at `pointer`, and points it at that field's place first.
    fn locate(&self, pointer: &str, finding: Finding) -> Finding {
        let finding = finding.about(self.body().title(), pointer);
        match self.span_of(pointer) {
            Some(span) => finding.first_at(&span),
            None => finding,
        }
    }

    /// Like [`Self::locate`], and at the field's own line inside the manifest or the patch that set
    /// it.
    fn locate_exactly(&self, pointer: &str, finding: Finding) -> Finding {
        let mut finding = self.locate(pointer, finding);
        let mut existing = pointer;
        while self.body().pointer(existing).is_none() {
            existing = pointer::parent(existing);
        }
        if let Some(place) = finding.places.first_mut()
            && let Some(key) = yaml::narrow(&place.span, existing)
        {
            place.span = key.key_in_template().unwrap_or(key);
        }
        finding
    }
}

/// The findings so far, each with the position of the manifest that it is about.
#[derive(Default)]
pub struct LintReport {
    findings: Vec<(usize, Finding)>,
}

impl LintReport {
    /// Adds a finding about one field of a resource.
    pub fn add(&mut self, resource: &InstallResource, pointer: &str, finding: Finding) {
        let finding = resource.located.locate(pointer, finding);
        self.findings.push((resource.position, finding));
    }

    /// Adds a finding about one field of a resource, and points at `other`, which has a part in the
    /// fault, as well.
    pub fn add_involving(
        &mut self,
        resource: &InstallResource,
        pointer: &str,
        other: &InstallResource,
        finding: Finding,
    ) {
        let mut finding = resource.located.locate(pointer, finding);
        // The first place of a finding is shown as the fault. So if the field has no place, `other`
        // gets none either, or it would take the blame.
        if let Some(span) = other.located.span_of(WHOLE_OBJECT)
            && finding.span().is_some_and(|own| *own != span)
        {
            finding = finding.also_object(&span, other.body.title());
        }
        self.findings.push((resource.position, finding));
    }

    /// Adds a finding that is about the spec, and has its place there already.
    pub fn add_to_spec(&mut self, finding: Finding) {
        self.findings.push((usize::MAX, finding));
    }

    /// The findings, sorted by manifest. Those of one manifest stay in the order they were added.
    pub fn into_findings(mut self) -> Vec<Finding> {
        self.findings.sort_by_key(|(position, _)| *position);
        let findings = self.findings.into_iter();
        findings.map(|(_, finding)| finding).collect()
    }
}
