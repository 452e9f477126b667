//! Hook copies of the lasting policies, so that an app's own hooks never start before what they need is allowed.
//!
//! A hook alone is unsafe under Argo CD: an edit starts no sync, and removed from git it stays in the cluster.
//! The copies are made from the lasting policies as overlays left them, so the two cannot disagree.

use serde_json::Value;

use super::{argo, namespace, policies};
use crate::compile::object::{Cause, Object, Role, Unit};
use crate::kube::annotations::SYNC_WAVE;
use crate::kube::traffic::{Direction, pod_selector};
use crate::kube::{Manifest, selector};
use crate::zone::model::{Environment, Policy};

const WEIGHT: i32 = -8;

pub fn add_hook_copies(environment: &Environment, unit: &mut Unit) {
    if environment.strict {
        return;
    }
    let mut copies = Vec::new();
    for app in &environment.apps {
        let file = format!("hooks/{}/network.yaml", app.name);
        let mut copy = |name: String, policy: &Policy, baseline: &[Policy]| {
            for known in [
                crate::kube::kinds::NETWORK_POLICY,
                crate::kube::kinds::CILIUM_NETWORK_POLICY,
            ] {
                let kind = known.name;
                let find = |policy: &Policy| {
                    unit.find(known, &policy.name)
                        .filter(|it| it.file == namespace::POLICIES)
                };
                let own = find(policy);
                let pods = own.map_or_else(
                    || selector::of(&policy.selector),
                    |it| pod_selector(&it.body).clone(),
                );
                let shared = baseline
                    .iter()
                    .filter_map(find)
                    .filter(|it| selector::covers(pod_selector(&it.body), &pods));
                let originals: Vec<&Object> = shared.chain(own).collect();
                // The app's folder must exist even if overlays deleted every allowance.
                if !originals.is_empty() || (kind == "NetworkPolicy" && !baseline.is_empty()) {
                    let body = policies::start(kind, &name, &environment.namespace, pods);
                    let cause = Cause::line_or(policy.span.as_ref(), "a hook copy");
                    copies.push(fill(
                        Object::new(file.clone(), body, cause),
                        own,
                        &originals,
                    ));
                }
            }
        };
        copy(
            format!("{}-hook", app.name),
            &app.policy,
            &environment.policies,
        );
        if let Some(migration) = &app.migration {
            copy(format!("{}-migrate-hook", app.name), &migration.policy, &[]);
        }
    }
    unit.objects.append(&mut copies);
}

fn fill(mut copy: Object, own: Option<&Object>, originals: &[&Object]) -> Object {
    if let Some(own) = own {
        copy.body["metadata"] =
            Value::from_iter(own.body["metadata"].entries().map(|(key, value)| {
                match key.as_str() {
                    "name" => (key.clone(), copy.body.name().into()),
                    "annotations" => (
                        key.clone(),
                        value
                            .entries()
                            .filter(|it| it.0 != SYNC_WAVE)
                            .map(|(k, v)| (k.clone(), v.clone()))
                            .collect(),
                    ),
                    _ => (key.clone(), value.clone()),
                }
            }));
        ["/metadata/labels", "/spec/podSelector"]
            .iter()
            .for_each(|field| copy.inherit(field, own, field));
    }
    argo::hook(&mut copy.body, WEIGHT);
    copy.mark(
        "/metadata/annotations",
        Cause::Default("a hook's place on the ladder"),
    );
    for direction in Direction::BOTH {
        for original in originals {
            for (index, rule) in original.body["spec"][direction.rules()]
                .items()
                .iter()
                .enumerate()
            {
                let pointer = policies::push_rule(&mut copy.body, direction, rule.clone());
                copy.inherit(
                    &pointer,
                    original,
                    &format!("/spec/{}/{index}", direction.rules()),
                );
            }
        }
    }
    copy.with_role(Role::HookCopy(
        originals
            .iter()
            .map(|original| original.body.name().to_owned())
            .collect(),
    ))
}
