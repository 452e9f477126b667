//! A plan as data. `diff --format json` prints these structs, so their fields and the order of
//! those are released. The text and the Markdown are made from them too, and cannot disagree.

use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Value, json};

use super::objects::{ComparedDocument, ObjectComparison, Written, lost_keys, secret_keys};
use super::risks::Risk;
use super::workloads::WorkloadDiff;
use super::{Action, Deletion, Group, Parting, Plan};
use crate::kube::{self, Lenient, Manifest, kinds};
use crate::text::credentials::{hide_both, redact};

const JSON_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Diff {
    version: u32,
    pub(super) zones: Vec<ZoneDiff>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ZoneDiff {
    pub(super) zone: String,
    pub(super) changed: bool,
    needs_bootstrap: bool,
    pub(super) deletions: Vec<Deletion>,
    pub(super) drift: Vec<String>,
    /// Deleted groups come first, then those with risks, then the rest.
    pub(super) groups: Vec<GroupDiff>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) rendered: Option<WorkloadDiff>,
}

#[derive(Serialize)]
pub struct GroupDiff {
    pub name: String,
    pub cluster: Option<String>,
    pub action: Action,
    pub risks: Vec<Risk>,
    pub objects: Vec<ObjectDiff>,
}

#[derive(Clone, Serialize)]
pub struct ObjectDiff {
    pub action: Action,
    /// `Kind/name`, or the path of a data file.
    pub object: String,
    pub namespace: String,
    file: String,
    #[serde(flatten)]
    pub details: Option<Details>,
}

#[derive(Clone, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Details {
    /// A secret's values are never shown.
    Secret {
        keys: Vec<String>,
        removed_keys: Vec<String>,
        /// What changes beside the values, such as the type or a label.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        fields: Vec<FieldDiff>,
    },
    /// The fields that change in any other object that is updated, or all the fields of a new one
    /// that zonegen cannot judge.
    Fields { fields: Vec<FieldDiff> },
}

#[derive(Clone, Serialize)]
pub struct FieldDiff {
    /// A JSON pointer.
    pub path: String,
    /// Null for a field that is added.
    pub old: Value,
    /// Null for a field that is removed.
    pub new: Value,
}

impl Diff {
    pub fn new(zones: Vec<ZoneDiff>) -> Self {
        Self {
            version: JSON_VERSION,
            zones,
        }
    }

    pub fn has_changes(&self) -> bool {
        self.zones.iter().any(|zone| zone.changed)
    }
}

impl ZoneDiff {
    pub fn new(zone: &str, plan: &Plan) -> Self {
        let mut groups: Vec<GroupDiff> = plan.groups.par_iter().map(GroupDiff::new).collect();
        groups.sort_by_key(|group| (group.action != Action::Delete, group.risks.is_empty()));

        Self {
            zone: zone.to_owned(),
            changed: !plan.is_empty(),
            needs_bootstrap: plan.needs_bootstrap(),
            deletions: plan.deletions(),
            drift: plan.drift.clone(),
            groups,
            rendered: None,
        }
    }

    pub fn with_rendered(mut self, rendered: WorkloadDiff) -> Self {
        self.changed |= !rendered.is_empty();
        self.rendered = Some(rendered);
        self
    }
}

impl GroupDiff {
    fn new(group: &Group) -> Self {
        let change = group.change();
        Self {
            name: group.part.name(),
            cluster: group.part.cluster().map(str::to_owned),
            action: group.action,
            risks: group.risks(&change),
            objects: match group.parting {
                // They leave git, and would read as deleted.
                Some(Parting::Now) => Vec::new(),
                _ => object_diffs(group, &change.objects),
            },
        }
    }
}

fn object_diffs(group: &Group, objects: &ObjectComparison) -> Vec<ObjectDiff> {
    let mut diffs = Vec::new();
    for old in objects.removed() {
        diffs.push(ObjectDiff::new(Action::Delete, old, None));
    }
    for written in objects.written() {
        let Written { old, new } = written;
        let action = match old {
            Some(_) => Action::Update,
            None => Action::Create,
        };

        let mut diff = ObjectDiff::new(action, new, old);
        if diff.details.is_none() && group.unjudged(&written).is_some() {
            diff.details = Some(Details::of_whole(&new.body));
        }
        diffs.push(diff);
    }
    diffs
}

impl ObjectDiff {
    /// `previous` is what the document was before an update.
    fn new(
        action: Action,
        document: &ComparedDocument,
        previous: Option<&ComparedDocument>,
    ) -> Self {
        let body = &document.body;
        // In any API group, so that a wrong `apiVersion` does not get the values printed.
        let details =
            if body.is_in_any_group(kinds::SECRET) || body.is_in_any_group(kinds::SOPS_SECRET) {
                Some(Details::of_secret(body, previous))
            } else {
                previous.map(|previous| Details::of_update(&previous.body, body))
            };

        Self {
            details,
            ..Self::named(action, document)
        }
    }

    pub fn named(action: Action, document: &ComparedDocument) -> Self {
        Self {
            action,
            object: document.title(),
            namespace: document.body.namespace().to_owned(),
            file: document.file.clone(),
            details: None,
        }
    }
}

impl Details {
    fn of_secret(secret: &Value, previous: Option<&ComparedDocument>) -> Self {
        let previous = previous.map(|old| &old.body);
        Self::Secret {
            keys: secret_keys(secret),
            removed_keys: previous.map_or(Vec::new(), |old| lost_keys(old, secret)),
            fields: previous.map_or(Vec::new(), |old| {
                field_diffs(&without_values(old), &without_values(secret))
            }),
        }
    }

    fn of_update(old: &Value, new: &Value) -> Self {
        let fields = field_diffs(old, new);
        Self::Fields { fields }
    }

    /// Every field of a new object but its name, as added.
    fn of_whole(new: &Value) -> Self {
        let mut name_alone = json!({"kind": new.kind(), "metadata": {"name": new.name()}});
        if !new.namespace().is_empty() {
            name_alone["metadata"]["namespace"] = new.namespace().into();
        }
        Self::of_update(&name_alone, new)
    }

    pub fn fields(&self) -> &[FieldDiff] {
        match self {
            Self::Secret { fields, .. } | Self::Fields { fields } => fields,
        }
    }
}

/// The fields that differ, less whatever may be a secret. A hand edit may have put one anywhere.
pub(super) fn field_diffs(old: &Value, new: &Value) -> Vec<FieldDiff> {
    let (shown_old, shown_new) = hide_both(old, new);
    let mut fields = Vec::new();
    for change in kube::changes(old, new) {
        let shown = |side: Option<&Value>, document: &Value| {
            let value = side.and_then(|_| document.pointer(&change.pointer));
            value.cloned().unwrap_or_default()
        };
        fields.push(FieldDiff {
            old: shown(change.old, &shown_old),
            new: shown(change.new, &shown_new),
            path: redact(&change.pointer),
        });
    }
    fields
}

/// What says where a Secret or a SopsSecret goes, and what it is for. Annotations are left out,
/// since kubectl keeps a copy of the values in one.
fn without_values(secret: &Value) -> Value {
    let templates: Value = secret["spec"]["secretTemplates"]
        .items()
        .iter()
        .map(|template| {
            json!({"name": template["name"], "type": template["type"], "labels": template["labels"]})
        })
        .collect();
    json!({
        "metadata": {"labels": secret["metadata"]["labels"]},
        "type": secret["type"],
        "spec": {"secretTemplates": templates},
    })
}
