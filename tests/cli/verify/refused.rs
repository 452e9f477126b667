//! What the cluster or Argo CD would refuse.

use super::{
    API_URL, DATABASE, SOURCE_FLAG, Shop, container_with, deployment, hook_job, object, pod_with,
    service, with,
};
use crate::support::fake_programs::{install_fake, run_with_fakes};
use crate::zone::At;

#[test]
fn a_rendered_object_is_held_to_its_schema_its_level_and_the_app_project() {
    let shop = Shop::new();
    shop.with_container("{imagePullPolicy: Sometimes}")
        .finds(&["error invalid-object-field"]);
    shop.with_pod("{hostNetwork: true}")
        .finds(&["error pod-security-host-namespaces"]);

    shop.with_pod("{}");
    let role = object("rbac.authorization.k8s.io/v1", "ClusterRole", "all", "{}");
    shop.put("more", &[role]).finds(&["error forbidden-object"]);
    let elsewhere = object(
        "v1",
        "ConfigMap",
        "a",
        "{metadata: {namespace: kube-system}}",
    );
    shop.put("more", &[elsewhere])
        .finds(&["error forbidden-object"]);
}

#[test]
fn a_test_hook_is_not_judged() {
    let test = "{metadata: {annotations: {helm.sh/hook: test}}, spec: {containers: [{name: a, image: busybox}]}}";
    Shop::new()
        .put("test", &[object("v1", "Pod", "test", test)])
        .passes();
}

#[test]
fn openshift_fills_in_what_a_pod_leaves_out() {
    let shop = Shop::new();
    shop.edit("distribution: rke2", "distribution: openshift");
    shop.with_pod("{securityContext: {seccompProfile: null}}")
        .finds(&["warning pod-security-seccomp"]);
}

/// The quota has 2 CPUs, and a container that names none gets half of one.
#[test]
fn the_quota_is_summed_over_all_apps_with_room_for_a_release() {
    let shop = Shop::new().and_app("web", "");
    let with_api = |spec: &str| {
        shop.put(
            "api",
            &[with(deployment("api"), "/spec", spec), service("api")],
        )
    };

    with_api("{replicas: 2}").passes();
    with_api("{replicas: 3}")
        .finds(&["error over-quota"])
        .says(&[
            "need 2500m of limits.cpu with a rolling update of Deployment/",
            "`cpu: 2500m`",
        ]);
    with_api("{replicas: 4}").finds(&["error over-quota"]);
}

#[test]
fn an_update_that_stops_a_pod_first_needs_no_room() {
    let shop = Shop::new();
    let with_api = |spec: &str| {
        shop.put(
            "api",
            &[with(deployment("api"), "/spec", spec), service("api")],
        )
    };

    with_api("{replicas: 4}").passes();
    with_api("{replicas: 4, strategy: {rollingUpdate: {maxUnavailable: 0}}}")
        .finds(&["error over-quota"]);
    with_api("{replicas: 4}")
        .put("hook", &[hook_job("migrate")])
        .finds(&["error over-quota"]);
}

#[test]
fn the_quota_counts_an_autoscaler_at_its_maximum() {
    let shop = Shop::new();
    let autoscaler = |most: u32| {
        let target = "{apiVersion: apps/v1, kind: Deployment, name: api}";
        let spec = format!("{{spec: {{scaleTargetRef: {target}, maxReplicas: {most}}}}}");
        [object(
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
            "api",
            &spec,
        )]
    };
    shop.put("scale", &autoscaler(4)).passes();
    shop.put("scale", &autoscaler(5))
        .finds(&["error over-quota"])
        .says(&["autoscalers at their maximum"]);
}

#[test]
fn the_quota_counts_a_claimed_database() {
    let shop = Shop::new()
        .and(At::Addons, "cnpg: {}")
        .and(At::App, DATABASE);
    shop.passes();
    shop.edit("memory: 4Gi", "memory: 4Gi, storage: 4Gi");
    shop.finds(&["error over-quota"]).says(&["`storage: 5Gi`"]);
}

#[test]
fn each_enforced_guard_is_tried_and_an_audited_one_is_not() {
    let probed = || {
        container_with(
            deployment("api"),
            "{readinessProbe: {tcpSocket: {port: http}}}",
        )
    };
    let claim = "{spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 9Ti}}}}";
    let mut cron_job = object(
        "batch/v1",
        "CronJob",
        "tidy",
        "{spec: {schedule: '@daily', failedJobsHistoryLimit: 99}}",
    );
    cron_job["spec"]["jobTemplate"]["spec"] = hook_job("tidy")["spec"].take();

    let shop = Shop::new().and(At::Addons, "kyverno: {options: {mode: audit}}");
    shop.passes();
    shop.edit("mode: audit", "mode: enforce");
    shop.put("api", &[probed(), service("api")]).passes();

    for (objects, hint) in [
        (
            vec![deployment("api")],
            "liveness, readiness or startup probe",
        ),
        (
            vec![container_with(probed(), "{image: api}")],
            "a tag other than latest",
        ),
        (
            vec![probed(), with(service("api"), "/spec", "{type: NodePort}")],
            "in place of a Service",
        ),
        (
            vec![
                probed(),
                object("v1", "ConfigMap", "a", "{data: {password: ask}}"),
            ],
            "named like a credential",
        ),
        (
            vec![probed(), object("v1", "PersistentVolumeClaim", "a", claim)],
            "Ask for a volume of",
        ),
        (vec![probed(), cron_job], "failedJobsHistoryLimit"),
        (
            vec![pod_with(
                probed(),
                "{volumes: [{name: a, hostPath: {path: /}}]}",
            )],
            "in place of a hostPath",
        ),
    ] {
        shop.put("api", &objects)
            .verify(&[])
            .fails(&["[refused-by-guard]", hint]);
    }
}

#[test]
fn an_add_on_is_judged_at_its_own_level_and_not_by_the_tenants_rules() {
    let shop = Shop::new();
    shop.write(
        "../repo/agent/Chart.yaml",
        "{apiVersion: v2, name: agent, version: 1.0.0}",
    );
    let pod = pod_with(
        container_with(deployment("agent"), "{image: agent}"),
        "{hostNetwork: true}",
    );
    shop.write("../output.yaml", pod.to_string());
    install_fake(
        &shop,
        "helm",
        r#"[ "$1" = version ] && echo v3.19.0 || cat ../output.yaml"#,
    );

    let addon = format!("agent: {{repo: '{}', path: agent, version: main}}", API_URL);
    let shop = shop.and(At::Addons, &addon);
    let verify = || {
        let arguments = ["verify", "--only", "platform/main/agent", SOURCE_FLAG];
        run_with_fakes(&shop, &arguments)
    };
    verify()
        .fails(&["[pod-security-host-namespaces]", "in platform/main/agent"])
        .never_says("latest-tag");

    shop.edit("path: agent,", "path: agent, podSecurity: privileged,");
    verify()
        .ok()
        .says(&["verified (0 environments, 0 apps, 1 add-on)"]);
}

#[test]
fn the_quota_counts_the_pods_that_a_job_runs_at_once() {
    let shop = Shop::new();
    let job = |spec: &str| with(hook_job("import"), "/spec", spec);
    shop.put("job", &[job("{parallelism: 9, completions: 2}")])
        .passes();
    shop.put("job", &[job("{parallelism: 9}")])
        .finds(&["error over-quota"]);

    let mut nightly = object(
        "batch/v1",
        "CronJob",
        "import",
        "{spec: {schedule: '@daily'}}",
    );
    nightly["spec"]["jobTemplate"]["spec"] = job("{parallelism: 9}")["spec"].take();
    shop.put("job", &[nightly]).finds(&["error over-quota"]);
}

#[test]
fn the_quota_counts_what_a_pod_asks_for_as_a_whole_and_what_keda_allows() {
    let shop = Shop::new();
    shop.with_pod("{resources: {limits: {cpu: '3'}}}")
        .finds(&["error over-quota"]);

    let scaled = "{spec: {scaleTargetRef: {name: api}, maxReplicaCount: 9}}";
    shop.with_pod("{}")
        .put(
            "scale",
            &[object("keda.sh/v1alpha1", "ScaledObject", "api", scaled)],
        )
        .finds(&["error missing-crd", "error over-quota"]);
}
