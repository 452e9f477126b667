//! The traffic that a live namespace has with the world around it, and would lose once it is closed.
//!
//! A new chart may or may not need such a rule. For one that serves already, the lack is an outage.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::addresses::pod_ports;
use super::{Scene, WantedRule, outside_addresses, settings};
use crate::kube::pods::{Pods, selector_of_service, target_of};
use crate::kube::traffic::{Direction, Endpoint, Flow, Peer, Pod};
use crate::kube::{Labels, Lenient, Manifest, Port, kinds, selector};
use crate::rules::field::Field;
use crate::rules::install::InstallResource;
use crate::rules::report::LintReport;
use crate::text::{Finding, Severity, code};
use crate::zone::model;

/// `cluster` has the Namespaces, and the Services and workloads in all of them.
pub fn check(scene: &Scene, cluster: &[Value], report: &mut LintReport) {
    for resource in scene.install.installed() {
        if resource.body.is(kinds::SERVICE) {
            check_published_service(resource, scene, report);
        } else {
            check_outside_addresses(resource, scene, cluster, report);
        }
    }
    for workload in cluster {
        if workload.namespace() != scene.environment.namespace.value {
            check_caller(workload, scene, cluster, report);
        }
    }
}

code! {
    CALLER_SHUT_OUT {
        name: "caller-shut-out",
        severity: Error,
        waivable: true,
        finds: "With `verify --live`: a workload of another namespace is given the address of one of \
                the environment's Services, or a Service is a load balancer, and no rule lets those \
                callers in. For a NodePort, or a setting that may be unused, this is a warning.",
        why: "Their requests time out from the moment that the namespace is closed.",
        example: "
            # cluster.yaml
            apiVersion: v1
            kind: Service
            metadata: { name: api, namespace: shop-dev }
            spec: { type: LoadBalancer, selector: { app: api }, ports: [port: 443] }
            ---
            apiVersion: v1
            kind: Pod
            metadata: { name: api, namespace: shop-dev, labels: { app: api } }
            $ zonegen verify --live --only shop/dev
        ",
        fix: "Add the rule that the help gives to the app's `ingress`.",
    }
}

fn check_caller(workload: &Value, scene: &Scene, cluster: &[Value], report: &mut LintReport) {
    let (Some(pod), Some(callers)) = (kinds::pod_of(workload), Pods::of(workload)) else {
        return;
    };
    if workload["spec"]["replicas"] == 0 {
        return;
    }

    let mut reported = BTreeSet::new();
    for container in kinds::containers_of(pod) {
        for setting in settings::of_container(&Field::whole(container)) {
            let address = &setting.address;
            if address.namespace != Some(&scene.environment.namespace) {
                continue;
            }
            let Some(service) = scene.install.find(kinds::SERVICE, address.service) else {
                continue;
            };

            let caller = Caller {
                pods: &callers,
                namespace: workload.namespace(),
                variable: setting.name,
            };
            let ports = pod_ports(service.body, address);
            if let Some(mut finding) = caller.judge(service.body, &ports, scene, cluster)
                && reported.insert(finding.message.clone())
            {
                if let Some(doubt) = &setting.doubt {
                    finding = finding.in_doubt(doubt);
                }
                report.add(service, "/spec/ports", finding);
            }
        }
    }
}

/// A workload of another namespace.
struct Caller<'a> {
    pods: &'a Pods,
    namespace: &'a str,
    /// What gives it the address.
    variable: &'a str,
}

impl Caller<'_> {
    /// `ports` are those of the Service's pods that the address may stand for.
    fn judge(
        &self,
        service: &Value,
        ports: &[Port],
        scene: &Scene,
        cluster: &[Value],
    ) -> Option<Finding> {
        let network = &scene.network;
        let endpoint = Endpoint::Pod(pod_in(self.namespace, self.pods, cluster)?);

        let listener = *network.backends(service)?.first()?;
        let aliases = Vec::from_iter(ports.iter().map(|port| listener.aliases(port)));
        let is_blocked =
            |port: &Vec<Port>| network.blocks(listener, Direction::Ingress, &endpoint, port);
        if self.pods.is_on_host_network || !aliases.iter().all(is_blocked) {
            return None;
        }

        let port = aliases.first()?.first()?;
        let message = format!(
            "{} of namespace {} is given {} in `{}`, and port {} of {} is closed to it",
            self.pods.title,
            self.namespace,
            service.title(),
            self.variable,
            port.short(),
            listener.title
        );
        let wanted = WantedRule {
            direction: Direction::Ingress,
            peer: self.as_peer(scene),
            port: Some(port),
        };
        let finding = scene.with_rule(CALLER_SHUT_OUT.finding(message), listener, &wanted);
        Some(finding.mended_by(wanted.remedy(listener, network)))
    }

    fn as_peer(&self, scene: &Scene) -> Value {
        let neighbours = scene.install.surroundings.neighbours;
        match neighbours.and_then(|neighbours| neighbours.network(self.namespace)) {
            Some(theirs) => theirs.as_peer(self.pods, &scene.network).written,
            None => json!({"namespace": self.namespace, "pods": self.pods.identifying_labels()}),
        }
    }
}

fn pod_in(namespace: &str, pods: &Pods, cluster: &[Value]) -> Option<Pod> {
    let mut namespaces = cluster.iter().filter(|object| object.is(kinds::NAMESPACE));
    let namespace = namespaces.find(|known| known.name() == namespace)?;
    Some(Pod {
        namespace_labels: namespace["metadata"]["labels"].to_labels(),
        labels: pods.labels.clone(),
    })
}

/// A Service of a namespace that is no environment's, and a workload behind it.
pub struct Callee<'a> {
    pub service: &'a Value,
    pub pods: Pods,
    pub endpoint: Endpoint,
}

impl<'a> Callee<'a> {
    pub fn find(name: &str, namespace: &str, cluster: &'a [Value]) -> Option<Self> {
        let there = || {
            cluster
                .iter()
                .filter(|object| object.namespace() == namespace)
        };
        let service = there().find(|object| object.is(kinds::SERVICE) && object.name() == name)?;
        let selector = selector_of_service(service)?;
        let pods = there()
            .filter_map(Pods::of)
            .find(|pods| pods.may_match(&selector))?;
        Some(Self {
            service,
            endpoint: Endpoint::Pod(pod_in(namespace, &pods, cluster)?),
            pods,
        })
    }
}

code! {
    CONTROLLER_NOT_FOUND {
        name: "controller-not-found",
        severity: Warning,
        waivable: true,
        finds: "With `verify --live`: an Ingress or a route relies on a rule for `ingress-controller`, \
                and no workload of the cluster is what that peer stands for.",
        why: "The controller that serves it now would be shut out.",
        example: "
            # cluster.yaml
            apiVersion: networking.k8s.io/v1
            kind: Ingress
            metadata: { name: api, namespace: shop-dev }
            spec: { defaultBackend: { service: { name: api, port: { number: 8000 } } } }
            ---
            apiVersion: v1
            kind: Service
            metadata: { name: api, namespace: shop-dev }
            spec: { selector: { app: api }, ports: [port: 8000] }
            ---
            apiVersion: v1
            kind: Pod
            metadata: { name: api, namespace: shop-dev, labels: { app: api } }
            $ zonegen verify --live --only shop/dev
        ",
        fix: "Set the cluster's `ingressController` to the controller's namespace and pods.",
    }
}

/// For a route that the policies let `ingress-controller` follow to `listener`.
pub fn missing_controller(route: &Value, listener: &Pods, scene: &Scene) -> Option<Finding> {
    let cluster = scene.install.surroundings.live_cluster?;
    let pod_of = |workload: &Value| pod_in(workload.namespace(), &Pods::of(workload)?, cluster);
    let has_all = |held: &Labels, wanted: &Labels| selector::matches(&selector::of(wanted), held);
    let runs = |peer: &model::Peer| {
        let Endpoint::Pod(wanted) = peer.endpoint() else {
            return true;
        };
        cluster.iter().filter_map(pod_of).any(|pod| {
            has_all(&pod.namespace_labels, &wanted.namespace_labels)
                && has_all(&pod.labels, &wanted.labels)
        })
    };
    if cluster.is_empty() || scene.cluster.profile.ingress_controller.iter().any(runs) {
        return None;
    }

    let message = format!(
        "{} leads to {}, and nothing in the cluster is what `ingress-controller` stands for",
        route.title(),
        listener.title
    );
    let finding = CONTROLLER_NOT_FOUND.finding(message);
    Some(
        finding
            .also(&scene.cluster.name.span, "this cluster")
            .hint("set its `ingressController` to the controller's namespace and pods"),
    )
}

fn check_published_service(service: &InstallResource, scene: &Scene, report: &mut LintReport) {
    let spec = &service.body["spec"];
    let r#type = spec["type"].text();
    let severity = match r#type {
        "LoadBalancer" => Severity::Error,
        // Some ingress controllers want one for a Service that nobody else calls.
        "NodePort" => Severity::Warning,
        _ => return,
    };

    for listener in scene.network.backends(service.body).unwrap_or_default() {
        for target in spec["ports"].items().iter().filter_map(target_of) {
            let aliases = listener.aliases(&target);
            let Some(port) = aliases.first() else {
                continue;
            };
            if may_cross_the_edge(listener, Direction::Ingress, &aliases, scene) {
                continue;
            }
            let message = format!(
                "{} is a {type}, and port {} of {} is closed to its clients",
                service.body.title(),
                port.short(),
                listener.title
            );
            let wanted = WantedRule {
                direction: Direction::Ingress,
                peer: json!({"cidr": "CLIENTS"}),
                port: Some(port),
            };
            let finding = CALLER_SHUT_OUT.finding(message).with_severity(severity);
            report.add(
                service,
                "/spec/type",
                scene.with_rule(finding, listener, &wanted),
            );
        }
    }
}

code! {
    OUTSIDE_HOST_CUT_OFF {
        name: "outside-host-cut-off",
        severity: Warning,
        waivable: true,
        finds: "With `verify --live`: a pod is given a host outside the cluster, and no rule lets it \
                reach any address on that port.",
        why: "If the pod calls that host, its calls time out once the namespace is closed. Many such \
              URLs are only for a browser.",
        example: "
            # cluster.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api, namespace: shop-dev, labels: { app: api } }
            spec:
              containers: [{ name: api, env: [{ name: PAY, value: 'https://pay.example.com' }] }]
            $ zonegen verify --live --only shop/dev
        ",
        fix: "Add `{ to: internet }` or `{ to: { cidr: ADDRESS } }` to the app's `egress`, with the port.",
    }
}

fn check_outside_addresses(
    workload: &InstallResource,
    scene: &Scene,
    cluster: &[Value],
    report: &mut LintReport,
) {
    let Some(pods) = Pods::of(workload.body) else {
        return;
    };
    let is_known = |name: &str| {
        let mut namespaces = cluster.iter().filter(|object| object.is(kinds::NAMESPACE));
        name == scene.environment.namespace.value
            || scene.network.service(name).is_some()
            || namespaces.any(|namespace| namespace.name() == name)
    };

    for address in outside_addresses(workload.body, is_known) {
        let port = Port::tcp(address.port);
        let names_it =
            |flow: &Flow| flow.peer.covers(&Peer::CiliumHosts(address.host)) && flow.opens(&port);
        let flows = scene.network.flows(&pods, Direction::Egress);
        if flows.iter().flatten().any(names_it)
            || may_cross_the_edge(&pods, Direction::Egress, std::slice::from_ref(&port), scene)
        {
            continue;
        }
        let message = format!(
            "{} is given {}:{} in `{}`, and may reach no host on that port",
            pods.title, address.host, address.port, address.variable
        );
        let wanted = WantedRule {
            direction: Direction::Egress,
            peer: scene.cluster.profile.peer_for_host(address.host),
            port: Some(&port),
        };
        let finding = OUTSIDE_HOST_CUT_OFF.finding(message);
        report.add(workload, "/spec", scene.with_rule(finding, &pods, &wanted));
    }
}

/// Whether any rule for addresses opens the port, which `aliases` name.
fn may_cross_the_edge(pods: &Pods, direction: Direction, aliases: &[Port], scene: &Scene) -> bool {
    let opens_it = |flow: &Flow| {
        matches!(flow.peer, Peer::Block { .. } | Peer::Anyone)
            && aliases.iter().any(|port| flow.opens(port))
    };
    let flows = scene.network.flows(pods, direction);
    flows.is_none_or(|flows| flows.iter().any(opens_it))
}
