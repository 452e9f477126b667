//! The handoff sheet: what the team that runs the Cloud Pi Native console (the ServiceTeam) and
//! the owner of a zone's clusters need from each other. Its text is in `handoff.md.tera`.

use serde::Serialize;
use tera::Tera;

use crate::text::{Context, GitServer, Result, redact};
use crate::zone::model::{Origin, Secret, SecretRef, Zone};

const TEMPLATE: &str = include_str!("handoff.md.tera");

/// What the template sees.
#[derive(Serialize)]
struct Sheet<'a> {
    zone: &'a str,
    clusters: Vec<ClusterAddress<'a>>,
    argocd_cluster: &'a str,
    argocd_url: Option<String>,
    oidc_client: String,
    keycloak_host: Option<String>,
    /// The repository that the console writes to.
    repo: String,
    gitlab_host: Option<String>,
    missing_secrets: Vec<MissingSecret<'a>>,
}

#[derive(Serialize)]
struct ClusterAddress<'a> {
    name: &'a str,
    server: String,
}

#[derive(Serialize)]
struct MissingSecret<'a> {
    reference: &'a SecretRef,
    /// The command that seals it.
    command: String,
}

/// The sheet, in Markdown. `missing` are the secrets that have no sealed file yet, and the commands
/// that the sheet gives for them repeat the user's `--zone`, which is `zone_flag`.
pub fn render(zone: &Zone, missing: &[&Secret], zone_flag: Option<&str>) -> Result<String> {
    let missing_secrets = missing
        .iter()
        .map(|secret| MissingSecret {
            reference: &secret.reference,
            command: sealing_command(secret, zone_flag),
        })
        .collect();

    let escape_html = false;
    tera::Context::from_serialize(&Sheet::new(zone, missing_secrets))
        .and_then(|context| Tera::one_off(TEMPLATE, &context, escape_html))
        .context(|| "cannot write the sheet".to_owned())
}

impl<'a> Sheet<'a> {
    fn new(zone: &'a Zone, missing_secrets: Vec<MissingSecret<'a>>) -> Self {
        let clusters = zone.clusters.iter().map(|cluster| ClusterAddress {
            name: &cluster.name,
            server: in_code(&cluster.server),
        });
        let domain = zone.argocd.domain.as_ref();
        let oidc = zone.argocd.oidc.as_ref();
        let oidc_client = match oidc {
            Some(oidc) => in_code(&oidc.client_id),
            None => format!("argocd-{}-zone", zone.name),
        };
        let repo = match &zone.console {
            Some(console) => &console.repo,
            None => &zone.target.repo,
        };

        Self {
            zone: &zone.name,
            clusters: clusters.collect(),
            argocd_cluster: &zone.argocd_cluster().name,
            argocd_url: domain.map(|domain| format!("https://{domain}")),
            oidc_client,
            keycloak_host: oidc.and_then(|oidc| host(&oidc.issuer)),
            repo: in_code(repo),
            gitlab_host: host(repo),
            missing_secrets,
        }
    }
}

/// The command that seals a secret: `secret set` for its `manual` keys, which a person must type,
/// or `build` if it has none.
fn sealing_command(secret: &Secret, zone_flag: Option<&str>) -> String {
    let manual_keys: Vec<&str> = secret
        .keys
        .iter()
        .filter(|(_, origin)| origin.value == Origin::Manual)
        .map(|(key, _)| key.as_str())
        .collect();
    if manual_keys.is_empty() {
        return "zonegen build".to_owned();
    }

    let keys = manual_keys.join(" ");
    let command = format!("zonegen secret set {} {keys}", secret.reference);
    match zone_flag {
        Some(zone) => format!("{command} --zone {zone}"),
        None => command,
    }
}

/// Text that stays text between backticks, in a cell of a table. What would end the code or the
/// row is shown as an escape.
fn in_code(text: &str) -> String {
    let mut escaped = String::new();
    for character in redact(text).chars() {
        match character {
            '|' => escaped.push_str("\\|"),
            '`' => escaped.extend(character.escape_unicode()),
            '"' | '\'' => escaped.push(character),
            _ => escaped.extend(character.escape_debug()),
        }
    }
    escaped
}

/// The host of a URL, without any character that Markdown could take for markup.
fn host(url: &str) -> Option<String> {
    let mut host = GitServer::of(url)?.host;
    host.retain(|character| character.is_alphanumeric() || ".-:".contains(character));
    Some(host)
}
