//! Carries over how people sign in to Argo CD, and which of them are its admins.

use super::CustomValues;
use crate::repo::new_zone::ArgoCd;
use crate::text::yaml::{self, Node};
use crate::text::{Result, Source};

const RBAC_POINTER: &str = "/argo-cd/configs/rbac/policy.csv";
const OIDC_CONFIG_POINTER: &str = "/argo-cd/configs/cm/oidc.config";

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

/// Sets the admin groups and OIDC of `argocd`. Call this once its domain is set, which OIDC needs.
pub fn carry_over(
    values: &mut CustomValues,
    argocd: &mut ArgoCd,
    notes: &mut Vec<String>,
) -> Result<()> {
    if let Some(rbac_csv) = values.take_text(RBAC_POINTER) {
        argocd.admin_groups = admin_groups(&rbac_csv, notes);
    }
    if let Some(text) = values.take_text(OIDC_CONFIG_POINTER) {
        let config = yaml::parse_one(Source::new("oidc.config", text).private())?;
        carry_over_oidc(&config, argocd, notes);
    }
    Ok(())
}

/// The groups that Argo CD's `policy.csv` makes admins. Each other line gets a note.
fn admin_groups(rbac_csv: &str, notes: &mut Vec<String>) -> Vec<String> {
    let mut groups = Vec::new();
    for line in rbac_csv.lines().map(str::trim) {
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

/// The client's secret, unless it is empty, the placeholder of cpin-external-cluster's sample, or a
/// `$name` by which Argo CD refers to a Secret's key.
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
