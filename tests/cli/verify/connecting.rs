//! Whether the policies let through what the manifests ask for.

use serde_json::Value;

use super::{
    DATABASE, SOURCE_FLAG, Shop, container_with, deployment, hook_job, object, pod_with, rights,
    service, with,
};
use crate::zone::At;

pub const CLOSED: &str = "network: {sameNamespace: false}";

pub fn ingress(service: &str, port: &str) -> Value {
    let backend = format!("{{service: {{name: {service}, port: {port}}}}}");
    object(
        "networking.k8s.io/v1",
        "Ingress",
        "site",
        &format!("{{spec: {{defaultBackend: {backend}}}}}"),
    )
}

pub fn given(address: &str) -> String {
    format!("{{env: [{{name: URL, value: '{address}'}}]}}")
}

#[test]
fn a_selector_with_a_typo_gets_the_labels_to_write() {
    let shop = Shop::new();
    shop.edit("selector: { app: api }", "selector: { app: apy }");
    shop.finds(&["error selector-matches-no-pod"]).says(&[
        "selector: { app: apy }",
        "for Deployment/api, write `selector: { app: api }`",
    ]);
}

#[test]
fn a_warning_in_one_environment_does_not_hide_an_error_in_another() {
    let shop = Shop::new().and_app("web", "");
    shop.edit("selector: {app: web}", "selector: {app: wep}");
    shop.edit(
        "prod: {}",
        "prod: {apps: {web: {egress: [to: api-server]}}}",
    );
    shop.finds(&["warning selector-matches-no-pod"]);

    shop.run(&["verify", "--only", "shop", SOURCE_FLAG])
        .exits(1)
        .says(&["warning: the selector", "error: the selector"]);
}

#[test]
fn a_migration_does_not_hide_that_typo() {
    let shop = Shop::new().and(At::App, "preSync: {migration: {image: 'api:1.0'}}");
    shop.passes();
    shop.edit("selector: { app: api }", "selector: { app: apy }");
    shop.finds(&["error selector-matches-no-pod"]);
}

#[test]
fn a_rule_must_have_the_pods_port_and_not_the_services() {
    let shop = Shop::new();
    shop.edit("ports: [8000]", "ports: [http]");
    shop.passes();
    shop.edit("ports: [http]", "ports: [80]");
    shop.finds(&["error port-not-on-pod"])
        .says(&["write `8000` in place of `80`"]);
    shop.edit("ports: [80]", "ports: [web]");
    shop.finds(&["error port-not-on-pod"])
        .says(&["write `http`"]);
    shop.edit("ports: [web]", "ports: [9999]");
    shop.finds(&["warning port-not-on-pod"]);
}

#[test]
fn an_ingress_is_followed_to_the_pod() {
    let shop = Shop::new().and_app("web", "");
    shop.put("site", &[ingress("api", "{number: 80}")]).passes();
    shop.put("site", &[ingress("api", "{name: web}")]).passes();
    shop.put("site", &[ingress("api", "{number: 8000}")])
        .finds(&["error no-such-service"]);
    shop.put("site", &[ingress("apy", "{number: 80}")])
        .finds(&["error no-such-service"]);
    shop.put("site", &[ingress("web", "{number: 80}")])
        .finds(&["error closed-port"])
        .says(&["add `{ from: ingress-controller, ports: [8000] }` to the `ingress` of app `web`"]);
}

#[test]
fn a_port_that_is_open_to_another_namespace_may_have_another_controller() {
    let shop = Shop::new().and_app(
        "web",
        "ingress: [{from: {namespace: traefik}, ports: [8000]}]",
    );
    shop.put("site", &[ingress("web", "{number: 80}")])
        .finds(&["warning closed-port"]);
}

#[test]
fn routes_and_monitors_are_followed_too() {
    let shop = Shop::new().and_app("web", "").and(
        At::Zone,
        "waive: [{code: missing-crd, reason: The cluster has them}]",
    );
    shop.write_objects(
        "web/app",
        &[
            deployment("web"),
            with(service("web"), "/metadata", "{labels: {scraped: 'yes'}}"),
        ],
    );

    for (version, kind, spec, caller) in [
        (
            "gateway.networking.k8s.io/v1",
            "HTTPRoute",
            "{parentRefs: [name: a], rules: [backendRefs: [{name: web, port: 80}]]}",
            "ingress-controller",
        ),
        (
            "route.openshift.io/v1",
            "Route",
            "{to: {kind: Service, name: web}, port: {targetPort: web}}",
            "ingress-controller",
        ),
        (
            "monitoring.coreos.com/v1",
            "ServiceMonitor",
            "{selector: {matchLabels: {scraped: 'yes'}}, endpoints: [port: web]}",
            "monitoring",
        ),
        (
            "monitoring.coreos.com/v1",
            "PodMonitor",
            "{selector: {matchLabels: {app: web}}, podMetricsEndpoints: [port: http]}",
            "monitoring",
        ),
    ] {
        shop.put(
            "route",
            &[object(version, kind, "a", &format!("{{spec: {spec}}}"))],
        )
        .finds(&["error closed-port"])
        .says(&[&format!("{{ from: {caller}, ports: [8000] }}")]);
    }
}

#[test]
fn an_address_must_be_open_and_the_helps_line_opens_it() {
    let shop = Shop::new().and_app("web", "");
    shop.with_container(&given("http://web/v1")).passes();

    let shop = shop.and(At::Project, CLOSED);
    let line = "{ to: { app: web }, ports: [8000] }";
    shop.finds(&["error blocked-address"])
        .says(&["blocked at both ends", line]);
    shop.edit("{ to: api-server }", line);
    shop.passes();
}

#[test]
fn an_address_in_a_config_map_counts_for_the_pods_that_read_it() {
    let shop = Shop::new().and_app("web", "").and(At::Project, CLOSED);
    let settings = "{data: {app.conf: \"upstream = web.shop-dev.svc:80\\n\"}}";
    shop.put(
        "settings",
        &[object("v1", "ConfigMap", "settings", settings)],
    )
    .passes();
    shop.with_container("{envFrom: [configMapRef: {name: settings}]}")
        .finds(&["error blocked-address"])
        .says(&["in `app.conf` of ConfigMap/settings"]);
}

#[test]
fn a_pods_own_address_is_no_call() {
    let shop = Shop::new().and(At::Project, CLOSED);
    shop.with_container(&given("http://api.shop-dev.svc"))
        .passes();
}

#[test]
fn a_claimed_database_is_known_by_its_services() {
    let shop = Shop::new()
        .and(At::Addons, "cnpg: {}")
        .and(At::App, DATABASE)
        .and(At::Project, CLOSED);
    shop.with_container("{env: [{name: DB_HOST, value: orders-rw}]}")
        .finds(&["error blocked-address"]);

    shop.edit(
        "{ to: api-server }",
        "{ to: { pods: { cnpg.io/cluster: orders } }, ports: [5432] }",
    );
    shop.finds(&["error blocked-address"])
        .says(&["blocked at the other end", "under `network.ingress`"]);
    let rule = "ingress: [{from: {pods: {app: api}}, ports: [5432]}], sameNamespace";
    shop.edit("sameNamespace", rule);
    shop.passes();
}

#[test]
fn an_address_in_another_environment_is_judged_at_both_ends() {
    let shop = Shop::new().and_app("web", "");
    shop.with_container(&given("http://web.shop-prod.svc.cluster.local"))
        .finds(&["error blocked-address"]);

    let shop = shop.and(
        At::Dev,
        "apps: {api: {egress: [{to: {namespace: shop-prod}}]}}",
    );
    shop.finds(&["error blocked-address"])
        .says(&["blocked at the other end"]);
    shop.edit("{namespace: shop-prod}", "{environment: prod, app: web}");
    shop.passes();

    shop.with_container(&given("http://wbe.shop-prod.svc"))
        .finds(&["warning no-such-service"]);
}

#[test]
fn of_an_address_outside_the_zone_only_the_way_out_is_judged() {
    let shop = Shop::new();
    shop.with_container(&given("https://www.example.com"))
        .passes();
    shop.with_container(&given("smtp.mail.svc:25"))
        .finds(&["error blocked-address"]);
    shop.edit("{ to: api-server }", "{ to: { namespace: mail } }");
    shop.passes();
}

#[test]
fn a_pod_with_a_role_needs_a_way_to_the_api_server() {
    let shop = Shop::new();
    let rights = rights(
        "reader",
        "{apiGroups: [''], resources: [configmaps], verbs: [get]}",
    );
    shop.put("rights", &rights)
        .with_pod("{serviceAccountName: reader}")
        .passes();
    shop.edit("{ to: api-server }", "{ to: dns }");
    shop.finds(&["warning no-api-server"])
        .says(&["add `{ to: api-server }` to the `egress` of app `api`"]);
    shop.with_pod("{serviceAccountName: reader, automountServiceAccountToken: false}")
        .passes();

    let job = pod_with(hook_job("setup"), "{serviceAccountName: reader}");
    let job = with(job, "/metadata/annotations", "{helm.sh/hook: post-install}");
    shop.with_pod("{}")
        .put("hook", &[job])
        .finds(&["error no-api-server"])
        .says(&["Job/setup"]);
}

#[test]
fn a_charts_policy_may_not_open_everything() {
    let shop = Shop::new();
    let policy = |rules: &str| {
        let spec = format!("{{spec: {{podSelector: {{}}, {rules}}}}}");
        [object(
            "networking.k8s.io/v1",
            "NetworkPolicy",
            "own",
            &spec,
        )]
    };
    shop.put(
        "policy",
        &policy("egress: [ports: [{port: 53, protocol: UDP}]]"),
    )
    .passes();
    shop.put("policy", &policy("ingress: [ports: [port: 8000]]"))
        .finds(&["warning policy-opens-everything"]);
    for rules in [
        "egress: [{}]",
        "ingress: [from: [namespaceSelector: {}]]",
        "egress: [to: [ipBlock: {cidr: 0.0.0.0/0}]]",
    ] {
        shop.put("policy", &policy(rules))
            .finds(&["error policy-opens-everything"]);
    }
}

#[test]
fn a_service_for_one_pod_of_a_stateful_set_selects_it() {
    let mut set = with(deployment("db"), "/spec", "{serviceName: db}");
    set["kind"] = "StatefulSet".into();
    let one = with(
        service("db"),
        "/spec/selector",
        "{statefulset.kubernetes.io/pod-name: db-0}",
    );

    let shop = Shop::new();
    shop.put("db", &[set, one.clone()]).passes();
    shop.put("db", &[one])
        .finds(&["warning selector-matches-no-pod"]);
}

#[test]
fn an_address_among_the_arguments_counts_and_one_in_a_script_does_not() {
    let shop = Shop::new().and_app("web", "").and(At::Project, CLOSED);
    shop.with_container("{args: [--upstream=web:80]}")
        .finds(&["error blocked-address"]);
    shop.with_container(r#"{args: ["if false; then\n  curl web:80\nfi"]}"#)
        .passes();
}

#[test]
fn a_stateful_sets_pod_is_called_by_its_name_on_any_port_that_is_written_out() {
    let mut set = with(deployment("db"), "/spec", "{serviceName: db, replicas: 2}");
    set["kind"] = "StatefulSet".into();
    let headless = with(
        service("db"),
        "/spec",
        "{clusterIP: None, ports: [port: 8000]}",
    );
    let shop = Shop::new().and(At::Project, CLOSED);
    shop.put("db", &[set.clone(), headless.clone()]);

    shop.with_container(&given("db-0.db.shop-dev.svc:7000"))
        .finds(&["error blocked-address"]);
    shop.with_container(&given("http://db.shop-dev.svc"))
        .finds(&["warning no-such-service"]);

    let with_peers = container_with(set, &given("db-1.db.shop-dev.svc:7000"));
    shop.with_container("{}")
        .put("db", &[with_peers, headless])
        .finds(&["warning blocked-address"]);
}

#[test]
fn a_host_that_is_only_compared_or_passed_on_is_no_call() {
    let shop = Shop::new().and_app("web", "").and(At::Project, CLOSED);
    for fields in [
        "{env: [{name: CORS_ALLOWED_ORIGINS, value: 'http://web'}]}",
        "{env: [{name: no_proxy, value: 'web.shop-dev.svc,localhost'}]}",
        "{args: ['--audience=https://vault.vault.svc']}",
        "{args: [--advertise-url, 'http://web']}",
    ] {
        shop.with_container(fields).passes();
    }
}

#[test]
fn an_address_that_may_be_unused_is_a_warning() {
    let shop = Shop::new().and_app("web", "").and(At::Project, CLOSED);
    shop.with_container(&given("web.shop-dev.svc"))
        .finds(&["warning blocked-address"]);
    shop.with_container(
        "{env: [{name: OTEL_ENDPOINT, value: 'http://web'}, {name: OTEL_SDK_DISABLED, value: 'true'}]}",
    )
    .finds(&["warning blocked-address"])
    .says(&["unless `OTEL_SDK_DISABLED` turns that off"]);
}

#[test]
fn only_the_keys_of_a_config_map_that_reach_a_container_count() {
    let shop = Shop::new().and_app("web", "").and(At::Project, CLOSED);
    let data = "{data: {URL: 'http://web', other: text}}";
    shop.put("settings", &[object("v1", "ConfigMap", "settings", data)]);

    let from = "envFrom: [configMapRef: {name: settings, optional: true}]";
    shop.with_container(&format!("{{{from}}}"))
        .finds(&["error blocked-address"]);
    shop.with_container(&format!("{{{from}, env: [{{name: URL, value: none}}]}}"))
        .passes();

    let mounting = |key: &str| {
        let mount = format!("{{volumeMounts: [{{name: a, mountPath: /a, subPath: {key}}}]}}");
        let volume = "{volumes: [{name: a, configMap: {name: settings}}]}";
        let workload = pod_with(container_with(deployment("api"), &mount), volume);
        shop.put("api", &[workload, service("api")])
    };
    mounting("other").passes();
    mounting("URL").finds(&["error blocked-address"]);
}

#[test]
fn a_service_none_of_whose_ports_its_pods_have_is_a_warning() {
    let shop = Shop::new();
    let misnamed = with(
        service("api"),
        "/spec",
        "{ports: [{port: 80, targetPort: htp}]}",
    );
    shop.put("api", &[deployment("api"), misnamed])
        .finds(&["warning port-not-on-pod"])
        .says(&["write `http`"]);
}
