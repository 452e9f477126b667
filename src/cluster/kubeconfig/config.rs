//! The `config` of an Argo CD cluster secret: how to connect to a cluster, and how to sign in.

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::kube::Lenient;
use crate::text::yaml;

/// The settings, in the order of the kubeconfig's fields.
///
/// The JSON keeps that order. If the order changed, running `cluster add` again would reseal a
/// connection that has not changed.
pub struct Config(Vec<Setting>);

/// One field of the JSON, which the variant is named after.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Setting {
    TlsClientConfig(Tls),
    ProxyUrl(String),
    DisableCompression(bool),
    BearerToken(String),
    Username(String),
    Password(String),
    ExecProviderConfig(Box<Exec>),
}

/// One field of `tlsClientConfig`. Certificates and keys are PEM, in base64.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Tls {
    Insecure(bool),
    ServerName(String),
    CaData(String),
    CertData(String),
    KeyData(String),
}

/// A command that Argo CD runs to get a credential. Its fields are passed on as the user has them.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exec {
    #[serde(skip_serializing_if = "Value::is_null")]
    api_version: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    command: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    args: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    install_hint: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    provide_cluster_info: Value,
    /// A map for Argo CD, where a kubeconfig has a list.
    env: Map<String, Value>,
}

impl Default for Config {
    fn default() -> Self {
        Self(vec![Tls::Insecure(false).into()])
    }
}

impl Config {
    /// Adds a setting, which overrides any earlier one of its kind.
    pub fn push(&mut self, setting: Setting) {
        self.0.push(setting);
    }

    pub fn has(&self, is_wanted: impl Fn(&Setting) -> bool) -> bool {
        self.0.iter().any(is_wanted)
    }

    pub fn has_tls(&self, is_wanted: impl Fn(&Tls) -> bool) -> bool {
        self.has(|setting| matches!(setting, Setting::TlsClientConfig(tls) if is_wanted(tls)))
    }

    pub fn is_insecure(&self) -> bool {
        let latest = self.0.iter().rev().find_map(|setting| match setting {
            Setting::TlsClientConfig(Tls::Insecure(is_insecure)) => Some(*is_insecure),
            _ => None,
        });
        latest == Some(true)
    }

    pub fn to_json(&self) -> String {
        let mut config = json!({});
        for setting in &self.0 {
            yaml::merge(&mut config, &json!(setting));
        }
        config.to_string()
    }
}

impl Setting {
    pub fn is_credential(&self) -> bool {
        matches!(
            self,
            Self::BearerToken(_)
                | Self::Password(_)
                | Self::ExecProviderConfig(_)
                | Self::TlsClientConfig(Tls::KeyData(_))
        )
    }
}

impl From<Tls> for Setting {
    fn from(tls: Tls) -> Self {
        Self::TlsClientConfig(tls)
    }
}

impl Exec {
    /// From the `exec` of a kubeconfig's user.
    pub fn new(exec: &Value) -> Self {
        let mut env = Map::new();
        for variable in exec["env"].items() {
            let name = variable["name"].text();
            env.insert(name.to_owned(), variable["value"].text().into());
        }

        Self {
            api_version: exec["apiVersion"].clone(),
            command: exec["command"].clone(),
            args: exec["args"].clone(),
            install_hint: exec["installHint"].clone(),
            provide_cluster_info: exec["provideClusterInfo"].clone(),
            env,
        }
    }
}
