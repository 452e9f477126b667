//! The privileges and the ways in that a rendered object has, and its earlier version had not.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{RiskKind, Risks};
use crate::kube::traffic;
use crate::kube::{Lenient, Manifest, Port, kinds};

const MOST_LISTED: usize = 8;

/// Each as it follows "newly".
type Traits = BTreeSet<String>;

/// `old` is null for a new object.
pub fn find(old: &Value, new: &Value, risks: &mut Risks) {
    let gained = |traits_of: fn(&Value) -> Traits| &traits_of(new) - &traits_of(old);
    flag(RiskKind::PodSecurity, new, gained(privileges), risks);
    flag(RiskKind::Role, new, gained(holders), risks);
    flag(RiskKind::Role, new, gained(webhooks), risks);
    flag(RiskKind::Role, new, gained_rights(old, new), risks);
    flag(RiskKind::Exposure, new, gained(ways_in), risks);
    flag(
        RiskKind::NetworkOpened,
        new,
        gained_connections(old, new),
        risks,
    );
}

fn flag(kind: RiskKind, object: &Value, gained: Traits, risks: &mut Risks) {
    if gained.is_empty() {
        return;
    }
    let mut listed = Vec::from_iter(gained.iter().take(MOST_LISTED).cloned());
    if gained.len() > MOST_LISTED {
        listed.push(format!("and {} more", gained.len() - MOST_LISTED));
    }
    risks.add(
        kind,
        format!("{} newly {}", object.title(), listed.join("; ")),
    );
}

fn privileges(workload: &Value) -> Traits {
    let mut traits = Traits::new();
    let Some(pod) = kinds::pod_of(workload) else {
        return traits;
    };
    let spec = &pod["spec"];
    for field in ["hostNetwork", "hostPID", "hostIPC"] {
        if spec[field] == true {
            traits.insert(format!("has {field}"));
        }
    }
    for container in kinds::containers_of(pod) {
        add_privileges_of(container, spec, &mut traits);
    }
    traits
}

fn add_privileges_of(container: &Value, pod_spec: &Value, traits: &mut Traits) {
    let (name, own) = (container["name"].text(), &container["securityContext"]);
    let setting = |field: &str| {
        own.get(field)
            .unwrap_or(&pod_spec["securityContext"][field])
    };
    let may_be_root = match setting("runAsUser").as_u64() {
        Some(user) => user == 0,
        None => *setting("runAsNonRoot") != true,
    };
    let seccomp = setting("seccompProfile")["type"].text();
    for (holds, what) in [
        (own["privileged"] == true, "privileged"),
        (own["allowPrivilegeEscalation"] != false, "free to escalate"),
        (may_be_root, "as a user that may be root"),
        (
            !own["capabilities"]["drop"].items().contains(&"ALL".into()),
            "with the default capabilities",
        ),
        (
            ["", "Unconfined"].contains(&seccomp),
            "with no seccomp profile",
        ),
    ] {
        if holds {
            traits.insert(format!("runs `{name}` {what}"));
        }
    }
    for capability in own["capabilities"]["add"].items() {
        traits.insert(format!(
            "gives `{name}` the capability {}",
            capability.text()
        ));
    }
    for port in container["ports"].items() {
        if port["hostPort"].as_u64() > Some(0) {
            traits.insert(format!("takes the node's port {}", port["hostPort"]));
        }
    }
    for mount in container["volumeMounts"].items() {
        let mut volumes = pod_spec["volumes"].items().iter();
        if let Some(volume) = volumes.find(|volume| volume["name"] == mount["name"])
            && let Some(path) = volume["hostPath"]["path"].as_str()
        {
            traits.insert(format!("reads the node's {path}"));
            if mount["readOnly"] != true {
                traits.insert(format!("writes to the node's {path}"));
            }
        }
    }
}

fn holders(binding: &Value) -> Traits {
    let role = format!(
        "{}/{}",
        binding["roleRef"].kind(),
        binding["roleRef"]["name"].text()
    );
    let mut traits = Traits::new();
    for subject in binding["subjects"].items() {
        let holder = format!("{}/{}", subject.kind(), subject["name"].text());
        let place = match subject["namespace"].text() {
            own if own.is_empty() || own == binding.namespace() => String::new(),
            other => format!(" of {other}"),
        };
        traits.insert(format!("gives {role} to {holder}{place}"));
    }
    traits
}

fn webhooks(configuration: &Value) -> Traits {
    let webhooks = configuration["webhooks"].items().iter();
    webhooks
        .map(|webhook| format!("has the webhook {}", webhook["name"].text()))
        .collect()
}

fn gained_rights(old: &Value, new: &Value) -> Traits {
    let had = rights(old);
    let mut verbs_by_resource: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (resource, verb) in rights(new) {
        if !had.contains(&(resource.clone(), verb)) && !had.contains(&(resource.clone(), "*")) {
            verbs_by_resource.entry(resource).or_default().push(verb);
        }
    }
    let right =
        |(resource, verbs): (String, Vec<&str>)| format!("may {} {resource}", verbs.join(", "));
    verbs_by_resource.into_iter().map(right).collect()
}

/// Each resource of a role with each of its verbs. A right to a few names is another than to all.
fn rights(role: &Value) -> BTreeSet<(String, &str)> {
    let mut rights = BTreeSet::new();
    for rule in role["rules"].items() {
        let texts = |list: &str| rule[list].items().iter().map(Value::text);
        let names = match Vec::from_iter(texts("resourceNames")).join(", ") {
            all if all.is_empty() => all,
            some => format!(" named {some}"),
        };
        let mut resources = Vec::from_iter(texts("nonResourceURLs").map(str::to_owned));
        for group in texts("apiGroups") {
            let qualified = |resource| {
                format!("{resource}.{group}")
                    .trim_end_matches('.')
                    .to_owned()
                    + &names
            };
            resources.extend(texts("resources").map(qualified));
        }
        for resource in resources {
            rights.extend(texts("verbs").map(|verb| (resource.clone(), verb)));
        }
    }
    rights
}

fn ways_in(object: &Value) -> Traits {
    let spec = &object["spec"];
    let serving = |host: &Value, path: &str| {
        format!("serves {}{path}", host.as_str().unwrap_or("every host"))
    };
    let mut traits = Traits::new();
    if object.is(kinds::SERVICE) {
        let r#type = spec["type"].text();
        if ["LoadBalancer", "NodePort"].contains(&r#type) {
            let ports = spec["ports"].items().iter();
            traits.extend(ports.map(|port| format!("offers port {} as a {type}", port["port"])));
        }
        let addresses = spec["externalIPs"].items().iter();
        traits.extend(addresses.map(|address| format!("answers at {}", address.text())));
        if r#type == "LoadBalancer" {
            let ranges = spec["loadBalancerSourceRanges"].items();
            traits.extend(
                ranges
                    .iter()
                    .map(|range| format!("lets in {}", range.text())),
            );
            if ranges.is_empty() {
                traits.insert("lets in every address".to_owned());
            }
        }
    } else if object.is(kinds::INGRESS) {
        for rule in spec["rules"].items() {
            let paths = rule["http"]["paths"].items().iter();
            traits.extend(paths.map(|path| serving(&rule["host"], path["path"].text())));
        }
        if spec["defaultBackend"].is_object() {
            traits.insert(serving(&Value::Null, ""));
        }
    } else if object.is(kinds::OPENSHIFT_ROUTE) {
        traits.insert(serving(&spec["host"], spec["path"].text()));
    } else if object.group() == kinds::HTTP_ROUTE.group && object.kind().ends_with("Route") {
        traits.extend(
            spec["hostnames"]
                .items()
                .iter()
                .map(|host| serving(host, "")),
        );
        let parents = spec["parentRefs"].items().iter();
        traits.extend(parents.map(|parent| format!("attaches to {}", parent["name"].text())));
    }
    traits
}

/// To pods that the policy did not select, each of its connections is new.
fn gained_connections(old: &Value, new: &Value) -> Traits {
    if old.is_null() || traffic::pod_selector(old) == traffic::pod_selector(new) {
        return &connections(new) - &connections(old);
    }
    let for_other_pods = |connection| format!("{connection}, for other pods");
    connections(new).into_iter().map(for_other_pods).collect()
}

fn connections(policy: &Value) -> Traits {
    if !kinds::is_network_policy(policy) {
        return Traits::new();
    }
    let allowed = |flow: traffic::Flow| {
        let (direction, peer) = (flow.direction, flow.peer.describe());
        format!(
            "allows {} {} {peer} on {}",
            direction.rules_field(),
            direction.peers_field(),
            Port::describe(&flow.ports)
        )
    };
    traffic::flows(policy).into_iter().map(allowed).collect()
}
