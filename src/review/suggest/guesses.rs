//! What an app may need, and only a person can tell. None of it is written.

use crate::kube::annotations::is_never_applied;
use crate::kube::{Lenient, Manifest, kinds};
use crate::review::rendered::Application;
use crate::rules::{self, Located};
use crate::zone::model::Zone;

pub fn guesses(zone: &Zone, application: &Application) -> Vec<String> {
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
            guesses.push(format!(
                "{part}: {title} is given {host}:{port} in `{variable}`; if it calls that, its \
                 `egress` needs `{{ to: {{ cidr: ADDRESS }}, ports: [{port}] }}`"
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
