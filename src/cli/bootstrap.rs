//! `zonegen bootstrap`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::{ZoneChoice, output};
use crate::cluster::bootstrap::{ApplyOptions, Bootstrap, Event};
use crate::repo::workspace::Workspace;
use crate::text::{Result, error, warning};
use crate::zone::model::Zone;

/// Print or apply what cannot come from git: namespaces, the SOPS operator's key, a git credential,
/// the root Application
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen bootstrap --apply --context prod                     Also installs Argo CD with Helm
  zonegen bootstrap | kubectl apply --server-side -f -         Where Argo CD is installed
  zonegen bootstrap --cluster edge --apply --context edge      For another cluster")]
pub struct Args {
    /// The cluster [default: Argo CD's own]
    #[arg(long)]
    cluster: Option<String>,
    /// Run Helm and kubectl; safe to repeat
    #[arg(long, requires = "context")]
    apply: bool,
    /// The kubeconfig context to apply to
    #[arg(long, requires = "apply")]
    context: Option<String>,
    /// Leave Argo CD's own installation as it is
    #[arg(long, requires = "apply")]
    skip_helm: bool,
    /// Take over a cpin-external-cluster installation, once its cpin-appsets is detached
    #[arg(long, requires = "apply")]
    adopt: bool,
    /// Replace another cluster's age key, or point the live zone at another repository, branch or
    /// folder
    #[arg(long, requires = "apply")]
    force: bool,
    /// A file with the cluster's private key, if it is not where `init` put it or sops looks;
    /// repeatable
    #[arg(long, value_name = "FILE")]
    age_key: Vec<PathBuf>,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let compiler = args.zone.load(workspace)?;
    let zone = &compiler.zone;
    let cluster = match &args.cluster {
        Some(name) => zone.cluster_named(name)?,
        None => zone.argocd_cluster(),
    };

    let bootstrap = Bootstrap::prepare(workspace, &compiler, cluster, &args.age_key)?;
    if bootstrap.is_for_argocd() && !bootstrap.has_credential() {
        let anonymous = warning("Argo CD gets no credential for the target repository");
        output::warn(anonymous.hint("if it is private, add one to `argocd.credentials`"));
    }
    if cluster.addon("sops").is_some() && cluster.own_recipients.is_empty() {
        let keyless = warning(
            "this cluster has no `recipients`, so its SOPS operator gets no key, and will not start",
        );
        output::warn(
            keyless
                .hint("make one with `age-keygen`, list its public key there, and run this again"),
        );
    } else if bootstrap.is_empty() {
        output::note(
            "This cluster has no SOPS operator, \
             so it needs nothing but Argo CD's connection to it.",
        );
    }
    if bootstrap.is_empty() {
        return Ok(());
    }

    // `--apply` and `--context` come together or not at all.
    match &args.context {
        Some(context) => apply(&bootstrap, context, args)?,
        None => print_manifests(&bootstrap)?,
    }
    if bootstrap.is_for_argocd() {
        output::note(&next_steps(zone));
    }
    Ok(())
}

fn apply(bootstrap: &Bootstrap, context: &str, args: &Args) -> Result<()> {
    let options = ApplyOptions {
        context,
        skip_helm: args.skip_helm,
        adopt: args.adopt,
        force: args.force,
    };
    let applied = bootstrap.apply(&options, |event| output::note(&describe(event, args)))?;
    output::print(applied)
}

fn print_manifests(bootstrap: &Bootstrap) -> Result<()> {
    if io::stdout().is_terminal() {
        let refusal = error("this would show private keys on the terminal");
        let hint =
            "pipe it to `kubectl apply --server-side -f -`, or use --apply --context CONTEXT";
        return Err(refusal.hint(hint).into());
    }

    output::print(bootstrap.to_yaml().as_bytes())?;
    if bootstrap.is_for_argocd() {
        let command = bootstrap.helm_command();
        output::note(&format!(
            "Argo CD must be installed first, with:\n  {command}"
        ));
    }
    Ok(())
}

fn describe(event: Event, args: &Args) -> String {
    match event {
        Event::ArgoCdIsAlreadyInstalled => {
            let consequence = if args.skip_helm {
                "it is left as it is"
            } else {
                "Helm will upgrade it (--skip-helm leaves it)"
            };
            format!("Argo CD is already installed on this cluster; {consequence}.")
        }
        Event::HelmIsStarting { chart_version } => {
            format!("Installing Argo CD's chart {chart_version} with Helm, which can take minutes.")
        }
    }
}

fn next_steps(zone: &Zone) -> String {
    format!(
        "Follow the first sync with `zonegen status --wait`. \
         The password of Argo CD's user `admin`:\n  \
         kubectl -n {} get secret argocd-initial-admin-secret \
         -o jsonpath='{{.data.password}}' | base64 -d",
        zone.argocd.namespace
    )
}
