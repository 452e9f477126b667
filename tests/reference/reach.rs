//! `zonegen reach` and network-config-analyzer give the same answers on random sets of policies.
//!
//! Named ports are left out: the analyser resolves them from the pod, which zonegen never sees.

use std::net::IpAddr;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Sandbox, run};
use crate::tools::stream;

const ENVIRONMENTS: [&str; 3] = ["dev", "test", "prod"];
const POD_LABELS: [(&str, &[&str]); 2] =
    [("app", &["api", "web", "db"]), ("tier", &["front", "back"])];
const NAMESPACE_LABELS: [(&str, &[&str]); 2] = [
    (
        "kubernetes.io/metadata.name",
        &["shop-dev", "shop-test", "shop-prod", "kube-system"],
    ),
    ("team", &["red", "blue"]),
];
const PROTOCOLS: [&str; 3] = ["TCP", "UDP", "SCTP"];
const PORTS: [u16; 8] = [53, 79, 80, 81, 85, 90, 91, 65535];
/// Each with ranges that may be left out of it.
const BLOCKS: [(&str, [&str; 2]); 4] = [
    ("0.0.0.0/0", ["192.0.2.0/24", "198.51.100.7/32"]),
    ("192.0.2.0/24", ["192.0.2.128/25", "192.0.2.0/31"]),
    ("::/0", ["2001:db8::/32", "2001:db8:1::/48"]),
    ("2001:db8::/32", ["2001:db8:1::/48", "2001:db8::1/128"]),
];
const ADDRESSES: &str =
    "192.0.2.1 192.0.2.127 192.0.2.128 198.51.100.7 203.0.113.9 2001:db8::1 2001:db8:1::5 3fff::1";

fn some<T>(random: &mut Rng, most: usize, mut make: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    (0..random.usize(1..=most)).map(|_| make(random)).collect()
}

fn selector(random: &mut Rng, labels: &[(&str, &[&str])]) -> Value {
    let mut selector = json!({});
    if random.u8(..3) == 0 {
        let (key, values) = random.choice(labels).unwrap();
        selector["matchLabels"] = json!({*key: random.choice(*values)});
    }
    if random.bool() {
        let expression = |random: &mut Rng| {
            let (key, values) = random.choice(labels).unwrap();
            match random
                .choice(["In", "NotIn", "NotIn", "Exists", "DoesNotExist"])
                .unwrap()
            {
                operator @ ("In" | "NotIn") => {
                    let values = some(random, 2, |random| random.choice(*values));
                    json!({"key": key, "operator": operator, "values": values})
                }
                operator => json!({"key": key, "operator": operator}),
            }
        };
        selector["matchExpressions"] = some(random, 2, expression).into();
    }
    selector
}

fn peer(random: &mut Rng) -> Value {
    match random.u8(..4) {
        0 => json!({"podSelector": selector(random, &POD_LABELS)}),
        1 => json!({"namespaceSelector": selector(random, &NAMESPACE_LABELS)}),
        2 => {
            let namespaces = selector(random, &NAMESPACE_LABELS);
            json!({"namespaceSelector": namespaces, "podSelector": selector(random, &POD_LABELS)})
        }
        _ => {
            let (cidr, holes) = random.choice(BLOCKS).unwrap();
            json!({"ipBlock": {"cidr": cidr, "except": holes.into_iter().filter(|_| random.bool()).collect::<Value>()}})
        }
    }
}

fn port(random: &mut Rng) -> Value {
    let mut port = random
        .choice([
            json!({"port": 80}),
            json!({"port": 53}),
            json!({"port": 80, "endPort": 90}),
            json!({}),
        ])
        .unwrap();
    if port == json!({}) || random.bool() {
        port["protocol"] = random.choice(PROTOCOLS).into();
    }
    port
}

fn policy(random: &mut Rng, name: String, namespace: &str) -> Value {
    let mut spec = json!({"podSelector": selector(random, &POD_LABELS)});
    for (rules, peers) in [("ingress", "from"), ("egress", "to")] {
        let rule = |random: &mut Rng| {
            let mut rule = json!({});
            if random.u8(..8) > 0 {
                rule[peers] = some(random, 2, peer).into();
            }
            if random.u8(..4) > 0 {
                rule["ports"] = some(random, 2, port).into();
            }
            rule
        };
        if random.u8(..5) > 0 {
            spec[rules] = some(random, 2, rule).into();
        }
    }
    // With no list, the rules decide. The analyser refuses rules of a type that is not listed.
    if random.bool() {
        let is_listed = |name: &&str| spec.get(name.to_lowercase()).is_some() || random.bool();
        spec["policyTypes"] = ["Ingress", "Egress"]
            .into_iter()
            .filter(is_listed)
            .collect();
    }
    let metadata = json!({"name": name, "namespace": namespace});
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata, "spec": spec})
}

/// One end of a connection, by the name that each tool knows it by.
struct End {
    ours: String,
    theirs: String,
}

/// Three environments with random labels and policies beside the generated ones, and a few pods in each.
fn random_zone(random: &mut Rng) -> (Sandbox, Vec<End>) {
    let settings = |random: &mut Rng, name| {
        format!(
            "{{overlays: [{name}], network: {{sameNamespace: {}}}}}",
            random.u8(..4) == 0
        )
    };
    let [dev, test, prod] = ENVIRONMENTS.map(|name| settings(random, name));
    let sandbox = Sandbox::bare(&format!("{dev}\n      test: {test}\n      prod: {prod}"));
    let mut pods = vec![(
        "ns/kube-system".to_owned(),
        "kube-system".to_owned(),
        json!({"k8s-app": "kube-dns"}),
    )];
    for name in ENVIRONMENTS {
        let namespace = format!("shop-{name}");
        let team = random
            .choice(["{team: red}", "{team: blue}", "{other: label}"])
            .unwrap();
        sandbox.write(
            &format!("overlays/{name}/overlay.yaml"),
            format!("resources: [policies.yaml]\nlabels: [pairs: {team}]"),
        );
        let policies: Vec<Value> = (0..4)
            .map(|index| policy(random, format!("random-{index}"), &namespace))
            .collect();
        sandbox.write(&format!("overlays/{name}/policies.yaml"), stream(&policies));
        for _ in 0..3 {
            let labels = POD_LABELS.iter().filter_map(|(key, values)| {
                Some((*key, *values.get(random.usize(..=values.len()))?))
            });
            pods.push((
                format!("shop/{name}"),
                namespace.clone(),
                Value::Object(labels.map(|(key, it)| (key.into(), it.into())).collect()),
            ));
        }
    }
    sandbox.run(&["build"]).ok();

    let system =
        json!({"name": "kube-system", "labels": {"kubernetes.io/metadata.name": "kube-system"}});
    let mut cluster = vec![json!({"apiVersion": "v1", "kind": "Namespace", "metadata": system})];
    for name in ENVIRONMENTS {
        let folder = format!("environments/shop/main/{name}/namespace");
        for file in sandbox
            .path(&format!("out/acme/zone-acme/{folder}"))
            .read_dir()
            .unwrap()
        {
            cluster.extend(
                sandbox.built(&format!("{folder}/{}", file.unwrap().file_name().display())),
            );
        }
    }
    for namespace in cluster.iter_mut().filter(|it| it["kind"] == "Namespace") {
        namespace["metadata"]["labels"]["kubernetes.io/metadata.name"] =
            namespace["metadata"]["name"].clone();
    }
    let mut ends: Vec<End> = ADDRESSES
        .split(' ')
        .map(|it| End {
            ours: it.into(),
            theirs: it.into(),
        })
        .collect();
    for (index, (place, namespace, labels)) in pods.into_iter().enumerate() {
        let pairs: Vec<String> = labels
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, it)| format!("{key}={}", it.as_str().unwrap()))
            .collect();
        ends.push(End {
            ours: format!("{place}:{}", pairs.join(",")),
            theirs: format!("{namespace}/pod-{index}"),
        });
        let metadata =
            json!({"name": format!("pod-{index}"), "namespace": namespace, "labels": labels});
        let spec = json!({"containers": [{"name": "main"}]});
        cluster
            .push(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}));
    }
    sandbox.write("cluster.yaml", stream(&cluster));
    (sandbox, ends)
}

/// Reads lines such as `192.0.2.0-192.0.2.127 => shop-dev/pod-1 : {protocols:TCP,UDP,dst_ports:53,80-90}`.
fn map_allows(map: &str, from: &End, to: &End, protocol: &str, port: u16) -> bool {
    let is = |peers: &str, end: &End| match (
        end.theirs.parse::<IpAddr>(),
        peers.split_once('-').unwrap_or((peers, peers)),
    ) {
        (Ok(address), (first, last)) => first
            .parse()
            .ok()
            .zip(last.parse().ok())
            .is_some_and(|(first, last): (IpAddr, IpAddr)| (first..=last).contains(&address)),
        (Err(_), _) => peers == end.theirs,
    };
    let has_port = |range: &str| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        (first.parse().unwrap()..=last.parse().unwrap()).contains(&port)
    };
    let covers = |connections: &str| {
        let Some(listed) = connections
            .strip_prefix("{protocols:")
            .and_then(|it| it.strip_suffix('}'))
        else {
            assert_eq!(connections, "All connections");
            return true;
        };
        let (protocols, ports) = listed
            .split_once(",dst_ports:")
            .unwrap_or((listed, "1-65535"));
        let is_listed = protocols.split([',', ' ']).any(|it| it == protocol);
        is_listed != protocols.starts_with("all but") && ports.split(',').any(has_port)
    };
    let lines = map.lines().filter_map(|line| {
        Some((
            line.split_once(" => ")?.0,
            line.split_once(" => ")?.1.split_once(" : ")?,
        ))
    });
    lines
        .filter(|(source, (target, _))| is(source, from) && is(target, to))
        .any(|(_, (_, connections))| covers(connections))
}

#[test]
#[ignore = "needs nca"]
fn reach_agrees_with_an_independent_analyser() {
    const OF_EACH_ANSWER: usize = 30;
    for seed in 0..12 {
        let mut random = Rng::with_seed(seed);
        let (sandbox, ends) = random_zone(&mut random);
        let arguments = "--connectivity -r cluster.yaml -o txt_no_fw_rules --output_endpoints pods --print_ipv6";
        let map = run(sandbox.command("nca").args(arguments.split(' ')), b"")
            .ok()
            .stdout;

        // Most connections are denied, so questions are drawn until both answers have had their share.
        let mut asked = [0; 2];
        for _ in 0..5000 {
            let [from, to] = [(); 2].map(|()| random.choice(&ends).unwrap());
            let (protocol, port) = (
                random.choice(PROTOCOLS).unwrap(),
                random.choice(PORTS).unwrap(),
            );
            if from.theirs == to.theirs
                || !(from.ours.starts_with("shop/") || to.ours.starts_with("shop/"))
            {
                continue;
            }
            let is_allowed = map_allows(&map, from, to, protocol, port);
            if asked[usize::from(is_allowed)] < OF_EACH_ANSWER {
                asked[usize::from(is_allowed)] += 1;
                let ours =
                    sandbox.run(&["reach", &from.ours, &to.ours, &format!("{port}/{protocol}")]);
                let wanted = Some(if is_allowed { 0 } else { 3 });
                assert_eq!(
                    ours.code,
                    wanted,
                    "seed {seed}: {}{}\n{}",
                    ours.stdout,
                    ours.stderr,
                    sandbox.read("cluster.yaml")
                );
            }
            if asked == [OF_EACH_ANSWER; 2] {
                break;
            }
        }
        assert_eq!(asked, [OF_EACH_ANSWER; 2], "seed {seed}:\n{map}");
    }
}
