//! A cluster: its version, its address and what the named peers mean on it.

use super::settings::Layers;
use super::{Context, addon, network, secret};
use crate::kube::traffic::Direction;
use crate::kube::{Port, Version};
use crate::text::{Findings, Spanned, Text, error, warning};
use crate::zone::model::{Cluster, IN_CLUSTER, Peer, Profile, Rule};
use crate::zone::spec::{self, Cni, Distribution};

/// Pod Security admission is stable from here on.
const OLDEST_MINOR: u32 = 25;

pub fn resolve(
    context: &Context,
    name: &Text,
    spec: &spec::Cluster,
    index: usize,
    home: bool,
    findings: &mut Findings,
) -> Cluster {
    context.check_name("cluster", name, findings);
    let own_recipients = secret::recipients(&spec.recipients, findings);
    let mut recipients = context.admins.clone();
    recipients.extend(
        own_recipients
            .iter()
            .filter(|it| !context.admins.contains(it))
            .cloned(),
    );
    let distribution = spec.distribution.unwrap_or(Distribution::Vanilla);
    let mut cluster = Cluster {
        index,
        name: name.clone(),
        server: server(name, spec, home, findings),
        kubernetes: version(&spec.kubernetes, findings),
        distribution,
        profile: profile(context, spec, distribution, findings),
        recipients,
        own_recipients,
        has_credentials: spec.credentials.is_some(),
        addons: Vec::new(),
        overlays: [&context.spec.settings.overlays[..], &spec.settings.overlays].concat(),
        vars: Layers(&[&context.spec.settings, &spec.settings]).vars(),
    };
    if !cluster.has_admission_policies() {
        let unguarded = warning(
            "before Kubernetes 1.30, nothing stops a tenant's ServiceAccount from writing SopsSecrets",
        );
        findings.push(
            unguarded
                .at(&spec.kubernetes.span)
                .hint("upgrade the cluster to get zonegen's admission policies"),
        );
    }
    addon::resolve_all(context, &mut cluster, spec, findings);
    cluster
}

fn version(text: &Text, findings: &mut Findings) -> Spanned<Version> {
    let version = Version::parse(text).filter(|version| version.minor >= OLDEST_MINOR);
    text.derive(version.unwrap_or_else(|| {
        let hint = format!(
            "write it as `1.34` or `1.33.4+rke2r1`; Pod Security needs 1.{OLDEST_MINOR} or later"
        );
        findings.push_unreadable(
            error("unsupported Kubernetes version")
                .at(&text.span)
                .hint(hint),
        );
        Version::UNKNOWN
    }))
}

fn server(name: &Text, spec: &spec::Cluster, home: bool, findings: &mut Findings) -> String {
    let Some(server) = &spec.server else {
        if !home {
            let hint = format!("add `server`, or run `zonegen cluster add {name} -k KUBECONFIG`");
            findings.push(
                error(format!("Argo CD has no address for cluster `{name}`"))
                    .at(&name.span)
                    .hint(hint),
            );
        }
        return if home {
            IN_CLUSTER.to_owned()
        } else {
            name.value.clone()
        };
    };
    let host = server
        .strip_prefix("https://")
        .or_else(|| server.strip_prefix("http://"))
        .unwrap_or_default();
    if host.is_empty()
        || !host
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.:/[]%~".contains(&byte))
    {
        findings.push(
            error("invalid server")
                .at(&server.span)
                .hint("write it as https://host:6443"),
        );
    }
    let server = server.trim_end_matches('/');
    if name.value == "in-cluster" && server != IN_CLUSTER {
        let taken =
            error("`in-cluster` is Argo CD's name for the cluster that it runs on").at(&name.span);
        findings.push(taken.hint("choose another name"));
    }
    server.to_owned()
}

fn profile(
    context: &Context,
    spec: &spec::Cluster,
    distribution: Distribution,
    findings: &mut Findings,
) -> Profile {
    let Some(known) = findings.keep(context.catalog.distribution(distribution)) else {
        return Profile::default();
    };
    let dns_peers = spec.dns.peers.as_ref().or(known.dns.peers.as_ref());
    let dns_ports = spec.dns.ports.as_ref().or(known.dns.ports.as_ref());
    let dns = Rule {
        direction: Direction::Egress,
        peers: dns_peers
            .map(|peers| network::peer_list(peers, findings))
            .unwrap_or_default(),
        ports: network::ports(dns_ports, findings),
        span: dns_peers.map(|peers| peers.span.clone()),
    };
    // A node-local cache listens on 53, wherever the pods behind it do.
    let cache = Rule {
        direction: Direction::Egress,
        peers: spec
            .dns
            .node_local
            .iter()
            .filter_map(|address| network::block(address, &[], findings))
            .collect(),
        ports: ["53/udp", "53/tcp"]
            .into_iter()
            .filter_map(Port::parse)
            .collect(),
        span: spec
            .dns
            .node_local
            .first()
            .map(|address| address.span.clone()),
    };
    if let Some(peers) = dns_peers.filter(|peers| peers.is_empty() && cache.peers.is_empty()) {
        findings.push(
            error("no pod could resolve a name")
                .at(&peers.span)
                .hint("list the DNS pods, or `nodeLocal`"),
        );
    }
    let addresses = spec
        .api_server
        .iter()
        .flat_map(|endpoints| &endpoints.addresses);
    let addresses = addresses
        .filter_map(|address| network::block(address, &[], findings))
        .collect();
    let port = spec
        .api_server
        .as_ref()
        .and_then(|endpoints| endpoints.port.as_ref());
    Profile {
        dns: [dns, cache]
            .into_iter()
            .filter(|rule| !rule.peers.is_empty())
            .collect(),
        api_server: if spec.cni == Some(Cni::Cilium) {
            vec![Peer::CiliumApiServer]
        } else {
            addresses
        },
        api_server_ports: port
            .map_or(Port::parse("6443"), |port| network::port(port, findings))
            .into_iter()
            .collect(),
        ingress_controller: network::peer_list(
            spec.ingress_controller
                .as_ref()
                .unwrap_or(&known.ingress_controller),
            findings,
        ),
        monitoring: network::peer_list(
            spec.monitoring.as_ref().unwrap_or(&known.monitoring),
            findings,
        ),
        assigns_user: known.assigns_user,
    }
}
