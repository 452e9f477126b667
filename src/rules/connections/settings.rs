//! Finds the addresses of Services in a pod's environment variables, arguments and ConfigMaps.

use serde_json::Value;

use crate::kube::names::is_dns_label;
use crate::kube::{Lenient, Manifest, kinds};
use crate::rules::field::Field;
use crate::rules::install::{Install, Workload};
use crate::rules::needs::{self, Purpose};

/// How a setting that holds a bare host name ends.
const HOST_SUFFIXES: [&str; 5] = ["HOST", "HOSTNAME", "SERVER", "ADDR", "ADDRESS"];

/// A host and a port that may be a Service's.
#[derive(Clone, Debug, PartialEq)]
pub struct Address<'a> {
    /// One pod of a StatefulSet, by its name.
    pub pod: Option<&'a str>,
    pub service: &'a str,
    /// `None` for the pod's own.
    pub namespace: Option<&'a str>,
    pub port: Option<u16>,
    /// Whether the port is only that of `http` or `https`. A script may add another to the address.
    pub is_port_implied: bool,
    /// Whether it has `.svc`, and so can be no host outside the cluster.
    pub is_qualified: bool,
}

/// One address that a pod is given.
pub struct Setting<'a> {
    pub address: Address<'a>,
    /// The variable, `args`, or the ConfigMap's key.
    pub name: &'a str,
    pub config_map: Option<&'a str>,
    /// The field of the workload that gives it.
    pub pointer: String,
}

pub fn of<'a>(workload: &Workload<'a>, install: &Install<'a>) -> Vec<Setting<'a>> {
    let mut settings: Vec<Setting> = workload.containers.iter().flat_map(of_container).collect();
    for need in needs::to_start(workload) {
        let mut objects = install.installed().map(|resource| resource.body);
        if need.kind != kinds::CONFIG_MAP {
            continue;
        }
        let Some(config_map) = objects.find(|object| need.is_met_by(object)) else {
            continue;
        };
        if let Purpose::Volume(volume) = need.purpose
            && !workload.mounts(volume)
        {
            continue;
        }
        for (key, address) in in_config_map(config_map) {
            if need.keys.is_empty() || need.keys.iter().any(|used| used.text() == key) {
                settings.push(Setting {
                    address,
                    name: key,
                    config_map: Some(config_map.name()),
                    pointer: need.pointer.clone(),
                });
            }
        }
    }
    settings
}

fn of_container<'a>(container: &Field<'a>) -> Vec<Setting<'a>> {
    let variables = container.get("/env").items();
    let value_of = |name: &str| {
        let variable = variables
            .iter()
            .find(|variable| variable.value["name"] == name);
        variable.map_or("", |variable| variable.value["value"].text())
    };
    let mut texts = Vec::new();
    for variable in &variables {
        texts.push((variable.value["name"].text(), variable.get("/value")));
    }
    for list in ["command", "args"] {
        // A script may well have branches that are never taken.
        let words = container.entry(list).items().into_iter();
        texts.extend(
            words
                .filter(|word| !word.text().contains('\n'))
                .map(|word| (list, word)),
        );
    }

    let mut settings = Vec::new();
    for (name, field) in texts {
        for address in in_setting(name, field.text(), value_of) {
            settings.push(Setting {
                address,
                name,
                config_map: None,
                pointer: field.pointer.clone(),
            });
        }
    }
    settings
}

fn in_config_map(config_map: &Value) -> Vec<(&str, Address<'_>)> {
    let data = &config_map["data"];
    let mut found = Vec::new();
    for (key, text) in data.entries() {
        for address in in_setting(key, text.text(), |other| data[other].text()) {
            found.push((key.as_str(), address));
        }
    }
    found
}

/// `value_of` gives the settings beside this one, of which one may have its port.
fn in_setting<'a>(
    name: &str,
    text: &'a str,
    value_of: impl Fn(&str) -> &'a str,
) -> Vec<Address<'a>> {
    let capitals = name.to_ascii_uppercase();
    if let Some(suffix) = HOST_SUFFIXES
        .into_iter()
        .find(|end| capitals.ends_with(end))
        && let Some(mut address) = Address::of_host(text.trim())
    {
        let start = &name[..name.len() - suffix.len()];
        let ports = ["PORT", "PORT_NUMBER", "port", "Port"].into_iter();
        address.port = ports
            .filter_map(|end| value_of(&format!("{start}{end}")).parse().ok())
            .next();
        return vec![address];
    }

    let is_comment = |line: &&str| ["#", "//", ";"].iter().any(|mark| line.starts_with(mark));
    let lines = text.lines().map(str::trim_start);
    lines
        .filter(|line| !is_comment(line))
        .flat_map(|line| {
            line.split(|letter: char| letter.is_whitespace() || "\"'`,;=[]<>|\\".contains(letter))
        })
        .filter_map(Address::in_word)
        .collect()
}

impl<'a> Address<'a> {
    /// Reads a URL, `host:port`, or a host with `.svc` in it.
    fn in_word(word: &'a str) -> Option<Self> {
        let (scheme, rest) = word.split_once("://").unwrap_or(("", word));
        let authority = rest.split(['/', '?']).next()?;
        let host_and_port = authority.rsplit('@').next()?;
        let (host, port) = match host_and_port.split_once(':') {
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => match scheme {
                "http" => (host_and_port, Some(80)),
                "https" => (host_and_port, Some(443)),
                _ => (host_and_port, None),
            },
        };
        if scheme.is_empty() && port.is_none() && !host.contains(".svc") {
            return None;
        }
        Some(Self {
            port,
            is_port_implied: host == host_and_port,
            ..Self::of_host(host)?
        })
    }

    fn of_host(host: &'a str) -> Option<Self> {
        let labels: Vec<&str> = host.trim_end_matches('.').split('.').collect();
        if !labels.iter().all(|label| is_dns_label(label)) {
            return None;
        }
        let before_svc = labels.iter().position(|label| *label == "svc");
        let names = &labels[..before_svc.unwrap_or(labels.len())];
        let (pod, service, namespace) = match (names, before_svc) {
            ([service], None) => (None, *service, None),
            ([service, namespace], _) => (None, *service, Some(*namespace)),
            ([pod, service, namespace], Some(_)) => (Some(*pod), *service, Some(*namespace)),
            _ => return None,
        };
        // `api.eu.svc.example.com` may be anyone's.
        let domain = before_svc.map(|position| &labels[position + 1..]);
        let is_qualified = matches!(domain, Some([] | ["cluster"] | [.., "local"]));
        (is_qualified || domain.is_none()).then_some(Self {
            pod,
            is_port_implied: false,
            service,
            namespace,
            port: None,
            is_qualified,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(name: &str, text: &str) -> Vec<String> {
        let port = |name: &str| if name == "DB_PORT" { "5432" } else { "" };
        let describe = |address: Address| {
            let port = address.port.map(|port| port.to_string());
            let namespace = address.namespace.unwrap_or("-");
            format!(
                "{} {namespace} {}",
                address.service,
                port.unwrap_or_default()
            )
        };
        in_setting(name, text, port)
            .into_iter()
            .map(describe)
            .collect()
    }

    #[test]
    fn reads_addresses_as_apps_are_given_them() {
        for (name, text, expected) in [
            ("URL", "http://api/v1?x=y", "api - 80"),
            (
                "URL",
                "postgres://me:(hidden)@db-rw:5432/shop",
                "db-rw - 5432",
            ),
            (
                "URL",
                "jdbc:postgresql://db.shop-dev.svc/shop",
                "db shop-dev ",
            ),
            (
                "PEER",
                "db-0.db.shop.svc.cluster.local.:7000",
                "db shop 7000",
            ),
            ("DB_HOST", "db", "db - 5432"),
            (
                "app.conf",
                "# http://old:1\nproxy_pass http://api.shop:8000;",
                "api shop 8000",
            ),
        ] {
            assert_eq!(found(name, text), [expected], "{text}");
        }
        assert_eq!(found("BROKERS", "a:9092,b:9092").len(), 2);
    }

    #[test]
    fn takes_nothing_else_for_an_address() {
        for text in [
            "db",
            "https://www.example.com",
            "http://10.0.0.1:80",
            "http://api.$(NAMESPACE).svc:80",
            "https://api.eu.svc.example.com",
            "library/redis:7",
            "*.shop.svc",
        ] {
            assert_eq!(found("NAME", text), [""; 0], "{text}");
        }
    }
}
