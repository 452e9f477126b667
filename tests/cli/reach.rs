//! `zonegen reach FROM TO PORT`: whether a connection is allowed, and by which line.

use indoc::{formatdoc, indoc};

use crate::support::{Run, Sandbox, ZONE_FILE};
use crate::zone::{At, OVERLAY_FILE, SOURCE, zone_replacing, zone_with, zone_with_overlay};

impl Sandbox {
    fn reach(&self, question: &str) -> Run {
        self.run_line(&format!("reach {question}"))
    }

    #[track_caller]
    fn allows(&self, connection: &str) -> Run {
        let answer = self.reach(connection).ok();
        assert!(answer.stdout.starts_with("allowed: "), "{}", answer.stdout);
        answer
    }

    #[track_caller]
    fn denies(&self, connection: &str) -> Run {
        let answer = self.reach(connection).exits(3);
        assert!(answer.stdout.starts_with("denied: "), "{}", answer.stdout);
        answer
    }

    #[track_caller]
    fn cannot_tell(&self, connection: &str) -> Run {
        let answer = self.reach(connection).exits(4);
        assert!(answer.stdout.starts_with("unknown: "), "{}", answer.stdout);
        answer
    }
}

#[test]
fn an_allowed_connection_names_the_policy_and_its_line() {
    let sandbox = Sandbox::acme();
    let rule = sandbox.position_of(ZONE_FILE, "from: ingress-controller");

    sandbox
        .allows("ingress-controller shop/dev/api 8000")
        .says(&["NetworkPolicy/api-allow", &rule]);
}

#[test]
fn a_denied_connection_names_the_side_that_blocks() {
    let sandbox = Sandbox::acme();

    sandbox
        .denies("monitoring shop/dev/api 8000")
        .says(&["ingress: blocked"]);
    sandbox
        .denies("shop/dev/api internet 443")
        .says(&["egress: blocked"]);
}

#[test]
fn the_port_and_the_protocol_count() {
    let sandbox = Sandbox::acme();

    sandbox.denies("ingress-controller shop/dev/api 8001");
    sandbox.denies("ingress-controller shop/dev/api 8000/udp");
    sandbox.allows("shop/dev dns 53/udp");
    sandbox.denies("shop/dev dns 54/udp");
}

#[test]
fn the_labels_of_both_pods_count() {
    let sandbox = Sandbox::acme();

    sandbox.denies("ingress-controller shop/dev 8000");
    sandbox.allows("ingress-controller shop/dev:app=api 8000");

    sandbox.denies("ns/kube-system shop/dev/api 8000");
    sandbox.allows(
        "ns/kube-system:app.kubernetes.io/name=rke2-ingress-nginx ns/shop-dev:app=api 8000",
    );
}

#[test]
fn only_the_app_reaches_the_api_server_by_name_or_by_address() {
    let sandbox = Sandbox::acme();

    sandbox.allows("shop/dev/api api-server 6443");
    sandbox.allows("shop/dev/api 192.0.2.10 6443");
    sandbox.denies("shop/dev/api 192.0.2.10 443");
    sandbox.denies("shop/dev api-server 6443");
}

#[test]
fn pods_reach_their_own_environment_and_no_other() {
    let sandbox = Sandbox::acme();

    sandbox.allows("shop/dev shop/dev/api 1234");
    sandbox.denies("shop/dev/api shop/prod/api 8000");
}

#[test]
fn ciliums_own_policies_count() {
    let sandbox = zone_with(At::Cluster, "cni: cilium");

    sandbox.allows("shop/dev/api api-server 6443");
    sandbox.denies("shop/dev api-server 6443");
}

#[test]
fn dns_has_another_port_on_openshift() {
    let sandbox = zone_replacing("rke2", "openshift");

    sandbox.allows("shop/dev dns 5353/udp");
    sandbox.denies("shop/dev dns 53/udp");
}

#[test]
fn the_internet_leaves_out_private_and_link_local_ranges() {
    let sandbox = zone_replacing(
        "{ to: api-server }",
        "{ to: internet, ports: [443, 8000-8100] }",
    );

    sandbox.allows("shop/dev/api internet 443");
    sandbox.allows("shop/dev/api 203.0.113.7 8100");
    sandbox.allows("shop/dev/api 2001:db8::1 443");

    for address in [
        "10.1.2.3",
        "172.31.0.1",
        "192.168.1.1",
        "169.254.20.10",
        "100.64.0.1",
        "fd12::1",
        "fe80::1",
    ] {
        sandbox.denies(&format!("shop/dev/api {address} 443"));
    }
}

#[test]
fn apps_of_a_closed_namespace_talk_only_as_written() {
    let web = formatdoc! {"
        web:
          {SOURCE}
          selector:
            app: web
          egress:
            - to:
                app: api
              ports: [http]
    "};
    let sandbox = zone_with(At::Apps, &web).and(At::Project, "network: {sameNamespace: false}");

    sandbox.allows("shop/dev/web shop/dev/api http");
    sandbox.denies("shop/dev/api shop/dev/web http");
}

#[test]
fn only_the_migration_may_ask_the_api_server_for_its_secrets() {
    let sandbox = zone_replacing("{ to: api-server }", "{ to: internet, ports: [443] }").and(
        At::App,
        "preSync: {migration: {image: 'api:1', envFrom: [db]}}",
    );

    sandbox.denies("shop/dev/api api-server 6443");
    sandbox.allows("shop/dev/api api-server 6443 --during presync");
    sandbox.allows("shop/dev/api dns 53/udp --during presync");
    sandbox.allows("shop/dev/api internet 443 --during presync");
}

#[test]
fn overlays_have_the_last_word() {
    let overlay = indoc! {"
        patches:
          - target: {kind: NetworkPolicy, name: api-allow}
            patch: [{op: replace, path: /spec/ingress/0/ports/0/port, value: 9000}]
    "};
    let sandbox = zone_with_overlay(At::Dev, overlay);
    let patch = sandbox.position_of(OVERLAY_FILE, "op:");

    sandbox
        .allows("ingress-controller shop/dev/api 9000")
        .says(&[&patch]);
    sandbox.denies("ingress-controller shop/dev/api 8000");
}

#[test]
fn with_no_question_it_prints_the_flows() {
    let sandbox = Sandbox::acme();
    sandbox
        .run(&["reach"])
        .ok()
        .says(&["shop/dev", "shop/prod"]);

    let rule = sandbox.position_of(ZONE_FILE, "to: api-server");
    sandbox
        .reach("--env shop/dev")
        .ok()
        .says(&["192.0.2.10", "allow-dns", &rule])
        .never_says("shop/prod");
}

#[test]
fn a_question_that_makes_no_sense_is_an_error_and_not_an_answer() {
    let sandbox = Sandbox::acme();

    sandbox
        .reach("shop/dve dns 53")
        .fails(&["did you mean `shop/dev`?"]);
    sandbox
        .reach("shop/dev/apy dns 53")
        .fails(&["did you mean `api`?"]);
    sandbox
        .reach("shop/dev internt 53")
        .fails(&["did you mean `internet`?"]);
    sandbox
        .reach("shop/dev 10.0.0.0/8 53")
        .fails(&["one address"]);
    sandbox
        .reach("shop/dev/api/x dns 53")
        .fails(&["PROJECT/ENV/APP"]);
    sandbox.reach("shop/dev:app dns 53").fails(&["KEY=VALUE"]);
    sandbox.reach("shop/dev dns 70000").fails(&["invalid port"]);
    sandbox.reach("internet dns 53").fails(&["neither end"]);
}

#[test]
fn a_question_with_no_port_is_wrong_usage() {
    Sandbox::acme().reach("shop/dev dns").exits(2);
}

#[test]
fn labels_on_a_named_peer_are_refused_whatever_their_key() {
    for peer in ["monitoring:a=b", "monitoring:a/b=c"] {
        Sandbox::acme()
            .run(&["reach", peer, "shop/dev/api", "8000"])
            .fails(&["the peer `monitoring` takes no labels", "ns/NAME:LABELS"]);
    }
}

#[test]
fn a_name_and_a_number_are_unknown_to_each_other_until_both_are_given() {
    let named = zone_replacing("ports: [8000]", "ports: [web]");
    named
        .cannot_tell("ingress-controller shop/dev/api 8000")
        .says(&["web/tcp", "NAME=NUMBER"]);
    named.allows("ingress-controller shop/dev/api web=8000");
    named.denies("ingress-controller shop/dev/api admin=9000");
    named.denies("ingress-controller shop/dev/api 8000/udp");
    named.denies("monitoring shop/dev/api 8000");

    let numbered = Sandbox::acme();
    numbered.cannot_tell("ingress-controller shop/dev/api web");
    numbered.allows("ingress-controller shop/dev/api web=8000");
    numbered
        .reach("ingress-controller shop/dev/api 8000=web")
        .fails(&["invalid port"]);
}

#[test]
fn a_pods_address_and_a_foreign_namespaces_labels_are_unknown() {
    let rules = indoc! {"
        network:
          egress:
            - {to: {cidr: 10.0.0.0/8}, ports: [1]}
            - {to: {namespaceLabels: {team: data}}, ports: [2]}
            - {to: internet, ports: [3]}
            - {to: {cidr: 10.1.2.3}, ports: [3]}
    "};
    let sandbox = zone_with(At::Dev, rules);
    sandbox.cannot_tell("shop/dev ns/data 1").says(&["address"]);
    sandbox
        .cannot_tell("shop/dev ns/data 2")
        .says(&["namespace's labels"]);
    sandbox.denies("shop/dev ns/data 3");
    // The other end is certain.
    sandbox.denies("shop/dev shop/prod 1");
}

fn zone_with_policy(place: At, kind: &str, spec: &str) -> Sandbox {
    let policy = format!("{{{kind}, metadata: {{name: theirs}}, spec: {spec}}}");
    zone_with_overlay(place, "resources: [policy.yaml]")
        .and_file("overlays/tweak/policy.yaml", policy)
}

#[test]
fn a_cilium_rule_that_zonegen_cannot_read_leaves_its_pods_in_doubt() {
    let kind = "apiVersion: cilium.io/v2, kind: CiliumNetworkPolicy";
    let spec = "{endpointSelector: {matchLabels: {app: api}}, egress: [{toEntities: [world]}]}";
    let sandbox = zone_with_policy(At::Dev, kind, spec);

    sandbox
        .cannot_tell("shop/dev/api internet 443")
        .says(&["CiliumNetworkPolicy/theirs"]);
    sandbox.denies("shop/dev:app=other internet 443");
    sandbox.denies("internet shop/dev/api 443");
    sandbox.allows("shop/dev/api dns 53/udp");
    sandbox
        .reach("--env shop/dev")
        .ok()
        .never_says("all else is denied");

    let denying = zone_with_policy(At::Dev, kind, &spec.replace("egress", "egressDeny"));
    denying.cannot_tell("shop/dev/api dns 53/udp");
}

#[test]
fn a_policy_for_the_whole_cluster_leaves_every_answer_in_doubt() {
    let kind = "apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy";
    let sandbox = zone_with_policy(At::Cluster, kind, "{priority: 1}");
    sandbox
        .cannot_tell("shop/dev/api internet 443")
        .says(&["AdminNetworkPolicy/theirs"]);
}

#[test]
fn on_cilium_the_api_servers_address_is_the_api_server() {
    let sandbox = zone_with(At::Cluster, "cni: cilium")
        .and(At::Dev, "network: {egress: [{to: {cidr: 192.0.0.0/8}}]}");
    sandbox.allows("shop/dev/api 192.0.2.10 6443");
    sandbox.denies("shop/dev:app=other 192.0.2.10 6443");
    sandbox.allows("shop/dev:app=other 192.0.2.11 6443");
}

#[test]
fn a_ports_name_is_looked_up_in_a_workload_of_the_zones_own() {
    let sandbox = zone_with_overlay(At::Zone, "resources: [api.yaml]");
    sandbox.edit("ports: [8000]", "ports: [http]");
    let deployment = indoc! {"
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          selector: {matchLabels: {app: api}}
          template:
            metadata: {labels: {app: api}}
            spec:
              securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
              containers:
                - name: api
                  image: api:1.0
                  ports: [{name: http, containerPort: 8000}]
                  securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    "};
    sandbox.write("overlays/tweak/api.yaml", deployment);
    sandbox
        .run_line("reach ingress-controller shop/prod/api 8000")
        .ok();
}

#[test]
fn a_policy_for_the_whole_cluster_counts_wherever_its_overlay_is_attached() {
    let question = "shop/prod/api 8.8.8.8 25";
    Sandbox::acme().denies(question);

    for (api_version, kind) in [
        ("cilium.io/v2", "CiliumClusterwideNetworkPolicy"),
        ("policy.networking.k8s.io/v1alpha1", "AdminNetworkPolicy"),
        ("projectcalico.org/v3", "GlobalNetworkPolicy"),
    ] {
        let policy = formatdoc! {"
            apiVersion: {api_version}
            kind: {kind}
            metadata: {{name: wide}}
            spec: {{egress: [{{}}]}}
        "};
        for place in [At::Cluster, At::Dev] {
            zone_with_overlay(place, "resources: [policy.yaml]")
                .and_file("overlays/tweak/policy.yaml", &policy)
                .cannot_tell(question)
                .says(&[&format!("{kind}/wide has")]);
        }
    }
}
