//! Overlays can make Argo CD delete things that are still in the spec. The guard sees those too.

use indoc::indoc;

use crate::consent::{assert_needs_consent, build_allowing};
use crate::support::Sandbox;

const CLAIM: &str = indoc! {"
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: { name: uploads, namespace: shop-dev }
    spec: { accessModes: [ReadWriteOnce], resources: { requests: { storage: 1Gi } } }
"};

const ADMIN_BINDING: &str = indoc! {"
    apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: { name: admins }
    roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
"};

/// Built, with `shop/prod` protected.
fn built_with(resources: &str) -> Sandbox {
    let sandbox = Sandbox::acme();
    sandbox.edit("prod: {}", "prod: { protected: true }");
    sandbox.set_overlay(resources, "");
    sandbox.run(&["build"]).ok();
    sandbox
}

fn patch(name: &str, fields: &str) -> String {
    format!("{{ target: {{ name: {name} }}, patch: {fields} }}")
}

fn patch_application(name: &str, fields: &str) -> String {
    format!("{{ target: {{ kind: Application, name: {name} }}, patch: {fields} }}")
}

#[test]
fn no_consent_lets_a_set_make_other_applications() {
    let sandbox = built_with("");
    for spec in [
        "{ template: { spec: { source: { directory: { exclude: applications.yaml } } } } }",
        "{ template: { spec: { source: { path: elsewhere } } } }",
        "{ template: { spec: { source: { kustomize: { namePrefix: x- } } } } }",
        "{ goTemplate: false }",
        r#"{ templatePatch: "metadata: { name: '{{ .name }}-2' }" }"#,
        r#"{ templatePatch: "{{ if .protected }}\nmetadata: { name: x }\n{{ end }}" }"#,
    ] {
        sandbox.set_overlay("", &patch("dso-appset", &format!("{{ spec: {spec} }}")));
        build_allowing(&sandbox, &["all"]).fails(&["which Applications dso-appset makes"]);
    }
}

#[test]
fn a_set_may_be_given_notes_and_sync_settings() {
    let sandbox = built_with("");
    for spec in [
        "{ template: { metadata: { annotations: { team: '{{ .project | upper }}' } } } }",
        "{ template: { spec: { syncPolicy: { retry: { limit: 5 } } } } }",
        r#"{ templatePatch: "{{- if .protected }}\nmetadata: { labels: { a: b } }\n{{- end }}" }"#,
    ] {
        sandbox.set_overlay("", &patch("dso-appset", &format!("{{ spec: {spec} }}")));
        sandbox.run(&["build"]).ok().says(&["committed"]);
    }
}

#[test]
fn whatever_takes_a_protected_environment_from_argo_cd_is_refused() {
    let sandbox = built_with("");
    let pinned = "{ spec: { template: { spec: { source: { targetRevision: older } } } } }";
    let forced = "{ metadata: { annotations: { argocd.argoproj.io/sync-options: Force=true } } }";
    let unread = r#"{ spec: { templatePatch: "{{ toYaml .more }}" } }"#;
    let narrowed = "{ spec: { source: { directory: { exclude: dso-appset.yaml } } } }";
    let replaced = "{ spec: { syncPolicy: { syncOptions: [Replace=true, Force=true] } } }";
    let owned = "{ metadata: { ownerReferences: \
                 [{ apiVersion: v1, kind: Secret, name: gone, uid: '1' }] } }";

    for patches in [
        patch("dso-appset", pinned),
        patch("dso-appset", forced),
        patch("dso-appset", unread),
        patch_application("zone-acme", narrowed),
        patch_application("shop-main-prod-namespace", owned),
        patch_application("shop-main-prod-namespace", replaced),
    ] {
        sandbox.set_overlay("", &patches);
        build_allowing(&sandbox, &["all"]).fails(&["protected environment", "shop/prod"]);
    }
}

#[test]
fn a_zone_that_already_has_an_unreadable_patch_still_builds() {
    let sandbox = Sandbox::acme();
    let unread = r#"{ spec: { templatePatch: "{{ toYaml .more }}" } }"#;
    sandbox.set_overlay("", &patch("dso-appset", unread));
    sandbox.run(&["build"]).ok();

    sandbox.edit("prod: {}", "prod: { protected: true }");
    sandbox.run(&["build"]).ok();

    sandbox.edit("dev: {}", "dev: { apps: { api: { enabled: false } } }");
    assert_needs_consent(&sandbox, &["shop/dev/api"], "app shop/dev/api");
}

#[test]
fn a_file_that_an_application_stops_reading_is_deleted() {
    let sandbox = built_with(CLAIM);
    let narrowed = "{ spec: { source: { directory: { exclude: 'resources.*' } } } }";
    sandbox.set_overlay(
        CLAIM,
        &patch_application("shop-main-dev-namespace", narrowed),
    );
    assert_needs_consent(
        &sandbox,
        &["shop/dev/uploads"],
        "PersistentVolumeClaim/uploads",
    );

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&["build"]).ok();
}

#[test]
fn an_app_that_is_patched_in_a_way_not_known_to_be_harmless_needs_consent() {
    for (operation, reason) in [
        (
            "path: /spec/sources/0/helm/skipCrds, value: true",
            "as it is now",
        ),
        (
            "path: /spec/sourceHydrator, value: { \
             drySource: { repoURL: a, targetRevision: main, path: dry }, \
             syncSource: { targetBranch: live, path: wet } }",
            "cannot tell",
        ),
        (
            "path: /spec/syncPolicy/syncOptions/-, value: Force=true",
            "cannot tell",
        ),
    ] {
        let sandbox = built_with("");
        let operations = format!("[{{ op: add, {operation} }}]");
        sandbox.set_overlay("", &patch_application("shop-main-dev-api", &operations));
        assert_needs_consent(&sandbox, &["shop/dev/api"], reason);
    }
}

#[test]
fn an_object_that_is_deleted_and_made_anew_needs_consent() {
    let database = "{ apiVersion: example.com/v1, kind: Database, \
                    metadata: { name: db, namespace: shop-dev } }";
    for (metadata, reason) in [
        (
            "annotations: { argocd.argoproj.io/hook: Sync }",
            "becomes a hook",
        ),
        (
            "annotations: { argocd.argoproj.io/sync-options: Force=true }",
            "Force=true",
        ),
        (
            "ownerReferences: [{ apiVersion: v1, kind: Secret, name: a, uid: '1' }]",
            "gets an owner",
        ),
    ] {
        let sandbox = built_with(database);
        let fields = format!("{{ metadata: {{ {metadata} }} }}");
        sandbox.set_overlay(
            database,
            &patch("db", &fields).replace("name: db", "kind: Database"),
        );
        assert_needs_consent(&sandbox, &["shop/dev/db"], reason);
    }
}

#[test]
fn an_object_that_is_replaced_at_each_sync_is_named_with_each_change_beside_it() {
    let sandbox = built_with(
        "{ apiVersion: example.com/v1, kind: Run, metadata: { name: check, \
         annotations: { argocd.argoproj.io/sync-options: 'Force=true,Replace=true' } } }",
    );
    sandbox.run(&["diff"]).ok().says(&["no changes"]);

    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox
        .run(&["diff"])
        .ok()
        .says(&["Run/check is deleted and made anew"]);
    sandbox.run(&["build"]).ok();
}

#[test]
fn what_holds_data_may_not_be_a_hook_anywhere() {
    let sandbox = Sandbox::acme();
    for (kind, namespace) in [
        ("Namespace", ""),
        ("PersistentVolumeClaim", "shop-dev"),
        ("PersistentVolumeClaim", "kube-system"),
    ] {
        for annotation in [
            "argocd.argoproj.io/hook: PreSync",
            "helm.sh/hook: pre-install",
            "argocd.argoproj.io/sync-options: 'Force=true,Replace=true'",
        ] {
            let object = format!(
                "{{ apiVersion: v1, kind: {kind}, metadata: \
                 {{ name: data, namespace: '{namespace}', annotations: {{ {annotation} }} }} }}"
            );
            sandbox.set_overlay(&object, "");
            sandbox
                .run(&["check"])
                .fails(&["at each sync", "more.yaml"]);
            sandbox
                .run(&["lint", "overlays/one/more.yaml"])
                .fails(&["hook-deletes-data"]);
        }
    }
}

#[test]
fn a_policy_that_would_outlive_git_is_refused() {
    let policy = |annotations: &str| {
        format!(
            "{{ apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {{ podSelector: {{}} }}, \
             metadata: {{ name: early, annotations: {{ {annotations} }} }} }}"
        )
    };
    let sandbox = Sandbox::acme();
    let hook = "argocd.argoproj.io/hook: PreSync";
    sandbox.set_overlay(&policy(hook), "");
    sandbox.run(&["check"]).fails(&["would stay in force"]);

    let passing = format!("{hook}, argocd.argoproj.io/hook-delete-policy: HookSucceeded");
    sandbox.set_overlay(&policy(&passing), "");
    sandbox.run(&["check"]).ok();
}

#[test]
fn what_an_add_ons_removal_promises_follows_its_set() {
    let cascading = patch("cpin-appset", "{ spec: { syncPolicy: null } }");
    // Even in the same commit, since the set may be synced before the add-on's file is missed.
    for is_published_first in [true, false] {
        let sandbox = Sandbox::acme();
        sandbox.add_beside("sops:", "cnpg: {}");
        sandbox.run(&["build"]).ok();
        sandbox.set_overlay("", &cascading);
        if is_published_first {
            sandbox.run(&["diff"]).ok().says(&["cannot judge"]);
            sandbox.run(&["build"]).ok();
        }

        sandbox.remove_setting("cnpg:");
        let reason = "add-on platform/main/cnpg, with what it installed";
        sandbox.run(&["build"]).fails(&[reason]);
        build_allowing(&sandbox, &["platform/main/cnpg"])
            .ok()
            .never_says("still in the cluster");
    }
}

#[test]
fn a_build_says_that_the_last_cluster_wide_object_stays() {
    let sandbox = built_with(ADMIN_BINDING);
    sandbox.set_overlay("", "");
    sandbox
        .run(&["build"])
        .ok()
        .says(&["stays in the cluster", "ClusterRoleBinding/admins"]);
}

#[test]
fn what_an_add_on_left_running_is_guarded_when_it_returns() {
    let namespace = "{ apiVersion: v1, kind: Namespace, metadata: { name: tools } }";
    let sandbox = built_with(namespace);
    sandbox.set_overlay("", "");
    build_allowing(&sandbox, &["platform/main/extras"]).ok();
    sandbox.edit("cpu: 2", "cpu: 3");
    sandbox.run(&["build"]).ok();

    sandbox.set_overlay(&format!("{namespace}\n---\n{ADMIN_BINDING}"), "");
    sandbox.run(&["check"]).ok();

    let reason = "if it still runs since platform/main/extras was removed";
    sandbox.set_overlay(ADMIN_BINDING, "");
    sandbox.run(&["diff"]).ok().says(&[reason]);
    assert_needs_consent(&sandbox, &["platform/main/extras/tools"], reason);
}

#[test]
fn a_load_balancer_does_not_come_back_whole() {
    let service = |service_type| {
        format!(
            "{{ apiVersion: v1, kind: Service, spec: {{ type: {service_type}, ports: [port: 80] }}, \
             metadata: {{ name: front, namespace: shop-dev }} }}"
        )
    };
    let sandbox = built_with(&service("ClusterIP"));
    sandbox.set_overlay("", "");
    sandbox.run(&["build"]).ok();

    let sandbox = built_with(&service("LoadBalancer"));
    sandbox.set_overlay("", "");
    assert_needs_consent(&sandbox, &["shop/dev/front"], "Service/front");
}

#[test]
fn an_update_that_deletes_volumes_or_an_address_needs_consent() {
    let stateful_set = "{ apiVersion: apps/v1, kind: StatefulSet, \
        metadata: { name: db, namespace: tools }, \
        spec: { replicas: 3, persistentVolumeClaimRetentionPolicy: { whenScaled: Delete } } }";
    let sandbox = built_with(stateful_set);
    sandbox.set_overlay(&stateful_set.replace('3', "4"), "");
    sandbox.run(&["build"]).ok();
    sandbox.set_overlay(stateful_set, "");
    assert_needs_consent(&sandbox, &["platform/main/extras/db"], "the volumes");

    let service = "{ apiVersion: v1, kind: Service, spec: { type: LoadBalancer, ports: [port: 80] }, \
        metadata: { name: front, namespace: shop-dev } }";
    let sandbox = built_with(service);
    sandbox.set_overlay(&service.replace("LoadBalancer", "ClusterIP"), "");
    assert_needs_consent(&sandbox, &["shop/dev/front"], "a load balancer");
}

#[test]
fn a_values_object_that_silences_the_apps_values_needs_consent() {
    let sandbox = built_with("");
    sandbox.edit("path: chart", "path: chart, values: { persistence: true }");
    sandbox.run(&["build"]).ok();

    let operation = "[{ op: add, path: /spec/sources/0/helm/valuesObject, value: { a: b } }]";
    sandbox.set_overlay("", &patch_application("shop-main-dev-api", operation));
    assert_needs_consent(&sandbox, &["shop/dev/api"], "replaces all its values");
}

#[test]
fn an_option_not_to_prune_is_trusted_only_where_argo_cd_syncs_by_itself() {
    let spared = "shop-dev, annotations: { argocd.argoproj.io/sync-options: Prune=false }";
    let claim = CLAIM.replace("shop-dev", spared);
    let sandbox = built_with(&claim);
    sandbox.set_overlay("", "");
    sandbox.run(&["build"]).ok().says(&["stays in the cluster"]);

    let by_hand = "[{ op: remove, path: /spec/syncPolicy/automated }]";
    let by_hand = patch_application("shop-main-dev-namespace", by_hand);
    sandbox.set_overlay(&claim, &by_hand);
    sandbox.run(&["build"]).ok();
    sandbox.set_overlay("", &by_hand);
    assert_needs_consent(&sandbox, &["shop/dev/uploads"], "with any data");
}

#[test]
fn a_name_with_control_characters_is_asked_for_as_it_can_be_typed() {
    let sandbox = built_with(
        r#"{ apiVersion: user.openshift.io/v1, kind: Group,
             metadata: { name: "a\nb", namespace: shop-dev } }"#,
    );
    sandbox.set_overlay("", "");
    sandbox.run(&["build"]).fails(&["'shop/dev/a b'"]);
    build_allowing(&sandbox, &["shop/dev/a b"]).ok();
}

#[test]
fn a_kind_that_argo_cd_ignores_is_a_warning_until_its_settings_let_it_in() {
    let slice = "{ apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: { name: db } }";
    let sandbox = Sandbox::acme();
    sandbox.set_overlay(slice, "");
    sandbox.run(&["check"]).ok().says(&["is never applied"]);

    let settings = "argocd: { values: { configs: { cm: { resource.exclusions: '[]' } } } }";
    sandbox.add_beside("admins:", settings);
    sandbox.run(&["check"]).ok().never_says("is never applied");
}

#[test]
fn a_namespace_or_a_crd_decides_where_an_unknown_kind_goes() {
    let sandbox = built_with(indoc! {"
        apiVersion: example.com/v1
        kind: ClusterPipe
        metadata: { name: logs, namespace: shop-prod }
        ---
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: { name: nodepools.example.com }
        spec: { group: example.com, scope: Cluster, names: { kind: NodePool } }
        ---
        apiVersion: example.com/v1
        kind: NodePool
        metadata: { name: spot }
    "});

    let of_prod = sandbox.built("environments/shop/main/prod/namespace/resources.yaml");
    assert_eq!(of_prod.len(), 1);
    assert_eq!(of_prod[0]["kind"], "ClusterPipe");

    let of_cluster = sandbox.built("platform/main/extras/manifests/resources.yaml");
    assert_eq!(of_cluster.len(), 2);
    assert_eq!(
        of_cluster[1]["metadata"],
        serde_json::json!({"name": "spot"})
    );
}
