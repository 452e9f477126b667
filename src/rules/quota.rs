//! Whether the manifests fit the namespace's ResourceQuota, once its LimitRange has filled in what
//! their containers leave out.

use serde_json::Value;

use super::install::{Install, InstallResource, Workload};
use super::order;
use super::report::LintReport;
use crate::kube::annotations::is_hook;
use crate::kube::{Kind, Lenient, Manifest, Quantity, kinds};
use crate::text::code;

pub fn check(install: &Install, report: &mut LintReport) {
    let defaults = &first_present(install, kinds::LIMIT_RANGE)["spec"]["limits"][0];
    let quota = &first_present(install, kinds::RESOURCE_QUOTA)["spec"]["hard"];

    for workload in &install.workloads {
        check_default_limits(workload, &defaults["default"], report);
    }
    for (key, limit) in quota.entries() {
        let shares = shares(install, key, defaults);
        let has_sidecars = install.surroundings.sidecar.is_some() && !key.ends_with("storage");
        let line = QuotaLine {
            key,
            limit,
            has_sidecars,
        };
        check_quota_line(&shares, &line, report);
    }
}

/// The namespace's first object of this kind, or null.
fn first_present<'a>(install: &Install<'a>, kind: Kind) -> &'a Value {
    let mut objects = install.surroundings.present.iter().copied();
    objects
        .find(|object| object.is(kind))
        .unwrap_or(&Value::Null)
}

code! {
    OVER_DEFAULT_LIMIT {
        name: "over-default-limit",
        severity: Error,
        waivable: true,
        finds: "A container sets no limit, and requests more than the default limit of its \
                environment's LimitRange. Only `lint --env` checks this.",
        why: "The container is given the default limit, and the API server then refuses the pod \
              for requesting more than that.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, resources: { requests: { cpu: 1 } } }]
            $ zonegen lint --env shop/dev manifests.yaml
        ",
        fix: "Give the container a limit that is at least its request.",
    }
}

fn check_default_limits(workload: &Workload, default_limits: &Value, report: &mut LintReport) {
    for container in &workload.containers {
        let requests = container.get("/resources/requests");
        let limits = &container.value["resources"]["limits"];

        for (name, default) in default_limits.entries() {
            let request = requests.entry(name);
            if limits[name].is_null() && amount(request.value) > amount(default) {
                let (title, default) = (workload.body().title(), default.text());
                let message =
                    format!("{title} requests more {name} than its default limit of {default}");
                let hint = format!("set `limits.{name}`");
                let finding = OVER_DEFAULT_LIMIT.finding(message).hint(hint);
                report.add(&workload.resource, &request.pointer, finding);
            }
        }
    }
}

code! {
    OVER_QUOTA {
        name: "over-quota",
        severity: Error,
        waivable: true,
        finds: "The pods or PersistentVolumeClaims of the manifests together need more than their \
                environment's ResourceQuota allows, with a mesh's sidecars. Only `lint --env` checks this.",
        why: "The API server refuses whichever comes last, so the Application never gets healthy.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, resources: { limits: { memory: 64Gi } } }]
            $ zonegen lint --env shop/dev manifests.yaml
        ",
        fix: "Ask for less, or for fewer replicas, or raise the environment's `quota`.",
    }
}

/// What one manifest takes of one line of the quota.
struct Share<'a> {
    resource: InstallResource<'a>,
    amount: f64,
}

/// In floating point, parts that fit exactly can add up to a little more than the whole.
const ROUNDING_ALLOWANCE: f64 = 1.0 + 1e-9;

struct QuotaLine<'a> {
    /// Such as `requests.cpu`.
    key: &'a str,
    limit: &'a Value,
    /// Whether the shares include containers that are not in the manifests.
    has_sidecars: bool,
}

fn check_quota_line(shares: &[Share], line: &QuotaLine, report: &mut LintReport) {
    let QuotaLine { key, limit, .. } = *line;
    let total = peak(shares);
    if amount(limit).is_none_or(|limit| total <= limit * ROUNDING_ALLOWANCE) {
        return;
    }
    let Some(largest) = shares.iter().max_by(|a, b| a.amount.total_cmp(&b.amount)) else {
        return;
    };

    let (total, limit) = (Quantity::like(total, limit), limit.text());
    let with = if line.has_sidecars {
        " with their sidecars"
    } else {
        ""
    };
    let message =
        format!("together these manifests need {total} of {key}{with}, and the quota is {limit}");
    let title = largest.resource.body.title();
    let hint = format!("shrink {title}, the largest, or raise the quota");
    report.add(
        &largest.resource,
        "/spec",
        OVER_QUOTA.finding(message).hint(hint),
    );
}

/// The most that is in use at once. Hooks run one after another, beside everything that stays.
fn peak(shares: &[Share]) -> f64 {
    let mut staying = 0.0;
    let mut largest_hook = 0.0;
    for share in shares {
        if is_hook(share.resource.body) {
            largest_hook = share.amount.max(largest_hook);
        } else {
            staying += share.amount;
        }
    }
    staying + largest_hook
}

/// What each manifest takes of the quota's line `key`, such as `requests.cpu`.
fn shares<'a>(install: &Install<'a>, key: &str, defaults: &Value) -> Vec<Share<'a>> {
    // A line with no bound, such as `pods`, is not checked.
    let Some((bound, name)) = key.split_once('.') else {
        return Vec::new();
    };

    let mut shares = Vec::new();
    if name == "storage" {
        for &resource in &install.resources {
            let amount = storage_size(resource.body);
            shares.push(Share { resource, amount });
        }
        return shares;
    }

    let measure = Measure {
        bound,
        name,
        defaults,
    };
    for workload in &install.workloads {
        if order::is_installed(workload.body()) {
            let sidecar = install.sidecar_of(workload);
            let pod = measure.of_pod(&workload.pod.value["spec"])
                + sidecar.map_or(0.0, |sidecar| measure.of_container(&sidecar));
            shares.push(Share {
                resource: workload.resource,
                amount: pod * replicas(workload.body()),
            });
        }
    }
    shares
}

/// One line of the quota that counts what containers ask for.
struct Measure<'a> {
    /// `requests` or `limits`.
    bound: &'a str,
    /// `cpu`, `memory` and the like.
    name: &'a str,
    /// The LimitRange's item for containers.
    defaults: &'a Value,
}

impl Measure<'_> {
    /// What one pod takes at its peak. Init containers run one at a time before the others, except
    /// sidecars, which keep running.
    fn of_pod(&self, spec: &Value) -> f64 {
        let containers = spec["containers"].items().iter();
        let mut running: f64 = containers
            .map(|container| self.of_container(container))
            .sum();

        let mut largest_init = 0.0;
        for container in spec["initContainers"].items() {
            if container["restartPolicy"] == "Always" {
                running += self.of_container(container);
            } else {
                largest_init = self.of_container(container).max(largest_init);
            }
        }
        running.max(largest_init)
    }

    /// What one container takes. As in Kubernetes, a missing request falls back to the container's
    /// own limit, and then to the LimitRange's default.
    fn of_container(&self, container: &Value) -> f64 {
        let resources = &container["resources"];
        let defaults = match self.bound {
            "requests" => &self.defaults["defaultRequest"],
            _ => &self.defaults["default"],
        };
        amount(&resources[self.bound][self.name])
            .or_else(|| amount(&resources["limits"][self.name]))
            .or_else(|| amount(&defaults[self.name]))
            .unwrap_or(0.0)
    }
}

/// The size of a PersistentVolumeClaim, or of all those that a StatefulSet makes. 0 for the rest.
fn storage_size(manifest: &Value) -> f64 {
    let size = |claim: &Value| amount(&claim["spec"]["resources"]["requests"]["storage"]);
    if manifest.is(kinds::PERSISTENT_VOLUME_CLAIM) {
        return size(manifest).unwrap_or(0.0);
    }
    let templates = manifest["spec"]["volumeClaimTemplates"].items();
    templates.iter().filter_map(size).sum::<f64>() * replicas(manifest)
}

/// How many of its pods a workload runs at once.
fn replicas(workload: &Value) -> f64 {
    let field = if workload.is(kinds::JOB) {
        "parallelism"
    } else {
        "replicas"
    };
    workload["spec"][field].as_f64().unwrap_or(1.0)
}

fn amount(value: &Value) -> Option<f64> {
    Quantity::of(value).map(|quantity| quantity.amount)
}
