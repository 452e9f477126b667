//! `zonegen cluster add`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::init::Platform;
use super::secret::Store;
use super::{ZoneChoice, input, output};
use crate::cluster::Connection;
use crate::repo::edit::SpecFile;
use crate::repo::own_keys::Key;
use crate::repo::secrets::Values;
use crate::repo::workspace::Workspace;
use crate::text::{Findings, Result, warning};
use crate::zone::catalog::Lock;
use crate::zone::model::{Cluster, IN_CLUSTER, Zone};

/// The clusters that Argo CD deploys to
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  zonegen cluster add edge -k edge.kubeconfig")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    zone: ZoneChoice,
}

#[derive(clap::Subcommand)]
enum Command {
    Add(Add),
}

/// Seal Argo CD's connection to a cluster, and add the cluster to zone.yaml; run it again to renew a credential
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen cluster add edge -k edge.kubeconfig --kubernetes 1.33 --distribution k3s
  zonegen cluster add edge -k ~/.kube/config -c edge-argocd -i https://edge.internal:6443")]
struct Add {
    /// The cluster's name; with a console, its label there
    name: String,
    /// The kubeconfig; - is standard input
    #[arg(short, long, value_name = "FILE")]
    kubeconfig: PathBuf,
    /// Its context [default: the current one]
    #[arg(short, long)]
    context: Option<String>,
    /// The URL at which Argo CD reaches the cluster, if not the kubeconfig's
    #[arg(short = 'i', long, value_name = "URL")]
    server: Option<String>,
    /// Keep an `exec` user, whose command Argo CD then runs
    #[arg(long)]
    allow_exec: bool,
    #[command(flatten)]
    platform: Platform,
}

pub fn run(workspace: &Workspace, args: &Args) -> Result<()> {
    let Command::Add(add) = &args.command;
    let zone = args.zone.load(workspace)?.zone;
    let _lock = workspace.lock(&zone.name)?;
    let folder = add.kubeconfig.parent().unwrap_or(Path::new(""));
    let connection = Connection::read(
        input::source(&add.kubeconfig)?,
        folder,
        add.context.as_deref(),
        add.allow_exec,
    )?;
    let (name, server) = (
        add.name.as_str(),
        add.server
            .as_deref()
            .unwrap_or(&connection.server)
            .trim_end_matches('/'),
    );
    let known = zone
        .clusters
        .iter()
        .find(|cluster| cluster.name.value == name);
    warn_of(server, known, &connection);

    let mut file = SpecFile::read(workspace, zone.name.span.file())?;
    let mut project_files = Vec::new();
    let key = known
        .is_none()
        .then(|| Key::cluster(&zone.name, name, None))
        .transpose()?;
    if let Some(key) = &key {
        let mut settings = add.platform.settings()?;
        let own = json!({"server": server, "credentials": "manual", "recipients": [key.recipient], "addons": {"sops": {}}});
        crate::text::yaml::merge(&mut settings, &own);
        file.set(&["clusters", name], settings)?;
        project_files = name_home(workspace, &zone, &mut file)?;
    }
    file.set(&["clusters", name, "server"], server.into())?;
    if known.is_some_and(|cluster| !cluster.has_credentials) {
        file.set(&["clusters", name, "credentials"], "manual".into())?;
    }
    let texts: Vec<_> = project_files
        .iter()
        .chain([&file])
        .map(|it| (&it.path, it.bytes()))
        .collect();
    let edited = workspace.write(
        texts
            .iter()
            .map(|(path, bytes)| ((*path).clone(), Some(&bytes[..]))),
    )?;
    let zone = args
        .zone
        .load(workspace)
        .map_err(|fault| fault.noting("nothing was changed"))?
        .zone;
    let locked = workspace.write([(
        Lock::path(&zone.name),
        Some(Lock::of(&zone).text().as_bytes()),
    )])?;
    let saved = key.map(|key| key.save(workspace)).transpose()?;
    let store = Store {
        workspace,
        zone: &zone,
    };
    store.update(
        store.declared(&format!("argocd/cluster-{name}"))?,
        Values::from([("config".to_owned(), connection.config)]),
    )?;
    edited.keep();
    locked.keep();
    let Some(saved) = saved else { return Ok(()) };
    output::print(format!(
        "Added cluster {name} to {}; check its `kubernetes`. Its age key was {saved}.\n\
         Next, commit these files, and run:\n  zonegen build --push\n  zonegen bootstrap --cluster {name} --apply --context CONTEXT\n",
        file.path
    ))
}

fn warn_of(server: &str, known: Option<&Cluster>, connection: &Connection) {
    let warn = |message: &str, hint: &str| output::warn(warning(message).hint(hint));
    if server == IN_CLUSTER {
        warn(
            "this replaces Argo CD's built-in `in-cluster`, and its own ServiceAccount with this credential",
            "Applications that name `in-cluster` may stop resolving: give them this cluster's name",
        );
    }
    if connection.is_insecure || server.starts_with("http://") {
        warn(
            "Argo CD will not verify this cluster's certificate",
            "give the kubeconfig an https server and its CA",
        );
    }
    if ["//127.", "//localhost", "//[::1]"]
        .iter()
        .any(|host| server.contains(host))
    {
        warn(
            "from Argo CD's pods, this address is the pod itself",
            "give the cluster's real address with -i",
        );
    }
    if let Some(Cluster {
        name, server: old, ..
    }) = known.filter(|cluster| cluster.server != server)
    {
        let hint = format!(
            "a build will ask for consent; to keep the address, run this again with -i {old}"
        );
        warn(
            &format!("cluster {name} moves from {old} to {server}"),
            &hint,
        );
    }
}

/// Names the first cluster wherever it went without saying, and returns the projects' files that this changes.
fn name_home(
    workspace: &Workspace,
    zone: &Zone,
    zone_file: &mut SpecFile,
) -> Result<Vec<SpecFile>> {
    let home = zone.argocd_cluster().name.as_str();
    zone_file.set(&["argocd", "cluster"], home.into())?;
    let mut files = BTreeMap::new();
    for (project, spec) in
        crate::repo::inputs::read_spec(workspace, &zone.name, &mut Findings::default())?
            .projects
            .iter()
    {
        for (name, _) in spec
            .environments
            .iter()
            .filter(|(_, environment)| environment.cluster.is_none())
        {
            let (path, field) = (
                name.span.file(),
                ["projects", project, "environments", name, "cluster"],
            );
            if path == zone_file.path {
                zone_file.set(&field, home.into())?;
            } else {
                files
                    .entry(path.to_owned())
                    .or_insert(SpecFile::read(workspace, path)?)
                    .set(&field[2..], home.into())?;
            }
        }
    }
    Ok(files.into_values().collect())
}
