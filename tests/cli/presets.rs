//! `presets` and `use`, and the zone's `addons`: fragments that are merged under a user's fields.

use indoc::{formatdoc, indoc};

use crate::built::{DEV, PROD};
use crate::project_files::PROJECT_FILE;
use crate::support::{Sandbox, ZONE_FILE};
use crate::zone::{At, SOURCE, zone_with};

const PRESETS: &str = indoc! {"
    presets:
      small: {quota: {cpu: 1, memory: 1Gi}}
      large: {quota: {cpu: 8}}
      scraped:
        ingress: [{from: monitoring, ports: [9090]}]
      web:
        use: [scraped]
        source:
          repo: https://charts.example.com
          chart: web
          revision: 1.0.0
          values: {replicas: 2, probe: {path: /}, args: [a], ingress: [one]}
        selector: {tier: web}
        ingress: [{from: ingress-controller, ports: [8080]}]
      worker: {use: [scraped], egress: [{to: internet}]}
      standard:
        labels: {plan: standard}
        environments:
          dev: {use: [small]}
          prod: {use: [small, large]}
"};

fn blog(project: &str) -> Sandbox {
    zone_with(At::Zone, PRESETS).and_file(PROJECT_FILE, project)
}

#[test]
fn presets_give_the_same_bytes_as_the_fields_written_out() {
    let sandbox = blog(indoc! {"
        use: [standard]
        labels: {team: blog}
        apps:
          site:
            use: [web, worker]
            source:
              values: {image: site, probe: null, args: [b], ingress: [two]}
            selector: {app: site}
            ingress: [{from: {app: values}}]
          values:
            use: [web]
            source: {repo: https://git.example.com/blog.git, revision: main, path: chart}
        environments:
          dev:
          prod: {quota: {memory: 2Gi}}
    "})
    .build();
    let with_presets = sandbox.output();

    let written_out = indoc! {"
        labels: {plan: standard, team: blog}
        apps:
          site:
            source:
              repo: https://charts.example.com
              chart: web
              revision: 1.0.0
              values: {replicas: 2, probe: null, args: [b], ingress: [two], image: site}
            selector: {app: site}
            ingress:
              - {from: monitoring, ports: [9090]}
              - {from: ingress-controller, ports: [8080]}
              - {from: {app: values}}
            egress: [{to: internet}]
          values:
            source:
              repo: https://git.example.com/blog.git
              path: chart
              revision: main
              values: {replicas: 2, probe: {path: /}, args: [a], ingress: [one]}
            selector: {tier: web}
            ingress: [{from: monitoring, ports: [9090]}, {from: ingress-controller, ports: [8080]}]
        environments:
          dev: {quota: {cpu: 1, memory: 1Gi}}
          prod: {quota: {cpu: 8, memory: 2Gi}}
    "};
    let without = sandbox.and_file(PROJECT_FILE, written_out).build().output();
    assert_eq!(with_presets, without);
}

#[test]
fn an_unknown_preset_is_the_only_error_and_is_at_its_line() {
    blog("environments: {dev: {}}\napps:\n  site:\n    use: [wbe]\n")
        .is_refused_in(
            PROJECT_FILE,
            "wbe",
            &["no preset named `wbe`", "did you mean `web`?"],
        )
        .never_says("has no source");
}

#[test]
fn a_fault_in_a_preset_shows_before_anyone_uses_it() {
    for (presets, culprit, message) in [
        (
            "a: {use: [b]}\n  b: {apps: {x: {use: [a]}}}",
            "b: {",
            "uses itself: a -> b -> a",
        ),
        ("a: {use: [a]}", "a: {use", "uses itself: a -> a"),
        ("a: {use: [nothing]}", "nothing", "no preset named"),
        (
            "a: {selector: {}, ingres: []}",
            "ingres:",
            "did you mean `ingress`?",
        ),
        (
            "a: {cluster: main, qouta: {}}",
            "qouta",
            "did you mean `quota`?",
        ),
        ("a: [web]", "a: [web]", "expected a map"),
    ] {
        zone_with(At::Zone, &format!("presets:\n  {presets}")).is_refused_at(culprit, &[message]);
    }
}

#[test]
fn a_preset_of_the_wrong_kind_is_named_with_the_line_that_uses_it() {
    let sandbox = blog("environments:\n  dev: {use: [scraped]}\n");
    let note = format!("in preset `scraped`, used at {PROJECT_FILE}:2");

    sandbox.is_refused_at("from: monitoring", &["unknown field `ingress`", &note]);
}

#[test]
fn explain_names_the_preset_and_the_line_that_uses_it() {
    let sandbox = blog("description: Blog\nuse: [standard]\n");
    let line = sandbox.position_of(ZONE_FILE, "large: {");

    sandbox
        .run_line("explain ResourceQuota/quota /spec/hard/limits.cpu --env blog/prod")
        .ok()
        .says(&[&format!(
            "{line}, in preset `large`, used at {PROJECT_FILE}:2"
        )]);
}

#[test]
fn a_preset_with_a_reserved_field_serves_zone_yaml_alone() {
    for reserved in [
        "podSecurity: {level: baseline, reason: Old}",
        "allowSopsSecrets: true",
        "limits: {environments: 9}",
        "environments: {dev: {namespace: journal}}",
        "labels: {node-role.kubernetes.io/x: a}",
        "waive: [{code: pod-security-host-path, reason: Old}]",
        "secrets: {a: {keys: {b: {file: ../outside}}}}",
    ] {
        let presets = format!("presets:\n  inner: {{{reserved}}}\n  outer: {{use: [inner]}}");
        let sandbox = zone_with(At::Zone, &presets)
            .and_file("../outside", "value")
            .and_file(PROJECT_FILE, "environments: {dev: {}}\nuse: [outer]\n");
        sandbox.is_refused_in(
            PROJECT_FILE,
            "use: [outer]",
            &["in preset `inner`", "zone.yaml"],
        );

        sandbox
            .and_file(PROJECT_FILE, "environments: {dev: {}}\n")
            .and(At::Projects, "blog: {use: [outer]}")
            .check()
            .ok();
    }
}

#[test]
fn the_platforms_presets_win_over_the_teams_and_keep_their_labels() {
    let sandbox = blog("use: [large]\nenvironments: {qa: {}}\n")
        .and(At::Projects, "blog: {use: [small, standard]}")
        .build();
    let quota = sandbox.object("environments/blog/main/qa", "ResourceQuota/quota");
    assert_eq!(quota["spec"]["hard"]["limits.cpu"], "1");

    sandbox
        .and_file(PROJECT_FILE, "labels: {plan: gold}\n")
        .is_refused_in(PROJECT_FILE, "gold", &["a preset that zone.yaml uses"]);
}

#[test]
fn an_empty_list_over_a_presets_rules_gets_a_warning() {
    blog("use: [standard]\napps: {site: {use: [web], ingress: []}}\n")
        .check()
        .ok()
        .says(&["an empty `ingress` takes nothing away"]);
}

#[test]
fn a_path_does_not_take_the_repository_of_a_presets_chart() {
    blog("use: [standard]\napps:\n  site: {use: [web], source: {path: deploy}}\n").is_refused_in(
        PROJECT_FILE,
        "deploy",
        &["cannot share a `repo`"],
    );
}

#[test]
fn a_chart_does_not_take_the_repository_of_a_presets_path() {
    zone_with(At::Zone, &format!("presets: {{in-git: {{{SOURCE}}}}}"))
        .and(
            At::Apps,
            "web: {use: [in-git], source: {chart: web, revision: 1.0.0}}",
        )
        .is_refused_at("chart: web", &["cannot share a `repo`"]);
}

fn two_clusters(of_edge: &str) -> Sandbox {
    let edge = formatdoc! {"
        edge:
          kubernetes: '1.34'
          server: https://edge.example.com
          apiServer: {{addresses: [192.0.2.20]}}
          {of_edge}
    "};
    let addons = "addons: {reloader: {repo: https://charts.example.com, chart: reloader, \
                  version: 1.0.0, values: {a: 1, b: 1}}}";
    zone_with(At::Clusters, &edge)
        .and(At::Zone, "argocd: {cluster: main}")
        .and(At::Zone, addons)
        .and(At::Zone, "presets: {here: {cluster: main}}")
        .and(At::Dev, "use: [here]")
        .replacing("prod: {}", "prod: {use: [here]}")
}

#[test]
fn every_cluster_has_the_zones_addons_under_its_own_fields() {
    let sandbox = two_clusters("addons: {reloader: {values: {b: 2}}}").build();
    let values = |cluster: &str| {
        sandbox.built(&format!(
            "platform/{cluster}/reloader/helm/reloader-values.yaml"
        ))
    };

    assert_eq!(values("main"), [serde_json::json!({"a": 1, "b": 1})]);
    assert_eq!(values("edge"), [serde_json::json!({"a": 1, "b": 2})]);
    assert!(
        sandbox.has_object(DEV, "Namespace/shop-dev")
            && sandbox.has_object(PROD, "Namespace/shop-prod")
    );
}

#[test]
fn a_cluster_turns_one_of_the_zones_addons_off() {
    let sandbox = two_clusters("addons: {reloader: {enabled: false}}").build();
    assert!(sandbox.objects("platform/edge/reloader").is_empty());
    assert!(!sandbox.objects("platform/main/reloader").is_empty());

    two_clusters("addons: {relaoder: {enabled: false}}").is_refused_at("relaoder", &[]);
}
