//! Add-ons: the built-in ones, the choice of versions, the lock, other catalogues, and the air gap.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::spec::{At, DEV, PROD, edited, text, with, yaml};
use crate::support::Sandbox;

const LOCK: &str = "zones/acme/addons.lock";
const EVERY_ADDON: &str = "\
cert-manager: {options: {issuers: {acme: {email: ops@example.com}}}}
cnpg: {}
falco: {}
grafana: {}
harness-delegate: {options: {account: abc}, secrets: {harness-delegate-token: {keys: {DELEGATE_TOKEN: {generate: 32}}}}}
ingress-nginx: {}
istio: {}
kyverno: {}
minio: {}
vso: {}";

const ENTRY_FILE: &str = "own/addons/widget/addon.yaml";
const ENTRY: &str = r#"
description: Makes widgets
podSecurity: baseline
options:
  size: {type: integer, default: 1}
versions:
  "1.0": {kubernetes: {max: "1.33"}, options: {size: 7}}
  "2.0": {kubernetes: {min: "1.33"}}
  "3.0": {kubernetes: {min: "1.33"}}
  "9.0": {zonegen: {min: "99.0"}}
select: {"1.33.4+rke2r1": "1.0", "1.33": "2.0", default: "3.0"}
"#;

/// A zone with a catalogue of its own, whose versions no release of zonegen will move.
fn widgets(kubernetes: &str, wish: &str) -> Sandbox {
    let template = "charts:\n  widget: {repo: https://charts.example.com, chart: widget, values: {{ options | yaml }} }";
    let sandbox = edited("1.34", kubernetes)
        .and(At::Zone, "catalog: own")
        .and(At::Addons, &format!("widget: {wish}"));
    sandbox
        .and_file(ENTRY_FILE, ENTRY)
        .and_file("own/addons/widget/render.yaml.tera", template)
}

fn sources(sandbox: &Sandbox, addon: &str) -> Value {
    sandbox.built(&format!("platform/main/{addon}/addon.yaml"))[0]["sources"].take()
}

fn version(sandbox: &Sandbox) -> Value {
    sandbox.run(&["build"]).ok();
    sources(sandbox, "widget")[0]["targetRevision"].take()
}

fn values(sandbox: &Sandbox, addon: &str) -> Value {
    sandbox
        .built(&format!("platform/main/{addon}/helm/{addon}-values.yaml"))
        .remove(0)
}

/// Each entry of the built-in catalogue, as `catalog list` names them outside a spec repository.
fn addon_names() -> Vec<String> {
    let listed = Sandbox::empty().line("catalog list").ok().stdout;
    listed
        .lines()
        .skip(1)
        .map(|line| line.split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
fn every_addon_builds_on_every_distribution_and_is_scheduled_as_the_cluster_says() {
    let scheduling =
        "scheduling: {controlPlane: true, node: tools-1, resources: {limits: {memory: 777Mi}}}";
    for distribution in ["vanilla", "rke2", "k3s", "openshift"] {
        let sandbox = edited("rke2", distribution)
            .and(At::Addons, EVERY_ADDON)
            .and(At::Cluster, scheduling)
            .build();
        let output = sandbox.output();
        for addon in addon_names() {
            assert!(sandbox.read(LOCK).contains(&format!("main/{addon}: ")));
            let folder = format!("platform/main/{addon}/helm/");
            let values: String = output
                .iter()
                .filter(|it| it.0.starts_with(&folder))
                .map(|it| it.1.as_str())
                .collect();
            for word in [
                "node-role.kubernetes.io/control-plane",
                "node-role.kubernetes.io/master",
                "tools-1",
                "777Mi",
            ] {
                // Falco must watch every node.
                let is_wanted = (addon.as_str(), word) != ("falco", "tools-1");
                assert!(
                    values.contains(word) == is_wanted,
                    "{addon} on {distribution}: {word}"
                );
            }
        }
        let values = values(&sandbox, "cert-manager");
        for component in [
            &values,
            &values["webhook"],
            &values["cainjector"],
            &values["startupapicheck"],
        ] {
            assert_eq!(component["tolerations"].as_array().unwrap().len(), 2);
        }
    }
}

#[test]
fn a_version_is_looked_up_by_exact_version_then_minor_then_default() {
    let cases = [
        ("1.33.4+rke2r1", "1.0", 7),
        ("v1.33.4+rke2r1", "1.0", 7),
        ("1.33.5", "2.0", 1),
        ("1.34", "3.0", 1),
    ];
    for (kubernetes, expected, size) in cases {
        let sandbox = widgets(kubernetes, "{}");
        assert_eq!(
            (version(&sandbox), values(&sandbox, "widget")),
            (json!(expected), json!({"size": size}))
        );
    }
    widgets("1.33.5", "{}")
        .line("catalog list")
        .ok()
        .says(&["2.0", "the catalogue's choice for Kubernetes 1.33"]);
    assert_eq!(
        values(
            &widgets("1.33.4+rke2r1", "{options: {size: 2}}").build(),
            "widget"
        ),
        json!({"size": 2})
    );
}

#[test]
fn an_unsupported_pair_names_the_versions_that_work() {
    widgets("1.32", "{}").refuses(
        "widget:",
        &[
            "does not support Kubernetes 1.32",
            "work: 1.0 on Kubernetes up to 1.33.",
        ],
    );
    widgets("1.34", "{version: 1.0}").refuses(
        "widget:",
        &["widget 1.0 does not support", "2.0 on Kubernetes 1.33"],
    );
    widgets("1.34", "{version: 9.0}").refuses(
        "widget:",
        &["needs zonegen 99.0 and later", "1.0, 2.0, 3.0"],
    );
}

#[test]
fn only_an_update_or_a_pin_moves_a_version() {
    let sandbox = widgets("1.34", "{}").and_file(
        ENTRY_FILE,
        ENTRY.replace("default: \"3.0\"", "default: \"2.0\""),
    );
    sandbox.line("check --locked").fails(&["addons.lock"]);
    assert_eq!(version(&sandbox), "2.0");
    sandbox.write(ENTRY_FILE, ENTRY);
    assert_eq!(version(&sandbox), "2.0");
    sandbox
        .line("catalog list")
        .ok()
        .says(&["locked; the catalogue has 3.0"]);
    sandbox
        .line("catalog update sops")
        .ok()
        .never_says("widget");
    sandbox.line("catalog update widgte").fails(&["widget`"]);
    sandbox
        .line("catalog update widget")
        .ok()
        .says(&["main/widget: 2.0 -> 3.0"]);
    sandbox.line("diff").ok().says(&["widget", "2.0", "3.0"]);
    assert_eq!(version(&sandbox), "3.0");
    sandbox.edit("widget: {}", "widget: {version: 2.10}");
    sandbox.line("catalog update").ok();
    assert_eq!(version(&sandbox), "2.10");
}

#[test]
fn an_exported_catalogue_loads_as_one_file() {
    let sandbox = widgets("1.34", "{}").build();
    let expected = sandbox.output();
    sandbox.write("data.json", sandbox.line("catalog export").ok().stdout);
    sandbox.edit("catalog: own", "catalog: data.json");
    std::fs::remove_dir_all(sandbox.path("own")).unwrap();
    assert!(sandbox.build().output() == expected);
    with(At::Zone, "catalog: absent.json").refuses("catalog:", &["absent.json"]);
}

#[test]
fn an_export_over_the_zones_own_catalogue_is_explained() {
    let sandbox = with(At::Zone, "catalog: data.json").and_file("data.json", "");
    sandbox
        .line("catalog export")
        .fails(&["data.json is empty", "another file"]);
}

#[test]
fn any_chart_can_be_declared_inline() {
    let addons = "\
redis: {repo: https://charts.example.com, chart: redis, version: 1.20, values: {auth: null}}
tool: {repo: https://git.example.com/tool.git, path: chart, version: v1, namespace: tools}";
    let sandbox = with(At::Addons, addons).build();
    assert_eq!(
        [
            &sources(&sandbox, "redis")[0]["chart"],
            &sources(&sandbox, "redis")[0]["targetRevision"]
        ],
        ["redis", "1.20"]
    );
    assert_eq!(sources(&sandbox, "tool")[0]["path"], "chart");
    assert_eq!(values(&sandbox, "redis"), json!({"auth": null}));
    let project = sandbox
        .object("argocd", "AppProject/cpin-project")
        .to_string();
    assert!(
        ["https://charts.example.com", "redis-cpin", "\"tools\""]
            .iter()
            .all(|it| project.contains(it))
    );
}

#[test]
fn values_merge_over_ours_with_nulls_kept() {
    let values = values(
        &with(
            At::Addons,
            "cert-manager: {values: {webhook: {replicaCount: 3}, crds: null}}",
        )
        .build(),
        "cert-manager",
    );
    assert_eq!(
        (values.get("crds"), &values["webhook"]["replicaCount"]),
        (Some(&Value::Null), &json!(3))
    );
    assert!(values["webhook"].as_object().unwrap().len() > 1);
}

#[test]
fn a_wrong_addon_is_refused_where_it_stands() {
    let cases = [
        ("certmanager: {}", "did you mean `cert-manager`?"),
        (
            "istio: {options: {profle: demo}}",
            "did you mean `profile`?",
        ),
        (
            "istio: {options: {profile: ambiant}}",
            "did you mean `ambient`?",
        ),
        ("istio: {profile: demo}", "`options`"),
        (
            "istio: {chartValues: {istod: {}}}",
            "did you mean `istiod`?",
        ),
        ("harness-delegate: {}", "missing option `account`"),
        (
            "grafana: {values: {adminPassword: hunter2}}",
            "looks like a secret",
        ),
        (
            "grafana: {options: {adminPassword: hunter2}}",
            "unknown option",
        ),
        (
            "redis: {repo: https://charts.example.com, chart: redis}",
            "give `repo` and `version`",
        ),
        (
            "guardrails: {repo: https://charts.example.com, chart: a, version: 1}",
            "cpin-main-guardrails",
        ),
    ];
    for (line, words) in cases {
        with(At::Addons, line)
            .refuses(line, &[words])
            .never_says("hunter2");
    }
    let bare = Sandbox::with(
        "apiVersion: zonegen/v1\nkind: Zone\nname: acme\ntarget: {repo: REMOTE}\nclusters:\n",
    );
    bare.and(
        At::Clusters,
        "main: {kubernetes: 1.34, addons: {grafana: }}",
    )
    .refuses("grafana", &["sops"]);
}

#[test]
fn an_addons_password_is_sealed_and_not_in_its_values() {
    let sandbox = with(At::Addons, "grafana: {}").build();
    let name = values(&sandbox, "grafana")["admin"]["existingSecret"].take();
    let sealed = sandbox.object(
        "platform/main/grafana",
        &format!("SopsSecret/{}", text(&name)),
    );
    assert!(
        sealed.to_string().contains("ENC[")
            && values(&sandbox, "grafana")["adminPassword"].is_null()
    );
}

#[test]
fn an_addon_brings_its_allowances_with_the_namespace_that_it_runs_in() {
    let addons = "cnpg: {namespace: databases}\ningress-nginx: {}\nistio: {}";
    let sandbox = with(At::Addons, addons).and(At::Dev, "mesh: true").build();
    assert!(
        sandbox
            .object(DEV, "NetworkPolicy/allow-addon-cnpg")
            .to_string()
            .contains("\"databases\"")
    );
    assert!(
        sandbox
            .object(DEV, "NetworkPolicy/api-allow")
            .to_string()
            .contains("ingress-nginx-cpin")
    );
    assert!(
        sandbox
            .object(DEV, "NetworkPolicy/allow-mesh")
            .to_string()
            .contains("istio-system")
    );
    let injection =
        |folder, name| sandbox.object(folder, name)["metadata"]["labels"]["istio-injection"].take();
    assert_eq!(
        [
            injection(DEV, "Namespace/shop-dev"),
            injection(PROD, "Namespace/shop-prod")
        ],
        [json!("enabled"), Value::Null]
    );
}

#[test]
fn one_setting_leaves_no_upstream_host_in_the_output() {
    let sandbox = with(At::Addons, EVERY_ADDON).and(
        At::App,
        "preSync: {migration: {image: 'api:1', envFrom: [db]}}",
    );
    let listed = sandbox
        .line("catalog list --mirror")
        .ok()
        .says(&["git.example.com/shop/api.git", "kubectl"])
        .stdout;
    let upstreams = listed
        .lines()
        .skip(1)
        .map(|line| line.split_whitespace().nth(1).unwrap());
    let (urls, images): (BTreeSet<&str>, BTreeSet<&str>) =
        upstreams.partition(|it| it.contains("://"));
    let registries: BTreeSet<&str> = images
        .iter()
        .map(|image| image.split('/').next().unwrap())
        .collect();
    assert!(registries.contains("docker.io"), "{registries:?}");
    let mirrors = urls
        .iter()
        .map(|it| (*it, "https://mirror.test"))
        .chain(registries.iter().map(|it| (*it, "mirror.test")));
    let sandbox = sandbox
        .and(
            At::Zone,
            &format!("mirrors: {}", mirrors.collect::<Value>()),
        )
        .build();
    for (path, text) in sandbox.output() {
        assert_eq!(
            urls.iter()
                .chain(&registries)
                .find(|upstream| text.contains(**upstream)),
            None,
            "in {path}"
        );
    }
}

#[test]
fn the_longest_mirror_wins_and_ends_at_a_slash() {
    let mirrors = "mirrors:
  https://git.example.com: https://far.test
  https://git.example.com/shop/: https://near.test/
  https://git.example.com/shop/ap: https://wrong.test";
    let application = with(At::Zone, mirrors)
        .build()
        .object(DEV, "Application/shop-main-dev-api");
    assert_eq!(
        application["spec"]["sources"][0]["repoURL"],
        "https://near.test/api.git"
    );
}

#[test]
fn each_addon_is_described_with_its_way_out() {
    let sandbox = with(At::Addons, "cnpg: {}").build();
    for addon in addon_names() {
        sandbox
            .line(&format!("catalog list {addon}"))
            .ok()
            .says(&["Versions:", "kubectl delete namespace"]);
    }
    sandbox.edit("      cnpg: {}\n", "");
    sandbox
        .line("build --allow-delete all")
        .ok()
        .says(&["kubectl delete namespace cnpg-cpin"]);
    assert!(yaml(&sandbox.read(LOCK))["versions"]["main/cnpg"].is_null());
}
