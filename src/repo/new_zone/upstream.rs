//! Reads the files of a zone that was set up with cpin-external-cluster. They hold secrets, so no value is ever quoted.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use secrecy::ExposeSecret;
use secrecy::zeroize::Zeroizing;
use serde_json::{Value, json};

use super::{Draft, GitLogin};
use crate::kube::Manifest;
use crate::repo::own_keys::Key;
use crate::repo::secrets::{self, Imported};
use crate::sops::Identities;
use crate::text::pointer;
use crate::text::yaml::{self, Node};
use crate::text::{Result, Source, error};
use crate::zone::model::IN_CLUSTER;

const AGE_KEY: &str = "/appValues/sops/key/base64_content";
const OIDC: &str = "/argo-cd/configs/cm/oidc.config";
const INGRESS: &str = "/argo-cd/server/ingress";
const POLICY: &str = "/argo-cd/configs/rbac/policy.csv";
const UPSTREAM_ADDONS: &str = "upstream's other add-ons (cert-manager, cnpg, falco, kyverno, minio, vso) keep running, unmanaged: \
    declare each under `addons` as you move it";

pub struct Upstream {
    values: Node,
    /// The pointers of the values that have been carried over.
    taken: Vec<String>,
    /// What could not be.
    pub left: Vec<String>,
}

impl Upstream {
    /// Reads `custom-values.yaml`.
    pub fn new(source: Source) -> Result<Self> {
        Ok(Self {
            values: yaml::parse_one(source.private())?,
            taken: Vec::new(),
            left: Vec::new(),
        })
    }

    fn take(&mut self, pointer: &str) -> Option<Node> {
        self.taken.push(pointer.to_owned());
        pointer
            .split('/')
            .skip(1)
            .try_fold(&self.values, |node, key| node.get(key))
            .cloned()
    }

    fn take_text(&mut self, pointer: &str) -> Option<String> {
        self.take(pointer)?
            .text()
            .filter(|text| !text.is_empty())
            .map(str::to_owned)
    }

    /// `files` hold the git credentials and the cluster secrets. Every cluster gets `settings`.
    pub fn draft(
        &mut self,
        name: &str,
        home: &str,
        settings: &Value,
        files: Vec<Source>,
    ) -> Result<Draft> {
        let unset = error("`dsoZoneRepo` is not set")
            .at(&self.values.span)
            .hint("give the custom-values.yaml that was installed");
        let repo = self.take_text("/dsoZoneRepo").ok_or(unset)?;
        let identities = self.age_key();
        let found = files
            .into_iter()
            .map(|file| secrets::read_import(file, Some(&identities)))
            .collect::<Result<Vec<_>>>()?;
        let found: Vec<Imported> = found.into_iter().flatten().collect();
        let local = found
            .iter()
            .find(|secret| field(secret, "server").trim_end_matches('/') == IN_CLUSTER);
        let home = local.map_or_else(|| home.to_owned(), |secret| field(secret, "name"));
        let mut draft = Draft {
            name: name.to_owned(),
            repo,
            has_console: true,
            argocd: json!({}),
            clusters: json!({&home: settings}),
            admin_key: Key::admin()?,
            cluster_key: Key::cluster(name, &home, identities.into_first())?,
            home,
            sealed: Vec::new(),
        };
        self.namespace(&found, &mut draft);
        self.web_interface(&mut draft);
        self.sign_in(&mut draft)?;
        found
            .into_iter()
            .for_each(|secret| self.secret(secret, settings, &mut draft));
        let values = self.values.clone();
        self.list_untaken(&values, "");
        self.left.push(UPSTREAM_ADDONS.to_owned());
        Ok(draft)
    }

    fn age_key(&mut self) -> Identities {
        let encoded = self
            .take_text(AGE_KEY)
            .unwrap_or_default()
            .split_whitespace()
            .collect::<String>();
        let text = Zeroizing::new(BASE64_STANDARD.decode(encoded).unwrap_or_default());
        let mut identities = Identities::default();
        self.left.push(match identities.add(&String::from_utf8_lossy(&text), AGE_KEY) {
            Ok(()) if !text.is_empty() => {
                "the age key is kept, but upstream showed it in its Applications: rotate it soon".to_owned()
            }
            _ => "the age key is missing or a placeholder, so the cluster gets a new one".to_owned(),
        });
        identities
    }

    /// Argo CD reads its Secrets from its own namespace only, so they say which that is.
    fn namespace(&mut self, secrets: &[Imported], draft: &mut Draft) {
        let named: BTreeSet<&str> = secrets
            .iter()
            .filter_map(|secret| secret.namespace.as_deref())
            .collect();
        match Vec::from_iter(named)[..] {
            [only] => draft.argocd["namespace"] = only.into(),
            _ => self.left.push(
                "the Secrets do not name one namespace for Argo CD: check `argocd.namespace`"
                    .to_owned(),
            ),
        }
    }

    fn web_interface(&mut self, draft: &mut Draft) {
        let mut field = |name: &str| {
            self.take(&format!("{INGRESS}/{name}"))
                .map(|node| node.to_value())
        };
        let [hostname, _hosts, enabled, class, tls, annotations] = [
            "hostname",
            "hosts",
            "enabled",
            "ingressClassName",
            "tls",
            "annotations",
        ]
        .map(&mut field);
        let domain = self.take_text("/global/domain").map(Value::from);
        let Some(domain) = hostname.filter(|it| !it.text().is_empty()).or(domain) else {
            return;
        };
        draft.argocd["domain"] = domain;
        if enabled != Some(Value::Bool(false)) {
            // What the file leaves out, upstream's wrapper chart fills in.
            let mut ingress =
                json!({"className": class.filter(|it| it.is_string()).unwrap_or(json!("nginx"))});
            if tls.is_none_or(|tls| tls == true || !tls.items().is_empty()) {
                ingress["tlsSecret"] = "argocd-server-tls".into();
            }
            ingress["annotations"] =
                json!({"cert-manager.io/cluster-issuer": "letsencrypt-staging"});
            for (key, value) in annotations.iter().flat_map(Manifest::entries) {
                ingress["annotations"][key] = value.clone();
            }
            ingress["annotations"]
                .as_object_mut()
                .into_iter()
                .for_each(|map| map.retain(|_, value| !value.is_null()));
            draft.argocd["ingress"] = ingress;
        }
    }

    fn sign_in(&mut self, draft: &mut Draft) -> Result<()> {
        let policy = self.take_text(POLICY).unwrap_or_default();
        let mut groups = Vec::new();
        for line in policy
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
        {
            match line.split(',').map(str::trim).collect::<Vec<_>>()[..] {
                ["g", group, "role:admin"] => groups.push(group),
                _ => self
                    .left
                    .push(format!("the RBAC line `{line}`: put it in `argocd.values`")),
            }
        }
        if !groups.is_empty() {
            draft.argocd["adminGroups"] = json!(groups);
        }
        let Some(text) = self.take_text(OIDC) else {
            return Ok(());
        };
        let oidc = yaml::parse_one(Source::new("oidc.config", text).private())?;
        let secret = oidc
            .text_at("clientSecret")
            .filter(|it| !it.is_empty() && *it != "tobedefined" && !it.starts_with('$'));
        let (Some(issuer), Some(client), Some(secret)) =
            (oidc.text_at("issuer"), oidc.text_at("clientID"), secret)
        else {
            self.left.push(
                "oidc.config lacks its issuer, client or secret: set `argocd.oidc`".to_owned(),
            );
            return Ok(());
        };
        if draft.argocd["domain"].is_null() {
            self.left
                .push("oidc.config, as there is no `global.domain`: set `argocd.domain` and `argocd.oidc`".to_owned());
            return Ok(());
        }
        let scopes = oidc
            .get("requestedScopes")
            .map_or(&[][..], Node::items)
            .iter()
            .filter_map(Node::text);
        let further = scopes.filter(|scope| !["openid", "groups"].contains(scope));
        self.left
            .extend(further.map(|scope| format!("the OIDC scope `{scope}`")));
        draft.argocd["oidc"] =
            json!({"issuer": issuer, "clientId": client, "clientSecret": "manual"});
        draft.sealed.push((
            "argocd/oidc".to_owned(),
            "clientSecret",
            secret.as_bytes().to_vec().into(),
        ));
        let known = [
            "name",
            "issuer",
            "clientID",
            "clientSecret",
            "requestedScopes",
        ];
        self.left.extend(
            oidc.entries()
                .iter()
                .filter(|(key, _)| !known.contains(&key.as_str()))
                .map(|(key, _)| format!("`{key}` of oidc.config")),
        );
        Ok(())
    }

    fn secret(&mut self, mut secret: Imported, settings: &Value, draft: &mut Draft) {
        let name = secret.name.clone().unwrap_or_default();
        let [url, username, cluster, server] =
            ["url", "username", "name", "server"].map(|key| field(&secret, key));
        let mut take = |key: &str| secret.values.remove(key);
        if let Some(config) = take("config").filter(|_| !cluster.is_empty() && !server.is_empty()) {
            if serde_json::from_slice::<Value>(config.expose_secret())
                .is_ok_and(|it| it["tlsClientConfig"]["caData"].is_null())
                && server != IN_CLUSTER
            {
                self.left.push(format!("cluster {cluster} has no CA, which upstream's script drops: run `zonegen cluster add {cluster} -k KUBECONFIG`"));
            }
            draft.clusters[&cluster] = settings.clone();
            draft.clusters[&cluster]["server"] = server.into();
            draft.clusters[&cluster]["credentials"] = "manual".into();
            draft
                .sealed
                .push((format!("argocd/cluster-{cluster}"), "config", config));
        } else if let Some(login) = take("password")
            .map(|password| GitLogin::Password { username, password })
            .or_else(|| take("sshPrivateKey").map(GitLogin::SshKey))
            .filter(|_| !url.is_empty())
        {
            // Not upstream's name: the operator refuses to replace a Secret that it did not make.
            draft.add_login(&format!("{name}-credentials"), &url, login);
        } else {
            return self.left.push(format!(
                "Secret `{name}` is neither a git credential nor a cluster: declare it under `argocd.secrets`"
            ));
        }
        let others = secret
            .values
            .keys()
            .filter(|key| !["url", "username", "name", "server"].contains(&key.as_str()));
        self.left
            .extend(others.map(|key| format!("the key `{key}` of Secret `{name}`")));
    }

    fn list_untaken(&mut self, node: &Node, pointer: &str) {
        for (key, child) in node.entries() {
            let pointer = pointer::child(&pointer, key);
            if self
                .taken
                .iter()
                .any(|taken| taken.starts_with(&format!("{pointer}/")))
            {
                self.list_untaken(child, &pointer);
            } else if !self.taken.contains(&pointer) {
                self.left.push(format!(
                    "`{}` ({})",
                    pointer[1..].replace('/', "."),
                    key.span
                ));
            }
        }
    }
}

/// A key of a Secret that is itself no secret.
fn field(secret: &Imported, key: &str) -> String {
    secret
        .values
        .get(key)
        .map(|value| {
            String::from_utf8_lossy(value.expose_secret())
                .trim()
                .to_owned()
        })
        .unwrap_or_default()
}
