//! An app's claims. They are applied with the namespace's rights and never deleted, and a tenant may write them:
//! so they may not do what the tenant's own AppProject could refuse.

use serde_json::Value;

use crate::kube::annotations::{HELM_WEIGHT, SYNC_OPTIONS, SYNC_WAVE};
use crate::kube::{Manifest, kinds};
use crate::text::looks_secret;
use crate::text::{Findings, Spanned, error};

pub fn check(claim: &Spanned<Value>, findings: &mut Findings) {
    let kind = claim.kind();
    let options = claim.annotation(SYNC_OPTIONS);
    let is_early = [SYNC_WAVE, HELM_WEIGHT]
        .iter()
        .any(|it| claim.annotation(it).trim().starts_with('-'));
    let (message, hint) = if kinds::is_cluster_scoped(claim) {
        (
            format!("a claim stays inside its namespace, and a {kind} does not"),
            "add it with an overlay",
        )
    } else if kind.ends_with("NetworkPolicy") || ["ResourceQuota", "LimitRange"].contains(&kind) {
        (
            format!("a {kind} cannot be a claim"),
            "use `ingress`, `egress`, `quota` or `containerDefaults`",
        )
    } else if !matches!(
        claim["metadata"]["annotations"],
        Value::Null | Value::Object(_)
    ) {
        (
            "the annotations of this claim are not a map".to_owned(),
            "write `key: value`",
        )
    } else if is_early {
        (
            "a claim cannot come before the namespace is closed".to_owned(),
            "give it a wave of 0 or more",
        )
    } else if options.contains("Force=true") || options.contains("Replace=true") {
        (
            "these sync options would delete the claim to change it".to_owned(),
            "remove `Force` and `Replace`",
        )
    } else if !kind.ends_with("Secret") && holds_secret("", claim) {
        claim.span.conceal();
        (
            "this claim seems to hold a secret, and is committed in clear".to_owned(),
            "declare it under `secrets`, and name that Secret",
        )
    } else {
        return;
    };
    findings.push_unreadable(error(message).at(&claim.span).hint(hint));
}

fn holds_secret(key: &str, value: &Value) -> bool {
    value.as_str().is_some_and(|text| looks_secret(key, text))
        || value.items().iter().any(|item| holds_secret("", item))
        || value.entries().any(|(key, value)| holds_secret(key, value))
}
