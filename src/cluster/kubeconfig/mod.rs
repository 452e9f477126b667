//! Turns one context of a kubeconfig into Argo CD's settings for reaching that cluster.
//!
//! No command in the kubeconfig is run, and a field that Argo CD has no equivalent of is an error.

mod config;
mod field;

use std::net::IpAddr;
use std::path::{Path, PathBuf};

use self::config::{Config, Setting, Tls};
use self::field::Field;
use crate::repo::secrets::Bytes;
use crate::text::yaml::{self, Node};
use crate::text::{Error, Result, Source, error};

/// How Argo CD reaches one cluster.
pub struct Connection {
    pub server: String,
    /// The `config` of Argo CD's cluster secret.
    pub config: Bytes,
    /// Whether the server's certificate goes unverified.
    pub is_insecure: bool,
    /// Whether it goes through a proxy on the machine that connects.
    pub has_local_proxy: bool,
    /// The files beside the kubeconfig from which its credential was read.
    pub secret_files: Vec<PathBuf>,
}

/// The two entries of a kubeconfig that a context names.
struct KubeContext<'a> {
    cluster: &'a Node,
    user: &'a Node,
}

impl Connection {
    /// Reads the named context, or else the current one. The paths in it start from `folder`.
    pub fn read(
        source: Source,
        folder: &Path,
        context: Option<&str>,
        allow_exec: bool,
    ) -> Result<Self> {
        let kubeconfig = yaml::parse_one(source.private())?;
        if kubeconfig.is_null() {
            let hint = "check the command that wrote it, such as `kubectl config view --raw`";
            return Err(error_at(&kubeconfig, "the kubeconfig is empty", hint));
        }
        let context = KubeContext::find(&kubeconfig, context)?;
        let config = context.config(folder, allow_exec)?;
        context.check_usable(&config)?;

        let Some(server) = context.cluster.text_at("server") else {
            let message = "this cluster has no server";
            return Err(error_at(context.cluster, message, "add it"));
        };
        Ok(Self {
            server: server.trim_end_matches('/').to_owned(),
            config: config.to_json().into_bytes().into(),
            is_insecure: config.is_insecure(),
            has_local_proxy: context
                .cluster
                .text_at("proxy-url")
                .is_some_and(is_this_machine),
            secret_files: ["client-key", "tokenFile"]
                .into_iter()
                .filter_map(|field| Some(folder.join(context.user.text_at(field)?)))
                .collect(),
        })
    }
}

impl<'a> KubeContext<'a> {
    fn find(kubeconfig: &'a Node, name: Option<&str>) -> Result<Self> {
        let current = kubeconfig.text_at("current-context");
        let name = name.or(current).unwrap_or_default();
        if name.is_empty() {
            let message = "the kubeconfig has no current context";
            return Err(error_at(kubeconfig, message, "name one with -c"));
        }

        let context = find_entry(kubeconfig, "context", name)?;
        // A name that the context lacks is looked up as empty, and reported as an unknown entry.
        let cluster = context.text_at("cluster").unwrap_or_default();
        let user = context.text_at("user").unwrap_or_default();
        Ok(Self {
            cluster: find_entry(kubeconfig, "cluster", cluster)?,
            user: find_entry(kubeconfig, "user", user)?,
        })
    }

    fn config(&self, folder: &Path, allow_exec: bool) -> Result<Config> {
        let mut config = Config::default();
        for (name, node) in self.cluster.entries().iter().chain(self.user.entries()) {
            let field = Field { name, node, folder };
            if let Some(setting) = field.to_setting(allow_exec)? {
                config.push(setting);
            }
        }
        Ok(config)
    }

    /// Refuses settings with which Argo CD could not connect.
    fn check_usable(&self, config: &Config) -> Result<()> {
        let has_ca = config.has_tls(|tls| matches!(tls, Tls::CaData(_)));
        if has_ca && config.is_insecure() {
            let message =
                "`insecure-skip-tls-verify` and a certificate authority contradict each other";
            return Err(error_at(self.cluster, message, "remove one"));
        }

        let has_certificate = config.has_tls(|tls| matches!(tls, Tls::CertData(_)));
        let has_key = config.has_tls(|tls| matches!(tls, Tls::KeyData(_)));
        if has_certificate != has_key {
            let message = "a client certificate and its key go together";
            return Err(error_at(self.user, message, "add the other"));
        }

        if !config.has(Setting::is_credential) {
            let hint = "give it a token or a client certificate";
            return Err(error_at(self.user, "this user has no credential", hint));
        }
        Ok(())
    }
}

/// Whether the URL leads to whichever machine opens it.
pub fn is_this_machine(url: &str) -> bool {
    // The parser is git's, which wants a path.
    let Ok(url) = gix_url::parse(format!("{url}/").as_str()) else {
        return false;
    };
    let host = url.host().unwrap_or_default().to_lowercase();
    let host = host.trim_matches(['[', ']', '.']);

    match host.parse::<IpAddr>().map(|address| address.to_canonical()) {
        Ok(address) => address.is_loopback() || address.is_unspecified(),
        Err(_) => host == "localhost.localdomain" || host.rsplit('.').next() == Some("localhost"),
    }
}

/// The body of the one entry with this name. `kind` is `cluster`, `user` or `context`.
fn find_entry<'a>(kubeconfig: &'a Node, kind: &str, name: &str) -> Result<&'a Node> {
    let list = kubeconfig.get(&format!("{kind}s"));
    let entries = list.map(Node::items).unwrap_or_default();
    let mut matching = entries
        .iter()
        .filter(|entry| entry.text_at("name") == Some(name));

    let first = matching.next();
    if let Some(second) = matching.next() {
        let message = format!("two {kind}s are named `{name}`");
        return Err(error_at(second, &message, "remove one"));
    }

    first.and_then(|entry| entry.get(kind)).ok_or_else(|| {
        let known = entries.iter().filter_map(|entry| entry.text_at("name"));
        let unknown = error(format!("the kubeconfig has no {kind} `{name}`"));
        unknown.at(&kubeconfig.span).suggest(name, known).into()
    })
}

fn error_at(node: &Node, message: &str, hint: &str) -> Error {
    error(message).at(&node.span).hint(hint).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_machine_is_known_by_any_of_its_addresses() {
        for url in [
            "https://127.0.0.1:6443",
            "https://127.8.0.1",
            "https://0.0.0.0:6443/",
            "https://[::1]:6443",
            "https://[::]:6443",
            "https://[::ffff:127.0.0.1]",
            "https://LocalHost:6443",
            "https://k3d.localhost",
            "socks5://me@localhost:1080",
        ] {
            assert!(is_this_machine(url), "{url}");
        }
        for url in [
            "https://localhost.example.com",
            "https://127.example.com",
            "https://192.0.2.1",
            "",
        ] {
            assert!(!is_this_machine(url), "{url}");
        }
    }
}
