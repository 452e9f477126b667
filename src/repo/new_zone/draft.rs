//! A zone that exists only in memory so far. The parts that serialize are written to zone.yaml,
//! with their fields in the order that they have here.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::repo::own_keys::Key;
use crate::repo::secrets::Bytes;
use crate::zone::model::{Owner, SecretRef};
use crate::zone::spec::Distribution;

/// What zone.yaml says in place of a value that a person supplied, and that is sealed.
const MANUAL: &str = "manual";

pub struct Draft {
    pub drafted_by: DraftedBy,
    pub name: String,
    /// The git repository that Argo CD watches.
    pub repo: String,
    pub has_console: bool,
    /// The Vault Secrets Operator, if Argo CD's cluster is to get it.
    pub vault: Option<Vault>,
    pub argocd: ArgoCd,
    /// What each of the clusters runs.
    pub platform: Platform,
    pub admin_key: Key,
    /// The key of the cluster that Argo CD runs on.
    pub cluster_key: Key,
}

/// The command that made the draft. The two write the fields of `argocd` in a slightly different
/// order.
#[derive(Clone, Copy)]
pub enum DraftedBy {
    Init,
    Import,
}

pub struct Vault {
    pub address: Option<String>,
}

#[derive(Serialize)]
pub struct Platform {
    /// As the user typed it. It is checked when the new zone is loaded.
    pub kubernetes: String,
    #[serde(serialize_with = "by_name")]
    pub distribution: Distribution,
}

/// Argo CD's settings. A setting that has a secret is set through a method, so that a secret is
/// never declared without its value.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ArgoCd {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub known_hosts: Vec<String>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub certificates: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ingress: Option<Ingress>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub admin_groups: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    oidc: Option<Oidc>,

    // These three are not serialized here: `zone_file` puts each in its place in zone.yaml.
    /// The cluster that Argo CD runs on.
    #[serde(skip)]
    pub(super) cluster: String,
    #[serde(skip)]
    pub(super) credentials: Vec<DeclaredCredential>,
    #[serde(skip)]
    pub(super) connections: Vec<DeclaredConnection>,

    /// The values that `create` seals once the zone has loaded.
    #[serde(skip)]
    pub(super) to_seal: Vec<SecretValue>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ingress {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub class_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls_secret: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Map<String, Value>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Oidc {
    issuer: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    client_id: Option<String>,
    client_secret: &'static str,
}

/// How Argo CD signs in to a git server.
pub enum GitLogin {
    Password { username: String, password: Bytes },
    SshKey(Bytes),
}

/// A [`GitLogin`] as zone.yaml declares it.
#[derive(Serialize)]
pub(super) struct DeclaredCredential {
    #[serde(skip)]
    pub name: String,
    url: String,
    #[serde(flatten)]
    login: DeclaredLogin,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum DeclaredLogin {
    Password {
        username: String,
        password: &'static str,
    },
    SshKey {
        ssh_private_key: &'static str,
    },
}

/// How Argo CD reaches a cluster, as zone.yaml declares it.
#[derive(Serialize)]
pub(super) struct DeclaredConnection {
    #[serde(skip)]
    pub cluster: String,
    server: String,
    credentials: &'static str,
}

/// The value of one key of a secret, in clear.
pub(super) struct SecretValue {
    pub secret: SecretRef,
    pub key: &'static str,
    pub value: Bytes,
}

impl ArgoCd {
    pub fn on_cluster(cluster: String) -> Self {
        Self {
            cluster,
            ..Self::default()
        }
    }

    /// Without a `client_id`, the zone gets the one that the console would give it.
    pub fn set_oidc(&mut self, issuer: String, client_id: Option<String>, client_secret: Bytes) {
        self.seal_later("oidc", "clientSecret", client_secret);
        self.oidc = Some(Oidc {
            issuer,
            client_id,
            client_secret: MANUAL,
        });
    }

    /// Adds the credential `name`, for the repositories whose URLs start with `url`.
    pub fn add_git_login(&mut self, name: &str, url: &str, login: GitLogin) {
        let login = match login {
            GitLogin::Password { username, password } => {
                self.seal_later(name, "password", password);
                DeclaredLogin::Password {
                    username,
                    password: MANUAL,
                }
            }
            GitLogin::SshKey(key) => {
                self.seal_later(name, "sshPrivateKey", key);
                DeclaredLogin::SshKey {
                    ssh_private_key: MANUAL,
                }
            }
        };
        self.credentials.push(DeclaredCredential {
            name: name.to_owned(),
            url: url.to_owned(),
            login,
        });
    }

    /// Adds a cluster to deploy to. `config` is the key of that name in Argo CD's cluster secret.
    pub fn add_cluster(&mut self, cluster: String, server: String, config: Bytes) {
        self.seal_later(&format!("cluster-{cluster}"), "config", config);
        self.connections.push(DeclaredConnection {
            cluster,
            server,
            credentials: MANUAL,
        });
    }

    fn seal_later(&mut self, secret: &str, key: &'static str, value: Bytes) {
        let secret = SecretRef::new(Owner::ArgoCd, secret);
        self.to_seal.push(SecretValue { secret, key, value });
    }
}

fn by_name<S: Serializer>(distribution: &Distribution, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(distribution)
}
