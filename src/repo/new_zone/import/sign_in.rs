//! Carries over how people sign in to Argo CD, and which of them are its admins.

use super::CustomValues;
use crate::repo::new_zone::ArgoCd;
use crate::text::yaml::{self, Node};
use crate::text::{Result, Source};

const RBAC_POLICY: &str = "/argo-cd/configs/rbac/policy.csv";
const OIDC_CONFIG: &str = "/argo-cd/configs/cm/oidc.config";

/// The scopes that every zone asks for.
const USUAL_SCOPES: [&str; 2] = ["openid", "groups"];

/// The fields of `oidc.config` that a zone has an equivalent of.
const KNOWN_OIDC_FIELDS: [&str; 5] = [
    "name",
    "issuer",
    "clientID",
    "clientSecret",
    "requestedScopes",
];

/// OIDC needs Argo CD's domain, so that must be carried over first.
pub fn carry_over(
    values: &mut CustomValues,
    argocd: &mut ArgoCd,
    notes: &mut Vec<String>,
) -> Result<()> {
    if let Some(policy) = values.take_text(RBAC_POLICY) {
        argocd.admin_groups = admin_groups(&policy, notes);
    }
    if let Some(text) = values.take_text(OIDC_CONFIG) {
        let config = yaml::parse_one(Source::new("oidc.config", text).private())?;
        carry_over_oidc(&config, argocd, notes);
    }
    Ok(())
}

fn admin_groups(policy: &str, notes: &mut Vec<String>) -> Vec<String> {
    let mut groups = Vec::new();
    for line in policy.lines().map(str::trim) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let columns: Vec<&str> = line.split(',').map(str::trim).collect();
        match columns[..] {
            ["g", group, "role:admin"] => groups.push(group.to_owned()),
            _ => notes.push(format!("the RBAC line `{line}`: put it in `argocd.values`")),
        }
    }
    groups
}

fn carry_over_oidc(config: &Node, argocd: &mut ArgoCd, notes: &mut Vec<String>) {
    let (Some(issuer), Some(client_id), Some(secret)) = (
        config.text_at("issuer"),
        config.text_at("clientID"),
        client_secret(config),
    ) else {
        let note = "oidc.config lacks its issuer, client or secret: set `argocd.oidc`";
        notes.push(note.to_owned());
        return;
    };
    if argocd.domain.is_none() {
        let note =
            "oidc.config, as there is no `global.domain`: set `argocd.domain` and `argocd.oidc`";
        notes.push(note.to_owned());
        return;
    }

    let secret = secret.as_bytes().to_vec().into();
    argocd.set_oidc(issuer.to_owned(), Some(client_id.to_owned()), secret);
    note_rest_of_oidc(config, notes);
}

/// The secret itself: neither the sample's placeholder, nor Argo CD's `$name` for a Secret's key.
fn client_secret(config: &Node) -> Option<&str> {
    config
        .text_at("clientSecret")
        .filter(|secret| !secret.is_empty() && *secret != "tobedefined" && !secret.starts_with('$'))
}

fn note_rest_of_oidc(config: &Node, notes: &mut Vec<String>) {
    let scopes = config.get("requestedScopes").map(Node::items);
    for scope in scopes.unwrap_or_default().iter().filter_map(Node::text) {
        if !USUAL_SCOPES.contains(&scope) {
            notes.push(format!("the OIDC scope `{scope}`"));
        }
    }

    for (field, _) in config.entries() {
        if !KNOWN_OIDC_FIELDS.contains(&field.as_str()) {
            notes.push(format!("`{field}` of oidc.config"));
        }
    }
}
