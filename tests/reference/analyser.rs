//! Running network-config-analyzer, and reading the connections that it says a cluster allows.

use std::net::IpAddr;

use crate::support::{Sandbox, run};

/// Each end is an address, or a pod as `namespace/name`.
pub struct Connection<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub protocol: &'a str,
    pub port: u16,
}

/// The analyser's answer. It has a line for each two ends that can connect, such as:
///
/// ```text
/// 192.0.2.0-192.0.2.127 => shop-dev/pod-1 : {protocols:TCP,UDP,dst_ports:53,80-90}
/// ```
pub struct ConnectivityMap {
    pub text: String,
}

impl ConnectivityMap {
    /// `file` holds the cluster's namespaces, pods and policies.
    pub fn of_cluster(sandbox: &Sandbox, file: &str) -> Self {
        let mut nca = sandbox.command("nca");
        nca.args(["--connectivity", "-r", file, "-o", "txt_no_fw_rules"]);
        nca.args(["--output_endpoints", "pods", "--print_ipv6"]);
        Self {
            text: run(&mut nca, b"").ok().stdout,
        }
    }

    pub fn allows(&self, connection: &Connection) -> bool {
        self.text.lines().any(|line| line_allows(line, connection))
    }
}

fn line_allows(line: &str, connection: &Connection) -> bool {
    let Some((source, rest)) = line.split_once(" => ") else {
        return false;
    };
    let Some((destination, traffic)) = rest.split_once(" : ") else {
        return false;
    };
    includes_end(source, connection.from)
        && includes_end(destination, connection.to)
        && includes_traffic(traffic, connection)
}

/// `listed` is a pod, an address or a range of addresses.
fn includes_end(listed: &str, end: &str) -> bool {
    let Ok(address) = end.parse::<IpAddr>() else {
        return listed == end;
    };
    let (first, last) = bounds(listed);
    match (first.parse::<IpAddr>(), last.parse::<IpAddr>()) {
        (Ok(first), Ok(last)) => (first..=last).contains(&address),
        _ => false,
    }
}

/// `traffic` is `All connections`, or lists protocols and perhaps ports between braces.
fn includes_traffic(traffic: &str, connection: &Connection) -> bool {
    if traffic == "All connections" {
        return true;
    }

    let listed = traffic.strip_prefix("{protocols:").expect(traffic);
    let listed = listed.strip_suffix('}').expect(traffic);
    let (protocols, ports) = listed
        .split_once(",dst_ports:")
        .unwrap_or((listed, "1-65535"));
    includes_protocol(protocols, connection.protocol) && includes_port(ports, connection.port)
}

/// `listed` is as in `TCP,UDP` or `all but TCP`.
fn includes_protocol(listed: &str, protocol: &str) -> bool {
    let is_named = listed.split([',', ' ']).any(|word| word == protocol);
    if listed.starts_with("all but") {
        !is_named
    } else {
        is_named
    }
}

/// `listed` is as in `53,80-90`.
fn includes_port(listed: &str, port: u16) -> bool {
    listed.split(',').any(|range| {
        let (first, last) = bounds(range);
        (first.parse().unwrap()..=last.parse().unwrap()).contains(&port)
    })
}

/// The two ends of `first-last`. A lone value is both.
fn bounds(range: &str) -> (&str, &str) {
    range.split_once('-').unwrap_or((range, range))
}
