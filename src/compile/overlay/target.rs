//! Which objects a patch is for.

use regex::Regex;
use serde_json::Value;

use crate::kube::{Manifest, selector};
use crate::text::yaml::record;
use crate::text::{Finding, Text, error};

record! {
    /// Objects that match every field given. The first five are regular expressions for the whole value.
    pub struct TargetSpec {
        /// The API group.
        group: Option<Text>,
        /// The API version.
        version: Option<Text>,
        /// The kind.
        kind: Option<Text>,
        /// The name.
        name: Option<Text>,
        /// The namespace.
        namespace: Option<Text>,
        /// A selector, as for `kubectl -l`.
        label_selector: Option<Text>,
        /// The same, on annotations.
        annotation_selector: Option<Text>,
    }
}

#[derive(Clone)]
pub struct Target {
    /// For the group, version, kind, name and namespace.
    patterns: [Option<Regex>; 5],
    /// For the labels and the annotations.
    selectors: [Option<Value>; 2],
}

fn identity(object: &Value) -> [&str; 5] {
    let version = object["apiVersion"]
        .text()
        .rsplit('/')
        .next()
        .unwrap_or_default();
    [
        object.group(),
        version,
        object.kind(),
        object.name(),
        object.namespace(),
    ]
}

impl Target {
    pub fn new(spec: &TargetSpec) -> Result<Self, Finding> {
        let mut target = Self {
            patterns: Default::default(),
            selectors: Default::default(),
        };
        let fields = [
            &spec.group,
            &spec.version,
            &spec.kind,
            &spec.name,
            &spec.namespace,
        ];
        for (pattern, text) in target.patterns.iter_mut().zip(fields) {
            let Some(text) = text.as_ref().filter(|text| !text.is_empty()) else {
                continue;
            };
            let invalid = |_| {
                error("invalid regular expression")
                    .at(&text.span)
                    .hint("write `.*` for any text")
            };
            *pattern = Some(Regex::new(&format!("^(?:{text})$")).map_err(invalid)?);
        }
        for (parsed, text) in target
            .selectors
            .iter_mut()
            .zip([&spec.label_selector, &spec.annotation_selector])
        {
            let Some(text) = text else { continue };
            let invalid = || {
                error("invalid selector")
                    .at(&text.span)
                    .hint("write it as `a=b,c!=d,e in (f,g)`")
            };
            *parsed = Some(selector::parse(text).ok_or_else(invalid)?);
        }
        Ok(target)
    }

    /// The object that a patch itself names, if it names one.
    pub fn implied_by(patch: &Value) -> Option<Self> {
        let exact = |text: &str| {
            Regex::new(&format!("^{}$", regex::escape(text)))
                .ok()
                .filter(|_| !text.is_empty())
        };
        let is_named = !patch.kind().is_empty() && !patch.name().is_empty();
        is_named.then(|| Self {
            patterns: identity(patch).map(exact),
            selectors: Default::default(),
        })
    }

    pub fn matches(&self, object: &Value) -> bool {
        let selects = |(selector, field): (&Option<Value>, &str)| {
            selector
                .as_ref()
                .is_none_or(|it| selector::matches(it, &object["metadata"][field].to_labels()))
        };
        self.patterns
            .iter()
            .zip(identity(object))
            .all(|(pattern, text)| pattern.as_ref().is_none_or(|it| it.is_match(text)))
            && self
                .selectors
                .iter()
                .zip(["labels", "annotations"])
                .all(selects)
    }

    /// Whether it is aimed at a kind or a name, and does not merely sweep up whatever is there.
    pub fn names_kind(&self) -> bool {
        self.patterns[2..4]
            .iter()
            .flatten()
            .any(|pattern| !pattern.is_match(""))
    }
}
