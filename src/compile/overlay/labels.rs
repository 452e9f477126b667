//! kustomize's `labels`: adds labels to an object, and if asked to its templates and selectors.
//!
//! Selectors are found by the kind's name in any API group, so that an operator's own
//! `StatefulSet` gets a selector that matches the labels of its pods.

use serde_json::Value;

use super::file::LabelSpec;
use crate::compile::object::{Object, Role};
use crate::kube::kinds::{
    self, CRON_JOB, DAEMON_SET, DEPLOYMENT, JOB, NETWORK_POLICY, POD_DISRUPTION_BUDGET,
    REPLICA_SET, REPLICATION_CONTROLLER, SERVICE, STATEFUL_SET,
};
use crate::kube::{Kind, Manifest, slot};
use crate::text::pointer;

/// Where the selectors of some kinds are.
struct Selectors {
    kinds: &'static [Kind],
    pointers: &'static [&'static str],
}

/// The selectors by which a kind finds its pods. They get the label even if they are missing, since
/// the kind requires them.
const REQUIRED_SELECTORS: [Selectors; 2] = [
    Selectors {
        kinds: &[SERVICE, REPLICATION_CONTROLLER],
        pointers: &["/spec/selector"],
    },
    Selectors {
        kinds: &[DEPLOYMENT, STATEFUL_SET, DAEMON_SET, REPLICA_SET],
        pointers: &["/spec/selector/matchLabels"],
    },
];

/// The selectors that get the label only where they have `matchLabels`. `*` is every item or value.
const OPTIONAL_SELECTORS: [Selectors; 4] = [
    Selectors {
        kinds: &[DEPLOYMENT, STATEFUL_SET],
        pointers: &[
            "/spec/template/spec/affinity/*/requiredDuringSchedulingIgnoredDuringExecution/*\
             /labelSelector",
            "/spec/template/spec/affinity/*/preferredDuringSchedulingIgnoredDuringExecution/*\
             /podAffinityTerm/labelSelector",
            "/spec/template/spec/topologySpreadConstraints/*/labelSelector",
        ],
    },
    Selectors {
        kinds: &[NETWORK_POLICY],
        pointers: &[
            "/spec/podSelector",
            "/spec/ingress/*/from/*/podSelector",
            "/spec/egress/*/to/*/podSelector",
        ],
    },
    Selectors {
        kinds: &[JOB, POD_DISRUPTION_BUDGET],
        pointers: &["/spec/selector"],
    },
    Selectors {
        kinds: &[CRON_JOB],
        pointers: &["/spec/jobTemplate/spec/selector"],
    },
];

#[derive(Clone, Copy)]
struct Label<'a> {
    key: &'a str,
    value: &'a str,
}

pub fn apply(spec: &LabelSpec, object: &mut Object) {
    // `includeSelectors` is ignored for every generated object, since a further label would make
    // its selectors match fewer pods than the spec says. So there it does not imply
    // `includeTemplates` either.
    let in_selectors = spec.include_selectors == Some(true) && object.role == Role::UserWritten;
    let in_templates = in_selectors || spec.include_templates == Some(true);

    // One change for each label, so that `explain` can name the line of each.
    for (key, value) in spec.pairs.iter() {
        let label = Label { key, value };
        let mut body = object.body.clone();

        label.add_to_metadata(&mut body);
        if in_templates {
            label.add_to_templates(&mut body);
        }
        if in_selectors {
            label.add_to_selectors(&mut body);
        }
        object.change(body, &key.span);
    }
}

impl Label<'_> {
    fn add_to(self, labels: &mut Value) {
        *slot(labels, &[self.key]) = self.value.into();
    }

    fn add_to_metadata(self, owner: &mut Value) {
        self.add_to(slot(owner, &["metadata", "labels"]));
    }

    fn add_to_templates(self, body: &mut Value) {
        if let Some(pod) = kinds::pod_template(body) {
            self.add_to_metadata(slot_at(body, pod));
        }
        if body.is_in_any_group(CRON_JOB) {
            self.add_to_metadata(slot(body, &["spec", "jobTemplate"]));
        }
        if let Some(Value::Array(claims)) = body.pointer_mut("/spec/volumeClaimTemplates") {
            for claim in claims {
                self.add_to_metadata(claim);
            }
        }
    }

    fn add_to_selectors(self, body: &mut Value) {
        for pointer in pointers_for(body, &REQUIRED_SELECTORS) {
            self.add_to(slot_at(body, pointer));
        }
        for pointer in pointers_for(body, &OPTIONAL_SELECTORS) {
            for selector in find_all(body, pointer) {
                if let Some(labels) = selector.get_mut("matchLabels") {
                    self.add_to(labels);
                }
            }
        }
    }
}

/// The pointers that `table` lists for the manifest's kind.
fn pointers_for(manifest: &Value, table: &[Selectors]) -> &'static [&'static str] {
    let is_of_kind = |kind: &Kind| manifest.is_in_any_group(*kind);
    table
        .iter()
        .find(|selectors| selectors.kinds.iter().any(is_of_kind))
        .map_or(&[], |selectors| selectors.pointers)
}

/// The [`slot`] at a JSON pointer: the maps that lead to it are made if they are missing.
fn slot_at<'a>(body: &'a mut Value, pointer: &str) -> &'a mut Value {
    pointer::keys(pointer)
        .iter()
        .fold(body, |parent, key| slot(parent, &[key]))
}

/// Every value that exists at a pointer in which `*` is every item or value.
fn find_all<'a>(body: &'a mut Value, pointer: &str) -> Vec<&'a mut Value> {
    let mut found = vec![body];
    for key in pointer::keys(pointer) {
        found = found
            .into_iter()
            .flat_map(|parent| children(parent, &key))
            .collect();
    }
    found
}

fn children<'a>(parent: &'a mut Value, key: &str) -> Vec<&'a mut Value> {
    match (parent, key) {
        (Value::Array(items), "*") => items.iter_mut().collect(),
        (Value::Object(map), "*") => map.values_mut().collect(),
        (parent, key) => parent.get_mut(key).into_iter().collect(),
    }
}
