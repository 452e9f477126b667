//! One object that an Application applies, and where to point when something is wrong with it.

use std::sync::Arc;

use serde_json::Value;

use super::RenderedObject;
use crate::compile::object::Object;
use crate::kube::Manifest;
use crate::rules::Located;
use crate::text::{Finding, Span, is_within};
use crate::zone::model::{App, GivenValue};

pub struct Applied<'a> {
    pub(super) content: Content<'a>,
    pub(super) source: Arc<SourceInSpec<'a>>,
}

pub(super) enum Content<'a> {
    /// From a folder of the target.
    Built(&'a Object),
    Rendered(RenderedObject),
}

/// What the spec says of one source.
pub struct SourceInSpec<'a> {
    /// Such as `shop/prod/api`.
    pub part: String,
    pub app: Option<&'a App>,
    /// The line that names its folder or its chart.
    pub span: &'a Span,
    /// Its Helm values, and where the spec gives each.
    pub values: &'a Value,
    pub given_values: &'a [GivenValue],
}

impl SourceInSpec<'_> {
    /// The line that gives the value at `pointer`, or one below it.
    pub fn place_of_value(&self, pointer: &str) -> Option<&Span> {
        let mut given = self.given_by_hand().rev();
        let found = given.find(|given| is_within(&given.pointer, pointer))?;
        Some(&found.span)
    }

    /// The line that gives this very text, if just one does.
    fn place_of_text(&self, text: &Value) -> Option<&Span> {
        if !text.is_string() {
            return None;
        }
        let mut equal = self
            .given_by_hand()
            .rev()
            .filter(|given| self.values.pointer(&given.pointer) == Some(text));
        let found = equal.next()?;
        equal
            .all(|other| other.pointer == found.pointer)
            .then_some(&found.span)
    }

    fn given_by_hand(&self) -> impl DoubleEndedIterator<Item = &GivenValue> {
        self.given_values
            .iter()
            .filter(|given| !given.is_through_template)
    }
}

impl Applied<'_> {
    pub fn part(&self) -> &str {
        &self.source.part
    }

    /// The fields that differ from one render to the next.
    pub fn unstable_fields(&self) -> &[String] {
        match &self.content {
            Content::Built(_) => &[],
            Content::Rendered(rendered) => &rendered.unstable_fields,
        }
    }
}

impl Located for Applied<'_> {
    fn body(&self) -> &Value {
        match &self.content {
            Content::Built(object) => &object.body,
            Content::Rendered(rendered) => &rendered.body,
        }
    }

    /// For a rendered field, the line that gives its value, or else the one that names its source.
    fn span_of(&self, pointer: &str) -> Option<Span> {
        if let Content::Built(object) = &self.content {
            return object.span_of(pointer);
        }
        let value = self.body().pointer(pointer);
        let given = value.and_then(|value| self.source.place_of_text(value));
        Some(given.unwrap_or(self.source.span).clone())
    }

    fn app(&self) -> Option<&App> {
        self.source.app
    }

    fn template(&self) -> Option<&str> {
        match &self.content {
            Content::Built(_) => None,
            Content::Rendered(rendered) => Some(&rendered.template),
        }
    }

    fn is_built(&self) -> bool {
        matches!(self.content, Content::Built(_))
    }

    fn credential_keys(&self) -> Vec<String> {
        match &self.content {
            Content::Built(object) => object.credential_keys(),
            Content::Rendered(rendered) => rendered.credential_keys.clone(),
        }
    }

    /// A finding that points into the spec already keeps that place, as the line to change.
    fn locate(&self, pointer: &str, finding: Finding) -> Finding {
        let mut finding = finding
            .about(self.body().title(), pointer)
            .in_part(self.part());
        if let Some(template) = self.template() {
            finding = finding.in_template(template);
        }
        match self.span_of(pointer) {
            Some(span) if finding.places.is_empty() => finding.at(&span),
            _ => finding,
        }
    }

    fn locate_exactly(&self, pointer: &str, finding: Finding) -> Finding {
        self.locate(pointer, finding)
    }
}
