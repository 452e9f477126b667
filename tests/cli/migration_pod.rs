//! A migration's pod on a cluster with a private registry, a service mesh or enforced guards.

use indoc::indoc;
use serde_json::{Value, json};

use crate::built::{DEV, PROD, annotation};
use crate::support::Sandbox;
use crate::zone::{At, zone_with};

fn zone_migrating(more_fields: &str) -> Sandbox {
    let fields = format!("image: harbor.example.com/shop/api:1, envFrom: [db], {more_fields}");
    zone_with(At::App, &format!("preSync: {{migration: {{{fields}}}}}"))
}

fn pod(sandbox: &Sandbox, folder: &str) -> Value {
    sandbox.object(folder, "Job/api-migrate")["spec"]["template"].take()
}

#[test]
fn it_pulls_with_the_secrets_that_cover_its_images_and_those_that_it_names() {
    let login =
        "type: dockerconfigjson, keys: {username: {value: robot}, password: {generate: 16}}";
    let secrets = indoc! {"
        secrets:
          harbor: {registry: harbor.example.com, LOGIN}
          near: {registry: near.example.com, LOGIN}
          other: {registry: other.example.com, LOGIN}
    "};
    let sandbox = zone_migrating("imagePullSecrets: [from-vault]")
        .and(At::Dev, &secrets.replace("LOGIN", login))
        .and(At::Zone, "mirrors: {registry.k8s.io: near.example.com/k8s}")
        .build();

    assert_eq!(
        pod(&sandbox, DEV)["spec"]["imagePullSecrets"],
        json!([{"name": "from-vault"}, {"name": "harbor"}, {"name": "near"}])
    );
}

fn meshed(sandbox: Sandbox, istio: &str) -> Sandbox {
    sandbox
        .and(At::Addons, &format!("istio: {istio}"))
        .and(At::Dev, "mesh: true")
}

#[test]
fn its_sidecar_is_native_so_that_it_ends() {
    const NATIVE: &str = "sidecar.istio.io/nativeSidecar";
    let sandbox = meshed(zone_migrating(""), "{}");
    sandbox.edit("1.34", "1.32");
    let sandbox = sandbox.build();

    assert_eq!(annotation(&pod(&sandbox, DEV), NATIVE), "true");
    assert!(pod(&sandbox, PROD)["metadata"]["annotations"][NATIVE].is_null());
    let istiod = &sandbox.built("platform/main/istio/helm/istiod-values.yaml")[0];
    assert_eq!(istiod["env"]["ENABLE_NATIVE_SIDECARS"], "true");
}

#[test]
fn its_sidecar_counts_against_the_quota_at_the_size_that_helm_values_give() {
    meshed(zone_migrating(""), "{}")
        .check()
        .ok()
        .never_says("warning");

    let large = "{values: {global: {proxy: {resources: {limits: {cpu: 2000m}}}}}}";
    meshed(zone_migrating(""), large)
        .check()
        .fails(&["2500m of limits.cpu with their sidecars"]);
}

#[test]
fn a_sidecars_limit_is_never_below_its_request() {
    let requested = "{values: {global: {proxy: {resources: {requests: {memory: 768Mi}}}}}}";
    let sandbox = meshed(Sandbox::acme(), requested).build();
    let istiod = &sandbox.built("platform/main/istio/helm/istiod-values.yaml")[0];
    assert_eq!(
        istiod["global"]["proxy"]["resources"]["limits"],
        json!({"cpu": "500m", "memory": "768Mi"})
    );

    for (cpu, message) in [
        ("50m", "below its request of 100m"),
        ("lots", "not an amount"),
    ] {
        meshed(
            Sandbox::acme(),
            &format!("{{options: {{sidecar: {{cpu: {cpu}}}}}}}"),
        )
        .is_refused_at("sidecar:", &[message]);
    }
}

#[test]
fn lint_counts_a_sidecar_in_each_pod_that_does_not_opt_out() {
    let deployment = indoc! {"
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: api}
        spec:
          replicas: 3
          strategy: {type: Recreate}
          template:
            metadata: {METADATA}
            spec: {containers: [{name: api, image: 'api:1'}]}
    "};
    let sandbox = meshed(Sandbox::acme(), "{}");
    let lint = |metadata: &str| {
        sandbox.write("chart.yaml", deployment.replace("METADATA", metadata));
        sandbox.run_line("lint --env shop/dev chart.yaml")
    };

    lint("").fails(&["over-quota"]);
    lint("labels: {sidecar.istio.io/inject: 'false'}").never_says("over-quota");
    lint("annotations: {sidecar.istio.io/proxyCPULimit: 100m}").never_says("over-quota");
}

fn guarded(sandbox: Sandbox, options: &str) -> Sandbox {
    sandbox.and(At::Addons, &format!("kyverno: {{options: {{{options}}}}}"))
}

#[test]
fn an_enforced_list_of_registries_must_cover_the_image_that_waits() {
    let options = "mode: enforce, registries: [harbor.example.com]";
    let sandbox = guarded(zone_migrating(""), options);
    sandbox.is_refused_at("migration:", &["`registry.k8s.io/kubectl`", "`mirrors`"]);

    let mirror = "mirrors: {registry.k8s.io: harbor.example.com/k8s}";
    sandbox.and(At::Zone, mirror).check().ok();
}

#[test]
fn enforced_labels_are_given_under_the_migration() {
    let options = "guards: {labels: enforce}, labels: [app, tier]";
    guarded(zone_migrating(""), options).is_refused_at("migration:", &["lacks `tier`"]);

    let sandbox = guarded(zone_migrating("labels: {tier: back}"), options).build();
    assert_eq!(pod(&sandbox, DEV)["metadata"]["labels"]["tier"], "back");
}

#[test]
fn a_guard_that_only_audits_or_leaves_the_namespace_alone_stops_nothing() {
    for options in [
        "labels: [tier]",
        "mode: enforce, labels: [tier], excludeNamespaces: [shop-dev, shop-prod]",
    ] {
        guarded(zone_migrating(""), options).check().ok();
    }
}

#[test]
fn a_label_cannot_take_the_pod_out_of_its_apps_rules() {
    zone_migrating("labels: {app: other}")
        .is_refused_at("migration:", &["another value for `app`"]);
}
