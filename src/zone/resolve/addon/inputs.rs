//! Finds the spec's options and `scheduling` again in what a catalogue's template made of them, so
//! that `explain` and findings can name the line of zone.yaml.
//!
//! A template's output is only text, so this goes by the values.

use serde_json::Value;

use super::scheduling;
use crate::text::yaml::Node;
use crate::text::{Findings, Span, Text, pointer};
use crate::zone::model::GivenValue;
use crate::zone::spec::Scheduling;

/// What the spec gives a template.
pub struct Inputs(Vec<Input>);

struct Input {
    key: String,
    value: Value,
    span: Span,
}

impl Inputs {
    pub fn of_scheduling(spec: &Scheduling) -> Self {
        // Its faults were reported when the template was rendered.
        let resolved = scheduling::resolve(spec, &mut Findings::default());
        let mut inputs = Self(Vec::new());

        let tolerations = resolved["tolerations"].as_array().into_iter().flatten();
        let of_control_plane = spec.control_plane.as_ref().map(|switch| &switch.span);
        let mut written = spec.tolerations.iter().rev().map(|given| &given.span);
        // Those that the spec writes out come last.
        for toleration in tolerations.rev() {
            if let Some(span) = written.next().or(of_control_plane) {
                inputs.add("tolerations", toleration.clone(), span);
            }
        }
        for (label, value) in spec.node_selector.iter() {
            inputs.add_text(label, value);
        }
        if let Some(node) = &spec.node {
            inputs.add_text("node", node);
        }
        if let Some(size) = &spec.resources {
            inputs.add("resources", resolved["resources"].clone(), &size.span);
        }
        inputs
    }

    pub fn add_options(&mut self, key: &str, options: &Node) {
        if options.text().is_some() {
            self.add(key, options.to_value(), &options.span);
        }
        for item in options.items() {
            self.add_options(key, item);
        }
        for (key, value) in options.entries() {
            self.add_options(key, value);
        }
    }

    pub fn add_text(&mut self, key: &str, text: &Text) {
        self.add(key, text.as_str().into(), &text.span);
    }

    fn add(&mut self, key: &str, value: Value, span: &Span) {
        self.0.push(Input {
            key: key.to_owned(),
            value,
            span: span.clone(),
        });
    }

    /// The fields of `output` that hold one of the inputs.
    pub fn trace(&self, output: &Value) -> Vec<GivenValue> {
        let mut traced = Vec::new();
        if !self.0.is_empty() {
            self.trace_field("", "", output, &mut traced);
        }
        traced
    }

    fn trace_field(&self, at: &str, key: &str, value: &Value, traced: &mut Vec<GivenValue>) {
        let inputs = self.0.iter().filter(|input| input.is_in(key, value));
        if let Some(input) = inputs.max_by_key(|input| (input.value == *value, input.key == key)) {
            traced.push(GivenValue {
                pointer: at.to_owned(),
                span: input.span.clone(),
                is_through_template: true,
            });
            return;
        }

        for (position, item) in value.as_array().into_iter().flatten().enumerate() {
            self.trace_field(&format!("{at}/{position}"), key, item, traced);
        }
        for (key, value) in value.as_object().into_iter().flatten() {
            self.trace_field(&pointer::child(at, key), key, value, traced);
        }
    }
}

impl Input {
    fn is_in(&self, key: &str, output: &Value) -> bool {
        match (&self.value, output) {
            // A host or an address is distinct enough to be known inside a longer text.
            (Value::String(given), Value::String(text)) if given.contains('.') => {
                text.contains(given)
            }
            // Many fields are `true` or `2`, so these count only under a like name.
            (Value::Bool(_) | Value::Number(_), _) => {
                let is_like = key.starts_with(self.key.trim_end_matches('s'));
                self.value == *output && is_like && key != "enabled"
            }
            _ => self.value == *output,
        }
    }
}
