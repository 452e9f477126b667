//! Which peers are on the internet.

use std::sync::LazyLock;

use ipnet::IpNet;

use crate::kube::traffic::Peer;
use crate::zone::{model, resolve};

/// What the spec's `internet` stands for: each family of addresses, less its private ones.
static INTERNET: LazyLock<Vec<model::Peer>> = LazyLock::new(resolve::internet);

/// The blocks of the spec's `internet`.
pub fn blocks() -> &'static [model::Peer] {
    &INTERNET
}

/// Whether the peer has a public address, or is a host's name, which may stand for one.
pub fn overlaps(peer: &Peer) -> bool {
    match peer {
        Peer::Anyone | Peer::CiliumHosts(_) => true,
        Peer::Block { cidr, except } => has_public_address(cidr, except),
        Peer::Pods { .. } | Peer::CiliumApiServer | Peer::CiliumDns(_) => false,
    }
}

fn has_public_address(cidr: &IpNet, except: &[IpNet]) -> bool {
    let mut holes = except.to_vec();
    for family in blocks() {
        if let model::Peer::Block { except, .. } = family {
            holes.extend(except);
        }
    }
    // Neighbouring holes are joined first, since they may cover the block only together.
    !IpNet::aggregate(&holes)
        .iter()
        .any(|hole| hole.contains(cidr))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_public(cidr: &str, except: &[&str]) -> bool {
        let except = Vec::from_iter(except.iter().map(|hole| hole.parse().unwrap()));
        has_public_address(&cidr.parse().unwrap(), &except)
    }

    #[test]
    fn a_block_is_on_the_internet_if_one_public_address_is_left() {
        assert!(is_public("0.0.0.0/0", &[]));
        assert!(is_public("2001:db8::/32", &[]));
        assert!(is_public("10.0.0.0/7", &["11.0.0.0/9"]));

        assert!(!is_public("10.2.0.0/16", &[]));
        assert!(!is_public("fd00::/8", &[]));
        assert!(!is_public("10.0.0.0/7", &["11.0.0.0/9", "11.128.0.0/9"]));
    }
}
