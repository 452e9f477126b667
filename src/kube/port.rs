//! A port, a range or a port's name, with its protocol: `8000`, `53/udp`, `8000-8100`, `http`.

use std::fmt;

use serde_json::{Value, json};

use super::{Lenient, names};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    /// One of [`PROTOCOLS`].
    protocol: &'static str,
    numbers: Numbers,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Numbers {
    /// The first and the last, which are the same for a single port.
    Range(u16, u16),
    /// Whichever number a pod gives this name.
    Named(String),
}

pub(super) const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];
const DEFAULT_PROTOCOL: &str = "TCP";
const EVERY_NUMBER: Numbers = Numbers::Range(1, u16::MAX);
/// Kubernetes' limit on the length of a port's name.
const MAX_NAME: usize = 15;

impl Port {
    /// The hint for text that [`Self::parse`] refuses.
    pub const SYNTAX: &str =
        "write a pod's port as 8000, 53/udp, 9000/sctp, 8000-8100 or its name, such as http";

    pub fn parse(text: &str) -> Option<Self> {
        let (numbers, protocol) = text.split_once('/').unwrap_or((text, DEFAULT_PROTOCOL));
        let protocol = PROTOCOLS
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(protocol))?;
        let numbers = Numbers::parse(numbers)?;
        Some(Self { protocol, numbers })
    }

    /// The ports of a NetworkPolicy's rule. A rule that lists none allows all of them.
    pub fn of_rule(rule: &Value) -> Vec<Self> {
        let listed = rule["ports"].items();
        if listed.is_empty() {
            return PROTOCOLS.into_iter().map(Self::every).collect();
        }
        listed.iter().map(Self::from_value).collect()
    }

    /// A number or a name, with the `protocol` that stands beside it in a manifest.
    pub fn of(port: &Value, protocol: &Value) -> Option<Self> {
        let is_given =
            port_number(port).is_some_and(|number| number > 0) || !port.text().is_empty();
        is_given.then(|| Self::from_value(&json!({"port": port, "protocol": protocol})))
    }

    pub fn tcp(number: u16) -> Self {
        Self {
            protocol: DEFAULT_PROTOCOL,
            numbers: Numbers::Range(number, number),
        }
    }

    fn every(protocol: &'static str) -> Self {
        Self {
            protocol,
            numbers: EVERY_NUMBER,
        }
    }

    /// Reads one item of a rule's `ports`. As in Kubernetes, the protocol defaults to TCP, and an
    /// item with no port means every port.
    fn from_value(listed: &Value) -> Self {
        let protocol = PROTOCOLS
            .into_iter()
            .find(|known| listed["protocol"] == *known)
            .unwrap_or(DEFAULT_PROTOCOL);

        let numbers = if let Some(first) = port_number(&listed["port"]) {
            Numbers::Range(first, port_number(&listed["endPort"]).unwrap_or(first))
        } else if let Some(name) = listed["port"].as_str() {
            Numbers::Named(name.to_owned())
        } else {
            EVERY_NUMBER
        };
        Self { protocol, numbers }
    }

    /// As one item of a rule's `ports`.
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

    /// Whether opening this port surely opens all of `other`.
    pub fn covers(&self, other: &Self) -> bool {
        if self.protocol != other.protocol {
            return false;
        }
        match (&self.numbers, &other.numbers) {
            (Numbers::Range(first, last), Numbers::Range(other_first, other_last)) => {
                first <= other_first && other_last <= last
            }
            // A name stands for a number that only the pod knows.
            (ours, theirs) => *ours == EVERY_NUMBER || ours == theirs,
        }
    }

    /// Whether one is a name and the other has numbers, so that only the pod knows if they meet.
    pub fn may_be(&self, other: &Self) -> bool {
        self.protocol == other.protocol && self.is_named() != other.is_named()
    }

    /// Whether it is every port of its protocol.
    pub fn is_every(&self) -> bool {
        self.numbers == EVERY_NUMBER
    }

    /// As people write it in a spec: `8000`, `53/udp`.
    pub fn short(&self) -> String {
        self.to_string().trim_end_matches("/tcp").to_owned()
    }

    /// A rule's ports in words.
    pub fn describe(ports: &[Self]) -> String {
        let are_whole_protocols = ports.iter().all(Self::is_every);
        if are_whole_protocols && ports.len() == PROTOCOLS.len() {
            return "any port".to_owned();
        }
        let ports: Vec<String> = ports.iter().map(Self::to_string).collect();
        ports.join(", ")
    }
}

impl Numbers {
    fn parse(text: &str) -> Option<Self> {
        if text.contains(|letter: char| letter.is_ascii_lowercase()) {
            if text.len() > MAX_NAME || !names::is_dns_label(text) || text.contains("--") {
                return None;
            }
            return Some(Self::Named(text.to_owned()));
        }

        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let (first, last) = (first.parse::<u16>().ok()?, last.parse::<u16>().ok()?);
        if first == 0 || first > last {
            return None;
        }
        Some(Self::Range(first, last))
    }
}

fn port_number(value: &Value) -> Option<u16> {
    value.as_u64()?.try_into().ok()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kube::random;

    fn port(text: &str) -> Port {
        Port::parse(text).unwrap()
    }

    #[test]
    fn refuses_what_the_api_server_would() {
        let numbers = ["", "0", "65536", "90-80", "80-", "80/icmp"];
        let names = ["HTTP", "-http", "a--b", "sixteen-letters1"];
        for text in numbers.into_iter().chain(names) {
            assert_eq!(Port::parse(text), None, "{text}");
        }
    }

    #[test]
    fn a_rule_with_no_ports_opens_every_port() {
        let open = Port::of_rule(&json!({}));
        assert_eq!(Port::describe(&open), "any port");
        for single in random::all_single_ports() {
            assert!(open.iter().any(|open| open.covers(&single)), "{single}");
        }
    }

    #[test]
    fn a_name_and_a_number_are_never_taken_for_each_other() {
        assert!(!port("http").covers(&port("80")));
        assert!(!port("1-1024").covers(&port("http")));
    }

    #[test]
    fn a_port_survives_being_printed_and_being_put_in_a_rule() {
        for mut rng in random::cases() {
            let original = random::port(&mut rng);
            assert_eq!(port(&original.to_string()), original);

            let rule = json!({"ports": [original.to_value()]});
            assert_eq!(Port::of_rule(&rule), [original]);
        }
    }

    #[test]
    fn a_port_covers_another_exactly_when_it_covers_each_port_in_it() {
        let singles = random::all_single_ports();
        for mut rng in random::cases() {
            let (wide, narrow) = (random::port(&mut rng), random::port(&mut rng));

            let mut in_narrow = singles.iter().filter(|single| narrow.covers(single));
            let covers_each = in_narrow.all(|single| wide.covers(single));
            assert_eq!(wide.covers(&narrow), covers_each, "{wide} {narrow}");
        }
    }
}
