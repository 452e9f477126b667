//! An environment's part in its cluster's service mesh.

use super::environment::Scope;
use crate::kube::Quantity;
use crate::kube::sidecar::Sidecar;
use crate::text::{Findings, code};
use crate::zone::model::Environment;

code! {
    NO_SERVICE_MESH {
        name: "no-service-mesh",
        severity: Error,
        waivable: false,
        finds: "An environment has `mesh: true`, and its cluster has no service mesh.",
        why: "Its traffic would not be encrypted, although the spec says that it is in a mesh.",
        example: "
            # zone.yaml
            mesh: true
        ",
        fix: "Add `istio: {}` to the cluster's `addons`, or set `mesh: false`.",
    }
}

code! {
    NO_ROOM_FOR_SIDECAR {
        name: "no-room-for-sidecar",
        severity: Warning,
        waivable: true,
        finds: "In an environment with `mesh: true`, one container of the default size and its \
                sidecar are together over the quota.",
        why: "The quota counts the sidecar's limits in every pod, so it refuses such a pod.",
        example: "
            # zone.yaml
            clusters: { main: { addons: { istio: {} } } }
            projects: { shop: { environments: { dev: { mesh: true, quota: { cpu: 800m } } } } }
        ",
        fix: "Raise the `quota`, or lower `containerDefaults` or the add-on's option `sidecar`.",
    }
}

/// With `mesh: true`, adds the labels and the policies that the cluster's mesh asks for.
pub fn join(scope: &Scope, environment: &mut Environment, findings: &mut Findings) {
    let switch = match scope.settings.nearest(|level| &level.mesh) {
        Some(switch) if switch.value => switch,
        _ => return,
    };
    let cluster = scope.cluster;
    let Some(mesh) = cluster.mesh() else {
        findings.push(
            NO_SERVICE_MESH
                .finding(format!("cluster `{}` has no service mesh", cluster.name))
                .at(&switch.span)
                .hint("add `istio: {}` to its `addons`"),
        );
        return;
    };

    for (key, value) in &mesh.namespace_labels {
        let value = switch.derive(value.clone());
        environment.labels.insert(key.clone(), value);
    }
    environment.policies.extend_from_slice(&mesh.policies);
    if let Some(sidecar) = &mesh.sidecar {
        warn_of_no_room(environment, sidecar, findings);
    }
}

fn warn_of_no_room(environment: &Environment, sidecar: &Sidecar, findings: &mut Findings) {
    for (resource, default) in &environment.container_defaults.limits {
        if let Some(quota) = environment.quota.get(resource)
            && let Some(limit) = Quantity::of(&sidecar.resources["limits"][resource.to_string()])
            && let together = limit.with_amount(default.quantity.amount + limit.amount)
            && together.is_above(quota.value)
        {
            let message = format!(
                "this leaves no room for a container of {} beside its sidecar of {limit}",
                default.quantity
            );
            let hint = "raise it, or lower `containerDefaults` or the mesh's option `sidecar`";
            findings.push(
                NO_ROOM_FOR_SIDECAR
                    .finding(message)
                    .at(&quota.span)
                    .hint(hint),
            );
        }
    }
}
