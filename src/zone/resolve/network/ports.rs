//! The ports of network rules.

use crate::kube::Port;
use crate::text::{Findings, Text, code};
use crate::zone::spec;

code! {
    pub INVALID_PORT {
        name: "invalid-port",
        severity: Error,
        waivable: false,
        finds: "A rule's `ports` is empty, has a malformed port, or has one that cannot apply to \
                the rule's peer.",
        why: "The policy would allow every port, or none of those that were meant.",
        example: "
            # zone.yaml
            network: { egress: [{ to: internet, ports: [https] }] }
        ",
        fix: "Write ports as `8000`, `53/udp` or `8000-8100`; only a pod's port has a name. Leave \
              `ports` out to allow all, and for `api-server`.",
    }
}

/// An empty result means every port.
pub fn resolve_all(ports: Option<&spec::Ports>, findings: &mut Findings) -> Vec<Port> {
    let Some(ports) = ports else {
        return Vec::new();
    };
    if ports.is_empty() {
        findings.push(
            INVALID_PORT
                .finding("an empty list of ports would allow them all")
                .at(&ports.span)
                .hint("list the ports, or leave `ports` out if that is meant"),
        );
    }
    ports
        .iter()
        .filter_map(|text| resolve(text, findings))
        .collect()
}

pub fn resolve(text: &Text, findings: &mut Findings) -> Option<Port> {
    let port = Port::parse(text);
    if port.is_none() {
        findings.push(
            INVALID_PORT
                .finding(format!("invalid port `{}`", text.escape_debug()))
                .at(&text.span)
                .hint(Port::SYNTAX),
        );
    }
    port
}
