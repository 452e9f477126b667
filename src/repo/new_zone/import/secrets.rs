//! Carries over the Secrets with which the installed Argo CD reaches git and its clusters.

use std::collections::BTreeSet;

use secrecy::ExposeSecret;
use serde_json::Value;

use crate::repo::new_zone::{ArgoCd, GitLogin};
use crate::repo::secrets::{Bytes, Imported, check_distinct, read_import};
use crate::sops::Identities;
use crate::text::{Result, Source, quoted};

/// The keys whose values are no secret, and so go into zone.yaml.
const CLEAR_KEYS: [&str; 4] = ["url", "username", "name", "server"];

/// Every Secret in `files`. The installation's own `identities` may be what opens them.
pub fn read(
    files: Vec<Source>,
    identities: &Identities,
    notes: &mut Vec<String>,
) -> Result<Vec<Imported>> {
    let mut secrets = Vec::new();
    for file in files {
        secrets.extend(read_import(file, Some(identities))?);
    }
    check_distinct(&secrets)?;

    for secret in &mut secrets {
        for warning in secret.take_warnings()? {
            if let Some(span) = warning.span() {
                notes.push(format!(
                    "{}:{}: {}",
                    span.file(),
                    span.line(),
                    warning.message
                ));
            }
        }
    }
    Ok(secrets)
}

/// The name of the cluster that Argo CD runs on: that of its cluster secret, or else `fallback`.
pub fn argocd_cluster(secrets: &[Imported], fallback: String, notes: &mut Vec<String>) -> String {
    let mut others = Vec::new();
    for secret in secrets {
        let (name, server) = (clear_text(secret, "name"), clear_text(secret, "server"));
        if name.is_empty() || server.is_empty() {
            continue;
        }
        if is_in_cluster(&server) {
            return name;
        }
        others.push(name);
    }

    if !others.is_empty() && !others.contains(&fallback) {
        notes.push(format!(
            "Argo CD is taken to run on a cluster of its own, `{fallback}`: if it runs on {}, \
             import again with --cluster and that name",
            quoted(&others)
        ));
    }
    fallback
}

/// Whether the URL names the Service by which a pod reaches its own cluster's API server.
fn is_in_cluster(server: &str) -> bool {
    let server = server.to_lowercase();
    let address = server.trim_end_matches('/').trim_end_matches(":443");
    let Some(host) = address.strip_prefix("https://") else {
        return false;
    };
    // The cluster's own domain, usually cluster.local, may follow.
    let labels: Vec<&str> = host.split('.').collect();
    matches!(
        labels[..],
        ["kubernetes", "default"] | ["kubernetes", "default", "svc", ..]
    )
}

/// Argo CD's namespace, if the Secrets all name the same one. They must be in it, since Argo CD
/// reads Secrets from its own namespace only.
pub fn argocd_namespace(secrets: &[Imported], notes: &mut Vec<String>) -> Option<String> {
    let mut namespaces: BTreeSet<String> = secrets
        .iter()
        .filter_map(|secret| secret.namespace.clone())
        .collect();
    if namespaces.len() != 1 {
        let note = "the Secrets do not name one namespace for Argo CD: check `argocd.namespace`";
        notes.push(note.to_owned());
        return None;
    }
    namespaces.pop_first()
}

/// Adds a cluster secret or a git credential to `argocd`. Any other Secret, and any key that is
/// left over, gets a note.
pub fn carry_over(mut secret: Imported, argocd: &mut ArgoCd, notes: &mut Vec<String>) {
    let name = secret.name.clone().unwrap_or_default();
    let url = clear_text(&secret, "url");

    if let Some(cluster) = ClusterSecret::take(&mut secret) {
        cluster.note_missing_ca(notes);
        argocd.add_cluster(cluster.name, cluster.server, cluster.config);
    } else if let Some(login) = take_git_login(&mut secret)
        && !url.is_empty()
    {
        if secret.argocd_type == "repository" {
            notes.push(format!(
                "Secret `{name}` was for one repository, and its login now goes to every URL that \
                 starts with that one's: to keep it to one, declare it under `argocd.secrets` \
                 with its label"
            ));
        }
        // The credential gets a new name, since the SOPS operator refuses to replace a Secret that
        // it did not make.
        argocd.add_git_login(&format!("{name}-credentials"), &url, login);
    } else {
        notes.push(format!(
            "Secret `{name}` is neither a git credential nor a cluster: declare it under \
             `argocd.secrets`"
        ));
        return;
    }

    for key in secret.values.keys() {
        if !CLEAR_KEYS.contains(&key.as_str()) {
            notes.push(format!("the key `{key}` of Secret `{name}`"));
        }
    }
}

/// The keys of one of Argo CD's cluster secrets.
struct ClusterSecret {
    name: String,
    server: String,
    config: Bytes,
}

impl ClusterSecret {
    fn take(secret: &mut Imported) -> Option<Self> {
        let config = secret.values.remove("config")?;
        let name = clear_text(secret, "name");
        let server = clear_text(secret, "server");
        if name.is_empty() || server.is_empty() {
            return None;
        }
        Some(Self {
            name,
            server,
            config,
        })
    }

    /// Adds a note if the connection has no CA. Argo CD's own cluster needs none, since Argo CD has
    /// that CA already.
    fn note_missing_ca(&self, notes: &mut Vec<String>) {
        let Ok(config) = serde_json::from_slice::<Value>(self.config.expose_secret()) else {
            return;
        };
        if config["tlsClientConfig"]["caData"].is_null() && !is_in_cluster(&self.server) {
            let name = &self.name;
            notes.push(format!(
                "cluster {name} has no CA, which cpin-external-cluster's script drops: run \
                 `zonegen cluster add {name} -k KUBECONFIG`"
            ));
        }
    }
}

fn take_git_login(secret: &mut Imported) -> Option<GitLogin> {
    if let Some(password) = secret.values.remove("password") {
        let username = clear_text(secret, "username");
        return Some(GitLogin::Password { username, password });
    }
    secret.values.remove("sshPrivateKey").map(GitLogin::SshKey)
}

/// The value of one of [`CLEAR_KEYS`]. It is empty if the Secret lacks the key.
fn clear_text(secret: &Imported, key: &str) -> String {
    let Some(value) = secret.values.get(key) else {
        return String::new();
    };
    String::from_utf8_lossy(value.expose_secret())
        .trim()
        .to_owned()
}
