//! A port, a range or a port's name, with its protocol: `8000`, `53/udp`, `8000-8100`, `http`.

use std::fmt;

use serde_json::{Value, json};

use super::{Manifest, names};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Port {
    protocol: &'static str,
    numbers: Numbers,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Numbers {
    Range(u16, u16),
    Named(String),
}

const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];
const EVERY: Numbers = Numbers::Range(1, u16::MAX);

impl Port {
    pub const SYNTAX: &str =
        "write a pod's port as 8000, 53/udp, 9000/sctp, 8000-8100 or its name, such as http";

    pub fn parse(text: &str) -> Option<Self> {
        let (port, protocol) = text.split_once('/').unwrap_or((text, "TCP"));
        let protocol = PROTOCOLS
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(protocol))?;
        let numbers = if port.contains(|c: char| c.is_ascii_lowercase()) {
            let valid = port.len() <= 15 && names::is_dns_label(port) && !port.contains("--");
            valid.then(|| Numbers::Named(port.to_owned()))?
        } else {
            let (first, last) = port.split_once('-').unwrap_or((port, port));
            let (first, last) = (first.parse().ok()?, last.parse().ok()?);
            (0 < first && first <= last).then_some(Numbers::Range(first, last))?
        };
        Some(Self { protocol, numbers })
    }

    /// The ports of a NetworkPolicy rule. None listed means all of them.
    pub fn of_rule(rule: &Value) -> Vec<Self> {
        let number = |value: &Value| value.as_u64().and_then(|number| u16::try_from(number).ok());
        let read = |port: &Value| Self {
            protocol: PROTOCOLS
                .into_iter()
                .find(|known| *known == port["protocol"].text())
                .unwrap_or("TCP"),
            numbers: match (number(&port["port"]), port["port"].as_str()) {
                (Some(first), _) => {
                    Numbers::Range(first, number(&port["endPort"]).unwrap_or(first))
                }
                (None, Some(name)) => Numbers::Named(name.to_owned()),
                (None, None) => EVERY,
            },
        };
        match rule["ports"].items() {
            [] => PROTOCOLS
                .map(|protocol| Self {
                    protocol,
                    numbers: EVERY,
                })
                .into(),
            ports => ports.iter().map(read).collect(),
        }
    }

    pub fn to_value(&self) -> Value {
        match &self.numbers {
            Numbers::Range(first, last) if first == last => {
                json!({"protocol": self.protocol, "port": first})
            }
            Numbers::Range(first, last) => {
                json!({"protocol": self.protocol, "port": first, "endPort": last})
            }
            Numbers::Named(name) => json!({"protocol": self.protocol, "port": name}),
        }
    }

    pub fn is_named(&self) -> bool {
        matches!(self.numbers, Numbers::Named(_))
    }

    pub fn is_range(&self) -> bool {
        matches!(self.numbers, Numbers::Range(first, last) if first != last)
    }

    /// A name stands for a number that only the pod knows, so it covers just the same name.
    pub fn covers(&self, other: &Self) -> bool {
        self.protocol == other.protocol
            && match (&self.numbers, &other.numbers) {
                (Numbers::Range(first, last), Numbers::Range(from, to)) => {
                    first <= from && to <= last
                }
                (ours, theirs) => *ours == EVERY || ours == theirs,
            }
    }

    /// A rule's ports in words.
    pub fn describe(ports: &[Self]) -> String {
        if ports.len() == PROTOCOLS.len() && ports.iter().all(|port| port.numbers == EVERY) {
            return "any port".to_owned();
        }
        ports
            .iter()
            .map(Self::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.numbers {
            Numbers::Range(first, last) if first == last => write!(f, "{first}")?,
            Numbers::Range(first, last) => write!(f, "{first}-{last}")?,
            Numbers::Named(name) => f.write_str(name)?,
        }
        write!(f, "/{}", self.protocol.to_lowercase())
    }
}
