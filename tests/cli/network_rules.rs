//! The `ingress` and `egress` rules of a spec: every kind of peer and port, the rules that are
//! refused, and traffic between environments and projects.

use indoc::{formatdoc, indoc};
use serde_json::json;

use crate::built::{DEV, PROD, namespace_of, policy_spec, yaml};
use crate::support::Sandbox;
use crate::zone::{At, SOURCE, zone_replacing, zone_with};

/// The zone, with this as the one egress rule of the app `api`.
fn zone_with_egress(rule: &str) -> Sandbox {
    zone_replacing("{ to: api-server }", rule)
}

/// Asserts that a peer in the spec becomes this one peer in the NetworkPolicy.
#[track_caller]
fn assert_peer_becomes(in_spec: &str, in_policy: &str) {
    let sandbox = zone_with_egress(&format!("{{ to: {in_spec} }}")).build();
    let egress = &policy_spec(&sandbox, DEV, "api-allow")["egress"];
    assert_eq!(*egress, json!([{"to": [yaml(in_policy)]}]));
}

#[test]
fn pods_and_namespaces_become_selectors() {
    assert_peer_becomes(
        "{pods: {role: db}}",
        "podSelector: {matchLabels: {role: db}}",
    );
    assert_peer_becomes(
        "{namespace: vault}",
        "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: vault}}",
    );
    assert_peer_becomes(
        "{namespaceLabels: {team: data}, pods: {role: db}}",
        indoc! {"
            namespaceSelector: {matchLabels: {team: data}}
            podSelector: {matchLabels: {role: db}}
        "},
    );
}

#[test]
fn addresses_become_ip_blocks() {
    assert_peer_becomes(
        "{cidr: 10.0.0.0/8, except: [10.1.0.0/16]}",
        "ipBlock: {cidr: 10.0.0.0/8, except: [10.1.0.0/16]}",
    );
    assert_peer_becomes(
        "{cidr: '2001:DB8::1'}",
        "ipBlock: {cidr: '2001:db8::1/128'}",
    );
}

#[test]
fn ports_have_protocols_names_and_ranges() {
    let sandbox = zone_replacing("[8000]", "[80, 53/udp, 9000/SCTP, http, 8000-8100]").build();

    let expected = json!([
        {"protocol": "TCP", "port": 80},
        {"protocol": "UDP", "port": 53},
        {"protocol": "SCTP", "port": 9000},
        {"protocol": "TCP", "port": "http"},
        {"protocol": "TCP", "port": 8000, "endPort": 8100},
    ]);
    let policy = policy_spec(&sandbox, DEV, "api-allow");
    assert_eq!(policy["ingress"][0]["ports"], expected);
}

#[track_caller]
fn assert_rule_refused(rule: &str, message: &str) {
    zone_with_egress(rule).is_refused_at(rule, &[message]);
}

#[test]
fn a_rule_that_would_allow_more_than_it_says_is_refused() {
    assert_rule_refused("{ to: {} }", "would allow everyone");
    assert_rule_refused("{ to: {namespaceLabels: {}} }", "would allow everyone");
    assert_rule_refused("{ ports: [443] }", "missing `to`");
    assert_rule_refused("{ to: internet, ports: [] }", "would allow them all");
    assert_rule_refused("{ to: internet, ports: }", "would allow them all");
    assert_rule_refused("{ to: internet, port: 443 }", "did you mean `ports`?");
}

#[test]
fn a_port_must_be_valid_and_suit_its_peer() {
    assert_rule_refused("{ to: internet, ports: [0] }", "invalid port");
    assert_rule_refused("{ to: internet, ports: [90-80] }", "invalid port");
    assert_rule_refused("{ to: internet, ports: [80/icmp] }", "invalid port");
    assert_rule_refused(
        "{ to: internet, ports: [https] }",
        "only pods have named ports",
    );
    assert_rule_refused(
        "{ to: api-server, ports: [443] }",
        "`api-server` cannot have `ports`",
    );
}

#[test]
fn a_wrong_address_is_refused() {
    assert_rule_refused("{ to: 10.0.0.0/8 }", "{cidr: 10.0.0.0/8}");
    assert_rule_refused("{ to: {cidr: 10.0.0.1/8} }", "`10.0.0.0/8` for the network");
    assert_rule_refused("{ to: {cidr: example.com} }", "a name can be the `host`");
    assert_rule_refused(
        "{ to: {cidr: 10.0.0.0/8, except: [192.168.0.0/16]} }",
        "not a part of",
    );
    assert_rule_refused(
        "{ to: {cidr: 10.0.0.0/8, pods: {a: b}} }",
        "cannot be combined in one peer",
    );
}

#[test]
fn an_unknown_peer_gets_a_suggestion() {
    assert_rule_refused("{ to: apiserver }", "did you mean `api-server`?");
    assert_rule_refused("{ to: api }", "{app: api}");
    assert_rule_refused("{ to: {app: apy} }", "did you mean `api`?");
    assert_rule_refused("{ to: {environment: prd} }", "did you mean `prod`?");
    assert_rule_refused("{ to: {project: shpo} }", "did you mean `shop`?");
}

#[test]
fn within_a_project_one_line_opens_both_ends() {
    let web = formatdoc! {"
        web:
          {SOURCE}
          selector:
            app: web
    "};
    let web_calls_prod =
        "apps: {web: {egress: [{to: {environment: prod, app: api}, ports: [8000]}]}}";
    let sandbox = zone_with(At::Apps, &web)
        .and(At::Dev, web_calls_prod)
        .build();

    let egress = &policy_spec(&sandbox, DEV, "web-allow")["egress"][0];
    let receiver = &egress["to"][0];
    assert_eq!(namespace_of(receiver), "shop-prod");
    assert_eq!(receiver["podSelector"]["matchLabels"]["app"], "api");

    // The first rule is the app's own, from the ingress controller.
    let ingress = &policy_spec(&sandbox, PROD, "api-allow")["ingress"][1];
    let sender = &ingress["from"][0];
    assert_eq!(namespace_of(sender), "shop-dev");
    assert_eq!(sender["podSelector"]["matchLabels"]["app"], "web");

    assert_eq!(egress["ports"], ingress["ports"]);
}

/// A second project, `bank`, with this ingress rule or none.
fn bank_accepting(rule: &str) -> String {
    formatdoc! {"
        bank:
          environments:
            dev:
          network:
            ingress: [{rule}]
    "}
}

const API_CALLS_BANK: &str = "apps: {api: {egress: [{to: {project: bank}, ports: [443]}]}}";

#[test]
fn across_projects_the_receiver_must_agree() {
    let no_rule = "";
    let another_port = "{from: {project: shop}, ports: [80]}";
    let another_environment = "{from: {project: shop, environment: prod}}";

    for rule in [no_rule, another_port, another_environment] {
        let sandbox = zone_with(At::Dev, API_CALLS_BANK).and(At::Projects, &bank_accepting(rule));

        sandbox.is_refused_at(
            "project: bank",
            &[
                "bank/dev has not agreed",
                "{project: shop, environment: dev, app: api}",
            ],
        );
    }
}

#[test]
fn the_rule_that_the_error_suggests_is_agreement() {
    let suggested = "{from: {project: shop, environment: dev, app: api}, ports: [443]}";
    let sandbox = zone_with(At::Dev, API_CALLS_BANK).and(At::Projects, &bank_accepting(suggested));

    sandbox.run_line("reach shop/dev/api bank/dev 443").ok();
}

#[test]
fn a_receivers_consent_opens_nothing_for_the_sender() {
    let sandbox = zone_with(At::Projects, &bank_accepting("{from: {project: shop}}"));

    sandbox
        .run_line("reach shop/dev/api bank/dev 443")
        .exits(3)
        .says(&["egress: blocked"]);
}
