//! The hosts outside the cluster that a pod's variables and flags name.
//!
//! Only `live` warns of those, and `suggest` mentions them. A policy knows only addresses, and many
//! such URLs are for a browser.

use serde_json::Value;

use super::settings::{Authority, names_no_call};
use crate::kube::names::is_dns_label;
use crate::kube::{Lenient, kinds};

pub struct OutsideAddress<'a> {
    pub variable: &'a str,
    pub host: &'a str,
    pub port: u16,
}

/// `is_known` says whether a namespace or a Service has a name, which tells `db.shop-dev` from
/// a host of the internet.
pub fn outside_addresses(
    workload: &Value,
    is_known: impl Fn(&str) -> bool,
) -> Vec<OutsideAddress<'_>> {
    let Some(pod) = kinds::pod_of(workload) else {
        return Vec::new();
    };

    let mut settings = Vec::new();
    for container in kinds::containers_of(pod) {
        let variables = container["env"].items().iter();
        settings
            .extend(variables.map(|variable| (variable["name"].text(), variable["value"].text())));
        let arguments = container["args"].items().iter();
        settings.extend(arguments.filter_map(|argument| argument.text().split_once('=')));
    }

    let mut found = Vec::new();
    for (name, value) in settings {
        let Some(Authority {
            host,
            port: Some(port),
            ..
        }) = Authority::of(value)
        else {
            continue;
        };
        let labels: Vec<&str> = host.split('.').collect();
        let is_inside = match labels[..] {
            [_] | ["127" | "0", ..] => true,
            [_, second] => is_known(second),
            _ => labels.contains(&"svc"),
        };
        if !is_inside && !names_no_call(name) && labels.iter().all(|label| is_dns_label(label)) {
            found.push(OutsideAddress {
                variable: name,
                host,
                port,
            });
        }
    }
    found
}
