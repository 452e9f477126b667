//! `zonegen cluster add`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use indoc::formatdoc;

use crate::cli::init::PlatformFlags;
use crate::cli::secret::print_update;
use crate::cli::{ZoneChoice, input, output};
use crate::cluster::{Connection, is_this_machine};
use crate::kube::Version;
use crate::repo::add_cluster::{Request, add_cluster};
use crate::repo::workspace::Workspace;
use crate::text::{Result, warning};
use crate::zone::model::{Cluster, IN_CLUSTER};

/// Seal Argo CD's connection to a cluster, and add the cluster to zone.yaml; run it again to
/// renew a credential
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  zonegen cluster add edge -k edge.kubeconfig --kubernetes 1.33 --distribution k3s
  zonegen cluster add edge -k ~/.kube/config -c edge-argocd -i https://edge.internal:6443")]
pub struct Args {
    /// The cluster's name; with the Cloud Pi Native console, its label there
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
    /// A new cluster's `apiServer`, which some add-ons need; repeatable
    #[arg(long, value_name = "ADDRESS:PORT")]
    api_server: Vec<SocketAddr>,
    #[command(flatten)]
    platform: PlatformFlags,
}

pub fn run(workspace: &Workspace, zone: &ZoneChoice, add: &Args) -> Result<()> {
    let _lock = zone.lock(workspace)?;
    let zone = zone.load(workspace)?.zone;

    let connection = read_connection(add)?;
    let server = add.server.as_deref().unwrap_or(&connection.server);
    let server = server.trim_end_matches('/');
    warn_of_address(server, &connection);
    if let Ok(cluster) = zone.cluster_named(&add.name) {
        warn_of_move(cluster, server);
        warn_of_unused_flags(cluster, add);
        note_missing_key(cluster);
    } else {
        warn_of_several_ports(&add.api_server);
    }

    let request = Request {
        name: &add.name,
        server,
        config: connection.config,
        api_server: &add.api_server,
        platform: add.platform.resolve()?,
    };
    let outcome = add_cluster(workspace, &zone, request)?;

    print_update(&outcome.connection)?;
    if let Some(key_location) = &outcome.key_location {
        print_next_steps(&add.name, zone.name.span.file(), key_location)?;
    }
    input::warn_if_in_git(
        workspace,
        [&add.kubeconfig]
            .into_iter()
            .chain(&connection.secret_files),
    );
    Ok(())
}

fn read_connection(add: &Args) -> Result<Connection> {
    let kubeconfig = input::source(&add.kubeconfig)?;
    let folder = add.kubeconfig.parent().unwrap_or(Path::new(""));
    Connection::read(kubeconfig, folder, add.context.as_deref(), add.allow_exec)
}

fn warn_of_address(server: &str, connection: &Connection) {
    if server == IN_CLUSTER {
        let message = "this replaces Argo CD's built-in `in-cluster`, \
                       and its own ServiceAccount with this credential";
        let hint = "Applications that name `in-cluster` may stop resolving: \
                    give them this cluster's name";
        output::warn(warning(message).hint(hint));
    }
    if connection.is_insecure || server.starts_with("http://") {
        let insecure = warning("Argo CD will not verify this cluster's certificate");
        output::warn(insecure.hint("give the kubeconfig an https server and its CA"));
    }
    if connection.has_local_proxy {
        let loopback = warning("from Argo CD's pods, this `proxy-url` is the pod itself");
        output::warn(loopback.hint("remove it, or name a proxy that the cluster can reach"));
    }
    if is_this_machine(server) {
        let loopback = warning("from Argo CD's pods, this address is the pod itself");
        output::warn(loopback.hint("give the cluster's real address with -i"));
    }
}

fn warn_of_move(cluster: &Cluster, server: &str) {
    let old = &cluster.server;
    if old == server {
        return;
    }
    let message = format!("cluster {} moves from {old} to {server}", cluster.name);
    let hint = format!(
        "a build will need --allow-delete; to keep the address, run this again with -i {old}"
    );
    output::warn(warning(message).hint(hint));
}

/// A cluster that the zone has keeps its settings: a script that renews its credential may well
/// repeat a version that the cluster has left behind.
fn warn_of_unused_flags(cluster: &Cluster, add: &Args) {
    let is_its_version = |text: &str| {
        Version::parse(text).is_some_and(|given| given.release() == cluster.kubernetes.release())
    };
    let mut unused = Vec::new();
    if let Some(version) = &add.platform.kubernetes
        && !is_its_version(version)
    {
        unused.push("--kubernetes");
    }
    if let Some(distribution) = add.platform.distribution
        && distribution != cluster.distribution
    {
        unused.push("--distribution");
    }
    if !add.api_server.is_empty() {
        unused.push("--api-server");
    }
    if unused.is_empty() {
        return;
    }

    let name = &cluster.name;
    let message = format!(
        "cluster {name} exists already, so this ignores {}",
        unused.join(" and ")
    );
    let hint = format!(
        "only its connection is renewed; change the rest under `clusters.{name}` in {}",
        name.span.file()
    );
    output::warn(warning(message).hint(hint));
}

fn note_missing_key(cluster: &Cluster) {
    if !cluster.own_recipients.is_empty() {
        return;
    }
    output::note(&format!(
        "Cluster {} has no age key, and only a new cluster is given one. If it is to have secrets, \
         make one with `age-keygen`, list its public key in the cluster's `recipients`, and add \
         the add-on `sops`.",
        cluster.name
    ));
}

fn warn_of_several_ports(api_server: &[SocketAddr]) {
    let [first, others @ ..] = api_server else {
        return;
    };
    let port = first.port();
    if others.iter().any(|other| other.port() != port) {
        let message = format!("`apiServer` has one port, so each address gets {port}");
        output::warn(warning(message).hint("check the ports of --api-server"));
    }
}

fn print_next_steps(name: &str, zone_file: &str, key_location: &str) -> Result<()> {
    output::print(formatdoc! {"
        Added cluster {name} to {zone_file}; check its Kubernetes version there. \
        Its age key was {key_location}.
        Next, commit these files, and run:
          zonegen build --push
          zonegen bootstrap --cluster {name} --apply --context CONTEXT
    "})
}
