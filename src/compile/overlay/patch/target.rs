//! Which objects a patch is for.

use regex::Regex;
use serde_json::Value;

use super::INVALID_PATCH;
use crate::kube::{Lenient, Manifest, selector};
use crate::text::yaml::record;
use crate::text::{Finding, Text};

record! {
    /// Objects that match every field given. The first five are regular expressions for the whole
    /// value.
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
pub struct PatchTarget {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Selector,
    annotations: Selector,
}

impl PatchTarget {
    pub fn new(spec: &TargetSpec) -> Result<Self, Finding> {
        Ok(Self {
            group: Pattern::parse(spec.group.as_ref())?,
            version: Pattern::parse(spec.version.as_ref())?,
            kind: Pattern::parse(spec.kind.as_ref())?,
            name: Pattern::parse(spec.name.as_ref())?,
            namespace: Pattern::parse(spec.namespace.as_ref())?,
            labels: Selector::parse(spec.label_selector.as_ref())?,
            annotations: Selector::parse(spec.annotation_selector.as_ref())?,
        })
    }

    /// The object that a merge patch itself names, if it has a kind and a name. A field that the
    /// patch leaves out, such as the namespace, matches every object.
    pub fn named_by(patch: &Value) -> Option<Self> {
        if patch.kind().is_empty() || patch.name().is_empty() {
            return None;
        }
        Some(Self {
            group: Pattern::exact_or_any(patch.group()),
            version: Pattern::exact_or_any(version(patch)),
            kind: Pattern::exact_or_any(patch.kind()),
            name: Pattern::exact_or_any(patch.name()),
            namespace: Pattern::exact_or_any(patch.namespace()),
            labels: Selector::ANY,
            annotations: Selector::ANY,
        })
    }

    pub fn matches(&self, object: &Value) -> bool {
        self.kind.matches(object.kind())
            && self.name.matches(object.name())
            && self.namespace.matches(object.namespace())
            && self.group.matches(object.group())
            && self.version.matches(version(object))
            && self.labels.matches(&object["metadata"]["labels"])
            && self.annotations.matches(&object["metadata"]["annotations"])
    }

    /// The values that every object which matches must have.
    pub fn required_values(&self) -> Vec<(Feature, String)> {
        let mut required = Vec::new();
        for (feature, pattern) in [
            (Feature::Name, &self.name),
            (Feature::Namespace, &self.namespace),
        ] {
            if let Pattern::Exact(value) = pattern {
                required.push((feature, value.clone()));
            }
        }
        for (key, value) in self.labels.required() {
            required.push((Feature::Label(key), value));
        }
        for (key, value) in self.annotations.required() {
            required.push((Feature::Annotation(key), value));
        }
        required
    }

    /// Whether the target narrows the kind or the name, as opposed to matching them all.
    pub fn names_kind_or_name(&self) -> bool {
        // A pattern that matches empty text is as good as none: `.*`, for one.
        !self.kind.matches("") || !self.name.matches("")
    }
}

/// Something that tells one environment's objects from another's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Feature {
    Name,
    Namespace,
    Label(String),
    Annotation(String),
}

impl Feature {
    pub fn value_in<'a>(&self, object: &'a Value) -> &'a str {
        match self {
            Self::Name => object.name(),
            Self::Namespace => object.namespace(),
            Self::Label(key) => object["metadata"]["labels"][key].text(),
            Self::Annotation(key) => object.annotation(key),
        }
    }
}

/// The `apiVersion` less its group.
fn version(manifest: &Value) -> &str {
    let api_version = manifest["apiVersion"].text();
    api_version.rsplit('/').next().unwrap_or(api_version)
}

/// What a whole value must be. A field that is left out or empty matches any value.
#[derive(Clone)]
enum Pattern {
    Any,
    Exact(String),
    Regex(Regex),
}

impl Pattern {
    fn parse(text: Option<&Text>) -> Result<Self, Finding> {
        let text = match text {
            Some(text) if !text.is_empty() => text,
            _ => return Ok(Self::Any),
        };
        let is_literal = |letter: char| letter.is_ascii_alphanumeric() || letter == '-';
        if text.chars().all(is_literal) {
            return Ok(Self::Exact(text.value.clone()));
        }
        match Regex::new(&format!("^(?:{text})$")) {
            Ok(regex) => Ok(Self::Regex(regex)),
            Err(_) => Err(INVALID_PATCH
                .finding("invalid regular expression")
                .at(&text.span)
                .hint("write `.*` for any text")),
        }
    }

    /// Matches just `text`, or any value if `text` is empty.
    fn exact_or_any(text: &str) -> Self {
        if text.is_empty() {
            return Self::Any;
        }
        Self::Exact(text.to_owned())
    }

    fn matches(&self, text: &str) -> bool {
        match self {
            Self::Any => true,
            Self::Exact(exact) => exact == text,
            Self::Regex(regex) => regex.is_match(text),
        }
    }
}

/// A Kubernetes label selector. One that is left out matches any labels.
#[derive(Clone)]
struct Selector(Option<Value>);

impl Selector {
    const ANY: Self = Self(None);

    fn parse(text: Option<&Text>) -> Result<Self, Finding> {
        let Some(text) = text else {
            return Ok(Self::ANY);
        };
        match selector::parse(text) {
            Some(parsed) => Ok(Self(Some(parsed))),
            None => Err(INVALID_PATCH
                .finding("invalid selector")
                .at(&text.span)
                .hint("write it as `a=b,c!=d,e in (f,g)`")),
        }
    }

    fn required(&self) -> Vec<(String, String)> {
        let required = self.0.as_ref().map(selector::required_labels);
        required.unwrap_or_default()
    }

    fn matches(&self, labels: &Value) -> bool {
        self.0
            .as_ref()
            .is_none_or(|parsed| selector::matches(parsed, &labels.to_labels()))
    }
}
