//! The secrets in Argo CD's namespace: those that the spec lists there, and those by which Argo CD
//! signs in to Keycloak, to repositories and to other clusters.

use crate::text::{Findings, Text, code};
use crate::zone::model::{Cluster, Origin, Owner, SECRET_TYPE, Secret};
use crate::zone::resolve::secret::{Destination, Secrets, origin};
use crate::zone::resolve::{Context, values};
use crate::zone::spec::{self, Credential, CredentialType};

code! {
    INVALID_GIT_CREDENTIAL {
        name: "invalid-git-credential",
        severity: Error,
        waivable: false,
        finds: "An entry of `argocd.credentials` gives no way to sign in, half of one, or several.",
        why: "Argo CD could not read the repositories under its URL.",
        example: "
            # zone.yaml
            argocd: { credentials: { gitlab: { url: https://git.example.com/, password: manual } } }
        ",
        fix: "Give `username` and `password`, or `token`, or `sshPrivateKey`.",
    }
}

/// The Secret that holds the Keycloak client's secret, and its key.
pub const OIDC_SECRET: &str = "oidc";
pub const OIDC_KEY: &str = "clientSecret";

/// A Secret that Argo CD finds by its `label`. `secret_key` holds the credential, and
/// `clear_values` say where it applies, such as a URL.
struct Login<'a> {
    name: Text,
    label: (&'a str, &'a str),
    clear_values: Vec<(&'a str, &'a str)>,
    secret_key: &'a str,
    origin: spec::Origin,
}

pub fn resolve_all(
    context: &Context,
    clusters: &[Cluster],
    host: &Cluster,
    findings: &mut Findings,
) -> Vec<Secret> {
    let spec = &context.spec.argocd;
    let destination = Destination {
        context,
        recipients: &host.recipients,
        namespace: &context.argocd_namespace,
        owner: Owner::ArgoCd,
    };

    let mut secrets = Secrets::of_one_level(&destination, &spec.secrets, findings).sealed;
    if let Some(login) = Login::to_keycloak(spec) {
        secrets.push(login.into_secret(&destination, findings));
    }
    for (name, credential) in spec.credentials.iter() {
        if let Some(login) = Login::to_git(name, credential, findings) {
            secrets.push(login.into_secret(&destination, findings));
        }
    }
    for cluster in clusters {
        if let Some(origin) = &context.spec_of(cluster).credentials {
            secrets.push(Login::to_cluster(cluster, origin).into_secret(&destination, findings));
        }
    }
    secrets
}

impl<'a> Login<'a> {
    fn to_keycloak(argocd: &spec::ArgoCd) -> Option<Self> {
        let oidc = argocd.oidc.as_ref()?;
        let origin = match &oidc.client_secret {
            Some(origin) => origin.clone(),
            None => spec::Origin::manual(&oidc.span),
        };
        Some(Self {
            name: oidc.derive(OIDC_SECRET.to_owned()),
            label: ("app.kubernetes.io/part-of", "argocd"),
            clear_values: Vec::new(),
            secret_key: OIDC_KEY,
            origin,
        })
    }

    fn to_git(name: &Text, spec: &'a Credential, findings: &mut Findings) -> Option<Self> {
        values::check_repo(&spec.url, findings);

        let username = spec.username.as_ref().map(|username| username.as_str());
        let ways = (&spec.password, &spec.token, &spec.ssh_private_key);
        let (secret_key, origin, username) = match ways {
            (Some(password), None, None) if username.is_some() => ("password", password, username),
            (None, Some(token), None) => ("password", token, username.or(Some("oauth2"))),
            (None, None, Some(key)) if username.is_none() => ("sshPrivateKey", key, None),
            _ => {
                let message = format!("credential `{name}` needs exactly one way to sign in");
                let hint = "give `username` and `password`, or `token`, or `sshPrivateKey`; write \
                            `manual` for a value that `zonegen secret set` will give";
                let invalid = INVALID_GIT_CREDENTIAL.finding(message);
                findings.push(invalid.at(&name.span).hint(hint));
                return None;
            }
        };

        let mut clear_values = vec![("url", spec.url.as_str())];
        if let Some(username) = username {
            clear_values.push(("username", username));
        }
        match spec.r#type {
            None | Some(CredentialType::Git) => {}
            Some(CredentialType::Helm) => clear_values.push(("type", "helm")),
            Some(CredentialType::Oci) if spec.url.starts_with("oci://") => {
                clear_values.push(("type", "oci"));
            }
            // To Argo CD, a registry with no scheme is a kind of Helm repository.
            Some(CredentialType::Oci) => {
                clear_values.extend([("type", "helm"), ("enableOCI", "true")]);
            }
        }
        Some(Self {
            name: name.clone(),
            label: (SECRET_TYPE, "repo-creds"),
            clear_values,
            secret_key,
            origin: origin.clone(),
        })
    }

    fn to_cluster(cluster: &'a Cluster, origin: &spec::Origin) -> Self {
        Self {
            name: Text::new(format!("cluster-{}", cluster.name), &origin.span),
            label: (SECRET_TYPE, "cluster"),
            clear_values: vec![("name", &cluster.name), ("server", &cluster.server)],
            secret_key: "config",
            origin: origin.clone(),
        }
    }

    fn into_secret(self, destination: &Destination, findings: &mut Findings) -> Secret {
        let mut secret = destination.empty_secret(&self.name, findings);

        let (label, value) = self.label;
        secret.labels.insert(label.to_owned(), value.to_owned());
        for (key, value) in self.clear_values {
            let origin = self.name.derive(Origin::Value(value.to_owned()));
            secret.keys.insert(key.to_owned(), origin);
        }

        let zone = destination.context.spec;
        let origin = origin::resolve(zone, &self.origin, findings);
        secret.keys.insert(self.secret_key.to_owned(), origin);
        secret
    }
}
