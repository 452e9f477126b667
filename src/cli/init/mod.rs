//! `zonegen init`.

mod interview;
mod platform;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use indoc::formatdoc;

pub use platform::PlatformFlags;

use self::interview::Interview;
use super::{input, output};
use crate::kube::{Version, names};
use crate::repo::new_zone::{self, ArgoCd, Draft, DraftedBy, GitLogin, Ingress, Platform, Vault};
use crate::repo::own_keys::Key;
use crate::repo::workspace::Workspace;
use crate::text::{GitServer, Result, error, meant_lines};
use crate::zone::spec::Distribution;

/// Start a zone: its zone.yaml, its age keys and its sealed credentials
#[derive(clap::Args)]
#[command(after_help = "\
At a terminal and without --repo, it asks for each setting.
Private keys go to your configuration folder, never to the repository.

Examples:
  zonegen init acme
  zonegen init acme --repo https://gitlab.example.com/infra/acme.git \
  --git-password-file - < token")]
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
    platform: PlatformFlags,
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
    /// A file with the git server's SSH host keys, as `ssh-keyscan HOST` prints them
    #[arg(long, value_name = "FILE")]
    git_known_hosts_file: Option<PathBuf>,
    /// A file with the PEM certificate of the private CA that vouches for the git server
    #[arg(long, value_name = "FILE")]
    git_ca_file: Option<PathBuf>,
    /// The URL of the Keycloak realm
    #[arg(long, value_name = "URL", requires_all = ["domain", "oidc_secret_file"])]
    oidc_issuer: Option<String>,
    /// A file with the Keycloak client's secret
    #[arg(long, value_name = "FILE", requires = "oidc_issuer")]
    oidc_secret_file: Option<PathBuf>,
    /// The Cloud Pi Native console writes to the same repository
    #[arg(long)]
    console: bool,
    /// The URL of the console's Vault
    #[arg(long, value_name = "URL", requires = "console")]
    vault_address: Option<String>,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let interview = Interview {
        is_interactive: args.repo.is_none() && input::is_terminal(),
        secret_files: RefCell::default(),
    };
    let created = new_zone::create(workspace, ask_for_draft(&interview, args)?)?;

    output::print(formatdoc! {"
        {created}
        Next, commit these files, and run:
          zonegen build --push
          zonegen bootstrap --apply --context CONTEXT
          zonegen status --wait --context CONTEXT
    "})?;
    input::warn_if_in_git(workspace, interview.secret_files.take());
    Ok(())
}

fn ask_for_draft(interview: &Interview, args: &Args) -> Result<Draft> {
    let repo = ask_repo(interview, args)?;
    let cluster =
        interview.valid_text("Name of the cluster", &args.cluster, names::is_dns_label)?;
    let platform = ask_platform(interview, args)?;
    let has_console = ask_console(interview, args, &repo)?;
    let vault = has_console
        .then(|| ask_vault(interview, args))
        .transpose()?;
    let cluster_key = Key::cluster(&args.zone, &cluster, None)?;
    let admin_key = Key::admin()?;

    let mut argocd = ArgoCd::on_cluster(cluster);
    argocd.namespace = Some(args.namespace.clone());
    let Some(server) = GitServer::of(&repo) else {
        let hint = "write it as https://host/group/name.git or git@host:group/name.git";
        return Err(error("git cannot read the repository's URL")
            .hint(hint)
            .into());
    };
    if let Some(login) = ask_git_login(interview, args, server.uses_ssh)? {
        argocd.add_git_login("git", server.prefix, login);
    }
    ask_trust(interview, args, &server, &mut argocd)?;
    let question = "Host name at which to publish Argo CD";
    if let Some(domain) = interview.text(question, args.domain.as_deref())? {
        argocd.domain = Some(domain);
        argocd.ingress = Some(Ingress::default());
        ask_oidc(interview, args, &mut argocd)?;
    }

    Ok(Draft {
        drafted_by: DraftedBy::Init,
        name: args.zone.clone(),
        repo,
        has_console,
        vault,
        argocd,
        platform,
        admin_key,
        cluster_key,
    })
}

fn ask_repo(interview: &Interview, args: &Args) -> Result<String> {
    let question = "Git repository that Argo CD will watch";
    let Some(repo) = interview.text(question, args.repo.as_deref())? else {
        let missing = error("the zone needs a git repository")
            .hint("give --repo URL; zonegen asks only at a terminal");
        return Err(missing.into());
    };
    Ok(repo)
}

fn ask_platform(interview: &Interview, args: &Args) -> Result<Platform> {
    let default = args.platform.resolve()?;

    let is_version = |answer: &str| Version::parse(answer).is_some();
    let question = "Its Kubernetes version";
    let kubernetes = interview.valid_text(question, &default.kubernetes, is_version)?;

    let is_distribution = |answer: &str| Distribution::WORDS.contains(&answer);
    let question = format!("Its distribution ({})", Distribution::WORDS.join(", "));
    let name = interview.valid_text(
        &question,
        &default.distribution.to_string(),
        is_distribution,
    )?;

    Ok(Platform {
        kubernetes,
        distribution: Distribution::parse(&name).unwrap_or(default.distribution),
    })
}

fn ask_console(interview: &Interview, args: &Args, repo: &str) -> Result<bool> {
    let question = "Does the Cloud Pi Native console write there too?";
    let has_console = interview.yes_or_no(question, args.console)?;
    if has_console && !repo.ends_with(".git") {
        let unusable = error("the URL of the console's repository must end in .git");
        return Err(unusable.hint("add it").into());
    }
    Ok(has_console)
}

fn ask_vault(interview: &Interview, args: &Args) -> Result<Vault> {
    let question = "URL of the console's Vault";
    let address = interview.text(question, args.vault_address.as_deref())?;
    if address.as_ref().is_some_and(|url| !url.starts_with("http")) {
        let invalid = error("invalid address of Vault");
        return Err(invalid.hint("write it as https://vault.example.com").into());
    }
    Ok(Vault { address })
}

/// `None` if Argo CD is to read the repository without signing in.
fn ask_git_login(interview: &Interview, args: &Args, uses_ssh: bool) -> Result<Option<GitLogin>> {
    let has_wrong_kind = if uses_ssh {
        args.git_password_file.is_some()
    } else {
        args.git_ssh_key_file.is_some()
    };
    if has_wrong_kind {
        let wrong_kind = error("this kind of credential does not go with the repository's URL")
            .hint(
                "give --git-ssh-key-file with an SSH URL, and --git-password-file with any other",
            );
        return Err(wrong_kind.into());
    }

    if uses_ssh {
        ask_ssh_key(interview, args)
    } else {
        ask_password(interview, args)
    }
}

fn ask_password(interview: &Interview, args: &Args) -> Result<Option<GitLogin>> {
    let question = "Password or token with which Argo CD reads git; empty for none";
    let Some(password) = interview.secret(question, args.git_password_file.as_deref())? else {
        return Ok(None);
    };
    let username = interview.text_or("Its user", &args.git_username)?;
    Ok(Some(GitLogin::Password { username, password }))
}

fn ask_ssh_key(interview: &Interview, args: &Args) -> Result<Option<GitLogin>> {
    let question = "File of the SSH key with which Argo CD reads git";
    let Some(path) = interview.path(question, args.git_ssh_key_file.as_deref())? else {
        return Ok(None);
    };

    let key = interview.secret_source(&path)?;
    if !key.text().contains("PRIVATE KEY-----") {
        let not_private = error(format!("{} is not a private key", path.display()));
        return Err(not_private
            .hint("give the private key's file, which does not end in .pub")
            .into());
    }
    Ok(Some(GitLogin::SshKey(
        key.text().as_bytes().to_vec().into(),
    )))
}

/// Asks for what Argo CD knows a private forge by.
fn ask_trust(
    interview: &Interview,
    args: &Args,
    server: &GitServer,
    argocd: &mut ArgoCd,
) -> Result<()> {
    let (mut host_keys, mut ca) = (args.git_known_hosts_file.clone(), args.git_ca_file.clone());
    if server.uses_ssh {
        let question = "File of the git server's host keys, from ssh-keyscan";
        host_keys = interview.path(question, host_keys.as_deref())?;
    } else {
        let question = "File of its CA's certificate, if the git server's is private";
        ca = interview.path(question, ca.as_deref())?;
    }

    if let Some(path) = host_keys {
        argocd.known_hosts = read_public(&path, "host key")?;
    }
    if let Some(path) = ca {
        let host = server.host.split(':').next().unwrap_or_default();
        let certificate = read_public(&path, "certificate")?.join("\n") + "\n";
        argocd
            .certificates
            .insert(host.to_lowercase(), certificate.into());
    }
    Ok(())
}

/// The lines of a file that goes into zone.yaml in clear, without blank ones and comments.
fn read_public(path: &Path, what: &str) -> Result<Vec<String>> {
    let source = input::source(path)?;
    let text = source.text();
    let lines: Vec<&str> = meant_lines(text).collect();

    let fault = if text.contains("PRIVATE KEY") {
        "holds a private key"
    } else if lines.is_empty() {
        "is empty"
    } else {
        return Ok(lines.into_iter().map(str::to_owned).collect());
    };
    let unfit = error(format!("{} {fault}", path.display()));
    Err(unfit
        .hint(format!("give a file with only the {what}"))
        .into())
}

fn ask_oidc(interview: &Interview, args: &Args, argocd: &mut ArgoCd) -> Result<()> {
    let question = "URL of the Keycloak realm";
    let Some(issuer) = interview.text(question, args.oidc_issuer.as_deref())? else {
        return Ok(());
    };

    let question = "The Keycloak client's secret";
    let Some(secret) = interview.secret(question, args.oidc_secret_file.as_deref())? else {
        let missing = error("Keycloak needs the client's secret")
            .hint("leave the realm out for now, and add `argocd.oidc` later");
        return Err(missing.into());
    };
    argocd.set_oidc(issuer, None, secret);
    Ok(())
}
