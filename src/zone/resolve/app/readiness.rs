//! How a migration knows that its app's claims are ready.
//!
//! Nothing else waits for a claim, so that a sick one holds up no other app.

use serde_json::Value;

use crate::kube::{Manifest, kinds, names};
use crate::text::{Findings, Spanned, code};
use crate::zone::model::AwaitedClaim;
use crate::zone::resolve::environment::Scope;

code! {
    CLAIM_NOT_AWAITED {
        name: "claim-not-awaited",
        severity: Warning,
        waivable: true,
        finds: "A migration cannot wait for one of its app's claims: zonegen does not know when \
                that kind is ready, the cluster has no `apiServer`, or it refuses kubectl's image.",
        why: "The migration may start before its database is there, and fail.",
        example: "
            # zone.yaml
            projects:
              shop:
                apps:
                  api:
                    preSync:
                      claims: [{ apiVersion: example.com/v1, kind: Db, metadata: { name: orders } }]
                      migration: { image: api:1.0 }
        ",
        fix: "Annotate the claim with `zonegen/wait-for` and what `kubectl wait --for` takes, such \
              as `condition=Ready`, or with `nothing`. Set the cluster's `apiServer`. Mirror \
              the image.",
    }
}

/// On a claim: what makes it ready.
const WAIT_FOR: &str = "zonegen/wait-for";
const NOTHING: &str = "nothing";

/// Each kind's API group and name, and what makes it ready. An empty name is any other kind of the
/// group.
const KNOWN: [(&str, &str, &str); 10] = [
    ("apps", "Deployment", "condition=Available"),
    ("apps", "StatefulSet", "jsonpath={.status.readyReplicas}"),
    ("batch", "Job", "condition=Complete"),
    ("cert-manager.io", "Certificate", "condition=Ready"),
    ("external-secrets.io", "ExternalSecret", "condition=Ready"),
    (
        "minio.min.io",
        "Tenant",
        "jsonpath={.status.currentState}=Initialized",
    ),
    ("postgresql.cnpg.io", "Cluster", "condition=Ready"),
    (
        "postgresql.cnpg.io",
        "Database",
        "jsonpath={.status.applied}=true",
    ),
    ("postgresql.cnpg.io", "", NOTHING),
    // These make Secrets, and a migration waits for those that it reads.
    ("secrets.hashicorp.com", "", NOTHING),
];

/// Why a claim is not waited for, and what to do about it.
struct Obstacle {
    reason: String,
    hint: String,
}

/// `image` is the one that would wait.
pub fn awaited_claims(
    scope: &Scope,
    claims: &[Spanned<Value>],
    image: &str,
    findings: &mut Findings,
) -> Vec<AwaitedClaim> {
    let mut awaited = Vec::new();
    for claim in claims {
        match how_to_await(scope, claim, image) {
            Ok(Some(claim)) => awaited.push(claim),
            Ok(None) => {}
            Err(Obstacle { reason, hint }) => {
                let message = format!("the migration cannot wait for {}: {reason}", claim.title());
                findings.push(
                    CLAIM_NOT_AWAITED
                        .finding(message)
                        .at(&claim.span)
                        .hint(hint),
                );
            }
        }
    }
    awaited
}

/// `None` for a claim that needs no waiting for.
fn how_to_await(
    scope: &Scope,
    claim: &Value,
    image: &str,
) -> Result<Option<AwaitedClaim>, Obstacle> {
    let Some(condition) = condition(claim) else {
        return Err(Obstacle {
            reason: "zonegen does not know when it is ready".to_owned(),
            hint: format!("annotate it with `{WAIT_FOR}: condition=Ready`, or with `{NOTHING}`"),
        });
    };
    if condition == NOTHING {
        return Ok(None);
    }
    if let Some(obstacle) = obstacle_in_cluster(scope, image) {
        return Err(obstacle);
    }
    Ok(Some(AwaitedClaim {
        id: claim.id(),
        condition: condition.to_owned(),
    }))
}

fn obstacle_in_cluster(scope: &Scope, image: &str) -> Option<Obstacle> {
    let cluster = scope.cluster;
    if cluster.profile.api_server.is_empty() {
        return Some(Obstacle {
            reason: "the API server's address is unknown".to_owned(),
            hint: format!("set `apiServer` on cluster `{}`", cluster.name),
        });
    }
    let guards = cluster.guards_in(&scope.namespace());
    if !guards.iter().all(|guards| guards.allows_image(image)) {
        return Some(Obstacle {
            reason: format!("the cluster refuses the image `{image}`"),
            hint: "send it to an allowed registry with `mirrors`".to_owned(),
        });
    }
    None
}

/// Says what is wrong with the claim's annotation, if anything is.
pub fn fault_of_annotation(claim: &Value) -> Option<String> {
    let given = claim.annotation(WAIT_FOR);
    if matches!(given, "" | NOTHING) {
        return None;
    }
    let is_usable = match given.split_once('=') {
        Some(("condition", name)) => !name.is_empty(),
        Some(("jsonpath", path)) => path.starts_with('{') && path.contains('}'),
        _ => false,
    };
    if !is_usable {
        return Some(format!(
            "`{WAIT_FOR}` must be `condition=NAME`, `jsonpath={{PATH}}=VALUE` or `{NOTHING}`"
        ));
    }
    // The right to read a claim is given by API group and name, and would cover a Secret too.
    if !names::is_dns_subdomain(claim.group()) {
        return Some(format!("a migration cannot wait for a {}", claim.kind()));
    }
    None
}

fn condition(claim: &Value) -> Option<&str> {
    let given = claim.annotation(WAIT_FOR);
    if !given.is_empty() {
        return Some(given);
    }
    for (group, kind, condition) in KNOWN {
        if claim.group() == group && (kind.is_empty() || claim.kind() == kind) {
            return Some(condition);
        }
    }
    kinds::is_built_in(claim).then_some(NOTHING)
}
