//! The NetworkPolicies that every namespace gets, and what each cluster means by DNS, the ingress
//! controller, monitoring and the API server.

use indoc::indoc;
use serde_json::json;

use crate::built::{DEV, PROD, assert_mentions, list, namespace_of, policy_spec, yaml};
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing, zone_with};

#[test]
fn a_namespace_is_closed_but_for_its_own_pods_unless_it_says_otherwise() {
    let sandbox = zone_with(At::Dev, "network: {sameNamespace: false}").build();

    let closed = json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]});
    assert_eq!(policy_spec(&sandbox, DEV, "default-deny"), closed);
    assert!(!sandbox.has_object(DEV, "NetworkPolicy/allow-same-namespace"));

    let own_pods = policy_spec(&sandbox, PROD, "allow-same-namespace");
    assert_eq!(
        own_pods["ingress"],
        json!([{"from": [{"podSelector": {}}]}])
    );
    assert_eq!(own_pods["egress"], json!([{"to": [{"podSelector": {}}]}]));
}

#[test]
fn the_whole_internet_is_never_implied() {
    for (path, content) in Sandbox::acme().build().output() {
        assert!(!content.contains("0.0.0.0/0"), "in {path}");
    }
}

#[test]
fn each_distribution_knows_where_dns_ingress_and_monitoring_run() {
    struct Profile {
        distribution: &'static str,
        dns_namespace: &'static str,
        dns_port: u16,
        ingress_mentions: &'static str,
        monitoring_mentions: &'static str,
    }
    let profiles = [
        Profile {
            distribution: "vanilla",
            dns_namespace: "kube-system",
            dns_port: 53,
            ingress_mentions: "ingress-nginx",
            monitoring_mentions: r#""monitoring""#,
        },
        Profile {
            distribution: "rke2",
            dns_namespace: "kube-system",
            dns_port: 53,
            ingress_mentions: "rke2-ingress-nginx",
            monitoring_mentions: "cattle-monitoring-system",
        },
        Profile {
            distribution: "k3s",
            dns_namespace: "kube-system",
            dns_port: 53,
            ingress_mentions: "traefik",
            monitoring_mentions: r#""monitoring""#,
        },
        Profile {
            distribution: "openshift",
            dns_namespace: "openshift-dns",
            dns_port: 5353,
            ingress_mentions: "policy-group.network.openshift.io/ingress",
            monitoring_mentions: "network.openshift.io",
        },
    ];

    for profile in profiles {
        let sandbox = zone_replacing("rke2", profile.distribution)
            .and(At::Dev, "network: {ingress: [{from: monitoring}]}")
            .build();

        let dns = &policy_spec(&sandbox, DEV, "allow-dns")["egress"][0];
        let dns_ports = json!([
            {"protocol": "UDP", "port": profile.dns_port},
            {"protocol": "TCP", "port": profile.dns_port},
        ]);
        assert_eq!(namespace_of(&dns["to"][0]), profile.dns_namespace);
        assert_eq!(dns["ports"], dns_ports);

        let app = policy_spec(&sandbox, DEV, "api-allow");
        assert_mentions(&app["ingress"], profile.ingress_mentions);

        let environment = policy_spec(&sandbox, DEV, "allow-environment");
        assert_mentions(&environment["ingress"], profile.monitoring_mentions);
    }
}

#[test]
fn a_cluster_overrides_where_dns_runs() {
    let dns = "dns: {peers: [{namespace: dns}], ports: [1053/udp], nodeLocal: [169.254.20.10]}";
    let sandbox = zone_with(At::Cluster, dns).build();

    let rules = &policy_spec(&sandbox, DEV, "allow-dns")["egress"];
    assert_eq!(namespace_of(&rules[0]["to"][0]), "dns");
    assert_eq!(
        rules[0]["ports"],
        json!([{"protocol": "UDP", "port": 1053}])
    );

    let node_local_cache = yaml(indoc! {"
        to: [ipBlock: {cidr: 169.254.20.10/32}]
        ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]
    "});
    assert_eq!(rules[1], node_local_cache);
}

#[test]
fn a_cluster_overrides_where_the_ingress_controller_runs() {
    let controller = "ingressController: [{namespace: edge, pods: {app: haproxy}}]";
    let sandbox = zone_with(At::Cluster, controller).build();

    let policy = policy_spec(&sandbox, DEV, "api-allow");
    let peers = list(&policy["ingress"][0]["from"]);
    assert_eq!(peers.len(), 1);
    assert_eq!(namespace_of(&peers[0]), "edge");
    assert_eq!(
        peers[0]["podSelector"],
        json!({"matchLabels": {"app": "haproxy"}})
    );
}

#[test]
fn a_cluster_cannot_override_a_peer_with_an_empty_list() {
    zone_with(At::Cluster, "ingressController: []").is_refused_at(
        "from: ingress-controller",
        &["does not say where this peer runs"],
    );
    zone_with(At::Cluster, "dns: {peers: []}")
        .is_refused_at("dns:", &["leave every pod without DNS"]);
}

#[test]
fn the_api_server_is_its_real_endpoints() {
    let sandbox = Sandbox::acme().build();

    let expected = yaml(indoc! {"
        - to: [ipBlock: {cidr: 192.0.2.10/32}]
          ports: [{protocol: TCP, port: 6443}]
    "});
    assert_eq!(policy_spec(&sandbox, DEV, "api-allow")["egress"], expected);
}

#[test]
fn the_api_server_may_listen_on_another_port() {
    let sandbox = zone_replacing("[192.0.2.10]", "[192.0.2.10], port: 443").build();

    let expected = yaml(indoc! {"
        - to: [ipBlock: {cidr: 192.0.2.10/32}]
          ports: [{protocol: TCP, port: 443}]
    "});
    assert_eq!(policy_spec(&sandbox, DEV, "api-allow")["egress"], expected);
}

#[test]
fn the_api_servers_address_is_never_guessed() {
    zone_replacing("    apiServer: { addresses: [192.0.2.10] }\n", "").is_refused_at(
        "{ to: api-server }",
        &["address is unknown", "endpointslice"],
    );
}

#[test]
fn under_cilium_the_api_server_is_an_entity() {
    let sandbox = zone_with(At::Cluster, "cni: cilium").build();

    let expected = yaml(indoc! {"
        endpointSelector: {matchLabels: {app: api}}
        egress:
          - toEntities: [kube-apiserver]
    "});
    for policy in [
        "CiliumNetworkPolicy/api-allow",
        "CiliumNetworkPolicy/api-hook",
    ] {
        assert_eq!(sandbox.object(DEV, policy)["spec"], expected);
    }
    assert!(policy_spec(&sandbox, DEV, "api-allow")["egress"].is_null());
}

#[test]
fn on_cilium_the_api_server_is_allowed_on_any_port_unless_the_spec_gives_one() {
    let rule = |sandbox: Sandbox| {
        let policy = sandbox.build().object(DEV, "CiliumNetworkPolicy/api-allow");
        policy["spec"]["egress"][0].clone()
    };
    let any_port = zone_with(At::Cluster, "cni: cilium");
    assert_eq!(rule(any_port), json!({"toEntities": ["kube-apiserver"]}));

    let one_port = zone_with(At::Cluster, "cni: cilium");
    one_port.edit("addresses: [192.0.2.10]", "port: 443");
    assert_eq!(rule(one_port)["toPorts"][0]["ports"][0]["port"], "443");
}

#[test]
fn on_gke_dns_may_go_to_the_node_local_cache_or_to_cloud_dns() {
    let sandbox = zone_replacing("rke2", "gke");
    sandbox.edit("\"1.34\"", "1.34.1-gke.3720000");

    sandbox.check().ok().never_says("warning");
    for server in [
        "ns/kube-system:k8s-app=node-local-dns",
        "169.254.20.10",
        "169.254.169.254",
    ] {
        sandbox
            .run_line(&format!("reach shop/dev {server} 53/udp"))
            .ok();
    }
    sandbox
        .run_line("reach shop/dev 169.254.169.254 80")
        .exits(3);
}

#[test]
fn the_pods_of_any_minio_tenant_may_reach_the_api_server_and_no_others() {
    let sandbox = zone_with(At::Addons, "minio: {}");
    sandbox
        .run_line("reach shop/dev:v1.min.io/tenant=files api-server 6443")
        .ok();
    sandbox
        .run_line("reach shop/dev:app=other api-server 6443")
        .exits(3);
}

#[test]
fn a_rule_from_the_api_server_is_warned_of_until_its_relay_is_let_in_too() {
    let rule = "{from: api-server, ports: [9443]}";
    let relay = "{from: {cidr: 10.42.0.0/16}, ports: [9443]}";
    let check =
        |rules: &str| zone_with(At::Dev, &format!("network: {{ingress: [{rules}]}}")).check();

    check(rule).ok().says(&["konnectivity"]);
    check(&format!("{rule}, {relay}"))
        .ok()
        .never_says("warning");
}
