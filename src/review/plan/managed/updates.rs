//! What an update destroys, though its object stays in the files.

use serde_json::Value;

use crate::kube::annotations::{has_sync_option, is_hook};
use crate::kube::{Lenient, Manifest, kinds};
use crate::review::plan::objects::lost_keys;
use crate::text::quoted;

/// The sync option with which Argo CD deletes an object in order to apply it.
pub const FORCE: &str = "Force=true";

pub const LOAD_BALANCER: &str = "a load balancer and its address";

/// Why the object is deleted all the same.
pub fn remake_reason(old: &Value, new: &Value) -> Option<&'static str> {
    if is_hook(old) || old == new {
        return None;
    }
    let owners = &new["metadata"]["ownerReferences"];

    if is_hook(new) {
        Some("it becomes a hook, which Argo CD deletes at a sync")
    } else if has_sync_option(new, FORCE) || has_sync_option(old, FORCE) {
        // Argo CD obeys the live object's options too.
        Some("it has `Force=true`, with which Argo CD deletes it to apply it")
    } else if !owners.items().is_empty() && *owners != old["metadata"]["ownerReferences"] {
        Some("it gets an owner, without which Kubernetes deletes it")
    } else {
        None
    }
}

/// The part of the object that this update deletes, if that may hold data.
pub fn discarded(old: &Value, new: &Value) -> Option<String> {
    if new.is(kinds::SOPS_SECRET) {
        let lost = lost_keys(old, new);
        return (!lost.is_empty()).then(|| format!("the value of {}", quoted(&lost)));
    }

    let (was, is) = (&old["spec"], &new["spec"]);
    if new.is(kinds::SERVICE) && was["type"] == "LoadBalancer" && is["type"] != "LoadBalancer" {
        return Some(LOAD_BALANCER.to_owned());
    }

    let replicas = |spec: &Value| spec["replicas"].as_u64().unwrap_or(1);
    let drops_a_pod = replicas(is) < replicas(was) || is["ordinals"] != was["ordinals"];
    let deletes_volumes = is["persistentVolumeClaimRetentionPolicy"]["whenScaled"] == "Delete";
    (drops_a_pod && deletes_volumes)
        .then(|| "the volumes of the pods that it scales down".to_owned())
}
