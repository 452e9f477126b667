//! Says once each change that several apps have in common.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::Value;

use super::applications::{Change, Published};
use super::release::is_noise;
use super::{ImageChange, Release, Section, Shared, WorkloadDiff};
use crate::kube::Manifest;
use crate::review::plan::Action;
use crate::review::plan::diff::{Details, FieldDiff, ObjectDiff, field_diffs};
use crate::review::plan::objects::Written;
use crate::review::plan::risks::{self, Risk};
use crate::text::is_within;

const OWN_NAMESPACE: &str = "<namespace>";

/// What changes in one app or add-on.
pub struct Outcome {
    part: String,
    namespace: String,
    images: Vec<ImageChange>,
    lines: Vec<Line>,
    folded: usize,
    pub is_old_from_checkout: bool,
}

#[derive(Clone, Serialize)]
enum Line {
    Risk(Risk),
    Object(ObjectDiff),
    Restart(String),
}

impl Outcome {
    /// With no changes but these risks.
    pub fn of_risks(change: &Change, risks: Vec<Risk>) -> Self {
        Self {
            part: change.part.clone(),
            namespace: change.newer().map_or("", Published::namespace).to_owned(),
            images: Vec::new(),
            lines: risks.into_iter().map(Line::Risk).collect(),
            folded: 0,
            is_old_from_checkout: false,
        }
    }

    pub fn of(change: &Change, release: &Release) -> Self {
        let mut outcome = Self {
            images: release.images.clone(),
            folded: release.unstable_fields,
            ..Self::of_risks(change, risks::of_release(release))
        };
        for old in release.objects.removed() {
            outcome
                .lines
                .push(Line::Object(ObjectDiff::named(Action::Delete, old)));
        }
        for written in release.objects.written() {
            outcome.add_written(&written);
        }
        outcome
    }

    fn add_written(&mut self, Written { old, new }: &Written) {
        let Some(old) = old else {
            return self
                .lines
                .push(Line::Object(ObjectDiff::named(Action::Create, new)));
        };
        let all = field_diffs(&old.body, &new.body).into_iter();
        let (noise, fields): (Vec<_>, Vec<_>) = all.partition(|field| is_noise(&field.path));
        self.folded += noise.len();

        let is_in_pod = |field: &FieldDiff| is_within(&field.path, "/spec/template");
        if noise.iter().any(is_in_pod) && !fields.iter().any(is_in_pod) {
            self.lines.push(Line::Restart(new.body.title()));
        }
        if !fields.is_empty() {
            let mut object = ObjectDiff::named(Action::Update, new);
            object.details = Some(Details::Fields { fields });
            self.lines.push(Line::Object(object));
        }
    }
}

/// Lines that the same apps have make one section.
pub fn gather(outcomes: Vec<Outcome>) -> WorkloadDiff {
    let mut sections: Vec<Shared<Section>> = Vec::new();
    let mut positions: HashMap<Vec<String>, usize> = HashMap::new();
    for Shared { parts, change } in share(&outcomes, |outcome| &outcome.lines) {
        let position = *positions.entry(parts.clone()).or_insert(sections.len());
        if position == sections.len() {
            sections.push(Shared {
                parts,
                change: Section::default(),
            });
        }
        let section = &mut sections[position].change;
        match change {
            Line::Risk(risk) => section.risks.push(risk),
            Line::Object(object) => section.objects.push(object),
            Line::Restart(workload) => section.restarts.push(workload),
        }
    }
    sections.sort_by_key(|section| {
        let gravest = section.change.risks.iter().map(|risk| risk.kind).min();
        (gravest.is_none(), gravest)
    });
    WorkloadDiff {
        images: share(&outcomes, |outcome| &outcome.images),
        changes: sections,
        folded: outcomes.iter().map(|outcome| outcome.folded).sum(),
        old_from_checkout: outcomes
            .iter()
            .filter(|outcome| outcome.is_old_from_checkout)
            .map(|outcome| outcome.part.clone())
            .collect(),
    }
}

/// Each item once, with the apps that have it. Where several do, it names no namespace.
fn share<T: Item>(outcomes: &[Outcome], items_of: impl Fn(&Outcome) -> &[T]) -> Vec<Shared<T>> {
    let mut shared: Vec<Shared<T>> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for outcome in outcomes {
        for item in items_of(outcome) {
            let general = item.clone().without_namespace(&outcome.namespace);
            let key = serde_json::to_string(&general).unwrap_or_default();
            let position = *positions.entry(key).or_insert(shared.len());
            match shared.get_mut(position) {
                Some(known) => {
                    known.parts.push(outcome.part.clone());
                    known.change = general;
                }
                None => shared.push(Shared {
                    parts: vec![outcome.part.clone()],
                    change: item.clone(),
                }),
            }
        }
    }
    shared
}

trait Item: Clone + Serialize {
    /// The same for two that differ only in the name of their own namespace.
    fn without_namespace(self, _namespace: &str) -> Self {
        self
    }
}

impl Item for ImageChange {}

impl Item for Line {
    fn without_namespace(mut self, namespace: &str) -> Self {
        if let Self::Object(object) = &mut self {
            if object.namespace == namespace {
                object.namespace = OWN_NAMESPACE.to_owned();
            }
            if let Some(Details::Fields { fields }) = &mut object.details {
                for field in fields {
                    replace_namespace(&mut field.old, namespace);
                    replace_namespace(&mut field.new, namespace);
                }
            }
        }
        self
    }
}

/// Where it is a whole value, or a part of a Service's address.
fn replace_namespace(value: &mut Value, namespace: &str) {
    match value {
        Value::String(text) if text == namespace => *text = OWN_NAMESPACE.to_owned(),
        Value::String(text) => {
            *text = text.replace(
                &format!(".{namespace}.svc"),
                &format!(".{OWN_NAMESPACE}.svc"),
            )
        }
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| replace_namespace(item, namespace)),
        Value::Object(fields) => fields
            .values_mut()
            .for_each(|field| replace_namespace(field, namespace)),
        _ => {}
    }
}
