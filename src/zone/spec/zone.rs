//! The top of `zone.yaml`.

use std::collections::HashSet;

use super::presets::Preset;
use super::{Addon, Cluster, Limits, Origin, Project, Secret, Settings};
use crate::kube::Level;
use crate::text::yaml::{Applied, Map, Node, choice, record};
use crate::text::{Span, Spanned, Text};

choice! {
    /// What a credential signs in to, in Argo CD's words.
    pub enum CredentialType {
        Git = "git",
        Helm = "helm",
        Oci = "oci",
    }
}

choice! {
    /// What stays of something that is retired.
    pub enum Keep {
        Workloads = "workloads",
    }
}

record! {
    /// One Argo CD, with its clusters and the projects on them.
    pub struct Zone {
        /// The version of this format: `zonegen/v1`.
        api_version: Text,
        /// Always `Zone`.
        kind: Text,
        /// The zone's name, which is also its folder's.
        name: Text,
        /// What the zone is for.
        description: Option<String>,
        /// The git repository that Argo CD watches.
        target: Target,
        /// The zone's Argo CD.
        argocd: ArgoCd,
        /// age recipients who can decrypt every secret of the zone.
        admins: Vec<Text>,
        /// Shares the target repository with the Cloud Pi Native console.
        console: Option<Spanned<Console>>,
        /// For an air gap: prefixes of chart repositories, git sources and images, each with its
        /// replacement.
        mirrors: Map<Text>,
        /// A catalogue to lay over the built-in one: a file from `zonegen catalog export`, or a
        /// folder.
        catalog: Option<Text>,
        /// The clusters, by name.
        clusters: Spanned<Map<Cluster>>,
        /// The add-ons of every cluster. What a cluster says of one is merged over it.
        addons: Applied<Map<Addon>>,
        /// Secrets for many namespaces, each sealed once as `all/<name>`. The setting
        /// `sharedSecrets` says where each goes.
        secrets: Map<Secret>,
        /// Named parts of a project, an environment or an app, which those take with `use`.
        presets: Applied<Map<Preset>>,
        /// Ceilings for every project's own file.
        limits: Option<Spanned<Limits>>,
        /// The projects, by name. A project may also have a file of its own in `projects/`.
        projects: Map<Project>,
        /// Consent to deletions, each by the name that `--allow-delete` takes, such as `shop/dev`.
        retired: Map<Retired>,
        ..settings: Settings,
    }

    /// Something that is no longer declared, and that a build may remove from the target.
    pub struct Retired {
        /// Why it goes, for the reviewer.
        reason: Text,
        /// With `workloads`, zonegen lets go of a project or an environment, and nothing in its
        /// namespace is deleted.
        keep: Option<Spanned<Keep>>,
    }

    /// Where zonegen commits.
    pub struct Target {
        /// The repository's URL, with no credentials in it.
        repo: Text,
        /// The branch that Argo CD watches. Default: `main`.
        branch: Option<Text>,
        /// The one folder that zonegen owns. Default: `zone-<zone>`.
        path: Option<Text>,
    }

    /// Argo CD's place and its own settings.
    pub struct ArgoCd {
        /// Its namespace. Default: `argo-cpin`.
        namespace: Option<Text>,
        /// The cluster that it runs on; needed where there are several.
        cluster: Option<Text>,
        /// The Pod Security level of its namespace. Default: `restricted`.
        pod_security: Option<Level>,
        /// The host name of its web interface.
        domain: Option<Text>,
        /// Publishes the web interface at `domain`: with a Route on OpenShift, with an Ingress
        /// elsewhere.
        ingress: Option<Spanned<ArgoCdIngress>>,
        /// Sign-in through Keycloak.
        oidc: Option<Spanned<Oidc>>,
        /// Groups whose members administer Argo CD.
        admin_groups: Vec<Text>,
        /// Credentials for git and for charts, by name, sealed as `argocd/<name>`.
        credentials: Map<Credential>,
        /// The host keys of SSH servers, each a line as `ssh-keyscan` prints it.
        known_hosts: Vec<Text>,
        /// By host name, the PEM certificate of the private CA that vouches for that server.
        certificates: Map<Text>,
        /// Further secrets in Argo CD's namespace, sealed as `argocd/<name>`.
        secrets: Map<Secret>,
        /// Pins the version of Argo CD's Helm chart.
        version: Option<Text>,
        /// Helm values to merge over zonegen's.
        values: Option<Node>,
    }

    /// How Argo CD's web interface is published.
    pub struct ArgoCdIngress {
        /// The IngressClass. Default: the cluster's.
        class_name: Option<String>,
        /// The Secret that holds the certificate. Leave it out where a gateway holds it.
        tls_secret: Option<String>,
        /// Annotations of the Ingress or Route.
        annotations: Map<Text>,
    }

    /// Argo CD's Keycloak client.
    pub struct Oidc {
        /// The URL of the realm.
        issuer: Text,
        /// The client. Default: `argocd-<zone>-zone`.
        client_id: Option<String>,
        /// The origin of the client's secret, sealed as `argocd/oidc`. Default: `manual`.
        client_secret: Option<Origin>,
    }

    /// Credentials for the repositories under one URL. Give one of `password`, `token` and
    /// `sshPrivateKey`.
    pub struct Credential {
        /// The start of the repositories' URLs. Argo CD compares plain text, so end a group with
        /// `/`.
        url: Text,
        /// `helm` for Helm repositories and `oci` for registries. A chart's `dependencies` get no
        /// other. Default: `git`.
        r#type: Option<CredentialType>,
        /// The user name. Default with `token`: `oauth2`.
        username: Option<Text>,
        /// The origin of the password.
        password: Option<Origin>,
        /// The origin of an access token, sealed under the key `password`.
        token: Option<Origin>,
        /// The origin of an SSH private key.
        ssh_private_key: Option<Origin>,
    }

    /// The console's environments, which Argo CD deploys beside the declared ones.
    pub struct Console {
        /// The repository that the console writes to. Default: the target.
        repo: Option<Text>,
        /// The git repository of the chart `dso-env`. Default: Cloud Pi Native's, through
        /// `mirrors`.
        charts: Option<Text>,
        /// Also denies egress in the console's namespaces, except to DNS and their own pods.
        /// Default: `false`.
        close_egress: Option<bool>,
    }
}

impl Zone {
    /// The path of zone.yaml.
    pub fn file(&self) -> &str {
        self.name.span.file()
    }

    /// Whether a project's own file asks for a value, by writing it or by using its preset.
    pub fn is_asked_by_project(&self, span: &Span) -> bool {
        !span.is_asked_in(self.file())
    }

    /// The overlays that apply somewhere, each as it is first named.
    pub fn overlay_names(&self) -> Vec<&Text> {
        let mut levels = vec![&self.settings];
        for (_, cluster) in self.clusters.iter() {
            levels.push(&cluster.settings);
        }
        for (_, project) in self.projects.iter() {
            for (_, environment) in project.environments.iter() {
                levels.extend([&project.settings, &environment.settings]);
            }
        }

        let mut seen = HashSet::new();
        levels
            .into_iter()
            .flat_map(|level| &level.overlays)
            .filter(|name| seen.insert(name.as_str()))
            .collect()
    }
}
