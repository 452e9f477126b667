//! What a pod needs before it can start.

use super::{
    DATABASE, Shop, container_with, deployment, hook_job, object, pod_with, rights, service, with,
};
use crate::zone::At;

pub fn from_secret(name: &str, key: &str) -> String {
    format!("{{env: [{{name: A, valueFrom: {{secretKeyRef: {{name: {name}, key: {key}}}}}}}]}}")
}

#[test]
fn a_secret_must_be_declared_with_the_key_and_the_help_says_how() {
    let shop = Shop::new();
    shop.with_container(&from_secret("db", "password")).passes();
    shop.with_container(&from_secret("db", "user"))
        .finds(&["error missing-key"])
        .says(&["add `user: manual` to its `keys`"]);
    shop.with_container(&from_secret("mail", "login"))
        .finds(&["error missing-secret"])
        .says(&[
            "`mail: { keys: { login: manual } }`",
            "chart/api.yaml, in shop/dev/api",
        ]);

    shop.edit(
        "    secrets:\n",
        "    secrets:\n      mail: { external: true }\n",
    );
    shop.passes();
    shop.run(&["build"]).ok().never_says("mail");
}

#[test]
fn an_external_secret_has_no_keys() {
    let shop = Shop::new();
    shop.edit("      db:\n", "      db:\n        external: true\n");
    shop.run(&["check"])
        .fails(&["secret `db` is external, and has `keys`"]);
}

#[test]
fn an_optional_secret_may_be_missing() {
    Shop::new()
        .with_container("{envFrom: [secretRef: {name: mail, optional: true}]}")
        .passes();
}

#[test]
fn the_secrets_that_well_known_kinds_make_need_no_declaring() {
    let shop = Shop::new()
        .and(At::Addons, "cnpg: {}\ncert-manager: {}")
        .and(At::App, DATABASE);
    shop.with_container(&from_secret("orders-app", "uri"))
        .passes();
    shop.with_container(&from_secret("orders-ap", "uri"))
        .finds(&["error missing-secret"])
        .says(&["did you mean `orders-app`?"]);

    let spec = "{spec: {secretName: site, issuerRef: {name: ca}, dnsNames: [a.example.com]}}";
    shop.put(
        "tls",
        &[object("cert-manager.io/v1", "Certificate", "any", spec)],
    );
    shop.with_container(&from_secret("site", "tls.key"))
        .passes();
}

#[test]
fn another_app_may_provide_what_a_pod_needs() {
    let shop = Shop::new().and_app("web", "");
    shop.with_container("{envFrom: [configMapRef: {name: shared}]}")
        .finds(&["error missing-object"]);
    shop.write_objects("web/shared", &[object("v1", "ConfigMap", "shared", "{}")]);
    shop.passes();
}

#[test]
fn an_account_and_a_claim_must_be_there_too() {
    let shop = Shop::new();
    shop.with_pod("{serviceAccountName: default}").passes();
    shop.with_pod("{serviceAccountName: api}")
        .finds(&["error missing-object"]);
    shop.with_pod("{volumes: [{name: a, persistentVolumeClaim: {claimName: files}}]}")
        .finds(&["error missing-object"]);
}

#[test]
fn what_holds_up_no_pod_is_only_a_warning() {
    let shop = Shop::new();
    shop.with_pod("{volumes: [{name: unmounted, secret: {secretName: old}}]}")
        .finds(&["warning missing-secret"]);
    shop.with_pod("{imagePullSecrets: [name: registry]}")
        .finds(&["warning missing-secret"]);
}

#[test]
fn a_secret_that_a_job_may_make_is_in_doubt_until_the_job_names_it() {
    let shop = Shop::new();
    shop.with_container(&from_secret("webhook", "cert"));
    shop.put(
        "rights",
        &rights(
            "maker",
            "{apiGroups: [''], resources: [secrets], verbs: [create]}",
        ),
    );
    shop.finds(&["warning missing-secret"])
        .says(&["with the rights of Role/maker"]);

    shop.put(
        "maker",
        &[container_with(
            hook_job("maker"),
            "{args: [--secret-name=webhook]}",
        )],
    )
    .passes();
}

#[test]
fn a_hook_needs_its_secret_in_time() {
    let shop = Shop::new();
    let job = container_with(hook_job("migrate"), &from_secret("own", "a"));
    let secret = object("v1", "Secret", "own", "{stringData: {a: b}}");
    shop.put("hook", &[job.clone(), secret.clone()])
        .finds(&["error hook-late-dependency"]);

    // Argo CD goes by waves and kinds, so the names, by which Helm would order these, do not matter.
    let early = with(
        secret,
        "/metadata",
        "{annotations: {helm.sh/hook: pre-install}}",
    );
    shop.put("hook", &[job, early]).passes();
}

#[test]
fn so_does_the_specs_own_migration() {
    let migration = "preSync: {migration: {image: 'api:1.0', env: {A: {secret: own, key: a}}}}";
    let shop = Shop::new().and(At::App, migration);
    shop.finds(&["error missing-secret"]);
    shop.put(
        "secret",
        &[object("v1", "Secret", "own", "{stringData: {a: b}}")],
    );
    shop.finds(&["error hook-late-dependency"]);
}

#[test]
fn a_pod_is_reminded_of_the_environments_pull_secret() {
    let shop = Shop::new();
    let login = "{type: dockerconfigjson, registry: registry.example.com, \
                 keys: {username: {value: shop}, password: {generate: 20}}}";
    shop.edit(
        "    secrets:\n",
        &format!("    secrets:\n      pull: {login}\n"),
    );
    shop.finds(&["warning no-pull-secret"])
        .says(&["`imagePullSecrets: [{ name: pull }]`"]);
    shop.with_pod("{imagePullSecrets: [name: pull]}").passes();
    shop.with_container("{image: 'redis:8'}").passes();

    let account = object(
        "v1",
        "ServiceAccount",
        "api",
        "{imagePullSecrets: [name: pull]}",
    );
    shop.put(
        "api",
        &[
            pod_with(deployment("api"), "{serviceAccountName: api}"),
            service("api"),
            account,
        ],
    );
    shop.passes();
}

#[test]
fn a_kind_needs_something_that_installs_its_crd() {
    let shop = Shop::new().and(At::App, DATABASE);
    shop.finds(&["error missing-crd"])
        .says(&["add `cnpg: {}` to the cluster's `addons`"]);

    let shop = Shop::new();
    let monitor = object(
        "monitoring.coreos.com/v1",
        "PrometheusRule",
        "alerts",
        "{spec: {}}",
    );
    shop.put("more", &[monitor]).finds(&["warning missing-crd"]);

    let crd = "{spec: {group: example.com, scope: Namespaced, names: {kind: Queue, plural: queues}, \
               versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}";
    let crd = object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "queues.example.com",
        crd,
    );
    shop.write("zones/acme/crds/queues.yaml", crd.to_string());
    shop.finds(&["error missing-crd"]);
    shop.put("more", &[object("example.com/v1", "Queue", "orders", "{}")])
        .passes();
}

#[test]
fn an_account_is_needed_under_the_fields_old_name_too() {
    Shop::new()
        .with_pod("{serviceAccount: api}")
        .finds(&["error missing-object"]);
}

#[test]
fn an_object_that_only_configures_a_proxy_casts_no_doubt() {
    let shop = Shop::new();
    shop.with_container(&from_secret("api", "token"));
    let beside = |api_version: &str| {
        let labelled = "{metadata: {labels: {app: api}}, spec: {}}";
        shop.put(
            "other",
            &[object(api_version, "Middleware", "strip", labelled)],
        )
    };
    beside("traefik.io/v1alpha1").finds(&["error missing-secret", "warning missing-crd"]);
    beside("example.com/v1").finds(&["error missing-crd", "warning missing-secret"]);
}
