//! `zonegen reach` and network-config-analyzer give the same answers on random sets of policies.
//!
//! Named ports are left out: the analyser resolves them from the pod, which zonegen never sees.

use std::collections::BTreeMap;

use fastrand::Rng;
use indoc::formatdoc;
use serde_json::{Value, json};

use crate::analyser::{Connection, ConnectivityMap};
use crate::manifests::stream;
use crate::random_policies::{POD_LABELS, PROTOCOLS, one_in, random_policy};
use crate::support::Sandbox;

const ENVIRONMENTS: [&str; 3] = ["dev", "test", "prod"];

// The ports and addresses to ask about lie on either side of the random policies' range limits.
const PORTS: [u16; 8] = [53, 79, 80, 81, 85, 90, 91, 65535];
const ADDRESSES: [&str; 8] = [
    "192.0.2.1",
    "192.0.2.127",
    "192.0.2.128",
    "198.51.100.7",
    "203.0.113.9",
    "2001:db8::1",
    "2001:db8:1::5",
    "3fff::1",
];

/// What the analyser reads.
const CLUSTER_FILE: &str = "cluster.yaml";

// The exit codes of `zonegen reach`.
const ALLOWED: i32 = 0;
const DENIED: i32 = 3;
const UNKNOWN: i32 = 4;

#[test]
#[ignore = "needs nca"]
fn reach_agrees_with_an_independent_analyser() {
    for seed in 0..12 {
        assert_agreement_on_a_random_zone(seed);
    }
}

fn assert_agreement_on_a_random_zone(seed: u64) {
    const OF_EACH_ANSWER: usize = 30;

    let mut random = Rng::with_seed(seed);
    let (sandbox, pods) = random_zone(&mut random);
    let cluster = stream(&cluster_objects(&sandbox, &pods));
    sandbox.write(CLUSTER_FILE, &cluster);
    let map = ConnectivityMap::of_cluster(&sandbox, CLUSTER_FILE);

    let mut ends: Vec<End> = ADDRESSES.into_iter().map(End::at_address).collect();
    ends.extend(pods.iter().map(End::at_pod));

    // Most connections are denied, so questions are drawn until each answer has had its share.
    let mut still_wanted = BTreeMap::from([(ALLOWED, OF_EACH_ANSWER), (DENIED, OF_EACH_ANSWER)]);
    for _ in 0..5000 {
        let from = random.choice(&ends).unwrap();
        let to = random.choice(&ends).unwrap();
        let protocol = random.choice(PROTOCOLS).unwrap();
        let port = random.choice(PORTS).unwrap();
        let concerns_the_zone = from.is_in_the_zone() || to.is_in_the_zone();
        if from == to || !concerns_the_zone {
            continue;
        }

        let is_allowed = map.allows(&Connection {
            from: &from.for_analyser,
            to: &to.for_analyser,
            protocol,
            port,
        });
        let theirs = if is_allowed { ALLOWED } else { DENIED };
        if still_wanted[&theirs] == 0 {
            continue;
        }

        let traffic = format!("{port}/{protocol}");
        let ours = sandbox.run(&["reach", &from.for_zonegen, &to.for_zonegen, &traffic]);
        // The analyser takes an address range to hold no pod. On a real network it may.
        let hangs_on_an_address = ours
            .stdout
            .contains("does not know the other pod's address");
        // It is also given the labels of kube-system, which no zone declares.
        let leaves_the_zone = !from.is_in_the_zone() || !to.is_in_the_zone();
        let hangs_on_labels = leaves_the_zone && ours.stdout.contains("namespace's labels");
        if ours.code == Some(UNKNOWN) && (hangs_on_labels || (hangs_on_an_address && !is_allowed)) {
            continue;
        }
        assert_eq!(
            ours.code,
            Some(theirs),
            "seed {seed}: {}{}\n{cluster}",
            ours.stdout,
            ours.stderr
        );

        *still_wanted.get_mut(&theirs).unwrap() -= 1;
        if still_wanted[&ALLOWED] == 0 && still_wanted[&DENIED] == 0 {
            return;
        }
    }
    panic!("seed {seed} has too few of one answer:\n{}", map.text);
}

struct Pod {
    name: String,
    namespace: String,
    /// The namespace as `zonegen reach` names it: `shop/dev`, or `ns/kube-system`.
    place: String,
    labels: BTreeMap<&'static str, &'static str>,
}

/// One end of a connection, by the name that each tool knows it by.
#[derive(PartialEq)]
struct End {
    for_zonegen: String,
    for_analyser: String,
}

impl End {
    fn at_address(address: &str) -> Self {
        Self {
            for_zonegen: address.to_owned(),
            for_analyser: address.to_owned(),
        }
    }

    fn at_pod(pod: &Pod) -> Self {
        let mut labels = Vec::new();
        for (key, value) in &pod.labels {
            labels.push(format!("{key}={value}"));
        }
        Self {
            for_zonegen: format!("{}:{}", pod.place, labels.join(",")),
            for_analyser: format!("{}/{}", pod.namespace, pod.name),
        }
    }

    fn is_in_the_zone(&self) -> bool {
        self.for_zonegen.starts_with("shop/")
    }
}

/// Builds three environments, with random labels and policies beside the generated ones. The pods
/// are the cluster's DNS, and three in each environment.
fn random_zone(random: &mut Rng) -> (Sandbox, Vec<Pod>) {
    let sandbox = Sandbox::without_environments();
    for environment in ENVIRONMENTS {
        let same_namespace = one_in(random, 4);
        let settings = formatdoc! {"
            overlays: [{environment}]
            network:
              sameNamespace: {same_namespace}
        "};
        sandbox.add_environment(environment, &settings);
    }

    let mut pods = vec![Pod {
        name: "pod-0".to_owned(),
        namespace: "kube-system".to_owned(),
        place: "ns/kube-system".to_owned(),
        labels: BTreeMap::from([("k8s-app", "kube-dns")]),
    }];
    for environment in ENVIRONMENTS {
        write_random_overlay(&sandbox, random, environment);
        for _ in 0..3 {
            pods.push(Pod {
                name: format!("pod-{}", pods.len()),
                namespace: format!("shop-{environment}"),
                place: format!("shop/{environment}"),
                labels: random_pod_labels(random),
            });
        }
    }

    sandbox.run(&["build"]).ok();
    (sandbox, pods)
}

/// Writes an overlay that labels the environment's namespace, and adds four policies to it.
fn write_random_overlay(sandbox: &Sandbox, random: &mut Rng, environment: &str) {
    let labels = ["team: red", "team: blue", "other: label"];
    let label = random.choice(labels).unwrap();
    let overlay = formatdoc! {"
        resources: [policies.yaml]
        labels:
          - pairs:
              {label}
    "};

    let namespace = format!("shop-{environment}");
    let policies: Vec<Value> = (0..4)
        .map(|index| random_policy(random, &format!("random-{index}"), &namespace))
        .collect();

    let folder = format!("overlays/{environment}");
    sandbox.write(&format!("{folder}/overlay.yaml"), overlay);
    sandbox.write(&format!("{folder}/policies.yaml"), stream(&policies));
}

fn random_pod_labels(random: &mut Rng) -> BTreeMap<&'static str, &'static str> {
    let mut labels = BTreeMap::new();
    for label in POD_LABELS {
        // An index past the last value leaves the label out.
        let index = random.usize(..=label.values.len());
        if let Some(value) = label.values.get(index) {
            labels.insert(label.key, *value);
        }
    }
    labels
}

/// What a cluster would hold, with the built zone and these pods in it.
fn cluster_objects(sandbox: &Sandbox, pods: &[Pod]) -> Vec<Value> {
    let mut objects = vec![json!({
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": "kube-system"},
    })];
    for environment in ENVIRONMENTS {
        let folder = format!("environments/shop/main/{environment}/namespace");
        let on_disk = sandbox.path("out/acme/zone-acme").join(&folder);
        for file in on_disk.read_dir().unwrap() {
            let file_name = file.unwrap().file_name();
            objects.extend(sandbox.built(&format!("{folder}/{}", file_name.display())));
        }
    }

    // The API server gives every namespace this label.
    for object in &mut objects {
        if object["kind"] == "Namespace" {
            let metadata = &mut object["metadata"];
            metadata["labels"]["kubernetes.io/metadata.name"] = metadata["name"].clone();
        }
    }

    for pod in pods {
        objects.push(json!({
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {"name": pod.name, "namespace": pod.namespace, "labels": pod.labels},
            "spec": {"containers": [{"name": "main"}]},
        }));
    }
    objects
}
