//! Ingresses, routes and monitors, each followed through its Service to the pods' port.

use serde_json::Value;

use super::selectors::{MATCHES_NO_POD, lacks_named_port, unless_others_make_pods, write_one_of};
use super::{Scene, WantedRule, live};
use crate::kube::pods::{Pods, ports_of_service, target_of};
use crate::kube::traffic::{Direction, Endpoint, Flow, Peer};
use crate::kube::{Lenient, Manifest, Port, kinds, selector};
use crate::rules::field::Field;
use crate::rules::operators;
use crate::rules::report::LintReport;
use crate::text::{Finding, code};
use crate::zone::model;
use crate::zone::spec::NamedPeer;

/// What an object has someone outside the namespace call.
struct Lead<'a> {
    route: &'a Value,
    /// The field that says so.
    pointer: String,
    caller: NamedPeer,
    target: Target<'a>,
}

enum Target<'a> {
    /// A Service's name, and one of its ports by number or by name.
    ServicePort(&'a str, &'a Value),
    /// A Service's name, and the port of its pods.
    PodPortBehind(&'a str, &'a Value),
    /// A selector, and the port of those pods.
    Pods(&'a Value, &'a Value),
}

pub fn check(scene: &Scene, report: &mut LintReport) {
    let is_whole = scene.install.surroundings.is_whole_namespace();
    for route in scene.install.installed() {
        if route.located.is_built() && !is_whole {
            continue;
        }
        let mut reported = Vec::new();
        for lead in leads_of(route.body, scene) {
            if let Some(finding) = follow(&lead, scene)
                && !reported.contains(&finding.message)
            {
                reported.push(finding.message.clone());
                report.add(route, &lead.pointer, finding);
            }
        }
    }
}

fn leads_of<'a>(route: &'a Value, scene: &'a Scene) -> Vec<Lead<'a>> {
    let spec = Field::whole(route).get("/spec");
    let (caller, targets) = if route.is(kinds::SERVICE_MONITOR) || route.is(kinds::POD_MONITOR) {
        (NamedPeer::Monitoring, monitored(route, &spec, scene))
    } else {
        (NamedPeer::IngressController, backends(route, &spec))
    };
    let lead = |(field, target): (Field, Target<'a>)| Lead {
        route,
        pointer: field.pointer,
        caller,
        target,
    };
    targets.into_iter().map(lead).collect()
}

/// The names of the Services that an Ingress or a route leads to.
pub fn routed_services(route: &Value) -> Vec<&str> {
    let name = |(_, target)| match target {
        Target::ServicePort(name, _) | Target::PodPortBehind(name, _) => Some(name),
        Target::Pods(..) => None,
    };
    backends(route, &Field::whole(route).get("/spec"))
        .into_iter()
        .filter_map(name)
        .collect()
}

fn backends<'a>(route: &'a Value, spec: &Field<'a>) -> Vec<(Field<'a>, Target<'a>)> {
    let mut found = Vec::new();
    if route.is(kinds::INGRESS) {
        let rules = spec.get("/rules").items();
        let paths = rules
            .iter()
            .flat_map(|rule| rule.get("/http/paths").items());
        let services = paths.map(|path| path.get("/backend/service"));
        for service in services.chain([spec.get("/defaultBackend/service")]) {
            let (name, port) = (service.value["name"].text(), &service.value["port"]);
            let port = first_given([&port["number"], &port["name"]]);
            // On AWS this stands for an action that an annotation gives, and not for a Service.
            if !name.is_empty() && port != "use-annotation" {
                found.push((service, Target::ServicePort(name, port)));
            }
        }
    } else if route.is(kinds::HTTP_ROUTE) || route.is(kinds::GRPC_ROUTE) {
        // A route whose parent is a Service is for the mesh, and has no gateway.
        let mut parents = spec.value["parentRefs"].items().iter();
        if parents.any(|parent| parent["kind"] != kinds::SERVICE.name) {
            let rules = spec.get("/rules").items();
            for backend in rules
                .iter()
                .flat_map(|rule| rule.get("/backendRefs").items())
            {
                let given = backend.value;
                let is_service = given["kind"].is_null() || given["kind"] == kinds::SERVICE.name;
                if is_service && ["", route.namespace()].contains(&given["namespace"].text()) {
                    found.push((
                        backend,
                        Target::ServicePort(given["name"].text(), &given["port"]),
                    ));
                }
            }
        }
    } else if route.is(kinds::OPENSHIFT_ROUTE) {
        let (name, port) = (
            spec.value["to"]["name"].text(),
            &spec.value["port"]["targetPort"],
        );
        // A name is that of the Service's port, and a number that of the pods'.
        let target = if port.is_number() {
            Target::PodPortBehind(name, port)
        } else {
            Target::ServicePort(name, port)
        };
        found.push((spec.get("/to"), target));
    }
    found
}

fn monitored<'a>(
    monitor: &'a Value,
    spec: &Field<'a>,
    scene: &'a Scene,
) -> Vec<(Field<'a>, Target<'a>)> {
    let namespaces = spec.value["namespaceSelector"]["matchNames"].items();
    let own = scene.environment.namespace.as_str();
    if !namespaces.is_empty() && namespaces.iter().all(|namespace| namespace != own) {
        return Vec::new();
    }

    let wanted = &spec.value["selector"];
    let mut found = Vec::new();
    if monitor.is(kinds::POD_MONITOR) {
        for endpoint in spec.get("/podMetricsEndpoints").items() {
            let given = endpoint.value;
            let port = first_given([&given["port"], &given["portNumber"], &given["targetPort"]]);
            found.push((endpoint, Target::Pods(wanted, port)));
        }
        return found;
    }

    for service in &scene.network.services {
        if !selector::matches(wanted, &service["metadata"]["labels"].to_labels()) {
            continue;
        }
        for endpoint in spec.get("/endpoints").items() {
            let (name, given) = (service.name(), endpoint.value);
            if given["port"].is_null() {
                found.push((endpoint, Target::PodPortBehind(name, &given["targetPort"])));
            } else if port_of(service, &given["port"]).is_some() {
                found.push((endpoint, Target::ServicePort(name, &given["port"])));
            }
        }
    }
    found
}

fn first_given<const N: usize>(values: [&Value; N]) -> &Value {
    let mut values = values.into_iter();
    values
        .find(|value| !value.is_null())
        .unwrap_or(&Value::Null)
}

/// The item of a Service's `ports` that has this number or name. With neither, the first.
fn port_of<'a>(service: &'a Value, port: &Value) -> Option<&'a Value> {
    let mut ports = service["spec"]["ports"].items().iter();
    ports.find(|listed| {
        let is_tcp = listed["protocol"].is_null() || listed["protocol"] == "TCP";
        is_tcp && (port.is_null() || listed["port"] == *port || listed["name"] == *port)
    })
}

code! {
    pub(super) NO_SUCH_SERVICE {
        name: "no-such-service",
        severity: Error,
        waivable: true,
        finds: "An Ingress or a route names a Service, or a port of one, that its environment does \
                not have. For an address in a pod's settings, this is a warning.",
        why: "Requests have nowhere to go.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/ingress.yaml
            apiVersion: networking.k8s.io/v1
            kind: Ingress
            metadata: { name: api }
            spec:
              defaultBackend: { service: { name: api, port: { number: 80 } } }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Correct the name or the port. A chart often names its Service after its release.",
    }
}

fn follow(lead: &Lead, scene: &Scene) -> Option<Finding> {
    let (network, title) = (&scene.network, lead.route.title());
    // One chart may lead to another's Service or pods, and a monitor may well find nothing.
    let must_arrive = scene.install.surroundings.is_whole_namespace()
        && lead.caller == NamedPeer::IngressController;

    let (name, given) = match lead.target {
        Target::Pods(wanted, port) => {
            let port = Port::of(port, &Value::Null)?;
            return check_open(lead, &network.lasting_pods(wanted), &port, scene);
        }
        Target::ServicePort(name, port) | Target::PodPortBehind(name, port) => (name, port),
    };
    let Some(service) = network.service(name) else {
        let finding = NO_SUCH_SERVICE
            .finding(format!(
                "{title} leads to Service/{name}, which nothing provides"
            ))
            .suggest(name, network.services.iter().map(Value::name));
        return must_arrive.then(|| match &network.doubt_of_services {
            Some(doubt) => finding.in_doubt(doubt),
            None => finding,
        });
    };

    let listeners = network.backends(service)?;
    let port = match lead.target {
        Target::ServicePort(..) => match port_of(service, given) {
            Some(listed) => target_of(listed)?,
            None => return must_arrive.then(|| no_such_port(&title, service, given)),
        },
        _ => Port::of(given, &Value::Null)?,
    };

    let Some(first) = listeners.first() else {
        let message = format!("{title} leads to Service/{name}, which selects no pod");
        let hint = "compare the Service's selector with the labels of the pod templates";
        let finding = MATCHES_NO_POD.finding(message).hint(hint);
        return must_arrive.then(|| unless_others_make_pods(finding, scene));
    };
    if listeners.iter().all(|pods| pods.aliases(&port).is_empty()) {
        return must_arrive.then(|| lacks_named_port(name, &port, first));
    }
    let closed = check_open(lead, &listeners, &port, scene);
    if closed.is_none() && must_arrive {
        return live::missing_controller(lead.route, first, scene);
    }
    closed
}

fn no_such_port(title: &str, service: &Value, given: &Value) -> Finding {
    let ports = ports_of_service(service);
    let (given, service) = (given.to_string().replace('"', "`"), service.title());
    NO_SUCH_SERVICE
        .finding(format!(
            "{title} leads to the port {given}, which {service} lacks"
        ))
        .hint(write_one_of(ports.iter(), "give the Service a port"))
}

code! {
    CLOSED_PORT {
        name: "closed-port",
        severity: Error,
        waivable: true,
        finds: "An Ingress, a route, a ServiceMonitor or a PodMonitor leads to a port that no rule \
                opens to the ingress controller, or to monitoring. If the port is open to a peer that \
                may be another controller, this is a warning. `verify` and `lint --env` check this.",
        why: "The app is healthy, and every request to it times out.",
        example: "
            # manifests.yaml
            apiVersion: monitoring.coreos.com/v1
            kind: PodMonitor
            metadata: { name: api }
            spec: { selector: {}, podMetricsEndpoints: [portNumber: 9090] }
            ---
            apiVersion: v1
            kind: Pod
            metadata: { name: api, labels: { app: api } }
            $ zonegen lint --env shop/dev manifests.yaml
        ",
        fix: "Add the rule that the help gives to the app's `ingress`.",
    }
}

fn check_open(lead: &Lead, listeners: &[&Pods], port: &Port, scene: &Scene) -> Option<Finding> {
    let profile = &scene.cluster.profile;
    let callers = match lead.caller {
        NamedPeer::Monitoring => &profile.monitoring,
        _ => &profile.ingress_controller,
    };
    let is_closed = |pods: &&&Pods| {
        let aliases = pods.aliases(port);
        let is_blocked = |caller: &model::Peer| {
            let caller = caller.endpoint();
            scene
                .network
                .blocks(pods, Direction::Ingress, &caller, &aliases)
        };
        !aliases.is_empty() && callers.iter().all(is_blocked)
    };
    let pods = listeners.iter().find(is_closed)?;
    let aliases = pods.aliases(port);
    let number = aliases.first()?;

    let (title, caller) = (lead.route.title(), lead.caller.to_string());
    let finding = CLOSED_PORT.finding(format!(
        "{title} leads to port {} of {}, which is closed to `{caller}`",
        number.short(),
        pods.title
    ));
    let wanted = WantedRule {
        direction: Direction::Ingress,
        peer: caller.into(),
        port: Some(number),
    };
    let mut finding = scene.with_rule(finding, pods, &wanted);
    // A rule for a peer that the cluster does not define would be an error.
    if !callers.is_empty() {
        finding = finding.mended_by(wanted.remedy(pods, &scene.network));
    }

    let mut flows = scene.network.flows(pods, Direction::Ingress)?;
    flows.retain(|flow| aliases.iter().any(|alias| flow.opens(alias)));
    let Some(other) = flows
        .iter()
        .find(|flow| may_be_a_controller(flow, pods, scene))
    else {
        return Some(finding);
    };
    // Where the cluster does not say who calls, the spec's own peer is taken at its word.
    let is_gateways = lead.route.group() == kinds::HTTP_ROUTE.group;
    if callers.is_empty() || is_gateways {
        return None;
    }
    Some(finding.in_doubt(&format!("unless its caller is {}", other.peer.describe())))
}

/// Whether the flow lets in a controller that the cluster's settings do not name.
fn may_be_a_controller(flow: &Flow, pods: &Pods, scene: &Scene) -> bool {
    if let Peer::Pods {
        namespaces: None, ..
    } = flow.peer
    {
        // An operator may run one beside the app, for a Gateway or a Prometheus of its own.
        let mut objects = scene.install.objects();
        return objects.any(|object| {
            operators::is_unknown(object) && ["Gateway", "Prometheus"].contains(&object.kind())
        });
    }
    let profile = &scene.cluster.profile;
    let named = profile.ingress_controller.iter().chain(&profile.monitoring);
    let local = scene.network.pod(pods);
    let is_let_in = |caller: Endpoint| flow.peer.includes(&caller, &local);
    !named.map(model::Peer::endpoint).any(is_let_in)
}
