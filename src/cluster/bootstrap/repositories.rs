//! The repositories that Argo CD must read before the SOPS operator runs, and so before any sealed
//! credential is opened: the target, and the source of the operator's own chart.

use crate::repo::secrets::{self, Values};
use crate::repo::workspace::Workspace;
use crate::sops::Identities;
use crate::text::{Result, error};
use crate::zone::model::{Location, SECRET_TYPE, Secret, Zone};
use crate::zone::names::{BOOTSTRAP_CHART_CREDENTIAL, BOOTSTRAP_CREDENTIAL};

pub struct Repository {
    /// The name of its `repository` Secret.
    pub secret_name: &'static str,
    url: String,
    /// The Secret's keys that say what kind of repository it is.
    kind: &'static [(&'static str, &'static str)],
}

const GIT: &[(&str, &str)] = &[("type", "git")];

impl Repository {
    pub fn needed_first(zone: &Zone) -> Vec<Self> {
        let mut repositories = vec![Self {
            secret_name: BOOTSTRAP_CREDENTIAL,
            url: zone.target.repo.to_string(),
            kind: GIT,
        }];

        let operator = zone.argocd_cluster().addon("sops");
        if let Some(chart) = operator.and_then(|operator| operator.charts.first())
            && chart.repo != zone.target.repo.value
        {
            repositories.push(Self {
                secret_name: BOOTSTRAP_CHART_CREDENTIAL,
                url: chart.locate().repo_url(),
                kind: kind_of(chart.locate()),
            });
        }
        repositories
    }

    /// The keys of its Secret, from the declared credential that covers it, if one does.
    pub fn login(
        &self,
        workspace: &Workspace,
        zone: &Zone,
        identities: &Identities,
    ) -> Result<Option<Values>> {
        let Some(credential) = self.credential(zone) else {
            return Ok(None);
        };
        let reference = &credential.reference;
        let Some(file) = secrets::read(workspace, &zone.name, reference)? else {
            let hint = format!("run `zonegen secret set {reference}`");
            let unsealed = error(format!("{reference} is not sealed yet"));
            return Err(unsealed.hint(hint).into());
        };

        let mut values = secrets::open(&file, identities)?;
        let own = [("url", self.url.as_str())]
            .into_iter()
            .chain(self.kind.iter().copied());
        for (key, text) in credential.clear_values().chain(own) {
            values.insert(key.to_owned(), text.as_bytes().to_vec().into());
        }
        Ok(Some(values))
    }

    /// The one that Argo CD would choose: that with the longest URL that this one starts with.
    fn credential<'a>(&self, zone: &'a Zone) -> Option<&'a Secret> {
        let own_url = self.url.to_lowercase();
        let (credential, _) = zone
            .argocd
            .secrets
            .iter()
            .filter_map(|secret| Some((secret, credential_url(secret)?)))
            .filter(|(_, url)| own_url.starts_with(&url.to_lowercase()))
            .max_by_key(|(_, url)| url.len())?;
        Some(credential)
    }
}

fn kind_of(chart: Location) -> &'static [(&'static str, &'static str)] {
    if chart.has_oci_scheme() {
        &[("type", "oci")]
    } else if !chart.is_chart {
        GIT
    } else if chart.repo.contains("://") {
        &[("type", "helm"), ("name", BOOTSTRAP_CHART_CREDENTIAL)]
    } else {
        &[
            ("type", "helm"),
            ("name", BOOTSTRAP_CHART_CREDENTIAL),
            ("enableOCI", "true"),
        ]
    }
}

/// The URL prefix that a `repo-creds` secret applies to. `None` for any other secret.
fn credential_url(secret: &Secret) -> Option<&str> {
    if secret.labels.get(SECRET_TYPE)? != "repo-creds" {
        return None;
    }
    let (_, url) = secret.clear_values().find(|(key, _)| *key == "url")?;
    Some(url)
}
