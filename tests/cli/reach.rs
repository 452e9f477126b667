//! `zonegen reach`: whether a connection is allowed, and by which line.

use crate::spec::{At, OVERLAY_FILE, SOURCE, edited, overlaid, with};
use crate::support::{Sandbox, ZONE_FILE};

#[track_caller]
fn answers(sandbox: &Sandbox, cases: &[(&str, bool)]) {
    for (question, is_allowed) in cases {
        let (code, word) = if *is_allowed {
            (0, "allowed: ")
        } else {
            (3, "denied: ")
        };
        assert!(
            sandbox
                .line(&format!("reach {question}"))
                .exits(code)
                .stdout
                .starts_with(word)
        );
    }
}

#[test]
fn an_answer_names_the_policy_and_its_line_or_the_side_that_blocks() {
    let sandbox = Sandbox::acme();
    let line = sandbox.place_of(ZONE_FILE, "from: ingress-controller");
    sandbox
        .line("reach ingress-controller shop/dev/api 8000")
        .ok()
        .says(&["NetworkPolicy/api-allow", &line]);
    sandbox
        .line("reach monitoring shop/dev/api 8000")
        .exits(3)
        .says(&["ingress: blocked"]);
    sandbox
        .line("reach shop/dev/api internet 443")
        .exits(3)
        .says(&["egress: blocked"]);
}

#[test]
fn peers_ports_and_protocols_all_count() {
    let cases = [
        ("ingress-controller shop/dev/api 8001", false),
        ("ingress-controller shop/dev/api 8000/udp", false),
        ("ingress-controller shop/dev 8000", false),
        ("ingress-controller shop/dev:app=api 8000", true),
        (
            "ns/kube-system:app.kubernetes.io/name=rke2-ingress-nginx ns/shop-dev:app=api 8000",
            true,
        ),
        ("ns/kube-system shop/dev/api 8000", false),
        ("shop/dev dns 53/udp", true),
        ("shop/dev dns 54/udp", false),
        ("shop/dev/api api-server 6443", true),
        ("shop/dev/api 192.0.2.10 6443", true),
        ("shop/dev/api 192.0.2.10 443", false),
        ("shop/dev api-server 6443", false),
        ("shop/dev shop/dev/api 1234", true),
        ("shop/dev/api shop/prod/api 8000", false),
    ];
    answers(&Sandbox::acme(), &cases);
    answers(
        &with(At::Cluster, "cni: cilium"),
        &[
            ("shop/dev/api api-server 6443", true),
            ("shop/dev api-server 6443", false),
        ],
    );
    answers(
        &edited("rke2", "openshift"),
        &[
            ("shop/dev dns 5353/udp", true),
            ("shop/dev dns 53/udp", false),
        ],
    );
}

#[test]
fn the_internet_leaves_out_private_and_link_local_ranges() {
    let sandbox = edited(
        "{ to: api-server }",
        "{ to: internet, ports: [443, 8000-8100] }",
    );
    for address in [
        "10.1.2.3",
        "172.31.0.1",
        "192.168.1.1",
        "169.254.20.10",
        "100.64.0.1",
        "fd12::1",
        "fe80::1",
    ] {
        answers(&sandbox, &[(&format!("shop/dev/api {address} 443"), false)]);
    }
    for target in ["internet 443", "203.0.113.7 8100", "2001:db8::1 443"] {
        answers(&sandbox, &[(&format!("shop/dev/api {target}"), true)]);
    }
}

#[test]
fn apps_of_a_closed_namespace_talk_only_as_written() {
    let web = format!(
        "web: {{{SOURCE}, selector: {{app: web}}, egress: [{{to: {{app: api}}, ports: [http]}}]}}"
    );
    let sandbox = with(At::Apps, &web).and(At::Project, "network: {sameNamespace: false}");
    answers(
        &sandbox,
        &[
            ("shop/dev/web shop/dev/api http", true),
            ("shop/dev/api shop/dev/web http", false),
        ],
    );
}

#[test]
fn only_the_migration_may_ask_the_api_server_for_its_secrets() {
    let sandbox = edited("{ to: api-server }", "{ to: internet, ports: [443] }");
    let sandbox = sandbox.and(
        At::App,
        "preSync: {migration: {image: 'api:1', envFrom: [db]}}",
    );
    let cases = [
        ("shop/dev/api api-server 6443", false),
        ("shop/dev/api api-server 6443 --during presync", true),
        ("shop/dev/api dns 53/udp --during presync", true),
        ("shop/dev/api internet 443 --during presync", true),
    ];
    answers(&sandbox, &cases);
}

#[test]
fn overlays_have_the_last_word() {
    let overlay = "patches:
  - target: {kind: NetworkPolicy, name: api-allow}
    patch: [{op: replace, path: /spec/ingress/0/ports/0/port, value: 9000}]";
    let sandbox = overlaid(At::Dev, overlay);
    sandbox
        .line("reach ingress-controller shop/dev/api 9000")
        .ok()
        .says(&[&sandbox.place_of(OVERLAY_FILE, "op:")]);
    sandbox
        .line("reach ingress-controller shop/dev/api 8000")
        .exits(3);
}

#[test]
fn with_no_question_it_prints_the_flows() {
    let sandbox = Sandbox::acme();
    sandbox.line("reach").ok().says(&["shop/dev", "shop/prod"]);
    let line = sandbox.place_of(ZONE_FILE, "to: api-server");
    sandbox
        .line("reach --env shop/dev")
        .ok()
        .says(&["192.0.2.10", "allow-dns", &line])
        .never_says("shop/prod");
}

#[test]
fn a_question_that_makes_no_sense_is_an_error_and_not_an_answer() {
    let sandbox = Sandbox::acme();
    let cases = [
        ("shop/dve dns 53", "did you mean `shop/dev`?"),
        ("shop/dev/apy dns 53", "did you mean `api`?"),
        ("shop/dev internt 53", "did you mean `internet`?"),
        ("shop/dev 10.0.0.0/8 53", "one address"),
        ("shop/dev/api/x dns 53", "PROJECT/ENV/APP"),
        ("shop/dev:app dns 53", "KEY=VALUE"),
        ("shop/dev dns 70000", "invalid port"),
        ("internet dns 53", "neither end"),
    ];
    for (question, words) in cases {
        sandbox.line(&format!("reach {question}")).fails(&[words]);
    }
    sandbox.line("reach shop/dev dns").exits(2);
}
