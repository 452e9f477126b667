//! An app's claims: manifests that ask an add-on for something, such as a database.
//!
//! A project's team may write them, yet they are applied with the namespace's rights and never
//! deleted. So they may not do anything that the project's own AppProject would refuse.

use serde_json::Value;

use super::readiness;
use crate::kube::annotations::{HELM_WEIGHT, SYNC_OPTIONS, SYNC_WAVE};
use crate::kube::{Manifest, kinds, traffic};
use crate::text::{Finding, Findings, Spanned, code};
use crate::zone::model::Cluster;

code! {
    INVALID_CLAIM {
        name: "invalid-claim",
        severity: Error,
        waivable: false,
        finds: "A manifest under `preSync.claims` is cluster-scoped, is a network policy, a quota \
                or a LimitRange, has annotations that would apply it too early or recreate it, or has a \
                `zonegen/wait-for` that cannot be used.",
        why: "Claims are applied with more rights than the app has, so this one could weaken the \
              namespace's isolation or lose data.",
        example: "
            # zone.yaml
            projects:
              shop:
                apps:
                  api:
                    preSync:
                      claims: [{ apiVersion: v1, kind: ResourceQuota, metadata: { name: more } }]
        ",
        fix: "Use `ingress`, `egress`, `quota` or `containerDefaults`, or add the object with an \
              overlay. Remove a negative wave, `Force` and `Replace`.",
    }
}

code! {
    CLAIM_NEEDS_API_SERVER {
        name: "claim-needs-api-server",
        severity: Warning,
        waivable: true,
        finds: "A claim is a MinIO Tenant, and its cluster has no `apiServer`.",
        why: "A Tenant's pods stop if they cannot read their Tenant from the API server, and \
              zonegen can only allow an address that it knows.",
        example: "
            # zone.yaml
            clusters: { main: { apiServer: { addresses: [] }, addons: { minio: {} } } }
            projects:
              shop:
                apps:
                  api:
                    preSync:
                      claims: [{ apiVersion: minio.min.io/v2, kind: Tenant, metadata: { name: a } }]
        ",
        fix: "Set the cluster's `apiServer`.",
    }
}

pub fn warn_of_no_api_server(claim: &Spanned<Value>, cluster: &Cluster, findings: &mut Findings) {
    let is_minio = claim.group() == "minio.min.io" && claim.kind() == "Tenant";
    if is_minio && cluster.profile.api_server.is_empty() {
        findings.push(
            CLAIM_NEEDS_API_SERVER
                .finding(format!(
                    "no rule lets {} reach the API server",
                    claim.title()
                ))
                .at(&claim.span)
                .hint(format!("set `apiServer` on cluster `{}`", cluster.name)),
        );
    }
}

/// Reports the claim's first fault, which also silences later checks of the same claim.
pub fn check(claim: &Spanned<Value>, findings: &mut Findings) {
    let verdict = check_kind(claim).and_then(|()| check_annotations(claim));
    if let Err(fault) = verdict {
        findings.push_root_cause(fault.at(&claim.span));
    }
}

fn check_kind(claim: &Value) -> Result<(), Finding> {
    let kind = claim.kind();
    if kinds::is_cluster_scoped(claim) {
        let message = format!("a claim must be namespaced, and a {kind} is cluster-scoped");
        return Err(INVALID_CLAIM
            .finding(message)
            .hint("add it with an overlay"));
    }

    // The API group is ignored, so that no `apiVersion` gets past this.
    let is_guard = traffic::is_any_policy(claim)
        || claim.is_in_any_group(kinds::RESOURCE_QUOTA)
        || claim.is_in_any_group(kinds::LIMIT_RANGE);
    if is_guard {
        return Err(INVALID_CLAIM
            .finding(format!("a {kind} cannot be a claim"))
            .hint("use `ingress`, `egress`, `quota` or `containerDefaults`"));
    }
    Ok(())
}

fn check_annotations(claim: &Value) -> Result<(), Finding> {
    let annotations = &claim["metadata"]["annotations"];
    if !annotations.is_null() && !annotations.is_object() {
        return Err(INVALID_CLAIM
            .finding("the annotations of this claim are not a map")
            .hint("write `key: value`"));
    }

    let is_negative = |key| claim.annotation(key).trim().starts_with('-');
    if is_negative(SYNC_WAVE) || is_negative(HELM_WEIGHT) {
        return Err(INVALID_CLAIM
            .finding("a claim cannot be applied before the namespace's default-deny policy")
            .hint("give it a wave of 0 or more"));
    }

    let options = claim.annotation(SYNC_OPTIONS);
    if options.contains("Force=true") || options.contains("Replace=true") {
        return Err(INVALID_CLAIM
            .finding("these sync options would delete the claim to change it")
            .hint("remove `Force` and `Replace`"));
    }

    if let Some(fault) = readiness::fault_of_annotation(claim) {
        let hint = "correct the annotation, or remove it";
        return Err(INVALID_CLAIM.finding(fault).hint(hint));
    }
    Ok(())
}
