//! `zonegen init`.

use std::path::PathBuf;

use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::{input, output};
use crate::kube::{Manifest, Version, names};
use crate::repo::new_zone::{Draft, GitLogin};
use crate::repo::own_keys::Key;
use crate::repo::secrets::Bytes;
use crate::repo::workspace::Workspace;
use crate::text::Url;
use crate::text::{Result, error};
use crate::zone::catalog::Catalog;
use crate::zone::spec::Distribution;

/// Start a zone: its zone.yaml, its age keys and its sealed credentials
#[derive(clap::Args)]
#[command(after_help = "\
At a terminal and without --repo, it asks. Private keys go to ~/.config, never to the repository.

Examples:
  zonegen init acme
  zonegen init acme --repo https://gitlab.example.com/infra/acme.git --git-password-file - < token")]
pub struct Args {
    /// The zone's name
    zone: String,
    /// The git repository that Argo CD will watch
    #[arg(long, value_name = "URL")]
    repo: Option<String>,
    /// The name of the cluster that Argo CD will run on
    #[arg(long, default_value = "main")]
    cluster: String,
    #[command(flatten)]
    platform: Platform,
    /// Argo CD's namespace
    #[arg(long, default_value = "argo-cpin")]
    namespace: String,
    /// The host name at which to publish Argo CD
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,
    /// The user with which Argo CD reads git
    #[arg(long, value_name = "NAME", default_value = "oauth2")]
    git_username: String,
    /// A file with that user's password or token; - is standard input
    #[arg(long, value_name = "FILE")]
    git_password_file: Option<PathBuf>,
    /// A file with the SSH private key with which Argo CD reads git
    #[arg(long, value_name = "FILE", conflicts_with = "git_password_file")]
    git_ssh_key_file: Option<PathBuf>,
    /// The URL of the Keycloak realm
    #[arg(long, value_name = "URL", requires_all = ["domain", "oidc_secret_file"])]
    oidc_issuer: Option<String>,
    /// A file with the Keycloak client's secret
    #[arg(long, value_name = "FILE", requires = "oidc_issuer")]
    oidc_secret_file: Option<PathBuf>,
    /// The Cloud Pi Native console writes to the same repository
    #[arg(long)]
    console: bool,
}

/// What a new cluster is.
#[derive(clap::Args)]
pub struct Platform {
    /// The cluster's Kubernetes version [default: the catalogue's]
    #[arg(long, value_name = "VERSION")]
    kubernetes: Option<String>,
    /// The cluster's distribution
    #[arg(long, default_value = "vanilla", value_parser = Distribution::WORDS.to_vec())]
    distribution: String,
}

impl Platform {
    pub fn settings(&self) -> Result<Value> {
        let version = self
            .kubernetes
            .clone()
            .map_or_else(|| Catalog::built_in().default_kubernetes(), Ok)?;
        Ok(json!({"kubernetes": version, "distribution": self.distribution}))
    }
}

/// Takes each answer from its flag, which at an interview is only the default.
struct Interview(bool);

impl Interview {
    fn text(&self, question: &str, default: Option<&str>) -> Result<Option<String>> {
        let prompt = format!("{question} [{}]", default.unwrap_or("none"));
        let answer = if self.0 { input::ask(&prompt)? } else { None };
        Ok(answer
            .filter(|answer| !answer.is_empty())
            .or(default.map(str::to_owned)))
    }

    /// Asks again for as long as the answer is not valid.
    fn or(&self, question: &str, default: &str, is_valid: fn(&str) -> bool) -> Result<String> {
        loop {
            let answer = self.text(question, Some(default))?.unwrap_or_default();
            if is_valid(&answer) || answer == default {
                return Ok(answer);
            }
            output::note("That is not a valid answer.");
        }
    }

    /// One line, without the line break that editors add.
    fn secret(&self, question: &str, file: Option<&PathBuf>) -> Result<Option<Bytes>> {
        let Some(file) = file else {
            return Ok(self
                .0
                .then(|| input::ask_hidden(question))
                .transpose()?
                .filter(|it| !it.expose_secret().is_empty()));
        };
        match input::source(file)?.text().trim_end_matches('\n') {
            "" => Err(error(format!("{} is empty", file.display()))
                .hint("put the secret in it")
                .into()),
            line => Ok(Some(line.as_bytes().to_vec().into())),
        }
    }
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let ask = Interview(args.repo.is_none() && input::is_terminal());
    let unknown = || {
        error("the zone needs a git repository")
            .hint("give --repo URL; zonegen asks only at a terminal")
    };
    let repo = ask
        .text(
            "Git repository that Argo CD will watch",
            args.repo.as_deref(),
        )?
        .ok_or_else(unknown)?;
    let home = ask.or("Name of the cluster", &args.cluster, names::is_dns_label)?;
    let mut settings = args.platform.settings()?;
    let version = ask.or(
        "Its Kubernetes version",
        settings["kubernetes"].text(),
        |it| Version::parse(it).is_some(),
    )?;
    let question = format!("Its distribution ({})", Distribution::WORDS.join(", "));
    let distribution = ask.or(&question, &args.platform.distribution, |it| {
        Distribution::parse(it).is_some()
    })?;
    (settings["kubernetes"], settings["distribution"]) = (version.into(), distribution.into());
    let (question, default) = (
        "Does the Cloud Pi Native console write there too?",
        if args.console { "yes" } else { "no" },
    );
    let has_console = ask
        .or(question, default, |it| {
            ["yes", "y", "no", "n"].contains(&it)
        })?
        .starts_with('y');
    if has_console && !repo.ends_with(".git") {
        return Err(
            error("the URL of the console's repository must end in .git")
                .hint("add it")
                .into(),
        );
    }
    let mut draft = Draft {
        name: args.zone.clone(),
        has_console,
        argocd: json!({"namespace": args.namespace}),
        clusters: json!({&home: settings}),
        cluster_key: Key::cluster(&args.zone, &home, None)?,
        admin_key: Key::admin()?,
        sealed: Vec::new(),
        repo: repo.clone(),
        home,
    };
    if let Some(login) = login(&ask, args, &repo)? {
        draft.add_login("git", Url::split(&repo).prefix, login);
    }
    if let Some(domain) = ask.text(
        "Host name at which to publish Argo CD",
        args.domain.as_deref(),
    )? {
        (draft.argocd["domain"], draft.argocd["ingress"]) = (domain.into(), json!({}));
        if let Some(issuer) = ask.text("URL of the Keycloak realm", args.oidc_issuer.as_deref())? {
            let unknown = || {
                error("Keycloak needs the client's secret")
                    .hint("leave the realm out for now, and add `argocd.oidc` later")
            };
            let secret = ask
                .secret(
                    "The Keycloak client's secret",
                    args.oidc_secret_file.as_ref(),
                )?
                .ok_or_else(unknown)?;
            draft.argocd["oidc"] = json!({"issuer": issuer, "clientSecret": "manual"});
            draft
                .sealed
                .push(("argocd/oidc".to_owned(), "clientSecret", secret));
        }
    }
    let written = draft.create(workspace)?.join("\n  ");
    output::print(format!(
        "Created zone {}:\n  {written}\n\nNext, commit these files, and run:\n  zonegen build --push\n  \
         zonegen bootstrap --apply --context CONTEXT\n  zonegen status --wait --context CONTEXT\n",
        args.zone
    ))
}

fn login(ask: &Interview, args: &Args, repo: &str) -> Result<Option<GitLogin>> {
    let given = args
        .git_ssh_key_file
        .as_ref()
        .map(|path| path.display().to_string());
    let is_ssh = Url::split(repo).is_ssh();
    let of_the_other_kind = if is_ssh {
        &args.git_password_file
    } else {
        &args.git_ssh_key_file
    };
    if of_the_other_kind.is_some() {
        let hint =
            "give --git-ssh-key-file with an SSH URL, and --git-password-file with any other";
        return Err(
            error("this kind of credential does not go with the repository's URL")
                .hint(hint)
                .into(),
        );
    }
    if is_ssh {
        return ask
            .text(
                "File of the SSH key with which Argo CD reads git",
                given.as_deref(),
            )?
            .map(ssh_key)
            .transpose();
    }
    let password = ask.secret(
        "Password or token with which Argo CD reads git; empty for none",
        args.git_password_file.as_ref(),
    )?;
    password
        .map(|password| {
            Ok(GitLogin::Password {
                username: ask.or("Its user", &args.git_username, |_| true)?,
                password,
            })
        })
        .transpose()
}

fn ssh_key(path: String) -> Result<GitLogin> {
    let at_home = path
        .strip_prefix("~/")
        .zip(std::env::home_dir())
        .map(|(rest, home)| home.join(rest));
    let key = input::source(&at_home.unwrap_or_else(|| path.clone().into()))?;
    if !key.text().contains("PRIVATE KEY-----") {
        return Err(error(format!("{path} is not a private key"))
            .hint("give the file without .pub")
            .into());
    }
    Ok(GitLogin::SshKey(key.text().as_bytes().to_vec().into()))
}
