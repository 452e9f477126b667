//! The Services that a pod's settings name, and whether the policies at both ends let it call them.

use serde_json::{Value, json};

use super::live::Callee;
use super::routes::NO_SUCH_SERVICE;
use super::selectors::write_one_of;
use super::settings::{self, Address, Setting};
use super::{Network, Scene, WantedRule, api_server};
use crate::kube::pods::{Pods, ports_of_service, target_of};
use crate::kube::traffic::{Direction, Endpoint, Flow, Peer};
use crate::kube::{Lenient, Manifest, Port};
use crate::rules::install::Workload;
use crate::rules::report::LintReport;
use crate::text::{Finding, Severity, code, yaml};

code! {
    BLOCKED_ADDRESS {
        name: "blocked-address",
        severity: Error,
        waivable: true,
        finds: "A pod is given the address of a Service, in a variable, an argument or a ConfigMap, \
                and the policies at one end or the other block it. If another pod that reads the same \
                ConfigMap can connect, or the setting may be unused, this is a warning.",
        why: "The pod's calls time out.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/pod.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api, labels: { app: api } }
            spec:
              containers: [{ name: api, env: [{ name: MAIL, value: smtp.mail.svc:25 }] }]
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Add the rule that the help gives. If the app never calls that address, take it out of \
              the chart's values.",
    }
}

/// One address of one workload.
struct Call<'a> {
    workload: &'a Workload<'a>,
    pods: Pods,
    setting: Setting<'a>,
}

pub fn check(scene: &Scene, report: &mut LintReport) {
    let mut judged: Vec<(Call, Option<Finding>)> = Vec::new();
    for workload in scene
        .install
        .running()
        .filter(|workload| !workload.is_idle())
    {
        let Some(pods) = Pods::of(workload.body()) else {
            continue;
        };
        let mut settings = settings::of(workload, scene.install);
        for setting in &mut settings {
            read_as_pod_of_set(&mut setting.address, &scene.network);
        }
        // Of two with one address, the one that is sure to be called counts.
        settings.sort_by_key(|setting| setting.doubt.is_some());
        let mut seen = Vec::new();
        for setting in settings {
            if seen.contains(&setting.address) {
                continue;
            }
            seen.push(setting.address.clone());
            let call = Call {
                workload,
                pods: pods.clone(),
                setting,
            };
            let finding = judge(&call, scene);
            judged.push((call, finding));
        }
    }

    for (call, finding) in &judged {
        let Some(mut finding) = finding.clone() else {
            continue;
        };
        let serves_instead = |(other, finding): &&(Call, Option<Finding>)| {
            finding.is_none()
                && other.setting.config_map.is_some()
                && other.setting.config_map == call.setting.config_map
                && other.setting.address == call.setting.address
        };
        if let Some(doubt) = &call.setting.doubt {
            finding = finding.in_doubt(doubt);
        } else if let Some((other, _)) = judged.iter().find(serves_instead) {
            finding = finding.in_doubt(&format!("unless it is only for {}", other.pods.title));
        }
        report.add(&call.workload.resource, &call.setting.pointer, finding);
    }
}

/// `db-0.db` looks like a Service and its namespace, and is one pod of a StatefulSet.
fn read_as_pod_of_set(address: &mut Address, here: &Network) {
    if let (Some(second), false) = (address.namespace, address.is_qualified)
        && here.service(second).is_some()
        && here
            .pods
            .iter()
            .any(|pods| pods.has_one_named(address.service))
    {
        (address.pod, address.service, address.namespace) = (Some(address.service), second, None);
    }
}

fn judge(call: &Call, scene: &Scene) -> Option<Finding> {
    let address = &call.setting.address;
    let own = scene.environment.namespace.as_str();
    let namespace = address.namespace.unwrap_or(own);
    if namespace == own {
        return judge_known(call, &scene.network, scene);
    }
    if (address.service, namespace) == ("kubernetes", "default") {
        return judge_api_server(call, scene);
    }

    let surroundings = scene.install.surroundings;
    if let Some(network) = surroundings.neighbours?.network(namespace) {
        return judge_known(call, &network, scene);
    }
    let cluster = surroundings.live_cluster.unwrap_or_default();
    match Callee::find(address.service, namespace, cluster) {
        Some(callee) => judge_running(call, &callee, scene),
        None if address.is_qualified => judge_foreign(call, namespace, scene),
        None => None,
    }
}

impl Call<'_> {
    /// ``Deployment/web is given api:80 in `API_URL` ``.
    fn describe(&self) -> String {
        let Setting { address, name, .. } = &self.setting;
        let namespace = address.namespace.map(|namespace| format!(".{namespace}"));
        let port = address.port.map(|port| format!(":{port}"));
        let config_map = self
            .setting
            .config_map
            .map(|name| format!(" of ConfigMap/{name}"));
        format!(
            "{} is given {}{}{} in `{name}`{}",
            self.pods.title,
            address.service,
            namespace.unwrap_or_default(),
            port.unwrap_or_default(),
            config_map.unwrap_or_default()
        )
    }

    /// `aliases` are the number and the name of the listener's port.
    fn block<'a>(&self, listener: &'a Pods, aliases: &[Port], ends: &Ends) -> Option<Block<'a>> {
        let Ends { here, there } = ends;
        let caller = Endpoint::Pod(here.pod(&self.pods));
        let called = Endpoint::Pod(there.pod(listener));
        // A pod on a node's network is known by that node's address, which zonegen does not have.
        let block = Block {
            listener,
            port: aliases.first()?.clone(),
            cannot_leave: !listener.is_on_host_network
                && here.blocks(&self.pods, Direction::Egress, &called, aliases),
            cannot_enter: !self.pods.is_on_host_network
                && there.blocks(listener, Direction::Ingress, &caller, aliases),
        };
        (block.cannot_leave || block.cannot_enter).then_some(block)
    }
}

/// Many programs have this address in their defaults, and never call it.
fn judge_api_server(call: &Call, scene: &Scene) -> Option<Finding> {
    if !api_server::is_cut_off(&call.pods, scene) {
        return None;
    }
    let finding = BLOCKED_ADDRESS
        .finding(format!(
            "{}, and cannot reach the API server",
            call.describe()
        ))
        .with_severity(Severity::Warning);
    Some(api_server::with_egress(finding, &call.pods, scene))
}

/// A live cluster shows the pods and their port, in any namespace.
fn judge_running(call: &Call, callee: &Callee, scene: &Scene) -> Option<Finding> {
    let ports = pod_ports(callee.service, &call.setting.address);
    let aliases = Vec::from_iter(ports.iter().map(|port| callee.pods.aliases(port)));
    let network = &scene.network;
    let is_blocked =
        |port: &Vec<Port>| network.blocks(&call.pods, Direction::Egress, &callee.endpoint, port);
    if callee.pods.is_on_host_network || !aliases.iter().all(is_blocked) {
        return None;
    }

    let port = aliases.first()?.first()?;
    let message = format!(
        "{}, and may not reach port {} there",
        call.describe(),
        port.short()
    );
    let wanted = WantedRule {
        direction: Direction::Egress,
        peer: json!({"namespace": callee.service.namespace(), "pods": callee.pods.identifying_labels()}),
        port: Some(port),
    };
    let finding = scene.with_rule(BLOCKED_ADDRESS.finding(message), &call.pods, &wanted);
    Some(finding.mended_by(wanted.remedy(&call.pods, network)))
}

/// Of a namespace that is no environment's, neither the pods nor their ports are known.
fn judge_foreign(call: &Call, namespace: &str, scene: &Scene) -> Option<Finding> {
    let may_lead_there = |flow: &Flow| match &flow.peer {
        Peer::Pods { namespaces, .. } => {
            namespaces.is_some() && flow.peer.namespace().is_none_or(|named| named == namespace)
        }
        Peer::Block { .. } => flow.peer.may_hold_pods() && !scene.cluster.profile.is_cilium(),
        Peer::Anyone => flow.ports.iter().any(|port| !is_dns(port)),
        Peer::CiliumApiServer | Peer::CiliumHosts(_) | Peer::CiliumDns(_) => false,
    };
    let flows = scene.network.flows(&call.pods, Direction::Egress)?;
    if flows.iter().any(may_lead_there) {
        return None;
    }

    let message = format!(
        "{}, and may reach no pod of that namespace",
        call.describe()
    );
    let port = call.setting.address.port.map(Port::tcp);
    let wanted = WantedRule {
        direction: Direction::Egress,
        peer: json!({"namespace": namespace}),
        port: port.as_ref(),
    };
    let mut finding = scene.with_rule(BLOCKED_ADDRESS.finding(message), &call.pods, &wanted);
    if let (Some(hint), Some(_)) = (&mut finding.hint, &port) {
        hint.push_str(", with the Service's `targetPort` if that differs");
        let remedy = wanted.remedy(&call.pods, &scene.network);
        let guess = "any pod there may be called, and listens on the Service's own port";
        finding = finding.mended_by(remedy.map(|remedy| remedy.guessing(guess)));
    }
    Some(finding)
}

fn is_dns(port: &Port) -> bool {
    ["53", "53/udp"].contains(&port.short().as_str())
}

/// The namespace of the caller, and that of the Service.
struct Ends<'a> {
    here: &'a Network,
    there: &'a Network,
}

/// A call that the policies do not let through.
struct Block<'a> {
    listener: &'a Pods,
    port: Port,
    cannot_leave: bool,
    cannot_enter: bool,
}

/// For an address in an environment, whose Services and pods are known.
fn judge_known(call: &Call, there: &Network, scene: &Scene) -> Option<Finding> {
    let address = &call.setting.address;
    let Some(service) = there.service(address.service) else {
        return unknown_service(call, there);
    };
    let mut listeners = there.backends(service)?;
    if let Some(pod) = address.pod {
        listeners.retain(|pods| pods.has_one_named(pod));
    }
    // A pod is often told its own address, to pass on. That of one of its replicas may be a peer's.
    let is_own = there.environment == scene.network.environment
        && listeners.iter().any(|pods| pods.title == call.pods.title);
    let has_peers = call.workload.body()["spec"]["replicas"].as_u64() > Some(1);
    if is_own && !(has_peers && address.pod.is_some()) {
        return None;
    }
    let ports = pod_ports(service, address);
    if ports.is_empty() {
        return unknown_port(call, service);
    }

    // With no port given, one that is open is enough. So is one pod, of a database's several.
    let ends = Ends {
        here: &scene.network,
        there,
    };
    let mut blocks = Vec::new();
    for listener in listeners {
        for port in &ports {
            let aliases = listener.aliases(port);
            if !aliases.is_empty() {
                blocks.push(call.block(listener, &aliases, &ends)?);
            }
        }
    }
    let mut finding = blocked(call, blocks.first()?, there, scene);
    if is_own {
        // Replicas that are told each other's names do call each other, as a rule.
        let remedies = finding.remedies().to_vec();
        finding = finding
            .in_doubt("unless its replicas never call each other")
            .mended_by(remedies);
    }
    if address.port.is_none() && ports.len() > 1 {
        let remedies = std::mem::take(finding.remedies_mut()).into_iter();
        let guess = "the address means the Service's first port";
        finding = finding.mended_by(remedies.map(|remedy| remedy.guessing(guess)));
    }
    Some(finding)
}

fn blocked(call: &Call, block: &Block, there: &Network, scene: &Scene) -> Finding {
    let here = &scene.network;
    let end = match (block.cannot_leave, block.cannot_enter) {
        (true, true) => "both ends",
        (true, false) => "its own end",
        (false, _) => "the other end",
    };
    let (port, title) = (block.port.short(), &block.listener.title);
    let message = format!(
        "{}, and port {port} of {title} is blocked at {end}",
        call.describe()
    );

    let to = there.as_peer(block.listener, here);
    let egress = WantedRule {
        direction: Direction::Egress,
        peer: to.written,
        port: Some(&block.port),
    };
    let mut finding = scene.with_rule(BLOCKED_ADDRESS.finding(message), &call.pods, &egress);
    if block.cannot_leave || to.opens_both_ends {
        finding = finding.mended_by(egress.remedy(&call.pods, here));
    }
    if !block.cannot_enter || to.opens_both_ends {
        return finding;
    }

    let ingress = WantedRule {
        direction: Direction::Ingress,
        peer: here.as_peer(&call.pods, there).written,
        port: Some(&block.port),
    };
    finding = finding.mended_by(ingress.remedy(block.listener, there));
    let rule = yaml::emit_flow(&ingress.to_value());
    let (project, environment) = &there.environment;
    let ingress = match there.app_selecting(block.listener) {
        Some(app) => format!("`{rule}` to the `ingress` of {project}/{environment}/{app}"),
        None => format!("`{rule}` under `network.ingress` of {project}/{environment}"),
    };
    finding.hint = match finding.hint {
        Some(egress) if block.cannot_leave => Some(format!("{egress}, and {ingress}")),
        _ => Some(format!("add {ingress}")),
    };
    finding
}

/// The ports of the pods that the address may stand for.
pub(super) fn pod_ports(service: &Value, address: &Address) -> Vec<Port> {
    // A headless Service's name gives the pods' own addresses, so no port is changed on the way.
    if let (Some(port), "None") = (address.port, service["spec"]["clusterIP"].text()) {
        let listed = service["spec"]["ports"].items().iter();
        let same = listed.filter(|listed| listed["port"] == port);
        let as_listed = same.filter_map(|listed| Port::of(&listed["port"], &listed["protocol"]));
        let unlisted = (!address.is_port_implied).then(|| Port::tcp(port));
        return as_listed.chain(unlisted).collect();
    }
    let listed = service["spec"]["ports"].items().iter();
    listed
        .filter(|listed| address.port.is_none_or(|port| listed["port"] == port))
        .filter_map(target_of)
        .collect()
}

fn unknown_service(call: &Call, there: &Network) -> Option<Finding> {
    let address = &call.setting.address;
    // A bare name may be anything, such as an upstream of the same file.
    if address.namespace.is_none() || there.doubt_of_services.is_some() {
        return None;
    }
    let finding = NO_SUCH_SERVICE
        .finding(format!("{}, and there is no such Service", call.describe()))
        .with_severity(Severity::Warning);
    if there.services.is_empty() {
        return Some(finding.hint("correct the address, in the chart's values"));
    }
    Some(finding.suggest(address.service, there.services.iter().map(Value::name)))
}

fn unknown_port(call: &Call, service: &Value) -> Option<Finding> {
    // `redis:7` is more likely an image.
    const LOWEST_LIKELY_PORT: u16 = 80;
    let Setting {
        address,
        config_map,
        ..
    } = &call.setting;
    if address.port? < LOWEST_LIKELY_PORT || (address.is_port_implied && config_map.is_some()) {
        return None;
    }
    let ports = ports_of_service(service);
    let message = format!(
        "{}, and {} has no such port",
        call.describe(),
        service.title()
    );
    let finding = NO_SUCH_SERVICE
        .finding(message)
        .with_severity(Severity::Warning);
    Some(finding.hint(write_one_of(ports.iter(), "give the Service a port")))
}
