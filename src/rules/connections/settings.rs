//! Finds the addresses of Services in a pod's environment variables, arguments and ConfigMaps.

use serde_json::Value;

use crate::kube::names::is_dns_label;
use crate::kube::{Lenient, Manifest, kinds};
use crate::rules::field::Field;
use crate::rules::install::{Install, Workload};
use crate::rules::needs::{self, Need, Purpose};

/// How a setting that holds a bare host name ends.
const HOST_SUFFIXES: [&str; 5] = ["HOST", "HOSTNAME", "SERVER", "ADDR", "ADDRESS"];

/// Parts of the names of settings whose hosts are compared, or told to others, and not called.
const NO_CALLS: [&str; 14] = [
    "advertis",
    "allowed",
    "allowlist",
    "audience",
    "cert",
    "cors",
    "dnsnames",
    "noproxy",
    "origin",
    "redirect",
    "sans",
    "servername",
    "trusted",
    "whitelist",
];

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

/// The host and the port of a URL, or of `host:port`.
pub struct Authority<'a> {
    pub host: &'a str,
    pub port: Option<u16>,
    /// Whether the text has no port, so that `port` is at most that of `http` or `https`.
    is_port_implied: bool,
    has_scheme: bool,
}

/// One address that a pod is given.
pub struct Setting<'a> {
    pub address: Address<'a>,
    /// The variable, `args`, or the ConfigMap's key.
    pub name: &'a str,
    pub config_map: Option<&'a str>,
    /// The field of the workload that gives it.
    pub pointer: String,
    /// Why the pod may never call it. It follows a finding's message.
    pub doubt: Option<String>,
}

/// The variables of one container, or the entries of one ConfigMap, as names and values.
struct Siblings<'a>(Vec<(&'a str, &'a str)>);

pub fn of<'a>(workload: &Workload<'a>, install: &Install<'a>) -> Vec<Setting<'a>> {
    let mut settings: Vec<Setting> = workload.containers.iter().flat_map(of_container).collect();
    for need in needs::named(workload) {
        let mut objects = install.objects();
        if need.kind == kinds::CONFIG_MAP
            && let Some(config_map) = objects.find(|object| need.is_met_by(object))
        {
            settings.extend(of_config_map(config_map, &need, workload));
        }
    }
    settings
}

pub fn of_container<'a>(container: &Field<'a>) -> Vec<Setting<'a>> {
    let variables = container.get("/env").items();
    let pair = |variable: &Field<'a>| (variable.get("/name").text(), variable.get("/value").text());
    let siblings = Siblings(variables.iter().map(pair).collect());

    let mut settings = Vec::new();
    for variable in &variables {
        let value = variable.get("/value");
        settings.extend(siblings.read(variable.value["name"].text(), value.text(), &value.pointer));
    }
    for list in ["command", "args"] {
        let mut previous = "";
        for word in container.entry(list).items() {
            // A script may well have branches that are never taken.
            let is_script = word.text().contains('\n');
            let follows_its_flag = previous.starts_with('-') && !previous.contains('=');
            let is_no_call = follows_its_flag && names_no_call(previous);
            if !is_script && !is_no_call {
                settings.extend(siblings.read(list, word.text(), &word.pointer));
            }
            previous = word.text();
        }
    }
    settings
}

fn of_config_map<'a>(config_map: &'a Value, need: &Need, workload: &Workload) -> Vec<Setting<'a>> {
    let entries = config_map["data"].entries();
    let siblings = Siblings(
        entries
            .map(|(key, text)| (key.as_str(), text.text()))
            .collect(),
    );

    let mut settings = Vec::new();
    for (key, text) in &siblings.0 {
        if sees_key(workload, need, key) {
            settings.extend(siblings.read(key, text, &need.pointer));
        }
    }
    for setting in &mut settings {
        setting.config_map = Some(config_map.name());
    }
    settings
}

/// Whether `need` brings this key of its ConfigMap into a container.
fn sees_key(workload: &Workload, need: &Need, key: &str) -> bool {
    let is_listed = need.keys.iter().any(|listed| listed.text() == key);
    let of_containers = |list: &'static str| {
        let containers = workload.containers.iter();
        containers.flat_map(move |container| container.value[list].items())
    };
    match need.purpose {
        Purpose::Volume(volume) if need.keys.is_empty() => of_containers("volumeMounts")
            .any(|mount| mount["name"] == volume && ["", key].contains(&mount["subPath"].text())),
        Purpose::Volume(volume) => is_listed && workload.mounts(volume),
        // A variable of the container's own wins over one from `envFrom`.
        _ if need.keys.is_empty() => !of_containers("env").any(|variable| variable["name"] == key),
        _ => is_listed,
    }
}

impl<'a> Siblings<'a> {
    /// The addresses in one value.
    fn read(&self, name: &'a str, text: &'a str, pointer: &str) -> Vec<Setting<'a>> {
        if names_no_call(name) {
            return Vec::new();
        }
        let setting = |address, doubt: Option<&str>| Setting {
            address,
            name,
            config_map: None,
            pointer: pointer.to_owned(),
            doubt: self.doubt_of(name).or(doubt.map(str::to_owned)),
        };
        if let Some(address) = self.host_and_port(name, text) {
            return vec![setting(address, None)];
        }

        let mut settings = Vec::new();
        for word in words_of(text) {
            if let Some(address) = Address::in_word(word) {
                let is_bare = !word.contains(':');
                settings.push(setting(
                    address,
                    is_bare.then_some("unless that is only a name to it"),
                ));
            }
        }
        settings
    }

    /// The address in a setting such as `DB_HOST`, with the port of `DB_PORT`.
    fn host_and_port(&self, name: &str, text: &'a str) -> Option<Address<'a>> {
        let capitals = name.to_ascii_uppercase();
        let suffix = HOST_SUFFIXES
            .into_iter()
            .find(|end| capitals.ends_with(end))?;
        let start = &name[..name.len() - suffix.len()];
        let port_in = |(other, value): &(&str, &str)| match other.strip_prefix(start)? {
            "PORT" | "PORT_NUMBER" | "port" | "Port" => value.parse().ok(),
            _ => None,
        };
        Some(Address {
            port: self.0.iter().find_map(port_in),
            ..Address::of_host(text.trim())?
        })
    }

    /// `OTEL_SDK_DISABLED=true` casts doubt on every other `OTEL_` variable.
    fn doubt_of(&self, name: &str) -> Option<String> {
        let (family, _) = name.split_once('_')?;
        let (switch, _) = self.0.iter().find(|(other, value)| {
            let is_off = (other.ends_with("_ENABLED") && value.eq_ignore_ascii_case("false"))
                || (other.ends_with("_DISABLED") && value.eq_ignore_ascii_case("true"));
            is_off && other.split('_').next() == Some(family)
        })?;
        Some(format!("unless `{switch}` turns that off"))
    }
}

/// The words of a value or a file, less its comments and the lines that name no call.
fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let ends_word = |letter: char| letter.is_whitespace() || "\"'`,;=[]<>|\\".contains(letter);
    let may_call = |line: &&str| {
        let is_comment = ["#", "//", ";"].iter().any(|mark| line.starts_with(mark));
        let key = line.split([' ', '=', ':']).next().unwrap_or_default();
        !is_comment && !names_no_call(key)
    };
    let lines = text.lines().map(str::trim_start).filter(may_call);
    lines.flat_map(move |line| line.split(ends_word))
}

pub fn names_no_call(name: &str) -> bool {
    let letters = name.to_ascii_lowercase().replace(['_', '-', '.'], "");
    NO_CALLS.iter().any(|word| letters.contains(word))
}

impl<'a> Authority<'a> {
    /// `None` if what follows the host is no port.
    pub fn of(text: &'a str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://").unwrap_or(("", text));
        let host_and_port = rest.split(['/', '?']).next()?.rsplit('@').next()?;
        let (host, port) = match (host_and_port.split_once(':'), scheme) {
            (Some((host, port)), _) => (host, Some(port.parse().ok()?)),
            (None, "http") => (host_and_port, Some(80)),
            (None, "https") => (host_and_port, Some(443)),
            (None, _) => (host_and_port, None),
        };
        Some(Self {
            host,
            port,
            is_port_implied: host == host_and_port,
            has_scheme: !scheme.is_empty(),
        })
    }
}

impl<'a> Address<'a> {
    /// Reads a URL, `host:port`, or a host with `.svc` in it.
    fn in_word(word: &'a str) -> Option<Self> {
        let authority = Authority::of(word)?;
        if !authority.has_scheme && authority.port.is_none() && !authority.host.contains(".svc") {
            return None;
        }
        Some(Self {
            port: authority.port,
            is_port_implied: authority.is_port_implied,
            ..Self::of_host(authority.host)?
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
        let siblings = Siblings(vec![("DB_PORT", "5432")]);
        let describe = |Setting { address, .. }| {
            let port = address.port.map(|port| port.to_string());
            let namespace = address.namespace.unwrap_or("-");
            format!(
                "{} {namespace} {}",
                address.service,
                port.unwrap_or_default()
            )
        };
        siblings
            .read(name, text, "")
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
