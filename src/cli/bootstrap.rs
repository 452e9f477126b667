//! `zonegen bootstrap`.

use std::io::IsTerminal;
use std::path::PathBuf;

use secrecy::zeroize::Zeroizing;

use super::{ZoneChoice, output};
use crate::cluster::{self, Kubectl, bootstrap};
use crate::kube::Manifest;
use crate::repo::workspace::Workspace;
use crate::text::yaml;
use crate::text::{Result, error, warning};
use crate::zone::model::Zone;
use crate::zone::names::BOOTSTRAP_CREDENTIAL;

/// Print or apply what cannot come from git: namespaces, the operator's key, a git credential, the root Application
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen bootstrap --apply --context prod                     Also installs Argo CD with Helm
  zonegen bootstrap | kubectl apply --server-side -f -         Where Argo CD is installed
  zonegen bootstrap --cluster edge --apply --context edge      A further cluster's part")]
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
    /// Replace another cluster's age key, or point the live zone at another repository, branch or folder
    #[arg(long, requires = "apply")]
    force: bool,
    /// A file with the cluster's private key, if it is not where `init` put it or sops looks; repeatable
    #[arg(long, value_name = "FILE")]
    age_key: Vec<PathBuf>,
    #[command(flatten)]
    zone: ZoneChoice,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let compiler = args.zone.load(workspace)?;
    let zone = &compiler.zone;
    let index = args
        .cluster
        .as_ref()
        .map_or(Ok(zone.argocd.cluster), |name| {
            zone.cluster_named(name).map(|it| it.index)
        })?;
    let (is_home, namespace) = (index == zone.argocd.cluster, zone.argocd.namespace.as_str());
    let manifests = bootstrap::manifests(workspace, &compiler, index, &args.age_key)?;
    if is_home
        && !manifests
            .iter()
            .any(|manifest| manifest.name() == BOOTSTRAP_CREDENTIAL)
    {
        let anonymous = warning("Argo CD gets no credential for the zone repository");
        output::warn(anonymous.hint("if it is private, add one to `argocd.credentials`"));
    }
    let mut text = Zeroizing::new(String::new());
    for manifest in &manifests {
        text.push_str("---\n");
        yaml::emit(&mut text, manifest);
    }
    if text.is_empty() {
        output::note(
            "This cluster has no SOPS operator, so it needs nothing but Argo CD's connection to it.",
        );
        return Ok(());
    }
    if let Some(context) = &args.context {
        let kubectl = Kubectl(Some(context));
        if !args.force {
            bootstrap::check_destination(zone, &zone.clusters[index], &manifests, &kubectl)?;
        }
        if is_home {
            install_argocd(zone, &kubectl, args)?;
        }
        output::print(kubectl.run(
            &[
                "apply",
                "--server-side",
                "--force-conflicts",
                "--field-manager=zonegen",
                "-f",
                "-",
            ],
            &text,
        )?)?;
    } else if std::io::stdout().is_terminal() {
        let hint =
            "pipe it to `kubectl apply --server-side -f -`, or use --apply --context CONTEXT";
        return Err(error("this would show private keys on the terminal")
            .hint(hint)
            .into());
    } else {
        output::print(&*text)?;
        if is_home {
            let values = format!(
                "out/{}/{}/bootstrap/helm/argo-cd-values.yaml",
                zone.name, zone.target.path
            );
            let arguments = bootstrap::helm_arguments(zone, &values);
            let command = shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default();
            output::note(&format!(
                "Argo CD must be installed first, with:\n  helm {command}"
            ));
        }
    }
    if is_home {
        output::note(&format!(
            "Follow the first sync with `zonegen status --wait`. The password of Argo CD's user `admin`:\n  \
             kubectl -n {namespace} get secret argocd-initial-admin-secret -o jsonpath='{{.data.password}}' | base64 -d"
        ));
    }
    Ok(())
}

fn install_argocd(zone: &Zone, kubectl: &Kubectl, args: &Args) -> Result<()> {
    if bootstrap::check_installation(zone, kubectl, args.adopt)? {
        let action = if args.skip_helm {
            "it is left as it is"
        } else {
            "Helm will upgrade it (--skip-helm leaves it)"
        };
        output::note(&format!(
            "Argo CD is already installed on this cluster; {action}."
        ));
    }
    if args.skip_helm {
        return Ok(());
    }
    output::note(&format!(
        "Installing Argo CD's chart {} with Helm, which can take minutes.",
        zone.argocd.chart.version
    ));
    let mut arguments = bootstrap::helm_arguments(zone, "-");
    arguments.extend(kubectl.0.map(|context| format!("--kube-context={context}")));
    arguments.extend(args.adopt.then(|| "--take-ownership".to_owned()));
    let mut values = String::new();
    yaml::emit(&mut values, &zone.argocd.chart.values);
    cluster::run(
        "helm",
        &arguments.iter().map(String::as_str).collect::<Vec<_>>(),
        &values,
    )
    .map(drop)
}
