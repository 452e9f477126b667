//! `zonegen handoff`.

use serde_json::{Value, json};

use super::{ZoneChoice, output};
use crate::repo::secrets;
use crate::repo::workspace::Workspace;
use crate::text::Url;
use crate::text::{Context, Result};
use crate::zone::model::{Origin, Secret};

/// Print the sheet that the ServiceTeam and the cluster's owner exchange, in Markdown
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen handoff > handoff.md")]
pub struct Args {
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let zone = args.zone.load(workspace)?.zone;
    let is_missing =
        |secret: &&Secret| !workspace.exists(&secrets::path(&zone.name, &secret.reference));
    let command = |secret: &Secret| {
        let manual: Vec<&str> = secret
            .keys
            .iter()
            .filter(|(_, it)| it.value == Origin::Manual)
            .map(|(key, _)| key.as_str())
            .collect();
        let command = if manual.is_empty() {
            "zonegen build".to_owned()
        } else {
            format!(
                "zonegen secret set {} {}",
                secret.reference,
                manual.join(" ")
            )
        };
        let choice = args
            .zone
            .zone
            .as_ref()
            .filter(|_| !manual.is_empty())
            .map(|zone| format!(" --zone {zone}"));
        json!({"reference": secret.reference, "command": command + &choice.unwrap_or_default()})
    };
    let repo = zone
        .console
        .as_ref()
        .map_or(&zone.target.repo, |console| &console.repo)
        .as_str();
    let (issuer, client) = zone
        .argocd
        .oidc
        .as_ref()
        .map(|it| (it.issuer.clone(), it.client_id.clone()))
        .unzip();
    let context = json!({
        "zone": zone.name.value,
        "clusters": zone.clusters.iter().map(|it| json!({"name": it.name.value, "server": it.server})).collect::<Value>(),
        "home": zone.argocd_cluster().name.value,
        "url": zone.argocd.domain.as_ref().map(|domain| format!("https://{domain}")),
        "client": client.unwrap_or_else(|| format!("argocd-{}-zone", zone.name)),
        "keycloak": issuer.as_deref().map(host),
        "repo": repo,
        "gitlab": host(repo),
        "missing": zone.secrets().filter(is_missing).map(command).collect::<Value>(),
    });
    let render = |context| tera::Tera::one_off(include_str!("handoff.md.tera"), &context, false);
    output::print(
        tera::Context::from_serialize(&context)
            .and_then(render)
            .context(|| "cannot write the sheet".to_owned())?,
    )
}

/// The host of a URL, with nothing in it that Markdown could take for its own.
fn host(url: &str) -> String {
    Url::split(url)
        .host
        .chars()
        .filter(|c| c.is_alphanumeric() || ".-:".contains(*c))
        .collect()
}
