//! Settings from zone to cluster to project to environment, and projects in files of their own.

use serde_json::json;

use crate::spec::{At, DEV, PROD, SOURCE, edited, with, yaml};
use crate::support::{Sandbox, ZONE_FILE};

const PROJECT_FILE: &str = "zones/acme/projects/blog.yaml";

#[test]
fn maps_merge_and_the_nearest_value_wins() {
    let sandbox = with(
        At::Zone,
        "labels: {a: zone, b: zone, c: zone, d: zone}\nquota: {cpu: 9, storage: 10Gi}",
    )
    .and(
        At::Cluster,
        "labels: {b: cluster, c: cluster, d: cluster}\nquota: {gpu: 1}",
    )
    .and(At::Project, "labels: {c: project, d: project}")
    .and(
        At::Dev,
        "labels: {d: environment}\nquota: {memory: 1Gi}\ngroups: {readOnly: [/everyone]}",
    )
    .build();
    let labels = &sandbox.object(DEV, "Namespace/shop-dev")["metadata"]["labels"];
    assert_eq!(
        ["a", "b", "c", "d"].map(|key| &labels[key]),
        ["zone", "cluster", "project", "environment"]
    );
    assert_eq!(
        sandbox.object(PROD, "Namespace/shop-prod")["metadata"]["labels"]["d"],
        "project"
    );
    let hard = json!({
        "requests.cpu": "2", "limits.cpu": "2", "requests.memory": "1Gi", "limits.memory": "1Gi",
        "requests.nvidia.com/gpu": "1", "requests.storage": "10Gi",
    });
    assert_eq!(
        sandbox.object(DEV, "ResourceQuota/quota")["spec"]["hard"],
        hard
    );
    let roles = &sandbox.object(DEV, "AppProject/shop-main-dev")["spec"]["roles"];
    assert_eq!(
        [&roles[0]["groups"], &roles[1]["groups"]],
        [&json!(["/everyone"]), &json!(["/shop/devops"])]
    );
}

#[test]
fn network_rules_add_up() {
    let rule =
        |port| format!("network: {{egress: [{{to: {{cidr: 198.51.100.0/24}}, ports: [{port}]}}]}}");
    let sandbox = with(At::Zone, &rule(1))
        .and(At::Cluster, &rule(2))
        .and(At::Project, &rule(3))
        .and(At::Dev, &rule(4));
    let sandbox = sandbox
        .and(
            At::Dev,
            "apps: {api: {ingress: [{from: monitoring, ports: [9090]}]}}",
        )
        .build();
    let ports = |folder, policy: &str, direction: &str| {
        let policy = sandbox.object(folder, &format!("NetworkPolicy/{policy}"));
        policy["spec"][direction]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["ports"][0]["port"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(ports(DEV, "allow-environment", "egress"), [1, 2, 3, 4]);
    assert_eq!(ports(PROD, "allow-environment", "egress"), [1, 2, 3]);
    assert_eq!(ports(DEV, "api-allow", "ingress"), [8000, 9090]);
}

#[test]
fn an_apps_autosync_wins_over_its_environments() {
    for (environment, app) in [(true, false), (false, true)] {
        let sandbox = with(At::Dev, &format!("autosync: {environment}"))
            .and(At::App, &format!("autosync: {app}"));
        let sandbox = sandbox.and(At::Apps, &format!("web: {{{SOURCE}}}")).build();
        let is_automated = |name: &str| {
            let application = sandbox.object(DEV, &format!("Application/shop-main-dev-{name}"));
            application["spec"]["syncPolicy"].get("automated").is_some()
        };
        assert_eq!(
            [
                is_automated("api"),
                is_automated("web"),
                is_automated("namespace")
            ],
            [app, environment, true]
        );
    }
}

#[test]
fn an_environment_overrides_parts_of_an_app() {
    let sandbox = edited(
        "path: chart",
        "path: chart, valueFiles: [base.yaml], values: {a: 1, b: {c: 2, d: 3}}",
    );
    let overrides =
        "apps: {api: {source: {revision: next, valueFiles: [dev.yaml], values: {b: {c: null}}}}}";
    let sandbox = sandbox.and(At::Dev, overrides).build();
    let dev = &sandbox.object(DEV, "Application/shop-main-dev-api")["spec"]["sources"][0];
    assert_eq!(
        [
            &dev["targetRevision"],
            &dev["path"],
            &dev["helm"]["valueFiles"][0]
        ],
        ["next", "chart", "dev.yaml"]
    );
    assert_eq!(
        yaml(dev["helm"]["values"].as_str().unwrap()),
        json!({"a": 1, "b": {"c": null, "d": 3}})
    );
    let prod = &sandbox.object(PROD, "Application/shop-main-prod-api")["spec"]["sources"][0];
    assert_eq!(
        [&prod["targetRevision"], &prod["helm"]["valueFiles"][0]],
        ["main", "base.yaml"]
    );
}

#[test]
fn an_environment_can_leave_an_app_out() {
    let sandbox = with(At::Dev, "apps: {api: {enabled: false}}").build();
    assert!(
        !sandbox
            .titles(DEV)
            .iter()
            .any(|title| title.contains("api"))
    );
    sandbox.object(PROD, "Application/shop-main-prod-api");
}

#[test]
fn a_project_builds_the_same_from_a_file_of_its_own() {
    let sandbox = Sandbox::acme().build();
    let (expected, zone) = (sandbox.output(), sandbox.read(ZONE_FILE));
    let (head, body) = zone.split_once("projects:\n  shop:\n").unwrap();
    sandbox.write(ZONE_FILE, head);
    sandbox.write("zones/acme/projects/shop.yml", body);
    sandbox.write("zones/acme/projects/README.md", "One file to a project.");
    assert!(sandbox.build().output() == expected);
}

#[test]
fn only_the_zones_file_can_lower_a_guard() {
    let guards = [
        "podSecurity: {level: privileged, reason: Ours}",
        "strict: false",
        "protected: false",
        "allowSopsSecrets: true",
        "overlays: [tweak]",
    ];
    let sandbox = Sandbox::acme().and_file("overlays/tweak/overlay.yaml", "");
    let refuses = |file: String, guard: &str| {
        sandbox.write(PROJECT_FILE, file);
        sandbox.refuses_in(
            PROJECT_FILE,
            guard,
            &["a project's own file cannot set", "zones/acme/zone.yaml"],
        );
    };
    for guard in guards {
        refuses(format!("environments: {{qa: }}\n{guard}"), guard);
        refuses(
            format!("x-it: &it\n  {guard}\nenvironments: {{qa: {{<<: *it}}}}"),
            guard,
        );
    }
    refuses(
        "environments:\n  qa:\n    namespace: elsewhere".to_owned(),
        "namespace",
    );
}

#[test]
fn the_zones_file_adds_guards_to_a_projects_file() {
    for empty in ["", "~", "null", "{}"] {
        let guard =
            "blog: {environments: {qa: {podSecurity: {level: baseline, reason: Old image}}}}";
        let sandbox = with(At::Projects, guard)
            .and_file(PROJECT_FILE, format!("environments:\n  qa: {empty}\n"));
        let labels = &sandbox
            .build()
            .object("environments/blog", "Namespace/blog-qa")["metadata"]["labels"];
        assert_eq!(labels["pod-security.kubernetes.io/enforce"], "baseline");
    }
}

#[test]
fn a_projects_file_cannot_override_what_the_zones_file_says_of_it() {
    let sandbox =
        with(At::Projects, "blog: {quota: {cpu: 1}}").and_file(PROJECT_FILE, "quota: {cpu: 64}");
    sandbox.refuses_in(
        PROJECT_FILE,
        "cpu",
        &["set both", &sandbox.place_of(ZONE_FILE, "blog:")],
    );
}

#[test]
fn a_projects_claims_stay_in_its_namespace() {
    let claims = [
        (
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: x, namespace: shop-prod}}",
            "refuses",
        ),
        (
            "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: x}}",
            "stays inside",
        ),
        (
            "{apiVersion: v1, kind: Namespace, metadata: {name: blog-qa}}",
            "stays inside",
        ),
        (
            "{apiVersion: isindir.github.com/v1alpha3, kind: SopsSecret, metadata: {name: x}}",
            "has not sealed",
        ),
        (
            "{apiVersion: v1, kind: List, metadata: {name: x}, items: [{apiVersion: v1, kind: Namespace}]}",
            "list",
        ),
    ];
    for (claim, words) in claims {
        let file = format!(
            "environments: {{qa: }}\napps:\n  web:\n    {SOURCE}\n    preSync: {{claims: [{claim}]}}"
        );
        Sandbox::acme()
            .and_file(PROJECT_FILE, file)
            .run(&["check"])
            .fails(&[words, "projects/blog.yaml:5:"]);
    }
}

#[test]
fn a_stray_file_among_the_projects_is_not_ignored() {
    for name in ["blog.yaml.txt", "blog", "blog.json"] {
        let sandbox = Sandbox::acme().and_file(&format!("zones/acme/projects/{name}"), "{}");
        sandbox
            .run(&["check"])
            .fails(&[&format!("{name} is not a project")]);
    }
    let sandbox = Sandbox::acme()
        .and_file(PROJECT_FILE, "")
        .and_file("zones/acme/projects/blog.yml", "");
    sandbox
        .run(&["check"])
        .fails(&["blog.yaml and", "keep one"]);
    Sandbox::acme()
        .and_file("zones/acme/projects/project.schema.json", "{}")
        .run(&["check"])
        .ok();
}
