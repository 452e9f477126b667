//! Valid objects that would give something away: a secret, the network, or rights in Argo CD.
//!
//! Each check goes by the kind's name in any API group, since a wrong `apiVersion` must not get
//! past it.

use serde_json::{Map, Value};

use crate::compile::object::{Object, Role};
use crate::kube::traffic::Direction;
use crate::kube::{Lenient, Manifest, kinds};
use crate::rules::Located;
use crate::text::{Findings, code, pointer};
use crate::zone::resolve::is_group;

pub fn check(object: &Object, findings: &mut Findings) {
    refuse_secret_in_overlay(object, findings);
    refuse_rule_without_peers(object, findings);
    check_role_groups(object, findings);
}

/// The fields of a Secret that hold none of its values.
const SECRET_FRAME: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

code! {
    SECRET_IN_OVERLAY {
        name: "secret-in-overlay",
        severity: Error,
        waivable: false,
        finds: "An overlay adds a Secret with values, or a SopsSecret of its own.",
        why: "A Secret's values would be in git for anyone to read, and zonegen can neither check \
              nor rekey a SopsSecret that it has not sealed.",
        example: "
            # zone.yaml
            overlays: [mail]
            # overlays/mail/overlay.yaml
            resources: [secret.yaml]
            # overlays/mail/secret.yaml
            apiVersion: v1
            kind: Secret
            metadata: { name: mail }
            stringData: { password: correct-horse }
        ",
        fix: "Declare it under `secrets`, and give its values with `zonegen secret set`. Change \
              any value that was ever committed.",
    }
}

fn refuse_secret_in_overlay(object: &Object, findings: &mut Findings) {
    if !holds_secret(&object.body) {
        return;
    }
    let is_from_user = |field: &String| {
        object.role == Role::UserWritten || object.overlay_changes(field).next().is_some()
    };
    // A SopsSecret is refused even if it is empty.
    let mut fields = fields_with_values(&object.body).chain(["/spec".to_owned()]);
    let Some(field) = &fields.find(is_from_user) else {
        return;
    };

    if let Some(span) = object.cause(field).span() {
        span.conceal();
    }
    let title = object.body.title();
    let finding = SECRET_IN_OVERLAY
        .finding(format!(
            "{title} would put a secret in git that zonegen has not sealed"
        ))
        .hint("declare it under `secrets`");
    findings.push(object.locate(field, finding));
}

/// Whether the object is a SopsSecret, or a Secret with values. A Secret with none is harmless: a
/// controller fills it in.
pub fn holds_secret(body: &Value) -> bool {
    if body.is_in_any_group(kinds::SECRET) {
        return fields_with_values(body).next().is_some();
    }
    body.is_in_any_group(kinds::SOPS_SECRET)
}

/// Pointers to all but the frame, so that a slip in spelling or indentation hides no value.
fn fields_with_values(secret: &Value) -> impl Iterator<Item = String> {
    let is_empty = |value: &Value| value.is_null() || value.as_object().is_some_and(Map::is_empty);
    secret
        .entries()
        .filter(move |(field, value)| !SECRET_FRAME.contains(&field.as_str()) && !is_empty(value))
        .map(|(field, _)| pointer::child("", field))
}

code! {
    RULE_WITHOUT_PEERS {
        name: "rule-without-peers",
        severity: Error,
        waivable: false,
        finds: "A NetworkPolicy that an overlay adds or changes has a rule whose `from` or `to` is \
                an empty list.",
        why: "It reads as if it allowed no one, and to Kubernetes it allows everyone.",
        example: "
            # zone.yaml
            overlays: [no-api-server]
            # overlays/no-api-server/overlay.yaml
            patches:
              - target: { name: api-allow }
                patch: [{ op: remove, path: /spec/egress/0/to/0 }]
        ",
        fix: "Remove the whole rule. If it is meant for everyone, leave out `from` or `to`.",
    }
}

fn refuse_rule_without_peers(object: &Object, findings: &mut Findings) {
    if !object.body.is_in_any_group(kinds::NETWORK_POLICY) {
        return;
    }
    for direction in Direction::BOTH {
        let rules = object.body["spec"][direction.rules_field()].items();
        for (index, rule) in rules.iter().enumerate() {
            if let Some(peers) = rule.get(direction.peers_field())
                && peers.items().is_empty()
            {
                let title = object.body.title();
                let message =
                    format!("a rule of {title} has no peers left, so it would allow everyone");
                let finding = RULE_WITHOUT_PEERS
                    .finding(message)
                    .hint("remove the whole rule");
                let field = format!("/spec/{}/{index}", direction.rules_field());
                findings.push(object.locate(&field, finding));
            }
        }
    }
}

code! {
    INVALID_ROLE_GROUP {
        name: "invalid-role-group",
        severity: Error,
        waivable: false,
        finds: "An overlay gives an AppProject's role a group that is empty, has space at an end, \
                or holds a comma, a double quote or a control character.",
        why: "Argo CD writes groups into a policy in CSV, where such a name could break the \
              policy, or grant a role to someone else.",
        example: "
            # zone.yaml
            overlays: [auditors]
            # overlays/auditors/overlay.yaml
            patches:
              - target: { kind: AppProject, name: shop-main-dev }
                patch: [{ op: add, path: /spec/roles/0/groups/-, value: 'audit,security' }]
        ",
        fix: "Add each group as an item of its own.",
    }
}

fn check_role_groups(object: &Object, findings: &mut Findings) {
    if !object.body.is_in_any_group(kinds::APP_PROJECT) {
        return;
    }
    for (index, role) in object.body["spec"]["roles"].items().iter().enumerate() {
        let groups = role["groups"].items();
        if !groups.iter().all(|group| is_group(group.text())) {
            let finding = INVALID_ROLE_GROUP
                .finding(format!(
                    "Argo CD cannot use a group of {}",
                    object.body.title()
                ))
                .hint("a group cannot hold a comma, a double quote or a line break");
            findings.push(object.locate(&format!("/spec/roles/{index}/groups"), finding));
        }
    }
}
