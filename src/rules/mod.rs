//! Checks on any rendered manifests: a chart's, through `zonegen lint`, and zonegen's own in every build.
//! Each file here is one family of checks.

mod hooks;
mod network;
mod order;
mod pod_security;
mod quota;
mod rules;

use serde_json::Value;

use crate::kube::{Labels, Level, Manifest, app_project, kinds};

pub struct Violation {
    /// Stable, for scripts to match.
    pub code: &'static str,
    /// An index into the manifests.
    pub object: usize,
    pub pointer: String,
    pub message: String,
    pub hint: String,
    /// Another of the manifests that has a part in it.
    pub other: Option<usize>,
}

/// Where the manifests are going.
pub struct Surroundings<'a> {
    /// What is in the namespace before them.
    pub present: Vec<&'a Value>,
    pub level: Level,
    pub kubernetes_minor: u32,
    /// The AppProject that they are synced under.
    pub project: Option<&'a Value>,
    /// Whether the manifests hold every pod that their policies are meant for.
    pub has_every_pod: bool,
}

impl Default for Surroundings<'_> {
    fn default() -> Self {
        Self {
            present: Vec::new(),
            level: Level::Restricted,
            kubernetes_minor: u32::MAX,
            project: None,
            has_every_pod: true,
        }
    }
}

/// A manifest with a pod template in it.
struct Workload<'a> {
    index: usize,
    body: &'a Value,
    /// The pointer to `pod`.
    at: &'static str,
    pod: &'a Value,
}

impl<'a> Workload<'a> {
    fn of(index: usize, body: &'a Value) -> Option<Self> {
        let at = kinds::pod_template(body)?;
        Some(Self {
            index,
            body,
            at,
            pod: body.pointer(at)?,
        })
    }

    fn labels(&self) -> Labels {
        self.pod["metadata"]["labels"].to_labels()
    }
}

struct Lint<'a> {
    manifests: &'a [&'a Value],
    surroundings: &'a Surroundings<'a>,
    findings: Vec<Violation>,
}

pub fn lint(manifests: &[&Value], surroundings: &Surroundings) -> Vec<Violation> {
    let workloads: Vec<Workload> = manifests
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Workload::of(index, it))
        .collect();
    let mut lint = Lint {
        manifests,
        surroundings,
        findings: Vec::new(),
    };
    for workload in &workloads {
        lint.pod_security(workload);
        lint.images(workload);
        lint.dependencies(workload);
        lint.late_policies(workload);
        lint.dns(workload);
    }
    for (index, body) in manifests.iter().enumerate() {
        lint.hook_annotations(index, body);
        lint.pod_security_labels(index, body);
        lint.platform_rules(index, body);
        lint.idle_policy(index, body, &workloads);
        if let Some((what, _)) = surroundings
            .project
            .and_then(|project| app_project::refuses_object(project, body))
        {
            let message =
                format!("the environment's AppProject refuses {what}, which fails the whole sync");
            lint.report(
                "forbidden-object",
                index,
                "/kind",
                message,
                format!("take {} out of the chart", body.title()),
            );
        }
    }
    lint.quota(&workloads);
    lint.findings.sort_by_key(|finding| finding.object);
    lint.findings
}

impl Lint<'_> {
    fn report(
        &mut self,
        code: &'static str,
        object: usize,
        pointer: impl Into<String>,
        message: String,
        hint: impl Into<String>,
    ) -> &mut Option<usize> {
        let index = self.findings.len();
        self.findings.push(Violation {
            code,
            object,
            pointer: pointer.into(),
            message,
            hint: hint.into(),
            other: None,
        });
        &mut self.findings[index].other
    }
}

/// `helm template` leaves most namespaces out.
fn share_namespace(a: &Value, b: &Value) -> bool {
    a.namespace().is_empty() || b.namespace().is_empty() || a.namespace() == b.namespace()
}
