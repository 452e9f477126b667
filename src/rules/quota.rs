//! Whether the manifests fit the namespace's ResourceQuota, once its LimitRange has filled the gaps.

use serde_json::Value;

use super::{Lint, Workload, order};
use crate::kube::annotations::is_hook;
use crate::kube::{Manifest, Quantity, kinds};

fn amount(value: &Value) -> Option<f64> {
    Quantity::of(value).map(|quantity| quantity.amount)
}

fn replicas(body: &Value) -> f64 {
    let field = if body.kind() == "Job" {
        "parallelism"
    } else {
        "replicas"
    };
    body["spec"][field].as_f64().unwrap_or(1.0)
}

impl Lint<'_> {
    pub(super) fn quota(&mut self, workloads: &[Workload]) {
        let present = |kind| {
            self.surroundings
                .present
                .iter()
                .copied()
                .find(|it| it.kind() == kind)
                .unwrap_or(&Value::Null)
        };
        let (defaults, quota) = (
            &present("LimitRange")["spec"]["limits"][0],
            present("ResourceQuota"),
        );
        workloads
            .iter()
            .for_each(|workload| self.default_limits(workload, &defaults["default"]));
        for (key, hard) in quota["spec"]["hard"].entries() {
            let (Some((side, resource)), Some(limit)) = (key.split_once('.'), amount(hard)) else {
                continue;
            };
            let uses = if resource == "storage" {
                self.storage()
            } else {
                compute(workloads, defaults, side, resource)
            };
            // Hooks run one after another beside the pods that stay.
            let (hooks, lasting): (Vec<&(usize, f64)>, Vec<_>) =
                uses.iter().partition(|it| is_hook(self.manifests[it.0]));
            let total = lasting.iter().map(|it| it.1).sum::<f64>()
                + hooks.iter().map(|it| it.1).fold(0.0, f64::max);
            if let Some((largest, _)) = uses
                .iter()
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .filter(|_| total > limit * (1.0 + 1e-9))
            {
                let (total, title) = (
                    Quantity::like(total, hard),
                    self.manifests[*largest].title(),
                );
                let message = format!(
                    "together these manifests need {total} of {key}, and the quota is {}",
                    hard.text()
                );
                self.report(
                    "over-quota",
                    *largest,
                    "/spec",
                    message,
                    format!("shrink {title}, the largest, or raise the quota"),
                );
            }
        }
    }

    /// A container that states only a request gets the default limit, even if that is lower, and is then refused.
    fn default_limits(&mut self, workload: &Workload, defaults: &Value) {
        for (at, container) in kinds::containers(workload.pod) {
            let resources = &container["resources"];
            for (resource, default) in defaults
                .entries()
                .filter(|(it, _)| resources["limits"][it].is_null())
            {
                if amount(&resources["requests"][resource]) > amount(default) {
                    let message = format!(
                        "{} requests more {resource} than its default limit of {}",
                        workload.body.title(),
                        default.text()
                    );
                    let pointer = format!("{}{at}/resources/requests/{resource}", workload.at);
                    self.report(
                        "over-default-limit",
                        workload.index,
                        pointer,
                        message,
                        format!("set `limits.{resource}`"),
                    );
                }
            }
        }
    }

    fn storage(&self) -> Vec<(usize, f64)> {
        let claimed = |claim: &Value| {
            amount(&claim["spec"]["resources"]["requests"]["storage"]).unwrap_or(0.0)
        };
        let total = |body: &Value| match body.kind() {
            "PersistentVolumeClaim" => claimed(body),
            _ => {
                body["spec"]["volumeClaimTemplates"]
                    .items()
                    .iter()
                    .map(claimed)
                    .sum::<f64>()
                    * replicas(body)
            }
        };
        self.manifests
            .iter()
            .map(|body| total(body))
            .enumerate()
            .collect()
    }
}

/// What each workload takes of the `requests` or the `limits` of one resource.
fn compute(
    workloads: &[Workload],
    defaults: &Value,
    side: &str,
    resource: &str,
) -> Vec<(usize, f64)> {
    let default = &defaults[if side == "requests" {
        "defaultRequest"
    } else {
        "default"
    }][resource];
    let of = |container: &Value| {
        let resources = &container["resources"];
        [
            &resources[side][resource],
            &resources["limits"][resource],
            default,
        ]
        .into_iter()
        .find_map(amount)
        .unwrap_or(0.0)
    };
    let total = |workload: &Workload| {
        let spec = &workload.pod["spec"];
        let (sidecars, init): (Vec<_>, Vec<_>) = spec["initContainers"]
            .items()
            .iter()
            .partition(|it| it["restartPolicy"] == "Always");
        let running: f64 = spec["containers"]
            .items()
            .iter()
            .chain(sidecars)
            .map(of)
            .sum();
        (
            workload.index,
            init.into_iter().map(of).fold(running, f64::max) * replicas(workload.body),
        )
    };
    workloads
        .iter()
        .filter(|workload| order::is_installed(workload.body))
        .map(total)
        .collect()
}
