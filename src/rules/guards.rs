//! What an add-on's admission policies would refuse, such as Kyverno's guards in `enforce` mode.

use super::Extent;
use super::install::{INJECTED_IMAGE, Install, InstallResource, Workload};
use super::report::LintReport;
use crate::kube::{Image, Lenient, Manifest, WHOLE_OBJECT};
use crate::text::{code, quoted};
use crate::zone::model::Guards;
use crate::zone::names::MIGRATION_LABEL;

code! {
    REFUSED_BY_GUARD {
        name: "refused-by-guard",
        severity: Error,
        waivable: true,
        finds: "A pod has an image from outside the `registries` that Kyverno enforces, or lacks \
                one of its `labels`; or an object of a chart breaks another guard that is enforced.",
        why: "The cluster refuses the workload, so its app never syncs.",
        example: "
            # zone.yaml
            clusters: { main: { addons: { kyverno: { options: { mode: enforce, labels: [a] } } } } }
            projects: { shop: { apps: { api: { preSync: { migration: { image: api:1.0 } } } } } }
        ",
        fix: "Send the image to an allowed registry with `mirrors`. Give a migration its labels \
              under `preSync.migration.labels`.",
    }
}

pub fn check_workload(workload: &Workload, install: &Install, report: &mut LintReport) {
    for guards in &install.surroundings.guards {
        check_labels(workload, guards, report);
        check_images(workload, install, guards, report);
    }
}

pub fn check_resource(resource: &InstallResource, install: &Install, report: &mut LintReport) {
    if install.surroundings.extent == Extent::Built {
        return;
    }
    let guards = install.surroundings.guards.iter();
    for check in guards.flat_map(|guards| &guards.checks) {
        if check.refuses(resource.body) {
            let message = format!("an enforced guard refuses {}", resource.body.title());
            let finding = REFUSED_BY_GUARD.finding(message).hint(&check.message);
            report.add(resource, WHOLE_OBJECT, finding);
        }
    }
}

fn check_labels(workload: &Workload, guards: &Guards, report: &mut LintReport) {
    let is_missing = |label: &&String| workload.labels.get(*label).is_none_or(String::is_empty);
    let missing: Vec<&String> = guards.labels.iter().filter(is_missing).collect();
    if missing.is_empty() {
        return;
    }

    let title = workload.body().title();
    let message = format!(
        "the cluster refuses {title}, whose pod lacks {}",
        quoted(missing)
    );
    let hint = if workload.labels.contains_key(MIGRATION_LABEL) {
        "add these labels under `preSync.migration.labels`"
    } else {
        "add these labels to the pod's template"
    };
    let finding = REFUSED_BY_GUARD.finding(message).hint(hint);
    report.add(&workload.resource, &workload.pod.pointer, finding);
}

fn check_images(workload: &Workload, install: &Install, guards: &Guards, report: &mut LintReport) {
    let sidecar = install.sidecar_of(workload);
    let own = workload.containers.iter().map(|container| container.value);

    let mut refused = Vec::new();
    for container in own.chain(&sidecar) {
        let reference = container["image"].text();
        let name = Image::parse(reference).name();
        if reference != INJECTED_IMAGE
            && !guards.allows_image(reference)
            && !refused.contains(&name)
        {
            refused.push(name);
        }
    }
    if refused.is_empty() {
        return;
    }

    let title = workload.body().title();
    let message = format!(
        "the cluster refuses {title}, which runs {}",
        quoted(refused)
    );
    let hint = format!(
        "copy that to {}; zonegen's own images and a migration's follow `mirrors`",
        quoted(&guards.registries)
    );
    let finding = REFUSED_BY_GUARD.finding(message).hint(hint);
    report.add(
        &workload.resource,
        &workload.pod.get("/spec").pointer,
        finding,
    );
}
