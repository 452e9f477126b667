//! One context of a kubeconfig, as Argo CD's connection settings. Nothing in it is run, and nothing is dropped silently.

use std::fs::File;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::kube::{Manifest, slot};
use crate::repo::disk::read_bytes;
use crate::repo::secrets::Bytes;
use crate::text::yaml::{self, Decode, Node};
use crate::text::{Context, Finding, Result, Source, error};

pub struct Connection {
    pub server: String,
    /// The `config` of Argo CD's cluster secret.
    pub config: Bytes,
    pub is_insecure: bool,
}

impl Connection {
    /// Files that the kubeconfig names are relative to `folder`.
    pub fn read(
        source: Source,
        folder: &Path,
        context: Option<&str>,
        allow_exec: bool,
    ) -> Result<Self> {
        let root = yaml::parse_one(source.private())?;
        let unchosen = || {
            error("the kubeconfig has no current context")
                .at(&root.span)
                .hint("name one with -c")
        };
        let context = entry(
            &root,
            "context",
            context
                .or(root.text_at("current-context"))
                .filter(|it| !it.is_empty())
                .ok_or_else(unchosen)?,
        )?;
        let [cluster, user] = ["cluster", "user"]
            .map(|kind| entry(&root, kind, context.text_at(kind).unwrap_or_default()));
        let (cluster, user) = (cluster?, user?);
        let mut config = json!({"tlsClientConfig": {"insecure": false}});
        let settings = cluster.entries().iter().chain(user.entries());
        for (key, node) in settings.filter(|(_, node)| !node.is_null() && node.text() != Some("")) {
            if let Some((path, value)) = (Setting { key, node, folder }).translate(allow_exec)? {
                *slot(&mut config, path) = value;
            }
        }
        check(&config, cluster, user)?;
        let server = cluster
            .text_at("server")
            .ok_or_else(|| refuse(cluster, "this cluster has no server", "add it"))?;
        let is_insecure = config["tlsClientConfig"]["insecure"] == true;
        Ok(Self {
            server: server.trim_end_matches('/').to_owned(),
            config: config.to_string().into_bytes().into(),
            is_insecure,
        })
    }
}

/// One field of a cluster or a user.
struct Setting<'a> {
    key: &'a str,
    node: &'a Node,
    folder: &'a Path,
}

impl Setting<'_> {
    /// Its place in Argo CD's settings, and its value there.
    fn translate(&self, allow_exec: bool) -> Result<Option<(&'static [&'static str], Value)>> {
        let Self { key, node, .. } = *self;
        if matches!(node.text(), Some("REDACTED" | "DATA+OMITTED")) {
            return Err(refuse(
                node,
                &format!("`{key}` is redacted"),
                "export the kubeconfig with --raw",
            ));
        }
        let text = || String::from_node(node);
        Ok(Some(match key {
            "server" | "extensions" => return Ok(None),
            "certificate-authority" | "certificate-authority-data" => {
                (&["tlsClientConfig", "caData"], self.pem()?)
            }
            "client-certificate" | "client-certificate-data" => {
                (&["tlsClientConfig", "certData"], self.pem()?)
            }
            "client-key" | "client-key-data" => (&["tlsClientConfig", "keyData"], self.pem()?),
            "tls-server-name" => (&["tlsClientConfig", "serverName"], text()?.into()),
            "insecure-skip-tls-verify" => (
                &["tlsClientConfig", "insecure"],
                bool::from_node(node)?.into(),
            ),
            "proxy-url" => (&["proxyUrl"], text()?.into()),
            "disable-compression" => (&["disableCompression"], bool::from_node(node)?.into()),
            "token" => (&["bearerToken"], text()?.trim().into()),
            "tokenFile" => (
                &["bearerToken"],
                String::from_utf8_lossy(&self.file()?).trim().into(),
            ),
            "username" => (&["username"], text()?.into()),
            "password" => (&["password"], text()?.into()),
            "exec" if allow_exec => (&["execProviderConfig"], exec(&node.to_value())),
            "exec" => {
                let hint = "use a ServiceAccount's token, or --allow-exec if Argo CD's containers have that command";
                return Err(refuse(
                    node,
                    "this user signs in by running a command, which zonegen never does",
                    hint,
                ));
            }
            _ => {
                return Err(refuse(
                    node,
                    &format!("Argo CD has no equivalent of `{key}`"),
                    "use a ServiceAccount's token",
                ));
            }
        }))
    }

    fn file(&self) -> Result<Vec<u8>> {
        let name = format!("the file of `{}`", self.key);
        let opened = File::open(self.folder.join(String::from_node(self.node)?))
            .context(|| format!("cannot read {name}"));
        opened
            .and_then(|file| read_bytes(file, &name))
            .map_err(|fault| fault.moved_to(&self.node.span))
    }

    /// A certificate or a key as base64, whether it is inline or in a file.
    fn pem(&self) -> Result<Value> {
        if !self.key.ends_with("-data") {
            return Ok(BASE64_STANDARD.encode(self.file()?).into());
        }
        let encoded: String = String::from_node(self.node)?.split_whitespace().collect();
        match BASE64_STANDARD.decode(&encoded) {
            Ok(_) => Ok(encoded.into()),
            Err(_) => Err(refuse(
                self.node,
                &format!("`{}` is not base64", self.key),
                "export the kubeconfig with --raw",
            )),
        }
    }
}

fn refuse(node: &Node, message: &str, hint: &str) -> crate::text::Error {
    error(message).at(&node.span).hint(hint).into()
}

/// The `cluster`, `user` or `context` with this name.
fn entry<'a>(root: &'a Node, kind: &str, name: &str) -> Result<&'a Node, Finding> {
    let entries = root.get(&format!("{kind}s")).map_or(&[][..], Node::items);
    let mut named = entries
        .iter()
        .filter(|entry| entry.text_at("name") == Some(name));
    match (named.next().and_then(|entry| entry.get(kind)), named.next()) {
        (_, Some(second)) => Err(error(format!("two {kind}s are named `{name}`"))
            .at(&second.span)
            .hint("remove one")),
        (Some(only), None) => Ok(only),
        (None, None) => {
            let known = entries.iter().filter_map(|entry| entry.text_at("name"));
            Err(error(format!("the kubeconfig has no {kind} `{name}`"))
                .at(&root.span)
                .suggest(name, known))
        }
    }
}

fn check(config: &Value, cluster: &Node, user: &Node) -> Result<()> {
    let tls = &config["tlsClientConfig"];
    if tls["insecure"] == true && tls["caData"].is_string() {
        return Err(refuse(
            cluster,
            "`insecure-skip-tls-verify` and a certificate authority contradict each other",
            "remove one",
        ));
    }
    if tls["certData"].is_string() != tls["keyData"].is_string() {
        return Err(refuse(
            user,
            "a client certificate and its key go together",
            "add the other",
        ));
    }
    if [
        &config["bearerToken"],
        &config["password"],
        &config["execProviderConfig"],
        &tls["keyData"],
    ]
    .iter()
    .all(|it| it.is_null())
    {
        return Err(refuse(
            user,
            "this user has no credential",
            "give it a token or a client certificate",
        ));
    }
    Ok(())
}

/// Argo CD takes the variables as a map, where a kubeconfig lists them.
fn exec(spec: &Value) -> Value {
    let kept = [
        "apiVersion",
        "command",
        "args",
        "installHint",
        "provideClusterInfo",
    ]
    .into_iter();
    let mut config: Value = kept
        .filter(|field| !spec[field].is_null())
        .map(|field| (field, spec[field].clone()))
        .collect();
    config["env"] = spec["env"]
        .items()
        .iter()
        .map(|variable| (variable["name"].text(), variable["value"].text()))
        .collect();
    config
}
