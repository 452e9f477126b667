//! Network rules.

use crate::text::yaml::{Either, Map, choice, record};
use crate::text::{Spanned, Text, nearest, quoted};

choice! {
    pub enum NamedPeer {
        IngressController = "ingress-controller",
        Monitoring = "monitoring",
        Dns = "dns",
        ApiServer = "api-server",
        Internet = "internet",
    } else spell_out
}

/// An app or an address that was written as if it were a named peer.
fn spell_out(word: &str) -> Option<String> {
    let named = NamedPeer::WORDS.iter().copied();
    if word.split('/').next()?.parse::<std::net::IpAddr>().is_ok() {
        return Some(format!("write `{{cidr: {word}}}`"));
    }
    let other = || {
        format!(
            "write `{{app: {word}}}`, `{{namespace: {word}}}` or one of {}",
            quoted(NamedPeer::WORDS)
        )
    };
    (nearest(word, named).is_none() && crate::kube::names::is_dns_label(word)).then(other)
}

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
        /// The peer's own ports, not its Service's. Default: all, or those of `dns` or `api-server`.
        ports: Option<Ports>,
    }

    /// One of three things: an app or environment of the zone, pods by their labels, or addresses.
    pub struct PeerSpec {
        /// A project of the zone. Default: this one.
        project: Option<Text>,
        /// An environment of that project, on the same cluster. Default: the one named like this one.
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
    }
}
