//! Says once each change that several apps have in common.

use std::collections::HashMap;

use serde::Serialize;

use super::applications::Change;
use super::release::is_noise;
use super::{ImageChange, Release, Section, Shared, WorkloadDiff};
use crate::kube::{self, Manifest, kinds};
use crate::review::plan::Action;
use crate::review::plan::diff::{Details, FieldDiff, ObjectDiff};
use crate::review::plan::objects::Written;
use crate::review::plan::risks::{self, Risk};
use crate::text::{is_within, redact};

/// What changes in one app or add-on.
pub struct Outcome {
    part: String,
    namespace: String,
    images: Vec<ImageChange>,
    lines: Vec<Line>,
    folded: usize,
}

#[derive(Clone, Serialize)]
enum Line {
    Risk(Risk),
    Object(ObjectDiff),
    Restart(String),
}

impl Outcome {
    pub fn of_failures(change: &Change, risks: Vec<Risk>) -> Self {
        let side = change.after.as_ref().or(change.before.as_ref());
        Self {
            part: change.part.clone(),
            namespace: side
                .map(|side| side.namespace().to_owned())
                .unwrap_or_default(),
            images: Vec::new(),
            lines: risks.into_iter().map(Line::Risk).collect(),
            folded: 0,
        }
    }

    pub fn of(change: &Change, release: &Release) -> Self {
        let mut risks = risks::of_release(release);
        for risk in &mut risks {
            risk.message = redact(&risk.message);
        }
        let mut outcome = Self {
            images: release.images.clone(),
            folded: release.unstable_fields,
            ..Self::of_failures(change, risks)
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

    /// A rendering has its secrets hidden already.
    fn add_written(&mut self, Written { old, new }: &Written) {
        let Some(old) = old else {
            return self
                .lines
                .push(Line::Object(ObjectDiff::named(Action::Create, new)));
        };
        let changes = kube::changes(&old.body, &new.body).into_iter();
        let (noise, changes): (Vec<_>, Vec<_>) =
            changes.partition(|change| is_noise(&change.pointer));
        self.folded += noise.len();

        let pod = kinds::pod_template(&new.body).filter(|pod| *pod == "/spec/template");
        let is_in_pod =
            |change: &kube::Change| pod.is_some_and(|pod| is_within(&change.pointer, pod));
        if noise.iter().any(is_in_pod) && !changes.iter().any(is_in_pod) {
            self.lines.push(Line::Restart(new.body.title()));
        }
        if changes.is_empty() {
            return;
        }
        let field = |change: kube::Change| FieldDiff {
            path: redact(&change.pointer),
            old: change.old.cloned().unwrap_or_default(),
            new: change.new.cloned().unwrap_or_default(),
        };
        let mut object = ObjectDiff::named(Action::Update, new);
        object.details = Some(Details::Fields {
            fields: changes.into_iter().map(field).collect(),
        });
        self.lines.push(Line::Object(object));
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
    }
}

/// Each item once, with the apps that have it. Two are the same if they differ only in the name of
/// their own namespace, and the first stands for both.
fn share<T: Clone + Serialize>(
    outcomes: &[Outcome],
    items_of: impl Fn(&Outcome) -> &[T],
) -> Vec<Shared<T>> {
    let mut shared: Vec<Shared<T>> = Vec::new();
    let mut positions: HashMap<String, usize> = HashMap::new();
    for outcome in outcomes {
        for item in items_of(outcome) {
            let text = serde_json::to_string(item).unwrap_or_default();
            let key = text
                .replace(&format!("\"{}\"", outcome.namespace), "\0")
                .replace(&format!(".{}.", outcome.namespace), "\0");
            let position = *positions.entry(key).or_insert(shared.len());
            match shared.get_mut(position) {
                Some(known) => known.parts.push(outcome.part.clone()),
                None => shared.push(Shared {
                    parts: vec![outcome.part.clone()],
                    change: item.clone(),
                }),
            }
        }
    }
    shared
}
