//! The `pod-security-` codes: the Pod Security Standards, as the API server applies them.
//!
//! Each control has a code. [`baseline`] and [`restricted`] hold the controls of their level, and
//! call them from their `check`. [`labels`] checks the labels that set a Namespace's level.

mod baseline;
mod labels;
mod restricted;

use std::collections::HashSet;

pub use labels::check_resource;

use super::field::Field;
use super::install::{Install, Workload};
use super::report::LintReport;
use super::{Extent, Holder};
use crate::kube::{Level, Manifest};
use crate::text::{Code, pointer};
use crate::zone::model::Cluster;

pub fn check_workload(workload: &Workload, install: &Install, report: &mut LintReport) {
    let surroundings = install.surroundings;
    // An add-on's chart may put pods in a namespace whose level zonegen does not know.
    if let Holder::Addon(addon) = surroundings.holder
        && workload.body().namespace() != addon.namespace.value
    {
        return;
    }
    let assigns_user = |cluster: &Cluster| cluster.profile.assigns_user;
    let pod = Pod::new(workload, surroundings.kubernetes_minor());
    let mut audit = Audit {
        workload,
        level: Level::Baseline,
        are_gaps_filled: surroundings.extent != Extent::Built
            && surroundings.cluster.is_some_and(assigns_user),
        refused: HashSet::new(),
        report,
    };

    let enforced = surroundings.level();
    if enforced != Level::Privileged {
        baseline::check(&pod, &mut audit);
    }
    if enforced == Level::Restricted {
        audit.level = Level::Restricted;
        restricted::check(&pod, &mut audit);
    }
}

/// The parts of a pod that the controls read.
struct Pod<'a> {
    annotations: Field<'a>,
    spec: Field<'a>,
    /// The `securityContext` of the whole pod, which each container's own overrides.
    context: Field<'a>,
    volumes: Vec<Field<'a>>,
    containers: &'a [Field<'a>],
    /// The minor version of Kubernetes. The standards change from one to the next.
    minor: u32,
}

impl<'a> Pod<'a> {
    fn new(workload: &'a Workload, minor: u32) -> Self {
        let spec = workload.pod.get("/spec");
        Self {
            annotations: workload.pod.get("/metadata/annotations"),
            context: spec.get("/securityContext"),
            volumes: spec.get("/volumes").items(),
            containers: &workload.containers,
            spec,
            minor,
        }
    }

    /// The pod's security context, then each container's.
    fn contexts(&self) -> Vec<Field<'a>> {
        let mut contexts = vec![self.context.clone()];
        for container in self.containers {
            contexts.push(container.get("/securityContext"));
        }
        contexts
    }

    /// Whether the pod has a user namespace that the standards make allowance for, as they do from
    /// 1.35 on. Root in a user namespace is unprivileged on the node.
    fn is_in_user_namespace(&self) -> bool {
        self.minor >= 35 && self.spec.value["hostUsers"] == false
    }
}

/// Turns what the controls refuse in one workload into findings.
struct Audit<'a> {
    workload: &'a Workload<'a>,
    /// The level whose controls are being tried.
    level: Level,
    /// Whether the cluster fills in what a pod leaves out before it is judged, as OpenShift does.
    are_gaps_filled: bool,
    /// The pointers reported so far. A field that breaks both levels is reported for the first.
    refused: HashSet<String>,
    report: &'a mut LintReport,
}

impl Audit<'_> {
    /// Reports that `field` must be `wanted`.
    fn refuse(&mut self, control: &'static Code, field: &Field, wanted: &str) {
        if !self.refused.insert(field.pointer.clone()) {
            return;
        }
        let title = self.workload.body().title();
        let mut finding = control
            .finding(format!("{title} violates Pod Security `{}`", self.level))
            .hint(format!(
                "`{}` must be {wanted}",
                pointer::dotted(&field.pointer)
            ));
        if self.are_gaps_filled && !field.is_set() {
            finding = finding.in_doubt("unless the cluster fills the field in");
        }
        self.report
            .add(&self.workload.resource, &field.pointer, finding);
    }
}
