//! Add-ons that are the peer `monitoring` or `ingress-controller`, or write to other namespaces.

use serde_json::{Value, json};

use crate::built::{DEV, assert_mentions, list, namespace_of, policy_spec};
use crate::support::Sandbox;
use crate::zone::{At, zone_with};

const OWN_CHART: &str = "repo: https://charts.example.com, chart: own, version: 1.0.0";

/// The app `api` lets the ingress controller in, and then monitoring.
fn scraped(addons: &str) -> Sandbox {
    zone_with(At::Addons, addons).and(At::Dev, "apps: {api: {ingress: [{from: monitoring}]}}")
}

fn peers_of_rule(sandbox: &Sandbox, rule: usize) -> Vec<Value> {
    list(&policy_spec(sandbox, DEV, "api-allow")["ingress"][rule]["from"]).to_vec()
}

#[test]
fn prometheus_and_traefik_take_the_place_of_the_distributions_peers() {
    let sandbox = scraped("kube-prometheus-stack: {}\ntraefik: {}").build();

    for (rule, namespace) in [(0, "traefik-cpin"), (1, "monitoring")] {
        let peers = peers_of_rule(&sandbox, rule);
        assert_eq!(Vec::from_iter(peers.iter().map(namespace_of)), [namespace]);
    }
}

#[test]
fn any_chart_can_be_a_peer_unless_the_cluster_says_otherwise() {
    let provides = "provides: [ingress-controller, {peer: monitoring, pods: {app: scraper}}]";
    let sandbox = scraped(&format!("own: {{{OWN_CHART}, {provides}}}")).build();

    assert!(peers_of_rule(&sandbox, 0)[0]["podSelector"].is_null());
    let scraper = &peers_of_rule(&sandbox, 1)[0];
    assert_eq!(namespace_of(scraper), "own-cpin");
    assert_eq!(
        scraper["podSelector"]["matchLabels"],
        json!({"app": "scraper"})
    );

    let sandbox = sandbox
        .and(At::Cluster, "monitoring: [{namespace: metrics}]")
        .build();
    assert_eq!(namespace_of(&peers_of_rule(&sandbox, 1)[0]), "metrics");
}

#[test]
fn the_platforms_project_allows_an_addons_other_namespaces() {
    let sandbox = zone_with(
        At::Addons,
        &format!("own: {{{OWN_CHART}, otherNamespaces: [kube-public]}}"),
    )
    .build();

    let project = sandbox.object("argocd", "AppProject/cpin-project");
    assert_mentions(&project["spec"]["destinations"], "kube-public");
}

#[test]
fn a_route_is_held_to_the_gateway_apis_schema() {
    let route = "{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: a}, spec: {hostname: a}}";

    zone_with(At::Addons, &format!("traefik: {{resources: [{route}]}}"))
        .is_refused_at("HTTPRoute", &["hostnames"]);
}
