//! Objects that Argo CD would not apply under the environment's AppProject.

use super::install::{Install, InstallResource};
use super::report::LintReport;
use super::{Extent, Holder};
use crate::kube::{Manifest, app_project};
use crate::text::code;
use crate::zone::names::PLATFORM_PROJECT;

pub fn check_resource(resource: &InstallResource, install: &Install, report: &mut LintReport) {
    refuse_forbidden_object(resource, install, report);
}

code! {
    FORBIDDEN_OBJECT {
        name: "forbidden-object",
        severity: Error,
        waivable: true,
        finds: "The environment's AppProject does not permit an object's kind, or its namespace. \
                `verify` and `lint --env` check this.",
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

    let (title, namespace) = (resource.body.title(), install.surroundings.namespace());
    let is_elsewhere = refusal.field == "/spec/destinations";
    let hint = match (install.surroundings.holder, install.surroundings.extent) {
        (Holder::Addon(_), _) if is_elsewhere => format!(
            "add `{}` to the add-on's `otherNamespaces`, or turn {title} off in its values",
            resource.body.namespace()
        ),
        (Holder::Addon(_), _) => format!(
            "turn {title} off in the add-on's values, or have an overlay allow it in \
             AppProject/{PLATFORM_PROJECT}"
        ),
        (_, Extent::Chart) if is_elsewhere => {
            format!("put {title} in {namespace}; `helm template` needs `-n {namespace}` for that")
        }
        _ if is_elsewhere => format!("put {title} in {namespace}, through the chart's values"),
        _ => format!("take {title} out of the chart"),
    };
    let owner = match install.surroundings.holder {
        Holder::Addon(_) => "the platform's",
        _ => "the environment's",
    };
    let what = refusal.what;
    let finding = FORBIDDEN_OBJECT
        .finding(format!(
            "{owner} AppProject refuses {what}, which fails the whole sync"
        ))
        .hint(hint);
    report.add(resource, "/kind", finding);
}
