//! The named peers that add-ons are. Those take the place of the distribution's, unless the cluster
//! says itself where they run.

use super::Draft;
use crate::kube::Labels;
use crate::text::Findings;
use crate::text::yaml::Either;
use crate::zone::model::{Peer, Profile};
use crate::zone::resolve::network::peers;
use crate::zone::resolve::values;
use crate::zone::spec::{self, Provided};

pub(super) fn apply(
    drafts: &[Draft],
    cluster: &spec::Cluster,
    profile: &mut Profile,
    findings: &mut Findings,
) {
    for (named, given, meaning) in [
        (
            Provided::IngressController,
            &cluster.ingress_controller,
            &mut profile.ingress_controller,
        ),
        (
            Provided::Monitoring,
            &cluster.monitoring,
            &mut profile.monitoring,
        ),
    ] {
        let provided = Vec::from_iter(
            drafts
                .iter()
                .flat_map(|draft| pods_of(draft, named, findings)),
        );
        if given.is_none() && !provided.is_empty() {
            *meaning = provided;
        }
    }
}

/// The spec's word on an add-on replaces the catalogue's.
fn pods_of(draft: &Draft, named: Provided, findings: &mut Findings) -> Vec<Peer> {
    let mut written = Vec::new();
    for item in &draft.spec.provides {
        let pods = match item {
            Either::Word(peer) if *peer == named => Labels::new(),
            Either::Map(some) if some.peer == named => values::labels(&some.pods, findings),
            _ => continue,
        };
        written.push(Peer::in_namespace(&draft.addon.namespace, pods));
    }

    let of_catalog = match named {
        Provided::IngressController => &draft.rendered.ingress_controller,
        Provided::Monitoring => &draft.rendered.monitoring,
    };
    match of_catalog {
        Some(pods) if written.is_empty() => peers::resolve_all(pods, findings),
        _ => written,
    }
}
