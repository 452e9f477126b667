//! Random inputs for the property tests. Each draws from few words, so that selectors often match
//! and ranges often overlap.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Labels, Port};

const CASES: u64 = 500;
const KEYS: [&str; 2] = ["app", "example.com/tier"];
const VALUES: [&str; 2] = ["api", "db"];

/// One generator for each case. The seeds are fixed, so a failure always comes back.
pub fn cases() -> impl Iterator<Item = Rng> {
    (0..CASES).map(Rng::with_seed)
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// From none to `most` of what `make` makes.
pub fn up_to<T>(rng: &mut Rng, most: usize, make: impl Fn(&mut Rng) -> T) -> Vec<T> {
    (0..rng.usize(..=most)).map(|_| make(rng)).collect()
}

/// Up to `most` of the pieces, joined.
pub fn text(rng: &mut Rng, most: usize, pieces: &[&str]) -> String {
    up_to(rng, most, |rng| pick(rng, pieces)).concat()
}

/// Every set of labels that [`selector`] can tell apart.
pub fn all_labels() -> Vec<Labels> {
    let mut sets = vec![Labels::new()];
    for key in KEYS {
        for without_key in sets.clone() {
            for value in VALUES.into_iter().chain(["other"]) {
                let mut labels = without_key.clone();
                labels.insert(key.to_owned(), value.to_owned());
                sets.push(labels);
            }
        }
    }
    sets
}

pub fn labels(rng: &mut Rng) -> Labels {
    let label = |rng: &mut Rng| (pick(rng, &KEYS).to_owned(), pick(rng, &VALUES).to_owned());
    up_to(rng, 2, label).into_iter().collect()
}

pub fn selector(rng: &mut Rng) -> Value {
    match rng.u8(..4) {
        0 => json!({}),
        1 => json!({"matchLabels": labels(rng)}),
        2 => json!({"matchExpressions": up_to(rng, 2, requirement)}),
        _ => json!({"matchLabels": labels(rng), "matchExpressions": [requirement(rng)]}),
    }
}

fn requirement(rng: &mut Rng) -> Value {
    let key = pick(rng, &KEYS);
    if rng.bool() {
        return json!({"key": key, "operator": pick(rng, &["Exists", "DoesNotExist"])});
    }
    let values = pick(rng, &[&VALUES[..1], &VALUES[1..], &VALUES[..]]);
    json!({"key": key, "operator": pick(rng, &["In", "NotIn"]), "values": values})
}

/// Every single port that [`port`] can tell apart.
pub fn all_single_ports() -> Vec<Port> {
    let mut ports = Vec::new();
    for protocol in ["tcp", "udp"] {
        for port in ["80", "81", "82", "83", "http"] {
            ports.extend(Port::parse(&format!("{port}/{protocol}")));
        }
    }
    ports
}

pub fn port(rng: &mut Rng) -> Port {
    let port = pick(
        rng,
        &["80", "81", "80-81", "81-82", "80-82", "1-65535", "http"],
    );
    // TCP is listed twice to draw it more often, so that two ports usually share a protocol.
    let protocol = pick(rng, &["tcp", "tcp", "udp"]);
    Port::parse(&format!("{port}/{protocol}")).unwrap()
}
