//! A new zone, as `init` and `import` write it: all of its files or none.

use serde_json::{Value, json};

use crate::repo::inputs;
use crate::repo::own_keys::Key;
use crate::repo::secrets::{self, Bytes, Values};
use crate::repo::workspace::Workspace;
use crate::text::yaml;
use crate::text::{Findings, Result, error};
use crate::zone::catalog::Lock;
use crate::zone::spec;

const SCHEMA_FILE: &str = "zones/zone.schema.json";
const IGNORED: [&str; 4] = ["/out/", "*.agekey", "keys.txt", "*.env"];

const PROJECTS: &str = "\
# Each environment gets a restricted, closed namespace, and each of its apps an Application.
projects:
#  shop:
#    groups: { readWrite: [/shop/devops] }
#    apps:
#      api:
#        source: { repo: https://gitlab.example.com/shop/api.git, revision: main, path: chart }
#        selector: { app.kubernetes.io/name: api }
#        ingress:
#          - { from: ingress-controller, ports: [8000] }
#    environments:
";

pub struct Draft {
    pub name: String,
    pub repo: String,
    pub has_console: bool,
    /// The settings under `argocd`, but for the credentials.
    pub argocd: Value,
    /// The cluster that Argo CD runs on.
    pub home: String,
    /// Every cluster's settings by its name, but for the home's key and SOPS operator.
    pub clusters: Value,
    pub admin_key: Key,
    pub cluster_key: Key,
    /// Each value to seal, with its secret's reference and its key.
    pub sealed: Vec<(String, &'static str, Bytes)>,
}

pub enum GitLogin {
    Password { username: String, password: Bytes },
    SshKey(Bytes),
}

impl Draft {
    /// Declares and seals the credential `name` for the repositories under `url`.
    pub fn add_login(&mut self, name: &str, url: &str, login: GitLogin) {
        let (settings, key, value) = match login {
            GitLogin::Password { username, password } => (
                json!({"url": url, "username": username, "password": "manual"}),
                "password",
                password,
            ),
            GitLogin::SshKey(key) => (
                json!({"url": url, "sshPrivateKey": "manual"}),
                "sshPrivateKey",
                key,
            ),
        };
        self.argocd["credentials"][name] = settings;
        self.sealed.push((format!("argocd/{name}"), key, value));
    }

    fn text(&self) -> String {
        let (mut argocd, mut clusters) = (self.argocd.clone(), self.clusters.clone());
        argocd["cluster"] = self.home.as_str().into();
        clusters[&self.home]["recipients"] = json!([self.cluster_key.recipient]);
        clusters[&self.home]["addons"] = json!({"sops": {}});
        let console = self.has_console.then(|| {
            (
                "Argo CD also deploys the environments that the console writes there.",
                json!({"console": {}}),
            )
        });
        let sections = [
            Some((
                "yaml-language-server: $schema=../zone.schema.json",
                json!({"apiVersion": "zonegen/v1", "kind": "Zone", "name": self.name}),
            )),
            Some((
                "The repository that Argo CD watches. zonegen owns one folder of it.",
                json!({"target": {"repo": self.repo, "branch": "main"}}),
            )),
            console,
            Some((
                "`manual` values are sealed in secrets/; change them with `zonegen secret set`.",
                json!({"argocd": argocd}),
            )),
            Some((
                "Public keys of the people who can open every secret. After a change, run `zonegen secret rekey`.",
                json!({"admins": [self.admin_key.recipient]}),
            )),
            Some((
                "Keep `kubernetes` true: it pins Pod Security and chooses add-on versions. `zonegen catalog list` shows the add-ons.",
                json!({"clusters": clusters}),
            )),
        ];
        let mut text = String::new();
        for (comment, section) in sections.into_iter().flatten() {
            text += &format!("# {comment}\n");
            yaml::emit(&mut text, &section);
            text.push('\n');
        }
        format!(
            "{text}{PROJECTS}#      dev: {{ cluster: {}, quota: {{ cpu: 2, memory: 4Gi }} }}\n",
            self.home
        )
    }

    /// Writes the zone, and returns a line on each thing written.
    pub fn create(self, workspace: &Workspace) -> Result<Vec<String>> {
        let (name, path) = (&self.name, format!("zones/{}/zone.yaml", self.name));
        if [format!("zones/{name}"), format!("secrets/{name}")]
            .iter()
            .any(|folder| workspace.exists(folder))
        {
            return Err(error(format!("zone {name} exists already"))
                .hint("edit it, or choose another name")
                .into());
        }
        let mut ignored = std::fs::read(workspace.path(".gitignore")).unwrap_or_default();
        let missing: Vec<&str> = IGNORED
            .into_iter()
            .filter(|it| {
                !String::from_utf8_lossy(&ignored)
                    .lines()
                    .any(|line| line == *it)
            })
            .collect();
        let gap = if ignored.last().is_none_or(|last| *last == b'\n') {
            ""
        } else {
            "\n"
        };
        ignored.extend(
            missing
                .first()
                .map(|_| format!("{gap}{}\n", missing.join("\n")))
                .unwrap_or_default()
                .bytes(),
        );
        let schema = format!("{:#}\n", spec::schema::<spec::Zone>("zonegen zone"));
        let mut files = vec![
            (path, self.text().into_bytes()),
            (SCHEMA_FILE.to_owned(), schema.into()),
            (".gitignore".to_owned(), ignored),
        ];
        let write = |files: &[(String, Vec<u8>)]| {
            workspace.write(
                files
                    .iter()
                    .map(|(path, bytes)| (path.clone(), Some(&bytes[..]))),
            )
        };
        let spec_written = write(&files)?;

        let zone = inputs::load(workspace, name, &mut Findings::default())
            .map_err(|it| it.noting("nothing was written"))?
            .zone;
        let mut generated = vec![(Lock::path(name), Lock::of(&zone).text().into_bytes())];
        for (reference, key, value) in self.sealed {
            let secret = zone
                .secrets()
                .find(|it| *it.reference == reference)
                .ok_or_else(|| error(format!("{reference} is not declared")))?;
            let text = secrets::reseal(workspace, secret, Values::from([(key.to_owned(), value)]))?;
            generated.push((secrets::path(name, &reference), text.into_bytes()));
        }
        let keys = [
            format!("your admin key: {}", self.admin_key.save(workspace)?),
            format!(
                "the key of cluster {}: {}",
                self.home,
                self.cluster_key.save(workspace)?
            ),
        ];
        write(&generated)?.keep();
        spec_written.keep();
        files.append(&mut generated);
        Ok(files
            .into_iter()
            .map(|(path, _)| path)
            .chain(keys)
            .collect())
    }
}
