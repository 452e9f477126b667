//! What overlays can do: patches of three kinds, extra resources, templates and labels.

use serde_json::{Value, json};

use crate::spec::{At, DEV, OVERLAY_FILE, PROD, overlaid, with};
use crate::support::{Sandbox, run};

const TEMPLATE: &str = "overlays/tweak/extra.yaml.tera";
const CONFIG_MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: extra\n";

fn hard(sandbox: &Sandbox, folder: &str) -> Value {
    sandbox.object(folder, "ResourceQuota/quota")["spec"]["hard"].take()
}

/// A ConfigMap for the environment `dev`, with this template as its data.
fn templated(data: &str) -> Sandbox {
    overlaid(At::Dev, "resources: [extra.yaml.tera]")
        .and_file(TEMPLATE, format!("{CONFIG_MAP}data:\n{data}\n"))
}

#[test]
fn a_patch_may_be_written_in_any_of_kustomizes_ways() {
    let merge =
        "{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {pods: '9'}}}";
    let patches = [
        "target: {kind: ResourceQuota}\n  patch: |-\n    - op: add\n      path: /spec/hard/pods\n      value: '9'",
        r#"{target: {version: v1, name: 'quo.*'}, patch: '[{"op": "add", "path": "/spec/hard/pods", "value": "9"}]'}"#,
        "{target: {kind: ResourceQuota, namespace: shop-dev}, patch: {spec: {hard: {pods: '9'}}}}",
        &format!("patch: {merge}"),
        "path: quota.yaml",
        "{target: {kind: ResourceQuota}, path: quota.yaml.tera}",
    ];
    for patch in patches {
        let overlay = format!(
            "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\npatches:\n- {patch}"
        );
        let sandbox = overlaid(At::Dev, &overlay).and_file("overlays/tweak/quota.yaml", merge);
        let sandbox = sandbox.and_file(
            "overlays/tweak/quota.yaml.tera",
            "spec:\n  hard:\n    pods: {{ 9 | quote }}",
        );
        let sandbox = sandbox.build();
        assert_eq!(
            [
                &hard(&sandbox, DEV)["pods"],
                &hard(&sandbox, DEV)["limits.cpu"]
            ],
            ["9", "2"],
            "{patch}"
        );
        assert!(hard(&sandbox, PROD)["pods"].is_null());
    }
}

#[test]
fn a_target_selects_by_group_label_and_annotation() {
    let cases = [
        (
            "labelSelector: 'zonegen/project in (shop, bank),!other', kind: Name.*",
            &["shop-dev"][..],
        ),
        (
            "annotationSelector: argocd.argoproj.io/sync-wave=-1",
            &["default-deny"],
        ),
        (
            "group: networking.k8s.io, name: allow-.*",
            &["allow-dns", "allow-same-namespace"],
        ),
    ];
    for (target, expected) in cases {
        let overlay = format!(
            "patches: [{{target: {{{target}}}, patch: {{metadata: {{labels: {{hit: here}}}}}}}}]"
        );
        let objects = overlaid(At::Dev, &overlay).build().objects(DEV);
        let hit = objects
            .iter()
            .filter(|it| it["metadata"]["labels"]["hit"] == "here");
        assert_eq!(
            hit.map(|it| &it["metadata"]["name"]).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn lists_merge_by_key_unless_the_patch_is_a_plain_merge() {
    let pod =
        "{spec: {template: {spec: {containers: [{name: migrate, env: [{name: B, value: b}]}]}}}}";
    let migration = "preSync: {migration: {image: 'api:1', env: {A: a}}}";
    let overlay = format!("patches: [{{target: {{kind: Job}}, patch: {pod}}}]");
    let job = overlaid(At::Dev, &overlay)
        .and(At::App, migration)
        .build()
        .object(DEV, "Job/api-migrate");
    assert_eq!(
        job["spec"]["template"]["spec"]["containers"][0]["env"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    let overlay = overlay.replace("patch:", "type: merge, patch:");
    overlaid(At::Dev, &overlay)
        .and(At::App, migration)
        .refuses_in(OVERLAY_FILE, "patch", &["pod-security"]);
}

#[test]
fn a_patch_can_remove_a_field_or_an_object() {
    let overlay = "patches:
  - {target: {kind: ResourceQuota}, patch: {spec: {hard: {limits.cpu: null}}}}
  - patch: {$patch: delete, apiVersion: v1, kind: LimitRange, metadata: {name: container-defaults}}
  - {target: {kind: Nothing}, optional: true, patch: {spec: {}}}";
    let sandbox = overlaid(At::Dev, overlay).build();
    assert!(hard(&sandbox, DEV).get("limits.cpu").is_none());
    assert!(
        !sandbox
            .titles(DEV)
            .contains(&"LimitRange/container-defaults".to_owned())
    );
}

#[test]
fn overlays_apply_from_the_zone_inwards() {
    let levels = [
        (At::Dev, "dev"),
        (At::Zone, "zone"),
        (At::Project, "project"),
        (At::Cluster, "cluster"),
    ];
    let sandbox = levels
        .into_iter()
        .fold(Sandbox::acme(), |sandbox, (place, name)| {
            let step = format!("{{op: add, path: /metadata/finalizers/-, value: {name}}}");
            let overlay = format!(
                "patches: [{{target: {{kind: Application, name: .*-api}}, patch: [{step}]}}]"
            );
            sandbox
                .and(place, &format!("overlays: [{name}]"))
                .and_file(&format!("overlays/{name}/overlay.yaml"), overlay)
        });
    let finalizers =
        &sandbox.build().object(DEV, "Application/shop-main-dev-api")["metadata"]["finalizers"];
    assert_eq!(
        finalizers.as_array().unwrap()[1..],
        ["zone", "cluster", "project", "dev"]
    );
}

#[test]
fn a_patch_to_a_lasting_policy_reaches_its_hook_copy_once() {
    for name in ["api-allow", "api-.*"] {
        let step =
            "{op: add, path: /spec/egress/-, value: {to: [ipBlock: {cidr: 203.0.113.0/24}]}}";
        let sandbox = overlaid(
            At::Dev,
            &format!("patches: [{{target: {{name: {name}}}, patch: [{step}]}}]"),
        )
        .build();
        for title in ["NetworkPolicy/api-allow", "NetworkPolicy/api-hook"] {
            assert_eq!(
                sandbox
                    .object(DEV, title)
                    .to_string()
                    .matches("203.0.113.0/24")
                    .count(),
                1
            );
        }
    }
}

#[test]
fn a_resource_goes_to_each_environment_and_a_cluster_wide_one_goes_once() {
    let class = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1000}";
    let only = "{apiVersion: v1, kind: ConfigMap, metadata: {name: only, namespace: shop-prod}}";
    let sandbox = overlaid(
        At::Cluster,
        "resources: [all.yaml]\nlabels: [pairs: {team: platform}]",
    );
    let sandbox = sandbox
        .and_file(
            "overlays/tweak/all.yaml",
            [CONFIG_MAP, class, only].join("\n---\n"),
        )
        .build();
    assert_eq!(
        sandbox.object(DEV, "ConfigMap/extra")["metadata"]["namespace"],
        "shop-dev"
    );
    assert_eq!(
        sandbox.object(PROD, "ConfigMap/extra")["metadata"]["namespace"],
        "shop-prod"
    );
    let count = |title| sandbox.titles("").iter().filter(|it| *it == title).count();
    assert_eq!(
        [count("PriorityClass/high"), count("ConfigMap/only")],
        [1, 1]
    );
    for (folder, title) in [
        ("platform/main", "PriorityClass/high"),
        (PROD, "ConfigMap/only"),
        (DEV, "NetworkPolicy/api-hook"),
    ] {
        assert_eq!(
            sandbox.object(folder, title)["metadata"]["labels"]["team"],
            "platform"
        );
    }
}

#[test]
fn a_resource_for_an_environment_out_of_scope_is_not_dropped_silently() {
    let stray = "{apiVersion: v1, kind: ConfigMap, metadata: {name: stray, namespace: shop-prod}}";
    let sandbox = overlaid(At::Dev, "resources: [all.yaml]");
    let sandbox = sandbox.and_file("overlays/tweak/all.yaml", [CONFIG_MAP, stray].join("---\n"));
    sandbox
        .run(&["check"])
        .ok()
        .says(&["added nowhere", "overlays/tweak/all.yaml:6:"])
        .never_says("all.yaml:1:");
}

#[test]
fn a_template_sees_its_place_and_makes_any_value_safe() {
    let data = "  \
  place: {{ zone.name }}/{{ cluster.name }}/{{ project.name }}/{{ environment.name }}
  hostile: {{ vars.hostile | yaml }}
  number: {{ vars.nested.near | quote }}
  far: {{ vars.nested.far | yaml }}
  argo: '{% raw %}{{ .name }}{% endraw %}'";
    let sandbox = templated(data).and(At::Zone, "vars: {nested: {near: 1, far: 'no'}}");
    let sandbox = sandbox
        .and(
            At::Dev,
            r#"vars: {hostile: "a\nkind: Secret # \"", nested: {near: 2}}"#,
        )
        .build();
    let expected = json!({
        "place": "acme/main/shop/dev", "hostile": "a\nkind: Secret # \"", "number": "2", "far": "no", "argo": "{{ .name }}",
    });
    assert_eq!(sandbox.object(DEV, "ConfigMap/extra")["data"], expected);
}

#[test]
fn a_template_sees_no_variable_clock_file_or_secret() {
    let sandbox = templated("").and_file("overlays/tweak/other.txt", "hunter2");
    let expressions = [
        "{{ get_env(name='TOKEN') }}",
        "{{ now() }}",
        "{{ get_random(start=0, end=9) }}",
        "{% include 'other.txt' %}",
        "{{ secrets.db | yaml }}",
        "{{ vars.absent }}",
        "{{ .name }}",
    ];
    for expression in expressions {
        sandbox.write(
            TEMPLATE,
            format!("{CONFIG_MAP}data:\n  leak: {expression}\n"),
        );
        let refused = run(sandbox.zonegen(&["check"]).env("TOKEN", "hunter2"), b"");
        print!("{}", refused.stderr);
        refused.fails(&[TEMPLATE, "help: "]).never_says("hunter2");
    }
}

#[test]
fn a_bare_variable_cannot_inject_yaml() {
    let sandbox =
        templated("  note: {{ vars.note }}").and(At::Dev, r#"vars: {note: "a\n  admin: b"}"#);
    sandbox.refuses_in(TEMPLATE, "vars.note", &["{{ vars.note | yaml }}"]);
}

#[test]
fn an_overlay_that_is_missing_empty_or_repeated_is_reported() {
    with(At::Dev, "overlays: [twaek]")
        .and_file(OVERLAY_FILE, "")
        .refuses("twaek", &["did you mean `tweak`?"]);
    overlaid(At::Dev, "")
        .run(&["check"])
        .ok()
        .says(&["warning: overlay `tweak` does nothing"]);
    overlaid(At::Zone, "")
        .and(At::Dev, "overlays: [ tweak ]")
        .refuses("[ tweak ]", &["applied twice"]);
    with(At::Dev, "overlays: [../zones]").refuses("../zones", &["invalid overlay name"]);
    let pasted =
        with(At::Dev, "overlays: [tweak]").and_file("overlays/tweak/kustomization.yaml", "");
    pasted.refuses("tweak", &["overlays/tweak/overlay.yaml does not exist"]);
}
