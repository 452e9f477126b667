//! Selectors that match no pod, and rules for a port that no pod has.

use serde_json::Value;

use super::Scene;
use crate::kube::pods::{Pods, selector_of_service, target_of};
use crate::kube::traffic::{self, Direction, Flow, Peer};
use crate::kube::{Lenient, Manifest, Port, kinds, selector};
use crate::rules::install::InstallResource;
use crate::rules::operators::Made;
use crate::rules::report::LintReport;
use crate::text::{Finding, Severity, Span, code, quoted_choices};
use crate::zone::model::App;
use crate::zone::names::MIGRATION_LABEL;

pub fn check(scene: &Scene, report: &mut LintReport) {
    for app in &scene.environment.apps {
        let part = scene.environment.app_reference(app);
        let is_its_policy = |policy: &&InstallResource| {
            kinds::is_network_policy(policy.body) && policy.body.name() == app.policy.name
        };
        let policy = scene.install.standing.iter().find(is_its_policy);

        let mut findings = Vec::from_iter(check_selector(app, policy, scene));
        if let Some(policy) = policy {
            findings.extend(check_rules(policy, scene));
        }
        for finding in findings {
            report.add_to_spec(finding.in_part(&part));
        }
    }
    for resource in scene.install.installed() {
        if resource.body.is(kinds::SERVICE) {
            check_service(resource, scene, report);
        }
    }
}

code! {
    pub(super) MATCHES_NO_POD {
        name: "selector-matches-no-pod",
        severity: Error,
        waivable: true,
        finds: "An app's `selector`, the `pods` of one of its rules, or a Service's selector matches \
                no pod of the environment. This is an error where rules or a route depend on it, and \
                no operator may make the pods.",
        why: "The rules open nothing, and the pods that were meant stay closed.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/pod.yaml
            apiVersion: v1
            kind: Pod
            metadata: { name: api, labels: { app.kubernetes.io/name: api } }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Copy the labels from the help, or from `zonegen render`.",
    }
}

/// A migration's pod is given its app's labels, whatever those are, and so proves nothing.
fn selected<'a>(selector: &Value, scene: &'a Scene) -> Vec<&'a Pods> {
    let pods = scene.network.pods.iter();
    pods.filter(|pods| pods.may_match(selector) && !pods.labels.contains_key(MIGRATION_LABEL))
        .collect()
}

/// `policy` is the app's own, as overlays left it. An app with no rules has none.
fn check_selector(app: &App, policy: Option<&InstallResource>, scene: &Scene) -> Option<Finding> {
    let wanted = match policy {
        Some(policy) => traffic::pod_selector(policy.body).clone(),
        None => selector::of(app.selector()),
    };
    if selector::describe(&wanted).is_empty() || !selected(&wanted, scene).is_empty() {
        return None;
    }
    let own = scene
        .install
        .running()
        .filter(|workload| !workload.resource.located.is_built())
        .filter(|workload| workload.resource.app_name() == Some(&app.name))
        .filter_map(|workload| Some((workload, Pods::of(workload.body())?)))
        .min_by_key(|(_, pods)| pods.is_hook);
    // With no pods of its own, the app has its selector for its migration, or has failed to render.
    let is_doubted = scene.install.doubt_of(Made::Pods).is_some();
    if own.is_none() && (app.migration.is_some() || is_doubted) {
        return None;
    }

    let message = format!("the selector of app `{}` matches no pod", app.name);
    let mut finding = MATCHES_NO_POD
        .finding(message)
        .at(app.policy.span.as_ref()?);
    if let Some((workload, pods)) = &own {
        let labels = selector::as_written(&pods.identifying_labels());
        finding = finding.hint(format!("for {}, write `selector: {labels}`", pods.title));
        if let Some(template) = workload.resource.located.template() {
            finding = finding.in_template(template);
        }
    } else {
        finding = finding.hint("the app's source has no pod, so remove its selector and its rules");
    }
    if policy.is_none() {
        return Some(finding.with_severity(Severity::Warning));
    }
    Some(unless_others_make_pods(finding, scene))
}

pub(super) fn unless_others_make_pods(finding: Finding, scene: &Scene) -> Finding {
    match scene.install.doubt_of(Made::Pods) {
        Some(doubt) => finding.in_doubt(doubt),
        None => finding,
    }
}

fn check_rules(policy: &InstallResource, scene: &Scene) -> Vec<Finding> {
    let mut findings = Vec::new();
    for flow in traffic::flows(policy.body) {
        let rule = format!("/spec/{}/{}", flow.direction.rules_field(), flow.rule);
        let Some(span) = policy.located.span_of(&rule) else {
            continue;
        };
        let neighbours = match flow.peer {
            Peer::Pods {
                namespaces: None,
                pods,
            } => Some(pods),
            _ => None,
        };
        if let Some(neighbours) = neighbours {
            findings.extend(check_peer(neighbours, &span, scene));
        }

        let listeners = match flow.direction {
            Direction::Ingress => Some(flow.pods),
            Direction::Egress => neighbours,
        };
        if let Some(listeners) = listeners {
            let listeners = selected(listeners, scene);
            for port in &flow.ports {
                let finding = check_port(port, &flow, &listeners, scene);
                findings.extend(finding.map(|finding| finding.at(&span)));
            }
        }
    }
    findings
}

fn check_peer(pods: &Value, rule: &Span, scene: &Scene) -> Option<Finding> {
    // An app's selector is reported where it is written.
    let mut apps = scene.environment.apps.iter();
    if selector::describe(pods).is_empty()
        || apps.any(|app| selector::of(app.selector()) == *pods)
        || scene.network.pods.iter().any(|known| known.may_match(pods))
        || scene.install.doubt_of(Made::Pods).is_some()
    {
        return None;
    }
    let described = traffic::describe_pods(pods);
    let finding = MATCHES_NO_POD
        .finding(format!("this rule is for {described}, and there are none"))
        .at(rule);
    Some(finding.hint("correct the labels under `pods`; `zonegen render` shows those of each pod"))
}

fn check_service(service: &InstallResource, scene: &Scene, report: &mut LintReport) {
    let Some(wanted) = selector_of_service(service.body) else {
        return;
    };
    if scene.install.doubt_of(Made::Pods).is_some() {
        return;
    }
    let all = scene.network.pods.iter();
    let selected: Vec<&Pods> = all.filter(|pods| pods.may_match(&wanted)).collect();
    if !selected.is_empty() {
        return check_target_ports(service, &selected, report);
    }
    let (title, pods) = (service.body.title(), traffic::describe_pods(&wanted));
    let finding = MATCHES_NO_POD
        .finding(format!("{title} selects {pods}, and there are none"))
        .with_severity(Severity::Warning)
        .hint("compare its selector with the labels of the pod templates");
    report.add(service, "/spec/selector", finding);
}

/// A Service has no endpoints for a `targetPort` whose name its pods lack. Charts often leave such a
/// port for metrics that are off, so this is a warning only if no port works.
fn check_target_ports(service: &InstallResource, selected: &[&Pods], report: &mut LintReport) {
    let listed = service.body["spec"]["ports"].items().iter();
    let targets: Vec<Port> = listed.filter_map(target_of).collect();
    let is_on_a_pod = |port: &Port| selected.iter().any(|pods| !pods.aliases(port).is_empty());
    if let (Some(port), Some(pods)) = (targets.first(), selected.first())
        && !targets.iter().any(is_on_a_pod)
    {
        let finding = lacks_named_port(service.body.name(), port, pods);
        report.add(
            service,
            "/spec/ports/0/targetPort",
            finding.with_severity(Severity::Warning),
        );
    }
}

pub(super) fn lacks_named_port(service: &str, port: &Port, pods: &Pods) -> Finding {
    let (port, title) = (port.short(), &pods.title);
    PORT_NOT_ON_POD
        .finding(format!(
            "Service/{service} leads to the port `{port}`, which {title} lacks"
        ))
        .hint(write_one_of(
            pods.port_names(),
            "give the `targetPort` by its number",
        ))
}

code! {
    PORT_NOT_ON_POD {
        name: "port-not-on-pod",
        severity: Error,
        waivable: true,
        finds: "An app's rule opens a Service's port in place of the pod's, or a rule or a Service \
                gives a port's name that no pod has. Any other number that the pods do not declare \
                is a warning, since a pod may listen on it all the same.",
        why: "Policies see a connection after the Service has sent it on to the pod's port, so that \
              one stays closed.",
        example: "
            # zone.yaml
            projects: { shop: { apps: { api: { source: { type: directory } } } } }
            # api/chart/api.yaml
            apiVersion: v1
            kind: Service
            metadata: { name: api }
            spec: { selector: { app: api }, ports: [{ port: 8000, targetPort: 8080 }] }
            ---
            apiVersion: v1
            kind: Pod
            metadata: { name: api, labels: { app: api } }
            $ zonegen verify --only shop --source https://git.example.com/shop/api.git=api
        ",
        fix: "Write the Service's `targetPort` in the rule.",
    }
}

fn check_port(port: &Port, flow: &Flow, listeners: &[&Pods], scene: &Scene) -> Option<Finding> {
    let first = listeners.first()?;
    if port.is_every() || listeners.iter().any(|pods| pods.has_port_in(port)) {
        return None;
    }
    let (title, written) = (&first.title, port.short());
    if port.is_named() {
        let names = listeners.iter().flat_map(|pods| pods.port_names());
        let finding = PORT_NOT_ON_POD.finding(format!("{title} has no port named `{written}`"));
        let finding = finding.hint(write_one_of(names, "give the pod's port by its number"));
        return Some(unless_others_make_pods(finding, scene));
    }

    let forwards = forwards_to(listeners, scene);
    if forwards.iter().any(|forward| port.covers(&forward.target)) {
        return None;
    }
    if let Some(forward) = forwards.iter().find(|forward| forward.port == *port) {
        let (service, target) = (forward.service.title(), forward.target.short());
        let title = &forward.listener.title;
        let finding = PORT_NOT_ON_POD
            .finding(format!(
                "{written} is the port of {service}, and {title} listens on {target}"
            ))
            .hint(format!("write `{target}` in place of `{written}`"));
        let is_open_too = forward
            .listener
            .aliases(&forward.target)
            .iter()
            .any(|alias| flow.opens(alias));
        return Some(if is_open_too {
            finding.with_severity(Severity::Warning)
        } else {
            finding
        });
    }

    // Sidecars and operators' pods have their own, and a pod that declares none gives nothing to go by.
    let declared: Vec<&Port> = listeners
        .iter()
        .flat_map(|pods| pods.port_numbers())
        .collect();
    let has_unseen_ports =
        scene.environment.is_meshed || scene.install.doubt_of(Made::Pods).is_some();
    if declared.is_empty() || has_unseen_ports {
        return None;
    }
    let finding = PORT_NOT_ON_POD.finding(format!("{title} does not declare the port {written}"));
    let finding = finding.hint(write_one_of(declared.into_iter(), ""));
    Some(finding.with_severity(Severity::Warning))
}

pub(super) fn write_one_of<'a>(ports: impl Iterator<Item = &'a Port>, if_none: &str) -> String {
    let mut ports: Vec<String> = ports.map(Port::short).collect();
    ports.sort();
    ports.dedup();
    if ports.is_empty() {
        return if_none.to_owned();
    }
    format!("write {}", quoted_choices(ports))
}

/// One port of a Service, and the number of the pod's port that it leads to.
struct Forward<'a> {
    service: &'a Value,
    listener: &'a Pods,
    port: Port,
    target: Port,
}

fn forwards_to<'a>(listeners: &[&'a Pods], scene: &'a Scene) -> Vec<Forward<'a>> {
    let mut forwards = Vec::new();
    for service in &scene.network.services {
        let Some(wanted) = selector_of_service(service) else {
            continue;
        };
        for pods in listeners.iter().filter(|pods| pods.may_match(&wanted)) {
            for listed in service["spec"]["ports"].items() {
                let target = target_of(listed).and_then(|to| pods.aliases(&to).into_iter().next());
                if let Some((port, target)) =
                    Port::of(&listed["port"], &listed["protocol"]).zip(target)
                {
                    forwards.push(Forward {
                        service,
                        listener: pods,
                        port,
                        target,
                    });
                }
            }
        }
    }
    forwards
}
