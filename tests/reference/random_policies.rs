//! Random NetworkPolicies, over so few labels, ports and addresses that they often overlap.

use fastrand::Rng;
use serde_json::{Value, json};

/// A label's key, and the values that it may have.
pub struct Label {
    pub key: &'static str,
    pub values: &'static [&'static str],
}

pub const POD_LABELS: &[Label] = &[
    Label {
        key: "app",
        values: &["api", "web", "db"],
    },
    Label {
        key: "tier",
        values: &["front", "back"],
    },
];

const NAMESPACE_LABELS: &[Label] = &[
    Label {
        key: "kubernetes.io/metadata.name",
        values: &["shop-dev", "shop-test", "shop-prod", "kube-system"],
    },
    Label {
        key: "team",
        values: &["red", "blue"],
    },
];

pub const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];

/// A range of addresses, and the ranges that may be left out of it.
struct Block {
    cidr: &'static str,
    holes: [&'static str; 2],
}

const BLOCKS: &[Block] = &[
    Block {
        cidr: "0.0.0.0/0",
        holes: ["192.0.2.0/24", "198.51.100.7/32"],
    },
    Block {
        cidr: "192.0.2.0/24",
        holes: ["192.0.2.128/25", "192.0.2.0/31"],
    },
    Block {
        cidr: "::/0",
        holes: ["2001:db8::/32", "2001:db8:1::/48"],
    },
    Block {
        cidr: "2001:db8::/32",
        holes: ["2001:db8:1::/48", "2001:db8::1/128"],
    },
];

/// True one time in `times`.
pub fn one_in(random: &mut Rng, times: u8) -> bool {
    random.u8(..times) == 0
}

/// A list of one or two things.
fn one_or_two(random: &mut Rng, mut make: impl FnMut(&mut Rng) -> Value) -> Value {
    let length = random.usize(1..=2);
    (0..length).map(|_| make(random)).collect()
}

pub fn random_policy(random: &mut Rng, name: &str, namespace: &str) -> Value {
    let mut spec = json!({"podSelector": selector(random, POD_LABELS)});
    if !one_in(random, 5) {
        spec["ingress"] = one_or_two(random, |random| rule(random, "from"));
    }
    if !one_in(random, 5) {
        spec["egress"] = one_or_two(random, |random| rule(random, "to"));
    }
    // With no list of types, the rules decide.
    if random.bool() {
        spec["policyTypes"] = policy_types(random, &spec);
    }

    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": name, "namespace": namespace},
        "spec": spec,
    })
}

/// A type that has rules is always listed, since the analyser refuses the policy otherwise.
fn policy_types(random: &mut Rng, spec: &Value) -> Value {
    let mut types = Vec::new();
    if spec.get("ingress").is_some() || random.bool() {
        types.push("Ingress");
    }
    if spec.get("egress").is_some() || random.bool() {
        types.push("Egress");
    }
    json!(types)
}

/// `peers_field` is `from` or `to`.
fn rule(random: &mut Rng, peers_field: &str) -> Value {
    let mut rule = json!({});
    if !one_in(random, 8) {
        rule[peers_field] = one_or_two(random, peer);
    }
    if !one_in(random, 4) {
        rule["ports"] = one_or_two(random, port);
    }
    rule
}

fn peer(random: &mut Rng) -> Value {
    match random.u8(..4) {
        0 => json!({"podSelector": selector(random, POD_LABELS)}),
        1 => json!({"namespaceSelector": selector(random, NAMESPACE_LABELS)}),
        2 => json!({
            "namespaceSelector": selector(random, NAMESPACE_LABELS),
            "podSelector": selector(random, POD_LABELS),
        }),
        _ => json!({"ipBlock": ip_block(random)}),
    }
}

fn ip_block(random: &mut Rng) -> Value {
    let block = random.choice(BLOCKS).unwrap();
    let mut except = Vec::new();
    for hole in block.holes {
        if random.bool() {
            except.push(hole);
        }
    }
    json!({"cidr": block.cidr, "except": except})
}

fn port(random: &mut Rng) -> Value {
    let every_port = json!({});
    let choices = [
        json!({"port": 80}),
        json!({"port": 53}),
        json!({"port": 80, "endPort": 90}),
        every_port.clone(),
    ];
    let mut port = random.choice(choices).unwrap();
    if port == every_port || random.bool() {
        port["protocol"] = json!(random.choice(PROTOCOLS));
    }
    port
}

fn selector(random: &mut Rng, labels: &[Label]) -> Value {
    let mut selector = json!({});
    if one_in(random, 3) {
        let label = random.choice(labels).unwrap();
        selector["matchLabels"] = json!({label.key: random.choice(label.values)});
    }
    if random.bool() {
        selector["matchExpressions"] = one_or_two(random, |random| expression(random, labels));
    }
    selector
}

fn expression(random: &mut Rng, labels: &[Label]) -> Value {
    let label = random.choice(labels).unwrap();
    let operators = ["In", "NotIn", "NotIn", "Exists", "DoesNotExist"];
    let operator = random.choice(operators).unwrap();

    let mut expression = json!({"key": label.key, "operator": operator});
    if operator == "In" || operator == "NotIn" {
        expression["values"] = one_or_two(random, |random| json!(random.choice(label.values)));
    }
    expression
}
