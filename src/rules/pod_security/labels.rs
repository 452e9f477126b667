//! The labels by which a Namespace asks for Pod Security.

use crate::kube::{Lenient, Level, Manifest, POD_SECURITY, kinds};
use crate::rules::install::InstallResource;
use crate::rules::report::LintReport;
use crate::text::{code, pointer};

code! {
    INVALID_LABEL {
        name: "pod-security-label",
        severity: Error,
        waivable: true,
        finds: "A Namespace has a Pod Security label with a misspelt key, level or version.",
        why: "The API server refuses some of these and ignores others, and the namespace is then \
              not protected as it seems to be.",
        example: "
            # manifests.yaml
            apiVersion: v1
            kind: Namespace
            metadata:
              name: shop
              labels: { pod-security.kubernetes.io/enforced: restricted }
        ",
        fix: "Set `enforce`, `audit` or `warn` to `restricted`, `baseline` or `privileged`, and \
              the same with `-version` to `latest` or a version such as `v1.34`.",
    }
}

pub fn check_resource(resource: &InstallResource, report: &mut LintReport) {
    // This guards a protection, so a wrong `apiVersion` must not get past it.
    if !resource.body.is_in_any_group(kinds::NAMESPACE) {
        return;
    }
    for (key, value) in resource.body["metadata"]["labels"].entries() {
        // Less than the whole prefix is compared, to catch a typo in `.kubernetes.io` too.
        if key.starts_with("pod-security")
            && let Some(hint) = correction(key, value.text())
        {
            let title = resource.body.title();
            let finding = INVALID_LABEL
                .finding(format!("{title} has an invalid Pod Security label `{key}`"))
                .hint(hint);
            report.add(resource, &pointer::child("/metadata/labels", key), finding);
        }
    }
}

/// How to write the label, unless it is right as it is.
fn correction(key: &str, value: &str) -> Option<String> {
    match key.split_once('/') {
        Some((POD_SECURITY, "enforce" | "audit" | "warn")) => {
            if Level::parse(value).is_some() {
                return None;
            }
            Some("the level is restricted, baseline or privileged".to_owned())
        }
        Some((POD_SECURITY, "enforce-version" | "audit-version" | "warn-version")) => {
            if is_version(value) {
                return None;
            }
            Some("write the version as v1.34".to_owned())
        }
        _ => Some(format!(
            "the labels are {POD_SECURITY}/enforce, /audit and /warn, each also with -version"
        )),
    }
}

fn is_version(text: &str) -> bool {
    match text.strip_prefix("v1.") {
        Some(minor) => minor.parse::<u32>().is_ok(),
        None => text == "latest",
    }
}
