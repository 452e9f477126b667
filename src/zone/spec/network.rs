//! Network rules, and the peers that they name.

use std::net::IpAddr;

use crate::kube::names::is_dns_label;
use crate::text::yaml::{Either, Map, choice, record};
use crate::text::{Finding, Spanned, Text, nearest, quoted};

pub type Peer = Spanned<Either<NamedPeer, PeerSpec>>;
pub type Peers = Spanned<Vec<Spanned<PeerSpec>>>;
pub type Ports = Spanned<Vec<Text>>;

record! {
    /// Lets a peer connect.
    pub struct Ingress {
        /// Who connects.
        from: Peer,
        /// The pods' ports, as `8000`, `53/udp`, `8000-8100` or `http`. Default: all.
        ports: Option<Ports>,
    }

    /// Lets pods connect to a peer.
    pub struct Egress {
        /// Where they connect.
        to: Peer,
        /// The peer's own ports, not its Service's. Default: all, or those of `dns` or
        /// `api-server`.
        ports: Option<Ports>,
    }

    /// One of four things: an app or environment of the zone, pods by their labels, addresses, or a
    /// host name.
    pub struct PeerSpec {
        /// A project of the zone. Default: this one.
        project: Option<Text>,
        /// An environment of that project, on the same cluster. Default: the one named like this
        /// one.
        environment: Option<Text>,
        /// An app of that environment. Default: all its pods.
        app: Option<Text>,
        /// A namespace by name. Default with `pods`: this one.
        namespace: Option<Text>,
        /// Namespaces by their labels.
        namespace_labels: Option<Spanned<Map<Text>>>,
        /// Pods by their labels. Default: all.
        pods: Option<Map<Text>>,
        /// An IPv4 or IPv6 address or CIDR.
        cidr: Option<Text>,
        /// Parts of `cidr` to leave out.
        except: Vec<Text>,
        /// A host name, for egress on Cilium. `*` stands for any text within one part of it.
        host: Option<Text>,
    }
}

choice! {
    /// A peer whose meaning depends on the cluster, or that is tedious to write out.
    #[advise = suggest_long_form]
    pub enum NamedPeer {
        IngressController = "ingress-controller",
        Monitoring = "monitoring",
        Dns = "dns",
        ApiServer = "api-server",
        Internet = "internet",
    }
}

/// Helps with an address, an app or a namespace that was written as if it were a named peer.
fn suggest_long_form(unknown: Finding, word: &str) -> Finding {
    let address = word.split_once('/').map_or(word, |(address, _)| address);
    if address.parse::<IpAddr>().is_ok() {
        return unknown.hint(format!("write `{{cidr: {word}}}`"));
    }

    let is_typo = nearest(word, NamedPeer::WORDS.iter().copied()).is_some();
    if is_typo || !is_dns_label(word) {
        return unknown;
    }
    let named = quoted(NamedPeer::WORDS);
    unknown.hint(format!(
        "write `{{app: {word}}}`, `{{namespace: {word}}}` or one of {named}"
    ))
}

/// Which of its fields a [`PeerSpec`] uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PeerForm {
    /// `project`, `environment` and `app`.
    PartOfZone,
    /// `namespace`, `namespaceLabels` and `pods`.
    Pods,
    /// `cidr` and `except`.
    Addresses,
    Host,
    Empty,
    Mixed,
}

impl PeerSpec {
    pub fn form(&self) -> PeerForm {
        let in_zone = self.project.is_some() || self.environment.is_some() || self.app.is_some();
        let by_label =
            self.namespace.is_some() || self.namespace_labels.is_some() || self.pods.is_some();
        let by_address = self.cidr.is_some() || !self.except.is_empty();

        match (in_zone, by_label, by_address, self.host.is_some()) {
            (true, false, false, false) => PeerForm::PartOfZone,
            (false, true, false, false) => PeerForm::Pods,
            (false, false, true, false) => PeerForm::Addresses,
            (false, false, false, true) => PeerForm::Host,
            (false, false, false, false) => PeerForm::Empty,
            _ => PeerForm::Mixed,
        }
    }
}
