//! Folds a live namespace's pods into the workloads that made them, so that each is judged, and is
//! counted against the quota, once.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use crate::kube::{Lenient, Manifest, kinds, slot};

/// A pod that runs, or waits to.
pub struct LivePod {
    pub name: String,
    /// `Kind/name` of the object that it is judged as.
    pub workload: String,
}

/// A Deployment's pod has two controllers above it, and only a loop has many more.
const MOST_CONTROLLERS: usize = 4;

/// The objects that nothing among them has made, and the pods.
pub fn fold(mut objects: Vec<Value>) -> (Vec<Value>, Vec<LivePod>) {
    objects.retain(|object| !has_ended(object));
    let workloads: HashMap<String, &Value> = objects
        .iter()
        .filter(|object| kinds::pod_of(object).is_some())
        .map(|workload| (workload.title(), workload))
        .collect();
    let controller_of = |object: &Value| {
        let mut owners = object["metadata"]["ownerReferences"].items().iter();
        let owner = owners.find(|owner| owner["controller"] == true)?;
        workloads
            .get(&format!("{}/{}", owner.kind(), owner["name"].text()))
            .copied()
    };

    let mut pods = Vec::new();
    let mut samples = BTreeMap::new();
    for pod in objects.iter().filter(|object| object.is(kinds::POD)) {
        let above = std::iter::successors(Some(pod), |below| controller_of(below));
        let workload = above.take(MOST_CONTROLLERS).last().unwrap_or(pod).title();
        samples.insert(workload.clone(), pod);
        pods.push(LivePod {
            name: pod.name().to_owned(),
            workload,
        });
    }

    let mut kept = Vec::new();
    for object in &objects {
        let is_made = kinds::pod_of(object).is_some() && controller_of(object).is_some();
        if is_made || workloads.values().any(|set| counts_claim(set, object)) {
            continue;
        }
        let mut object = object.clone();
        if let Some(pod) = samples.get(&object.title()) {
            add_what_admission_added(&mut object, pod);
        }
        kept.push(object);
    }
    (kept, pods)
}

fn has_ended(object: &Value) -> bool {
    let status = &object["status"];
    let is_over = |condition: &Value| {
        matches!(condition["type"].text(), "Complete" | "Failed") && condition["status"] == "True"
    };
    object.is_being_deleted()
        || (object.is(kinds::POD) && matches!(status["phase"].text(), "Succeeded" | "Failed"))
        || (object.is(kinds::JOB) && status["conditions"].items().iter().any(is_over))
        || (object.is(kinds::REPLICA_SET) && object["spec"]["replicas"] == 0)
}

/// Whether the object is the claim of one of a StatefulSet's present pods.
fn counts_claim(set: &Value, object: &Value) -> bool {
    let spec = &set["spec"];
    let is_for_a_pod = |template: &Value| {
        let ordinal = object
            .name()
            .strip_prefix(&format!("{}-{}-", template.name(), set.name()));
        let ordinal = ordinal.and_then(|ordinal| ordinal.parse::<u64>().ok());
        ordinal.is_some_and(|ordinal| ordinal < spec["replicas"].as_u64().unwrap_or(1))
    };
    object.is(kinds::PERSISTENT_VOLUME_CLAIM)
        && spec["volumeClaimTemplates"]
            .items()
            .iter()
            .any(is_for_a_pod)
}

/// Gives the workload's template the sidecars, volumes and default sizes that its pod has got. The
/// next pod will get them too, and Pod Security and the quota see them.
fn add_what_admission_added(workload: &mut Value, pod: &Value) {
    let pointer = kinds::pod_template(workload);
    let Some(template) = pointer.and_then(|pointer| workload.pointer_mut(pointer)) else {
        return;
    };
    for list in ["initContainers", "containers", "volumes"] {
        let mut items = template["spec"][list].items().to_vec();
        for live in pod["spec"][list].items() {
            match items.iter_mut().find(|item| item["name"] == live["name"]) {
                None => items.push(live.clone()),
                Some(own) if live["resources"].is_object() => {
                    let mut resources = live["resources"].clone();
                    if own["resources"].is_object() {
                        json_patch::merge(&mut resources, &own["resources"]);
                    }
                    *slot(own, &["resources"]) = resources;
                }
                Some(_) => {}
            }
        }
        if !items.is_empty() {
            *slot(template, &["spec", list]) = items.into();
        }
    }
}
