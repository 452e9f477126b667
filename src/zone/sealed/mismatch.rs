//! Compares a sealed file with what the spec says of its secret. A file that differs is *stale*.

use std::collections::BTreeSet;

use super::SealedFile;
use super::annotations::{CLEAR_INPUTS, clear_inputs};
use super::file::TEMPLATE;
use crate::kube::Labels;
use crate::sops::{Recipient, abbreviate};
use crate::text::yaml::Node;
use crate::text::{Span, quoted};
use crate::zone::model::Secret;

const RECIPIENTS: &str = "/sops/age";

/// One reason why a file is stale.
pub struct Mismatch {
    /// Completes "the secret is stale: ...".
    pub why: String,
    /// The place in the sealed file.
    pub span: Span,
}

pub fn find_all(file: &SealedFile, secret: &Secret) -> Vec<Mismatch> {
    let mut comparison = Comparison {
        file,
        secret,
        mismatches: Vec::new(),
    };
    comparison.compare_names();
    comparison.compare_recipients();
    comparison.compare_keys();
    comparison.compare_template();
    comparison.compare_clear_inputs();
    comparison.mismatches
}

struct Comparison<'a> {
    file: &'a SealedFile,
    secret: &'a Secret,
    mismatches: Vec<Mismatch>,
}

impl Comparison<'_> {
    fn compare_names(&mut self) {
        let (namespace, name) = self.file.name();
        if name != self.secret.name.value || self.file.template().text_at("name") != Some(name) {
            let why = format!("it is sealed under the name `{name}`");
            self.report("/metadata/name", why);
        }
        if namespace != self.secret.sealed_namespace().unwrap_or_default() {
            let why = match namespace {
                "" => "it is sealed for no namespace".to_owned(),
                other => format!("it is sealed for the namespace `{other}`"),
            };
            self.report("/metadata/namespace", why);
        }
    }

    fn compare_recipients(&mut self) {
        let sealed = self.file.recipients();
        let declared: BTreeSet<&str> = self
            .secret
            .recipients
            .iter()
            .map(Recipient::as_str)
            .collect();

        if !sealed.is_subset(&declared) {
            let removed = quoted(sealed.difference(&declared).copied().map(abbreviate));
            self.report(RECIPIENTS, format!("it is still encrypted for {removed}"));
        }
        if !declared.is_subset(&sealed) {
            let added = quoted(declared.difference(&sealed).copied().map(abbreviate));
            self.report(RECIPIENTS, format!("it is not encrypted for {added}"));
        }
        for consumer in &self.secret.consumers {
            let mut keys = consumer.recipients.iter();
            if !keys.any(|key| sealed.contains(key.as_str())) {
                let (environment, cluster) = (&consumer.environment, &consumer.cluster);
                let why = format!(
                    "{environment} needs it on cluster `{cluster}`, which cannot decrypt it yet"
                );
                self.report(RECIPIENTS, why);
            }
        }
        if self.file.has_lost_recipient() {
            let why = "it lost a recipient, who still knows its data key";
            self.report(RECIPIENTS, why);
        }
    }

    fn compare_keys(&mut self) {
        let sealed = self.file.keys();
        let declared: BTreeSet<&str> = self.secret.sealed_keys().into_iter().collect();

        if !declared.is_subset(&sealed) {
            let added = quoted(declared.difference(&sealed));
            self.report(TEMPLATE, format!("it lacks the key {added}"));
        }
        if !sealed.is_subset(&declared) {
            let removed = quoted(sealed.difference(&declared));
            self.report(TEMPLATE, format!("it has the undeclared key {removed}"));
        }
    }

    fn compare_template(&mut self) {
        let template = self.file.template();
        if template.text_at("type").unwrap_or("Opaque") != self.secret.r#type {
            self.report(TEMPLATE, "its type has changed");
        }
        if text_map(template, "labels") != self.secret.labels {
            self.report(TEMPLATE, "its labels have changed");
        }
        if text_map(template, "annotations") != self.secret.annotations {
            self.report(TEMPLATE, "its annotations have changed");
        }
    }

    fn compare_clear_inputs(&mut self) {
        // A missing annotation reads as empty, and so agrees with a spec that has no such value.
        let declared = clear_inputs(self.secret).unwrap_or_default();
        if self.file.annotation(CLEAR_INPUTS) != declared {
            self.report("/metadata", "a value given in the spec has changed");
        }
    }

    fn report(&mut self, pointer: &str, why: impl Into<String>) {
        self.mismatches.push(Mismatch {
            why: why.into(),
            span: self.file.document.nearest(pointer).span.clone(),
        });
    }
}

/// The labels or the annotations of a template.
fn text_map(template: &Node, field: &str) -> Labels {
    let mut map = Labels::new();
    for (key, value) in template.get(field).map(Node::entries).unwrap_or_default() {
        map.insert(
            key.value.clone(),
            value.text().unwrap_or_default().to_owned(),
        );
    }
    map
}
