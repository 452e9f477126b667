//! Containers that the namespace's LimitRange refuses, once it has filled in what they leave out.

use serde_json::Value;

use super::Extent;
use super::install::{Install, Workload};
use super::report::LintReport;
use crate::kube::{Lenient, Manifest, Quantity, kinds};
use crate::text::code;

pub fn check_workload(workload: &Workload, install: &Install, report: &mut LintReport) {
    let defaults = container_defaults(install);
    check_default_limits(workload, &defaults["default"], report);
    if install.surroundings.live_cluster.is_some() {
        warn_of_new_limits(workload, &defaults["default"], report);
    }
    if install.surroundings.extent != Extent::Built {
        for bounds in container_items(install) {
            check_bounds(workload, bounds, report);
        }
    }
}

/// The item of a LimitRange that gives containers their defaults, or null.
pub fn container_defaults<'a>(install: &Install<'a>) -> &'a Value {
    let mut items = container_items(install);
    items
        .find(|item| item["default"].is_object() || item["defaultRequest"].is_object())
        .unwrap_or(&Value::Null)
}

fn container_items<'a>(install: &Install<'a>) -> impl Iterator<Item = &'a Value> {
    let objects = install.surroundings.present_bodies();
    objects
        .filter(|object| object.is(kinds::LIMIT_RANGE))
        .flat_map(|range| range["spec"]["limits"].items())
        .filter(|item| item["type"] == "Container")
}

code! {
    OVER_DEFAULT_LIMIT {
        name: "over-default-limit",
        severity: Error,
        waivable: true,
        finds: "A container sets no limit, and requests more than the default limit of its \
                environment's LimitRange. `verify` and `lint --env` check this.",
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
            if limits[name].is_null()
                && Quantity::exceeds(request.value, default)
                && let Some(default) = Quantity::of(default)
            {
                let title = workload.body().title();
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
    NEW_LIMIT {
        name: "new-limit",
        severity: Warning,
        waivable: true,
        finds: "With `verify --live`: a container runs with no memory limit, and would get the \
                environment's default when its pod is next made.",
        why: "If it uses more than that, it is killed, perhaps weeks after the namespace was taken \
              over.",
        example: "
            # cluster.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api, namespace: shop-dev }
            spec: { containers: [name: api] }
            $ zonegen verify --live --only shop/dev
        ",
        fix: "Compare the limit with `kubectl top pod`. Give the container its own, raise \
              `containerDefaults`, or waive this.",
    }
}

fn warn_of_new_limits(workload: &Workload, default_limits: &Value, report: &mut LintReport) {
    let Some(default) = Quantity::of(&default_limits["memory"]) else {
        return;
    };
    let mut containers = workload.containers.iter();
    let unlimited =
        containers.find(|container| container.value["resources"]["limits"]["memory"].is_null());
    if let Some(container) = unlimited
        && !workload.is_idle()
    {
        let title = workload.body().title();
        let finding = NEW_LIMIT
            .finding(format!(
                "{title} has no memory limit, and its next pods get {default}"
            ))
            .hint("if it needs more, give it a limit of its own, or raise `containerDefaults`");
        report.add(&workload.resource, &container.pointer, finding);
    }
}

code! {
    OUTSIDE_LIMIT_RANGE {
        name: "outside-limit-range",
        severity: Error,
        waivable: true,
        finds: "A container asks for more than the `max`, or less than the `min`, that an overlay \
                gives its environment's LimitRange. `verify` and `lint --env` check this.",
        why: "The API server refuses the pod.",
        example: "
            # zone.yaml
            overlays: [sizes]
            # overlays/sizes/overlay.yaml
            resources: [sizes.yaml]
            # overlays/sizes/sizes.yaml
            apiVersion: v1
            kind: LimitRange
            metadata: { name: sizes }
            spec: { limits: [{ type: Container, max: { memory: 1Gi } }] }
            # manifests.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api }
            spec:
              containers: [{ name: api, resources: { limits: { memory: 2Gi } } }]
            $ zonegen lint --env shop/dev manifests.yaml
        ",
        fix: "Give the container an amount within the range.",
    }
}

fn check_bounds(workload: &Workload, bounds: &Value, report: &mut LintReport) {
    for container in &workload.containers {
        for field in ["requests", "limits"] {
            let amounts = container.get("/resources").entry(field);
            for name in amounts.keys() {
                let amount = amounts.entry(name);
                let (least, most) = (&bounds["min"][name], &bounds["max"][name]);
                let (comparison, bound) = if Quantity::exceeds(amount.value, most) {
                    ("more", most)
                } else if Quantity::exceeds(least, amount.value) {
                    ("less", least)
                } else {
                    continue;
                };

                let title = workload.body().title();
                let bound = Quantity::of(bound).map(|bound| bound.to_string());
                let finding = OUTSIDE_LIMIT_RANGE
                    .finding(format!(
                        "{title} asks for {comparison} {name} than the LimitRange allows"
                    ))
                    .hint(format!(
                        "set `{field}.{name}` to no {comparison} than {}",
                        bound.unwrap_or_default()
                    ));
                report.add(&workload.resource, &amount.pointer, finding);
            }
        }
    }
}
