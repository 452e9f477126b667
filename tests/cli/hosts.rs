//! Egress by host name, on Cilium.

use serde_json::json;

use crate::built::DEV;
use crate::support::Sandbox;
use crate::zone::{At, zone_replacing};

fn with_rule(rule: &str) -> Sandbox {
    zone_replacing("{ to: api-server }", rule)
}

fn on_cilium(rule: &str) -> Sandbox {
    with_rule(rule).and(At::Cluster, "cni: cilium")
}

const PAYMENTS: &str = "{to: {host: Pay.Example.com.}, ports: [443]}";

#[test]
fn a_host_comes_with_the_dns_rule_that_it_needs_and_so_does_its_hook_copy() {
    let both = format!("{PAYMENTS}\n          - {{to: {{host: '*.cdn.example.com'}}}}");
    let sandbox = on_cilium(&both).build();

    let expected = json!([
        {
            "toFQDNs": [{"matchName": "pay.example.com"}],
            "toPorts": [{"ports": [{"protocol": "TCP", "port": "443"}]}],
        },
        {
            "toEndpoints": [{"matchLabels": {
                "k8s:io.kubernetes.pod.namespace": "kube-system",
                "k8s:k8s-app": "kube-dns",
            }}],
            "toPorts": [{
                "ports": [{"protocol": "UDP", "port": "53"}, {"protocol": "TCP", "port": "53"}],
                "rules": {"dns": [{"matchPattern": "*"}]},
            }],
        },
        {"toFQDNs": [{"matchPattern": "*.cdn.example.com"}]},
    ]);
    for name in ["api-allow", "api-hook"] {
        let policy = sandbox.object(DEV, &format!("CiliumNetworkPolicy/{name}"));
        assert_eq!(policy["spec"]["egress"], expected);
    }
}

#[test]
fn a_host_is_refused_where_it_could_never_match() {
    with_rule(PAYMENTS).is_refused_at("Pay.", &["cannot match a host name", "cni: cilium"]);
    zone_replacing("from: ingress-controller", "from: {host: a.example.com}")
        .and(At::Cluster, "cni: cilium")
        .is_refused_at("host:", &["has an address, and no name"]);

    for (rule, message) in [
        ("{to: {host: 'https://a.example.com'}}", "invalid host name"),
        ("{to: {host: 'a.example.com:443'}}", "under `ports`"),
        ("{to: {host: '*'}}", "invalid host name"),
        ("{to: {host: 192.0.2.1}}", "give it as `cidr`"),
        ("{to: {host: db.shop-dev.svc}}", "matches no pod"),
        (
            "{to: {host: a.example.com, cidr: 192.0.2.1}}",
            "cannot be combined",
        ),
        (
            "{to: {host: a.example.com}, ports: [https]}",
            "only pods have named ports",
        ),
    ] {
        on_cilium(rule).is_refused_at("host:", &[message]);
    }
}

#[test]
fn reach_answers_for_a_name_and_admits_what_it_cannot_know() {
    let (allowed, denied, unknown) = (0, 3, 4);
    let sandbox = on_cilium("{to: {host: '*.example.com'}, ports: [443]}");
    for (question, answer) in [
        ("shop/dev/api pay.example.com 443", allowed),
        ("shop/dev/api dns 53/udp", allowed),
        ("shop/dev/api pay.example.com 80", denied),
        ("shop/dev/api example.com 443", denied),
        ("shop/dev/api a.b.example.com 443", denied),
        ("shop/dev:app=other pay.example.com 443", denied),
        ("shop/dev/api internet 443", denied),
        ("shop/dev/api 203.0.113.7 443", unknown),
    ] {
        sandbox.run_line(&format!("reach {question}")).exits(answer);
    }

    with_rule("{to: internet}")
        .run_line("reach shop/dev/api pay.example.com 443")
        .exits(unknown)
        .says(&["does not look up pay.example.com"]);
}

#[test]
fn diff_and_the_report_name_the_host() {
    let sandbox = on_cilium("{ to: api-server }").build();
    sandbox.edit("{ to: api-server }", PAYMENTS);

    sandbox
        .run_line("diff")
        .says(&["opens egress: pods app=api -> host pay.example.com on 443/tcp"])
        .never_says("cannot judge");
    sandbox.run_line("report --output report.html").ok();
    assert!(sandbox.read("report.html").contains("host pay.example.com"));
}
