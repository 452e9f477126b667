//! NetworkPolicies: the baseline, each distribution's profile, and every kind of peer and port.

use serde_json::{Value, json};

use crate::spec::{At, DEV, PROD, SOURCE, edited, with, yaml};
use crate::support::Sandbox;

const EGRESS: &str = "{ to: api-server }";

fn rules(sandbox: &Sandbox, folder: &str, policy: &str, direction: &str) -> Value {
    sandbox.object(folder, &format!("NetworkPolicy/{policy}"))["spec"][direction].take()
}

fn namespace(peer: &Value) -> &Value {
    &peer["namespaceSelector"]["matchLabels"]["kubernetes.io/metadata.name"]
}

#[test]
fn a_namespace_is_closed_but_for_dns_and_its_own_pods() {
    let sandbox = with(At::Dev, "network: {sameNamespace: false}").build();
    let closed = json!({"podSelector": {}, "policyTypes": ["Ingress", "Egress"]});
    assert_eq!(
        sandbox.object(DEV, "NetworkPolicy/default-deny")["spec"],
        closed
    );
    assert_eq!(
        rules(&sandbox, PROD, "allow-same-namespace", "ingress"),
        json!([{"from": [{"podSelector": {}}]}])
    );
    assert_eq!(
        rules(&sandbox, PROD, "allow-same-namespace", "egress"),
        json!([{"to": [{"podSelector": {}}]}])
    );
    assert!(
        !sandbox
            .titles(DEV)
            .contains(&"NetworkPolicy/allow-same-namespace".to_owned())
    );
}

#[test]
fn each_distribution_knows_where_dns_ingress_and_monitoring_run() {
    let cases = [
        (
            "vanilla",
            "kube-system",
            53,
            "ingress-nginx",
            "\"monitoring\"",
        ),
        (
            "rke2",
            "kube-system",
            53,
            "rke2-ingress-nginx",
            "cattle-monitoring-system",
        ),
        ("k3s", "kube-system", 53, "traefik", "\"monitoring\""),
        (
            "openshift",
            "openshift-dns",
            5353,
            "policy-group.network.openshift.io/ingress",
            "network.openshift.io",
        ),
    ];
    for (distribution, dns_namespace, port, ingress, monitoring) in cases {
        let sandbox = edited("rke2", distribution)
            .and(At::Dev, "network: {ingress: [{from: monitoring}]}")
            .build();
        let dns = &rules(&sandbox, DEV, "allow-dns", "egress")[0];
        assert_eq!(namespace(&dns["to"][0]), dns_namespace);
        assert_eq!(
            dns["ports"],
            json!([{"protocol": "UDP", "port": port}, {"protocol": "TCP", "port": port}])
        );
        assert!(
            rules(&sandbox, DEV, "api-allow", "ingress")
                .to_string()
                .contains(ingress)
        );
        assert!(
            rules(&sandbox, DEV, "allow-environment", "ingress")
                .to_string()
                .contains(monitoring)
        );
    }
}

#[test]
fn a_cluster_overrides_its_profile() {
    let overrides = "\
dns: {peers: [{namespace: dns}], ports: [1053/udp], nodeLocal: [169.254.20.10]}
ingressController: [{namespace: edge, pods: {app: haproxy}}]";
    let sandbox = with(At::Cluster, overrides).build();
    let dns = rules(&sandbox, DEV, "allow-dns", "egress");
    assert_eq!(namespace(&dns[0]["to"][0]), "dns");
    assert_eq!(dns[0]["ports"], json!([{"protocol": "UDP", "port": 1053}]));
    let cache = "{to: [ipBlock: {cidr: 169.254.20.10/32}], ports: [{protocol: UDP, port: 53}, {protocol: TCP, port: 53}]}";
    assert_eq!(dns[1], yaml(cache));
    let from = &rules(&sandbox, DEV, "api-allow", "ingress")[0]["from"];
    assert_eq!(
        (from.as_array().unwrap().len(), namespace(&from[0])),
        (1, &json!("edge"))
    );
    assert_eq!(
        from[0]["podSelector"],
        json!({"matchLabels": {"app": "haproxy"}})
    );
}

#[test]
fn the_api_server_is_its_real_endpoints() {
    for (setting, port) in [("[192.0.2.10]", 6443), ("[192.0.2.10], port: 443", 443)] {
        let expected = json!([{"to": [{"ipBlock": {"cidr": "192.0.2.10/32"}}], "ports": [{"protocol": "TCP", "port": port}]}]);
        assert_eq!(
            rules(
                &edited("[192.0.2.10]", setting).build(),
                DEV,
                "api-allow",
                "egress"
            ),
            expected
        );
    }
    edited("    apiServer: { addresses: [192.0.2.10] }\n", "")
        .refuses(EGRESS, &["address is unknown", "endpointslice"]);
}

#[test]
fn under_cilium_the_api_server_is_an_entity() {
    let sandbox = with(At::Cluster, "cni: cilium").build();
    let rule =
        yaml("{toEntities: [kube-apiserver], toPorts: [ports: [{protocol: TCP, port: '6443'}]]}");
    for name in ["api-allow", "api-hook"] {
        let spec = &sandbox.object(DEV, &format!("CiliumNetworkPolicy/{name}"))["spec"];
        assert_eq!(
            *spec,
            json!({"endpointSelector": {"matchLabels": {"app": "api"}}, "egress": [rule]})
        );
    }
    assert!(rules(&sandbox, DEV, "api-allow", "egress").is_null());
}

#[test]
fn each_kind_of_peer_becomes_one_selector_or_block() {
    let cases = [
        (
            "{pods: {role: db}}",
            "[podSelector: {matchLabels: {role: db}}]",
        ),
        (
            "{namespace: vault}",
            "[namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: vault}}]",
        ),
        (
            "{namespaceLabels: {team: data}, pods: {role: db}}",
            "[{namespaceSelector: {matchLabels: {team: data}}, podSelector: {matchLabels: {role: db}}}]",
        ),
        (
            "{cidr: 10.0.0.0/8, except: [10.1.0.0/16]}",
            "[ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}]",
        ),
        (
            "{cidr: '2001:DB8::1'}",
            "[ipBlock: {cidr: '2001:db8::1/128'}]",
        ),
    ];
    for (peer, expected) in cases {
        let sandbox = edited(EGRESS, &format!("{{ to: {peer} }}")).build();
        assert_eq!(
            rules(&sandbox, DEV, "api-allow", "egress"),
            json!([{"to": yaml(expected)}])
        );
    }
}

#[test]
fn ports_have_protocols_names_and_ranges() {
    let sandbox = edited("[8000]", "[80, 53/udp, 9000/SCTP, http, 8000-8100]").build();
    let expected = json!([
        {"protocol": "TCP", "port": 80},
        {"protocol": "UDP", "port": 53},
        {"protocol": "SCTP", "port": 9000},
        {"protocol": "TCP", "port": "http"},
        {"protocol": "TCP", "port": 8000, "endPort": 8100},
    ]);
    assert_eq!(
        rules(&sandbox, DEV, "api-allow", "ingress")[0]["ports"],
        expected
    );
}

#[test]
fn a_rule_that_would_allow_more_than_it_says_is_refused() {
    let cases = [
        ("{ to: {} }", "would allow everyone"),
        ("{ to: {namespaceLabels: {}} }", "would allow everyone"),
        ("{ ports: [443] }", "missing `to`"),
        ("{ to: internet, ports: [] }", "would allow them all"),
        ("{ to: internet, ports: }", "would allow them all"),
        ("{ to: internet, port: 443 }", "did you mean `ports`?"),
        (
            "{ to: internet, ports: [https] }",
            "only pods have named ports",
        ),
        ("{ to: internet, ports: [0] }", "invalid port"),
        ("{ to: internet, ports: [90-80] }", "invalid port"),
        ("{ to: internet, ports: [80/icmp] }", "invalid port"),
        ("{ to: api-server, ports: [443] }", "brings its own port"),
        ("{ to: apiserver }", "did you mean `api-server`?"),
        ("{ to: api }", "{app: api}"),
        ("{ to: 10.0.0.0/8 }", "{cidr: 10.0.0.0/8}"),
        ("{ to: {cidr: 10.0.0.1/8} }", "`10.0.0.0/8` for the network"),
        ("{ to: {cidr: example.com} }", "no host names"),
        (
            "{ to: {cidr: 10.0.0.0/8, except: [192.168.0.0/16]} }",
            "not a part of",
        ),
        (
            "{ to: {cidr: 10.0.0.0/8, pods: {a: b}} }",
            "do not make one peer",
        ),
        ("{ to: {app: apy} }", "did you mean `api`?"),
        ("{ to: {environment: prd} }", "did you mean `prod`?"),
        ("{ to: {project: shpo} }", "did you mean `shop`?"),
    ];
    for (rule, words) in cases {
        edited(EGRESS, rule).refuses(rule, &[words]);
    }
    with(At::Cluster, "ingressController: []").refuses("from: ingress-controller", &["nobody"]);
    with(At::Cluster, "dns: {peers: []}").refuses("dns:", &["no pod could resolve"]);
}

#[test]
fn within_a_project_one_line_opens_both_ends() {
    let web = format!("web: {{{SOURCE}, selector: {{app: web}}}}");
    let rule = "apps: {web: {egress: [{to: {environment: prod, app: api}, ports: [8000]}]}}";
    let sandbox = with(At::Apps, &web).and(At::Dev, rule).build();
    let (out, back) = (
        rules(&sandbox, DEV, "web-allow", "egress"),
        rules(&sandbox, PROD, "api-allow", "ingress"),
    );
    for (peer, there, app) in [
        (&out[0]["to"][0], "shop-prod", "api"),
        (&back[1]["from"][0], "shop-dev", "web"),
    ] {
        assert_eq!(
            [namespace(peer), &peer["podSelector"]["matchLabels"]["app"]],
            [there, app]
        );
    }
    assert_eq!(out[0]["ports"], back[1]["ports"]);
}

#[test]
fn across_projects_the_receiver_must_agree() {
    let bank = |ingress: &str| {
        let sandbox = with(
            At::Dev,
            "apps: {api: {egress: [{to: {project: bank}, ports: [443]}]}}",
        );
        sandbox.and(
            At::Projects,
            &format!("bank: {{environments: {{dev: }}, network: {{ingress: [{ingress}]}}}}"),
        )
    };
    let hinted = "{from: {project: shop, environment: dev, app: api}, ports: [443]}";
    for ingress in [
        "",
        "{from: {project: shop}, ports: [80]}",
        "{from: {project: shop, environment: prod}}",
    ] {
        bank(ingress).refuses(
            "project: bank",
            &[
                "bank/dev has not agreed",
                "{project: shop, environment: dev, app: api}",
            ],
        );
    }
    bank(hinted).line("reach shop/dev/api bank/dev 443").ok();
}

#[test]
fn a_receivers_consent_opens_nothing_for_the_sender() {
    let bank = "bank: {environments: {dev: }, network: {ingress: [{from: {project: shop}}]}}";
    with(At::Projects, bank)
        .line("reach shop/dev/api bank/dev 443")
        .exits(3)
        .says(&["egress: blocked"]);
}

#[test]
fn the_whole_internet_is_never_implied() {
    assert!(
        !Sandbox::acme()
            .build()
            .output()
            .values()
            .any(|text| text.contains("0.0.0.0/0"))
    );
}
