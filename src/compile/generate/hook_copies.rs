//! Hook copies: each app gets a PreSync hook that repeats the namespace's policies for its pods.
//!
//! The namespace and the app are synced by different Applications. When one commit brings a new
//! rule and a migration that needs it, the copy makes sure that the rule is there first. The copy
//! cannot replace the original: editing a hook starts no sync, and a hook that is removed from git
//! stays in the cluster.
//!
//! The copies are made from the policies as overlays left them, so the two cannot disagree.

use std::collections::HashMap;

use serde_json::Value;

use super::{argo, policies};
use crate::compile::layout::File;
use crate::compile::object::{Cause, Object, Role};
use crate::compile::unit::Unit;
use crate::kube::annotations::SYNC_WAVE;
use crate::kube::traffic::{Direction, pod_selector};
use crate::kube::{Kind, Lenient, Manifest, kinds, selector};
use crate::zone::model::{Environment, Policy};

/// The copies' sync wave, which is before those of a migration's hooks.
const WAVE: i32 = -8;

/// What one hook repeats.
struct Hook<'a> {
    name: String,
    file: File<'a>,
    namespace: &'a str,
    /// The policy of the pods that the hook is for.
    own: &'a Policy,
    /// The namespace's other policies. Those that select these pods are repeated too.
    shared: &'a [Policy],
}

/// Whether the environment's apps get hook copies. A `strict` environment's do not, since its
/// AppProject refuses every NetworkPolicy of an app, zonegen's included.
pub fn has_hook_copies(environment: &Environment) -> bool {
    !environment.strict
}

pub fn add_hook_copies(environment: &Environment, unit: &mut Unit) {
    if !has_hook_copies(environment) {
        return;
    }

    let mut hooks = Vec::new();
    for app in &environment.apps {
        let file = File::HookPolicies { app: &app.name };
        let namespace = environment.namespace.as_str();
        hooks.push(Hook {
            name: format!("{}-hook", app.name),
            file,
            namespace,
            own: &app.policy,
            shared: &environment.policies,
        });
        if let Some(migration) = &app.migration {
            hooks.push(Hook {
                name: format!("{}-migrate-hook", app.name),
                file,
                namespace,
                own: &migration.policy,
                shared: &[],
            });
        }
    }

    let finals = FinalPolicies::of(unit);
    let mut copies = Vec::new();
    for hook in hooks {
        for kind in policies::KINDS {
            copies.extend(hook.copy(kind, &finals));
        }
    }
    unit.objects.append(&mut copies);
}

impl Hook<'_> {
    /// The copy of the unit's policies of one kind, unless there is nothing to copy.
    fn copy(&self, kind: Kind, finals: &FinalPolicies) -> Option<Object> {
        let own = finals.get(kind, self.own);
        let pods = match own {
            Some(own) => pod_selector(&own.body).clone(),
            None => selector::of(&self.own.selector),
        };
        let originals: Vec<&Object> = self
            .shared
            .iter()
            .filter_map(|policy| finals.get(kind, policy))
            .filter(|policy| selector::covers(pod_selector(&policy.body), &pods))
            .chain(own)
            .collect();

        // The app's Application reads the folder of its hooks, so an empty copy is written even if
        // overlays deleted every policy. Only the app's own hook has `shared` policies.
        let keeps_folder = kind == kinds::NETWORK_POLICY && !self.shared.is_empty();
        if originals.is_empty() && !keeps_folder {
            return None;
        }

        let body = policies::without_rules(kind, &self.name, self.namespace, pods);
        let cause = Cause::line_or(self.own.span.as_ref(), "a hook copy");
        let mut copy = Object::new(self.file.path(), body, cause);
        if let Some(own) = own {
            copy_metadata(own, &mut copy);
        }
        argo::make_hook(&mut copy.body, WAVE);
        copy.record_cause(
            "/metadata/annotations",
            Cause::Default("the order of PreSync hooks"),
        );
        copy_rules(&originals, &mut copy);

        let names = originals
            .iter()
            .map(|original| original.body.name().to_owned());
        Some(copy.with_role(Role::HookCopy(names.collect())))
    }
}

/// The namespace's policies as overlays left them, by name.
struct FinalPolicies<'a>(HashMap<&'a str, Vec<&'a Object>>);

impl<'a> FinalPolicies<'a> {
    fn of(unit: &'a Unit) -> Self {
        let file = File::Policies.path();
        let mut by_name: HashMap<&str, Vec<&Object>> = HashMap::new();
        for object in unit.objects.iter().filter(|object| object.file == file) {
            by_name.entry(object.body.name()).or_default().push(object);
        }
        Self(by_name)
    }

    /// `None` if the policy has no rules of this kind, or an overlay deleted it.
    fn get(&self, kind: Kind, policy: &Policy) -> Option<&'a Object> {
        let named = self.0.get(policy.name.as_str())?;
        named.iter().copied().find(|object| object.body.is(kind))
    }
}

/// Copies the original's metadata, with whatever overlays added, except its name and its wave.
fn copy_metadata(original: &Object, copy: &mut Object) {
    let mut metadata = original.body["metadata"].clone();
    metadata["name"] = copy.body.name().into();
    if let Some(annotations) = metadata.get_mut("annotations") {
        *annotations = annotations
            .entries()
            .filter(|(key, _)| *key != SYNC_WAVE)
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect::<Value>();
    }
    copy.body["metadata"] = metadata;

    for field in ["/metadata/labels", "/spec/podSelector"] {
        copy.inherit(field, &original.history(field));
    }
}

fn copy_rules(originals: &[&Object], copy: &mut Object) {
    for direction in Direction::BOTH {
        let field = direction.rules_field();
        for original in originals {
            let histories = original.item_histories(&format!("/spec/{field}"));
            for (rule, history) in original.body["spec"][field].items().iter().zip(histories) {
                let pointer = policies::push_rule(&mut copy.body, direction, rule.clone());
                copy.inherit(&pointer, &history);
            }
        }
    }
}
