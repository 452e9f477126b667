//! The two renderings of one Application, compared.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

use super::ImageChange;
use super::applications::Change;
use crate::kube::annotations::is_never_applied;
use crate::kube::{Lenient, Manifest, ObjectId, kinds};
use crate::review::plan::objects::{ComparedDocument, ObjectComparison, ObjectSet, Written};
use crate::review::rendered::{RenderedObject, Rendering};
use crate::text::credentials::{HIDDEN, HIDDEN_AND_CHANGED};
use crate::text::pointer;

/// Labels that change with each version of a chart.
const VERSION_LABELS: [&str; 3] = ["app.kubernetes.io/version", "chart", "helm.sh/chart"];

pub struct Release<'a> {
    /// The newer of the two Applications.
    pub application: &'a Value,
    pub objects: ObjectComparison,
    pub images: Vec<ImageChange>,
    /// Of each source that both sides have.
    pub versions: Vec<Versions>,
    pub newly_ignored_values: BTreeSet<String>,
    /// How many fields differ at each render.
    pub unstable_fields: usize,
}

pub struct Versions {
    pub old: String,
    pub new: String,
}

impl<'a> Release<'a> {
    /// Each side has one rendering for each of its sources.
    pub fn between(change: &'a Change, before: Vec<Rendering>, mut after: Vec<Rendering>) -> Self {
        mark_changed_secrets(&before, &mut after);
        let new_objects = after.iter().flat_map(|rendering| &rendering.objects);
        let mut release = Self {
            application: change.newer().map_or(&Value::Null, |side| &side.body),
            objects: ObjectComparison::default(),
            images: Vec::new(),
            versions: versions(change, &before, &after),
            newly_ignored_values: &ignored_values(&after) - &ignored_values(&before),
            unstable_fields: new_objects.map(|object| object.unstable_fields.len()).sum(),
        };
        release.objects = ObjectComparison {
            before: to_set(before),
            after: to_set(after),
        };

        for old in release.objects.removed() {
            release
                .images
                .extend(image_changes(&old.body, &Value::Null));
        }
        for Written { old, new } in release.objects.written() {
            release.images.extend(image_changes(
                old.map_or(&Value::Null, |old| &old.body),
                &new.body,
            ));
        }
        release
    }
}

/// Whether the field changes with each release, and says nothing that another does not.
pub fn is_noise(field: &str) -> bool {
    match &pointer::keys(field)[..] {
        [.., metadata, map, key]
            if metadata == "metadata" && !field.contains("/volumeClaimTemplates/") =>
        {
            let key = key.to_ascii_lowercase();
            (map == "labels" && VERSION_LABELS.contains(&key.as_str()))
                || (map == "annotations" && (key.contains("checksum") || key.ends_with("hash")))
        }
        _ => false,
    }
}

/// Two hidden values look the same, whether or not they are.
fn mark_changed_secrets(before: &[Rendering], after: &mut [Rendering]) {
    let old_objects = before.iter().flat_map(|rendering| &rendering.objects);
    let old_objects: HashMap<ObjectId, &RenderedObject> = old_objects
        .map(|object| (object.body.id(), object))
        .collect();

    for new in after
        .iter_mut()
        .flat_map(|rendering| &mut rendering.objects)
    {
        let Some(old) = old_objects.get(&new.body.id()) else {
            continue;
        };
        let old_marks: HashMap<Vec<String>, u16> = old
            .marks
            .iter()
            .map(|(field, mark)| (by_names(&old.body, field), *mark))
            .collect();
        for (field, mark) in &new.marks {
            let old_mark = old_marks.get(&by_names(&new.body, field));
            if old_mark.is_some_and(|old_mark| old_mark != mark)
                && let Some(Value::String(text)) = new.body.pointer_mut(field)
            {
                *text = text.replace(HIDDEN, HIDDEN_AND_CHANGED);
            }
        }
    }
}

/// A field's keys, with an item's name for its position, which changes when another is added.
fn by_names(object: &Value, field: &str) -> Vec<String> {
    let mut keys = pointer::keys(field);
    let mut value = object;
    for key in &mut keys {
        let item = key
            .parse()
            .ok()
            .and_then(|position: usize| value.get(position));
        value = item.unwrap_or(&value[key.as_str()]);
        if let Some(name) = item.and_then(|item| item["name"].as_str()) {
            *key = name.to_owned();
        }
    }
    keys
}

fn to_set(renderings: Vec<Rendering>) -> ObjectSet {
    let mut set = ObjectSet::default();
    for mut object in renderings
        .into_iter()
        .flat_map(|rendering| rendering.objects)
    {
        object.mask_unstable_fields();
        // The server names such an object, and the next sync makes another.
        let start = object.body["metadata"]["generateName"].text();
        if object.body.name().is_empty() && !start.is_empty() {
            object.body["metadata"]["name"] = format!("{start}*").into();
        }
        if !is_never_applied(&object.body) {
            set.insert(ComparedDocument {
                file: object.template,
                body: object.body,
            });
        }
    }
    set
}

/// A chart says its own version. Any other source has at most its revision.
fn versions(change: &Change, before: &[Rendering], after: &[Rendering]) -> Vec<Versions> {
    let (Some(old), Some(new)) = (&change.before, &change.after) else {
        return Vec::new();
    };
    let version = |source: &Value, rendering: &Rendering| {
        let revision = || source["targetRevision"].text().to_owned();
        rendering.chart_version.clone().unwrap_or_else(revision)
    };

    let mut versions = Vec::new();
    for (source, rendering) in new.sources.iter().zip(after) {
        let mut olds = old.sources.iter().zip(before);
        if let Some((old, was)) =
            olds.find(|(old, _)| old["helm"]["releaseName"] == source["helm"]["releaseName"])
        {
            versions.push(Versions {
                old: version(old, was),
                new: version(source, rendering),
            });
        }
    }
    versions
}

fn ignored_values(renderings: &[Rendering]) -> BTreeSet<String> {
    let values = renderings
        .iter()
        .flat_map(|rendering| &rendering.undefined_values);
    values.map(|value| value.pointer.clone()).collect()
}

/// Either side may be null.
fn image_changes(old: &Value, new: &Value) -> Vec<ImageChange> {
    let (before, after) = (images(old), images(new));
    let containers: BTreeSet<&str> = before.keys().chain(after.keys()).copied().collect();
    let change = |container: &str| ImageChange {
        workload: if new.is_null() {
            old.title()
        } else {
            new.title()
        },
        container: container.to_owned(),
        old: before.get(container).cloned(),
        new: after.get(container).cloned(),
    };
    containers
        .into_iter()
        .map(change)
        .filter(|image| image.old != image.new)
        .collect()
}

/// By the container's name.
fn images(workload: &Value) -> BTreeMap<&str, String> {
    let pod = kinds::pod_of(workload).unwrap_or_default();
    kinds::containers_of(pod)
        .map(|container| {
            (
                container["name"].text(),
                container["image"].text().to_owned(),
            )
        })
        .collect()
}
