//! What an app may need, and only a person can tell. None of it is written.

use crate::kube::annotations::is_never_applied;
use crate::kube::traffic::cilium::covers_host;
use crate::kube::{Lenient, Manifest, Port, kinds};
use crate::review::rendered::Application;
use crate::rules::{self, Located};
use crate::text::yaml;
use crate::zone::model::{App, Environment, Peer, Zone};

pub fn guesses(zone: &Zone, environment: &Environment, application: &Application) -> Vec<String> {
    let is_known = |name: &str| {
        let mut objects = application.objects.iter().map(Located::body);
        zone.environments
            .iter()
            .any(|known| known.namespace.value == name)
            || objects.any(|object| object.is(kinds::SERVICE) && object.name() == name)
    };
    let part = &application.part;

    let mut guesses = Vec::new();
    for object in &application.objects {
        let (body, title) = (object.body(), object.body().title());
        if object.is_built() || is_never_applied(body) {
            continue;
        }
        for address in rules::outside_addresses(body, is_known) {
            let (host, port, variable) = (address.host, address.port, address.variable);
            if object.app().is_some_and(|app| names_host(app, host, port)) {
                continue;
            }
            let peer = yaml::emit_flow(&zone.cluster_of(environment).profile.peer_for_host(host));
            guesses.push(format!(
                "{part}: {title} is given {host}:{port} in `{variable}`; if it calls that, its \
                 `egress` needs `{{ to: {peer}, ports: [{port}] }}`"
            ));
        }
        let r#type = body["spec"]["type"].text();
        if body.is(kinds::SERVICE) && ["LoadBalancer", "NodePort"].contains(&r#type) {
            guesses.push(format!(
                "{part}: {title} is a {type}, so its `ingress` needs `{{ from: {{ cidr: CLIENTS }} }}` \
                 with the pods' ports"
            ));
        }
    }
    guesses
}

fn names_host(app: &App, host: &str, port: u16) -> bool {
    let covers_the_host =
        |peer: &Peer| matches!(peer, Peer::CiliumHosts(pattern) if covers_host(pattern, host));
    app.policy.rules.iter().any(|rule| {
        let is_open =
            rule.ports.is_empty() || rule.ports.iter().any(|open| open.covers(&Port::tcp(port)));
        is_open && rule.peers.iter().any(covers_the_host)
    })
}
