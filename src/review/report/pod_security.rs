//! The Pod Security level that a namespace's labels enforce, and why.

use serde::Serialize;

use crate::compile::unit::Unit;
use crate::kube::{POD_SECURITY, kinds};
use crate::text::{pointer, redact};
use crate::zone::model::Environment;

#[derive(Serialize)]
pub struct PodSecurity {
    level: String,
    /// Why the level is not the default.
    reason: Option<String>,
}

impl PodSecurity {
    pub fn of(environment: &Environment, unit: &Unit) -> Self {
        let namespace = &environment.namespace;
        let level = enforced_level(unit, namespace).unwrap_or("not enforced");
        let reason = if environment.is_observed {
            Some("it is only observed".to_owned())
        } else if level == environment.pod_security.to_string() {
            let reason = environment.pod_security_reason.as_ref();
            reason.map(|reason| redact(reason))
        } else {
            Some(match unit.find(kinds::NAMESPACE, namespace) {
                Some(object) => format!("an overlay changes it, at {}", object.cause(&label())),
                None => "an overlay deletes the Namespace".to_owned(),
            })
        };
        Self {
            level: level.to_owned(),
            reason,
        }
    }
}

/// `None` if the unit has no such Namespace, or if it has no level.
pub fn enforced_level<'a>(unit: &'a Unit, namespace: &str) -> Option<&'a str> {
    let namespace = unit.find(kinds::NAMESPACE, namespace)?;
    namespace.body.pointer(&label())?.as_str()
}

/// Whether a pod of the namespace may be on the node's network.
pub fn admits_host_network(unit: &Unit, namespace: &str) -> bool {
    !matches!(
        enforced_level(unit, namespace),
        Some("restricted" | "baseline")
    )
}

fn label() -> String {
    pointer::child("/metadata/labels", &format!("{POD_SECURITY}/enforce"))
}
