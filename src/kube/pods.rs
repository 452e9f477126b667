//! Pods as the network sees them: their labels and their ports.

use serde_json::{Value, json};

use super::annotations::is_hook;
use super::{Labels, Lenient, Manifest, Port, kinds, selector};

/// Labels that controllers add to a pod, with values that start with its workload's name.
const NAMING_LABELS: [&str; 4] = [
    "statefulset.kubernetes.io/pod-name",
    "job-name",
    "batch.kubernetes.io/job-name",
    "cnpg.io/instanceName",
];

/// Labels that controllers add to a pod, with values that no manifest gives.
const RUNTIME_LABELS: [&str; 5] = [
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/job-completion-index",
    "controller-revision-hash",
    "pod-template-hash",
    "rollouts-pod-template-hash",
];

const IDENTIFYING_LABELS: [&str; 4] = [
    "app",
    "app.kubernetes.io/instance",
    "app.kubernetes.io/name",
    "cnpg.io/cluster",
];

const PROBES: [&str; 3] = ["livenessProbe", "readinessProbe", "startupProbe"];

/// The pods of one workload.
#[derive(Clone)]
pub struct Pods {
    /// `Kind/name` of the workload.
    pub title: String,
    name: String,
    pub labels: Labels,
    /// Those that its containers declare or probe. A pod may listen on others.
    ports: Vec<PodPort>,
    pub is_hook: bool,
    /// Network policies do not apply to such a pod.
    pub is_on_host_network: bool,
}

#[derive(Clone)]
struct PodPort {
    number: Port,
    name: Option<Port>,
}

impl Pods {
    /// `None` for a manifest that has no pod in it.
    pub fn of(workload: &Value) -> Option<Self> {
        let pod = kinds::pod_of(workload)?;
        Some(Self::from_template(workload, pod))
    }

    /// `pod` has the `metadata` and the `spec` of the pods that `workload` leads to.
    pub fn from_template(workload: &Value, pod: &Value) -> Self {
        let mut ports = Vec::new();
        for container in kinds::containers_of(pod) {
            add_ports(container, &mut ports);
        }
        Self {
            title: workload.title(),
            name: workload.name().to_owned(),
            labels: pod["metadata"]["labels"].to_labels(),
            ports,
            is_hook: is_hook(workload),
            is_on_host_network: pod["spec"]["hostNetwork"] == true,
        }
    }

    /// Whether the selector matches, or may once a controller has added its labels.
    pub fn may_match(&self, selector: &Value) -> bool {
        let is_added = |(key, value): &(String, String)| {
            RUNTIME_LABELS.contains(&key.as_str())
                || (NAMING_LABELS.contains(&key.as_str()) && value.starts_with(&self.name))
        };
        if selector::matches(selector, &self.labels) {
            return true;
        }
        let mut added = selector::required_labels(selector);
        added.retain(is_added);
        if added.is_empty() {
            return false;
        }
        let mut labels = self.labels.clone();
        labels.extend(added);
        selector::matches(selector, &labels)
    }

    /// Whether this may be the name of one of them, as a StatefulSet numbers its pods.
    pub fn has_one_named(&self, pod: &str) -> bool {
        pod.rsplit_once('-')
            .is_some_and(|(set, _)| set == self.name)
    }

    /// The labels that tell these pods from others, and that no release changes.
    pub fn identifying_labels(&self) -> Labels {
        let mut labels = self.labels.clone();
        labels.retain(|key, _| IDENTIFYING_LABELS.contains(&key.as_str()));
        if labels.is_empty() {
            return self.labels.clone();
        }
        labels
    }

    /// The port by its number, then by its name. Empty for a name that the pod does not have.
    pub fn aliases(&self, port: &Port) -> Vec<Port> {
        let mut aliases = Vec::new();
        for own in &self.ports {
            if own.number == *port || own.name.as_ref() == Some(port) {
                aliases.push(own.number.clone());
                aliases.extend(own.name.clone());
            }
        }
        if aliases.is_empty() && !port.is_named() {
            aliases.push(port.clone());
        }
        aliases
    }

    pub fn has_port_in(&self, open: &Port) -> bool {
        self.ports
            .iter()
            .any(|own| open.covers(&own.number) || own.name.as_ref() == Some(open))
    }

    pub fn port_numbers(&self) -> impl Iterator<Item = &Port> {
        self.ports.iter().map(|port| &port.number)
    }

    pub fn port_names(&self) -> impl Iterator<Item = &Port> {
        self.ports.iter().filter_map(|port| port.name.as_ref())
    }
}

fn add_ports(container: &Value, ports: &mut Vec<PodPort>) {
    for declared in container["ports"].items() {
        let protocol = &declared["protocol"];
        if let Some(number) = Port::of(&declared["containerPort"], protocol) {
            let name = Port::of(&declared["name"], protocol);
            ports.push(PodPort { number, name });
        }
    }
    for probe in PROBES {
        for (_action, settings) in container[probe].entries() {
            if let Some(number) = Port::of(&settings["port"], &Value::Null)
                && !number.is_named()
                && ports.iter().all(|known| known.number != number)
            {
                ports.push(PodPort { number, name: None });
            }
        }
    }
}

/// A Service's `selector` as a label selector. `None` if it has none, and so no pods of its own.
pub fn selector_of_service(service: &Value) -> Option<Value> {
    let spec = &service["spec"];
    let has_one = spec["selector"].entries().next().is_some() && spec["type"] != "ExternalName";
    has_one.then(|| json!({"matchLabels": spec["selector"]}))
}

pub fn ports_of_service(service: &Value) -> Vec<Port> {
    let listed = service["spec"]["ports"].items().iter();
    listed
        .filter_map(|listed| Port::of(&listed["port"], &listed["protocol"]))
        .collect()
}

/// The port of the pods that an item of a Service's `ports` leads to.
pub fn target_of(service_port: &Value) -> Option<Port> {
    let protocol = &service_port["protocol"];
    Port::of(&service_port["targetPort"], protocol)
        .or_else(|| Port::of(&service_port["port"], protocol))
}
