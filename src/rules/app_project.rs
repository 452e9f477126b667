//! Objects that Argo CD would not apply under the environment's AppProject.

use super::install::{Install, InstallResource};
use super::report::LintReport;
use crate::kube::{Manifest, app_project};
use crate::text::code;

pub fn check_resource(resource: &InstallResource, install: &Install, report: &mut LintReport) {
    refuse_forbidden_object(resource, install, report);
}

code! {
    FORBIDDEN_OBJECT {
        name: "forbidden-object",
        severity: Error,
        waivable: true,
        finds: "The environment's AppProject does not permit an object's kind, or its namespace. \
                Only `lint --env` checks this.",
        why: "Argo CD fails the whole sync for one such object.",
        example: "
            # manifests.yaml
            apiVersion: rbac.authorization.k8s.io/v1
            kind: ClusterRole
            metadata: { name: api }
            $ zonegen lint --env shop/dev manifests.yaml
        ",
        fix: "Take the object out of the chart, or ask the platform team to add it with an \
              overlay. For a namespace, give `helm template` the environment's with `-n`.",
    }
}

fn refuse_forbidden_object(resource: &InstallResource, install: &Install, report: &mut LintReport) {
    let Some(project) = install.surroundings.project else {
        return;
    };
    let Some(refusal) = app_project::refuses_object(project, resource.body) else {
        return;
    };

    let what = refusal.what;
    let finding = FORBIDDEN_OBJECT
        .finding(format!(
            "the environment's AppProject refuses {what}, which fails the whole sync"
        ))
        .hint(format!("take {} out of the chart", resource.body.title()));
    report.add(resource, "/kind", finding);
}
