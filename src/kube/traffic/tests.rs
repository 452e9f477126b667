//! Worked examples of the API's rules, then laws that hold for any policies.

use fastrand::Rng;
use serde_json::{Value, json};

use super::Direction::{Egress, Ingress};
use super::*;
use crate::kube::{NAMESPACE_NAME, random};

fn policy(spec: Value) -> Value {
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "spec": spec})
}

/// A policy for every pod of its namespace.
fn egress_policy(rules: &[Value]) -> Value {
    policy(json!({"podSelector": {}, "policyTypes": ["Egress"], "egress": rules}))
}

fn pod(namespace: &str, labels: Labels) -> Pod {
    Pod {
        namespace_labels: json!({NAMESPACE_NAME: namespace}).to_labels(),
        labels,
    }
}

fn host(address: &str) -> Endpoint {
    Endpoint::Host(address.parse().unwrap())
}

/// A connection from a pod in the namespace `shop`.
#[derive(Debug)]
struct Connection {
    to: Endpoint,
    port: Port,
}

impl Connection {
    fn new(to: Endpoint, port: &str) -> Self {
        let port = Port::parse(port).unwrap();
        Self { to, port }
    }

    fn verdict(&self, policies: &[&Value]) -> Verdict {
        let from = pod("shop", Labels::new());
        judge(policies, &from, Egress, &self.to, &self.port)
    }

    fn is_allowed_by(&self, policies: &[&Value]) -> bool {
        matches!(self.verdict(policies), Verdict::Allowed { .. })
    }
}

#[test]
fn with_no_policy_types_egress_is_isolated_only_by_egress_rules() {
    let bare = policy(json!({"podSelector": {}}));
    assert!(isolates(&bare, &Labels::new(), Ingress));
    assert!(!isolates(&bare, &Labels::new(), Egress));

    let with_rule = policy(json!({"podSelector": {}, "egress": [{}]}));
    assert!(isolates(&with_rule, &Labels::new(), Ingress));
    assert!(isolates(&with_rule, &Labels::new(), Egress));
}

#[test]
fn a_namesake_in_another_group_is_not_read() {
    let mut calico = egress_policy(&[json!({})]);
    calico["apiVersion"] = "projectcalico.org/v3".into();

    let connection = Connection::new(host("192.0.2.1"), "443");
    assert_eq!(connection.verdict(&[&calico]), Verdict::Unisolated);
}

#[test]
fn a_denial_names_the_policy_that_has_no_rules() {
    let dns = egress_policy(&[json!({"ports": [{"port": 53}]})]);
    let deny = policy(json!({"podSelector": {}, "policyTypes": ["Egress"]}));

    let connection = Connection::new(host("192.0.2.1"), "443");
    assert_eq!(
        connection.verdict(&[&dns, &deny]),
        Verdict::Denied { policy: 1 }
    );
    assert_eq!(
        connection.verdict(&[&deny, &dns]),
        Verdict::Denied { policy: 0 }
    );
}

#[test]
fn a_pod_selector_alone_means_the_same_namespace() {
    let local = egress_policy(&[json!({"to": [{"podSelector": {}}]})]);
    let to_pod_in = |namespace| Connection::new(Endpoint::Pod(pod(namespace, Labels::new())), "80");

    assert!(to_pod_in("shop").is_allowed_by(&[&local]));
    assert!(!to_pod_in("blog").is_allowed_by(&[&local]));
}

#[test]
fn a_block_allows_its_hosts_but_for_its_exceptions() {
    let block = json!({"ipBlock": {"cidr": "0.0.0.0/0", "except": ["10.0.0.0/8"]}});
    let internet = egress_policy(&[json!({"to": [block]})]);
    let reaches = |to| Connection::new(to, "443").is_allowed_by(&[&internet]);

    assert!(reaches(host("192.0.2.1")));
    assert!(!reaches(host("10.1.2.3")));
    assert!(!reaches(host("2001:db8::1")));
    assert!(!reaches(Endpoint::Pod(pod("shop", Labels::new()))));
}

#[test]
fn cilium_knows_the_api_server_by_its_entity() {
    let rule = json!({
        "toEntities": ["kube-apiserver"],
        "toPorts": [{"ports": [{"port": "6443", "protocol": "TCP"}]}],
    });
    let cilium = json!({
        "apiVersion": "cilium.io/v2",
        "kind": "CiliumNetworkPolicy",
        "spec": {"endpointSelector": {}, "egress": [rule]},
    });

    assert!(Connection::new(Endpoint::CiliumApiServer, "6443").is_allowed_by(&[&cilium]));
    assert!(!Connection::new(Endpoint::CiliumApiServer, "443").is_allowed_by(&[&cilium]));
    assert!(!Connection::new(host("192.0.2.10"), "6443").is_allowed_by(&[&cilium]));
}

#[test]
fn cilium_has_words_for_any_protocol_and_any_port() {
    for listed in [
        json!({"port": "53", "protocol": "ANY"}),
        json!({"port": "53"}),
        json!({"port": "0", "protocol": "UDP"}),
    ] {
        let open = cilium::ports(&json!({"toPorts": [{"ports": [listed]}]}));
        let lookup = Port::parse("53/udp").unwrap();
        assert!(open.iter().any(|port| port.covers(&lookup)), "{listed}");
    }
}

#[test]
fn adding_a_rule_never_denies_a_connection() {
    for mut rng in random::cases() {
        let mut rules = random::up_to(&mut rng, 2, any_rule);
        let before = egress_policy(&rules);
        rules.insert(rng.usize(..=rules.len()), any_rule(&mut rng));
        let after = egress_policy(&rules);

        for connection in some_connections(&mut rng) {
            if connection.is_allowed_by(&[&before]) {
                assert!(
                    connection.is_allowed_by(&[&after]),
                    "{after} {connection:?}"
                );
            }
        }
    }
}

#[test]
fn policies_together_allow_just_what_one_of_them_allows() {
    for mut rng in random::cases() {
        let (first, second) = (any_policy(&mut rng), any_policy(&mut rng));
        for connection in some_connections(&mut rng) {
            let apart = connection.is_allowed_by(&[&first]) || connection.is_allowed_by(&[&second]);
            let together = connection.is_allowed_by(&[&first, &second]);
            assert_eq!(together, apart, "{first} {second} {connection:?}");
        }
    }
}

/// `diff` and `hook-late-policy` find new openings with `ports_beyond`, so it must miss none.
#[test]
fn a_connection_that_only_the_new_policy_allows_is_on_a_port_beyond_the_old() {
    for mut rng in random::cases() {
        let (old, new) = (any_policy(&mut rng), any_policy(&mut rng));
        let old_flows = flows(&old);
        let beyond: Vec<Port> = flows(&new)
            .iter()
            .flat_map(|flow| flow.ports_beyond(old_flows.iter()))
            .collect();

        for connection in some_connections(&mut rng) {
            if connection.is_allowed_by(&[&new]) && !connection.is_allowed_by(&[&old]) {
                let is_reported = beyond.iter().any(|port| port.covers(&connection.port));
                assert!(is_reported, "{old} {new} {connection:?}");
            }
        }
    }
}

#[test]
fn a_policy_has_no_port_beyond_itself() {
    for mut rng in random::cases() {
        let policy = any_policy(&mut rng);
        let flows = flows(&policy);
        for flow in &flows {
            assert_eq!(flow.ports_beyond(flows.iter()), [], "{policy}");
        }
    }
}

fn any_policy(rng: &mut Rng) -> Value {
    egress_policy(&random::up_to(rng, 2, any_rule))
}

fn any_rule(rng: &mut Rng) -> Value {
    json!({
        "to": random::up_to(rng, 2, any_peer),
        "ports": random::up_to(rng, 2, |rng| random::port(rng).to_value()),
    })
}

fn any_peer(rng: &mut Rng) -> Value {
    match rng.u8(..4) {
        0 => json!({"podSelector": random::selector(rng)}),
        1 => json!({
            "namespaceSelector": random::selector(rng),
            "podSelector": random::selector(rng),
        }),
        _ => {
            let cidr = random::pick(rng, &["10.0.0.0/8", "10.1.0.0/16"]);
            let holes = ["10.1.0.0/17", "10.1.1.0/24"];
            let except = random::up_to(rng, 1, |rng| random::pick(rng, &holes));
            json!({"ipBlock": {"cidr": cidr, "except": except}})
        }
    }
}

/// To each address that [`any_peer`] can tell apart, and to a pod in each of two namespaces.
fn some_connections(rng: &mut Rng) -> Vec<Connection> {
    let addresses = [
        "10.1.1.1",
        "10.1.2.1",
        "10.1.200.1",
        "10.2.0.1",
        "192.0.2.1",
    ];
    let mut endpoints: Vec<Endpoint> = addresses.into_iter().map(host).collect();
    for namespace in ["shop", "blog"] {
        let mut remote = pod(namespace, random::labels(rng));
        remote.namespace_labels.extend(random::labels(rng));
        endpoints.push(Endpoint::Pod(remote));
    }

    let ports = random::all_single_ports();
    let mut connections = Vec::new();
    for to in endpoints {
        let port = ports[rng.usize(..ports.len())].clone();
        connections.push(Connection { to, port });
    }
    connections
}
