//! The server's commonest rules for a pod, and for the workload around it.

use std::collections::HashSet;

use super::Report;
use crate::kube::{Lenient, Manifest, Quantity, kinds, selector};
use crate::rules::field::Field;

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];
const HANDLERS: [&str; 4] = ["exec", "httpGet", "tcpSocket", "grpc"];

pub fn check(report: &mut Report) {
    let whole = report.whole();
    let Some(template) = kinds::pod_template(whole.value) else {
        return;
    };
    let pod = whole.get(template);
    let spec = pod.entry("spec");
    if spec.value.is_null() {
        return;
    }
    check_workload(&whole, &pod, report);

    let containers = [
        spec.entry("initContainers").items(),
        spec.entry("containers").items(),
    ]
    .concat();
    report.refuse_repeats(containers.clone(), "name");
    report.refuse_repeats(spec.entry("volumes").items(), "name");

    let mut volumes: HashSet<&str> = HashSet::new();
    volumes.extend(
        spec.value["volumes"]
            .items()
            .iter()
            .map(|volume| volume["name"].text()),
    );
    volumes.extend(
        whole.value["spec"]["volumeClaimTemplates"]
            .items()
            .iter()
            .map(Manifest::name),
    );
    for container in containers {
        check_container(&container, report);
        for mount in container.entry("volumeMounts").items() {
            if !volumes.contains(mount.value["name"].text()) {
                report.refuse(
                    &mount.entry("name"),
                    "names no volume",
                    "add it to the pod's `volumes`",
                );
            }
        }
    }
    for toleration in spec.entry("tolerations").items() {
        check_toleration(&toleration, report);
    }
}

fn check_workload(whole: &Field, pod: &Field, report: &mut Report) {
    let restart = pod.get("/spec/restartPolicy");
    let restarts_always = matches!(restart.value.text(), "" | "Always");
    if whole.value.group() == "batch" && restarts_always {
        report.refuse(
            &restart,
            "must be `Never` or `OnFailure` in a Job",
            "set it",
        );
    }
    if whole.value.group() != "apps" {
        return;
    }
    if !restarts_always {
        report.refuse(&restart, "must be `Always`", "remove it, or use a Job");
    }

    let pods = whole.get("/spec/selector");
    let labels = pod.value["metadata"]["labels"].to_labels();
    if selector::describe(pods.value).is_empty() || !selector::matches(pods.value, &labels) {
        let hint = "give the template's `metadata.labels` every label that the selector asks for";
        report.refuse(&pods, "is empty, or does not match its own pods", hint);
    }
}

fn check_container(container: &Field, report: &mut Report) {
    report.refuse_repeats(container.entry("ports").items(), "name");
    report.refuse_repeats(container.entry("volumeMounts").items(), "mountPath");

    let requests = container.get("/resources/requests");
    for (name, request) in requests.value.entries() {
        if Quantity::exceeds(request, &container.value["resources"]["limits"][name]) {
            let hint = "request less, or raise the limit";
            report.refuse(&requests.entry(name), "is above its limit", hint);
        }
    }

    for name in PROBES {
        let probe = container.entry(name);
        report.require_one_of(&probe, &HANDLERS);
        let threshold = probe.entry("successThreshold");
        if name != "readinessProbe" && threshold.value.as_i64().is_some_and(|count| count > 1) {
            report.refuse(&threshold, "must be 1", "remove it");
        }
    }

    for variable in container.entry("env").items() {
        let source = variable.entry("valueFrom");
        if source.value.is_object() && !variable.value["value"].text().is_empty() {
            report.refuse(&source, "stands beside a `value`", "keep one of the two");
        }
    }
    for source in container.entry("envFrom").items() {
        report.require_one_of(&source, &["configMapRef", "secretRef"]);
    }

    let context = container.entry("securityContext");
    if context.value["privileged"] == true && context.value["allowPrivilegeEscalation"] == false {
        let problem = "contradicts `allowPrivilegeEscalation: false`";
        report.refuse(&context.entry("privileged"), problem, "keep one of the two");
    }
}

fn check_toleration(toleration: &Field, report: &mut Report) {
    let is_given = |field: &str| !toleration.value[field].text().is_empty();
    if toleration.value["operator"] != "Exists" && !is_given("key") {
        report.refuse(
            toleration,
            "has no `key`",
            "give one, or set `operator: Exists`",
        );
    }
    if toleration.value["operator"] == "Exists" && is_given("value") {
        report.refuse(
            &toleration.entry("value"),
            "stands beside `Exists`",
            "remove it",
        );
    }
}
